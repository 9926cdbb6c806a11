use std::path::Path;
use std::sync::Arc;

use serde_json::{Value, json};
use ureq::http::{HeaderMap, Request};
use ureq::tls::{Certificate, RootCerts, TlsConfig};

pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: String,
}

impl Reply {
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_else(|_| panic!("{} is not JSON: {}", self.status, self.body))
    }
}

/// Speaks HTTPS to `localhost`, trusting only the daemon's CA. It follows no redirect.
#[derive(Clone)]
pub struct Client {
    agent: ureq::Agent,
    pub port: u16,
    pub key: Option<String>,
}

impl Client {
    pub fn new(port: u16, ca: &Path, key: Option<&str>) -> Self {
        let roots = RootCerts::new_with_certs(&[Certificate::from_pem(&std::fs::read(ca).unwrap()).unwrap()]);
        let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let tls = TlsConfig::builder().root_certs(roots).unversioned_rustls_crypto_provider(provider).build();
        let config =
            ureq::Agent::config_builder().tls_config(tls).http_status_as_error(false).max_redirects(0).proxy(None);
        // The daemon closes a connection that has been idle for ten seconds.
        let agent = config.max_idle_age(std::time::Duration::from_secs(5)).build().into();
        Self { agent, port, key: key.map(Into::into) }
    }

    pub fn with_key(&self, key: Option<&str>) -> Self {
        Self { key: key.map(Into::into), ..self.clone() }
    }

    /// `target` is a path, or a whole URL.
    pub fn try_send(
        &self,
        method: &str,
        target: &str,
        headers: &[(&str, &str)],
        body: &str,
    ) -> Result<Reply, ureq::Error> {
        let url =
            if target.starts_with('/') { format!("https://localhost:{}{target}", self.port) } else { target.into() };
        let mut request = Request::builder().method(method).uri(url);
        if let Some(key) = &self.key {
            request = request.header("authorization", format!("Bearer {key}"));
        }
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let response =
            if method == "GET" { self.agent.run(request.body(())?) } else { self.agent.run(request.body(body)?) };
        let (parts, mut body) = response?.into_parts();
        let body = String::from_utf8_lossy(&body.with_config().limit(u64::MAX).read_to_vec()?).into_owned();
        Ok(Reply { status: parts.status.as_u16(), headers: parts.headers, body })
    }

    #[track_caller]
    pub fn send(&self, method: &str, target: &str, headers: &[(&str, &str)], body: &str) -> Reply {
        self.try_send(method, target, headers, body).unwrap()
    }

    #[track_caller]
    pub fn get(&self, target: &str) -> Reply {
        self.send("GET", target, &[], "")
    }

    pub fn status(&self) -> Value {
        self.get("/status").json()
    }

    pub fn try_rpc(&self, method: &str, params: Value) -> Result<Reply, ureq::Error> {
        let message = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        let headers = [("content-type", "application/json"), ("mcp-protocol-version", "2025-11-25")];
        self.try_send("POST", "/mcp", &headers, &message.to_string())
    }

    /// The result of an MCP request.
    #[track_caller]
    pub fn rpc(&self, method: &str, params: Value) -> Value {
        let mut reply = self.try_rpc(method, params).unwrap().json();
        assert!(reply["result"].is_object(), "{reply}");
        reply["result"].take()
    }

    pub fn instructions(&self) -> String {
        let params = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
        self.rpc("initialize", params)["instructions"].as_str().unwrap().into()
    }

    pub fn tool_names(&self) -> Vec<String> {
        strings(&self.rpc("tools/list", json!({}))["tools"], "name")
    }

    /// A tool's text, or its error.
    #[track_caller]
    pub fn attempt(&self, tool: &str, arguments: Value) -> Result<String, String> {
        let result = self.rpc("tools/call", json!({"name": tool, "arguments": arguments}));
        let text = result["content"][0]["text"].as_str().unwrap().to_owned();
        assert!(text.len() <= 40_000, "{tool} gave {} bytes", text.len());
        if let Some(structured) = result.get("structuredContent") {
            assert_eq!(*structured, serde_json::from_str::<Value>(&text).unwrap());
        }
        if result["isError"] == true { Err(text) } else { Ok(text) }
    }

    /// The JSON of a call that must succeed.
    #[track_caller]
    pub fn call(&self, tool: &str, arguments: Value) -> Value {
        serde_json::from_str(&self.attempt(tool, arguments).unwrap()).unwrap()
    }

    /// The message of a call that must fail.
    #[track_caller]
    pub fn refusal(&self, tool: &str, arguments: Value) -> String {
        self.attempt(tool, arguments).unwrap_err()
    }

    #[track_caller]
    pub fn document(&self, name: &str) -> String {
        self.attempt("get_document", json!({"name": name})).unwrap()
    }

    /// The latest revisions of a note.
    #[track_caller]
    pub fn history(&self, path: &str) -> Value {
        self.call("note_history", json!({"path": path}))["revisions"].take()
    }

    #[track_caller]
    pub fn append(&self, path: &str, content: &str) -> Value {
        self.call("write_note", json!({"path": path, "content": content, "mode": "append"}))
    }

    #[track_caller]
    pub fn search(&self, query: &str) -> Value {
        self.call("search_knowledge", json!({"query": query}))
    }

    /// The paths that a search gives, best first, each once.
    #[track_caller]
    pub fn find_with(&self, arguments: Value) -> Vec<String> {
        let mut seen = std::collections::HashSet::new();
        let mut paths = strings(&self.call("search_knowledge", arguments)["results"], "path");
        paths.retain(|path| seen.insert(path.clone()));
        paths
    }

    #[track_caller]
    pub fn find(&self, query: &str) -> Vec<String> {
        self.find_with(json!({"query": query}))
    }

    /// Every indexed path, in order.
    pub fn paths(&self) -> Vec<String> {
        let (mut paths, mut cursor) = (Vec::new(), Value::Null);
        loop {
            let mut page = self.call("list_topics", json!({"cursor": cursor}));
            paths.extend(strings(&page["documents"], "path"));
            cursor = page["next_cursor"].take();
            if cursor.is_null() {
                return paths;
            }
        }
    }

    /// The reason that status gives for a path.
    pub fn problem(&self, path: &str) -> Option<String> {
        let status = self.status();
        let problem = status["index"]["problems"].as_array()?.iter().find(|problem| problem["path"] == path)?;
        problem["reason"].as_str().map(Into::into)
    }
}

/// One field of each object in a list.
pub fn strings(list: &Value, field: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap().to_owned()).collect()
}
