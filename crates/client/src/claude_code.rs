//! Which key does Claude Code use in a folder, and what must its config say for that?
//!
//! Claude Code's own entry for a project stops at the next git repository, where the global entry applies again. So
//! once a project is paired, no entry holds a key: each starts the bridge, which Claude Code runs in the working
//! folder, and which chooses. A `headersHelper` could not, since it is not told that folder.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::ca_bundle::{self, EXTRA_CAS};
use super::choices::Choices;
use super::config::Change;
use super::entry::SERVERS;
use super::inventory::{Inventory, Scope};
use super::pairing::Stored;
use super::program::{NAME, path_text, program};
use super::value_text::strings;
use super::{Laptop, Pairing, plugin, projects};

/// The bridge's option that makes it choose by the folder.
const BY_FOLDER: &str = "--outside-projects";
const KEY_PREFIX: &str = "alx_";

/// The file of the pairing that Claude Code uses in `folder`; `None` where it has no access. In a project that is the
/// project's, and elsewhere `global`, which lies beside the projects' files.
pub fn pairing_in(folder: &Path, global: &Path) -> Result<Option<PathBuf>> {
    let stored = Stored::read(global.parent().context("the pairing's file is in no folder")?)?;
    Ok(stored.of_project(folder).or_else(|| global.exists().then(|| global.to_owned())))
}

/// Where the pairing for outside projects is, if there is one. Each `CLAUDE_CONFIG_DIR` has its own.
pub(super) fn global_file(laptop: &Laptop) -> PathBuf {
    Pairing::file(laptop, &format!("claude-code{}", laptop.profile_suffix()), None)
}

pub(super) fn has_projects(laptop: &Laptop) -> Result<bool> {
    Ok(!projects_with(laptop, None)?.is_empty())
}

fn projects_with(laptop: &Laptop, new: Option<&Pairing>) -> Result<Vec<PathBuf>> {
    let mut projects = Stored::read(&laptop.paired())?.projects();
    projects.extend(new.and_then(|pairing| pairing.project.clone()));
    Ok(projects)
}

fn chooses_by_folder(entry: &Value) -> bool {
    strings(&entry["args"]).iter().any(|argument| argument == BY_FOLDER)
}

/// The file with the entries comes last.
pub(super) fn plan(laptop: &Laptop, new: Option<&Pairing>, choices: &Choices) -> Result<Vec<Change>> {
    let projects = projects_with(laptop, new)?;
    let entries = match (new, projects.as_slice()) {
        (None, []) => with_stored_address(laptop)?,
        (Some(only), []) => Some(direct_entry(laptop, only)?),
        (_, projects) => Some(bridge_entries(laptop, projects)?),
    };
    let bundle = path_text(&ca_bundle::file(laptop))?.into();
    let mut settings = laptop.claude_settings()?.change();
    if new.is_some() || !projects.is_empty() {
        settings = settings.set(&["env", EXTRA_CAS], Some(bundle))?;
    }
    let mut changes = vec![plugin::allow_reading(settings)?];
    changes.extend(plugin::plan(laptop, choices)?);
    changes.extend(entries);
    Ok(changes)
}

/// The global entry, if it holds a stored key, with the address that is stored with that key.
fn with_stored_address(laptop: &Laptop) -> Result<Option<Change>> {
    let config = laptop.claude_json()?;
    let Some((url, key)) = config.get(&[SERVERS, NAME])?.as_ref().and_then(address_and_key) else { return Ok(None) };
    let stored = Stored::read(&laptop.paired())?;
    let moved = stored.with_key(&key).filter(|pairing| pairing.url != url);
    moved
        .map(|pairing| config.change().set(&[SERVERS, NAME, "url"], Some(format!("{}/mcp", pairing.url).into())))
        .transpose()
}

/// The stored pairing that an entry of Claude Code's stands for in `folder`. `None` for an entry of anyone else's.
pub(super) fn pairing_of(laptop: &Laptop, entry: &Value, folder: &Path, stored: &Stored) -> Option<Pairing> {
    if entry.get("command").is_none() {
        return stored.with_key(&address_and_key(entry)?.1).cloned();
    }
    let file = match &strings(&entry["args"]).iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["bridge"] => stored.of_project(folder).or_else(|| stored.latest_global())?,
        ["bridge", "--pairing", file] => file.into(),
        ["bridge", BY_FOLDER, global] => stored.of_project(folder).unwrap_or(global.into()),
        _ => return None,
    };
    let is_ours = file.parent().is_some_and(|above| projects::is_inside(above, &laptop.paired()));
    Pairing::load(&file).ok().filter(|_| is_ours)
}

/// Whether an entry, in any client's file, starts the bridge or holds one of Alexandria's keys.
pub(super) fn is_ours(entry: &Value) -> bool {
    entry["args"][0] == "bridge" || address_and_key(entry).is_some()
}

fn direct_entry(laptop: &Laptop, pairing: &Pairing) -> Result<Change> {
    let headers = json!({"Authorization": format!("Bearer {}", pairing.key)});
    let entry = json!({"type": "http", "url": format!("{}/mcp", pairing.url), "headers": headers});
    laptop.claude_json()?.change().set(&[SERVERS, NAME], Some(entry))
}

/// The global entry does the work. Each project gets the same one, which shadows any `.mcp.json` there, and so does
/// each folder below a project that has an entry of its own.
fn bridge_entries(laptop: &Laptop, projects: &[PathBuf]) -> Result<Change> {
    let (program, global) = (program()?, global_file(laptop));
    let entry =
        json!({"type": "stdio", "command": path_text(&program)?, "args": ["bridge", BY_FOLDER, path_text(&global)?]});
    let config = laptop.claude_json()?;
    let mut folders = projects.to_vec();
    for (folder, servers) in config.field_of_each("projects", SERVERS)? {
        if servers.get(NAME).is_some() && projects::nearest(projects, Path::new(&folder)).is_some() {
            folders.push(folder.into());
        }
    }
    let mut change = config.change().set(&[SERVERS, NAME], Some(entry.clone()))?;
    for folder in &folders {
        change = change.set(&["projects", path_text(folder)?, SERVERS, NAME], Some(entry.clone()))?;
    }
    Ok(change)
}

/// Writes the files that the planned entries refer to.
pub(super) fn prepare(laptop: &Laptop, new: Option<&Pairing>, choices: &Choices) -> Result<()> {
    choices.save(laptop)?;
    if !choices.needs_hooks() {
        plugin::remove(laptop)?;
    }
    let stored = Stored::read(&laptop.paired())?;
    let of_projects = stored.pairings().filter(|pairing| pairing.project.is_some());
    let cas: String = of_projects.chain(new).map(|pairing| pairing.ca.as_str()).collect();
    let trusted = ca_bundle::write(laptop, &cas)?;
    let replaces_global_key = new.is_some_and(|pairing| pairing.project.is_none());
    if replaces_global_key || projects_with(laptop, new)?.is_empty() {
        return Ok(());
    }
    keep_global_access(laptop, trusted)
}

/// Outside projects, the bridge must give the key that the global entry gave, or none.
fn keep_global_access(laptop: &Laptop, trusted_cas: String) -> Result<()> {
    let entry = laptop.claude_json()?.get(&[SERVERS, NAME])?.unwrap_or_default();
    if chooses_by_folder(&entry) {
        return Ok(());
    }
    let file = global_file(laptop);
    match address_and_key(&entry) {
        Some((url, key)) if Pairing::load(&file).is_ok_and(|stored| stored.url == url && stored.key == key) => Ok(()),
        Some((url, key)) => Pairing { url, name: NAME.into(), key, ca: trusted_cas, project: None }.save(&file),
        // Claude Code no longer used this pairing. `search` and `status` still may.
        None if file.exists() => Ok(std::fs::rename(file, Pairing::file(laptop, "command-line", None))?),
        None => Ok(()),
    }
}

/// Of an entry that spells both out, as `connect` and the Settings page write it.
fn address_and_key(entry: &Value) -> Option<(String, String)> {
    let url = entry["url"].as_str().filter(|url| !url.contains("${"))?.trim_end_matches('/');
    let origin = url.strip_suffix("/api/mcp").or(url.strip_suffix("/mcp"))?;
    let headers = entry["headers"].as_object().filter(|_| entry.get("headersHelper").is_none())?;
    let mut words = headers.values().filter_map(Value::as_str).flat_map(str::split_whitespace);
    let key = words.find(|word| word.starts_with(KEY_PREFIX) && !word.contains("${"))?;
    Some((origin.into(), key.into()))
}

/// What the user should know once a project is set up.
pub fn remarks(laptop: &Laptop) -> Result<Vec<String>> {
    let mut remarks = Vec::new();
    if !has_projects(laptop)? {
        return Ok(remarks);
    }
    if !global_file(laptop).exists() {
        remarks
            .push("Outside its projects Claude Code has no access; `connect` without --project gives it some.".into());
    }
    let servers = laptop.claude_json()?.get(&[SERVERS])?.unwrap_or_default();
    for (name, entry) in servers.as_object().into_iter().flatten() {
        if entry.to_string().contains(KEY_PREFIX) {
            remarks.push(format!(
                "warning: the global server {name:?} holds an Alexandria key, which Claude Code uses in projects too; \
                 `alexandria mcp remove {}` ends that.",
                foundation::shell::quote(name)
            ));
        }
    }
    Ok(remarks)
}

/// Whether the current folder is part of a project, in which one of Claude Code's entries holds a key of its own.
pub fn is_bypassed(laptop: &Laptop) -> Result<bool> {
    if Stored::read(&laptop.paired())?.of_project(&laptop.working_folder).is_none() {
        return Ok(false);
    }
    let servers = Inventory::take(laptop)?.servers;
    let mut ours = servers.iter().filter(|server| server.name == NAME && server.applies_here);
    Ok(ours.any(|server| matches!(server.scope, Scope::Local | Scope::User) && !chooses_by_folder(&server.entry)))
}
