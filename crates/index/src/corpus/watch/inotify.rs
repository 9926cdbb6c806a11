//! On Linux, each folder is watched as the scan meets it, so ignored ones cost nothing. The `notify` crate would keep
//! about 900 bytes for each; this shares the scan's paths.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;

use foundation::paths::DocPath;
use parking_lot::Mutex;
use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
use rustix::io::Errno;

use super::{Hint, Listener, hinted};
use crate::corpus::{Corpus, Scopes};

const LIMIT_REACHED: &str =
    "the system's watch limit is reached; raise it with `sudo sysctl fs.inotify.max_user_watches=1048576`";

/// A directory that has moved, or lies in two roots, has one descriptor and several paths.
type Folders = BTreeSet<(i32, DocPath)>;

pub struct Watch {
    queue: Arc<OwnedFd>,
    descriptors: BTreeMap<DocPath, i32>,
    folders: Arc<Mutex<Folders>>,
}

fn paths_of(folders: &Folders, descriptor: i32) -> impl Iterator<Item = &DocPath> {
    folders
        .range((descriptor, DocPath::default())..)
        .take_while(move |(own, _)| *own == descriptor)
        .map(|(_, path)| path)
}

impl Watch {
    pub fn new(_: &Corpus, listener: Listener) -> Result<Self, String> {
        let queue = Arc::new(
            inotify::init(CreateFlags::CLOEXEC).map_err(|error| format!("inotify is not available: {error}"))?,
        );
        let watch = Self { queue: queue.clone(), descriptors: BTreeMap::new(), folders: Arc::default() };
        let folders = watch.folders.clone();
        std::thread::spawn(move || listen(&queue, &folders, &listener));
        Ok(watch)
    }

    /// Watches whichever directory is now at `folder`.
    pub fn add(&mut self, folder: &DocPath, dir: &Path) -> Result<(), String> {
        let wanted =
            WatchFlags::CREATE | WatchFlags::DELETE | WatchFlags::MOVE | WatchFlags::MODIFY | WatchFlags::ATTRIB;
        // Held from before the watch exists, so that its first event finds its path.
        let mut folders = self.folders.lock();
        let descriptor =
            match inotify::add_watch(&self.queue, dir, wanted | WatchFlags::MOVE_SELF | WatchFlags::ONLYDIR) {
                Ok(descriptor) => descriptor,
                Err(Errno::NOSPC) => return Err(LIMIT_REACHED.into()),
                // The folder is gone or unreadable, which the scan reports.
                Err(_) => return Ok(()),
            };
        let replaced = self.descriptors.insert(folder.clone(), descriptor);
        if replaced != Some(descriptor) {
            folders.insert((descriptor, folder.clone()));
            replaced.inspect(|replaced| release(&self.queue, &mut folders, *replaced, folder));
        }
        Ok(())
    }

    pub fn count(&self) -> usize {
        self.descriptors.len()
    }

    /// Stops watching the folders within `scopes` that are `gone`.
    pub fn remove(&mut self, scopes: &Scopes, gone: impl Fn(&DocPath) -> bool) {
        for (folder, descriptor) in scopes.remove_from(&mut self.descriptors, gone) {
            release(&self.queue, &mut self.folders.lock(), descriptor, &folder);
        }
    }
}

fn release(queue: &OwnedFd, folders: &mut Folders, descriptor: i32, folder: &DocPath) {
    folders.remove(&(descriptor, folder.clone()));
    if paths_of(folders, descriptor).next().is_none() {
        // The kernel has already dropped the watch of a deleted folder.
        let _ = inotify::remove_watch(queue, descriptor);
    }
}

fn listen(queue: &OwnedFd, folders: &Mutex<Folders>, listener: &Listener) {
    let mut buffer = [MaybeUninit::uninit(); 16 << 10];
    let mut events = inotify::Reader::new(queue, &mut buffer);
    loop {
        let event = match events.next() {
            Ok(event) => event,
            Err(Errno::INTR) => continue,
            Err(error) => {
                return tracing::error!(%error, "file events have stopped; changes are found by scanning only");
            }
        };
        if event.events().contains(ReadFlags::QUEUE_OVERFLOW) {
            listener(Hint::Overflow);
        }
        let name = event.file_name().map(|name| OsStr::from_bytes(name.to_bytes()));
        let paths: Vec<_> = paths_of(&folders.lock(), event.wd()).filter_map(|folder| hinted(folder, name)).collect();
        if !paths.is_empty() {
            listener(Hint::Changed(paths));
        }
    }
}
