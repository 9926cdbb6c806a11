//! How does a caller change a note safely?
//!
//! Changes happen one at a time. Both the old bytes and the new are durable revisions before the folder is touched.

mod by_hand;
pub mod conversations;
pub mod diff;
mod disk;
mod edit;
mod history;
mod ignored;
pub mod moves;
mod moving;
pub mod revisions;
mod rules;
pub mod writers;

use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use foundation::access::{Access, Caller, OWNER};
use foundation::config::{NotesConfig, Settings};
use foundation::paths::DocPath;
use foundation::refusal;
use foundation::refusal::Remedy;
use index::documents::{Version, version_of};
use index::format::Format;
use index::{Index, content_hash};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use text::is_binary;

pub use self::by_hand::{Clash, Tick, file_name_for};
pub(crate) use self::disk::rename_to_new;
use self::disk::{Disk, NewState, OnDisk};
use self::edit::NO_LINES;
pub use self::history::{History, Revision};
use self::revisions::{DELETED, RELINKED, RESTORED, Record};
pub use self::rules::{MEMORY, is_in_memory};
pub(crate) use self::rules::{check_length, fault_in_name, own_folder};
use self::writers::Contribution;
use crate::activity::Activity;
use crate::state::State;

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum WriteMode {
    #[default]
    Create,
    Append,
    Replace,
}

pub struct Write<'a> {
    pub content: &'a str,
    pub mode: WriteMode,
    pub section: Option<&'a str>,
    pub version: Option<&'a str>,
}

#[derive(Debug, Default, Serialize)]
pub struct Changed {
    pub path: DocPath,
    /// It is `-partial` unless the caller knows the whole text. `None` once deleted.
    pub version: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub links_updated: Vec<DocPath>,
    /// Notes that link to the old path and may not be written.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub links_not_updated: Vec<DocPath>,
    #[serde(skip)]
    pub warnings: Vec<Warning>,
}

/// What went less than well in a change that was made.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Warning {
    /// Someone saved the note at the same instant; their text is a revision.
    Raced,
    IndexBehind,
    NotIndexed,
    ListCut {
        total: usize,
        kept: usize,
    },
}

/// A change, as the history names it.
#[derive(Clone, Copy)]
struct Action {
    name: &'static str,
    /// Whether the caller gives all of the new text.
    is_whole: bool,
}

impl Action {
    fn whole(name: &'static str) -> Self {
        Self { name, is_whole: true }
    }

    fn part(name: &'static str) -> Self {
        Self { name, is_whole: false }
    }

    pub(crate) fn contribution(self, before: Option<&[u8]>) -> Contribution {
        match before.filter(|_| !self.is_whole).map(content_hash) {
            Some(before) if self.name == RELINKED => Contribution::Handled(before),
            Some(before) => Contribution::Changed(before),
            None => Contribution::Whole,
        }
    }
}

pub struct Notes {
    state: Arc<State>,
    index: Arc<Index>,
    activity: Arc<Activity>,
    config: NotesConfig,
    /// Held for the whole of a change.
    disk: Mutex<Disk>,
}

impl Notes {
    pub fn new(state: Arc<State>, index: Arc<Index>, activity: Arc<Activity>, settings: &Settings) -> Self {
        let disk = Mutex::new(Disk::new(state.clone(), index.corpus().clone()));
        Self { state, index, activity, config: settings.config.notes.clone(), disk }
    }

    pub fn write(&self, access: &Access, path: &DocPath, write: &Write) -> Result<Changed> {
        let action = match write.mode {
            WriteMode::Create => Action::whole("created"),
            WriteMode::Append => Action::part("appended"),
            WriteMode::Replace => Action { name: "replaced", is_whole: write.section.is_none() },
        };
        let read = write.version.map(Version::parse);
        let mut known_lines = read.as_ref().map_or(Some(NO_LINES), |read| read.lines.clone());
        let mut changed = self.change(access, path, action, |path, current| {
            let Some(current) = current else {
                ensure!(write.mode != WriteMode::Replace, refusal!(NotFound, "{path} does not exist").with(Remedy::CreateNote));
                known_lines = None;
                return Ok(NewState::text(match write.section {
                    Some(section) => edit::append("", Some(section), write.content)?,
                    None => write.content.into(),
                }));
            };
            let version = unread_version(&current.version);
            match (write.mode, &read) {
                (WriteMode::Create, _) => bail!(refusal!(Conflict, "{path} exists (version {version})").with(Remedy::ChangeExistingNote)),
                (WriteMode::Replace, None) => bail!(refusal!(Invalid, "replacing needs the version of {path}").with(Remedy::ReadForVersion)),
                (_, Some(read)) if read.hash != current.version => {
                    bail!(refusal!(Conflict, "{path} has changed since it was read (its current version is {version}); read it again and redo the change"))
                }
                _ => {}
            }
            let text = edit::text_of(path, &current.bytes)?;
            let changed = match write.mode {
                WriteMode::Replace => edit::replace(text, write.section, write.content, known_lines.as_ref())?,
                _ => edit::append(text, write.section, write.content)?,
            };
            known_lines = known_lines.take().map(|lines| edit::lines_after_change(lines, text, &changed));
            Ok(NewState::text(changed))
        })?;
        // Writing a part does not make the rest known.
        changed.version = changed.version.map(|new| Version { lines: known_lines, ..Version::parse(&new) }.to_string());
        Ok(changed)
    }

    pub fn edit(&self, access: &Access, path: &DocPath, old: &str, new: &str) -> Result<Changed> {
        self.change(access, path, Action::part("edited"), |path, current| {
            edit::substitute(edit::text_of(path, &existing(path, current)?.bytes)?, old, new).map(NewState::text)
        })
    }

    pub fn delete(&self, access: &Access, path: &DocPath) -> Result<Changed> {
        self.change(access, path, Action::whole(DELETED), |path, current| {
            existing(path, current).map(|_| NewState::Deleted)
        })
    }

    fn change(
        &self,
        access: &Access,
        path: &DocPath,
        action: Action,
        decide: impl FnOnce(&DocPath, Option<&OnDisk>) -> Result<NewState>,
    ) -> Result<Changed> {
        self.change_if_needed(access, path, action, |path, current| decide(path, current).map(Some))
    }

    /// `decide` gives `None` when the note is as it should be already.
    fn change_if_needed(
        &self,
        access: &Access,
        path: &DocPath,
        action: Action,
        decide: impl FnOnce(&DocPath, Option<&OnDisk>) -> Result<Option<NewState>>,
    ) -> Result<Changed> {
        let mut disk = self.disk.lock();
        let (path, current) = self.open(&mut disk, access, path)?;
        let Some(new) = decide(&path, current.as_ref())? else {
            let version = current.map(|current| unread_version(&current.version));
            return Ok(Changed { path, version, ..Changed::default() });
        };
        let mut changed = self.commit(&mut disk, access, &path, action, current, &new)?;
        self.reindex(vec![path], &mut changed);
        Ok(changed)
    }

    /// Checks that the caller may write there, and reads what is there now. Returns the path as the disk spells it.
    fn open(&self, disk: &mut Disk, access: &Access, typed: &DocPath) -> Result<(DocPath, Option<OnDisk>)> {
        let path = self.as_on_disk(access, typed)?;
        self.check_writable(access, &path, typed)?;
        self.check_room_for_history(access)?;
        self.open_checked(disk, path, typed)
    }

    fn open_checked(&self, disk: &mut Disk, path: DocPath, typed: &DocPath) -> Result<(DocPath, Option<OnDisk>)> {
        let is_too_long = rules::check_length(&path).is_err();
        if is_too_long && self.index.corpus().open(&path).is_err() {
            rules::check_length(&path)?;
        }
        self.index.sync(vec![path.clone()])?;
        if self.is_unavailable(&path) {
            bail!(refusal!(
                Unavailable,
                "the folder of {path} is unavailable, so nothing is written; try again once its volume is back"
            ));
        }
        self.check_not_ignored(&path, typed)?;
        let current = disk.read(&path)?;
        match (&current, self.is_indexed(&path)?) {
            // One that is too deep to be indexed must still be able to move or go.
            (Some(_), false) if !is_too_long => {
                bail!(refusal!(Conflict, "{path} exists but is not indexed, so it is left alone; choose another name"))
            }
            (None, true) => {
                bail!(refusal!(
                    Unavailable,
                    "{path} is not on the disk just now (it may be evicted to iCloud); try again later"
                ))
            }
            // Once a new note stands here, nothing would tell that an earlier one went elsewhere.
            (None, false) => self.look_for_vanished(&[(&path, None)])?,
            (Some(_), _) => {}
        }
        Ok((path, current))
    }

    /// What the owner keeps out of the index must not come out through an edit, a move or the history.
    fn check_not_ignored(&self, path: &DocPath, typed: &DocPath) -> Result<()> {
        let is_ignored = self.index.corpus().ignoring().covers(path);
        ensure!(!is_ignored, refusal!(Forbidden, "the owner's ignore rules cover {typed}; choose another path"));
        Ok(())
    }

    fn check_room_for_history(&self, access: &Access) -> Result<()> {
        let Caller::Key(key) = access.caller else { return Ok(()) };
        let limit = self.config.history_mib_per_key;
        ensure!(
            revisions::size_of_history(&self.state, key)? < u64::from(limit.get()) << 20,
            refusal!(
                Forbidden,
                "the history of this key's writes has reached its limit of {limit} MiB, so it cannot write until older \
             revisions expire; the owner can raise notes.history_mib_per_key in the config"
            )
        );
        Ok(())
    }

    /// A note written into an empty mount point would be hidden when its volume returns.
    pub(crate) fn is_unavailable(&self, path: &DocPath) -> bool {
        self.index.unavailable(path).is_some()
            || self.index.absent_volumes().iter().any(|volume| path.is_within(volume))
    }

    fn commit(
        &self,
        disk: &mut Disk,
        access: &Access,
        path: &DocPath,
        action: Action,
        current: Option<OnDisk>,
        new: &NewState,
    ) -> Result<Changed> {
        let bytes = new.bytes();
        if let Some(bytes) = bytes {
            index::corpus::check_size(bytes.len() as u64, Format::Markdown.size_limit())
                .map_err(|cause| refusal!(Invalid, "{cause}"))?;
            ensure!(
                !is_binary(bytes) || action.name == RESTORED,
                refusal!(Invalid, "the content is full of control characters; a note is text")
            );
        }
        let before = current.as_ref().map(|current| &current.bytes[..]);
        let found = before.filter(|_| bytes.is_some()).map(|before| Record::found(path, before));
        let mode = current.as_ref().filter(|_| bytes.is_none()).map(OnDisk::mode);
        let is_first = before.is_none() && action.name != RESTORED;
        let contribution =
            bytes.map(|bytes| self.contribution(access, &[path], bytes, action.contribution(before))).transpose()?;
        let action = action.name;
        let written = bytes.or(before).map(|bytes| Record {
            path,
            action,
            other_path: None,
            mode,
            is_first,
            bytes,
            contribution,
        });
        let recorded = revisions::record(&self.state, Some(access), found.into_iter().chain(written))?;
        let raced = disk.put(path, current, new).inspect_err(|_| revisions::withdraw(&self.state, &recorded))?;
        self.activity.record(access, action, path.as_str(), [path]);
        let warnings = raced.then_some(Warning::Raced).into_iter().collect();
        let version = bytes.map(|bytes| unread_version(&version_of(bytes)));
        Ok(Changed { path: path.clone(), version, warnings, ..Changed::default() })
    }

    /// `usual`, unless the bytes are a copy by someone whose hand would count against the original.
    pub(crate) fn contribution(
        &self,
        access: &Access,
        paths: &[&DocPath],
        bytes: &[u8],
        usual: Contribution,
    ) -> Result<Contribution> {
        let is_widest = access.user == OWNER && access.folders().is_none();
        let is_a_copy = !is_widest && writers::is_a_copy(&self.index.view(access)?, paths, content_hash(bytes));
        Ok(if is_a_copy { Contribution::Copy } else { usual })
    }

    /// The change is on disk by now, so a failure here is only a warning.
    fn reindex(&self, paths: Vec<DocPath>, changed: &mut Changed) {
        if self.index.sync(paths).is_err() {
            changed.warnings.push(Warning::IndexBehind);
        } else if changed.version.is_some() && !self.is_indexed(&changed.path).unwrap_or(true) {
            changed.warnings.push(Warning::NotIndexed);
        }
    }

    /// For a path that the caller is known to see.
    fn is_indexed(&self, path: &DocPath) -> Result<bool> {
        Ok(self.index.view(&Access::operator())?.at(path).is_some())
    }

    /// Spells existing folders and files as the disk does. What the caller does not see is not looked at.
    pub(crate) fn as_on_disk(&self, access: &Access, typed: &DocPath) -> Result<DocPath> {
        if !access.sees(typed) {
            return Ok(typed.clone());
        }
        Ok(self.index.corpus().spelling(&self.with_indexed_accents(typed)?))
    }

    /// On a disk that tells the two encodings of an accent apart, the other one would create a twin.
    fn with_indexed_accents(&self, path: &DocPath) -> Result<DocPath> {
        // A folder above the caller's own may be known only from other people's documents.
        let operator = Access::operator();
        let view = self.index.view(&operator)?;
        Ok(path.components().enumerate().fold(DocPath::default(), |folder, (depth, name)| {
            let typed = folder.child(name);
            if name.is_ascii() {
                return typed;
            }
            let spellings: Vec<_> =
                view.within(&typed).into_iter().filter_map(|entry| entry.path.components().nth(depth)).collect();
            spellings.first().filter(|_| !spellings.contains(&name)).map_or(typed, |spelling| folder.child(spelling))
        }))
    }

    /// Clears up after a crash, and keeps what an editor wrote into a file just after it was replaced.
    pub fn look_after(&self) -> Result<()> {
        // A change in progress may hang on its disk; this is called again in a second.
        self.disk.try_lock().map_or(Ok(()), |mut disk| disk.look_after())
    }

    pub fn stop_watching(&self, folder: &DocPath) {
        self.disk.lock().stop_watching(folder);
    }

    pub fn drop_old_revisions(&self) -> Result<()> {
        revisions::drop_older_than(&self.state, self.config.revision_days)?;
        moves::drop_unneeded(&self.state)
    }
}

/// The version for a caller who was shown none of the text. It guards an append, and replaces nothing.
pub fn unread_version(hash: &str) -> String {
    Version { hash: hash.into(), lines: Some(NO_LINES) }.to_string()
}

fn existing<'a>(path: &DocPath, current: Option<&'a OnDisk>) -> Result<&'a OnDisk> {
    current.ok_or_else(|| refusal!(NotFound, "{path} does not exist").with(Remedy::FindNote).into())
}
