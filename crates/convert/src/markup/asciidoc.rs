//! AsciiDoc.

use super::{Prose, marked_heading, struck};
use crate::block::Block;
use crate::document::{Document, text_of};

/// The line that opens or closes a block repeats its sign at least this often.
const SHORTEST_DELIMITER: usize = 4;

pub fn read(bytes: Vec<u8>, document: &mut Document) -> anyhow::Result<()> {
    let source = text_of(&bytes)?;
    let (mut prose, mut lines) = (Prose::new(document), source.lines().map(str::trim_end).peekable());
    // The delimiter of the outermost open block, which holds no title.
    let mut open_block = None;
    while let Some(line) = lines.next() {
        let is_delimiter = |sign| line.len() >= SHORTEST_DELIMITER && line.chars().all(|other| other == sign);
        if let Some((level, text)) = marked_heading(line, '=').or_else(|| marked_heading(line, '#')) {
            prose.block(Block::Heading(level, with_strikes(text.trim_end_matches([' ', '=']))));
        } else if let Some(level) = lines.peek().and_then(|next| underlined_level(line, next))
            && open_block.is_none()
            && prose.paragraph.lines().rev().all(|above| above.starts_with('['))
        {
            prose.block(Block::Heading(level, line.into()));
            lines.next();
        } else if is_delimiter('-') || is_delimiter('.') || is_delimiter('/') || line.starts_with("```") {
            let closing = if line.starts_with('`') { "```" } else { line };
            prose.code(lines.by_ref().take_while(|line| *line != closing));
        } else if ['=', '*', '_'].into_iter().any(is_delimiter) || line == "|===" {
            open_block = open_block.map_or(Some(line), |opening| (opening != line).then_some(opening));
            prose.end_paragraph();
        } else {
            if let Some(day) = line.strip_prefix(":revdate:") {
                prose.document.offer_date(day);
            }
            prose.line(&with_strikes(line.strip_prefix('|').unwrap_or(line)));
        }
    }
    prose.end_paragraph();
    Ok(())
}

/// `[.line-through]#30#` is struck out.
fn with_strikes(line: &str) -> String {
    const ROLE: &str = "[.line-through]";
    let line = line.replace("[line-through]", ROLE);
    let mut pieces = line.split(ROLE);
    let mut written = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let marks = ["##", "#", "**", "*", "__", "_"];
        match marks.into_iter().find_map(|mark| piece.strip_prefix(mark)?.split_once(mark)) {
            Some((words, after)) => written.extend([&struck(words), after]),
            None => written.extend([ROLE, piece]),
        }
    }
    written
}

/// The level of a title in the older style. Its line is as long as it is, give or take one; another opens a block.
fn underlined_level(title: &str, line: &str) -> Option<usize> {
    let is_title = title.starts_with(char::is_alphanumeric) && !title.ends_with(':');
    let fits = line.len() > 1 && line.len().abs_diff(title.chars().count()) <= 1;
    let rank = ['=', '-', '~', '^', '+'].into_iter().position(|sign| line.chars().all(|other| other == sign))?;
    (is_title && fits).then_some(rank + 1)
}
