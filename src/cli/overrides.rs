//! What flags and the environment may set in place of the config.

use std::net::SocketAddr;
use std::path::PathBuf;

use anyhow::Result;
use foundation::config::{Settings, locate};

pub const CORPUS_VARIABLE: &str = "ALEXANDRIA_CORPUS";

#[derive(Default, clap::Args)]
pub struct Overrides {
    /// The folder of notes [default: ~/Alexandria]
    #[arg(long, env = CORPUS_VARIABLE, value_name = "DIR")]
    corpus: Option<PathBuf>,
    /// Where to listen [default: port 3100 on every interface]
    #[arg(long, env = "ALEXANDRIA_LISTEN", value_name = "ADDR:PORT")]
    listen: Option<SocketAddr>,
    /// Search by words only, and download no model
    #[arg(long, env = "ALEXANDRIA_NO_SEMANTIC", value_parser = clap::builder::BoolishValueParser::new())]
    no_semantic: bool,
}

impl Overrides {
    /// For a subcommand that has none of the flags, and may open the corpus when no daemon runs.
    pub fn of_environment() -> Self {
        let corpus = std::env::var_os(CORPUS_VARIABLE).filter(|corpus| !corpus.is_empty());
        Self { corpus: corpus.map(Into::into), ..Self::default() }
    }

    pub fn apply(&self, mut settings: Settings) -> Result<Settings> {
        let config = &mut settings.config;
        if let Some(corpus) = &self.corpus {
            config.corpus = Some(locate(corpus, &settings.home)?);
        }
        config.listen = self.listen.or(config.listen);
        config.semantic.enabled &= !self.no_semantic;
        Ok(settings)
    }
}
