//! Replaces a file as Claude Code does: under a lock that is a folder beside it, by renaming.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use foundation::private_file;

use crate::tag::tag;

/// Claude Code takes a lock this old for one that a crash left.
const ABANDONED: Duration = Duration::from_secs(10);
/// Long enough to outlast an abandoned lock.
const PATIENCE: Duration = Duration::from_secs(15);
const RETRY_PAUSE: Duration = Duration::from_millis(10);
const BACKUPS_KEPT: usize = 20;
const MOST_LINKS: usize = 40;

#[derive(Debug, thiserror::Error)]
#[error("it has changed since the preview; try again")]
pub struct Stale;

pub fn read(file: &Path) -> io::Result<Option<Vec<u8>>> {
    match fs::read(file) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        read => read.map(Some),
    }
}

struct Lock(PathBuf);

impl Lock {
    fn take(file: &Path) -> Result<Self> {
        let (folder, begun) = (file.with_added_extension("lock"), Instant::now());
        loop {
            match fs::create_dir(&folder) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                made => return made.map(|()| Self(folder)).context("cannot lock it"),
            }
            ensure!(begun.elapsed() < PATIENCE, "another program holds {}; try again", folder.display());
            let age = folder.metadata().and_then(|lock| lock.modified()).ok().and_then(|time| time.elapsed().ok());
            if age.is_none_or(|age| age < ABANDONED) || fs::remove_dir(&folder).is_err() {
                std::thread::sleep(RETRY_PAUSE);
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        let _ = fs::remove_dir(&self.0);
    }
}

/// Where links lead, even when nothing is there yet.
fn target(file: &Path) -> PathBuf {
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(file.to_owned()), follow).take(MOST_LINKS).last().unwrap_or_default()
}

pub fn replace(file: &Path, old: Option<&[u8]>, new: &str, backups: &Path) -> Result<Option<PathBuf>> {
    let target = target(file);
    let folder = target.parent().context("it is in no folder")?;
    private_file::create_folder(folder)?;
    // The slow steps come first, to keep Claude Code waiting as little as may be.
    let mut temporary = tempfile::NamedTempFile::new_in(folder)?;
    temporary.write_all(new.as_bytes())?;
    private_file::sync(&temporary)?;
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let series = format!("{}-{}-", name.trim_start_matches('.'), tag(file.as_os_str().as_encoded_bytes()));
    let backup = old.map(|bytes| back_up(bytes, backups, &series)).transpose()?;

    let swap = || -> Result<()> {
        let _lock = Lock::take(file)?;
        ensure!(read(file)?.as_deref() == old && self::target(file) == target, Stale);
        if let Ok(present) = target.metadata() {
            // Only root can give a file away, and only under sudo is there need.
            let _ = std::os::unix::fs::fchown(temporary.as_file(), Some(present.uid()), Some(present.gid()));
            temporary.as_file().set_permissions(present.permissions())?;
        }
        temporary.persist(&target)?;
        Ok(())
    };
    if let Err(error) = swap() {
        if let Some(backup) = &backup {
            let _ = fs::remove_file(backup);
        }
        return Err(error);
    }
    private_file::sync_at(folder)?;
    drop_old_backups(backups, &series);
    Ok(backup)
}

fn back_up(bytes: &[u8], backups: &Path, series: &str) -> Result<PathBuf> {
    let backup = backups.join(format!("{series}{}", foundation::clock::precisely_now().strftime("%Y%m%dT%H%M%S%.6fZ")));
    private_file::create_folder(backups)?;
    private_file::replace(&backup, bytes)?;
    Ok(backup)
}

fn drop_old_backups(backups: &Path, series: &str) {
    let entries = fs::read_dir(backups).into_iter().flatten().flatten();
    let own = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(series));
    let mut files: Vec<_> = own.map(|entry| entry.path()).collect();
    files.sort();
    for file in files.iter().rev().skip(BACKUPS_KEPT) {
        let _ = fs::remove_file(file);
    }
}
