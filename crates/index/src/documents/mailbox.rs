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

/// Each line is where it was. Only the messages that reach into `wanted`, lines counted from 0, keep their text.
fn joined(view: &View, mailbox: &Entry, wanted: Range<usize>) -> Result<String> {
    let (mut text, mut message, mut line, mut is_wanted) = (String::new(), String::new(), 1, false);
    let mut chunks = mailbox.chunks().map(|id| view.chunk(id)).peekable();
    while let Some(chunk) = chunks.next().transpose()? {
        let [first, last] = chunk.lines;
        if first <= line && !message.is_empty() {
            message.push(' ');
        }
        message.extend(std::iter::repeat_n('\n', first.saturating_sub(line) as usize));
        message.push_str(&chunk.text);
        line = last;
        is_wanted |= first as usize <= wanted.end && last as usize > wanted.start;
        let goes_on = matches!(chunks.peek(), Some(Ok(next)) if next.context.properties == chunk.context.properties);
        if !goes_on {
            text.push_str(&if is_wanted { message } else { only_headings(&message) });
            (message, is_wanted) = (String::new(), false);
        }
    }
    Ok(text + "\n")
}

/// Every other line is left empty.
fn only_headings(message: &str) -> String {
    let (mut kept, mut end) = (String::new(), 0);
    for heading in Outline::read(message).headings {
        let start = heading.place.start.max(end);
        kept.extend(message[end..start].matches('\n'));
        end = heading.place.end.max(start);
        // Out of its list, an indented one would be code.
        kept.push_str(message[start..end].trim_start_matches([' ', '\t']));
    }
    kept.extend(message[end..].matches('\n'));
    kept
}
