//! A signed-in person's request, and how its failures are shown.

use std::sync::Arc;

use anyhow::{Context, Result};
use askama::Template;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use foundation::access::{Access, Scope};
use foundation::paths::DocPath;
use foundation::refusal::{Kind, Refusal};
use library::accounts::{Denial, PASSWORD_LENGTHS};
use library::{Library, todos};
use theme::{Language, render};

use super::browser::Client;
use super::site::Site;
use crate::lanes::Lane;

#[derive(Clone)]
pub struct Visit {
    pub site: Arc<Site>,
    pub client: Client,
    pub access: Access,
    pub lane: Lane,
    pub lang: Language,
    /// A script asked, and wants no whole page in reply.
    pub scripted: bool,
    pub session: String,
    /// For the page's forms.
    pub token: String,
}

/// A failure that is worded in the reader's language already.
#[derive(Debug, thiserror::Error)]
#[error("{1}")]
pub struct Problem(pub StatusCode, pub &'static str);

#[derive(Template)]
#[template(path = "problem.html")]
struct ProblemPage<'a> {
    lang: Language,
    missing: bool,
    message: &'a str,
}

pub fn is_from_script(request: &HeaderMap) -> bool {
    let accepts = request.get("accept");
    request.contains_key("x-requested-with") || accepts.is_some_and(|kind| kind == "text/event-stream")
}

pub fn problem(lang: Language, scripted: bool, status: StatusCode, message: &str) -> Response {
    if scripted {
        return (status, message.to_owned()).into_response();
    }
    (status, render(&ProblemPage { lang, missing: status == StatusCode::NOT_FOUND, message })).into_response()
}

/// For a browser that asks for an address with no page.
pub fn no_such_page(request: &HeaderMap) -> Option<Response> {
    let lang = Language::of(request);
    let message = lang.t("There is no page at this address.", "Il n’y a pas de page à cette adresse.");
    let from_browser = request.get("accept")?.as_bytes().starts_with(b"text/html");
    from_browser.then(|| problem(lang, false, StatusCode::NOT_FOUND, message))
}

/// The failures of everyday use are translated; the rest keep the core's words.
pub fn explain(lang: Language, error: &anyhow::Error) -> (StatusCode, String) {
    if let Some(Problem(status, message)) = error.downcast_ref() {
        return (*status, (*message).into());
    }
    if error.is::<todos::NotFound>() {
        return (StatusCode::NOT_FOUND, lang.t("This todo was not found.", "Cette tâche est introuvable.").into());
    }
    if error.is::<todos::Unlinkable>() {
        let english = "No single document has this name. Give the note’s whole path.";
        return (
            StatusCode::BAD_REQUEST,
            lang.t(english, "Ce nom ne désigne pas un document précis. Donnez le chemin complet de la note.").into(),
        );
    }
    match error.downcast_ref() {
        Some(Denial::WrongPassword) => {
            (StatusCode::UNAUTHORIZED, lang.t("Wrong email or password.", "Adresse ou mot de passe incorrect.").into())
        }
        Some(Denial::Wait(seconds)) => {
            let start = lang.t("Too many attempts. Try again in", "Trop de tentatives. Réessayez dans");
            (StatusCode::TOO_MANY_REQUESTS, format!("{start} {}.", lang.count(*seconds as usize, "second", "seconde")))
        }
        Some(Denial::PasswordLength) => {
            let (least, most) = PASSWORD_LENGTHS.into_inner();
            let english = format!("A password is {least} to {most} characters long.");
            (
                StatusCode::BAD_REQUEST,
                lang.t(&english, &format!("Un mot de passe compte de {least} à {most} caractères.")).into(),
            )
        }
        Some(Denial::StaleInvitation) => {
            let english = "This link was used, replaced or has expired. Ask for another.";
            (
                StatusCode::NOT_FOUND,
                lang.t(english, "Ce lien a servi, a été remplacé ou a expiré. Demandez-en un autre.").into(),
            )
        }
        None => (status_of(error), format!("{} {error:#}", lang.t("That failed:", "Échec\u{a0}:"))),
    }
}

/// Whatever the core did not refuse is our own failure.
fn status_of(error: &anyhow::Error) -> StatusCode {
    match error.downcast_ref::<Refusal>().map(|refusal| refusal.kind) {
        Some(Kind::Invalid | Kind::Forbidden | Kind::Conflict) => StatusCode::BAD_REQUEST,
        Some(Kind::NotFound) => StatusCode::NOT_FOUND,
        Some(Kind::Unavailable) => StatusCode::SERVICE_UNAVAILABLE,
        None => StatusCode::INTERNAL_SERVER_ERROR,
    }
}

impl Visit {
    pub fn library(&self) -> &Library {
        &self.site.library
    }

    pub fn is_admin(&self) -> bool {
        self.access.scope == Scope::Admin
    }

    /// The path in an address, if it lies in the caller's folders.
    pub fn visible_path(&self, typed: &str) -> Result<DocPath> {
        DocPath::parse(typed).ok().filter(|path| self.access.sees(path)).context(self.no_such_document())
    }

    /// The same for what is not there and for what lies outside the caller's folders.
    pub fn no_such_document(&self) -> Problem {
        let english = "There is no such document. It may have been moved or deleted.";
        Problem(
            StatusCode::NOT_FOUND,
            self.lang.t(english, "Ce document n’existe pas. Il a peut-être été déplacé ou supprimé."),
        )
    }

    pub async fn answer<T: IntoResponse>(self, work: impl FnOnce(&Self) -> Result<T> + Send + 'static) -> Response {
        let (lang, scripted) = (self.lang, self.scripted);
        let outcome = self.lane.run(move || Ok(work(&self)?.into_response())).await;
        outcome.unwrap_or_else(|bug| Err(bug.into())).unwrap_or_else(|error| {
            let (status, message) = explain(lang, &error);
            problem(lang, scripted, status, &message)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failing_disk_is_our_fault_and_a_bad_path_the_callers() {
        let disk = anyhow::Error::from(std::io::Error::from_raw_os_error(5)).context("a.md is unchanged");
        assert_eq!(status_of(&disk), StatusCode::INTERNAL_SERVER_ERROR);
        assert_eq!(status_of(&DocPath::parse("../a.md").unwrap_err()), StatusCode::BAD_REQUEST);
    }
}
