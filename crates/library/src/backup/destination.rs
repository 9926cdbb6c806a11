//! The file that a backup is written to. It holds the CA's key, so no unfinished one may be left lying about.

use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use foundation::private_file;
use index::corpus::Corpus;
use tempfile::TempPath;

use super::unpack::begins_as_backup;

const PARTIAL_PREFIX: &str = "alexandria-backup-";
const PARTIAL_SUFFIX: &str = ".partial";

/// Refuses a file that the corpus's readers would get, or that is something else than an earlier backup.
pub(super) fn check(file: &Path, corpus: &Corpus) -> Result<()> {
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
        Ok(metadata.is_file() && (metadata.len() == 0 || begins_as_backup(&file)))
    };
    ensure!(
        file.symlink_metadata().is_err() || is_replaceable().unwrap_or(false),
        "{} exists and is not an earlier backup; choose another name",
        file.display()
    );
    Ok(())
}

/// An archive that is being written, mode 0600. Where the system allows, it has no name, so a kill leaves nothing.
/// Elsewhere it has a visible one, and the next backup removes it.
pub(super) struct Partial {
    pub file: File,
    name: Option<TempPath>,
    folder: PathBuf,
    target: PathBuf,
}

fn partial_names() -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(PARTIAL_PREFIX).suffix(PARTIAL_SUFFIX);
    builder
}

impl Partial {
    pub fn create(target: &Path) -> Result<Self> {
        let target = std::path::absolute(target)?;
        let folder = target.parent().unwrap_or(&target).to_owned();
        remove_abandoned(&folder);
        let (file, name) = match nameless::create(&folder) {
            Ok(file) => (file, None),
            Err(_) => {
                let named = partial_names().tempfile_in(&folder);
                let (file, name) = named.with_context(|| format!("cannot write in {}", folder.display()))?.into_parts();
                (file, Some(name))
            }
        };
        // The lock tells another backup that this file is not abandoned. A volume with no locks does without.
        let _ = file.try_lock();
        Ok(Self { file, name, folder, target })
    }

    /// Puts it in place of any earlier backup, in one step.
    pub fn finish(self) -> Result<()> {
        private_file::sync(&self.file)?;
        let name = match self.name {
            Some(name) => name,
            None => partial_names().make_in(&self.folder, |name| nameless::link(&self.file, name))?.into_temp_path(),
        };
        name.persist(&self.target)?;
        Ok(private_file::sync_at(&self.folder)?)
    }
}

/// Removes what killed backups left. Those of format 1 were called `.tmpXXXXXX`.
fn remove_abandoned(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if !entry.file_type().is_ok_and(|kind| kind.is_file()) {
            continue;
        }
        let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
        let has_partial_name = name.starts_with(PARTIAL_PREFIX) && name.ends_with(PARTIAL_SUFFIX);
        let has_former_name = name.starts_with(".tmp") && name.len() == ".tmpXXXXXX".len();
        let is_ours = has_partial_name || (has_former_name && begins_as_backup(&path));
        let is_in_use = || File::open(&path).is_ok_and(|file| matches!(file.try_lock(), Err(TryLockError::WouldBlock)));
        if is_ours && !is_in_use() {
            let _ = fs::remove_file(&path);
        }
    }
}

#[cfg(target_os = "linux")]
mod nameless {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    use super::{File, Path, io};

    pub fn create(folder: &Path) -> io::Result<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        Ok(rustix::fs::open(folder, flags, Mode::RUSR | Mode::WUSR)?.into())
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        let own = format!("/proc/self/fd/{}", file.as_raw_fd());
        Ok(rustix::fs::linkat(CWD, own, CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }
}

#[cfg(not(target_os = "linux"))]
mod nameless {
    use super::{File, Path, io};

    pub fn create(_folder: &Path) -> io::Result<File> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn link(_file: &File, _name: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
