//! The hook's requests, which end in time and leave a sleeping server alone.

use std::time::{Duration, Instant};

use anyhow::Result;
use foundation::hook::CONVERSATIONS_ROUTE;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::ledger::Ledger;
use crate::reply::Unreachable;
use crate::{Pairing, Server};

/// From the start of the process: when it ends whatever it is doing, when a request is given up, and when no more begin.
const TIME_LIMIT: Duration = Duration::from_millis(460);
const LAST_REPLY: Duration = Duration::from_millis(420);
const LAST_REQUEST: Duration = Duration::from_millis(220);
/// After a failure that made the user wait, and after one that came at once, as while the daemon restarts.
const LONG_PAUSE: Duration = Duration::from_secs(60);
const SHORT_PAUSE: Duration = Duration::from_secs(10);
const AT_ONCE: Duration = Duration::from_millis(100);

/// In a debug build, tests stretch those limits by the number that this variable holds.
pub const SLOWNESS_VARIABLE: &str = "ALEXANDRIA_HOOK_SLOWNESS";

fn stretched(limit: Duration) -> Duration {
    let slowness = std::env::var(SLOWNESS_VARIABLE).ok().filter(|_| cfg!(debug_assertions));
    limit * slowness.and_then(|number| number.parse().ok()).unwrap_or(1)
}

pub fn time_limit() -> Duration {
    stretched(TIME_LIMIT)
}

pub struct Calls<'a> {
    ledger: &'a Ledger,
    begun: Instant,
}

impl<'a> Calls<'a> {
    pub fn new(ledger: &'a Ledger, begun: Instant) -> Self {
        Self { ledger, begun }
    }

    /// Work on the laptop that goes on until then still leaves time for a request.
    pub fn end_of_reading(&self) -> Instant {
        self.begun + stretched(LAST_REQUEST) / 2
    }

    pub fn is_late(&self) -> bool {
        self.begun.elapsed() > stretched(LAST_REQUEST)
    }

    /// `None` when nothing was sent.
    pub fn ask<T: DeserializeOwned>(
        &self,
        pairing: &Pairing,
        route: &str,
        request: &impl Serialize,
    ) -> Result<Option<T>> {
        // Keeping a conversation waits for the index, as during an import. Recall does not, and must go on.
        let to_pause =
            if route == CONVERSATIONS_ROUTE { format!("{}{route}", pairing.url) } else { pairing.url.clone() };
        let is_paused = |url| self.ledger.is_paused(url, LONG_PAUSE);
        if self.is_late() || is_paused(&pairing.url)? || is_paused(&to_pause)? {
            return Ok(None);
        }
        let (asked, patience) = (Instant::now(), stretched(LAST_REPLY).saturating_sub(self.begun.elapsed()));
        let reply = Server::within(pairing.clone(), patience).ask(route, request);
        if reply.as_ref().is_err_and(|error| error.is::<Unreachable>()) {
            self.ledger.pause(&to_pause, if asked.elapsed() < AT_ONCE { SHORT_PAUSE } else { LONG_PAUSE })?;
        }
        reply.map(Some)
    }
}
