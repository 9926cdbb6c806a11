//! The titles and descriptions that a todo used to have.

use anyhow::Result;
use foundation::access::Access;
use foundation::clock::{at, now};
use jiff::Timestamp;
use rusqlite::Connection;

use super::todo::searchable;
use super::{Todo, Todos, find};

pub struct EarlierText {
    pub displaced: Timestamp,
    pub text: String,
}

/// `old`, unless `new` still holds all of it.
pub(super) fn displaced<'a>(old: Option<&'a str>, new: Option<&str>) -> Option<&'a str> {
    old.filter(|old| !new.unwrap_or_default().contains(old))
}

pub(super) fn keep_displaced(connection: &Connection, old: &Todo, new: &Todo) -> Result<()> {
    let title = displaced(Some(&old.title), Some(&new.title));
    let description = displaced(old.description.as_deref(), new.description.as_deref());
    for text in title.into_iter().chain(description) {
        let sql = "INSERT INTO earlier_texts VALUES (?, ?, ?)";
        connection.prepare_cached(sql)?.execute((&old.id, now().as_second(), text))?;
    }
    Ok(())
}

impl Todos {
    /// Newest first.
    pub fn earlier_texts(&self, access: &Access, id: &str) -> Result<Vec<EarlierText>> {
        self.state.read(|connection| {
            let todo = find(connection, access, id, false)?;
            let sql = "SELECT time, text FROM earlier_texts WHERE todo = ? ORDER BY rowid DESC";
            let mut statement = connection.prepare_cached(sql)?;
            let rows = statement
                .query_map([&todo.id], |row| Ok(EarlierText { displaced: at(row.get(0)?), text: row.get(1)? }))?;
            Ok(rows.collect::<Result<_, _>>()?)
        })
    }
}

/// Of everyone's todos. `is_erased` is given the todo's id, and the text without case or accents.
pub fn erase_earlier_texts(connection: &Connection, is_erased: impl Fn(&str, &str) -> bool) -> Result<usize> {
    let mut statement = connection.prepare("SELECT rowid, todo, text FROM earlier_texts")?;
    let mut rows: Vec<(i64, String, String)> =
        statement.query_map([], |row| row.try_into())?.collect::<Result<_, _>>()?;
    rows.retain(|(_, todo, text)| is_erased(todo, &searchable(text)));
    for (row, ..) in &rows {
        connection.prepare_cached("DELETE FROM earlier_texts WHERE rowid = ?")?.execute([row])?;
    }
    Ok(rows.len())
}
