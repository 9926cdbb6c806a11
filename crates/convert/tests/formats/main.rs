//! Conversion, in a real child process, of files that the tests make.

mod dates;
mod limits;
mod mail;
mod meaning;
mod office;
mod open_document;
mod pdf;
mod samples;
mod scans;
mod sheets;
mod small;
mod web;

use std::path::PathBuf;

use alexandria_convert::{Converted, Converter, Failure, Limits};

/// `cargo test` builds it beside the tests.
fn child_program() -> PathBuf {
    std::env::current_exe().unwrap().parent().unwrap().with_file_name("examples/extract")
}

fn convert_under(limits: Limits, extension: &str, bytes: impl AsRef<[u8]>) -> Result<Converted, Failure> {
    Converter { program: child_program(), limits }.convert(extension, || bytes.as_ref())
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
