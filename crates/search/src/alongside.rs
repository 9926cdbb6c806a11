//! A second thread for one search.

use std::sync::LazyLock;

use rayon::{ThreadPool, ThreadPoolBuilder};

/// Not the global pool, whose threads may have been started at the embedder's low priority.
static POOL: LazyLock<Option<ThreadPool>> = LazyLock::new(|| ThreadPoolBuilder::new().build().ok());

/// Runs `here` on this thread, and `there` on another where the system gives one.
pub fn alongside<A, B: Send>(here: impl FnOnce() -> A, there: impl FnOnce() -> B + Send) -> (A, B) {
    let Some(pool) = &*POOL else { return (here(), there()) };
    let mut theirs = None;
    let own = pool.in_place_scope(|scope| {
        scope.spawn(|_| theirs = Some(there()));
        here()
    });
    (own, theirs.expect("a scope ends after its jobs"))
}
