//! Checks everything in a staging folder first, then swaps it in. Whatever it replaces is moved aside, never removed.

use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use foundation::access::Access;
use foundation::config::Settings;
use foundation::paths::DocPath;
use foundation::private_file;
use foundation::shell::quote;
use index::corpus::SET_ASIDE_PREFIX;

use super::layout::{AUTHORITY, CONFIG};
use super::put_back::{PutBack, put_back};
use super::target::{self, Target};
use super::unpack::{Unpacked, unpack};
use crate::accounts::{Accounts, Key};
use crate::state;
use crate::state::{KeptChanges, Restored, unfinished_restore};

const SQLITE_MAGIC: &[u8] = b"SQLite format 3\0";
/// The first format that holds the ignore files above the `memory/` folders.
const FORMAT_WITH_IGNORE_FILES: u32 = 2;

#[derive(Default)]
pub struct Outcome {
    /// Where the notes went; `None` for a bare snapshot.
    pub corpus: Option<PathBuf>,
    pub notes: PutBack,
    pub lacks_ignore_files: bool,
    /// The folder with the former database, CA and config.
    pub set_aside: Option<PathBuf>,
    pub valid_keys: Vec<Key>,
    pub knows_every_revocation: bool,
    pub kept: KeptChanges,
}

/// Fails unless the CA in this data folder is whole.
type CheckAuthority = fn(&Path) -> Result<()>;

/// `file` is a backup, or a bare snapshot of `state.db`. The caller holds the data folder's lock.
pub fn restore(
    settings: &Settings,
    file: &Path,
    corpus: Option<&Path>,
    check_authority: CheckAuthority,
) -> Result<Outcome> {
    let data_dir = &settings.data_dir;
    let resumes = unfinished_restore::command(data_dir).is_some();
    let former_database = unfinished_restore::recover_former_database(data_dir)?;
    let staging = data_dir.join(state::STAGING);
    let _ = fs::remove_dir_all(&staging);
    private_file::create_folder(&staging)?;
    let stamp = foundation::clock::precisely_now().strftime("%Y%m%d-%H%M%S-%6f").to_string();
    let restore = Restore {
        settings,
        file,
        corpus,
        check_authority,
        resumes,
        former_database,
        unpacked: staging.join("unpacked"),
        aside: data_dir.join(state::SET_ASIDE).join(&stamp),
        stamp,
    };
    let outcome = restore.run();
    fs::remove_dir_all(&staging)?;
    outcome.with_context(|| format!("cannot restore {}", file.display()))
}

struct Restore<'a> {
    settings: &'a Settings,
    file: &'a Path,
    /// The folder that was named for the notes.
    corpus: Option<&'a Path>,
    check_authority: CheckAuthority,
    /// Whether an earlier restore was left unfinished.
    resumes: bool,
    former_database: PathBuf,
    unpacked: PathBuf,
    /// Where what is replaced in the data folder goes.
    aside: PathBuf,
    stamp: String,
}

impl Restore<'_> {
    fn run(&self) -> Result<Outcome> {
        let data_dir = &self.settings.data_dir;
        let backup = if is_database(self.file)? { None } else { Some(unpack(self.file, &self.unpacked)?) };
        let mut outcome = self.prepare_database(backup.as_ref())?;
        let target = backup.as_ref().map(|backup| self.check_and_place(backup)).transpose()?;

        unfinished_restore::begin(data_dir, &self.command()?)?;
        if let Some((backup, target)) = backup.zip(target) {
            // Notes go first: they are the likeliest to meet a refusal, and the data folder is then still as it was.
            let notes = put_back(&target.corpus, &backup, &format!("{SET_ASIDE_PREFIX}{}", self.stamp));
            if notes.is_err() && !self.resumes {
                unfinished_restore::end(data_dir)?;
            }
            outcome.notes = notes?;
            outcome.corpus = Some(target.corpus.root_of(&DocPath::default()).dir.clone());
            outcome.lacks_ignore_files = backup.manifest.format < FORMAT_WITH_IGNORE_FILES;
            self.swap_config(&target)?;
            self.swap_authority()?;
        }
        self.swap_database()?;
        unfinished_restore::end(data_dir)?;
        outcome.set_aside = self.aside.exists().then(|| self.aside.clone());
        Ok(outcome)
    }

    /// As it would be typed again, from any folder.
    fn command(&self) -> Result<String> {
        let mut command = format!("alexandria restore {}", quote(std::path::absolute(self.file)?));
        if let Some(corpus) = self.corpus {
            command += &format!(" --corpus {}", quote(foundation::config::locate(corpus, &self.settings.home)?));
        }
        Ok(command)
    }

    /// Leaves it in the staging folder as one file, with no log.
    fn prepare_database(&self, backup: Option<&Unpacked>) -> Result<Outcome> {
        let (source, taken) = match backup {
            Some(backup) => (self.unpacked.join(state::FILE), backup.manifest.created),
            None => (self.file.to_owned(), foundation::clock::at(self.file.metadata()?.mtime())),
        };
        let Restored { state, knows_every_revocation, kept } =
            state::prepare_restored(&source, taken, &self.former_database, &self.settings.data_dir)?;
        let mut valid_keys = Accounts::new(Arc::new(state)).keys(&Access::operator())?;
        valid_keys.retain(|key| key.expires.is_none_or(|expires| expires > foundation::clock::now()));
        Ok(Outcome { valid_keys, knows_every_revocation, kept, ..Outcome::default() })
    }

    /// Checks the backup's CA and config, and says where its notes go.
    fn check_and_place(&self, backup: &Unpacked) -> Result<Target> {
        if self.has_authority() {
            (self.check_authority)(&self.unpacked)?;
        }
        let config_file = self.unpacked.join(CONFIG);
        let config = if config_file.exists() { fs::read_to_string(config_file)? } else { String::new() };
        target::choose(self.settings, self.corpus, &backup.manifest, &config, &backup.notes)
    }

    fn has_authority(&self) -> bool {
        self.unpacked.join("tls").exists()
    }

    fn swap_config(&self, target: &Target) -> Result<()> {
        let present = fs::read(&self.settings.config_file).ok();
        if present.as_deref().unwrap_or_default() == target.config.text().as_bytes() {
            return Ok(());
        }
        if let Some(present) = present {
            private_file::create_folder(&self.aside)?;
            private_file::replace(&self.aside.join(CONFIG), &present)?;
        }
        target.config.write(&self.settings.config_file)
    }

    fn swap_authority(&self) -> Result<()> {
        if self.has_authority() {
            AUTHORITY.iter().try_for_each(|name| private_file::sync_at(self.unpacked.join(name)))?;
            self.set_aside("tls")?;
            fs::rename(self.unpacked.join("tls"), self.settings.data_dir.join("tls"))?;
        }
        Ok(())
    }

    fn swap_database(&self) -> Result<()> {
        let data_dir = &self.settings.data_dir;
        // The database goes before its log, which is the order that `recover_former_database` mends.
        for name in [state::FILE, state::LOG, &format!("{}-shm", state::FILE)] {
            self.set_aside(name)?;
        }
        fs::rename(data_dir.join(state::STAGING).join(state::FILE), data_dir.join(state::FILE))?;
        Ok(private_file::sync_at(data_dir)?)
    }

    /// Moves an entry of the data folder, if it exists.
    fn set_aside(&self, name: &str) -> Result<()> {
        let present = self.settings.data_dir.join(name);
        if present.exists() {
            private_file::create_folder(&self.aside)?;
            fs::rename(present, self.aside.join(name))?;
            private_file::sync_at(&self.aside)?;
        }
        Ok(())
    }
}

fn is_database(file: &Path) -> Result<bool> {
    let mut start = Vec::new();
    File::open(file)?.take(SQLITE_MAGIC.len() as u64).read_to_end(&mut start)?;
    Ok(start == SQLITE_MAGIC)
}
