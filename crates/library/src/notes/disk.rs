//! Puts bytes in the corpus atomically and durably, and keeps whatever they displace.

use std::fs::{File, Metadata, Permissions};
use std::io::{self, ErrorKind, Seek, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail, ensure};
use foundation::paths::DocPath;
use foundation::private_file::sync;
use foundation::refusal;
use index::corpus;
use index::corpus::{Corpus, Stamp};
use index::documents::version_of;
use index::format::Format;
use rustix::fs::{AtFlags, Mode, OFlags, RenameFlags};
use rustix::io::Errno;

use super::revisions::{self, Record};
use crate::state::State;

/// An editor that opened the file before it was replaced may still write into it.
const WATCHED_FOR: Duration = Duration::from_secs(30);
const MOST_WATCHED: usize = 64;

/// What a change makes of a note.
pub(super) enum NewState {
    /// `mode` is for a file that does not exist yet. Without one, the system's default holds.
    Written {
        bytes: Vec<u8>,
        mode: Option<u32>,
    },
    Deleted,
}

impl NewState {
    pub(super) fn text(text: String) -> Self {
        Self::Written { bytes: text.into_bytes(), mode: None }
    }

    pub(super) fn bytes(&self) -> Option<&[u8]> {
        match self {
            Self::Written { bytes, .. } => Some(bytes),
            Self::Deleted => None,
        }
    }
}

pub struct OnDisk {
    pub bytes: Vec<u8>,
    pub version: String,
    file: File,
    metadata: Metadata,
}

impl OnDisk {
    fn read((mut file, metadata): (File, Metadata)) -> io::Result<Self> {
        file.rewind()?;
        let bytes = corpus::read_within(&file, &metadata, Format::Markdown.size_limit())?;
        Ok(Self { version: version_of(&bytes), bytes, file, metadata })
    }

    pub fn mode(&self) -> u32 {
        self.metadata.mode() & 0o777
    }

    pub fn check_unlocked(&self, path: &DocPath) -> Result<()> {
        ensure!(
            !self.metadata.permissions().readonly(),
            refusal!(Forbidden, "{path} is marked read-only by its owner")
        );
        Ok(())
    }
}

/// A file that has lost its name, and that someone may still have open.
struct Displaced {
    path: DocPath,
    file: File,
    version: String,
    stamp: Stamp,
    since: Instant,
}

pub struct Disk {
    state: Arc<State>,
    corpus: Corpus,
    displaced: Vec<Displaced>,
    recovered: bool,
}

/// The same for one note each time, so that what a crash leaves is found from the last revisions.
fn temporary_name(path: &DocPath) -> String {
    format!(".alexandria-{}.tmp", version_of(path.file_name().as_bytes()))
}

fn failure(path: &DocPath, error: io::Error) -> anyhow::Error {
    match Errno::from_io_error(&error) {
        Some(Errno::LOOP | Errno::NOTDIR) => {
            anyhow!(refusal!(Forbidden, "{path} is, or passes through, a symbolic link or a file; choose another path"))
        }
        Some(Errno::EXIST) => {
            anyhow!(refusal!(Conflict, "{path} has just been created by someone else; read it first"))
        }
        _ => anyhow!("{path} is unchanged: {error}"),
    }
}

fn is_unsupported(error: Errno) -> bool {
    [Errno::INVAL, Errno::NOSYS, Errno::NOTSUP, Errno::OPNOTSUPP].contains(&error)
}

/// Fails when the new name is taken, even in a race.
pub fn rename_to_new(from: &OwnedFd, name: &str, to: &OwnedFd, new_name: &str) -> io::Result<()> {
    match rustix::fs::renameat_with(from, name, to, new_name, RenameFlags::NOREPLACE) {
        // Network shares have no such rename, but a second link fails in the same way.
        Err(error) if is_unsupported(error) || error == Errno::XDEV => {
            rustix::fs::linkat(from, name, to, new_name, AtFlags::empty())?;
            Ok(rustix::fs::unlinkat(from, name, AtFlags::empty())?)
        }
        outcome => Ok(outcome?),
    }
}

/// Between two spellings of one name, some file systems refuse a rename and others do nothing. So it goes by way of a
/// third name, under which a crash would leave the note in plain sight.
fn respell(folder: &OwnedFd, name: &str, new_name: &str) -> io::Result<()> {
    let between = format!("renaming-{}.md", version_of(name.as_bytes()));
    rename_to_new(folder, name, folder, &between)?;
    rename_to_new(folder, &between, folder, new_name).inspect_err(|_| _ = rename_to_new(folder, &between, folder, name))
}

/// The file takes the owner and mode of the one that it is `like`, or else `mode`, or else the system's default.
fn write_new(folder: &OwnedFd, name: &str, bytes: &[u8], like: Option<&Metadata>, mode: Option<u32>) -> io::Result<()> {
    let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
    let mode = like.map(Metadata::mode).or(mode);
    let first_mode = Mode::from_raw_mode(if mode.is_some() { 0o600 } else { 0o666 });
    let mut file = File::from(rustix::fs::openat(folder, name, flags, first_mode)?);
    file.write_all(bytes)?;
    if let Some(like) = like {
        // Only root may give a file away; otherwise it stays ours, with the same mode.
        let _ = std::os::unix::fs::fchown(&file, Some(like.uid()), Some(like.gid()));
    }
    if let Some(mode) = mode {
        file.set_permissions(Permissions::from_mode(mode))?;
    }
    sync(&file)
}

impl Disk {
    pub fn new(state: Arc<State>, corpus: Corpus) -> Self {
        Self { state, corpus, displaced: Vec::new(), recovered: false }
    }

    pub fn read(&mut self, path: &DocPath) -> Result<Option<OnDisk>> {
        self.look_after()?;
        self.recover(path)?;
        match self.corpus.open(path).and_then(OnDisk::read) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            outcome => outcome.map(Some).map_err(|error| failure(path, error)),
        }
    }

    /// Puts `new` in the place of `current`. True when someone else's save was displaced; it is kept.
    pub fn put(&mut self, path: &DocPath, current: Option<OnDisk>, new: &NewState) -> Result<bool> {
        let like = current.as_ref().map(|current| &current.metadata);
        current.iter().try_for_each(|current| current.check_unlocked(path))?;
        let folder = self.corpus.open_folder(&path.parent(), true).map_err(|error| failure(path, error))?;
        let (name, temporary) = (path.file_name(), temporary_name(path));
        let swap = || -> io::Result<()> {
            let NewState::Written { bytes, mode } = new else {
                return Ok(rustix::fs::renameat(&folder, name, &folder, &temporary)?);
            };
            write_new(&folder, &temporary, bytes, like, *mode)?;
            if like.is_none() {
                return rename_to_new(&folder, &temporary, &folder, name);
            }
            // An exchange leaves us holding what was really there, which may be newer than what was read.
            match rustix::fs::renameat_with(&folder, &temporary, &folder, name, RenameFlags::EXCHANGE) {
                Err(error) if is_unsupported(error) => {
                    let latest = corpus::open_in(&folder, name).and_then(OnDisk::read)?;
                    if current.as_ref().is_some_and(|current| current.version != latest.version) {
                        return Err(io::Error::other("someone has just saved it; read it again"));
                    }
                    Ok(rustix::fs::renameat(&folder, &temporary, &folder, name)?)
                }
                outcome => Ok(outcome?),
            }
        };
        if let Err(error) = swap() {
            let _ = rustix::fs::unlinkat(&folder, &temporary, AtFlags::empty());
            return Err(failure(path, error));
        }
        sync(&folder)?;
        let Some(current) = current else { return Ok(false) };
        let displaced = corpus::open_in(&folder, &temporary).and_then(OnDisk::read).ok();
        let raced = displaced.as_ref().filter(|displaced| displaced.version != current.version);
        // If it cannot be recorded now, the file stays under its temporary name until it can.
        if revisions::record(&self.state, None, raced.map(|displaced| Record::found(path, &displaced.bytes))).is_ok() {
            let _ = rustix::fs::unlinkat(&folder, &temporary, AtFlags::empty());
        }
        let raced = raced.is_some();
        let other_file = displaced.filter(|displaced| displaced.metadata.ino() != current.metadata.ino());
        for OnDisk { file, version, .. } in other_file.into_iter().chain([current]) {
            self.displaced.push(Displaced {
                path: path.clone(),
                file,
                version,
                stamp: Stamp::UNSURE,
                since: Instant::now(),
            });
        }
        Ok(raced)
    }

    pub fn rename(&self, from: &DocPath, to: &DocPath) -> Result<()> {
        let source = self.corpus.open_folder(&from.parent(), false).map_err(|error| failure(from, error))?;
        let target = self.corpus.open_folder(&to.parent(), true).map_err(|error| failure(to, error))?;
        let renamed = if self.corpus.spelling(to) == *from {
            respell(&source, from.file_name(), to.file_name())
        } else {
            rename_to_new(&source, from.file_name(), &target, to.file_name())
        };
        match renamed {
            Err(error) if error.kind() == ErrorKind::CrossesDevices => {
                bail!(refusal!(Invalid, "{to} is on another volume; write it there, then delete {from}"))
            }
            outcome => outcome.map_err(|error| failure(to, error))?,
        }
        Ok(sync(&target).and_then(|()| sync(&source))?)
    }

    /// Removes the temporary file that a crash left for `path`, first keeping it unless it is our own write.
    fn recover(&self, path: &DocPath) -> Result<()> {
        let Ok(folder) = self.corpus.open_folder(&path.parent(), false) else { return Ok(()) };
        let Ok(left) = corpus::open_in(&folder, &temporary_name(path)).and_then(OnDisk::read) else { return Ok(()) };
        if !revisions::holds_start(&self.state, path, &left.bytes)? {
            revisions::record(&self.state, None, [Record::found(path, &left.bytes)])?;
        }
        Ok(rustix::fs::unlinkat(&folder, temporary_name(path), AtFlags::empty())?)
    }

    pub fn look_after(&mut self) -> Result<()> {
        if !self.recovered && self.corpus.open_folder(&DocPath::default(), false).is_ok() {
            revisions::latest_paths(&self.state)?.iter().try_for_each(|path| self.recover(path))?;
            self.recovered = true;
        }
        for displaced in &mut self.displaced {
            let Ok((file, metadata)) =
                displaced.file.try_clone().and_then(|file| Ok((file, displaced.file.metadata()?)))
            else {
                continue;
            };
            let stamp = Stamp::settled(&metadata);
            if Stamp::of(&metadata) != displaced.stamp
                && let Ok(now) = OnDisk::read((file, metadata))
            {
                let saved = Some(Record::found(&displaced.path, &now.bytes))
                    .filter(|_| now.version != displaced.version && !now.bytes.is_empty());
                revisions::record(&self.state, None, saved)?;
                (displaced.version, displaced.stamp) = (now.version, stamp);
            }
        }
        self.displaced.retain(|displaced| displaced.since.elapsed() < WATCHED_FOR);
        self.displaced.drain(..self.displaced.len().saturating_sub(MOST_WATCHED));
        Ok(())
    }

    pub fn stop_watching(&mut self, folder: &DocPath) {
        self.displaced.retain(|displaced| !displaced.path.is_within(folder));
    }
}
