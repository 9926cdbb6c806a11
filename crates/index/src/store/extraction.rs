//! Converts files beside the sync thread, so that a slow one delays no note.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use foundation::paths::DocPath;
use parking_lot::Mutex;

use super::reading::{self, Outcome};
use super::vocabulary::Changes;
use super::{Request, Shared};
use crate::corpus::Stamp;

pub struct Extracted {
    pub path: DocPath,
    pub ticket: Stamp,
    pub outcome: Outcome,
    pub words: Changes,
}

#[derive(Default)]
pub struct Queue {
    /// The stamp for which each file's text is awaited. A result for any other is stale.
    pub awaited: BTreeMap<DocPath, Stamp>,
    waiting: VecDeque<(DocPath, Stamp)>,
    workers: usize,
}

pub type SharedQueue = Arc<Mutex<Queue>>;

pub fn request(queue: &SharedQueue, shared: &Arc<Shared>, path: DocPath, ticket: Stamp) {
    let mut locked = queue.lock();
    if locked.awaited.insert(path.clone(), ticket) == Some(ticket) {
        return;
    }
    locked.waiting.push_back((path, ticket));
    if locked.workers < convert::MOST_AT_ONCE {
        locked.workers += 1;
        let (queue, shared) = (queue.clone(), shared.clone());
        std::thread::spawn(move || work(&queue, &shared));
    }
}

fn work(queue: &SharedQueue, shared: &Shared) {
    loop {
        let mut locked = queue.lock();
        let Some((path, ticket)) = locked.waiting.pop_front() else {
            locked.workers -= 1;
            return;
        };
        if locked.awaited.get(&path) != Some(&ticket) {
            continue;
        }
        drop(locked);
        let mut words = Changes::default();
        // The same bytes give more text once OCR has read some of them.
        let indexed =
            shared.catalog().get(&path).filter(|entry| entry.standing.unread_scans == 0).map(|entry| entry.hash);
        let outcome = reading::read(shared, &path, indexed, &mut words);
        shared.send(Request::Extracted(Box::new(Extracted { path, ticket, outcome, words })));
    }
}
