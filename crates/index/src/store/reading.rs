//! Reads and analyses one file: all the work that can be done away from the writer.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek};
use std::os::unix::fs::MetadataExt;

use convert::Converted;
use foundation::paths::DocPath;
use text::markdown::Chunk;

use super::catalog::Entry;
use super::chunk_table::{ChunkRecord, chunk_record};
use super::terms::{self, Terms};
use super::vocabulary::Changes;
use crate::corpus;
use crate::corpus::{Corpus, FileId, Stamp};
use crate::format::{Document, Format};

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

pub struct Parsed {
    /// Its id is set when it enters the catalog.
    pub entry: Entry,
    pub document: Document,
    pub metadata_json: String,
    pub terms: Terms,
    pub records: Vec<ChunkRecord>,
}

/// `indexed` is the content hash that the index holds for `path`. Parsed terms are counted in `words`.
pub fn read(corpus: &Corpus, path: &DocPath, indexed: Option<i64>, words: &mut Changes) -> Outcome {
    let attempt = std::panic::AssertUnwindSafe(|| attempt(corpus, path, indexed, words));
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

fn attempt(corpus: &Corpus, path: &DocPath, indexed: Option<i64>, words: &mut Changes) -> io::Result<Outcome> {
    let format = Format::of(path).unwrap_or(Format::Text);
    let (mut file, metadata) = corpus.open(path)?;
    let (stamp, modified) = (Stamp::settled(&metadata), metadata.mtime());
    corpus::check_size(metadata.len(), format.size_limit())?;
    let bytes = (format != Format::Converted)
        .then(|| corpus::read_within(&file, &metadata, format.size_limit()))
        .transpose()?;
    let hash = match &bytes {
        Some(bytes) => content_hash(bytes),
        None => hash_and_rewind(&mut file)? as i64,
    };
    if indexed == Some(hash) {
        return Ok(Outcome::Unchanged { stamp, modified, file: FileId::of(&metadata) });
    }
    let document = match bytes.map(|bytes| Document::from_bytes(path, &bytes)) {
        Some(Ok(document)) => document,
        Some(Err(cause)) => return Ok(Outcome::Skipped { stamp, cause }),
        None => Document::from_converted(
            path,
            match convert::convert(&path.extension(), file) {
                Ok(converted) => converted,
                Err(failure) if failure.is_transient() => return Ok(Outcome::Deferred(failure.to_string())),
                // It stays findable by name, and is not tried again until it changes.
                Err(failure) => Converted {
                    title: None,
                    created: None,
                    separator: None,
                    markdown: String::new(),
                    problem: Some(failure.to_string()),
                },
            },
        ),
    };

    let tags = document.tags.join("\n");
    let chunks = document.chunks.iter().map(|chunk| (&chunk.context, &document.text[chunk.place.clone()]));
    let terms = Terms::new(path, &document.title, &tags, &document.metadata, chunks);
    let distinct = terms.distinct();
    let languages = terms::languages(&document.text[text::markdown::front_matter_length(&document.text)..], &distinct);
    let too_many_words = (distinct.len() == terms::MOST_DISTINCT_TERMS)
        .then_some("it has too many different words; the last ones are found only as they are spelt");
    let entry = Entry {
        id: 0,
        chunk_count: document.chunks.len() as u32,
        word_count: terms.lengths.iter().sum::<usize>() as u32,
        path: path.clone(),
        title: document.title.as_str().into(),
        modified,
        problem: document.problem.as_deref().or(conflict(path)).or(too_many_words).map(Into::into),
        stamp,
        standing: document.standing.clone(),
        file: FileId::of(&metadata),
        hash,
        has_own_title: document.has_own_title,
        tags: tags.into(),
        languages,
    };
    let record = |(chunk, length): (&Chunk, &usize)| {
        let (trail, text) = (&chunk.context.trail, &document.text[chunk.place.clone()]);
        chunk_record(*length, chunk.date, [entry.embedded_title(trail), trail.as_str(), text])
    };
    let records = document.chunks.iter().zip(&terms.lengths).map(record).collect();
    let metadata_json = serde_json::to_string(&document.metadata)?;
    words.count(&distinct, languages, 1);
    Ok(Outcome::Parsed(Box::new(Parsed { entry, document, metadata_json, terms, records })))
}

/// `state.db` stores these too, so the function never changes.
pub fn content_hash(bytes: &[u8]) -> i64 {
    xxhash_rust::xxh3::xxh3_64(bytes) as i64
}

fn hash_and_rewind(file: &mut File) -> io::Result<u64> {
    let (mut hasher, mut block) = (xxhash_rust::xxh3::Xxh3::new(), vec![0; 1 << 16]);
    while let length @ 1.. = file.read(&mut block)? {
        hasher.update(&block[..length]);
    }
    file.rewind()?;
    Ok(hasher.digest())
}

fn conflict(path: &DocPath) -> Option<&'static str> {
    let name = path.file_name().to_lowercase();
    let marks = [".sync-conflict-", "conflicted copy", "copie en conflit", "_conflict-", "(conflict "];
    marks
        .iter()
        .any(|mark| name.contains(mark))
        .then_some("it is a sync conflict copy; merge it with the original, then delete it")
}
