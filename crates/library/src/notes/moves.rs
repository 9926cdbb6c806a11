//! The record of where documents went, whoever moved them.

use anyhow::Result;
use foundation::clock::now;
use foundation::paths::DocPath;
use rusqlite::{Connection, Params};

#[derive(Clone, Debug)]
pub struct Move {
    pub id: i64,
    pub source: DocPath,
    pub target: DocPath,
    /// Seconds since 1970.
    pub time: i64,
    /// The revisions of `source` up to this id are of the document that moved.
    pub last_revision: i64,
}

pub fn record(connection: &Connection, source: &DocPath, target: &DocPath) -> Result<()> {
    let sql = "REPLACE INTO moves (source, target, time, last_revision)
               VALUES (?, ?, ?, (SELECT coalesce(max(id), 0) FROM revisions))";
    connection.prepare_cached(sql)?.execute((source, target, now().as_second()))?;
    Ok(())
}

fn select(connection: &Connection, condition: &str, arguments: impl Params) -> Result<Vec<Move>> {
    let sql = format!("SELECT id, source, target, time, last_revision FROM moves WHERE {condition} ORDER BY id");
    let mut statement = connection.prepare_cached(&sql)?;
    let rows = statement.query_map(arguments, |row| {
        Ok(Move {
            id: row.get(0)?,
            source: row.get(1)?,
            target: row.get(2)?,
            time: row.get(3)?,
            last_revision: row.get(4)?,
        })
    })?;
    Ok(rows.collect::<Result<_, _>>()?)
}

/// Oldest first.
pub fn all(connection: &Connection) -> Result<Vec<Move>> {
    select(connection, "true", [])
}

/// Oldest first.
pub fn away_from(connection: &Connection, source: &DocPath) -> Result<Vec<Move>> {
    select(connection, "source = ?", [source])
}

/// Where the document of this move is after its later ones.
pub fn destination(connection: &Connection, first: &Move) -> Result<DocPath> {
    let mut last = first.clone();
    while let Some(next) = select(connection, "source = ? AND id > ?", (&last.target, last.id))?.into_iter().next() {
        last = next;
    }
    Ok(last.target)
}

/// Drops the moves that came before every revision and event, and so explain none.
pub fn drop_unneeded(state: &crate::state::State) -> Result<()> {
    const UNNEEDED: &str = "FROM moves WHERE time < (SELECT min(time) FROM (SELECT time FROM revisions UNION ALL SELECT time FROM activity))";
    if state.read(|connection| Ok(connection.prepare(&format!("SELECT 1 {UNNEEDED}"))?.exists([])?))? {
        state.write(|transaction| Ok(transaction.execute(&format!("DELETE {UNNEEDED}"), [])?))?;
    }
    Ok(())
}

pub fn erase(connection: &Connection, id: i64) -> Result<()> {
    connection.prepare_cached("DELETE FROM moves WHERE id = ?")?.execute([id])?;
    Ok(())
}
