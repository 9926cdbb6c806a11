//! The one place where a cookie becomes an `Access`, and where a change must prove that it comes from our own page.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use axum::{Extension, Json};
use foundation::secret::Secret;
use theme::Language;

use super::browser::Client;
use super::problems::{explain, is_from_script, problem};
use super::site::Site;
use super::visit::Visit;
use super::{forms, links};
use crate::lanes::Lane;

pub const SESSION: &str = "alexandria-session";
/// In which a script sends the token that a form has among its fields.
const TOKEN_HEADER: &str = "x-token";

/// Marks the response to a request that showed a valid session.
#[derive(Clone, Copy)]
pub struct SignedIn;

/// What a form must send back. Only a page of ours can know it, and it does not give the cookie away.
pub fn token_of(cookie: &str) -> String {
    data_encoding::HEXLOWER.encode(&Secret::hash_of(&format!("form {cookie}")))
}

/// Compares hashes, so that the time taken tells nothing.
pub fn is_token_of(cookie: &str, token: &str) -> bool {
    Secret::hash_of(&token_of(cookie)) == Secret::hash_of(token)
}

pub fn stale_form(lang: Language) -> &'static str {
    lang.t(
        "This form is out of date. Reload the page and try again.",
        "Ce formulaire est périmé. Rechargez la page et réessayez.",
    )
}

pub async fn require(
    State(site): State<Arc<Site>>,
    Extension(client): Extension<Client>,
    request: Request,
    next: Next,
) -> Response {
    let (mut request, mut body) = request.into_parts();
    let (lang, scripted) = (Language::of(&request.headers), is_from_script(&request.headers));
    let session = client.cookie(&request.headers, SESSION).unwrap_or_default().to_owned();
    let presented = session.clone();
    let access = match site.run(Lane::Door, move |library| library.accounts.resume(&presented)).await {
        Ok(Some(access)) => access,
        Ok(None) if scripted => return (StatusCode::UNAUTHORIZED, "sign in at /login").into_response(),
        Ok(None) => {
            return Redirect::to(&links::with_query("/login", &[("next", way_back(&request, &client))]))
                .into_response();
        }
        Err(error) => return problem(lang, scripted, StatusCode::SERVICE_UNAVAILABLE, &explain(lang, &error).1),
    };
    if !request.method.is_safe() {
        let mut token = request.headers.get(TOKEN_HEADER).and_then(|token| token.to_str().ok()).map(str::to_owned);
        if token.is_none() {
            match forms::read(&request, body).await {
                Ok(form) => (token, body) = (forms::field(&form, "token"), form.into()),
                Err(refusal) => return refusal,
            }
        }
        if !token.is_some_and(|token| is_token_of(&session, &token)) {
            return problem(lang, scripted, StatusCode::FORBIDDEN, stale_form(lang));
        }
    }
    let token = token_of(&session);
    let lane = if request.method.is_safe() { Lane::reads(&access) } else { Lane::writes(&access) };
    request.extensions.insert(Visit { site, client, access, lane, lang, scripted, session, token, once: nonce() });
    let mut response = next.run(Request::from_parts(request, body)).await;
    // A script goes to the `Location` itself, so that the page there is fetched once.
    if scripted && response.status() == StatusCode::SEE_OTHER {
        *response.status_mut() = StatusCode::NO_CONTENT;
    }
    (Extension(SignedIn), response).into_response()
}

/// It needs to be unique, not secret.
pub fn nonce() -> String {
    format!("{:016x}", getrandom::u64().unwrap_or_default())
}

/// The page to show after signing in: the one asked for, or the one that a form was sent from.
fn way_back<'a>(request: &'a Parts, client: &Client) -> &'a str {
    let page = match request.method.is_safe() {
        true => request.uri.path_and_query().map(|wanted| wanted.as_str()),
        false => {
            request.headers.get(header::REFERER).and_then(|page| page.to_str().ok()?.strip_prefix(&client.origin()))
        }
    };
    page.filter(|page| *page != "/").unwrap_or_default()
}

/// For a page that has outlived its session, after the person signed in again elsewhere.
pub async fn show(Extension(visit): Extension<Visit>) -> Response {
    Json(serde_json::json!({"person": visit.access.name, "token": visit.token})).into_response()
}
