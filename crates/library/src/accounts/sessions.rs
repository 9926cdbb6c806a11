//! Signing in and out, and changing a password. A session is a secret in a cookie, of which only the hash is stored.

use std::net::IpAddr;
use std::time::Instant;

use anyhow::{Result, bail, ensure};
use foundation::access::{Access, Scope};
use foundation::clock::now;
use foundation::secret::Secret;
use rusqlite::{Connection, OptionalExtension};
use tokio::sync::watch;

use super::{Accounts, Denial, passwords, users};

pub const SESSION_SECONDS: i64 = 30 * 86_400;

pub(super) fn begin(connection: &Connection, user: i64) -> Result<Secret> {
    let (secret, now) = (Secret::generate("")?, now().as_second());
    connection.execute("DELETE FROM sessions WHERE expires <= ?", [now])?;
    connection.execute("INSERT INTO sessions VALUES (?, ?, ?)", (secret.hash(), user, now + SESSION_SECONDS))?;
    Ok(secret)
}

/// The user's id and password hash.
fn credentials(connection: &Connection, email: &str) -> Result<Option<(i64, String)>> {
    let sql = "SELECT id, password_hash FROM users WHERE email = ? AND password_hash NOTNULL";
    Ok(connection.query_row(sql, [email], |row| row.try_into()).optional()?)
}

impl Accounts {
    /// Runs `write` for the user if the password is theirs, and still is by then.
    fn with_password<T>(
        &self,
        email: &str,
        password: &str,
        from: IpAddr,
        write: impl FnOnce(&Connection, i64) -> Result<T>,
    ) -> Result<T> {
        let email = email.trim().to_lowercase();
        self.throttle.lock().attempt(&email, from, Instant::now())?;
        let known = self.state.read(|connection| credentials(connection, &email))?;
        let right = passwords::verify(password, known.as_ref().map(|(_, hash)| hash.as_str()));
        let Some(known) = known.filter(|_| right) else {
            tracing::warn!(%from, "a wrong email or password was given");
            bail!(Denial::WrongPassword);
        };
        self.throttle.lock().forgive(&email, from);
        self.state.write(|transaction| {
            ensure!(credentials(transaction, &email)?.as_ref() == Some(&known), Denial::WrongPassword);
            write(transaction, known.0)
        })
    }

    pub fn sign_in(&self, email: &str, password: &str, from: IpAddr) -> Result<Secret> {
        self.with_password(email, password, from, begin)
    }

    /// Ends every session of the caller's but this one.
    pub fn change_password(
        &self,
        access: &Access,
        session: &str,
        current: &str,
        new: &str,
        from: IpAddr,
    ) -> Result<()> {
        let (hash, kept) = (passwords::hash(new)?, Some(Secret::hash_of(session)));
        self.with_password(&access.name, current, from, |connection, user| {
            passwords::store(connection, user, &hash, kept)
        })?;
        self.session_ended.send_replace(());
        Ok(())
    }

    /// Without the old one.
    pub fn set_password(&self, access: &Access, email: &str, password: &str) -> Result<()> {
        access.require(Scope::Admin)?;
        let hash = passwords::hash(password)?;
        self.state.write(|transaction| {
            let user = users::to_manage(transaction, access, email)?;
            passwords::store(transaction, user.id, &hash, None)
        })?;
        self.after_new_password();
        Ok(())
    }

    /// Whoever was locked out gets in with the new password at once.
    pub(super) fn after_new_password(&self) {
        self.throttle.lock().clear();
        self.session_ended.send_replace(());
    }

    /// Asks the database each time, so that a new limit holds from the next request.
    pub fn resume(&self, session: &str) -> Result<Option<Access>> {
        self.state.read(|connection| {
            let mut statement =
                connection.prepare_cached("SELECT user FROM sessions WHERE hash = ? AND expires > ?")?;
            let user =
                statement.query_row((Secret::hash_of(session), now().as_second()), |row| row.get(0)).optional()?;
            user.map(|user| Ok(users::by_id(connection, user)?.access())).transpose()
        })
    }

    pub fn sign_out(&self, session: &str) -> Result<()> {
        self.state.write(|transaction| {
            Ok(transaction.execute("DELETE FROM sessions WHERE hash = ?", [Secret::hash_of(session)])?)
        })?;
        self.session_ended.send_replace(());
        Ok(())
    }

    /// Changes whenever anyone's session may have ended.
    pub fn watch_sessions(&self) -> watch::Receiver<()> {
        self.session_ended.subscribe()
    }

    /// Whether anyone can sign in yet.
    pub fn has_passwords(&self) -> Result<bool> {
        self.state
            .read(|connection| Ok(connection.prepare("SELECT 1 FROM users WHERE password_hash NOTNULL")?.exists([])?))
    }
}
