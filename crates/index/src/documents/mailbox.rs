//! A mailbox's text, put together from its chunks: the file is too long to convert while someone waits.

use std::ops::Range;

use anyhow::Result;
use text::markdown::Outline;

use super::whole_lines;
use crate::store::{Entry, View};

/// With a `section`, the text around it holds only its headings.
pub(super) fn text_of(view: &View, mailbox: &Entry, section: Option<&str>) -> Result<String> {
    let Some(section) = section else { return joined(view, mailbox, 0..usize::MAX) };
    let headings = joined(view, mailbox, 0..0)?;
    // Whoever takes the section from the text learns why there is none.
    let Ok((_, place)) = Outline::read(&headings).section(section) else { return Ok(headings) };
    joined(view, mailbox, whole_lines(&headings, place))
}

/// Each line is where it was. Only the chunks that reach into `wanted`, lines counted from 0, keep their text.
fn joined(view: &View, mailbox: &Entry, wanted: Range<usize>) -> Result<String> {
    let (mut text, mut line) = (String::new(), 1);
    for id in mailbox.chunks() {
        let chunk = view.chunk(id)?;
        let [first, last] = chunk.lines;
        let continues_line = first <= line && !text.is_empty();
        if continues_line {
            text.push(' ');
        }
        text.extend(std::iter::repeat_n('\n', first.saturating_sub(line) as usize));
        if first as usize <= wanted.end && last as usize > wanted.start {
            text.push_str(&chunk.text);
        } else {
            // A `#` in the middle of a line opens no heading.
            let whole_lines = chunk.text.trim_start_matches(|c| continues_line && c != '\n');
            text.extend(whole_lines.split_inclusive('\n').map(without_prose));
        }
        line = last;
    }
    Ok(text + "\n")
}

/// Conversion writes each heading with `#`. Fences stay too, since they make such a line code.
fn without_prose(line: &str) -> &str {
    if line.starts_with(['#', '`', '~']) { line } else { &line[line.trim_end_matches('\n').len()..] }
}
