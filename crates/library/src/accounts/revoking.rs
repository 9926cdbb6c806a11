//! Ends a key, and the unused link that would give its user another of that name.

use anyhow::{Result, bail};
use foundation::access::{Access, Scope};
use foundation::clock::now;
use foundation::refusal;
use foundation::shell::quote;
use rusqlite::{Connection, OptionalExtension};

use super::keys::HANDLE;
use super::{Accounts, users};

/// The same for a key that is revoked already, and for someone else's.
#[derive(Debug, thiserror::Error)]
#[error("there is no such key; it may have been revoked already")]
pub struct NoSuchKey;

fn end_link(connection: &Connection, user: i64, name: &str) -> Result<()> {
    connection.execute("DELETE FROM pairings WHERE user = ? AND name = ?", (user, name))?;
    Ok(())
}

/// The people who have a key or a live link of this name.
fn holders(connection: &Connection, name: &str) -> Result<Vec<users::User>> {
    let mut statement = connection.prepare(
        "SELECT user FROM keys WHERE name = ?1 AND revoked IS NULL
         UNION SELECT user FROM pairings WHERE name = ?1 AND expires > ?2
         ORDER BY user",
    )?;
    let ids = statement.query_map((name, now().as_second()), |row| row.get(0))?;
    ids.map(|id| users::by_id(connection, id?)).collect()
}

impl Accounts {
    /// Revokes the one key that was listed with this handle: the caller's own, or anyone's for an administrator.
    pub fn revoke_key(&self, access: &Access, handle: &str) -> Result<()> {
        self.state.write(|transaction| {
            let sql = format!(
                "UPDATE keys SET revoked = ? WHERE {HANDLE} = ? AND revoked IS NULL AND (user = ? OR ?)
                 RETURNING user, name"
            );
            let arguments = (now().as_second(), handle, access.user, access.scope == Scope::Admin);
            let revoked: Option<(i64, String)> =
                transaction.query_row(&sql, arguments, |row| row.try_into()).optional()?;
            let (user, name) = revoked.ok_or(NoSuchKey)?;
            end_link(transaction, user, &name)
        })
    }

    /// Revokes one person's keys of this name. `user` says whose, and is needed when several people use the name.
    pub fn revoke_key_by_name(&self, access: &Access, name: &str, user: Option<&str>) -> Result<()> {
        access.require(Scope::Admin)?;
        self.state.write(|transaction| {
            let mut holders = holders(transaction, name)?;
            if let Some(label) = user {
                let named = users::by_label(transaction, label)?;
                holders.retain(|holder| holder.id == named.id);
            }
            let holder = match (holders.as_slice(), user) {
                ([only], _) => only,
                ([], None) => bail!(refusal!(NotFound, "no key is called {name:?}; `alexandria key list` shows them")),
                ([], Some(label)) => {
                    bail!(refusal!(NotFound, "{label} has no key called {name:?}; `alexandria key list` shows them"))
                }
                (several, _) => {
                    let command = |holder: &users::User| {
                        format!("\n  alexandria key revoke {} --user {}", quote(name), quote(holder.label()))
                    };
                    let commands: String = several.iter().map(command).collect();
                    bail!(refusal!(
                        Invalid,
                        "several people have a key called {name:?}, so none was revoked; choose one:{commands}"
                    ))
                }
            };
            transaction.execute(
                "UPDATE keys SET revoked = ? WHERE user = ? AND name = ? AND revoked IS NULL",
                (now().as_second(), holder.id, name),
            )?;
            end_link(transaction, holder.id, name)
        })
    }
}
