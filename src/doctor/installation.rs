//! What the checks look at.

use foundation::config::Settings;
use foundation::health::Status;
use foundation::shell::quote;

use crate::service::{Job, Owner};

/// The command that opens a file in the user's editor.
pub fn edit(file: &std::path::Path) -> String {
    format!("${{EDITOR:-nano}} {}", quote(file))
}

pub(super) struct Installation {
    pub settings: Settings,
    /// What the daemon says, if it runs and answers.
    pub status: Option<Status>,
    pub running: bool,
    pub owner: Option<Owner>,
    pub job: Option<Box<dyn Job>>,
}

impl Installation {
    pub fn edit_config(&self) -> String {
        edit(&self.settings.config_file)
    }

    pub fn restart(&self) -> String {
        self.job.as_ref().map_or("alexandria serve".into(), |job| job.command("restart"))
    }
}
