//! Reads Claude Code's transcripts. Their format may change, so only what is known to be someone's words is taken.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use foundation::hook::{Message, Speaker};
use jiff::Timestamp;
use serde::Deserialize;
use serde_bytes::ByteBuf;
use serde_json::value::RawValue;

const BUFFER: usize = 256 << 10;
/// In bytes. The start of what is recent is looked for by halves, until it is known this closely.
const CLOSE_ENOUGH: u64 = 1 << 20;
/// Claude Code writes these as if the user had: commands, their output, and notices.
const NOT_THE_USERS: [&str; 9] = [
    "<command-",
    "<local-command-",
    "<bash-",
    "<task-notification>",
    "<teammate-message",
    "<user-prompt-submit-hook>",
    "<ide_",
    "[Request interrupted by user",
    "Stop hook feedback:",
];
/// And it may put these among their words.
const INSERTED: [&str; 3] = ["system-reminder", "alexandria-brief", "alexandria-recall"];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Line<'a> {
    r#type: String,
    uuid: Option<String>,
    timestamp: Option<Timestamp>,
    pub cwd: Option<PathBuf>,
    is_sidechain: Option<bool>,
    is_meta: Option<bool>,
    is_compact_summary: Option<bool>,
    is_api_error_message: Option<bool>,
    #[serde(borrow)]
    message: Option<Said<'a>>,
    #[serde(borrow)]
    attachment: Option<Attachment<'a>>,
}

#[derive(Deserialize)]
struct Said<'a> {
    #[serde(borrow)]
    content: Option<&'a RawValue>,
    model: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Attachment<'a> {
    r#type: String,
    command_mode: Option<String>,
    is_meta: Option<bool>,
    #[serde(borrow)]
    prompt: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Block {
    r#type: String,
    /// As bytes, since JavaScript may cut a character in two.
    text: Option<ByteBuf>,
}

/// The texts of a content, which is one string or a list of blocks. A tool's result has none.
fn texts(content: &RawValue) -> Option<Vec<String>> {
    let texts = if content.get().starts_with('"') {
        vec![serde_json::from_str(content.get()).ok()?]
    } else {
        let blocks: Vec<Block> = serde_json::from_str(content.get()).ok()?;
        if blocks.iter().any(|block| block.r#type == "tool_result") {
            return None;
        }
        blocks.into_iter().filter(|block| block.r#type == "text").filter_map(|block| block.text).collect()
    };
    Some(texts.iter().map(|bytes: &ByteBuf| String::from_utf8_lossy(bytes).into_owned()).collect())
}

pub fn is_a_notice(text: &str) -> bool {
    NOT_THE_USERS.iter().any(|start| text.trim_start().starts_with(start))
}

fn without_insertions(mut text: String) -> String {
    for tag in INSERTED {
        let (opening, closing) = (format!("<{tag}>"), format!("</{tag}>"));
        let mut pieces = text.split(&opening);
        let first = pieces.next().into_iter();
        text = first.chain(pieces.map(|piece| piece.split_once(&closing).map_or(piece, |(_, after)| after))).collect();
    }
    text
}

impl Line<'_> {
    pub fn message(&self) -> Option<Message> {
        if [self.is_sidechain, self.is_meta, self.is_compact_summary, self.is_api_error_message].contains(&Some(true)) {
            return None;
        }
        let (speaker, content) = match (self.r#type.as_str(), &self.message, &self.attachment) {
            ("user", Some(said), _) => (Speaker::User, said.content?),
            ("assistant", Some(said), _) if said.model.as_deref() != Some("<synthetic>") => {
                (Speaker::Claude, said.content?)
            }
            ("attachment", _, Some(attachment)) => (Speaker::User, attachment.typed_meanwhile()?),
            _ => return None,
        };
        let mut texts: Vec<String> = texts(content)?.into_iter().map(without_insertions).collect();
        texts.retain(|text| !text.trim().is_empty() && (speaker == Speaker::Claude || !is_a_notice(text)));
        let (id, time) = (self.uuid.clone()?, self.timestamp?);
        (!texts.is_empty()).then(|| Message { id, time, speaker, text: texts.join("\n\n") })
    }
}

impl Attachment<'_> {
    /// What the user typed while Claude was at work.
    fn typed_meanwhile(&self) -> Option<&RawValue> {
        let is_typed = self.r#type == "queued_command" && self.command_mode.as_deref() == Some("prompt");
        self.prompt.filter(|_| is_typed && self.is_meta != Some(true))
    }
}

pub struct Transcript {
    reader: BufReader<File>,
    length: u64,
    line: Vec<u8>,
    /// Just after the last whole line that was read.
    pub position: u64,
}

impl Transcript {
    pub fn open(path: &Path) -> Result<Self> {
        // Opening a pipe would wait for ever.
        ensure!(path.is_file(), "{} is not a file", path.display());
        let file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
        let length = file.metadata()?.len();
        Ok(Self { reader: BufReader::with_capacity(BUFFER, file), length, line: Vec::new(), position: 0 })
    }

    fn go_to(&mut self, position: u64) -> Result<()> {
        self.position = self.reader.seek(SeekFrom::Start(position))?;
        Ok(())
    }

    /// Goes to where the last reading ended. Without one, or if the file has been rewritten since, it goes to a little
    /// before `since`.
    pub fn resume(&mut self, read_to: Option<u64>, since: Timestamp) -> Result<()> {
        if let Some(read_to) = read_to.filter(|read_to| (1..=self.length).contains(read_to)) {
            let mut before = [0];
            self.go_to(read_to - 1)?;
            self.reader.read_exact(&mut before)?;
            if before == *b"\n" {
                self.position = read_to;
                return Ok(());
            }
        }
        let (mut earlier, mut later) = (0, self.length);
        while later.saturating_sub(earlier) > CLOSE_ENOUGH {
            let middle = earlier.midpoint(later);
            self.go_to(middle)?;
            match self.find(|line| line.timestamp)? {
                Some(time) if time < since => earlier = self.position,
                _ => later = middle,
            }
        }
        self.go_to(earlier)
    }

    /// What `read` finds in the next line that has it.
    pub fn find<T>(&mut self, read: impl Fn(Line) -> Option<T>) -> Result<Option<T>> {
        while let Some(line) = self.next_line()? {
            if let Some(found) = read(line) {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// One that is not understood is empty. One that is still being written is left for the next reading.
    pub fn next_line(&mut self) -> Result<Option<Line<'_>>> {
        self.line.clear();
        self.reader.read_until(b'\n', &mut self.line)?;
        if !self.line.ends_with(b"\n") {
            return Ok(None);
        }
        self.position += self.line.len() as u64;
        Ok(Some(serde_json::from_slice(&self.line).unwrap_or_default()))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn line(kind: &str, second: i64, content: Value, more: Value) -> String {
        let time = foundation::clock::at(second);
        let mut line = json!({"type": kind, "uuid": "u", "timestamp": time, "message": {"content": content}});
        line.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
        format!("{line}\n")
    }

    fn said(text: &str, read_to: Option<u64>, since: i64) -> (Vec<String>, u64) {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        let (mut transcript, mut said) = (Transcript::open(file.path()).unwrap(), Vec::new());
        transcript.resume(read_to, foundation::clock::at(since)).unwrap();
        while let Some(line) = transcript.next_line().unwrap() {
            said.extend(line.message().map(|message| message.text));
        }
        (said, transcript.position)
    }

    #[test]
    fn only_the_users_words_and_claudes_replies_are_taken() {
        let text = |text: &str| json!({"type": "text", "text": text});
        let typed = json!({"attachment": {"type": "queued_command", "commandMode": "prompt", "prompt": "three"}});
        let whole = [
            line(
                "user",
                1,
                json!([text("<system-reminder>no</system-reminder>one"), text("<ide_selection>no")]),
                json!(0),
            ),
            line(
                "assistant",
                2,
                json!([{"type": "thinking", "thinking": "no"}, text("two"), {"type": "tool_use"}]),
                json!(0),
            ),
            line("user", 3, json!([{"type": "tool_result", "content": "no"}, text("no")]), json!(0)),
            line("user", 4, json!("<bash-stdout>no</bash-stdout>"), json!(0)),
            line("user", 5, json!("no"), json!({"isCompactSummary": true})),
            line("assistant", 6, json!("no"), json!({"isSidechain": true})),
            line(
                "attachment",
                7,
                json!("no"),
                json!({"attachment": {"type": "hook_additional_context", "prompt": "no"}}),
            ),
            line("attachment", 8, json!("no"), typed),
            line("system", 9, json!("no"), json!(0)),
            "not JSON\n".into(),
            line("user", 10, json!("cut HALF"), json!(0)).replace("HALF", "\\ud83d"),
        ]
        .concat();
        let (said, position) = said(&format!("{whole}{{\"type\":\"user\""), None, 0);
        assert_eq!(said[..3], ["one", "two", "three"]);
        assert!(said.len() == 4 && said[3].starts_with("cut ") && position == whole.len() as u64, "{said:?}");
    }

    #[test]
    fn a_long_past_is_skipped_and_a_rewritten_file_is_read_again() {
        let padding = json!({"padding": "x".repeat(20_000)});
        let text: String =
            (0..400).map(|second| line("user", second, json!(second.to_string()), padding.clone())).collect();
        for read_to in [None, Some(text.len() as u64 + 1), Some(5)] {
            let (said, _) = said(&text, read_to, 390);
            assert!(said.contains(&"390".into()) && said.len() < 70, "{said:?}");
        }
        assert_eq!(said(&text, Some(text.len() as u64), 0).0, [""; 0]);
    }
}
