//! Files and folders that only their owner may read, and writes that outlast a power cut.

use std::io::Write;
use std::os::fd::AsFd;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;

use anyhow::{Context, Result};

/// Creates a folder and its parents, mode 0700.
pub fn create_folder(folder: &Path) -> Result<()> {
    let created = std::fs::DirBuilder::new().recursive(true).mode(0o700).create(folder);
    created.with_context(|| format!("cannot create {}", folder.display()))
}

/// Creates an empty file, mode 0600, unless one is there. SQLite gives a database's side files its mode.
pub fn touch(file: &Path) -> Result<()> {
    match std::fs::OpenOptions::new().write(true).create_new(true).mode(0o600).open(file) {
        Err(error) if error.kind() != std::io::ErrorKind::AlreadyExists => {
            Err(error).with_context(|| format!("cannot create {}", file.display()))
        }
        _ => Ok(()),
    }
}

/// Writes a file, mode 0600, whole or not at all.
pub fn replace(file: &Path, bytes: &[u8]) -> Result<()> {
    let write = || -> std::io::Result<()> {
        let folder = file.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
        let mut temporary = tempfile::NamedTempFile::new_in(folder)?;
        temporary.write_all(bytes)?;
        sync(&temporary)?;
        temporary.persist(file)?;
        sync_at(folder)
    };
    write().with_context(|| format!("cannot write {}", file.display()))
}

/// Waits until a file, or a folder's list of names, is on the disk.
pub fn sync(file: impl AsFd) -> std::io::Result<()> {
    // On macOS only the full request empties the drive's cache, but SMB shares and some other volumes refuse it.
    #[cfg(target_os = "macos")]
    match rustix::fs::fcntl_fullfsync(&file) {
        Err(rustix::io::Errno::NOTSUP | rustix::io::Errno::INVAL | rustix::io::Errno::NOTTY) => {}
        outcome => return Ok(outcome?),
    }
    Ok(rustix::fs::fsync(file)?)
}

pub fn sync_at(path: impl AsRef<Path>) -> std::io::Result<()> {
    sync(std::fs::File::open(path)?)
}
