//! What the index says of itself.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use foundation::access::{Access, Caller};
use foundation::health::{IndexState, IndexStatus, Problem};
use foundation::paths::DocPath;
use jiff::Timestamp;

use super::{Entry, Index, Shared};
use crate::corpus::{KnownRoots, Root};

/// A read that takes this long hangs: on a dead network share, or on a privacy prompt that nobody sees.
const STALL: Duration = Duration::from_secs(120);
/// More files than this are an import, rather than a few saves.
pub(super) const BULK_FILES: usize = 100;
const LISTED_PROBLEMS: usize = 500;

#[derive(Default)]
pub struct Report {
    pub pending: usize,
    pub in_hand: Option<(DocPath, Instant)>,
    pub last_sync: Option<Timestamp>,
    pub last_scan: Option<Timestamp>,
    pub failure: Option<String>,
    pub watch_problem: Option<String>,
    pub watched_folders: Option<usize>,
    pub known_roots: KnownRoots,
    /// Root name to cause.
    pub unavailable: BTreeMap<DocPath, String>,
    /// Of things that are not in the index; a document carries its own.
    pub problems: BTreeMap<DocPath, String>,
}

impl Report {
    fn stalled_on(&self) -> Option<&DocPath> {
        self.in_hand.as_ref().filter(|(_, since)| since.elapsed() > STALL).map(|(path, _)| path)
    }
}

impl Shared {
    pub(super) fn is_idle(&self) -> bool {
        let report = self.report.lock();
        report.last_scan.is_some() && report.pending == 0 && report.in_hand.is_none() && self.queued.load(SeqCst) == 0
    }
}

impl Index {
    /// Why the index is not healthy, in so far as it concerns this caller.
    pub fn faults(&self, access: &Access) -> Vec<String> {
        let folders = access.folders();
        let (report, corpus) = (self.shared.report.lock(), &self.shared.corpus);
        let mut faults = Vec::new();
        for (root, cause) in &report.unavailable {
            match folders {
                None => faults.push(format!("{} is unavailable: {cause}", corpus.root_of(root).dir.display())),
                Some(folders) if folders.iter().any(|folder| corpus.root_of(folder).name == *root) => {
                    faults.push("the corpus is unavailable".into());
                }
                Some(_) => {}
            }
        }
        faults.extend(
            report
                .failure
                .as_ref()
                .map(|cause| if folders.is_none() { cause } else { "the index cannot be updated" }.into()),
        );
        faults.extend(report.stalled_on().map(|_| "indexing is stalled on a read that does not return".into()));
        faults
    }

    /// Whether a first index or a bulk import is under way.
    pub fn is_importing(&self) -> bool {
        let report = self.shared.report.lock();
        report.pending > BULK_FILES || (report.last_scan.is_none() && self.shared.catalog().chunk_count == 0)
    }

    /// Why the root that holds `path` cannot be read just now.
    pub fn unavailable(&self, path: &DocPath) -> Option<String> {
        self.shared.report.lock().unavailable.get(&self.shared.corpus.root_of(path).name).cloned()
    }

    /// The volumes mounted inside the corpus that are not there just now.
    pub fn absent_volumes(&self) -> Vec<DocPath> {
        let known = self.shared.report.lock().known_roots.clone();
        known.absent_volumes(self.corpus()).cloned().collect()
    }

    /// Whether this root has ever been there to scan.
    pub fn has_met(&self, root: &Root) -> bool {
        self.shared.report.lock().known_roots.was_indexed(&root.dir)
    }

    /// A document's problem, and what keeps OCR from reading it.
    pub fn problem_of(&self, entry: &Entry) -> Option<String> {
        let obstacle = (entry.standing.unread_scans > 0).then(|| self.shared.ocr.obstacle()).flatten();
        let cure = obstacle.map(|obstacle| format!("; {obstacle}")).unwrap_or_default();
        entry.problem.as_ref().map(|problem| format!("{problem}{cure}"))
    }

    /// Every figure is of the caller's folders alone.
    pub fn status(&self, access: &Access) -> IndexStatus {
        let folders = access.folders();
        // In this order, `ready` never comes with the counts from before the last commit.
        let idle = self.shared.is_idle();
        let catalog = self.shared.catalog();
        let (documents, chunks) = catalog.counts(access);
        let report = self.shared.report.lock();
        let whole = DocPath::default();
        let others = report.unavailable.iter().chain(&report.problems).map(|(path, reason)| (path, reason.as_str()));
        let others = others.chain(report.watch_problem.as_deref().map(|reason| (&whole, reason)));
        let hanging = "reading it does not return; check its network share, or on a Mac the privacy settings";
        let others = others.chain(report.stalled_on().map(|path| (path, hanging)));
        let own = catalog.troubled().filter_map(|entry| Some((&entry.path, self.problem_of(entry)?)));
        let problems =
            own.chain(others.map(|(path, reason)| (path, reason.into()))).filter(|(path, _)| access.sees(path));
        let mut problems: Vec<_> = problems.map(|(path, reason)| Problem { path: path.to_string(), reason }).collect();
        problems.sort();
        let problem_count = problems.len();
        problems.truncate(LISTED_PROBLEMS);

        let state = if report.failure.is_some() || report.stalled_on().is_some() {
            IndexState::Stalled
        } else if idle {
            IndexState::Ready
        } else {
            IndexState::Indexing
        };
        let (pending, last_sync) =
            if folders.is_none() { (report.pending, report.last_sync) } else { (0, report.last_scan) };
        let watched_folders = report.watched_folders.filter(|_| access.caller == Caller::Operator);
        drop(report);
        let (skipped, ocr) = (self.shared.unread.lock().counts(access), self.shared.ocr.status(&catalog, access));
        IndexStatus {
            state,
            documents,
            chunks,
            pending,
            last_sync,
            problems,
            problem_count,
            skipped,
            ocr,
            watched_folders,
        }
    }
}
