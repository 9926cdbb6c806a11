//! What a reader has seen of a note: which bytes the note had, and which of its lines were shown.

use std::fmt;
use std::ops::Range;

use sha2::{Digest, Sha256};

const PARTIAL: &str = "-partial";

pub fn version_of(bytes: &[u8]) -> String {
    data_encoding::HEXLOWER.encode(&Sha256::digest(bytes)[..16])
}

/// Written as `HASH`, or `HASH-12-40-partial`.
#[derive(Debug, PartialEq)]
pub struct Version {
    pub hash: String,
    /// Counted from 0. `None` when the whole note was shown.
    pub lines: Option<Range<usize>>,
}

impl Version {
    pub fn parse(typed: &str) -> Self {
        let Some(partial) = typed.trim().strip_suffix(PARTIAL) else {
            return Self { hash: typed.trim().into(), lines: None };
        };
        let (hash, lines) = partial.split_once('-').unwrap_or((partial, ""));
        let lines = lines.split_once('-').and_then(|(start, end)| Some(start.parse().ok()?..end.parse().ok()?));
        Self { hash: hash.into(), lines: Some(lines.unwrap_or_default()) }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.lines {
            None => out.write_str(&self.hash),
            Some(lines) => write!(out, "{}-{}-{}{PARTIAL}", self.hash, lines.start, lines.end),
        }
    }
}

/// The lines of `text` that lie wholly within `place`, counted from 0.
pub fn whole_lines(text: &str, place: Range<usize>) -> Range<usize> {
    let bytes = text.as_bytes();
    let ends_line = |at: usize| bytes[at] == b'\n' || (bytes[at] == b'\r' && bytes.get(at + 1) != Some(&b'\n'));
    let line_at = |at: usize| memchr::memchr2_iter(b'\n', b'\r', &bytes[..at]).filter(|at| ends_line(*at)).count();
    let starts_mid_line = !text[..place.start].trim_start_matches('\u{feff}').is_empty() && !ends_line(place.start - 1);
    let has_last_line = place.end == text.len() && !text.ends_with(['\n', '\r']);
    line_at(place.start) + usize::from(starts_mid_line)..line_at(place.end) + usize::from(has_last_line)
}
