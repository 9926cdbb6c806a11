//! Words errors for an agent, and keeps them short. They quote what the caller sent, which may be megabytes.

use axum::body::{Body, HttpBody, to_bytes};
use axum::http::header;
use axum::response::Response;
use foundation::refusal::{Refusal, Remedy};
use library::todos;
use serde_json::Value;

/// In bytes. As JSON it may take six times as many, which still fits a reply.
const LONGEST_ERROR: usize = 6000;

/// The cause, and the tool to turn to.
pub(super) fn worded(error: &anyhow::Error) -> String {
    let refused = error.downcast_ref::<Refusal>().and_then(|refusal| refusal.remedy);
    let remedy = if error.is::<todos::NotFound>() { Some(Remedy::ListTodos) } else { refused };
    shortened(&match remedy {
        Some(remedy) => format!("{error:#}; {}", advice(remedy)),
        None => format!("{error:#}"),
    })
}

fn advice(remedy: Remedy) -> &'static str {
    match remedy {
        Remedy::FindDocument => "find it with search_knowledge or list_topics",
        Remedy::FindNote => "find the note with search_knowledge, and give its whole path",
        Remedy::ListRevisions => "note_history lists them",
        Remedy::ListTodos => "list_todos gives the ids",
        Remedy::CreateNote => "use mode=create",
        Remedy::AppendToNote => "give the exact text to replace, or append with write_note",
        Remedy::ChangeExistingNote => "read it, then append, edit_note, or replace with its version",
        Remedy::ReadForVersion => "read it first, and pass the version that get_document gave",
        Remedy::ReadForExactText => "read it again with get_document and copy the text exactly",
        Remedy::EditInPlace => "use edit_note",
        Remedy::ReplaceOneSection => "replace one section, or use edit_note",
        Remedy::ReadWholeSection => "read that section, or use edit_note",
    }
}

/// Cuts the middle out of a long message: the cause and the cure stand at its ends.
fn shortened(message: &str) -> String {
    if message.len() <= LONGEST_ERROR {
        return message.into();
    }
    let start = &message[..message.floor_char_boundary(LONGEST_ERROR / 2)];
    let end = &message[message.ceil_char_boundary(message.len() - LONGEST_ERROR / 2)..];
    format!("{start}…{end}")
}

/// Shortens the errors that the protocol's library makes before any tool is called.
pub(super) async fn with_short_error(response: Response) -> Response {
    if response.body().size_hint().exact().is_none_or(|length| length <= LONGEST_ERROR as u64) {
        return response;
    }
    let (mut head, body) = response.into_parts();
    let bytes = to_bytes(body, usize::MAX).await.unwrap_or_default();
    // Within a result, these quotation marks would be escaped.
    if head.status.is_success() && memchr::memmem::find(&bytes, br#""error":{"code":"#).is_none() {
        return Response::from_parts(head, bytes.into());
    }
    let short = match serde_json::from_slice::<Value>(&bytes) {
        Ok(mut reply) => {
            if let Some(error) = reply.get_mut("error") {
                shorten_texts(error);
            }
            reply.to_string()
        }
        Err(_) => shortened(&String::from_utf8_lossy(&bytes)),
    };
    head.headers.remove(header::CONTENT_LENGTH);
    Response::from_parts(head, Body::from(short))
}

fn shorten_texts(value: &mut Value) {
    match value {
        Value::String(text) => *text = shortened(text),
        Value::Object(fields) => fields.values_mut().for_each(shorten_texts),
        _ => {}
    }
}
