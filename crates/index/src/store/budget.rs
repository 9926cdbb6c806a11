//! Bounds the processor time of one search, on however many threads it runs.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread::ThreadId;
use std::time::Duration;

use foundation::refusal;
use foundation::refusal::Refusal;
use rustix::time::{ClockId, clock_gettime};

/// Processor time, not the wall clock's: a busy machine must not refuse what a quiet one answers.
pub struct Budget {
    limit: Duration,
    spent_ns: Arc<AtomicU64>,
    /// The thread that last checked, and its clock then.
    last: Cell<Option<(ThreadId, Duration)>>,
}

impl Budget {
    pub fn new(limit: Duration) -> Self {
        Self { limit, spent_ns: Arc::default(), last: Cell::new(None) }
    }

    /// The same budget, for another thread.
    pub fn share(&self) -> Self {
        Self { limit: self.limit, spent_ns: self.spent_ns.clone(), last: Cell::new(None) }
    }

    /// Counts what this thread has used since it last checked.
    pub fn check(&self) -> Result<(), Refusal> {
        let thread = std::thread::current().id();
        let now = Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).unwrap_or_default();
        let used = match self.last.replace(Some((thread, now))) {
            Some((same, before)) if same == thread => now.saturating_sub(before).as_nanos() as u64,
            _ => 0,
        };
        let spent = Duration::from_nanos(self.spent_ns.fetch_add(used, Relaxed) + used);
        if spent > self.limit {
            return Err(refusal!(
                Invalid,
                "this search would take too long; send fewer or rarer words, longer prefixes and fewer exclusions"
            ));
        }
        Ok(())
    }
}
