//! One owner of the data folder at a time.

use std::fs::{File, TryLockError};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use foundation::private_file;

/// How long a subcommand that holds the lock is waited for.
pub(super) const PATIENCE: Duration = Duration::from_secs(30);
pub(super) const RETRY_PAUSE: Duration = Duration::from_millis(20);
/// Bits of a file's mode.
const GROUP_AND_OTHERS: u32 = 0o077;

/// Released when dropped, or when the process dies.
pub struct DataLock(#[expect(dead_code, reason = "held for its lock")] File);

impl DataLock {
    /// `None` while another process has it. Creates the folder on the first run.
    pub fn try_take(data_dir: &Path) -> Result<Option<Self>> {
        private_file::create_folder(data_dir)?;
        let folder = data_dir.metadata()?;
        // Files made by root would lock the daemon's own user out.
        ensure!(
            folder.uid() == rustix::process::geteuid().as_raw(),
            "{} belongs to another user (uid {}); run this as that user, with `sudo -u`",
            data_dir.display(),
            folder.uid()
        );
        if folder.mode() & GROUP_AND_OTHERS != 0 {
            std::fs::set_permissions(data_dir, std::fs::Permissions::from_mode(0o700))?;
        }
        let path = data_dir.join("lock");
        private_file::touch(&path)?;
        let file = File::open(&path).with_context(|| format!("cannot open {}", path.display()))?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error)
                .with_context(|| format!("cannot lock {}; keep the data folder on a local disk", path.display())),
        }
    }
}
