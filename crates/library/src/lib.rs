//! The core's parts, opened together. Tools, pages and subcommands all call into one of these.

pub mod accounts;
pub mod activity;
pub mod backup;
pub mod forget;
pub mod notes;
pub mod recall;
pub mod repeats;
pub mod state;
pub mod todos;
pub mod uploads;

use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use foundation::access::Access;
use foundation::config::Settings;
use foundation::health::{Status, TlsStatus};
use index::documents::{Content, Documents, Filter, Tasks, TasksRequest, Topics, TopicsRequest};
use index::{Departure, Entry, Index};
use parking_lot::{Mutex, RwLock};
use search::Answer;
use tokio::sync::watch;

use crate::accounts::Accounts;
use crate::activity::Activity;
use crate::notes::Notes;
use crate::notes::moves::{self, Kind};
use crate::state::State;
use crate::todos::Todos;

/// Below this, a commit is about to fail.
const LEAST_FREE_BYTES: u64 = 1 << 20;

pub struct Library {
    pub settings: Settings,
    pub state: Arc<State>,
    pub accounts: Accounts,
    pub activity: Arc<Activity>,
    pub index: Arc<Index>,
    notes: Notes,
    todos: Todos,
    /// Those that are not recorded yet. Held while they are being recorded.
    departures: Mutex<Vec<Departure>>,
    /// Kept up to date by the daemon.
    pub tls: RwLock<TlsStatus>,
    opened: Instant,
}

impl Library {
    /// The caller holds the data folder's lock.
    pub fn open(settings: Settings) -> Result<Self> {
        let state = Arc::new(State::open(&settings.data_dir)?);
        let index = Arc::new(Index::open(&settings)?);
        let activity = Arc::new(Activity::new(state.clone(), &settings.config.activity)?);
        Ok(Self {
            accounts: Accounts::new(state.clone()),
            notes: Notes::new(state.clone(), index.clone(), activity.clone(), &settings),
            todos: Todos::new(state.clone(), index.clone(), activity.clone()),
            departures: Mutex::default(),
            tls: RwLock::default(),
            opened: Instant::now(),
            settings,
            state,
            activity,
            index,
        })
    }

    /// Up to date with the moves that the index has seen. That may wait for a writer, so it is not for the async thread.
    pub fn notes(&self) -> &Notes {
        self.follow_moves();
        &self.notes
    }

    /// Up to date with the moves that the index has seen. That may wait for a writer, so it is not for the async thread.
    pub fn todos(&self) -> &Todos {
        self.follow_moves();
        &self.todos
    }

    /// Changes whenever the caller's todos do, and closes at `stop_todo_watchers`. It follows no moves, so it waits for
    /// no writer and suits the async thread.
    pub fn watch_todos(&self, access: &Access) -> watch::Receiver<()> {
        self.todos.watch(access)
    }

    /// It waits for no writer either.
    pub fn stop_todo_watchers(&self) {
        self.todos.stop_watchers();
    }

    /// Records where documents went, and has the todos that link to them follow. After a failure, the next call tries again.
    pub fn follow_moves(&self) {
        let mut departures = self.departures.lock();
        departures.extend(self.index.take_departures());
        if departures.is_empty() {
            return;
        }
        match self.record_departures(&mut departures) {
            Ok(()) => *departures = Vec::new(),
            Err(error) => tracing::warn!(error = format!("{error:#}"), "cannot record where documents were moved"),
        }
    }

    fn record_departures(&self, departures: &mut Vec<Departure>) -> Result<()> {
        let (mut moved, mut vanished) = (Vec::new(), Vec::new());
        for departure in departures.iter() {
            match departure {
                Departure::Moved { from, to } => moved.push((Kind::Document, from, to)),
                Departure::FolderRenamed { from, to } => moved.push((Kind::Folder, from, to)),
                Departure::FolderEmptied { folder } => moved.push((Kind::Emptying, folder, folder)),
                Departure::Vanished { from, file } => vanished.push((from, Some(*file))),
            }
        }
        if !moved.is_empty() {
            let documents = moved.iter().filter(|(kind, ..)| *kind == Kind::Document);
            let documents: Vec<_> = documents.map(|(_, from, to)| (*from, *to)).collect();
            let users = self.state.write(|transaction| {
                moved.iter().try_for_each(|(kind, from, to)| moves::record(transaction, *kind, from, to))?;
                todos::follow_moves(transaction, &documents)
            })?;
            users.into_iter().for_each(|user| self.todos.announce_change(user));
        }
        let looked = self.notes.look_for_vanished(&vanished);
        // Only that is tried again: the moves would be recorded twice.
        departures.retain(|departure| matches!(departure, Departure::Vanished { .. }));
        looked
    }

    /// Searches, and puts that on the record.
    pub fn search(&self, access: &Access, request: &search::Request) -> Result<Answer> {
        let answer = search::search(&self.index, access, request)?;
        let action = if request.query.trim().is_empty() {
            "list"
        } else if answer.doubt().is_some() && !answer.hits.is_empty() {
            activity::WEAK_SEARCH
        } else {
            activity::SEARCH
        };
        self.activity.record(access, action, &request.query, answer.hits.iter().map(|hit| &hit.path));
        Ok(answer)
    }

    /// Reads a document from the disk, and puts that on the record.
    pub fn read(&self, documents: &Documents, entry: &Entry) -> Result<Content> {
        self.read_for(documents, entry, None)
    }

    /// The same, for a reader who wants only `section`.
    pub fn read_for(&self, documents: &Documents, entry: &Entry, section: Option<&str>) -> Result<Content> {
        let content = documents.content_for(entry, section)?;
        self.activity.record(documents.view.access(), "read", entry.path.as_str(), [&entry.path]);
        Ok(content)
    }

    /// An overview of the caller's documents, which goes on the record too.
    pub fn topics(&self, access: &Access, request: &TopicsRequest) -> Result<Topics> {
        let topics = Documents::open(&self.index, access)?.topics(request)?;
        let listed = topics.documents.iter().map(|topic| &topic.path);
        self.activity.record(access, "list", request.filter.folder.as_str(), listed);
        Ok(topics)
    }

    /// A page of the checkboxes that pass the filter, which goes on the record as a search would.
    pub fn tasks(&self, access: &Access, filter: &Filter, request: &TasksRequest) -> Result<Tasks> {
        let view = self.index.view(access)?;
        let tasks = index::documents::tasks(&view, &filter.chunks(&view)?, request)?;
        let action = if request.query.trim().is_empty() { "list" } else { activity::SEARCH };
        self.activity.record(access, action, request.query, tasks.page.iter().map(|task| &task.document.path));
        Ok(tasks)
    }

    /// Why the daemon is degraded, in so far as this caller may know. It writes nothing.
    pub fn faults(&self, access: &Access) -> Vec<String> {
        let folder = &self.settings.data_dir;
        let full = rustix::fs::statvfs(folder)
            .is_ok_and(|disk| disk.f_blocks > 0 && disk.f_bavail * disk.f_frsize < LEAST_FREE_BYTES);
        let mut storage: Vec<String> = self.state.fault().into_iter().collect();
        storage.extend(full.then(|| format!("the disk that holds {} is full", folder.display())));
        let writable =
            rustix::fs::accessat(rustix::fs::CWD, folder, rustix::fs::Access::WRITE_OK, rustix::fs::AtFlags::EACCESS);
        storage.extend(writable.err().map(|cause| format!("{} cannot be written: {cause}", folder.display())));
        if access.folders().is_some() && !storage.is_empty() {
            storage = vec!["the data folder is failing".into()];
        }
        let expired = self.tls.read().expires.filter(|expires| *expires < foundation::clock::now());
        let expired = expired.map(|expires| format!("the certificate expired at {expires}"));
        self.index.faults(access).into_iter().chain(storage).chain(expired).collect()
    }

    pub fn status(&self, access: &Access) -> Status {
        Status {
            version: env!("CARGO_PKG_VERSION").into(),
            uptime_s: self.opened.elapsed().as_secs(),
            faults: self.faults(access),
            index: self.index.status(access),
            semantic: self.index.semantic_status(access),
            tls: self.tls.read().clone(),
        }
    }
}
