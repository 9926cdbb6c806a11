//! Passwords, stored as Argon2id hashes.

use anyhow::{Result, anyhow, ensure};
use argon2::Argon2;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use rusqlite::Connection;
use unicode_normalization::UnicodeNormalization;

use crate::state::change_time;

pub const PASSWORD_LENGTHS: std::ops::RangeInclusive<usize> = 8..=256;

/// Why a person is turned away, so that a page can say it in their language.
#[derive(Debug, thiserror::Error)]
pub enum Denial {
    #[error("the email or the password is wrong")]
    WrongPassword,
    #[error("too many attempts; try again in {0} seconds")]
    Wait(u64),
    #[error("a password is {} to {} characters long", PASSWORD_LENGTHS.start(), PASSWORD_LENGTHS.end())]
    PasswordLength,
    #[error("this link was used, replaced or has expired; ask for another")]
    StaleInvitation,
}

/// Keyboards differ in how they compose accents.
fn normal(password: &str) -> String {
    password.nfkc().take(PASSWORD_LENGTHS.end() + 1).collect()
}

pub(super) fn hash(password: &str) -> Result<String> {
    let password = normal(password);
    ensure!(PASSWORD_LENGTHS.contains(&password.chars().count()), Denial::PasswordLength);
    let hashed = Argon2::default().hash_password(password.as_bytes());
    Ok(hashed.map_err(|cause| anyhow!("cannot hash the password: {cause}"))?.to_string())
}

/// Takes as long without a hash as with one, so that the time does not tell who has an account.
pub(super) fn verify(password: &str, stored: Option<&str>) -> bool {
    let password = normal(password);
    let Some(stored) = stored else {
        let _ = std::hint::black_box(Argon2::default().hash_password(password.as_bytes()));
        return false;
    };
    Argon2::default().verify_password(password.as_bytes(), stored).is_ok()
}

/// Also ends the user's invitation, and every session but `kept`.
pub(super) fn store(connection: &Connection, user: i64, hash: &str, kept: Option<[u8; 32]>) -> Result<()> {
    connection.execute(
        "UPDATE users SET password_hash = ?, password_changed = max(?, password_changed + 1) WHERE id = ?",
        (hash, change_time(), user),
    )?;
    connection.execute("DELETE FROM sessions WHERE user = ? AND hash IS NOT ?", (user, kept))?;
    connection.execute("DELETE FROM invitations WHERE user = ?", [user])?;
    Ok(())
}
