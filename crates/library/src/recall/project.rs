//! Which notes are about the project at hand?

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;
use foundation::conversations::is_conversation;
use index::{Entry, Label, View};
use text::{fold, is_stop_word, words};

/// Of a working folder's name.
const MOST_WORDS: usize = 6;
const PROJECT_PROPERTY: &str = "project";

type Name = BTreeSet<String>;

fn name(text: &str) -> Name {
    words(&fold(text)).map(|word| word.text.to_owned()).filter(|word| word.len() > 1 && !is_stop_word(word)).collect()
}

/// Those of the key's own folders, or else those that are filed under the working folder's name or named after it.
pub fn notes_on<'v>(view: &'v View, working_folder: &str) -> Result<Vec<&'v Arc<Entry>>> {
    if let Some(folders) = view.access().own_folders() {
        return Ok(folders.iter().flat_map(|folder| view.within(folder)).collect());
    }
    let wanted = name(working_folder);
    let mut entries = Vec::new();
    for word in wanted.iter().take(MOST_WORDS) {
        entries.extend(view.labelled(Label::FiledUnder(word))?);
        entries.extend(view.labelled(Label::NamedAfter(word))?);
    }
    entries.retain(|entry| !is_conversation(&entry.path));
    let best = entries.iter().map(|entry| words_shared(&wanted, entry)).max().unwrap_or(0);
    entries.retain(|entry| best > 0 && words_shared(&wanted, entry) == best);
    if !wanted.is_empty() {
        entries.extend(view.labelled(Label::Property(PROJECT_PROPERTY, working_folder))?);
    }
    entries.sort_by_key(|entry| entry.id);
    entries.dedup_by_key(|entry| entry.id);
    Ok(entries)
}

/// `acme-shop` is filed under `acme`, and `norvent` under `norvent-logistics`; but `acme-shop` not under `orvane-shop`.
fn words_shared(wanted: &Name, entry: &Entry) -> usize {
    let folder = entry.path.parent();
    let places = folder.components().chain(entry.tags().flat_map(|tag| tag.split('/'))).map(name);
    let places = places.filter(|place| place.is_subset(wanted) || place.is_superset(wanted));
    let titles = [&entry.title, entry.path.stem()].map(name).into_iter().filter(|title| title.is_superset(wanted));
    places.chain(titles).map(|own| own.intersection(wanted).count()).max().unwrap_or(0)
}
