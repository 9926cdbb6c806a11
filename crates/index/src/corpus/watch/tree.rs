//! On macOS, one watch covers a whole root.

use std::collections::BTreeSet;
use std::path::Path;

use foundation::paths::DocPath;
use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use super::{Hint, Listener, hinted};
use crate::corpus::{Corpus, Root, Scopes};

pub struct Watch {
    corpus: Corpus,
    watcher: RecommendedWatcher,
    roots: BTreeSet<DocPath>,
}

impl Watch {
    pub fn new(corpus: &Corpus, listener: Listener) -> Result<Self, String> {
        let roots: Vec<Root> = corpus.roots().cloned().collect();
        let handler = move |event: notify::Result<notify::Event>| match event {
            Ok(event) if !event.need_rescan() => {
                let in_root = |place: &Path, root: &Root| hinted(&root.name, place.strip_prefix(&root.dir).ok()?);
                let paths: Vec<_> = event
                    .paths
                    .iter()
                    .flat_map(|place| roots.iter().filter_map(move |root| in_root(place, root)))
                    .collect();
                if !paths.is_empty() {
                    listener(Hint::Changed(paths));
                }
            }
            _ => listener(Hint::Overflow),
        };
        let config = notify::Config::default().with_follow_symlinks(false).with_event_kinds(EventKindMask::CORE);
        let watcher = RecommendedWatcher::new(handler, config).map_err(|error| error.to_string())?;
        Ok(Self { corpus: corpus.clone(), watcher, roots: BTreeSet::new() })
    }

    pub fn add(&mut self, folder: &DocPath, dir: &Path) -> Result<(), String> {
        if self.corpus.root_of(folder).name == *folder && !self.roots.contains(folder) && dir.is_dir() {
            self.watcher.watch(dir, RecursiveMode::Recursive).map_err(|error| error.to_string())?;
            self.roots.insert(folder.clone());
        }
        Ok(())
    }

    pub fn count(&self) -> usize {
        self.roots.len()
    }

    /// Stops watching the roots within `scopes` that are `gone`.
    pub fn remove(&mut self, scopes: &Scopes, gone: impl Fn(&DocPath) -> bool) {
        for root in self.corpus.roots().filter(|root| scopes.covers(&root.name) && gone(&root.name)) {
            if self.roots.remove(&root.name) {
                // The system has already dropped the watch of a deleted folder.
                let _ = self.watcher.unwatch(&root.dir);
            }
        }
    }
}
