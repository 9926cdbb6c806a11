//! Tells the web pages what they need to know of a connection.

use axum::Extension;
use axum::extract::Request;
use axum::http::header;
use axum::middleware::Next;
use axum::response::Response;

use super::Peer;
use super::door::{forwarded, text};
use crate::web::{Client, SignedIn};

pub async fn introduce(Extension(peer): Extension<Peer>, mut request: Request, next: Next) -> Response {
    // Only a proxy on this machine is believed, and it puts the address that it saw last.
    let (headers, local) = (request.headers(), peer.address.is_loopback());
    let proxied = local && text(headers, "x-forwarded-proto") == Some("https");
    let client = Client {
        address: forwarded(headers).last().flatten().filter(|_| local).unwrap_or(peer.address),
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
