//! Writing notes, and undoing that.

use anyhow::{Result, anyhow};
use foundation::access::Access;
use foundation::paths::DocPath;
use foundation::reply_limit::ReplyLimit;
use library::Library;
use library::notes::{Changed, Warning, Write, WriteMode, unread_version};
use library::repeats::{Repeat, repeats};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::arguments::{Count, given};
use super::tool::{Effect, Reply, Tool, json};

/// In bytes. Twenty revisions then fit the longest reply, unless they are full of escapes.
const LONGEST_DIFF: usize = 800;
/// In bytes, of each list of notes whose links a move concerns.
const LONGEST_LIST: usize = 14_000;

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new(
            "write_note",
            Effect::Revises,
            "Save something worth remembering as a Markdown note under memory/. Search for an existing note first.",
            write_note,
        ),
        Tool::new("edit_note", Effect::Revises, "Replace one exact piece of text in a note.", edit_note),
        Tool::fitting(
            "move_note",
            Effect::Revises,
            "Move or rename a note and update the links to it. Never overwrites.",
            move_note,
        ),
        Tool::new("delete_note", Effect::Destroys, "Delete a note. note_history can bring it back.", delete_note),
        Tool::fitting(
            "note_history",
            Effect::Revises,
            "List a note's revisions with diffs, or restore one, also after a deletion.",
            note_history,
        )
        .changing_only_with("restore"),
    ]
}

/// The reply to a write, with what was there already and says the same.
#[derive(Serialize)]
pub struct WithRepeats<T> {
    #[serde(flatten)]
    pub reply: T,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub repeats: Vec<Repeat>,
}

fn changed(changed: Changed) -> Result<Reply> {
    changed_with_repeats(changed, Vec::new())
}

fn changed_with_repeats(changed: Changed, repeats: Vec<Repeat>) -> Result<Reply> {
    #[derive(Serialize)]
    struct Worded {
        #[serde(flatten)]
        changed: Changed,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        warnings: Vec<String>,
    }
    let worded = |warning: &Warning| match warning {
        Warning::Raced => "someone saved this note at the same instant; their text is kept in note_history".into(),
        Warning::IndexBehind => "it is saved, but the index could not follow yet".into(),
        Warning::NotIndexed => "it is saved, but it is not indexed under this path; see `alexandria status`".into(),
        Warning::ListCut { total, kept } => format!("a list of {total} notes is cut to its first {kept}"),
    };
    json(WithRepeats { reply: Worded { warnings: changed.warnings.iter().map(worded).collect(), changed }, repeats })
}

fn parse(library: &Library, access: &Access, typed: &str) -> Result<DocPath> {
    DocPath::parse(typed).map_err(|cause| {
        anyhow!("{cause}. Markdown notes may be written under {}", library.notes().describe_writable(access))
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct WriteArguments {
    /// Such as memory/acme-decisions.md
    path: String,
    content: String,
    /// Default create, which never overwrites
    mode: Option<WriteMode>,
    /// Only what is under this heading; append creates it if need be
    section: Option<String>,
    /// From get_document; needed to replace
    version: Option<String>,
}

fn write_note(library: &Library, access: &Access, arguments: WriteArguments) -> Result<Reply> {
    let (section, version) = (given(&arguments.section), given(&arguments.version));
    let write = Write { content: &arguments.content, mode: arguments.mode.unwrap_or_default(), section, version };
    let path = parse(library, access, &arguments.path)?;
    let mut repeated = repeats(library, access, write.content);
    // A note that is replaced says much of what it said before.
    repeated.retain(|repeat| write.mode != WriteMode::Replace || repeat.path() != Some(&path));
    changed_with_repeats(library.notes().write(access, &path, &write)?, repeated)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct EditArguments {
    path: String,
    /// Must occur exactly once
    old: String,
    new: String,
}

fn edit_note(library: &Library, access: &Access, arguments: EditArguments) -> Result<Reply> {
    let EditArguments { path, old, new } = arguments;
    let path = parse(library, access, &path)?;
    let mut repeated = repeats(library, access, &new.replacen(&old, "", 1));
    // The lines that are edited are no other lines.
    repeated.retain(|repeat| repeat.path() != Some(&path) || !repeat.overlaps(&old));
    changed_with_repeats(library.notes().edit(access, &path, &old, &new)?, repeated)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct MoveArguments {
    path: String,
    to: String,
}

fn move_note(library: &Library, access: &Access, arguments: MoveArguments, limit: ReplyLimit) -> Result<Reply> {
    let (from, to) = (parse(library, access, &arguments.path)?, parse(library, access, &arguments.to)?);
    let mut moved = library.notes().move_note(access, &from, &to)?;
    library.follow_moves();
    moved.cut_lists_to(limit.scaled(LONGEST_LIST));
    changed(moved)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct DeleteArguments {
    path: String,
}

fn delete_note(library: &Library, access: &Access, arguments: DeleteArguments) -> Result<Reply> {
    changed(library.notes().delete(access, &parse(library, access, &arguments.path)?)?)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct HistoryArguments {
    path: String,
    /// The id of the revision to put back
    restore: Option<Count>,
    /// next_before of the page before
    before: Option<Count>,
}

fn note_history(library: &Library, access: &Access, arguments: HistoryArguments, limit: ReplyLimit) -> Result<Reply> {
    let path = parse(library, access, &arguments.path)?;
    if let Some(id) = arguments.restore {
        return changed(library.notes().restore(access, &path, id.0 as i64)?);
    }
    let mut history = library.notes().history(access, &path, arguments.before.map(|id| id.0 as i64), LONGEST_DIFF)?;
    // A diff does not show the note.
    for revision in &mut history.revisions {
        revision.version = unread_version(&revision.version);
    }
    loop {
        let reply = json(&history)?;
        if reply.fits(limit) || history.revisions.len() <= 1 {
            return Ok(reply);
        }
        history.revisions.pop();
        history.next_before = history.revisions.last().map(|revision| revision.id);
    }
}
