//! Org mode.

use super::{Prose, marked_heading, struck};
use crate::block::Block;
use crate::document::{Document, text_of};
use crate::grid::Grid;

pub fn read(bytes: Vec<u8>, document: &mut Document) -> anyhow::Result<()> {
    let source = text_of(&bytes)?;
    let (mut prose, mut lines) = (Prose::new(document), source.lines().peekable());
    while let Some(line) = lines.next() {
        let keyword = keyword_of(line).unwrap_or_default();
        let value = line.split_once(':').map_or("", |(_, value)| value.trim());
        if let Some((level, text)) = marked_heading(line, '*') {
            // An entry is a section. Only `#+title` names the file.
            prose.block(Block::Heading(level + 1, with_strikes(text)));
        } else if let Some(kind @ ("src" | "example" | "comment")) = keyword.strip_prefix("begin_")
            && let Some(length) = block_length(kind, lines.clone())
        {
            let inside: Vec<&str> = lines.by_ref().take(length).collect();
            if kind != "comment" {
                prose.code(inside.into_iter());
            }
        } else if keyword == "title" {
            prose.block(Block::Heading(1, value.into()));
        } else if keyword == "date" {
            prose.document.offer_date(value.trim_start_matches(['<', '[']));
            prose.line(value);
        } else if is_row(&line) {
            let mut grid = Grid::default();
            let rows = std::iter::once(line).chain(std::iter::from_fn(|| lines.next_if(is_row)));
            for row in rows.filter(|row| !row.trim_start().starts_with("|-")) {
                grid.push_row(row.split('|').map(with_strikes).enumerate());
            }
            prose.block(Block::Table(grid));
        } else if !keyword.starts_with("begin_")
            && !keyword.starts_with("end_")
            && !matches!(line.trim(), ":PROPERTIES:" | ":END:")
        {
            prose.line(&with_strikes(line.trim_start().trim_start_matches("#+")));
        }
    }
    prose.end_paragraph();
    Ok(())
}

/// `+30+` is struck out, if it stands apart from the words around it.
fn with_strikes(line: &str) -> String {
    let (mut written, mut rest) = (String::new(), line);
    while let Some((before, from_sign)) = rest.split_once('+') {
        written += before;
        let can_open = written.chars().next_back().is_none_or(|c| c.is_whitespace() || "-({'\"".contains(c));
        let can_close =
            |after: &str| after.chars().next().is_none_or(|c| c.is_whitespace() || "-.,;:!?')}[\"".contains(c));
        let is_struck = |words: &str| words == words.trim() && words.contains(char::is_alphanumeric);
        match from_sign.split_once('+').filter(|(words, after)| can_open && is_struck(words) && can_close(after)) {
            Some((words, after)) => {
                written += &struck(words);
                rest = after;
            }
            None => {
                written.push('+');
                rest = from_sign;
            }
        }
    }
    written + rest
}

/// How many of `lines` come before the end of a block of this kind. One that is never closed is no block.
fn block_length<'a>(kind: &str, lines: impl Iterator<Item = &'a str>) -> Option<usize> {
    let (begin, end) = (format!("begin_{kind}"), format!("end_{kind}"));
    let mut keywords = lines.enumerate().filter_map(|(number, line)| Some((number, keyword_of(line)?)));
    let (length, keyword) = keywords.find(|(_, keyword)| *keyword == begin || *keyword == end)?;
    (keyword == end).then_some(length)
}

/// The `title` of `#+TITLE: Plan`.
fn keyword_of(line: &str) -> Option<String> {
    Some(line.trim_start().strip_prefix("#+")?.split([':', ' ', '\t']).next()?.to_lowercase())
}

fn is_row(line: &&str) -> bool {
    line.trim_start().starts_with('|')
}
