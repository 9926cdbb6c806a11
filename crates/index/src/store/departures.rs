//! Tells where the documents that leave the index went, by pairing them with those that arrive.

use std::hash::Hash;
use std::time::{Duration, Instant};

use foldhash::{HashMap, HashSet};
use foundation::paths::DocPath;

use super::Entry;
use crate::corpus::FileId;

/// A move between volumes is a copy and a deletion, and a synced one may come in either order.
const PATIENCE: Duration = Duration::from_secs(60);
/// More arrivals than this, with no departure to explain them, are an import.
const MOST_ARRIVALS_KEPT: usize = 1000;

pub struct Departure {
    pub from: DocPath,
    pub file: FileId,
    /// `None` while no indexed document is known to be the same one. A second departure may tell later.
    pub to: Option<DocPath>,
}

#[derive(Clone)]
pub struct Trace {
    path: DocPath,
    file: FileId,
    /// Its hash. `None` without words, since empty notes are all alike.
    content: Option<i64>,
    seen: Instant,
}

impl From<&Entry> for Trace {
    fn from(entry: &Entry) -> Self {
        let content = (entry.word_count > 0).then_some(entry.hash);
        Self { path: entry.path.clone(), file: entry.file, content, seen: Instant::now() }
    }
}

/// The paths that left the index and those that came into it.
#[derive(Default)]
pub struct Turnover {
    pub left: Vec<Trace>,
    pub came: Vec<Trace>,
}

impl Turnover {
    /// Adds one commit's turnover to what is still unexplained. While `busy`, the other half of a move may be waiting
    /// to be read, so nothing is given up on.
    pub fn observe(&mut self, mut commit: Self, busy: bool) -> Vec<Departure> {
        let (paths_left, paths_came) = (paths(&commit.left), paths(&commit.came));
        self.came.retain(|trace| trace.seen.elapsed() < PATIENCE && !paths_left.contains(&trace.path));
        self.left.retain(|trace| !paths_came.contains(&trace.path));
        let just_left = commit.left.clone();
        self.left.append(&mut commit.left);
        self.came.append(&mut commit.came);

        let mut departures = self.pair_by(|trace| Some(trace.file));
        departures.extend(self.pair_by(|trace| Some((trace.content?, trace.path.file_name().to_owned()))));
        departures.extend(self.pair_by(|trace| trace.content));
        let paired: HashSet<DocPath> = departures.iter().map(|departure| departure.from.clone()).collect();
        let unexplained = just_left.into_iter().filter(|trace| !paired.contains(&trace.path));
        departures.extend(unexplained.map(|trace| Departure { from: trace.path, file: trace.file, to: None }));

        if self.came.len() > MOST_ARRIVALS_KEPT {
            self.came = Vec::new();
        }
        if busy {
            self.left.iter_mut().for_each(|trace| trace.seen = Instant::now());
        }
        departures
    }

    /// Takes out each document that left and the one that came, when they alone have a key.
    fn pair_by<K: Hash + Eq>(&mut self, key: impl Fn(&Trace) -> Option<K>) -> Vec<Departure> {
        self.left.retain(|trace| trace.seen.elapsed() < PATIENCE);
        if self.left.is_empty() {
            return Vec::new();
        }
        let (left, came) = (sole_holders(&self.left, &key), sole_holders(&self.came, &key));
        let partner = |trace: &Trace, others: &HashMap<K, Option<DocPath>>, own: &HashMap<K, Option<DocPath>>| {
            let key = key(trace)?;
            own.get(&key)?.as_ref().and(others.get(&key)?.clone())
        };
        self.came.retain(|trace| partner(trace, &left, &came).is_none());
        let mut departures = Vec::new();
        self.left.retain(|trace| {
            let Some(to) = partner(trace, &came, &left) else { return true };
            departures.push(Departure { from: trace.path.clone(), file: trace.file, to: Some(to) });
            false
        });
        departures
    }
}

fn paths(traces: &[Trace]) -> HashSet<DocPath> {
    traces.iter().map(|trace| trace.path.clone()).collect()
}

/// By key, the path that has it; `None` when several do.
fn sole_holders<K: Hash + Eq>(traces: &[Trace], key: impl Fn(&Trace) -> Option<K>) -> HashMap<K, Option<DocPath>> {
    let mut holders = HashMap::default();
    for trace in traces {
        if let Some(key) = key(trace) {
            holders.entry(key).and_modify(|holder| *holder = None).or_insert(Some(trace.path.clone()));
        }
    }
    holders
}
