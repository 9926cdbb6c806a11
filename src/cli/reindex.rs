use anyhow::Result;
use foundation::access::Access;
use foundation::config::Settings;
use foundation::health::IndexStatus;
use library::Library;
use serde::{Deserialize, Serialize};

use crate::daemon::control::{Operation, perform};

#[derive(Serialize, Deserialize)]
pub struct Reindex;

impl Operation for Reindex {
    const NAME: &str = "reindex";
    type Reply = IndexStatus;

    fn run(self, library: &Library) -> Result<IndexStatus> {
        library.index.reindex()?;
        Ok(library.index.status(&Access::operator()))
    }
}

pub fn run(settings: &Settings) -> Result<()> {
    let index = perform(settings, Reindex)?;
    eprintln!("Indexed {} documents; {} problems (see `alexandria status`).", index.documents, index.problem_count);
    Ok(())
}
