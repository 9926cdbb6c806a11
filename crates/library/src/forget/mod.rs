//! Erases what the data folder still holds of a folder or file that was removed from the corpus.

mod leftovers;
mod name;
mod target;

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use foundation::access::{Access, Scope};
use foundation::paths::DocPath;
use foundation::refusal;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};
use text::near_names;

pub use self::leftovers::Leftover;
use self::target::Target;
use crate::notes::moves::{self, Kind};
use crate::notes::revisions;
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
    /// What the folder was called earlier or later.
    pub other_names: Vec<DocPath>,
    /// Those that spell one of its other names, or a name that a remaining folder has too.
    pub events_kept: usize,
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
    let view = index.view(access)?;
    let target = state.read(|connection| Target::find(connection, &view, path))?;
    let other_names: BTreeSet<&DocPath> = target.folder_names().filter(|name| *name != path).collect();
    let mut forgotten = Forgotten {
        other_names: other_names.into_iter().cloned().collect(),
        leftovers: leftovers::find(library, &view, &target)?,
        ..Forgotten::default()
    };
    // An open view would keep the unscrubbed file on the disk.
    drop(view);
    forgotten.leftovers.retain(|left| !matches!(left, Leftover::Todo { id, .. } if todos.contains(id)));

    let by_path = state.erase_everywhere(|connection| erase_by_path(connection, &target, todos))?;
    forgotten.copies = by_path.len() - 1;
    forgotten.erased = by_path.into_iter().fold(Counts::default(), Counts::most);
    if forgotten.erased.is_empty() {
        forgotten.near_names = near_paths(library, access, path)?;
    }
    // A path that was mistyped must not pass for erased because someone else typed it too.
    if forgotten.near_names.is_empty() {
        let mentions = state.erase_everywhere(|connection| erase_mentions(connection, &target))?;
        let mentions = mentions.into_iter().fold(Counts::default(), Counts::most);
        forgotten.erased.events += mentions.events;
        forgotten.erased.todos += mentions.todos;
        forgotten.erased.revisions += mentions.revisions;
        forgotten.events_kept =
            state.read(|connection| activity::count(connection, |event| target.may_be_named_in(&event.subject)))?;
    }
    state.scrub_everywhere()?;
    index.scrub()?;
    Ok(forgotten)
}

/// Erases the records which show that the path was in use.
fn erase_by_path(connection: &Connection, target: &Target, todos: &[String]) -> Result<Counts> {
    // Moves go first, while the revisions still tell which of them are of one note.
    let mut counts = Counts { moves: erase_moves(connection, target)?, ..Counts::default() };
    for path in revisions::paths(connection)? {
        for span in target.spans(&path) {
            counts.revisions += revisions::erase(connection, &path, span.revisions.clone())?;
        }
    }
    revisions::erase_mentions(connection, |path, id| target.owns_revision(path, id))?;
    counts.events = activity::erase(connection, |event, limit| {
        let time = event.time.as_second();
        // A key's searches that found nothing go on after its folder was renamed.
        let is_its_key = if event.paths.is_empty() {
            limit.iter().any(|folder| target.holds(folder))
        } else {
            !limit.is_empty() && limit.iter().all(|folder| target.held_at(folder, time))
        };
        is_its_key || event.documents().iter().any(|path| target.held_at(path, time))
    })?;
    let all = crate::todos::all(connection)?;
    let its_own: BTreeSet<&str> =
        all.iter().filter(|todo| leftovers::belongs_to(todo, target)).map(|todo| &*todo.id).collect();
    counts.revisions += crate::todos::erase_earlier_texts(connection, |todo, _| its_own.contains(todo))?;
    for todo in all {
        if todos.contains(&todo.id) || (todo.is_deleted && leftovers::belongs_to(&todo, target)) {
            crate::todos::erase(connection, &todo.id)?;
            counts.todos += 1;
        } else if todo.note.is_some_and(|note| target.holds(&note)) {
            crate::todos::unlink(connection, &todo.id)?;
            counts.links += 1;
        }
    }
    Ok(counts)
}

fn erase_moves(connection: &Connection, target: &Target) -> Result<usize> {
    let all = moves::all(connection)?;
    let destinations = moves::destinations(connection, &all)?;
    let mut count = 0;
    for moved in &all {
        let is_from_inside = target.held_during(&moved.source, moved);
        if !is_from_inside && !target.held_during(&moved.target, moved) {
            continue;
        }
        let destination = destinations[&moved.id];
        let passed_through = moved.kind == Kind::Document && !is_from_inside && !target.has_place_for(destination);
        if passed_through && *destination != moved.source {
            // Its earlier history stays, and must still be hidden or forgotten with it.
            moves::redirect(connection, moved.id, destination)?;
        } else {
            moves::erase(connection, moved.id)?;
        }
        count += usize::from(moved.kind != Kind::Emptying);
    }
    Ok(count)
}

/// Erases the events, deleted todos and earlier texts of todos in which someone typed its name or one of its paths.
fn erase_mentions(connection: &Connection, target: &Target) -> Result<Counts> {
    let events = activity::erase(connection, |event, _| {
        let is_its_path = |path: DocPath| target.held_at(&path, event.time.as_second());
        let is_about_it = !event.is_search() && DocPath::parse(&event.subject).is_ok_and(is_its_path);
        is_about_it || target.is_named_in(&event.subject)
    })?;
    let mut todos = crate::todos::all(connection)?;
    todos.retain(|todo| todo.is_deleted && target.is_named_in(&todo.text));
    todos.iter().try_for_each(|todo| crate::todos::erase(connection, &todo.id))?;
    let revisions = crate::todos::erase_earlier_texts(connection, |_, text| target.is_named_in(text))?;
    Ok(Counts { events, revisions, todos: todos.len(), ..Counts::default() })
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
    let candidates: BTreeSet<&str> = with_folders.filter(|path| *path != typed.as_str()).collect();
    Ok(near_names(typed.as_str(), candidates.into_iter()).into_iter().map(Into::into).collect())
}
