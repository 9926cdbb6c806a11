//! Which module reads which format, and what does its failure mean?

use std::any::Any;

use super::document::{Document, NoText};
use super::format::Format;
use super::protocol::Failure;
use super::{
    calendar, canvas, captions, csv, docx, epub, html, legacy, mail, markup, notebook, odf, pdf, picture, pptx, rtf,
    workbook,
};

const MAX_CAUSE_CHARS: usize = 200;

fn reader(format: Format) -> fn(Vec<u8>, &mut Document) -> anyhow::Result<()> {
    match format {
        Format::Pdf => pdf::read,
        Format::Word => docx::read,
        Format::PowerPoint => pptx::read,
        Format::Excel => workbook::read,
        Format::OpenDocument => odf::read,
        Format::Html => html::read,
        Format::Epub => epub::read,
        Format::Csv => csv::read,
        Format::OldWord => legacy::read_doc,
        Format::OldPowerPoint => legacy::read_ppt,
        Format::RichText => rtf::read,
        Format::Message => mail::read_message,
        Format::Mailbox => mail::read_mailbox,
        Format::Picture => picture::read,
        Format::Captions => captions::read,
        Format::Calendar => calendar::read,
        Format::Canvas => canvas::read,
        Format::Notebook => notebook::read,
        Format::Org => markup::org::read,
        Format::RestructuredText => markup::rst::read,
        Format::AsciiDoc => markup::asciidoc::read,
        Format::Note => markup::read_note,
    }
}

/// Fails only when the file gives nothing and is to blame. Lesser trouble is reported in the document.
pub fn read(format: Format, bytes: Vec<u8>, document: &mut Document) -> Result<(), Failure> {
    if bytes.is_empty() {
        document.report("the file is empty; copy or download it again".into());
    } else if let Err(error) = reader(format)(bytes, document) {
        let cause = shorten(&format!("{error:#}"));
        match error.downcast::<NoText>() {
            Ok(reason) => document.report(reason.to_string()),
            Err(_) if document.is_empty() => return Err(Failure::Corrupt(cause)),
            Err(_) => document.report(format!(
                "the file is partly corrupt ({cause}), so some text is missing; restore it or export it again"
            )),
        }
    }
    Ok(())
}

pub fn panic_cause(payload: Option<Box<dyn Any + Send>>) -> String {
    let message = payload.as_deref().and_then(|payload| {
        payload.downcast_ref::<String>().map(String::as_str).or_else(|| payload.downcast_ref::<&str>().copied())
    });
    shorten(message.unwrap_or("panic"))
}

/// Parsers quote the bytes that they choke on, at any length.
pub fn shorten(cause: &str) -> String {
    cause.chars().filter(|character| !character.is_control()).take(MAX_CAUSE_CHARS).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Limits;

    /// A panic fails the test. So does text that is said to lie where it does not.
    fn check(format: Format, source: &str) {
        let mut document = Document::new(Limits::default());
        let _ = read(format, source.into(), &mut document);
        let converted = document.finish();
        assert!(converted.scans.iter().all(|scan| converted.markdown.get(scan.place.clone()).is_some()));
    }

    #[test]
    fn for_any_rich_text_reading_ends() {
        let pieces = [
            "{",
            "}",
            "\\",
            "\\'e9",
            "\\'",
            "\\u",
            "-10179",
            "233",
            "\\uc",
            "\\bin",
            "\\par ",
            "\\cell ",
            "\\row ",
            "\\intbl ",
            "\\*",
            "\\fonttbl",
            "\\f1",
            "\\fcharset",
            "\\strike ",
            "\\ffres",
            "\\fftype2",
            "\\formfield",
            "\\ffl ",
            "é",
            ";",
        ];
        property::for_strings(&pieces, 3000, |body| check(Format::RichText, &format!("{{\\rtf1{body}")));
    }

    #[test]
    fn for_any_mailbox_reading_ends() {
        let pieces = [
            "From a Mon Jan  5 09:00:00 2026\n",
            "From: é <a@b>\n",
            "Date: 31 Feb 2026 25:00 +0100\n",
            "Subject: =?x?q?=E9?=\n",
            "Content-Type: multipart/mixed; boundary=b\n",
            "Content-Type: message/rfc822\n",
            "Content-Type: text/html\n",
            "Content-Type: text/plain; format=flowed; name=a.png\n",
            "Content-Transfer-Encoding: base64\n",
            "--b\n",
            "--b--\n",
            "\n",
            "> ",
            ">From ",
            "é ",
            "wrote:\n",
            "Sent: x\n",
            "<blockquote>",
            "12\n",
        ];
        property::for_strings(&pieces, 2000, |source| {
            check(Format::Mailbox, source);
            check(Format::Message, source);
        });
    }

    #[test]
    fn for_any_captions_or_calendar_reading_ends() {
        let pieces = [
            "00:00:01,000 --> 00:02.000\n",
            "-->",
            "<v é>",
            "<",
            ">",
            "{\\",
            "NOTE",
            "1\n",
            "\n",
            " ",
            "é: ",
            "BEGIN:VEVENT\n",
            "END:VEVENT\n",
            "DTSTART",
            ";CN=\"",
            ":",
            "20260312",
            "T09",
            "\\",
            "ATTENDEE",
        ];
        property::for_strings(&pieces, 3000, |source| {
            check(Format::Captions, source);
            check(Format::Calendar, &format!("BEGIN:VCALENDAR\nBEGIN:VEVENT\n{source}\nEND:VEVENT\n"));
        });
    }

    #[test]
    fn for_any_markup_reading_ends() {
        let pieces = [
            "* ",
            "== ",
            "====\n",
            "----\n",
            "#+BEGIN_SRC\n",
            "#+title:",
            "::\n",
            "  ",
            "| ",
            "é",
            "+",
            "[line-through]#",
            "\n",
            "# ",
            "```\n",
        ];
        property::for_strings(&pieces, 2000, |source| {
            for format in [Format::Org, Format::RestructuredText, Format::AsciiDoc, Format::Note] {
                check(format, source);
            }
        });
    }
}
