//! What still concerns a forgotten folder, and is for its owner to remove.

use std::collections::BTreeSet;
use std::ops::ControlFlow::{Break, Continue};
use std::path::PathBuf;

use anyhow::Result;
use foundation::paths::DocPath;
use index::View;
use serde::{Deserialize, Serialize};
use text::decode;

use super::target::Target;
use crate::notes::{is_in_memory, revisions};
use crate::todos::Summary;
use crate::{Library, todos};

#[derive(Serialize, Deserialize)]
pub enum Leftover {
    Key {
        name: String,
        user: Option<String>,
    },
    Person {
        email: String,
    },
    Todo {
        id: String,
        title: String,
    },
    /// `file` is `None` when only its history is left.
    Note {
        path: DocPath,
        file: Option<PathBuf>,
    },
    /// It may be the same folder, or a part of it, under another name. `dir` is `None` when only its history is left.
    Folder {
        path: DocPath,
        dir: Option<PathBuf>,
    },
}

/// Whether the folder's own key made it, or it links to a note there.
pub(super) fn belongs_to(todo: &Summary, target: &Target) -> bool {
    let is_by_its_key = !todo.key_folders.is_empty() && todo.key_folders.iter().all(|folder| target.holds(folder));
    is_by_its_key || todo.note.as_ref().is_some_and(|note| target.holds(note))
}

pub(super) fn find(library: &Library, view: &View, target: &Target) -> Result<Vec<Leftover>> {
    let (access, corpus) = (view.access(), library.index.corpus());
    let is_limited_to_it = |folders: &Option<Vec<DocPath>>| folders.iter().flatten().any(|folder| target.holds(folder));
    let mut leftovers = Vec::new();
    for key in library.accounts.keys(access)? {
        if is_limited_to_it(&key.folders)
            || is_limited_to_it(&Some(key.read_folders))
            || target.may_be_named_in(&key.name)
        {
            leftovers.push(Leftover::Key { name: key.name, user: key.user });
        }
    }
    for person in library.accounts.users(access)?.into_iter().filter(|person| is_limited_to_it(&person.folders)) {
        leftovers.extend(person.email.map(|email| Leftover::Person { email }));
    }
    for todo in library.state.read(todos::all)? {
        if !todo.is_deleted && (belongs_to(&todo, target) || target.may_be_named_in(&todo.text)) {
            leftovers.push(Leftover::Todo { id: todo.id, title: todo.title });
        }
    }
    let with_history = paths_with_history_left(library, target)?;
    let has_history = |folder: &DocPath| with_history.iter().any(|path| path.is_within(folder));
    let mut folders = Vec::new();
    for path in &target.doubtful_folders {
        let dir = (!view.within(path).is_empty()).then(|| corpus.on_disk(path));
        if (dir.is_some() || has_history(path)) && !path.is_in_any(&folders) {
            leftovers.push(Leftover::Folder { path: path.clone(), dir });
            folders.push(path.clone());
        }
    }
    let mut notes = notes_that_name_it(library, view, target, &with_history)?;
    notes.extend(
        target.later_paths.iter().filter(|path| view.at(path).is_some() || with_history.contains(*path)).cloned(),
    );
    for path in notes.into_iter().filter(|path| !path.is_in_any(&folders)) {
        let file = view.at(&path).map(|_| corpus.on_disk(&path));
        leftovers.push(Leftover::Note { path, file });
    }
    Ok(leftovers)
}

/// Those that have a revision which is not erased.
fn paths_with_history_left(library: &Library, target: &Target) -> Result<BTreeSet<DocPath>> {
    library.state.read(|connection| {
        let mut paths = BTreeSet::new();
        for path in revisions::paths(connection)? {
            if revisions::ids(connection, &path)?.into_iter().any(|id| !target.owns_revision(&path, id)) {
                paths.insert(path);
            }
        }
        Ok(paths)
    })
}

/// The agents' notes that spell its name, or once did.
fn notes_that_name_it(
    library: &Library,
    view: &View,
    target: &Target,
    with_history: &BTreeSet<DocPath>,
) -> Result<BTreeSet<DocPath>> {
    let mut paths = BTreeSet::new();
    for entry in view.documents() {
        if is_in_memory(&entry.path) {
            let mut is_named = target.may_be_named_in(entry.path.as_str());
            for chunk in entry.chunks() {
                is_named = is_named || target.may_be_named_in(&view.chunk(chunk)?.text);
            }
            if is_named {
                paths.insert(entry.path.clone());
            }
        }
    }
    library.state.read(|connection| {
        for path in with_history {
            let mut later = Vec::new();
            let visit = |revision: revisions::Stored, bytes: &[u8]| {
                if target.owns_revision(path, revision.id) {
                    return Continue(());
                }
                // A text that a later one only added to has been read with it.
                let is_named = !later.starts_with(bytes) && target.may_be_named_in(&decode(bytes));
                bytes.clone_into(&mut later);
                if is_named { Break(()) } else { Continue(()) }
            };
            if revisions::walk(connection, path, visit)?.is_some() {
                paths.insert(path.clone());
            }
        }
        Ok(())
    })?;
    Ok(paths)
}
