//! Upkeep of an SQLite file, whichever of the three it is.

use std::path::Path;

use anyhow::{Result, ensure};
use rusqlite::Connection;

/// Copies the write-ahead log into the database and empties it. False when a reader keeps it in use.
pub fn empty_log(connection: &Connection) -> rusqlite::Result<bool> {
    connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0).map(|blocked: bool| !blocked))
}

/// Rewrites a database so that deleted rows are in no free page and no log.
pub fn scrub(connection: &Connection) -> Result<()> {
    // The working copy is too large for memory, and too private for any folder but the database's own.
    if let Some(folder) = connection.path().and_then(|file| Path::new(file).parent()?.to_str()) {
        connection.pragma_update(None, "temp_store_directory", folder)?;
        connection.pragma_update(None, "temp_store", "FILE")?;
    }
    let rewritten = connection.execute_batch("VACUUM");
    connection.pragma_update(None, "temp_store", "MEMORY")?;
    rewritten?;
    let begun = std::time::Instant::now();
    while !empty_log(connection)? {
        ensure!(begun.elapsed().as_secs() < 10, "a reader keeps the database's log in use; run this again");
    }
    Ok(())
}
