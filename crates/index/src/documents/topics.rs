//! An overview of what a caller's documents are about.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use foundation::paths::DocPath;
use foundation::reply_limit::ReplyLimit;
use serde::Serialize;
use text::fold;
use text::markdown::Trail;

use super::{Documents, Filter};
use crate::store::{Entry, View};

/// In bytes of JSON.
struct Sizes {
    folders: usize,
    tags: usize,
    /// Of the three lists and the cursor.
    page: usize,
}

impl Sizes {
    fn scaled(self, limit: ReplyLimit) -> Self {
        Self { folders: limit.scaled(self.folders), tags: limit.scaled(self.tags), page: limit.scaled(self.page) }
    }
}

/// With no argument. It leaves room for the field names and a note within 6,000 bytes, which any reply may hold.
const OVERVIEW: Sizes = Sizes { folders: 2400, tags: 1200, page: 5700 };
const DETAIL: Sizes = Sizes { folders: 6000, tags: 3000, page: 24_000 };
const TOP_FOLDERS_BYTES: usize = 1500;
/// What a count takes besides its name.
const COUNT_BYTES: usize = 30;
const FOLDER_LEVELS: usize = 3;
const MOST_HEADINGS: usize = 12;

#[derive(Default)]
pub struct TopicsRequest {
    pub filter: Filter,
    /// The last path of the page before.
    pub cursor: Option<DocPath>,
    pub limit: ReplyLimit,
}

#[derive(Debug, Serialize)]
pub struct Topics {
    pub total_documents: usize,
    /// The largest, when there are too many; on the first page only.
    pub folders: Vec<Count>,
    pub tags: Vec<Count>,
    pub documents: Vec<Topic>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_cursor: Option<Cursor>,
    #[serde(skip)]
    pub folders_left_out: usize,
    #[serde(skip)]
    pub tags_left_out: usize,
}

#[derive(Debug, Serialize)]
pub enum Cursor {
    /// After a page that had no room for a document. It reads back as the root, which comes before every path.
    #[serde(rename = ".")]
    Start,
    #[serde(untagged)]
    After(DocPath),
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
    /// Left out of an overview that cannot list every document.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub headings: Option<Vec<String>>,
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

/// Every folder that holds some of `entries`, which are in order of path. The shallowest come first.
pub(super) fn all_folders<'a>(entries: &[&'a Arc<Entry>]) -> Vec<&'a str> {
    let levels = (0..).map(|depth| subfolders(entries, depth)).take_while(|level| !level.is_empty());
    levels.flatten().map(|(folder, _)| folder).collect()
}

fn json_bytes(value: &impl Serialize) -> usize {
    serde_json::to_string(value).map_or(0, |json| json.len())
}

/// The tags in use, in no order, each with as many documents as its filter lists: those with a tag nested in it too.
pub fn tag_counts<'a>(entries: &[&'a Arc<Entry>]) -> Vec<(&'a str, usize)> {
    let mut counts = foldhash::HashMap::<String, TagCount>::default();
    for entry in entries {
        for tag in entry.tags() {
            for name in tag.match_indices('/').map(|(end, _)| &tag[..end]).chain([tag]) {
                let count = counts.entry(fold(name)).or_default();
                count.documents += usize::from(count.last_document.replace(entry.id) != Some(entry.id));
                if name == tag {
                    count.spelling.get_or_insert(tag);
                }
            }
        }
    }
    counts.into_values().filter_map(|count| Some((count.spelling?, count.documents))).collect()
}

#[derive(Default)]
struct TagCount<'a> {
    /// `None` while it is known only as the parent of others.
    spelling: Option<&'a str>,
    documents: usize,
    last_document: Option<u32>,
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
    let fits = |(name, _): &(&str, usize)| {
        budget.checked_sub(json_bytes(name) + COUNT_BYTES).map(|left| budget = left).is_some()
    };
    let mut kept: Vec<_> =
        counts.into_iter().take_while(fits).map(|(name, documents)| Count { name: name.into(), documents }).collect();
    kept.sort_by(|a, b| a.name.cmp(&b.name));
    let left_out = total - kept.len();
    (kept, left_out)
}

impl Documents<'_> {
    pub fn topics(&self, request: &TopicsRequest) -> Result<Topics> {
        let entries = request.filter.documents(&self.view)?;
        let is_overview = request.filter.is_empty() && request.cursor.is_none();
        let sizes = if is_overview { OVERVIEW } else { DETAIL.scaled(request.limit) };
        let counted = if request.cursor.is_none() { &entries[..] } else { &[] };
        let depth = request.filter.folder.components().count();
        let folders = (depth..depth + FOLDER_LEVELS).flat_map(|depth| subfolders(counted, depth));
        let tags = tag_counts(counted);
        let (folders, folders_left_out) = fitting(folders, sizes.folders, |path| path.matches('/').count());
        let (tags, tags_left_out) = fitting(tags, sizes.tags, |_| 0);

        let first = entries.partition_point(|entry| Some(&entry.path) <= request.cursor.as_ref());
        let rest = &entries[first..];
        let room = sizes.page.saturating_sub(json_bytes(&folders) + json_bytes(&tags));
        let mut documents = page_of(rest, room, |entry| self.topic(entry))?;
        if is_overview && documents.len() < rest.len() {
            documents = page_of(rest, room, |entry| Ok(Topic::without_headings(entry)))?;
        } else if documents.is_empty() {
            // Paging must go on, however long one document's names are.
            documents.extend(rest.first().map(|entry| Topic::without_headings(entry)));
        }
        let cursor = documents.last().map_or(Cursor::Start, |last| Cursor::After(last.path.clone()));
        let next_cursor = (documents.len() < rest.len()).then_some(cursor);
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

    fn topic(&self, entry: &Entry) -> Result<Topic> {
        let trails = self.view.headings(entry, 4 * MOST_HEADINGS as u32)?;
        let mut headings: Vec<String> = Vec::new();
        for heading in trails.iter().flat_map(Trail::headings) {
            if *heading != *entry.title && headings.len() < MOST_HEADINGS && !headings.iter().any(|own| own == heading)
            {
                headings.push(heading.into());
            }
        }
        Ok(Topic { headings: Some(headings), ..Topic::without_headings(entry) })
    }
}

impl Topic {
    fn without_headings(entry: &Entry) -> Self {
        Self { path: entry.path.clone(), title: entry.title.to_string(), headings: None }
    }
}

/// The first of `entries` that fit `room` bytes, with the last one's path as a cursor.
fn page_of(entries: &[&Arc<Entry>], room: usize, topic: impl Fn(&Entry) -> Result<Topic>) -> Result<Vec<Topic>> {
    let (mut page, mut size) = (Vec::new(), 0);
    for entry in entries {
        let topic = topic(entry)?;
        size += json_bytes(&topic) + ",".len();
        if size + json_bytes(&topic.path) > room {
            break;
        }
        page.push(topic);
    }
    Ok(page)
}
