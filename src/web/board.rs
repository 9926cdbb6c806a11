//! The Kanban board.

use anyhow::Result;
use askama::Template;
use axum::extract::{Path, Query};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Form, Json};
use library::todos::{
    EarlierText, Edit, LONGEST_DESCRIPTION, LONGEST_TITLE, Listing, Outdated, Place, Priority, Status, Todo, TodoFilter,
};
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
pub struct NewTodo {
    /// The same each time that one card is sent.
    once: Option<String>,
    #[serde(flatten)]
    edit: Edit,
}

#[derive(Template)]
#[template(path = "earlier_texts.html")]
struct EarlierTexts {
    lang: Language,
    texts: Vec<EarlierText>,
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
    fn has_cards(&self) -> bool {
        self.columns.iter().any(|(_, listing)| listing.total > 0)
    }

    fn read(visit: &Visit, view: &View) -> Result<Self> {
        let priority = Priority::ALL.into_iter().find(|priority| priority.name() == view.priority);
        let shown = view.shown.clamp(FIRST_SHOWN, MOST_SHOWN);
        let words: Vec<String> = view.q.split_whitespace().map(Into::into).collect();
        let column = |status| {
            let filter = TodoFilter { status: Some(status), priority, search: words.clone(), ..TodoFilter::default() };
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

/// The board's script takes the todo, also when its edit is outdated. A form goes on to the board.
async fn change(visit: Visit, work: impl FnOnce(&Visit) -> Result<Todo> + Send + 'static) -> Response {
    visit
        .answer(|visit| {
            let todo = match work(visit).map_err(anyhow::Error::downcast) {
                Ok(todo) => todo,
                Err(Ok(Outdated(todo))) => return Ok((StatusCode::CONFLICT, Json(todo)).into_response()),
                Err(Err(error)) => return Err(error),
            };
            let status = if visit.scripted { StatusCode::OK } else { StatusCode::SEE_OTHER };
            Ok((status, [(header::LOCATION, "/board")], Json(todo)).into_response())
        })
        .await
}

pub async fn create(Extension(visit): Extension<Visit>, Form(new): Form<NewTodo>) -> Response {
    change(visit, move |visit| {
        visit.library().todos().create_once(&visit.access, new.once.as_ref().unwrap_or(&visit.once), &new.edit)
    })
    .await
}

pub async fn update(Extension(visit): Extension<Visit>, Path(id): Path<String>, Form(edit): Form<Edit>) -> Response {
    change(visit, move |visit| Ok(visit.library().todos().update(&visit.access, &id, &edit)?.todo)).await
}

pub async fn place(Extension(visit): Extension<Visit>, Path(id): Path<String>, Form(place): Form<Place>) -> Response {
    change(visit, move |visit| visit.library().todos().place(&visit.access, &id, &place)).await
}

pub async fn delete(Extension(visit): Extension<Visit>, Path(id): Path<String>) -> Response {
    change(visit, move |visit| visit.library().todos().delete(&visit.access, &id)).await
}

pub async fn restore(Extension(visit): Extension<Visit>, Path(id): Path<String>) -> Response {
    change(visit, move |visit| visit.library().todos().restore(&visit.access, &id)).await
}

pub async fn earlier_texts(Extension(visit): Extension<Visit>, Path(id): Path<String>) -> Response {
    visit
        .answer(move |visit| {
            Ok(render(&EarlierTexts {
                lang: visit.lang,
                texts: visit.library().todos().earlier_texts(&visit.access, &id)?,
            }))
        })
        .await
}
