//! Finds the encoded images and drawing data that editors leave inside notes.

use std::borrow::Cow;
use std::ops::Range;

use memchr::memmem;

/// Shorter runs are keys, tokens and hashes, which people do look for.
const LONGEST_KEPT_RUN: usize = 2048;

fn is_base64(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}

fn run_length(bytes: &[u8]) -> usize {
    bytes.iter().take_while(|byte| is_base64(byte)).count()
}

/// The payload after each `;base64,`, which may be wrapped over lines.
fn data_urls(bytes: &[u8], found: &mut Vec<Range<usize>>) {
    for start in memmem::find_iter(bytes, ";base64,").map(|at| at + ";base64,".len()) {
        let mut end = start + run_length(&bytes[start..]);
        while let Some(line) = bytes[end..].strip_prefix(b"\n") {
            let length = run_length(line);
            if length < 60 && !matches!(line.get(length), Some(b')' | b'"')) {
                break;
            }
            end += 1 + length;
        }
        found.extend((end - start >= 64).then_some(start..end));
    }
}

fn bare_runs(bytes: &[u8], found: &mut Vec<Range<usize>>) {
    let mut probe = 0;
    while probe < bytes.len() {
        let start = probe - bytes[..probe].iter().rev().take_while(|byte| is_base64(byte)).count();
        let end = probe + run_length(&bytes[probe..]);
        let kinds = [u8::is_ascii_digit, u8::is_ascii_lowercase, u8::is_ascii_uppercase];
        if end - start > LONGEST_KEPT_RUN && kinds.iter().all(|kind| bytes[start..end].iter().any(kind)) {
            found.push(start..end);
        }
        probe = end + LONGEST_KEPT_RUN;
    }
}

/// Excalidraw and tldraw blocks, and the outlines of inline SVG.
fn drawings(bytes: &[u8], found: &mut Vec<Range<usize>>) {
    let marks = [
        ("```compressed-json\n", "\n```"),
        ("# Drawing\n```json\n", "\n```"),
        ("START_OF_TLDRAW_DATA", "END_OF_TLDRAW_DATA"),
        ("<path d=\"", "\""),
    ];
    for (opening, closing) in marks {
        let mut from = 0;
        while let Some(start) = memmem::find(&bytes[from..], opening.as_bytes()).map(|at| from + at + opening.len()) {
            let Some(length) = memmem::find(&bytes[start..], closing.as_bytes()) else { break };
            from = start + length;
            found.extend((length >= 200).then_some(start..from));
        }
    }
}

/// `text` with a short notice in place of each blob. Lines keep their numbers. Borrowed when there is no blob.
pub fn without_blobs(text: &str) -> Cow<'_, str> {
    let mut blobs = Vec::new();
    for find in [data_urls, bare_runs, drawings] {
        find(text.as_bytes(), &mut blobs);
    }
    if blobs.is_empty() {
        return text.into();
    }
    blobs.sort_by_key(|blob| (blob.start, std::cmp::Reverse(blob.end)));
    let (mut kept, mut from) = (String::new(), 0);
    for blob in blobs {
        if blob.start >= from {
            kept.push_str(&text[from..blob.start]);
            kept.push('…');
            kept.extend(text[blob.clone()].matches('\n'));
            from = blob.end;
        }
    }
    kept.push_str(&text[from..]);
    kept.into()
}
