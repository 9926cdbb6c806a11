//! Lists todos in the board's order.

use anyhow::{Context, Result};
use foundation::access::Access;
use foundation::clock::now;
use foundation::paths::DocPath;
use foundation::refusal;
use jiff::civil::Date;
use rusqlite::{Connection, ToSql, named_params};

use super::todo::{COLUMNS, searchable};
use super::{KEPT_SECONDS, Priority, Status, Todo, Todos, VISIBLE, confined_to, find};
use crate::state::Json;

/// Of each linked note: about twenty pages.
const MOST_CHUNKS_SEARCHED: usize = 30;
const MOST_SOUGHT: usize = 12;

#[derive(Clone, Debug, Default)]
pub struct TodoFilter {
    pub status: Option<Status>,
    pub priority: Option<Priority>,
    /// Literal texts, blind to case and accents. Each must be in the todo or in the note that it links to.
    pub search: Vec<String>,
    /// Inclusive. With either, a todo must have a due date.
    pub due_after: Option<Date>,
    pub due_before: Option<Date>,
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
        let mut passing = format!(
            "FROM todos WHERE {VISIBLE} AND status IN ({statuses}) AND deleted ISNULL
             AND (:priority ISNULL OR priority = :priority)
             AND (:after ISNULL OR due >= :after) AND (:before ISNULL OR due <= :before)"
        );
        let mut sought = Vec::<(String, Box<dyn ToSql>)>::new();
        for (number, text) in filter.search.iter().take(MOST_SOUGHT).enumerate() {
            let text = searchable(text.trim());
            passing += &format!(
                " AND (instr(folded, :text{number}) OR note IN (SELECT value FROM json_each(:notes{number})))"
            );
            sought.push((format!(":notes{number}"), Box::new(Json(self.linked_notes_holding(access, &text)?))));
            sought.push((format!(":text{number}"), Box::new(text)));
        }
        let priority = filter.priority.map(|priority| priority as u8);
        let [after, before] = [filter.due_after, filter.due_before].map(|day| day.map(|day| day.to_string()));
        let others = named_params! {
            ":user": access.user, ":key": confined_to(access), ":priority": priority, ":after": after, ":before": before,
        };
        let arguments: Vec<_> =
            sought.iter().map(|(name, value)| (name.as_str(), &**value)).chain(others.to_vec()).collect();
        let arguments = &arguments[..];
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

    /// In their path, title or text.
    fn linked_notes_holding(&self, access: &Access, search: &str) -> Result<Vec<DocPath>> {
        if search.is_empty() {
            return Ok(Vec::new());
        }
        let sql = format!("SELECT DISTINCT note FROM todos WHERE {VISIBLE} AND note NOTNULL AND deleted ISNULL");
        let linked: Vec<DocPath> = self.state.read(|connection| {
            let mut statement = connection.prepare_cached(&sql)?;
            let arguments = named_params! {":user": access.user, ":key": confined_to(access)};
            Ok(statement.query_map(arguments, |row| row.get(0))?.collect::<Result<_, _>>()?)
        })?;
        let (view, mut holding) = (self.index.view(access)?, Vec::new());
        let holds = |text: &str| searchable(text).contains(search);
        for entry in linked.iter().filter_map(|path| view.at(path)) {
            let mut is_found = holds(entry.path.as_str()) || holds(&entry.title);
            for chunk in entry.chunks().take(MOST_CHUNKS_SEARCHED) {
                is_found = is_found || holds(&view.chunk(chunk)?.text);
            }
            holding.extend(is_found.then(|| entry.path.clone()));
        }
        Ok(holding)
    }

    /// Those that are not done, in the board's order.
    pub fn open(&self, access: &Access) -> Result<Vec<Todo>> {
        let sql = format!(
            "SELECT {COLUMNS} FROM todos WHERE {VISIBLE} AND status IN (0, 1) AND deleted ISNULL ORDER BY status, position"
        );
        self.state.read(|connection| {
            let mut statement = connection.prepare_cached(&sql)?;
            let arguments = named_params! {":user": access.user, ":key": confined_to(access)};
            Ok(statement.query_map(arguments, |row| Todo::read(row, access))?.collect::<Result<_, _>>()?)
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
