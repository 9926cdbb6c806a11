//! Which searches went on the record today.

use std::collections::VecDeque;

use foundation::clock::{day_of, now};
use index::content_hash;
use parking_lot::Mutex;

use super::View;
use crate::web::visit::Visit;

/// For each person.
const MOST_KEPT: usize = 200;

/// By user, the hashes of the latest.
#[derive(Default)]
pub struct RecordedSearches(Mutex<foldhash::HashMap<i64, VecDeque<i64>>>);

impl RecordedSearches {
    /// Whether it is new.
    pub(super) fn add(&self, visit: &Visit, view: &View) -> bool {
        let search = content_hash(format!("{} {}", day_of(now()), view.url(&view.folder, &view.tag, 0)).as_bytes());
        let mut all = self.0.lock();
        let latest = all.entry(visit.access.user).or_default();
        let is_new = !latest.contains(&search);
        if is_new {
            latest.push_front(search);
            latest.truncate(MOST_KEPT);
        }
        is_new
    }
}
