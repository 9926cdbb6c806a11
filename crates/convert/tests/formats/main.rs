//! Conversion, in a real child process, of files that the tests make.

mod dates;
mod limits;
mod meaning;
mod office;
mod open_document;
mod pdf;
mod samples;
mod sheets;
mod web;

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use alexandria_convert::{Converted, Failure, Limits, convert_with};

/// `cargo test` builds it beside the tests.
fn child_program() -> PathBuf {
    std::env::current_exe().unwrap().parent().unwrap().with_file_name("examples/extract")
}

fn file(bytes: impl AsRef<[u8]>) -> File {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(bytes.as_ref()).unwrap();
    file
}

fn convert_under(limits: Limits, extension: &str, bytes: impl AsRef<[u8]>) -> Result<Converted, Failure> {
    convert_with(&child_program(), limits, extension, file(bytes))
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
