//! The lines that answer, with enough around them.

use std::ops::Range;

use index::{Highlighter, StoredChunk};
use text::markdown::Trail;
use text::markdown::segments::Kind;

use crate::reading::Reading;

#[derive(Default)]
pub struct Passage {
    pub heading: Trail,
    pub lines: [u32; 2],
    pub text: String,
    pub best_line: u32,
    pub more_rows: usize,
}

/// The number, in its document, of the line at this place of a chunk.
pub fn line_at(chunk: &StoredChunk, place: usize) -> u32 {
    chunk.lines[0] + memchr::memchr_iter(b'\n', &chunk.text.as_bytes()[..place]).count() as u32
}

impl Passage {
    /// Whether there is nothing to choose in this chunk: no lines, no heading and no rows.
    pub fn is_all_of(chunk: &StoredChunk, longest: usize) -> bool {
        chunk.text.len() <= longest && chunk.context.sections.is_empty() && !chunk.text.contains("|\n|")
    }

    pub fn whole(chunk: StoredChunk) -> Self {
        Self {
            heading: chunk.context.trail,
            lines: chunk.lines,
            best_line: chunk.lines[0],
            text: chunk.text,
            ..Self::default()
        }
    }

    /// A short chunk comes whole. Its heading is that of the best line.
    pub fn around_best_line(reading: &Reading, highlighter: &Highlighter, longest: usize) -> Self {
        let chunk = &reading.chunk;
        let Some(best) = reading.best_line() else { return Self::whole(chunk.clone()) };
        let place = if chunk.text.len() <= longest { 0..chunk.text.len() } else { surroundings(reading, longest) };
        Self {
            heading: chunk.context.trail_at(best.segment.place.end - 1).clone(),
            lines: [line_at(chunk, place.start), line_at(chunk, place.end)],
            best_line: line_at(chunk, best.segment.place.start),
            // One block of code may be longer by itself.
            text: highlighter.excerpt(&chunk.text[place], longest),
            ..Self::default()
        }
    }
}

/// Grows from the best line, above first: a reason comes just before its decision. Front matter is left out.
fn surroundings(reading: &Reading, longest: usize) -> Range<usize> {
    let lines = &reading.lines;
    let place = |first: usize, last: usize| lines[first].segment.place.start..lines[last].segment.place.end;
    let top = usize::from(reading.chunk.lines[0] == 1 && lines[0].segment.kind == Kind::Code);
    let (mut first, mut last) = (reading.best, reading.best);
    loop {
        let before = (first, last);
        if first > top && place(first - 1, last).len() <= longest {
            first -= 1;
        }
        if last + 1 < lines.len() && place(first, last + 1).len() <= longest {
            last += 1;
        }
        if (first, last) == before {
            return place(first, last);
        }
    }
}
