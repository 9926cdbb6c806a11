//! Searching, and browsing by folder and tag.

use anyhow::Result;
use askama::Template;
use axum::Extension;
use axum::extract::Query;
use axum::response::Response;
use foundation::clock::at;
use foundation::paths::DocPath;
use index::documents::{Filter, newest, parse_moment, subfolders, tag_counts};
use index::{Entry, Highlighter};
use jiff::Timestamp;
use jiff::civil::Date;
use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use search::{Answer, Doubt, Hit, LONGEST_QUERY, Mode, Request};
use serde::Deserialize;
use text::markdown::{display_options, front_matter_length};
use theme::{Language, render};

use super::links;
use super::visit::Visit;

const HITS: usize = 20;
const PAGE: usize = 50;
const MOST_FOLDERS: usize = 300;
const MOST_TAGS: usize = 40;
/// In bytes.
const EXCERPT: usize = 280;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct View {
    q: String,
    folder: String,
    tag: String,
    since: String,
    page: usize,
    /// Set while the person is still typing: such a search stays off the record.
    typing: bool,
}

/// A folder or a tag to narrow by.
struct Facet {
    name: String,
    url: String,
    documents: usize,
}

struct Row {
    url: String,
    title: String,
    path: DocPath,
    heading: String,
    /// Each piece with whether it matches the query.
    excerpt: Vec<(String, bool)>,
    modified: Timestamp,
    date: Option<Date>,
    is_superseded: bool,
}

#[derive(Template)]
#[template(path = "results.html")]
struct Results<'a> {
    lang: Language,
    view: &'a View,
    folders: Vec<Facet>,
    tags: Vec<Facet>,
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

/// A passage's words, without its markup or the headings that it opens with.
fn prose(passage: &str) -> String {
    let mut text = String::new();
    let mut events = Parser::new_ext(&passage[front_matter_length(passage)..], display_options(passage)).peekable();
    while let Some(Event::Start(Tag::Heading { .. })) = events.peek() {
        events.find(|event| matches!(event, Event::End(TagEnd::Heading(_))));
    }
    for event in events {
        match event {
            Event::Text(piece) | Event::Code(piece) | Event::Html(piece) | Event::InlineHtml(piece) => {
                text.push_str(&piece)
            }
            Event::InlineMath(formula) | Event::DisplayMath(formula) => text.extend(["$", &formula, "$"]),
            // Without its marks, a struck price would pass for one that holds.
            Event::Start(Tag::Strikethrough) | Event::End(TagEnd::Strikethrough) => text.push_str("~~"),
            Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link) => {}
            Event::End(_) | Event::SoftBreak | Event::HardBreak => text.push(' '),
            _ => {}
        }
    }
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

impl Row {
    fn of_hit(hit: Hit, highlighter: &Highlighter) -> Self {
        let text = highlighter.excerpt(&prose(&hit.passage), EXCERPT);
        let (mut excerpt, mut done) = (Vec::new(), 0);
        for found in highlighter.matches(&text) {
            if found.start >= done {
                excerpt.extend([(text[done..found.start].into(), false), (text[found.clone()].into(), true)]);
                done = found.end;
            }
        }
        excerpt.push((text[done..].into(), false));
        let heading = hit.heading.headings().filter(|heading| *heading != hit.title).collect::<Vec<_>>().join(" › ");
        let passage = if hit.best_line > 1 { format!("?line={}#passage", hit.best_line) } else { String::new() };
        Self {
            url: links::reader(&hit.path) + &passage,
            title: hit.title,
            path: hit.path,
            heading,
            excerpt,
            modified: hit.modified,
            date: hit.date,
            is_superseded: hit.superseded,
        }
    }

    fn of_entry(entry: &Entry) -> Self {
        let (url, title, path) = (links::reader(&entry.path), entry.title.to_string(), entry.path.clone());
        Self {
            url,
            title,
            path,
            heading: String::new(),
            excerpt: Vec::new(),
            modified: at(entry.modified),
            date: None,
            is_superseded: false,
        }
    }
}

/// The `most` commonest of `counts`, in order of name.
fn facets(counts: impl Iterator<Item = (String, usize)>, most: usize, url: impl Fn(&str) -> String) -> Vec<Facet> {
    let mut counts: Vec<_> = counts.collect();
    counts.sort_by(|a, b| (b.1, &a.0).cmp(&(a.1, &b.0)));
    counts.truncate(most);
    counts.sort_by_cached_key(|(name, _)| text::fold(name));
    counts.into_iter().map(|(name, documents)| Facet { url: url(&name), name, documents }).collect()
}

impl<'a> Results<'a> {
    fn find(visit: &Visit, view: &'a View) -> Result<Self> {
        let (library, access, filter) = (visit.library(), &visit.access, view.filter()?);
        let documents = library.index.view(access)?;
        let entries = filter.documents(&documents)?;
        let depth = filter.folder.components().count();
        let named = |(path, count): (&'_ str, usize)| (path.rsplit('/').next().unwrap_or(path).to_owned(), count);
        let subfolders = subfolders(&entries, depth).into_iter().map(named);
        let tags = tag_counts(&entries)
            .into_iter()
            .filter(|(tag, _)| *tag != view.tag)
            .map(|(tag, count)| (tag.to_owned(), count));
        let mut results = Self {
            lang: visit.lang,
            view,
            folders: facets(subfolders, MOST_FOLDERS, |name| {
                view.url(filter.folder.child(name).as_str(), &view.tag, 0)
            }),
            tags: facets(tags, MOST_TAGS, |tag| view.url(&view.folder, tag, 0)),
            total: entries.len(),
            rows: Vec::new(),
            corrected: Vec::new(),
            doubt: None,
            importing: library.index.is_importing(),
            corpus: visit.is_admin().then(|| library.settings.corpus().display().to_string()),
        };
        if !view.is_search() {
            let earlier = view.page.saturating_mul(PAGE);
            let shown = newest(entries, earlier.saturating_add(PAGE)).into_iter().skip(earlier);
            results.rows = shown.map(|entry| Row::of_entry(entry)).collect();
            return Ok(results);
        }
        let request = Request {
            query: completed(visit, &view.q, &filter)?,
            limit: Some(HITS),
            is_tentative: view.typing,
            filter,
            ..Request::default()
        };
        let answer = if view.typing {
            search::search(&library.index, access, &request)
        } else {
            library.search(access, &request)
        }?;
        results.doubt = answer.doubt().cloned();
        let Answer { hits, corrected, highlighter, .. } = answer;
        results.rows = hits.into_iter().map(|hit| Row::of_hit(hit, &highlighter)).collect();
        results.corrected = corrected.into_values().collect();
        Ok(results)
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

pub async fn show(Extension(visit): Extension<Visit>, Query(view): Query<View>) -> Response {
    visit
        .answer(move |visit| Ok(render(&SearchPage { lang: visit.lang, visit, results: Results::find(visit, &view)? })))
        .await
}

pub async fn results(Extension(visit): Extension<Visit>, Query(view): Query<View>) -> Response {
    visit.answer(move |visit| Ok(render(&Results::find(visit, &view)?))).await
}
