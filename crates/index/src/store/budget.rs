//! Bounds the processor time of one search, on however many threads it runs.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread::ThreadId;
use std::time::{Duration, Instant};

use foundation::refusal;
use foundation::refusal::Refusal;
use rustix::time::{ClockId, clock_gettime};

/// Reading a thread's clock is a system call, and a search checks its budget before every read.
const BETWEEN_READINGS: Duration = Duration::from_millis(1);

/// Processor time, not the wall clock's: a busy machine must not refuse what a quiet one answers.
pub struct Budget {
    limit: Duration,
    spent_ns: Arc<AtomicU64>,
    last: Cell<Option<ClockReading>>,
}

#[derive(Clone, Copy)]
struct ClockReading {
    thread: ThreadId,
    taken: Instant,
    processor_time: Duration,
}

impl Budget {
    pub fn new(limit: Duration) -> Self {
        Self { limit, spent_ns: Arc::default(), last: Cell::new(None) }
    }

    /// The same budget, for another thread.
    pub fn share(&self) -> Self {
        Self { limit: self.limit, spent_ns: self.spent_ns.clone(), last: Cell::new(None) }
    }

    /// What this thread has used since its clock was last read, unless that was just now.
    fn newly_used(&self) -> Duration {
        let (thread, taken) = (std::thread::current().id(), Instant::now());
        let last = self.last.get().filter(|last| last.thread == thread);
        if last.is_some_and(|last| taken - last.taken < BETWEEN_READINGS) {
            return Duration::ZERO;
        }
        let processor_time = Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).unwrap_or_default();
        self.last.set(Some(ClockReading { thread, taken, processor_time }));
        last.map_or(Duration::ZERO, |last| processor_time.saturating_sub(last.processor_time))
    }

    pub fn check(&self) -> Result<(), Refusal> {
        let used = self.newly_used().as_nanos() as u64;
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
