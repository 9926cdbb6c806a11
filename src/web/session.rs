//! The one place where a cookie becomes an `Access`, and where a change must prove that it comes from our own page.

use std::net::IpAddr;
use std::sync::Arc;

use axum::Extension;
use axum::body::{Body, to_bytes};
use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderName, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use foundation::secret::Secret;
use theme::{Language, cookies};

use super::visit::{Visit, is_from_script, problem};
use super::{LONGEST_FORM, Site, links};
use crate::lanes::Lane;

pub const SESSION: &str = "alexandria-session";

/// The browser, as the door saw it through any proxy on this machine.
#[derive(Clone, Debug)]
pub struct Client {
    pub address: IpAddr,
    /// It speaks HTTPS, to us or to the proxy.
    pub secure: bool,
    /// The proxy shows a certificate of its own.
    pub proxied: bool,
    /// With its port.
    pub host: String,
}

/// Marks the response to a request that showed a valid session.
#[derive(Clone, Copy)]
pub struct SignedIn;

impl Client {
    pub fn origin(&self) -> String {
        format!("{}://{}", if self.secure { "https" } else { "http" }, self.host)
    }

    /// Browsers take a `__Host-` cookie only over HTTPS and from the host itself, so no neighbour can plant one.
    fn prefix(&self) -> &'static str {
        if self.secure { "__Host-" } else { "" }
    }

    pub(super) fn cookie<'a>(&self, request: &'a HeaderMap, name: &str) -> Option<&'a str> {
        cookies(request).find_map(|pair| pair.strip_prefix(self.prefix())?.strip_prefix(name)?.strip_prefix('='))
    }

    pub(super) fn set_cookie(&self, name: &str, value: &str, seconds: i64) -> [(HeaderName, String); 1] {
        let (prefix, secure) = (self.prefix(), if self.secure { "; Secure" } else { "" });
        [(
            header::SET_COOKIE,
            format!("{prefix}{name}={value}; Max-Age={seconds}; Path=/; HttpOnly; SameSite=Lax{secure}"),
        )]
    }
}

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
