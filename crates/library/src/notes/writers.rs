//! Who has had a hand in a note's text? What is pushed into a conversation unasked must come from no narrower a key.

use anyhow::Result;
use foundation::access::{Access, narrowest};
use foundation::conversations::is_conversation;
use foundation::paths::DocPath;
use index::format::Format;
use index::{Entry, View};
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

/// Whoever saved it, a stranger may have written it.
pub fn comes_from_outside(entry: &Entry) -> bool {
    let is_in_inbox = entry.path.parent().components().any(|name| name.eq_ignore_ascii_case("inbox"));
    let is_plain = matches!(Format::of(&entry.path), Some(Format::Markdown | Format::Text));
    is_in_inbox || !is_plain || (entry.standing.outsider.is_some() && !is_conversation(&entry.path))
}

/// Whether another note that the caller sees has these very bytes. A copy is its original's writers' text, and its maker
/// must not be able to cast doubt on the original.
pub fn is_a_copy(view: &View, path: &DocPath, content: i64) -> bool {
    view.documents().iter().any(|entry| entry.hash == content && entry.path != *path && !comes_from_outside(entry))
}

/// Call it before the text is on the disk. Nobody is ever struck off a text.
pub fn record(connection: &Connection, access: &Access, content: i64, contribution: Contribution) -> Result<()> {
    if let Contribution::Changed(before) | Contribution::Handled(before) = contribution {
        let sql = "INSERT OR IGNORE INTO writers SELECT ?, user, key, is_last FROM writers WHERE content = ?";
        connection.prepare_cached(sql)?.execute((content, before))?;
    }
    if !matches!(contribution, Contribution::Handled(_)) {
        connection.prepare_cached("UPDATE writers SET is_last = 0 WHERE content = ?")?.execute([content])?;
    }
    let key = access.caller.key_id().unwrap_or(NO_KEY);
    connection.prepare_cached("REPLACE INTO writers VALUES (?, ?, ?, 1)")?.execute((content, access.user, key))?;
    Ok(())
}

/// None for a text that was saved in the folder.
pub fn of(connection: &Connection, content: i64) -> Result<Vec<Writer>> {
    let mut statement =
        connection.prepare_cached("SELECT user, nullif(key, ?), is_last FROM writers WHERE content = ?")?;
    let rows = statement.query_map((NO_KEY, content), |row| row.try_into())?;
    rows.map(|row| {
        let (user, key, is_last) = row?;
        Ok(Writer { is_last, ..Writer::find(connection, user, key)? })
    })
    .collect()
}
