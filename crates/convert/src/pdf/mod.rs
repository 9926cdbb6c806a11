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

/// A scanned page may carry a stamp or a page number of about this many bytes.
const STAMP_BYTES: usize = 40;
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
    let (mut pages, mut scanned, mut garbled, mut damaged) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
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
        } else if page.unknown_glyphs > length {
            garbled.push(index + 1);
        } else if page.has_full_picture && length < STAMP_BYTES {
            scanned.push(index + 1);
        }
        pages.push((index + 1, page.lines, page.remarks));
    }
    let overflows = bytes_read > document.room();
    let style = prose::Style::new(pages.iter().flat_map(|(_, lines, _)| lines.iter().flatten()));
    for (number, directions, annotations) in pages {
        let mut blocks: Vec<Block> =
            directions.into_iter().flat_map(|lines| style.blocks(layout::arrange(stacks::pile(lines)))).collect();
        blocks.extend(annotations);
        if !blocks.is_empty() {
            document.push_part(format!("Page {number}"), blocks);
        }
    }
    if overflows {
        document.mark_truncated();
    }
    if !garbled.is_empty() {
        let pages = list(&garbled);
        document.report(format!("the fonts of {pages} do not say which letters they draw; run OCR on the file"));
    }
    if !scanned.is_empty() && !document.is_empty() {
        let pages = list(&scanned);
        document.report(format!("there is no text on {pages}, which may be scanned; run OCR on the file"));
    }
    ensure!(is_whole, "it ends too early");
    ensure!(damage::has_page_list(&pdf), "its list of pages is lost");
    ensure!(damaged.is_empty(), "{} cannot be read", list(&damaged));
    ensure!(!document.is_empty() || !garbled.is_empty(), NoText::Scanned);
    Ok(())
}

fn list(pages: &[usize]) -> String {
    let numbers: Vec<String> = pages.iter().take(MAX_LISTED_PAGES).map(usize::to_string).collect();
    let plural = if pages.len() > 1 { "s" } else { "" };
    let others = if pages.len() > MAX_LISTED_PAGES { " and others" } else { "" };
    format!("page{plural} {}{others}", numbers.join(", "))
}
