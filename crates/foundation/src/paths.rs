//! Which document is this path?

use std::borrow::Borrow;
use std::fmt;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use crate::refusal;

/// In bytes. More than any system opens by its name.
const LONGEST_TYPED: usize = 8192;

/// A file or folder inside the corpus: relative, `/`-separated, with no `.` or `..`. Empty for the corpus itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(try_from = "String")]
pub struct DocPath(Arc<str>);

impl DocPath {
    /// Reads a path as a caller typed it. `./` and doubled or trailing slashes are dropped.
    pub fn parse(typed: &str) -> Result<Self> {
        ensure!(typed.len() <= LONGEST_TYPED, refusal!(Invalid, "a path is at most {LONGEST_TYPED} bytes long"));
        Self::parse_any_length(typed)
    }

    fn parse_any_length(typed: &str) -> Result<Self> {
        if typed.starts_with('/') || typed.starts_with("~/") {
            bail!(refusal!(
                Invalid,
                "{typed:?} is an absolute path; give it relative to the corpus, such as \"clients/acme\""
            ));
        }
        let parts: Vec<&str> = typed.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
        if parts.contains(&"..") || typed.contains('\0') {
            bail!(refusal!(Invalid, "{typed:?} leaves the corpus; give a path inside it, with no \"..\""));
        }
        Ok(Self(parts.join("/").into()))
    }

    /// The entry called `name` in this folder; `name` comes from a directory listing or is a constant.
    pub fn child(&self, name: &str) -> Self {
        if self.is_root() { Self(name.into()) } else { Self([&self.0, "/", name].concat().into()) }
    }

    /// Follows a relative link from this folder. `None` when it leaves the corpus.
    pub fn follow(&self, link: &str) -> Option<Self> {
        let mut parts: Vec<&str> = self.components().collect();
        for part in link.split('/') {
            match part {
                "" | "." => {}
                ".." => drop(parts.pop()?),
                _ => parts.push(part),
            }
        }
        (!link.contains('\0')).then(|| Self(parts.join("/").into()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    pub fn components(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.0.split('/').filter(|part| !part.is_empty())
    }

    pub fn parent(&self) -> Self {
        Self(self.0.rsplit_once('/').map_or("", |(parent, _)| parent).into())
    }

    pub fn file_name(&self) -> &str {
        self.0.rsplit_once('/').map_or(&self.0, |(_, name)| name)
    }

    /// The file name without its extension.
    pub fn stem(&self) -> &str {
        split_extension(self.file_name()).0
    }

    /// In lower case; empty when there is none.
    pub fn extension(&self) -> String {
        split_extension(self.file_name()).1.to_ascii_lowercase()
    }

    /// Whether this is `folder` or lies below it. Whole components count, however their accents are encoded.
    pub fn is_within(&self, folder: &Self) -> bool {
        let mut own = self.components();
        folder.components().all(|wanted| {
            own.next().is_some_and(|part| part == wanted || (!wanted.is_ascii() && part.nfc().eq(wanted.nfc())))
        })
    }

    pub fn is_in_any(&self, folders: &[Self]) -> bool {
        folders.iter().any(|folder| self.is_within(folder))
    }

    /// The bounds between which every path below this folder sorts.
    pub fn descendants(&self) -> (std::ops::Bound<Self>, std::ops::Bound<Self>) {
        use std::ops::Bound::{Excluded, Unbounded};
        if self.is_root() {
            return (Excluded(self.clone()), Unbounded);
        }
        // `0` is the character after `/`.
        (Excluded(Self(format!("{self}/").into())), Excluded(Self(format!("{self}0").into())))
    }
}

/// The same for all the names that a disk which is blind to case takes for one: `S`, `s` and `ſ` too.
pub fn without_case(name: &str) -> String {
    name.to_uppercase().to_lowercase()
}

/// Splits `name.ext` at its last dot.
pub fn split_extension(name: &str) -> (&str, &str) {
    name.rsplit_once('.').filter(|(stem, _)| !stem.is_empty()).unwrap_or((name, ""))
}

/// Spelled so that it parses again: a stray folder called `~` is not the home folder.
impl Serialize for DocPath {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        if self.0.starts_with("~/") { out.collect_str(&format_args!("./{self}")) } else { out.serialize_str(&self.0) }
    }
}

impl TryFrom<String> for DocPath {
    type Error = anyhow::Error;

    /// What was stored must be read back, whatever its length.
    fn try_from(stored: String) -> Result<Self> {
        Self::parse_any_length(&stored)
    }
}

impl std::str::FromStr for DocPath {
    type Err = anyhow::Error;

    fn from_str(typed: &str) -> Result<Self> {
        Self::parse(typed)
    }
}

impl Borrow<str> for DocPath {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for DocPath {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(&self.0)
    }
}

impl rusqlite::ToSql for DocPath {
    fn to_sql(&self, target: rusqlite::types::Assign) -> rusqlite::Result<()> {
        self.as_str().to_sql(target)
    }
}

impl rusqlite::types::FromSql for DocPath {
    fn column_result(value: rusqlite::types::ValueRef<'_>) -> rusqlite::types::FromSqlResult<Self> {
        Ok(Self(value.as_str()?.into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn path(text: &str) -> DocPath {
        DocPath::parse(text).unwrap()
    }

    #[test]
    fn folders_match_by_whole_components() {
        assert!(path("clients/acme/a.md").is_within(&path("clients/acme/")));
        assert!(!path("clients/acme-bis/a.md").is_within(&path("clients/acme")));
        assert!(path("socie\u{301}te\u{301}/a.md").is_within(&path("société")));
        assert!(!path("clients").is_within(&path("clients/acme")));
    }

    #[test]
    fn for_any_typed_path_or_link_the_result_is_inside_the_corpus_and_can_be_stored() {
        let pieces = ["..", ".", "/", "//", "a", "é", "\\", "\0", "~", " ", "b.md"];
        property::for_strings(&pieces, 20_000, |typed| {
            for found in DocPath::parse(typed).ok().into_iter().chain(path("x/y").follow(typed)) {
                let normal = |part| matches!(part, std::path::Component::Normal(_));
                assert!(std::path::Path::new(found.as_str()).components().all(normal));
                assert!(found.is_within(&found.parent()));
                assert_eq!(serde_json::from_value::<DocPath>(serde_json::json!(found)).unwrap(), found);
            }
        });
    }
}
