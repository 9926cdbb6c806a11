//! The project's docs, built into the binary. The `?` key shows them beside the current screen.

use askama::Template;
use axum::extract::Path;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};

use super::language::Language;
use super::markdown::{self, Reference, Target};
use super::page::render;

/// Each page's name under `docs/`, and its text.
const PAGES: &[(&str, &str)] = &[
    ("web", include_str!("../../../docs/web.md")),
    ("search", include_str!("../../../docs/search.md")),
    ("corpus", include_str!("../../../docs/corpus.md")),
    ("clients", include_str!("../../../docs/clients.md")),
    ("memory", include_str!("../../../docs/memory.md")),
    ("tools", include_str!("../../../docs/tools.md")),
    ("security", include_str!("../../../docs/security.md")),
    ("configuration", include_str!("../../../docs/configuration.md")),
    ("operations", include_str!("../../../docs/operations.md")),
    ("install", include_str!("../../../docs/install.md")),
    ("benchmarks", include_str!("../../../docs/benchmarks.md")),
    ("architecture", include_str!("../../../docs/architecture.md")),
];

#[derive(Template)]
#[template(path = "manual.html")]
struct ManualPage<'a> {
    lang: Language,
    name: &'a str,
    title: &'a str,
    /// Each page's name and title.
    pages: Vec<(&'a str, &'a str)>,
    html: String,
}

fn title(text: &str) -> &str {
    text.lines().next().unwrap_or_default().trim_start_matches("# ")
}

fn follow(reference: &Reference) -> Option<Target> {
    let name = reference.destination.split('#').next()?.strip_suffix(".md")?;
    PAGES.iter().find(|(own, _)| *own == name).map(|_| Target::Page(format!("/manual/{name}")))
}

pub async fn show(Path(name): Path<String>, request: HeaderMap) -> Response {
    let Some((name, text)) = PAGES.iter().find(|(own, _)| *own == name) else {
        let message = Language::of(&request).t("The manual has no such page.", "Le manuel n’a pas cette page.");
        return (StatusCode::NOT_FOUND, message).into_response();
    };
    let pages = PAGES.iter().map(|(name, text)| (*name, title(text))).collect();
    let html = markdown::render(text, markdown::Options::default(), follow).html;
    render(&ManualPage { lang: Language::of(&request), name, title: title(text), pages, html })
}
