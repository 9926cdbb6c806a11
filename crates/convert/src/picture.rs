//! Photos and scans. They hold no text until OCR has read them.

use std::collections::BTreeSet;

use anyhow::ensure;

use super::document::Document;

/// Of PNG, JPEG, GIF, BMP, WebP and both kinds of TIFF.
const SIGNATURES: [&[u8]; 7] = [b"\x89PNG", b"\xFF\xD8\xFF", b"GIF8", b"BM", b"RIFF", b"II*\0", b"MM\0*"];
const MOST_PAGES: usize = 5000;

pub fn read(bytes: Vec<u8>, document: &mut Document) -> anyhow::Result<()> {
    // Tesseract would take anything else for a list of files to open.
    ensure!(
        SIGNATURES.iter().any(|signature| bytes.starts_with(signature)),
        "it is no PNG, JPEG, TIFF, WebP, GIF or BMP"
    );
    match tiff_pages(&bytes) {
        0 | 1 => document.push_scan(1, "Picture".into(), true, Vec::new()),
        pages => (1..=pages).for_each(|page| document.push_scan(page, format!("Page {page}"), true, Vec::new())),
    }
    Ok(())
}

/// Each page has a directory of entries, which ends with where the next one is. 0 for another kind of picture.
fn tiff_pages(bytes: &[u8]) -> usize {
    const ENTRY_BYTES: usize = 12;
    let number = |at: usize, length: usize| {
        let digits = bytes.get(at..at + length)?.iter();
        let append = |value: usize, byte: &u8| value << 8 | usize::from(*byte);
        Some(if bytes.starts_with(b"II") { digits.rfold(0, append) } else { digits.fold(0, append) })
    };
    let mut directories = BTreeSet::new();
    let mut next = number(4, 4).filter(|_| bytes.starts_with(b"II") || bytes.starts_with(b"MM"));
    while let Some(at) = next.filter(|at| *at > 0 && directories.len() < MOST_PAGES && directories.insert(*at)) {
        next = number(at, 2).and_then(|entries| number(at + 2 + entries * ENTRY_BYTES, 4));
    }
    directories.len()
}
