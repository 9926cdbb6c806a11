//! What is wrong with this installation, and which command mends it? The checks change nothing.

mod boot;
mod converters;
mod finding;
mod folders;
mod installation;
mod network;
mod storage;
mod volumes;

use foundation::config::Settings;
use foundation::health::{SemanticState, Status};
use index::corpus::KnownRoots;

pub use self::finding::{Finding, Level};
use self::installation::Installation;
pub use self::installation::edit;
use crate::service::{Owner, installed_job};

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
    // Side by side: one may walk the corpus, one may read the whole index, and one may wait for Tailscale.
    std::thread::scope(|scope| {
        let installation = &installation;
        let checks = [daemon, folders::check, storage::check, converters::check, network::check, boot::check];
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
