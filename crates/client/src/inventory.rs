//! Which file declares which of Claude Code's MCP servers?

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;

use super::approvals::Approvals;
use super::config::{ConfigFile, Syntax};
use super::entry::{SERVERS, transport};
use super::value_text::strings;
use super::{Laptop, mask, project_root};

/// Of two entries with one name, the earlier here wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    /// `projects.*.mcpServers`
    Local,
    /// `.mcp.json`
    Project,
    User,
    #[serde(rename = "claude.ai")]
    ClaudeAi,
    /// In a settings file, where Claude Code does not look.
    Ignored,
}

impl Scope {
    fn origin(self) -> Origin {
        match self {
            Self::Local | Self::Project => Origin::Project,
            Self::User => Origin::Global,
            Self::ClaudeAi => Origin::ClaudeAi,
            Self::Ignored => Origin::Settings,
        }
    }
}

/// The group under which a server is listed.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    Project,
    Global,
    #[serde(rename = "claude.ai")]
    ClaudeAi,
    Settings,
}

/// All that is serialised is masked.
#[derive(Serialize)]
pub struct Declared {
    pub name: String,
    pub origin: Origin,
    pub scope: Scope,
    pub project: Option<String>,
    pub file: PathBuf,
    pub id: Option<String>,
    pub transport: Option<String>,
    pub command: Option<String>,
    pub args: Vec<String>,
    pub url: Option<String>,
    /// The entries of the same name that this one hides in its project, once it is approved.
    pub shadows: Vec<String>,
    /// The entry that hides this one in the current folder.
    pub shadowed_by: Option<String>,
    /// Whether it concerns the current folder.
    pub applies_here: bool,
    pub approved: bool,
    #[serde(skip)]
    pub(super) entry: Value,
}

impl Declared {
    fn new(name: &str, entry: &Value, scope: Scope, file: &Path, project: Option<&str>) -> Self {
        let masked = mask::value(entry);
        let field = |name| masked[name].as_str().map(Into::into);
        Self {
            name: name.into(),
            origin: scope.origin(),
            scope,
            project: project.map(Into::into),
            file: file.into(),
            id: entry["id"].as_str().filter(|_| scope == Scope::ClaudeAi).map(Into::into),
            transport: transport(&masked).map(Into::into),
            command: field("command"),
            args: strings(&masked["args"]),
            url: field("url"),
            shadows: Vec::new(),
            shadowed_by: None,
            applies_here: true,
            approved: true,
            entry: entry.clone(),
        }
    }

    /// The command with its arguments, the URL, or the id.
    pub fn target(&self) -> String {
        let quoted =
            |word: &String| if word.is_empty() || word.contains(' ') { format!("{word:?}") } else { word.clone() };
        let command =
            self.command.as_ref().filter(|_| self.url.is_none() || self.transport.as_deref() == Some("stdio"));
        let line =
            command.map(|command| [command].into_iter().chain(&self.args).map(quoted).collect::<Vec<_>>().join(" "));
        line.or(self.url.clone()).or(self.id.clone()).unwrap_or_default()
    }

    /// The origin, with the project's name.
    pub fn place(&self) -> String {
        let project = self.project.as_deref().unwrap_or_default();
        let project = Path::new(project).file_name().map_or(project.into(), |name| name.to_string_lossy());
        match self.scope {
            Scope::Local => format!("project {project} (local)"),
            Scope::Project => format!("project {project} (.mcp.json)"),
            Scope::User => "global".into(),
            Scope::ClaudeAi => "claude.ai".into(),
            Scope::Ignored => "settings".into(),
        }
    }
}

pub struct Inventory {
    pub servers: Vec<Declared>,
    /// The lesser files that could not be read.
    pub problems: Vec<String>,
    /// The names whose sign-in Claude Code found unfinished.
    pub(super) needing_sign_in: Vec<String>,
    /// `env` of the user's settings.
    pub(super) env: Value,
}

fn declared(block: Option<Value>, scope: Scope, file: &Path, project: Option<&str>) -> Vec<Declared> {
    let entries = block.as_ref().and_then(Value::as_object).into_iter().flatten();
    entries.map(|(name, entry)| Declared::new(name, entry, scope, file, project)).collect()
}

impl Inventory {
    pub fn take(laptop: &Laptop) -> Result<Self> {
        let main = laptop.claude_json()?;
        let here = &laptop.working_folder;
        let root = project_root(here);
        let root_name = root.to_string_lossy();
        let mut problems = Vec::new();
        let mut read = |file: &Path| match ConfigFile::read(file, Syntax::Json) {
            Ok(file) => Some(file),
            Err(error) => {
                problems.push(format!("{error:#}"));
                None
            }
        };
        let mut servers = declared(main.get(&[SERVERS])?, Scope::User, &main.path, None);
        for (project, block) in main.field_of_each("projects", SERVERS)? {
            let own = declared(Some(block), Scope::Local, &main.path, Some(&project));
            servers.extend(own.into_iter().map(|server| Declared { applies_here: project == root_name, ..server }));
        }
        for folder in here.ancestors() {
            if let Some(file) = read(&folder.join(".mcp.json")) {
                servers.extend(declared(
                    file.get(&[SERVERS])?,
                    Scope::Project,
                    &file.path,
                    Some(&folder.to_string_lossy()),
                ));
            }
        }

        let mut approvals = Approvals::read(&main, &["projects", &root_name])?;
        let mut env = Value::Null;
        let trusted = main.get(&["projects", &root_name, "hasTrustDialogAccepted"])? == Some(true.into());
        let of_user = laptop.claude_folder.join("settings.json");
        let of_project = ["settings.json", "settings.local.json"].map(|name| here.join(".claude").join(name));
        let paths = [&of_user].into_iter().chain(of_project.iter().filter(|path| **path != of_user));
        for file in paths.filter_map(|path| read(path)) {
            let own = Approvals::read(&file, &[])?;
            // A folder cannot approve its own servers until it is trusted.
            let counts = trusted || file.path == of_user;
            approvals.include(if counts { own } else { Approvals { disabled: own.disabled, ..Approvals::default() } });
            servers.extend(declared(file.get(&[SERVERS])?, Scope::Ignored, &file.path, None));
            if file.path == of_user {
                env = file.get(&["env"])?.unwrap_or_default();
            }
        }
        for server in servers.iter_mut().filter(|server| server.scope == Scope::Project) {
            server.approved = approvals.allow(&server.name);
        }
        mark_shadows(&mut servers);

        let cache = laptop.claude_folder.join("mcp-needs-auth-cache.json");
        let cached = std::fs::read(&cache).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let mut connectors = declared(cached, Scope::ClaudeAi, &cache, None);
        let needing_sign_in = connectors.iter().map(|connector| connector.name.clone()).collect();
        // The cache also names configured servers that wait for a sign-in.
        connectors.retain(|cached| cached.id.is_some() || servers.iter().all(|server| server.name != cached.name));
        servers.extend(connectors);
        Ok(Self { servers, problems, needing_sign_in, env })
    }
}

fn mark_shadows(servers: &mut [Declared]) {
    let mut by_name: Vec<_> = servers.iter_mut().filter(|server| server.scope <= Scope::User).collect();
    by_name.sort_by(|one, other| (&one.name, one.scope).cmp(&(&other.name, other.scope)));
    for mut namesakes in by_name.chunk_by_mut(|one, other| one.name == other.name) {
        while let Some((winner, rest)) = namesakes.split_first_mut() {
            // Local entries are of different projects; of two `.mcp.json` files, the nearer was read first.
            for loser in rest.iter_mut().filter(|loser| loser.scope != Scope::Local) {
                if winner.applies_here || loser.scope == Scope::User {
                    winner.shadows.push(loser.place());
                }
                if winner.applies_here && winner.approved {
                    loser.shadowed_by.get_or_insert(winner.place());
                }
            }
            namesakes = rest;
        }
    }
}
