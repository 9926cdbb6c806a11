//! The daemon's log: standard error, which may be pointed at a file that rotates.

use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use foundation::config::{Places, locate};

const LARGEST_BYTES: u64 = 5 << 20;
/// As `NAME.1` to `NAME.3`, newest first.
const KEPT: u32 = 3;

pub struct Log {
    file: Option<PathBuf>,
}

impl Log {
    /// The file takes the place of standard error, so that it also gets panics and the error that stops the daemon.
    pub fn open(file: Option<&Path>) -> Result<Self> {
        let Some(file) = file else { return Ok(Self { file: None }) };
        let file = locate(file, &Places::of_environment()?.home)?;
        if let Some(folder) = file.parent() {
            foundation::private_file::create_folder(folder)?;
        }
        let opened = rotate_if_full(&file).and_then(|_| redirect(&file));
        opened.with_context(|| format!("cannot log to {}", file.display()))?;
        Ok(Self { file: Some(file) })
    }
}

/// Whether the file must be opened again.
fn rotate_if_full(file: &Path) -> io::Result<bool> {
    let Ok(metadata) = file.metadata() else { return Ok(true) };
    if metadata.len() < LARGEST_BYTES {
        return Ok(false);
    }
    let older = |number: u32| file.with_added_extension(number.to_string());
    for number in (1..KEPT).rev().filter(|number| older(*number).exists()) {
        std::fs::rename(older(number), older(number + 1))?;
    }
    std::fs::rename(file, older(1))?;
    Ok(true)
}

fn redirect(file: &Path) -> io::Result<()> {
    Ok(nix::unistd::dup2_stderr(std::fs::File::options().create(true).append(true).mode(0o600).open(file)?)?)
}

impl Write for Log {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if let Some(file) = &self.file
            && rotate_if_full(file).unwrap_or(false)
        {
            redirect(file)?;
        }
        io::stderr().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stderr().flush()
    }
}
