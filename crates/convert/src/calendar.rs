//! iCalendar: each event, task or journal entry is a section headed by its day.

use anyhow::ensure;

use super::block::Block;
use super::document::{Document, text_of};

/// `NAME;PARAMETER=VALUE:value`
struct Field<'a> {
    name: String,
    parameters: &'a str,
    value: &'a str,
}

pub fn read(bytes: Vec<u8>, document: &mut Document) -> anyhow::Result<()> {
    // A long line may be folded in the middle of a character, so that is undone on the bytes first.
    let lines = bytes.split(|byte| *byte == b'\n').map(|line| line.strip_suffix(b"\r").unwrap_or(line));
    let unfolded: Vec<u8> = lines
        .flat_map(|line| match line {
            [b' ' | b'\t', rest @ ..] => [&[][..], rest],
            _ => [b"\n", line],
        })
        .flatten()
        .copied()
        .collect();
    let is_marked = encoding_rs::Encoding::for_bom(&bytes).is_some();
    let source = text_of(if is_marked { &bytes } else { &unfolded })?.replace("\n ", "").replace("\n\t", "");
    let (mut open, mut fields, mut is_calendar) = (Vec::<String>::new(), Vec::new(), false);
    let is_entry = |kind: &str| matches!(kind, "VEVENT" | "VTODO" | "VJOURNAL");
    for field in source.lines().filter_map(Field::parse) {
        match field.name.as_str() {
            "BEGIN" => {
                open.push(field.value.trim().to_uppercase());
                is_calendar = true;
            }
            "END" if open.pop().is_some_and(|kind| is_entry(&kind)) => {
                push_entry(&std::mem::take(&mut fields), document)
            }
            "END" => {}
            "X-WR-CALNAME" => document.offer_title(&field.text()),
            _ if open.last().is_some_and(|kind| is_entry(kind)) => fields.push(field),
            _ => {}
        }
    }
    ensure!(is_calendar, "it has no BEGIN:VCALENDAR");
    if !fields.is_empty() {
        push_entry(&fields, document);
    }
    ensure!(open.is_empty(), "it ends too early");
    Ok(())
}

fn push_entry(fields: &[Field], document: &mut Document) {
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
            "STATUS" => ("Status", field.text().to_lowercase()),
            "LOCATION" => ("Place", field.text()),
            "ORGANIZER" => ("Organizer", field.person()),
            "ATTENDEE" => ("Attendee", field.person()),
            "CATEGORIES" => ("Categories", field.text()),
            "URL" => ("Link", field.text()),
            _ => return None,
        };
        (!value.trim().is_empty()).then(|| format!("{label}: {value}"))
    });
    document.push(Block::Paragraph(lines.collect::<Vec<_>>().join("\n")));
    let remarks = fields.iter().filter(|field| matches!(field.name.as_str(), "DESCRIPTION" | "COMMENT"));
    document.extend(remarks.map(|field| Block::Paragraph(field.text())));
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
