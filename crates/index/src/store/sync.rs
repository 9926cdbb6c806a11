//! The sync thread: decides when to reconcile what, and recovers from failures.

use std::os::unix::fs::MetadataExt;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant, SystemTime};

use anyhow::Result;
use foundation::paths::DocPath;
use foundation::sqlite;

use super::clean_copy::CleanCopy;
use super::extraction::Extracted;
use super::reconcile::Reconciler;
use super::report::BULK_FILES;
use super::respelling::add_indexed_spellings;
use super::restless::Restless;
use super::{conversions, database, process};
use crate::corpus::Scopes;

/// A save is often several events: wait for this much quiet, but no longer than `LONGEST_DEBOUNCE`.
const QUIET: Duration = Duration::from_millis(8);
const LONGEST_DEBOUNCE: Duration = Duration::from_millis(50);
const TICK: Duration = Duration::from_secs(1);
/// A bulk import gives way to newer events after this long.
const SLICE: Duration = Duration::from_millis(400);
/// Now and then a merge rewrites the whole index. A change waits for one step, of this many pages of 4 kB, and the log
/// is emptied after this many steps.
const MERGED_PAGES: u32 = 500;
const STEPS_PER_LOG: u32 = 32;

pub type Reply = Sender<Result<(), String>>;

pub enum Request {
    Changed(Vec<DocPath>),
    /// Events were lost.
    Overflow,
    Extracted(Box<Extracted>),
    /// A reader met a damaged database.
    Damaged,
    /// Each of these is answered once it is committed.
    Sync(Vec<DocPath>, Reply),
    Reindex(Reply),
    SwitchTo(CleanCopy, Reply),
}

/// The requests of one round, merged.
#[derive(Default)]
struct Work {
    hints: Scopes,
    /// Someone waits for these.
    awaited: Vec<DocPath>,
    scan: bool,
    rebuild: bool,
    clean_copy: Option<CleanCopy>,
    replies: Vec<Reply>,
    requests: usize,
}

#[derive(Clone, Copy)]
struct FileMark {
    inode: u64,
    size: u64,
    modified: Option<SystemTime>,
}

pub struct SyncLoop {
    reconciler: Reconciler,
    requests: Receiver<Request>,
    scan_interval: Option<Duration>,
    next_scan: Instant,
    /// Set by a failure, and cleared by the rebuild that mends it.
    damaged: bool,
    failures: u32,
    unmerged: bool,
    /// Commits have left a log to empty and memory to give back.
    untidy: bool,
    /// The file as this thread last left it. Commits go to the log, and do not change it.
    left_as: Option<FileMark>,
    restless: Restless,
}

impl SyncLoop {
    pub fn new(reconciler: Reconciler, requests: Receiver<Request>, scan_interval: Option<Duration>) -> Self {
        Self {
            reconciler,
            requests,
            scan_interval,
            next_scan: Instant::now(),
            damaged: false,
            failures: 0,
            unmerged: true,
            untidy: false,
            left_as: None,
            restless: Restless::default(),
        }
    }

    pub fn run(mut self) {
        process::lower_priority(process::Priority::Indexing);
        let shared = self.reconciler.shared.clone();
        self.left_as = self.file_mark();
        while !shared.stopping.load(SeqCst) {
            let mut work = self.gather();
            if work.requests == 0 && work.hints.0.is_empty() && !work.scan && self.reconciler.backlog.is_empty() {
                self.tidy();
                continue;
            }
            shared.note_progress(&DocPath::default());
            let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| self.perform(&mut work)));
            let outcome = outcome.unwrap_or_else(|_| Err(anyhow::anyhow!("indexing met a bug in Alexandria")));
            if let Err(error) = &outcome {
                tracing::error!(error = format!("{error:#}"), "indexing failed; it will be tried again");
                self.damaged |= database::is_damage(error);
                self.reconciler.forget_plans();
                self.failures += 1;
                self.next_scan = Instant::now() + TICK * self.failures.min(15);
            }
            self.left_as = self.file_mark();
            std::mem::take(&mut self.reconciler.spared).iter().for_each(|path| self.restless.refund(path));
            let outcome = outcome.map_err(|error| format!("the index cannot be updated: {error:#}"));
            let mut report = shared.report.lock();
            if outcome.is_err() || work.scan {
                report.failure = outcome.clone().err();
            }
            if outcome.is_ok() {
                report.last_sync = Some(foundation::clock::now());
                report.last_scan = if work.scan { report.last_sync } else { report.last_scan };
            }
            (report.pending, report.in_hand) = (self.reconciler.pending() + self.restless.waiting(), None);
            shared.queued.fetch_sub(work.requests, SeqCst);
            drop(report);
            for reply in work.replies.drain(..) {
                // The caller may have given up waiting.
                let _ = reply.send(outcome.clone());
            }
            self.merge_segments();
            self.checkpoint_if_due();
        }
    }

    fn file_mark(&self) -> Option<FileMark> {
        let file = self.reconciler.shared.file.metadata().ok()?;
        Some(FileMark { inode: file.ino(), size: file.len(), modified: file.modified().ok() })
    }

    /// Only this thread writes the file. A new time alone may come from `touch` or a backup program, and is looked into.
    fn was_tampered_with(&self) -> bool {
        let (Some(before), Some(now)) = (self.left_as, self.file_mark()) else { return true };
        let shared = &self.reconciler.shared;
        (before.inode, before.size) != (now.inode, now.size)
            || (before.modified != now.modified && !database::is_sound(&shared.file, shared.catalog().generation))
    }

    fn gather(&mut self) -> Work {
        let mut work = Work::default();
        let busy = !self.reconciler.backlog.is_empty();
        let mut wait =
            if busy { Duration::ZERO } else { self.next_scan.saturating_duration_since(Instant::now()).min(TICK) };
        let mut first_event = None;
        loop {
            match self.requests.recv_timeout(wait) {
                Ok(request) => self.merge(request, &mut work),
                Err(RecvTimeoutError::Timeout | RecvTimeoutError::Disconnected) => break,
            }
            let waited = first_event.get_or_insert_with(Instant::now).elapsed();
            wait = if work.replies.is_empty() && waited < LONGEST_DEBOUNCE { QUIET } else { Duration::ZERO };
            if waited > LONGEST_DEBOUNCE * 4 {
                break;
            }
        }
        if self.reconciler.scanner.roots_changed() {
            work.scan = true;
        }
        add_indexed_spellings(&mut work.hints, &self.reconciler.shared.catalog());
        self.restless.hold_back(&mut work.hints, &self.reconciler.shared.catalog());
        work.hints.0.extend(work.awaited.drain(..));
        self.damaged = self.damaged || self.was_tampered_with();
        work.rebuild |= self.damaged && (self.failures == 0 || Instant::now() >= self.next_scan);
        work.scan |= work.rebuild || Instant::now() >= self.next_scan;
        work
    }

    fn merge(&mut self, request: Request, work: &mut Work) {
        work.requests += 1;
        match request {
            Request::Changed(paths) => work.hints.0.extend(paths),
            Request::Extracted(extracted) => self.reconciler.extracted.push(*extracted),
            Request::Damaged => self.damaged = true,
            Request::Overflow => work.scan = true,
            Request::Sync(paths, reply) => {
                work.awaited.extend(paths);
                self.take_up(reply, work);
            }
            Request::Reindex(reply) => {
                self.reconciler.scanner.accept_present_state();
                work.rebuild = true;
                self.take_up(reply, work);
            }
            Request::SwitchTo(copy, reply) => {
                work.clean_copy = Some(copy);
                self.take_up(reply, work);
            }
        }
    }

    fn take_up(&self, reply: Reply, work: &mut Work) {
        self.reconciler.shared.waiting.fetch_sub(1, SeqCst);
        work.replies.push(reply);
    }

    fn perform(&mut self, work: &mut Work) -> Result<()> {
        let shared = self.reconciler.shared.clone();
        let everything = Scopes::everything();
        if work.rebuild {
            tracing::info!("rebuilding the index");
            shared.report.lock().pending = 1;
            self.reconciler.rebuild()?;
            self.damaged = false;
        }
        if work.scan {
            let begun = Instant::now();
            self.reconciler.plan(&everything, false);
            tracing::debug!(elapsed = ?begun.elapsed(), "scanned");
            self.next_scan = Instant::now() + self.pause_after(begun.elapsed());
        }
        let urgent = if work.hints.0.is_empty() { 0 } else { self.reconciler.plan(&work.hints, true) };

        let (begun, generation) = (Instant::now(), shared.catalog().generation);
        if work.replies.is_empty() {
            let interrupted = || {
                shared.stopping.load(SeqCst)
                    || shared.waiting.load(SeqCst) > 0
                    || (shared.queued.load(SeqCst) > work.requests && begun.elapsed() > SLICE)
            };
            // A few saved files are committed by themselves, ahead of an import.
            self.reconciler.apply(if (1..BULK_FILES).contains(&urgent) { urgent } else { usize::MAX }, &interrupted)?;
        } else {
            let others = self.reconciler.backlog.len() - urgent;
            self.reconciler.apply(urgent, &|| false)?;
            while self.reconciler.backlog.len() > others {
                self.reconciler.apply(self.reconciler.backlog.len() - others, &|| false)?;
            }
        }
        if work.scan
            && self.reconciler.pending() == 0
            && let Err(error) = shared.conversions.sweep(&shared.catalog(), conversions::GRACE)
        {
            tracing::warn!(error = format!("{error:#}"), "the text of removed documents stays in converted.db");
        }
        if let Some(copy) = work.clean_copy.take() {
            self.reconciler.switch_to(copy)?;
        }
        if shared.catalog().generation != generation {
            (self.unmerged, self.untidy) = (true, true);
        }
        tracing::debug!(elapsed = ?begun.elapsed(), "committed");
        self.failures = if work.scan { 0 } else { self.failures };
        if begun.elapsed() > SLICE && self.reconciler.backlog.is_empty() {
            self.reconciler.repack_catalog()?;
        }
        if work.scan || begun.elapsed() > SLICE {
            process::release_memory();
        }
        Ok(())
    }

    /// Scans take under 0.1% of a core, unless they are the only way to see a change.
    fn pause_after(&self, scan: Duration) -> Duration {
        let scanner = &self.reconciler.scanner;
        let blind = scanner.watch_problem().is_some() || !scanner.unavailable().is_empty();
        let paced = if blind { (scan * 50).max(TICK * 2) } else { (scan * 2500).clamp(TICK * 30, TICK * 3600) };
        self.scan_interval.map_or(paced, |chosen| if blind { chosen.min(paced) } else { chosen })
    }

    /// Each of FTS5's segments costs every search a lookup, so they are merged: one step, then until other work comes.
    fn merge_segments(&mut self) {
        let (shared, mut steps) = (self.reconciler.shared.clone(), 0);
        while self.unmerged && self.reconciler.backlog.is_empty() && !shared.stopping.load(SeqCst) {
            let connection = &self.reconciler.connection;
            let before = connection.total_changes();
            // A failure here or below loses nothing, and the next commit reports its cause.
            let merged =
                connection.execute("INSERT INTO chunks_fts (chunks_fts, rank) VALUES ('merge', ?)", [MERGED_PAGES]);
            self.unmerged = merged.is_ok() && connection.total_changes() - before >= 2;
            if shared.queued.load(SeqCst) > 0 {
                break;
            }
            steps += 1;
            if steps % STEPS_PER_LOG == 0 {
                self.checkpoint_if_due();
            }
        }
    }

    /// Copies the log into the database once it is long. That waits for the disk, so it is not part of the commit.
    fn checkpoint_if_due(&mut self) {
        let is_left_to_the_import = self.reconciler.backlog.len() >= BULK_FILES;
        if database::long_log(&self.reconciler.shared.file).is_some() && !is_left_to_the_import {
            // A failure here loses nothing, and the next commit reports its cause.
            let _ = sqlite::empty_log(&self.reconciler.connection);
            self.left_as = self.file_mark();
            process::release_memory();
        }
    }

    /// In a quiet moment, empties the write-ahead log, after which the disk may sleep.
    fn tidy(&mut self) {
        if std::mem::take(&mut self.untidy) {
            self.untidy = sqlite::empty_log(&self.reconciler.connection).is_ok_and(|emptied| !emptied);
            self.left_as = self.file_mark();
            process::release_memory();
        }
    }
}
