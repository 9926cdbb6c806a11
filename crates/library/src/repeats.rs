//! What does a new text say that a note or an open todo says already? It goes by words, so it needs no model.

use std::collections::BTreeSet;

use anyhow::Result;
use foundation::access::Access;
use foundation::conversations::is_conversation;
use foundation::paths::DocPath;
use index::documents::Filter;
use search::{Mode, Request};
use serde::Serialize;
use text::markdown::front_matter_length;
use text::{fold, is_stop_word, words};

use crate::Library;

/// The share of their telling words that two lines must have in common.
const LEAST_LIKENESS: f32 = 0.7;
/// A shorter line, such as "Done", repeats nothing.
const FEWEST_WORDS: usize = 2;
/// Words are compared by their first letters.
const STEM_LETTERS: usize = 6;
const MOST_LINES_CHECKED: usize = 8;
const PASSAGES_READ: usize = 5;
const MOST_REPEATS: usize = 3;
/// In bytes: of the new text, of one of its lines, and of a line that is shown.
const LONGEST_READ: usize = 20_000;
const LONGEST_LINE: usize = 1000;
const LONGEST_SHOWN: usize = 200;

#[derive(Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Repeat {
    Line { path: DocPath, text: String },
    Todo { todo: String, title: String },
}

impl Repeat {
    pub fn path(&self) -> Option<&DocPath> {
        match self {
            Self::Line { path, .. } => Some(path),
            Self::Todo { .. } => None,
        }
    }

    /// Whether it is a line that `excerpt` holds some of.
    pub fn overlaps(&self, excerpt: &str) -> bool {
        let Self::Line { text, .. } = self else { return false };
        let mut lines = excerpt.lines().map(str::trim).filter(|line| !line.is_empty());
        lines.any(|line| text.contains(line) || line.contains(text))
    }
}

struct Stems(BTreeSet<String>);

impl Stems {
    fn of(line: &str) -> Self {
        let telling = words(line).filter(|word| !is_stop_word(&word.term()));
        let stem = |word: &str| match word.contains(|c: char| c.is_ascii_digit()) {
            true => word.to_owned(),
            false => word.trim_end_matches('s').chars().take(STEM_LETTERS).collect(),
        };
        Self(telling.map(|word| stem(&fold(word.text))).filter(|stem| stem.len() > 1).collect())
    }

    fn is_like(&self, other: &Self) -> bool {
        let shared = self.0.intersection(&other.0).count();
        shared >= FEWEST_WORDS && shared as f32 >= LEAST_LIKENESS * self.0.len().max(other.0.len()) as f32
    }
}

/// Its lines, but for headings and properties, which notes of one kind share.
fn statements(text: &str) -> impl Iterator<Item = &str> {
    let lines = text[front_matter_length(text)..].lines().map(str::trim).filter(|line| !line.starts_with('#'));
    lines.map(|line| &line[..line.floor_char_boundary(LONGEST_LINE)])
}

/// Call it before the write. A failure here must not stop that, so it gives nothing.
pub fn repeats(library: &Library, access: &Access, text: &str) -> Vec<Repeat> {
    find(library, access, &text[..text.floor_char_boundary(LONGEST_READ)]).unwrap_or_default()
}

fn find(library: &Library, access: &Access, text: &str) -> Result<Vec<Repeat>> {
    let lines = statements(text).map(|line| (line, Stems::of(line))).filter(|(_, stems)| stems.0.len() >= FEWEST_WORDS);
    let lines: Vec<_> = lines.take(MOST_LINES_CHECKED).collect();
    if lines.is_empty() {
        return Ok(Vec::new());
    }
    let mut repeats = Vec::new();
    for todo in library.todos().open(access)? {
        let title = Stems::of(&todo.title);
        if lines.iter().any(|(_, stems)| stems.is_like(&title)) {
            repeats.push(Repeat::Todo { todo: todo.id, title: todo.title });
        }
    }
    for (line, stems) in &lines {
        let query = words(line).map(|word| word.text).collect::<Vec<_>>().join(" ");
        let request =
            Request { limit: Some(PASSAGES_READ), mode: Mode::Keyword, ..Request::new(&query, Filter::default()) };
        for hit in search::search(&library.index, access, &request)?.hits {
            let is_listed = repeats.iter().any(|repeat| repeat.path() == Some(&hit.path));
            let found = statements(&hit.passage).find(|own| stems.is_like(&Stems::of(own)));
            if let Some(own) = found.filter(|_| !is_listed && !is_conversation(&hit.path)) {
                let text = own[..own.floor_char_boundary(LONGEST_SHOWN)].into();
                repeats.push(Repeat::Line { path: hit.path, text });
            }
        }
    }
    repeats.truncate(MOST_REPEATS);
    Ok(repeats)
}
