use anyhow::{Result, bail};
use foundation::access::Access;
use foundation::config::Settings;
use foundation::paths::DocPath;
use foundation::shell::quote;
use library::Library;
use library::forget::{Counts, Forgotten, Leftover, forget};
use serde::{Deserialize, Serialize};

use super::output::printable;
use crate::daemon::control::{Operation, perform, require_data};

#[derive(Serialize, Deserialize, clap::Args)]
pub struct Forget {
    /// The folder or file, relative to the corpus; remove it from there first
    path: DocPath,
    /// Also erase the todo with this id (may be repeated)
    #[arg(long = "todo", value_name = "ID")]
    todos: Vec<String>,
}

impl Operation for Forget {
    const NAME: &str = "forget";
    type Reply = Forgotten;

    fn run(self, library: &Library) -> Result<Forgotten> {
        forget(library, &Access::operator(), &self.path, &self.todos)
    }
}

/// What it is, and the command that removes it.
fn describe(leftover: &Leftover, forgotten: &DocPath) -> (String, String) {
    let forget = |path: &DocPath| format!("alexandria forget {}", quote(path.as_str()));
    match leftover {
        Leftover::Key { name, user } => {
            let user = quote(user.as_deref().unwrap_or("owner"));
            (format!("the key {name:?}"), format!("alexandria key revoke {} --user {user}", quote(name)))
        }
        Leftover::Person { email } => {
            (format!("the person {email}"), format!("alexandria user remove {}", quote(email)))
        }
        Leftover::Todo { id, title } => (format!("the todo {title:?}"), format!("{} --todo {id}", forget(forgotten))),
        Leftover::Note { path, file: Some(file) } => {
            (format!("the note {path}"), format!("rm {} && {}", quote(file), forget(path)))
        }
        Leftover::Note { path, file: None } => (format!("the history of {path}"), forget(path)),
        Leftover::Folder { path, dir: Some(dir) } => (
            format!("the folder {path}, if it is the same client's"),
            format!("rm -r {} && {}", quote(dir), forget(path)),
        ),
        Leftover::Folder { path, dir: None } => {
            (format!("the history of the folder {path}, if it was the same client's"), forget(path))
        }
    }
}

pub fn run(settings: &Settings, arguments: Forget) -> Result<()> {
    require_data(settings, "forget")?;
    let path = arguments.path.clone();
    let Forgotten { erased, copies, other_names, events_kept, near_names, leftovers } = perform(settings, arguments)?;
    if !erased.is_empty() {
        let Counts { revisions, events, moves, links, todos } = erased;
        eprintln!(
            "Erased {revisions} revisions, {events} events, {moves} moves, {links} todos' links and {todos} todos from state.db \
             and its {copies} snapshots, and scrubbed the index, the converted text and the vectors."
        );
        for name in other_names {
            eprintln!("That includes the time when it was called {}.", printable(name.as_str()));
        }
        eprintln!("Backups made earlier still hold it: delete or replace them.");
    }
    if events_kept > 0 {
        eprintln!(
            "Kept {events_kept} searches or other events that spell one of its names, since they may be about something else."
        );
    }
    if !leftovers.is_empty() {
        eprintln!("These still concern it:");
    }
    for (what, command) in leftovers.iter().map(|leftover| describe(leftover, &path)) {
        eprintln!("  {}\n      {}", printable(&what), printable(&command));
    }
    if erased.is_empty() {
        let near =
            if near_names.is_empty() { String::new() } else { format!("; near names: {}", near_names.join(", ")) };
        bail!(
            "no revision, event or todo matches {path}, so only the index, the converted text and the vectors were scrubbed{near}"
        );
    }
    Ok(())
}
