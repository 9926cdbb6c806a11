//! Gets the text of a file that is no note: from `converted.db` if it is there, or else from a converter.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::ops::Range;
use std::os::unix::fs::FileExt;

use convert::mail::Messages;
use convert::{Converted, Converter, Failure};
use foundation::paths::DocPath;
use sha2::{Digest, Sha256};

use super::Shared;
use super::conversions::{Key, User};
use crate::format::{extension_of, is_mailbox};

const BLOCK_BYTES: usize = 64 << 10;

/// What is converted at once, and what the limits apply to: a file, or one message of a mailbox.
#[derive(Clone)]
pub struct Part<'a> {
    file: &'a File,
    place: Range<u64>,
}

/// Reading takes bytes off its start, and moves no position in the file.
impl Read for Part<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = self.size().min(buffer.len() as u64) as usize;
        let length = self.file.read_at(&mut buffer[..wanted], self.place.start)?;
        self.place.start += length as u64;
        Ok(length)
    }
}

impl<'a> Part<'a> {
    pub fn whole(file: &'a File, size: u64) -> Self {
        Self { file, place: 0..size }
    }

    /// The messages of a mailbox, or else this alone.
    pub fn split(self, path: &DocPath) -> Box<dyn Iterator<Item = io::Result<Self>> + 'a> {
        let file = self.file;
        if !is_mailbox(path) {
            return Box::new(std::iter::once(Ok(self)));
        }
        Box::new(
            Messages::new(BufReader::with_capacity(BLOCK_BYTES, self))
                .map(move |place| Ok(Self { file, place: place? })),
        )
    }

    fn size(&self) -> u64 {
        self.place.end - self.place.start
    }

    pub fn for_each_block(&self, mut take: impl FnMut(&[u8])) -> io::Result<()> {
        let (mut rest, mut block) = (self.clone(), vec![0; self.size().min(BLOCK_BYTES as u64) as usize]);
        while let length @ 1.. = rest.read(&mut block)? {
            take(&block[..length]);
        }
        Ok(())
    }

    /// A weaker hash would let a stranger's file be given the text of someone else's.
    pub fn key(&self, extension: &str) -> io::Result<Key> {
        let mut hasher = Sha256::new_with_prefix(format!("{} {extension}\n", convert::VERSION));
        self.for_each_block(|block| hasher.update(block))?;
        Ok(hasher.finalize().into())
    }
}

/// A part as Markdown, with what OCR has read of it so far.
pub struct Text {
    pub converted: Converted,
    pub unread_scans: u32,
}

impl<'a> User<'a> {
    /// A reading that starts now.
    pub fn new(path: &'a DocPath) -> Self {
        Self { path, reading: jiff::Timestamp::now().as_microsecond() }
    }
}

impl Shared {
    /// Fails only when the file is not to blame. One that is stays findable by name, with the cause as its problem.
    pub(super) fn text_of(&self, user: &User, part: &Part) -> io::Result<Text> {
        let extension = extension_of(user.path);
        let key = part.key(&extension)?;
        let mut converted = match self.conversions.claim(user, &key).map_err(not_kept)? {
            Some(kept) => kept,
            None => self.convert(&extension, part, &key)?,
        };
        let (mut readings, mut unread_scans) = (Vec::new(), 0);
        for (number, scan) in converted.scans.iter().enumerate() {
            let is_wanted = self.wants_scan(user.path, scan);
            let reading = if is_wanted { self.conversions.scan(&key, number).map_err(not_kept)? } else { None };
            unread_scans += u32::from(is_wanted && reading.is_none());
            readings.push(reading);
        }
        converted.insert_scans(readings);
        Ok(Text { converted, unread_scans })
    }

    fn convert(&self, extension: &str, part: &Part, key: &Key) -> io::Result<Converted> {
        let converter = Converter::own()?;
        if part.size() > converter.limits.file_bytes {
            return Ok(Failure::TooLarge(converter.limits.file_bytes).into());
        }
        let converted = match converter.convert(extension, || part.clone()) {
            Ok(converted) => converted,
            Err(failure) if failure.is_transient() => return Err(io::Error::other(failure)),
            // Kept too, or a mailbox would wait for it at each new message. `reindex` tries again.
            Err(failure) => failure.into(),
        };
        // A file that was saved meanwhile gave the text of other bytes.
        if part.key(extension)? == *key {
            self.conversions.keep(key, &converted).map_err(not_kept)?;
        }
        Ok(converted)
    }

    /// Ends a reading, whose document has `unread_scans`. Returns what status should say of its text.
    pub(super) fn conclude(&self, user: &User, unread_scans: u32) -> io::Result<Option<String>> {
        self.conversions.release_earlier(user).map_err(not_kept)?;
        Ok(match unread_scans {
            0 => None,
            1 => Some("a scanned page waits for OCR".into()),
            pages => Some(format!("{pages} scanned pages wait for OCR")),
        })
    }

    /// The text of a file that is no mailbox, with its problem.
    pub(super) fn converted(&self, path: &DocPath, file: &Part) -> io::Result<Text> {
        let user = User::new(path);
        let Text { mut converted, unread_scans } = self.text_of(&user, file)?;
        let waiting = self.conclude(&user, unread_scans)?;
        let cause = if converted.scans.is_empty() { "it holds no text" } else { "OCR found no text in it" };
        let emptiness = converted.markdown.is_empty().then(|| cause.to_owned());
        converted.problem = converted.problem.or(waiting).or(emptiness);
        Ok(Text { converted, unread_scans })
    }
}

fn not_kept(error: anyhow::Error) -> io::Error {
    io::Error::other(format!("converted.db cannot be used: {error:#}"))
}
