//! Turns the system's file events into hints of what to scan. Reads are not asked for, so ours cause no work.

#[cfg_attr(target_os = "linux", path = "inotify.rs")]
#[cfg_attr(not(target_os = "linux"), path = "tree.rs")]
mod system;

use std::ffi::OsStr;
use std::sync::Arc;

use foundation::paths::DocPath;

pub use self::system::Watch;
use super::ignore::{is_clutter, may_be_ignore_file};

pub enum Hint {
    Changed(Vec<DocPath>),
    /// Events were lost.
    Overflow,
}

pub type Listener = Arc<dyn Fn(Hint) + Send + Sync>;

/// What to scan after an event at `names` below `folder`; `None` when it is of no interest.
fn hinted<'a>(folder: &DocPath, names: impl IntoIterator<Item = &'a OsStr>) -> Option<DocPath> {
    let mut path = folder.clone();
    for name in names {
        match name.to_str() {
            None => break,
            Some(_) if may_be_ignore_file(name) => break,
            Some(name) if is_clutter(&path, name) => return None,
            Some(name) => path = path.child(name),
        }
    }
    Some(path)
}
