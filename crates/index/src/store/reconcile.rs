//! The one way in which the index changes: scan some paths, then read and write what differs.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::sync::Arc;

use anyhow::{Context, Result};
use foundation::paths::DocPath;
use foundation::{private_file, sqlite};
use rusqlite::Connection;

use super::clean_copy::CleanCopy;
use super::departures::{Surroundings, Unexplained};
use super::extraction::{self, Extracted, SharedQueue};
use super::read_ahead::ReadAhead;
use super::reading::Outcome;
use super::report::BULK_FILES;
use super::writer::Batch;
use super::{Catalog, Shared, database};
use crate::corpus::{Scanner, Scopes, Stamp};
use crate::format::Format;

/// While so many bytes of the log are copied into the database, about one of text can be read.
const LOG_BYTES_PER_TEXT_BYTE: u64 = 4;
const LONGEST_EXTRA_LEAD: u64 = 48 << 20;

pub struct Reconciler {
    pub shared: Arc<Shared>,
    pub connection: Connection,
    pub scanner: Scanner,
    extractions: SharedQueue,
    /// Files to read, the most urgent first.
    pub backlog: VecDeque<DocPath>,
    gone: Vec<DocPath>,
    pub extracted: Vec<Extracted>,
    /// The notes that were read, and of which little or nothing had to be written.
    pub spared: Vec<DocPath>,
    skipped: BTreeMap<DocPath, Stamp>,
    unexplained: Unexplained,
}

impl Reconciler {
    pub fn new(shared: Arc<Shared>, connection: Connection, scanner: Scanner) -> Self {
        let (extractions, backlog, gone, extracted, spared, skipped, unexplained) = Default::default();
        Self { shared, connection, scanner, extractions, backlog, gone, extracted, spared, skipped, unexplained }
    }

    pub fn pending(&self) -> usize {
        self.backlog.len() + self.extractions.lock().awaited.len()
    }

    /// Finds what differs within `scopes`, and puts it at the front of the backlog. Returns how many files that is.
    /// With `hinted`, a file that is itself named is read whatever its stamp says.
    pub fn plan(&mut self, scopes: &Scopes, hinted: bool) -> usize {
        let shared = self.shared.clone();
        let mut scan = self.scanner.scan(scopes, &|folder| shared.note_progress(folder));
        let (catalog, unavailable) = (shared.catalog(), self.scanner.unavailable());
        scan.files.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        let found: HashSet<&DocPath, foldhash::fast::RandomState> = scan.files.iter().map(|(path, _)| path).collect();
        let ignoring = std::cell::RefCell::new(shared.corpus.ignoring());
        let is_gone = |path: &DocPath| {
            !found.contains(path)
                && (!scan.unseen.covers(path) || ignoring.borrow_mut().covers(path))
                && !unavailable.contains_key(&shared.corpus.root_of(path).name)
        };
        let indexed = scopes.outermost().flat_map(|scope| catalog.exactly_within(scope)).map(|entry| &entry.path);
        self.gone.extend(indexed.filter(|path| is_gone(path)).cloned());
        self.backlog.retain(|path| !scopes.covers(path));
        scopes.remove_from(&mut self.skipped, |path| !found.contains(path));
        scopes.remove_from(&mut self.extractions.lock().awaited, |path| !found.contains(path));

        let (mut images, mut unread, mut planned) = (Vec::new(), scan.others, 0);
        for (path, stamp) in scan.files.iter().rev() {
            let known = self.skipped.get(path).copied().or(catalog.get(path).map(|entry| entry.stamp));
            let format = Format::of(path);
            if format == Some(Format::Image) {
                images.push(path.clone());
            }
            if !shared.is_read(path) {
                // A picture whose folder the config no longer names.
                self.gone.extend(catalog.get(path).map(|_| path.clone()));
                unread.push(path.clone());
            } else if known != Some(*stamp) || (hinted && scopes.0.contains(path)) {
                if format.is_some_and(Format::is_converted) {
                    extraction::request(&self.extractions, &shared, path.clone(), *stamp);
                } else {
                    self.backlog.push_front(path.clone());
                    planned += 1;
                }
            }
        }
        shared.images.lock().update(scopes, is_gone, images);
        shared.unread.lock().update(scopes, is_gone, unread);
        let mut report = shared.report.lock();
        scopes.remove_from(&mut report.problems, |path| !self.skipped.contains_key(path));
        report.problems.extend(scan.problems);
        report.watch_problem = self.scanner.watch_problem();
        report.watched_folders = self.scanner.watched_folders();
        for (root, cause) in unavailable.iter().filter(|(root, _)| !report.unavailable.contains_key(*root)) {
            tracing::warn!(folder = ?shared.corpus.root_of(root).dir, cause, "the corpus is unavailable; its index is kept");
        }
        report.unavailable = unavailable;
        report.known_roots = self.scanner.known_roots();
        report.pending = self.pending();
        planned
    }

    /// Commits the removals and conversions in hand, and up to `most` files of the backlog.
    pub fn apply(&mut self, most: usize, interrupted: &(dyn Fn() -> bool + Sync)) -> Result<()> {
        let shared = self.shared.clone();
        let (catalog, pending) = (shared.catalog(), self.pending());
        self.connection.pragma_update(None, "wal_autocheckpoint", 0)?;
        let skipped = &mut self.skipped;
        let mut record = |batch: &mut Batch, path: &DocPath, outcome: &Outcome| -> Result<()> {
            let mut problem = None;
            match outcome {
                Outcome::Parsed(parsed) if batch.can_add(parsed) => batch.add(parsed)?,
                Outcome::Unchanged { stamp, modified, file } => batch.restamp(path, *stamp, *modified, *file)?,
                Outcome::Deferred(cause) => problem = Some((Stamp::UNSURE, cause)),
                Outcome::Skipped { stamp, cause } => {
                    batch.remove(path);
                    problem = Some((*stamp, cause));
                }
                // Only a scan can tell a deleted file from a volume that has just gone. A stale patch is read again.
                Outcome::Gone | Outcome::Parsed(_) => shared.send(super::Request::Changed(vec![path.clone()])),
            }
            if let Some((stamp, cause)) = problem {
                skipped.insert(path.clone(), stamp);
                shared.report.lock().problems.insert(path.clone(), cause.clone());
            } else if skipped.remove(path).is_some() {
                shared.report.lock().problems.remove(path);
            }
            Ok(())
        };

        let most = most.min(self.backlog.len());
        // An import empties the log of its last commit here, so that the readers work while that waits for the disk.
        let log_to_empty = database::long_log(&shared.file).filter(|_| most >= BULK_FILES);
        let read_ahead = ReadAhead {
            shared: &shared,
            catalog: &catalog,
            paths: &self.backlog.make_contiguous()[..most],
            extra_lead: log_to_empty.map_or(0, |bytes| bytes / LOG_BYTES_PER_TEXT_BYTE).min(LONGEST_EXTRA_LEAD)
                as usize,
            interrupted,
        };
        let connection = &mut self.connection;
        let (mut batch, read) = read_ahead.feed(|parcels| {
            if log_to_empty.is_some() {
                // A failure here loses nothing, and the commit reports its cause.
                let _ = sqlite::empty_log(connection);
            }
            let mut batch = Batch::begin(connection, catalog.clone())?;
            self.gone.drain(..).for_each(|path| batch.remove(&path));
            for Extracted { path, ticket, outcome, words } in self.extracted.drain(..) {
                let awaited = &mut self.extractions.lock().awaited;
                if awaited.get(&path) == Some(&ticket) {
                    awaited.remove(&path);
                    batch.words.absorb(words);
                    record(&mut batch, &path, &outcome)?;
                }
            }
            let mut done = 0;
            for parcel in parcels {
                for (path, outcome) in &parcel {
                    record(&mut batch, path, outcome)?;
                    self.spared.extend(outcome.writes_little().then(|| DocPath::clone(path)));
                }
                done += parcel.len();
                shared.report.lock().pending = pending - done;
            }
            Ok(batch)
        })?;
        batch.words.absorb(read.words);
        self.backlog.drain(..read.files);
        let is_busy = !self.backlog.is_empty() || !self.extractions.lock().awaited.is_empty();
        let around = Surroundings { corpus: &shared.corpus, catalog: &catalog, is_busy };
        // Before the commit: whoever sees a document at its new path can then learn where it was.
        let departures = self.unexplained.observe(std::mem::take(&mut batch.turnover), &around);
        shared.departures.lock().extend(departures);
        if let Some(committed) = batch.commit(|announced| *shared.catalogs.lock() = [catalog, announced])? {
            shared.publish(committed);
        }
        Ok(())
    }

    /// After an import the catalog's strings lie scattered over memory that is otherwise free, and pin it.
    pub fn repack_catalog(&self) -> Result<()> {
        self.connection.release_memory()?;
        self.shared.publish(Arc::new(Catalog::load(&self.connection)?));
        Ok(())
    }

    /// Starts again from an empty `knowledge.db`.
    pub fn rebuild(&mut self) -> Result<()> {
        let shared = self.shared.clone();
        let _alone = shared.begin_replacing_file();
        let (connection, catalog) = database::recreate(&shared.file, &shared.ocr.picture_folders)?;
        self.connection = connection;
        shared.publish(Arc::new(catalog));
        self.forget_plans();
        Ok(())
    }

    /// Goes on with `copy` as `knowledge.db`.
    pub fn switch_to(&mut self, copy: CleanCopy) -> Result<()> {
        let shared = &self.shared;
        let (file, catalog) = copy.catch_up(&self.connection, &shared.catalog())?;
        let _alone = shared.begin_replacing_file();
        let replace = || -> Result<Connection> {
            database::remove(&shared.file)?;
            std::fs::rename(file, &shared.file)?;
            private_file::sync_at(&shared.data_dir)?;
            database::connect_to_write(&shared.file)
        };
        // After a failure midway, the connection in hand is to a file that is gone.
        self.connection = replace().context(database::Inconsistent)?;
        shared.publish(catalog);
        Ok(())
    }

    /// After a failed commit, only a full scan knows what is left to do.
    pub fn forget_plans(&mut self) {
        self.backlog.clear();
        self.gone.clear();
        self.extracted.clear();
        self.skipped.clear();
        self.extractions.lock().awaited.clear();
    }
}
