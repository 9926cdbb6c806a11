//! How a file reaches the corpus: over the network, or from the server's own disk with or without its daemon.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::PathBuf;

use anyhow::Result;
use client::Server;
use foundation::access::Access;
use foundation::config::Settings;
use foundation::paths::DocPath;
use foundation::upload::{Added, Upload};
use index::corpus::Corpus;
use library::Library;
use library::uploads::{Received, Stored};
use serde::{Deserialize, Serialize};

use crate::daemon::control::{Alone, Operation, is_running, perform};

pub enum Destination<'a> {
    Paired(Box<Server>),
    /// The daemon judges and reports, and this process writes: it may read what a confined service cannot.
    Daemon(&'a Settings),
    Alone(Box<Alone>),
}

impl<'a> Destination<'a> {
    pub fn new(settings: &'a Settings, paired: Option<Server>) -> Result<Self> {
        if let Some(server) = paired {
            return Ok(Self::Paired(server.into()));
        }
        let alone = if is_running(&settings.data_dir) { None } else { Alone::open(settings)? };
        Ok(alone.map_or(Self::Daemon(settings), |alone| Self::Alone(alone.into())))
    }

    pub fn add(&self, upload: &Upload, size: Option<u64>, contents: impl Read) -> Result<Added> {
        match self {
            Self::Paired(server) => server.upload(upload, size, contents),
            Self::Alone(alone) => alone.library.upload(&Access::operator(), upload, size, contents),
            Self::Daemon(settings) => {
                let Place { path, corpus, mounts } = perform(settings, PlaceUpload(upload.clone()))?;
                let mut daemons = Settings::clone(settings);
                (daemons.config.corpus, daemons.config.mounts) = (Some(corpus), mounts);
                let stored = Received::new(&Corpus::new(&daemons), path, size, contents)?.store(|_| Ok(()))?;
                perform(settings, ReportUpload(stored))
            }
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct PlaceUpload(Upload);

/// The daemon may have been given other folders than the config names.
#[derive(Serialize, Deserialize)]
pub struct Place {
    path: DocPath,
    corpus: PathBuf,
    mounts: BTreeMap<String, PathBuf>,
}

impl Operation for PlaceUpload {
    const NAME: &str = "place upload";
    type Reply = Place;

    fn run(self, library: &Library) -> Result<Place> {
        let path = library.place_upload(&Access::operator(), &self.0)?;
        Ok(Place { path, corpus: library.settings.corpus(), mounts: library.settings.config.mounts.clone() })
    }
}

#[derive(Serialize, Deserialize)]
pub struct ReportUpload(Stored);

impl Operation for ReportUpload {
    const NAME: &str = "report upload";
    type Reply = Added;

    fn run(self, library: &Library) -> Result<Added> {
        library.report_upload(&Access::operator(), self.0)
    }
}
