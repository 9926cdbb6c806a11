//! The real Claude Code on a laptop, with a scripted model that makes it search once and repeats the result.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value, json};

use super::Host;
use super::claude_code::on;
use crate::harness::{BINARY, Daemon, Home, Laptop, said, wait_until};

pub const SEARCH: &str = "mcp__alexandria__search_knowledge";

/// Answers one request to the Messages API.
fn play_the_model(mut stream: &UnixStream, requests: &Mutex<Vec<Value>>) {
    let mut reader = BufReader::new(stream);
    let headers: Vec<_> = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = headers.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
    let request: Value = serde_json::from_reader(reader.take(length.unwrap_or(0))).unwrap_or_default();
    requests.lock().push(request.clone());

    let messages = request["messages"].as_array().into_iter().flatten();
    let mut blocks = messages.filter_map(|message| message["content"].as_array()).flatten();
    let (start, delta, stop) = match blocks.find(|block| block["type"] == "tool_result") {
        Some(result) => (
            json!({"type": "text", "text": ""}),
            json!({"type": "text_delta", "text": format!("The tool gave {}", result["content"])}),
            "end_turn",
        ),
        None => (
            json!({"type": "tool_use", "id": "toolu_1", "name": SEARCH, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": r#"{"query": "walrus"}"#}),
            "tool_use",
        ),
    };
    let usage = json!({"input_tokens": 1, "output_tokens": 1});
    let message =
        json!({"id": stop, "type": "message", "role": "assistant", "model": "m", "content": [], "usage": usage});
    let events = [
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": start}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}),
        json!({"type": "message_stop"}),
    ];
    let mut reply = String::from("HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\nconnection: close\r\n\r\n");
    for event in events {
        reply += &format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap());
    }
    let _ = stream.write_all(reply.as_bytes());
}

/// A server and a laptop, on one host.
pub struct Desk<'a> {
    pub daemon: Option<Daemon>,
    pub host: Host<'a>,
    pub laptop: Laptop,
    /// What the model was sent.
    pub requests: Arc<Mutex<Vec<Value>>>,
}

impl<'a> Desk<'a> {
    pub fn new(home: &'a Home) -> Self {
        let host = Host::new(home);
        let daemon = Some(host.serve());
        wait_until("the index", || home.run(&["status"]).contains("ready: "));
        let requests = Arc::default();
        Self { daemon, host, laptop: Self::another_laptop(&requests), requests }
    }

    pub fn another_laptop(requests: &Arc<Mutex<Vec<Value>>>) -> Laptop {
        let (laptop, requests) = (Laptop::new(), requests.clone());
        laptop.write("hosts", "127.0.0.1 localhost\n");
        let model = UnixListener::bind(laptop.home.join("model.sock")).unwrap();
        std::thread::spawn(move || model.incoming().flatten().for_each(|stream| play_the_model(&stream, &requests)));
        laptop
    }

    pub fn path(&self, folder: &str) -> PathBuf {
        self.laptop.home.join(folder)
    }

    #[track_caller]
    pub fn run(&self, program: &str, arguments: &str) -> String {
        said(&mut on(&self.host, &self.laptop, program, arguments), true)
    }

    #[track_caller]
    pub fn git(&self, arguments: &str) {
        let settings = "-c user.name=a -c user.email=a@example.org -c protocol.file.allow=always";
        self.run("/usr/bin/env", &format!("git {settings} {arguments}"));
    }

    pub fn repository(&self, folder: &str) {
        self.git(&format!("init -q {folder}"));
        self.git(&format!("-C {folder} commit -q --allow-empty -m first"));
    }

    pub fn link(&self, arguments: &[&str]) -> String {
        self.host.home.run(&[&["pair", "--host", "localhost"], arguments].concat())
    }

    pub fn connect_globally(&self) {
        self.run(BINARY, &format!("connect {} --yes", self.link(&["laptop"])));
    }

    /// Gives `folder` a key that is limited to `client`.
    pub fn connect_project(&self, client: &str, folder: &str) -> String {
        self.connect_project_with(BINARY, client, folder)
    }

    pub fn connect_project_with(&self, program: &str, client: &str, folder: &str) -> String {
        fs::create_dir_all(self.path(folder)).unwrap();
        let link = self.link(&[client, "--folder", client]);
        self.run(program, &format!("connect {link} --project {folder} --yes"))
    }

    /// What `program` prints when a shell that has entered `folder` starts it.
    #[track_caller]
    pub fn run_in(&self, folder: &str, program: &str, arguments: &str) -> String {
        said(&mut self.command_in(folder, program, arguments), true)
    }

    pub fn command_in(&self, folder: &str, program: &str, arguments: &str) -> Command {
        let folder = self.path(folder);
        fs::create_dir_all(&folder).unwrap();
        let mut command = on(&self.host, &self.laptop, program, arguments);
        command.current_dir(&folder).env("PWD", &folder);
        command.env("ANTHROPIC_UNIX_SOCKET", self.path("model.sock")).env("ANTHROPIC_BASE_URL", "http://localhost");
        command.env("ANTHROPIC_API_KEY", "none");
        command
    }
}
