//! Large files that keep changing, such as logs. Indexing one again at each line would wear the disk.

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
/// After this long without a change, it has come to rest.
const REST: Duration = Duration::from_secs(2);

struct Pause {
    ends: Instant,
    /// The last change that is not indexed yet.
    changed: Option<Instant>,
}

#[derive(Default)]
pub struct Restless(BTreeMap<DocPath, Pause>);

impl Restless {
    /// Takes out of `hints` the files that were indexed a moment ago, and adds those whose wait is over.
    pub fn hold_back(&mut self, hints: &mut Scopes, catalog: &Catalog) {
        self.hold_back_at(Instant::now(), hints, |path| catalog.get(path).map(|entry| entry.word_count));
    }

    /// `word_count` is `None` for a file that is not indexed.
    fn hold_back_at(&mut self, now: Instant, hints: &mut Scopes, word_count: impl Fn(&DocPath) -> Option<u32>) {
        for (path, pause) in &mut self.0 {
            if hints.0.remove(path) {
                pause.changed = Some(now);
            }
        }
        self.0.retain(|path, pause| {
            let has_rested = pause.changed.is_some_and(|changed| now - changed >= REST);
            let is_over = now >= pause.ends || has_rested || word_count(path).is_none();
            if is_over && pause.changed.is_some() {
                hints.0.insert(path.clone());
            }
            !is_over
        });
        for path in &hints.0 {
            if let Some(words) = word_count(path).filter(|words| *words >= FEWEST_WORDS) {
                let pause = Duration::from_secs_f32(words as f32 / WORDS_PER_SECOND).min(LONGEST_PAUSE);
                self.0.insert(path.clone(), Pause { ends: now + pause, changed: None });
            }
        }
    }

    /// How many files have a change that is held back.
    pub fn waiting(&self) -> usize {
        self.0.values().filter(|pause| pause.changed.is_some()).count()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The tenths of a second at which a file is indexed, when it changes at each of the first 120.
    fn times_indexed(words: u32) -> Vec<u32> {
        let (mut restless, start) = (Restless::default(), Instant::now());
        let is_indexed = |tenth: &u32| {
            let mut hints = Scopes::default();
            if *tenth < 120 {
                hints.0.insert(DocPath::default().child("log.md"));
            }
            restless.hold_back_at(start + Duration::from_millis(100) * *tenth, &mut hints, |_| Some(words));
            !hints.0.is_empty()
        };
        (0..300).filter(is_indexed).collect()
    }

    #[test]
    fn a_changing_file_is_indexed_at_a_pace_set_by_its_size_and_once_it_rests() {
        assert_eq!(times_indexed(1_000).len(), 120);
        assert_eq!(times_indexed(200_000), [0, 50, 100, 139]);
        assert_eq!(times_indexed(1_000_000), [0, 139]);
    }
}
