//! Lists todos in the board's order.

use anyhow::{Context, Result};
use foundation::access::Access;
use foundation::clock::now;
use foundation::refusal;
use rusqlite::{Connection, named_params};

use super::todo::{COLUMNS, searchable};
use super::{KEPT_SECONDS, Priority, Status, Todo, Todos, VISIBLE, confined_to, find};

#[derive(Clone, Debug, Default)]
pub struct TodoFilter {
    pub status: Option<Status>,
    pub priority: Option<Priority>,
    /// Literal text, blind to case and accents.
    pub search: String,
}

pub struct Listing {
    pub todos: Vec<Todo>,
    /// How many pass the filter, on every page.
    pub total: usize,
    /// The one that follows the last of `todos`.
    pub next: Option<Todo>,
}

impl Todo {
    /// Leads to the page that starts with this todo. It holds no position, which would count the todos that the caller
    /// may not see.
    pub fn cursor(&self) -> String {
        format!("{}:{}", self.status as u8, self.id)
    }
}

/// The column and the position at which a page starts. A deleted todo keeps its place; for one that has left its
/// column, that column starts again.
fn start_of_page(connection: &Connection, access: &Access, cursor: &str) -> Result<(u8, i64)> {
    let parsed = cursor.split_once(':').and_then(|(status, id)| Some((status.parse().ok()?, id)));
    let (status, id) = parsed
        .context(refusal!(Invalid, "this cursor is not one that a list of todos gave; leave it out to start again"))?;
    let first = find_even_deleted(connection, access, id).ok().filter(|todo| todo.status as u8 == status);
    Ok((status, first.map_or(i64::MIN, |todo| todo.position)))
}

fn find_even_deleted(connection: &Connection, access: &Access, id: &str) -> Result<Todo> {
    find(connection, access, id, false).or_else(|_| find(connection, access, id, true))
}

impl Todos {
    pub fn list(&self, access: &Access, filter: &TodoFilter, cursor: Option<&str>, limit: usize) -> Result<Listing> {
        let statuses = filter.status.map_or("0, 1, 2".into(), |status| (status as u8).to_string());
        let passing = format!(
            "FROM todos WHERE {VISIBLE} AND status IN ({statuses}) AND deleted ISNULL
             AND (:priority ISNULL OR priority = :priority) AND (:search = '' OR instr(folded, :search))"
        );
        let (priority, search) = (filter.priority.map(|priority| priority as u8), searchable(filter.search.trim()));
        let arguments =
            named_params! {":user": access.user, ":key": confined_to(access), ":priority": priority, ":search": search};
        self.state.read(|connection| {
            let (status, position) =
                cursor.map_or(Ok((0, i64::MIN)), |cursor| start_of_page(connection, access, cursor))?;
            let total = connection
                .prepare_cached(&format!("SELECT count(*) {passing}"))?
                .query_row(arguments, |row| row.get(0))?;
            let sql = format!(
                "SELECT {COLUMNS} {passing} AND (status, position) >= (:status, :position) ORDER BY status, position"
            );
            let arguments = [arguments, named_params! {":status": status, ":position": position}].concat();
            let mut statement = connection.prepare_cached(&sql)?;
            let mut rows = statement.query_map(&arguments[..], |row| Todo::read(row, access))?;
            let todos = rows.by_ref().take(limit).collect::<Result<Vec<_>, _>>()?;
            Ok(Listing { next: if todos.len() == limit { rows.next().transpose()? } else { None }, todos, total })
        })
    }

    /// Also of a deleted todo.
    pub fn title(&self, access: &Access, id: &str) -> Option<String> {
        self.state.read(|connection| find_even_deleted(connection, access, id)).ok().map(|todo| todo.title)
    }

    /// Those that can still be brought back, newest first. `updated` is when each was deleted.
    pub fn deleted(&self, access: &Access, limit: usize) -> Result<Vec<Todo>> {
        let sql = format!("SELECT {COLUMNS} FROM todos WHERE {VISIBLE} AND deleted > :since ORDER BY deleted DESC");
        let since = now().as_second() - KEPT_SECONDS;
        self.state.read(|connection| {
            let mut statement = connection.prepare(&sql)?;
            let arguments = named_params! {":user": access.user, ":key": confined_to(access), ":since": since};
            Ok(statement.query_map(arguments, |row| Todo::read(row, access))?.take(limit).collect::<Result<_, _>>()?)
        })
    }
}
