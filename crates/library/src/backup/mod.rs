//! What cannot be rebuilt, as one `.tar.gz`: written while the daemon runs, and put back on any machine.

mod archive;
mod destination;
mod ignore_files;
mod memory;
mod put_back;
mod restore;
mod target;
mod unpack;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use self::archive::{Source, Written, write};
pub use self::memory::holds;
pub use self::restore::{Outcome, restore};

/// Format 2 added the folders, for their modes, and the ignore files above the `memory/` folders.
const FORMAT: u32 = 2;
/// The archive's first entry.
const MANIFEST: &str = "alexandria-backup.json";
const CONFIG: &str = "config.toml";
const AUTHORITY: [&str; 2] = ["tls/ca.pem", "tls/ca.key"];
/// Notes are below this, under their paths in the corpus.
const NOTES: &str = "notes";

#[derive(Serialize, Deserialize)]
struct Manifest {
    format: u32,
    created: jiff::Timestamp,
    home: PathBuf,
    corpus: PathBuf,
    mounts: std::collections::BTreeMap<String, PathBuf>,
}
