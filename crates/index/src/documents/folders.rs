//! From a folder's name to its documents, in the order in which they are worth reading.

use std::cmp::Reverse;
use std::sync::Arc;

use anyhow::{Result, bail};
use foundation::paths::DocPath;
use foundation::refusal;
use foundation::refusal::Remedy;
use jiff::civil::Date;
use text::{fold, near_names, words};

use super::Documents;
use super::names::{LISTED, LONGEST_NAME};
use super::topics::all_folders;
use crate::format::Format;
use crate::store::{Entry, Label};

/// Undated documents, which say what a folder is about, go ahead of its dated ones up to this many words in all.
const OVERVIEW_WORDS: u32 = 1800;
/// A longer one counts as this many, since it will be cut; a shorter one still has its header.
const COUNTED_WORDS: (u32, u32) = (100, 600);

pub enum Named<'a, 'n> {
    /// With the heading that a wikilink gives.
    Document(&'a Arc<Entry>, Option<&'n str>),
    Folder(DocPath),
}

impl Documents<'_> {
    /// A document's name wins over a folder's, unless it ends in `/`.
    pub fn named<'n>(&self, name: &'n str) -> Result<Named<'_, 'n>> {
        if name.trim().ends_with('/') && name.len() <= LONGEST_NAME {
            let Some(folder) = self.folder_called(name)? else { bail!(self.no_such_folder(name)) };
            return Ok(Named::Folder(folder));
        }
        match self.resolve(name) {
            Ok((entry, section)) => Ok(Named::Document(entry, section)),
            Err(error) if name.trim().is_empty() => Err(error),
            Err(error) => self.folder_called(name)?.map(Named::Folder).ok_or(error),
        }
    }

    /// The folder whose path is `name`, or else ends with it, in any case.
    fn folder_called(&self, name: &str) -> Result<Option<DocPath>> {
        let name = name.trim().trim_start_matches("./").trim_matches('/');
        if name.is_empty() {
            return Ok(Some(DocPath::default()));
        }
        let (wanted, entries) = (fold(name), self.filed_under(name)?);
        let ending = format!("/{wanted}");
        let mut folders = all_folders(&entries);
        folders.retain(|folder| format!("/{}", fold(folder)).ends_with(&ending));
        for closer in [&(|folder: &&str| *folder == name) as &dyn Fn(&&str) -> bool, &|folder| fold(folder) == wanted] {
            if folders.iter().any(closer) {
                folders.retain(closer);
            }
        }
        match folders[..] {
            [] => Ok(None),
            [folder] => Ok(Some(folder.split('/').fold(DocPath::default(), |path, name| path.child(name)))),
            _ => {
                let listed = &folders[..folders.len().min(LISTED)];
                bail!(refusal!(Invalid, "{name:?} is ambiguous; give one of these folders: {listed:?}"))
            }
        }
    }

    /// By path. Among them is every document of a folder whose path ends with `name`.
    fn filed_under(&self, name: &str) -> Result<Vec<&Arc<Entry>>> {
        let Some(word) = words(name).last() else { return Ok(self.view.documents()) };
        let mut entries = self.view.labelled(Label::FiledUnder(word.text))?;
        entries.sort_unstable_by_key(|entry| &entry.path);
        Ok(entries)
    }

    fn no_such_folder(&self, name: &str) -> refusal::Refusal {
        let near = near_names(name.trim().trim_end_matches('/'), all_folders(&self.view.documents()).into_iter());
        if near.is_empty() {
            refusal!(NotFound, "no document is in a folder called {name:?}").with(Remedy::FindDocument)
        } else {
            refusal!(NotFound, "no document is in a folder called {name:?}; near folders: {near:?}")
        }
    }

    /// The document's own date, or else the latest of its passages'.
    pub fn date(&self, entry: &Entry) -> Option<Date> {
        entry.standing.date.or_else(|| entry.chunks().filter_map(|chunk| self.view.date(chunk)).max())
    }

    /// Its overview first, so that no number of dated notes crowds that out; then the newest; then the other undated.
    pub fn in_reading_order(&self, folder: &DocPath) -> Vec<&Arc<Entry>> {
        let name = fold(folder.file_name());
        let is_front_page = |entry: &Entry| {
            entry.path.parent() == *folder && [&name, "readme", "index"].contains(&fold(entry.path.stem()).as_str())
        };
        let (mut overview, mut dated): (Vec<_>, Vec<_>) =
            self.view.within(folder).into_iter().partition(|entry| is_front_page(entry) || self.date(entry).is_none());
        overview.sort_by_cached_key(|entry| {
            let is_converted = Format::of(&entry.path) == Some(Format::Converted);
            (!is_front_page(entry), entry.path.components().count(), is_converted, !fold(&entry.title).contains(&name))
        });
        dated.sort_by_cached_key(|entry| Reverse(self.date(entry)));
        let mut words = 0;
        let fits = |entry: &&&Arc<Entry>| {
            words += entry.word_count.clamp(COUNTED_WORDS.0, COUNTED_WORDS.1);
            words <= OVERVIEW_WORDS
        };
        let others = overview.split_off(overview.iter().take_while(fits).count());
        [overview, dated, others].concat()
    }
}
