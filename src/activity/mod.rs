//! What did each caller do? Events wait in memory and are saved in batches, so that no request waits for the disk.

use std::sync::Arc;

use anyhow::Result;
use jiff::Timestamp;
use parking_lot::Mutex;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use crate::accounts::{Access, Scope};
use crate::config::ActivityConfig;
use crate::health::{at, now};
use crate::paths::DocPath;
use crate::state::{Json, State};
use crate::text::name_key;

/// While the disk fails, further events are dropped.
const MOST_UNSAVED: usize = 20_000;
const LONGEST_SUBJECT: usize = 300;
const MOST_PATHS: usize = 10;
pub const SEARCH: &str = "search";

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
    /// Only the searches that found nothing: the notes still to write
    #[arg(long)]
    pub misses: bool,
    /// How many events, newest first
    #[arg(long, default_value_t = 50)]
    pub limit: u32,
}

pub struct Activity {
    state: Arc<State>,
    config: ActivityConfig,
    unsaved: Mutex<Vec<Unsaved>>,
}

/// An event, its user, and their folder limit.
type Unsaved = (Event, i64, Option<Vec<DocPath>>);

impl Activity {
    pub fn new(state: Arc<State>, config: &ActivityConfig) -> Self {
        Self { state, config: config.clone(), unsaved: Mutex::default() }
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
        if unsaved.len() < MOST_UNSAVED {
            unsaved.push((event, access.user, access.folders().map(<[_]>::to_vec)));
        }
    }

    pub fn save(&self) -> Result<()> {
        if self.unsaved.lock().is_empty() {
            return Ok(());
        }
        let mut events = Vec::new();
        let saved = self.state.write(|transaction| {
            events = std::mem::take(&mut *self.unsaved.lock());
            let mut insert = transaction.prepare_cached("INSERT INTO activity VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)")?;
            for (event, user, folders) in &events {
                let Event { time, author, action, subject, paths } = event;
                insert.execute((time.as_second(), user, author, action, subject, Json(paths), Json(folders)))?;
            }
            transaction.execute(
                "DELETE FROM activity WHERE id <= (SELECT max(id) FROM activity) - ?",
                [self.config.max_events],
            )?;
            Ok(())
        });
        if saved.is_err() {
            self.unsaved.lock().splice(..0, events);
        }
        saved
    }

    /// Newest first: the caller's own events, or everyone's for an administrator.
    pub fn list(&self, access: &Access, filter: &ActivityFilter) -> Result<Vec<Event>> {
        if let Err(error) = self.save() {
            tracing::warn!(error = format!("{error:#}"), "the latest activity is not saved");
        }
        self.state.read(|connection| {
            let mut statement = connection.prepare(
                "SELECT time, author, action, subject, paths FROM activity
                 WHERE (user = ?1 OR ?2) AND (?3 IS NULL OR author = ?3) AND (NOT ?4 OR (action = ?5 AND paths = '[]'))
                 ORDER BY id DESC",
            )?;
            let arguments = (access.user, access.scope == Scope::Admin, &filter.key, filter.misses, SEARCH);
            let events = statement.query_map(arguments, |row| {
                let paths = row.get::<_, Json<_>>(4)?.0;
                Ok(Event {
                    time: at(row.get(0)?),
                    author: row.get(1)?,
                    action: row.get(2)?,
                    subject: row.get(3)?,
                    paths,
                })
            })?;
            // A person who was limited since no longer sees what they read before.
            let events = events
                .filter(|event| event.as_ref().map_or(true, |event| event.paths.iter().all(|path| access.sees(path))));
            Ok(events.take(filter.limit as usize).collect::<Result<_, _>>()?)
        })
    }
}

/// Deletes the events that touched `folder`, came from a key limited to it, or spell out its name.
pub fn erase(connection: &Connection, folder: &DocPath) -> Result<()> {
    let name = format!(" {} ", name_key(folder.stem()));
    let mut statement = connection.prepare("SELECT id, subject, paths, folders FROM activity")?;
    let rows = statement
        .query_map([], |row| <(i64, String, Json<Vec<DocPath>>, Json<Option<Vec<DocPath>>>)>::try_from(row))?;
    for (id, subject, Json(paths), Json(folders)) in rows.collect::<Result<Vec<_>, _>>()? {
        let touched = paths.iter().chain(folders.iter().flatten()).any(|path| path.is_within(folder));
        if touched || format!(" {} ", name_key(&subject)).contains(&name) {
            connection.prepare_cached("DELETE FROM activity WHERE id = ?")?.execute([id])?;
        }
    }
    Ok(())
}
