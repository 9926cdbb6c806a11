//! Writes the archive.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs::{File, Metadata};
use std::io::{self, BufWriter, Read, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use flate2::Compression;
use flate2::write::GzEncoder;
use foundation::config::Settings;
use foundation::paths::DocPath;
use index::corpus::{Corpus, IGNORE_FILE, explain};
use serde::{Deserialize, Serialize};
use tar::EntryType;

use super::destination::{self, Partial};
use super::layout::{AUTHORITY, CONFIG, FORMAT, MANIFEST, Manifest, NOTES};
use super::{ignore_files, memory};
use crate::state;

/// In bytes.
const LARGEST_READ_WHOLE: u64 = 32 << 20;

/// What the holder of the data folder's lock hands over. It may have been given other folders than the config names.
#[derive(Serialize, Deserialize)]
pub struct Source {
    /// A copy of `state.db`, to be removed once it is open.
    pub state: PathBuf,
    pub corpus: PathBuf,
    pub mounts: BTreeMap<String, PathBuf>,
    pub config_file: PathBuf,
}

pub struct Written {
    pub notes: usize,
    /// What should be in the backup and is not, with the cause.
    pub left_out: Vec<String>,
    pub warnings: Vec<String>,
}

/// The file appears whole, mode 0600, or not at all. What cannot be read is left out, and named in the result.
pub fn write(file: &Path, settings: &Settings, source: Source) -> Result<Written> {
    let mut database = File::open(&source.state)?;
    std::fs::remove_file(&source.state)?;
    let mut settings = settings.clone();
    (settings.config.corpus, settings.config.mounts) = (Some(source.corpus.clone()), source.mounts.clone());
    let corpus = Corpus::new(&settings);
    destination::check(file, &corpus)?;
    let listing = memory::list(&corpus)?;

    let partial = Partial::create(file)?;
    let created = foundation::clock::now();
    let mut writer = Writer {
        archive: tar::Builder::new(GzEncoder::new(BufWriter::new(&partial.file), Compression::fast())),
        created: created.as_second(),
        written: Written { notes: 0, left_out: listing.left_out, warnings: listing.warnings },
    };
    let manifest =
        Manifest { format: FORMAT, created, home: settings.home.clone(), corpus: source.corpus, mounts: source.mounts };
    writer.add_private(MANIFEST, &serde_json::to_vec_pretty(&manifest)?)?;
    writer.archive.append_file(state::FILE, &mut database)?;
    writer.add_all_or_none(&[(CONFIG, source.config_file)])?;
    for (folder, mode) in &listing.folders {
        writer.add_folder(&corpus, folder, *mode)?;
    }
    for note in &listing.notes {
        writer.add_note(&corpus, note)?;
    }
    // Last, so that an archive which is cut short hardly ever holds the CA's key.
    writer.add_all_or_none(&AUTHORITY.map(|name| (name, settings.data_dir.join(name))))?;
    let (compressor, written) = writer.finish()?;
    compressor.finish()?.flush()?;
    partial.finish()?;
    Ok(written)
}

fn header(kind: EntryType, size: u64, mode: u32, time: i64) -> tar::Header {
    let mut header = tar::Header::new_gnu();
    header.set_entry_type(kind);
    header.set_size(size);
    header.set_mode(mode & if kind.is_dir() { 0o777 } else { 0o666 });
    header.set_mtime(time.max(0).unsigned_abs());
    header
}

/// Its methods fail only when the archive cannot be written.
struct Writer<W: Write> {
    archive: tar::Builder<W>,
    created: i64,
    written: Written,
}

impl<W: Write> Writer<W> {
    fn finish(self) -> io::Result<(W, Written)> {
        Ok((self.archive.into_inner()?, self.written))
    }

    fn add(&mut self, name: &str, kind: EntryType, bytes: &[u8], mode: u32, time: i64) -> io::Result<()> {
        self.archive.append_data(&mut header(kind, bytes.len() as u64, mode, time), name, bytes)
    }

    fn add_private(&mut self, name: &str, bytes: &[u8]) -> io::Result<()> {
        self.add(name, EntryType::Regular, bytes, 0o600, self.created)
    }

    fn add_from_corpus(&mut self, path: &DocPath, bytes: &[u8], metadata: &Metadata) -> io::Result<()> {
        self.add(&format!("{NOTES}/{path}"), EntryType::Regular, bytes, metadata.mode(), metadata.mtime())
    }

    fn leave_out(&mut self, what: impl Display, error: &io::Error) {
        self.written.left_out.push(format!("{what}: {}", explain(error)));
    }

    /// For files of Alexandria's own that are of no use apart. They need not exist.
    fn add_all_or_none(&mut self, files: &[(&str, PathBuf)]) -> io::Result<()> {
        let mut read = Vec::new();
        for (name, path) in files {
            match std::fs::read(path) {
                Ok(bytes) => read.push((name, bytes)),
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                Err(error) => {
                    self.leave_out(path.display(), &error);
                    return Ok(());
                }
            }
        }
        read.iter().try_for_each(|(name, bytes)| self.add_private(name, bytes))
    }

    /// With its ignore file.
    fn add_folder(&mut self, corpus: &Corpus, folder: &DocPath, mode: u32) -> io::Result<()> {
        self.add(&format!("{NOTES}/{folder}"), EntryType::Directory, &[], mode, self.created)?;
        let path = folder.child(IGNORE_FILE);
        match ignore_files::read(corpus, folder) {
            Ok(None) => Ok(()),
            Ok(Some((bytes, metadata))) => self.add_from_corpus(&path, &bytes, &metadata),
            Err(error) => {
                self.leave_out(&path, &error);
                self.add_private(&format!("{NOTES}/{path}"), ignore_files::STAND_IN.as_bytes())
            }
        }
    }

    /// Such as a mailbox. Its size goes first, so one that shrinks meanwhile is padded, and reported.
    fn add_large(&mut self, path: &DocPath, file: File, metadata: &Metadata) -> io::Result<()> {
        let mut contents = file.take(metadata.len());
        let mut header = header(EntryType::Regular, metadata.len(), metadata.mode(), metadata.mtime());
        let padded = (&mut contents).chain(io::repeat(0)).take(metadata.len());
        self.archive.append_data(&mut header, format!("{NOTES}/{path}"), padded)?;
        match contents.limit() {
            0 => self.written.notes += 1,
            _ => self.leave_out(path, &io::Error::other("it shrank while it was read, so its copy is damaged")),
        }
        Ok(())
    }

    fn add_note(&mut self, corpus: &Corpus, path: &DocPath) -> io::Result<()> {
        let opened = match corpus.open(path) {
            Ok((file, metadata)) if metadata.len() > LARGEST_READ_WHOLE => {
                return self.add_large(path, file, &metadata);
            }
            opened => opened,
        };
        // Read whole, because a size in a header would be wrong for a note that is saved meanwhile.
        let mut bytes = Vec::new();
        match opened.and_then(|(mut note, metadata)| note.read_to_end(&mut bytes).map(|_| metadata)) {
            Ok(metadata) => {
                self.add_from_corpus(path, &bytes, &metadata)?;
                self.written.notes += 1;
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => self.leave_out(path, &error),
        }
        Ok(())
    }
}
