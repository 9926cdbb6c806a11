//! A conversation as Markdown: a dated heading for each prompt, with the replies under it. No I/O.

use foundation::clock;
use foundation::hook::{Excerpt, Message, Speaker};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use text::markdown::{Outline, fence_after, front_matter_length};

use super::shown_id;

/// Properties: the conversation's id, and that of the last message that was written.
pub const ID: &str = "conversation";
const LAST: &str = "last_message";
const TURN: &str = "## ";
/// In bytes.
const LONGEST_TITLE: usize = 80;

/// `messages` is not empty. Each goes where its time puts it.
pub fn with_messages(before: Option<&str>, excerpt: &Excerpt, messages: &[&Message]) -> String {
    let text = before.map_or_else(|| opening(excerpt, messages), str::to_owned);
    let (front_matter, body) = text.split_at(front_matter_length(&text));
    let is_last = |line: &&str| line.starts_with(&format!("{LAST}:"));
    let last_line = front_matter.lines().find(is_last).unwrap_or_default();
    // The note was written, and then the daemon stopped before it could record that.
    let written = messages.iter().rposition(|message| last_line.ends_with(&shown_id(&message.id)));
    let mut waiting = messages[written.map_or(0, |last| last + 1)..].iter().peekable();

    let mut changed = match messages.last().filter(|_| !last_line.is_empty()) {
        Some(last) => front_matter.replacen(last_line, &format!("{LAST}: {}", shown_id(&last.id)), 1),
        None => front_matter.into(),
    };
    for line in body.split_inclusive('\n') {
        if let Some(time) = time_of_turn(line) {
            while let Some(earlier) = waiting.next_if(|message| message.time < time) {
                push_message(&mut changed, earlier);
            }
        }
        changed += line;
    }
    waiting.for_each(|message| push_message(&mut changed, message));
    changed
}

fn opening(excerpt: &Excerpt, messages: &[&Message]) -> String {
    let day = clock::day_of(messages.first().map_or(clock::now(), |message| message.time));
    let prompt = messages.iter().find(|message| message.speaker == Speaker::User);
    let title = prompt.map_or("Conversation".into(), |prompt| title_from(&prompt.text));
    // JSON's strings are YAML's too.
    let [title, project] = [title, title_from(&excerpt.project)].map(serde_json::Value::from);
    let id = shown_id(&excerpt.conversation);
    format!("---\ntitle: {title}\ntype: conversation\ndate: {day}\nproject: {project}\n{ID}: {id}\n{LAST}:\n---\n")
}

fn title_from(text: &str) -> String {
    let mut title = String::new();
    for word in text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty()) {
        if title.len() + word.len() > LONGEST_TITLE {
            return title + "…";
        }
        title.extend([if title.is_empty() { "" } else { " " }, word]);
    }
    title
}

fn time_of_turn(line: &str) -> Option<Timestamp> {
    line.strip_prefix(TURN)?.trim_end().parse().ok()
}

fn push_message(note: &mut String, message: &Message) {
    while !note.ends_with("\n\n") {
        note.push('\n');
    }
    let label = match message.speaker {
        Speaker::User => {
            let time = message.time.to_zoned_datetime(TimeZone::system());
            *note += &format!("{TURN}{}\n\n", time.strftime("%F %T%.3f%:z"));
            "**User:**"
        }
        Speaker::Claude => "**Claude:**",
    };
    let text = contained(&message.text);
    let separator = if text.starts_with(char::is_alphabetic) { " " } else { "\n\n" };
    note.extend([label, separator, &text, "\n\n"]);
}

/// A message that can neither open a section of its own nor swallow what follows it.
fn contained(message: &str) -> String {
    let is_kept = |c: &char| !c.is_control() || matches!(c, '\n' | '\t');
    let mut text: String = message.replace("\r\n", "\n").replace('\r', "\n").trim().chars().filter(is_kept).collect();
    let mut pieces = Vec::new();
    let mut from = 0;
    for heading in Outline::read(&text).headings {
        let marks = text[heading.place.start..].bytes().take_while(|byte| *byte == b'#').count();
        if marks > 0 && heading.place.start >= from {
            pieces.extend([&text[from..heading.place.start], "####"]);
            from = heading.place.start + marks;
        }
    }
    text = pieces.concat() + &text[from..];
    // One in a block of code is left as it is, unless it would pass for a turn.
    let lines = text.split_inclusive('\n').flat_map(|line| [if time_of_turn(line).is_some() { " " } else { "" }, line]);
    text = lines.collect();
    match fence_after(&text, "") {
        "" => text,
        open => format!("{text}\n{open}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn message(number: i64, text: &str) -> Message {
        let speaker = if number % 2 == 0 { Speaker::User } else { Speaker::Claude };
        Message { id: number.to_string(), time: clock::at(1_800_000_000 + number), speaker, text: text.into() }
    }

    #[test]
    fn earlier_messages_go_before_later_ones_and_a_write_that_was_not_recorded_doubles_nothing() {
        let [a, b, c, d] = [0, 1, 2, 3].map(|number| message(number, &format!("text{number}")));
        let excerpt = Excerpt::default();
        let later = with_messages(None, &excerpt, &[&c]);
        let again = with_messages(Some(&later), &excerpt, &[&c, &d]);
        let whole = with_messages(Some(&again), &excerpt, &[&a, &b]);
        let said: Vec<&str> = whole.lines().filter(|line| line.starts_with("**")).collect();
        assert_eq!(said, ["**User:** text0", "**Claude:** text1", "**User:** text2", "**Claude:** text3"]);
    }

    #[test]
    fn for_any_message_the_properties_hold_and_the_next_turn_is_a_section() {
        let pieces =
            ["```\n", "~~~\n", "# a\n", "## 2027-01-01 10:00:00+01:00\n", "\"", "\r", "\0", "é", "pinned: true\n"];
        property::for_strings(&pieces, 2000, |text| {
            let note = with_messages(None, &Excerpt::default(), &[&message(0, text), &message(2, "next")]);
            let properties = text::markdown::properties::read(&note).unwrap();
            assert!(properties.iter().all(|(key, _)| key != "pinned"));
            assert_eq!(Outline::read(&note).headings.iter().filter(|heading| heading.level <= 2).count(), 2, "{note}");
            assert_eq!(note.lines().filter_map(time_of_turn).count(), 2);
        });
    }
}
