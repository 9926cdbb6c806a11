//! Asks a server for its tools, with the variables and the trust that Claude Code would have.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, killpg};
use serde_json::{Value, json};
use ureq::http::{Request, Response};

use super::ca_bundle::EXTRA_CAS;
use super::folder_settings::FolderSettings;
use super::https::{self, Https};
use super::server::MCP_REVISION;
use super::value_text::{string, strings};
use super::verdict::Verdict::{self, Failing, Invalid, KeyRefused, SignInUnfinished, Unreachable, Untrusted};
use super::{link, mask};

const PATIENCE: Duration = Duration::from_secs(20);
const LONGEST_OUTPUT: u64 = 32 << 20;
/// In bytes. Hiding shorter words would garble a message, and they are no secrets.
const SHORTEST_SECRET: usize = 4;
const MOST_QUOTED_WORDS: usize = 60;

/// The first revision of MCP that has no `initialize`.
const STATELESS_REVISION: &str = "2026-07-28";
const REVISION_FIELD: &str = "io.modelcontextprotocol/protocolVersion";

type Outcome<T> = Result<T, (Verdict, String)>;

pub struct Probe<'a> {
    pub name: &'a str,
    pub entry: &'a Value,
    pub settings: &'a FolderSettings,
    pub needs_sign_in: bool,
}

/// A command and its children, which end when this is dropped.
struct Running {
    child: Child,
    lines: mpsc::Receiver<String>,
    deadline: Instant,
}

impl Running {
    fn start(command: &mut Command) -> Outcome<Self> {
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).process_group(0).spawn();
        let mut child = child.map_err(|error| (Unreachable, format!("its command cannot be started: {error}")))?;
        let (sender, lines) = mpsc::channel();
        if let Some(output) = child.stdout.take() {
            let lines = BufReader::new(output.take(LONGEST_OUTPUT)).lines();
            std::thread::spawn(move || lines.map_while(Result::ok).try_for_each(|line| sender.send(line)));
        }
        Ok(Self { child, lines, deadline: Instant::now() + PATIENCE })
    }

    fn output(&self) -> impl Iterator<Item = String> {
        std::iter::from_fn(|| self.lines.recv_timeout(self.deadline.checked_duration_since(Instant::now())?).ok())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = killpg(nix::unistd::Pid::from_raw(self.child.id() as i32), Signal::SIGKILL);
        let _ = self.child.wait();
    }
}

/// The reply to `request` among lines of JSON or of server-sent events.
fn reply_among(lines: impl Iterator<Item = String>, request: &Value) -> Option<Value> {
    let mut messages = lines.filter_map(|line| serde_json::from_str::<Value>(line.trim_start_matches("data:")).ok());
    messages.find(|message| message["id"] == request["id"] && message.get("method").is_none())
}

fn reply_in(response: Response<ureq::Body>, request: &Value) -> Outcome<Value> {
    let streams = response.body().mime_type() == Some("text/event-stream");
    let body = BufReader::new(response.into_body().into_reader().take(LONGEST_OUTPUT));
    let reply = match streams {
        true => reply_among(body.lines().map_while(Result::ok), request),
        false => serde_json::from_reader(body).ok(),
    };
    reply.ok_or((Failing, "what answers there is not an MCP server; check the URL's path".into()))
}

/// A stateless message repeats its revision and its method in headers.
fn headers_of(message: &Value) -> Vec<(&'static str, String)> {
    let mut headers = vec![("content-type", "application/json".into())];
    if let Some(revision) = message["params"]["_meta"][REVISION_FIELD].as_str() {
        headers.extend([("mcp-protocol-version", revision.into()), ("mcp-method", string(&message["method"]))]);
    }
    headers
}

fn malformed() -> (Verdict, String) {
    (Invalid, "its URL or one of its headers is malformed, or names a variable that is not set".into())
}

fn pairs(object: &Value) -> impl Iterator<Item = (&String, String)> {
    object.as_object().into_iter().flatten().map(|(name, value)| (name, string(value)))
}

/// What a client says until it has the tools: up to revision 2025-11-25, and since. Claude Code speaks both.
fn conversations() -> [Vec<Value>; 2] {
    let client = json!({"name": "alexandria-check", "version": env!("CARGO_PKG_VERSION")});
    let hello = json!({"protocolVersion": MCP_REVISION, "capabilities": {}, "clientInfo": client});
    let stateless = json!({"_meta": {
        REVISION_FIELD: STATELESS_REVISION,
        "io.modelcontextprotocol/clientInfo": client,
        "io.modelcontextprotocol/clientCapabilities": {},
    }});
    [
        vec![
            json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}),
            json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
            json!({"jsonrpc": "2.0", "id": 2, "method": "tools/list", "params": {}}),
        ],
        vec![
            json!({"jsonrpc": "2.0", "id": 1, "method": "server/discover", "params": stateless}),
            json!({"jsonrpc": "2.0", "id": 2, "method": "tools/list", "params": stateless}),
        ],
    ]
}

/// Holds the older conversation, and the newer if the server fails at that. The first failure is the one told.
fn in_either_revision(converse: impl Fn(&[Value]) -> Outcome<String>) -> Outcome<String> {
    let [older, newer] = conversations();
    match converse(&older) {
        Err(fault @ (Failing, _)) => converse(&newer).or(Err(fault)),
        outcome => outcome,
    }
}

impl Probe<'_> {
    pub fn run(&self, kind: &str) -> Outcome<String> {
        if kind == "stdio" { in_either_revision(|messages| self.over_pipes(messages)) } else { self.over_network(kind) }
    }

    fn expand(&self, text: &str) -> String {
        self.settings.variables.expand(text)
    }

    /// A server's own words, which may repeat what it was given.
    fn quote(&self, said: &str, headers: &[(String, String)]) -> String {
        let given = pairs(&self.entry["env"]).map(|(_, value)| value).chain(strings(&self.entry["args"]));
        let given = given.chain([string(&self.entry["url"])]).map(|value| self.expand(&value));
        let given: Vec<_> = given.chain(headers.iter().map(|(_, value)| value.clone())).collect();
        let words = given
            .iter()
            .flat_map(|value| value.split([' ', '=', '&', ':', '@', '/']))
            .filter(|word| word.len() >= SHORTEST_SECRET);
        let hidden = words.fold(said.to_owned(), |said, word| said.replace(word, mask::MASK));
        hidden.split_whitespace().take(MOST_QUOTED_WORDS).map(mask::text).collect::<Vec<_>>().join(" ")
    }

    fn count_tools(
        &self,
        messages: &[Value],
        headers: &[(String, String)],
        mut ask: impl FnMut(&Value) -> Outcome<Value>,
    ) -> Outcome<String> {
        let mut reply = Value::Null;
        for message in messages {
            reply = ask(message)?;
            if let Some(cause) = reply["error"]["message"].as_str() {
                return Err((Failing, format!("it answers with an error: {}", self.quote(cause, headers))));
            }
        }
        match reply["result"]["tools"].as_array().map_or(0, Vec::len) {
            0 => Err((Failing, "it answers, and offers no tools".into())),
            1 => Ok("1 tool".into()),
            count => Ok(format!("{count} tools")),
        }
    }

    fn over_pipes(&self, messages: &[Value]) -> Outcome<String> {
        let mut command = Command::new(self.expand(&string(&self.entry["command"])));
        command.args(strings(&self.entry["args"]).iter().map(|argument| self.expand(argument)));
        command.envs(self.settings.session_variables.of_files());
        command.envs(pairs(&self.entry["env"]).map(|(name, value)| (name, self.expand(&value))));
        let mut running = Running::start(&mut command)?;
        self.count_tools(messages, &[], |message| {
            if let Some(input) = &mut running.child.stdin {
                // A command that has ended is found out by its silence.
                let _ = input.write_all(format!("{message}\n").as_bytes());
            }
            let reply =
                if message["id"].is_null() { Some(Value::Null) } else { reply_among(running.output(), message) };
            reply.ok_or((Failing, "its command ended or gave no MCP reply; run it by hand to see why".into()))
        })
    }

    fn headers(&self, url: &str) -> Outcome<Vec<(String, String)>> {
        let mut all = self.entry["headers"].as_object().cloned().unwrap_or_default();
        if let Some(helper) = self.entry["headersHelper"].as_str() {
            let mut command = Command::new("sh");
            command.args(["-c", helper]).envs(self.settings.session_variables.of_files());
            command.env("CLAUDE_CODE_MCP_SERVER_NAME", self.name).env("CLAUDE_CODE_MCP_SERVER_URL", url);
            let printed: String = Running::start(&mut command)?.output().collect();
            let printed = serde_json::from_str::<serde_json::Map<_, _>>(&printed);
            all.extend(printed.map_err(|_| (Failing, "its headersHelper prints no JSON object".into()))?);
        }
        Ok(pairs(&all.into()).map(|(name, value)| (name.clone(), self.expand(&value))).collect())
    }

    fn over_network(&self, kind: &str) -> Outcome<String> {
        let url = self.expand(&string(&self.entry["url"]));
        let parsed = url::Url::parse(&url).map_err(|_| malformed())?;
        let Some((variable, address)) = self.settings.session_variables.proxy_for(&parsed) else {
            return self.through(None, kind, &url);
        };
        let proxy =
            ureq::Proxy::new(&address).map_err(|_| (Unreachable, format!("{variable} is no proxy's address")))?;
        let host = parsed.host_str().unwrap_or_default();
        self.through(Some(proxy), kind, &url).map_err(|(verdict, cause)| match verdict {
            Unreachable | Untrusted | Failing => {
                (verdict, format!("through the proxy in {variable}, which NO_PROXY={host} would avoid: {cause}"))
            }
            _ => (verdict, cause),
        })
    }

    fn through(&self, proxy: Option<ureq::Proxy>, kind: &str, url: &str) -> Outcome<String> {
        let headers = self.headers(url)?;
        let (host, port) = link::host_and_port(url).ok_or_else(malformed)?;
        if kind == "ws" {
            let (host, port) = proxy.as_ref().map_or((host.as_str(), port), |proxy| (proxy.host(), proxy.port()));
            https::connect(host, port).map_err(|error| (Unreachable, error.to_string()))?;
            return Ok("its port is open; WebSocket servers are checked no further".into());
        }
        let extra = self.settings.variables.get(EXTRA_CAS).and_then(|file| std::fs::read(file).ok());
        let https = Https::new(&https::certificates(&extra.unwrap_or_default()), true, proxy, PATIENCE);
        let send = |method, more: &[(&str, String)], body: String| {
            let request = Request::builder().method(method).uri(url);
            let request = request.header("accept", "application/json, text/event-stream");
            let request = headers.iter().fold(request, |request, (name, value)| request.header(name, value));
            let request = more.iter().fold(request, |request, (name, value)| request.header(*name, value));
            let sent = match method {
                "GET" => https.send(&request.body(()).map_err(|_| malformed())?),
                _ => https.send(&request.body(body).map_err(|_| malformed())?),
            };
            self.accepted(sent, &headers)
        };
        if kind == "sse" {
            send("GET", &[], String::new())?;
            return Ok("its stream opens; SSE servers are checked no further".into());
        }
        in_either_revision(|messages| {
            let mut session = Vec::new();
            self.count_tools(messages, &headers, |message| {
                let response = send("POST", &[headers_of(message), session.clone()].concat(), message.to_string())?;
                if message["id"].is_null() {
                    return Ok(Value::Null);
                }
                let id = response.headers().get("mcp-session-id").and_then(|id| id.to_str().ok()).map(String::from);
                let reply = reply_in(response, message)?;
                if let Some(revision) = reply["result"]["protocolVersion"].as_str() {
                    session.push(("mcp-protocol-version", revision.to_owned()));
                    session.extend(id.map(|id| ("mcp-session-id", id)));
                }
                Ok(reply)
            })
        })
    }

    fn accepted(
        &self,
        sent: Result<Response<ureq::Body>, ureq::Error>,
        headers: &[(String, String)],
    ) -> Outcome<Response<ureq::Body>> {
        let mut response =
            sent.map_err(|error| match (https::is_untrusted(&error), self.quote(&error.to_string(), headers)) {
                (true, cause) => {
                    (Untrusted, format!("{cause}; name its CA in {EXTRA_CAS}, as `alexandria connect` does"))
                }
                (false, cause) => (Unreachable, cause),
            })?;
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        let body: Value = response.body_mut().read_json().unwrap_or_default();
        let said = body["error"].as_str().or(body["error"]["message"].as_str());
        let cause = said.map_or(format!("it answers {status}"), |said| self.quote(said, headers));
        let challenge = response.headers().get("www-authenticate").and_then(|value| value.to_str().ok());
        let wants_key = !headers.is_empty() || challenge.is_some_and(|challenge| challenge.contains("\"alexandria\""));
        Err(match status.as_u16() {
            401 | 403 if headers.iter().any(|(_, value)| value.contains("${")) => {
                (KeyRefused, "a header names a variable that is not set, so it is sent as it is written".into())
            }
            401 | 403 if wants_key => (KeyRefused, cause),
            401 if self.needs_sign_in => (SignInUnfinished, "sign in with /mcp in Claude Code".into()),
            401 => (SignInUnfinished, "it wants a sign-in; /mcp in Claude Code shows whether one is held".into()),
            502..=504 => (Unreachable, cause),
            _ => (Failing, cause),
        })
    }
}
