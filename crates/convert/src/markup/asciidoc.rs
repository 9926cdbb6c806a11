//! AsciiDoc.

use super::{Prose, marked_heading};
use crate::block::Block;
use crate::document::{Document, text_of};

/// The line that opens or closes a block repeats its sign at least this often.
const SHORTEST_DELIMITER: usize = 4;

pub fn read(bytes: Vec<u8>, document: &mut Document) -> anyhow::Result<()> {
    let source = text_of(&bytes)?;
    let (mut prose, mut lines) = (Prose::new(document), source.lines().map(str::trim_end));
    while let Some(line) = lines.next() {
        let is_delimiter = |sign| line.len() >= SHORTEST_DELIMITER && line.chars().all(|other| other == sign);
        if let Some((level, text)) = marked_heading(line, '=').or_else(|| marked_heading(line, '#')) {
            prose.block(Block::Heading(level, text.trim_end_matches([' ', '=']).into()));
        } else if is_delimiter('-') || is_delimiter('.') || is_delimiter('/') || line.starts_with("```") {
            let closing = if line.starts_with('`') { "```" } else { line };
            prose.code(lines.by_ref().take_while(|line| *line != closing));
        } else if ['=', '*', '_'].into_iter().any(is_delimiter) || line == "|===" {
            prose.end_paragraph();
        } else {
            if let Some(day) = line.strip_prefix(":revdate:") {
                prose.document.offer_date(day);
            }
            prose.line(line.strip_prefix('|').unwrap_or(line));
        }
    }
    prose.end_paragraph();
    Ok(())
}
