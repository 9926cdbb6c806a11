//! A conversation on a laptop, which calls `alexandria hook` and writes a transcript as Claude Code does.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::PathBuf;
use std::process::Stdio;

use serde_json::{Value, json};

use super::Laptop;

pub struct Talk<'a> {
    laptop: &'a Laptop,
    pub id: String,
    pub cwd: PathBuf,
    pub transcript: PathBuf,
}

fn fresh_id() -> String {
    format!("{:032x}", fastrand::u128(..))
}

impl Laptop {
    /// A new conversation, in a folder of the home.
    pub fn talk(&self, folder: &str) -> Talk<'_> {
        let (id, cwd, transcripts) = (fresh_id(), self.home.join(folder), self.home.join(".claude/projects/p"));
        [&cwd, &transcripts].iter().for_each(|folder| fs::create_dir_all(folder).unwrap());
        Talk { laptop: self, transcript: transcripts.join(format!("{id}.jsonl")), id, cwd }
    }

    /// What the hook prints. It must exit 0.
    #[track_caller]
    pub fn hook(&self, arguments: &[&str], input: &str) -> String {
        let mut command = self.command(&[&["hook"], arguments].concat());
        command.env(foundation::clock::OFFSET_VARIABLE, self.home.join("clock"));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
        let output = child.wait_with_output().unwrap();
        assert_eq!(output.status.code(), Some(0));
        String::from_utf8(output.stdout).unwrap()
    }
}

impl Talk<'_> {
    /// The hook's JSON, or null.
    #[track_caller]
    pub fn event(&self, name: &str, mut fields: Value) -> Value {
        fields["hook_event_name"] = name.into();
        fields["session_id"] = self.id.as_str().into();
        fields["cwd"] = json!(self.cwd);
        fields["transcript_path"] = json!(self.transcript);
        let printed = self.laptop.hook(&[], &fields.to_string());
        if printed.is_empty() { Value::Null } else { serde_json::from_str(&printed).unwrap() }
    }

    #[track_caller]
    fn context(&self, name: &str, fields: Value) -> String {
        self.event(name, fields)["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default().into()
    }

    /// The brief.
    #[track_caller]
    pub fn start(&self, source: &str) -> String {
        self.context("SessionStart", json!({"source": source}))
    }

    /// What is recalled.
    #[track_caller]
    pub fn prompt(&self, prompt: &str) -> String {
        self.context("UserPromptSubmit", json!({"prompt": prompt}))
    }

    #[track_caller]
    pub fn stop(&self) {
        assert_eq!(self.event("Stop", json!({})), Value::Null);
    }

    /// Adds a line to the transcript.
    pub fn write(&self, kind: &str, content: impl Into<Value>) {
        let message = json!({"role": kind, "content": content.into()});
        let time = jiff::Timestamp::now();
        let line = json!({"type": kind, "uuid": fresh_id(), "timestamp": time, "cwd": self.cwd, "message": message});
        let mut file = OpenOptions::new().create(true).append(true).open(&self.transcript).unwrap();
        file.write_all(format!("{line}\n").as_bytes()).unwrap();
    }

    /// A prompt and its reply, with the events around them. Gives what was recalled.
    #[track_caller]
    pub fn turn(&self, prompt: &str, reply: &str) -> String {
        let recalled = self.prompt(prompt);
        self.write("user", prompt);
        self.write("assistant", json!([{"type": "text", "text": reply}]));
        self.stop();
        recalled
    }
}
