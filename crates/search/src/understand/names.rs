//! A name in a question says where to look: in its folder, under its tag, in the notes named after it, and in those
//! that link to it.

use anyhow::Result;
use foldhash::HashSet;
use index::{Entry, Label, View};
use text::query::{Pattern, Query, Role};
use text::{Word, is_dictionary_word, is_stop_word, words};

use crate::tuning::names::*;

/// A word of the question that is written like a name.
pub struct Name {
    /// As it was typed.
    pub text: String,
    pub place: std::ops::Range<usize>,
    /// The number of words before it.
    pub position: u32,
    pub is_capitalised: bool,
    /// Whether the dictionary lacks it.
    pub is_unusual: bool,
    /// `None` when no document is filed under it or named after it.
    pub scope: Option<Scope>,
}

/// Documents, by id.
#[derive(Default)]
pub struct Scope {
    pub filed: HashSet<u32>,
    pub named: HashSet<u32>,
    pub linking: HashSet<u32>,
}

impl Scope {
    pub fn documents(&self) -> impl Iterator<Item = u32> {
        self.filed.iter().chain(&self.named).chain(&self.linking).copied()
    }

    fn add_homes(&mut self, view: &View, word: &str) -> Result<()> {
        self.filed.extend(view.labelled(Label::FiledUnder(word))?.iter().map(|entry| entry.id));
        self.named.extend(view.labelled(Label::NamedAfter(word))?.iter().map(|entry| entry.id));
        Ok(())
    }

    /// A note that stands for the name lends it its other names, and the notes that link to it.
    fn add_through(&mut self, view: &View, hub: &Entry, word: &str) -> Result<()> {
        let aliases = view.metadata(hub)?.aliases;
        let names: Vec<&str> =
            [&hub.title, hub.path.stem()].into_iter().chain(aliases.iter().map(String::as_str)).collect();
        let holds_word = |name: &str| words(name).any(|own| text::fold(own.text) == text::fold(word));
        let is_proper_name = |name: &str| words(name).all(|own| is_capitalised(&own) || is_stop_word(own.text));
        if !names.iter().any(|name| holds_word(name) && (is_proper_name(name) || words(name).count() == 1)) {
            return Ok(());
        }
        for name in &names {
            self.linking.extend(view.labelled(Label::link_to(name))?.iter().map(|entry| entry.id));
        }
        if aliases.is_empty() {
            return Ok(());
        }
        let others = names
            .iter()
            .flat_map(|name| words(name))
            .filter(|other| is_capitalised(other) && !is_dictionary_word(other.text));
        others.take(MOST_OTHER_NAMES).try_for_each(|other| self.add_homes(view, other.text))
    }

    fn of(view: &View, word: &str) -> Result<Option<Self>> {
        let mut scope = Self::default();
        scope.add_homes(view, word)?;
        let mut hubs: Vec<_> = scope.named.iter().filter_map(|id| view.document_of(*id)).collect();
        hubs.sort_by_key(|entry| (entry.path.stem().len().min(entry.title.len()), &entry.path));
        for hub in hubs.into_iter().take(MOST_HUBS) {
            scope.add_through(view, hub, word)?;
        }
        let is_empty = scope.documents().next().is_none();
        Ok((!is_empty).then_some(scope))
    }
}

fn is_capitalised(word: &Word) -> bool {
    word.text.starts_with(char::is_uppercase)
}

/// Whether a title writes this ordinary word as a name, as in "Contrat Orange".
fn is_name_in_a_title(view: &View, term: &str) -> Result<bool> {
    let filed = view.labelled(Label::FiledUnder(term))?;
    let is_inside = |title: &str| words(title).skip(1).any(|word| is_capitalised(&word) && word.term() == term);
    Ok(filed.len() <= MOST_TITLES_READ
        && filed.iter().any(|entry| is_inside(&entry.title) && !is_title_case(&entry.title)))
}

fn is_title_case(title: &str) -> bool {
    words(title).count() > 2
        && words(title).all(|word| !word.text.starts_with(char::is_lowercase) || is_stop_word(word.text))
}

/// Which words are tried as names.
#[derive(Clone, Copy, PartialEq)]
pub enum Spelling {
    Capitalised,
    AnyCase,
}

/// `skipped` is the part of `query.plain` that names a time.
pub fn names(view: &View, query: &Query, skipped: std::ops::Range<usize>, spelling: Spelling) -> Result<Vec<Name>> {
    let plain = &query.plain;
    let has_cases = plain.contains(char::is_lowercase) && !is_title_case(plain);
    let is_asked = |position: u32| {
        query.clauses.iter().any(|clause| {
            clause.position == position && clause.role == Role::Main && matches!(clause.pattern, Pattern::Word(_))
        })
    };
    let mut names = Vec::new();
    for (position, word) in (0..).zip(words(plain)) {
        if !is_asked(position)
            || skipped.contains(&word.start)
            || word.text.len() < 2
            || !word.text.starts_with(char::is_alphabetic)
        {
            continue;
        }
        if spelling == Spelling::Capitalised && !is_capitalised(&word) {
            continue;
        }
        let opens_sentence =
            plain[..word.start].trim_end().chars().next_back().is_none_or(|before| ".?!:".contains(before));
        let is_unusual = !is_dictionary_word(word.text);
        let is_capitalised = has_cases && is_capitalised(&word) && (!opens_sentence || is_unusual);
        if is_capitalised || (spelling == Spelling::AnyCase && (is_unusual || is_name_in_a_title(view, &word.term())?))
        {
            let mut scope = Scope::of(view, word.text)?;
            // As in "the Whitlocks".
            if let (None, Some(singular)) = (&scope, word.text.strip_suffix('s')) {
                scope = Scope::of(view, singular)?;
            }
            names.push(Name {
                text: word.text.into(),
                place: word.start..word.end(),
                position,
                is_capitalised,
                is_unusual,
                scope,
            });
        }
        if names.len() == MOST_NAMES {
            break;
        }
    }
    Ok(names)
}
