//! Opens the derived databases, and starts one afresh when it is damaged or of another format.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use foundation::paths::DocPath;
use rusqlite::{Connection, ErrorCode};

use super::catalog::{Catalog, GENERATIONS_PER_DATABASE};
use super::fts;

const SCHEMA: &str = include_str!("schema.sql");

/// Deleting a row analyses its text again, so whatever shapes the terms is part of the format. So are the folders
/// whose pictures are read, since a message holds the text of those that are attached to it.
fn format(picture_folders: &[DocPath]) -> String {
    const FORMAT: u32 = 9;
    const STEMMER: &str = "3.20261223.1";
    let schema = xxhash_rust::xxh3::xxh3_64(SCHEMA.as_bytes());
    let folders = xxhash_rust::xxh3::xxh3_64(format!("{picture_folders:?}").as_bytes());
    format!(
        "{FORMAT} {schema:x} {STEMMER} {:?} {:?} {folders:x}",
        char::UNICODE_VERSION,
        unicode_normalization::UNICODE_VERSION
    )
}

/// A connection that knows our tokenizer, without which `chunks_fts` cannot be read.
pub fn connect(file: &Path) -> rusqlite::Result<Connection> {
    let connection =
        Connection::open_with_flags(file, rusqlite::OpenFlags::default() - rusqlite::OpenFlags::SQLITE_OPEN_CREATE)?;
    fts::register(&connection)?;
    // In KiB. The system caches the file once for all connections.
    connection.pragma_update(None, "cache_size", -1000)?;
    Ok(connection)
}

/// A lost commit is found again by the next scan, so commits do not wait for the disk.
pub fn connect_to_write(file: &Path) -> Result<Connection> {
    foundation::private_file::touch(file)?;
    let connection = connect(file)?;
    connection.execute_batch(
        "PRAGMA page_size = 8192; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
         PRAGMA journal_size_limit = 8388608; PRAGMA temp_store = MEMORY",
    )?;
    // Only a checkpoint ever waits, for readers. One of them may be waiting for this very thread.
    connection.busy_timeout(std::time::Duration::from_millis(100))?;
    Ok(connection)
}

pub fn open(file: &Path, picture_folders: &[DocPath]) -> Result<(Connection, Catalog)> {
    let existing = || -> Result<Option<(Connection, Catalog)>> {
        let connection = connect_to_write(file)?;
        let found = connection.query_row("SELECT format FROM edition", [], |row| row.get::<_, String>(0));
        if found.ok() != Some(format(picture_folders)) {
            return Ok(None);
        }
        let catalog = Catalog::load(&connection)?;
        Ok(Some((connection, catalog)))
    };
    match existing() {
        Ok(Some(opened)) => Ok(opened),
        Err(error) if !is_damage(&error) => Err(error),
        _ => recreate(file, picture_folders),
    }
    .with_context(|| format!("cannot open {}", file.display()))
}

/// Whether the file is whole, and still holds that generation.
pub fn is_sound(file: &Path, generation: i64) -> bool {
    let sql = "SELECT 1 FROM pragma_quick_check(1), edition WHERE quick_check = 'ok' AND generation = ?";
    connect(file).and_then(|connection| connection.prepare(sql)?.exists([generation])).unwrap_or(false)
}

pub fn recreate(file: &Path, picture_folders: &[DocPath]) -> Result<(Connection, Catalog)> {
    remove(file)?;
    let mut connection = connect_to_write(file)?;
    let transaction = connection.transaction()?;
    transaction.execute_batch(SCHEMA)?;
    // Random, so that a reader of the old file never matches a catalog of the new one.
    let generation = i64::from(getrandom::u32()?) * GENERATIONS_PER_DATABASE;
    transaction.execute("INSERT INTO edition VALUES (?, ?)", (format(picture_folders), generation))?;
    transaction.commit()?;
    let catalog = Catalog::load(&connection)?;
    Ok((connection, catalog))
}

/// The length of the write-ahead log, if it is due to be emptied.
pub fn long_log(file: &Path) -> Option<u64> {
    const LONGEST: u64 = 16 << 20;
    Some(side_file(file, "-wal").metadata().ok()?.len()).filter(|length| *length > LONGEST)
}

pub fn side_file(file: &Path, suffix: &str) -> PathBuf {
    let mut name = file.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

pub fn remove(file: &Path) -> Result<()> {
    for suffix in ["-wal", "-shm", ""] {
        let name = side_file(file, suffix);
        match std::fs::remove_file(&name) {
            Err(error) if error.kind() != std::io::ErrorKind::NotFound => {
                return Err(error).with_context(|| format!("cannot remove {}", name.display()));
            }
            _ => {}
        }
    }
    Ok(())
}

/// The file is whole, but is not the one that the catalog in memory describes.
#[derive(Debug, thiserror::Error)]
#[error("knowledge.db does not match its catalog")]
pub struct Inconsistent;

/// Whether the file's content is at fault, rather than the disk or the moment.
pub fn is_damage(error: &anyhow::Error) -> bool {
    use rusqlite::Error::*;
    error.is::<Inconsistent>()
        || error.is::<serde_json::Error>()
        || error.downcast_ref::<rusqlite::Error>().is_some_and(|error| match error {
            SqliteFailure(failure, _) => matches!(failure.code, ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase),
            FromSqlConversionFailure(..) | InvalidColumnType(..) | IntegralValueOutOfRange(..) | Utf8Error(..) => true,
            _ => false,
        })
}
