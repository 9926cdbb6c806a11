//! Which key does a conversation use? The one that Claude Code's own entry has in its folder.

use anyhow::Result;

use super::ledger::Conversation;
use crate::inventory::{InUse, in_use};
use crate::pairing::Stored;
use crate::program::NAME;
use crate::{Laptop, Pairing, claude_code, projects};

/// `None` when that entry is disabled or not one of ours. A conversation's first event says whose it is, a project's or
/// none's, and it never gets another's key.
pub fn of(laptop: &Laptop, conversation: &mut Conversation) -> Result<Option<Pairing>> {
    let stored = Stored::read(&laptop.paired())?;
    // A worktree may be removed before its last messages are sent.
    let folder = match &conversation.project {
        Some(project) if !conversation.folder.exists() => project.clone(),
        _ => conversation.folder.clone(),
    };
    let pairing = match in_use(laptop, &folder, NAME)? {
        InUse::Entry(_, entry) => claude_code::pairing_of(laptop, &entry, &folder, &stored),
        InUse::Disabled(_) | InUse::Absent => None,
    };
    if conversation.last_event.is_none() && conversation.project.is_none() {
        let around = projects::nearest(&stored.projects(), &folder).map(Into::into);
        conversation.project = around.or_else(|| pairing.as_ref()?.project.clone());
    }
    Ok(pairing.filter(|pairing| pairing.project == conversation.project))
}
