//! Large files that keep changing, such as logs. Indexing one again at each line would wear the disk.
//!
//! Each indexing is charged in time, by the file's size. A file that owes more than its allowance waits.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use foundation::paths::DocPath;

use crate::corpus::Scopes;
use crate::store::Catalog;

/// A smaller file is cheap enough to index at every change.
const FEWEST_WORDS: u32 = 20_000;
/// A file that never rests is indexed at this pace on average, and at least once in `LONGEST_PAUSE`.
const WORDS_PER_SECOND: f32 = 40_000.0;
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// More than any one charge, so that a few saves in a row wait for nothing.
const ALLOWANCE: Duration = Duration::from_secs(70);
/// How many times cheaper it is to read a file, and write only what changed.
const PATCH_DISCOUNT: u32 = 50;
/// After this long without a change, it has come to rest.
const REST: Duration = Duration::from_secs(2);

struct Debt {
    paid_at: Instant,
    last_charge: Duration,
    /// The last change that is not indexed yet.
    changed: Option<Instant>,
}

#[derive(Default)]
pub struct Restless(BTreeMap<DocPath, Debt>);

impl Restless {
    /// Takes out of `hints` the files that must wait, and adds those whose wait is over.
    pub fn hold_back(&mut self, hints: &mut Scopes, catalog: &Catalog) {
        self.hold_back_at(Instant::now(), hints, |path| catalog.get(path).map(|entry| entry.word_count));
    }

    /// `word_count` is `None` for a file that is not indexed.
    fn hold_back_at(&mut self, now: Instant, hints: &mut Scopes, word_count: impl Fn(&DocPath) -> Option<u32>) {
        self.0.retain(|path, debt| {
            if hints.0.remove(path) {
                debt.changed = Some(now);
            }
            let is_indexed = word_count(path).is_some();
            let may_go =
                |changed: &mut Instant| debt.paid_at <= now + ALLOWANCE || now - *changed >= REST || !is_indexed;
            if debt.changed.take_if(may_go).is_some() {
                hints.0.insert(path.clone());
            }
            is_indexed && debt.paid_at > now
        });
        for path in &hints.0 {
            let Some(words) = word_count(path).filter(|words| *words >= FEWEST_WORDS) else { continue };
            let owed = self.0.get(path).map_or(Duration::ZERO, |debt| debt.paid_at - now);
            let price = Duration::from_secs_f32(words as f32 / WORDS_PER_SECOND).min(LONGEST_PAUSE);
            let last_charge = price.min((ALLOWANCE + LONGEST_PAUSE).saturating_sub(owed));
            self.0.insert(path.clone(), Debt { paid_at: now + owed + last_charge, last_charge, changed: None });
        }
    }

    /// Takes back most of a file's last charge, since little of it had changed.
    pub fn refund(&mut self, path: &DocPath) {
        if let Some(debt) = self.0.get_mut(path) {
            let charge = std::mem::take(&mut debt.last_charge);
            debt.paid_at -= charge - charge / PATCH_DISCOUNT;
        }
    }

    /// How many files have a change that is held back.
    pub fn waiting(&self) -> usize {
        self.0.values().filter(|debt| debt.changed.is_some()).count()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The tenths of a second at which a file is indexed, when it changes at each of the first 120.
    fn times_indexed(words: u32, is_patched: bool) -> Vec<u32> {
        let (mut restless, start, log) = (Restless::default(), Instant::now(), DocPath::default().child("log.md"));
        let is_indexed = |tenth: &u32| {
            let mut hints = Scopes::default();
            if *tenth < 120 {
                hints.0.insert(log.clone());
            }
            restless.hold_back_at(start + Duration::from_millis(100) * *tenth, &mut hints, |_| Some(words));
            if is_patched {
                restless.refund(&log);
            }
            !hints.0.is_empty()
        };
        (0..300).filter(is_indexed).collect()
    }

    #[test]
    fn a_changing_file_is_indexed_at_a_pace_set_by_its_size_and_once_it_rests() {
        assert_eq!(times_indexed(1_000, false).len(), 120);
        assert_eq!(times_indexed(200_000, false), (0..15).chain([50, 100, 139]).collect::<Vec<_>>());
        assert_eq!(times_indexed(5_000_000, false), [0, 1, 139]);
    }

    #[test]
    fn a_file_of_which_little_changes_is_indexed_more_often() {
        assert_eq!(times_indexed(200_000, true).len(), 120);
        let huge = times_indexed(5_000_000, true);
        assert!(huge.starts_with(&[0, 1, 2, 3, 4]) && huge.len() < 75, "{huge:?}");
    }
}
