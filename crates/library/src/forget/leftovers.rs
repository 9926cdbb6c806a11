//! What still concerns a forgotten folder, and is for its owner to remove.

use std::collections::BTreeSet;
use std::ops::ControlFlow::{Break, Continue};
use std::path::PathBuf;

use anyhow::Result;
use foundation::access::Access;
use foundation::paths::DocPath;
use index::View;
use serde::{Deserialize, Serialize};
use text::decode;

use super::target::Target;
use crate::notes::{MEMORY, revisions};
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
}

pub(super) fn concerns(todo: &Summary, target: &Target) -> bool {
    let is_by_its_key = !todo.key_folders.is_empty() && todo.key_folders.iter().all(|folder| target.holds(folder));
    is_by_its_key || target.is_named_in(&todo.text) || todo.note.as_ref().is_some_and(|note| target.holds(note))
}

pub(super) fn find(library: &Library, access: &Access, target: &Target) -> Result<Vec<Leftover>> {
    let is_limited_to_it = |folders: &Option<Vec<DocPath>>| folders.iter().flatten().any(|folder| target.holds(folder));
    let mut leftovers = Vec::new();
    for key in library.accounts.keys(access)? {
        if is_limited_to_it(&key.folders) || target.is_named_in(&key.name) {
            leftovers.push(Leftover::Key { name: key.name, user: key.user });
        }
    }
    for person in library.accounts.users(access)?.into_iter().filter(|person| is_limited_to_it(&person.folders)) {
        leftovers.extend(person.email.map(|email| Leftover::Person { email }));
    }
    for todo in library.state.read(todos::all)? {
        if !todo.is_deleted && concerns(&todo, target) {
            leftovers.push(Leftover::Todo { id: todo.id, title: todo.title });
        }
    }
    let (view, corpus) = (library.index.view(access)?, library.index.corpus());
    for path in notes(library, &view, target)? {
        let file = view.at(&path).map(|_| corpus.on_disk(&path));
        leftovers.push(Leftover::Note { path, file });
    }
    Ok(leftovers)
}

/// The agents' notes that spell its name or once did, and its own documents that were moved out.
fn notes(library: &Library, view: &View, target: &Target) -> Result<BTreeSet<DocPath>> {
    let mut paths: BTreeSet<DocPath> = target.moved_out.iter().cloned().collect();
    for entry in view.documents() {
        if entry.path.components().any(|name| name == MEMORY) {
            let mut is_named = target.is_named_in(entry.path.as_str());
            for chunk in entry.chunks() {
                is_named = is_named || target.is_named_in(&view.chunk(chunk)?.text);
            }
            paths.extend(is_named.then(|| entry.path.clone()));
        }
    }
    library.state.read(|connection| {
        for path in revisions::paths(connection)? {
            let erased_until = target.until(&path).map_or(0, |until| until.revision);
            let mut later = Vec::new();
            let visit = |revision: revisions::Stored, bytes: &[u8]| {
                // A text that a later one only added to has been read with it.
                let is_named = !later.starts_with(bytes) && target.is_named_in(&decode(bytes));
                bytes.clone_into(&mut later);
                if revision.id <= erased_until || is_named { Break(revision.id > erased_until) } else { Continue(()) }
            };
            if revisions::walk(connection, &path, visit)? == Some(true) {
                paths.insert(path);
            }
        }
        Ok(())
    })?;
    Ok(paths)
}
