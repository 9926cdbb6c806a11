//! How a client's config names Alexandria.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

/// The entry's name in every client.
pub const NAME: &str = "alexandria";

pub(super) fn path_text(path: &Path) -> Result<&str> {
    path.to_str().with_context(|| format!("{} is not UTF-8, so a config file cannot name it", path.display()))
}

/// By its name on the PATH where that leads here: a package manager's link outlives an upgrade, and its target does not.
pub(super) fn program() -> Result<PathBuf> {
    let running = std::env::current_exe()?.canonicalize()?;
    let path = std::env::var_os("PATH").unwrap_or_default();
    let mut named = std::env::split_paths(&path).map(|folder| folder.join("alexandria"));
    Ok(named
        .find(|file| file.is_absolute() && file.canonicalize().is_ok_and(|real| real == running))
        .unwrap_or(running))
}
