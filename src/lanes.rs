//! Runs work that may wait on a disk or a lock away from the async thread, without letting one caller hold up another.
//!
//! Each lane has a few turns. A request waits for one before it takes a thread, so a queue in one lane costs the others
//! nothing, and a request whose client leaves while it waits is never run.

use std::collections::BTreeMap;
use std::sync::Arc;

use foundation::access::{Access, Caller};
use parking_lot::Mutex;
use tokio::sync::Semaphore;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lane {
    /// `/healthz`, which the watchdog asks too.
    Health,
    /// Checking a session, and what is shown before anyone has signed in.
    Door,
    /// A hash takes 19 MiB and a core.
    Passwords,
    Pairing,
    Reads {
        user: i64,
        caller: Caller,
    },
    Writes {
        user: i64,
        caller: Caller,
    },
    /// One may last an hour, and must not hold up its key's notes.
    Uploads {
        user: i64,
        caller: Caller,
    },
}

/// The work panicked.
#[derive(Debug, thiserror::Error)]
#[error("this request met a bug in Alexandria")]
pub struct Bug;

/// Like the threads that they guard, these belong to the process.
static TURNS: Mutex<BTreeMap<Lane, Arc<Semaphore>>> = Mutex::new(BTreeMap::new());
const FEWEST_READS_AT_ONCE: usize = 4;

impl Lane {
    pub fn reads(access: &Access) -> Self {
        Self::Reads { user: access.user, caller: access.caller }
    }

    pub fn writes(access: &Access) -> Self {
        Self::Writes { user: access.user, caller: access.caller }
    }

    pub fn uploads(access: &Access) -> Self {
        Self::Uploads { user: access.user, caller: access.caller }
    }

    fn width(self) -> usize {
        match self {
            Self::Passwords | Self::Pairing | Self::Writes { .. } => 1,
            Self::Health | Self::Door | Self::Uploads { .. } => 2,
            Self::Reads { .. } => std::thread::available_parallelism().map_or(1, usize::from).max(FEWEST_READS_AT_ONCE),
        }
    }

    /// The turn lasts as long as the work, even if its caller hangs up.
    pub async fn run<T: Send + 'static>(self, work: impl FnOnce() -> T + Send + 'static) -> Result<T, Bug> {
        let turns = TURNS.lock().entry(self).or_insert_with(|| Arc::new(Semaphore::new(self.width()))).clone();
        let turn = turns.acquire_owned().await.map_err(|_| Bug)?;
        let in_turn = move || {
            let _turn = turn;
            work()
        };
        tokio::task::spawn_blocking(in_turn).await.map_err(|_| Bug)
    }
}
