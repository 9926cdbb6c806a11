//! What did each caller do? Events wait in memory and are saved in batches, so that no request waits for the disk.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;
use foundation::access::{Access, Scope};
use foundation::clock::{at, now};
use foundation::config::ActivityConfig;
use foundation::paths::DocPath;
use jiff::Timestamp;
use parking_lot::Mutex;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use crate::state::{Json, State};

/// While the disk fails, further events are dropped.
const MOST_UNSAVED: usize = 20_000;
const LONGEST_SUBJECT: usize = 300;
const MOST_PATHS: usize = 10;
pub const SEARCH: &str = "search";
/// A search whose passages probably do not answer.
pub const WEAK_SEARCH: &str = "weak search";
pub const BRIEF: &str = "brief";
pub const RECALL: &str = "recall";
pub const CONVERSATION: &str = "conversation kept";
pub const HISTORY: &str = "history";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Event {
    pub time: Timestamp,
    /// A key's name, or a person's email.
    pub author: String,
    pub action: String,
    /// The query, or the path.
    pub subject: String,
    /// What was returned or changed.
    pub paths: Vec<DocPath>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, clap::Args)]
pub struct ActivityFilter {
    /// Only this key's or person's
    #[arg(long, value_name = "NAME")]
    pub key: Option<String>,
    /// Only the searches that found no answer: the notes still to write
    #[arg(long)]
    pub misses: bool,
    /// How many events, newest first
    #[arg(long, default_value_t = 50)]
    pub limit: u32,
}

pub struct Activity {
    state: Arc<State>,
    config: ActivityConfig,
    unsaved: Mutex<Unsaved>,
}

struct Unsaved {
    /// Oldest first. Each stays here until it is committed, so that a list needs no write.
    rows: Vec<Row>,
    last_id: i64,
}

#[derive(Clone)]
struct Row {
    id: i64,
    event: Event,
    user: i64,
    /// The caller's limit.
    folders: Option<Vec<DocPath>>,
}

impl Row {
    const COLUMNS: &str = "id, time, user, author, action, subject, paths, folders";

    fn read(row: &rusqlite::Row) -> rusqlite::Result<Self> {
        let event = Event {
            time: at(row.get(1)?),
            author: row.get(3)?,
            action: row.get(4)?,
            subject: row.get(5)?,
            paths: row.get::<_, Json<_>>(6)?.0,
        };
        Ok(Self { id: row.get(0)?, event, user: row.get(2)?, folders: row.get::<_, Json<_>>(7)?.0 })
    }
}

impl Event {
    pub fn is_search(&self) -> bool {
        [SEARCH, WEAK_SEARCH].contains(&self.action.as_str())
    }

    /// Whether notes were added to a conversation unasked. The prompt is not on the record.
    pub fn is_push(&self) -> bool {
        [BRIEF, RECALL].contains(&self.action.as_str())
    }

    pub fn is_miss(&self) -> bool {
        self.action == WEAK_SEARCH || (self.action == SEARCH && self.paths.is_empty())
    }

    /// The paths that it shows to have held a document. The history of any path can be asked for.
    pub fn documents(&self) -> &[DocPath] {
        if self.action == HISTORY { &[] } else { &self.paths }
    }
}

impl Activity {
    pub fn new(state: Arc<State>, config: &ActivityConfig) -> Result<Self> {
        let sql = "SELECT coalesce(max(id), 0) FROM activity";
        let last_id = state.read(|connection| Ok(connection.query_row(sql, [], |row| row.get(0))?))?;
        Ok(Self { state, config: config.clone(), unsaved: Mutex::new(Unsaved { rows: Vec::new(), last_id }) })
    }

    pub fn is_enabled(&self) -> bool {
        self.config.enabled
    }

    pub fn record<'a>(
        &self,
        access: &Access,
        action: &str,
        subject: &str,
        paths: impl IntoIterator<Item = &'a DocPath>,
    ) {
        if !self.config.enabled {
            return;
        }
        let mut distinct: Vec<DocPath> = Vec::new();
        for path in paths.into_iter().take(MOST_PATHS) {
            distinct.extend((!distinct.contains(path)).then(|| path.clone()));
        }
        let subject = subject[..subject.floor_char_boundary(LONGEST_SUBJECT)].to_owned();
        let event = Event { time: now(), author: access.name.clone(), action: action.into(), subject, paths: distinct };
        let mut unsaved = self.unsaved.lock();
        if unsaved.rows.len() < MOST_UNSAVED {
            unsaved.last_id += 1;
            let row =
                Row { id: unsaved.last_id, event, user: access.user, folders: access.own_folders().map(<[_]>::to_vec) };
            unsaved.rows.push(row);
        }
    }

    pub fn save(&self) -> Result<()> {
        let rows = self.unsaved.lock().rows.clone();
        let Some(last) = rows.last() else { return Ok(()) };
        self.state.write(|transaction| {
            let mut insert = transaction.prepare_cached("REPLACE INTO activity VALUES (?, ?, ?, ?, ?, ?, ?, ?)")?;
            // Another thread may have saved some meanwhile, and `forget` erased them since.
            let first_unsaved = self.unsaved.lock().rows.first().map_or(i64::MAX, |row| row.id);
            for Row { id, event, user, folders } in rows.iter().filter(|row| row.id >= first_unsaved) {
                let Event { time, author, action, subject, paths } = event;
                insert.execute((id, time.as_second(), user, author, action, subject, Json(paths), Json(folders)))?;
            }
            transaction.execute("DELETE FROM activity WHERE id <= ? - ?", (last.id, self.config.max_events))?;
            Ok(())
        })?;
        self.unsaved.lock().rows.retain(|row| row.id > last.id);
        Ok(())
    }

    /// Newest first: the caller's own events, or everyone's for an administrator.
    pub fn list(&self, access: &Access, filter: &ActivityFilter) -> Result<Vec<Event>> {
        let (unsaved, last_id) = {
            let unsaved = self.unsaved.lock();
            (unsaved.rows.clone(), unsaved.last_id)
        };
        let is_listed = |Row { id, event, user, .. }: &Row| {
            *id > last_id - i64::from(self.config.max_events)
                && (*user == access.user || access.scope == Scope::Admin)
                && filter.key.as_ref().is_none_or(|key| *key == event.author)
                && (event.is_miss() || !filter.misses)
                // A person who was limited since no longer sees what they read before.
                && event.paths.iter().all(|path| access.sees(path))
        };
        let first_unsaved = unsaved.first().map_or(last_id + 1, |row| row.id);
        self.state.read(|connection| {
            let sql = format!("SELECT {} FROM activity WHERE id < ? ORDER BY id DESC", Row::COLUMNS);
            let mut statement = connection.prepare(&sql)?;
            let rows = unsaved.into_iter().rev().map(Ok).chain(statement.query_map([first_unsaved], Row::read)?);
            let listed = rows.filter(|row| row.as_ref().map_or(true, is_listed)).take(filter.limit as usize);
            Ok(listed.map(|row| row.map(|row| row.event)).collect::<Result<_, _>>()?)
        })
    }
}

/// Deletes the events that `is_erased` picks, given each with its caller's folder limit, and counts them.
pub fn erase(connection: &Connection, is_erased: impl Fn(&Event, &[DocPath]) -> bool) -> Result<usize> {
    let mut ids = Vec::new();
    for_each_row(connection, |row| {
        if is_erased(&row.event, &row.folders.unwrap_or_default()) {
            ids.push(row.id);
        }
    })?;
    let mut delete = connection.prepare("DELETE FROM activity WHERE id = ?")?;
    ids.iter().try_for_each(|id| delete.execute([id]).map(drop))?;
    Ok(ids.len())
}

pub fn count(connection: &Connection, is_counted: impl Fn(&Event) -> bool) -> Result<usize> {
    let mut count = 0;
    for_each_row(connection, |row| count += usize::from(is_counted(&row.event)))?;
    Ok(count)
}

/// Every path at which an event shows a document.
pub fn paths(connection: &Connection) -> Result<BTreeSet<DocPath>> {
    let mut paths = BTreeSet::new();
    for_each_row(connection, |row| paths.extend(row.event.documents().iter().cloned()))?;
    Ok(paths)
}

fn for_each_row(connection: &Connection, mut visit: impl FnMut(Row)) -> Result<()> {
    let mut statement = connection.prepare(&format!("SELECT {} FROM activity", Row::COLUMNS))?;
    Ok(statement.query_map([], Row::read)?.try_for_each(|row| row.map(&mut visit))?)
}
