//! The one place where a cookie becomes an `Access`, and where a change must prove that it comes from our own page.

use std::sync::Arc;

use axum::Extension;
use axum::body::{Body, to_bytes};
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use foundation::secret::Secret;
use theme::Language;

use super::browser::Client;
use super::links;
use super::site::Site;
use super::visit::{Visit, is_from_script, problem};
use crate::lanes::Lane;

pub const SESSION: &str = "alexandria-session";
/// No form comes near it.
pub const LONGEST_FORM: usize = 128 << 10;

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
            let wanted = request.uri.path_and_query().filter(|wanted| request.method.is_safe() && **wanted != "/");
            return Redirect::to(&links::with_query(
                "/login",
                &[("next", wanted.map_or("", |wanted| wanted.as_str()))],
            ))
            .into_response();
        }
        Err(error) => return problem(lang, scripted, StatusCode::SERVICE_UNAVAILABLE, &format!("{error:#}")),
    };
    if !request.method.is_safe() {
        let Ok(form) = to_bytes(body, LONGEST_FORM).await else {
            return problem(
                lang,
                scripted,
                StatusCode::PAYLOAD_TOO_LARGE,
                lang.t("This text is too long.", "Ce texte est trop long."),
            );
        };
        let token = url::form_urlencoded::parse(&form).find(|(name, _)| name == "token");
        if !token.is_some_and(|(_, token)| is_token_of(&session, &token)) {
            return problem(lang, scripted, StatusCode::FORBIDDEN, stale_form(lang));
        }
        body = Body::from(form);
    }
    let token = token_of(&session);
    let lane = if request.method.is_safe() { Lane::reads(&access) } else { Lane::writes(&access) };
    request.extensions.insert(Visit { site, client, access, lane, lang, scripted, session, token });
    (Extension(SignedIn), next.run(Request::from_parts(request, body)).await).into_response()
}
