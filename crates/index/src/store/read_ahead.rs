//! Reads and analyses the files of one commit on helper threads, ahead of the writer.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use anyhow::{Result, anyhow};
use foundation::paths::DocPath;

use super::reading::{self, Outcome};
use super::vocabulary::Changes;
use super::{Catalog, Shared};

/// The text of one commit. It bounds the write-ahead log.
const COMMIT_BYTES: usize = 96 << 20;
/// Files go from the readers to the writer in parcels, which spares a wake-up for each.
const PARCEL_BYTES: usize = 256 << 10;
/// What a file counts for besides its text.
const BYTES_PER_FILE: usize = 200;
const USUAL_LEAD_BYTES: usize = 2 << 20;
const MOST_READERS: usize = 4;

pub type Parcel<'a> = Vec<(&'a DocPath, Outcome)>;

pub struct ReadAhead<'a> {
    pub shared: &'a Shared,
    pub catalog: &'a Catalog,
    pub paths: &'a [DocPath],
    /// How much further than usual the readers may be ahead, in bytes of text.
    pub extra_lead: usize,
    pub interrupted: &'a (dyn Fn() -> bool + Sync),
}

/// What the readers have done: the first `files` of the paths.
pub struct Read {
    pub files: usize,
    pub words: Changes,
}

#[derive(Default)]
struct Progress {
    next_path: AtomicUsize,
    bytes: AtomicUsize,
}

impl<'a> ReadAhead<'a> {
    /// `write` runs on this thread, and takes all the parcels unless it fails.
    pub fn feed<T>(&self, write: impl FnOnce(Receiver<Parcel<'a>>) -> Result<T>) -> Result<(T, Read)> {
        let count = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_READERS).min(self.paths.len());
        let progress = &Progress::default();
        std::thread::scope(|threads| {
            let (parcels, arrivals) = sync_channel((USUAL_LEAD_BYTES + self.extra_lead) / PARCEL_BYTES);
            let start_reader = |parcels| threads.spawn(move || self.read(progress, &parcels));
            let readers: Vec<_> = vec![parcels; count].into_iter().map(start_reader).collect();
            let (written, mut words) = (write(arrivals)?, Changes::default());
            for reader in readers {
                words.absorb(reader.join().map_err(|_| anyhow!("a reading thread failed"))?);
            }
            Ok((written, Read { files: progress.next_path.load(Relaxed).min(self.paths.len()), words }))
        })
    }

    fn read(&self, progress: &Progress, parcels: &SyncSender<Parcel<'a>>) -> Changes {
        let (mut words, mut parcel, mut parcel_bytes) = (Changes::default(), Vec::new(), 0);
        while progress.bytes.load(Relaxed) < COMMIT_BYTES && !(self.interrupted)() {
            let Some(path) = self.paths.get(progress.next_path.fetch_add(1, Relaxed)) else { break };
            self.shared.note_progress(path);
            let outcome = reading::read(self.shared, path, self.catalog.get(path).map(|entry| entry.hash), &mut words);
            let text_bytes = if let Outcome::Parsed(parsed) = &outcome { parsed.document.text.len() } else { 0 };
            progress.bytes.fetch_add(text_bytes + BYTES_PER_FILE, Relaxed);
            parcel_bytes += text_bytes + BYTES_PER_FILE;
            parcel.push((path, outcome));
            if parcel_bytes > PARCEL_BYTES {
                parcel_bytes = 0;
                if parcels.send(std::mem::take(&mut parcel)).is_err() {
                    break;
                }
            }
        }
        // Sending fails only when the writer has, and it reports why.
        let _ = parcels.send(parcel);
        words
    }
}
