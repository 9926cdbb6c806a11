//! PDF files, which hold placed glyphs and no paragraphs.
//!
//! The library opens the file and its fonts. `content` follows the drawing commands, `lines` gathers the glyphs,
//! `stacks` piles lines up, `layout` finds columns and tables, and `prose` makes headings and paragraphs.

mod annotations;
mod bidi;
mod cmap;
mod content;
mod damage;
mod font;
mod layout;
mod lines;
mod objects;
mod prose;
mod stacks;
mod strikes;

use anyhow::ensure;
use pdf_oxide::PdfDocument;

use self::objects::{entry, string};
use super::block::Block;
use super::document::{Document, NoText};

/// A scanned page may carry a stamp, such as that of a signing service, of about this many bytes.
const STAMP_BYTES: usize = 100;
const MAX_LISTED_PAGES: usize = 10;
/// The end mark is looked for this far back, since some programs add padding.
const TAIL_BYTES: usize = 64 << 10;

pub fn read(bytes: Vec<u8>, document: &mut Document) -> anyhow::Result<()> {
    let is_whole = memchr::memmem::rfind(&bytes[bytes.len().saturating_sub(TAIL_BYTES)..], b"%%EOF").is_some();
    let pdf = PdfDocument::from_bytes(bytes)?;
    ensure!(!pdf.is_encrypted() || pdf.is_authenticated(), NoText::Password);
    if let Some(info) = entry(&pdf, pdf.trailer(), "Info") {
        document.offer_title(&string(&pdf, &info, "Title").unwrap_or_default());
        document.offer_date(&string(&pdf, &info, "CreationDate").unwrap_or_default());
    }
    let mut interpreter = content::Interpreter::new(&pdf);
    let (mut pages, mut damaged) = (Vec::new(), Vec::new());
    let mut bytes_read = 0;
    for index in 0..pdf.page_count()? {
        if bytes_read > document.room() {
            break;
        }
        let Ok(object) = pdf.get_page(index) else {
            damaged.push(index + 1);
            // The count of pages may itself be wrong, by any amount.
            if damaged.len() > pages.len() + MAX_LISTED_PAGES {
                break;
            }
            continue;
        };
        let page = interpreter.read_page(index, &object);
        let length: usize = page.lines.iter().flatten().map(|line| line.text.len()).sum();
        bytes_read += length;
        if page.is_damaged {
            damaged.push(index + 1);
        }
        let is_garbled = page.unknown_glyphs > length;
        let is_scanned = (page.has_full_picture && length < STAMP_BYTES) || (page.has_drawing && length == 0);
        pages.push((index + 1, page, is_garbled || is_scanned));
    }
    let overflows = bytes_read > document.room();
    let style = prose::Style::new(pages.iter().flat_map(|(_, page, _)| page.lines.iter().flatten()));
    let has_scans = pages.iter().any(|(.., needs_ocr)| *needs_ocr);
    for (number, page, needs_ocr) in pages {
        let mut blocks: Vec<Block> =
            page.lines.into_iter().flat_map(|lines| style.blocks(layout::arrange(stacks::pile(lines)))).collect();
        let label = format!("Page {number}");
        if needs_ocr {
            document.push_scan(number, label, false, blocks);
            document.extend(page.remarks);
            continue;
        }
        blocks.extend(page.remarks);
        if !blocks.is_empty() {
            document.push_part(label, blocks);
        }
    }
    if overflows {
        document.mark_truncated();
    }
    ensure!(is_whole, "it ends too early");
    ensure!(damage::has_page_list(&pdf), "its list of pages is lost");
    ensure!(damaged.is_empty(), "{} cannot be read", list(&damaged));
    ensure!(!document.is_empty() || has_scans, NoText::Blank);
    Ok(())
}

fn list(pages: &[usize]) -> String {
    let numbers: Vec<String> = pages.iter().take(MAX_LISTED_PAGES).map(usize::to_string).collect();
    let plural = if pages.len() > 1 { "s" } else { "" };
    let others = if pages.len() > MAX_LISTED_PAGES { " and others" } else { "" };
    format!("page{plural} {}{others}", numbers.join(", "))
}
