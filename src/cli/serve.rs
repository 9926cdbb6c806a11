use std::io::IsTerminal;
use std::net::SocketAddr;
use std::path::PathBuf;

use anyhow::Result;
use tracing_subscriber::EnvFilter;

use crate::config::Settings;

#[derive(clap::Args)]
pub struct Serve {
    /// The folder of notes [default: ~/Alexandria]
    #[arg(long, env = "ALEXANDRIA_CORPUS", value_name = "DIR")]
    corpus: Option<PathBuf>,
    /// Where to listen [default: port 3100 on every interface]
    #[arg(long, env = "ALEXANDRIA_LISTEN", value_name = "ADDR:PORT")]
    listen: Option<SocketAddr>,
    /// Search by words only, and download no model
    #[arg(long, env = "ALEXANDRIA_NO_SEMANTIC", value_parser = clap::builder::BoolishValueParser::new())]
    no_semantic: bool,
}

pub fn run(mut settings: Settings, arguments: Serve) -> Result<()> {
    let config = &mut settings.config;
    if let Some(corpus) = arguments.corpus {
        config.corpus = Some(std::path::absolute(corpus)?.components().collect());
    }
    config.listen = arguments.listen.or(config.listen);
    config.semantic.enabled &= !arguments.no_semantic;
    // Only our own events: libraries log whole requests at their finer levels.
    let level = std::env::var("ALEXANDRIA_LOG").unwrap_or_else(|_| "info".into()).parse::<tracing::Level>();
    let level = level.map_err(|_| anyhow::anyhow!("ALEXANDRIA_LOG must be error, warn, info or debug"))?;
    let logs =
        tracing_subscriber::fmt().with_env_filter(EnvFilter::new(format!("alexandria={level}"))).with_target(false);
    logs.with_writer(std::io::stderr).with_ansi(std::io::stderr().is_terminal()).log_internal_errors(false).init();
    crate::daemon::run(settings, super::OPERATIONS)
}
