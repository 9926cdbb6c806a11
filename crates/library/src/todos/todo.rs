//! A todo, and the checks on what a caller puts in one.

use anyhow::{Context, Result, ensure};
use foundation::access::Access;
use foundation::clock::at;
use foundation::paths::DocPath;
use foundation::refusal;
use index::content_hash;
use jiff::Timestamp;
use jiff::civil::Date;
use rusqlite::Row;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use text::fold;

/// In characters.
pub const LONGEST_TITLE: usize = 500;
pub const LONGEST_DESCRIPTION: usize = 4000;
/// An earlier one is a year that was typed in two digits.
const FIRST_YEAR: i16 = 1000;
pub(super) const COLUMNS: &str = "id, title, status, priority, description, due, note, created, updated, position, key";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    #[default]
    Todo,
    InProgress,
    Done,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Priority {
    Low,
    #[default]
    Medium,
    High,
}

impl Status {
    pub const ALL: [Self; 3] = [Self::Todo, Self::InProgress, Self::Done];

    pub fn name(self) -> &'static str {
        match self {
            Self::Todo => "todo",
            Self::InProgress => "in_progress",
            Self::Done => "done",
        }
    }
}

impl Priority {
    pub const ALL: [Self; 3] = [Self::Low, Self::Medium, Self::High];

    pub fn name(self) -> &'static str {
        match self {
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
        }
    }
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Todo {
    pub id: String,
    pub title: String,
    pub status: Status,
    pub priority: Priority,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// As 2027-01-31.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub due: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<DocPath>,
    pub created: Timestamp,
    pub updated: Timestamp,
    /// Changes with any field that the caller sees.
    pub version: String,
    #[serde(skip)]
    pub(super) position: i64,
    /// The key that created it.
    #[serde(skip)]
    pub key: Option<i64>,
}

/// What to change, as it was typed. `None` leaves a field as it is, and an empty text clears it.
#[derive(Debug, Default, PartialEq, Deserialize)]
pub struct Edit {
    pub title: Option<String>,
    pub status: Option<Status>,
    pub priority: Option<Priority>,
    pub description: Option<String>,
    pub due: Option<String>,
    /// A document's path, file name, title or alias.
    pub note: Option<String>,
    /// With it, the edit is refused if the todo has changed since it had this version.
    pub version: Option<String>,
}

/// Where a card was dropped.
#[derive(Debug, Deserialize)]
pub struct Place {
    pub status: Status,
    /// The todo just above. When that one is not, or no longer, in the column, the card goes to the top.
    pub after: Option<String>,
    /// The column in which it was picked up.
    pub from: Option<Status>,
}

impl Todo {
    /// Reads `COLUMNS`. A link to a note outside the caller's folders is left out.
    pub(super) fn read(row: &Row, access: &Access) -> rusqlite::Result<Self> {
        let todo = Self {
            id: row.get(0)?,
            title: row.get(1)?,
            status: Status::ALL.get(row.get::<_, usize>(2)?).copied().unwrap_or_default(),
            priority: Priority::ALL.get(row.get::<_, usize>(3)?).copied().unwrap_or_default(),
            description: row.get(4)?,
            due: row.get(5)?,
            note: row.get::<_, Option<DocPath>>(6)?.filter(|note| access.sees(note)),
            created: at(row.get(7)?),
            updated: at(row.get(8)?),
            position: row.get(9)?,
            key: row.get(10)?,
            version: String::new(),
        };
        Ok(todo.with_version())
    }

    pub(super) fn with_version(self) -> Self {
        let fields = serde_json::json!([self.title, self.status, self.priority, self.description, self.due, self.note]);
        Self { version: format!("{:08x}", content_hash(fields.to_string().as_bytes()) as u32), ..self }
    }

    /// Takes what needs neither the index nor the other todos.
    pub(super) fn apply(&mut self, edit: &Edit) -> Result<()> {
        if let Some(title) = &edit.title {
            self.title = title.trim().replace("\r\n", " ").replace(char::is_control, " ");
        }
        ensure!(
            !self.title.trim().is_empty(),
            refusal!(Invalid, "the title is empty; say in a few words what is to be done")
        );
        let fits = |text: &str, most: usize| text.chars().nth(most).is_none();
        ensure!(
            fits(&self.title, LONGEST_TITLE),
            refusal!(Invalid, "the title is over {LONGEST_TITLE} characters; put the details in description")
        );
        if let Some(description) = &edit.description {
            let description = description.trim().replace("\r\n", "\n");
            ensure!(
                fits(&description, LONGEST_DESCRIPTION),
                refusal!(
                    Invalid,
                    "the description is over {LONGEST_DESCRIPTION} characters; put the rest in a note, and link to that"
                )
            );
            self.description = Some(description).filter(|text| !text.is_empty());
        }
        if let Some(due) = edit.due.as_deref().map(str::trim) {
            self.due = (!due.is_empty()).then(|| parse_due(due)).transpose()?;
        }
        self.priority = edit.priority.unwrap_or(self.priority);
        Ok(())
    }
}

/// Of a date with a time, the day as it was written counts.
fn parse_due(typed: &str) -> Result<String> {
    let day = typed.trim_end_matches(['Z', 'z']).parse::<Date>().ok().filter(|day| day.year() >= FIRST_YEAR);
    Ok(day
        .with_context(|| refusal!(Invalid, "the due date {typed:?} is not a date; write it as 2027-01-31"))?
        .to_string())
}

/// A typographic apostrophe or space matches the one on the keyboard.
pub(super) fn searchable(text: &str) -> String {
    fold(text).replace(char::is_control, " ")
}
