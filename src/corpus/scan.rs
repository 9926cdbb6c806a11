//! Lists the files within some paths. The walk always starts at the root and goes by directory listings, so ignore
//! rules, links, absent volumes and the case of names are judged in one way for a single file and for everything.

use std::collections::{BTreeMap, HashSet};
use std::fs::{DirEntry, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use super::ignore::{IGNORE_FILE, Rules, is_clutter};
use super::known::{Identity, KnownRoots};
use super::watch::{Listener, Watch};
use super::{Corpus, Root, Scopes, Stamp, explain};
use crate::paths::DocPath;

pub(super) const EVICTED: &str = "it is evicted to iCloud; choose Keep Downloaded for its folder in the Finder";
const FOLDERS_AT_ONCE: usize = 256;

#[derive(Default)]
pub struct Scan {
    pub files: Vec<(DocPath, Stamp)>,
    pub problems: Vec<(DocPath, String)>,
    /// Places that could not be looked into: what the index holds of them stays.
    pub unseen: Scopes,
    folders: Vec<Folder>,
}

#[derive(Clone)]
struct Folder {
    path: DocPath,
    rules: Option<Arc<Rules>>,
    /// All of it is in scope, not only the way to something below.
    whole: bool,
    parent_device: Option<u64>,
}

pub struct Scanner {
    corpus: Corpus,
    data_dir: PathBuf,
    wanted: fn(&DocPath) -> bool,
    watch: Option<Mutex<Watch>>,
    /// Why some changes send no event.
    watch_problem: Mutex<Option<String>>,
    known: Mutex<KnownRoots>,
    saved: KnownRoots,
    /// Each root's directory when it was last looked at.
    present: Vec<Option<Identity>>,
    /// Root name to cause.
    unavailable: Mutex<BTreeMap<DocPath, String>>,
}

impl Scanner {
    pub fn new(corpus: Corpus, data_dir: &Path, wanted: fn(&DocPath) -> bool, listener: Option<Listener>) -> Self {
        let saved = KnownRoots::load(data_dir);
        let mut known = saved.clone();
        if known.corpus.replace(corpus.main.dir.clone()) != known.corpus {
            known.volumes.clear();
        }
        let watch = listener.map(|listener| Watch::new(&corpus, listener)).transpose();
        Self {
            watch_problem: Mutex::new(watch.as_ref().err().cloned()),
            watch: watch.ok().flatten().map(Mutex::new),
            present: corpus.roots().map(identity).collect(),
            corpus,
            data_dir: data_dir.to_owned(),
            wanted,
            known: Mutex::new(known),
            saved,
            unavailable: Mutex::default(),
        }
    }

    pub fn unavailable(&self) -> BTreeMap<DocPath, String> {
        self.unavailable.lock().clone()
    }

    pub fn watch_problem(&self) -> Option<String> {
        self.watch_problem.lock().as_ref().map(|cause| format!("some changes are found by scanning only: {cause}"))
    }

    /// Whether a root went, came back or was replaced since the last call. Mounting sends no event.
    pub fn roots_changed(&mut self) -> bool {
        let present: Vec<_> = self.corpus.roots().map(identity).collect();
        let changed = std::mem::replace(&mut self.present, present) != self.present;
        if let Some(watch) = self.watch.as_mut().filter(|_| changed) {
            watch.get_mut().remove(&Scopes::everything(), |_| true);
        }
        changed
    }

    /// From now on, an empty folder counts as emptied.
    pub fn accept_present_state(&mut self) {
        let known = self.known.get_mut();
        known.roots.values_mut().for_each(|identity| *identity = None);
        known.volumes.clear();
    }

    /// Watches each folder before it lists it, so that no change falls in between. `in_hand` hears where the walk is.
    pub fn scan(&mut self, scopes: &Scopes, in_hand: &(dyn Fn(&DocPath) + Sync)) -> Scan {
        if self.watch.is_some() && scopes.0.contains("") {
            *self.watch_problem.get_mut() = None;
        }
        let own_data = self.data_dir.metadata().ok().map(|dir| Identity::of(&dir));
        let mut level: Vec<Folder> = (self.corpus.roots())
            .filter(|root| {
                scopes.covers(&root.name) || scopes.0.iter().any(|scope| self.corpus.root_of(scope).name == root.name)
            })
            .map(|root| Folder {
                path: root.name.clone(),
                rules: None,
                whole: scopes.covers(&root.name),
                parent_device: None,
            })
            .collect();
        let (mut all, mut listed) = (Scan::default(), HashSet::new());
        while !level.is_empty() {
            let groups = Mutex::new(level.chunks(FOLDERS_AT_ONCE));
            let work = || {
                let mut scan = Scan::default();
                while let Some(group) = { groups.lock().next() } {
                    for folder in group {
                        in_hand(&folder.path);
                        self.visit(folder, scopes, own_data, &mut scan);
                    }
                }
                scan
            };
            let scans = std::thread::scope(|threads| {
                let second = (level.len() > FOLDERS_AT_ONCE).then(|| threads.spawn(work));
                let joined = |thread: std::thread::ScopedJoinHandle<'_, Scan>| {
                    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                };
                [Some(work()), second.map(joined)]
            });
            listed.extend(level.drain(..).map(|folder| folder.path));
            for scan in scans.into_iter().flatten() {
                all.files.extend(scan.files);
                all.problems.extend(scan.problems);
                all.unseen.0.extend(scan.unseen.0);
                level.extend(scan.folders);
            }
        }
        self.settle(scopes, &listed, &mut all);
        all
    }

    /// Deals with the folders that the walk should have met and did not.
    fn settle(&mut self, scopes: &Scopes, listed: &HashSet<DocPath>, scan: &mut Scan) {
        if let Some(watch) = &mut self.watch {
            watch.get_mut().remove(scopes, |folder| !listed.contains(folder));
        }
        let known = self.known.get_mut();
        known.volumes.retain(|volume| {
            if listed.contains(volume)
                || !(scopes.covers(volume) || scopes.lead_through(volume))
                || scan.unseen.covers(volume)
            {
                return true;
            }
            // Still there, so it has been ignored on purpose.
            let ignored = self.corpus.on_disk(volume).exists();
            if !ignored {
                scan.keep(volume, VANISHED.into());
            }
            !ignored
        });
        if *known != self.saved {
            match known.save(&self.data_dir) {
                Ok(()) => self.saved = known.clone(),
                Err(error) => tracing::warn!(error = format!("{error:#}"), "the corpus's identity is not saved"),
            }
        }
    }

    fn visit(&self, folder: &Folder, scopes: &Scopes, own_data: Option<Identity>, scan: &mut Scan) {
        let listed = self.list(folder, scopes, own_data, scan);
        if folder.parent_device.is_none() {
            let mut unavailable = self.unavailable.lock();
            let Err(error) = listed else { return drop(unavailable.remove(&folder.path)) };
            let missing = error.kind() == io::ErrorKind::NotFound;
            let cause = if missing { "the folder is missing; mount or restore it".into() } else { explain(&error) };
            unavailable.insert(folder.path.clone(), cause);
        } else if let Err(error) = listed
            && !matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
        {
            scan.keep(&folder.path, explain(&error));
        }
    }

    fn list(&self, folder: &Folder, scopes: &Scopes, own_data: Option<Identity>, scan: &mut Scan) -> io::Result<()> {
        let dir = self.corpus.on_disk(&folder.path);
        if let Some(Err(cause)) = self.watch.as_ref().map(|watch| watch.lock().add(&folder.path, &dir)) {
            *self.watch_problem.lock() = Some(cause);
        }
        let entries = std::fs::read_dir(&dir)?.collect::<io::Result<Vec<_>>>()?;
        let identity = Identity::of(&dir.metadata()?);
        if Some(identity) == own_data && folder.parent_device.is_some() {
            return Ok(());
        }
        let names: Vec<_> = entries.iter().map(DirEntry::file_name).collect();
        let empty = names.iter().all(|name| is_clutter(&folder.path, &name.to_string_lossy()));
        self.check_present(folder, &dir, identity, empty)?;
        let mut rules = folder.rules.clone();
        if names.iter().any(|name| name == IGNORE_FILE) {
            rules = Some(Rules::read(&dir, &folder.path, rules).map_err(|error| io::Error::other(explain(&error)))?);
        }
        for (entry, raw_name) in entries.iter().zip(&names) {
            let name = raw_name.to_string_lossy();
            if let Some(evicted) = name.strip_prefix('.').and_then(|name| name.strip_suffix(".icloud")) {
                let path = folder.path.child(evicted);
                if (self.wanted)(&path)
                    && scopes.covers(&path)
                    && !rules.as_ref().is_some_and(|rules| rules.ignores(&path, false))
                {
                    scan.keep(&path, EVICTED.into());
                }
            }
            let path = folder.path.child(&name);
            let whole = folder.whole || scopes.0.contains(&path);
            if is_clutter(&folder.path, &name) || !(whole || scopes.lead_through(&path)) {
                continue;
            }
            let Ok(kind) = entry.file_type() else { continue };
            if rules.as_ref().is_some_and(|rules| rules.ignores(&path, kind.is_dir())) {
                continue;
            }
            let relevant = kind.is_dir() || (self.wanted)(&path);
            if relevant && raw_name.to_str().is_none() {
                scan.problems.push((path, "its name is not valid UTF-8; rename it".into()));
            } else if folder.path.is_root() && self.corpus.mounts.iter().any(|mount| mount.name == path) {
                scan.problems.push((path, "a mount of the same name hides this part of the corpus; rename one".into()));
            } else if kind.is_dir() {
                scan.folders.push(Folder { path, rules: rules.clone(), whole, parent_device: Some(identity.device) });
            } else if kind.is_symlink() && whole {
                scan.problems.extend(self.explain_link(&path, relevant).map(|cause| (path, cause.into())));
            } else if relevant && whole {
                scan.note_file(path, entry.metadata());
            }
        }
        Ok(())
    }

    /// Absent is not deleted: an empty directory in the place of another one is a volume that is not mounted.
    fn check_present(&self, folder: &Folder, dir: &Path, identity: Identity, empty: bool) -> io::Result<()> {
        let mut known = self.known.lock();
        match folder.parent_device {
            None => {
                let last = known.roots.entry(dir.to_string_lossy().into_owned()).or_default();
                if empty && last.is_some_and(|last| last != identity) {
                    return Err(io::Error::other(VANISHED));
                }
                *last = (!empty).then_some(identity);
            }
            Some(device) if device != identity.device => drop(known.volumes.insert(folder.path.clone())),
            Some(_) if empty && known.volumes.contains(&folder.path) => return Err(io::Error::other(VANISHED)),
            Some(_) => drop(known.volumes.remove(&folder.path)),
        }
        Ok(())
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

const VANISHED: &str = "the folder is empty or gone and is no longer the one that was indexed, as when its volume is not \
                        mounted; mount it, or run `alexandria reindex` to accept it as it is";

impl Scan {
    fn keep(&mut self, path: &DocPath, cause: String) {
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

fn identity(root: &Root) -> Option<Identity> {
    root.dir.metadata().ok().map(|dir| Identity::of(&dir))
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
