//! Tells when a folder lost its last document, after which its name may serve another client.

use std::collections::BTreeSet;

use foldhash::HashSet;
use foundation::paths::DocPath;

use super::{Catalog, Departure, folders_above};

/// Those of the current burst that no move explains yet.
#[derive(Default)]
pub struct EmptiedFolders(BTreeSet<DocPath>);

impl EmptiedFolders {
    /// Notes the folders that keep none of the documents which they had before one commit.
    pub fn notice(&mut self, left: &HashSet<DocPath>, before: &Catalog) {
        let folders: HashSet<DocPath> = left.iter().flat_map(folders_above).collect();
        let is_emptied = |folder: &DocPath| before.exactly_within(folder).all(|entry| left.contains(&entry.path));
        self.0.extend(folders.into_iter().filter(is_emptied));
    }

    /// A folder goes on if a document only moved within it, or if it was renamed.
    pub fn explain(&mut self, departure: &Departure) {
        match departure {
            Departure::Moved { from, to } => {
                for folder in folders_above(from).filter(|folder| to.is_within(folder)) {
                    self.0.remove(&folder);
                }
            }
            Departure::FolderRenamed { from, .. } => {
                self.0.remove(from);
                self.0.extract_if(from.descendants(), |_| true).for_each(drop);
            }
            Departure::Vanished { .. } | Departure::FolderEmptied { .. } => {}
        }
    }

    /// Each folder comes after those inside it.
    pub fn take(&mut self) -> impl Iterator<Item = Departure> {
        std::mem::take(&mut self.0).into_iter().rev().map(|folder| Departure::FolderEmptied { folder })
    }
}
