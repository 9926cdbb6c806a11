//! Checks everything in a staging folder first, then swaps it in. Whatever it replaces is moved aside, never removed.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use anyhow::{Context, Result};
use rustix::fs::{AtFlags, Mode, OFlags};

use super::archive::{self, Note};
use super::{CONFIG, target};
use crate::accounts::{Access, Accounts, Key};
use crate::config::Settings;
use crate::corpus::{self, Corpus};
use crate::paths::DocPath;
use crate::state::{self, Restored};
use crate::{private_file, tls};

const SQLITE_MAGIC: &[u8] = b"SQLite format 3\0";

#[derive(Default)]
pub struct Outcome {
    /// Where the notes went; `None` for a bare snapshot.
    pub corpus: Option<PathBuf>,
    pub notes_written: usize,
    /// Where the notes that differed now are.
    pub notes_set_aside: Vec<DocPath>,
    /// The folder with the former database, CA and config.
    pub set_aside: Option<PathBuf>,
    pub valid_keys: Vec<Key>,
    pub knows_every_revocation: bool,
    pub locked_out: Vec<String>,
}

/// `file` is a backup, or a bare snapshot of `state.db`. The caller holds the data folder's lock.
pub fn restore(settings: &Settings, file: &Path, corpus: Option<&Path>) -> Result<Outcome> {
    let staging = settings.data_dir.join(state::STAGING);
    let _ = fs::remove_dir_all(&staging);
    private_file::create_folder(&staging)?;
    let outcome = restore_through(&staging, settings, file, corpus);
    fs::remove_dir_all(&staging)?;
    outcome.with_context(|| format!("cannot restore {}", file.display()))
}

fn restore_through(staging: &Path, settings: &Settings, file: &Path, corpus: Option<&Path>) -> Result<Outcome> {
    let (data_dir, unpacked) = (&settings.data_dir, staging.join("unpacked"));
    let mut start = Vec::new();
    File::open(file)?.take(SQLITE_MAGIC.len() as u64).read_to_end(&mut start)?;
    let backup = (start != SQLITE_MAGIC).then(|| archive::unpack(file, &unpacked)).transpose()?;
    let database = if backup.is_some() { &unpacked.join(state::FILE) } else { file };
    let Restored { state, knows_every_revocation, locked_out } = state::prepare_restored(database, staging, data_dir)?;
    // Closing it leaves one file, with no log beside it.
    let mut valid_keys = Accounts::new(Arc::new(state)).keys(&Access::operator())?;
    valid_keys.retain(|key| key.expires.is_none_or(|expires| expires > crate::health::now()));
    let mut outcome = Outcome { valid_keys, knows_every_revocation, locked_out, ..Outcome::default() };

    let stamp = format!("{}-{:04x}", jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S"), getrandom::u32()? as u16);
    let aside = data_dir.join(state::SET_ASIDE).join(&stamp);
    let set_aside = |name: &str| -> Result<()> {
        if data_dir.join(name).exists() {
            private_file::create_folder(&aside)?;
            fs::rename(data_dir.join(name), aside.join(name))?;
            private_file::sync_at(&aside)?;
        }
        Ok(())
    };
    if let Some((manifest, notes)) = backup {
        let has_authority = unpacked.join("tls").exists();
        has_authority.then(|| tls::check_authority(&unpacked)).transpose()?;
        let archived = Some(unpacked.join(CONFIG)).filter(|file| file.exists()).map(fs::read_to_string).transpose()?;
        let target = target::choose(settings, corpus, &manifest, &archived.unwrap_or_default(), &notes)?;
        outcome.corpus = Some(target.corpus.root_of(&DocPath::default()).dir.clone());
        // Notes go first: they are the likeliest to meet a refusal, and running this again finishes the work.
        for note in &notes {
            put_note(&target.corpus, note, &format!(".before-restore-{stamp}"), &mut outcome)
                .with_context(|| format!("cannot write {}", note.path))?;
        }
        let present = fs::read(&settings.config_file).ok();
        if present.as_deref().unwrap_or_default() != target.config.text().as_bytes() {
            if let Some(present) = present {
                private_file::create_folder(&aside)?;
                private_file::replace(&aside.join(CONFIG), &present)?;
            }
            target.config.write(&settings.config_file)?;
        }
        if has_authority {
            super::AUTHORITY.iter().try_for_each(|name| private_file::sync_at(unpacked.join(name)))?;
            set_aside("tls")?;
            fs::rename(unpacked.join("tls"), data_dir.join("tls"))?;
        }
    }
    ["", "-wal", "-shm"].iter().try_for_each(|side| set_aside(&format!("{}{side}", state::FILE)))?;
    fs::rename(staging.join(state::FILE), data_dir.join(state::FILE))?;
    private_file::sync_at(data_dir)?;
    outcome.set_aside = aside.exists().then_some(aside);
    Ok(outcome)
}

/// A note that differs moves to a hidden folder beside it: out of the index, and still inside its client's folder.
fn put_note(corpus: &Corpus, note: &Note, aside: &str, outcome: &mut Outcome) -> io::Result<()> {
    let (bytes, name) = (fs::read(&note.file)?, note.path.file_name());
    let folder = corpus.open_folder(&note.path.parent(), true)?;
    let present = corpus::open_in(&folder, name);
    if present
        .and_then(|(file, metadata)| corpus::read_within(&file, &metadata, bytes.len() as u64))
        .is_ok_and(|now| now == bytes)
    {
        return Ok(());
    }
    let temporary = format!("{aside}.tmp");
    let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
    let mode = Mode::from_raw_mode((note.mode & 0o666) as rustix::fs::RawMode);
    let mut file = File::from(rustix::fs::openat(&folder, &temporary, flags, mode)?);
    let mut swap = || -> io::Result<()> {
        file.write_all(&bytes)?;
        file.set_modified(UNIX_EPOCH.checked_add(Duration::from_secs(note.modified)).unwrap_or(UNIX_EPOCH))?;
        private_file::sync(&file)?;
        if rustix::fs::statat(&folder, name, AtFlags::SYMLINK_NOFOLLOW).is_ok() {
            let aside = note.path.parent().child(aside);
            let shelter = corpus.open_folder(&aside, true)?;
            // On a Mac, two of the backup's names may be one file: the first to move there is the user's own.
            let taken = rustix::fs::statat(&shelter, name, AtFlags::SYMLINK_NOFOLLOW).is_ok();
            let kept = if taken { format!("{}-{name}", outcome.notes_written) } else { name.to_owned() };
            rustix::fs::renameat(&folder, name, &shelter, &kept)?;
            private_file::sync(&shelter)?;
            outcome.notes_set_aside.push(aside.child(&kept));
        }
        rustix::fs::renameat(&folder, &temporary, &folder, name)?;
        outcome.notes_written += 1;
        private_file::sync(&folder)
    };
    swap().inspect_err(|_| _ = rustix::fs::unlinkat(&folder, &temporary, AtFlags::empty()))
}
