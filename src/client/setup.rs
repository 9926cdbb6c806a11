//! What each client's files must say to reach the paired server.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::config::{Change, ConfigFile, Syntax};
use super::laptop::path_variable;
use super::{Laptop, Pairing};
use crate::private_file;

/// The entry's name in every client.
pub const NAME: &str = "alexandria";
pub(super) const EXTRA_CAS: &str = "NODE_EXTRA_CA_CERTS";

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
        ["Claude Code", "Claude Desktop", "Cursor", "VS Code", "Codex"][self as usize]
    }

    fn pairing_file(self, laptop: &Laptop, project: Option<&Path>) -> PathBuf {
        Pairing::file(laptop, &self.title().to_lowercase().replace(' ', "-"), project)
    }

    /// The name of the key that `project` has now.
    pub fn key_name(self, laptop: &Laptop, project: &Path) -> Option<String> {
        Pairing::load(&self.pairing_file(laptop, Some(project))).ok().map(|pairing| pairing.name)
    }

    pub fn plan(self, laptop: &Laptop, pairing: &Pairing) -> Result<Vec<Change>> {
        let (file, syntax, block) = match self {
            Self::ClaudeCode => return plan_claude_code(laptop, pairing),
            Self::ClaudeDesktop => {
                (laptop.config_home.join("Claude/claude_desktop_config.json"), Syntax::Jsonc, "mcpServers")
            }
            Self::Cursor => (laptop.home.join(".cursor/mcp.json"), Syntax::Jsonc, "mcpServers"),
            Self::Vscode => (laptop.config_home.join("Code/User/mcp.json"), Syntax::Jsonc, "servers"),
            Self::Codex => {
                let folder = path_variable("CODEX_HOME").unwrap_or_else(|| laptop.home.join(".codex"));
                (folder.join("config.toml"), Syntax::Toml, "mcp_servers")
            }
        };
        let (program, pairing_file) = (program()?, self.pairing_file(laptop, None));
        let mut entry = json!({"command": text(&program)?, "args": ["bridge", "--pairing", text(&pairing_file)?]});
        if self == Self::Vscode {
            entry["type"] = "stdio".into();
        }
        Ok(vec![ConfigFile::read(&file, syntax)?.change().set(&[block, NAME], Some(entry))?])
    }

    /// Writes the files of our own that the planned changes refer to.
    pub fn prepare(self, laptop: &Laptop, pairing: &Pairing) -> Result<()> {
        if self == Self::ClaudeCode {
            write_bundle(laptop, &pairing.ca)?;
        }
        Ok(())
    }

    /// From here on the bridge, `search` and `status` use this key.
    pub fn adopt(self, laptop: &Laptop, pairing: &Pairing) -> Result<()> {
        pairing.save(&self.pairing_file(laptop, pairing.project.as_deref()))
    }
}

fn text(path: &Path) -> Result<&str> {
    path.to_str().with_context(|| format!("{} is not UTF-8, so a config file cannot name it", path.display()))
}

/// By its name on the PATH where that leads here: a package manager's link outlives an upgrade, and its target does not.
fn program() -> Result<PathBuf> {
    let running = std::env::current_exe()?.canonicalize()?;
    let path = std::env::var_os("PATH").unwrap_or_default();
    let mut named = std::env::split_paths(&path).map(|folder| folder.join("alexandria"));
    Ok(named
        .find(|file| file.is_absolute() && file.canonicalize().is_ok_and(|real| real == running))
        .unwrap_or(running))
}

fn bundle(laptop: &Laptop) -> PathBuf {
    laptop.folder.join("ca-bundle.pem")
}

fn plan_claude_code(laptop: &Laptop, pairing: &Pairing) -> Result<Vec<Change>> {
    let headers = json!({"Authorization": format!("Bearer {}", pairing.key)});
    let entry = json!({"type": "http", "url": format!("{}/mcp", pairing.url), "headers": headers});
    let place = match &pairing.project {
        Some(project) => vec!["projects", text(project)?, "mcpServers", NAME],
        None => vec!["mcpServers", NAME],
    };
    Ok(vec![
        laptop.claude_settings()?.change().set(&["env", EXTRA_CAS], Some(text(&bundle(laptop))?.into()))?,
        laptop.claude_json()?.change().set(&place, Some(entry))?,
    ])
}

/// The setting names one file and hides the shell's, so the bundle holds what both held.
fn write_bundle(laptop: &Laptop, ca: &str) -> Result<()> {
    let setting = laptop.claude_settings()?.get(&["env", EXTRA_CAS])?;
    let setting = setting.as_ref().and_then(Value::as_str).filter(|file| !file.is_empty()).map(PathBuf::from);
    let mut held = Vec::new();
    for file in [setting, path_variable(EXTRA_CAS)].into_iter().flatten() {
        match std::fs::read(&file) {
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            read => held.push(read.with_context(|| format!("cannot read {}, named by {EXTRA_CAS}", file.display()))?),
        }
    }
    let mut pem = String::new();
    for source in held.iter().map(|bytes| String::from_utf8_lossy(bytes)).chain([ca.into()]) {
        for rest in source.split("-----BEGIN CERTIFICATE-----").skip(1) {
            let Some((body, _)) = rest.split_once("-----END CERTIFICATE-----") else { continue };
            let lines = body.split_whitespace().collect::<Vec<_>>().join("\n");
            if !pem.contains(&lines) {
                pem += &format!("-----BEGIN CERTIFICATE-----\n{lines}\n-----END CERTIFICATE-----\n");
            }
        }
    }
    private_file::replace(&bundle(laptop), pem.as_bytes())
}
