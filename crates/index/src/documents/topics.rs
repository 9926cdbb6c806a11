//! An overview of what a caller's documents are about.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use foundation::paths::DocPath;
use serde::Serialize;
use text::markdown::Trail;

use super::{Documents, Filter};
use crate::store::{Entry, View};

/// The size of each list as JSON, roughly.
const TOP_FOLDERS_BYTES: usize = 1500;
const FOLDERS_BYTES: usize = 6_000;
const TAGS_BYTES: usize = 3_000;
const DOCUMENTS_BYTES: usize = 18_000;
/// What a count takes besides its name.
const COUNT_BYTES: usize = 30;
const FOLDER_LEVELS: usize = 3;
const MOST_HEADINGS: usize = 12;

#[derive(Default)]
pub struct TopicsRequest {
    pub filter: Filter,
    /// The last path of the page before.
    pub cursor: Option<DocPath>,
}

#[derive(Debug, Serialize)]
pub struct Topics {
    pub total_documents: usize,
    /// The largest, when there are too many; on the first page only.
    pub folders: Vec<Count>,
    pub tags: Vec<Count>,
    pub documents: Vec<Topic>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_cursor: Option<DocPath>,
    #[serde(skip)]
    pub folders_left_out: usize,
    #[serde(skip)]
    pub tags_left_out: usize,
}

#[derive(Debug, Serialize)]
pub struct Count {
    /// A folder's path, or a tag.
    pub name: String,
    pub documents: usize,
}

#[derive(Debug, Serialize)]
pub struct Topic {
    pub path: DocPath,
    pub title: String,
    pub headings: Vec<String>,
}

/// The folders that an overview of the whole corpus starts from, with their numbers of documents.
pub fn top_folders(view: &View) -> Vec<Count> {
    let counts = match view.access().folders() {
        Some(folders) => folders.iter().map(|folder| (folder.as_str(), view.within(folder).len())).collect(),
        None => subfolders(&view.documents(), 0),
    };
    fitting(counts, TOP_FOLDERS_BYTES, |_| 0).0
}

/// The folders at `depth` (0 for the top) that hold `entries`, with how many each does. The entries of one folder must
/// be together, as they are in order of path, so that only a few of each need be looked at.
pub fn subfolders<'a>(mut entries: &[&'a Arc<Entry>], depth: usize) -> Vec<(&'a str, usize)> {
    let mut counts = BTreeMap::new();
    while let Some(&first) = entries.first() {
        let path = first.path.as_str();
        let folder = path.match_indices('/').nth(depth).map(|(end, _)| &path[..=end]);
        let count = folder.map_or(1, |folder| entries.partition_point(|entry| entry.path.as_str().starts_with(folder)));
        if let Some(folder) = folder {
            *counts.entry(&folder[..folder.len() - 1]).or_default() += count;
        }
        entries = &entries[count..];
    }
    counts.into_iter().collect()
}

/// In no order.
pub fn tag_counts<'a>(entries: &[&'a Arc<Entry>]) -> Vec<(&'a str, usize)> {
    let mut counts = foldhash::HashMap::<&str, usize>::default();
    entries.iter().flat_map(|entry| entry.tags()).for_each(|tag| *counts.entry(tag).or_default() += 1);
    counts.into_iter().collect()
}

/// The counts that fit `budget`, the shallowest and largest first, then put in order of name. Also how many did not.
fn fitting<'a>(
    counts: impl IntoIterator<Item = (&'a str, usize)>,
    mut budget: usize,
    depth: fn(&str) -> usize,
) -> (Vec<Count>, usize) {
    let mut counts: Vec<_> = counts.into_iter().collect();
    let total = counts.len();
    counts.sort_by_cached_key(|(name, count)| (depth(name), std::cmp::Reverse(*count), *name));
    let fits =
        |(name, _): &(&str, usize)| budget.checked_sub(name.len() + COUNT_BYTES).map(|left| budget = left).is_some();
    let mut kept: Vec<_> =
        counts.into_iter().take_while(fits).map(|(name, documents)| Count { name: name.into(), documents }).collect();
    kept.sort_by(|a, b| a.name.cmp(&b.name));
    let left_out = total - kept.len();
    (kept, left_out)
}

impl Documents<'_> {
    pub fn topics(&self, request: &TopicsRequest) -> Result<Topics> {
        let entries = request.filter.documents(&self.view)?;
        let counted = if request.cursor.is_none() { &entries[..] } else { &[] };
        let depth = request.filter.folder.components().count();
        let folders = (depth..depth + FOLDER_LEVELS).flat_map(|depth| subfolders(counted, depth));
        let tags = tag_counts(counted);
        let (folders, folders_left_out) = fitting(folders, FOLDERS_BYTES, |path| path.matches('/').count());
        let (tags, tags_left_out) = fitting(tags, TAGS_BYTES, |_| 0);

        let first = entries.partition_point(|entry| Some(&entry.path) <= request.cursor.as_ref());
        let (mut documents, mut size) = (Vec::new(), 0);
        for entry in &entries[first..] {
            if size > DOCUMENTS_BYTES {
                break;
            }
            let trails = self.view.headings(entry, 4 * MOST_HEADINGS as u32)?;
            let mut headings: Vec<String> = Vec::new();
            for heading in trails.iter().flat_map(Trail::headings) {
                if *heading != *entry.title
                    && headings.len() < MOST_HEADINGS
                    && !headings.iter().any(|own| own == heading)
                {
                    headings.push(heading.into());
                }
            }
            documents.push(Topic { path: entry.path.clone(), title: entry.title.to_string(), headings });
            size += serde_json::to_string(&documents.last())?.len();
        }
        let next_cursor =
            documents.last().filter(|_| first + documents.len() < entries.len()).map(|last| last.path.clone());
        Ok(Topics {
            total_documents: entries.len(),
            folders,
            tags,
            documents,
            next_cursor,
            folders_left_out,
            tags_left_out,
        })
    }
}
