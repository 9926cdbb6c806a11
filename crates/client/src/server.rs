//! The paired server.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use foundation::health::Status;
use foundation::hook::{CONVERSATIONS_ROUTE, Excerpt, Kept};
use foundation::paths::DocPath;
use foundation::reply_limit::{self, ReplyLimit};
use foundation::upload::{Added, Upload};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use ureq::AsSendBody;
use ureq::http::Request;

use super::Pairing;
use super::https::{self, Https};
use super::reply::{explain, read_reply};

/// The revision of MCP that our own calls speak.
pub(super) const MCP_REVISION: &str = "2025-11-25";
const PATIENCE: Duration = Duration::from_secs(120);
const RETRY_PAUSE: Duration = Duration::from_millis(100);
const OTHER_VERSION: &str = "cannot read the server's reply; install the same version of Alexandria on both machines";

pub struct Server {
    pub(super) pairing: Pairing,
    https: Https,
    /// How long to wait for a daemon that is starting again.
    restart: Duration,
    reply_limit: Option<ReplyLimit>,
}

impl Server {
    /// The system's roots count too, for the day when the server shows Tailscale's certificate.
    pub fn new(pairing: Pairing) -> Self {
        Self::within(pairing, PATIENCE)
    }

    /// Each request is given up after `patience`.
    pub(super) fn within(pairing: Pairing, patience: Duration) -> Self {
        let https = Https::new(&https::certificates(pairing.ca.as_bytes()), true, None, patience);
        Self { pairing, https, restart: Duration::ZERO, reply_limit: None }
    }

    pub(super) fn waiting_for_restarts(self, restart: Duration) -> Self {
        Self { restart, ..self }
    }

    pub(super) fn asking_for(self, reply_limit: Option<ReplyLimit>) -> Self {
        Self { reply_limit, ..self }
    }

    fn send(&self, request: ureq::http::request::Builder, body: impl AsSendBody + Clone) -> Result<Value> {
        let request = request.header("authorization", format!("Bearer {}", self.pairing.key)).body(body)?;
        let (url, begun) = (&self.pairing.url, Instant::now());
        loop {
            match self.https.send(&request) {
                // Only what was never sent is sent again: a write must not happen twice.
                Err(error) if https::is_refused(&error) && begun.elapsed() < self.restart => {
                    std::thread::sleep(RETRY_PAUSE);
                }
                sent => return read_reply(url, sent.map_err(|error| explain(url, &error))?),
            }
        }
    }

    /// Posts one MCP message. `negotiated` is the revision that `initialize` gave, if there was one.
    pub(super) fn post(&self, message: &Value, negotiated: Option<&str>) -> Result<Value> {
        let mut request = Request::post(format!("{}/mcp", self.pairing.url))
            .header("content-type", "application/json")
            .header("accept", "application/json, text/event-stream");
        let (method, params) = (message["method"].as_str(), &message["params"]);
        let revision = params["_meta"]["io.modelcontextprotocol/protocolVersion"].as_str();
        let revision = revision.or(negotiated.filter(|_| method != Some("initialize")));
        let name = ["name", "uri", "taskId"].into_iter().find_map(|field| params[field].as_str());
        for (header, value) in [("mcp-protocol-version", revision), ("mcp-method", method), ("mcp-name", name)] {
            if let Some(value) = value {
                request = request.header(header, header_value(value));
            }
        }
        if let Some(limit) = self.reply_limit {
            request = request.header(reply_limit::HEADER, limit.bytes());
        }
        self.send(request, message.to_string())
    }

    pub fn call(&self, tool: &str, arguments: Value) -> Result<Value> {
        let params = json!({"name": tool, "arguments": arguments});
        let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
        let mut reply = self.post(&call, Some(MCP_REVISION))?;
        if let Some(result) = reply.pointer_mut("/result/structuredContent") {
            return Ok(result.take());
        }
        let cause = reply["result"]["content"][0]["text"].as_str().or(reply["error"]["message"].as_str());
        bail!("{}", cause.unwrap_or("the server's reply is not MCP"))
    }

    /// Calls a tool whose result this version knows the shape of.
    pub fn call_for<T: DeserializeOwned>(&self, tool: &str, arguments: Value) -> Result<T> {
        serde_json::from_value(self.call(tool, arguments)?).context(OTHER_VERSION)
    }

    /// Calls one of the routes of `foundation::hook`.
    pub(super) fn ask<T: DeserializeOwned>(&self, route: &str, request: &impl Serialize) -> Result<T> {
        let post = Request::post(format!("{}{route}", self.pairing.url)).header("content-type", "application/json");
        serde_json::from_value(self.send(post, serde_json::to_string(request)?)?).context(OTHER_VERSION)
    }

    /// Where this key's conversations go. It fails for a key that cannot keep any.
    pub fn conversations_folder(&self) -> Result<DocPath> {
        Ok(self.ask::<Kept>(CONVERSATIONS_ROUTE, &Excerpt::default())?.folder)
    }

    /// Sends a file as it is read, however long that takes. `size` lets the server refuse it at once.
    pub fn upload(
        &self,
        Upload { name, to }: &Upload,
        size: Option<u64>,
        mut file: impl std::io::Read,
    ) -> Result<Added> {
        let url = &self.pairing.url;
        let sent = self.https.run(|agent| {
            let request = agent.post(format!("{url}/upload")).query("name", format!("./{name}"));
            let mut request = request
                .query_pairs(to.as_ref().map(|folder| ("to", format!("./{folder}"))))
                .header("authorization", format!("Bearer {}", self.pairing.key))
                // A refusal then comes before the file goes, and not as a broken connection.
                .header("expect", "100-continue");
            if let Some(size) = size {
                request = request.header("content-length", size);
            }
            let patient = request.config().timeout_global(None).timeout_await_100(Some(PATIENCE));
            patient.build().send(ureq::SendBody::from_reader(&mut file))
        });
        serde_json::from_value(read_reply(url, sent.map_err(|error| explain(url, &error))?)?).context(OTHER_VERSION)
    }

    pub fn status(&self) -> Result<Status> {
        let status = self.send(Request::get(format!("{}/status", self.pairing.url)), ())?;
        serde_json::from_value(status).context(OTHER_VERSION)
    }
}

/// MCP wraps in Base64 what a header cannot carry.
fn header_value(text: &str) -> String {
    match text.bytes().all(|byte| byte.is_ascii_graphic()) && !text.starts_with("=?") {
        true => text.into(),
        false => format!("=?base64?{}?=", data_encoding::BASE64.encode(text.as_bytes())),
    }
}
