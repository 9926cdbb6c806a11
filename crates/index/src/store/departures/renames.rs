//! Tells a renamed folder from one that only lost some documents to another.
//!
//! A folder was renamed if it is gone when its documents leave, and all of them turn up in one folder that had no others.

use std::time::Instant;

use foldhash::{HashMap, HashSet};
use foundation::paths::DocPath;

use super::{Departure, PATIENCE, Surroundings, folders_above};

struct GoneFolder {
    /// Those that went with it.
    documents: HashSet<DocPath>,
    /// How many of them have turned up, all in `new_name`.
    found: usize,
    new_name: Option<DocPath>,
    seen: Instant,
}

/// The folders that are gone, while their documents may still turn up.
#[derive(Default)]
pub struct GoneFolders(HashMap<DocPath, GoneFolder>);

/// What `folder` is called now, if this move changed nothing but that.
fn new_name(folder: &DocPath, from: &DocPath, to: &DocPath) -> Option<DocPath> {
    let below = from.as_str().strip_prefix(folder.as_str())?;
    DocPath::try_from(to.as_str().strip_suffix(below)?.to_owned()).ok()
}

impl GoneFolders {
    /// Notes the folders that went with the documents of one commit.
    pub fn notice<'a>(&mut self, left: impl Iterator<Item = &'a DocPath>, around: &Surroundings) {
        let now = Instant::now();
        self.0.retain(|_, gone| now - gone.seen < PATIENCE);
        let mut by_folder: HashMap<DocPath, HashSet<DocPath>> = HashMap::default();
        for path in left {
            for folder in folders_above(path) {
                by_folder.entry(folder).or_default().insert(path.clone());
            }
        }
        for (folder, documents) in by_folder {
            let is_missing = matches!(around.corpus.on_disk(&folder).try_exists(), Ok(false));
            // On a Mac, `acme` still opens once it is called `Acme`.
            if is_missing || around.corpus.spelling(&folder) != folder {
                self.0.insert(folder, GoneFolder { documents, found: 0, new_name: None, seen: now });
            }
        }
    }

    pub fn keep_waiting(&mut self) {
        let now = Instant::now();
        self.0.values_mut().for_each(|gone| gone.seen = now);
    }

    /// The renames that these moves complete. One stands for the folders inside it.
    pub fn renamed_by(&mut self, moves: &[(DocPath, DocPath)], around: &Surroundings) -> Vec<Departure> {
        for (from, to) in moves {
            folders_above(from).for_each(|folder| self.count(&folder, from, to));
        }
        let mut renames = Vec::new();
        for (folder, gone) in &self.0 {
            let Some(new_name) = gone.new_name.as_ref().filter(|_| gone.is_found()) else { continue };
            let came_from_it = |path: &DocPath| {
                let below = path.as_str().strip_prefix(new_name.as_str()).unwrap_or_default();
                gone.documents.contains(format!("{folder}{below}").as_str())
            };
            if around.catalog.exactly_within(new_name).all(|entry| came_from_it(&entry.path)) {
                renames.push((folder.clone(), new_name.clone()));
            }
        }
        self.0.retain(|_, gone| !gone.is_found());
        let renamed: HashSet<DocPath> = renames.iter().map(|(from, _)| from.clone()).collect();
        renames.retain(|(from, _)| !folders_above(from).any(|above| renamed.contains(&above)));
        renames.into_iter().map(|(from, to)| Departure::FolderRenamed { from, to }).collect()
    }

    fn count(&mut self, folder: &DocPath, from: &DocPath, to: &DocPath) {
        let Some(gone) = self.0.get_mut(folder).filter(|gone| gone.documents.contains(from)) else { return };
        match new_name(folder, from, to) {
            Some(name) if gone.new_name.as_ref().is_none_or(|known| *known == name) => {
                gone.new_name = Some(name);
                gone.found += 1;
            }
            _ => {
                self.0.remove(folder);
            }
        }
    }
}

impl GoneFolder {
    fn is_found(&self) -> bool {
        self.found == self.documents.len()
    }
}
