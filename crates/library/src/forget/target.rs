//! What one `forget` covers: a folder, the names that it had before, and the other paths that its documents had.

use std::collections::BTreeMap;

use anyhow::Result;
use foundation::access::Access;
use foundation::paths::DocPath;
use index::View;
use text::name_key;

use crate::Library;
use crate::notes::MEMORY;
use crate::notes::moves::{self, Move};

/// Up to when a path held one of the documents.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Until {
    pub revision: i64,
    time: i64,
}

const ALWAYS: Until = Until { revision: i64::MAX, time: i64::MAX };

pub struct Target {
    /// The one that was asked for comes first.
    pub folders: Vec<DocPath>,
    elsewhere: BTreeMap<DocPath, Until>,
    /// Its documents that were moved out and are still in the corpus.
    pub moved_out: Vec<DocPath>,
    /// Each is words that together name it and nothing else.
    names: Vec<Vec<String>>,
}

impl Target {
    pub fn find(library: &Library, access: &Access, path: &DocPath) -> Result<Self> {
        let (view, moves) = (library.index.view(access)?, library.state.read(moves::all)?);
        let mut target =
            Self { folders: vec![path.clone()], elsewhere: BTreeMap::new(), moved_out: Vec::new(), names: Vec::new() };
        let exists = |folder: &DocPath| library.index.corpus().open_folder(folder, false).is_ok();
        target.trace_back(&moves, exists);
        target.trace_forward(&moves, &view);
        target.names = target.folders.iter().filter_map(|folder| name_of(folder, &view)).collect();
        Ok(target)
    }

    fn trace_back(&mut self, moves: &[Move], exists: impl Fn(&DocPath) -> bool) {
        let mut refused = Vec::new();
        for moved in moves.iter().rev() {
            if !self.held(&moved.target, moved.time) || self.holds(&moved.source) {
                continue;
            }
            let until = Until { revision: moved.last_revision, time: moved.time };
            self.elsewhere.entry(moved.source.clone()).or_insert(until);
            // A folder was renamed if it is gone, and all that left it came here.
            let Some(former) = self.folders.iter().find_map(|folder| former_name(moved, folder)) else { continue };
            let came_here = |other: &Move| {
                !other.source.is_within(&former) || other.target.is_within(&former) || self.holds(&other.target)
            };
            if refused.contains(&former) {
                continue;
            }
            if !exists(&former) && moves.iter().all(came_here) {
                self.folders.push(former);
            } else {
                refused.push(former);
            }
        }
    }

    fn trace_forward(&mut self, moves: &[Move], view: &View) {
        let mut later_paths = Vec::<DocPath>::new();
        for moved in moves.iter().filter(|moved| !self.holds(&moved.target)) {
            if self.holds(&moved.source) || later_paths.contains(&moved.source) {
                later_paths.push(moved.target.clone());
            }
        }
        for path in later_paths {
            if view.at(&path).is_some() {
                self.moved_out.push(path);
            } else {
                self.elsewhere.insert(path, ALWAYS);
            }
        }
    }

    /// Whether `path` lies in the folder, under any of its names.
    pub fn holds(&self, path: &DocPath) -> bool {
        path.is_in_any(&self.folders)
    }

    pub fn until(&self, path: &DocPath) -> Option<Until> {
        if self.holds(path) { Some(ALWAYS) } else { self.elsewhere.get(path).copied() }
    }

    /// Whether `path` was one of its documents at that time.
    pub fn held(&self, path: &DocPath, time: i64) -> bool {
        self.until(path).is_some_and(|until| time <= until.time)
    }

    pub fn is_named_in(&self, text: &str) -> bool {
        let text = format!(" {} ", name_key(text));
        self.names.iter().any(|name| name.iter().all(|words| text.contains(&format!(" {words} "))))
    }
}

/// What `folder` was called, if this move changed nothing but that.
fn former_name(moved: &Move, folder: &DocPath) -> Option<DocPath> {
    let below = moved.target.as_str().strip_prefix(folder.as_str()).filter(|below| below.starts_with('/'))?;
    DocPath::parse(moved.source.as_str().strip_suffix(below)?).ok().filter(|former| !former.is_root())
}

/// The names in `folder`'s path that no remaining folder has: `clients/acme/2026` is named by "acme" with "2026".
/// A file, or one part of a subject that stays, has no name of its own: "budget" or "invoices" would match too much.
fn name_of(folder: &DocPath, view: &View) -> Option<Vec<String>> {
    let parent = folder.parent();
    let is_part =
        parent.components().count() >= 2 && view.within(&parent).iter().any(|entry| entry.path.parent() == parent);
    if is_part || index::format::Format::of(folder).is_some() {
        return None;
    }
    let is_in_use = |name: &str| {
        let mut paths = view.documents().into_iter().map(|entry| entry.path.parent());
        name == MEMORY || paths.any(|path| path.components().any(|own| own == name))
    };
    // A folder at the top that went with it, such as `clients`, only sorted its contents.
    let below_top = folder.components().skip(usize::from(!parent.is_root()));
    (!is_in_use(folder.file_name())).then(|| below_top.filter(|name| !is_in_use(name)).map(name_key).collect())
}
