use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::accounts::Access;
use crate::config::Settings;
use crate::daemon::control::{Operation, perform, require_data};
use crate::library::Library;
use crate::paths::DocPath;

#[derive(Serialize, Deserialize, clap::Args)]
pub struct Forget {
    /// The folder or file, relative to the corpus; remove it from there first
    path: DocPath,
}

impl Operation for Forget {
    const NAME: &str = "forget";
    type Reply = ();

    fn run(self, library: &Library) -> Result<()> {
        library.forget(&Access::operator(), &self.path)
    }
}

pub fn run(settings: &Settings, forget: Forget) -> Result<()> {
    require_data(settings, "forget")?;
    perform(settings, forget)?;
    eprintln!(
        "Erased from the index, vectors, revisions, activity and snapshots. Backups made earlier still hold it: delete or replace \
         them. Todos and keys that name it are yours to remove."
    );
    Ok(())
}
