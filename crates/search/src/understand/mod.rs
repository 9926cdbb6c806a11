//! First stage: what is asked, about whom and when, and of which chunks?

mod names;

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::OnceLock;

use anyhow::Result;
use foundation::clock;
use index::documents::newest;
use index::{ChunkSet, Entry, Leniency, Probe, View};
use jiff::civil::Date;
use text::dates::{AskedTime, Period};
use text::query::Query;
use text::wording::{Asking, Tense};
use text::{is_stop_word, words};

use self::names::Spelling;
pub use self::names::{Name, Scope};
use crate::candidate::Candidate;
use crate::tuning::retrieve::{CHUNKS_PER_DOCUMENT, SHORTLIST};
use crate::tuning::time::LONGEST_NARROW_DAYS;
use crate::{Mode, Notice, Request, Sort};

pub enum Intent {
    /// There is nothing to search in.
    Nothing(Notice),
    /// Filters with no words ask for the newest chunks.
    List(Vec<u32>),
    /// With the caller's chunks that pass the filters.
    Find(Box<Question>, ChunkSet),
}

#[derive(Default)]
pub struct Question {
    pub request: Request,
    pub query: Query,
    pub asking: Asking,
    pub uses_meaning: bool,
    pub today: Date,
    /// The time that it names: a preference, and no filter.
    pub period: Option<Period>,
    pub names: Vec<Name>,
    /// The words that say where and when to look, rather than what to find.
    pub setting_positions: Vec<u32>,
    /// The query without its time.
    pub timeless: String,
    /// And without the names that say where to look.
    pub subject: String,
    /// Made when they are first needed; `None` when the model fails.
    pub probes: OnceLock<Option<Probes>>,
}

/// A question as the embedding model reads it.
pub struct Probes {
    pub whole: Probe,
    pub subject: Probe,
}

impl Question {
    /// How many chunks words and meaning each put forward.
    pub fn shortlist(&self) -> usize {
        if self.request.exhaustive { usize::MAX } else { SHORTLIST + self.request.most_results() * CHUNKS_PER_DOCUMENT }
    }

    pub fn scopes(&self) -> impl Iterator<Item = (&Name, &Scope)> {
        self.names.iter().filter_map(|name| Some((name, name.scope.as_ref()?)))
    }

    /// The last day whose notes can answer.
    pub fn horizon(&self) -> Date {
        self.period.map_or(self.today, |period| period.last.min(self.today))
    }

    /// Whether it asks how things stood, so that what has been replaced since may be the answer.
    pub fn looks_back(&self) -> bool {
        self.horizon() < self.today || self.asking.tense == Tense::Beginning
    }

    /// Whether it may ask for what `successor` has replaced.
    pub fn may_predate(&self, successor: &Entry) -> bool {
        let held_then = successor.standing.date.is_some_and(|date| date <= self.horizon());
        self.asking.names_a_version || self.asking.tense == Tense::Beginning || (self.looks_back() && !held_then)
    }

    pub fn is_about_the_time_of(&self, candidate: &Candidate) -> bool {
        candidate.spells_day || self.period.zip(candidate.date).is_some_and(|(period, date)| period.contains(date))
    }

    /// How many things it asks for besides a time, stop words aside.
    fn timeless_breadth(&self) -> usize {
        words(&self.timeless).filter(|word| word.text.len() > 2 && !is_stop_word(&word.term())).count()
    }

    pub fn is_only_a_time(&self) -> bool {
        self.period.is_some() && self.timeless_breadth() == 0
    }

    /// Whether it asks for the notes of its time, as "what did I do yesterday?" does, rather than for what held then.
    pub fn wants_notes_of_its_time(&self) -> bool {
        let is_narrow = |period: Period| {
            period.last.duration_since(period.first).as_hours() < 24 * LONGEST_NARROW_DAYS && period.first < self.today
        };
        self.period
            .is_some_and(|period| is_narrow(period) || (self.timeless_breadth() <= 1 && self.asking.value.is_none()))
    }

    /// For the word typed at this position, should no document hold it.
    pub fn leniency(&self, position: u32) -> Leniency {
        let word = words(&self.query.plain).nth(position as usize);
        match self.query.breadth {
            _ if word.is_some_and(|word| word.text.starts_with(char::is_uppercase)) => Leniency::Name,
            1 if !self.query.has_stop_words => Leniency::Alone,
            _ if self.query.is_key_words() => Leniency::AmongKeyWords,
            _ => Leniency::InSentence,
        }
    }
}

pub fn understand(view: &View, request: &Request) -> Result<Intent> {
    let (query, filter) = (Query::parse(request.query.trim()), &request.filter);
    let within = filter.chunks(view)?;
    if within.count == 0 && filter.is_empty() {
        return Ok(Intent::Nothing(Notice::NothingIndexed));
    } else if within.count == 0 {
        return Ok(Intent::Nothing(Notice::NothingPassesFilters(filter.near_misses(view)?)));
    } else if query.clauses.is_empty() && (!filter.is_empty() || request.sort == Sort::Newest) {
        return Ok(Intent::List(listed(view, request, &within)?));
    }

    let (today, plain) = (clock::day_of(clock::now()), &query.plain);
    let asking = Asking::read(plain);
    // Where no note has a date, "in 1998" is just more words.
    let has_dates = || !view.dated_in(Period { first: Date::MIN, last: Date::MAX }).is_empty();
    let time = AskedTime::find(plain, today).filter(|time| time.period.first == time.period.last || has_dates());
    let time = time.map(|time| if asking.tense == Tense::Future { time.upcoming(today) } else { time });
    let time_place = time.as_ref().map_or(0..0, |time| time.place.clone());
    // Trying every word as a name would double the time of a search by words alone.
    let uses_meaning = request.mode != Mode::Keyword && view.meaning().is_some();
    let spelling = if !query.is_key_words() && (asking.is_interrogative || uses_meaning) {
        Spelling::AnyCase
    } else {
        Spelling::Capitalised
    };
    let mut names = names::names(view, &query, time_place.clone(), spelling)?;
    if query.breadth <= names.iter().filter(|name| name.scope.is_some()).count() {
        // Names alone are what to find.
        names.iter_mut().for_each(|name| name.scope = None);
    }

    let scoping = names.iter().filter(|name| name.scope.is_some()).map(|name| name.place.clone());
    let setting: Vec<Range<usize>> = scoping.chain([time_place.clone()]).collect();
    let is_setting = |start: usize| setting.iter().any(|place| place.contains(&start));
    let setting_positions =
        (0..).zip(words(plain)).filter(|(_, word)| is_setting(word.start)).map(|(position, _)| position).collect();
    let (timeless, subject) = (without(plain, &[time_place]), without(plain, &setting));
    let period = time.map(|time| time.period);
    let question = Question {
        request: request.clone(),
        query,
        asking,
        uses_meaning,
        today,
        period,
        names,
        setting_positions,
        timeless,
        subject,
        probes: OnceLock::new(),
    };
    Ok(Intent::Find(Box::new(question), within))
}

/// By their own dates when the request speaks of those, and else the openings of the files that changed last.
fn listed(view: &View, request: &Request, within: &ChunkSet) -> Result<Vec<u32>> {
    let (filter, count) = (&request.filter, request.most_results());
    if request.sort == Sort::Relevance && filter.after.or(filter.before).is_none() {
        return Ok(newest(filter.documents(view)?, count).iter().map(|entry| entry.id).collect());
    }
    let mut listed = Vec::new();
    for entry in filter.documents(view)? {
        let mut own: Vec<u32> = entry.chunks().filter(|chunk| within.contains(*chunk)).collect();
        own.dedup_by_key(|chunk| view.date(*chunk));
        listed.extend(
            own.into_iter().map(|chunk| (Reverse(view.day(chunk)), Reverse(entry.modified), &entry.path, chunk)),
        );
    }
    listed.sort_unstable();
    Ok(listed.into_iter().take(count).map(|(.., chunk)| chunk).collect())
}

fn without(text: &str, places: &[Range<usize>]) -> String {
    let kept: String =
        text.char_indices().filter(|(at, _)| !places.iter().any(|place| place.contains(at))).map(|(_, c)| c).collect();
    kept.split_whitespace().collect::<Vec<_>>().join(" ")
}
