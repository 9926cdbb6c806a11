//! Says where a config file is malformed.

use anyhow::anyhow;

/// It quotes nothing of the file, which may hold secrets.
pub fn fault_after(before: &str, cause: &str) -> anyhow::Error {
    let column = before.rsplit('\n').next().unwrap_or_default().chars().count() + 1;
    anyhow!("{cause} at line {} column {column}", before.matches('\n').count() + 1)
}
