//! What a backup takes from the corpus: the agents' `memory/` folders, the `inbox/` folders, and the ignore files that govern them.

use std::collections::BTreeMap;
use std::ffi::CString;
use std::io::{self, ErrorKind};
use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;

use anyhow::{Result, bail};
use foundation::paths::DocPath;
use foundation::upload::is_within_inbox;
use index::corpus::{Corpus, IGNORE_FILE, Root, explain};
use rustix::fs::{AtFlags, Dir, FileType};

use crate::notes::{MEMORY, is_in_memory};

fn is_skipped(name: &str) -> bool {
    name.starts_with('.') || matches!(name, "node_modules" | "lost+found")
}

/// What Alexandria wrote there may exist nowhere else.
fn is_backed_up(folder: &DocPath) -> bool {
    is_in_memory(folder) || is_within_inbox(folder)
}

pub(super) fn is_ignore_file(path: &DocPath) -> bool {
    path.file_name() == IGNORE_FILE
}

/// Whether a backup may hold this folder.
pub(super) fn holds_folder(folder: &DocPath) -> bool {
    !folder.components().any(is_skipped)
}

/// Whether a backup may hold this file.
pub fn holds(path: &DocPath) -> bool {
    let folder = path.parent();
    let is_note = is_backed_up(&folder) && !is_skipped(path.file_name());
    holds_folder(&folder) && (is_note || is_ignore_file(path))
}

#[derive(Default)]
pub struct Listing {
    /// The mode of each folder that is in a `memory/` or `inbox/` folder or leads to one. The corpus itself is always here.
    pub folders: BTreeMap<DocPath, u32>,
    /// Without the ignore files, which each of those folders is asked for.
    pub notes: Vec<DocPath>,
    /// What holds or may hold the agents' notes and cannot be read, with the cause.
    pub left_out: Vec<String>,
    /// Other folders that cannot be read, in which no agent can write.
    pub warnings: Vec<String>,
}

/// Goes by the disk, not the index: a note that is ignored or not indexed yet is as precious. Follows no link, and
/// opens each folder from its parent, so that no path is too long.
pub fn list(corpus: &Corpus) -> Result<Listing> {
    let mut walk = Walk { corpus, modes: BTreeMap::new(), waiting: Vec::new(), listing: Listing::default() };
    for root in corpus.roots() {
        walk.visit_all(root)?;
    }
    let Walk { modes, mut listing, .. } = walk;
    for folder in modes.keys().filter(|folder| folder.is_root() || is_backed_up(folder)) {
        let mut step = folder.clone();
        while let Some(mode) = modes.get(&step)
            && listing.folders.insert(step.clone(), *mode).is_none()
        {
            step = step.parent();
        }
    }
    listing.notes.sort();
    Ok(listing)
}

struct Walk<'a> {
    corpus: &'a Corpus,
    /// Of every folder that was read.
    modes: BTreeMap<DocPath, u32>,
    waiting: Vec<DocPath>,
    listing: Listing,
}

impl Walk<'_> {
    fn visit_all(&mut self, root: &Root) -> Result<()> {
        match self.visit(&root.name) {
            Ok(()) => {}
            Err(error) if error.kind() == ErrorKind::NotFound => {
                self.listing.warnings.push(format!("{}: {}", root.dir.display(), explain(&error)));
            }
            Err(error) => bail!("{}: {}", root.dir.display(), explain(&error)),
        }
        while let Some(folder) = self.waiting.pop() {
            match self.visit(&folder) {
                Ok(()) => {}
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                Err(error) => self.report(&folder, &explain(&error)),
            }
        }
        Ok(())
    }

    fn report(&mut self, path: &DocPath, cause: &str) {
        let report = format!("{path}: {cause}");
        // A rule that ends in `/` matches only through something inside the folder.
        let is_out_of_reach = !is_backed_up(path) && self.corpus.ignoring().covers(&path.child(MEMORY));
        if is_out_of_reach { self.listing.warnings.push(report) } else { self.listing.left_out.push(report) }
    }

    fn visit(&mut self, folder: &DocPath) -> io::Result<()> {
        let opened = self.corpus.open_folder(folder, false)?;
        let entries = entries(&opened)?;
        self.modes.insert(folder.clone(), mode_of(&opened)?);
        for (name, kind) in entries {
            let path = folder.child(&name.to_string_lossy());
            // A mount hides the corpus's own folder of that name.
            let is_hidden_by_mount = self.corpus.root_of(&path).name != self.corpus.root_of(folder).name;
            let is_wanted = kind.is_dir() || (kind.is_file() && is_backed_up(folder));
            if !is_wanted || is_skipped(path.file_name()) || is_hidden_by_mount {
                continue;
            }
            if name.to_str().is_err() {
                let reports =
                    if is_backed_up(folder) { &mut self.listing.left_out } else { &mut self.listing.warnings };
                reports.push(format!("{path}: its name is not valid UTF-8"));
            } else if kind.is_dir() {
                self.waiting.push(path);
            } else {
                self.listing.notes.push(path);
            }
        }
        Ok(())
    }
}

fn mode_of(folder: &OwnedFd) -> io::Result<u32> {
    Ok(std::fs::File::from(folder.try_clone()?).metadata()?.mode())
}

fn entries(folder: &OwnedFd) -> io::Result<Vec<(CString, FileType)>> {
    let mut entries = Vec::new();
    for entry in Dir::read_from(folder)? {
        let entry = entry?;
        let kind = match entry.file_type() {
            // Some network volumes do not say in a listing.
            FileType::Unknown => {
                let status = rustix::fs::statat(folder, entry.file_name(), AtFlags::SYMLINK_NOFOLLOW)?;
                FileType::from_raw_mode(status.st_mode)
            }
            known => known,
        };
        entries.push((entry.file_name().to_owned(), kind));
    }
    Ok(entries)
}
