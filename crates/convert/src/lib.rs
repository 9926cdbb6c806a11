//! Turns documents, mail and scans into Markdown.
//!
//! A format is a variant in `format`, and a module whose `read` adds blocks to a `Document`, named in `readers`.
//! Strangers write these files, and parsers can hang, panic or swell, so they only ever run in a child process inside a
//! `sandbox`: `supervise` is the daemon's side of that arrangement and `child` the other.

mod block;
mod calendar;
mod canvas;
mod captions;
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
pub mod mail;
mod markdown;
mod markup;
mod math;
mod notebook;
mod numbering;
mod ocr;
mod odf;
mod package;
mod pdf;
mod picture;
mod pptx;
mod protocol;
mod readers;
mod rtf;
pub mod sandbox;
mod supervise;
mod symbols;
mod title;
mod turns;
mod workbook;
mod xml;

pub use child::serve_extraction;
pub use format::{Format, handles};
pub use ocr::{OCR_MARK, Ocr, Scan};
pub use protocol::{Converted, Failure, Limits, VERSION};
pub use supervise::Converter;
pub use turns::MOST_AT_ONCE;
