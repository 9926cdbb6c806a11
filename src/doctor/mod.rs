//! What is wrong with this installation, and which command mends it? The checks change nothing.

mod boot;
mod folders;
mod network;
mod storage;

use foundation::config::Settings;
use foundation::health::{SemanticState, Status};
use foundation::shell::quote;
use index::corpus::KnownRoots;
use serde::Serialize;

use crate::service::{Job, Owner, installed_job};

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Ok,
    /// It works today.
    Warning,
    Fault,
}

#[derive(Debug, Serialize)]
pub struct Finding {
    pub level: Level,
    pub area: &'static str,
    pub message: String,
    /// A shell command.
    pub cure: Option<String>,
}

impl Finding {
    fn ok(area: &'static str, message: impl Into<String>) -> Self {
        Self { level: Level::Ok, area, message: message.into(), cure: None }
    }

    fn warning(area: &'static str, message: impl Into<String>, cure: impl Into<String>) -> Self {
        Self { level: Level::Warning, area, message: message.into(), cure: Some(cure.into()) }
    }

    pub fn fault(area: &'static str, message: impl Into<String>, cure: impl Into<String>) -> Self {
        Self { level: Level::Fault, ..Self::warning(area, message, cure) }
    }
}

/// The command that opens a file in the user's editor.
pub fn edit(file: &std::path::Path) -> String {
    format!("${{EDITOR:-nano}} {}", quote(file))
}

/// What the checks look at.
struct Installation {
    settings: Settings,
    /// What the daemon says, if it runs and answers.
    status: Option<Status>,
    running: bool,
    owner: Option<Owner>,
    job: Option<Box<dyn Job>>,
}

impl Installation {
    fn edit_config(&self) -> String {
        edit(&self.settings.config_file)
    }

    fn restart(&self) -> String {
        self.job.as_ref().map_or("alexandria serve".into(), |job| job.command("restart"))
    }
}

/// `answer` is the daemon's: `None` when none runs.
pub fn examine(mut settings: Settings, answer: anyhow::Result<Option<Status>>) -> Vec<Finding> {
    let file = settings.config_file.display();
    let config =
        if settings.config_file.exists() { format!("{file} is valid") } else { format!("no {file}: defaults") };
    let mut findings = vec![Finding::ok("config", config)];
    let (running, owner) = (!matches!(answer, Ok(None)), Owner::find(None).ok());
    // The daemon may have been given its corpus by a flag.
    let (indexed, configured) = (KnownRoots::load(&settings.data_dir).corpus, settings.config.corpus.take());
    settings.config.corpus = if running { indexed.or(configured) } else { configured.or(indexed) };
    let (status, silence) = answer.map_or_else(|error| (None, Some(error)), |status| (status, None));
    let installation = Installation { settings, status, running, job: owner.as_ref().and_then(installed_job), owner };
    findings.extend(silence.map(|error| Finding::fault("daemon", error.to_string(), installation.restart())));
    // Side by side: one walks the corpus, one reads the whole index, and one may wait for Tailscale.
    std::thread::scope(|scope| {
        let (installation, checks) =
            (&installation, [daemon, folders::check, storage::check, network::check, boot::check]);
        for running in checks.map(|check| scope.spawn(move || check(installation))) {
            findings.extend(running.join().unwrap_or_else(|bug| std::panic::resume_unwind(bug)));
        }
    });
    findings
}

fn daemon(installation: &Installation) -> Vec<Finding> {
    let Some(Status { version, faults, index, semantic, .. }) = &installation.status else { return Vec::new() };
    let mut findings: Vec<_> =
        faults.iter().map(|fault| Finding::fault("daemon", fault, "alexandria status")).collect();
    if faults.is_empty() {
        findings.push(Finding::ok("daemon", format!("healthy, with {} documents", index.documents)));
    }
    if version != env!("CARGO_PKG_VERSION") {
        findings.push(Finding::warning(
            "daemon",
            format!("version {version} is still running"),
            installation.restart(),
        ));
    }
    if index.problem_count > 0 {
        let message = format!("{} files or folders have a problem", index.problem_count);
        findings.push(Finding::warning("daemon", message, "alexandria status"));
    }
    if semantic.state == SemanticState::Unavailable {
        let message = format!("search is by words only: {}", semantic.reason.as_deref().unwrap_or("there is no model"));
        findings.push(Finding::warning("model", message, installation.restart()));
    }
    findings
}
