//! Keys, the password and people.

use anyhow::{Result, bail, ensure};
use askama::Template;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Form};
use foundation::access::{OWNER, Scope};
use foundation::clock::now;
use foundation::paths::DocPath;
use index::documents::{MissingFolder, missing_folders, top_folders};
use library::accounts::{
    Denial, INVITATION_DAYS, Key, NameTaken, NewKey, NewUser, NoSuchKey, PASSWORD_LENGTHS, User, parse_lifetime,
};
use serde::Deserialize;
use theme::{Language, render};

use super::links;
use super::problems::Problem;
use super::sign_in::check_repeated;
use super::visit::Visit;
use crate::lanes::Lane;

/// The fields of every form on the page; each sends its own.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Fields {
    name: String,
    /// The handle of the key to revoke.
    key: String,
    scope: Option<Scope>,
    expires: String,
    email: String,
    admin: bool,
    /// One on each line.
    folders: String,
    read_folders: String,
    current: String,
    password: String,
    again: String,
}

/// What the page says at its top. A secret is in this one response and nowhere else.
enum Outcome {
    Nothing,
    Done(&'static str),
    Failed(String),
    Key(Connection),
    Invitation(String),
    /// A person's access is changed. It holds the names of their keys that have a limit of their own.
    AccessChanged(Vec<String>),
}

/// How to connect with a new key.
struct Connection {
    key: String,
    /// For the address in the browser.
    command: String,
    /// One of the addresses shows a certificate from the private CA.
    needs_authority: bool,
    /// For another machine, when the browser's address is good on this one only.
    remote_command: Option<String>,
}

#[derive(Template)]
#[template(path = "settings.html")]
struct SettingsPage<'a> {
    lang: Language,
    visit: &'a Visit,
    outcome: Outcome,
    /// The folders of the limit that was just set which do not exist.
    missing: Vec<MissingFolder>,
    /// What was typed, to show again after a failure.
    typed: &'a Fields,
    keys: Vec<Key>,
    people: Vec<User>,
    example_folder: String,
    private_authority: bool,
}

impl Fields {
    fn folders(&self) -> Result<Vec<DocPath>> {
        one_on_each_line(&self.folders)
    }
}

fn one_on_each_line(folders: &str) -> Result<Vec<DocPath>> {
    folders.lines().map(str::trim).filter(|line| !line.is_empty()).map(DocPath::parse).collect()
}

/// What a person pastes to connect Claude Code to the server at `origin`.
pub fn claude_code_command(origin: &str, key: &str) -> Result<String> {
    let url = shlex::try_quote(&format!("{origin}/mcp"))?.into_owned();
    Ok(format!(
        "claude mcp add --transport http --scope user alexandria {url} --header \"Authorization: Bearer {key}\""
    ))
}

impl Connection {
    fn new(visit: &Visit, key: String) -> Result<Self> {
        let command = |origin: &str| claude_code_command(origin, &key);
        let (client, tls) = (&visit.client, crate::tls::status_for_a_link(visit.library()));
        let remote = tls.remote_url().filter(|_| !client.secure);
        // Tailscale's certificate covers the best address alone.
        let public_origin = tls.urls.first().filter(|_| !tls.needs_ca);
        let is_private = |origin: &str| {
            tls.source != "files" && public_origin.into_iter().chain(&tls.proxy_url).all(|public| public != origin)
        };
        let direct = client.secure && !client.proxied;
        Ok(Self {
            command: command(&client.origin())?,
            needs_authority: (direct && is_private(&client.origin())) || remote.is_some_and(is_private),
            remote_command: remote.map(command).transpose()?,
            key,
        })
    }
}

fn joined(folders: &Option<Vec<DocPath>>, separator: &str) -> String {
    folders.iter().flatten().map(DocPath::as_str).collect::<Vec<_>>().join(separator)
}

fn has_expired(key: &Key) -> bool {
    key.expires.is_some_and(|expires| expires <= now())
}

/// Its own limit lies outside its user's folders.
fn sees_nothing(key: &Key) -> bool {
    key.folders.as_ref().is_some_and(Vec::is_empty)
}

fn scope_label(lang: &Language, scope: &Scope) -> &'static str {
    match scope {
        Scope::Read => lang.t("Read", "Lecture"),
        Scope::Write => lang.t("Write", "Écriture"),
        Scope::Admin => "Admin",
    }
}

/// Does `work`, then shows the page with what came of it.
async fn page(
    visit: Visit,
    typed: Fields,
    work: impl FnOnce(&Visit, &Fields) -> Result<Outcome> + Send + 'static,
) -> Response {
    visit
        .answer(move |visit| {
            let (library, access, lang) = (visit.library(), &visit.access, visit.lang);
            let mut missing = Vec::new();
            let (status, outcome, typed) = match work(visit, &typed) {
                Ok(outcome) => {
                    let named = [typed.folders()?, one_on_each_line(&typed.read_folders)?].concat();
                    missing = missing_folders(library.index.corpus(), access, &named);
                    (StatusCode::OK, outcome, Fields::default())
                }
                Err(error) => {
                    let (status, message) = visit.refusal(error)?;
                    (status, Outcome::Failed(message), typed)
                }
            };
            let example = top_folders(&library.index.view(access)?).into_iter().next();
            let page = SettingsPage {
                lang,
                visit,
                outcome,
                missing,
                typed: &typed,
                keys: library.accounts.keys(access)?,
                people: if visit.is_admin() { library.accounts.users(access)? } else { Vec::new() },
                example_folder: example.map_or("clients/acme".into(), |folder| folder.name),
                private_authority: library.tls.read().source != "files",
            };
            Ok((status, render(&page)))
        })
        .await
}

pub async fn show(Extension(visit): Extension<Visit>) -> Response {
    page(visit, Fields::default(), |_, _| Ok(Outcome::Nothing)).await
}

pub async fn authority(Extension(visit): Extension<Visit>) -> Response {
    let headers = [
        (header::CONTENT_TYPE, "application/x-pem-file"),
        (header::CONTENT_DISPOSITION, "attachment; filename=\"alexandria-ca.pem\""),
    ];
    visit
        .answer(|visit| {
            Ok((headers, std::fs::read(crate::tls::ca_file(&visit.library().settings.data_dir))?).into_response())
        })
        .await
}

pub async fn create_key(Extension(visit): Extension<Visit>, Form(fields): Form<Fields>) -> Response {
    page(visit, fields, |visit, fields| {
        let key = NewKey {
            scope: fields.scope.unwrap_or(Scope::Write),
            folders: fields.folders()?,
            read_folders: one_on_each_line(&fields.read_folders)?,
            lifetime_s: (!fields.expires.is_empty()).then(|| parse_lifetime(&fields.expires)).transpose()?,
            ..NewKey::named(fields.name.trim())
        };
        let english = "A key with no folder limit reads everything. To share folders with it, limit it first.";
        let french = "Une clé sans limite de dossiers lit tout. Pour lui partager des dossiers, limitez-la d’abord.";
        ensure!(
            key.read_folders.is_empty() || !key.folders.is_empty(),
            Problem(StatusCode::BAD_REQUEST, visit.lang.t(english, french))
        );
        match visit.library().accounts.create_key(&visit.access, &key) {
            Err(error) if error.is::<NameTaken>() => {
                let message = visit.lang.t("You have a key of this name already.", "Vous avez déjà une clé de ce nom.");
                bail!(Problem(StatusCode::CONFLICT, message))
            }
            created => Ok(Outcome::Key(Connection::new(visit, created?.reveal())?)),
        }
    })
    .await
}

pub async fn revoke_key(Extension(visit): Extension<Visit>, Form(fields): Form<Fields>) -> Response {
    page(visit, Fields::default(), move |visit, _| {
        match visit.library().accounts.revoke_key(&visit.access, &fields.key) {
            Err(error) if error.is::<NoSuchKey>() => {
                let english = "There is no such key. It may have been revoked already.";
                let french = "Cette clé n’existe pas. Elle est peut-être déjà révoquée.";
                bail!(Problem(StatusCode::BAD_REQUEST, visit.lang.t(english, french)))
            }
            revoked => revoked.map(|()| Outcome::Done(visit.lang.t("The key is revoked.", "La clé est révoquée."))),
        }
    })
    .await
}

pub async fn change_password(Extension(visit): Extension<Visit>, Form(fields): Form<Fields>) -> Response {
    let Visit { access, session, client, lang, .. } = visit.clone();
    let changed = visit.site.run(Lane::Passwords, move |library| {
        check_repeated(lang, &fields.password, &fields.again)?;
        library.accounts.change_password(&access, &session, &fields.current, &fields.password, client.address)
    });
    let changed = changed.await;
    page(visit, Fields::default(), move |_, _| {
        if let Some(Denial::WrongPassword) = changed.as_ref().err().and_then(|error| error.downcast_ref()) {
            bail!(Problem(
                StatusCode::FORBIDDEN,
                lang.t("The current password is wrong.", "Le mot de passe actuel est incorrect.")
            ));
        }
        let english = "Your password is changed, and your other browsers are signed out.";
        changed.map(|()| {
            Outcome::Done(lang.t(english, "Votre mot de passe est changé, et vos autres navigateurs sont déconnectés."))
        })
    })
    .await
}

fn require_admin(visit: &Visit) -> Result<()> {
    let message = visit.lang.t("Only an administrator manages people.", "Seul un administrateur gère les personnes.");
    ensure!(visit.is_admin(), Problem(StatusCode::FORBIDDEN, message));
    Ok(())
}

fn invite(visit: &Visit, email: &str) -> Result<Outcome> {
    let token = visit.library().accounts.invite(&visit.access, email)?.reveal();
    // An address that is good on this machine only is of no use to someone else.
    let tls = crate::tls::status_for_a_link(visit.library());
    let remote = tls.remote_url().filter(|_| !visit.client.secure).map(str::to_owned);
    Ok(Outcome::Invitation(format!("{}/invite/{token}", remote.unwrap_or_else(|| visit.client.origin()))))
}

pub async fn add_person(Extension(visit): Extension<Visit>, Form(fields): Form<Fields>) -> Response {
    page(visit, fields, |visit, fields| {
        require_admin(visit)?;
        let taken = visit.lang.t("This person is here already.", "Cette personne existe déjà.");
        ensure!(!visit.library().accounts.has_user(&fields.email)?, Problem(StatusCode::CONFLICT, taken));
        let user =
            NewUser { email: fields.email.clone(), admin: fields.admin, folders: fields.folders()?, password: None };
        visit.library().accounts.add_user(&visit.access, &user)?;
        invite(visit, &fields.email)
    })
    .await
}

pub async fn invite_person(Extension(visit): Extension<Visit>, Form(fields): Form<Fields>) -> Response {
    page(visit, Fields::default(), move |visit, _| require_admin(visit).and_then(|()| invite(visit, &fields.email)))
        .await
}

pub async fn limit_person(Extension(visit): Extension<Visit>, Form(fields): Form<Fields>) -> Response {
    let typed = Fields { folders: fields.folders.clone(), ..Fields::default() };
    page(visit, typed, move |visit, _| {
        require_admin(visit)?;
        let accounts = &visit.library().accounts;
        let person = accounts.limit_user(&visit.access, &fields.email, fields.admin, &fields.folders()?)?;
        let mut keys = accounts.keys(&visit.access)?;
        keys.retain(|key| key.user == person.email && key.has_own_limit);
        Ok(Outcome::AccessChanged(keys.into_iter().map(|key| key.name).collect()))
    })
    .await
}

pub async fn remove_person(Extension(visit): Extension<Visit>, Form(fields): Form<Fields>) -> Response {
    page(visit, Fields::default(), move |visit, _| {
        require_admin(visit)?;
        visit.library().accounts.remove_user(&visit.access, &fields.email)?;
        Ok(Outcome::Done(
            visit
                .lang
                .t("They are removed, and their keys revoked.", "Cette personne est retirée, et ses clés révoquées."),
        ))
    })
    .await
}
