//! Several documents in one reply: those that are named, or those of a folder.

use std::cmp::Reverse;
use std::collections::HashSet;

use anyhow::{Result, bail, ensure};
use index::Entry;
use index::documents::{Documents, Named};
use library::Library;

use super::errors::worded;
use super::header::{Header, listed, push_line};
use super::tool::LONGEST_REPLY;

/// In one reply. It also bounds the files that one call reads.
pub const MOST_DOCUMENTS: usize = 50;
/// In characters. However many wait behind it, a document may take this much.
const LEAST_SHARE: usize = 5000;
/// With less room than this, a document is left for the next call.
const SHORTEST_PAGE: usize = 1000;
/// To tell a document's length before it is read.
const CHARS_PER_WORD: usize = 7;
const USUAL_HEADER: usize = 250;
/// In bytes.
const LONGEST_LIST: usize = 300;
const LONGEST_LEFT_OUT: usize = 1500;
const LONGEST_FAILURE: usize = 400;
/// For the rest of the summary, and the line above each document.
const FRAME_BYTES: usize = 300 + 30 * MOST_DOCUMENTS;

/// `offset` counts documents, in the order in which they are given room.
pub fn read(
    library: &Library,
    documents: &Documents,
    named: Vec<Result<Named>>,
    section: Option<&str>,
    offset: usize,
) -> Result<String> {
    let is_folder = matches!(named[..], [Ok(Named::Folder(_))]);
    let (wanted, mut failures) = expanded(documents, named, section);
    if wanted.is_empty() {
        bail!(if failures.is_empty() { "no document is indexed yet".into() } else { failures });
    }
    ensure!(offset < wanted.len(), "offset {offset} is past the end: there are {} documents", wanted.len());

    let mut room = LONGEST_REPLY - FRAME_BYTES - LONGEST_LEFT_OUT - failures.len();
    let (mut parts, mut next) = (Vec::new(), offset);
    for header in wanted[offset..].iter().take(MOST_DOCUMENTS) {
        let Some(for_text) = room.checked_sub(header.longest()).filter(|left| *left >= SHORTEST_PAGE) else { break };
        next += 1;
        match part(library, documents, header, share(for_text, &wanted[next..])) {
            Ok(text) => {
                room = room.saturating_sub(text.chars().count());
                parts.push((header.entry, text));
            }
            Err(error) => {
                push_failure(&mut failures, &error.context(header.entry.path.clone()));
                room -= LONGEST_FAILURE;
            }
        }
    }
    if is_folder {
        parts.sort_by_cached_key(|(entry, _)| Reverse(documents.date(entry)));
    }

    let mut reply = String::new();
    let order = if is_folder { ", newest first, then the undated" } else { "" };
    push_line(&mut reply, "documents", &format!("{} of {}{order}", parts.len(), wanted.len()));
    reply += &failures;
    if next < wanted.len() {
        let left_out = wanted[next..].iter().map(|header| header.entry.path.as_str());
        push_line(&mut reply, "left out", &listed(left_out, LONGEST_LEFT_OUT));
        push_line(&mut reply, "more", &format!("call again with offset={next}, or give some of these as names"));
    }
    for (number, (_, text)) in (1..).zip(&parts) {
        let line_end = if text.ends_with('\n') { "" } else { "\n" };
        reply += &format!("\n=== document {number} ===\n{text}{line_end}");
    }
    Ok(reply)
}

/// Each document once, and an `error` line for each name that means none.
fn expanded<'a>(
    documents: &'a Documents,
    named: Vec<Result<Named<'a, 'a>>>,
    section: Option<&'a str>,
) -> (Vec<Header<'a>>, String) {
    let (mut wanted, mut seen, mut failures) = (Vec::new(), HashSet::new(), String::new());
    let mut want = |entry: &'a Entry, section| {
        if seen.insert((entry.id, section)) {
            wanted.push(Header { entry, section, offset: 0, longest_list: LONGEST_LIST });
        }
    };
    for one in named {
        match one {
            Ok(Named::Document(entry, linked)) => want(entry, section.or(linked)),
            Ok(Named::Folder(folder)) => {
                documents.in_reading_order(&folder).into_iter().for_each(|entry| want(entry, section));
            }
            Err(error) => push_failure(&mut failures, &error),
        }
    }
    (wanted, failures)
}

fn push_failure(failures: &mut String, error: &anyhow::Error) {
    let cause = worded(error);
    push_line(failures, "error", &cause[..cause.floor_char_boundary(LONGEST_FAILURE - "error: \n".len())]);
}

/// How much of `room` a document may take: an equal share, and what those that wait behind it will not need.
fn share(room: usize, waiting: &[Header]) -> usize {
    let equal = (room / (waiting.len() + 1)).max(LEAST_SHARE);
    let need = |header: &Header| (header.entry.word_count as usize * CHARS_PER_WORD + USUAL_HEADER).min(equal);
    let needed: usize = waiting.iter().take(MOST_DOCUMENTS).map(need).sum();
    // The last of them is read only if there is room for its longest header and a page.
    let margin = waiting.last().map_or(0, |last| last.longest() + SHORTEST_PAGE);
    room.saturating_sub(needed + margin).max(equal).min(room)
}

fn part(library: &Library, documents: &Documents, header: &Header, most: usize) -> Result<String> {
    let page = library.read(documents, header.entry)?.page(header.section, 0, most)?;
    Ok([&header.written(documents, &page)?, "\n", &page.text].concat())
}
