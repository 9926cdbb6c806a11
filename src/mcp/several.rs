//! Several documents in one reply: those that are named, or those of a folder.

use std::cmp::Reverse;
use std::collections::HashSet;

use anyhow::{Result, bail, ensure};
use foundation::reply_limit::ReplyLimit;
use index::Entry;
use index::documents::{Documents, Named};
use library::Library;

use super::errors::worded;
use super::header::{Header, PATH_TOO_LONG, SHORTEST_PAGE, listed, push_line};

/// In one reply. It also bounds the files that one call reads.
pub const MOST_DOCUMENTS: usize = 50;
/// In bytes. However many wait behind it, a document may take this much.
const LEAST_SHARE: usize = 5000;
/// To tell a document's length before it is read.
const BYTES_PER_WORD: usize = 7;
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
    limit: ReplyLimit,
) -> Result<String> {
    let is_folder = matches!(named[..], [Ok(Named::Folder(_))]);
    // Were every name to fail, half of the reply would still be left.
    let longest_failure = LONGEST_FAILURE.min(limit.bytes() / 2 / named.len().max(1));
    let (wanted, errors) = expanded(documents, named, section, limit.scaled(LONGEST_LIST));
    let mut failures = String::new();
    errors.iter().for_each(|error| push_failure(&mut failures, error, longest_failure));
    if wanted.is_empty() {
        bail!(if failures.is_empty() { "no document is indexed yet".into() } else { failures });
    }
    ensure!(offset < wanted.len(), "offset {offset} is past the end: there are {} documents", wanted.len());

    let longest_left_out = limit.scaled(LONGEST_LEFT_OUT);
    let mut room = limit.bytes() - FRAME_BYTES - longest_left_out - failures.len();
    let (mut parts, mut next) = (Vec::new(), offset);
    for header in wanted[offset..].iter().take(MOST_DOCUMENTS) {
        let Some(for_text) = header.room_for_text(room) else { break };
        next += 1;
        match part(library, documents, header, share(for_text, &wanted[next..])) {
            Ok(text) => {
                room = room.saturating_sub(text.len());
                parts.push((header.entry, text));
            }
            Err(error) => {
                push_failure(&mut failures, &error.context(header.entry.path.clone()), longest_failure);
                room -= longest_failure;
            }
        }
    }
    ensure!(next > offset, PATH_TOO_LONG);
    if is_folder {
        parts.sort_by_cached_key(|(entry, _)| Reverse(documents.date(entry)));
    }

    let mut reply = String::new();
    let order = if is_folder { ", newest first, then the undated" } else { "" };
    push_line(&mut reply, "documents", &format!("{} of {}{order}", parts.len(), wanted.len()));
    reply += &failures;
    if next < wanted.len() {
        let left_out = wanted[next..].iter().map(|header| header.entry.path.as_str());
        push_line(&mut reply, "left out", &listed(left_out, longest_left_out));
        push_line(&mut reply, "more", &format!("call again with offset={next}, or give some of these as names"));
    }
    for (number, (_, text)) in (1..).zip(&parts) {
        let line_end = if text.ends_with('\n') { "" } else { "\n" };
        reply += &format!("\n=== document {number} ===\n{text}{line_end}");
    }
    Ok(reply)
}

/// Each document once, and the error for each name that means none.
fn expanded<'a>(
    documents: &'a Documents,
    named: Vec<Result<Named<'a, 'a>>>,
    section: Option<&'a str>,
    longest_list: usize,
) -> (Vec<Header<'a>>, Vec<anyhow::Error>) {
    let (mut wanted, mut seen, mut errors) = (Vec::new(), HashSet::new(), Vec::new());
    let mut want = |entry: &'a Entry, section| {
        if seen.insert((entry.id, section)) {
            wanted.push(Header { entry, section, offset: 0, longest_list });
        }
    };
    for one in named {
        match one {
            Ok(Named::Document(entry, linked)) => want(entry, section.or(linked)),
            Ok(Named::Folder(folder)) => {
                documents.in_reading_order(&folder).into_iter().for_each(|entry| want(entry, section));
            }
            Err(error) => errors.push(error),
        }
    }
    (wanted, errors)
}

fn push_failure(failures: &mut String, error: &anyhow::Error, longest: usize) {
    let cause = worded(error);
    push_line(failures, "error", &cause[..cause.floor_char_boundary(longest - "error: \n".len())]);
}

/// How much of `room` a document may take: an equal share, and what those that wait behind it will not need.
fn share(room: usize, waiting: &[Header]) -> usize {
    let equal = (room / (waiting.len() + 1)).max(LEAST_SHARE);
    let need = |header: &Header| (header.entry.word_count as usize * BYTES_PER_WORD + USUAL_HEADER).min(equal);
    let needed: usize = waiting.iter().take(MOST_DOCUMENTS).map(need).sum();
    // The last of them is read only if there is room for its longest header and a page.
    let margin = waiting.last().map_or(0, |last| last.longest() + SHORTEST_PAGE);
    room.saturating_sub(needed + margin).max(equal).min(room)
}

fn part(library: &Library, documents: &Documents, header: &Header, most: usize) -> Result<String> {
    let page = library.read_for(documents, header.entry, header.section)?.page(header.section, 0, most)?;
    Ok([&header.written(documents, &page)?, "\n", &page.text].concat())
}
