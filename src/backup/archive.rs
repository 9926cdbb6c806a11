//! Writes and unpacks the archive.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use serde::{Deserialize, Serialize};

use super::{AUTHORITY, CONFIG, FORMAT, MANIFEST, Manifest, NOTES, memory};
use crate::config::Settings;
use crate::corpus::{Corpus, explain};
use crate::paths::DocPath;
use crate::{private_file, state};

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
    pub unread: Vec<String>,
}

/// Refuses a file that the corpus's readers would get, or that is something else than an earlier backup.
fn check_destination(file: &Path, corpus: &Corpus) -> Result<()> {
    let file = std::path::absolute(file)?;
    ensure!(!file.is_dir(), "{} is a folder; name a file in it, such as alexandria.tar.gz", file.display());
    let folder = file.parent().unwrap_or(&file);
    let folder = folder.canonicalize().with_context(|| format!("cannot write in {}", folder.display()))?;
    // By identity, because a folder has many names: links, and other cases on a Mac.
    let identity = |dir: &Path| dir.metadata().ok().map(|dir| (dir.dev(), dir.ino()));
    for root in corpus.roots().filter(|root| root.dir.exists()) {
        ensure!(
            !folder.ancestors().any(|above| identity(above) == identity(&root.dir)),
            "{} is inside the corpus, which is shared and synced, and a backup holds the CA's key; write it elsewhere",
            file.display()
        );
    }
    let is_replaceable = || -> Result<bool> {
        let metadata = file.symlink_metadata()?;
        Ok(metadata.is_file() && (metadata.len() == 0 || read_manifest(&mut open(&file)?.entries()?).is_ok()))
    };
    ensure!(
        file.symlink_metadata().is_err() || is_replaceable().unwrap_or(false),
        "{} exists and is not an earlier backup; choose another name",
        file.display()
    );
    Ok(())
}

/// The file appears whole, mode 0600, or not at all.
pub fn write(file: &Path, settings: &Settings, source: Source) -> Result<Written> {
    let mut database = File::open(&source.state)?;
    std::fs::remove_file(&source.state)?;
    let mut settings = settings.clone();
    (settings.config.corpus, settings.config.mounts) = (Some(source.corpus.clone()), source.mounts.clone());
    let corpus = Corpus::new(&settings);
    check_destination(file, &corpus)?;
    let memory::Listing { files, unread } = memory::list(&corpus)?;

    let file = std::path::absolute(file)?;
    let folder = file.parent().unwrap_or(&file);
    let temporary =
        tempfile::NamedTempFile::new_in(folder).with_context(|| format!("cannot write in {}", folder.display()))?;
    let mut archive = tar::Builder::new(GzEncoder::new(BufWriter::new(temporary.as_file()), Compression::fast()));
    let created = crate::health::now();
    let manifest =
        Manifest { format: FORMAT, created, home: settings.home.clone(), corpus: source.corpus, mounts: source.mounts };
    append(&mut archive, MANIFEST, &serde_json::to_vec_pretty(&manifest)?, 0o600, created.as_second())?;
    archive.append_file(state::FILE, &mut database)?;
    let own_files = AUTHORITY.map(|name| (name, settings.data_dir.join(name)));
    for (name, path) in own_files.into_iter().chain([(CONFIG, source.config_file)]).filter(|(_, path)| path.exists()) {
        let bytes = std::fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
        append(&mut archive, name, &bytes, 0o600, created.as_second())?;
    }
    let mut notes = 0;
    for path in files {
        // Read whole, because a size in a header would be wrong for a note that is saved meanwhile.
        let mut bytes = Vec::new();
        match corpus.open(&path).and_then(|(mut note, metadata)| note.read_to_end(&mut bytes).map(|_| metadata)) {
            Ok(metadata) => {
                append(&mut archive, &format!("{NOTES}/{path}"), &bytes, metadata.mode(), metadata.mtime())?
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            Err(error) => bail!("{path}: {}", explain(&error)),
        }
        notes += 1;
    }
    archive.into_inner()?.finish()?.flush()?;
    private_file::sync(&temporary)?;
    temporary.persist(&file)?;
    private_file::sync_at(folder)?;
    Ok(Written { notes, unread })
}

fn append(archive: &mut tar::Builder<impl Write>, name: &str, bytes: &[u8], mode: u32, time: i64) -> io::Result<()> {
    let mut header = tar::Header::new_gnu();
    header.set_size(bytes.len() as u64);
    header.set_mode(mode & 0o666);
    header.set_mtime(time.max(0).unsigned_abs());
    archive.append_data(&mut header, name, bytes)
}

fn open(file: &Path) -> io::Result<tar::Archive<GzDecoder<File>>> {
    File::open(file).map(GzDecoder::new).map(tar::Archive::new)
}

fn read_manifest(entries: &mut tar::Entries<impl Read>) -> Result<Manifest> {
    let first = entries.next().and_then(Result::ok).filter(|entry| *entry.path_bytes() == *MANIFEST.as_bytes());
    let first = first.context("it is neither an Alexandria backup nor a snapshot of state.db")?;
    let manifest: Manifest = serde_json::from_reader(first.take(1 << 20))?;
    ensure!(manifest.format == FORMAT, "a newer Alexandria wrote it (format {}); upgrade this one", manifest.format);
    Ok(manifest)
}

/// A note of the archive, waiting in `file`.
pub(super) struct Note {
    pub path: DocPath,
    pub file: PathBuf,
    pub mode: u32,
    pub modified: u64,
}

/// Unpacks the whole archive into `folder`. No name in it decides where a file is written.
pub(super) fn unpack(file: &Path, folder: &Path) -> Result<(Manifest, Vec<Note>)> {
    const DAMAGED: &str = "it is damaged or cut short, or the disk is full";
    let (mut archive, mut notes) = (open(file)?, Vec::new());
    let mut entries = archive.entries()?;
    let manifest = read_manifest(&mut entries)?;
    for entry in entries {
        let mut entry = entry.context(DAMAGED)?;
        let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        let own = [state::FILE, CONFIG].into_iter().chain(AUTHORITY).find(|own| *own == name);
        let note = name.strip_prefix(NOTES).and_then(|rest| DocPath::parse(rest.strip_prefix('/')?).ok());
        let target = match (entry.header().entry_type().is_file(), own, note.filter(memory::holds)) {
            (true, Some(own), _) => folder.join(own),
            (true, _, Some(path)) => {
                let file = folder.join(NOTES).join(notes.len().to_string());
                let (mode, modified) = (entry.header().mode()?, entry.header().mtime()?);
                notes.push(Note { path, file: file.clone(), mode, modified });
                file
            }
            _ => bail!("it holds {name:?}, which no backup does"),
        };
        target.parent().map(private_file::create_folder).transpose()?;
        private_file::touch(&target)?;
        io::copy(&mut entry, &mut File::create(&target)?).context(DAMAGED)?;
    }
    // The checksum comes last.
    io::copy(&mut archive.into_inner(), &mut io::sink()).context(DAMAGED)?;
    Ok((manifest, notes))
}
