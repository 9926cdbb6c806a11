//! API keys.

use anyhow::{Context, Result, bail, ensure};
use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension};
use serde::{Deserialize, Serialize};

use super::access::{limit, narrowest};
use super::{Access, Accounts, Scope, users};
use crate::health::{at, now};
use crate::paths::DocPath;
use crate::secret::Secret;
use crate::state::Json;

pub(super) const PREFIX: &str = "alx_";

#[derive(Clone, Debug, Serialize, Deserialize, clap::Args)]
pub struct NewKey {
    /// A name that says who holds it, such as "laptop"
    pub name: String,
    /// What it may do
    #[arg(long, value_enum, default_value = "write")]
    pub scope: Scope,
    /// Limit it to this folder of the corpus (may be repeated)
    #[arg(long = "folder", value_name = "PATH")]
    pub folders: Vec<DocPath>,
    /// Whose key it is [default: the owner]
    #[arg(long, value_name = "EMAIL")]
    pub user: Option<String>,
    /// How long it lasts, such as 12h, 90d or 1y [default: for ever]
    #[arg(long = "expires", value_name = "TIME", value_parser = parse_lifetime)]
    pub lifetime_s: Option<i64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Key {
    pub id: i64,
    pub name: String,
    pub user: Option<String>,
    pub scope: Scope,
    pub folders: Option<Vec<DocPath>>,
    pub created: Timestamp,
    pub expires: Option<Timestamp>,
    pub last_used: Option<Timestamp>,
}

#[derive(Debug, thiserror::Error)]
pub enum KeyRefusal {
    #[error("this key is not known here; copy it whole, or make one on the server with `alexandria key create NAME`")]
    Unknown,
    #[error("this key was revoked; make another on the server with `alexandria key create NAME`")]
    Revoked,
    #[error("this key has expired; make another on the server with `alexandria key create NAME`")]
    Expired,
}

/// Reads `90d` or `2 weeks` as seconds from now.
pub fn parse_lifetime(typed: &str) -> Result<i64> {
    let span = typed.parse::<jiff::Span>().ok().filter(|span| span.is_positive());
    let span = span.with_context(|| format!("{typed:?} is not a length of time such as 12h, 90d or 1y"))?;
    let start = now().to_zoned_datetime(jiff::tz::TimeZone::UTC);
    Ok(start.checked_add(span)?.timestamp().as_second() - start.timestamp().as_second())
}

impl NewKey {
    pub fn named(name: &str) -> Self {
        Self { name: name.into(), scope: Scope::Write, folders: Vec::new(), user: None, lifetime_s: None }
    }

    /// The key's user and folder limit. Nobody makes a key wider than their own access, or than its user's.
    pub(super) fn check(&self, connection: &Connection, access: &Access) -> Result<(i64, Option<Vec<DocPath>>)> {
        let name = &self.name;
        ensure!(
            (1..=64).contains(&name.chars().count()) && name.trim() == name && !name.contains(char::is_control),
            "a key's name is 1 to 64 printable characters, with no space at either end"
        );
        let user = match &self.user {
            Some(email) => access.require(Scope::Admin).and_then(|()| users::by_email(connection, email))?,
            None => users::by_id(connection, access.user)?,
        };
        access.require(self.scope)?;
        let holder = user.access();
        ensure!(self.scope <= holder.scope, "only an administrator can hold an admin key");
        ensure!(
            self.scope < Scope::Admin || self.folders.is_empty(),
            "an admin key cannot be limited to folders; use the write scope"
        );
        if let Some(folder) = self.folders.iter().find(|folder| !access.sees(folder) || !holder.sees(folder)) {
            bail!("{:?} is outside the folders that this user may read", folder.as_str());
        }
        Ok((user.id, limit(&self.folders)?.or(access.folders.clone())))
    }
}

impl Accounts {
    pub fn create_key(&self, access: &Access, key: &NewKey) -> Result<Secret> {
        let secret = Secret::generate(PREFIX)?;
        self.state.write(|transaction| {
            let (user, folders) = key.check(transaction, access)?;
            let taken =
                transaction.prepare("SELECT 1 FROM keys WHERE name = ? AND revoked IS NULL")?.exists([&key.name])?;
            ensure!(!taken, "a key called {:?} exists; choose another name, or revoke that one first", key.name);
            let created = now().as_second();
            transaction.execute(
                "INSERT INTO keys (name, hash, user, scope, folders, created, expires) VALUES (?, ?, ?, ?, ?, ?, ?)",
                (
                    &key.name,
                    secret.hash(),
                    user,
                    key.scope.name(),
                    Json(folders),
                    created,
                    key.lifetime_s.map(|life| created + life),
                ),
            )?;
            Ok(())
        })?;
        Ok(secret)
    }

    /// The keys that are not revoked: the caller's own, or everyone's for an administrator.
    pub fn keys(&self, access: &Access) -> Result<Vec<Key>> {
        let recent = self.recent_uses.lock().clone();
        self.state.read(|connection| {
            let mut statement = connection.prepare(
                "SELECT keys.id, name, email, scope, keys.folders, created, expires, last_used FROM keys JOIN users ON users.id = user
                 WHERE revoked IS NULL AND (user = ? OR ?) ORDER BY name",
            )?;
            let keys = statement.query_map((access.user, access.scope == Scope::Admin), |row| {
                let id = row.get(0)?;
                Ok(Key {
                    id,
                    name: row.get(1)?,
                    user: row.get(2)?,
                    scope: row.get(3)?,
                    folders: row.get::<_, Json<_>>(4)?.0,
                    created: at(row.get(5)?),
                    expires: row.get::<_, Option<i64>>(6)?.map(at),
                    last_used: recent.get(&id).copied().or(row.get(7)?).map(at),
                })
            })?;
            Ok(keys.collect::<Result<_, _>>()?)
        })
    }

    pub fn revoke_key(&self, access: &Access, name: &str) -> Result<()> {
        self.state.write(|transaction| {
            let revoked = transaction.execute(
                "UPDATE keys SET revoked = ? WHERE name = ? AND revoked IS NULL AND (user = ? OR ?)",
                (now().as_second(), name, access.user, access.scope == Scope::Admin),
            )?;
            let links = transaction.execute(
                "DELETE FROM pairings WHERE name = ? AND (user = ? OR ?)",
                (name, access.user, access.scope == Scope::Admin),
            )?;
            ensure!(revoked + links > 0, "no key is called {name:?}; `alexandria key list` shows them");
            Ok(())
        })
    }

    /// Whether a key was ever made.
    pub fn has_had_keys(&self) -> Result<bool> {
        self.state.read(|connection| Ok(connection.prepare("SELECT 1 FROM keys")?.exists([])?))
    }

    /// Asks the database each time, so that revoking, and limiting a user, take effect on the next request.
    pub fn authenticate(&self, presented: &str) -> Result<Result<Access, KeyRefusal>> {
        let now = now().as_second();
        let found = self.state.read(|connection| {
            let mut statement = connection.prepare_cached(
                "SELECT keys.id, name, scope, keys.folders, expires, revoked, user, admin, users.folders, replacing
                 FROM keys LEFT JOIN users ON users.id = user WHERE hash = ?",
            )?;
            let found = statement.query_row([Secret::hash_of(presented)], |row| {
                let (None::<i64>, Some(user)) = (row.get(5)?, row.get(6)?) else { return Ok(Err(KeyRefusal::Revoked)) };
                if row.get::<_, Option<i64>>(4)?.is_some_and(|expires| expires <= now) {
                    return Ok(Err(KeyRefusal::Expired));
                }
                if row.get(9)? {
                    self.taking_over.lock().insert(row.get(0)?);
                }
                let folders = narrowest(row.get::<_, Json<_>>(3)?.0, row.get::<_, Json<_>>(8)?.0);
                let scope = row.get::<_, Scope>(2)?.min(users::widest_scope(row.get(7)?, &folders));
                Ok(Ok(Access { user, key: Some(row.get(0)?), name: row.get(1)?, scope, folders }))
            });
            Ok(found.optional()?.unwrap_or(Err(KeyRefusal::Unknown)))
        })?;
        if let Ok(Access { key: Some(key), .. }) = found {
            self.recent_uses.lock().insert(key, now);
        }
        Ok(found)
    }

    /// Saves the times of last use gathered since the previous call.
    pub fn save_recent_uses(&self) -> Result<()> {
        let uses = self.recent_uses.lock().clone();
        if uses.is_empty() {
            return Ok(());
        }
        self.state.write(|transaction| {
            let mut statement = transaction.prepare("UPDATE keys SET last_used = ?2 WHERE id = ?1")?;
            Ok(uses.iter().try_for_each(|used| statement.execute(used).map(drop))?)
        })?;
        self.recent_uses.lock().retain(|key, time| uses.get(key) != Some(time));
        Ok(())
    }
}
