//! What a person does to a note on the pages: saves its whole text, jots down a new one, or ticks a task.

use anyhow::{Result, bail};
use foundation::access::Access;
use foundation::clock::{day_of, now};
use foundation::paths::DocPath;
use foundation::refusal;
use index::documents::Version;
use index::format::Format;
use text::markdown::{TaskState, front_matter_length, with_box, without_blobs};
use text::{decode, with_line_feeds};

use super::disk::{NewState, OnDisk};
use super::{Action, Changed, Notes, diff, edit, existing, revisions};

/// In characters, of what a quick note's first line gives to its name.
const LONGEST_JOTTED_NAME: usize = 50;

/// The note is not as the person last saw it.
#[derive(Debug, thiserror::Error)]
pub enum Clash {
    #[error("it was deleted meanwhile")]
    Deleted,
    /// Or it was created.
    #[error("it has changed meanwhile")]
    Changed { text: String, version: String },
}

/// A task as the reader showed it, and what is to become of it.
pub struct Tick<'a> {
    /// From 0, in the note of this `version`.
    pub line: usize,
    pub version: &'a str,
    /// That line, without its blobs.
    pub text: &'a str,
    pub state: TaskState,
}

/// `name` without what a path or a wikilink would misread, and with a Markdown extension.
pub fn file_name_for(name: &str) -> String {
    let name = name.replace(['/', '\\', ':', '|'], "-").replace(['#', '^', '[', ']', '*', '?', '"', '<', '>'], " ");
    let name = name.split_whitespace().collect::<Vec<_>>().join(" ");
    if Format::of(&DocPath::default().child(&name)) == Some(Format::Markdown) { name } else { name + ".md" }
}

impl Notes {
    /// `version` is that of the text which was edited; without one, the note must be new.
    pub fn save(&self, access: &Access, path: &DocPath, typed: &str, version: Option<&str>) -> Result<Changed> {
        let typed = with_line_feeds(typed);
        let action = if version.is_some() { Action::part("edited") } else { Action::whole("created") };
        self.change_if_needed(access, path, action, |_, current| match (current, version) {
            (None, None) => Ok(Some(NewState::text(typed))),
            (None, Some(_)) => bail!(Clash::Deleted),
            (Some(current), _) if shown(current) == typed => Ok(None),
            (Some(current), _) if Some(current.version.as_str()) != version => {
                bail!(Clash::Changed { text: shown(current), version: current.version.clone() })
            }
            (Some(current), _) => Ok(Some(NewState::text(edit::retyped(&current.bytes, &typed)))),
        })
    }

    /// A new note in `folder`, named after the day and its first words.
    pub fn jot(&self, access: &Access, folder: &DocPath, typed: &str) -> Result<Changed> {
        let Some(first_line) = typed[front_matter_length(typed)..].lines().find(|line| !line.trim().is_empty()) else {
            bail!(refusal!(Invalid, "the note is empty"))
        };
        let mut name = day_of(now()).to_string();
        let room = name.len() + LONGEST_JOTTED_NAME;
        for word in
            first_line.split(|c: char| !c.is_alphanumeric() && !"'’".contains(c)).filter(|word| !word.is_empty())
        {
            if name.chars().count() + word.chars().count() >= room {
                break;
            }
            name.extend([" ", word]);
        }
        let (text, mut number) = (format!("{}\n", typed.trim_end()), 1);
        loop {
            let file_name = if number == 1 { format!("{name}.md") } else { format!("{name}-{number}.md") };
            let path = folder.child(&file_name);
            match self.save(access, &path, &text, None).map_err(anyhow::Error::downcast) {
                Ok(saved) => return Ok(saved),
                // It was sent before, its reply was lost, and more was typed since.
                Err(Ok(Clash::Changed { text: earlier, version })) if text.starts_with(earlier.trim_end()) => {
                    return self.save(access, &path, &text, Some(&version));
                }
                Err(Ok(_)) => number += 1,
                Err(Err(error)) => return Err(error),
            }
        }
    }

    /// In a note that has changed since it was shown, the task is known by its text. Returns the new version, unless
    /// that has such changes: lines may then no longer be where they were shown.
    pub fn tick(&self, access: &Access, path: &DocPath, tick: &Tick) -> Result<Option<String>> {
        let mut is_as_shown = false;
        let changed = self.change_if_needed(access, path, Action::part("edited"), |path, current| {
            let current = existing(path, current)?;
            is_as_shown = current.version == tick.version;
            let (text, wanted) = (shown(current), with_box(tick.text, tick.state));
            let is_the_task = |line: &str| wanted.is_some() && with_box(line, tick.state) == wanted;
            let as_shown = without_blobs(&text);
            let mut alike: Vec<usize> =
                (0..).zip(as_shown.lines()).filter(|(_, line)| is_the_task(line)).map(|(number, _)| number).collect();
            if is_as_shown {
                alike.retain(|number| *number == tick.line);
            }
            let [number] = alike[..] else {
                bail!(refusal!(Conflict, "this task has changed in the note; reload the page"))
            };
            let start: usize = text.split_inclusive('\n').take(number).map(str::len).sum();
            let bytes = edit::with_box_marked(&current.bytes, text[..start].matches('[').count(), tick.state);
            Ok((bytes != current.bytes).then_some(NewState::Written { bytes, mode: None }))
        })?;
        Ok(changed.version.filter(|_| is_as_shown).map(|version| Version::parse(&version).hash))
    }

    /// One text with the changes of both `mine` and `theirs`. Where the history lacks the `version` that both come
    /// from, nothing tells a deletion from an addition, and so every line of either stays.
    pub fn merge(&self, access: &Access, path: &DocPath, version: &str, mine: &str, theirs: &str) -> Result<String> {
        let base = self.revision_where(access, path, |revision: &revisions::Stored| revision.version == version)?;
        let base = base.map(|(_, bytes)| with_line_feeds(&decode(&bytes)));
        Ok(diff::merged(&base.unwrap_or_default(), &with_line_feeds(mine), theirs))
    }
}

/// As the reader and the editor show it.
fn shown(note: &OnDisk) -> String {
    with_line_feeds(&decode(&note.bytes))
}
