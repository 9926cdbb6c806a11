//! Who is calling, and what may they touch?

mod access;
mod keys;
mod secret;
mod users;

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;

pub use self::access::{Access, Scope};
pub use self::keys::{Key, KeyRefusal, NewKey, parse_lifetime};
pub use self::secret::Secret;
pub use self::users::{OWNER, User};
use crate::state::State;

pub struct Accounts {
    state: Arc<State>,
    /// Key id to the time of its last use, until that is saved.
    recent_uses: Mutex<HashMap<i64, i64>>,
}

impl Accounts {
    pub fn new(state: Arc<State>) -> Self {
        Self { state, recent_uses: Mutex::default() }
    }
}
