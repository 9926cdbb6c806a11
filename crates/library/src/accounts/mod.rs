//! People, keys and sessions: what turns a secret into an `Access`.

mod invitations;
mod keys;
mod pairing;
mod passwords;
mod revoking;
mod sessions;
mod throttle;
mod users;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::watch;

pub use self::invitations::INVITATION_DAYS;
pub use self::keys::{Key, KeyRefusal, NameTaken, NewKey, parse_lifetime};
pub use self::pairing::PAIRING_MINUTES;
pub use self::passwords::{Denial, PASSWORD_LENGTHS};
pub use self::revoking::NoSuchKey;
pub use self::sessions::SESSION_SECONDS;
use self::throttle::Throttle;
pub use self::users::{NewUser, OWNER_LABEL, User};
use crate::state::State;

pub struct Accounts {
    state: Arc<State>,
    /// Key id to the time of its last use, until that is saved.
    recent_uses: Mutex<HashMap<i64, i64>>,
    /// Keys that have just come into use, and whose predecessors are still to be revoked.
    taking_over: Mutex<HashSet<i64>>,
    throttle: Mutex<Throttle>,
    session_ended: watch::Sender<()>,
}

impl Accounts {
    pub fn new(state: Arc<State>) -> Self {
        Self {
            state,
            recent_uses: Mutex::default(),
            taking_over: Mutex::default(),
            throttle: Mutex::default(),
            session_ended: watch::Sender::new(()),
        }
    }
}
