//! Reads and analyses one file: all the work that can be done away from the writer.

use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;

use foundation::paths::DocPath;
use text::Languages;
use text::markdown::Chunk;

use super::catalog::Entry;
use super::chunk_table::{ChunkRecord, word_count};
use super::converting::Part;
use super::mailbox::{self, Mailbox, Spool};
use super::patch::{self, Patch};
use super::terms::Terms;
use super::vocabulary::Changes;
use super::{Shared, StoredChunk};
use crate::corpus;
use crate::corpus::{FileId, Stamp};
use crate::format::{Document, Format, is_mailbox};

pub enum Outcome {
    Parsed(Box<Parsed>),
    /// The same bytes as before.
    Unchanged {
        stamp: Stamp,
        modified: i64,
        file: FileId,
    },
    /// Left out of the index until its stamp changes.
    Skipped {
        stamp: Stamp,
        cause: String,
    },
    /// Not the file's fault: what the index holds of it stays, and the next scan tries again.
    Deferred(String),
    Gone,
}

impl Outcome {
    pub fn writes_little(&self) -> bool {
        match self {
            Self::Parsed(parsed) => matches!(parsed.body, Body::Patched(_)),
            Self::Unchanged { .. } => true,
            Self::Skipped { .. } | Self::Deferred(_) | Self::Gone => false,
        }
    }
}

pub struct Parsed {
    /// Its id is set when it enters the catalog.
    pub entry: Entry,
    pub document: Document,
    pub metadata_json: String,
    pub body: Body,
    pub records: Vec<ChunkRecord>,
}

pub enum Body {
    /// The text and the chunks are in the document.
    Analysed(Terms),
    /// Of a mailbox, which the writer analyses again as it goes.
    Spooled(Spool),
    /// Most of its chunks are in the index already.
    Patched(Patch),
}

/// `indexed` is the content hash that the index holds for `path`. Parsed terms are counted in `words`.
pub fn read(shared: &Shared, path: &DocPath, indexed: Option<i64>, words: &mut Changes) -> Outcome {
    let attempt = std::panic::AssertUnwindSafe(|| attempt(shared, path, indexed, words));
    match std::panic::catch_unwind(attempt) {
        Ok(Ok(outcome)) => outcome,
        Ok(Err(error)) => match error.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory => Outcome::Gone,
            ErrorKind::PermissionDenied | ErrorKind::FileTooLarge => {
                Outcome::Skipped { stamp: Stamp::UNSURE, cause: corpus::explain(&error) }
            }
            _ => Outcome::Deferred(corpus::explain(&error)),
        },
        Err(_) => Outcome::Skipped { stamp: Stamp::UNSURE, cause: "reading it met a bug in Alexandria".into() },
    }
}

fn attempt(shared: &Shared, path: &DocPath, indexed: Option<i64>, words: &mut Changes) -> io::Result<Outcome> {
    let format = Format::of(path).unwrap_or(Format::Text);
    let (file, metadata) = shared.corpus.open(path)?;
    let (stamp, modified) = (Stamp::settled(&metadata), metadata.mtime());
    if !is_mailbox(path) {
        corpus::check_size(metadata.len(), format.size_limit())?;
    }
    let whole = Part::whole(&file, metadata.len());
    let bytes =
        (!format.is_converted()).then(|| corpus::read_within(&file, &metadata, format.size_limit())).transpose()?;
    let hash = bytes.as_deref().map_or_else(|| hash_in_blocks(&whole), |bytes| Ok(content_hash(bytes)))?;
    if indexed == Some(hash) {
        return Ok(Outcome::Unchanged { stamp, modified, file: FileId::of(&metadata) });
    }
    let entry = Entry { path: path.clone(), modified, stamp, file: FileId::of(&metadata), hash, ..Entry::default() };
    let parsed = match bytes.map(|bytes| Document::from_bytes(path, &bytes)) {
        Some(Ok(document)) => analyse(shared, entry, document, words)?,
        Some(Err(cause)) => return Ok(Outcome::Skipped { stamp, cause }),
        None if is_mailbox(path) => {
            analyse_mailbox(shared, entry, mailbox::read(shared, path, whole)?).map_err(io::Error::other)?
        }
        None => {
            let text = shared.converted(path, &whole)?;
            let mut document = Document::from_converted(path, &text.converted);
            document.standing.unread_scans = text.unread_scans;
            analyse(shared, entry, document, words)?
        }
    };
    Ok(Outcome::Parsed(Box::new(parsed)))
}

/// Adds what a document says of itself to the facts of its file.
fn describe(file: Entry, document: &Document) -> Entry {
    Entry {
        title: document.title.as_str().into(),
        has_own_title: document.has_own_title,
        tags: document.tags.join("\n").into(),
        standing: document.standing.clone(),
        problem: document.problem.as_deref().or(conflict(&file.path)).map(Into::into),
        ..file
    }
}

fn analyse(shared: &Shared, file: Entry, document: Document, words: &mut Changes) -> io::Result<Parsed> {
    let mut entry = Entry { chunk_count: document.chunks.len() as u32, ..describe(file, &document) };
    let text_of = |chunk: &Chunk| &document.text[chunk.place.clone()];
    let dated = document.chunks.iter().map(|chunk| {
        Ok((
            StoredChunk { context: chunk.context.clone(), lines: chunk.lines, text: text_of(chunk).into() },
            chunk.date,
        ))
    });
    if let Some((patch, records)) = patch::find(shared, &entry, &document.metadata, dated).map_err(io::Error::other)? {
        return Parsed::new(entry, document, Body::Patched(patch), records);
    }
    let chunks = document.chunks.iter().map(|chunk| (&chunk.context, text_of(chunk)));
    let terms = Terms::new(&entry.path, &entry.title, &entry.tags, &document.metadata, true, chunks);
    let (usages, counted_chunks) = terms.usages_within_limit();
    entry.counted_chunks = counted_chunks;
    entry.languages = usages.languages(&document.text[text::markdown::front_matter_length(&document.text)..]);
    let record =
        |(chunk, length): (&Chunk, &usize)| entry.record_of(&chunk.context.trail, text_of(chunk), *length, chunk.date);
    let records = document.chunks.iter().zip(&terms.lengths).map(record).collect();
    words.count(&usages, entry.languages, 1);
    Parsed::new(entry, document, Body::Analysed(terms), records)
}

fn analyse_mailbox(shared: &Shared, file: Entry, mailbox: Mailbox) -> anyhow::Result<Parsed> {
    let Mailbox { document, spool, dates } = mailbox;
    let mut entry = Entry { chunk_count: dates.len() as u32, ..describe(file, &document) };
    let dated = spool.chunks()?.zip(&dates).map(|(chunk, date)| Ok((chunk?, *date)));
    if let Some((patch, records)) = patch::find(shared, &entry, &document.metadata, dated)? {
        return Ok(Parsed::new(entry, document, Body::Patched(patch), records)?);
    }
    // The next message may be in either, and adding a language means indexing every message again.
    entry.languages = Languages::ENGLISH_AND_FRENCH;
    let mut records = Vec::new();
    for batch in spool.batches()? {
        let batch = batch?;
        let terms = Terms::of_stored(&entry, &document.metadata, records.is_empty(), &batch);
        let text: String = batch.iter().map(|chunk| chunk.text.as_str()).collect();
        entry.languages.add_all(terms.usages().languages(&text));
        for ((chunk, length), date) in batch.iter().zip(&terms.lengths).zip(&dates[records.len()..]) {
            records.push(entry.record_of(&chunk.context.trail, &chunk.text, *length, *date));
        }
    }
    Ok(Parsed::new(entry, document, Body::Spooled(spool), records)?)
}

impl Parsed {
    fn new(mut entry: Entry, document: Document, body: Body, records: Vec<ChunkRecord>) -> io::Result<Self> {
        if let Body::Patched(Patch { earlier, .. }) = &body {
            entry.languages = earlier.languages;
            entry.counted_chunks = earlier.counted_chunks;
        }
        if entry.counted_chunks.is_some() {
            let problem = "it has too many different words; the last ones are found only as they are spelt";
            entry.problem.get_or_insert(problem.into());
        }
        entry.word_count = word_count(&records);
        let metadata_json = serde_json::to_string(&document.metadata)?;
        Ok(Self { entry, document, metadata_json, body, records })
    }
}

/// `state.db` stores these too, so the function never changes.
pub fn content_hash(bytes: &[u8]) -> i64 {
    xxhash_rust::xxh3::xxh3_64(bytes) as i64
}

fn hash_in_blocks(file: &Part) -> io::Result<i64> {
    let mut hasher = xxhash_rust::xxh3::Xxh3::new();
    file.for_each_block(|block| hasher.update(block))?;
    Ok(hasher.digest() as i64)
}

fn conflict(path: &DocPath) -> Option<&'static str> {
    let name = path.file_name().to_lowercase();
    let marks = [".sync-conflict-", "conflicted copy", "copie en conflit", "_conflict-", "(conflict "];
    marks
        .iter()
        .any(|mark| name.contains(mark))
        .then_some("it is a sync conflict copy; merge it with the original, then delete it")
}
