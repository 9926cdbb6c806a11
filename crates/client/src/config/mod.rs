//! Other programs' config files. Every write to one is a [`Change`]: previewed, then applied to the very same bytes.

mod fault;
mod json;
mod replace;
mod toml;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;
use similar::{ChangeTag, TextDiff};

use self::fault::fault_after;
use self::json::JsonText;
pub use self::replace::Stale;
use self::toml::TomlText;
use super::mask;

#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    Json,
    /// With comments and trailing commas.
    Jsonc,
    Toml,
}

enum Text {
    Json(JsonText),
    Toml(TomlText),
}

pub struct ConfigFile {
    pub path: PathBuf,
    text: Text,
    /// As it was read; `None` when there is no such file.
    bytes: Option<Vec<u8>>,
}

impl ConfigFile {
    /// A missing file is an empty one.
    pub fn read(path: &Path, syntax: Syntax) -> Result<Self> {
        let bytes = replace::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        let parse = |bytes: &[u8]| {
            let text = std::str::from_utf8(bytes)
                .map_err(|error| fault_after(&String::from_utf8_lossy(&bytes[..error.valid_up_to()]), "not UTF-8"))?;
            match syntax {
                Syntax::Toml => TomlText::parse(text).map(Text::Toml),
                _ => JsonText::parse(text, syntax == Syntax::Jsonc).map(Text::Json),
            }
        };
        let text = parse(bytes.as_deref().unwrap_or_default())
            .with_context(|| format!("{} does not parse, and is left as it is", path.display()))?;
        Ok(Self { path: path.into(), text, bytes })
    }

    pub fn get(&self, place: &[&str]) -> Result<Option<Value>> {
        match &self.text {
            Text::Json(text) => text.get(place),
            Text::Toml(text) => text.get(place),
        }
        .with_context(|| format!("cannot read {} in {}", place.join("."), self.path.display()))
    }

    /// `field` of each member of the JSON object `block`, with that member's name.
    pub fn field_of_each(&self, block: &str, field: &str) -> Result<Vec<(String, Value)>> {
        let Text::Json(text) = &self.text else { return Ok(Vec::new()) };
        text.field_of_each(block, field).with_context(|| format!("cannot read {block} in {}", self.path.display()))
    }

    pub fn change(self) -> Change {
        Change { file: self, diff: Vec::new() }
    }
}

#[derive(Clone, Copy)]
pub enum LineKind {
    /// The name of the block whose lines follow.
    Block,
    Added,
    Removed,
    Kept,
}

impl LineKind {
    pub fn sign(self) -> char {
        match self {
            Self::Block => '@',
            Self::Added => '+',
            Self::Removed => '-',
            Self::Kept => ' ',
        }
    }
}

pub struct DiffLine {
    pub kind: LineKind,
    pub text: String,
}

pub struct Change {
    file: ConfigFile,
    diff: Vec<DiffLine>,
}

impl Change {
    /// Gives `place` a value, or removes it.
    pub fn set(mut self, place: &[&str], value: Option<Value>) -> Result<Self> {
        let old = self.file.get(place)?;
        if old == value {
            return Ok(self);
        }
        match &mut self.file.text {
            Text::Json(text) => text.set(place, value.as_ref()),
            Text::Toml(text) => text.set(place, value.as_ref()),
        }
        .with_context(|| format!("cannot change {}", self.path().display()))?;
        self.diff.push(DiffLine { kind: LineKind::Block, text: place.join(" › ") });
        self.diff.extend(masked_diff([old, value]));
        Ok(self)
    }

    /// Removes `place`, and the objects above it that hold nothing else.
    pub fn remove(self, mut place: &[&str]) -> Result<Self> {
        if self.get(place)?.is_none() {
            return Ok(self);
        }
        while let [above @ .., _] = place
            && !above.is_empty()
            && self.get(above)?.is_some_and(|block| block.as_object().is_some_and(|members| members.len() == 1))
        {
            place = above;
        }
        self.set(place, None)
    }

    /// With the changes made so far.
    pub fn get(&self, place: &[&str]) -> Result<Option<Value>> {
        self.file.get(place)
    }

    pub fn path(&self) -> &Path {
        &self.file.path
    }

    /// Of just the blocks concerned, with secrets masked. Empty when nothing would change.
    pub fn diff(&self) -> &[DiffLine] {
        &self.diff
    }

    /// Returns the backup, if there was a file. Fails with [`Stale`] when the file has changed since it was read.
    pub fn apply(&self, backups: &Path) -> Result<Option<PathBuf>> {
        let (path, old) = (self.path(), self.file.bytes.as_deref());
        match &self.file.text {
            Text::Json(text) => replace::replace(path, old, text.as_str(), backups),
            Text::Toml(text) => replace::replace(path, old, &text.render(), backups),
        }
        .with_context(|| format!("{} was not written", path.display()))
    }
}

/// Compares the real lines and shows the masked ones, so that a secret which changes is seen to change.
fn masked_diff(sides: [Option<Value>; 2]) -> Vec<DiffLine> {
    let print = |value: Option<Value>| value.map(|value| format!("{value:#}\n")).unwrap_or_default();
    let masked = sides.each_ref().map(|side| print(side.as_ref().map(mask::value)));
    let [old_lines, new_lines] = masked.each_ref().map(|text| text.lines().collect::<Vec<_>>());
    // A comma that comes or goes with a neighbour is no change.
    let [old, new] = sides.map(|side| print(side).replace(",\n", "\n"));
    let line = |change: similar::Change<_>| {
        let (kind, text) = match change.tag() {
            ChangeTag::Delete => (LineKind::Removed, old_lines.get(change.old_index()?)),
            ChangeTag::Insert => (LineKind::Added, new_lines.get(change.new_index()?)),
            ChangeTag::Equal => (LineKind::Kept, new_lines.get(change.new_index()?)),
        };
        Some(DiffLine { kind, text: text?.to_string() })
    };
    TextDiff::from_lines(old.as_str(), new.as_str()).iter_all_changes().filter_map(line).collect()
}
