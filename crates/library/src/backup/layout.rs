//! What a backup's archive holds, and under which names.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// Format 2 added the folders, for their modes, the `inbox/` folders, and the ignore files above the `memory/` folders.
pub const FORMAT: u32 = 2;
/// The archive's first entry.
pub const MANIFEST: &str = "alexandria-backup.json";
pub const CONFIG: &str = "config.toml";
pub const AUTHORITY: [&str; 2] = ["tls/ca.pem", "tls/ca.key"];
/// Notes are below this, under their paths in the corpus.
pub const NOTES: &str = "notes";

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    pub format: u32,
    pub created: jiff::Timestamp,
    pub home: PathBuf,
    pub corpus: PathBuf,
    pub mounts: std::collections::BTreeMap<String, PathBuf>,
}
