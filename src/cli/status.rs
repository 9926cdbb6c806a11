use anyhow::{Result, ensure};
use client::Server;
use foundation::access::Access;
use foundation::config::Settings;
use foundation::health::Status;
use library::Library;
use serde::{Deserialize, Serialize};

use super::output::{self, line};
use crate::daemon::control::{Operation, perform};

const PROBLEMS_SHOWN: usize = 20;
const KINDS_SHOWN: usize = 12;

#[derive(clap::Args)]
pub struct Arguments {
    /// Print JSON, as /status gives it
    #[arg(long)]
    json: bool,
}

#[derive(Serialize, Deserialize)]
pub struct GetStatus;

impl Operation for GetStatus {
    const NAME: &str = "status";
    type Reply = Status;

    fn run(self, library: &Library) -> Result<Status> {
        Ok(library.status(&Access::operator()))
    }

    fn run_alone(self, library: &Library) -> Result<Status> {
        let mut status = self.run(library)?;
        status.index.state = foundation::health::IndexState::Stalled;
        status.faults.push(
            "the daemon is not running; start it with `alexandria serve` or `alexandria service install` (to use \
             another machine's, see `alexandria connect`)"
                .into(),
        );
        Ok(status)
    }
}

/// The name that JSON gives a state.
fn name(state: impl Serialize) -> Result<String> {
    Ok(serde_json::to_value(state)?.as_str().unwrap_or_default().to_owned())
}

pub fn run(settings: &Settings, paired: Option<Server>, arguments: &Arguments) -> Result<()> {
    let status = paired.map_or_else(|| perform(settings, GetStatus), |server| server.status())?;
    if arguments.json {
        output::json(&status)?;
    } else {
        describe(&status)?;
    }
    ensure!(status.faults.is_empty(), "{}", status.faults.join("; "));
    Ok(())
}

fn describe(Status { version, uptime_s, faults, index, semantic, tls }: &Status) -> Result<()> {
    let uptime = jiff::SignedDuration::from_secs(*uptime_s as i64);
    line(format!("Alexandria {version}: {}, up {uptime:#}", if faults.is_empty() { "healthy" } else { "degraded" }))?;
    line(format!(
        "Index     {}: {} documents, {} chunks, {} pending",
        name(index.state)?,
        index.documents,
        index.chunks,
        index.pending
    ))?;
    let reason = semantic.reason.as_ref().map_or(String::new(), |reason| format!(" ({reason})"));
    line(format!(
        "Meaning   {}: {} of {} chunks embedded{reason}",
        name(semantic.state)?,
        semantic.embedded,
        semantic.total
    ))?;
    match (&index.ocr.install, index.ocr.pending) {
        (Some(command), pages) => line(format!("OCR       not installed, {pages} pages waiting; run `{command}`"))?,
        (None, 0) => {}
        (None, pages) => {
            let failure = index.ocr.failure.as_ref().map(|cause| format!("; it fails: {cause}")).unwrap_or_default();
            line(format!("OCR       pages left to read: {pages}{failure}"))?;
        }
    }
    if !index.skipped.is_empty() {
        let mut kinds: Vec<_> = index.skipped.iter().collect();
        kinds.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
        let listed: Vec<_> = kinds.iter().take(KINDS_SHOWN).map(|(kind, count)| format!("{count} {kind}")).collect();
        line(format!(
            "Not read  {}{}",
            listed.join(", "),
            if kinds.len() > KINDS_SHOWN { " and others; see --json" } else { "" }
        ))?;
    }
    if let Some(url) = &tls.proxy_url {
        line(format!("Address   {url}/mcp (through tailscale serve)"))?;
    }
    if let Some(url) = tls.urls.first() {
        line(format!("Address   {url}/mcp ({} certificate until {})", tls.source, output::time(tls.expires)))?;
    }
    tls.problems.iter().try_for_each(|problem| line(format!("Problem   {problem}")))?;
    for problem in index.problems.iter().take(PROBLEMS_SHOWN) {
        line(format!(
            "Problem   {}: {}",
            if problem.path.is_empty() { "the corpus" } else { &problem.path },
            problem.reason
        ))?;
    }
    match index.problem_count.saturating_sub(PROBLEMS_SHOWN) {
        0 => Ok(()),
        more => line(format!("          and {more} more; see --json")),
    }
}
