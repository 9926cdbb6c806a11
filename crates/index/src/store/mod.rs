//! How does `knowledge.db` stay equal to the corpus?
//!
//! One thread writes (`sync`, `reconcile`, `writer`). Everyone else reads through a `View`, which keeps its
//! `Snapshot` and `Catalog` to itself.

mod budget;
mod catalog;
mod chunk_set;
mod chunk_table;
mod clean_copy;
mod conversions;
mod converting;
mod database;
mod departures;
mod embedder;
mod extraction;
mod forms;
mod fts;
mod highlight;
mod images;
mod labels;
mod mailbox;
mod meaning_view;
mod model_slot;
mod ocr;
mod patch;
mod process;
mod read_ahead;
mod reading;
mod reconcile;
mod report;
mod respelling;
mod restless;
mod snapshot;
mod spelling;
mod sync;
mod terms;
mod unread;
mod vectors;
mod view;
mod vocabulary;
mod writer;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use foundation::access::Access;
use foundation::config::Settings;
use foundation::paths::DocPath;
use foundation::sqlite::IdleReaders;
pub use models::SmallVector;
use parking_lot::{Mutex, RwLock, RwLockWriteGuard};
use rusqlite::Connection;

use self::catalog::Catalog;
pub use self::catalog::Entry;
pub use self::chunk_set::ChunkSet;
use self::chunk_table::ChunkTable;
use self::clean_copy::CleanCopy;
pub use self::database::connect;
pub use self::departures::Departure;
use self::embedder::Meaning;
pub use self::forms::{Form, Variant};
pub use self::fts::{Column, Match, Position};
pub use self::highlight::Highlighter;
pub use self::labels::Label;
pub use self::meaning_view::{MeaningView, Probe};
pub use self::process::tune_allocation;
pub use self::reading::content_hash;
use self::reconcile::Reconciler;
use self::report::Report;
use self::snapshot::Snapshot;
pub use self::snapshot::StoredChunk;
pub use self::spelling::Leniency;
use self::sync::{Reply, Request, SyncLoop};
pub use self::view::View;
use crate::corpus::{Corpus, Hint, KnownRoots, Scanner};
use crate::format::Format;

/// A longer one would overflow the clock.
const LONGEST_SCAN_INTERVAL_S: u64 = 1 << 30;
const LONGEST_SYNC: Duration = Duration::from_secs(60);

pub struct Index {
    shared: Arc<Shared>,
    settings: Settings,
    /// What the sync thread takes when it starts.
    unstarted: Mutex<Option<(Connection, Receiver<Request>)>>,
    /// One at a time.
    scrubbing: Mutex<()>,
}

struct Shared {
    data_dir: PathBuf,
    file: PathBuf,
    /// Shared while a reader opens `file`, which would otherwise pair one database with the log of another.
    /// It counts the replacements.
    file_in_place: RwLock<u64>,
    corpus: Corpus,
    /// The committed catalog, and the one that is being committed.
    catalogs: Mutex<[Arc<Catalog>; 2]>,
    readers: IdleReaders,
    report: Mutex<Report>,
    images: Mutex<images::Images>,
    unread: Mutex<unread::Unread>,
    conversions: conversions::Conversions,
    ocr: ocr::Reader,
    departures: Mutex<Vec<Departure>>,
    meaning: Meaning,
    requests: Sender<Request>,
    /// Requests that are not done yet.
    queued: AtomicUsize,
    /// Requests not yet taken up, for which someone waits.
    waiting: AtomicUsize,
    stopping: AtomicBool,
}

impl Index {
    pub fn open(settings: &Settings) -> Result<Self> {
        let file = settings.data_dir.join("knowledge.db");
        clean_copy::remove_leftovers(&file)?;
        let (connection, catalog) = database::open(&file, &settings.config.ocr.folders)?;
        let (catalog, (requests, receiver)) = (Arc::new(catalog), channel());
        let shared = Shared {
            data_dir: settings.data_dir.clone(),
            file,
            file_in_place: RwLock::default(),
            corpus: Corpus::new(settings),
            catalogs: Mutex::new([catalog.clone(), catalog]),
            readers: IdleReaders::default(),
            report: Mutex::new(Report { known_roots: KnownRoots::load(&settings.data_dir), ..Report::default() }),
            images: Mutex::default(),
            unread: Mutex::default(),
            conversions: conversions::Conversions::new(&settings.data_dir),
            ocr: ocr::Reader::new(settings),
            departures: Mutex::default(),
            meaning: Meaning::new(settings),
            requests,
            queued: AtomicUsize::new(0),
            waiting: AtomicUsize::new(0),
            stopping: AtomicBool::new(false),
        };
        Ok(Self {
            shared: Arc::new(shared),
            settings: settings.clone(),
            unstarted: Mutex::new(Some((connection, receiver))),
            scrubbing: Mutex::default(),
        })
    }

    /// Follows the corpus from now on, embeds it, and reads its scans.
    pub fn follow(&self) {
        self.start(true);
        embedder::start(&self.shared);
        ocr::start(&self.shared);
    }

    fn start(&self, watch: bool) {
        let Some((connection, requests)) = self.unstarted.lock().take() else { return };
        let (shared, data_dir) = (self.shared.clone(), self.settings.data_dir.clone());
        let interval = self
            .settings
            .config
            .scan_interval_s
            .map(|seconds| Duration::from_secs(seconds.get().min(LONGEST_SCAN_INTERVAL_S)));
        std::thread::spawn(move || {
            let listening = shared.clone();
            let listener = move |hint| {
                listening.send(match hint {
                    Hint::Changed(paths) => Request::Changed(paths),
                    Hint::Overflow => Request::Overflow,
                })
            };
            let wanted = |path: &DocPath| Format::of(path).is_some();
            let scanner =
                Scanner::new(shared.corpus.clone(), &data_dir, wanted, watch.then(|| Arc::new(listener) as _));
            SyncLoop::new(Reconciler::new(shared, connection, scanner), requests, interval).run();
        });
    }

    pub fn stop(&self) {
        self.shared.stopping.store(true, SeqCst);
    }

    pub fn corpus(&self) -> &Corpus {
        &self.shared.corpus
    }

    /// What this caller may see of the index, as it is now.
    pub fn view<'a>(&'a self, access: &'a Access) -> Result<View<'a>> {
        Ok(View::new(self, Snapshot::take(&self.shared)?, access))
    }

    /// The Markdown of a file that has changed since it was indexed.
    pub(crate) fn convert(&self, path: &DocPath, file: &std::fs::File, size: u64) -> std::io::Result<String> {
        Ok(self.shared.converted(path, &converting::Part::whole(file, size))?.converted.markdown)
    }

    /// Changes with each commit.
    pub fn generation(&self) -> i64 {
        self.shared.catalog().generation
    }

    /// The documents that have left their paths since the last call, oldest first.
    pub fn take_departures(&self) -> Vec<Departure> {
        std::mem::take(&mut self.shared.departures.lock())
    }

    /// Returns once the index holds these notes as they are on disk.
    pub fn sync(&self, paths: Vec<DocPath>) -> Result<()> {
        self.ask(|reply| Request::Sync(paths, reply), LONGEST_SYNC)
    }

    /// Returns once no known work is left, conversions included.
    pub fn settle(&self) -> Result<()> {
        loop {
            self.ask(|reply| Request::Sync(Vec::new(), reply), Duration::MAX)?;
            if self.shared.is_idle() {
                return Ok(());
            }
            self.shared.wait_while_busy()?;
        }
    }

    /// Builds the index again from the corpus as it now is.
    pub fn reindex(&self) -> Result<()> {
        self.shared.conversions.drop_failures()?;
        self.ask(Request::Reindex, Duration::MAX)?;
        self.settle()
    }

    /// Erases every trace of the documents that are no longer indexed: free pages, old segments, converted text, vectors.
    pub fn scrub(&self) -> Result<()> {
        let (_alone, file) = (self.scrubbing.lock(), &self.shared.file);
        // Closed last, so that it is this thread that waits while the system frees the old file.
        let original = self.shared.checked(database::connect(file).map_err(Into::into))?;
        let switched = self
            .shared
            .checked(CleanCopy::write(&original, file))
            .and_then(|copy| self.ask(|reply| Request::SwitchTo(copy, reply), Duration::MAX));
        clean_copy::remove_leftovers(file)?;
        switched?;
        self.shared.conversions.scrub(&self.shared.catalog())?;
        self.shared.meaning.scrub(&self.shared)
    }

    fn ask(&self, request: impl FnOnce(Reply) -> Request, patience: Duration) -> Result<()> {
        self.start(false);
        let (reply, answer) = channel();
        self.shared.waiting.fetch_add(1, SeqCst);
        self.shared.send(request(reply));
        answer
            .recv_timeout(patience)
            .context("the index does not answer; see `alexandria status`")?
            .map_err(|cause| anyhow!(cause))
    }
}

impl Shared {
    fn send(&self, request: Request) {
        self.queued.fetch_add(1, SeqCst);
        // It fails only once the sync thread has stopped.
        let _ = self.requests.send(request);
    }

    fn catalog(&self) -> Arc<Catalog> {
        self.catalogs.lock()[0].clone()
    }

    /// Closes the idle readers, and keeps others from opening `file` while the guard is held.
    fn begin_replacing_file(&self) -> RwLockWriteGuard<'_, u64> {
        let mut replacements = self.file_in_place.write();
        *replacements += 1;
        self.readers.close_all();
        replacements
    }

    fn publish(&self, catalog: Arc<Catalog>) {
        let outdated = std::mem::replace(&mut *self.catalogs.lock(), [catalog.clone(), catalog]);
        drop(outdated);
        self.meaning.wake();
        self.ocr.wake();
    }

    /// Has the database rebuilt when a read shows it to be damaged.
    fn checked<T>(&self, outcome: Result<T>) -> Result<T> {
        if outcome.as_ref().is_err_and(database::is_damage) {
            self.report.lock().failure = Some("knowledge.db is damaged, and is being rebuilt".into());
            self.send(Request::Damaged);
        }
        outcome.context("the index cannot be read just now; try again in a moment")
    }

    fn note_progress(&self, path: &DocPath) {
        self.report.lock().in_hand = Some((path.clone(), Instant::now()));
    }

    fn wait_while_busy(&self) -> Result<()> {
        while !self.is_idle() {
            if let Some(failure) = &self.report.lock().failure {
                anyhow::bail!("{failure}");
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        Ok(())
    }
}
