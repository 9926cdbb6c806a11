//! The Kanban board.

use anyhow::Result;
use askama::Template;
use axum::extract::{Path, Query};
use axum::response::{IntoResponse, Redirect, Response};
use axum::{Extension, Form, Json};
use library::todos::{Edit, LONGEST_DESCRIPTION, LONGEST_TITLE, Listing, Priority, Status, Todo, TodoFilter};
use serde::Deserialize;
use theme::{Language, render};

use super::links;
use super::visit::Visit;

/// Cards in each column: at first, and at most.
const FIRST_SHOWN: usize = 50;
const MOST_SHOWN: usize = 1600;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct View {
    q: String,
    priority: String,
    shown: usize,
}

#[derive(Deserialize)]
pub struct Place {
    status: Status,
    after: Option<String>,
}

#[derive(Template)]
#[template(path = "columns.html")]
struct Columns {
    lang: Language,
    columns: Vec<(Status, Listing)>,
    filtered: bool,
    /// The `shown` that reveals more.
    more: Option<usize>,
}

#[derive(Template)]
#[template(path = "board.html")]
struct BoardPage<'a> {
    lang: Language,
    visit: &'a Visit,
    view: &'a View,
    columns: Columns,
}

/// A name in the reader's language.
trait Label {
    fn label(self, lang: &Language) -> &'static str;
}

impl Label for Status {
    fn label(self, lang: &Language) -> &'static str {
        match self {
            Self::Todo => lang.t("To do", "À faire"),
            Self::InProgress => lang.t("In progress", "En cours"),
            Self::Done => lang.t("Done", "Terminé"),
        }
    }
}

impl Label for Priority {
    fn label(self, lang: &Language) -> &'static str {
        match self {
            Self::Low => lang.t("Low", "Basse"),
            Self::Medium => lang.t("Medium", "Moyenne"),
            Self::High => lang.t("High", "Haute"),
        }
    }
}

impl Columns {
    fn read(visit: &Visit, view: &View) -> Result<Self> {
        let priority = Priority::ALL.into_iter().find(|priority| priority.name() == view.priority);
        let shown = view.shown.clamp(FIRST_SHOWN, MOST_SHOWN);
        let column = |status| {
            let filter = TodoFilter { status: Some(status), priority, search: view.q.clone(), ..TodoFilter::default() };
            Ok((status, visit.library().todos().list(&visit.access, &filter, None, shown)?))
        };
        Ok(Self {
            lang: visit.lang,
            columns: Status::ALL.into_iter().map(column).collect::<Result<_>>()?,
            filtered: priority.is_some() || !view.q.trim().is_empty(),
            more: (shown < MOST_SHOWN).then_some(shown * 2),
        })
    }
}

pub async fn show(Extension(visit): Extension<Visit>, Query(view): Query<View>) -> Response {
    visit
        .answer(move |visit| {
            Ok(render(&BoardPage { lang: visit.lang, visit, view: &view, columns: Columns::read(visit, &view)? }))
        })
        .await
}

pub async fn columns(Extension(visit): Extension<Visit>, Query(view): Query<View>) -> Response {
    visit.answer(move |visit| Ok(render(&Columns::read(visit, &view)?))).await
}

/// A script gets the todo, and a plain form the board.
async fn change(visit: Visit, work: impl FnOnce(&Visit) -> Result<Todo> + Send + 'static) -> Response {
    visit
        .answer(|visit| {
            let todo = work(visit)?;
            Ok(if visit.scripted { Json(todo).into_response() } else { Redirect::to("/board").into_response() })
        })
        .await
}

pub async fn create(Extension(visit): Extension<Visit>, Form(edit): Form<Edit>) -> Response {
    change(visit, move |visit| visit.library().todos().create(&visit.access, &edit)).await
}

pub async fn update(Extension(visit): Extension<Visit>, Path(id): Path<String>, Form(edit): Form<Edit>) -> Response {
    change(visit, move |visit| visit.library().todos().update(&visit.access, &id, &edit)).await
}

pub async fn place(Extension(visit): Extension<Visit>, Path(id): Path<String>, Form(place): Form<Place>) -> Response {
    change(visit, move |visit| visit.library().todos().place(&visit.access, &id, place.status, place.after.as_deref()))
        .await
}

pub async fn delete(Extension(visit): Extension<Visit>, Path(id): Path<String>) -> Response {
    change(visit, move |visit| visit.library().todos().delete(&visit.access, &id)).await
}

pub async fn restore(Extension(visit): Extension<Visit>, Path(id): Path<String>) -> Response {
    change(visit, move |visit| visit.library().todos().restore(&visit.access, &id)).await
}
