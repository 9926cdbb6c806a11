//! Takes back all that `connect` wrote.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::ValueEnum;
use serde_json::Value;

use super::ca_bundle::{self, EXTRA_CAS};
use super::claude_code::{global_file, is_ours};
use super::config::{Change, ConfigFile};
use super::entry::SERVERS;
use super::hook::ledger::Ledger;
use super::pairing::Stored;
use super::program::NAME;
use super::setup::Client;
use super::{Laptop, choices, https, plugin};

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
    let goes = |client: &&Client| !has_other_profiles(laptop) && client.is_paired(laptop).unwrap_or(true);
    for client in Client::value_variants().iter().filter(goes) {
        client.check_is_changeable()?;
        for place in client.places(laptop) {
            changes.push(without_entry(ConfigFile::read(&place.file, place.syntax)?.change(), &[place.block, NAME])?);
        }
    }
    Ok(changes)
}

fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// The files of this `CLAUDE_CONFIG_DIR` alone.
fn own_files(laptop: &Laptop) -> Vec<PathBuf> {
    let ledger = Ledger::file(laptop);
    let of_ledger =
        files_in(&laptop.folder).filter(|file| file.to_string_lossy().starts_with(&*ledger.to_string_lossy()));
    let mut files = vec![choices::file(laptop), ca_bundle::record(laptop), global_file(laptop)];
    files.extend(of_ledger);
    files.retain(|file| file.exists());
    files
}

/// Whether another `CLAUDE_CONFIG_DIR` is connected. What they share goes with the last of them.
pub fn has_other_profiles(laptop: &Laptop) -> bool {
    let is_a_profiles = |file: &PathBuf| {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        ["choices", "claude-code.", "claude-code-profile-"].iter().any(|start| name.starts_with(start))
    };
    let own = own_files(laptop);
    files_in(&laptop.folder).chain(files_in(&laptop.paired())).any(|file| is_a_profiles(&file) && !own.contains(&file))
}

fn names_the_bundle(laptop: &Laptop, settings: &Change) -> Result<bool> {
    Ok(settings.get(&["env", EXTRA_CAS])?.as_ref().and_then(Value::as_str) == ca_bundle::file(laptop).to_str())
}

/// Whether it holds CAs of the user's own, and nothing tells where they came from.
pub fn must_keep_bundle(laptop: &Laptop) -> bool {
    let held = https::certificates(&std::fs::read(ca_bundle::file(laptop)).unwrap_or_default());
    ca_bundle::earlier_setting(laptop).is_none() && held.len() > 1
}

/// The names of the keys that go, which stay good until they are revoked on the server.
pub fn key_names(laptop: &Laptop) -> Vec<String> {
    let mut stored = Stored::read(&laptop.paired()).map(Stored::with_files).unwrap_or_default();
    stored.retain(|(file, _)| *file == global_file(laptop) || !has_other_profiles(laptop));
    stored.into_iter().map(|(_, pairing)| pairing.name).collect()
}

/// What goes besides the changes, as the user is shown it.
pub fn removals(laptop: &Laptop) -> Vec<PathBuf> {
    let mut paths = if has_other_profiles(laptop) { own_files(laptop) } else { vec![laptop.folder.clone()] };
    paths.retain(|path| path.exists());
    paths.extend(plugin::is_installed(laptop).then(|| plugin::folder(laptop)));
    paths
}

/// Call it once the changes are made. The backups go too, since they hold keys.
pub fn remove_files(laptop: &Laptop) -> Result<()> {
    plugin::remove(laptop)?;
    let mut paths = if has_other_profiles(laptop) { own_files(laptop) } else { files_in(&laptop.folder).collect() };
    paths.retain(|path| *path != ca_bundle::file(laptop) || !must_keep_bundle(laptop));
    for path in paths {
        let removed = if path.is_dir() { std::fs::remove_dir_all(&path) } else { std::fs::remove_file(&path) };
        removed.with_context(|| format!("cannot remove {}", path.display()))?;
    }
    let _only_if_empty = std::fs::remove_dir(&laptop.folder);
    Ok(())
}
