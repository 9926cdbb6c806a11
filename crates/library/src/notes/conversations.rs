//! Keeps each conversation as one note. A laptop may send the same messages any number of times.
//!
//! A note only grows, so it has no revisions.

mod layout;

use anyhow::Result;
use foundation::access::Access;
use foundation::conversations::is_conversation;
use foundation::hook::{Excerpt, Kept, Message};
use foundation::paths::DocPath;
use foundation::{clock, refusal};
use index::format::Format;
use index::{Entry, Label, View, content_hash};
use rusqlite::{Connection, OptionalExtension};
use sha2::{Digest, Sha256};

use super::disk::{Disk, NewState, OnDisk};
use super::writers::{self, Contribution};
use super::{Changed, Notes, edit, revisions};
use crate::activity;

/// Of a hash: in `state.db`, and as digits in a note.
const STORED_BYTES: usize = 16;
const SHOWN_BYTES: usize = 6;

fn stored_id(parts: [&str; 2]) -> Vec<u8> {
    Sha256::digest(parts.join("\n"))[..STORED_BYTES].to_vec()
}

fn shown_id(id: &str) -> String {
    // The letter keeps YAML from reading it as a number.
    format!("c{}", data_encoding::HEXLOWER.encode(&Sha256::digest(id)[..SHOWN_BYTES]))
}

fn message_id(access: &Access, message: &Message) -> Vec<u8> {
    stored_id([&access.user.to_string(), &message.id])
}

/// The caller's notes of this conversation, whatever they have been renamed to.
pub fn notes_of<'v>(view: &'v View, conversation: &str) -> Result<Vec<&'v Entry>> {
    let labelled = view.labelled(Label::Property(layout::ID, &shown_id(conversation)))?;
    Ok(labelled.into_iter().map(|entry| &**entry).filter(|entry| is_conversation(&entry.path)).collect())
}

/// What `state.db` knows of an excerpt.
struct Known<'a> {
    file_name: Option<String>,
    new_messages: Vec<&'a Message>,
}

impl<'a> Known<'a> {
    fn read(connection: &Connection, access: &Access, id: &[u8], excerpt: &'a Excerpt) -> Result<Self> {
        let mut is_kept = connection.prepare_cached("SELECT 1 FROM kept_messages WHERE id = ?")?;
        let (mut new_messages, mut seen) = (Vec::new(), std::collections::HashSet::new());
        for message in excerpt.messages.iter().filter(|message| seen.insert(&message.id)) {
            if !is_kept.exists([message_id(access, message)])? {
                new_messages.push(message);
            }
        }
        let sql = "SELECT file_name FROM conversations WHERE id = ?";
        Ok(Self { file_name: connection.query_row(sql, [id], |row| row.get(0)).optional()?, new_messages })
    }
}

impl Notes {
    pub fn keep_conversation(&self, access: &Access, excerpt: &Excerpt) -> Result<Kept> {
        let folder = access.keeper.folder_in(&self.own_memory(access)?);
        let id = stored_id([folder.as_str(), &excerpt.conversation]);
        let mut disk = self.disk.lock();
        let Known { file_name, new_messages } =
            self.state.read(|connection| Known::read(connection, access, &id, excerpt))?;
        if new_messages.is_empty() && !excerpt.is_left_out {
            return Ok(Kept { folder });
        }
        let had_note = file_name.is_some();
        let file_name = file_name.unwrap_or_else(|| {
            let day = clock::day_of(new_messages.first().map_or(clock::now(), |message| message.time));
            format!("{day}-{}.md", shown_id(&excerpt.conversation))
        });
        let (path, current) =
            self.open_conversation(&mut disk, access, &folder.child(&file_name), &excerpt.conversation)?;
        let is_deleted = excerpt.is_left_out || (had_note && current.is_none());
        match current {
            Some(current) if is_deleted => drop(disk.put(&path, Some(current), &NewState::Deleted)?),
            None if excerpt.is_left_out => {}
            // Nothing is recorded, so if the note is put back, an import completes it.
            None if is_deleted => return Ok(Kept { folder }),
            current => self.add_messages(&mut disk, access, &path, current, excerpt, &new_messages)?,
        }
        // Only now: after a crash, a row without its note would pass for a deletion.
        self.state.write(|transaction| {
            if excerpt.is_left_out {
                revisions::erase(transaction, &path, 0..=i64::MAX)?;
            }
            transaction.execute("INSERT OR IGNORE INTO conversations VALUES (?, ?)", (&id, &file_name))?;
            let mut insert = transaction.prepare_cached("INSERT OR IGNORE INTO kept_messages VALUES (?)")?;
            Ok(new_messages.iter().try_for_each(|message| insert.execute([message_id(access, message)]).map(drop))?)
        })?;
        self.reindex(vec![path], &mut Changed::default());
        Ok(Kept { folder })
    }

    fn open_conversation(
        &self,
        disk: &mut Disk,
        access: &Access,
        usual: &DocPath,
        conversation: &str,
    ) -> Result<(DocPath, Option<OnDisk>)> {
        let usual = &self.as_on_disk(access, usual)?;
        let view = self.index.view(access)?;
        let renamed = notes_of(&view, conversation)?.into_iter().find(|entry| entry.path.is_within(&usual.parent()));
        let path = renamed.filter(|_| view.at(usual).is_none()).map_or(usual, |entry| &entry.path).clone();
        drop(view);
        self.check_writable(access, &path, &path)?;
        self.open_checked(disk, path.clone(), &path)
    }

    fn add_messages(
        &self,
        disk: &mut Disk,
        access: &Access,
        path: &DocPath,
        current: Option<OnDisk>,
        excerpt: &Excerpt,
        messages: &[&Message],
    ) -> Result<()> {
        let before = current.as_ref().map(|current| edit::text_of(path, &current.bytes)).transpose()?;
        let text = layout::with_messages(before, excerpt, messages);
        index::corpus::check_size(text.len() as u64, Format::Markdown.size_limit())
            .map_err(|cause| refusal!(Invalid, "{path}: {cause}"))?;
        let contribution =
            before.map_or(Contribution::Whole, |before| Contribution::Changed(content_hash(before.as_bytes())));
        self.state.write(|transaction| {
            writers::record(transaction, access, path, content_hash(text.as_bytes()), contribution)
        })?;
        let is_new = current.is_none();
        disk.put(path, current, &NewState::Written { bytes: text.into_bytes(), mode: None })?;
        if is_new {
            self.activity.record(access, activity::CONVERSATION, path.as_str(), [path]);
        }
        Ok(())
    }
}
