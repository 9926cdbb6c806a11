//! First stage: what is asked, about whom and when, and of which chunks?

mod names;

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use foundation::clock;
use index::documents::newest;
use index::{ChunkSet, Entry, Leniency, View};
use jiff::civil::Date;
use text::dates::{AskedTime, Period};
use text::query::Query;
use text::words;

pub use self::names::{Name, Scope};
use crate::tuning::retrieve::{CHUNKS_PER_DOCUMENT, SHORTLIST};
use crate::{Notice, Request};

pub enum Intent<'r> {
    /// There is nothing to search in.
    Nothing(Notice),
    /// Filters with no words ask for the newest documents.
    List(Vec<Arc<Entry>>),
    Find(Box<Question<'r>>),
}

pub struct Question<'r> {
    pub request: &'r Request,
    pub query: Query,
    /// The caller's chunks that pass the filters.
    pub within: ChunkSet,
    pub today: Date,
    pub period: Option<Period>,
    /// In a sentence only: key words are taken as they are.
    pub names: Vec<Name>,
    /// What is to be found: the query without its time, and without the names that say where to look.
    pub subject: String,
    pub timeless: String,
}

impl Question<'_> {
    /// How many chunks words and meaning each put forward.
    pub fn shortlist(&self) -> usize {
        if self.request.exhaustive { usize::MAX } else { SHORTLIST + self.request.limit * CHUNKS_PER_DOCUMENT }
    }

    /// For the word typed at this position, should no document hold it.
    pub fn leniency(&self, position: u32) -> Leniency {
        let is_capitalised = words(&self.query.plain)
            .nth(position as usize)
            .is_some_and(|word| word.text.starts_with(char::is_uppercase));
        match self.query.breadth {
            _ if is_capitalised => Leniency::Name,
            1 if !self.query.has_stop_words => Leniency::Alone,
            _ if self.query.is_key_words() => Leniency::AmongKeyWords,
            _ => Leniency::InSentence,
        }
    }

    pub fn scopes(&self) -> impl Iterator<Item = (&Name, &Scope)> {
        self.names.iter().filter_map(|name| Some((name, name.scope.as_ref()?)))
    }
}

pub fn understand<'r>(view: &View, request: &'r Request) -> Result<Intent<'r>> {
    let query = Query::parse(request.query.trim());
    let within = if request.filter.is_empty() {
        view.chunks().clone()
    } else {
        let entries = request.filter.documents(view)?;
        if query.clauses.is_empty() && !entries.is_empty() {
            return Ok(Intent::List(newest(entries, request.limit).into_iter().cloned().collect()));
        }
        view.chunks_of(&entries)
    };
    if within.count == 0 {
        return Ok(Intent::Nothing(if request.filter.is_empty() {
            Notice::NothingIndexed
        } else {
            Notice::NothingPassesFilters
        }));
    }
    let today = clock::day_of(clock::now());
    let time = AskedTime::find(&query.plain, today);
    let time_place = time.as_ref().map_or(0..0, |time| time.place.clone());
    let names = if query.is_key_words() { Vec::new() } else { names::names(view, &query, time_place.clone())? };
    let scoping = names.iter().filter(|name| name.scope.is_some()).map(|name| name.place.clone());
    let subject = without(&query.plain, scoping.chain([time_place.clone()]).collect());
    let timeless = without(&query.plain, vec![time_place]);
    let period = time.map(|time| time.period);
    Ok(Intent::Find(Box::new(Question { request, query, within, today, period, names, subject, timeless })))
}

fn without(text: &str, mut places: Vec<Range<usize>>) -> String {
    places.sort_by_key(|place| std::cmp::Reverse(place.start));
    let mut text = text.to_owned();
    places.into_iter().for_each(|place| text.replace_range(place, ""));
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
