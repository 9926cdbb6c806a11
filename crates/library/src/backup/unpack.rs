//! Reads an archive of any format so far.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use flate2::read::GzDecoder;
use foundation::paths::DocPath;
use foundation::private_file;

use super::layout::{AUTHORITY, CONFIG, FORMAT, MANIFEST, Manifest, NOTES};
use super::memory;
use crate::state;

const DAMAGED: &str = "it is damaged or cut short, or the disk is full";

/// A note or an ignore file of the archive, waiting in `file`.
pub(super) struct Note {
    pub path: DocPath,
    pub file: PathBuf,
    pub mode: u32,
    pub modified: u64,
}

pub(super) struct Unpacked {
    pub manifest: Manifest,
    pub notes: Vec<Note>,
    pub folder_modes: BTreeMap<DocPath, u32>,
}

fn open(file: &Path) -> io::Result<tar::Archive<GzDecoder<File>>> {
    File::open(file).map(GzDecoder::new).map(tar::Archive::new)
}

fn read_manifest(entries: &mut tar::Entries<impl Read>) -> Result<Manifest> {
    let first = entries.next().and_then(Result::ok).filter(|entry| *entry.path_bytes() == *MANIFEST.as_bytes());
    let first = first.context("it is neither an Alexandria backup nor a snapshot of state.db")?;
    let manifest: Manifest = serde_json::from_reader(first.take(1 << 20))?;
    ensure!(manifest.format <= FORMAT, "a newer Alexandria wrote it (format {}); upgrade this one", manifest.format);
    Ok(manifest)
}

pub(super) fn begins_as_backup(file: &Path) -> bool {
    let read = || read_manifest(&mut open(file)?.entries()?);
    read().is_ok()
}

/// The path in the corpus that an entry's name stands for.
fn corpus_path(name: &str) -> Option<DocPath> {
    let below = Path::new(name).strip_prefix(NOTES).ok()?.to_str()?;
    // With `./`, a folder called `~` is not taken for the home folder.
    DocPath::try_from(format!("./{below}")).ok()
}

fn extract(entry: &mut impl Read, target: &Path) -> Result<()> {
    target.parent().map(private_file::create_folder).transpose()?;
    private_file::touch(target)?;
    io::copy(entry, &mut File::create(target)?).context(DAMAGED)?;
    Ok(())
}

/// Unpacks the whole archive into `folder`. No name in it decides where a file is written.
pub(super) fn unpack(file: &Path, folder: &Path) -> Result<Unpacked> {
    let mut archive = open(file)?;
    let mut entries = archive.entries()?;
    let manifest = read_manifest(&mut entries)?;
    let (mut notes, mut folder_modes) = (Vec::new(), BTreeMap::new());
    for entry in entries {
        let mut entry = entry.context(DAMAGED)?;
        let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        let kind = entry.header().entry_type();
        let own = [state::FILE, CONFIG].into_iter().chain(AUTHORITY).find(|own| *own == name);
        match (own, corpus_path(&name)) {
            (Some(own), _) if kind.is_file() => extract(&mut entry, &folder.join(own))?,
            (_, Some(path)) if kind.is_file() && memory::holds(&path) => {
                let file = folder.join(NOTES).join(notes.len().to_string());
                extract(&mut entry, &file)?;
                notes.push(Note { path, file, mode: entry.header().mode()?, modified: entry.header().mtime()? });
            }
            (_, Some(path)) if kind.is_dir() && memory::holds_folder(&path) => {
                folder_modes.insert(path, entry.header().mode()?);
            }
            _ => bail!("it holds {name:?}, which no backup does"),
        }
    }
    // The checksum comes last.
    io::copy(&mut archive.into_inner(), &mut io::sink()).context(DAMAGED)?;
    Ok(Unpacked { manifest, notes, folder_modes })
}
