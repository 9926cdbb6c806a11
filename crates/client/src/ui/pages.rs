//! The pages. They serve one person, so they read and write files on the spot.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use askama::Template;
use axum::Form;
use axum::extract::{Query, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use serde::Deserialize;
use serde_json::Value;
use theme::{Language, render};

use super::form::{ApprovalsForm, ServerForm};
use super::state::{Preview, Typed, Ui};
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
    form: ApprovalsForm,
    problem: Option<String>,
}

#[derive(Template)]
#[template(path = "mcp_preview.html")]
struct PreviewPage<'a> {
    lang: Language,
    number: u64,
    file: String,
    diff: &'a [DiffLine],
    trusts_all: bool,
    /// The address of the form.
    back: Option<String>,
}

#[derive(Template)]
#[template(path = "mcp_problem.html")]
struct ProblemPage {
    lang: Language,
    problem: String,
}

fn respond(headers: &HeaderMap, page: impl FnOnce(Language) -> Result<Response>) -> Response {
    let lang = Language::of(headers);
    let problem = |error| render(&ProblemPage { lang, problem: lang.cause(error) });
    page(lang).unwrap_or_else(|error| (StatusCode::CONFLICT, problem(error)).into_response())
}

fn preview(ui: &Ui, lang: Language, change: Change, typed: Option<Typed>) -> Response {
    let mut latest = ui.latest_preview.lock();
    let (number, file) = (latest.number + 1, change.path().display().to_string());
    let trusts_all = matches!(&typed, Some(Typed::Approvals(form)) if form.all);
    let back = typed.as_ref().map(|typed| match typed {
        Typed::Server(form) if form.exists => {
            format!("server?name={}", url::form_urlencoded::byte_serialize(form.name.as_bytes()).collect::<String>())
        }
        Typed::Server(_) => "server".into(),
        Typed::Approvals(_) => "approvals".into(),
    });
    let page = render(&PreviewPage { lang, number, file, diff: change.diff(), trusts_all, back });
    *latest = Preview { number, change: Some(change), typed };
    page
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Fields {
    name: Option<String>,
    saved: bool,
    number: u64,
    cancelled: bool,
}

pub async fn servers(State(ui): Shared, headers: HeaderMap, Query(asked): Query<Fields>) -> Response {
    if asked.cancelled {
        ui.latest_preview.lock().typed = None;
    }
    respond(&headers, |lang| {
        Ok(render(&ServersPage { lang, inventory: Inventory::take(&ui.laptop)?, saved: asked.saved }))
    })
}

pub async fn form(State(ui): Shared, headers: HeaderMap, Query(asked): Query<Fields>) -> Response {
    respond(&headers, |lang| {
        if let Some(Typed::Server(form)) = &ui.latest_preview.lock().typed
            && asked.name.as_ref() == form.exists.then_some(&form.name)
        {
            return Ok(render(&FormPage { lang, form: form.clone(), problem: None }));
        }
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

pub async fn preview_server(State(ui): Shared, headers: HeaderMap, Form(mut form): Form<ServerForm>) -> Response {
    let lang = Language::of(&headers);
    let planned = match form.exists {
        true => entry::edit(&ui.laptop, &form.name.clone(), |old| form.edit(old)),
        false => form.edit(&Value::Null).and_then(|edit| entry::add(&ui.laptop, form.name.trim(), &edit)),
    };
    match planned {
        Ok(change) => preview(&ui, lang, change, Some(Typed::Server(form))),
        Err(error) => {
            let page = FormPage { lang, form, problem: Some(lang.cause(error)) };
            (StatusCode::UNPROCESSABLE_ENTITY, render(&page)).into_response()
        }
    }
}

pub async fn preview_removal(State(ui): Shared, headers: HeaderMap, Form(asked): Form<Fields>) -> Response {
    respond(&headers, |lang| Ok(preview(&ui, lang, entry::remove(&ui.laptop, &asked.name.unwrap_or_default())?, None)))
}

pub async fn approvals(State(ui): Shared, headers: HeaderMap) -> Response {
    respond(&headers, |lang| {
        let form = match &ui.latest_preview.lock().typed {
            Some(Typed::Approvals(form)) => form.clone(),
            _ => ApprovalsForm::of(&Approvals::read(&ui.laptop.claude_settings()?)?),
        };
        Ok(render(&ApprovalsPage { lang, form, problem: None }))
    })
}

pub async fn preview_approvals(State(ui): Shared, headers: HeaderMap, Form(form): Form<ApprovalsForm>) -> Response {
    let lang = Language::of(&headers);
    match ui.laptop.claude_settings().and_then(|file| form.applied_to(Approvals::read(&file)?).plan(file)) {
        Ok(change) => preview(&ui, lang, change, Some(Typed::Approvals(form))),
        Err(error) => {
            let page = ApprovalsPage { lang, form, problem: Some(lang.cause(error)) };
            (StatusCode::UNPROCESSABLE_ENTITY, render(&page)).into_response()
        }
    }
}

/// A preview that comes a second time, after a double click, has been applied and says so.
pub async fn apply(State(ui): Shared, headers: HeaderMap, Form(asked): Form<Fields>) -> Response {
    respond(&headers, |_| {
        let mut latest = ui.latest_preview.lock();
        ensure!(latest.number == asked.number && asked.number > 0, "a later preview has replaced this one");
        if let Some(change) = &latest.change {
            change.apply(&ui.laptop.backups())?;
        }
        (latest.change, latest.typed) = (None, None);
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
