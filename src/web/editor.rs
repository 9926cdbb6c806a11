//! Writing a note.

use anyhow::{Result, ensure};
use askama::Template;
use axum::extract::{Path, Query};
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::{Extension, Form};
use foundation::paths::DocPath;
use index::documents::Documents;
use library::notes::{Clash, diff, file_name_for};
use serde::Deserialize;
use text::markdown::{front_matter_length, without_blobs};
use text::with_line_feeds;
use theme::markdown::{Options, Role};
use theme::{Language, render};

use super::history::{LONGEST_DIFF, diff_lines};
use super::links;
use super::problems::Problem;
use super::reader::linking::{Linker, dialect_of};
use super::reader::parts;
use super::visit::Visit;
use crate::lanes::Lane;

/// What to do about a change that someone else made meanwhile.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Choice {
    Merge,
    Replace,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Fields {
    /// These two are a new note's.
    folder: String,
    name: String,
    text: String,
    /// That of the text which was edited; empty if there was no note.
    version: String,
    choice: Option<Choice>,
    /// The version of the other text, on which the choice was made.
    theirs: String,
}

/// What the page says above the text.
enum Notice {
    Nothing,
    Failed(String),
    Changed { text: String, version: String, diff: String },
    Merged,
    Deleted,
}

#[derive(Template)]
#[template(path = "editor.html")]
struct EditorPage<'a> {
    lang: Language,
    visit: &'a Visit,
    /// `None` for a new note.
    path: Option<&'a DocPath>,
    fields: Fields,
    notice: Notice,
}

impl EditorPage<'_> {
    fn address(&self) -> String {
        self.path.map_or_else(|| links::new_note(&self.fields.folder), links::editor)
    }

    fn way_back(&self) -> String {
        let note = self.path.filter(|_| !self.fields.version.is_empty());
        note.map_or_else(|| links::with_query("/", &[("folder", &self.fields.folder)]), links::reader)
    }

    /// The text came back from a save that was not made.
    fn is_unsaved(&self) -> bool {
        !matches!(self.notice, Notice::Nothing) && !self.fields.text.is_empty()
    }
}

fn page(visit: &Visit, status: StatusCode, path: Option<&DocPath>, fields: Fields, notice: Notice) -> Response {
    (status, render(&EditorPage { lang: visit.lang, visit, path, fields, notice })).into_response()
}

fn refuse(visit: &Visit, path: Option<&DocPath>, fields: Fields, error: anyhow::Error) -> Result<Response> {
    let (status, message) = visit.refusal(error)?;
    Ok(page(visit, status, path, fields, Notice::Failed(message)))
}

pub async fn show_new(Extension(visit): Extension<Visit>, Query(asked): Query<Fields>) -> Response {
    let only_folder = visit.access.own_folders().filter(|own| own.len() == 1).map(|own| own[0].to_string());
    let folder = only_folder.filter(|_| asked.folder.is_empty()).unwrap_or(asked.folder);
    page(&visit, StatusCode::OK, None, Fields { folder, name: asked.name, ..Fields::default() }, Notice::Nothing)
}

pub async fn show(Extension(visit): Extension<Visit>, Path(path): Path<String>) -> Response {
    visit
        .answer(move |visit| {
            // A draft goes by this address, so it still opens after its note has moved or gone.
            let (library, path) = (visit.library(), visit.visible_path(&path)?);
            let place = library.notes().moved_to(&visit.access, &path)?.unwrap_or_else(|| path.clone());
            library.notes().check_writable(&visit.access, &place, &place)?;
            let documents = Documents::open(&library.index, &visit.access)?;
            let Some(entry) = documents.view.at(&place) else {
                return Ok(page(visit, StatusCode::NOT_FOUND, Some(&path), Fields::default(), Notice::Deleted));
            };
            let content = library.read(&documents, entry)?;
            let fields = Fields { text: content.text, version: content.version, ..Fields::default() };
            Ok(page(visit, StatusCode::OK, Some(&path), fields, Notice::Nothing))
        })
        .await
}

fn new_path(lang: Language, fields: &Fields) -> Result<DocPath> {
    let unnamed = Problem(StatusCode::BAD_REQUEST, lang.t("Give the note a name.", "Donnez un nom à la note."));
    let name = file_name_for(&fields.name);
    ensure!(name != ".md", unnamed);
    Ok(DocPath::parse(fields.folder.trim())?.child(&name))
}

pub async fn create(Extension(visit): Extension<Visit>, Form(fields): Form<Fields>) -> Response {
    visit
        .answer(move |visit| {
            let save = |path| visit.library().notes().save(&visit.access, &path, &fields.text, None);
            let english = "This folder has a note of this name already. Choose another name.";
            let taken = visit.lang.t(english, "Ce dossier a déjà une note de ce nom. Choisissez-en un autre.");
            match new_path(visit.lang, &fields).and_then(save) {
                Ok(saved) => Ok(Redirect::to(&links::reader(&saved.path)).into_response()),
                Err(error) if error.is::<Clash>() => {
                    refuse(visit, None, fields, Problem(StatusCode::CONFLICT, taken).into())
                }
                Err(error) => refuse(visit, None, fields, error),
            }
        })
        .await
}

pub async fn save(
    Extension(visit): Extension<Visit>,
    Path(path): Path<String>,
    Form(mut fields): Form<Fields>,
) -> Response {
    visit
        .answer(move |visit| {
            let (notes, access, asked) = (visit.library().notes(), &visit.access, visit.visible_path(&path)?);
            let path = notes.moved_to(access, &asked)?.unwrap_or_else(|| asked.clone());
            let version = if let Some(Choice::Replace) = fields.choice { &fields.theirs } else { &fields.version };
            let version = Some(version.as_str()).filter(|version| !version.is_empty());
            let clash = match notes.save(access, &path, &fields.text, version).map_err(anyhow::Error::downcast) {
                Ok(saved) => return Ok(Redirect::to(&links::reader(&saved.path)).into_response()),
                Err(Err(error)) => return refuse(visit, Some(&asked), fields, error),
                Err(Ok(clash)) => clash,
            };
            let notice = match (clash, fields.choice) {
                (Clash::Changed { text, version }, Some(Choice::Merge)) => {
                    fields.text = notes.merge(access, &path, &fields.version, &fields.text, &text)?;
                    fields.version = version;
                    Notice::Merged
                }
                (Clash::Changed { text, version }, _) => Notice::Changed {
                    diff: diff::unified(&with_line_feeds(&fields.text), &text, LONGEST_DIFF),
                    text,
                    version,
                },
                (Clash::Deleted, _) => {
                    fields.version.clear();
                    Notice::Deleted
                }
            };
            Ok(page(visit, StatusCode::CONFLICT, Some(&asked), fields, notice))
        })
        .await
}

#[derive(Deserialize)]
pub struct Preview {
    /// Links are followed from here.
    path: String,
    text: String,
}

/// Of a long note, the first part.
pub async fn preview(Extension(visit): Extension<Visit>, Form(form): Form<Preview>) -> Response {
    Visit { lane: Lane::reads(&visit.access), ..visit }
        .answer(move |visit| {
            let documents = Documents::open(&visit.library().index, &visit.access)?;
            let path = visit.visible_path(&form.path).unwrap_or_else(|_| DocPath::default().child("new.md"));
            let text = with_line_feeds(&form.text);
            let text = without_blobs(&text);
            let first = &text[parts::cut(&text, front_matter_length(&text))[0].place.clone()];
            let options = Options { dialect: dialect_of(&path, &text), role: Role::Page, ..Options::default() };
            Ok(Html(Linker::new(visit, &documents, Some(&path)).render(&path, first, options).html))
        })
        .await
}
