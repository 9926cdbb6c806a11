//! The status page. It lives at `/system`, since `/status` is the JSON for keys.

use askama::Template;
use axum::Extension;
use axum::response::Response;
use foundation::health::{IndexState, SemanticState, Status};
use theme::{Language, render};

use super::links;
use super::traffic::Minute;
use super::visit::Visit;

struct Chart {
    minutes: Vec<Minute>,
    peak: usize,
    requests: usize,
    failures: usize,
}

#[derive(Template)]
#[template(path = "figures.html")]
struct Figures {
    lang: Language,
    status: Status,
    chart: Option<Chart>,
}

#[derive(Template)]
#[template(path = "status.html")]
struct StatusPage<'a> {
    lang: Language,
    visit: &'a Visit,
    figures: Figures,
}

impl Chart {
    fn new(minutes: Vec<Minute>) -> Self {
        Self {
            peak: minutes.iter().map(|minute| minute.requests).max().unwrap_or(0),
            requests: minutes.iter().map(|minute| minute.requests).sum(),
            failures: minutes.iter().map(|minute| minute.failures).sum(),
            minutes,
        }
    }

    /// Out of 100.
    fn height(&self, count: &usize) -> usize {
        (count * 100).div_ceil(self.peak.max(1))
    }
}

impl Figures {
    fn read(visit: &Visit) -> Self {
        // As with `/metrics`, the counts cover every folder.
        let chart = visit.access.folders().is_none().then(|| Chart::new(visit.site.traffic.last_hour()));
        Self { lang: visit.lang, status: visit.library().status(&visit.access), chart }
    }

    fn uptime(&self) -> String {
        let minutes = self.status.uptime_s as usize / 60;
        let hours = minutes / 60;
        let days = hours / 24;
        if days >= 2 {
            self.lang.count(days, "day", "jour")
        } else if hours >= 2 {
            self.lang.count(hours, "hour", "heure")
        } else {
            self.lang.count(minutes.max(1), "minute", "minute")
        }
    }

    /// A badge's class and text.
    fn index_state(&self) -> (&str, &str) {
        match self.status.index.state {
            IndexState::Ready => ("good", self.lang.t("Up to date", "À jour")),
            IndexState::Indexing => ("accent", self.lang.t("Indexing", "Indexation")),
            IndexState::Stalled => ("bad", self.lang.t("Stalled", "Bloqué")),
        }
    }

    fn semantic_state(&self) -> (&str, &str) {
        match self.status.semantic.state {
            SemanticState::Off => ("", self.lang.t("Off", "Désactivée")),
            SemanticState::Loading => ("accent", self.lang.t("Loading", "Chargement")),
            SemanticState::Embedding => ("accent", self.lang.t("Embedding", "En cours")),
            SemanticState::Ready => ("good", self.lang.t("Ready", "Prête")),
            SemanticState::Unavailable => ("warn", self.lang.t("Unavailable", "Indisponible")),
        }
    }

    fn embedded_percent(&self) -> usize {
        self.status.semantic.embedded * 100 / self.status.semantic.total.max(1)
    }
}

pub async fn show(Extension(visit): Extension<Visit>) -> Response {
    visit.answer(|visit| Ok(render(&StatusPage { lang: visit.lang, visit, figures: Figures::read(visit) }))).await
}

pub async fn figures(Extension(visit): Extension<Visit>) -> Response {
    visit.answer(|visit| Ok(render(&Figures::read(visit)))).await
}
