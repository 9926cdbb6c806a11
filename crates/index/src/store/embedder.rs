//! Loads the model and gives every chunk its vectors, in the background, newest first.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use anyhow::Result;
use foundation::access::Access;
use foundation::config::Settings;
use foundation::health::{SemanticState, SemanticStatus};
use models::{Model, Source, Vector};
use parking_lot::{Condvar, Mutex, RwLock};
use rusqlite::Connection;

use super::catalog::Catalog;
use super::process::{Priority, lower_priority, release_memory};
use super::vectors::{self, Vectors};
use super::{ChunkSet, Index, Shared, Snapshot};

/// Vectors of texts that are gone are kept, as the text may come back, until there are this many too many.
const SPARE_TEXTS: usize = 5_000;
/// While the corpus keeps changing, the queue is put in order again this often.
const REPLAN: Duration = Duration::from_secs(1);
/// After a failure.
const FIRST_PAUSE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_secs(600);

pub struct Meaning {
    source: Option<Source>,
    file: PathBuf,
    /// Or why there is none.
    model: Mutex<Result<Arc<Model>, String>>,
    store: Mutex<Option<Connection>>,
    vectors: RwLock<Vectors>,
    /// Download progress while loading, or the cause of a failure.
    notice: Mutex<(SemanticState, Option<String>)>,
    changed: Mutex<bool>,
    on_change: Condvar,
}

impl Meaning {
    pub(super) fn new(settings: &Settings) -> Self {
        let config = &settings.config.semantic;
        Self {
            source: config.enabled.then(|| config.model_dir.clone().map_or(Source::Hub, Source::Folder)),
            file: settings.data_dir.join("vectors.db"),
            model: Mutex::new(Err("the model is not loaded".into())),
            store: Mutex::default(),
            vectors: RwLock::default(),
            notice: Mutex::new((SemanticState::Off, None)),
            changed: Mutex::new(true),
            on_change: Condvar::new(),
        }
    }

    pub fn is_loaded(&self) -> bool {
        self.model.lock().is_ok()
    }

    fn model(&self) -> Result<Arc<Model>> {
        self.model.lock().clone().map_err(anyhow::Error::msg)
    }

    /// The model reads its file as it works. When that fails, it is put aside and loaded again.
    fn with_model<T>(&self, work: impl FnOnce(&Model) -> Result<T>) -> Result<T> {
        work(&*self.model()?).inspect_err(|error| {
            if error.chain().any(|cause| cause.is::<std::io::Error>()) {
                *self.model.lock() = Err(format!("{error:#}"));
                self.wake();
            }
        })
    }

    /// By chunk id, how near it is to `query` in meaning; NaN when it has no vector yet, or is not `within`.
    /// `None` without a working model.
    pub fn affinities(&self, catalog: &Catalog, query: &str, within: &ChunkSet) -> Option<Vec<f32>> {
        let (probe, length) = self.with_model(|model| model.probe(query)).ok()?;
        let mut affinities = self.vectors.read().similarities(catalog, &probe, within);
        affinities.iter_mut().for_each(|cosine| *cosine *= length);
        Some(affinities)
    }

    pub(super) fn wake(&self) {
        *self.changed.lock() = true;
        self.on_change.notify_one();
    }

    pub(super) fn scrub(&self, shared: &Shared) -> Result<()> {
        let mut store = self.store.lock();
        if store.is_none() && self.file.exists() {
            *store = Some(vectors::open(&self.file)?.0);
        }
        let Some(connection) = &mut *store else { return Ok(()) };
        *self.vectors.write() = vectors::prune(connection, &shared.catalog())?;
        foundation::sqlite::scrub(connection)
    }

    fn load(&self, source: &Source) -> Result<()> {
        let progress = |done: u64, total: u64| {
            let notice = format!("downloading the model: {} of {} MB", done / 1_000_000, total / 1_000_000);
            *self.notice.lock() = (SemanticState::Loading, Some(notice));
        };
        let model = if self.is_loaded() { None } else { Some(Model::load(&models::fetch(source, &progress)?)?) };
        let mut store = self.store.lock();
        *store = None;
        let (connection, vectors) = vectors::open(&self.file)?;
        (*store, *self.vectors.write()) = (Some(connection), vectors);
        release_memory();
        if let Some(model) = model {
            *self.model.lock() = Ok(Arc::new(model));
        }
        Ok(())
    }
}

pub(super) fn start(shared: &Arc<Shared>) {
    if shared.meaning.source.is_none() {
        return;
    }
    *shared.meaning.notice.lock() = (SemanticState::Loading, None);
    let shared = shared.clone();
    std::thread::spawn(move || {
        lower_priority(Priority::Embedding);
        let (meaning, mut pause) = (&shared.meaning, FIRST_PAUSE);
        while let Some(source) = &meaning.source {
            let begun = Instant::now();
            let Err(error) = meaning.load(source).and_then(|()| follow(&shared)) else { return };
            if begun.elapsed() > LONGEST_PAUSE {
                pause = FIRST_PAUSE;
            }
            let cause = format!("{error:#}");
            tracing::warn!(cause, retry_in_s = pause.as_secs(), "search by meaning is unavailable");
            *meaning.notice.lock() = (SemanticState::Unavailable, Some(cause));
            std::thread::sleep(pause);
            pause = (pause * 2).min(LONGEST_PAUSE);
        }
    });
}

fn follow(shared: &Shared) -> Result<()> {
    let meaning = &shared.meaning;
    while !shared.stopping.load(SeqCst) {
        *meaning.changed.lock() = false;
        meaning.model()?;
        let catalog = shared.catalog();
        let mut vectors = meaning.vectors.write();
        let mut missing = vectors.link_all(&catalog.chunks);
        let spare = vectors.text_count().saturating_sub(catalog.chunk_count + catalog.chunk_count / 8);
        drop(vectors);
        *meaning.notice.lock() = (SemanticState::Embedding, None);
        if !missing.is_empty() {
            missing.sort_by_cached_key(|(chunk, _)| catalog.chunks.document_of(*chunk).map(|entry| -entry.modified));
            drop(catalog);
            embed_all(shared, missing)?;
            continue;
        }
        if spare > SPARE_TEXTS
            && shared.is_idle()
            && let Some(connection) = &mut *meaning.store.lock()
        {
            *meaning.vectors.write() = vectors::prune(connection, &shared.catalog())?;
        }
        drop(catalog);
        meaning.on_change.wait_while(&mut meaning.changed.lock(), |changed| !*changed);
    }
    Ok(())
}

fn embed_all(shared: &Shared, missing: Vec<(u32, i64)>) -> Result<()> {
    let (meaning, begun) = (&shared.meaning, Instant::now());
    let workers = std::thread::available_parallelism().map_or(1, usize::from).min(4).min(missing.len());
    let queue = Mutex::new(missing.into_iter());
    let work = || -> Result<()> {
        lower_priority(Priority::Embedding);
        while let Some((chunk, hash)) = { queue.lock().next() } {
            if shared.stopping.load(SeqCst) || (*meaning.changed.lock() && begun.elapsed() > REPLAN) {
                break;
            }
            let snapshot = Snapshot::take(shared)?;
            if snapshot.catalog.chunks.text_hash(chunk) != hash || meaning.vectors.write().link(chunk, hash) {
                continue;
            }
            let (Some(entry), stored) = (snapshot.catalog.chunks.document_of(chunk), snapshot.chunk(chunk)?) else {
                continue;
            };
            let text = text::markdown::gist(entry.embedded_title(&stored.heading), &stored.heading, &stored.text);
            drop(snapshot);
            let windows: Vec<Vector> = meaning.with_model(|model| model.embed_passage(&text))?;
            // Checked under the store's lock, so that nothing is stored of a text that has just been forgotten.
            if let Some(connection) = &*meaning.store.lock()
                && shared.catalog().chunks.text_hash(chunk) == hash
            {
                vectors::store(connection, hash, &windows)?;
                let mut vectors = meaning.vectors.write();
                vectors.add(hash, windows);
                vectors.link(chunk, hash);
            }
        }
        Ok(())
    };
    std::thread::scope(|threads| {
        let workers: Vec<_> = (0..workers).map(|_| threads.spawn(work)).collect();
        let outcomes: Vec<_> = workers.into_iter().map(|worker| worker.join()).collect();
        outcomes
            .into_iter()
            .try_for_each(|outcome| outcome.unwrap_or_else(|_| Err(anyhow::anyhow!("embedding met a bug"))))
    })
}

impl Index {
    /// The counts are of the caller's folders alone.
    pub fn semantic_status(&self, access: &Access) -> SemanticStatus {
        let (meaning, folders, idle) = (&self.shared.meaning, access.folders(), self.shared.is_idle());
        let (mut state, reason) = meaning.notice.lock().clone();
        let (catalog, mut embedded, mut total) = (self.shared.catalog(), 0, 0);
        if state != SemanticState::Off {
            let is_counted = |chunk: u32| {
                let within =
                    |folders| catalog.chunks.document_of(chunk).is_some_and(|entry| entry.path.is_in_any(folders));
                folders.is_none_or(within)
            };
            (_, total) = catalog.counts(folders);
            embedded = total
                - meaning.vectors.read().unlinked(&catalog.chunks).filter(|(chunk, _)| is_counted(*chunk)).count();
        }
        if state == SemanticState::Embedding && embedded == total && idle {
            state = SemanticState::Ready;
        }
        SemanticStatus { state, embedded, total, reason: reason.filter(|_| folders.is_none()) }
    }
}
