//! What a laptop's hook and the daemon say to each other. Their versions may differ, so unknown fields are ignored.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::paths::DocPath;

pub const BRIEF_ROUTE: &str = "/brief";
pub const RECALL_ROUTE: &str = "/recall";
pub const CONVERSATIONS_ROUTE: &str = "/conversations";

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct BriefRequest {
    pub conversation: String,
    /// The name of the working folder.
    pub project: String,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RecallRequest {
    pub conversation: String,
    pub prompt: String,
    /// What this conversation has been given already.
    pub shown: Vec<DocPath>,
}

/// What is added to a conversation.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Pushed {
    /// For the model; empty when there is nothing.
    pub context: String,
    /// One line, for the user.
    pub summary: String,
    /// The notes that need not be recalled again.
    pub paths: Vec<DocPath>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Speaker {
    User,
    Claude,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Message {
    /// The same each time that it is sent, from any copy of the conversation.
    pub id: String,
    pub time: Timestamp,
    pub speaker: Speaker,
    pub text: String,
}

/// Some messages of one conversation, in their order.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Excerpt {
    pub conversation: String,
    /// The name of the working folder.
    pub project: String,
    pub messages: Vec<Message>,
    /// The user wants none of it kept, so what was kept goes.
    pub is_left_out: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Kept {
    /// Where this key's conversations go.
    pub folder: DocPath,
}
