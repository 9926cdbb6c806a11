//! Turns PDF, Office, HTML, EPUB and CSV files into Markdown.
//!
//! A format is a variant in `format`, and a module whose `read` adds blocks to a `Document`, named in `readers`.
//! Parsers of these formats can hang, panic or swell, so they only ever run in a child process: `supervise` is the
//! daemon's side of that arrangement and `child` the other.

mod block;
mod child;
mod container;
mod created;
mod csv;
mod document;
mod docx;
mod drawing;
mod epub;
mod format;
mod grid;
mod html;
mod legacy;
mod look;
mod markdown;
mod math;
mod numbering;
mod odf;
mod package;
mod pdf;
mod pptx;
mod protocol;
mod readers;
mod supervise;
mod symbols;
mod title;
mod turns;
mod workbook;
mod xml;

pub use child::serve_extraction;
pub use format::handles;
pub use protocol::{Converted, Failure, Limits};
pub use supervise::{convert, convert_with};
pub use turns::MOST_AT_ONCE;
