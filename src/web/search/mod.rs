//! Searching, and browsing by folder and tag.

mod recorded;
mod rows;

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::Result;
use askama::Template;
use axum::Extension;
use axum::extract::Query;
use axum::response::Response;
use foundation::paths::DocPath;
use index::Entry;
use index::documents::{Filter, newest, parse_moment, subfolders, tag_counts};
use search::{Answer, Doubt, LONGEST_QUERY, MOST_BROWSED, Mode, Request};
use serde::Deserialize;
use theme::{Language, render};

pub use self::recorded::RecordedSearches;
use self::rows::Row;
use super::links;
use super::visit::Visit;

const FIRST_HITS: usize = 20;
const MOST_HITS: usize = MOST_BROWSED - 1;
const PAGE: usize = 50;
/// Until all are asked for.
const FIRST_FOLDERS: usize = 300;
const FIRST_TAGS: usize = 40;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct View {
    q: String,
    folder: String,
    tag: String,
    since: String,
    page: usize,
    /// How many hits.
    shown: usize,
    /// Every folder and tag.
    all: bool,
    /// Set while the person is still typing: such a search stays off the record.
    typing: bool,
}

/// A folder or a tag to narrow by.
struct Facet {
    name: String,
    url: String,
    documents: usize,
}

#[derive(Template)]
#[template(path = "results.html")]
struct Results<'a> {
    lang: Language,
    view: &'a View,
    folders: Vec<Facet>,
    tags: Vec<Facet>,
    /// How many further folders and tags there are.
    more_facets: usize,
    has_more_hits: bool,
    /// The documents that pass the filters.
    total: usize,
    rows: Vec<Row>,
    corrected: Vec<String>,
    doubt: Option<Doubt>,
    importing: bool,
    /// Where to put notes, for someone who may know.
    corpus: Option<String>,
}

#[derive(Template)]
#[template(path = "search.html")]
struct SearchPage<'a> {
    lang: Language,
    visit: &'a Visit,
    results: Results<'a>,
}

impl View {
    fn url(&self, folder: &str, tag: &str, page: usize) -> String {
        let page = if page > 0 { page.to_string() } else { String::new() };
        links::with_query(
            "/",
            &[("q", &self.q), ("folder", folder), ("tag", tag), ("since", &self.since), ("page", &page)],
        )
    }

    /// This search, with `shown` hits, and with every folder and tag if `all`.
    fn widened(&self, shown: usize, all: bool) -> String {
        let (shown, all) =
            (if shown > FIRST_HITS { shown.to_string() } else { String::new() }, if all { "true" } else { "" });
        let narrowing = [("q", &*self.q), ("folder", &self.folder), ("tag", &self.tag), ("since", &self.since)];
        links::with_query("/", &[&narrowing[..], &[("shown", &shown), ("all", all)]].concat())
    }

    fn hits(&self) -> usize {
        self.shown.clamp(FIRST_HITS, MOST_HITS)
    }

    fn is_search(&self) -> bool {
        !self.q.trim().is_empty()
    }

    fn is_filtered(&self) -> bool {
        [&self.folder, &self.tag, &self.since].iter().any(|filter| !filter.is_empty())
    }

    fn filter(&self) -> Result<Filter> {
        Ok(Filter {
            folder: DocPath::parse(&self.folder)?,
            tag: Some(self.tag.clone()).filter(|tag| !tag.is_empty()),
            modified_after: (!self.since.is_empty()).then(|| parse_moment(&self.since)).transpose()?,
            ..Filter::default()
        })
    }
}

/// The query, with a `*` if its last word is in no document but starts one that is.
fn completed(visit: &Visit, query: &str, filter: &Filter) -> Result<String> {
    let last = query.rsplit(' ').next().unwrap_or_default();
    let finds = |query: String| {
        let request =
            Request { query, limit: Some(1), mode: Mode::Keyword, filter: filter.clone(), ..Request::default() };
        let answer = search::search(&visit.library().index, &visit.access, &request)?;
        anyhow::Ok(!answer.hits.is_empty() && answer.corrected.is_empty())
    };
    let is_word =
        (2..40).contains(&last.len()) && last.chars().all(char::is_alphanumeric) && query.len() < LONGEST_QUERY;
    Ok(if is_word && !finds(last.into())? && finds(format!("{last}*"))? { format!("{query}*") } else { query.into() })
}

/// The `most` commonest of `counts`, in order of name.
fn facets(mut counts: Vec<(&str, usize)>, most: usize, url: impl Fn(&str) -> String) -> Vec<Facet> {
    counts.sort_by(|a, b| (b.1, &a.0).cmp(&(a.1, &b.0)));
    counts.truncate(most);
    counts.sort_by_cached_key(|(name, _)| text::fold(name));
    counts.into_iter().map(|(name, documents)| Facet { url: url(name), name: name.into(), documents }).collect()
}

fn search(visit: &Visit, view: &View, filter: Filter, is_recorded: bool) -> Result<Answer> {
    let request = Request {
        query: completed(visit, &view.q, &filter)?,
        // One more tells whether there are more.
        limit: Some(view.hits() + 1),
        is_tentative: view.typing,
        is_browsed: true,
        filter,
        ..Request::default()
    };
    match is_recorded {
        true => visit.library().search(&visit.access, &request),
        false => search::search(&visit.library().index, &visit.access, &request),
    }
}

impl<'a> Results<'a> {
    fn find(visit: &Visit, view: &'a View, is_recorded: bool) -> Result<Self> {
        let (library, filter) = (visit.library(), view.filter()?);
        let documents = library.index.view(&visit.access)?;
        let mut entries = filter.documents(&documents)?;
        let mut results = Self {
            lang: visit.lang,
            view,
            folders: Vec::new(),
            tags: Vec::new(),
            more_facets: 0,
            has_more_hits: false,
            total: entries.len(),
            rows: Vec::new(),
            corrected: Vec::new(),
            doubt: None,
            importing: library.index.is_importing(),
            corpus: visit.is_admin().then(|| library.settings.corpus().display().to_string()),
        };
        if view.is_search() {
            let answer = search(visit, view, filter.clone(), is_recorded)?;
            results.doubt = answer.doubt().cloned();
            let Answer { hits, corrected, highlighter, matching, .. } = answer;
            let matching = matching.iter().filter_map(|chunk| documents.document_of(*chunk)).map(|entry| &entry.path);
            let found: HashSet<&DocPath> = matching.chain(hits.iter().map(|hit| &hit.path)).collect();
            entries.retain(|entry| found.contains(&entry.path));
            results.has_more_hits = hits.len() > view.hits();
            results.rows = hits.into_iter().take(view.hits()).map(|hit| Row::of_hit(hit, &highlighter)).collect();
            results.corrected = corrected.into_values().collect();
        } else {
            let earlier = view.page.saturating_mul(PAGE);
            let shown = newest(entries.clone(), earlier.saturating_add(PAGE)).into_iter().skip(earlier);
            results.rows = shown.map(|entry| Row::of_entry(entry)).collect();
        }
        results.offer_facets(&entries, &filter.folder);
        Ok(results)
    }

    /// The folders and the tags of `entries`.
    fn offer_facets(&mut self, entries: &[&Arc<Entry>], folder: &DocPath) {
        let view = self.view;
        let (subfolders, mut tags) = (subfolders(entries, folder.components().count()), tag_counts(entries));
        tags.retain(|(tag, _)| *tag != view.tag);
        let total = subfolders.len() + tags.len();
        let (most_folders, most_tags) = if view.all { (usize::MAX, usize::MAX) } else { (FIRST_FOLDERS, FIRST_TAGS) };
        let names = subfolders.into_iter().map(|(path, count)| (path.rsplit('/').next().unwrap_or(path), count));
        self.folders =
            facets(names.collect(), most_folders, |name| view.url(folder.child(name).as_str(), &view.tag, 0));
        self.tags = facets(tags, most_tags, |tag| view.url(&view.folder, tag, 0));
        self.more_facets = total - self.folders.len() - self.tags.len();
    }

    /// `None` when no more are ever shown.
    fn more_hits(&self) -> Option<String> {
        let shown = self.view.hits();
        (shown < MOST_HITS).then(|| format!("{}#hit-{}", self.view.widened(shown * 2, self.view.all), shown + 1))
    }

    /// The name and the address of the chosen folder and of those above it.
    fn trail(&self) -> Vec<(&str, String)> {
        let View { folder, tag, .. } = self.view;
        let ends = folder.match_indices('/').map(|(end, _)| end).chain([folder.len()]);
        folder
            .split('/')
            .zip(ends)
            .filter(|(name, _)| !name.is_empty())
            .map(|(name, end)| (name, self.view.url(&folder[..end], tag, 0)))
            .collect()
    }

    fn newer(&self) -> Option<String> {
        let View { folder, tag, page, .. } = self.view;
        page.checked_sub(1).filter(|_| !self.view.is_search()).map(|page| self.view.url(folder, tag, page))
    }

    fn older(&self) -> Option<String> {
        let View { folder, tag, page, .. } = self.view;
        let next = page.checked_add(1).filter(|next| *next < self.total.div_ceil(PAGE) && !self.view.is_search());
        next.map(|page| self.view.url(folder, tag, page))
    }
}

/// A page that is loaded again, by going back or by asking for more, is no new search.
pub async fn show(Extension(visit): Extension<Visit>, Query(view): Query<View>) -> Response {
    visit
        .answer(move |visit| {
            let is_new = view.is_search() && !view.typing && visit.site.searches.add(visit, &view);
            Ok(render(&SearchPage { lang: visit.lang, visit, results: Results::find(visit, &view, is_new)? }))
        })
        .await
}

pub async fn results(Extension(visit): Extension<Visit>, Query(view): Query<View>) -> Response {
    visit
        .answer(move |visit| {
            if !view.typing {
                visit.site.searches.add(visit, &view);
            }
            Ok(render(&Results::find(visit, &view, !view.typing)?))
        })
        .await
}
