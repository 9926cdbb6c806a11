//! What the three SQLite files share: idle readers, the log, and scrubbing.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use parking_lot::Mutex;
use rusqlite::Connection;

const MOST_IDLE_READERS: usize = 4;
const LONGEST_WAIT_FOR_READERS: Duration = Duration::from_secs(10);

/// Connections that are kept between reads, with their prepared statements.
#[derive(Default)]
pub struct IdleReaders(Mutex<Vec<Connection>>);

impl IdleReaders {
    pub fn take(&self) -> Option<Connection> {
        self.0.lock().pop()
    }

    pub fn put_back(&self, connection: Connection) {
        let mut idle = self.0.lock();
        if idle.len() < MOST_IDLE_READERS {
            idle.push(connection);
        }
    }

    pub fn close_all(&self) {
        self.0.lock().clear();
    }
}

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
    let begun = Instant::now();
    while !empty_log(connection)? {
        ensure!(begun.elapsed() < LONGEST_WAIT_FOR_READERS, "a reader keeps the database's log in use; run this again");
    }
    Ok(())
}
