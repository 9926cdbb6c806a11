//! A heading with the headings above it.

use std::fmt;

use serde::{Deserialize, Serialize};

const SEPARATOR: &str = " > ";

/// Outermost first. It is stored, shown and typed as `Budget > 2027`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trail(String);

impl Trail {
    /// Empty headings are left out.
    pub fn of<'a>(headings: impl IntoIterator<Item = &'a str>) -> Self {
        Self(headings.into_iter().filter(|heading| !heading.is_empty()).collect::<Vec<_>>().join(SEPARATOR))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn headings(&self) -> impl Iterator<Item = &str> {
        self.0.split(SEPARATOR).filter(|heading| !heading.is_empty())
    }

    /// The rest of the trail, if `title` is its first heading, or else all of it.
    pub fn below(&self, title: &str) -> &str {
        match self.0.strip_prefix(title) {
            Some("") => "",
            Some(rest) => rest.strip_prefix(SEPARATOR).unwrap_or(&self.0),
            None => &self.0,
        }
    }
}

impl From<String> for Trail {
    fn from(written: String) -> Self {
        Self(written)
    }
}

impl fmt::Display for Trail {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(&self.0)
    }
}
