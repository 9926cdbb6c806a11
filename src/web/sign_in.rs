//! Signing in and out, and choosing a password from an invitation.

use std::sync::Arc;

use anyhow::{Result, ensure};
use askama::Template;
use axum::extract::{Path, Query, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use axum::{Extension, Form};
use foundation::secret::Secret;
use library::Library;
use library::accounts::{PASSWORD_LENGTHS, SESSION_SECONDS};
use serde::Deserialize;
use theme::{Language, render};

use super::browser::Client;
use super::problems::{Problem, explain, problem};
use super::session::{SESSION, is_token_of, nonce, stale_form, token_of};
use super::site::Site;
use super::visit::Visit;
use crate::lanes::Lane;

/// The cookie behind the sign-in form's token, which keeps another site from signing a browser in as someone else.
const GUEST: &str = "alexandria-guest";
/// A secret, in hexadecimal.
const GUEST_LENGTH: usize = 64;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Fields {
    token: String,
    email: String,
    password: String,
    again: String,
    next: String,
}

#[derive(Template)]
#[template(path = "sign_in.html")]
struct SignInPage<'a> {
    lang: Language,
    token: String,
    email: &'a str,
    next: &'a str,
    first_run: bool,
    failure: Option<String>,
}

#[derive(Template)]
#[template(path = "invitation.html")]
struct InvitationPage {
    lang: Language,
    email: String,
    failure: Option<String>,
}

/// Only a page of this site: browsers read `//host` and `/\host` as another.
fn local(next: &str) -> &str {
    let plain = next.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    if plain && next.starts_with('/') && !next.starts_with("//") { next } else { "/" }
}

fn enter(client: &Client, session: Secret, next: &str) -> Response {
    (client.set_cookie(SESSION, &session.reveal(), SESSION_SECONDS), Redirect::to(local(next))).into_response()
}

pub fn check_repeated(lang: Language, password: &str, again: &str) -> Result<()> {
    let message = lang.t("The two passwords differ.", "Les deux mots de passe diffèrent.");
    ensure!(password == again, Problem(StatusCode::BAD_REQUEST, message));
    Ok(())
}

async fn form(
    site: Arc<Site>,
    client: Client,
    request: HeaderMap,
    fields: Fields,
    failure: Option<anyhow::Error>,
) -> Response {
    let lang = Language::of(&request);
    let draw = move |library: &Library| {
        let accounts = &library.accounts;
        if failure.is_none() && accounts.resume(client.cookie(&request, SESSION).unwrap_or_default())?.is_some() {
            return Ok(Redirect::to(local(&fields.next)).into_response());
        }
        let known = client
            .cookie(&request, GUEST)
            .filter(|guest| guest.len() == GUEST_LENGTH && guest.bytes().all(|byte| byte.is_ascii_hexdigit()));
        let guest = known.map_or_else(|| Secret::generate("").map(Secret::reveal), |guest| Ok(guest.to_owned()))?;
        let (status, failure) = failure.map(|failure| explain(lang, &failure)).unzip();
        let first_run = !accounts.has_passwords()?;
        let page =
            SignInPage { lang, token: token_of(&guest), email: &fields.email, next: &fields.next, first_run, failure };
        Ok((status.unwrap_or_default(), client.set_cookie(GUEST, &guest, SESSION_SECONDS), render(&page))
            .into_response())
    };
    site.run(Lane::Door, draw)
        .await
        .unwrap_or_else(|error| problem(lang, false, StatusCode::SERVICE_UNAVAILABLE, &explain(lang, &error).1))
}

pub async fn show(
    State(site): State<Arc<Site>>,
    Extension(client): Extension<Client>,
    request: HeaderMap,
    Query(fields): Query<Fields>,
) -> Response {
    form(site, client, request, fields, None).await
}

pub async fn submit(
    State(site): State<Arc<Site>>,
    Extension(client): Extension<Client>,
    request: HeaderMap,
    Form(fields): Form<Fields>,
) -> Response {
    let (email, password, from) = (fields.email.clone(), fields.password.clone(), client.address);
    let outcome = if client.cookie(&request, GUEST).is_some_and(|guest| is_token_of(guest, &fields.token)) {
        site.run(Lane::Passwords, move |library| library.accounts.sign_in(&email, &password, from)).await
    } else {
        Err(Problem(StatusCode::FORBIDDEN, stale_form(Language::of(&request))).into())
    };
    match outcome {
        Ok(session) => enter(&client, session, &fields.next),
        Err(failure) => form(site, client, request, fields, Some(failure)).await,
    }
}

pub async fn sign_out(Extension(visit): Extension<Visit>) -> Response {
    visit
        .answer(|visit| {
            visit.library().accounts.sign_out(&visit.session)?;
            Ok((visit.client.set_cookie(SESSION, "", 0), Redirect::to("/login")))
        })
        .await
}

async fn invitation(site: Arc<Site>, lang: Language, token: String, failure: Option<anyhow::Error>) -> Response {
    match site.run(Lane::Door, move |library| library.accounts.invitee(&token)).await {
        Ok(email) => {
            let (status, failure) = failure.map(|failure| explain(lang, &failure)).unzip();
            (status.unwrap_or_default(), render(&InvitationPage { lang, email, failure })).into_response()
        }
        Err(error) => {
            let (status, message) = explain(lang, &error);
            problem(lang, false, status, &message)
        }
    }
}

pub async fn show_invitation(State(site): State<Arc<Site>>, Path(token): Path<String>, request: HeaderMap) -> Response {
    invitation(site, Language::of(&request), token, None).await
}

/// The link's own secret is this form's token.
pub async fn accept_invitation(
    State(site): State<Arc<Site>>,
    Extension(client): Extension<Client>,
    Path(token): Path<String>,
    request: HeaderMap,
    Form(fields): Form<Fields>,
) -> Response {
    let (lang, presented) = (Language::of(&request), token.clone());
    let accepted = site.run(Lane::Passwords, move |library| {
        check_repeated(lang, &fields.password, &fields.again)?;
        library.accounts.accept_invitation(&presented, &fields.password)
    });
    match accepted.await {
        Ok(session) => enter(&client, session, "/"),
        Err(failure) => invitation(site, lang, token, Some(failure)).await,
    }
}
