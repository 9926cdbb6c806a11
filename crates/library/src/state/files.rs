//! Where `state.db` and its former selves are, in the data folder.

use std::path::{Path, PathBuf};

pub const FILE: &str = "state.db";
/// Its write-ahead log, which holds the latest commits.
pub const LOG: &str = "state.db-wal";
/// The folder, in the data folder, for what a restore replaces.
pub const SET_ASIDE: &str = "set-aside";
/// The folder, in the data folder, where a restore unpacks. One that was interrupted leaves it behind.
pub const STAGING: &str = "restoring";

/// Oldest first, since their folders' names begin with the time.
pub(super) fn set_aside_databases(data_dir: &Path) -> Vec<PathBuf> {
    let folders = std::fs::read_dir(data_dir.join(SET_ASIDE)).into_iter().flatten().flatten();
    let mut files: Vec<_> = folders.map(|folder| folder.path().join(FILE)).filter(|file| file.exists()).collect();
    files.sort();
    files
}
