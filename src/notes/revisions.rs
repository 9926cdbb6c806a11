//! Stores revisions in `state.db`.

use anyhow::Result;
use rusqlite::{Connection, OptionalExtension};

use crate::documents::version_of;
use crate::health::now;
use crate::paths::DocPath;
use crate::state::State;

/// The action of bytes that someone else put on the disk.
const FOUND: &str = "found";

pub struct Record<'a> {
    pub path: &'a DocPath,
    pub action: &'static str,
    pub author: Option<&'a str>,
    pub other_path: Option<&'a DocPath>,
    pub bytes: &'a [u8],
}

impl<'a> Record<'a> {
    pub fn found(path: &'a DocPath, bytes: &'a [u8]) -> Self {
        Self { path, action: FOUND, author: None, other_path: None, bytes }
    }
}

/// Returns the ids of the revisions that have an author. Found bytes that are the latest revision add none.
pub fn record<'a>(state: &State, records: impl IntoIterator<Item = Record<'a>>) -> Result<Vec<i64>> {
    let mut records = records.into_iter().peekable();
    if records.peek().is_none() {
        return Ok(Vec::new());
    }
    state.write(|transaction| {
        let mut ids = Vec::new();
        for Record { path, action, author, other_path, bytes } in records {
            let version = version_of(bytes);
            let sql = "SELECT version FROM revisions WHERE path = ? ORDER BY id DESC LIMIT 1";
            let latest: Option<String> = transaction.query_row(sql, [path], |row| row.get(0)).optional()?;
            if action == FOUND && latest.as_ref() == Some(&version) {
                // It is displaced only now, so its retention starts again.
                let sql = "UPDATE revisions SET displaced = ?2 WHERE id = (SELECT max(id) FROM revisions WHERE path = ?1)";
                transaction.execute(sql, (path, now().as_second()))?;
                continue;
            }
            transaction.execute("INSERT INTO contents VALUES (?, ?) ON CONFLICT DO NOTHING", (&version, bytes))?;
            transaction.execute(
                "INSERT INTO revisions (path, time, displaced, action, author, other_path, version) VALUES (?1, ?2, ?2, ?3, ?4, ?5, ?6)",
                (path, now().as_second(), action, author, other_path, &version),
            )?;
            ids.extend(author.map(|_| transaction.last_insert_rowid()));
        }
        Ok(ids)
    })
}

/// Takes back the revisions of a change that failed. If that fails too, they stay, and do no harm.
pub fn withdraw(state: &State, ids: &[i64]) {
    let _ = state.write(|transaction| {
        for id in ids {
            let version: String =
                transaction
                    .query_row("DELETE FROM revisions WHERE id = ? RETURNING version", [id], |row| row.get(0))?;
            let sql =
                "DELETE FROM contents WHERE version = ?1 AND NOT EXISTS (SELECT 1 FROM revisions WHERE version = ?1)";
            transaction.execute(sql, [version])?;
        }
        Ok(())
    });
}

/// Where the last changes were made: the only places where a crash can have left a temporary file.
pub fn latest_paths(state: &State) -> Result<Vec<DocPath>> {
    state.read(|connection| {
        let mut statement =
            connection.prepare("SELECT DISTINCT path FROM (SELECT path FROM revisions ORDER BY id DESC LIMIT 20)")?;
        Ok(statement.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
    })
}

/// Whether `bytes` are one of the last revisions of `path`, or the start of one.
pub fn holds_start(state: &State, path: &DocPath, bytes: &[u8]) -> Result<bool> {
    state.read(|connection| {
        let mut statement = connection.prepare(
            "SELECT bytes FROM revisions JOIN contents USING (version) WHERE path = ? ORDER BY id DESC LIMIT 3",
        )?;
        let found = statement.query_map([path], |row| Ok(row.get_ref(0)?.as_blob()?.starts_with(bytes)))?;
        Ok(found.collect::<Result<Vec<_>, _>>()?.contains(&true))
    })
}

fn drop_unused_contents(connection: &Connection) -> Result<()> {
    connection.execute("DELETE FROM contents WHERE version NOT IN (SELECT version FROM revisions)", [])?;
    Ok(())
}

/// Age is counted back from the newest revision as well, so that a clock that jumps ahead deletes nothing.
pub fn drop_older_than(state: &State, days: u32) -> Result<()> {
    const OLD: &str = "FROM revisions WHERE displaced < min(unixepoch(), (SELECT displaced FROM revisions ORDER BY id DESC LIMIT 1 OFFSET 20)) - ? * 86400";
    if days == 0 || !state.read(|connection| Ok(connection.prepare(&format!("SELECT 1 {OLD}"))?.exists([days])?))? {
        return Ok(());
    }
    state.write(|transaction| {
        transaction.execute(&format!("DELETE {OLD}"), [days])?;
        drop_unused_contents(transaction)
    })
}

/// Deletes the revisions that were written under `folder`, and its mention as the other end of a move.
pub fn erase(connection: &Connection, folder: &DocPath) -> Result<()> {
    let mut statement = connection
        .prepare("SELECT path FROM revisions UNION SELECT other_path FROM revisions WHERE other_path NOTNULL")?;
    let paths = statement.query_map([], |row| row.get(0))?.collect::<Result<Vec<DocPath>, _>>()?;
    for path in paths.iter().filter(|path| path.is_within(folder)) {
        connection.execute("DELETE FROM revisions WHERE path = ?", [path])?;
        connection.execute("UPDATE revisions SET other_path = NULL WHERE other_path = ?", [path])?;
    }
    drop_unused_contents(connection)
}
