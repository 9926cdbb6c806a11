//! Reads a form, and has it act once however often it is sent.
//!
//! A form carries a nonce, `once`. When the same form comes again, after a double click or a lost reply, it gets the
//! first one's reply, with whatever key or link that showed.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes, to_bytes};
use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::http::{StatusCode, response};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use index::format::Format;
use parking_lot::Mutex;
use sha2::{Digest, Sha256};
use theme::Language;
use tokio::sync::watch;

use super::problems::{is_from_script, problem};
use super::site::Site;
use super::visit::Visit;

/// No form but a note's comes near it.
const LONGEST_FORM: u64 = 128 << 10;
/// Its body is a file, of any length.
const UPLOAD: &str = "/add/file";
/// Replies may hold secrets, so they are kept in memory alone, and briefly.
const KEPT_FOR: Duration = Duration::from_secs(600);
const MOST_KEPT: usize = 200;

fn holds_a_note(path: &str) -> bool {
    ["/write", "/preview", "/add"].contains(&path) || path.starts_with("/write/")
}

/// These check the length of their requests themselves, once the sender is known.
pub fn takes_long_body(path: &str) -> bool {
    holds_a_note(path) || path == UPLOAD
}

/// Fails with the reply to give.
pub async fn read(request: &Parts, body: Body) -> Result<Bytes, Response> {
    // In a form, a byte may take three.
    let longest = if holds_a_note(request.uri.path()) { 3 * Format::Markdown.size_limit() } else { 0 } + LONGEST_FORM;
    to_bytes(body, longest as usize).await.map_err(|_| {
        let lang = Language::of(&request.headers);
        let message = lang.t("This text is too long.", "Ce texte est trop long.");
        problem(lang, is_from_script(&request.headers), StatusCode::PAYLOAD_TOO_LARGE, message)
    })
}

pub fn field(form: &[u8], name: &str) -> Option<String> {
    url::form_urlencoded::parse(form).find(|(own, _)| own == name).map(|(_, value)| value.into_owned())
}

/// Of the sender's session, the address and the whole form.
type Fingerprint = [u8; 32];
/// `None` while the work goes on.
type Reply = Option<(response::Parts, Bytes)>;

#[derive(Default)]
pub struct Replies(Mutex<VecDeque<(Fingerprint, watch::Receiver<Reply>)>>);

impl Replies {
    /// The first to ask also gets the sender, and must do the work.
    fn watch(&self, form: Fingerprint) -> (watch::Receiver<Reply>, Option<watch::Sender<Reply>>) {
        let mut kept = self.0.lock();
        if let Some((_, reply)) = kept.iter().find(|(own, _)| *own == form) {
            return (reply.clone(), None);
        }
        if kept.len() == MOST_KEPT {
            kept.pop_front();
        }
        let (sender, reply) = watch::channel(None);
        kept.push_back((form, reply.clone()));
        (reply, Some(sender))
    }

    fn forget(&self, form: Fingerprint) {
        self.0.lock().retain(|(own, _)| *own != form);
    }
}

pub async fn act_once(State(site): State<Arc<Site>>, request: Request, next: Next) -> Response {
    if request.method().is_safe() || request.uri().path() == UPLOAD {
        return next.run(request).await;
    }
    let (head, body) = request.into_parts();
    let form = match read(&head, body).await {
        Ok(form) => form,
        Err(refusal) => return refusal,
    };
    if field(&form, "once").is_none() {
        return next.run(Request::from_parts(head, form.into())).await;
    }
    let session = head.extensions.get::<Visit>().map_or("", |visit| &visit.session);
    let fingerprint =
        Sha256::new().chain_update(format!("{session} {} ", head.uri)).chain_update(&form).finalize().into();
    let (mut reply, sender) = site.replies.watch(fingerprint);
    if let Some(sender) = sender {
        // A second click makes the browser hang up on the first, whose work must go on.
        tokio::spawn(async move {
            let (head, body) = next.run(Request::from_parts(head, form.into())).await.into_parts();
            let has_acted = head.status < StatusCode::BAD_REQUEST;
            sender.send_replace(Some((head, to_bytes(body, usize::MAX).await.unwrap_or_default())));
            drop(sender);
            // What was refused may be tried again.
            if has_acted {
                tokio::time::sleep(KEPT_FOR).await;
            }
            site.replies.forget(fingerprint);
        });
    }
    match reply.wait_for(Option::is_some).await.ok().and_then(|reply| reply.clone()) {
        Some((head, body)) => Response::from_parts(head, body.into()),
        None => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}
