//! The one file of CAs that Claude Code trusts besides its usual ones.

use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::{Context, Result};
use foundation::private_file;
use serde_json::Value;

use super::Laptop;
use super::laptop::path_variable;

pub(super) const EXTRA_CAS: &str = "NODE_EXTRA_CA_CERTS";

pub(super) fn file(laptop: &Laptop) -> PathBuf {
    laptop.folder.join("ca-bundle.pem")
}

/// Holds what the setting was before it named the bundle, as JSON.
pub(super) fn record(laptop: &Laptop) -> PathBuf {
    laptop.folder.join(format!("ca-setting{}.json", laptop.profile_suffix()))
}

/// `None` when that was not recorded, and null when there was none.
pub(super) fn earlier_setting(laptop: &Laptop) -> Option<Value> {
    serde_json::from_slice(&std::fs::read(record(laptop)).ok()?).ok()
}

/// The setting names one file and hides the shell's, so the bundle holds what both held. Returns its text.
pub(super) fn write(laptop: &Laptop, ca: &str) -> Result<String> {
    let setting = laptop.claude_settings()?.get(&["env", EXTRA_CAS])?;
    if setting.as_ref().and_then(Value::as_str) != file(laptop).to_str() {
        private_file::replace(&record(laptop), &serde_json::to_vec(&setting)?)?;
    }
    let setting = setting.as_ref().and_then(Value::as_str).filter(|file| !file.is_empty()).map(PathBuf::from);
    let mut held = Vec::new();
    for file in [setting, path_variable(EXTRA_CAS)].into_iter().flatten() {
        match std::fs::read(&file) {
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            read => held.push(read.with_context(|| format!("cannot read {}, named by {EXTRA_CAS}", file.display()))?),
        }
    }
    let mut pem = String::new();
    for source in held.iter().map(|bytes| String::from_utf8_lossy(bytes)).chain([ca.into()]) {
        for rest in source.split("-----BEGIN CERTIFICATE-----").skip(1) {
            let Some((body, _)) = rest.split_once("-----END CERTIFICATE-----") else { continue };
            let lines = body.split_whitespace().collect::<Vec<_>>().join("\n");
            if !pem.contains(&lines) {
                pem += &format!("-----BEGIN CERTIFICATE-----\n{lines}\n-----END CERTIFICATE-----\n");
            }
        }
    }
    private_file::replace(&file(laptop), pem.as_bytes())?;
    Ok(pem)
}
