//! Writes an upload to the disk: whole or not at all, never over another file, and never up to the disk's last byte.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, Write};

use anyhow::{Context, Result, anyhow, bail, ensure};
use foundation::paths::{DocPath, split_extension};
use foundation::private_file::sync;
use foundation::refusal;
use index::corpus::{self, Corpus};
use index::format::Format;
use rustix::fs::AtFlags;
use rustix::io::Errno;
use serde::{Deserialize, Serialize};

use super::partial::Partial;
use crate::notes::check_length;

const BLOCK_BYTES: u64 = 256 << 10;
/// What is left free for the notes and the databases: this share of the disk, up to this much.
const RESERVED_SHARE: u64 = 20;
const MOST_RESERVED: u64 = 1 << 30;

/// A whole file that has no name yet.
pub struct Received<'a> {
    corpus: &'a Corpus,
    wanted: DocPath,
    partial: Partial,
}

#[derive(Serialize, Deserialize)]
pub struct Stored {
    pub path: DocPath,
    /// False when these very bytes were there already.
    pub is_new: bool,
}

impl<'a> Received<'a> {
    /// `wanted` comes from `Library::place_upload`.
    pub fn new(corpus: &'a Corpus, wanted: DocPath, size: Option<u64>, mut body: impl Read) -> Result<Self> {
        check_not_ignored(corpus, &wanted)?;
        // No folder is made for an upload that fails.
        let mut folder = wanted.parent();
        let opened = loop {
            match corpus.open_folder(&folder, false) {
                Err(error) if error.kind() == ErrorKind::NotFound && folder != corpus.root_of(&folder).name => {
                    folder = folder.parent()
                }
                opened => break opened,
            }
        };
        let mut partial = opened.and_then(Partial::create).map_err(|error| failure(&wanted, error))?;
        check_room(&partial.file, size.unwrap_or(0), &wanted)?;
        let mut block = Vec::new();
        while (&mut body).take(BLOCK_BYTES).read_to_end(&mut block).with_context(|| cut_short(&wanted))? > 0 {
            check_room(&partial.file, block.len() as u64, &wanted)?;
            partial.file.write_all(&block).map_err(|error| failure(&wanted, error))?;
            block.clear();
        }
        let length = partial.file.metadata()?.len();
        ensure!(size.is_none_or(|size| size == length), cut_short(&wanted));
        Ok(Self { corpus, wanted, partial })
    }

    /// Its bytes, if it is a note.
    pub(super) fn note(&self) -> Result<Option<Vec<u8>>> {
        let (mut file, format) = (&self.partial.file, Format::of(&self.wanted).filter(|format| !format.is_converted()));
        let metadata = file.metadata()?;
        let Some(format) = format.filter(|format| metadata.len() <= format.size_limit()) else { return Ok(None) };
        file.rewind()?;
        Ok(Some(corpus::read_within(file, &metadata, format.size_limit())?))
    }

    /// Under the first of `image.jpg`, `image-2.jpg`, … that is free, unless one before it holds the same bytes.
    /// `announce` hears of a free path just before the file takes it.
    pub fn store(self, announce: impl Fn(&DocPath) -> Result<()>) -> Result<Stored> {
        let Self { corpus, wanted, partial } = self;
        let folder = corpus.open_folder(&wanted.parent(), true).map_err(|error| failure(&wanted, error))?;
        sync(&partial.file)?;
        let mut number = 1;
        loop {
            let path = numbered(&wanted, number);
            check_length(&path)?;
            check_not_ignored(corpus, &path)?;
            if rustix::fs::statat(&folder, path.file_name(), AtFlags::SYMLINK_NOFOLLOW).is_err() {
                announce(&path)?;
            }
            match partial.name(&folder, path.file_name()) {
                Ok(()) => {
                    sync(&folder)?;
                    return Ok(Stored { path, is_new: true });
                }
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                Err(error) => bail!(failure(&path, error)),
            }
            let is_same = corpus::open_in(&folder, path.file_name())
                .and_then(|(other, _)| have_same_bytes(&partial.file, &other));
            if is_same.unwrap_or(false) {
                return Ok(Stored { path, is_new: false });
            }
            number += 1;
        }
    }
}

fn numbered(wanted: &DocPath, number: u32) -> DocPath {
    match split_extension(wanted.file_name()) {
        _ if number == 1 => wanted.clone(),
        // Apple Mail's export keeps being read as a mailbox.
        ("mbox", "") => wanted.parent().child(&format!("mbox-{number}.mbox")),
        (stem, "") => wanted.parent().child(&format!("{stem}-{number}")),
        (stem, extension) => wanted.parent().child(&format!("{stem}-{number}.{extension}")),
    }
}

/// It could not be searched, and comparing it with an ignored file would tell what that holds.
fn check_not_ignored(corpus: &Corpus, path: &DocPath) -> Result<()> {
    ensure!(
        !corpus.ignoring().covers(path),
        refusal!(Forbidden, "the owner's ignore rules cover {path}; choose another path")
    );
    Ok(())
}

fn check_room(file: &File, needed: u64, path: &DocPath) -> Result<()> {
    let disk = rustix::fs::fstatvfs(file)?;
    let (free, whole) = (disk.f_bavail * disk.f_frsize, disk.f_blocks * disk.f_frsize);
    let spare = free.saturating_sub((whole / RESERVED_SHARE).min(MOST_RESERVED));
    // Some network volumes give no size.
    ensure!(
        whole == 0 || needed <= spare,
        refusal!(Unavailable, "{path} would fill the server's disk, so it was not added; make room there first")
    );
    Ok(())
}

pub(crate) fn have_same_bytes(mut one: &File, mut other: &File) -> io::Result<bool> {
    if one.metadata()?.len() != other.metadata()?.len() {
        return Ok(false);
    }
    one.rewind()?;
    other.rewind()?;
    loop {
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        one.take(BLOCK_BYTES).read_to_end(&mut ours)?;
        other.take(BLOCK_BYTES).read_to_end(&mut theirs)?;
        if ours != theirs || ours.is_empty() {
            return Ok(ours == theirs);
        }
    }
}

fn cut_short(path: &DocPath) -> refusal::Refusal {
    refusal!(Invalid, "{path} did not arrive whole, or changed while it was sent, so it was not added")
}

fn failure(path: &DocPath, error: io::Error) -> anyhow::Error {
    match Errno::from_io_error(&error) {
        Some(Errno::LOOP | Errno::NOTDIR) => {
            anyhow!(refusal!(Forbidden, "{path} passes through a symbolic link or a file; choose another folder"))
        }
        _ => anyhow!("{path} was not added: {error}"),
    }
}
