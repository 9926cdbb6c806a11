//! One-time links with which a person chooses their password.

use anyhow::{Context, Result};
use foundation::access::{Access, Scope};
use foundation::clock::now;
use foundation::secret::Secret;
use rusqlite::{Connection, OptionalExtension};

use super::{Accounts, Denial, passwords, sessions, users};

pub const INVITATION_DAYS: i64 = 7;

/// The user's id and email.
fn invited(connection: &Connection, token: &str) -> Result<(i64, String)> {
    let sql = "SELECT id, email FROM invitations JOIN users ON id = user WHERE hash = ? AND expires > ?";
    let found = connection.query_row(sql, (Secret::hash_of(token), now().as_second()), |row| row.try_into());
    found.optional()?.context(Denial::StaleInvitation)
}

impl Accounts {
    /// Replaces their earlier invitation. Their password, if they have one, works until this is accepted.
    pub fn invite(&self, access: &Access, email: &str) -> Result<Secret> {
        access.require(Scope::Admin)?;
        let (secret, expires) = (Secret::generate("")?, now().as_second() + INVITATION_DAYS * 86_400);
        self.state.write(|transaction| {
            let user = users::to_manage(transaction, access, email)?;
            Ok(transaction.execute("REPLACE INTO invitations VALUES (?, ?, ?)", (user.id, secret.hash(), expires))?)
        })?;
        Ok(secret)
    }

    /// Whom an invitation is for. It stays unused, since messaging apps open links to preview them.
    pub fn invitee(&self, token: &str) -> Result<String> {
        Ok(self.state.read(|connection| invited(connection, token))?.1)
    }

    /// Sets the password, and returns a new session.
    pub fn accept_invitation(&self, token: &str, password: &str) -> Result<Secret> {
        self.invitee(token)?;
        let hash = passwords::hash(password)?;
        let session = self.state.write(|transaction| {
            let (user, _) = invited(transaction, token)?;
            passwords::store(transaction, user, &hash, None)?;
            sessions::begin(transaction, user)
        })?;
        self.after_new_password();
        Ok(session)
    }
}
