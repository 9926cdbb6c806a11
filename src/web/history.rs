//! A note's revisions, with their diffs, and restoring one.

use anyhow::{Result, ensure};
use askama::Template;
use axum::extract::{Path, Query};
use axum::http::StatusCode;
use axum::response::{Redirect, Response};
use axum::{Extension, Form};
use foundation::paths::DocPath;
use index::documents::Documents;
use library::notes::History;
use library::notes::diff::CUT;
use library::notes::revisions::Stored;
use serde::Deserialize;
use theme::{Language, render};

use super::activity::action_label;
use super::links;
use super::problems::Problem;
use super::reader::parts::{self, Pager};
use super::visit::Visit;

/// In bytes.
pub const LONGEST_DIFF: usize = 20_000;

#[derive(Deserialize)]
pub struct Paging {
    before: Option<i64>,
    /// One to show whole, and which part of it.
    revision: Option<i64>,
    part: Option<usize>,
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
    moved_to: Option<DocPath>,
    /// The newest revision that equals the file on disk.
    current: Option<i64>,
}

#[derive(Template)]
#[template(path = "revision.html")]
struct RevisionPage<'a> {
    lang: Language,
    visit: &'a Visit,
    path: &'a DocPath,
    revision: Stored,
    can_be_restored: bool,
    text: &'a str,
    pager: Pager,
}

fn whole_revision(visit: &Visit, path: &DocPath, number: i64, part: Option<usize>) -> Result<Response> {
    let notes = visit.library().notes();
    let (revision, text) = notes.revision(&visit.access, path, number)?;
    let parts = parts::cut(&text, 0);
    let pager = Pager::new(part, parts.len(), &format!("?revision={number}&"));
    let text = &text[parts[pager.part - 1].place.clone()];
    let can_be_restored = notes.moved_to(&visit.access, path)?.is_none();
    Ok(render(&RevisionPage { lang: visit.lang, visit, path, revision, can_be_restored, text, pager }))
}

/// Each line of a unified diff with the class that colours it.
pub fn diff_lines(diff: &str) -> Vec<(&'static str, &str)> {
    let classed = diff.lines().map(|line| match line.bytes().next() {
        Some(b'+') => ("added", &line[1..]),
        Some(b'-') => ("removed", &line[1..]),
        _ if line.starts_with('@') || line == CUT => ("gap", "⋯"),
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
            if let Some(number) = paging.revision {
                return whole_revision(visit, &path, number, paging.part);
            }
            let moved_to = library.notes().moved_to(access, &path)?;
            let history = library.notes().history(access, &path, paging.before, LONGEST_DIFF)?;
            let documents = Documents::open(&library.index, access)?;
            let entry = documents.view.at(&history.path);
            ensure!(entry.is_some() || moved_to.is_some() || !history.revisions.is_empty(), visit.no_such_document());
            let version = entry.and_then(|entry| documents.content(entry).ok()).map(|content| content.version);
            let current = history.revisions.iter().find(|revision| Some(&revision.version) == version.as_ref());
            let current = current.map(|revision| revision.id);
            Ok(render(&HistoryPage { lang: visit.lang, visit, history, exists: entry.is_some(), moved_to, current }))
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
            let english = "This note was moved, so restoring it here would make a copy. Restore it from its new place.";
            let french = "Cette note a été déplacée\u{a0}: la restaurer ici en ferait une copie. Restaurez-la depuis son nouvel emplacement.";
            let is_moved = visit.library().notes().moved_to(&visit.access, &path)?.is_some();
            ensure!(!is_moved, Problem(StatusCode::CONFLICT, visit.lang.t(english, french)));
            let changed = visit.library().notes().restore(&visit.access, &path, form.revision)?;
            Ok(Redirect::to(&links::reader(&changed.path)))
        })
        .await
}
