//! The bytes of a message, and of each of its parts.

use encoding_rs::{Encoding, UTF_8};
use mail_parser::decoders::base64::base64_decode;
use mail_parser::decoders::quoted_printable::quoted_printable_decode;
use mail_parser::{Message, MessagePart, MimeHeaders, PartType};
use text::decode;

use crate::format::Format;

/// In bytes. A smaller picture that is set in the text is a logo or an icon.
const SMALLEST_INLINE_PICTURE: usize = 50 << 10;

pub struct Attachment {
    pub name: String,
    pub format: Option<Format>,
    pub bytes: Vec<u8>,
}

/// A message as it was sent, whatever saved it.
pub fn bare_message(mut bytes: Vec<u8>) -> Vec<u8> {
    if Encoding::for_bom(&bytes).is_some() {
        bytes = decode(&bytes).into_owned().into();
    }
    if !bytes.contains(&b'\n') {
        bytes.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
    }
    // Apple Mail writes the length before it, and its own notes after it.
    let first_line = bytes.split_inclusive(|byte| *byte == b'\n').next().unwrap_or_default();
    if let Ok(length) = decode(first_line).trim().parse::<usize>() {
        bytes.drain(..first_line.len());
        let notes =
            memchr::memmem::rfind(&bytes, b"<?xml").filter(|at| bytes[*at..].trim_ascii_end().ends_with(b"</plist>"));
        bytes.truncate(notes.unwrap_or(length));
    }
    bytes.drain(..bytes.len() - bytes.trim_ascii_start().len());
    // Old programs write accents in headers as they are, and name no charset.
    let lines = bytes.split_inclusive(|byte| *byte == b'\n');
    let headers: usize = lines.take_while(|line| !line.trim_ascii().is_empty()).map(<[u8]>::len).sum();
    let decoded = decode(&bytes[..headers]).into_owned();
    bytes.splice(..headers, decoded.into_bytes());
    bytes
}

/// The text of a part, in UTF-8 whatever its charset, or else its bytes.
pub fn contents(message: &Message, part: &MessagePart) -> Vec<u8> {
    let as_sent = || {
        let encoded = message.raw_message().get(part.offset_body as usize..part.offset_end as usize)?;
        match part.encoding {
            mail_parser::Encoding::None => Some(encoded.to_vec()),
            mail_parser::Encoding::Base64 => base64_decode(encoded),
            mail_parser::Encoding::QuotedPrintable => quoted_printable_decode(encoded),
        }
    };
    let charset = part.content_type().and_then(|kind| kind.attribute("charset"));
    let charset = charset.filter(|charset| !charset.eq_ignore_ascii_case("us-ascii"));
    // The library takes the label at its word. Windows-1252 goes by the name of Latin-1, and 8 bits often by none.
    let contents = match (&part.body, charset.map(|charset| Encoding::for_label_no_replacement(charset.as_bytes()))) {
        (PartType::Message(_), _) => as_sent(),
        (PartType::Text(_) | PartType::Html(_), None) => as_sent(),
        (PartType::Text(_) | PartType::Html(_), Some(Some(encoding))) => as_sent().map(|bytes| {
            let is_utf8 = encoding == UTF_8 || (encoding.is_single_byte() && str::from_utf8(&bytes).is_ok());
            if is_utf8 { bytes } else { encoding.decode(&bytes).0.into_owned().into() }
        }),
        _ => None,
    };
    contents.unwrap_or_else(|| part.contents().to_vec())
}

/// Without logos and signatures.
pub fn attachments<'a>(message: &'a Message) -> impl Iterator<Item = Attachment> + 'a {
    message.attachments().filter_map(|part| {
        let kind = part.content_type().map(|kind| (kind.ctype(), kind.subtype().unwrap_or_default()));
        let is_attached = part.content_disposition().is_some_and(|disposition| disposition.is_attachment());
        let extension_by_kind = match kind {
            Some((_, subtype)) if subtype.ends_with("-signature") => return None,
            Some(("image", _))
                if !is_attached && part.content_id().is_some() && part.len() < SMALLEST_INLINE_PICTURE =>
            {
                return None;
            }
            _ if part.is_message() => "eml",
            Some(("text", "calendar")) => "ics",
            Some(("text", subtype @ ("html" | "csv" | "rtf" | "vtt"))) => subtype,
            Some(("text", _)) | None => "txt",
            Some((_, subtype)) => subtype,
        };
        let subject = part.message().and_then(Message::subject);
        let name = part.attachment_name().or(subject).unwrap_or("(no name)");
        let by_name = name.rsplit_once('.').filter(|_| !part.is_message());
        let by_name = by_name.and_then(|(_, extension)| Format::of(&extension.to_ascii_lowercase()));
        Some(Attachment {
            name: name.into(),
            format: by_name.or(Format::of(extension_by_kind)),
            bytes: contents(message, part),
        })
    })
}
