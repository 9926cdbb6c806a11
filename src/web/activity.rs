//! Who searched, read or changed what; the searches that found nothing good; and what was deleted.

use askama::Template;
use axum::Extension;
use axum::extract::Query;
use axum::response::Response;
use foundation::paths::DocPath;
use jiff::Timestamp;
use library::activity::{ActivityFilter, BRIEF, CONVERSATION, Event, RECALL, SEARCH, WEAK_SEARCH};
use library::todos::Todo;
use serde::Deserialize;
use theme::{Language, render};

use super::links;
use super::visit::Visit;

const FIRST_SHOWN: usize = 100;
const MOST_SHOWN: usize = 3200;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct View {
    /// Empty, `misses` or `deleted`.
    tab: String,
    key: String,
    shown: usize,
}

#[derive(Template)]
#[template(path = "activity.html")]
struct ActivityPage<'a> {
    lang: Language,
    visit: &'a Visit,
    view: &'a View,
    events: Vec<Event>,
    notes: Vec<(DocPath, Timestamp)>,
    todos: Vec<Todo>,
    /// The address that shows more.
    more: Option<String>,
}

impl ActivityPage<'_> {
    /// The record holds only a todo's id. Its own user sees its title.
    fn todo_title(&self, event: &Event) -> String {
        let unnamed = match event.subject.as_str() {
            "" => self.lang.t("The board", "Le tableau"),
            _ => self.lang.t("A todo", "Une tâche"),
        };
        self.visit.library().todos().title(&self.visit.access, &event.subject).unwrap_or_else(|| unnamed.into())
    }
}

impl View {
    fn url(&self, tab: &str, key: &str) -> String {
        links::with_query("/activity", &[("tab", tab), ("key", key)])
    }
}

/// The actions of events and of revisions.
pub fn action_label<'a>(lang: &Language, action: &'a str) -> &'a str {
    match action {
        SEARCH => lang.t("Searched", "Recherche"),
        WEAK_SEARCH => lang.t("No clear answer", "Sans réponse nette"),
        BRIEF => lang.t("Briefed", "Briefing"),
        RECALL => lang.t("Recalled", "Rappel"),
        CONVERSATION => lang.t("Conversation kept", "Conversation gardée"),
        library::uploads::UPLOADED => lang.t("Uploaded", "Dépôt"),
        "list" => lang.t("Listed", "Liste"),
        "read" => lang.t("Read", "Lecture"),
        "history" => lang.t("Read history", "Historique"),
        "created" => lang.t("Created", "Création"),
        "appended" => lang.t("Appended", "Ajout"),
        "replaced" => lang.t("Replaced", "Remplacement"),
        "edited" => lang.t("Edited", "Modification"),
        "deleted" => lang.t("Deleted", "Suppression"),
        "restored" => lang.t("Restored", "Restauration"),
        "relinked" => lang.t("Links mended", "Liens corrigés"),
        "moved" => lang.t("Moved", "Déplacement"),
        "moved away" => lang.t("Moved to", "Déplacée vers"),
        "moved here" => lang.t("Moved from", "Déplacée depuis"),
        "found" => lang.t("Saved in the folder", "Enregistrée dans le dossier"),
        "todos listed" => lang.t("Listed", "Liste"),
        "todo created" => lang.t("Todo added", "Tâche ajoutée"),
        "todo edited" => lang.t("Todo edited", "Tâche modifiée"),
        "todo moved" => lang.t("Todo moved", "Tâche déplacée"),
        "todo deleted" => lang.t("Todo deleted", "Tâche supprimée"),
        "todo restored" => lang.t("Todo restored", "Tâche restaurée"),
        other => other,
    }
}

/// The class of an action's badge.
fn tone(action: &str) -> &'static str {
    match action {
        SEARCH | WEAK_SEARCH | BRIEF | RECALL | "list" | "read" | "history" | "todos listed" => "",
        "deleted" | "todo deleted" => "bad",
        _ => "accent",
    }
}

/// Where an event's subject leads: to the note that was read, or the history of the one that was changed.
fn subject_url(event: &Event) -> Option<String> {
    let path = event.paths.last().filter(|_| !event.is_search() && !event.is_push() && event.action != "list")?;
    Some(if ["read", CONVERSATION].contains(&event.action.as_str()) {
        links::reader(path)
    } else {
        links::history(path)
    })
}

pub async fn show(Extension(visit): Extension<Visit>, Query(view): Query<View>) -> Response {
    visit
        .answer(move |visit| {
            let (library, access, shown) = (visit.library(), &visit.access, view.shown.clamp(FIRST_SHOWN, MOST_SHOWN));
            let (mut events, mut notes, mut todos) = (Vec::new(), Vec::new(), Vec::new());
            if view.tab == "deleted" {
                (notes, todos) = (library.notes().deleted(access)?, library.todos().deleted(access, shown)?);
                notes.truncate(shown);
            } else {
                let key = Some(view.key.clone()).filter(|key| !key.is_empty());
                events = library
                    .activity
                    .list(access, &ActivityFilter { key, misses: view.tab == "misses", limit: shown as u32 })?;
            }
            let full = [events.len(), notes.len(), todos.len()].contains(&shown) && shown < MOST_SHOWN;
            let query = [("tab", view.tab.as_str()), ("key", &view.key), ("shown", &(shown * 2).to_string())];
            let more = full.then(|| format!("{}#row-{shown}", links::with_query("/activity", &query)));
            Ok(render(&ActivityPage { lang: visit.lang, visit, view: &view, events, notes, todos, more }))
        })
        .await
}
