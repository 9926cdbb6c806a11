//! A note's revisions, with their diffs, and restoring one.

use askama::Template;
use axum::extract::{Path, Query};
use axum::response::{Redirect, Response};
use axum::{Extension, Form};
use index::documents::Documents;
use library::notes::History;
use serde::Deserialize;
use theme::{Language, render};

use super::activity::action_label;
use super::links;
use super::visit::Visit;

/// In bytes.
const LONGEST_DIFF: usize = 20_000;

#[derive(Deserialize)]
pub struct Paging {
    before: Option<i64>,
}

#[derive(Deserialize)]
pub struct Restore {
    revision: i64,
}

#[derive(Template)]
#[template(path = "history.html")]
struct HistoryPage<'a> {
    lang: Language,
    visit: &'a Visit,
    history: History,
    exists: bool,
    /// The newest revision that equals the file on disk.
    current: Option<i64>,
}

/// Each line of a unified diff with the class that colours it.
fn diff_lines(diff: &str) -> Vec<(&'static str, &str)> {
    let classed = diff.lines().map(|line| match line.bytes().next() {
        Some(b'+') => ("added", &line[1..]),
        Some(b'-') => ("removed", &line[1..]),
        Some(b'@') => ("gap", "⋯"),
        _ => ("kept", line.strip_prefix(' ').unwrap_or(line)),
    });
    classed.skip_while(|(class, _)| *class == "gap").collect()
}

pub async fn show(
    Extension(visit): Extension<Visit>,
    Path(path): Path<String>,
    Query(paging): Query<Paging>,
) -> Response {
    visit
        .answer(move |visit| {
            let (library, access) = (visit.library(), &visit.access);
            let path = visit.visible_path(&path)?;
            let history = library.notes().history(access, &path, paging.before, LONGEST_DIFF)?;
            let documents = Documents::open(&library.index, access)?;
            let entry = documents.view.at(&history.path);
            anyhow::ensure!(entry.is_some() || !history.revisions.is_empty(), visit.no_such_document());
            let version = entry.and_then(|entry| documents.content(entry).ok()).map(|content| content.version);
            let current = history.revisions.iter().find(|revision| Some(&revision.version) == version.as_ref());
            let current = current.map(|revision| revision.id);
            Ok(render(&HistoryPage { lang: visit.lang, visit, history, exists: entry.is_some(), current }))
        })
        .await
}

pub async fn restore(
    Extension(visit): Extension<Visit>,
    Path(path): Path<String>,
    Form(form): Form<Restore>,
) -> Response {
    visit
        .answer(move |visit| {
            let path = visit.visible_path(&path)?;
            let changed = visit.library().notes().restore(&visit.access, &path, form.revision)?;
            Ok(Redirect::to(&links::reader(&changed.path)))
        })
        .await
}
