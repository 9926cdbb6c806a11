//! Where this machine keeps the files concerned.

use std::path::PathBuf;

use anyhow::{Context, Result};
use foundation::config::Places;

use super::config::{ConfigFile, Syntax};
use super::tag::tag;

pub struct Laptop {
    pub(super) home: PathBuf,
    /// The platform's folder for programs' settings.
    pub(super) config_home: PathBuf,
    /// Ours: keys, the CA bundle and backups. Apart from the daemon's, which a laptop does not have.
    pub folder: PathBuf,
    /// `~/.claude`
    pub(super) claude_folder: PathBuf,
    claude_json: PathBuf,
    pub working_folder: PathBuf,
}

impl Laptop {
    pub fn of_environment() -> Result<Self> {
        let Places { home, config_file, .. } = Places::of_environment()?;
        let config_home = config_file.ancestors().nth(2).unwrap_or(&home).to_owned();
        let moved = path_variable("CLAUDE_CONFIG_DIR");
        let claude_folder = moved.clone().unwrap_or_else(|| home.join(".claude"));
        // Claude Code's earlier name for the file, which it prefers where it finds one.
        let older_json = Some(claude_folder.join(".config.json")).filter(|file| file.exists());
        Ok(Self {
            folder: config_home.join("alexandria-client"),
            claude_json: older_json.unwrap_or_else(|| moved.as_ref().unwrap_or(&home).join(".claude.json")),
            claude_folder,
            working_folder: std::env::current_dir().context("cannot tell the current folder")?,
            config_home,
            home,
        })
    }

    #[cfg(test)]
    pub(super) fn at(home: &std::path::Path) -> Self {
        Self {
            home: home.into(),
            config_home: home.join(".config"),
            folder: home.join(".config/alexandria-client"),
            claude_folder: home.join(".claude"),
            claude_json: home.join(".claude.json"),
            working_folder: home.into(),
        }
    }

    pub(super) fn claude_json(&self) -> Result<ConfigFile> {
        ConfigFile::read(&self.claude_json, Syntax::Json)
    }

    pub fn claude_settings(&self) -> Result<ConfigFile> {
        ConfigFile::read(&self.claude_folder.join("settings.json"), Syntax::Json)
    }

    /// What follows a name of ours that is for one `CLAUDE_CONFIG_DIR`; nothing for the usual one.
    pub(super) fn profile_suffix(&self) -> String {
        match self.claude_folder == self.home.join(".claude") {
            true => String::new(),
            false => format!("-profile-{}", tag(self.claude_folder.as_os_str().as_encoded_bytes())),
        }
    }

    /// The folder of the pairings' files.
    pub(super) fn paired(&self) -> PathBuf {
        self.folder.join("paired")
    }

    pub fn backups(&self) -> PathBuf {
        self.folder.join("backups")
    }
}

pub(super) fn path_variable(name: &str) -> Option<PathBuf> {
    std::path::absolute(std::env::var_os(name)?).ok()
}
