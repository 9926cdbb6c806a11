//! A file that is still arriving. It gets its name only once it is whole.

use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;

use index::corpus;
use rustix::fs::{AtFlags, Dir, Mode, OFlags};

use crate::notes::rename_to_new;

const PREFIX: &str = ".alexandria-upload-";
/// Nothing tells how private the file was where it came from.
const MODE: Mode = Mode::from_raw_mode(0o600);

pub struct Partial {
    pub file: File,
    folder: OwnedFd,
    /// Where the system has no nameless files, which even a crash leaves nothing of.
    hidden_name: Option<String>,
}

impl Partial {
    pub fn create(folder: OwnedFd) -> io::Result<Self> {
        let flags = OFlags::RDWR | OFlags::CLOEXEC;
        #[cfg(target_os = "linux")]
        if let Ok(file) = rustix::fs::openat(&folder, ".", flags | OFlags::TMPFILE, MODE) {
            return Ok(Self { file: file.into(), folder, hidden_name: None });
        }
        remove_abandoned(&folder)?;
        let name = format!("{PREFIX}{:x}", getrandom::u64().map_err(io::Error::other)?);
        let file = File::from(rustix::fs::openat(&folder, &name, flags | OFlags::CREATE | OFlags::EXCL, MODE)?);
        // Held until it is closed. A share without locks merely keeps what a crash leaves.
        let _ = file.try_lock();
        Ok(Self { file, folder, hidden_name: Some(name) })
    }

    /// Fails when the name is taken, even in a race.
    pub fn name(&self, folder: &OwnedFd, name: &str) -> io::Result<()> {
        match &self.hidden_name {
            Some(hidden) => rename_to_new(&self.folder, hidden, folder, name),
            None => {
                let link = format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(&self.file));
                Ok(rustix::fs::linkat(rustix::fs::CWD, link, folder, name, AtFlags::SYMLINK_FOLLOW)?)
            }
        }
    }
}

impl Drop for Partial {
    fn drop(&mut self) {
        if let Some(hidden) = &self.hidden_name {
            // It is no longer there if it was named.
            let _ = rustix::fs::unlinkat(&self.folder, hidden, AtFlags::empty());
        }
    }
}

/// What earlier uploads left when their process was killed.
fn remove_abandoned(folder: &OwnedFd) -> io::Result<()> {
    for entry in Dir::read_from(folder)?.flatten() {
        let Some(name) = entry.file_name().to_str().ok().filter(|name| name.starts_with(PREFIX)) else { continue };
        // An empty one may have been created this instant, and not be locked yet.
        if corpus::open_in(folder, name).is_ok_and(|(file, metadata)| metadata.len() > 0 && file.try_lock().is_ok()) {
            let _ = rustix::fs::unlinkat(folder, name, AtFlags::empty());
        }
    }
    Ok(())
}
