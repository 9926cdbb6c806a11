//! What Claude Code's settings, of the user, a folder and the machine, say together about MCP servers.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use super::Laptop;
use super::approvals::{ALL, Approvals};
use super::config::ConfigFile;
use super::policy::Policy;
use super::value_text::strings;
use super::variables::Variables;

/// Where an administrator puts what binds every user.
const MANAGED_FOLDER: &str =
    if cfg!(target_os = "macos") { "/Library/Application Support/ClaudeCode" } else { "/etc/claude-code" };

#[derive(Clone, Copy, PartialEq)]
pub enum Author {
    User,
    /// Whoever wrote the working folder, which may be a stranger's repository.
    Folder,
    Administrator,
}

/// The settings files of a folder and its repository `root`. Later ones beat earlier ones.
pub fn files(laptop: &Laptop, folder: &Path, root: &Path) -> Vec<(Author, PathBuf)> {
    let mut files = vec![(Author::User, laptop.claude_folder.join("settings.json"))];
    for (folder, name) in [(folder, "settings.json"), (folder, "settings.local.json"), (root, "settings.local.json")] {
        let file = folder.join(".claude").join(name);
        if files.iter().all(|(_, known)| *known != file) {
            files.push((Author::Folder, file));
        }
    }
    files.push((Author::Administrator, Path::new(MANAGED_FOLDER).join("managed-settings.json")));
    files
}

pub struct FolderSettings {
    trusted: bool,
    pub approvals: Approvals,
    policy: Policy,
    /// The servers that are switched off with `/mcp`.
    switched_off: Vec<String>,
    /// As they are when Claude Code reads its entries and its CAs.
    pub variables: Variables,
    /// As they are when it connects, by when a trusted folder's own have been added.
    pub session_variables: Variables,
}

impl FolderSettings {
    /// Starts from what `.claude.json` says of the repository `root`.
    pub fn new(claude_json: &ConfigFile, root: &str) -> Result<Self> {
        let project = claude_json.get(&["projects", root])?.unwrap_or_default();
        let mut variables = Variables::default();
        variables.set(&claude_json.get(&["env"])?.unwrap_or_default());
        let policy = Policy::new(Some(Path::new(MANAGED_FOLDER).join("managed-mcp.json")).filter(|file| file.exists()));
        let mut settings = Self {
            trusted: project["hasTrustDialogAccepted"] == true,
            approvals: Approvals::default(),
            policy,
            switched_off: strings(&project["disabledMcpServers"]),
            session_variables: variables.clone(),
            variables,
        };
        settings.approve(Author::Folder, Approvals::of(&project));
        Ok(settings)
    }

    pub fn include(&mut self, author: Author, file: &ConfigFile) -> Result<()> {
        self.policy.include(file)?;
        self.approve(author, Approvals::read(file)?);
        let env = file.get(&["env"])?.unwrap_or_default();
        if author != Author::Folder {
            self.variables.set(&env);
        }
        if self.obeys(author) {
            self.session_variables.set(&env);
            if file.get(&[ALL])? == Some(Value::Bool(false)) {
                self.approvals.all = false;
            }
        }
        Ok(())
    }

    /// Why Claude Code does not load this server here, if it does not.
    pub fn objection(&self, name: &String, entry: &Value) -> Option<String> {
        let switched_off = || "it is switched off in this folder; switch it on with /mcp in Claude Code".into();
        self.policy
            .objection(name, entry, &self.variables)
            .or_else(|| self.switched_off.contains(name).then(switched_off))
    }

    fn obeys(&self, author: Author) -> bool {
        self.trusted || author != Author::Folder
    }

    /// A folder may refuse its own servers, but cannot approve them until it is trusted.
    fn approve(&mut self, author: Author, said: Approvals) {
        self.approvals.disabled.extend(said.disabled);
        if self.obeys(author) {
            self.approvals.all |= said.all;
            self.approvals.enabled.extend(said.enabled);
        }
    }
}
