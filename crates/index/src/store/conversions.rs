//! `converted.db`: the text of converted files by their content, so that a rebuild, a move or a copy converts nothing.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use convert::Converted;
use foundation::paths::DocPath;
use foundation::{clock, sqlite};
use parking_lot::Mutex;
use rusqlite::{Connection, OptionalExtension, Params};

use super::{Catalog, database};

const SCHEMA: &str = include_str!("conversions.sql");
/// How long the text of a document that has gone is kept: a sync program may remove a folder, then bring it back.
pub const GRACE: Duration = Duration::from_secs(7 * 24 * 60 * 60);

pub type Key = [u8; 32];

/// One reading of a document, which uses one conversion, or one for each of its messages.
pub struct User<'a> {
    pub path: &'a DocPath,
    pub reading: i64,
}

pub struct Conversions {
    file: PathBuf,
    /// Opened when it is first needed.
    connection: Mutex<Option<Connection>>,
}

impl Conversions {
    pub fn new(data_dir: &Path) -> Self {
        Self { file: data_dir.join("converted.db"), connection: Mutex::default() }
    }

    /// A damaged or deleted file is started afresh.
    fn with<T>(&self, work: impl Fn(&Connection) -> Result<T>) -> Result<T> {
        let mut slot = self.connection.lock();
        let attempt = |slot: &mut Option<Connection>| {
            let connection = match slot {
                Some(connection) => connection,
                None => {
                    let connection = database::connect_to_write(&self.file)?;
                    connection.execute_batch(SCHEMA)?;
                    slot.insert(connection)
                }
            };
            work(connection)
        };
        match self.file.exists().then(|| attempt(&mut slot)) {
            Some(outcome) if !outcome.as_ref().is_err_and(database::is_damage) => outcome,
            _ => {
                *slot = None;
                database::remove(&self.file)?;
                attempt(&mut slot)
            }
        }
    }

    fn select(&self, sql: &str, arguments: impl Params + Copy) -> Result<Option<Converted>> {
        self.with(|connection| {
            let row = connection.prepare_cached(sql)?.query_row(arguments, |row| row.try_into()).optional()?;
            let Some((facts, markdown)): Option<(String, String)> = row else { return Ok(None) };
            Ok(Some(Converted { markdown, ..serde_json::from_str(&facts)? }))
        })
    }

    fn execute(&self, sql: &str, arguments: impl Params + Copy) -> Result<()> {
        self.with(|connection| Ok(connection.prepare_cached(sql)?.execute(arguments).map(drop)?))
    }

    /// What is kept under `key`. From now on it is kept for `user` too, as is what `keep` adds.
    pub fn claim(&self, user: &User, key: &Key) -> Result<Option<Converted>> {
        let sql = "INSERT INTO uses VALUES (?, ?, ?, NULL)
                   ON CONFLICT DO UPDATE SET reading = excluded.reading, absent_since = NULL";
        self.execute(sql, (user.path, key, user.reading))?;
        self.get(key)
    }

    pub fn get(&self, key: &Key) -> Result<Option<Converted>> {
        self.select("SELECT facts, markdown FROM conversions WHERE key = ?", [key])
    }

    /// Nothing is kept of a document that was forgotten meanwhile.
    pub fn keep(&self, key: &Key, converted: &Converted) -> Result<()> {
        let sql = "REPLACE INTO conversions SELECT ?1, ?2, ?3 WHERE EXISTS (SELECT 1 FROM uses WHERE key = ?1)";
        self.execute(sql, (key, &serde_json::to_string(converted)?, &converted.markdown))
    }

    pub fn scan(&self, key: &Key, number: usize) -> Result<Option<Converted>> {
        self.select("SELECT facts, markdown FROM scans WHERE key = ? AND number = ?", (key, number))
    }

    pub fn keep_scan(&self, key: &Key, number: usize, read: &Converted) -> Result<()> {
        let sql = "REPLACE INTO scans SELECT ?1, ?2, ?3, ?4 WHERE EXISTS (SELECT 1 FROM uses WHERE key = ?1)";
        self.execute(sql, (key, number, &serde_json::to_string(read)?, &read.markdown))
    }

    /// So that each is tried again: the machine may have been at fault.
    pub fn drop_failures(&self) -> Result<()> {
        for table in ["conversions", "scans"].into_iter().filter(|_| self.file.exists()) {
            self.execute(&format!("DELETE FROM {table} WHERE markdown = '' AND facts ->> 'problem' NOTNULL"), ())?;
        }
        Ok(())
    }

    /// Once a reading is complete, lets go of what only earlier ones used.
    pub fn release_earlier(&self, user: &User) -> Result<()> {
        self.execute("DELETE FROM uses WHERE path = ? AND reading < ?", (user.path, user.reading))
    }

    /// Drops the text of the documents that have been out of the catalog for `grace`.
    pub fn sweep(&self, catalog: &Catalog, grace: Duration) -> Result<()> {
        if !self.file.exists() {
            return Ok(());
        }
        let now = clock::now().as_second();
        self.with(|connection| {
            let transaction = connection.unchecked_transaction()?;
            let users: Vec<(DocPath, Option<i64>)> = transaction
                .prepare("SELECT path, max(absent_since) FROM uses GROUP BY path")?
                .query_map([], |row| row.try_into())?
                .collect::<Result<_, _>>()?;
            for (path, absent_since) in users {
                let since = catalog.get(&path).is_none().then(|| absent_since.unwrap_or(now));
                if since.is_some_and(|since| grace.is_zero() || now - since >= grace.as_secs() as i64) {
                    transaction.execute("DELETE FROM uses WHERE path = ?", [&path])?;
                } else if since != absent_since {
                    transaction.execute("UPDATE uses SET absent_since = ? WHERE path = ?", (since, &path))?;
                }
            }
            Ok(transaction.commit()?)
        })
    }

    /// Erases every trace of the documents that are not in the catalog.
    pub fn scrub(&self, catalog: &Catalog) -> Result<()> {
        self.sweep(catalog, Duration::ZERO)?;
        if self.file.exists() { self.with(sqlite::scrub) } else { Ok(()) }
    }
}
