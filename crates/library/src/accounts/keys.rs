//! API keys.

use anyhow::{Context, Result, bail, ensure};
use foundation::access::{Access, Caller, Person, Scope, limit, narrowest};
use foundation::clock::{at, now};
use foundation::paths::DocPath;
use foundation::refusal;
use foundation::secret::Secret;
use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, Row};
use serde::{Deserialize, Serialize};

use super::{Accounts, users};
use crate::state::Json;

pub(super) const PREFIX: &str = "alx_";
/// In characters.
const LONGEST_NAME: usize = 64;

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
    /// Let a limited key read this folder too, but not write there (may be repeated)
    #[arg(long = "read-folder", value_name = "PATH")]
    #[serde(default)]
    pub read_folders: Vec<DocPath>,
    /// Whose key it is [default: the owner]
    #[arg(long, value_name = "EMAIL")]
    pub user: Option<String>,
    /// How long it lasts, such as 12h, 90d or 1y [default: for ever]
    #[arg(long = "expires", value_name = "TIME", value_parser = parse_lifetime)]
    pub lifetime_s: Option<i64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Key {
    /// Counts everyone's keys, so it is for the command line alone.
    pub id: i64,
    /// Stands for this very key in a page, and tells nothing of any other.
    pub handle: String,
    pub name: String,
    pub user: Option<String>,
    /// What it may do today, within its user's role.
    pub scope: Scope,
    /// What it sees today, within its user's folders. `None` is everything, and an empty list nothing.
    pub folders: Option<Vec<DocPath>>,
    /// Further folders that it may only read.
    #[serde(default)]
    pub read_folders: Vec<DocPath>,
    /// Whether it was given folders of its own. If not, it has its user's, whatever they become.
    pub has_own_limit: bool,
    pub created: Timestamp,
    pub expires: Option<Timestamp>,
    pub last_used: Option<Timestamp>,
}

/// A key's handle, in SQL: the start of its hash.
pub(super) const HANDLE: &str = "lower(hex(substr(hash, 1, 12)))";

/// What a key may really do: no more than it was given, and no more than its user may.
struct Reach {
    scope: Scope,
    folders: Option<Vec<DocPath>>,
    read_folders: Vec<DocPath>,
}

impl Reach {
    const COLUMNS: &str = "scope, keys.folders AS key_folders, read_folders, admin, users.folders AS user_folders";

    fn read(row: &Row) -> rusqlite::Result<Self> {
        let Json(key_folders) = row.get("key_folders")?;
        let Json(user_folders): Json<Option<Vec<DocPath>>> = row.get("user_folders")?;
        let Json(read_folders): Json<Option<Vec<DocPath>>> = row.get("read_folders")?;
        let read_folders = narrowest(Some(read_folders.unwrap_or_default()), user_folders.clone()).unwrap_or_default();
        let folders = narrowest(key_folders, user_folders);
        let given_scope: Scope = row.get("scope")?;
        let scope = given_scope.min(users::widest_scope(row.get("admin")?, &folders));
        Ok(Self { scope, folders, read_folders })
    }
}

/// Whether `user` has a key of this name that is not revoked. Other people's names do not count.
pub(super) fn is_name_taken(connection: &Connection, user: i64, name: &str) -> Result<bool> {
    let mut statement = connection.prepare("SELECT 1 FROM keys WHERE user = ? AND name = ? AND revoked IS NULL")?;
    Ok(statement.exists((user, name))?)
}

#[derive(Debug, thiserror::Error)]
#[error("a key called {0:?} exists; choose another name, or revoke that one first")]
pub struct NameTaken(String);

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
    let span = span.with_context(|| refusal!(Invalid, "{typed:?} is not a length of time such as 12h, 90d or 1y"))?;
    let start = now().to_zoned_datetime(jiff::tz::TimeZone::UTC);
    let end = start
        .checked_add(span)
        .ok()
        .with_context(|| refusal!(Invalid, "{typed:?} is too long; give a shorter time, or none"))?;
    Ok(end.timestamp().as_second() - start.timestamp().as_second())
}

impl NewKey {
    pub fn named(name: &str) -> Self {
        Self {
            name: name.into(),
            scope: Scope::Write,
            folders: Vec::new(),
            read_folders: Vec::new(),
            user: None,
            lifetime_s: None,
        }
    }

    pub fn named_folders(&self) -> Vec<DocPath> {
        [&self.folders[..], &self.read_folders].concat()
    }

    /// The key's user and its own folder limit. Nobody makes a key wider than their own access, or than its user's.
    pub(super) fn check(&self, connection: &Connection, access: &Access) -> Result<(i64, Option<Vec<DocPath>>)> {
        ensure!(!matches!(access.caller, Caller::Key(_)), refusal!(Forbidden, "only a person makes keys"));
        let name = &self.name;
        ensure!(
            (1..=LONGEST_NAME).contains(&name.chars().count())
                && name.trim() == name
                && !name.contains(char::is_control),
            refusal!(Invalid, "a key's name is 1 to {LONGEST_NAME} printable characters, with no space at either end")
        );
        let user = match &self.user {
            Some(label) => {
                access.require(Scope::Admin)?;
                users::by_label(connection, label)?
            }
            None => users::by_id(connection, access.user)?,
        };
        access.require(self.scope)?;
        let holder = user.access();
        ensure!(self.scope <= holder.scope, refusal!(Forbidden, "only an administrator can hold an admin key"));
        ensure!(
            self.scope < Scope::Admin || self.folders.is_empty(),
            refusal!(Invalid, "an admin key cannot be limited to folders; use the write scope")
        );
        ensure!(
            self.read_folders.is_empty() || !self.folders.is_empty(),
            refusal!(Invalid, "a key with no folder limit reads everything, so --read-folder needs --folder")
        );
        if let Some(folder) = self.named_folders().iter().find(|folder| !access.sees(folder) || !holder.sees(folder)) {
            bail!(refusal!(Forbidden, "{:?} is outside the folders that this user may read", folder.as_str()));
        }
        Ok((user.id, limit(&self.folders)?))
    }
}

impl Accounts {
    pub fn create_key(&self, access: &Access, key: &NewKey) -> Result<Secret> {
        let secret = Secret::generate(PREFIX)?;
        self.state.write(|transaction| {
            let (user, folders) = key.check(transaction, access)?;
            ensure!(!is_name_taken(transaction, user, &key.name)?, NameTaken(key.name.clone()));
            let created = now().as_second();
            transaction.execute(
                "INSERT INTO keys (name, hash, user, scope, folders, read_folders, created, expires)
                 VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                (
                    &key.name,
                    secret.hash(),
                    user,
                    key.scope.name(),
                    Json(folders),
                    Json(limit(&key.read_folders)?),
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
            let mut statement = connection.prepare(&format!(
                "SELECT keys.id, {HANDLE} AS handle, name, email, created, expires, last_used, {},
                        keys.folders NOTNULL AS has_own_limit
                 FROM keys JOIN users ON users.id = user
                 WHERE revoked IS NULL AND (user = ? OR ?) ORDER BY name, user, keys.id",
                Reach::COLUMNS
            ))?;
            let keys = statement.query_map((access.user, access.scope == Scope::Admin), |row| {
                let id = row.get("id")?;
                let Reach { scope, folders, read_folders } = Reach::read(row)?;
                Ok(Key {
                    id,
                    handle: row.get("handle")?,
                    name: row.get("name")?,
                    user: row.get("email")?,
                    scope,
                    folders,
                    read_folders,
                    has_own_limit: row.get("has_own_limit")?,
                    created: at(row.get("created")?),
                    expires: row.get::<_, Option<i64>>("expires")?.map(at),
                    last_used: recent.get(&id).copied().or(row.get("last_used")?).map(at),
                })
            })?;
            Ok(keys.collect::<Result<_, _>>()?)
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
            let mut statement = connection.prepare_cached(&format!(
                "SELECT keys.id, name, user, email, expires, revoked, replacing, {}
                 FROM keys LEFT JOIN users ON users.id = user WHERE hash = ?",
                Reach::COLUMNS
            ))?;
            let found = statement.query_row([Secret::hash_of(presented)], |row| {
                let revoked: Option<i64> = row.get("revoked")?;
                let (None, Some(user)) = (revoked, row.get("user")?) else { return Ok(Err(KeyRefusal::Revoked)) };
                let expires: Option<i64> = row.get("expires")?;
                if expires.is_some_and(|expires| expires <= now) {
                    return Ok(Err(KeyRefusal::Expired));
                }
                let id = row.get("id")?;
                if row.get("replacing")? {
                    self.taking_over.lock().insert(id);
                }
                let Reach { scope, folders, read_folders } = Reach::read(row)?;
                let person = Person { id: user, email: row.get_ref("email")?.as_str_or_null()? };
                Ok(Ok(Access::granted(Caller::Key(id), person, row.get("name")?, scope, folders)
                    .also_reading(read_folders)))
            });
            Ok(found.optional()?.unwrap_or(Err(KeyRefusal::Unknown)))
        })?;
        if let Ok(Access { caller: Caller::Key(key), .. }) = found {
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
            for (key, time) in &uses {
                statement.execute((key, time))?;
            }
            Ok(())
        })?;
        self.recent_uses.lock().retain(|key, time| uses.get(key) != Some(time));
        Ok(())
    }
}
