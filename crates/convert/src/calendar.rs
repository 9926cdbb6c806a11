//! iCalendar: each event, task or journal entry is a section headed by its day.

use anyhow::ensure;
use encoding_rs::{Encoding, UTF_8};

use super::block::Block;
use super::document::{Document, text_of};
use super::html;

/// `NAME;PARAMETER=VALUE:value`
struct Field<'a> {
    name: String,
    parameters: &'a str,
    value: &'a str,
}

pub fn read(bytes: Vec<u8>, document: &mut Document) -> anyhow::Result<()> {
    let source = text_of(&unfolded(bytes))?;
    let mut is_cancelled = false;
    let (mut open, mut fields, mut is_calendar) = (Vec::<String>::new(), Vec::new(), false);
    let is_entry = |kind: &str| matches!(kind, "VEVENT" | "VTODO" | "VJOURNAL");
    for field in source.lines().filter_map(Field::parse) {
        match field.name.as_str() {
            "BEGIN" => {
                open.push(field.value.trim().to_uppercase());
                is_calendar = true;
            }
            "END" if open.pop().is_some_and(|kind| is_entry(&kind)) => {
                push_entry(&std::mem::take(&mut fields), is_cancelled, document)?;
            }
            "END" => is_cancelled &= !open.is_empty(),
            "METHOD" => is_cancelled = field.value.trim().eq_ignore_ascii_case("CANCEL"),
            "X-WR-CALNAME" => document.offer_title(&field.text()),
            _ if open.last().is_some_and(|kind| is_entry(kind)) => fields.push(field),
            _ => {}
        }
    }
    ensure!(is_calendar, "it has no BEGIN:VCALENDAR");
    if !fields.is_empty() {
        push_entry(&fields, is_cancelled, document)?;
    }
    ensure!(open.is_empty(), "it ends too early");
    Ok(())
}

/// A long line may be folded in the middle of a character, so that is undone on the bytes.
fn unfolded(mut bytes: Vec<u8>) -> Vec<u8> {
    match Encoding::for_bom(&bytes) {
        Some((encoding, mark_length)) if encoding == UTF_8 => bytes = bytes.split_off(mark_length),
        Some(_) => bytes = text::decode(&bytes).into_owned().into(),
        None => {}
    }
    let mut unfolded = Vec::with_capacity(bytes.len());
    for line in bytes.split(|byte| matches!(byte, b'\r' | b'\n')) {
        match line {
            [] => {}
            [b' ' | b'\t', rest @ ..] => unfolded.extend(rest),
            _ => unfolded.extend(b"\n".iter().chain(line)),
        }
    }
    unfolded
}

/// `is_cancelled` is said of the whole calendar, when it is the notice of a cancellation.
fn push_entry(fields: &[Field], is_cancelled: bool, document: &mut Document) -> anyhow::Result<()> {
    let first = |name: &str| fields.iter().find(|field| field.name == name);
    let day =
        first("DTSTART").or(first("DUE")).map(|start| start.moment().split(' ').take(1).collect::<String>() + ": ");
    let summary = first("SUMMARY").map_or("(no title)".into(), Field::text);
    document.push(Block::Heading(2, day.unwrap_or_default() + &summary));
    let lines = fields.iter().filter_map(|field| {
        let (label, value) = match field.name.as_str() {
            "DTSTART" => ("Start", field.moment()),
            // The end of whole days is written as the day after.
            "DTEND" => field.last_day().map_or(("End", field.moment()), |day| ("Last day", day)),
            "DUE" => ("Due", field.moment()),
            "DURATION" => ("Duration", field.text()),
            "RRULE" => ("Repeats", field.text()),
            "EXDATE" => ("Except", field.moment()),
            "RDATE" => ("Also", field.moment()),
            "RECURRENCE-ID" => ("Occurrence of", field.moment()),
            "STATUS" if !is_cancelled => ("Status", field.text().to_lowercase()),
            "LOCATION" => ("Place", field.text()),
            "ORGANIZER" => ("Organizer", field.person()),
            "ATTENDEE" => ("Attendee", field.person()),
            "CATEGORIES" => ("Categories", field.text()),
            "URL" => ("Link", field.text()),
            _ => return None,
        };
        (!value.trim().is_empty()).then(|| format!("{label}: {value}"))
    });
    let lines = lines.chain(is_cancelled.then(|| "Status: cancelled".to_owned()));
    document.push(Block::Paragraph(lines.collect::<Vec<_>>().join("\n")));
    let mut description = Vec::new();
    for field in fields.iter().filter(|field| field.name == "DESCRIPTION") {
        description.extend(prose(field.text())?);
    }
    if let Some(rich) = first("X-ALT-DESC") {
        description = html::fuller(description, html::fragment(&rich.text())?);
    }
    document.extend(description);
    document.extend(fields.iter().filter(|field| field.name == "COMMENT").map(|field| Block::Paragraph(field.text())));
    Ok(())
}

/// Google Calendar writes HTML here without saying so. Anything else between `<` and `>`, such as an address, is text.
fn prose(text: String) -> anyhow::Result<Vec<Block>> {
    const TAGS: &str = "a b i u s em strong del strike sub sup span font br p div hr ul ol li blockquote pre code \
        h1 h2 h3 h4 table thead tbody tr th td img html html-blob body";
    let mut pieces = text.split('<');
    let (mut source, mut is_html) = (pieces.next().unwrap_or_default().to_owned(), false);
    for piece in pieces {
        let inside = piece.split_once('>').map_or("", |(inside, _)| inside);
        let name = inside.trim_matches('/').split(' ').next().unwrap_or_default();
        let is_tag = TAGS.split(' ').any(|tag| tag.eq_ignore_ascii_case(name));
        is_html |= is_tag && (inside.starts_with('/') || name.eq_ignore_ascii_case("br"));
        source.extend([if is_tag { "<" } else { "&lt;" }, piece]);
    }
    if is_html { html::fragment(&source.replace('\n', "<br>")) } else { Ok(vec![Block::Paragraph(text)]) }
}

/// The pieces of `text` between the separators that are outside quotes.
fn split_unquoted(text: &str, separator: char) -> impl Iterator<Item = &str> {
    let mut is_quoted = false;
    text.split(move |character| {
        is_quoted ^= character == '"';
        character == separator && !is_quoted
    })
}

impl<'a> Field<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let head = split_unquoted(line, ':').next()?;
        let (name, parameters) = head.split_once(';').unwrap_or((head, ""));
        Some(Self { name: name.trim().to_uppercase(), parameters, value: line.get(head.len() + 1..)?.trim_end() })
    }

    fn parameter(&self, wanted: &str) -> Option<&str> {
        let mut pairs = split_unquoted(self.parameters, ';').filter_map(|pair| pair.split_once('='));
        pairs.find(|(name, _)| name.eq_ignore_ascii_case(wanted)).map(|(_, value)| value.trim_matches('"'))
    }

    fn text(&self) -> String {
        let pieces = self.value.split("\\\\");
        let pieces =
            pieces.map(|piece| piece.replace("\\n", "\n").replace("\\N", "\n").replace("\\,", ",").replace("\\;", ";"));
        pieces.collect::<Vec<_>>().join("\\")
    }

    /// `2026-03-12 09:30 Europe/Paris`, in the zone that it is written in. It may be a list.
    fn moment(&self) -> String {
        let moments = self.value.split(',').map(|value| {
            let zone = if value.ends_with('Z') { "UTC" } else { self.parameter("TZID").unwrap_or_default() };
            match value.trim_end_matches('Z').parse::<jiff::civil::DateTime>() {
                Ok(moment) if value.contains('T') => format!("{} {zone}", moment.strftime("%Y-%m-%d %H:%M")),
                Ok(moment) => moment.date().to_string(),
                Err(_) => value.into(),
            }
        });
        moments.collect::<Vec<_>>().join(", ")
    }

    fn last_day(&self) -> Option<String> {
        let day: jiff::civil::Date = Some(self.value).filter(|value| !value.contains('T'))?.parse().ok()?;
        Some(day.yesterday().ok()?.to_string())
    }

    fn person(&self) -> String {
        let address = self.value.split_once(':').map_or(self.value, |(_, address)| address);
        let answer = self.parameter("PARTSTAT").filter(|answer| *answer != "NEEDS-ACTION");
        let answer = answer.map(|answer| format!(" ({})", answer.to_lowercase())).unwrap_or_default();
        format!("{} <{address}>{answer}", self.parameter("CN").unwrap_or_default())
    }
}
