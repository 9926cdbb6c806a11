//! Which module reads which format?

use super::document::Document;
use super::format::Format;
use super::{csv, docx, epub, html, legacy, odf, pdf, pptx, workbook};

pub type Reader = fn(Vec<u8>, &mut Document) -> anyhow::Result<()>;

pub fn reader(format: Format) -> Reader {
    match format {
        Format::Pdf => pdf::read,
        Format::Word => docx::read,
        Format::PowerPoint => pptx::read,
        Format::Excel => workbook::read,
        Format::OpenDocument => odf::read,
        Format::Html => html::read,
        Format::Epub => epub::read,
        Format::Csv => csv::read,
        Format::OldWord => legacy::read_doc,
        Format::OldPowerPoint => legacy::read_ppt,
    }
}
