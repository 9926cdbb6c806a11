//! What each client's files must say to reach the paired server.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::bridged::{self, Place};
use super::choices::Choices;
use super::config::Change;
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

    /// Where its entry for the bridge goes. Claude Code's entries are planned by its own module.
    pub(super) fn places(self, laptop: &Laptop) -> Vec<Place> {
        match self {
            Self::ClaudeCode => Vec::new(),
            Self::ClaudeDesktop => vec![bridged::claude_desktop(laptop)],
            Self::Cursor => vec![bridged::cursor(laptop)],
            Self::Vscode => bridged::vscode(laptop).into(),
            Self::Codex => vec![bridged::codex(laptop)],
        }
    }

    /// Fails while the client would undo a change to its files.
    pub(super) fn check_is_changeable(self) -> Result<()> {
        ensure!(
            self != Self::ClaudeDesktop || !bridged::claude_desktop_is_running(),
            "quit Claude Desktop first: while it runs, it writes its own settings back over any change"
        );
        Ok(())
    }

    /// The changes that give the client the stored pairings, and `new` if there is one.
    pub fn plan(self, laptop: &Laptop, new: Option<&Pairing>, choices: &Choices) -> Result<Vec<Change>> {
        if self == Self::ClaudeCode {
            return claude_code::plan(laptop, new, choices);
        }
        self.check_is_changeable()?;
        self.places(laptop).iter().map(|place| place.plan(&self.pairing_file(laptop, None))).collect()
    }

    /// Writes the files of our own that the planned changes refer to.
    pub fn prepare(self, laptop: &Laptop, new: Option<&Pairing>, choices: &Choices) -> Result<()> {
        if self == Self::ClaudeCode {
            claude_code::prepare(laptop, new, choices)?;
        }
        Ok(())
    }

    /// What the user should know once it is set up.
    pub fn remarks(self, laptop: &Laptop) -> Result<Vec<String>> {
        let mut remarks = if self == Self::ClaudeCode { claude_code::remarks(laptop)? } else { Vec::new() };
        for place in self.places(laptop) {
            if place.is_switched_off()? {
                remarks
                    .push(format!("warning: the entry is switched off by its `enabled` in {}.", place.file.display()));
            }
        }
        Ok(remarks)
    }

    /// From here on the bridge, `search` and `status` use this key.
    pub fn adopt(self, laptop: &Laptop, pairing: &Pairing) -> Result<()> {
        pairing.save(&self.pairing_file(laptop, pairing.project.as_deref()))
    }
}
