//! The checks that every request passes, and the one place where a key becomes an `Access`.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Instant;

use axum::extract::{MatchedPath, Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::app::App;
use super::connections::Peer;
use super::reply::refusal;
use crate::tls::{Name, is_private};

const LONGEST_BODY_MIB: usize = 4;
pub const LONGEST_BODY: usize = LONGEST_BODY_MIB << 20;

pub fn text(headers: &HeaderMap, name: impl header::AsHeaderName) -> Option<&str> {
    // A value that is not text must fail its check, not skip it.
    headers.get(name).map(|value| value.to_str().unwrap_or("?"))
}

/// The clients that a proxy says it speaks for; `None` for one that is no address.
pub fn forwarded(headers: &HeaderMap) -> impl Iterator<Item = Option<IpAddr>> {
    let items =
        |name| headers.get_all(name).into_iter().flat_map(|value| value.to_str().unwrap_or("?").split([',', ';']));
    let standard = items("forwarded")
        .filter_map(|pair| pair.split_once('='))
        .filter(|(key, _)| key.trim().eq_ignore_ascii_case("for"));
    items("x-forwarded-for").chain(items("x-real-ip")).chain(standard.map(|(_, client)| client)).map(|client| {
        let client = client.trim().trim_matches('"');
        client.parse::<SocketAddr>().map(|socket| socket.ip()).or(client.trim_matches(['[', ']']).parse()).ok()
    })
}

fn check(app: &App, peer: &Peer, request: &Request) -> Result<(), (StatusCode, String)> {
    let headers = request.headers();
    let forbidden = |message: &str| Err((StatusCode::FORBIDDEN, message.to_owned()));
    let allowed = |address: IpAddr| {
        is_private(address)
            || app.library.settings.config.allow_peers.iter().any(|network| network.contains(&address.to_canonical()))
    };
    if headers.contains_key("tailscale-funnel-request") {
        return forbidden("Alexandria is not served to the internet through Funnel; use `tailscale serve`");
    }
    if !allowed(peer.address) || !forwarded(headers).all(|client| client.is_some_and(allowed)) {
        return forbidden("only loopback, private and tailnet addresses are answered; see allow_peers in the config");
    }
    let authority = text(headers, header::HOST).and_then(|host| host.parse::<Authority>().ok());
    let Some(authority) = authority.filter(|authority| app.certificates.answers_to(&Name::parse(authority.host())))
    else {
        return forbidden("this server does not answer to that host name; add it to tls.names in the config");
    };
    if !peer.secure && !peer.address.is_loopback() {
        return Err((
            StatusCode::BAD_REQUEST,
            format!("plain HTTP is for this machine only; use https://{authority}{}", request.uri().path()),
        ));
    }
    let own_origin = |origin: &str| {
        let host = origin.strip_prefix("https://").or(origin.strip_prefix("http://").filter(|_| !peer.secure));
        host.is_some_and(|host| host.eq_ignore_ascii_case(authority.as_str()))
    };
    if !text(headers, header::ORIGIN).is_none_or(own_origin) {
        return forbidden("requests from pages of another origin are refused");
    }
    let path = request.uri().path();
    if path != "/upload"
        && !crate::web::takes_long_body(path)
        && text(headers, header::CONTENT_LENGTH)
            .and_then(|length| length.parse::<usize>().ok())
            .is_some_and(|length| length > LONGEST_BODY)
    {
        return Err((StatusCode::PAYLOAD_TOO_LARGE, format!("a request may hold at most {LONGEST_BODY_MIB} MiB")));
    }
    Ok(())
}

pub async fn admit(State(app): State<Arc<App>>, request: Request, next: Next) -> Response {
    let begun = Instant::now();
    let has_body = !axum::body::HttpBody::is_end_stream(request.body());
    let route = request.extensions().get::<MatchedPath>().cloned();
    let mut response = match request.extensions().get::<Peer>().map(|peer| check(&app, peer, &request)) {
        Some(Ok(())) => next.run(request).await,
        Some(Err((status, message))) => refusal(status, &message),
        None => refusal(StatusCode::FORBIDDEN, "the peer is unknown"),
    };
    response.headers_mut().entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    // A refusal or a redirect may leave the body unread, and then the connection cannot be used again.
    if has_body && !response.status().is_success() {
        response.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
    }
    let route = route.as_ref().map_or("other", MatchedPath::as_str);
    tracing::debug!(route, status = response.status().as_u16(), elapsed_us = begun.elapsed().as_micros(), "request");
    app.traffic.count(route, response.status());
    app.metrics.observe(route, response.status(), begun.elapsed());
    response
}

pub async fn require_key(State(app): State<Arc<App>>, mut request: Request, next: Next) -> Response {
    let bearer = text(request.headers(), header::AUTHORIZATION).and_then(|value| value.trim().split_once(' '));
    let bearer = bearer.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, key)| key);
    let presented = bearer.or(text(request.headers(), "x-api-key"));
    // One indexed read that never waits for a writer: quicker than a trip to another thread.
    let cause = match presented.map(|key| app.library.accounts.authenticate(key.trim())) {
        Some(Ok(Ok(access))) => {
            if let Some(peer) = request.extensions().get::<Peer>() {
                peer.mark_authenticated();
            }
            super::pairing::take_over(&app, &access).await;
            request.extensions_mut().insert(access);
            return next.run(request).await;
        }
        Some(Ok(Err(refusal))) => refusal.to_string(),
        None => {
            "send a key as `Authorization: Bearer KEY`; make one on the server with `alexandria key create NAME`".into()
        }
        Some(Err(error)) => {
            tracing::error!(error = format!("{error:#}"), "keys cannot be checked");
            return refusal(
                StatusCode::SERVICE_UNAVAILABLE,
                "keys cannot be checked just now; run `alexandria doctor` on the server",
            );
        }
    };
    ([(header::WWW_AUTHENTICATE, "Bearer realm=\"alexandria\"")], refusal(StatusCode::UNAUTHORIZED, &cause))
        .into_response()
}
