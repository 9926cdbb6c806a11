//! Tells where the documents that leave the index went, by pairing them with those that arrive.

mod emptied;
mod renames;

use std::hash::Hash;
use std::time::{Duration, Instant};

use foldhash::{HashMap, HashSet};
use foundation::paths::DocPath;

use self::emptied::EmptiedFolders;
use self::renames::GoneFolders;
use super::{Catalog, Entry};
use crate::corpus::{Corpus, FileId};

/// A move between volumes is a copy and a deletion, and a synced one may come in either order.
const PATIENCE: Duration = Duration::from_secs(60);
/// More arrivals than this, with no departure to explain them, are an import.
const MOST_ARRIVALS_KEPT: usize = 1000;

pub enum Departure {
    Moved {
        from: DocPath,
        to: DocPath,
    },
    /// No indexed document is known to be the same one. A `Moved` may still follow.
    Vanished {
        from: DocPath,
        file: FileId,
    },
    /// It comes after the moves of the folder's documents.
    FolderRenamed {
        from: DocPath,
        to: DocPath,
    },
    /// It kept none of its documents, and is not known to have been renamed.
    FolderEmptied {
        folder: DocPath,
    },
}

#[derive(Clone)]
pub struct Trace {
    path: DocPath,
    file: FileId,
    /// Its hash. `None` without words, since empty notes are all alike.
    content: Option<i64>,
    modified: i64,
    /// In which burst of changes it left or came.
    burst: u64,
    seen: Instant,
}

impl From<&Entry> for Trace {
    fn from(entry: &Entry) -> Self {
        let content = (entry.word_count > 0).then_some(entry.hash);
        Self {
            path: entry.path.clone(),
            file: entry.file,
            content,
            modified: entry.modified,
            burst: 0,
            seen: Instant::now(),
        }
    }
}

/// The paths that left the index and those that came into it.
#[derive(Default)]
pub struct Turnover {
    pub left: Vec<Trace>,
    pub came: Vec<Trace>,
}

/// What one commit happens in.
pub struct Surroundings<'a> {
    pub corpus: &'a Corpus,
    /// As it was before the commit.
    pub catalog: &'a Catalog,
    /// Files wait to be read, and the other half of a move may be among them.
    pub is_busy: bool,
}

/// The recent turnover that no move explains yet.
#[derive(Default)]
pub struct Unexplained {
    left: Vec<Trace>,
    came: Vec<Trace>,
    folders: GoneFolders,
    emptied: EmptiedFolders,
    /// A burst ends when no file is left to read.
    burst: u64,
}

impl Unexplained {
    /// Adds one commit's turnover, and tells what that explains.
    pub fn observe(&mut self, commit: Turnover, around: &Surroundings) -> Vec<Departure> {
        let (paths_left, paths_came) = (paths(&commit.left), paths(&commit.came));
        let now = Instant::now();
        self.came.retain(|trace| now - trace.seen < PATIENCE && !paths_left.contains(&trace.path));
        self.left.retain(|trace| now - trace.seen < PATIENCE && !paths_came.contains(&trace.path));
        let burst = self.burst;
        self.left.extend(commit.left.iter().map(|trace| Trace { burst, ..trace.clone() }));
        self.came.extend(commit.came.into_iter().map(|trace| Trace { burst, ..trace }));
        self.folders.notice(paths_left.iter(), around);
        self.emptied.notice(&paths_left, around.catalog);

        let moves = self.pair();
        let renames = self.folders.renamed_by(&moves, around);
        let moved: HashSet<DocPath> = moves.iter().map(|(from, _)| from.clone()).collect();
        let vanished = commit.left.into_iter().filter(|trace| !moved.contains(&trace.path));
        let mut departures: Vec<_> = moves.into_iter().map(|(from, to)| Departure::Moved { from, to }).collect();
        departures.extend(renames);
        departures.iter().for_each(|departure| self.emptied.explain(departure));
        departures.extend(vanished.map(|trace| Departure::Vanished { from: trace.path, file: trace.file }));

        if self.came.len() > MOST_ARRIVALS_KEPT {
            self.came = Vec::new();
        }
        if around.is_busy {
            self.left.iter_mut().for_each(|trace| trace.seen = now);
            self.folders.keep_waiting();
        } else {
            departures.extend(self.emptied.take());
            self.burst += 1;
        }
        departures
    }

    /// Two clients may have the same template under the same name, so between folders equal text is not enough.
    fn pair(&mut self) -> Vec<(DocPath, DocPath)> {
        let text_and_name = |trace: &Trace| Some((trace.content?, trace.path.file_name().to_owned()));
        let (mut left, came) = (self.take_possibly_moved(), &mut self.came);
        let mut moves = pair_by(&mut left, came, |trace| Some(trace.file));
        // A move between volumes keeps the file's time, and so does a sync program.
        moves.extend(pair_by(&mut left, came, |trace| Some((text_and_name(trace)?, trace.modified))));
        // Git does not, but it makes both halves at once.
        moves.extend(pair_by(&mut left, came, |trace| Some((text_and_name(trace)?, trace.burst))));
        moves.extend(pair_by(&mut left, came, |trace| Some((trace.content?, trace.path.parent()))));
        self.left.append(&mut left);
        moves
    }

    /// Those that left and share their file or their text with one that came. Once a large folder is deleted, the others
    /// are many, and would slow every commit for a minute.
    fn take_possibly_moved(&mut self) -> Vec<Trace> {
        if self.left.is_empty() {
            return Vec::new();
        }
        let files: HashSet<FileId> = self.came.iter().map(|trace| trace.file).collect();
        let contents: HashSet<i64> = self.came.iter().filter_map(|trace| trace.content).collect();
        let may_have_moved = |trace: &mut Trace| {
            files.contains(&trace.file) || trace.content.is_some_and(|content| contents.contains(&content))
        };
        self.left.extract_if(.., may_have_moved).collect()
    }
}

/// Takes out each document that left and the one that came, when they alone have a key.
fn pair_by<K: Hash + Eq>(
    left: &mut Vec<Trace>,
    came: &mut Vec<Trace>,
    key: impl Fn(&Trace) -> Option<K>,
) -> Vec<(DocPath, DocPath)> {
    if left.is_empty() {
        return Vec::new();
    }
    let (origins, destinations) = (sole_holders(left, &key), sole_holders(came, &key));
    let partner = |trace: &Trace, others: &HashMap<K, Option<DocPath>>, own: &HashMap<K, Option<DocPath>>| {
        let key = key(trace)?;
        own.get(&key)?.as_ref().and(others.get(&key)?.clone())
    };
    came.retain(|trace| partner(trace, &origins, &destinations).is_none());
    let mut moves = Vec::new();
    left.retain(|trace| {
        let Some(to) = partner(trace, &destinations, &origins) else { return true };
        moves.push((trace.path.clone(), to));
        false
    });
    moves
}

/// Nearest first, without the corpus itself.
fn folders_above(path: &DocPath) -> impl Iterator<Item = DocPath> {
    std::iter::successors(Some(path.parent()), |folder| Some(folder.parent())).take_while(|folder| !folder.is_root())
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
