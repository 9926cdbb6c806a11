//! Sends what was said before the user opted in, when they ask for that.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use foundation::paths::DocPath;

use super::transcript::Transcript;
use super::{Reach, collect, send_patiently};
use crate::choices::Choices;
use crate::hook::key;
use crate::hook::ledger::{Conversation, Ledger};
use crate::{Laptop, Pairing, Server, claude_code};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Omission {
    LeftOut,
    NotKeptThere,
    NoKey,
    /// It may have been a worktree of a project, and nothing tells any more.
    FolderGone,
}

/// The conversations that go with one key.
pub struct Group {
    pairing: Pairing,
    pub folder: DocPath,
    conversations: Vec<Conversation>,
}

impl Group {
    pub fn key_name(&self) -> &str {
        &self.pairing.name
    }

    pub fn count(&self) -> usize {
        self.conversations.len()
    }
}

#[derive(Default)]
pub struct Plan {
    pub groups: Vec<Group>,
    pub omitted: BTreeMap<Omission, usize>,
}

/// Those that the hook has met, and those that only have a transcript.
pub(super) fn all_conversations(laptop: &Laptop, ledger: &Ledger) -> Result<Vec<Conversation>> {
    let inside = |folder: &Path| -> Vec<PathBuf> {
        std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
    };
    let mut conversations = ledger.all_conversations()?;
    for file in inside(&laptop.claude_folder.join("projects")).iter().flat_map(|folder| inside(folder)) {
        let Some(id) = file.file_name().and_then(|name| name.to_str()?.strip_suffix(".jsonl")) else { continue };
        if ledger.find(id)?.is_none()
            && let Some(folder) = Transcript::open(&file)?.find(|line| line.cwd)?
        {
            conversations.push(Conversation { transcript: Some(file.clone()), ..Conversation::new(id, &folder) });
        }
    }
    Ok(conversations)
}

/// It asks the server only where each key's conversations go.
pub fn plan(laptop: &Laptop, choices: &Choices) -> Result<Plan> {
    let (mut plan, has_projects) = (Plan::default(), claude_code::has_projects(laptop)?);
    let mut conversations = all_conversations(laptop, &Ledger::open(laptop)?)?;
    conversations.retain(|conversation| conversation.transcript.as_ref().is_some_and(|file| file.exists()));
    for mut conversation in conversations {
        // Its folder may have become a project since the hook met it, and the user is shown where it goes.
        let is_new_to_the_hook = conversation.last_event.take().is_none();
        let pairing = key::of(laptop, &mut conversation)?;
        let is_unplaced =
            is_new_to_the_hook && has_projects && conversation.project.is_none() && !conversation.folder.exists();
        let omission = match pairing {
            _ if conversation.is_left_out || choices.leaves_out(&conversation.folder) => Omission::LeftOut,
            _ if choices.keeps_since(conversation.project.as_deref()).is_none() => Omission::NotKeptThere,
            _ if is_unplaced => Omission::FolderGone,
            None => Omission::NoKey,
            Some(pairing) => {
                plan.add(pairing, conversation)?;
                continue;
            }
        };
        *plan.omitted.entry(omission).or_default() += 1;
    }
    Ok(plan)
}

impl Plan {
    fn add(&mut self, pairing: Pairing, conversation: Conversation) -> Result<()> {
        match self.groups.iter_mut().find(|group| group.pairing.key == pairing.key) {
            Some(group) => group.conversations.push(conversation),
            None => {
                let folder = Server::new(pairing.clone()).conversations_folder()?;
                self.groups.push(Group { pairing, folder, conversations: vec![conversation] });
            }
        }
        Ok(())
    }

    /// Calls `progress` after each conversation. If it fails, running it again doubles nothing.
    pub fn send(&self, laptop: &Laptop, choices: &Choices, progress: impl Fn()) -> Result<()> {
        let ledger = Ledger::open(laptop)?;
        for group in &self.groups {
            for conversation in &group.conversations {
                ledger.save(conversation)?;
                collect(choices, &ledger, conversation, Reach::Everything)?;
                send_patiently(&ledger, conversation, Some(group.pairing.clone()))?;
                // The hook opens it again at its next event.
                if let Some(sent) = ledger.find(&conversation.id)? {
                    ledger.close(&sent)?;
                }
                progress();
            }
        }
        ledger.shorten_log()
    }
}
