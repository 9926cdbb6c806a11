//! Tells an open board that its todos changed. The board then asks for them, so a missed event loses nothing.

use std::convert::Infallible;
use std::time::Duration;

use axum::Extension;
use axum::response::sse::{Event, Sse};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use tokio::sync::watch::Receiver;
use tokio::time::{Instant, sleep_until};

use super::visit::Visit;
use crate::lanes::Lane;

/// Keeps proxies from closing the stream, finds dead peers, and notices a session that has expired.
const HEARTBEAT: Duration = Duration::from_secs(20);
/// How soon a browser opens the stream again.
const RECONNECT: Duration = Duration::from_millis(500);

struct Watcher {
    visit: Visit,
    todos: Receiver<()>,
    sessions: Receiver<()>,
}

impl Watcher {
    /// `None` once the session or the daemon ends.
    async fn next(&mut self) -> Option<Event> {
        let heartbeat = Instant::now() + HEARTBEAT;
        loop {
            let event = tokio::select! {
                changed = self.todos.changed() => {
                    changed.ok()?;
                    Some(Event::default().data("changed"))
                }
                ended = self.sessions.changed() => {
                    ended.ok()?;
                    None
                }
                () = sleep_until(heartbeat) => Some(Event::default().event("alive").data("alive")),
            };
            let session = self.visit.session.clone();
            let access = self.visit.site.run(Lane::Door, move |library| library.accounts.resume(&session)).await;
            if !matches!(access, Ok(Some(_))) {
                return None;
            }
            if event.is_some() {
                return event;
            }
        }
    }
}

pub async fn stream(Extension(visit): Extension<Visit>) -> Response {
    let (todos, mut sessions) = (visit.library().watch_todos(&visit.access), visit.library().accounts.watch_sessions());
    // The session may have ended since it was checked.
    sessions.mark_changed();
    let changes =
        stream::unfold(Watcher { visit, todos, sessions }, async |mut watcher| Some((watcher.next().await?, watcher)));
    // The first event makes a board catch up with whatever it missed.
    let first = Event::default().retry(RECONNECT).data("changed");
    Sse::new(stream::iter([first]).chain(changes).map(Ok::<_, Infallible>)).into_response()
}
