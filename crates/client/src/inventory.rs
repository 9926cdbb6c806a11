//! Which file declares which of Claude Code's MCP servers, and which entry does it use in a folder?

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;

use super::config::{ConfigFile, Syntax};
use super::entry::{SERVERS, flaw, transport};
use super::folder_settings::{self, FolderSettings};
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
    /// Why Claude Code does not load it in the current folder, though it is the entry to use.
    pub disabled: Option<String>,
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
            disabled: None,
            entry: entry.clone(),
        }
    }

    /// Whether it takes the place of its namesakes of lower rank. One that is disabled still does.
    fn contends(&self) -> bool {
        self.scope <= Scope::User && self.applies_here && self.approved && flaw(&self.entry).is_none()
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
    pub(super) settings: FolderSettings,
}

/// What a server's name stands for in a folder.
pub enum InUse {
    /// The entry as it is written, secrets included.
    Entry(Scope, Value),
    /// Switched off or denied, with the cause. No other entry takes its place.
    Disabled(String),
    Absent,
}

/// Which entry Claude Code uses for the server `name` when it is started in `folder`. It only reads files.
///
/// This is what a conversation does. `claude -p` asks nobody, and also takes a `.mcp.json` that is not approved.
pub fn in_use(laptop: &Laptop, folder: &Path, name: &str) -> Result<InUse> {
    let mut servers =
        Inventory::take_in(laptop, &folder.canonicalize().unwrap_or_else(|_| folder.into()))?.servers.into_iter();
    Ok(match servers.find(|server| server.name == name && server.contends() && server.shadowed_by.is_none()) {
        Some(Declared { disabled: Some(cause), .. }) => InUse::Disabled(cause),
        Some(Declared { scope, entry, .. }) => InUse::Entry(scope, entry),
        None => InUse::Absent,
    })
}

fn declared(block: Option<Value>, scope: Scope, file: &Path, project: Option<&str>) -> Vec<Declared> {
    let entries = block.as_ref().and_then(Value::as_object).into_iter().flatten();
    entries.map(|(name, entry)| Declared::new(name, entry, scope, file, project)).collect()
}

impl Inventory {
    pub fn take(laptop: &Laptop) -> Result<Self> {
        Self::take_in(laptop, &laptop.working_folder)
    }

    fn take_in(laptop: &Laptop, here: &Path) -> Result<Self> {
        let main = laptop.claude_json()?;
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

        let mut settings = FolderSettings::new(&main, &root_name)?;
        for (author, path) in folder_settings::files(laptop, here, &root) {
            if let Some(file) = read(&path) {
                settings.include(author, &file)?;
                servers.extend(declared(file.get(&[SERVERS])?, Scope::Ignored, &file.path, None));
            }
        }
        for server in servers.iter_mut().filter(|server| server.scope <= Scope::User && server.applies_here) {
            server.approved = server.scope != Scope::Project || settings.approvals.allow(&server.name);
            server.disabled = settings.objection(&server.name, &server.entry);
        }
        mark_shadows(&mut servers);

        let cache = laptop.claude_folder.join("mcp-needs-auth-cache.json");
        let cached = std::fs::read(&cache).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let mut connectors = declared(cached, Scope::ClaudeAi, &cache, None);
        let needing_sign_in = connectors.iter().map(|connector| connector.name.clone()).collect();
        // The cache also names the servers of files that wait for a sign-in, even once they are removed.
        connectors.retain(|cached| cached.id.is_some() || cached.name.starts_with("claude.ai "));
        servers.extend(connectors);
        Ok(Self { servers, problems, needing_sign_in, settings })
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
                if winner.contends() {
                    loser.shadowed_by.get_or_insert(winner.place());
                }
            }
            namesakes = rest;
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_name_stands_for_the_entry_of_the_folder_that_is_asked_about() {
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path().canonicalize().unwrap();
        let entry = |command| json!({"it": {"command": command}});
        let projects = json!({
            home.join("own").to_str().unwrap(): {"mcpServers": entry("local")},
            home.join("off").to_str().unwrap(): {"disabledMcpServers": ["it"]},
        });
        let config = json!({"mcpServers": entry("global"), "projects": projects});
        std::fs::write(home.join(".claude.json"), config.to_string()).unwrap();
        for made in ["own/.git", "own/below", "own/clone/.git", "off"] {
            std::fs::create_dir_all(home.join(made)).unwrap();
        }
        let used = |folder, name| match in_use(&Laptop::at(&home), &home.join(folder), name).unwrap() {
            InUse::Entry(_, entry) => entry["command"].as_str().unwrap().to_owned(),
            InUse::Disabled(_) => "disabled".into(),
            InUse::Absent => "absent".into(),
        };
        assert_eq!(["own/below", "own/clone", "off"].map(|folder| used(folder, "it")), ["local", "global", "disabled"]);
        assert_eq!(used("own", "other"), "absent");
    }
}
