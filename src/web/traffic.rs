//! The last hour's requests, counted by minute in memory, for the status page's chart.

use axum::http::StatusCode;
use foundation::clock::now;
use parking_lot::Mutex;

const MINUTES: usize = 60;
/// What pages and monitors ask for by themselves would drown the rest.
const UNCOUNTED: [&str; 9] = [
    "/healthz",
    "/metrics",
    "/assets/{name}",
    "/theme/{name}",
    "/board/events",
    "/board/columns",
    "/system/figures",
    "/suggestions",
    "/preview",
];

#[derive(Clone, Copy, Default)]
pub struct Minute {
    /// Since 1970.
    number: usize,
    pub requests: usize,
    /// Those of them that were refused or failed.
    pub failures: usize,
}

pub struct Traffic(Mutex<[Minute; MINUTES]>);

impl Default for Traffic {
    fn default() -> Self {
        Self(Mutex::new([Minute::default(); MINUTES]))
    }
}

fn this_minute() -> usize {
    (now().as_second() / 60).max(MINUTES as i64) as usize
}

impl Traffic {
    /// `route` is the pattern that matched.
    pub fn count(&self, route: &str, status: StatusCode) {
        if UNCOUNTED.contains(&route) {
            return;
        }
        let number = this_minute();
        let minute = &mut self.0.lock()[number % MINUTES];
        if minute.number != number {
            *minute = Minute { number, ..Minute::default() };
        }
        minute.requests += 1;
        // MCP clients try GET, and carry on after its 405.
        if status >= StatusCode::BAD_REQUEST && status != StatusCode::METHOD_NOT_ALLOWED {
            minute.failures += 1;
        }
    }

    /// Oldest first.
    pub(super) fn last_hour(&self) -> Vec<Minute> {
        let (minutes, last) = (self.0.lock(), this_minute());
        let at = |number: usize| Some(minutes[number % MINUTES]).filter(|minute| minute.number == number);
        (last + 1 - MINUTES..=last).map(|number| at(number).unwrap_or_default()).collect()
    }
}
