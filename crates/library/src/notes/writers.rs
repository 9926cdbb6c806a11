//! Who has had a hand in a note's text? What is pushed into a conversation unasked must come from no narrower a key.

use anyhow::Result;
use foundation::access::{Access, narrowest};
use foundation::paths::DocPath;
use index::{Entry, View, content_hash};
use rusqlite::{Connection, OptionalExtension};

use crate::state::Json;

/// Stands for the key of a person who wrote on the pages.
const NO_KEY: i64 = 0;

/// What a writer did to get a text. The numbers are the `content_hash` of the text before.
#[derive(Clone, Copy)]
pub enum Contribution {
    Whole,
    Changed(i64),
    /// They moved it or mended its links, so whoever wrote it last still did.
    Handled(i64),
    /// They put a copy of another note here. That counts against them at this path, and casts no doubt on the original.
    Copy,
}

pub struct Writer {
    pub user: i64,
    pub is_last: bool,
    /// Where they may write today.
    folders: Option<Vec<DocPath>>,
}

impl Writer {
    /// Of a key or a person that is gone, nothing is known, so it is narrower than any other.
    pub fn find(connection: &Connection, user: i64, key: Option<i64>) -> Result<Self> {
        let limit = |sql: &str, id: i64| -> Result<Option<Vec<DocPath>>> {
            let found = connection.prepare_cached(sql)?.query_row([id], |row| row.get(0)).optional()?;
            Ok(found.map_or(Some(Vec::new()), |Json(folders)| folders))
        };
        let of_key = key.map(|key| limit("SELECT folders FROM keys WHERE id = ?", key)).transpose()?.flatten();
        let folders = narrowest(of_key, limit("SELECT folders FROM users WHERE id = ?", user)?);
        Ok(Self { user, is_last: true, folders })
    }

    /// Whether the reader has a folder that this writer has not.
    pub fn is_narrower_than(&self, reader: &Access) -> bool {
        self.folders.as_ref().is_some_and(|limit| {
            reader.own_folders().is_none_or(|folders| !folders.iter().all(|folder| folder.is_in_any(limit)))
        })
    }
}

/// Whether a note elsewhere that the caller sees has these very bytes.
pub fn is_a_copy(view: &View, own_paths: &[&DocPath], content: i64) -> bool {
    view.documents().iter().any(|entry| entry.hash == content && !own_paths.contains(&&entry.path))
}

/// Stands for a text at one path.
fn placed(path: &DocPath, content: i64) -> i64 {
    content_hash(format!("{content} {path}").as_bytes())
}

/// Call it before the text is on the disk. Nobody is ever struck off a text.
pub fn record(
    connection: &Connection,
    access: &Access,
    path: &DocPath,
    content: i64,
    contribution: Contribution,
) -> Result<()> {
    let content = if matches!(contribution, Contribution::Copy) { placed(path, content) } else { content };
    if let Contribution::Changed(before) | Contribution::Handled(before) = contribution {
        let sql = "INSERT OR IGNORE INTO writers SELECT ?, user, key, is_last FROM writers WHERE content IN (?, ?)";
        connection.prepare_cached(sql)?.execute((content, before, placed(path, before)))?;
    }
    if !matches!(contribution, Contribution::Handled(_)) {
        connection.prepare_cached("UPDATE writers SET is_last = 0 WHERE content = ?")?.execute([content])?;
    }
    let key = access.caller.key_id().unwrap_or(NO_KEY);
    connection.prepare_cached("REPLACE INTO writers VALUES (?, ?, ?, 1)")?.execute((content, access.user, key))?;
    Ok(())
}

/// None for a text that was saved in the folder.
pub fn of(connection: &Connection, entry: &Entry) -> Result<Vec<Writer>> {
    let mut statement =
        connection.prepare_cached("SELECT user, nullif(key, ?), is_last FROM writers WHERE content IN (?, ?)")?;
    let rows = statement.query_map((NO_KEY, entry.hash, placed(&entry.path, entry.hash)), |row| row.try_into())?;
    rows.map(|row| {
        let (user, key, is_last) = row?;
        Ok(Writer { is_last, ..Writer::find(connection, user, key)? })
    })
    .collect()
}
