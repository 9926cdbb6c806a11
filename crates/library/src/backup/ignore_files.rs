//! Ignore files in a backup. A restore may make them hide more than they do now, and never less.

use std::fs::{File, Metadata};
use std::io::{self, Read};

use foundation::paths::DocPath;
use index::corpus::{Corpus, IGNORE_FILE};
use rustix::fs::{AtFlags, Mode, OFlags};
use text::{clean, decode};

/// Takes the place of a file that cannot be read, so that the notes which it may hide stay hidden.
pub(super) const STAND_IN: &str =
    "# This folder's rules could not be read when the backup was made. Put them in place of the next line.\n*\n";
const ADDED_HEADING: &str = "# Restored from a backup";

/// A folder's ignore file, if it has one. Like the index, it follows a symbolic link.
pub(super) fn read(corpus: &Corpus, folder: &DocPath) -> io::Result<Option<(Vec<u8>, Metadata)>> {
    let folder = corpus.open_folder(folder, false)?;
    match rustix::fs::statat(&folder, IGNORE_FILE, AtFlags::SYMLINK_NOFOLLOW) {
        Err(rustix::io::Errno::NOENT) => return Ok(None),
        status => status?,
    };
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let mut file = File::from(rustix::fs::openat(&folder, IGNORE_FILE, flags, Mode::empty())?);
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    Ok(Some((bytes, metadata)))
}

/// `present`, followed by the backup's rules that it lacks, bar those that would show something. `None` if there are none.
pub(super) fn merge(present: &[u8], archived: &[u8]) -> Option<String> {
    if archived == STAND_IN.as_bytes() {
        return None;
    }
    let present = clean(&decode(present)).into_owned();
    let archived = clean(&decode(archived)).into_owned();
    let hides = |line: &&str| !line.trim().is_empty() && !line.starts_with(['#', '!']);
    let is_lacking = |line: &&str| !present.lines().any(|own| own == *line);
    let added: Vec<&str> = archived.lines().filter(hides).filter(is_lacking).collect();
    if added.is_empty() {
        return None;
    }
    Some(format!("{present}\n{ADDED_HEADING}\n{}\n", added.join("\n")))
}

/// `archived` with the lines that would show something turned into comments. `None` if there are none.
pub(super) fn without_exceptions(archived: &[u8]) -> Option<String> {
    let archived = clean(&decode(archived)).into_owned();
    let shows = |line: &str| line.starts_with('!');
    let disarmed = |line: &str| if shows(line) { format!("# {line}\n") } else { format!("{line}\n") };
    archived.lines().any(shows).then(|| archived.lines().map(disarmed).collect())
}
