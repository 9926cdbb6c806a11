//! Which documents and folders may a person mean by the start of a name?

use std::cmp::Reverse;
use std::sync::Arc;

use anyhow::Result;
use foundation::conversations::is_conversation;
use foundation::paths::DocPath;
use text::fold;
use text::markdown::Link;

use super::Documents;
use super::topics::all_folders;
use crate::format::Format;
use crate::store::Entry;

/// The best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    IsName,
    StartsName,
    InName,
    InPath,
}

/// Every word of `typed`, which is folded, must be in the path or in the name.
fn fit(typed: &str, name: &str, path: &str) -> Option<Fit> {
    let (name, path) = (fold(name), fold(path));
    if name == typed {
        Some(Fit::IsName)
    } else if name.starts_with(typed) {
        Some(Fit::StartsName)
    } else if typed.split_whitespace().all(|word| name.contains(word)) {
        Some(Fit::InName)
    } else {
        typed.split_whitespace().all(|word| name.contains(word) || path.contains(word)).then_some(Fit::InPath)
    }
}

fn first<T: Ord>(ranked: impl Iterator<Item = T>, count: usize) -> Vec<T> {
    let mut ranked: Vec<T> = ranked.collect();
    ranked.sort_unstable();
    ranked.truncate(count);
    ranked
}

impl Documents<'_> {
    /// Among equals, the last changed comes first.
    pub fn suggest_documents(&self, typed: &str, count: usize) -> Vec<&Arc<Entry>> {
        let (typed, entries) = (fold(typed.trim()), self.view.documents());
        let ranked = entries.iter().enumerate().filter_map(|(number, entry)| {
            let by_title = fit(&typed, &entry.title, entry.path.as_str())?;
            let fit = fit(&typed, entry.path.stem(), "").map_or(by_title, |by_name| by_name.min(by_title));
            Some((is_conversation(&entry.path), fit, Reverse(entry.modified), number))
        });
        first(ranked, count).into_iter().map(|(.., number)| entries[number]).collect()
    }

    /// Among equals, the shallowest comes first.
    pub fn suggest_folders(&self, typed: &str, count: usize) -> Vec<DocPath> {
        let typed = fold(typed.trim());
        let ranked = all_folders(&self.view.documents()).into_iter().enumerate().filter_map(|(number, folder)| {
            let fit = fit(&typed, folder.rsplit('/').next()?, folder)?;
            Some((fit, number, DocPath::parse(folder).ok().filter(|folder| self.view.access().sees(folder))?))
        });
        first(ranked, count).into_iter().map(|(.., folder)| folder).collect()
    }

    /// What a wikilink in `source` must say to lead to `entry`: its name if that will do, or else its path.
    pub fn link_target(&self, source: &DocPath, entry: &Entry) -> Result<String> {
        let is_note = Format::of(&entry.path) == Some(Format::Markdown);
        let name = if is_note { entry.path.stem() } else { entry.path.file_name() };
        let found = self.follow(source, &Link { target: name.into(), wiki: true })?;
        let is_unambiguous = found.is_some_and(|found| found.id == entry.id);
        Ok(if is_unambiguous { name.into() } else { entry.path.as_str().trim_end_matches(".md").into() })
    }
}
