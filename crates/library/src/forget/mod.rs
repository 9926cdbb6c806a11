//! Erases what the data folder still holds of a folder or file that was removed from the corpus.

mod leftovers;
mod target;

use anyhow::{Result, ensure};
use foundation::access::{Access, Scope};
use foundation::paths::DocPath;
use foundation::refusal;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};
use text::near_names;

pub use self::leftovers::Leftover;
use self::target::Target;
use crate::notes::{moves, revisions};
use crate::{Library, activity};

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Counts {
    pub revisions: usize,
    pub events: usize,
    pub moves: usize,
    pub links: usize,
    pub todos: usize,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Forgotten {
    /// Of the database, or of the copy of it that held most.
    pub erased: Counts,
    pub copies: usize,
    /// What the folder was called earlier.
    pub former_names: Vec<DocPath>,
    /// What may have been meant, when no record matched.
    pub near_names: Vec<String>,
    pub leftovers: Vec<Leftover>,
}

impl Counts {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    fn most(self, other: Self) -> Self {
        Self {
            revisions: self.revisions.max(other.revisions),
            events: self.events.max(other.events),
            moves: self.moves.max(other.moves),
            links: self.links.max(other.links),
            todos: self.todos.max(other.todos),
        }
    }
}

/// Also erases the todos whose ids are given.
pub fn forget(library: &Library, access: &Access, path: &DocPath, todos: &[String]) -> Result<Forgotten> {
    access.require(Scope::Admin)?;
    ensure!(!path.is_root(), refusal!(Invalid, "name a folder or file of the corpus to forget"));
    let (index, state) = (&library.index, &library.state);
    index.sync(vec![path.clone()])?;
    index.settle()?;
    let left = index.view(access)?.within(path).len();
    ensure!(
        left == 0,
        refusal!(
            Conflict,
            "{left} documents under {path} are still indexed; remove them from the corpus first (if their volume is gone for good, \
         run `alexandria reindex`)"
        )
    );
    library.activity.save()?;
    library.notes().stop_watching(path);
    let target = Target::find(library, access, path)?;
    let mut forgotten = Forgotten {
        former_names: target.folders[1..].to_vec(),
        leftovers: leftovers::find(library, access, &target)?,
        ..Forgotten::default()
    };
    forgotten.leftovers.retain(|left| !matches!(left, Leftover::Todo { id, .. } if todos.contains(id)));

    let by_path = state.erase_everywhere(|connection| erase_by_path(connection, &target, todos))?;
    forgotten.copies = by_path.len() - 1;
    forgotten.erased = by_path.into_iter().fold(Counts::default(), Counts::most);
    if forgotten.erased.is_empty() {
        forgotten.near_names = near_paths(library, access, path)?;
    }
    // A path that was mistyped must not pass for erased because a search spelt it.
    if forgotten.near_names.is_empty() {
        let is_spelt = |event: &activity::Event, _: &[DocPath]| target.is_named_in(&event.subject);
        let by_name = state.erase_everywhere(|connection| activity::erase(connection, is_spelt))?;
        forgotten.erased.events += by_name.into_iter().max().unwrap_or(0);
    }
    state.scrub_everywhere()?;
    index.scrub()?;
    Ok(forgotten)
}

fn erase_by_path(connection: &Connection, target: &Target, todos: &[String]) -> Result<Counts> {
    let mut counts = Counts::default();
    for path in revisions::paths(connection)? {
        if let Some(until) = target.until(&path) {
            counts.revisions += revisions::erase(connection, &path, until.revision)?;
        }
    }
    revisions::erase_mentions(connection, |path| target.until(path).is_some())?;
    for moved in moves::all(connection)? {
        if target.held(&moved.source, moved.time) || target.held(&moved.target, moved.time) {
            moves::erase(connection, moved.id)?;
            counts.moves += 1;
        }
    }
    counts.events = activity::erase(connection, |event, limit| {
        let time = event.time.as_second();
        let is_its_key = match event.paths.is_empty() {
            true => limit.iter().any(|folder| target.holds(folder)),
            false => !limit.is_empty() && limit.iter().all(|folder| target.holds(folder)),
        };
        let subject = DocPath::parse(&event.subject).ok();
        is_its_key || event.paths.iter().chain(&subject).any(|path| target.held(path, time))
    })?;
    for todo in crate::todos::all(connection)? {
        if todos.contains(&todo.id) || (todo.is_deleted && leftovers::concerns(&todo, target)) {
            crate::todos::erase(connection, &todo.id)?;
            counts.todos += 1;
        } else if todo.note.is_some_and(|note| target.holds(&note)) {
            crate::todos::unlink(connection, &todo.id)?;
            counts.links += 1;
        }
    }
    Ok(counts)
}

/// Among the files and folders that the records or the index know.
fn near_paths(library: &Library, access: &Access, typed: &DocPath) -> Result<Vec<String>> {
    let mut known = library.state.read(activity::paths)?;
    known.extend(library.state.read(revisions::paths)?);
    known.extend(library.index.view(access)?.documents().iter().map(|entry| entry.path.parent()));
    let with_folders = known.iter().flat_map(|path| {
        let path = path.as_str();
        path.match_indices('/').map(|(end, _)| &path[..end]).chain([path])
    });
    let candidates: std::collections::BTreeSet<&str> = with_folders.filter(|path| *path != typed.as_str()).collect();
    Ok(near_names(typed.as_str(), candidates.into_iter()).into_iter().map(Into::into).collect())
}
