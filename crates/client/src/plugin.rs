//! What Claude Code needs besides an entry: a plugin whose hooks call `alexandria hook`, and leave to read.

use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::{Context, Result};
use foundation::shell::quote;
use serde_json::{Value, json};

use super::Laptop;
use super::choices::Choices;
use super::config::{Change, ConfigFile, Syntax};
use super::program::{NAME, program};

const READ_TOOLS: [&str; 4] = ["search_knowledge", "get_document", "list_topics", "list_todos"];
const ALLOWED: [&str; 2] = ["permissions", "allow"];
/// In seconds. The hook ends itself long before.
const TIMEOUT: u32 = 3;

/// Claude Code loads a plugin from here with no edit of its settings.
pub(super) fn folder(laptop: &Laptop) -> PathBuf {
    laptop.claude_folder.join("skills").join(NAME)
}

fn manifest(laptop: &Laptop) -> PathBuf {
    folder(laptop).join(".claude-plugin/plugin.json")
}

fn hooks(laptop: &Laptop) -> PathBuf {
    folder(laptop).join("hooks/hooks.json")
}

pub(super) fn plan(laptop: &Laptop, choices: &Choices) -> Result<Vec<Change>> {
    if !choices.needs_hooks() {
        return Ok(Vec::new());
    }
    // A binary that is gone, or too old to know `hook`, must not block the prompt with its exit status.
    let command = format!("{} hook || true", quote(program()?));
    let handlers = json!([{"hooks": [{"type": "command", "command": command, "timeout": TIMEOUT}]}]);
    let mut events = vec!["SessionStart", "UserPromptSubmit"];
    if choices.keeps_any() {
        events.extend(["Stop", "SessionEnd"]);
    }
    let events: Value = events.into_iter().map(|event| (event.to_owned(), handlers.clone())).collect();
    let manifest = (ConfigFile::read(&manifest(laptop), Syntax::Json)?.change())
        .set(&["name"], Some(NAME.into()))?
        .set(&["version"], Some(env!("CARGO_PKG_VERSION").into()))?
        .set(&["description"], Some("Brings your notes into each conversation".into()))?;
    Ok(vec![manifest, ConfigFile::read(&hooks(laptop), Syntax::Json)?.change().set(&["hooks"], Some(events))?])
}

pub(super) fn is_installed(laptop: &Laptop) -> bool {
    hooks(laptop).exists()
}

/// Only its own files go: the user may keep a skill of the same name there.
pub(super) fn remove(laptop: &Laptop) -> Result<()> {
    for file in [hooks(laptop), manifest(laptop)] {
        match std::fs::remove_file(&file) {
            Err(error) if error.kind() == ErrorKind::NotFound => continue,
            removed => removed.with_context(|| format!("cannot remove {}", file.display()))?,
        }
        let above = file.ancestors().skip(1).take_while(|above| *above != laptop.claude_folder);
        let _only_while_empty = above.into_iter().try_for_each(std::fs::remove_dir);
    }
    Ok(())
}

fn rules() -> [Value; READ_TOOLS.len()] {
    READ_TOOLS.map(|tool| format!("mcp__{NAME}__{tool}").into())
}

fn allowed(settings: &Change) -> Result<Vec<Value>> {
    serde_json::from_value(settings.get(&ALLOWED)?.filter(|list| !list.is_null()).unwrap_or(json!([])))
        .with_context(|| format!("permissions.allow in {} is not a list", settings.path().display()))
}

pub(super) fn allow_reading(settings: Change) -> Result<Change> {
    let mut allowed = allowed(&settings)?;
    let missing: Vec<Value> = rules().into_iter().filter(|rule| !allowed.contains(rule)).collect();
    allowed.extend(missing);
    settings.set(&ALLOWED, Some(allowed.into()))
}

pub(super) fn disallow_reading(settings: Change) -> Result<Change> {
    let (ours, others): (Vec<Value>, Vec<Value>) =
        allowed(&settings)?.into_iter().partition(|rule| rules().contains(rule));
    match (ours.is_empty(), others.is_empty()) {
        (true, _) => Ok(settings),
        (false, true) => settings.remove(&ALLOWED),
        (false, false) => settings.set(&ALLOWED, Some(others.into())),
    }
}
