//! Conversion, through the real binary, of files that the tests make.

mod limits;
mod office;
mod open_document;
mod pdf;
mod samples;
mod sheets;
mod web;

use std::fs::File;
use std::io::Write;
use std::path::Path;

use alexandria::formats::convert::{Converted, Failure, Limits, convert_with};

const BINARY: &str = env!("CARGO_BIN_EXE_alexandria");

fn file(bytes: impl AsRef<[u8]>) -> File {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(bytes.as_ref()).unwrap();
    file
}

fn convert_under(limits: Limits, extension: &str, bytes: impl AsRef<[u8]>) -> Result<Converted, Failure> {
    convert_with(Path::new(BINARY), limits, extension, file(bytes))
}

fn convert(extension: &str, bytes: impl AsRef<[u8]>) -> Converted {
    convert_under(Limits::default(), extension, bytes).unwrap()
}

/// The Markdown of a file that must convert with no problem.
fn markdown(extension: &str, bytes: impl AsRef<[u8]>) -> String {
    let converted = convert(extension, bytes);
    assert_eq!(converted.problem, None);
    converted.markdown
}

fn problem(extension: &str, bytes: impl AsRef<[u8]>) -> String {
    convert(extension, bytes).problem.unwrap()
}
