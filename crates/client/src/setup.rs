//! What each client's files must say to reach the paired server.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::json;

use super::choices::Choices;
use super::config::{Change, ConfigFile, Syntax};
use super::laptop::path_variable;
use super::program::{NAME, path_text, program};
use super::{Laptop, Pairing, claude_code};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Client {
    ClaudeCode,
    ClaudeDesktop,
    Cursor,
    Vscode,
    Codex,
}

impl Client {
    pub fn title(self) -> &'static str {
        match self {
            Self::ClaudeCode => "Claude Code",
            Self::ClaudeDesktop => "Claude Desktop",
            Self::Cursor => "Cursor",
            Self::Vscode => "VS Code",
            Self::Codex => "Codex",
        }
    }

    fn pairing_file(self, laptop: &Laptop, project: Option<&Path>) -> PathBuf {
        match (self, project) {
            (Self::ClaudeCode, None) => claude_code::global_file(laptop),
            _ => Pairing::file(laptop, &self.title().to_lowercase().replace(' ', "-"), project),
        }
    }

    /// The one that it has now: for `project`, or for no project.
    pub fn pairing(self, laptop: &Laptop, project: Option<&Path>) -> Option<Pairing> {
        Pairing::load(&self.pairing_file(laptop, project)).ok()
    }

    /// Whether `connect` has ever set this client up.
    pub fn is_paired(self, laptop: &Laptop) -> Result<bool> {
        match self {
            Self::ClaudeCode => Ok(Pairing::current(laptop)?.is_some() || claude_code::has_projects(laptop)?),
            _ => Ok(self.pairing_file(laptop, None).exists()),
        }
    }

    /// Its file, and the block there that lists servers. `None` for Claude Code, which has several.
    pub(super) fn config(self, laptop: &Laptop) -> Option<(PathBuf, Syntax, &'static str)> {
        Some(match self {
            Self::ClaudeCode => return None,
            Self::ClaudeDesktop => {
                (laptop.config_home.join("Claude/claude_desktop_config.json"), Syntax::Jsonc, "mcpServers")
            }
            Self::Cursor => (laptop.home.join(".cursor/mcp.json"), Syntax::Jsonc, "mcpServers"),
            Self::Vscode => (laptop.config_home.join("Code/User/mcp.json"), Syntax::Jsonc, "servers"),
            Self::Codex => {
                let folder = path_variable("CODEX_HOME").unwrap_or_else(|| laptop.home.join(".codex"));
                (folder.join("config.toml"), Syntax::Toml, "mcp_servers")
            }
        })
    }

    /// The changes that give the client the stored pairings, and `new` if there is one.
    pub fn plan(self, laptop: &Laptop, new: Option<&Pairing>, choices: &Choices) -> Result<Vec<Change>> {
        let Some((file, syntax, block)) = self.config(laptop) else { return claude_code::plan(laptop, new, choices) };
        let (program, pairing_file) = (program()?, self.pairing_file(laptop, None));
        let mut entry =
            json!({"command": path_text(&program)?, "args": ["bridge", "--pairing", path_text(&pairing_file)?]});
        if self == Self::Vscode {
            entry["type"] = "stdio".into();
        }
        Ok(vec![ConfigFile::read(&file, syntax)?.change().set(&[block, NAME], Some(entry))?])
    }

    /// Writes the files of our own that the planned changes refer to.
    pub fn prepare(self, laptop: &Laptop, new: Option<&Pairing>, choices: &Choices) -> Result<()> {
        if self == Self::ClaudeCode {
            claude_code::prepare(laptop, new, choices)?;
        }
        Ok(())
    }

    /// From here on the bridge, `search` and `status` use this key.
    pub fn adopt(self, laptop: &Laptop, pairing: &Pairing) -> Result<()> {
        pairing.save(&self.pairing_file(laptop, pairing.project.as_deref()))
    }
}
