//! Follows links as Obsidian does. They are resolved when asked for, so they follow a target that appears or moves.

use std::sync::Arc;

use anyhow::Result;
use foldhash::HashMap;
use foundation::paths::DocPath;
use text::markdown::Link;

use super::Documents;
use crate::format::Format;
use crate::store::{Entry, Label};

/// Each by path, without repeats.
pub struct Linked<'a> {
    pub outgoing: Vec<&'a Arc<Entry>>,
    pub incoming: Vec<&'a Arc<Entry>>,
}

/// Among namesakes: a note before an attachment, then the nearest to the source, then the shortest path.
fn preference<'a>(source: &DocPath, path: &'a DocPath) -> impl Ord + use<'a> {
    let shared = source.components().zip(path.components()).take_while(|(a, b)| a == b).count();
    (Format::of(path) != Some(Format::Markdown), std::cmp::Reverse(shared), path.components().count(), path)
}

/// The documents that one link may mean, arranged so that finding a source's `preference` reads none of the others.
/// A thousand notes may link to `index`, and ten thousand be called so.
pub(super) struct Namesakes {
    /// By folder, the id of the one that is preferred within it.
    best_within: HashMap<String, u32>,
}

/// `a/b.md`, then `a`, then the root.
fn upwards(path: &DocPath) -> impl Iterator<Item = &str> {
    let path = path.as_str();
    [path].into_iter().chain(path.rmatch_indices('/').map(|(end, _)| &path[..end])).chain([""])
}

impl Namesakes {
    fn new(entries: &[&Arc<Entry>]) -> Self {
        let mut entries = entries.to_vec();
        let is_note = |entry: &&Arc<Entry>| Format::of(&entry.path) == Some(Format::Markdown);
        if entries.iter().any(is_note) {
            entries.retain(is_note);
        }
        entries.sort_by_cached_key(|entry| (entry.path.components().count(), entry.path.clone()));
        let mut best_within = HashMap::default();
        for entry in entries {
            for folder in upwards(&entry.path) {
                if best_within.contains_key(folder) {
                    break;
                }
                best_within.insert(folder.to_owned(), entry.id);
            }
        }
        Self { best_within }
    }

    fn nearest_to(&self, source: &DocPath) -> Option<u32> {
        upwards(source).find_map(|folder| self.best_within.get(folder)).copied()
    }
}

impl Documents<'_> {
    /// Where a link points if it is a path: beside its source, or from the top of its vault or of its root.
    fn places(&self, source: &DocPath, link: &Link) -> impl Iterator<Item = DocPath> + use<> {
        let beside = source.parent().follow(&link.target).filter(|_| !link.target.starts_with('/'));
        let from = |top: &DocPath| top.follow(&link.target).filter(|_| !link.target.starts_with('.'));
        let from_vault = self.vault_of(source.parent()).and_then(|vault| from(&vault));
        let from_root = from(&self.view.index.corpus().root_of(source).name);
        let starts_at_the_top = link.wiki && link.target.contains('/');
        let places = if starts_at_the_top { [from_vault, from_root, beside] } else { [beside, from_vault, from_root] };
        places.into_iter().flatten()
    }

    /// The nearest folder that holds `.obsidian`, from `folder` up.
    fn vault_of(&self, folder: DocPath) -> Option<DocPath> {
        if let Some(known) = self.vaults.borrow().get(&folder) {
            return known.clone();
        }
        let vault = if self.view.index.corpus().on_disk(&folder).join(".obsidian").is_dir() {
            Some(folder.clone())
        } else if folder.is_root() {
            None
        } else {
            self.vault_of(folder.parent())
        };
        self.vaults.borrow_mut().insert(folder, vault.clone());
        vault
    }

    /// The image that a link in `source` shows.
    pub fn follow_image(&self, source: &DocPath, link: &Link) -> Option<DocPath> {
        let namesakes = self.view.images_named(link.target.rsplit('/').next()?);
        let exact = self.places(source, link).find(|place| namesakes.contains(place));
        exact.or_else(|| namesakes.iter().min_by_key(|path| preference(source, path)).cloned())
    }

    /// The document that a link in `source` leads to, within the caller's folders.
    pub fn follow(&self, source: &DocPath, link: &Link) -> Result<Option<&Arc<Entry>>> {
        for place in self.places(source, link) {
            let with_extension = place.parent().child(&format!("{}.md", place.file_name()));
            if let Some(entry) = self.view.at(&place).or(self.view.at(&with_extension)) {
                return Ok(Some(entry));
            }
        }
        if link.target.starts_with(['.', '/']) {
            let Some(place) = self.places(source, link).next() else { return Ok(None) };
            let mut entries = self.ending_with(place.as_str())?;
            entries.retain(|entry| entry.path.components().count() == place.components().count());
            if !entries.is_empty() || !link.wiki {
                return Ok(entries.into_iter().min_by_key(|entry| preference(source, &entry.path)));
            }
        }
        let mut known = self.namesakes.borrow_mut();
        if !known.contains_key(link) {
            let mut entries = self.ending_with(&link.target)?;
            if entries.is_empty() && link.wiki {
                entries = self.titled(&link.target)?;
            }
            known.insert(link.clone(), Namesakes::new(&entries));
        }
        Ok(known[link].nearest_to(source).and_then(|id| self.view.document_of(id)))
    }

    pub fn links(&self, entry: &Entry) -> Result<Linked<'_>> {
        let metadata = self.view.metadata(entry)?;
        let mut outgoing = Vec::new();
        for link in &metadata.links {
            outgoing.extend(self.follow(&entry.path, link)?);
        }

        let names = [entry.path.file_name(), entry.path.stem(), &entry.title].into_iter();
        let names: Vec<Label> = names.chain(metadata.aliases.iter().map(String::as_str)).map(Label::link_to).collect();
        let mut candidates = Vec::new();
        for name in &names {
            candidates.extend(self.view.labelled(*name)?);
        }
        let terms: foldhash::HashSet<String> = names.iter().map(|name| name.term()).collect();
        let mut incoming = Vec::new();
        for source in distinct(candidates, entry) {
            for link in self.view.metadata(source)?.links {
                if terms.contains(&Label::link_to(&link.target).term())
                    && self.follow(&source.path, &link)?.is_some_and(|target| target.id == entry.id)
                {
                    incoming.push(source);
                    break;
                }
            }
        }
        Ok(Linked { outgoing: distinct(outgoing, entry), incoming })
    }
}

fn distinct<'a>(mut entries: Vec<&'a Arc<Entry>>, own: &Entry) -> Vec<&'a Arc<Entry>> {
    entries.retain(|entry| entry.id != own.id);
    entries.sort_by_key(|entry| &entry.path);
    entries.dedup_by_key(|entry| entry.id);
    entries
}
