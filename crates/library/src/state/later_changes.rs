//! What has this machine learnt since a backup that the backup must not undo? Revoked keys, removed people, new
//! passwords and narrower access.

use foundation::paths::DocPath;
use rusqlite::{Connection, OptionalExtension, Result, Row};

use super::columns::{Json, change_time};

/// The owner's row is the first in every database, whatever their email.
const OWNER: i64 = 1;

/// The people, by email, who differ from the backup after a restore.
#[derive(Default)]
pub struct KeptChanges {
    /// Removed since; they come back without a password.
    pub locked_out: Vec<String>,
    pub later_password: Vec<String>,
    pub later_access: Vec<String>,
}

struct RevokedKey {
    hash: Vec<u8>,
    name: String,
    created: i64,
    revoked: i64,
}

#[derive(Clone)]
struct Password {
    hash: Option<String>,
    changed: i64,
}

#[derive(Clone)]
struct Rights {
    admin: bool,
    folders: Option<Vec<DocPath>>,
    changed: i64,
}

/// A person of the backup.
struct Person {
    id: i64,
    email: String,
    was_removed: bool,
    password_in_backup: Password,
    latest_password: Password,
    rights_in_backup: Rights,
    latest_rights: Rights,
}

pub(super) struct LaterChanges {
    revoked: Vec<RevokedKey>,
    people: Vec<Person>,
}

/// The columns that `Password::read` and `Rights::read` need. Copies of format 1 record no time of change.
fn user_columns(connection: &Connection) -> Result<&'static str> {
    if connection.column_exists(None, "users", "password_changed")? {
        Ok("password_hash, admin, folders, password_changed, access_changed")
    } else {
        Ok("password_hash, admin, folders, 0 AS password_changed, 0 AS access_changed")
    }
}

impl Password {
    fn read(row: &Row) -> Result<Self> {
        Ok(Self { hash: row.get("password_hash")?, changed: row.get("password_changed")? })
    }
}

impl Rights {
    fn read(row: &Row) -> Result<Self> {
        let Json(folders) = row.get("folders")?;
        Ok(Self { admin: row.get("admin")?, folders, changed: row.get("access_changed")? })
    }

    fn is_within(&self, other: &Self) -> bool {
        let folders_are_within = match (&self.folders, &other.folders) {
            (_, None) => true,
            (None, Some(_)) => false,
            (Some(own), Some(others)) => own.iter().all(|folder| folder.is_in_any(others)),
        };
        folders_are_within && (other.admin || !self.admin)
    }
}

impl LaterChanges {
    /// None yet, for the database that is being restored.
    pub fn since(restored: &Connection) -> Result<Self> {
        let sql = format!("SELECT id, email, {} FROM users WHERE email NOTNULL", user_columns(restored)?);
        let mut statement = restored.prepare(&sql)?;
        let people = statement.query_map([], |row| {
            let (password, rights) = (Password::read(row)?, Rights::read(row)?);
            Ok(Person {
                id: row.get("id")?,
                email: row.get("email")?,
                was_removed: false,
                password_in_backup: password.clone(),
                latest_password: password,
                rights_in_backup: rights.clone(),
                latest_rights: rights,
            })
        })?;
        Ok(Self { revoked: Vec::new(), people: people.collect::<Result<_>>()? })
    }

    /// Reads one of this machine's databases; give the oldest first. `is_after_backup` decides where neither side
    /// recorded when a change was made. What was read before a failure is kept.
    pub fn learn(&mut self, known: &Connection, is_after_backup: bool) -> Result<()> {
        let keys = self.learn_revocations(known);
        let people = self.people.iter_mut().try_for_each(|person| person.learn(known, is_after_backup));
        keys.and(people)
    }

    fn learn_revocations(&mut self, known: &Connection) -> Result<()> {
        let mut statement = known.prepare("SELECT hash, name, created, revoked FROM keys WHERE revoked NOTNULL")?;
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()? {
            let (hash, name, created, revoked) = row.try_into()?;
            self.revoked.push(RevokedKey { hash, name, created, revoked });
        }
        Ok(())
    }

    pub fn apply(self, restored: &Connection) -> Result<KeptChanges> {
        for key in self.revoked {
            // A key that the backup lacks gets a row too, in case a later restore would bring it back.
            restored.execute(
                "INSERT INTO keys (hash, name, scope, created, revoked) VALUES (?, ?, 'read', ?, ?)
                 ON CONFLICT (hash) DO UPDATE SET revoked = coalesce(revoked, excluded.revoked)",
                (key.hash, key.name, key.created, key.revoked),
            )?;
        }
        let mut kept = KeptChanges::default();
        for person in self.people {
            person.apply_password(restored, &mut kept)?;
            person.apply_rights(restored, &mut kept)?;
        }
        Ok(kept)
    }
}

impl Person {
    fn learn(&mut self, known: &Connection, is_after_backup: bool) -> Result<()> {
        let columns = user_columns(known)?;
        let read = |row: &Row| Ok((Password::read(row)?, Rights::read(row)?));
        let found = if self.id == OWNER {
            known.query_row(&format!("SELECT {columns} FROM users WHERE id = ?"), [OWNER], read)
        } else {
            known.query_row(&format!("SELECT {columns} FROM users WHERE email = ?"), [&self.email], read)
        };
        let Some((password, rights)) = found.optional()? else {
            // Ids are never reused, so one that `known` has given out and no longer holds is of a removed person.
            let sql = "SELECT 1 FROM sqlite_sequence WHERE name = 'users' AND seq >= ?1
                       AND NOT EXISTS (SELECT 1 FROM users WHERE id = ?1)";
            self.was_removed |= known.prepare(sql)?.exists([self.id])?;
            return Ok(());
        };
        let is_later = |changed: i64, latest: i64| changed > latest || (changed == latest && is_after_backup);
        // On a machine that was only just set up, the owner has never had a password.
        let was_never_set = self.id == OWNER && password.hash.is_none();
        if !was_never_set && is_later(password.changed, self.latest_password.changed) {
            self.latest_password = password;
        }
        if is_later(rights.changed, self.latest_rights.changed) {
            self.latest_rights = rights;
        }
        Ok(())
    }

    fn apply_password(&self, restored: &Connection, kept: &mut KeptChanges) -> Result<()> {
        let (password, concerned) = if self.was_removed {
            (Password { hash: None, changed: change_time() }, &mut kept.locked_out)
        } else {
            (self.latest_password.clone(), &mut kept.later_password)
        };
        if password.hash != self.password_in_backup.hash {
            concerned.push(self.email.clone());
        }
        let sql = "UPDATE users SET password_hash = ?, password_changed = ? WHERE id = ?";
        restored.execute(sql, (password.hash, password.changed, self.id))?;
        Ok(())
    }

    /// The backup's rights come back only if they give nothing that the latest do not.
    fn apply_rights(&self, restored: &Connection, kept: &mut KeptChanges) -> Result<()> {
        if self.rights_in_backup.is_within(&self.latest_rights) {
            return Ok(());
        }
        let Rights { admin, folders, changed } = &self.latest_rights;
        let sql = "UPDATE users SET admin = ?, folders = ?, access_changed = ? WHERE id = ?";
        restored.execute(sql, (admin, Json(folders), changed, self.id))?;
        kept.later_access.push(self.email.clone());
        Ok(())
    }
}
