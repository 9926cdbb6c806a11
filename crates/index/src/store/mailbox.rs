//! Reads a mailbox of any size. Its chunks wait in a nameless file, and are indexed a few at a time.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Seek, Write};

use anyhow::Result;
use convert::Converted;
use convert::mail::Repeats;
use foundation::paths::DocPath;

use super::Shared;
use super::conversions::User;
use super::converting::{Part, Text};
use super::snapshot::StoredChunk;
use crate::format::Document;

/// Bounds the memory that a document of any length takes.
pub const CHUNKS_AT_ONCE: usize = 500;
/// Of a message. Each of its chunks holds a copy.
const MOST_PROPERTIES: usize = 60;

/// Chunks in order, one a line.
pub struct Spool(File);

impl Spool {
    pub fn chunks(&self) -> Result<impl Iterator<Item = Result<StoredChunk>>> {
        (&self.0).rewind()?;
        Ok(BufReader::new(&self.0).lines().map(|line| Ok(serde_json::from_str(&line?)?)))
    }

    pub fn batches(&self) -> Result<impl Iterator<Item = Result<Vec<StoredChunk>>>> {
        let mut chunks = self.chunks()?.peekable();
        Ok(std::iter::from_fn(move || {
            chunks.peek()?;
            Some(chunks.by_ref().take(CHUNKS_AT_ONCE).collect())
        }))
    }
}

pub struct Mailbox {
    /// Without its text and its chunks.
    pub document: Document,
    pub spool: Spool,
    /// Of each chunk.
    pub dates: Vec<Option<jiff::civil::Date>>,
}

pub fn read(shared: &Shared, path: &DocPath, file: Part) -> io::Result<Mailbox> {
    let mut spool = BufWriter::new(tempfile::tempfile_in(&shared.data_dir)?);
    let (user, mut repeats, mut dates) = (User::new(path), Repeats::default(), Vec::new());
    let (mut lines_above, mut all_unread_scans) = (0, 0);
    let (mut troubled, mut first_problem) = (0, None);
    for (number, part) in (1..).zip(file.split(path)) {
        let Text { mut converted, unread_scans } = shared.text_of(&user, &part?)?;
        all_unread_scans += unread_scans;
        if let Some(problem) = &converted.problem {
            troubled += 1;
            first_problem.get_or_insert_with(|| format!("message {number}: {problem}"));
        }
        if converted.markdown.is_empty() {
            continue;
        }
        converted.markdown = repeats.remove_from(&converted.markdown);
        converted.properties.truncate(MOST_PROPERTIES);
        let message = Document::from_converted(path, &converted);
        for mut chunk in message.chunks {
            chunk.context.properties.clone_from(&converted.properties);
            let lines = chunk.lines.map(|line| line + lines_above);
            write(&mut spool, &StoredChunk { context: chunk.context, lines, text: message.text[chunk.place].into() })?;
            dates.push(chunk.date);
        }
        lines_above += message.text.trim_end().lines().count() as u32 + 1;
    }
    let mut document = Document::from_converted(path, &Converted::default());
    let others = if troubled > 1 { format!(" ({troubled} messages have a problem)") } else { String::new() };
    let waiting = shared.conclude(&user, all_unread_scans)?;
    document.problem = first_problem.map(|first| first + &others).or(waiting);
    document.standing.unread_scans = all_unread_scans;
    // Only its messages have a date.
    document.standing.date = None;
    if dates.is_empty() {
        // Its name is found through this one.
        write(&mut spool, &StoredChunk { context: Default::default(), lines: [1, 1], text: String::new() })?;
        dates.push(None);
        document.problem.get_or_insert_with(|| "it holds no message".into());
    }
    Ok(Mailbox { document, spool: Spool(spool.into_inner()?), dates })
}

fn write(spool: &mut impl Write, chunk: &StoredChunk) -> io::Result<()> {
    serde_json::to_writer(&mut *spool, chunk)?;
    spool.write_all(b"\n")
}
