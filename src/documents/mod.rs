//! Which document is meant, for this caller, and what does it hold?

mod content;
mod filter;
mod links;
mod missing_folders;
mod names;
mod topics;
mod version;

pub use content::{Content, LONGEST_REPLY, PAGE_CHARS, Page};
pub use filter::{Filter, newest, parse_moment};
pub use links::{Linked, resolve_image};
pub use missing_folders::{MissingFolder, missing_folders};
pub use topics::{Topics, TopicsRequest, subfolders, tag_counts, top_folders};
pub use version::{Version, version_of, whole_lines};

use std::cell::RefCell;

use foldhash::HashMap;

use crate::accounts::Access;
use crate::formats::Link;
use crate::index::{Index, Snapshot};

/// The documents that one caller sees, at one moment.
pub struct Documents<'a> {
    index: &'a Index,
    pub snapshot: Snapshot<'a>,
    access: &'a Access,
    namesakes: RefCell<HashMap<Link, links::Namesakes>>,
}

impl<'a> Documents<'a> {
    pub fn open(index: &'a Index, access: &'a Access) -> anyhow::Result<Self> {
        Ok(Self { index, snapshot: index.snapshot()?, access, namesakes: RefCell::default() })
    }
}
