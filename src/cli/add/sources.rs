//! The files that the arguments of `add` stand for, and the name that each gets.

use std::fmt::Display;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use foundation::paths::DocPath;
use index::corpus::{IGNORE_FILE, is_clutter};

use crate::cli::output::printable;

/// How much of standard input is looked at to name it.
const OPENING_BYTES: u64 = 512;
/// How some kinds of file start. Other text is taken for a note.
const SIGNATURES: [(&[u8], &str); 14] = [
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
    (b"MIME-Version: ", "eml"),
    (b"Message-ID: ", "eml"),
    (b"II*\0", "tif"),
    (b"MM\0*", "tif"),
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
            let cause = if is_hidden { "the corpus ignores such names" } else { "it is a link, a pipe or a device" };
            eprintln!("{}", printable(&format!("Left out {}: {cause}.", entry.path().display())));
        }
        !is_hidden && !is_special
    });
    let files = walk.build().filter(|entry| !entry.as_ref().is_ok_and(|entry| entry.path().is_dir()));
    files.map(|entry| source(entry?.path())).collect()
}

fn extension_for(opening: &[u8]) -> Result<&'static str> {
    let after_separator = opening.strip_prefix(b"From ").and_then(|rest| rest.splitn(2, |byte| *byte == b'\n').nth(1));
    let start = after_separator.unwrap_or(opening);
    Ok(match SIGNATURES.iter().find(|(signature, _)| start.starts_with(signature)) {
        Some((_, "eml")) if after_separator.is_some() => "mbox",
        Some((_, extension)) if after_separator.is_none() => extension,
        _ if text::is_binary(opening) => {
            bail!("nothing tells what kind of file standard input is; give --name, with its extension")
        }
        _ => "md",
    })
}

/// With the name that was given, or one made for it.
pub fn standard_input(given_name: Option<DocPath>) -> Result<(DocPath, impl Read)> {
    let mut opening = Vec::new();
    io::stdin().take(OPENING_BYTES).read_to_end(&mut opening)?;
    ensure!(!opening.is_empty(), "standard input is empty");
    let now = foundation::clock::now().to_zoned_datetime(jiff::tz::TimeZone::system());
    let name = match given_name {
        Some(name) => name,
        None => DocPath::default().child(&format!("{}.{}", now.strftime("%Y-%m-%d %H%M%S"), extension_for(&opening)?)),
    };
    Ok((name, io::Cursor::new(opening).chain(io::stdin())))
}

#[cfg(test)]
mod tests {
    #[test]
    fn input_is_named_by_how_it_starts() {
        let inputs =
            ["From a@example.org Mon\nReceived: x", "MIME-Version: 1.0", "From Paris\nto Lyon", "PK\x03\x04\0\0\0\0"];
        let extensions = inputs.map(|input| super::extension_for(input.as_bytes()).ok());
        assert_eq!(extensions, [Some("mbox"), Some("eml"), Some("md"), None]);
    }
}
