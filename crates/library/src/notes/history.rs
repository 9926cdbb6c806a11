//! Lists, compares and restores revisions. A revision is seen by those who have its path in their own folders.

use std::ops::ControlFlow::{Break, Continue};

use anyhow::{Context, Result};
use foundation::access::Access;
use foundation::clock::at;
use foundation::paths::DocPath;
use foundation::refusal;
use foundation::refusal::Remedy;
use jiff::Timestamp;
use serde::Serialize;
use text::decode;

use super::revisions::{self, DELETED, RESTORED, Stored};
use super::{Action, Changed, NewState, Notes};
use crate::activity;

const PAGE: usize = 20;
/// For a note that comes back and whose own mode is not known.
const PRIVATE_MODE: u32 = 0o600;

#[derive(Debug, Serialize)]
pub struct Revision {
    /// Its number among the revisions of this path.
    pub id: i64,
    pub time: Timestamp,
    /// `found` marks a text that a person saved; `deleted` holds the text that was deleted.
    pub action: String,
    pub key: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub other_path: Option<DocPath>,
    pub version: String,
    /// Unified, against the revision before.
    pub diff: String,
}

#[derive(Debug, Serialize)]
pub struct History {
    pub path: DocPath,
    /// Newest first.
    pub revisions: Vec<Revision>,
    /// Pass it as `before` for older revisions.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_before: Option<i64>,
}

fn diff(before: &[u8], after: &[u8], longest: usize) -> String {
    super::diff::unified(&decode(before), &decode(after), longest)
}

impl Notes {
    /// While a volume is away its ignore rules cannot be read, so only the index tells what may be shown.
    fn shows_history(&self, access: &Access, path: &DocPath) -> bool {
        access.owns(path)
            && !self.index.corpus().ignoring().covers(path)
            && (!self.is_unavailable(path) || self.is_indexed(path).unwrap_or(false))
    }

    /// A spelling that has revisions keeps them, though the disk may now take it for another: `a.md` once it is `A.md`.
    fn path_of_history(&self, access: &Access, typed: &DocPath) -> Result<DocPath> {
        let on_disk = self.as_on_disk(access, typed)?;
        let is_shown = on_disk != *typed && self.shows_history(access, &on_disk);
        let is_meant = is_shown && self.state.read(|connection| revisions::latest(connection, typed))?.is_none();
        Ok(if is_meant { on_disk } else { typed.clone() })
    }

    /// A page of the revisions of `path` with an id below `before`. Each diff is cut at `longest_diff` bytes.
    pub fn history(
        &self,
        access: &Access,
        path: &DocPath,
        before: Option<i64>,
        longest_diff: usize,
    ) -> Result<History> {
        let path = self.path_of_history(access, path)?;
        let mut history = History { path, revisions: Vec::new(), next_before: None };
        if !self.shows_history(access, &history.path) {
            return Ok(history);
        }
        let last_hidden = self.last_hidden_revision(&history.path)?;
        let describe = |revision: Stored, bytes: &[u8], earlier: &[u8]| Revision {
            diff: if revision.action == DELETED {
                diff(bytes, &[], longest_diff)
            } else {
                diff(earlier, bytes, longest_diff)
            },
            id: revision.number,
            time: revision.time,
            action: revision.action,
            key: revision.author,
            other_path: revision.other_path.filter(|other| self.shows_history(access, other)),
            version: revision.version,
        };
        // A diff needs the revision before, so each one waits here for a round.
        let mut newer: Option<(Stored, Vec<u8>)> = None;
        let visit = |revision: Stored, bytes: &[u8]| {
            if revision.id <= last_hidden {
                return Break(());
            }
            if let Some((newer, newer_bytes)) = newer.take() {
                history.revisions.push(describe(newer, &newer_bytes, if revision.is_removal() { &[] } else { bytes }));
            }
            if history.revisions.len() == PAGE {
                history.next_before = history.revisions.last().map(|revision| revision.id);
                return Break(());
            }
            if before.is_none_or(|before| revision.number < before) {
                newer = Some((revision, bytes.to_vec()));
            }
            Continue(())
        };
        self.state.read(|connection| revisions::walk(connection, &history.path, visit))?;
        history.revisions.extend(newer.map(|(first, bytes)| describe(first, &bytes, &[])));
        self.activity.record(access, activity::HISTORY, history.path.as_str(), [&history.path]);
        Ok(history)
    }

    /// The notes whose last revision is their deletion and that are still gone, newest first.
    pub fn deleted(&self, access: &Access) -> Result<Vec<(DocPath, Timestamp)>> {
        let view = self.index.view(access)?;
        let mut deleted: Vec<(DocPath, Timestamp)> = self.state.read(|connection| {
            let mut statement = connection.prepare(
                "SELECT path, time FROM revisions WHERE id IN (SELECT max(id) FROM revisions GROUP BY path) AND action = 'deleted' ORDER BY id DESC",
            )?;
            Ok(statement.query_map([], |row| Ok((row.get(0)?, at(row.get(1)?))))?.collect::<Result<_, _>>()?)
        })?;
        deleted.retain(|(path, _)| view.at(path).is_none() && self.shows_history(access, path));
        Ok(deleted)
    }

    /// Where the note that stood at `path` is now, if it was moved to a place that the caller sees.
    pub fn moved_to(&self, access: &Access, path: &DocPath) -> Result<Option<DocPath>> {
        let view = self.index.view(access)?;
        if view.at(path).is_some() || !self.shows_history(access, path) {
            return Ok(None);
        }
        let Some((moved, destination)) = self.departures_from(path)?.into_iter().next() else { return Ok(None) };
        let later = moved.last_revision + 1..=i64::MAX;
        let was_replaced = self.state.read(|connection| revisions::is_replaced(connection, path, later))?;
        Ok((!was_replaced && view.at(&destination).is_some()).then_some(destination))
    }

    /// The newest revision that is `wanted`, of those that the caller may see.
    pub(super) fn revision_where(
        &self,
        access: &Access,
        typed: &DocPath,
        wanted: impl Fn(&Stored) -> bool,
    ) -> Result<Option<(Stored, Vec<u8>)>> {
        let path = self.path_of_history(access, typed)?;
        if !self.shows_history(access, &path) {
            return Ok(None);
        }
        let last_hidden = self.last_hidden_revision(&path)?;
        self.state.read(|connection| {
            revisions::find(connection, &path, |revision| revision.id > last_hidden && wanted(revision))
        })
    }

    fn numbered_revision(&self, access: &Access, path: &DocPath, number: i64) -> Result<(Stored, Vec<u8>)> {
        let found = self.revision_where(access, path, |revision| revision.number == number)?;
        found.with_context(|| refusal!(NotFound, "{path} has no revision {number}").with(Remedy::ListRevisions))
    }

    /// A revision with its whole text.
    pub fn revision(&self, access: &Access, path: &DocPath, number: i64) -> Result<(Stored, String)> {
        let (revision, bytes) = self.numbered_revision(access, path, number)?;
        self.activity.record(access, activity::HISTORY, path.as_str(), [path]);
        Ok((revision, decode(&bytes).into_owned()))
    }

    /// Puts a revision's bytes back. What is there now becomes a revision in turn.
    pub fn restore(&self, access: &Access, typed: &DocPath, number: i64) -> Result<Changed> {
        self.change(access, typed, Action::whole(RESTORED), |_, _| {
            let (_, bytes) = self.numbered_revision(access, typed, number)?;
            let path = self.path_of_history(access, typed)?;
            let latest = self.state.read(|connection| revisions::latest(connection, &path))?;
            let mode = latest.and_then(|(latest, _)| latest.mode);
            Ok(NewState::Written { bytes, mode: Some(mode.unwrap_or(PRIVATE_MODE)) })
        })
    }
}
