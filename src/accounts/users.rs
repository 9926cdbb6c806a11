//! The people who hold keys and sign in.

use anyhow::{Context, Result, ensure};
use rusqlite::{Connection, OptionalExtension, Row};
use serde::{Deserialize, Serialize};

use super::access::limit;
use super::{Access, Accounts, Scope};
use crate::paths::DocPath;
use crate::state::Json;

/// The owner exists from the first run, and cannot be removed.
pub const OWNER: i64 = 1;
const SELECT: &str = "SELECT id, email, admin, folders, password_hash IS NOT NULL FROM users";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct User {
    pub id: i64,
    /// The owner has none until invited.
    pub email: Option<String>,
    pub admin: bool,
    pub folders: Option<Vec<DocPath>>,
    pub has_password: bool,
}

/// An administrator sees everyone's activity, so a folder limit rules that scope out.
pub(super) fn widest_scope(admin: bool, folders: &Option<Vec<DocPath>>) -> Scope {
    if admin && folders.is_none() { Scope::Admin } else { Scope::Write }
}

impl User {
    fn read(row: &Row) -> rusqlite::Result<Self> {
        let folders = row.get::<_, Json<_>>(3)?.0;
        Ok(Self { id: row.get(0)?, email: row.get(1)?, admin: row.get(2)?, folders, has_password: row.get(4)? })
    }

    /// All that this person may do.
    pub(super) fn access(&self) -> Access {
        let name = self.email.clone().unwrap_or_else(|| "owner".into());
        Access {
            user: self.id,
            key: None,
            name,
            scope: widest_scope(self.admin, &self.folders),
            folders: self.folders.clone(),
        }
    }
}

pub(super) fn normal_email(typed: &str) -> Result<String> {
    let email = typed.trim().to_lowercase();
    let plausible = email.split_once('@').is_some_and(|(name, host)| !name.is_empty() && !host.is_empty());
    let clean = email.len() <= 254 && !email.contains(|c: char| c.is_control() || c.is_whitespace());
    ensure!(plausible && clean, "{typed:?} is not an email address");
    Ok(email)
}

pub(super) fn by_id(connection: &Connection, id: i64) -> Result<User> {
    let user = connection.prepare_cached(&format!("{SELECT} WHERE id = ?"))?.query_row([id], User::read).optional()?;
    user.context("this user was removed")
}

pub(super) fn by_email(connection: &Connection, email: &str) -> Result<User> {
    let user =
        connection.query_row(&format!("{SELECT} WHERE email = ?"), [normal_email(email)?], User::read).optional()?;
    user.with_context(|| format!("there is no user {email:?}; add one with `alexandria user add`"))
}

impl Accounts {
    pub fn add_user(&self, access: &Access, email: &str, admin: bool, folders: &[DocPath]) -> Result<User> {
        access.require(Scope::Admin)?;
        ensure!(!admin || folders.is_empty(), "an administrator cannot be limited to folders");
        let (email, folders) = (normal_email(email)?, limit(folders)?);
        self.state.write(|transaction| {
            let sql = "INSERT INTO users (email, admin, folders) VALUES (?, ?, ?) ON CONFLICT DO NOTHING";
            ensure!(transaction.execute(sql, (&email, admin, Json(folders)))? == 1, "the user {email} exists already");
            by_email(transaction, &email)
        })
    }

    pub fn users(&self, access: &Access) -> Result<Vec<User>> {
        access.require(Scope::Admin)?;
        self.state.read(|connection| {
            Ok(connection
                .prepare(&format!("{SELECT} ORDER BY id"))?
                .query_map([], User::read)?
                .collect::<Result<_, _>>()?)
        })
    }

    /// Also revokes their keys.
    pub fn remove_user(&self, access: &Access, email: &str) -> Result<()> {
        access.require(Scope::Admin)?;
        self.state.write(|transaction| {
            let user = by_email(transaction, email)?;
            ensure!(user.id != OWNER, "the owner cannot be removed");
            transaction
                .execute("UPDATE keys SET revoked = unixepoch() WHERE user = ? AND revoked IS NULL", [user.id])?;
            transaction.execute("DELETE FROM users WHERE id = ?", [user.id])?;
            Ok(())
        })
    }
}
