//! Remembers which directories were indexed, to tell an unmounted volume from an emptied folder.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::Metadata;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use foundation::paths::DocPath;
use serde::{Deserialize, Serialize};

use super::Corpus;

pub(super) const VANISHED: &str = "the folder is empty or gone and is no longer the one that was indexed, as when its volume is not \
                        mounted; mount it, or run `alexandria reindex` to accept it as it is";

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    pub device: u64,
    inode: u64,
    /// Inode numbers are reused.
    born: Option<SystemTime>,
}

impl Identity {
    pub fn of(dir: &Metadata) -> Self {
        Self { device: dir.dev(), inode: dir.ino(), born: dir.created().ok() }
    }
}

/// `roots.json`. It is apart from `knowledge.db`, so that a rebuild does not forget it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct KnownRoots {
    /// The main corpus of the last scan.
    pub corpus: Option<PathBuf>,
    /// `None` for a root that was last seen empty.
    pub(super) roots: BTreeMap<String, Option<Identity>>,
    /// Folders on another volume than their parent.
    pub(super) volumes: BTreeSet<DocPath>,
}

impl KnownRoots {
    pub fn load(data_dir: &Path) -> Self {
        let bytes = std::fs::read(data_dir.join("roots.json")).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    pub(super) fn save(&self, data_dir: &Path) -> anyhow::Result<()> {
        foundation::private_file::replace(&data_dir.join("roots.json"), &serde_json::to_vec(self)?)
    }

    /// Absent is not deleted: an empty directory in the place of another one is a volume that is not mounted.
    pub(super) fn meet_root(&mut self, dir: &Path, identity: Identity, empty: bool) -> io::Result<()> {
        let last = self.roots.entry(dir.to_string_lossy().into_owned()).or_default();
        if empty && last.is_some_and(|last| last != identity) {
            return Err(io::Error::other(VANISHED));
        }
        *last = (!empty).then_some(identity);
        Ok(())
    }

    /// The same for a folder below a root.
    pub(super) fn meet_folder(&mut self, folder: &DocPath, is_volume: bool, empty: bool) -> io::Result<()> {
        if is_volume {
            self.volumes.insert(folder.clone());
        } else if empty && self.volumes.contains(folder) {
            return Err(io::Error::other(VANISHED));
        } else {
            self.volumes.remove(folder);
        }
        Ok(())
    }

    /// The nested volumes that are not mounted just now.
    pub fn absent_volumes<'a>(&'a self, corpus: &'a Corpus) -> impl Iterator<Item = &'a DocPath> {
        let device = |folder: &DocPath| corpus.on_disk(folder).metadata().ok().map(|dir| dir.dev());
        self.volumes.iter().filter(move |volume| device(volume).is_none_or(|own| Some(own) == device(&volume.parent())))
    }

    pub fn was_indexed(&self, dir: &Path) -> bool {
        self.roots.contains_key(&*dir.to_string_lossy())
    }
}
