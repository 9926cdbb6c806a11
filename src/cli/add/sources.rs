//! The files that the arguments of `add` stand for, and the name that each gets.

use std::fmt::Display;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use foundation::paths::DocPath;
use index::corpus::{IGNORE_FILE, is_clutter};

use crate::cli::output::printable;

/// How much of standard input is looked at to name it.
const OPENING_BYTES: u64 = 512;
/// How some kinds of file start. Anything else is taken for text.
const SIGNATURES: [(&[u8], &str); 11] = [
    (b"%PDF-", "pdf"),
    (b"\x89PNG", "png"),
    (b"\xFF\xD8\xFF", "jpg"),
    (b"{\\rtf", "rtf"),
    (b"WEBVTT", "vtt"),
    (b"BEGIN:VCALENDAR", "ics"),
    (b"From: ", "eml"),
    (b"Received: ", "eml"),
    (b"Return-Path: ", "eml"),
    (b"Delivered-To: ", "eml"),
    (b"PK\x03\x04", "zip"),
];

pub enum Source {
    File { path: PathBuf, name: DocPath },
    StandardInput,
}

pub fn is_standard_input(argument: &Path) -> bool {
    argument == Path::new("-")
}

pub fn unreadable(path: &Path, cause: impl Display) -> anyhow::Error {
    anyhow!("cannot read {}: {cause}", path.display())
}

/// A folder keeps its name and its tree, without what the corpus would leave out.
pub fn within(argument: &Path) -> Vec<Result<Source>> {
    if is_standard_input(argument) {
        return vec![Ok(Source::StandardInput)];
    }
    // `.` has a name only once it is resolved.
    let resolved = argument.canonicalize();
    let own_name =
        argument.file_name().or(resolved.as_ref().ok().and_then(|path| path.file_name())).unwrap_or_default();
    let source = |path: &Path| {
        let name = Path::new(own_name).join(path.strip_prefix(argument)?);
        let name =
            name.to_str().with_context(|| format!("the name of {} is not valid UTF-8; rename it", path.display()))?;
        Ok(Source::File { path: path.into(), name: DocPath::parse(&format!("./{name}"))? })
    };
    if !argument.is_dir() {
        return vec![source(argument)];
    }
    let mut walk = ignore::WalkBuilder::new(argument);
    walk.standard_filters(false).add_custom_ignore_filename(IGNORE_FILE).sort_by_file_name(Ord::cmp);
    walk.filter_entry(|entry| {
        let is_hidden = is_clutter(&DocPath::default(), &entry.file_name().to_string_lossy());
        let is_special = entry.file_type().is_some_and(|kind| !kind.is_file() && !kind.is_dir());
        if (is_hidden || is_special) && entry.file_name() != ".DS_Store" {
            let cause = if is_hidden { "it is hidden" } else { "it is a link, a pipe or a device" };
            eprintln!("{}", printable(&format!("Left out {}: {cause}.", entry.path().display())));
        }
        !is_hidden && !is_special
    });
    let files = walk.build().filter(|entry| !entry.as_ref().is_ok_and(|entry| entry.path().is_dir()));
    files.map(|entry| source(entry?.path())).collect()
}

/// With a name for it.
pub fn standard_input() -> Result<(DocPath, impl Read)> {
    let mut opening = Vec::new();
    io::stdin().take(OPENING_BYTES).read_to_end(&mut opening)?;
    let extension =
        SIGNATURES.iter().find(|(start, _)| opening.starts_with(start)).map_or("md", |(_, extension)| extension);
    let now = foundation::clock::now().to_zoned_datetime(jiff::tz::TimeZone::system());
    let name = DocPath::default().child(&format!("{}.{extension}", now.strftime("%Y-%m-%d %H%M%S")));
    Ok((name, io::Cursor::new(opening).chain(io::stdin())))
}
