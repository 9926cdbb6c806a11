//! Who is calling, and what may they touch?

use anyhow::{Result, ensure};
use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use crate::conversations::Keeper;
use crate::paths::DocPath;
use crate::refusal;

/// The user who exists from the first run, and cannot be removed.
pub const OWNER: i64 = 1;

/// Each scope includes the ones before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    /// Search and read
    Read,
    /// Also change todos and notes
    Write,
    /// As write, and never limited to folders; no key manages keys or people
    Admin,
}

impl Scope {
    pub fn name(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Admin => "admin",
        }
    }
}

impl rusqlite::types::FromSql for Scope {
    fn column_result(value: rusqlite::types::ValueRef<'_>) -> rusqlite::types::FromSqlResult<Self> {
        Self::from_str(value.as_str()?, false).map_err(|_| rusqlite::types::FromSqlError::InvalidType)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Caller {
    /// Signed in to the pages.
    Person,
    /// An agent or a program, by the id of its key.
    Key(i64),
    /// Whoever can open the data folder: the command line, and the daemon itself.
    Operator,
}

impl Caller {
    /// For the columns that say which key did something.
    pub fn key_id(self) -> Option<i64> {
        match self {
            Self::Key(id) => Some(id),
            Self::Person | Self::Operator => None,
        }
    }
}

/// An authenticated caller.
#[derive(Clone, Debug)]
pub struct Access {
    pub caller: Caller,
    pub user: i64,
    /// The key's name or the person's email, for the record.
    pub name: String,
    pub scope: Scope,
    /// Whose conversations are the caller's own.
    pub keeper: Keeper,
    own_folders: Option<Vec<DocPath>>,
    /// Those, and the ones that may only be read.
    folders: Option<Vec<DocPath>>,
}

/// The person on whose behalf a caller acts.
pub struct Person<'a> {
    pub id: i64,
    /// The owner may have none.
    pub email: Option<&'a str>,
}

impl Access {
    /// For the accounts, once they have checked a key or a session.
    pub fn granted(caller: Caller, person: Person, name: String, scope: Scope, folders: Option<Vec<DocPath>>) -> Self {
        let keeper = match person.id {
            OWNER => Keeper::Owner,
            _ => Keeper::with_email(person.email.unwrap_or_default()),
        };
        Self { caller, user: person.id, name, scope, keeper, own_folders: folders.clone(), folders }
    }

    pub fn also_reading(self, further: Vec<DocPath>) -> Self {
        Self { folders: self.folders.map(|folders| outermost([folders, further].concat())), ..self }
    }

    pub fn operator() -> Self {
        Self::granted(Caller::Operator, Person { id: OWNER, email: None }, "command line".into(), Scope::Admin, None)
    }

    /// Where the caller reads; `None` for the whole corpus. No folder lies within another.
    pub fn folders(&self) -> Option<&[DocPath]> {
        self.folders.as_deref()
    }

    /// The same without the folders that are only shared with them.
    pub fn own_folders(&self) -> Option<&[DocPath]> {
        self.own_folders.as_deref()
    }

    pub fn sees(&self, path: &DocPath) -> bool {
        self.reaches(self.folders(), path)
    }

    /// Whether they see it, and not merely because it is shared with them.
    pub fn owns(&self, path: &DocPath) -> bool {
        self.reaches(self.own_folders(), path)
    }

    fn reaches(&self, limit: Option<&[DocPath]>, path: &DocPath) -> bool {
        let is_in = |limit: Option<&[DocPath]>| limit.is_none_or(|folders| path.is_in_any(folders));
        let is_own = |keeper| self.caller == Caller::Operator || (keeper == self.keeper && is_in(self.own_folders()));
        is_in(limit) && Keeper::of(path).is_none_or(is_own)
    }

    /// The parts of `folder` that are within the caller's folders. Others' conversations may lie in them.
    pub fn parts_of(&self, folder: &DocPath) -> Vec<DocPath> {
        narrowest(self.folders.clone(), Some(vec![folder.clone()])).unwrap_or_default()
    }

    /// The same of their own folders.
    pub fn own_parts_of(&self, folder: &DocPath) -> Vec<DocPath> {
        narrowest(self.own_folders.clone(), Some(vec![folder.clone()])).unwrap_or_default()
    }

    pub fn require(&self, scope: Scope) -> Result<()> {
        ensure!(
            self.scope >= scope,
            refusal!(Forbidden, "this needs the {} scope, and {:?} has {}", scope.name(), self.name, self.scope.name())
        );
        Ok(())
    }
}

/// What two folder limits both allow.
pub fn narrowest(one: Option<Vec<DocPath>>, other: Option<Vec<DocPath>>) -> Option<Vec<DocPath>> {
    let folders = match (one, other) {
        (Some(one), Some(other)) => {
            let from_one = one.iter().filter(|folder| folder.is_in_any(&other));
            from_one.chain(other.iter().filter(|folder| folder.is_in_any(&one))).cloned().collect()
        }
        (one, other) => one.or(other)?,
    };
    Some(outermost(folders))
}

/// Sorted, and without those that lie within another.
fn outermost(mut folders: Vec<DocPath>) -> Vec<DocPath> {
    folders.sort_by_key(|folder| folder.components().count());
    let mut outermost: Vec<DocPath> = Vec::new();
    for folder in folders {
        if !folder.is_in_any(&outermost) {
            outermost.push(folder);
        }
    }
    outermost.sort();
    outermost
}

/// A limit as it was asked for: no folder means no limit.
pub fn limit(folders: &[DocPath]) -> Result<Option<Vec<DocPath>>> {
    ensure!(
        !folders.iter().any(DocPath::is_root),
        refusal!(Invalid, "a folder limit is empty; name a folder, or give no limit")
    );
    Ok(narrowest((!folders.is_empty()).then(|| folders.to_vec()), None))
}
