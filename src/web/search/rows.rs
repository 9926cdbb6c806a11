//! A hit or a document, as the list shows it.

use foundation::clock::at;
use foundation::paths::DocPath;
use index::{Entry, Highlighter};
use jiff::Timestamp;
use jiff::civil::Date;
use search::Hit;
use text::markdown::front_matter_length;
use theme::markdown::words_of;

use crate::web::links;
use crate::web::reader::linking::dialect_of;

/// In bytes.
const EXCERPT: usize = 280;
/// Of the different words that the reader is told to mark, and of the bytes in one.
const MOST_MARKED: usize = 16;
const LONGEST_MARKED: usize = 100;

#[derive(Default)]
pub struct Row {
    pub url: String,
    pub title: String,
    pub path: DocPath,
    /// The last heading is kept apart, since it may be the number of a page.
    pub outer_headings: Vec<String>,
    pub heading: Option<String>,
    /// Each piece with whether it matches the query.
    pub excerpt: Vec<(String, bool)>,
    pub modified: Timestamp,
    pub date: Option<Date>,
    pub is_superseded: bool,
}

/// Opens the reader at the hit's words.
fn url_of(hit: &Hit, highlighter: &Highlighter) -> String {
    let mut words = Vec::new();
    for text in [&hit.passage, &hit.title] {
        for word in highlighter.matches(text).map(|found| text[found].to_lowercase()) {
            if words.len() < MOST_MARKED && word.len() <= LONGEST_MARKED && !words.contains(&word) {
                words.push(word);
            }
        }
    }
    let [line, last] = [hit.best_line, hit.lines[1]].map(|line| line.to_string());
    links::with_query(&links::reader(&hit.path), &[("line", &line), ("last", &last), ("mark", &words.join(" "))])
        + "#passage"
}

impl Row {
    pub fn of_hit(hit: Hit, highlighter: &Highlighter) -> Self {
        let words = words_of(&hit.passage[front_matter_length(&hit.passage)..], dialect_of(&hit.path, &hit.passage));
        let text = highlighter.excerpt(&words, EXCERPT);
        let (mut excerpt, mut done) = (Vec::new(), 0);
        for found in highlighter.matches(&text) {
            if found.start >= done {
                excerpt.extend([(text[done..found.start].into(), false), (text[found.clone()].into(), true)]);
                done = found.end;
            }
        }
        excerpt.push((text[done..].into(), false));
        let mut headings: Vec<String> =
            hit.heading.headings().filter(|heading| *heading != hit.title).map(Into::into).collect();
        Self {
            url: url_of(&hit, highlighter),
            title: hit.title,
            path: hit.path,
            heading: headings.pop(),
            outer_headings: headings,
            excerpt,
            modified: hit.modified,
            date: hit.date,
            is_superseded: hit.superseded,
        }
    }

    pub fn of_entry(entry: &Entry) -> Self {
        let (url, title, path) = (links::reader(&entry.path), entry.title.to_string(), entry.path.clone());
        Self { url, title, path, modified: at(entry.modified), ..Self::default() }
    }
}
