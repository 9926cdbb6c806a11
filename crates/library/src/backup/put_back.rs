//! Puts a backup's notes and ignore files in the corpus, readable by nobody who could not read them before.

use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, UNIX_EPOCH};

use anyhow::{Context, Result};
use foundation::paths::DocPath;
use foundation::private_file;
use index::corpus;
use index::corpus::Corpus;
use rustix::fs::{AtFlags, Mode, OFlags, RawMode};

use super::unpack::{Note, Unpacked};
use super::{ignore_files, memory};
use crate::uploads::have_same_bytes;

/// One name, so that the next restore removes what a killed one left.
const TEMPORARY: &str = ".restoring.tmp";

#[derive(Default)]
pub struct PutBack {
    pub notes_written: usize,
    /// Where the notes that differed now are.
    pub set_aside: Vec<DocPath>,
    /// The ignore files that were here, and gained rules from the backup.
    pub rules_added_to: Vec<DocPath>,
    /// The ignore files that came back without their `!` lines, which would have shown what is hidden here.
    pub exceptions_left_out_of: Vec<DocPath>,
}

/// A note that differs moves to a hidden folder beside it, called `aside`: out of the index, and still inside its
/// client's folder.
pub(super) fn put_back(corpus: &Corpus, backup: &Unpacked, aside: &str) -> Result<PutBack> {
    let mut writer = Writer { corpus, backup, aside, done: PutBack::default() };
    let (rules, notes): (Vec<_>, Vec<_>) = backup.notes.iter().partition(|note| memory::is_ignore_file(&note.path));
    let mut ignoring = corpus.ignoring();
    let folders = rules.iter().map(|file| file.path.parent());
    let under_rules: Vec<DocPath> =
        folders.filter(|folder| corpus.open_folder(folder, false).is_ok() && ignoring.has_rules_in(folder)).collect();
    // First, so that no note is ever there without the rules that hide it.
    for file in rules {
        writer.put_ignore_file(file, &under_rules).with_context(|| format!("cannot write {}", file.path))?;
    }
    for note in notes {
        writer.put_note(note).with_context(|| format!("cannot write {}", note.path))?;
    }
    Ok(writer.done)
}

struct Writer<'a> {
    corpus: &'a Corpus,
    backup: &'a Unpacked,
    aside: &'a str,
    done: PutBack,
}

fn exists(folder: &OwnedFd, name: &str) -> bool {
    rustix::fs::statat(folder, name, AtFlags::SYMLINK_NOFOLLOW).is_ok()
}

fn mode_of(bits: u32) -> Mode {
    Mode::from_raw_mode((bits & 0o777) as RawMode)
}

/// Writes `bytes` under the note's name, whole or not at all. `make_room` runs just before they take that name.
fn write(
    folder: &OwnedFd,
    note: &Note,
    mut bytes: impl Read,
    mode: Mode,
    make_room: impl FnOnce() -> io::Result<()>,
) -> io::Result<()> {
    let remove_temporary = || rustix::fs::unlinkat(folder, TEMPORARY, AtFlags::empty());
    let _ = remove_temporary();
    let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
    let never_executable = mode & mode_of(0o666);
    let mut file = File::from(rustix::fs::openat(folder, TEMPORARY, flags, never_executable)?);
    let swap = || -> io::Result<()> {
        io::copy(&mut bytes, &mut file)?;
        file.set_modified(UNIX_EPOCH.checked_add(Duration::from_secs(note.modified)).unwrap_or(UNIX_EPOCH))?;
        private_file::sync(&file)?;
        make_room()?;
        rustix::fs::renameat(folder, TEMPORARY, folder, note.path.file_name())?;
        private_file::sync(folder)
    };
    swap().inspect_err(|_| _ = remove_temporary())
}

impl Writer<'_> {
    /// Creates the folders that are missing, with the modes that they had. Those that exist keep theirs.
    fn make_folder(&self, folder: &DocPath) -> io::Result<OwnedFd> {
        if let Ok(opened) = self.corpus.open_folder(folder, false) {
            return Ok(opened);
        }
        let mut path = self.corpus.root_of(folder).name.clone();
        let mut opened = self.corpus.open_folder(&path, false)?;
        for name in folder.components().skip(path.components().count()) {
            path = path.child(name);
            if !exists(&opened, name) {
                // Format 1 has no folder's mode, so its folders come back private.
                let recorded = self.backup.folder_modes.get(&path).copied().unwrap_or_default();
                rustix::fs::mkdirat(&opened, name, mode_of(recorded) | Mode::RWXU)?;
                private_file::sync(&opened)?;
            }
            opened = self.corpus.open_folder(&path, false)?;
        }
        Ok(opened)
    }

    /// `under_rules` are the folders that were here before the restore, and that an ignore file governed.
    fn put_ignore_file(&mut self, file: &Note, under_rules: &[DocPath]) -> io::Result<()> {
        let mut archived = fs::read(&file.file)?;
        let folder = self.make_folder(&file.path.parent())?;
        match ignore_files::read(self.corpus, &file.path.parent()) {
            Ok(None) => {
                if under_rules.contains(&file.path.parent())
                    && let Some(narrowed) = ignore_files::without_exceptions(&archived)
                {
                    archived = narrowed.into_bytes();
                    self.done.exceptions_left_out_of.push(file.path.clone());
                }
                write(&folder, file, &archived[..], mode_of(file.mode), || Ok(()))
            }
            Ok(Some((present, metadata))) => {
                if let Some(merged) = ignore_files::merge(&present, &archived) {
                    // It holds all that the present one does, so that one need not be set aside.
                    write(&folder, file, merged.as_bytes(), mode_of(metadata.mode()), || Ok(()))?;
                    self.done.rules_added_to.push(file.path.clone());
                }
                Ok(())
            }
            // One that cannot be read hides its whole folder already.
            Err(_) => Ok(()),
        }
    }

    fn put_note(&mut self, note: &Note) -> io::Result<()> {
        let (mut bytes, name) = (File::open(&note.file)?, note.path.file_name());
        let folder = self.make_folder(&note.path.parent())?;
        if corpus::open_in(&folder, name).and_then(|(present, _)| have_same_bytes(&present, &bytes)).unwrap_or(false) {
            return Ok(());
        }
        bytes.rewind()?;
        // A note that was made private since stays so.
        let mode = match rustix::fs::statat(&folder, name, AtFlags::SYMLINK_NOFOLLOW) {
            Ok(present) => mode_of(note.mode) & (Mode::from_raw_mode(present.st_mode) | Mode::RWXU),
            Err(_) => mode_of(note.mode),
        };
        write(&folder, note, &bytes, mode, || self.set_aside(&folder, &note.path))?;
        self.done.notes_written += 1;
        Ok(())
    }

    fn set_aside(&mut self, folder: &OwnedFd, path: &DocPath) -> io::Result<()> {
        let (name, aside) = (path.file_name(), path.parent().child(self.aside));
        if !exists(folder, name) {
            return Ok(());
        }
        let shelter = self.corpus.open_folder(&aside, true)?;
        // On a Mac, two of the backup's names may be one file: the first to move there is the user's own.
        let kept = if exists(&shelter, name) { format!("{}-{name}", self.done.notes_written) } else { name.to_owned() };
        rustix::fs::renameat(folder, name, &shelter, &kept)?;
        private_file::sync(&shelter)?;
        self.done.set_aside.push(aside.child(&kept));
        Ok(())
    }
}
