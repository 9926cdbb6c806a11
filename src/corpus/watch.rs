//! Turns the system's file events into hints of what to scan.

use std::collections::BTreeSet;
use std::sync::Arc;

use notify::{EventKindMask, PathOp, RecommendedWatcher, Watcher};

use super::ignore::{IGNORE_FILE, is_clutter};
use super::{Corpus, Root};
use crate::paths::DocPath;

/// inotify watches folders one by one, so ignored ones cost nothing; macOS watches a whole tree at once.
const BY_FOLDER: bool = cfg!(target_os = "linux");

pub enum Hint {
    Changed(Vec<DocPath>),
    /// Events were lost.
    Overflow,
}

pub type Listener = Arc<dyn Fn(Hint) + Send + Sync>;

pub struct Watch {
    corpus: Corpus,
    listener: Option<Listener>,
    watcher: Option<RecommendedWatcher>,
    pub watched: BTreeSet<DocPath>,
    pub problem: Option<String>,
}

impl Watch {
    pub fn new(corpus: Corpus, listener: Option<Listener>) -> Self {
        let mut watch = Self { corpus, listener, watcher: None, watched: BTreeSet::new(), problem: None };
        watch.restart();
        watch
    }

    /// Drops every watch; the next scan adds them again.
    pub fn restart(&mut self) {
        (self.watcher, self.problem) = (None, None);
        self.watched.clear();
        let Some(listener) = self.listener.clone() else { return };
        let corpus = self.corpus.clone();
        let handler = move |event: notify::Result<notify::Event>| match event {
            Ok(event) if !event.need_rescan() => {
                let places = event.paths.iter();
                let paths: Vec<_> =
                    places.flat_map(|place| corpus.roots().filter_map(|root| hinted(root, place))).collect();
                if !paths.is_empty() {
                    listener(Hint::Changed(paths));
                }
            }
            _ => listener(Hint::Overflow),
        };
        // Reads are not asked for, so that ours cause no work.
        let config = notify::Config::default().with_follow_symlinks(false).with_event_kinds(EventKindMask::CORE);
        match RecommendedWatcher::new(handler, config) {
            Ok(watcher) => self.watcher = Some(watcher),
            Err(error) => self.problem = Some(format!("changes are found by scanning only: {error}")),
        }
    }

    /// Watches folders that are about to be listed. With `again`, also those that may have been replaced.
    pub fn add<'a>(&mut self, folders: impl Iterator<Item = (&'a DocPath, bool)>) {
        let Some(watcher) = &mut self.watcher else { return };
        let mut operations = Vec::new();
        for (folder, again) in folders {
            if (BY_FOLDER || self.corpus.root_of(folder).name == *folder)
                && (self.watched.insert(folder.clone()) || again)
            {
                let place = self.corpus.on_disk(folder);
                operations.push(if BY_FOLDER {
                    PathOp::watch_non_recursive(place)
                } else {
                    PathOp::watch_recursive(place)
                });
            }
        }
        while !operations.is_empty() {
            let Err(failure) = watcher.update_paths(operations) else { break };
            if matches!(failure.source.kind, notify::ErrorKind::MaxFilesWatch) {
                self.problem = Some(
                    "the system's watch limit is reached, so some changes are found by scanning only; raise it with \
                     `sudo sysctl fs.inotify.max_user_watches=1048576` and restart"
                        .into(),
                );
                break;
            }
            // The folder is gone or unreadable, which the scan reports.
            operations = failure.remaining;
        }
    }

    pub fn remove(&mut self, folder: &DocPath) {
        self.watched.remove(folder);
        if let Some(watcher) = &mut self.watcher {
            // The system has already dropped the watch of a deleted folder.
            let _ = watcher.unwatch(&self.corpus.on_disk(folder));
        }
    }
}

fn hinted(root: &Root, place: &std::path::Path) -> Option<DocPath> {
    let mut path = root.name.clone();
    for part in place.strip_prefix(&root.dir).ok()? {
        match part.to_str() {
            Some(IGNORE_FILE) | None => break,
            Some(name) if is_clutter(&path, name) => return None,
            Some(name) => path = path.child(name),
        }
    }
    Some(path)
}
