//! How long may a tool's reply be? Clients cut or set aside what is longer than they like, and count in bytes.

use std::str::FromStr;

/// The request header in which a client asks for shorter replies.
pub const HEADER: &str = "alexandria-reply-bytes";
/// Claude Code turns a result of 50,000 characters into a file, and Codex cuts one of 48,000 bytes.
const MOST_BYTES: usize = 40_000;
/// With less, a document's header would leave its text no room.
const LEAST_BYTES: usize = 8000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ReplyLimit(usize);

impl ReplyLimit {
    pub fn bytes(self) -> usize {
        self.0
    }

    /// What a part that takes `bytes` of the longest reply may take of this one.
    pub fn scaled(self, bytes: usize) -> usize {
        bytes * self.0 / MOST_BYTES
    }
}

impl Default for ReplyLimit {
    fn default() -> Self {
        Self(MOST_BYTES)
    }
}

impl FromStr for ReplyLimit {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        let bytes = typed.trim().parse().ok().filter(|bytes| (LEAST_BYTES..=MOST_BYTES).contains(bytes));
        bytes.map(Self).ok_or_else(|| format!("give a number of bytes from {LEAST_BYTES} to {MOST_BYTES}"))
    }
}
