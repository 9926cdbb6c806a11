//! Caps how many conversions run at once, whoever asks for them: each may take a gigabyte.

use parking_lot::{Condvar, Mutex};

/// Two, so that one file that hangs does not hold up the others.
pub const MOST_AT_ONCE: usize = 2;

struct Counts {
    asked: usize,
    ended: usize,
}

static COUNTS: Mutex<Counts> = Mutex::new(Counts { asked: 0, ended: 0 });
static ON_END: Condvar = Condvar::new();

/// Ends when it is dropped.
pub(super) struct Turn(());

impl Turn {
    /// Turns are given in the order of asking, so that an import does not keep a reader out.
    pub fn wait() -> Self {
        let mut counts = COUNTS.lock();
        let earlier = counts.asked;
        counts.asked += 1;
        ON_END.wait_while(&mut counts, |counts| earlier >= counts.ended + MOST_AT_ONCE);
        Self(())
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        COUNTS.lock().ended += 1;
        ON_END.notify_all();
    }
}
