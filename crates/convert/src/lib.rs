//! Turns PDF, Office, HTML, EPUB and CSV files into Markdown.
//!
//! A format is one module whose `read` adds blocks to a [`Document`], and one line of [`reader`]. Parsers of these
//! formats can hang, panic or swell, so they only ever run in a child process: `supervise` is the daemon's side of
//! that arrangement and `child` the other.

mod block;
mod child;
mod csv;
mod document;
mod docx;
mod drawing;
mod epub;
mod grid;
mod html;
mod legacy;
mod markdown;
mod numbering;
mod odf;
mod package;
mod pdf;
mod pptx;
mod supervise;
mod turns;
mod workbook;
mod xml;

pub use child::serve_extraction;
use document::Document;
pub use supervise::{Failure, Limits, convert, convert_with};
pub use turns::MOST_AT_ONCE;

/// A file as Markdown.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Converted {
    /// The title that the file declares, unless it is a placeholder.
    pub title: Option<String>,
    pub markdown: String,
    /// Why text is missing or partial, with the cure.
    pub problem: Option<String>,
}

/// Whether files with this lower-case extension go through conversion.
pub fn handles(extension: &str) -> bool {
    reader(extension).is_some()
}

type Reader = fn(Vec<u8>, &mut Document) -> anyhow::Result<()>;

fn reader(extension: &str) -> Option<Reader> {
    Some(match extension {
        "pdf" => pdf::read,
        "docx" | "docm" | "dotx" => docx::read,
        "pptx" | "pptm" | "ppsx" | "potx" => pptx::read,
        "xlsx" | "xlsm" | "xlsb" | "xltx" | "xls" => workbook::read,
        "odt" | "odp" | "ods" | "odg" | "ott" => odf::read,
        "html" | "htm" | "xhtml" => html::read,
        "epub" => epub::read,
        "csv" | "tsv" => csv::read,
        "doc" => legacy::read_doc,
        "ppt" | "pps" => legacy::read_ppt,
        _ => return None,
    })
}
