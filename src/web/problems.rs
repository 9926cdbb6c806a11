//! How a failure is shown, in the reader's language.

use askama::Template;
use axum::Extension;
use axum::body::to_bytes;
use axum::extract::Request;
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use foundation::refusal::{Kind, Refusal};
use library::accounts::{Denial, PASSWORD_LENGTHS};
use library::todos;
use theme::{Language, render};

/// A failure that is worded in the reader's language already.
#[derive(Debug, thiserror::Error)]
#[error("{1}")]
pub struct Problem(pub StatusCode, pub &'static str);

/// Marks a reply in plain text that is for the reader as it is.
#[derive(Clone, Copy)]
struct Worded;

#[derive(Template)]
#[template(path = "problem.html")]
struct ProblemPage<'a> {
    lang: Language,
    missing: bool,
    message: &'a str,
}

pub fn is_from_script(request: &HeaderMap) -> bool {
    let accepts = request.get("accept");
    request.contains_key("x-requested-with") || accepts.is_some_and(|kind| kind == "text/event-stream")
}

pub fn problem(lang: Language, scripted: bool, status: StatusCode, message: &str) -> Response {
    if scripted {
        return (status, Extension(Worded), message.to_owned()).into_response();
    }
    (status, render(&ProblemPage { lang, missing: status == StatusCode::NOT_FOUND, message })).into_response()
}

/// For a browser that asks for an address with no page.
pub fn no_such_page(request: &HeaderMap) -> Option<Response> {
    let lang = Language::of(request);
    let message = lang.t("There is no page at this address.", "Il n’y a pas de page à cette adresse.");
    let from_browser = request.get("accept")?.as_bytes().starts_with(b"text/html");
    from_browser.then(|| problem(lang, false, StatusCode::NOT_FOUND, message))
}

/// Replaces what the parsers of addresses and forms say, which is `Failed to …: field: cause`.
pub async fn explain_unreadable(request: Request, next: Next) -> Response {
    const UNREADABLE: [StatusCode; 3] =
        [StatusCode::BAD_REQUEST, StatusCode::UNSUPPORTED_MEDIA_TYPE, StatusCode::UNPROCESSABLE_ENTITY];
    let (lang, scripted) = (Language::of(request.headers()), is_from_script(request.headers()));
    let what = match request.method().is_safe() {
        true => lang.t("This address is not valid.", "Cette adresse n’est pas valide."),
        false => lang.t("This form is not valid.", "Ce formulaire n’est pas valide."),
    };
    let response = next.run(request).await;
    let is_plain =
        response.headers().get(header::CONTENT_TYPE).is_some_and(|kind| kind.as_bytes().starts_with(b"text/plain"));
    if !UNREADABLE.contains(&response.status()) || !is_plain || response.extensions().get::<Worded>().is_some() {
        return response;
    }
    let said = to_bytes(response.into_body(), usize::MAX).await.unwrap_or_default();
    let message = match String::from_utf8_lossy(&said).split(": ").collect::<Vec<_>>()[..] {
        [_, field, _, ..] => format!(
            "{what} {} {field}",
            lang.t("The wrong value is that of:", "La valeur incorrecte est celle de\u{a0}:")
        ),
        _ => what.into(),
    };
    problem(lang, scripted, StatusCode::BAD_REQUEST, &message)
}

pub fn explain(lang: Language, error: &anyhow::Error) -> (StatusCode, String) {
    if let Some(Problem(status, message)) = error.downcast_ref() {
        return (*status, (*message).into());
    }
    if error.is::<todos::NotFound>() {
        return (StatusCode::NOT_FOUND, lang.t("This todo was not found.", "Cette tâche est introuvable.").into());
    }
    if error.is::<todos::Unlinkable>() {
        let english = "No single document has this name. Give the note’s whole path.";
        return (
            StatusCode::BAD_REQUEST,
            lang.t(english, "Ce nom ne désigne pas un document précis. Donnez le chemin complet de la note.").into(),
        );
    }
    match error.downcast_ref() {
        Some(Denial::WrongPassword) => {
            (StatusCode::UNAUTHORIZED, lang.t("Wrong email or password.", "Adresse ou mot de passe incorrect.").into())
        }
        Some(Denial::Wait(seconds)) => {
            let start = lang.t("Too many attempts. Try again in", "Trop de tentatives. Réessayez dans");
            (StatusCode::TOO_MANY_REQUESTS, format!("{start} {}.", lang.count(*seconds as usize, "second", "seconde")))
        }
        Some(Denial::PasswordLength) => {
            let (least, most) = PASSWORD_LENGTHS.into_inner();
            let english = format!("A password is {least} to {most} characters long.");
            (
                StatusCode::BAD_REQUEST,
                lang.t(&english, &format!("Un mot de passe compte de {least} à {most} caractères.")).into(),
            )
        }
        Some(Denial::StaleInvitation) => {
            let english = "This link was used, replaced or has expired. Ask for another.";
            (
                StatusCode::NOT_FOUND,
                lang.t(english, "Ce lien a servi, a été remplacé ou a expiré. Demandez-en un autre.").into(),
            )
        }
        None => (status_of(error), format!("{} {}", lang.t("That failed:", "Échec\u{a0}:"), lang.cause(error))),
    }
}

/// Whatever the core did not refuse is our own failure.
fn status_of(error: &anyhow::Error) -> StatusCode {
    match error.downcast_ref::<Refusal>().map(|refusal| refusal.kind) {
        Some(Kind::Invalid | Kind::Forbidden | Kind::Conflict) => StatusCode::BAD_REQUEST,
        Some(Kind::NotFound) => StatusCode::NOT_FOUND,
        Some(Kind::Unavailable) => StatusCode::SERVICE_UNAVAILABLE,
        None => StatusCode::INTERNAL_SERVER_ERROR,
    }
}

#[cfg(test)]
mod tests {
    use foundation::paths::DocPath;

    use super::*;

    #[test]
    fn a_failing_disk_is_our_fault_and_a_bad_path_the_callers() {
        let disk = anyhow::Error::from(std::io::Error::from_raw_os_error(5)).context("a.md is unchanged");
        assert_eq!(status_of(&disk), StatusCode::INTERNAL_SERVER_ERROR);
        assert_eq!(status_of(&DocPath::parse("../a.md").unwrap_err()), StatusCode::BAD_REQUEST);
    }
}
