use anyhow::{Result, ensure};
use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::OWNER;
use crate::paths::DocPath;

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
        ["read", "write", "admin"][self as usize]
    }
}

impl rusqlite::types::FromSql for Scope {
    fn column_result(value: rusqlite::types::ValueRef<'_>) -> rusqlite::types::FromSqlResult<Self> {
        Self::from_str(value.as_str()?, false).map_err(|_| rusqlite::types::FromSqlError::InvalidType)
    }
}

/// An authenticated caller. Only this module's neighbours make one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Access {
    pub user: i64,
    /// `None` for a person: signed in, or at the command line.
    pub key: Option<i64>,
    /// The key's name or the person's email, for the record.
    pub name: String,
    pub scope: Scope,
    pub(super) folders: Option<Vec<DocPath>>,
}

impl Access {
    /// Whoever can open the data folder.
    pub fn operator() -> Self {
        Self { user: OWNER, key: None, name: "command line".into(), scope: Scope::Admin, folders: None }
    }

    /// `None` for the whole corpus. No folder lies within another.
    pub fn folders(&self) -> Option<&[DocPath]> {
        self.folders.as_deref()
    }

    pub fn sees(&self, path: &DocPath) -> bool {
        self.folders().is_none_or(|folders| path.is_in_any(folders))
    }

    /// The parts of `folder` that this caller sees.
    pub fn parts_of(&self, folder: &DocPath) -> Vec<DocPath> {
        narrowest(self.folders.clone(), Some(vec![folder.clone()])).unwrap_or_default()
    }

    pub fn require(&self, scope: Scope) -> Result<()> {
        ensure!(
            self.scope >= scope,
            "this needs the {} scope, and {:?} has {}",
            scope.name(),
            self.name,
            self.scope.name()
        );
        Ok(())
    }
}

/// What two folder limits both allow.
pub(super) fn narrowest(one: Option<Vec<DocPath>>, other: Option<Vec<DocPath>>) -> Option<Vec<DocPath>> {
    let mut folders = match (one, other) {
        (Some(one), Some(other)) => {
            let from_one = one.iter().filter(|folder| folder.is_in_any(&other));
            from_one.chain(other.iter().filter(|folder| folder.is_in_any(&one))).cloned().collect()
        }
        (one, other) => one.or(other)?,
    };
    folders.sort_by_key(|folder| folder.components().count());
    let mut outermost: Vec<DocPath> = Vec::new();
    for folder in folders {
        if !folder.is_in_any(&outermost) {
            outermost.push(folder);
        }
    }
    outermost.sort();
    Some(outermost)
}

/// A limit as it was asked for: no folder means no limit.
pub(super) fn limit(folders: &[DocPath]) -> Result<Option<Vec<DocPath>>> {
    ensure!(!folders.iter().any(DocPath::is_root), "a folder limit is empty; name a folder, or give no limit");
    Ok(narrowest((!folders.is_empty()).then(|| folders.to_vec()), None))
}
