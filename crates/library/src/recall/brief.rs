//! What opens a conversation: the profile and pinned notes, the project's latest notes, and the todos at hand.

use std::cmp::Reverse;
use std::sync::Arc;

use anyhow::Result;
use foundation::access::{Access, OWNER};
use foundation::clock;
use foundation::conversations::is_conversation;
use foundation::hook::BriefRequest;
use foundation::paths::DocPath;
use index::{Entry, Label, View};
use jiff::ToSpan;
use jiff::civil::Date;
use text::markdown::front_matter_length;

use super::trust::{Trust, may_quote_todo};
use super::{Pointer, project};
use crate::Library;
use crate::notes::MEMORY;
use crate::notes::conversations::notes_of;
use crate::todos::{Status, Todo};

pub const PROFILE: &str = "profile.md";
const PINNED: [&str; 3] = ["true", "yes", "oui"];
const MOST_PINNED: usize = 20;
const MOST_LATEST: usize = 5;
const MOST_TODOS: usize = 6;
/// A todo is at hand when it is due within so many days.
const DAYS_AHEAD: i8 = 3;

#[derive(Default)]
pub struct Brief {
    /// The profile comes first.
    pub pinned: Vec<Pinned>,
    /// The profiles that are not given, since someone else wrote in them.
    pub doubtful_profiles: Vec<DocPath>,
    /// Newest first, each with its title.
    pub latest: Vec<Pointer>,
    /// The most pressing first.
    pub todos: Vec<Reminder>,
    pub further_todos: usize,
}

pub struct Pinned {
    pub path: DocPath,
    /// `None` when a narrower key or another person wrote some of it.
    pub text: Option<String>,
    /// Whether that is only its first chunk and its last.
    pub is_cut: bool,
}

pub struct Reminder {
    pub todo: Todo,
    pub may_be_quoted: bool,
}

/// Where this caller's agents keep lasting preferences. `memory/profile.md` is the owner's alone.
pub fn profile_of(library: &Library, access: &Access) -> Option<DocPath> {
    let memory = library.notes().own_memory(access).ok()?;
    (access.user == OWNER || memory.as_str() != MEMORY).then(|| memory.child(PROFILE))
}

pub fn brief(library: &Library, access: &Access, request: &BriefRequest) -> Result<Brief> {
    let (view, mut brief) = (library.index.view(access)?, Brief::default());
    let profiles = profiles(&view)?;
    for entry in profiles.iter().copied().chain(pins(&view)?) {
        if brief.pinned.len() == MOST_PINNED || brief.pinned.iter().any(|pinned| pinned.path == entry.path) {
            continue;
        }
        let trust = Trust::of(library, access, entry)?;
        if trust.is_the_callers {
            let text = trust.is_all_the_callers.then(|| ends_of(&view, entry)).transpose()?;
            brief.pinned.push(Pinned { path: entry.path.clone(), text, is_cut: entry.chunk_count > 2 });
        }
        if !trust.is_all_the_callers && profiles.iter().any(|profile| profile.id == entry.id) {
            brief.doubtful_profiles.push(entry.path.clone());
        }
    }
    for entry in latest(&view, request, &brief.pinned)? {
        let quotation = Trust::of(library, access, entry)?.may_be_quoted.then(|| entry.title.to_string());
        brief.latest.push(Pointer::new(entry, last_date(&view, entry), quotation));
    }
    let mut todos = todos_at_hand(library, access)?;
    brief.further_todos = todos.split_off(todos.len().min(MOST_TODOS)).len();
    for todo in todos {
        brief.todos.push(Reminder { may_be_quoted: may_quote_todo(library, access, &todo)?, todo });
    }
    Ok(brief)
}

/// The owner's, and those in the `memory/` of a limited key's own folders.
fn profiles<'v>(view: &'v View) -> Result<Vec<&'v Arc<Entry>>> {
    let access = view.access();
    let is_profile = |path: &DocPath| {
        let memory = path.parent();
        let is_the_keys =
            access.own_folders().unwrap_or_default().iter().any(|own| [&memory, &memory.parent()].contains(&own));
        let is_in_place = if memory.parent().is_root() { access.user == OWNER } else { is_the_keys };
        is_in_place && memory.file_name().eq_ignore_ascii_case(MEMORY)
    };
    let mut profiles = view.labelled(Label::FileName(PROFILE))?;
    profiles.retain(|entry| is_profile(&entry.path));
    profiles.sort_by_key(|entry| (entry.path.components().count(), &entry.path));
    Ok(profiles)
}

/// Newest first.
fn pins<'v>(view: &'v View) -> Result<Vec<&'v Arc<Entry>>> {
    let mut pins = Vec::new();
    for value in PINNED {
        pins.extend(view.labelled(Label::Property("pinned", value))?);
    }
    pins.sort_by_key(|entry| (Reverse(entry.modified), &entry.path));
    Ok(pins)
}

/// From the index, so that it is the very text whose writers were checked.
fn ends_of(view: &View, entry: &Entry) -> Result<String> {
    let mut ends: Vec<u32> = entry.chunks().take(1).chain(entry.chunks().next_back()).collect();
    ends.dedup();
    let texts = ends.into_iter().map(|chunk| Ok(view.chunk(chunk)?.text)).collect::<Result<Vec<_>>>()?;
    let text = texts.join(if entry.chunk_count > 2 { "\n…\n" } else { "\n" });
    Ok(text[front_matter_length(&text)..].trim().into())
}

/// A journal's is that of its first or its last entry.
fn last_date(view: &View, entry: &Entry) -> Option<Date> {
    view.date(entry.id).max(entry.chunks().next_back().and_then(|chunk| view.date(chunk)))
}

/// With the latest other conversation, and no more of those.
fn latest<'v>(view: &'v View, request: &BriefRequest, pinned: &[Pinned]) -> Result<Vec<&'v Arc<Entry>>> {
    let own_notes = notes_of(view, &request.conversation)?;
    let mut entries = project::notes_on(view, &request.project)?;
    entries.retain(|entry| {
        pinned.iter().all(|pinned| pinned.path != entry.path) && own_notes.iter().all(|own| own.id != entry.id)
    });
    entries.sort_by_cached_key(|entry| {
        (Reverse(last_date(view, entry).or_else(|| view.day(entry.id))), Reverse(entry.modified), &entry.path)
    });
    let mut has_conversation = false;
    entries.retain(|entry| !is_conversation(&entry.path) || !std::mem::replace(&mut has_conversation, true));
    entries.truncate(MOST_LATEST);
    Ok(entries)
}

fn todos_at_hand(library: &Library, access: &Access) -> Result<Vec<Todo>> {
    let horizon = clock::day_of(clock::now()).saturating_add(DAYS_AHEAD.days()).to_string();
    let is_due = |todo: &Todo| todo.due.as_ref().is_some_and(|due| *due <= horizon);
    let mut todos = library.todos().open(access)?;
    todos.retain(|todo| is_due(todo) || todo.status == Status::InProgress);
    todos.sort_by_key(|todo| (!is_due(todo), todo.due.clone()));
    Ok(todos)
}
