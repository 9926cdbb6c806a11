//! How does a caller change a todo safely? Each change is one durable transaction, which their open boards then hear of.

mod earlier;
mod erasing;
mod listing;
mod order;
mod todo;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use foundation::access::{Access, Caller, Scope};
use foundation::clock::now;
use foundation::paths::DocPath;
use foundation::refusal::Refusal;
use index::documents::Documents;
use index::{Index, content_hash};
use parking_lot::Mutex;
use rusqlite::{Connection, OptionalExtension, named_params};
use serde::Serialize;
use tokio::sync::watch;

pub use self::earlier::{EarlierText, erase_earlier_texts};
pub use self::erasing::{Summary, all, erase, unlink};
pub use self::listing::{Listing, TodoFilter};
use self::todo::{COLUMNS, searchable};
pub use self::todo::{Edit, LONGEST_DESCRIPTION, LONGEST_TITLE, Place, Priority, Status, Todo};
use crate::activity::Activity;
use crate::state::State;

/// How long a deleted todo can be brought back.
const KEPT_SECONDS: i64 = 30 * 86_400;
const ID_BYTES: usize = 6;
/// Part of every query that reads todos for a caller. `:key` is `confined_to`.
const VISIBLE: &str = "user = :user AND (:key ISNULL OR key = :key)";

/// The same for a todo that never was and for someone else's.
#[derive(Debug, thiserror::Error)]
#[error("todo not found")]
pub struct NotFound;

#[derive(Debug, thiserror::Error)]
#[error("the note cannot be linked")]
pub struct Unlinkable;

/// An edit came with a version that the todo no longer has. This is the todo as it is now.
#[derive(Debug, thiserror::Error)]
#[error("the todo has changed since it was read; redo the change on it as it is now: {}", serde_json::json!(.0))]
pub struct Outdated(pub Todo);

#[derive(Serialize)]
pub struct Updated {
    #[serde(flatten)]
    pub todo: Todo,
    /// For a caller who gave no version, and so may never have seen it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replaced_description: Option<String>,
}

pub struct Todos {
    state: Arc<State>,
    index: Arc<Index>,
    activity: Arc<Activity>,
    /// By user, so that nobody learns even when another's todos change.
    boards: Mutex<HashMap<i64, watch::Sender<()>>>,
}

/// A folder-limited key sees only the todos that it created.
fn confined_to(access: &Access) -> Option<i64> {
    access.caller.key_id().filter(|_| access.folders().is_some())
}

fn find(connection: &Connection, access: &Access, id: &str, deleted: bool) -> Result<Todo> {
    let sql = format!("SELECT {COLUMNS} FROM todos WHERE id = :id AND {VISIBLE} AND (deleted NOTNULL) = :deleted");
    let arguments =
        named_params! {":id": id.trim(), ":user": access.user, ":key": confined_to(access), ":deleted": deleted};
    connection.prepare_cached(&sql)?.query_row(arguments, |row| Todo::read(row, access)).optional()?.context(NotFound)
}

/// Leaves the note alone, which the caller may not see.
fn save(connection: &Connection, todo: &Todo) -> Result<()> {
    let Todo { id, title, description, due, position, .. } = todo;
    let folded = [title, description.as_deref().unwrap_or_default()].map(searchable).join("\n");
    let mut update = connection.prepare_cached(
        "UPDATE todos SET title = ?, description = ?, folded = ?, due = ?, status = ?, position = ?, priority = ?, updated = ?
         WHERE id = ?",
    )?;
    update.execute((
        title,
        description,
        folded,
        due,
        todo.status as u8,
        position,
        todo.priority as u8,
        todo.updated.as_second(),
        id,
    ))?;
    Ok(())
}

/// `note` is `None` to keep the link, and `Some(None)` to drop it.
fn apply(
    connection: &Connection,
    user: i64,
    todo: &mut Todo,
    edit: &Edit,
    note: Option<Option<DocPath>>,
) -> Result<()> {
    let old = todo.clone();
    todo.apply(edit)?;
    earlier::keep_displaced(connection, &old, todo)?;
    if let Some(status) = edit.status.filter(|status| *status != todo.status) {
        (todo.status, todo.position) = (status, order::position_after(connection, user, status, None)?);
    }
    if let Some(note) = note {
        connection.execute("UPDATE todos SET note = ? WHERE id = ?", (&note, &todo.id))?;
        todo.note = note;
    }
    Ok(())
}

impl Todos {
    pub fn new(state: Arc<State>, index: Arc<Index>, activity: Arc<Activity>) -> Self {
        Self { state, index, activity, boards: Mutex::default() }
    }

    /// At the top of its column.
    pub fn create(&self, access: &Access, edit: &Edit) -> Result<Todo> {
        self.create_once(access, &getrandom::u64()?.to_string(), edit)
    }

    /// A second call with the same `nonce` changes the todo that the first one made, so a retry makes no twin.
    pub fn create_once(&self, access: &Access, nonce: &str, edit: &Edit) -> Result<Todo> {
        let note = self.linked_note(access, edit)?;
        let hash = content_hash(format!("{} {nonce}", access.user).as_bytes());
        let id = format!("t{}", data_encoding::HEXLOWER.encode(&hash.to_le_bytes()[..ID_BYTES]));
        self.change(access, "todo created", |connection| {
            let status = edit.status.unwrap_or_default();
            let position = order::position_after(connection, access.user, status, None)?;
            connection.execute(
                "INSERT INTO todos (id, user, key, created, status, position, priority, updated, title, folded)
                 VALUES (?, ?, ?, ?, ?, ?, ?, 0, '', '') ON CONFLICT DO UPDATE SET deleted = NULL",
                (
                    &id,
                    access.user,
                    access.caller.key_id(),
                    now().as_second(),
                    status as u8,
                    position,
                    Priority::default() as u8,
                ),
            )?;
            let mut todo = find(connection, access, &id, false)?;
            apply(connection, access.user, &mut todo, edit, note)?;
            Ok(todo)
        })
    }

    /// A new status puts it at the top of that column.
    pub fn update(&self, access: &Access, id: &str, edit: &Edit) -> Result<Updated> {
        let note = self.linked_note(access, edit)?;
        let mut old_description = None;
        let todo =
            self.change(access, if edit.status.is_some() { "todo moved" } else { "todo edited" }, |connection| {
                let mut todo = find(connection, access, id, false)?;
                ensure!(edit.version.as_ref().is_none_or(|read| read.trim() == todo.version), Outdated(todo));
                old_description = todo.description.clone().filter(|_| edit.version.is_none());
                apply(connection, access.user, &mut todo, edit, note)?;
                Ok(todo)
            })?;
        let replaced = earlier::displaced(old_description.as_deref(), todo.description.as_deref());
        Ok(Updated { replaced_description: replaced.map(str::to_owned), todo })
    }

    pub fn place(&self, access: &Access, id: &str, place: &Place) -> Result<Todo> {
        let status = place.status;
        self.change(access, "todo moved", |connection| {
            let todo = find(connection, access, id, false)?;
            // Whoever only reorders a column does not mean to bring back a card that has left it meanwhile.
            if place.from == Some(status) && todo.status != status {
                return Ok(todo);
            }
            let above = place.after.as_ref().and_then(|after| find(connection, access, after, false).ok());
            let above = above.filter(|above| above.status == status);
            let position = order::position_after(connection, access.user, status, above.map(|above| above.position))?;
            Ok(Todo { status, position, ..todo })
        })
    }

    pub fn delete(&self, access: &Access, id: &str) -> Result<Todo> {
        self.change(access, "todo deleted", |connection| {
            let todo = find(connection, access, id, false)?;
            connection.execute("UPDATE todos SET deleted = ? WHERE id = ?", (now().as_second(), &todo.id))?;
            Ok(todo)
        })
    }

    pub fn restore(&self, access: &Access, id: &str) -> Result<Todo> {
        self.change(access, "todo restored", |connection| {
            let todo = find(connection, access, id, true)?;
            connection.execute("UPDATE todos SET deleted = NULL WHERE id = ?", [&todo.id])?;
            Ok(todo)
        })
    }

    /// Saves the todo that `decide` returns.
    fn change(&self, access: &Access, action: &str, decide: impl FnOnce(&Connection) -> Result<Todo>) -> Result<Todo> {
        access.require(Scope::Write)?;
        let todo = self.state.write(|transaction| {
            let todo = Todo { updated: now(), ..decide(transaction)? }.with_version();
            save(transaction, &todo)?;
            transaction.execute("DELETE FROM todos WHERE deleted < ?", [now().as_second() - KEPT_SECONDS])?;
            Ok(todo)
        })?;
        self.announce_change(access.user);
        // Administrators read the record, so it holds no title.
        if let Caller::Key(_) = access.caller {
            self.activity.record(access, action, &todo.id, []);
        }
        Ok(todo)
    }

    fn linked_note(&self, access: &Access, edit: &Edit) -> Result<Option<Option<DocPath>>> {
        let Some(name) = &edit.note else { return Ok(None) };
        if name.trim().is_empty() {
            return Ok(Some(None));
        }
        let documents = Documents::open(&self.index, access)?;
        let (entry, _) = documents
            .resolve(name)
            .map_err(|error| if error.is::<Refusal>() { error.context(Unlinkable) } else { error })?;
        Ok(Some(Some(entry.path.clone())))
    }

    pub(crate) fn watch(&self, access: &Access) -> watch::Receiver<()> {
        self.boards.lock().entry(access.user).or_insert_with(|| watch::Sender::new(())).subscribe()
    }

    pub fn announce_change(&self, user: i64) {
        self.boards.lock().get(&user).inspect(|board| board.send_replace(()));
    }

    pub(crate) fn stop_watchers(&self) {
        self.boards.lock().clear();
    }
}

/// Points the links to each first path at the second, in order. Returns the users whose todos changed.
pub fn follow_moves(connection: &Connection, moves: &[(&DocPath, &DocPath)]) -> Result<BTreeSet<i64>> {
    let mut users = BTreeSet::new();
    let mut update = connection.prepare_cached("UPDATE todos SET note = ?2 WHERE note = ?1 RETURNING user")?;
    for paths in moves {
        for user in update.query_map(*paths, |row| row.get(0))? {
            users.insert(user?);
        }
    }
    Ok(users)
}
