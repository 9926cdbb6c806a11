//! Tells the web pages what they need to know of a connection.

use std::net::IpAddr;

use axum::Extension;
use axum::extract::Request;
use axum::http::{HeaderMap, header};
use axum::middleware::Next;
use axum::response::Response;

use super::connections::Peer;
use super::door::{forwarded, text};
use crate::web::{Client, SignedIn};

/// A proxy writes one header and passes on the others as the client made them up, so they count only if they agree.
fn sole_client(headers: &HeaderMap) -> Option<IpAddr> {
    forwarded(headers).reduce(|one, other| one.filter(|_| one == other))?
}

pub async fn introduce(Extension(peer): Extension<Peer>, mut request: Request, next: Next) -> Response {
    // Only a proxy on this machine is believed.
    let (headers, local) = (request.headers(), peer.address.is_loopback());
    let proxied = local && text(headers, "x-forwarded-proto") == Some("https");
    let client = Client {
        address: sole_client(headers).filter(|_| local).unwrap_or(peer.address),
        secure: peer.secure || proxied,
        proxied,
        host: text(headers, header::HOST).unwrap_or_default().into(),
    };
    request.extensions_mut().insert(client);
    let response = next.run(request).await;
    if response.extensions().get::<SignedIn>().is_some() {
        peer.mark_authenticated();
    }
    response
}
