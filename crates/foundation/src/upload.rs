//! What `alexandria add` asks of the server, and what it is told.

use serde::{Deserialize, Serialize};

use crate::paths::DocPath;

/// Where uploads go: at the top of the corpus, or of a limited key's own folder.
pub const INBOX: &str = "inbox";

/// To a Mac's disk, `Inbox` is that same folder. Elsewhere it is one that the owner made for their own notes.
pub fn is_inbox(name: &str) -> bool {
    name == INBOX || (cfg!(target_os = "macos") && name.eq_ignore_ascii_case(INBOX))
}

pub fn is_within_inbox(folder: &DocPath) -> bool {
    folder.components().any(is_inbox)
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Upload {
    /// The file's name, after those of the folders that come with it.
    pub name: DocPath,
    /// In place of the caller's inbox.
    pub to: Option<DocPath>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Added {
    pub path: DocPath,
    /// False when these very bytes were there already.
    pub is_new: bool,
    pub searchable: Searchable,
    /// Why it is not, or not all of it.
    pub reason: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Searchable {
    Yes,
    /// It is still being converted, or waits for OCR.
    Soon,
    No,
}
