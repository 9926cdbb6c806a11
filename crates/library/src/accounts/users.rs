//! The people who hold keys and sign in.

use anyhow::{Context, Result, ensure};
use foundation::access::{Access, Caller, OWNER, Person, Scope, limit};
use foundation::clock::now;
use foundation::paths::DocPath;
use foundation::refusal;
use rusqlite::{Connection, OptionalExtension, Row};
use serde::{Deserialize, Serialize};

use super::{Accounts, passwords};
use crate::state::{Json, change_time};

/// What the owner is called while they have no email.
pub const OWNER_LABEL: &str = "owner";
/// In bytes, as SMTP has it.
const LONGEST_EMAIL: usize = 254;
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

#[derive(Default)]
pub struct NewUser {
    pub email: String,
    pub admin: bool,
    /// Empty for no limit.
    pub folders: Vec<DocPath>,
    pub password: Option<String>,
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

    /// How lists and commands name this person.
    pub(super) fn label(&self) -> &str {
        self.email.as_deref().unwrap_or(OWNER_LABEL)
    }

    /// All that this person may do.
    pub(super) fn access(&self) -> Access {
        let scope = widest_scope(self.admin, &self.folders);
        let person = Person { id: self.id, email: self.email.as_deref() };
        Access::granted(Caller::Person, person, self.label().into(), scope, self.folders.clone())
    }
}

fn normal_email(typed: &str) -> Result<String> {
    let email = typed.trim().to_lowercase();
    let plausible = email.split_once('@').is_some_and(|(name, host)| !name.is_empty() && !host.is_empty());
    let clean = email.len() <= LONGEST_EMAIL && !email.contains(|c: char| c.is_control() || c.is_whitespace());
    ensure!(plausible && clean, refusal!(Invalid, "{typed:?} is not an email address"));
    Ok(email)
}

pub(super) fn by_id(connection: &Connection, id: i64) -> Result<User> {
    let user = connection.prepare_cached(&format!("{SELECT} WHERE id = ?"))?.query_row([id], User::read).optional()?;
    user.context(refusal!(NotFound, "this user was removed"))
}

fn by_email(connection: &Connection, email: &str) -> Result<User> {
    let user =
        connection.query_row(&format!("{SELECT} WHERE email = ?"), [normal_email(email)?], User::read).optional()?;
    user.with_context(|| refusal!(NotFound, "there is no user {email:?}; add one with `alexandria user add`"))
}

/// By their email, or by the word for the owner.
pub(super) fn by_label(connection: &Connection, label: &str) -> Result<User> {
    if label == OWNER_LABEL { by_id(connection, OWNER) } else { by_email(connection, label) }
}

/// A person whose password the caller may replace. The owner's is theirs and the command line's alone.
pub(super) fn to_manage(connection: &Connection, access: &Access, email: &str) -> Result<User> {
    let user = by_email(connection, email)?;
    ensure!(
        user.id != OWNER || access.user == OWNER,
        refusal!(Forbidden, "only the owner can replace the owner's password")
    );
    Ok(user)
}

fn limit_for(admin: bool, folders: &[DocPath]) -> Result<Json<Option<Vec<DocPath>>>> {
    ensure!(!admin || folders.is_empty(), refusal!(Invalid, "an administrator cannot be limited to folders"));
    limit(folders).map(Json)
}

impl Accounts {
    pub fn add_user(&self, access: &Access, user: &NewUser) -> Result<User> {
        access.require(Scope::Admin)?;
        let (email, folders) = (normal_email(&user.email)?, limit_for(user.admin, &user.folders)?);
        let hash = user.password.as_deref().map(passwords::hash).transpose()?;
        self.state.write(|transaction| {
            let added = transaction.execute(
                "INSERT INTO users (email, admin, folders, password_hash, password_changed, access_changed)
                 VALUES (?1, ?2, ?3, ?4, ?5, ?5) ON CONFLICT DO NOTHING",
                (&email, user.admin, folders, hash, change_time()),
            )?;
            ensure!(added == 1, refusal!(Conflict, "the user {email} exists already"));
            by_email(transaction, &email)
        })
    }

    pub fn has_user(&self, email: &str) -> Result<bool> {
        let email = normal_email(email)?;
        self.state.read(|connection| Ok(connection.prepare("SELECT 1 FROM users WHERE email = ?")?.exists([email])?))
    }

    /// Gives the owner this email to sign in with, in place of any earlier one.
    pub fn name_owner(&self, access: &Access, email: &str) -> Result<()> {
        ensure!(
            access.user == OWNER && !matches!(access.caller, Caller::Key(_)),
            refusal!(Forbidden, "only the owner can change the owner's email")
        );
        let email = normal_email(email)?;
        self.state.write(|transaction| {
            let named = transaction.execute("UPDATE OR IGNORE users SET email = ? WHERE id = ?", (&email, OWNER))?;
            ensure!(
                named == 1,
                refusal!(
                    Conflict,
                    "{email} is another user; choose another email, or first run `alexandria user remove {}`",
                    foundation::shell::quote(&email)
                )
            );
            Ok(())
        })
    }

    /// It holds from their next request, and for their keys. A key with a limit of its own stays within that too.
    pub fn limit_user(&self, access: &Access, email: &str, admin: bool, folders: &[DocPath]) -> Result<User> {
        access.require(Scope::Admin)?;
        let folders = limit_for(admin, folders)?;
        self.state.write(|transaction| {
            let user = by_email(transaction, email)?;
            ensure!(user.id != OWNER, refusal!(Forbidden, "the owner cannot be limited"));
            transaction.execute(
                "UPDATE users SET admin = ?, folders = ?, access_changed = max(?, access_changed + 1) WHERE id = ?",
                (admin, folders, change_time(), user.id),
            )?;
            by_id(transaction, user.id)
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

    /// Also revokes their keys. Their sessions and todos go with their row.
    pub fn remove_user(&self, access: &Access, email: &str) -> Result<()> {
        access.require(Scope::Admin)?;
        self.state.write(|transaction| {
            let user = by_email(transaction, email)?;
            ensure!(user.id != OWNER, refusal!(Forbidden, "the owner cannot be removed"));
            transaction.execute(
                "UPDATE keys SET revoked = ? WHERE user = ? AND revoked IS NULL",
                (now().as_second(), user.id),
            )?;
            transaction.execute("DELETE FROM users WHERE id = ?", [user.id])?;
            Ok(())
        })?;
        self.session_ended.send_replace(());
        Ok(())
    }
}
