//! Stores revisions in `state.db`. A path's newest revision is whole, and each older one a delta from the next.

use std::ops::ControlFlow::{self, Break, Continue};
use std::ops::RangeInclusive;

use anyhow::Result;
use foundation::access::Access;
use foundation::clock::{at, now};
use foundation::paths::DocPath;
use index::content_hash;
use index::documents::version_of;
use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension};

use super::writers::{self, Contribution};
use crate::state::{State, delta};

/// The action of bytes that someone else put on the disk.
const FOUND: &str = "found";
pub(super) const DELETED: &str = "deleted";
pub(super) const MOVED_AWAY: &str = "moved away";
pub(super) const RELINKED: &str = "relinked";
pub(super) const RESTORED: &str = "restored";
/// However old they are, so many of the corpus's latest revisions stay.
const ALWAYS_KEPT: u32 = 20;

/// A revision to be stored.
pub struct Record<'a> {
    pub path: &'a DocPath,
    pub action: &'static str,
    pub other_path: Option<&'a DocPath>,
    /// Of a file that leaves this path.
    pub mode: Option<u32>,
    /// Of its note at this path, where other notes may have stood before.
    pub is_first: bool,
    pub bytes: &'a [u8],
    /// `None` when no text comes to stand at this path by the writer's doing.
    pub contribution: Option<Contribution>,
}

impl<'a> Record<'a> {
    pub fn found(path: &'a DocPath, bytes: &'a [u8]) -> Self {
        Self { path, action: FOUND, other_path: None, mode: None, is_first: false, bytes, contribution: None }
    }
}

pub struct Stored {
    pub id: i64,
    pub number: i64,
    pub time: Timestamp,
    pub action: String,
    pub author: Option<String>,
    pub other_path: Option<DocPath>,
    pub mode: Option<u32>,
    pub is_first: bool,
    pub version: String,
}

impl Stored {
    pub fn is_removal(&self) -> bool {
        matches!(self.action.as_str(), DELETED | MOVED_AWAY)
    }

    pub fn is_restoration(&self) -> bool {
        self.action == RESTORED
    }
}

/// Visits the revisions of `path` with their bytes, newest first, until `visit` breaks off with a value.
pub fn walk<T>(
    connection: &Connection,
    path: &DocPath,
    mut visit: impl FnMut(Stored, &[u8]) -> ControlFlow<T>,
) -> Result<Option<T>> {
    let mut statement = connection.prepare_cached(
        "SELECT id, number, time, action, author, other_path, mode, version, delta, is_first FROM revisions
         WHERE path = ? ORDER BY number DESC",
    )?;
    let (mut rows, mut bytes) = (statement.query([path])?, Vec::new());
    while let Some(row) = rows.next()? {
        delta::apply(row.get_ref(8)?.as_blob()?, &mut bytes)?;
        let revision = Stored {
            id: row.get(0)?,
            number: row.get(1)?,
            time: at(row.get(2)?),
            action: row.get(3)?,
            author: row.get(4)?,
            other_path: row.get(5)?,
            mode: row.get(6)?,
            version: row.get(7)?,
            is_first: row.get(9)?,
        };
        if let Break(value) = visit(revision, &bytes) {
            return Ok(Some(value));
        }
    }
    Ok(None)
}

/// The newest revision of `path` that is `wanted`, with its bytes.
pub fn find(
    connection: &Connection,
    path: &DocPath,
    wanted: impl Fn(&Stored) -> bool,
) -> Result<Option<(Stored, Vec<u8>)>> {
    walk(connection, path, |revision, bytes| match wanted(&revision) {
        true => Break((revision, bytes.to_vec())),
        false => Continue(()),
    })
}

pub fn latest(connection: &Connection, path: &DocPath) -> Result<Option<(Stored, Vec<u8>)>> {
    find(connection, path, |_| true)
}

fn set_delta(connection: &Connection, id: i64, delta: Vec<u8>) -> Result<()> {
    connection.prepare_cached("UPDATE revisions SET delta = ? WHERE id = ?")?.execute((delta, id))?;
    Ok(())
}

/// Returns the path and id of each revision that `writer` is the author of. Found bytes that are the latest revision
/// add none.
pub fn record<'a>(
    state: &State,
    writer: Option<&Access>,
    records: impl IntoIterator<Item = Record<'a>>,
) -> Result<Vec<(DocPath, i64)>> {
    let mut records = records.into_iter().peekable();
    if records.peek().is_none() {
        return Ok(Vec::new());
    }
    state.write(|transaction| {
        let (mut written, now) = (Vec::new(), now().as_second());
        for Record { path, action, other_path, mode, is_first, bytes, contribution } in records {
            if let Some((writer, contribution)) = writer.zip(contribution) {
                writers::record(transaction, writer, path, content_hash(bytes), contribution)?;
            }
            let mut number = 1;
            if let Some((latest, latest_bytes)) = latest(transaction, path)? {
                if action == FOUND && latest_bytes == bytes {
                    // It is displaced only now, so its retention starts again.
                    transaction.execute("UPDATE revisions SET displaced = ? WHERE id = ?", (now, latest.id))?;
                    continue;
                }
                set_delta(transaction, latest.id, delta::encode(&latest_bytes, bytes))?;
                number = latest.number + 1;
            }
            let author = writer.filter(|_| action != FOUND).map(|writer| &writer.name);
            let key = writer.and_then(|writer| writer.caller.key_id());
            let (version, whole) = (version_of(bytes), delta::encode(bytes, &[]));
            transaction.execute(
                "INSERT INTO revisions (path, number, time, displaced, action, author, key, other_path, mode, is_first, version, delta)
                 VALUES (?1, ?2, ?3, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)",
                (path, number, now, action, author, key, other_path, mode, is_first, version, whole),
            )?;
            written.extend(author.map(|_| (path.clone(), transaction.last_insert_rowid())));
        }
        Ok(written)
    })
}

/// Takes back the revisions of a change that failed. If that fails too, they stay, and do no harm.
pub fn withdraw(state: &State, written: &[(DocPath, i64)]) {
    let _ = state
        .write(|transaction| written.iter().try_for_each(|(path, id)| erase(transaction, path, *id..=*id).map(drop)));
}

/// In bytes.
pub fn size_of_history(state: &State, key: i64) -> Result<u64> {
    let sql = "SELECT bytes FROM history_sizes WHERE key = ?";
    state.read(|connection| Ok(connection.query_row(sql, [key], |row| row.get(0)).optional()?.unwrap_or(0)))
}

/// Where the last changes were made: the only places where a crash can have left a temporary file.
pub fn latest_paths(state: &State) -> Result<Vec<DocPath>> {
    state.read(|connection| {
        let mut statement =
            connection.prepare("SELECT DISTINCT path FROM (SELECT path FROM revisions ORDER BY id DESC LIMIT 20)")?;
        Ok(statement.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
    })
}

/// Whether `bytes` are one of the last three revisions of `path`, or the start of one.
pub fn holds_start(state: &State, path: &DocPath, bytes: &[u8]) -> Result<bool> {
    let mut seen = 0;
    let visit = |_, own: &[u8]| {
        seen += 1;
        if own.starts_with(bytes) || seen == 3 { Break(own.starts_with(bytes)) } else { Continue(()) }
    };
    Ok(state.read(|connection| walk(connection, path, visit))?.unwrap_or(false))
}

/// Age is counted back from the newest revisions as well, so that a clock that jumps ahead deletes nothing.
pub fn drop_older_than(state: &State, days: u32) -> Result<()> {
    if days == 0 {
        return Ok(());
    }
    // A revision is read through all the later ones of its path, so only those before the first that stays can go.
    let sql = "WITH oldest (kept) AS (
                   SELECT min(?1, (SELECT displaced FROM revisions ORDER BY id DESC LIMIT 1 OFFSET ?2)) - ?3 * 86400)
               SELECT path, coalesce(min(id) FILTER (WHERE displaced >= kept) - 1, max(id)) AS last FROM revisions, oldest
               WHERE kept NOTNULL GROUP BY path HAVING last >= min(id)";
    let outdated: Vec<(DocPath, i64)> = state.read(|connection| {
        let mut statement = connection.prepare(sql)?;
        let rows = statement.query_map((now().as_second(), ALWAYS_KEPT, days), |row| row.try_into())?;
        Ok(rows.collect::<Result<_, _>>()?)
    })?;
    if outdated.is_empty() {
        return Ok(());
    }
    state
        .write(|transaction| outdated.iter().try_for_each(|(path, last)| erase(transaction, path, 0..=*last).map(drop)))
}

/// Deletes the revisions of `path` that have these ids, and counts them.
pub fn erase(connection: &Connection, path: &DocPath, ids: RangeInclusive<i64>) -> Result<usize> {
    let (first, last) = ids.into_inner();
    // The revision before them is a delta from one of them, and becomes one from the revision after.
    if connection.prepare_cached("SELECT 1 FROM revisions WHERE path = ? AND id < ?")?.exists((path, first))? {
        let mut after = Vec::new();
        let before = walk(connection, path, |revision, bytes| {
            if revision.id > last {
                bytes.clone_into(&mut after);
            }
            if revision.id < first { Break((revision.id, delta::encode(bytes, &after))) } else { Continue(()) }
        })?;
        if let Some((id, delta)) = before {
            set_delta(connection, id, delta)?;
        }
    }
    let sql = "DELETE FROM revisions WHERE path = ? AND id BETWEEN ? AND ?";
    Ok(connection.prepare_cached(sql)?.execute((path, first, last))?)
}

/// Blanks the other end of a move where `is_erased` picks that path, given with the id of the revision.
pub fn erase_mentions(connection: &Connection, is_erased: impl Fn(&DocPath, i64) -> bool) -> Result<()> {
    let mut statement = connection.prepare("SELECT id, other_path FROM revisions WHERE other_path NOTNULL")?;
    let mentions: Vec<(i64, DocPath)> = statement.query_map([], |row| row.try_into())?.collect::<Result<_, _>>()?;
    for (id, _) in mentions.iter().filter(|(id, path)| is_erased(path, *id)) {
        connection.prepare_cached("UPDATE revisions SET other_path = NULL WHERE id = ?")?.execute([id])?;
    }
    Ok(())
}

/// Whether the revisions of `path` with these ids show a new note there, or a deletion that was not undone.
pub fn is_replaced(connection: &Connection, path: &DocPath, ids: RangeInclusive<i64>) -> Result<bool> {
    let sql = "SELECT 1 FROM (SELECT is_first, action, lead(action) OVER (ORDER BY number) AS next FROM revisions
                              WHERE path = ? AND id BETWEEN ? AND ?)
               WHERE is_first OR (action = ? AND next IS NOT ?)";
    Ok(!ids.is_empty() && connection.prepare_cached(sql)?.exists((path, ids.start(), ids.end(), DELETED, RESTORED))?)
}

/// Every path that has revisions.
pub fn paths(connection: &Connection) -> Result<Vec<DocPath>> {
    paths_after(connection, 0)
}

/// Every path that has a revision with an id above this one.
pub fn paths_after(connection: &Connection, id: i64) -> Result<Vec<DocPath>> {
    let mut statement = connection.prepare("SELECT DISTINCT path FROM revisions WHERE id > ?")?;
    Ok(statement.query_map([id], |row| row.get(0))?.collect::<Result<_, _>>()?)
}

/// The ids of the revisions of `path`.
pub fn ids(connection: &Connection, path: &DocPath) -> Result<Vec<i64>> {
    let mut statement = connection.prepare_cached("SELECT id FROM revisions WHERE path = ?")?;
    Ok(statement.query_map([path], |row| row.get(0))?.collect::<Result<_, _>>()?)
}
