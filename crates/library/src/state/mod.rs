//! How is `state.db` opened, migrated and backed up? It cannot be rebuilt, so every commit waits for the disk.

mod columns;
pub mod delta;
mod files;
mod later_changes;
mod restoring;
mod snapshots;
pub mod unfinished_restore;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use foundation::shell::quote;
use foundation::sqlite::{IdleReaders, empty_log, scrub};
use parking_lot::Mutex;
use rusqlite::functions::FunctionFlags;
use rusqlite::{Connection, ErrorCode, OpenFlags, Transaction, TransactionBehavior};

pub use self::columns::{Json, change_time};
pub use self::files::{FILE, LOG, SET_ASIDE, STAGING};
pub use self::later_changes::KeptChanges;
pub use self::restoring::{Restored, check, prepare_restored};
pub use self::snapshots::snapshots;

/// Step N takes a database from version N to N + 1. A released step never changes.
const MIGRATIONS: &[&str] = &[include_str!("schema.sql"), include_str!("format-2.sql")];

pub struct State {
    data_dir: PathBuf,
    writer: Mutex<Connection>,
    readers: IdleReaders,
    /// Why the last commit failed, until one succeeds.
    failure: Mutex<Option<String>>,
}

impl State {
    /// The caller holds the data folder's lock.
    pub fn open(data_dir: &Path) -> Result<Self> {
        unfinished_restore::ensure_none(data_dir)?;
        let file = data_dir.join(FILE);
        let writer = open_and_migrate(&file, data_dir).map_err(|error| {
            let cure = if is_corruption(&error) {
                format!(", which is left as it is; {}", cure(data_dir))
            } else {
                String::new()
            };
            error.context(format!("cannot open {}{cure}", file.display()))
        })?;
        Ok(Self {
            data_dir: data_dir.to_owned(),
            writer: Mutex::new(writer),
            readers: IdleReaders::default(),
            failure: Mutex::default(),
        })
    }

    /// Never waits for a writer.
    pub fn read<T>(&self, read: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let idle = self.readers.take();
        let connection = idle.map_or_else(|| connect(&self.data_dir.join(FILE)), Ok)?;
        let outcome = read(&connection);
        self.readers.put_back(connection);
        outcome
    }

    /// One durable transaction, undone when `write` fails.
    pub fn write<T>(&self, write: impl FnOnce(&Transaction) -> Result<T>) -> Result<T> {
        let mut connection = self.writer.lock();
        let attempt = || -> Result<T> {
            let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let value = write(&transaction)?;
            transaction.commit()?;
            Ok(value)
        };
        let outcome = attempt();
        match outcome.as_ref().map_err(|error| error.downcast_ref::<rusqlite::Error>()?.sqlite_error()) {
            Ok(_) => *self.failure.lock() = None,
            Err(Some(cause)) if cause.code != ErrorCode::ConstraintViolation => {
                *self.failure.lock() = Some(cause.to_string())
            }
            Err(_) => {}
        }
        outcome
    }

    /// Moves every commit out of the log, so that the one file is the whole database.
    pub fn checkpoint(&self) -> Result<()> {
        ensure!(empty_log(&self.writer.lock())?, "a reader keeps the log in use");
        Ok(())
    }

    /// A consistent copy for the caller to read and remove. If it is left behind, it is one more snapshot.
    pub fn snapshot_for_backup(&self) -> Result<PathBuf> {
        snapshots::take(&self.writer.lock(), &self.data_dir, &format!("backup-{:08x}", getrandom::u32()?))
    }

    /// Takes a snapshot when the last is a day old and something has changed since; an idle disk is left asleep.
    pub fn snapshot_if_due(&self) -> Result<()> {
        snapshots::take_if_due(&self.writer, &self.data_dir)
    }

    /// Why the database is failing, if it is.
    pub fn fault(&self) -> Option<String> {
        let probe = self.read(|connection| {
            std::fs::metadata(self.data_dir.join(FILE))?;
            Ok(connection.query_row("SELECT id FROM users LIMIT 1", [], |_| Ok(()))?)
        });
        match probe {
            Err(error) => Some(format!("{FILE} cannot be read ({error}); {}", cure(&self.data_dir))),
            Ok(()) => self.failure.lock().as_ref().map(|cause| format!("{FILE} cannot be written: {cause}")),
        }
    }

    /// After a failed commit, tries another, so that health recovers with no request to show it.
    pub fn retry_after_failure(&self) {
        if self.failure.lock().is_some() {
            let _ = self.write(|transaction| Ok(transaction.pragma_update(None, "user_version", MIGRATIONS.len())?));
        }
    }

    /// Runs `erase` on the database and then on each copy of it, and gives what it returned each time.
    pub fn erase_everywhere<T>(&self, erase: impl Fn(&Connection) -> Result<T>) -> Result<Vec<T>> {
        let mut outcomes = vec![self.write(|transaction| erase(transaction))?];
        self.for_each_copy(|connection| {
            let version = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
            migrate(connection, version)?;
            let transaction = connection.transaction()?;
            outcomes.push(erase(&transaction)?);
            Ok(transaction.commit()?)
        })?;
        Ok(outcomes)
    }

    /// Leaves no trace of deleted rows, in the database or in a copy of it.
    pub fn scrub_everywhere(&self) -> Result<()> {
        scrub(&self.writer.lock())?;
        if self.data_dir.join(STAGING).exists() {
            std::fs::remove_dir_all(self.data_dir.join(STAGING))?;
        }
        self.for_each_copy(|connection| scrub(connection))
    }

    fn for_each_copy(&self, mut change: impl FnMut(&mut Connection) -> Result<()>) -> Result<()> {
        // No snapshot is taken meanwhile.
        let _writer = self.writer.lock();
        snapshots::remove_partial(&self.data_dir)?;
        for copy in snapshots::copies(&self.data_dir) {
            let changed = connect(&copy).and_then(|mut connection| change(&mut connection));
            changed.with_context(|| format!("cannot erase from {}; delete that file", copy.display()))?;
        }
        Ok(())
    }
}

fn connect(file: &Path) -> Result<Connection> {
    let connection = Connection::open_with_flags(file, OpenFlags::default() - OpenFlags::SQLITE_OPEN_CREATE)?;
    // On macOS only `fullfsync` reaches the disk. Temporary tables would put secrets outside the data folder.
    connection.execute_batch("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA temp_store = MEMORY")?;
    Ok(connection)
}

#[derive(Debug, thiserror::Error)]
#[error("it is damaged: {0}")]
struct Damaged(String);

/// How many steps a database has been through, unless it is damaged or knows more of them than we do.
fn sound_version(connection: &Connection) -> Result<usize> {
    let verdict: String = connection.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
    ensure!(verdict == "ok", Damaged(verdict));
    let version: usize = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    ensure!(version <= MIGRATIONS.len(), "a newer Alexandria wrote it (format {version}); upgrade this one");
    Ok(version)
}

fn open_and_migrate(file: &Path, data_dir: &Path) -> Result<Connection> {
    let empty = file.metadata().map_or(true, |file| file.len() == 0);
    ensure!(!empty || snapshots(data_dir).is_empty(), Damaged("it is missing or empty, though it was in use".into()));
    foundation::private_file::touch(file)?;
    let mut connection = connect(file)?;
    let version = sound_version(&connection)?;
    connection.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 250; PRAGMA journal_size_limit = 1048576",
    )?;
    let is_upgrade = (1..MIGRATIONS.len()).contains(&version);
    if is_upgrade {
        snapshots::take(&connection, data_dir, &format!("before-v{}", MIGRATIONS.len()))?;
    }
    migrate(&mut connection, version)?;
    if is_upgrade {
        // Gives back the room of the tables that were replaced.
        scrub(&connection)?;
    }
    Ok(connection)
}

fn migrate(connection: &mut Connection, version: usize) -> Result<()> {
    let steps = MIGRATIONS.get(version..).unwrap_or_default();
    if steps.is_empty() {
        return Ok(());
    }
    connection.create_scalar_function("delta", 2, FunctionFlags::SQLITE_DETERMINISTIC, |arguments| {
        let bytes = |number| arguments.get::<Option<Vec<u8>>>(number).map(Option::unwrap_or_default);
        Ok(delta::encode(&bytes(0)?, &bytes(1)?))
    })?;
    connection.create_scalar_function("content_hash", 1, FunctionFlags::SQLITE_DETERMINISTIC, |arguments| {
        Ok(index::content_hash(&arguments.get::<Vec<u8>>(0)?))
    })?;
    let transaction = connection.transaction()?;
    steps.iter().try_for_each(|step| transaction.execute_batch(step))?;
    transaction.pragma_update(None, "user_version", MIGRATIONS.len())?;
    Ok(transaction.commit()?)
}

fn is_corruption(error: &anyhow::Error) -> bool {
    let code = error.downcast_ref::<rusqlite::Error>().and_then(rusqlite::Error::sqlite_error_code);
    error.is::<Damaged>() || matches!(code, Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
}

fn cure(data_dir: &Path) -> String {
    match snapshots(data_dir).last() {
        Some(latest) => format!("put its latest snapshot in place with `alexandria restore {}`", quote(latest)),
        None => "there is no snapshot of it, so use `alexandria restore` with a backup".into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The format's number, and each table and index as it was declared.
    fn schema(data_dir: &Path) -> (usize, Vec<String>) {
        let state = State::open(data_dir).unwrap();
        let read = |connection: &Connection| {
            let mut statement = connection.prepare("SELECT coalesce(sql, name) FROM sqlite_schema ORDER BY name")?;
            let declarations = statement.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?;
            Ok((sound_version(connection)?, declarations))
        };
        state.read(read).unwrap()
    }

    #[test]
    fn a_migrated_database_has_the_schema_of_a_fresh_one() {
        let released = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures/format-1-home/data");
        let (migrated, fresh) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        for name in ["state.db", "state.db-wal"] {
            std::fs::copy(released.join(name), migrated.path().join(name)).unwrap();
        }
        assert_eq!(schema(migrated.path()), schema(fresh.path()));
        assert_eq!(snapshots(migrated.path()).len(), 1, "a migration begins with a snapshot");
    }
}
