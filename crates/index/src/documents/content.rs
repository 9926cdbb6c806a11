//! A document's text, read from the disk.

use anyhow::{Result, anyhow, ensure};
use foundation::refusal;
use foundation::refusal::Remedy;

use super::{Documents, mailbox, version_of};
use crate::corpus::{self, Stamp};
use crate::format::{Format, is_mailbox};
use crate::store::Entry;

pub struct Content {
    /// Markdown or plain text, with `\n` line ends and with its blobs.
    pub text: String,
    pub version: String,
}

impl Documents<'_> {
    /// Text and version come from one read.
    pub fn content(&self, entry: &Entry) -> Result<Content> {
        self.content_for(entry, None)
    }

    /// For a reader who wants only `section`: the rest of the text may be left out.
    pub fn content_for(&self, entry: &Entry, section: Option<&str>) -> Result<Content> {
        let (index, path) = (self.view.index, &entry.path);
        ensure!(self.view.access().sees(path), "a document outside the caller's view was asked for");
        let failure = |error: std::io::Error| match index.unavailable(path) {
            Some(_) => anyhow!(refusal!(
                Unavailable,
                "{path} cannot be read while its folder is unavailable; search still gives its passages"
            )),
            None if corpus::is_missing(&error) => {
                anyhow!(refusal!(NotFound, "{path} was just moved or deleted").with(Remedy::FindDocument))
            }
            None => anyhow!("{path}: {}", corpus::explain(&error)),
        };
        let format = Format::of(path).unwrap_or(Format::Text);
        let (file, metadata) = index.corpus().open(path).map_err(failure)?;
        if !format.is_converted() {
            let bytes = corpus::read_within(&file, &metadata, format.size_limit()).map_err(failure)?;
            let text = text::with_line_feeds(&text::decode(&bytes));
            return Ok(Content { text, version: version_of(&bytes) });
        }
        if is_mailbox(path) {
            let text = mailbox::text_of(&self.view, entry, section)?;
            return Ok(Content { text, version: version_of(&entry.hash.to_le_bytes()) });
        }
        let is_current = entry.stamp == Stamp::of(&metadata);
        let text = match self.view.converted(entry)?.filter(|_| is_current) {
            Some(text) => text,
            None => index.convert(path, &file, metadata.len()).map_err(failure)?,
        };
        Ok(Content { version: version_of(text.as_bytes()), text })
    }
}
