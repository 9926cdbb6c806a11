//! Which documents may be returned: the caller's folders, narrowed by the filters.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result};
use foldhash::HashSet;
use foundation::paths::DocPath;
use foundation::{clock, refusal};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use text::fold;

use crate::store::{Entry, Label, View};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Filter {
    pub folder: DocPath,
    pub tag: Option<String>,
    pub modified_after: Option<Timestamp>,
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

impl Filter {
    pub fn is_empty(&self) -> bool {
        self.folder.is_root() && self.tag.is_none() && self.modified_after.is_none() && self.properties.is_empty()
    }

    /// The caller's documents that pass, by path.
    pub fn documents<'a>(&self, view: &'a View) -> Result<Vec<&'a Arc<Entry>>> {
        let mut entries = view.within(&self.folder);
        if entries.is_empty() && !self.folder.is_root() {
            // Typed in another case, or without its accents.
            let wanted = fold(self.folder.as_str()) + "/";
            entries = view.documents();
            entries.retain(|entry| fold(entry.path.as_str()).starts_with(&wanted));
        }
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
        Ok(entries)
    }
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
