//! The pages. They serve one person, so they read and write files on the spot.

use std::sync::Arc;

use anyhow::{Context, Result};
use askama::Template;
use axum::Form;
use axum::extract::{Query, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use serde::Deserialize;
use serde_json::Value;
use theme::{Language, render};

use super::form::{ServerForm, lines};
use super::state::{Preview, Ui};
use crate::approvals::{Approvals, WARNING};
use crate::config::{Change, DiffLine, LineKind};
use crate::entry::{self, SERVERS, TRANSPORTS};
use crate::inventory::{Declared, Inventory, Origin, Scope};

type Shared = State<Arc<Ui>>;

#[derive(Template)]
#[template(path = "mcp_servers.html")]
struct ServersPage {
    lang: Language,
    inventory: Inventory,
    saved: bool,
}

impl ServersPage {
    /// Each origin that has servers, with its title and a word about it.
    fn groups(&self) -> Vec<(&'static str, &'static str, Vec<&Declared>)> {
        let t = |english, french| self.lang.t(english, french);
        let groups = [
            (Origin::Global, t("Global", "Globaux"), t("For every folder.", "Pour tous les dossiers.")),
            (
                Origin::Project,
                t("Projects", "Projets"),
                t("For one folder each. Read-only.", "Chacun pour un dossier. Lecture seule."),
            ),
            (Origin::ClaudeAi, "claude.ai", t("Connected through your account.", "Connectés par votre compte.")),
            (
                Origin::Settings,
                t("Ignored", "Ignorés"),
                t(
                    "Claude Code reads no servers in settings.json.",
                    "Claude Code ne lit aucun serveur dans settings.json.",
                ),
            ),
        ];
        let of = |origin| self.inventory.servers.iter().filter(|server| server.origin == origin).collect::<Vec<_>>();
        let groups = groups.into_iter().map(|(origin, title, about)| (title, about, of(origin)));
        groups.filter(|(.., servers)| !servers.is_empty()).collect()
    }
}

#[derive(Template)]
#[template(path = "mcp_form.html")]
struct FormPage {
    lang: Language,
    form: ServerForm,
    problem: Option<String>,
}

#[derive(Template)]
#[template(path = "mcp_approvals.html")]
struct ApprovalsPage {
    lang: Language,
    approvals: Approvals,
}

#[derive(Template)]
#[template(path = "mcp_preview.html")]
struct PreviewPage<'a> {
    lang: Language,
    number: u64,
    file: String,
    diff: &'a [DiffLine],
    trusts_all: bool,
}

#[derive(Template)]
#[template(path = "mcp_problem.html")]
struct ProblemPage {
    lang: Language,
    problem: String,
}

fn respond(headers: &HeaderMap, page: impl FnOnce(Language) -> Result<Response>) -> Response {
    let lang = Language::of(headers);
    let problem = |error| render(&ProblemPage { lang, problem: format!("{error:#}") });
    page(lang).unwrap_or_else(|error| (StatusCode::CONFLICT, problem(error)).into_response())
}

fn preview(ui: &Ui, lang: Language, change: Change, trusts_all: bool) -> Response {
    let mut latest = ui.latest_preview.lock();
    let (number, file) = (latest.number + 1, change.path().display().to_string());
    let page = render(&PreviewPage { lang, number, file, diff: change.diff(), trusts_all });
    *latest = Preview { number, change: Some(change) };
    page
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Fields {
    name: Option<String>,
    saved: bool,
    number: u64,
    all: bool,
    enabled: String,
    disabled: String,
}

pub async fn servers(State(ui): Shared, headers: HeaderMap, Query(asked): Query<Fields>) -> Response {
    respond(&headers, |lang| {
        Ok(render(&ServersPage { lang, inventory: Inventory::take(&ui.laptop)?, saved: asked.saved }))
    })
}

pub async fn form(State(ui): Shared, headers: HeaderMap, Query(asked): Query<Fields>) -> Response {
    respond(&headers, |lang| {
        let form = match &asked.name {
            Some(name) => {
                let entry = ui.laptop.claude_json()?.get(&[SERVERS, name])?;
                ServerForm::of(name, &entry.with_context(|| entry::not_global(name))?)
            }
            None => ServerForm::default(),
        };
        Ok(render(&FormPage { lang, form, problem: None }))
    })
}

pub async fn preview_server(State(ui): Shared, headers: HeaderMap, Form(form): Form<ServerForm>) -> Response {
    let lang = Language::of(&headers);
    let planned = match form.exists {
        true => entry::edit(&ui.laptop, &form.name, |old| form.edit(old)),
        false => form.edit(&Value::Null).and_then(|edit| entry::add(&ui.laptop, form.name.trim(), &edit)),
    };
    match planned {
        Ok(change) => preview(&ui, lang, change, false),
        Err(error) => {
            let page = FormPage { lang, form, problem: Some(format!("{error:#}")) };
            (StatusCode::UNPROCESSABLE_ENTITY, render(&page)).into_response()
        }
    }
}

pub async fn preview_removal(State(ui): Shared, headers: HeaderMap, Form(asked): Form<Fields>) -> Response {
    respond(&headers, |lang| Ok(preview(&ui, lang, entry::remove(&ui.laptop, &asked.name.unwrap_or_default())?, false)))
}

pub async fn approvals(State(ui): Shared, headers: HeaderMap) -> Response {
    respond(&headers, |lang| {
        Ok(render(&ApprovalsPage { lang, approvals: Approvals::read(&ui.laptop.claude_settings()?)? }))
    })
}

pub async fn preview_approvals(State(ui): Shared, headers: HeaderMap, Form(asked): Form<Fields>) -> Response {
    let approvals = Approvals { all: asked.all, enabled: lines(&asked.enabled), disabled: lines(&asked.disabled) };
    respond(&headers, |lang| Ok(preview(&ui, lang, approvals.plan(ui.laptop.claude_settings()?)?, asked.all)))
}

pub async fn apply(State(ui): Shared, headers: HeaderMap, Form(asked): Form<Fields>) -> Response {
    respond(&headers, |_| {
        let mut latest = ui.latest_preview.lock();
        let is_latest = latest.number == asked.number;
        let change =
            latest.change.take_if(|_| is_latest).context("this preview was applied, or a later one replaced it")?;
        change.apply(&ui.laptop.backups())?;
        Ok(Redirect::to("servers?saved=true").into_response())
    })
}

fn warning(lang: &Language) -> &'static str {
    lang.t(
        WARNING,
        "Claude Code lancera sans rien demander les commandes du fichier .mcp.json de tout dossier que vous ouvrez, \
         même un dépôt tout juste cloné auquel vous ne vous fiez pas.",
    )
}
