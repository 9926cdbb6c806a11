//! What to offer while the name of a folder, a document or a link is typed.

use anyhow::Result;
use axum::extract::Query;
use axum::response::Response;
use axum::{Extension, Json};
use foundation::paths::DocPath;
use index::documents::Documents;
use serde::{Deserialize, Serialize};
use text::fold;
use text::markdown::Link;

use super::visit::Visit;

const MOST_OFFERED: usize = 8;
/// Of a document's chunks, whose headings are offered.
const MOST_CHUNKS: u32 = 500;

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Folder,
    Document,
    /// What follows `[[`.
    Link,
}

#[derive(Deserialize)]
pub struct Typed {
    kind: Kind,
    q: String,
    /// The note in which a link is typed.
    #[serde(default)]
    from: DocPath,
}

#[derive(Serialize)]
struct Suggestion {
    /// What goes into the field.
    value: String,
    label: String,
    detail: String,
}

fn headings(documents: &Documents, from: &DocPath, note: &str, typed: &str) -> Result<Vec<Suggestion>> {
    let entry = match Link::read(note, true) {
        Some(link) => documents.follow(from, &link)?,
        None => documents.view.at(from),
    };
    let Some(entry) = entry else { return Ok(Vec::new()) };
    let (trails, typed) = (documents.view.headings(entry, MOST_CHUNKS)?, fold(typed));
    let mut suggestions = Vec::<Suggestion>::new();
    for heading in trails.iter().flat_map(|trail| trail.headings()).filter(|heading| fold(heading).contains(&typed)) {
        if suggestions.len() < MOST_OFFERED && suggestions.iter().all(|known| known.label != heading) {
            let value = format!("{note}#{}", heading.replace(['#', '|', '[', ']', '^'], " "));
            suggestions.push(Suggestion { value, label: heading.into(), detail: entry.path.to_string() });
        }
    }
    Ok(suggestions)
}

fn suggest(documents: &Documents, Typed { kind, q, from }: &Typed) -> Result<Vec<Suggestion>> {
    if let Kind::Folder = kind {
        let folder = |folder: DocPath| Suggestion {
            value: folder.to_string(),
            label: folder.to_string(),
            detail: String::new(),
        };
        return Ok(documents.suggest_folders(q, MOST_OFFERED).into_iter().map(folder).collect());
    }
    if let (Kind::Link, Some((note, heading))) = (kind, q.split_once('#')) {
        return headings(documents, from, note, heading);
    }
    let entries = documents.suggest_documents(q, MOST_OFFERED).into_iter();
    let suggestions = entries.map(|entry| {
        let value = if let Kind::Link = kind { documents.link_target(from, entry)? } else { entry.path.to_string() };
        Ok(Suggestion { value, label: entry.title.to_string(), detail: entry.path.to_string() })
    });
    suggestions.collect()
}

pub async fn list(Extension(visit): Extension<Visit>, Query(typed): Query<Typed>) -> Response {
    visit
        .answer(move |visit| Ok(Json(suggest(&Documents::open(&visit.library().index, &visit.access)?, &typed)?)))
        .await
}
