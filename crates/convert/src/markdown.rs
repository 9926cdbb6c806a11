//! Writes blocks as Markdown, escaping only what would change the structure.

use std::collections::BTreeSet;

use unicode_normalization::UnicodeNormalization;

use super::block::Block;
use super::grid::Grid;
use super::look;
use super::symbols::stray_checkbox;

const MAX_LIST_DEPTH: usize = 8;
/// CommonMark reads no longer number as a list marker.
const MAX_MARKER_DIGITS: usize = 9;
/// A table with more positions than this per filled cell is mostly bars, so its cells are packed to the left.
const MAX_POSITIONS_PER_CELL: usize = 64;

/// Appends `block` and a line feed, or nothing if it is blank. A table stops soon after `out` passes `limit`.
pub fn write(block: &Block, limit: usize, out: &mut String) {
    match block {
        Block::Heading(level, text) => {
            let text = one_line(text);
            if !text.is_empty() {
                // A closing mark keeps a final " #" from being read as one.
                let closing = if text.ends_with(" #") { " #" } else { "" };
                out.extend([&"######"[..(*level).clamp(1, 6)], " ", &text, closing, "\n"]);
            }
        }
        Block::Paragraph(text) => {
            text.split(['\n', '\r'])
                .map(one_line)
                .filter(|line| !line.is_empty())
                .for_each(|line| write_line(&line, out));
        }
        Block::Item { depth, label, text } => {
            let (label, text) = (one_line(label), one_line(text));
            if !text.is_empty() {
                out.extend(std::iter::repeat_n("    ", MAX_LIST_DEPTH.min(*depth)));
                let bullet = if is_list_number(&label) { "" } else { "- " };
                let space = if label.is_empty() { "" } else { " " };
                write_line(&format!("{bullet}{label}{space}{text}"), out);
            }
        }
        Block::Code(text) if !block.is_blank() => {
            let longest_run = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
            let fence = "`".repeat(longest_run.max(2) + 1);
            out.extend([&fence, "\n", text.trim_end().trim_start_matches('\n'), "\n", &fence, "\n"]);
        }
        Block::Code(_) => {}
        Block::Markdown(text) => out.extend([text.trim_end().trim_start_matches('\n'), "\n"]),
        Block::Quote(blocks) => {
            let mut quoted = String::new();
            write_quoted(blocks, limit, &mut quoted);
            quoted
                .trim_end()
                .lines()
                .for_each(|line| out.extend([if line.is_empty() { ">" } else { "> " }, line, "\n"]));
        }
        Block::Table(grid) => write_table(grid, limit, out),
    }
}

/// On one level, however deep they nest, and with no heading: what is quoted opens no section.
fn write_quoted(blocks: &[Block], limit: usize, out: &mut String) {
    for block in blocks.iter().filter(|block| !block.is_blank()) {
        match block {
            Block::Quote(inner) => write_quoted(inner, limit, out),
            Block::Heading(_, text) => write(&Block::Paragraph(text.clone()), limit, out),
            other => write(other, limit, out),
        }
        if !out.ends_with("\n\n") {
            out.push('\n');
        }
    }
}

/// `text` with single spaces, ligatures spelled out, and no invisible characters.
pub fn one_line(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        match character {
            '!'..='~' => line.push(character),
            _ if character.is_whitespace() => {
                if !line.is_empty() && !line.ends_with(' ') {
                    line.push(' ');
                }
            }
            // Ligatures.
            '\u{fb00}'..='\u{fb06}' => line.extend(character.nfkc()),
            '\u{2010}' | '\u{2011}' => line.push('-'),
            // The private codes of symbol fonts.
            '\u{e000}'..='\u{f8ff}' => line.extend(stray_checkbox(character)),
            // A soft hyphen, marks of no width, and an object's placeholder.
            '\u{ad}' | '\u{200b}' | '\u{2060}' | '\u{feff}' | '\u{fffc}' => {}
            // A terminal's colour code, in a pasted log.
            '\u{1b}' => characters = after_colour_code(characters.as_str()).chars(),
            _ if character.is_control() => {}
            _ => line.push(character),
        }
    }
    line.truncate(line.trim_end().len());
    if look::has_marks(&line) {
        line = look::spell_out(&line).into_owned();
    }
    if unicode_normalization::is_nfc(&line) { line } else { line.nfc().collect() }
}

/// `text` follows an escape character. This is what is left of it without the `[1;31m` that a terminal would obey.
pub fn after_colour_code(text: &str) -> &str {
    let Some(code) = text.strip_prefix('[') else { return text };
    let after_numbers = code.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';');
    after_numbers.strip_prefix(['m', 'K']).unwrap_or(after_numbers)
}

fn is_list_number(word: &str) -> bool {
    word.strip_suffix(['.', ')']).is_some_and(|digits| {
        (1..=MAX_MARKER_DIGITS).contains(&digits.len()) && digits.bytes().all(|byte| byte.is_ascii_digit())
    })
}

fn write_line(line: &str, out: &mut String) {
    let is_rule = |text: &str| !text.is_empty() && text.chars().all(|character| "-=_*+|: ".contains(character));
    // Structure can also start after a list marker.
    let mut content = line;
    if !is_rule(line) {
        while let Some((word, rest)) = content.split_once(' ')
            && (matches!(word, "-" | "*" | "+") || is_list_number(word))
        {
            content = rest;
        }
    }
    let is_structure = is_rule(content)
        || content.starts_with(['#', '<', '>', '|'])
        || ["```", "~~~", "---"].iter().any(|mark| content.starts_with(mark))
        || (content.starts_with('[') && content.contains("]:"));
    out.extend([&line[..line.len() - content.len()], if is_structure { "\\" } else { "" }, content, "\n"]);
}

fn write_table(grid: &Grid, limit: usize, out: &mut String) {
    let rows = grid.rows();
    let mut used = BTreeSet::new();
    used.extend(rows.iter().flatten().map(|(column, _)| *column));
    let columns: Vec<usize> = used.into_iter().collect();
    let cells: usize = rows.iter().map(|row| row.len()).sum();
    let packed = rows.len().saturating_mul(columns.len()) > cells * MAX_POSITIONS_PER_CELL;
    let width = if packed { rows.iter().map(|row| row.len()).max().unwrap_or(0) } else { columns.len() };
    for (index, row) in rows.iter().enumerate() {
        out.push('|');
        let mut written = 0;
        for (column, text) in row {
            let position = if packed { written } else { columns.partition_point(|other| other < column).max(written) };
            out.extend(std::iter::repeat_n(" |", position - written));
            out.extend([" ", &one_line(text).replace('|', "\\|"), " |"]);
            written = position + 1;
        }
        if index == 0 || !packed {
            out.extend(std::iter::repeat_n(" |", width.saturating_sub(written)));
        }
        if index == 0 {
            out.push_str("\n|");
            out.extend(std::iter::repeat_n(" --- |", width));
        }
        out.push('\n');
        if out.len() > limit {
            return;
        }
    }
}
