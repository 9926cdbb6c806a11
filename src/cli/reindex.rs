use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::config::Settings;
use crate::daemon::control::{Operation, perform};
use crate::health::IndexStatus;
use crate::library::Library;

#[derive(Serialize, Deserialize)]
pub struct Reindex;

impl Operation for Reindex {
    const NAME: &str = "reindex";
    type Reply = IndexStatus;

    fn run(self, library: &Library) -> Result<IndexStatus> {
        library.index.reindex()?;
        Ok(library.index.status(None))
    }
}

pub fn run(settings: &Settings) -> Result<()> {
    let index = perform(settings, Reindex)?;
    eprintln!("Indexed {} documents; {} problems (see `alexandria status`).", index.documents, index.problem_count);
    Ok(())
}
