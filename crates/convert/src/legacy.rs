//! Files named `.doc` or `.ppt`. The old binary formats are not read, but these names often hide another.

use anyhow::ensure;

use super::document::{Document, NoText};
use super::{container, docx, html, pptx, rtf};

pub fn read_doc(bytes: Vec<u8>, document: &mut Document) -> anyhow::Result<()> {
    // Business software often exports a web page under this name.
    if html::is_markup(&bytes) {
        return html::read(bytes, document);
    }
    if rtf::is_rich_text(&bytes) {
        return rtf::read(bytes, document);
    }
    ensure!(container::is_zip(&bytes), NoText::OldFormat("doc"));
    docx::read(bytes, document)
}

pub fn read_ppt(bytes: Vec<u8>, document: &mut Document) -> anyhow::Result<()> {
    ensure!(container::is_zip(&bytes), NoText::OldFormat("ppt"));
    pptx::read(bytes, document)
}
