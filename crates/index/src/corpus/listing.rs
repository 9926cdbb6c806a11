//! Judges the entries of one folder: what is indexed, what is left out, and what is a problem.

use std::fs::{DirEntry, Metadata};
use std::io;
use std::sync::Arc;

use foundation::paths::DocPath;

use super::ignore::{IGNORE_FILE, Rules, has_ignore_file, is_clutter, may_be_ignore_file};
use super::{Corpus, Root, Scopes, Stamp, explain};

pub(super) const EVICTED: &str = "it is evicted to iCloud; choose Keep Downloaded for its folder in the Finder";

#[derive(Default)]
pub struct Scan {
    pub files: Vec<(DocPath, Stamp)>,
    /// The files that are not wanted.
    pub others: Vec<DocPath>,
    pub problems: Vec<(DocPath, String)>,
    /// Places that could not be looked into: what the index holds of them stays.
    pub unseen: Scopes,
    /// Still to be listed.
    pub(super) folders: Vec<Folder>,
}

pub(super) struct Folder {
    pub path: DocPath,
    /// Those of the folders above it.
    pub rules: Option<Arc<Rules>>,
    /// All of it is in scope, not only the way to something below.
    pub whole: bool,
    /// `None` for a root.
    pub parent_device: Option<u64>,
}

/// What one scan looks for.
pub(super) struct Listing<'a> {
    pub corpus: &'a Corpus,
    pub scopes: &'a Scopes,
    pub wanted: fn(&DocPath) -> bool,
}

impl Listing<'_> {
    /// `device` is the one that `folder` lies on.
    pub fn judge(&self, folder: &Folder, device: u64, entries: &[DirEntry], scan: &mut Scan) {
        let mut rules = folder.rules.clone();
        let dir = self.corpus.on_disk(&folder.path);
        if entries.iter().any(|entry| may_be_ignore_file(&entry.file_name())) && has_ignore_file(&dir) {
            let own = Rules::read(&dir, &folder.path, rules);
            scan.problems.extend(own.problem.clone().map(|problem| (folder.path.child(IGNORE_FILE), problem)));
            rules = Some(own);
        }
        let ignores = |path: &DocPath, is_folder| rules.as_ref().is_some_and(|rules| rules.ignores(path, is_folder));
        for entry in entries {
            let raw_name = entry.file_name();
            let name = raw_name.to_string_lossy();
            if let Some(evicted) = name.strip_prefix('.').and_then(|name| name.strip_suffix(".icloud")) {
                let path = folder.path.child(evicted);
                if (self.wanted)(&path) && self.scopes.covers(&path) && !ignores(&path, false) {
                    scan.keep(&path, EVICTED.into());
                }
            }
            let path = folder.path.child(&name);
            let whole = folder.whole || self.scopes.0.contains(&path);
            if is_clutter(&folder.path, &name) || !(whole || self.scopes.lead_through(&path)) {
                continue;
            }
            let Some(kind) = entry.file_type().ok().filter(|kind| !ignores(&path, kind.is_dir())) else { continue };
            let relevant = kind.is_dir() || (self.wanted)(&path);
            if relevant && raw_name.to_str().is_none() {
                scan.problems.push((path, "its name is not valid UTF-8; rename it".into()));
            } else if folder.path.is_root() && self.corpus.mounts.iter().any(|mount| mount.name == path) {
                scan.problems.push((path, "a mount of the same name hides this part of the corpus; rename one".into()));
            } else if kind.is_dir() {
                scan.folders.push(Folder { path, rules: rules.clone(), whole, parent_device: Some(device) });
            } else if kind.is_symlink() && whole {
                scan.problems.extend(self.explain_link(&path, relevant).map(|cause| (path, cause.into())));
            } else if relevant && whole {
                scan.note_file(path, entry.metadata());
            } else if kind.is_file() && whole {
                scan.others.push(path);
            }
        }
    }

    /// Links are never followed: one could carry a file past a key's folder limit.
    fn explain_link(&self, path: &DocPath, relevant: bool) -> Option<&'static str> {
        let Ok(target) = self.corpus.on_disk(path).canonicalize() else {
            return Some("it is a symbolic link that is broken or loops");
        };
        let inside = |root: &Root| root.dir.canonicalize().is_ok_and(|dir| target.starts_with(dir));
        (relevant || target.is_dir()).then_some(if self.corpus.roots().any(inside) {
            "it is a symbolic link; its target is indexed under its own path"
        } else {
            "it is a symbolic link that leaves the corpus; add its target under [mounts] in the config"
        })
    }
}

impl Scan {
    pub(super) fn keep(&mut self, path: &DocPath, cause: String) {
        self.unseen.0.insert(path.clone());
        self.problems.push((path.clone(), cause));
    }

    fn note_file(&mut self, path: DocPath, metadata: io::Result<Metadata>) {
        match metadata {
            Ok(file) if is_evicted(&file) => self.keep(&path, EVICTED.into()),
            Ok(file) if file.is_file() => self.files.push((path, Stamp::of(&file))),
            Ok(_) => self.problems.push((path, "it is a pipe, socket or device, not a regular file".into())),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => self.keep(&path, explain(&error)),
        }
    }
}

/// Reading a file that macOS marks dataless would wait for its download.
#[cfg(target_os = "macos")]
fn is_evicted(file: &Metadata) -> bool {
    const SF_DATALESS: u32 = 0x4000_0000;
    std::os::macos::fs::MetadataExt::st_flags(file) & SF_DATALESS != 0
}

#[cfg(not(target_os = "macos"))]
fn is_evicted(_: &Metadata) -> bool {
    false
}
