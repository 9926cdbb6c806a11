//! Nobody reads what is pushed before the model does, so a stranger's words must never be among it.

use anyhow::Result;
use foundation::access::{Access, OWNER};
use foundation::conversations::is_conversation;
use foundation::upload::INBOX;
use index::Entry;
use index::format::Format;

use crate::Library;
use crate::notes::writers::{self, Writer};
use crate::todos::Todo;

#[derive(Default)]
pub struct Trust {
    /// No outsider may have written any of it.
    pub may_be_quoted: bool,
    /// It was last written by the caller's own person, with no narrower a key. Only then does its pin count.
    pub is_the_callers: bool,
    /// So was all of it. Only then does its text open a conversation.
    pub is_all_the_callers: bool,
}

/// Whoever saved it, a stranger may have written it.
fn comes_from_outside(entry: &Entry) -> bool {
    // In any case, on every system: the owner's own `Inbox` holds strangers' words too.
    let is_in_inbox = entry.path.parent().components().any(|name| name.eq_ignore_ascii_case(INBOX));
    let is_plain = matches!(Format::of(&entry.path), Some(Format::Markdown | Format::Text));
    is_in_inbox || !is_plain || (entry.standing.outsider.is_some() && !is_conversation(&entry.path))
}

impl Trust {
    pub fn of(library: &Library, access: &Access, entry: &Entry) -> Result<Self> {
        if comes_from_outside(entry) {
            return Ok(Self::default());
        }
        let writers = library.state.read(|connection| writers::of(connection, entry))?;
        let is_own = |writer: &Writer| writer.user == access.user && !writer.is_narrower_than(access);
        let is_the_callers = match writers.is_empty() {
            true => access.user == OWNER,
            false => writers.iter().filter(|writer| writer.is_last).all(is_own),
        };
        Ok(Self {
            may_be_quoted: !writers.iter().any(|writer| writer.is_narrower_than(access)),
            is_the_callers,
            is_all_the_callers: is_the_callers && writers.iter().all(is_own),
        })
    }
}

/// A limited key can change only the todos that it created, so their creator is the narrowest writer.
pub fn may_quote_todo(library: &Library, access: &Access, todo: &Todo) -> Result<bool> {
    let creator = library.state.read(|connection| Writer::find(connection, access.user, todo.key))?;
    Ok(!creator.is_narrower_than(access))
}
