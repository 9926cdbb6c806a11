//! Which documents may be returned: the caller's folders, narrowed by the filters.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use foldhash::HashSet;
use foundation::paths::DocPath;
use foundation::{clock, refusal};
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use text::dates::{AskedTime, Period};
use text::fold;

use crate::format::is_mailbox;
use crate::store::{ChunkSet, Entry, Label, View};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Filter {
    pub folder: DocPath,
    pub tag: Option<String>,
    pub modified_after: Option<Timestamp>,
    /// Inclusive bounds on a chunk's own date, or on the day of its file's last change when it has none.
    pub after: Option<Date>,
    pub before: Option<Date>,
    /// Each property must have one of its values.
    pub properties: BTreeMap<String, Vec<String>>,
}

/// Reads a date, a time, or an age such as `7d`. Without an offset, the machine's time zone holds.
pub fn parse_moment(typed: &str) -> Result<Timestamp> {
    let typed = typed.trim();
    let local =
        || Some(typed.parse::<jiff::civil::DateTime>().ok()?.to_zoned_datetime(TimeZone::system()).ok()?.timestamp());
    let age = || {
        Some(
            clock::now()
                .to_zoned_datetime(TimeZone::system())
                .checked_sub(typed.parse::<jiff::Span>().ok()?.abs())
                .ok()?
                .timestamp(),
        )
    };
    (typed.parse().ok().or_else(local).or_else(age)).with_context(|| {
        refusal!(Invalid, "{typed:?} is not a date; write it as 2027-01-31, 2027-01-31T09:00 or an age such as 7d")
    })
}

/// Which end of a month, a year or another period is meant.
#[derive(Clone, Copy, Debug)]
pub enum Bound {
    /// Its first day.
    After,
    /// Its last day.
    Before,
}

/// Reads a day, a month, a year, an age such as `7d`, or a time in words, such as `last week` or `mars 2026`.
pub fn parse_day(typed: &str, bound: Bound) -> Result<Date> {
    let (typed, today) = (typed.trim(), clock::day_of(clock::now()));
    let in_figures = || match typed.len() {
        4 => format!("{typed}-01-01").parse().ok().map(|first: Date| Period { first, last: first.last_of_year() }),
        7 => format!("{typed}-01").parse().ok().map(|first: Date| Period { first, last: first.last_of_month() }),
        _ => None,
    };
    // A part of it will not do: `2026-02-30` is not February.
    let in_words =
        |text: &str| AskedTime::find(text, today).filter(|time| time.place == (0..text.len())).map(|time| time.period);
    let moment = || {
        // Among days, `3m` is months and not minutes.
        let months =
            typed.strip_suffix('m').filter(|count| count.parse::<u16>().is_ok()).map(|count| format!("{count}mo"));
        let day = clock::day_of(parse_moment(months.as_deref().unwrap_or(typed)).ok()?);
        Some(Period { first: day, last: day })
    };
    let period = in_figures().or_else(|| in_words(typed)).or_else(|| in_words(&format!("in {typed}"))).or_else(moment);
    let period = period.with_context(|| {
        refusal!(
            Invalid,
            "{typed:?} is not a date; write it as 2027-01-31, 2027-01, 2027, last week or an age such as 7d"
        )
    })?;
    Ok(match bound {
        Bound::After => period.first,
        Bound::Before => period.last,
    })
}

impl Filter {
    pub fn is_empty(&self) -> bool {
        self.folder.is_root()
            && self.tag.is_none()
            && self.modified_after.is_none()
            && self.properties.is_empty()
            && self.period().is_none()
    }

    fn period(&self) -> Option<Period> {
        let period = Period { first: self.after.unwrap_or(Date::MIN), last: self.before.unwrap_or(Date::MAX) };
        self.after.or(self.before).map(|_| period)
    }

    /// The caller's chunks that pass. Its `count` is 0 exactly when there are none.
    pub fn chunks(&self, view: &View) -> Result<ChunkSet> {
        if self.is_empty() {
            return Ok(view.chunks().clone());
        }
        let entries = self.documents(view)?;
        let mut chunks = view.chunks_of(&entries);
        // In a mailbox, each message has properties of its own.
        let (mailboxes, others): (Vec<&Arc<Entry>>, Vec<_>) = entries.iter().partition(|entry| is_mailbox(&entry.path));
        for (key, values) in self.properties.iter().filter(|_| !mailboxes.is_empty()) {
            let mut passing: Vec<u32> = others.iter().flat_map(|entry| entry.chunks()).collect();
            for value in values {
                passing.extend(view.chunks_labelled(Label::Property(key, value))?);
            }
            chunks = chunks.only(passing);
        }
        Ok(match self.period() {
            Some(period) => chunks.only(entries.iter().flat_map(|entry| chunks_in(period, view, entry))),
            None => chunks,
        })
    }

    /// The caller's documents in its folder, whatever else it asks.
    pub fn in_folder<'a>(&self, view: &'a View) -> Vec<&'a Arc<Entry>> {
        let mut entries = view.within(&self.folder);
        if entries.is_empty() && !self.folder.is_root() {
            // Typed in another case, or without its accents.
            let wanted = fold(self.folder.as_str()) + "/";
            entries = view.documents();
            entries.retain(|entry| fold(entry.path.as_str()).starts_with(&wanted));
        }
        entries
    }

    /// The caller's documents that have a chunk that passes, by path.
    pub fn documents<'a>(&self, view: &'a View) -> Result<Vec<&'a Arc<Entry>>> {
        let mut entries = self.in_folder(view);
        let properties = self
            .properties
            .iter()
            .map(|(key, values)| values.iter().map(|value| Label::Property(key, value)).collect());
        for alternatives in self.tag.iter().map(|tag| vec![Label::Tag(tag)]).chain(properties) {
            let mut labelled = HashSet::default();
            for label in alternatives {
                labelled.extend(view.labelled(label)?.into_iter().map(|entry| entry.id));
            }
            entries.retain(|entry| labelled.contains(&entry.id));
        }
        if let Some(after) = self.modified_after {
            entries.retain(|entry| entry.modified >= after.as_second());
        }
        if let Some(period @ Period { first, last }) = self.period() {
            ensure!(first <= last, refusal!(Invalid, "after ({first}) is later than before ({last}); swap them"));
            entries.retain(|entry| chunks_in(period, view, entry).next().is_some());
        }
        Ok(entries)
    }
}

fn chunks_in(period: Period, view: &View, entry: &Entry) -> impl Iterator<Item = u32> {
    let modified = LazyCell::new(|| clock::day_of(clock::at(entry.modified)));
    entry.chunks().filter(move |chunk| period.contains(view.date(*chunk).unwrap_or_else(|| *modified)))
}

/// The `count` most recently changed of `entries`, the newest first.
pub fn newest<'a>(mut entries: Vec<&'a Arc<Entry>>, count: usize) -> Vec<&'a Arc<Entry>> {
    let order = |entry: &&'a Arc<Entry>| (std::cmp::Reverse(entry.modified), &entry.path);
    if entries.len() > count {
        entries.select_nth_unstable_by_key(count, order);
        entries.truncate(count);
    }
    entries.sort_by_key(order);
    entries
}
