//! One-time links that another machine exchanges for a key.

use anyhow::Result;
use foundation::access::{Access, limit};
use foundation::clock::now;
use foundation::secret::Secret;
use rusqlite::{Connection, OptionalExtension};

use super::keys::{PREFIX, is_name_taken};
use super::{Accounts, NewKey};
use crate::state::Json;

pub const PAIRING_MINUTES: i64 = 10;

impl Accounts {
    /// The link's token, and whether its key will replace another. The user's unused link of that name ends.
    pub fn begin_pairing(&self, access: &Access, key: &NewKey) -> Result<(Secret, bool)> {
        let (token, now) = (Secret::generate("")?, now().as_second());
        let replacing = self.state.write(|transaction| {
            let (user, folders) = key.check(transaction, access)?;
            transaction.execute("DELETE FROM pairings WHERE expires <= ?", [now])?;
            let expires = now + PAIRING_MINUTES * 60;
            transaction.execute(
                "REPLACE INTO pairings VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                (
                    &key.name,
                    token.hash(),
                    user,
                    key.scope.name(),
                    Json(folders),
                    key.lifetime_s,
                    expires,
                    Json(limit(&key.read_folders)?),
                ),
            )?;
            is_name_taken(transaction, user, &key.name)
        })?;
        Ok((token, replacing))
    }

    /// The new key's name and secret; `None` for a link that is used, expired or unknown.
    pub fn redeem_pairing(&self, token: &str) -> Result<Option<(String, Secret)>> {
        let (hash, now) = (Secret::hash_of(token), now().as_second());
        let find = |connection: &Connection| -> Result<Option<(String, i64)>> {
            let sql = "SELECT name, user FROM pairings WHERE hash = ? AND expires > ?";
            Ok(connection.query_row(sql, (hash, now), |row| row.try_into()).optional()?)
        };
        // A stranger's guess never takes the writer's turn.
        if self.state.read(find)?.is_none() {
            return Ok(None);
        }
        let key = Secret::generate(PREFIX)?;
        self.state.write(|transaction| {
            let Some((name, user)) = find(transaction)? else { return Ok(None) };
            transaction.execute(
                "INSERT INTO keys (name, hash, user, scope, folders, read_folders, created, expires, replacing)
                 SELECT name, ?2, user, scope, folders, read_folders, ?3, ?3 + lifetime, ?4 FROM pairings WHERE hash = ?1",
                (hash, key.hash(), now, is_name_taken(transaction, user, &name)?),
            )?;
            transaction.execute("DELETE FROM pairings WHERE hash = ?", [hash])?;
            Ok(Some((name, key)))
        })
    }

    /// Whether this is the first use of a key that replaces another. It touches no disk.
    pub fn is_taking_over(&self, key: i64) -> bool {
        self.taking_over.lock().contains(&key)
    }

    /// Revokes the keys that `key` replaces.
    pub fn take_over(&self, key: i64) -> Result<()> {
        const PREDECESSORS: &str = "SELECT old.id FROM keys old JOIN keys new USING (name, user)
                                    WHERE new.id = ?1 AND old.id < new.id AND old.revoked IS NULL";
        self.state.write(|transaction| {
            // A folder-limited key sees only its own todos, so they pass to a successor with the same folders.
            let alike = format!("{PREDECESSORS} AND old.folders IS new.folders");
            transaction.execute(&format!("UPDATE todos SET key = ?1 WHERE key IN ({alike})"), [key])?;
            let revoke = format!("UPDATE keys SET revoked = ?2 WHERE id IN ({PREDECESSORS})");
            transaction.execute(&revoke, (key, now().as_second()))?;
            Ok(transaction.execute("UPDATE keys SET replacing = 0 WHERE id = ?", [key])?)
        })?;
        self.taking_over.lock().remove(&key);
        Ok(())
    }
}
