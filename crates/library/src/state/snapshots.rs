//! Copies of `state.db` in `DATA/snapshots`: a few daily ones, and one from before each migration.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use parking_lot::Mutex;
use rusqlite::Connection;

use super::files::{FILE, LOG, set_aside_databases};

/// One name, so that a crash leaves at most one unfinished copy.
const PARTIAL: &str = "snapshots/partial";
const DAILY_KEPT: usize = 5;
const DAY: Duration = Duration::from_secs(24 * 3600);

/// Oldest first.
pub fn snapshots(data_dir: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(data_dir.join("snapshots")).into_iter().flatten().flatten();
    let mut files: Vec<_> =
        entries.map(|entry| entry.path()).filter(|file| file.extension().is_some_and(|end| end == "db")).collect();
    files.sort();
    files
}

pub(super) fn modified(file: &Path) -> Option<SystemTime> {
    file.metadata().and_then(|file| file.modified()).ok()
}

pub(super) fn copy(connection: &Connection, target: &Path) -> Result<()> {
    foundation::private_file::touch(target)?;
    connection.execute("VACUUM INTO ?", [target.to_str().context("the path is not valid UTF-8")?])?;
    Ok(foundation::private_file::sync_at(target)?)
}

pub(super) fn remove_partial(data_dir: &Path) -> Result<()> {
    let partial = data_dir.join(PARTIAL);
    if partial.exists() {
        std::fs::remove_file(partial)?;
    }
    Ok(())
}

pub(super) fn take(connection: &Connection, data_dir: &Path, occasion: &str) -> Result<PathBuf> {
    let folder = data_dir.join("snapshots");
    foundation::private_file::create_folder(&folder)?;
    remove_partial(data_dir)?;
    let partial = data_dir.join(PARTIAL);
    copy(connection, &partial).inspect_err(|_| drop(std::fs::remove_file(&partial)))?;
    let name = format!("state-{}-{occasion}.db", foundation::clock::precisely_now().strftime("%Y%m%d-%H%M%S"));
    std::fs::rename(partial, folder.join(&name))?;
    Ok(folder.join(name))
}

pub(super) fn take_if_due(writer: &Mutex<Connection>, data_dir: &Path) -> Result<()> {
    let mut daily = snapshots(data_dir);
    daily.retain(|file| file.to_string_lossy().ends_with("-daily.db"));
    let now = SystemTime::UNIX_EPOCH + foundation::clock::precisely_now().as_duration().unsigned_abs();
    let taken = daily.iter().filter_map(|file| modified(file)).filter(|time| *time <= now).max();
    let changed = [FILE, LOG].iter().filter_map(|name| modified(&data_dir.join(name))).max();
    if taken.is_some_and(|taken| taken + DAY > now || changed < Some(taken)) {
        return Ok(());
    }
    take(&writer.lock(), data_dir, "daily")?;
    daily.iter().rev().skip(DAILY_KEPT - 1).try_for_each(std::fs::remove_file)?;
    Ok(())
}

/// The snapshots, and the databases that a restore has set aside.
pub(super) fn copies(data_dir: &Path) -> Vec<PathBuf> {
    [snapshots(data_dir), set_aside_databases(data_dir)].concat()
}
