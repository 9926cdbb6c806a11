//! The thread that has scans read. It works from the catalog, so a restart or a rebuild loses no more than one page.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};
use std::thread::Thread;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use convert::{Converter, Failure, Ocr, Scan};
use foldhash::HashMap;
use foundation::access::Access;
use foundation::config::Settings;
use foundation::health::OcrStatus;
use foundation::paths::DocPath;
use foundation::upload::is_within_inbox;
use parking_lot::Mutex;

use super::converting::Part;
use super::{Catalog, Entry, Request, Shared};
use crate::corpus::Stamp;
use crate::format::extension_of;

/// After so many pages a document is indexed again, and a shorter one may take its turn. Indexing a long one costs
/// more, so it gets one more page for so many chunks.
const PAGES_PER_TURN: u32 = 10;
const CHUNKS_PER_FURTHER_PAGE: u32 = 100;
/// Before looking for the programs again, or trying a document again.
const RETRY_PAUSE: Duration = Duration::from_secs(15);
/// While the index is busy.
const SHORT_PAUSE: Duration = Duration::from_millis(200);

pub struct Reader {
    pub picture_folders: Vec<DocPath>,
    is_missing: AtomicBool,
    /// Why the programs could not be run, the last time.
    failure: Mutex<Option<String>>,
    /// The document in hand as the catalog has it, and how many of its scans have been read since.
    progress: Mutex<Option<(Arc<Entry>, u32)>>,
    thread: OnceLock<Thread>,
}

impl Reader {
    pub fn new(settings: &Settings) -> Self {
        let (is_missing, failure, progress, thread) = Default::default();
        Self { picture_folders: settings.config.ocr.folders.clone(), is_missing, failure, progress, thread }
    }

    pub fn wake(&self) {
        self.thread.get().inspect(|thread| thread.unpark());
    }

    /// Elsewhere a picture may be a passport or a recovery code.
    pub fn reads_pictures_at(&self, path: &DocPath) -> bool {
        is_within_inbox(&path.parent()) || path.is_in_any(&self.picture_folders)
    }

    /// Why no scan is being read, with the cure.
    pub fn obstacle(&self) -> Option<String> {
        let install = self.install().map(|command| format!("to install OCR, run `{command}` on the server"));
        install.or_else(|| self.failure.lock().clone())
    }

    /// The command that installs what is missing.
    fn install(&self) -> Option<&'static str> {
        self.is_missing.load(SeqCst).then_some(Ocr::INSTALL)
    }

    pub fn status(&self, catalog: &Catalog, access: &Access) -> OcrStatus {
        let progress = self.progress.lock();
        let left = waiting(catalog).filter(|entry| access.sees(&entry.path)).map(|entry| {
            let done = progress
                .as_ref()
                .filter(|(own, _)| own.path == entry.path && own.standing.unread_scans == entry.standing.unread_scans);
            entry.standing.unread_scans.saturating_sub(done.map_or(0, |(_, done)| *done)).max(1) as usize
        });
        let failure = self.failure.lock().clone().filter(|_| access.folders().is_none());
        OcrStatus { pending: left.sum(), failure, install: self.install().map(Into::into) }
    }
}

fn waiting(catalog: &Catalog) -> impl Iterator<Item = &Arc<Entry>> {
    catalog.troubled().filter(|entry| entry.standing.unread_scans > 0)
}

impl Shared {
    pub(super) fn wants_scan(&self, path: &DocPath, scan: &Scan) -> bool {
        !scan.is_picture || self.ocr.reads_pictures_at(path)
    }
}

pub fn start(shared: &Arc<Shared>) {
    let own = shared.clone();
    shared.ocr.thread.get_or_init(|| std::thread::spawn(move || run(&own)).thread().clone());
}

fn run(shared: &Shared) {
    let mut programs = None;
    // When each document's last turn came to nothing.
    let mut postponed = HashMap::<DocPath, Instant>::default();
    while !shared.stopping.load(SeqCst) {
        programs = programs.or_else(Ocr::find);
        shared.ocr.is_missing.store(programs.is_none(), SeqCst);
        let Some(ocr) = &programs else {
            std::thread::sleep(RETRY_PAUSE);
            continue;
        };
        postponed.retain(|_, since| since.elapsed() < RETRY_PAUSE);
        let (is_idle, catalog) = (shared.is_idle(), shared.catalog());
        let next = waiting(&catalog).filter(|entry| !postponed.contains_key(&entry.path));
        let next = next.min_by_key(|entry| entry.standing.unread_scans).cloned();
        drop(catalog);
        let Some(entry) = next.clone().filter(|_| is_idle) else {
            std::thread::park_timeout(if next.is_some() { SHORT_PAUSE } else { RETRY_PAUSE });
            continue;
        };
        let outcome = take_turn(shared, ocr, &entry);
        *shared.ocr.failure.lock() =
            outcome.as_ref().err().filter(|error| error.is::<Failure>()).map(ToString::to_string);
        match outcome {
            Ok(1..) => {}
            // The file has changed, or the index is behind.
            Ok(0) => drop(postponed.insert(entry.path.clone(), Instant::now())),
            Err(error) => {
                tracing::debug!(error = format!("{error:#}"), "OCR is put off");
                postponed.insert(entry.path.clone(), Instant::now());
                programs = None;
                continue;
            }
        }
        shared.send(Request::Changed(vec![entry.path.clone()]));
    }
}

/// Reads some of a document's scans into `converted.db`. Returns how many.
fn take_turn(shared: &Shared, ocr: &Ocr, entry: &Arc<Entry>) -> Result<u32> {
    let (file, metadata) = shared.corpus.open(&entry.path)?;
    let (extension, converter) = (extension_of(&entry.path), Converter::own()?);
    let most = (PAGES_PER_TURN + entry.chunk_count / CHUNKS_PER_FURTHER_PAGE).min(entry.standing.unread_scans);
    let mut done = 0;
    for part in Part::whole(&file, metadata.len()).split(&entry.path) {
        let part = part?;
        let key = part.key(&extension)?;
        let scans = shared.conversions.get(&key)?.unwrap_or_default().scans;
        for (number, scan) in scans.iter().enumerate().filter(|(_, scan)| shared.wants_scan(&entry.path, scan)) {
            if shared.conversions.scan(&key, number)?.is_some() {
                continue;
            }
            let read = match converter.read_scan(&extension, part.clone(), scan, ocr) {
                Err(failure) if failure.is_transient() => bail!(failure),
                outcome => outcome.unwrap_or_else(Into::into),
            };
            let is_untouched = Stamp::of(&file.metadata()?) == Stamp::of(&metadata);
            ensure!(is_untouched || part.key(&extension)? == key, "the file was saved meanwhile");
            shared.conversions.keep_scan(&key, number, &read)?;
            done += 1;
            *shared.ocr.progress.lock() = Some((entry.clone(), done));
            if done == most || shared.stopping.load(SeqCst) || shared.catalog().get(&entry.path).is_none() {
                return Ok(done);
            }
        }
    }
    Ok(done)
}
