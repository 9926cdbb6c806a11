//! The board that a person shares with their agents.

use anyhow::{Result, ensure};
use foundation::access::Access;
use foundation::reply_limit::ReplyLimit;
use index::documents::Bound;
use library::Library;
use library::repeats::repeats;
use library::todos::{Edit, Listing, Priority, Status, Todo, TodoFilter};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::arguments::given;
use super::filters::day;
use super::notes::WithRepeats;
use super::tool::{Effect, Reply, Tool, json};

const PAGE: usize = 100;

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::fitting(
            "list_todos",
            Effect::Reads,
            "List the todos on the user's Kanban board, in its order.",
            list_todos,
        ),
        Tool::new("create_todo", Effect::Adds, "Add a todo to the user's board.", create_todo),
        Tool::new("move_todo", Effect::Revises, "Move a todo to another column.", move_todo),
        Tool::new("update_todo", Effect::Destroys, "Change the given fields of a todo; \"\" clears one.", update_todo),
        Tool::new("delete_todo", Effect::Destroys, "Delete a todo. Move a finished one to done instead.", delete_todo),
    ]
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ListArguments {
    status: Option<Status>,
    priority: Option<Priority>,
    /// Literal text in the title, description or linked note
    search: Option<String>,
    /// Due on or after this day
    due_after: Option<String>,
    /// Due on or before this day
    due_before: Option<String>,
    /// next_cursor of the page before
    cursor: Option<String>,
}

#[derive(Serialize)]
struct Page {
    todos: Vec<Todo>,
    total: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_cursor: Option<String>,
}

fn list_todos(library: &Library, access: &Access, arguments: ListArguments, limit: ReplyLimit) -> Result<Reply> {
    let ListArguments { status, priority, search, due_after, due_before, cursor } = arguments;
    let (due_after, due_before) = (day(&due_after, Bound::After)?, day(&due_before, Bound::Before)?);
    let filter = TodoFilter { status, priority, search: search.into_iter().collect(), due_after, due_before };
    let Listing { mut todos, total, next } = library.todos().list(access, &filter, given(&cursor), PAGE)?;
    library.activity.record(access, "todos listed", "", []);
    let mut size = 100;
    let overflows = |todo: &Todo| {
        size += serde_json::to_string(todo).map_or(0, |text| text.len() + 1);
        size > limit.bytes()
    };
    // Paging must go on, however long one todo is.
    let left_out = todos.split_off(todos.iter().position(overflows).map_or(todos.len(), |first| first.max(1)));
    let next_cursor = left_out.first().or(next.as_ref()).map(Todo::cursor);
    json(Page { todos, total, next_cursor })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct CreateArguments {
    title: String,
    /// Default medium
    priority: Option<Priority>,
    status: Option<Status>,
    description: Option<String>,
    /// As 2027-01-31
    due: Option<String>,
    /// Path of a related note
    note: Option<String>,
}

fn create_todo(library: &Library, access: &Access, arguments: CreateArguments) -> Result<Reply> {
    let CreateArguments { title, priority, status, description, due, note } = arguments;
    let repeated = repeats(library, access, &title);
    let todo = library
        .todos()
        .create(access, &Edit { title: Some(title), status, priority, description, due, note, version: None })?;
    json(WithRepeats { reply: todo, repeats: repeated })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct MoveArguments {
    todo_id: String,
    new_status: Status,
}

fn move_todo(library: &Library, access: &Access, arguments: MoveArguments) -> Result<Reply> {
    let edit = Edit { status: Some(arguments.new_status), ..Edit::default() };
    json(library.todos().update(access, &arguments.todo_id, &edit)?)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct UpdateArguments {
    todo_id: String,
    title: Option<String>,
    priority: Option<Priority>,
    status: Option<Status>,
    description: Option<String>,
    due: Option<String>,
    note: Option<String>,
    /// As last read; refuses the change if the todo has changed since
    version: Option<String>,
}

fn update_todo(library: &Library, access: &Access, arguments: UpdateArguments) -> Result<Reply> {
    let UpdateArguments { todo_id, title, priority, status, description, due, note, version } = arguments;
    let edit = Edit { title, status, priority, description, due, note, version: None };
    ensure!(edit != Edit::default(), "nothing to change; give title, priority, status, description, due or note");
    json(library.todos().update(access, &todo_id, &Edit { version: given(&version).map(Into::into), ..edit })?)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct DeleteArguments {
    todo_id: String,
}

fn delete_todo(library: &Library, access: &Access, arguments: DeleteArguments) -> Result<Reply> {
    let mut todo = serde_json::to_value(library.todos().delete(access, &arguments.todo_id)?)?;
    todo["deleted"] = true.into();
    json(todo)
}
