//! The daemon's periodic chores. None of them writes unless something has changed.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use library::Library;

/// In seconds: how often each chore is done.
const SAVE_ACTIVITY: u64 = 3;
const SAVE_KEY_USES: u64 = 60;
const SNAPSHOT: u64 = 3600;

pub fn chore(name: &str, outcome: Result<()>) {
    if let Err(error) = outcome {
        tracing::warn!(error = format!("{error:#}"), "cannot {name}");
    }
}

pub fn start(library: Arc<Library>) {
    std::thread::spawn(move || {
        for second in 0u64.. {
            let starts = |period: u64| second.is_multiple_of(period);
            let ends = |period: u64| (second + 1).is_multiple_of(period);
            chore("look after notes", library.notes().look_after());
            if ends(SAVE_ACTIVITY) {
                library.state.retry_after_failure();
                chore("save activity", library.activity.save());
            }
            if ends(SAVE_KEY_USES) {
                chore("save when keys were used", library.accounts.save_recent_uses());
            }
            if starts(SNAPSHOT) {
                chore("take a snapshot of state.db", library.state.snapshot_if_due());
                chore("drop old revisions", library.notes().drop_old_revisions());
            }
            std::thread::sleep(Duration::from_secs(1));
        }
    });
}

/// Saves what is held in memory, and leaves `state.db` whole without its log, before the process ends.
pub fn save(library: &Library) {
    library.follow_moves();
    chore("save activity", library.activity.save());
    chore("save when keys were used", library.accounts.save_recent_uses());
    chore("empty the log of state.db", library.state.checkpoint());
}
