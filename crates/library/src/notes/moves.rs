//! The record of where documents and folders went, whoever moved them.

use anyhow::Result;
use foldhash::HashMap;
use foundation::clock::now;
use foundation::paths::DocPath;
use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ValueRef};
use rusqlite::{Connection, Params};

use super::revisions;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Document,
    /// Renamed whole. Each of its documents has a move of its own before this one.
    Folder,
    /// A folder lost its last document, so what stands there later may be someone else's. It is both source and target.
    Emptying,
}

impl Kind {
    fn name(self) -> &'static str {
        match self {
            Self::Document => "document",
            Self::Folder => "folder",
            Self::Emptying => "emptying",
        }
    }
}

impl FromSql for Kind {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        let name = value.as_str()?;
        [Self::Document, Self::Folder, Self::Emptying]
            .into_iter()
            .find(|kind| kind.name() == name)
            .ok_or(FromSqlError::InvalidType)
    }
}

#[derive(Clone, Debug)]
pub struct Move {
    pub id: i64,
    pub kind: Kind,
    pub source: DocPath,
    pub target: DocPath,
    /// Seconds since 1970.
    pub time: i64,
    /// The revisions of `source` up to this id are of the document that moved.
    pub last_revision: i64,
}

impl Move {
    /// Where this takes `path`, if that is its source or lies below it.
    pub fn apply(&self, path: &DocPath) -> Option<DocPath> {
        rebase(path, &self.source, &self.target)
    }

    /// Where `path` was before, if it is the target or lies below it.
    pub fn undo(&self, path: &DocPath) -> Option<DocPath> {
        rebase(path, &self.target, &self.source)
    }

    /// Whether this takes away what is at `path`, or puts something there.
    pub fn touches(&self, path: &DocPath) -> bool {
        path.is_within(&self.source) || path.is_within(&self.target)
    }
}

fn rebase(path: &DocPath, from: &DocPath, to: &DocPath) -> Option<DocPath> {
    let below = path.components().skip(from.components().count());
    path.is_within(from).then(|| below.fold(to.clone(), |folder, name| folder.child(name)))
}

pub fn record(connection: &Connection, kind: Kind, source: &DocPath, target: &DocPath) -> Result<()> {
    let sql = "INSERT INTO moves (source, target, time, kind, last_revision)
               VALUES (?, ?, ?, ?, (SELECT coalesce(max(id), 0) FROM revisions))";
    connection.prepare_cached(sql)?.execute((source, target, now().as_second(), kind.name()))?;
    Ok(())
}

fn select(connection: &Connection, condition: &str, arguments: impl Params) -> Result<Vec<Move>> {
    let sql = format!("SELECT id, source, target, time, last_revision, kind FROM moves WHERE {condition} ORDER BY id");
    let mut statement = connection.prepare_cached(&sql)?;
    let rows = statement.query_map(arguments, |row| {
        Ok(Move {
            id: row.get(0)?,
            source: row.get(1)?,
            target: row.get(2)?,
            time: row.get(3)?,
            last_revision: row.get(4)?,
            kind: row.get(5)?,
        })
    })?;
    Ok(rows.collect::<Result<_, _>>()?)
}

/// Oldest first.
pub fn all(connection: &Connection) -> Result<Vec<Move>> {
    select(connection, "true", [])
}

/// The latest move from `path` with an id below `before`.
pub fn last_away_from(connection: &Connection, path: &DocPath, before: i64) -> Result<Option<Move>> {
    Ok(select(connection, "id = (SELECT max(id) FROM moves WHERE source = ? AND id < ?)", (path, before))?.pop())
}

/// The latest move to `path` with an id below `before`.
pub fn last_to(connection: &Connection, path: &DocPath, before: i64) -> Result<Option<Move>> {
    Ok(select(connection, "id = (SELECT max(id) FROM moves WHERE target = ? AND id < ?)", (path, before))?.pop())
}

/// The moves of the documents that were ever at `path`, from there on, oldest first.
pub fn onward_from(connection: &Connection, path: &DocPath) -> Result<Vec<Move>> {
    const REACHED: &str = "source IN (
        WITH RECURSIVE reached (path) AS (SELECT ? UNION SELECT target FROM moves JOIN reached ON source = path)
        SELECT path FROM reached)";
    select(connection, REACHED, [path])
}

/// By the id of each move, where its document is after the later ones. `moves` are oldest first.
pub fn destinations<'a>(connection: &Connection, moves: &'a [Move]) -> Result<HashMap<i64, &'a DocPath>> {
    let (mut by_move, mut next_away_from) = (HashMap::default(), HashMap::<&DocPath, &Move>::default());
    for moved in moves.iter().rev() {
        let mut destination = &moved.target;
        if let Some(next) = next_away_from.remove(&moved.target)
            && !revisions::is_replaced(connection, &moved.target, moved.last_revision + 1..=next.last_revision)?
        {
            destination = by_move[&next.id];
        }
        next_away_from.insert(&moved.source, moved);
        by_move.insert(moved.id, destination);
    }
    Ok(by_move)
}

/// Drops the moves that came before every revision and event, and so explain none.
pub fn drop_unneeded(state: &crate::state::State) -> Result<()> {
    const UNNEEDED: &str = "FROM moves WHERE time < (SELECT min(time) FROM (SELECT time FROM revisions UNION ALL SELECT time FROM activity))";
    if state.read(|connection| Ok(connection.prepare(&format!("SELECT 1 {UNNEEDED}"))?.exists([])?))? {
        state.write(|transaction| Ok(transaction.execute(&format!("DELETE {UNNEEDED}"), [])?))?;
    }
    Ok(())
}

pub fn redirect(connection: &Connection, id: i64, target: &DocPath) -> Result<()> {
    connection.prepare_cached("UPDATE moves SET target = ? WHERE id = ?")?.execute((target, id))?;
    Ok(())
}

pub fn erase(connection: &Connection, id: i64) -> Result<()> {
    connection.prepare_cached("DELETE FROM moves WHERE id = ?")?.execute([id])?;
    Ok(())
}
