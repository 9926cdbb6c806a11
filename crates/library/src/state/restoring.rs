//! Makes an older `state.db` safe to use again: going back in time must not let anyone back in.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use rusqlite::{Connection, OpenFlags};

use super::files::{FILE, STAGING};
use super::later_changes::{KeptChanges, LaterChanges};
use super::snapshots::{copies, modified};
use super::{State, cure, snapshots, sound_version, unfinished_restore};

/// Sign-ins and one-time links, which may have been ended or used since.
const SHORT_LIVED_TABLES: [&str; 3] = ["sessions", "invitations", "pairings"];

pub struct Restored {
    pub state: State,
    /// Whether the database that it replaces could be read, or there was none.
    pub knows_every_revocation: bool,
    pub kept: KeptChanges,
}

fn read_only(file: &Path) -> rusqlite::Result<Connection> {
    Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_ONLY)
}

fn open_sound(file: &Path) -> Result<Connection> {
    let connection = read_only(file)?;
    let version = sound_version(&connection)?;
    ensure!(version > 0 && connection.table_exists(None, "keys")?, "it is not Alexandria's {FILE}");
    Ok(connection)
}

/// Checks the database without changing it, also while the daemon runs. False before the first run.
pub fn check(data_dir: &Path) -> Result<bool> {
    unfinished_restore::ensure_none(data_dir)?;
    let file = data_dir.join(FILE);
    if !file.exists() && snapshots(data_dir).is_empty() {
        return Ok(false);
    }
    open_sound(&file)
        .map(|_| true)
        .map_err(|error| anyhow::anyhow!("{}: {error:#}; {}", file.display(), cure(data_dir)))
}

/// Copies `source`, which was taken at `taken`, into the staging folder, and brings it up to date with what this
/// machine knows: from `former`, the database that was last in use, and from its copies.
pub fn prepare_restored(source: &Path, taken: Timestamp, former: &Path, data_dir: &Path) -> Result<Restored> {
    let staging = data_dir.join(STAGING);
    let copied = open_sound(source).and_then(|connection| snapshots::copy(&connection, &staging.join(FILE)));
    copied.context("its database cannot be used")?;
    let state = State::open(&staging)?;

    let mut copies = copies(data_dir);
    copies.sort_by_key(|file| modified(file));
    let is_new_machine = copies.is_empty() && !former.exists();
    let (kept, former_was_read) = state.write(|transaction| {
        for table in SHORT_LIVED_TABLES {
            transaction.execute(&format!("DELETE FROM {table}"), [])?;
        }
        let mut changes = LaterChanges::since(transaction)?;
        for copy in &copies {
            let is_after_backup = copy.metadata().is_ok_and(|copy| copy.mtime() > taken.as_second());
            // A damaged one gives what it still can.
            let _ = read_only(copy).and_then(|known| changes.learn(&known, is_after_backup));
        }
        let former_was_read = read_only(former).and_then(|known| changes.learn(&known, true)).is_ok();
        Ok((changes.apply(transaction)?, former_was_read))
    })?;
    state.checkpoint()?;
    Ok(Restored { state, knows_every_revocation: former_was_read || is_new_machine, kept })
}
