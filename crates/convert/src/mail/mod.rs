//! Mail: one message (`.eml`, Apple's `.emlx`) or a mailbox of them.
//!
//! A message is its subject, who and when, its sender's own words, what it quotes, then each attachment.

mod body;
mod headers;
mod mailbox;
mod parts;
mod quotes;
mod repeats;

use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::{Context, ensure};
use mail_parser::{MessageParser, MimeHeaders};

use self::headers::Headers;
pub use self::mailbox::Messages;
use self::parts::Attachment;
pub use self::repeats::Repeats;
use super::block::Block;
use super::document::{Document, NoText};
use super::format::Format;
use super::protocol::Failure;
use super::readers;

/// Heads the earlier messages that a reply or a forward carries.
pub const QUOTED: &str = "Quoted messages";
/// Starts the heading of an attachment.
pub const ATTACHMENT: &str = "Attachment: ";

pub(crate) fn read_message(bytes: Vec<u8>, document: &mut Document) -> anyhow::Result<()> {
    read(bytes, document, |headers| headers.subject.clone())
}

pub(crate) fn read_mailbox(bytes: Vec<u8>, document: &mut Document) -> anyhow::Result<()> {
    let mut outcome = Ok(());
    for (rank, message) in mailbox::unpack(&bytes).enumerate() {
        document.enclose(rank, None, |document| {
            if let Err(error) = read(message, document, |headers| headers.dated_subject()) {
                outcome = Err(error);
            }
        });
    }
    outcome
}

fn read(bytes: Vec<u8>, document: &mut Document, heading: fn(&Headers) -> String) -> anyhow::Result<()> {
    let bytes = parts::bare_message(bytes);
    let message =
        MessageParser::new().parse(&bytes).filter(headers::is_mail).context("it has no headers of a message")?;
    let headers = Headers::of(&message);
    headers.offer(document);
    document.push(Block::Heading(1, heading(&headers)));
    document.push(headers.as_block());
    let is_signed = message.parts.iter().any(|part| {
        let kind = part.content_type().and_then(|kind| kind.attribute("smime-type"));
        kind.is_some_and(|kind| kind.eq_ignore_ascii_case("signed-data"))
    });
    let is_encrypted = message.is_content_type("multipart", "encrypted")
        || ["pkcs7-mime", "x-pkcs7-mime"].iter().any(|kind| message.is_content_type("application", kind) && !is_signed);
    ensure!(!is_encrypted, NoText::EncryptedMessage);
    if is_signed {
        document.report(
            "its text is wrapped in an S/MIME signature and was not read; save it from your mail program as text or PDF"
                .into(),
        );
    }

    let (own, quoted) = quotes::split(body::blocks(&message)?);
    document.extend(own);
    if !quoted.iter().all(Block::is_blank) {
        document.push(Block::Heading(2, QUOTED.into()));
        document.push(Block::Quote(quoted));
    }
    for (rank, attachment) in parts::attachments(&message).enumerate() {
        read_attachment(rank, attachment, document);
    }
    ensure!(!message.parts.iter().any(|part| part.is_encoding_problem), "a part is cut short or badly encoded");
    Ok(())
}

fn read_attachment(rank: usize, Attachment { name, format, bytes }: Attachment, document: &mut Document) {
    document.push(Block::Heading(2, format!("{ATTACHMENT}{name}")));
    let Some(format) = format else {
        return document.push(Block::Paragraph("Not read: this kind of file is not supported.".into()));
    };
    if !document.may_read_attachments() {
        document
            .report(format!("{name} lies too deep among attachments and was not read; save it as a file of its own"));
        return;
    }
    document.enclose(rank, Some(&name), |document| {
        let outcome = catch_unwind(AssertUnwindSafe(|| readers::read(format, bytes, document)));
        if let Err(failure) = outcome.unwrap_or_else(|panic| Err(Failure::Crashed(readers::panic_cause(Some(panic))))) {
            document.report(failure.to_string());
        }
    });
}

/// The file that these ranks of messages and attachments lead to.
pub(crate) fn enclosed(format: Format, bytes: Vec<u8>, ranks: &[usize]) -> Option<(Format, Vec<u8>)> {
    ranks.iter().try_fold((format, bytes), |(format, bytes), rank| {
        if format == Format::Mailbox {
            return Some((Format::Message, mailbox::unpack(&bytes).nth(*rank)?));
        }
        let bytes = parts::bare_message(bytes);
        let attachment = parts::attachments(&MessageParser::new().parse(&bytes)?).nth(*rank)?;
        Some((attachment.format?, attachment.bytes))
    })
}
