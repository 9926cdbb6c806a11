//! Which document is meant, for this caller, and what does it hold?

mod content;
mod filter;
mod folders;
mod links;
mod mailbox;
mod missing_folders;
mod names;
mod near_misses;
mod page;
mod suggestions;
mod tasks;
mod topics;
mod version;

use std::cell::RefCell;

use foldhash::HashMap;
use foundation::access::Access;
use foundation::paths::DocPath;
use text::markdown::Link;

use crate::store::{Index, View};
pub use content::Content;
pub use filter::{Bound, Filter, newest, parse_day, parse_moment};
pub use folders::Named;
pub use links::Linked;
pub use missing_folders::{MissingFolder, missing_folders};
pub use near_misses::NearMiss;
pub use page::{PAGE_CHARS, Page};
pub use tasks::{Task, TaskCursor, Tasks, TasksRequest, tasks};
pub use topics::{Count, Cursor, Topic, Topics, TopicsRequest, subfolders, tag_counts, top_folders};
pub use version::{Version, version_of, whole_lines};

/// A view in which names and links are resolved.
pub struct Documents<'a> {
    pub view: View<'a>,
    namesakes: RefCell<HashMap<Link, links::Namesakes>>,
    /// By folder, the vault that it lies in.
    vaults: RefCell<HashMap<DocPath, Option<DocPath>>>,
}

impl<'a> Documents<'a> {
    pub fn open(index: &'a Index, access: &'a Access) -> anyhow::Result<Self> {
        Ok(Self { view: index.view(access)?, namesakes: RefCell::default(), vaults: RefCell::default() })
    }
}
