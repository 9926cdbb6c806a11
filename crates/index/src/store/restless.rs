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
        let now = Instant::now();
        for (path, pause) in &mut self.0 {
            if hints.0.remove(path) {
                pause.changed = Some(now);
            }
        }
        self.0.retain(|path, pause| {
            let has_rested = pause.changed.is_some_and(|changed| now - changed >= REST);
            let is_over = now >= pause.ends || has_rested || catalog.get(path).is_none();
            if is_over && pause.changed.is_some() {
                hints.0.insert(path.clone());
            }
            !is_over
        });
        for entry in hints.0.iter().filter_map(|path| catalog.get(path)) {
            if entry.word_count >= FEWEST_WORDS {
                let pause = Duration::from_secs_f32(entry.word_count as f32 / WORDS_PER_SECOND).min(LONGEST_PAUSE);
                self.0.insert(entry.path.clone(), Pause { ends: now + pause, changed: None });
            }
        }
    }

    /// How many files have a change that is held back.
    pub fn waiting(&self) -> usize {
        self.0.values().filter(|pause| pause.changed.is_some()).count()
    }
}
