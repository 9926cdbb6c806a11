//! Takes back all that `connect` wrote.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::ValueEnum;
use serde_json::Value;

use super::ca_bundle::{self, EXTRA_CAS};
use super::claude_code::is_ours;
use super::config::{Change, ConfigFile};
use super::entry::SERVERS;
use super::pairing::Stored;
use super::program::NAME;
use super::setup::Client;
use super::{Laptop, https, plugin};

fn without_entry(change: Change, place: &[&str]) -> Result<Change> {
    if change.get(place)?.is_some_and(|entry| is_ours(&entry)) { change.remove(place) } else { Ok(change) }
}

pub fn plan(laptop: &Laptop) -> Result<Vec<Change>> {
    let config = laptop.claude_json()?;
    let projects = config.field_of_each("projects", SERVERS)?;
    let mut entries = without_entry(config.change(), &[SERVERS, NAME])?;
    for (folder, _) in projects.iter().filter(|(_, servers)| servers.get(NAME).is_some()) {
        entries = without_entry(entries, &["projects", folder, SERVERS, NAME])?;
    }
    let mut settings = plugin::disallow_reading(laptop.claude_settings()?.change())?;
    if names_the_bundle(laptop, &settings)? && !must_keep_bundle(laptop) {
        settings = match ca_bundle::earlier_setting(laptop).filter(|earlier| !earlier.is_null()) {
            Some(earlier) => settings.set(&["env", EXTRA_CAS], Some(earlier))?,
            None => settings.remove(&["env", EXTRA_CAS])?,
        };
    }
    let mut changes = vec![entries, settings];
    for client in Client::value_variants() {
        if let Some((file, syntax, block)) = client.config(laptop).filter(|_| client.is_paired(laptop).unwrap_or(true))
        {
            changes.push(without_entry(ConfigFile::read(&file, syntax)?.change(), &[block, NAME])?);
        }
    }
    Ok(changes)
}

fn names_the_bundle(laptop: &Laptop, settings: &Change) -> Result<bool> {
    Ok(settings.get(&["env", EXTRA_CAS])?.as_ref().and_then(Value::as_str) == ca_bundle::file(laptop).to_str())
}

/// Whether it holds CAs of the user's own, and nothing tells where they came from.
pub fn must_keep_bundle(laptop: &Laptop) -> bool {
    let held = https::certificates(&std::fs::read(ca_bundle::file(laptop)).unwrap_or_default());
    ca_bundle::earlier_setting(laptop).is_none() && held.len() > 1
}

/// The names of the keys, which stay good until they are revoked on the server.
pub fn key_names(laptop: &Laptop) -> Vec<String> {
    let stored = Stored::read(&laptop.paired()).map(Stored::with_files).unwrap_or_default();
    stored.into_iter().map(|(_, pairing)| pairing.name).collect()
}

/// The folders that go, besides the changes.
pub fn folders(laptop: &Laptop) -> Vec<PathBuf> {
    let plugin = plugin::is_installed(laptop).then(|| plugin::folder(laptop));
    plugin.into_iter().chain(laptop.folder.exists().then(|| laptop.folder.clone())).collect()
}

/// Call it once the changes are made. The backups go too, since they hold keys.
pub fn remove_folders(laptop: &Laptop) -> Result<()> {
    plugin::remove(laptop)?;
    let kept = must_keep_bundle(laptop).then(|| ca_bundle::file(laptop));
    for entry in std::fs::read_dir(&laptop.folder).into_iter().flatten() {
        let path = entry?.path();
        if Some(&path) != kept.as_ref() {
            let removed = if path.is_dir() { std::fs::remove_dir_all(&path) } else { std::fs::remove_file(&path) };
            removed.with_context(|| format!("cannot remove {}", path.display()))?;
        }
    }
    let _only_if_empty = std::fs::remove_dir(&laptop.folder);
    Ok(())
}
