use std::io::IsTerminal;
use std::net::SocketAddr;
use std::path::PathBuf;

use anyhow::Result;
use tracing_subscriber::EnvFilter;

use crate::config::Settings;
use crate::service::Log;

/// What flags and the environment may set in place of the config.
#[derive(clap::Args)]
pub struct Overrides {
    /// The folder of notes [default: ~/Alexandria]
    #[arg(long, env = "ALEXANDRIA_CORPUS", value_name = "DIR")]
    pub corpus: Option<PathBuf>,
    /// Where to listen [default: port 3100 on every interface]
    #[arg(long, env = "ALEXANDRIA_LISTEN", value_name = "ADDR:PORT")]
    pub listen: Option<SocketAddr>,
    /// Search by words only, and download no model
    #[arg(long, env = "ALEXANDRIA_NO_SEMANTIC", value_parser = clap::builder::BoolishValueParser::new())]
    pub no_semantic: bool,
}

impl Overrides {
    pub fn apply(&self, mut settings: Settings) -> Result<Settings> {
        let config = &mut settings.config;
        if let Some(corpus) = &self.corpus {
            config.corpus = Some(std::path::absolute(corpus)?.components().collect());
        }
        config.listen = self.listen.or(config.listen);
        config.semantic.enabled &= !self.no_semantic;
        Ok(settings)
    }
}

#[derive(clap::Args)]
pub struct Serve {
    #[command(flatten)]
    overrides: Overrides,
    /// Log to this file, and rotate it, instead of to standard error
    #[arg(long, env = "ALEXANDRIA_LOG_FILE", value_name = "FILE")]
    log_file: Option<PathBuf>,
}

pub fn run(settings: impl FnOnce() -> Result<Settings>, arguments: Serve) -> Result<()> {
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
    crate::daemon::run(settings, super::OPERATIONS)
}
