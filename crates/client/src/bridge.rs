//! Relays MCP between a client's pipes and the paired server. It holds no session, so a restart costs nothing.

use std::io::{BufRead, Write};
use std::path::Path;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use anyhow::Result;
use foundation::reply_limit::ReplyLimit;
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::{Pairing, Server};

const AT_ONCE: usize = 16;
const RESTART: Duration = Duration::from_secs(5);
const PARSE_ERROR: i32 = -32700;
const METHOD_NOT_FOUND: i32 = -32601;
const INTERNAL_ERROR: i32 = -32603;

struct Bridge<'a> {
    file: &'a Path,
    reply_limit: Option<ReplyLimit>,
    server: Mutex<Arc<Server>>,
    negotiated: Mutex<Option<String>>,
}

fn open(pairing: Pairing, reply_limit: Option<ReplyLimit>) -> Arc<Server> {
    Server::new(pairing).waiting_for_restarts(RESTART).asking_for(reply_limit).into()
}

fn failure(id: &Value, code: i32, message: &str) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}})
}

impl Bridge<'_> {
    /// Follows the file, since pairing again revokes the key that it held.
    fn server(&self) -> Arc<Server> {
        let mut server = self.server.lock();
        if let Some(newer) = Pairing::load(self.file).ok().filter(|pairing| pairing.key != server.pairing.key) {
            *server = open(newer, self.reply_limit);
        }
        server.clone()
    }

    fn answer(&self, message: &Value) -> Option<Value> {
        let negotiated = self.negotiated.lock().clone();
        let outcome = self.server().post(message, negotiated.as_deref());
        if let Err(error) = &outcome {
            let _ = writeln!(std::io::stderr(), "{error:#}");
        }
        // Only a request is answered: neither a notification nor a reply is.
        let id = message.get("method").and(message.get("id"))?;
        Some(match outcome {
            Ok(mut reply) if reply.is_object() => {
                if message["method"] == "initialize" {
                    *self.negotiated.lock() = reply["result"]["protocolVersion"].as_str().map(Into::into);
                }
                reply["id"] = id.clone();
                reply
            }
            Ok(_) => failure(id, INTERNAL_ERROR, "the server's reply is not MCP"),
            Err(error) => failure(id, INTERNAL_ERROR, &format!("{error:#}")),
        })
    }
}

/// Returns when standard input has ended and every request has its reply.
pub fn run(file: &Path, reply_limit: Option<ReplyLimit>) -> Result<()> {
    let server = Mutex::new(open(Pairing::load(file)?, reply_limit));
    let bridge = Bridge { file, reply_limit, server, negotiated: Mutex::default() };
    serve(&|message| bridge.answer(message))
}

/// A server with no tools, for a folder that has no key. One that failed would be reported in every such folder.
pub fn run_without_access() -> Result<()> {
    serve(&|message| {
        let id = message.get("id")?;
        let result = match message["method"].as_str()? {
            "initialize" => json!({
                "protocolVersion": message["params"]["protocolVersion"],
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "alexandria", "version": env!("CARGO_PKG_VERSION")},
            }),
            "tools/list" => json!({"tools": []}),
            "ping" => json!({}),
            _ => return Some(failure(id, METHOD_NOT_FOUND, "no key is paired for this folder")),
        };
        Some(json!({"jsonrpc": "2.0", "id": id, "result": result}))
    })
}

/// Gives the reply to one message, unless it is a notification.
type Answer<'a> = &'a (dyn Fn(&Value) -> Option<Value> + Sync);

fn answer_line(line: &[u8], answer: Answer) -> Option<Value> {
    match serde_json::from_slice(line) {
        Ok(Value::Array(batch)) => {
            let replies: Vec<_> = batch.iter().filter_map(answer).collect();
            (!replies.is_empty()).then(|| replies.into())
        }
        Ok(message) => answer(&message),
        Err(error) => Some(failure(&Value::Null, PARSE_ERROR, &format!("this line is not JSON: {error}"))),
    }
}

fn serve(answer: Answer) -> Result<()> {
    let (queue, lines) = mpsc::sync_channel::<Vec<u8>>(AT_ONCE);
    let lines = Mutex::new(lines);
    let next = || lines.lock().recv().ok();
    std::thread::scope(|scope| {
        for _ in 0..AT_ONCE {
            scope.spawn(|| {
                for reply in std::iter::from_fn(next).filter_map(|line| answer_line(&line, answer)) {
                    // It fails when the client has gone, which ends the input too.
                    let _ = std::io::stdout().write_all(format!("{reply}\n").as_bytes());
                }
            });
        }
        // Moved here to be dropped when the input ends, which ends the threads.
        let queue = queue;
        for line in std::io::stdin().lock().split(b'\n') {
            let line = line?;
            if !line.trim_ascii().is_empty() {
                queue.send(line)?;
            }
        }
        Ok(())
    })
}
