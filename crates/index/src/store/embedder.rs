//! Loads the models and gives every chunk its vectors, in the background.

use std::cmp::Reverse;
use std::path::PathBuf;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Once};
use std::time::{Duration, Instant};

use anyhow::Result;
use foundation::access::Access;
use foundation::config::Settings;
use foundation::health::{SemanticState, SemanticStatus};
use models::{EMBEDDER, Embedder, RERANKER, Reranker, SmallVector, Source};
use parking_lot::{Condvar, Mutex, RwLock};
use rusqlite::Connection;
use text::markdown::gist;
use text::markdown::segments::{Segment, segments};

use super::catalog::Catalog;
use super::model_slot::ModelSlot;
use super::process::{Priority, lower_priority, release_memory};
use super::vectors::{self, Embedded, Vectors};
use super::{Entry, Index, Shared, Snapshot, StoredChunk};

/// Vectors of texts that are gone are kept, as the text may come back, until there are this many too many.
const SPARE_TEXTS: usize = 5_000;
/// While the corpus keeps changing, the queue is put in order again this often.
const REPLAN: Duration = Duration::from_secs(1);
const MOST_WORKERS: usize = 4;
/// Within `semantic.model_dir`.
const RERANKER_FOLDER: &str = "reranker";

pub struct Meaning {
    pub(super) embedder: ModelSlot<Embedder>,
    pub(super) reranker: ModelSlot<Reranker>,
    pub(super) vectors: RwLock<Vectors>,
    file: PathBuf,
    store: Mutex<Option<Connection>>,
    changed: Mutex<bool>,
    on_change: Condvar,
}

impl Meaning {
    pub(super) fn new(settings: &Settings) -> Self {
        let config = &settings.config.semantic;
        let source = |folder: Option<PathBuf>| folder.map_or(Source::Hub, Source::Folder);
        let reranker_folder = config.model_dir.as_ref().map(|folder| folder.join(RERANKER_FOLDER));
        Self {
            embedder: ModelSlot::new("model", EMBEDDER, config.enabled.then(|| source(config.model_dir.clone()))),
            reranker: ModelSlot::new(
                "reranker",
                RERANKER,
                (config.enabled && config.rerank).then(|| source(reranker_folder)),
            ),
            vectors: RwLock::default(),
            file: settings.data_dir.join("vectors.db"),
            store: Mutex::default(),
            changed: Mutex::new(true),
            on_change: Condvar::new(),
        }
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

    fn load(&self, catalog: &Catalog) -> Result<()> {
        let embedder = if self.embedder.is_loaded() { None } else { Some(Embedder::load(&self.embedder.fetch()?)?) };
        release_memory();
        let mut store = self.store.lock();
        *store = None;
        let (connection, mut vectors) = vectors::open(&self.file)?;
        vectors.link_all(&catalog.chunks);
        (*store, *self.vectors.write()) = (Some(connection), vectors);
        release_memory();
        embedder.into_iter().for_each(|embedder| self.embedder.put(embedder));
        Ok(())
    }
}

pub(super) fn start(shared: &Arc<Shared>) {
    let Meaning { embedder, reranker, .. } = &shared.meaning;
    if !embedder.is_wanted() {
        return;
    }
    embedder.set_state(SemanticState::Loading);
    if reranker.is_wanted() {
        reranker.set_state(SemanticState::Loading);
    }
    let (shared, reranker_started) = (shared.clone(), Once::new());
    // At the usual priority: on a busy machine, searches would otherwise go without meaning for minutes.
    std::thread::spawn(move || {
        shared.meaning.embedder.keep_trying(|| {
            shared.meaning.load(&shared.catalog())?;
            // Second, since it is the larger download and the lesser gain.
            reranker_started.call_once(|| start_reranker(shared.clone()));
            follow(&shared)
        });
    });
}

fn start_reranker(shared: Arc<Shared>) {
    if !shared.meaning.reranker.is_wanted() {
        return;
    }
    std::thread::spawn(move || {
        let slot = &shared.meaning.reranker;
        slot.keep_trying(|| {
            slot.put(Reranker::load(&slot.fetch()?)?);
            release_memory();
            slot.set_state(SemanticState::Ready);
            slot.wait_for_loss()
        });
    });
}

fn follow(shared: &Shared) -> Result<()> {
    let meaning = &shared.meaning;
    while !shared.stopping.load(SeqCst) {
        *meaning.changed.lock() = false;
        meaning.embedder.get()?;
        let catalog = shared.catalog();
        let mut vectors = meaning.vectors.write();
        let mut missing = vectors.link_all(&catalog.chunks);
        let spare = vectors.text_count().saturating_sub(catalog.chunk_count + catalog.chunk_count / 8);
        drop(vectors);
        meaning.embedder.set_state(SemanticState::Embedding);
        // First, since files may keep changing faster than they are embedded.
        if spare > SPARE_TEXTS
            && shared.is_idle()
            && let Some(connection) = &mut *meaning.store.lock()
        {
            *meaning.vectors.write() = vectors::prune(connection, &shared.catalog())?;
        }
        if !missing.is_empty() {
            missing.sort_by_cached_key(|(chunk, _)| catalog.chunks.document_of(*chunk).map(|entry| turn(entry)));
            drop(catalog);
            embed_all(shared, missing)?;
            continue;
        }
        drop(catalog);
        meaning.on_change.wait_while(&mut meaning.changed.lock(), |changed| !*changed);
    }
    Ok(())
}

/// The lowest goes first: the owner's own notes before conversations, mail and scans, and then the newest.
fn turn(entry: &Entry) -> (bool, Reverse<i64>) {
    (entry.standing.outsider.is_some(), Reverse(entry.modified))
}

fn embed_all(shared: &Shared, missing: Vec<(u32, i64)>) -> Result<()> {
    let (meaning, begun) = (&shared.meaning, Instant::now());
    let workers = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_WORKERS).min(missing.len());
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
            let title = entry.embedded_title(&stored.context.trail).to_owned();
            drop(snapshot);
            let embedded = meaning.embedder.with(|embedder| embed(embedder, &title, &stored))?;
            // Checked under the store's lock, so that nothing is stored of a text that has just been forgotten.
            if let Some(connection) = &*meaning.store.lock()
                && shared.catalog().chunks.text_hash(chunk) == hash
            {
                vectors::store(connection, hash, &embedded)?;
                let mut vectors = meaning.vectors.write();
                vectors.add(hash, embedded);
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

fn embed(embedder: &Embedder, title: &str, chunk: &StoredChunk) -> Result<Embedded> {
    let windows = embedder.embed_windows(&gist(title, &chunk.context.trail, &chunk.text))?;
    let mut segments = segments(&chunk.text);
    segments.retain(Segment::has_vector);
    if segments.len() == 1 {
        segments.clear();
    }
    let embed_segment = |segment: Segment| Ok(SmallVector::new(&embedder.embed(&segment.gist(&chunk.text))?));
    Ok(Embedded { windows, segments: segments.into_iter().map(embed_segment).collect::<Result<_>>()? })
}

impl Index {
    /// The counts are of the caller's folders alone.
    pub fn semantic_status(&self, access: &Access) -> SemanticStatus {
        let (meaning, folders, idle) = (&self.shared.meaning, access.folders(), self.shared.is_idle());
        let (mut state, mut reason) = meaning.embedder.state();
        let (catalog, mut embedded, mut total) = (self.shared.catalog(), 0, 0);
        if state != SemanticState::Off {
            let is_counted = |chunk| catalog.chunks.document_of(chunk).is_some_and(|entry| access.sees(&entry.path));
            (_, total) = catalog.counts(access);
            embedded = total
                - meaning.vectors.read().unlinked(&catalog.chunks).filter(|(chunk, _)| is_counted(*chunk)).count();
        }
        let (reranker, reranker_reason) = meaning.reranker.state();
        if state == SemanticState::Embedding && embedded == total && idle {
            state = if reranker == SemanticState::Loading { reranker } else { SemanticState::Ready };
        }
        reason = reason.or(reranker_reason);
        SemanticStatus { state, embedded, total, reranker, reason: reason.filter(|_| folders.is_none()) }
    }
}
