//! What the pages keep between requests.

use parking_lot::Mutex;

use super::form::{ApprovalsForm, ServerForm};
use crate::Laptop;
use crate::config::Change;

pub struct Ui {
    pub laptop: Laptop,
    /// `127.0.0.1:PORT`
    pub host: String,
    /// The hash of the link's token, until it is used.
    pub token: Mutex<Option<[u8; 32]>>,
    /// Browsers send a cookie to every port of a host, so ours is tied to a path that others cannot guess.
    pub base: String,
    pub cookie: String,
    pub latest_preview: Mutex<Preview>,
}

#[derive(Default)]
pub struct Preview {
    pub number: u64,
    /// `None` once it is applied.
    pub change: Option<Change>,
    /// The form that led to it, for whoever goes back. It is kept until the preview is applied or cancelled.
    pub typed: Option<Typed>,
}

pub enum Typed {
    Server(ServerForm),
    Approvals(ApprovalsForm),
}
