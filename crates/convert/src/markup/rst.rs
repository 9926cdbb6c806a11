//! reStructuredText. A heading is underlined, and its level is the order in which its kind of line first appears.

use super::Prose;
use crate::block::Block;
use crate::document::{Document, text_of};

/// A line this long underlines a heading even when it is shorter than its text.
const LONG_ENOUGH: usize = 4;

pub fn read(bytes: Vec<u8>, document: &mut Document) -> anyhow::Result<()> {
    let source = text_of(&bytes)?;
    let lines: Vec<&str> = source.lines().map(str::trim_end).collect();
    let (mut prose, mut rest) = (Prose::new(document), &lines[..]);
    // Each kind's sign, and whether it is overlined too.
    let mut kinds: Vec<(char, bool)> = Vec::new();
    while let [line, after @ ..] = rest {
        let heading = match rest {
            [over, text, under, ..] if over == under => underline_of(text, under).map(|sign| (text, (sign, true))),
            _ => None,
        };
        let heading = heading.or_else(|| {
            let sign = underline_of(line, after.first()?).filter(|_| !line.starts_with([' ', '\t']))?;
            Some((line, (sign, false)))
        });
        if let Some((text, kind)) = heading {
            if !kinds.contains(&kind) {
                kinds.push(kind);
            }
            prose.block(Block::Heading(1 + kinds.iter().take_while(|other| **other != kind).count(), (*text).into()));
            rest = &rest[2 + usize::from(kind.1)..];
            continue;
        }
        let directive = line.strip_prefix(".. ");
        let opens_code =
            directive.map_or(line.ends_with("::"), |name| name.starts_with("code") || name.starts_with("sourcecode"));
        let is_indented = |next: &&&str| next.is_empty() || next.starts_with([' ', '\t']);
        let code = if opens_code && !line.starts_with(' ') { after.iter().take_while(is_indented).count() } else { 0 };
        prose.line(line);
        if code > 0 {
            prose.code(after[..code].iter().copied());
        }
        rest = &after[code..];
    }
    prose.end_paragraph();
    Ok(())
}

/// The sign that `line` repeats, if it makes a heading of `text`.
fn underline_of(text: &str, line: &str) -> Option<char> {
    let sign = line.chars().next().filter(char::is_ascii_punctuation)?;
    let is_long_enough = line.len() >= text.trim().chars().count().min(LONG_ENOUGH);
    (is_long_enough && line.chars().all(|other| other == sign) && text.contains(char::is_alphanumeric)).then_some(sign)
}
