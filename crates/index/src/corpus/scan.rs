//! Lists the files within some paths. The walk always starts at the root and goes by directory listings, so ignore
//! rules, links, absent volumes and the case of names are judged in one way for a single file and for everything.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use foundation::paths::DocPath;
use parking_lot::Mutex;

use super::ignore::is_clutter;
use super::known::{Identity, KnownRoots, VANISHED};
use super::listing::{Folder, Listing, Scan};
use super::watch::{Listener, Watch};
use super::{Corpus, Root, Scopes, explain};

const FOLDERS_AT_ONCE: usize = 256;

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

    pub fn known_roots(&self) -> KnownRoots {
        self.known.lock().clone()
    }

    pub fn watch_problem(&self) -> Option<String> {
        self.watch_problem.lock().as_ref().map(|cause| format!("some changes are found by scanning only: {cause}"))
    }

    /// `None` unless all that were met are watched.
    pub fn watched_folders(&self) -> Option<usize> {
        self.watch.as_ref().filter(|_| self.watch_problem().is_none()).map(|watch| watch.lock().count())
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
        let (mut all, mut listed) = (Scan::default(), HashSet::default());
        let listing = Listing { corpus: &self.corpus, scopes, wanted: self.wanted };
        while !level.is_empty() {
            let groups = Mutex::new(level.chunks(FOLDERS_AT_ONCE));
            let work = || {
                let mut scan = Scan::default();
                while let Some(group) = { groups.lock().next() } {
                    for folder in group {
                        in_hand(&folder.path);
                        self.visit(folder, &listing, own_data, &mut scan);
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
                all.others.extend(scan.others);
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

    fn visit(&self, folder: &Folder, listing: &Listing, own_data: Option<Identity>, scan: &mut Scan) {
        let listed = self.list(folder, listing, own_data, scan);
        if folder.parent_device.is_none() {
            let mut unavailable = self.unavailable.lock();
            let Err(error) = listed else {
                unavailable.remove(&folder.path);
                return;
            };
            let missing = error.kind() == io::ErrorKind::NotFound;
            let cause = if missing { "the folder is missing; mount or restore it".into() } else { explain(&error) };
            unavailable.insert(folder.path.clone(), cause);
        } else if let Err(error) = listed
            && !matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
        {
            scan.keep(&folder.path, explain(&error));
        }
    }

    fn list(&self, folder: &Folder, listing: &Listing, own_data: Option<Identity>, scan: &mut Scan) -> io::Result<()> {
        let dir = self.corpus.on_disk(&folder.path);
        if let Some(Err(cause)) = self.watch.as_ref().map(|watch| watch.lock().add(&folder.path, &dir)) {
            *self.watch_problem.lock() = Some(cause);
        }
        let entries = std::fs::read_dir(&dir)?.collect::<io::Result<Vec<_>>>()?;
        let identity = Identity::of(&dir.metadata()?);
        if Some(identity) == own_data && folder.parent_device.is_some() {
            return Ok(());
        }
        let empty = entries.iter().all(|entry| is_clutter(&folder.path, &entry.file_name().to_string_lossy()));
        match folder.parent_device {
            None => self.known.lock().meet_root(&dir, identity, empty)?,
            Some(device) => self.known.lock().meet_folder(&folder.path, device != identity.device, empty)?,
        }
        listing.judge(folder, identity.device, &entries, scan);
        Ok(())
    }
}

fn identity(root: &Root) -> Option<Identity> {
    root.dir.metadata().ok().map(|dir| Identity::of(&dir))
}
