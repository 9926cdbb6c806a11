//! Capturing: a quick note, a photo or files.

use anyhow::{Context, Result};
use askama::Template;
use axum::body::{Body, HttpBody};
use axum::extract::Query;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use axum::{Extension, Form};
use foundation::paths::DocPath;
use foundation::upload::{Added, Upload};
use index::format::Format;
use library::uploads::inbox;
use serde::Deserialize;
use theme::{Language, render};

use super::links;
use super::problems::Problem;
use super::visit::Visit;
use crate::http::BodyReader;
use crate::lanes::Lane;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Fields {
    /// Empty for the inbox.
    folder: String,
    text: String,
    /// A file's, after those of the folders that come with it.
    name: String,
}

#[derive(Template)]
#[template(path = "add.html")]
struct AddPage<'a> {
    lang: Language,
    visit: &'a Visit,
    fields: Fields,
    inbox: Option<DocPath>,
    failure: Option<String>,
}

#[derive(Template)]
#[template(path = "added.html")]
struct AddedFile {
    lang: Language,
    added: Added,
    /// Where it is shown, if it is.
    url: Option<String>,
    /// What shows it in a note beside it.
    embed: String,
}

impl Fields {
    fn upload(&self, visit: &Visit) -> Result<Upload> {
        Ok(Upload { name: DocPath::parse(&self.name)?, to: Some(self.folder(visit)?) })
    }

    fn folder(&self, visit: &Visit) -> Result<DocPath> {
        if !self.folder.trim().is_empty() {
            return DocPath::parse(self.folder.trim());
        }
        // A guess among several clients' folders would show one's file to another.
        let english = "You have several folders. Open one first, or name it on the Add page.";
        let french = "Vous avez plusieurs dossiers. Ouvrez-en un d’abord, ou nommez-le sur la page Ajouter.";
        inbox(&visit.access).ok().context(Problem(StatusCode::BAD_REQUEST, visit.lang.t(english, french)))
    }
}

fn page(visit: &Visit, fields: Fields, failure: Option<String>) -> Response {
    render(&AddPage { lang: visit.lang, visit, fields, inbox: inbox(&visit.access).ok(), failure })
}

pub async fn show(Extension(visit): Extension<Visit>, Query(asked): Query<Fields>) -> Response {
    page(&visit, Fields { folder: asked.folder, ..Fields::default() }, None)
}

pub async fn jot(Extension(visit): Extension<Visit>, Form(fields): Form<Fields>) -> Response {
    visit
        .answer(move |visit| {
            match fields
                .folder(visit)
                .and_then(|folder| visit.library().notes().jot(&visit.access, &folder, &fields.text))
            {
                Ok(saved) => Ok(Redirect::to(&links::reader(&saved.path)).into_response()),
                Err(error) => {
                    let (status, message) = visit.refusal(error)?;
                    Ok((status, page(visit, fields, Some(message))).into_response())
                }
            }
        })
        .await
}

/// A browser that is still sending does not hear a refusal, so the page asks first.
pub async fn check_upload(Extension(visit): Extension<Visit>, Query(fields): Query<Fields>) -> Response {
    visit.answer(move |visit| visit.library().place_upload(&visit.access, &fields.upload(visit)?).map(drop)).await
}

pub async fn upload(Extension(visit): Extension<Visit>, Query(fields): Query<Fields>, body: Body) -> Response {
    let (size, body) = (body.size_hint().exact(), BodyReader::new(body));
    Visit { lane: Lane::uploads(&visit.access), ..visit }
        .answer(move |visit| {
            let (library, access) = (visit.library(), &visit.access);
            let added = library.upload(access, &fields.upload(visit)?, size, body)?;
            let url = match Format::of(&added.path) {
                Some(Format::Image) => Some(links::image(&added.path)),
                _ => library.index.view(access)?.at(&added.path).map(|entry| links::reader(&entry.path)),
            };
            Ok(render(&AddedFile { lang: visit.lang, embed: links::embed(&added.path), added, url }))
        })
        .await
}
