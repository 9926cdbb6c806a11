use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use foundation::access::Access;
use foundation::config::Settings;
use foundation::paths::DocPath;
use library::backup::Source;
use library::notes::MEMORY;
use library::{Library, backup};
use serde::{Deserialize, Serialize};

use super::output::printable;
use crate::daemon::control::{Operation, perform, require_data};

#[derive(clap::Args)]
pub struct Arguments {
    /// The archive to write (a .tar.gz), outside the corpus; an earlier backup of that name is replaced
    file: PathBuf,
}

#[derive(Serialize, Deserialize)]
pub struct PrepareBackup;

impl Operation for PrepareBackup {
    const NAME: &str = "backup";
    /// With the absent volumes of which the index knows nothing, as after its rebuild.
    type Reply = (Source, Vec<DocPath>);

    fn run(self, library: &Library) -> Result<Self::Reply> {
        // An empty mount point would otherwise pass for a corpus with no notes.
        let (index, settings) = (&library.index, &library.settings);
        index.sync(index.corpus().roots().map(|root| root.name.child(MEMORY)).collect())?;
        for root in index.corpus().roots().filter(|root| index.has_met(root)) {
            if let Some(cause) = index.unavailable(&root.name) {
                bail!("the notes in {} would be missing from the backup: {cause}", root.dir.display());
            }
        }
        let operator = Access::operator();
        let (view, mut unknown_volumes) = (index.view(&operator)?, Vec::new());
        for volume in index.absent_volumes() {
            let entries = view.within(&volume);
            if let Some(path) = entries.iter().map(|entry| &entry.path).find(|path| backup::holds(path)) {
                bail!(
                    "{path} would be missing from the backup: mount its volume, or if that is gone for good, run `alexandria reindex`"
                );
            }
            if entries.is_empty() {
                unknown_volumes.push(volume);
            }
        }
        library.activity.save()?;
        library.accounts.save_recent_uses()?;
        let source = Source {
            state: library.state.snapshot_for_backup()?,
            corpus: settings.corpus(),
            mounts: settings.config.mounts.clone(),
            config_file: settings.config_file.clone(),
        };
        Ok((source, unknown_volumes))
    }
}

pub fn run(settings: &Settings, Arguments { file }: &Arguments) -> Result<()> {
    require_data(settings, "back up")?;
    const FAILED: &str = "no backup was written";
    let (source, unknown_volumes) = perform(settings, PrepareBackup).context(FAILED)?;
    let written = backup::write(file, settings, source).context(FAILED)?;
    for volume in unknown_volumes {
        eprintln!("warning: left out any notes in {}: its volume is not mounted", printable(volume.as_str()));
    }
    for cause in &written.warnings {
        eprintln!("warning: left out {}", printable(cause));
    }
    eprintln!(
        "Wrote {}: keys, people, todos, revisions, activity, the CA, the config and {} files from memory/ and inbox/ folders.\n\
         Your other notes are not in it: back the corpus up as well. It is not encrypted, so keep it private.",
        file.display(),
        written.notes
    );
    ensure!(
        written.left_out.is_empty(),
        "the backup was written, but without what could not be read:\n  {}",
        written.left_out.join("\n  ")
    );
    Ok(())
}
