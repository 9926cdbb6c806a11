use std::io::IsTerminal;
use std::path::PathBuf;

use anyhow::Result;
use foundation::config::Settings;
use tracing_subscriber::EnvFilter;

use super::overrides::Overrides;
use crate::daemon::control::Dispatch;
use crate::service::Log;

#[derive(clap::Args)]
pub struct Serve {
    #[command(flatten)]
    overrides: Overrides,
    /// Log to this file, and rotate it, instead of to standard error
    #[arg(long, env = "ALEXANDRIA_LOG_FILE", value_name = "FILE")]
    log_file: Option<PathBuf>,
}

pub fn run(settings: impl FnOnce() -> Result<Settings>, arguments: Serve, operations: Dispatch) -> Result<()> {
    // First, so that a mistake in the config is logged too.
    let log = Log::open(arguments.log_file.as_deref())?;
    let settings = arguments.overrides.apply(settings()?)?;
    // Only our own events: libraries log whole requests at their finer levels.
    let level = std::env::var("ALEXANDRIA_LOG").unwrap_or_else(|_| "info".into()).parse::<tracing::Level>();
    let level = level.map_err(|_| anyhow::anyhow!("ALEXANDRIA_LOG must be error, warn, info or debug"))?;
    let logs =
        tracing_subscriber::fmt().with_env_filter(EnvFilter::new(format!("alexandria={level}"))).with_target(false);
    logs.with_writer(std::sync::Mutex::new(log))
        .with_ansi(std::io::stderr().is_terminal())
        .log_internal_errors(false)
        .init();
    crate::daemon::run(settings, operations)
}
