//! What is pushed into a conversation unasked: a brief at its start, and a few pointers for a prompt.

mod brief;
mod project;
mod trust;

use anyhow::Result;
use foundation::access::Access;
use foundation::clock;
use foundation::hook::RecallRequest;
use foundation::paths::DocPath;
use index::Entry;
use index::documents::Documents;
use jiff::civil::Date;

pub use self::brief::{Brief, PROFILE, Pinned, Reminder, brief, profile_of};
use self::trust::Trust;
use crate::Library;
use crate::notes::conversations::notes_of;

/// A note that may be worth reading.
pub struct Pointer {
    pub path: DocPath,
    /// Its own, when it has one.
    pub date: Option<Date>,
    /// The day of its file's last change, which a copy resets.
    pub saved: Date,
    /// `None` for what an outsider may have written.
    pub quotation: Option<String>,
}

impl Pointer {
    fn new(entry: &Entry, date: Option<Date>, quotation: Option<String>) -> Self {
        Self { path: entry.path.clone(), date, saved: clock::day_of(clock::at(entry.modified)), quotation }
    }
}

/// Best first. The prompt is neither stored nor logged.
pub fn pointers(library: &Library, access: &Access, request: &RecallRequest) -> Result<Vec<Pointer>> {
    let documents = Documents::open(&library.index, access)?;
    let own_notes = notes_of(&documents.view, &request.conversation)?;
    let mut pointers = Vec::new();
    // What was shown still takes its place, or a repeated prompt would bring ever weaker notes.
    for found in search::recall(&documents, &request.prompt, &own_notes)? {
        if !request.shown.contains(&found.document.path) {
            let is_quoted = Trust::of(library, access, &found.document)?.may_be_quoted;
            pointers.push(Pointer::new(&found.document, found.date, is_quoted.then_some(found.line)));
        }
    }
    Ok(pointers)
}
