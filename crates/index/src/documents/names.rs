//! From a path, a file name, a title or an alias to a document.

use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use foundation::paths::{DocPath, split_extension};
use foundation::refusal;
use foundation::refusal::{Refusal, Remedy};
use text::dates::named_day;
use text::{clean, fold, near};

use super::Documents;
use crate::store::{Entry, Label};

pub(super) const LISTED: usize = 20;
const MOST_HASHES_TRIED: usize = 8;
pub(super) const LONGEST_NAME: usize = 2000;

impl Documents<'_> {
    /// The documents whose path ends with `ending`, in any case, with or without its extension.
    pub(super) fn ending_with(&self, ending: &str) -> Result<Vec<&Arc<Entry>>> {
        let mut entries = self.view.labelled(Label::ending(ending))?;
        if ending.contains('/') {
            let wanted = format!("/{}", fold(ending));
            entries.retain(|entry| {
                let path = format!("/{}", fold(entry.path.as_str()));
                path.ends_with(&wanted) || split_extension(&path).0.ends_with(&wanted)
            });
        }
        Ok(entries)
    }

    /// The documents with this title or alias, or else the journal's page for the day that it spells.
    pub(super) fn titled(&self, title: &str) -> Result<Vec<&Arc<Entry>>> {
        let mut entries = self.view.labelled(Label::Title(title))?;
        if let Some(day) = named_day(title).filter(|_| entries.is_empty()) {
            for file_name in ["%Y_%m_%d", "%Y-%m-%d"] {
                entries.extend(self.ending_with(&day.strftime(file_name).to_string())?);
            }
        }
        Ok(entries)
    }

    fn candidates(&self, name: &str) -> Result<Vec<&Arc<Entry>>> {
        let name = name.trim_start_matches("./").trim_start_matches('/');
        if let Some(entry) = DocPath::parse(name).ok().and_then(|path| self.view.at(&path)) {
            return Ok(vec![entry]);
        }
        let mut entries = self.ending_with(name)?;
        if entries.is_empty() {
            entries = self.titled(name)?;
        }
        // Among several, one that is spelt just so, or whose whole path was given, is the one meant.
        let cleaned = clean(name);
        let whole_path =
            |entry: &Entry| name.contains('/') && entry.path.components().count() == name.split('/').count();
        let just_so =
            |entry: &Entry| [entry.path.file_name(), entry.path.stem()].into_iter().any(|own| clean(own) == cleaned);
        for closer in [&whole_path as &dyn Fn(&Entry) -> bool, &just_so] {
            let same_folder = entries.windows(2).all(|pair| pair[0].path.parent() == pair[1].path.parent());
            if (same_folder || name.contains('/')) && entries.iter().any(|entry| closer(entry)) {
                entries.retain(|entry| closer(entry));
            }
        }
        Ok(entries)
    }

    /// The one document that `name` means, and the heading that a wikilink gives after its `#`.
    pub fn resolve<'n>(&self, name: &'n str) -> Result<(&Arc<Entry>, Option<&'n str>)> {
        ensure!(!name.trim().is_empty(), refusal!(Invalid, "the name is empty; give a path, a file name or a title"));
        ensure!(name.len() <= LONGEST_NAME, refusal!(Invalid, "the name is too long to be a path or a title"));
        let (mut target, mut section) = (name.trim(), None);
        let mut entries =
            self.candidates(if target.starts_with("[[") && target.ends_with("]]") { "" } else { name })?;
        if entries.is_empty() {
            if let Some(inside) =
                target.trim_start_matches('!').strip_prefix("[[").and_then(|rest| rest.strip_suffix("]]"))
            {
                target = inside.split('|').next().unwrap_or(inside);
            }
            entries = self.candidates(target)?;
        }
        // A name may hold a `#` itself, so the longest is tried first.
        for (at, _) in target.rmatch_indices('#').take(MOST_HASHES_TRIED) {
            if !entries.is_empty() {
                break;
            }
            entries = self.candidates(&target[..at])?;
            section = target.rsplit('#').next().filter(|heading| !heading.is_empty() && !heading.starts_with('^'));
        }
        entries.sort_by_key(|entry| &entry.path);
        match entries[..] {
            [entry] => Ok((entry, section)),
            [] => bail!(self.no_such_document(target)),
            _ => {
                let listed: Vec<_> = entries.iter().take(LISTED).map(|entry| entry.path.as_str()).collect();
                bail!(refusal!(
                    Invalid,
                    "{target:?} is ambiguous: {} documents match; give one of these paths: {listed:?}",
                    entries.len()
                ))
            }
        }
    }

    fn no_such_document(&self, name: &str) -> Refusal {
        if let Some((path, cause)) = self.view.unread_named(name) {
            return refusal!(NotFound, "{path} exists, but is not read: {cause}");
        }
        let wanted = fold(split_extension(name.rsplit('/').next().unwrap_or(name)).0);
        let likeness =
            |entry: &Entry| near::likeness(&wanted, entry.path.stem()).max(near::likeness(&wanted, &entry.title));
        let near = near::nearest(self.view.documents().into_iter().map(|entry| (likeness(entry), entry.path.as_str())));
        if near.is_empty() {
            refusal!(NotFound, "no document is called {name:?}").with(Remedy::FindDocument)
        } else {
            refusal!(NotFound, "no document is called {name:?}; near names: {near:?}")
        }
    }
}
