//! Everyone's todos, as `forget` needs them.

use anyhow::Result;
use foundation::paths::DocPath;
use rusqlite::Connection;

use crate::state::Json;

pub struct Summary {
    pub id: String,
    pub title: String,
    /// Title and description.
    pub text: String,
    pub note: Option<DocPath>,
    /// The limit of the key that created it.
    pub key_folders: Vec<DocPath>,
    pub is_deleted: bool,
}

pub fn all(connection: &Connection) -> Result<Vec<Summary>> {
    let mut statement = connection.prepare(
        "SELECT todos.id, title, folded, note, coalesce(folders, '[]'), deleted NOTNULL
         FROM todos LEFT JOIN keys ON keys.id = key ORDER BY todos.rowid",
    )?;
    let rows = statement.query_map([], |row| {
        Ok(Summary {
            id: row.get(0)?,
            title: row.get(1)?,
            text: row.get(2)?,
            note: row.get(3)?,
            key_folders: row.get::<_, Json<_>>(4)?.0,
            is_deleted: row.get(5)?,
        })
    })?;
    Ok(rows.collect::<Result<_, _>>()?)
}

pub fn erase(connection: &Connection, id: &str) -> Result<()> {
    connection.execute("DELETE FROM todos WHERE id = ?", [id])?;
    Ok(())
}

pub fn unlink(connection: &Connection, id: &str) -> Result<()> {
    connection.execute("UPDATE todos SET note = NULL WHERE id = ?", [id])?;
    Ok(())
}
