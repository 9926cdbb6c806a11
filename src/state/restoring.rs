//! Makes an older `state.db` safe to use again: going back in time must not let anyone back in.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rusqlite::{Connection, OpenFlags, Transaction};

use super::{FILE, State, cure, snapshots, sound_version};

/// The folder, in the data folder, for what a restore replaces.
pub const SET_ASIDE: &str = "set-aside";
/// The folder, in the data folder, where a restore unpacks. One that was interrupted leaves it behind.
pub const STAGING: &str = "restoring";
/// Sign-ins and one-time links, which may have been ended or used since.
const SHORT_LIVED_TABLES: [&str; 3] = ["sessions", "invitations", "pairings"];

pub struct Restored {
    pub state: State,
    /// Whether the database that it replaces could be read, or there was none.
    pub knows_every_revocation: bool,
    /// People who had been removed since, and come back without their password.
    pub locked_out: Vec<String>,
}

/// The snapshots, and the databases that a restore has set aside.
pub(super) fn copies(data_dir: &Path) -> Vec<PathBuf> {
    let folders = std::fs::read_dir(data_dir.join(SET_ASIDE)).into_iter().flatten().flatten();
    let aside = folders.map(|folder| folder.path().join(FILE)).filter(|file| file.exists());
    snapshots(data_dir).into_iter().chain(aside).collect()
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
    let file = data_dir.join(FILE);
    if !file.exists() && snapshots(data_dir).is_empty() {
        return Ok(false);
    }
    open_sound(&file)
        .map(|_| true)
        .map_err(|error| anyhow::anyhow!("{}: {error:#}; {}", file.display(), cure(data_dir)))
}

/// Copies `source` into the folder `staging`, and brings it up to date with what `data_dir` knows.
pub fn prepare_restored(source: &Path, staging: &Path, data_dir: &Path) -> Result<Restored> {
    let copied = open_sound(source).and_then(|connection| snapshots::copy(&connection, &staging.join(FILE)));
    copied.context("its database cannot be used")?;
    let (state, present) = (State::open(staging)?, data_dir.join(FILE));
    let (mut knows_every_revocation, mut locked_out) = (true, Vec::new());
    state.write(|transaction| {
        for table in SHORT_LIVED_TABLES {
            if transaction.table_exists(None, table)? {
                transaction.execute(&format!("DELETE FROM {table}"), [])?;
            }
        }
        let copies = copies(data_dir);
        for file in copies.iter().chain([&present]) {
            // A damaged one gives what it still can.
            let (mut revoked, mut removed) = (Vec::new(), Vec::new());
            let read = read_only(file).and_then(|known| {
                read_revoked(&known, &mut revoked).and_then(|()| read_removed(&known, transaction, &mut removed))
            });
            knows_every_revocation = read.is_ok() || (copies.is_empty() && !present.exists());
            revoked.iter().try_for_each(|key| revoke(transaction, key))?;
            for email in removed {
                let sql = "UPDATE users SET password_hash = NULL WHERE email = ? AND password_hash IS NOT NULL";
                locked_out.extend((transaction.execute(sql, [&email])? > 0).then_some(email));
            }
        }
        Ok(())
    })?;
    Ok(Restored { state, knows_every_revocation, locked_out })
}

/// A key's hash, name, time of creation and time of revocation.
type Revocation = (Vec<u8>, String, i64, i64);

fn read_revoked(known: &Connection, revoked: &mut Vec<Revocation>) -> rusqlite::Result<()> {
    let mut statement = known.prepare("SELECT hash, name, created, revoked FROM keys WHERE revoked IS NOT NULL")?;
    statement.query_map([], |row| row.try_into())?.try_for_each(|key| key.map(|key| revoked.push(key)))
}

/// A key that the restored database lacks gets a row too, in case a later restore would bring it back.
fn revoke(restored: &Transaction, (hash, name, created, revoked): &Revocation) -> rusqlite::Result<()> {
    let sql = "INSERT INTO keys (hash, name, scope, created, revoked) VALUES (?, ?, 'read', ?, ?)
               ON CONFLICT (hash) DO UPDATE SET revoked = coalesce(revoked, excluded.revoked)";
    restored.execute(sql, (hash, name, created, revoked)).map(drop)
}

/// Ids are never reused, so one that `known` has given out and no longer holds is of a removed person.
fn read_removed(known: &Connection, restored: &Transaction, removed: &mut Vec<String>) -> rusqlite::Result<()> {
    let mut was_removed = known.prepare(
        "SELECT 1 FROM sqlite_sequence WHERE name = 'users' AND seq >= ?1
         AND NOT EXISTS (SELECT 1 FROM users WHERE id = ?1 OR email = ?2)",
    )?;
    let mut people = restored.prepare("SELECT id, email FROM users WHERE email IS NOT NULL")?;
    for person in people.query_map([], |row| <(i64, String)>::try_from(row))? {
        let (id, email) = person?;
        removed.extend(was_removed.exists((id, &email))?.then_some(email));
    }
    Ok(())
}
