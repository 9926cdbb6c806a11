//! A restore moves several files, and may be killed between two. Until it is run again, the data folder is not opened.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use foundation::private_file;

use super::files::{FILE, LOG, STAGING, set_aside_databases};

/// Exists from a restore's first change to its last, and holds its command.
const MARKER: &str = "unfinished-restore";

pub fn begin(data_dir: &Path, command: &str) -> Result<()> {
    private_file::replace(&data_dir.join(MARKER), command.as_bytes())
}

pub fn end(data_dir: &Path) -> Result<()> {
    fs::remove_file(data_dir.join(MARKER))?;
    Ok(private_file::sync_at(data_dir)?)
}

/// The command that finishes the restore, if one is unfinished.
pub fn command(data_dir: &Path) -> Option<String> {
    if let Ok(command) = fs::read_to_string(data_dir.join(MARKER)) {
        return Some(command);
    }
    // A data folder of format 1 has no marker, only a database that still waits to be moved in.
    let is_waiting = data_dir.join(STAGING).join(FILE).exists() && !data_dir.join(FILE).exists();
    is_waiting.then(|| "alexandria restore FILE".into())
}

pub(super) fn ensure_none(data_dir: &Path) -> Result<()> {
    match command(data_dir) {
        Some(command) => bail!("a restore into {} did not finish; run it again: `{command}`", data_dir.display()),
        None => Ok(()),
    }
}

/// The database that was last in use, which need not exist. An unfinished restore may have set it aside already, and
/// without its log, which holds the latest revocations: the log then joins it.
pub fn recover_former_database(data_dir: &Path) -> Result<PathBuf> {
    let in_place = data_dir.join(FILE);
    if in_place.exists() || command(data_dir).is_none() {
        return Ok(in_place);
    }
    let latest = set_aside_databases(data_dir).pop();
    let Some(set_aside) = latest else { return Ok(in_place) };
    let (stranded_log, its_log) = (data_dir.join(LOG), set_aside.with_file_name(LOG));
    if stranded_log.exists() && !its_log.exists() {
        fs::rename(stranded_log, &its_log)?;
        its_log.parent().map(private_file::sync_at).transpose()?;
    }
    Ok(set_aside)
}
