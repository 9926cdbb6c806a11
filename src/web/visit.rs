//! A signed-in person's request.

use std::sync::Arc;

use anyhow::{Context, Result};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use foundation::access::{Access, Scope};
use foundation::paths::DocPath;
use library::Library;
use theme::Language;

use super::browser::Client;
use super::problems::{Problem, explain, problem};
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
    /// For the page's forms: the proof that they are ours, and the nonce by which each acts once.
    pub token: String,
    pub once: String,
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

    /// The status and the words with which a plain form is drawn again. A script gets the failure alone, since its form is
    /// still as it was typed.
    pub fn refusal(&self, error: anyhow::Error) -> Result<(StatusCode, String)> {
        if self.scripted { Err(error) } else { Ok(explain(self.lang, &error)) }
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
