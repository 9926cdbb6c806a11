//! Adds, edits and removes a global server of Claude Code.

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Map, Value, json};

use super::Laptop;
use super::config::Change;

pub(super) const SERVERS: &str = "mcpServers";
pub(super) const TRANSPORTS: [&str; 4] = ["stdio", "http", "sse", "ws"];

/// What is not given stays as it is.
#[derive(Default, PartialEq, clap::Args)]
pub struct Edit {
    /// The server's address
    #[arg(long, conflicts_with = "command")]
    pub url: Option<String>,
    /// [default: stdio for a command, http for a URL]
    #[arg(long, value_parser = TRANSPORTS)]
    pub transport: Option<String>,
    /// Send this header (may be repeated)
    #[arg(long = "header", value_name = "NAME: VALUE")]
    pub headers: Vec<String>,
    /// Set this variable for the command (may be repeated)
    #[arg(long, value_name = "NAME=VALUE")]
    pub env: Vec<String>,
    /// Stop sending this header
    #[arg(long = "remove-header", value_name = "NAME")]
    pub removed_headers: Vec<String>,
    /// Stop setting this variable
    #[arg(long = "remove-env", value_name = "NAME")]
    pub removed_env: Vec<String>,
    /// The command that starts the server, and its arguments
    #[arg(last = true)]
    pub command: Vec<String>,
}

/// `type` when it is set; otherwise a command means stdio and a URL means http.
pub(super) fn transport(entry: &Value) -> Option<&str> {
    entry["type"].as_str().or(entry.get("command").map(|_| "stdio")).or(entry.get("url").map(|_| "http"))
}

/// What makes Claude Code skip an entry, if anything does.
pub(super) fn flaw(entry: &Value) -> Option<String> {
    match entry["type"].as_str().unwrap_or("stdio") {
        "stdio" if entry["command"].is_string() => None,
        "stdio" if entry["type"].is_null() && entry["url"].is_string() => Some("a url with no type".into()),
        "stdio" => Some("a stdio entry with no command".into()),
        "http" | "streamable-http" | "sse" | "ws" if entry["url"].is_string() => None,
        "http" | "streamable-http" | "sse" | "ws" => Some("a remote entry with no url".into()),
        kind => Some(format!("\"type\":{kind:?}")),
    }
}

impl Edit {
    fn apply(&self, mut entry: Map<String, Value>) -> Result<Value> {
        let old = Value::Object(entry.clone());
        if *self == Self::default() && !entry.is_empty() {
            return Ok(old);
        }
        let remote = transport(&old).filter(|kind| ["sse", "ws", "streamable-http"].contains(kind));
        let implied = match &self.url {
            Some(url) if url.trim().starts_with("ws") => Some("ws"),
            Some(_) => remote.filter(|kind| *kind != "ws").or(Some("http")),
            None if self.command.is_empty() => transport(&old),
            None => Some("stdio"),
        };
        // `streamable-http` is another name of `http`.
        let asked = self
            .transport
            .as_deref()
            .map(|kind| remote.filter(|old| kind == "http" && old.ends_with(kind)).unwrap_or(kind));
        let kind = asked.or(implied).context("give --url URL, or a command after --")?;
        // Claude Code skips a URL that has no type, and needs none with a command.
        if kind != "stdio" || transport(&old) != Some(kind) {
            entry.insert("type".into(), kind.into());
        }
        if let Some((command, arguments)) = self.command.split_first() {
            ensure!(kind == "stdio", "a command goes with the stdio transport, not {kind}");
            entry.insert("command".into(), json!(command));
            if !arguments.is_empty() || old.get("command").is_none() || old.get("args").is_some() {
                entry.insert("args".into(), json!(arguments));
            }
        }
        if let Some(url) = self.url.as_deref().map(str::trim) {
            ensure!(kind != "stdio", "the stdio transport takes a command, not a URL");
            let schemes = if kind == "ws" { ["wss", "ws"] } else { ["https", "http"] };
            let sound = url.contains("${") || url::Url::parse(url).is_ok_and(|url| schemes.contains(&url.scheme()));
            ensure!(sound, "the URL must be whole, and start with {}:// or {}://", schemes[0], schemes[1]);
            entry.insert("url".into(), url.into());
        }
        let (needed, dropped) = match kind {
            "stdio" => ("command", &["url", "headers", "headersHelper"][..]),
            _ => ("url", &["command", "args"][..]),
        };
        let given = entry.get(needed).and_then(Value::as_str).is_some_and(|text| !text.trim().is_empty());
        ensure!(given, "the {kind} transport needs a {needed}");
        ensure!(kind != "stdio" || self.headers.is_empty(), "headers go with a URL; a command takes variables");
        entry.retain(|name, _| !dropped.contains(&name.as_str()));
        merge(&mut entry, "headers", ':', &self.headers, &self.removed_headers)?;
        merge(&mut entry, "env", '=', &self.env, &self.removed_env)?;
        Ok(entry.into())
    }
}

fn merge(entry: &mut Map<String, Value>, field: &str, sign: char, set: &[String], removed: &[String]) -> Result<()> {
    if set.is_empty() && removed.is_empty() {
        return Ok(());
    }
    let is_header = field == "headers";
    let same = |one: &str, other: &str| one == other || (is_header && one.eq_ignore_ascii_case(other));
    let pairs = entry.entry(field).or_insert(json!({})).as_object_mut();
    let pairs = pairs.with_context(|| format!("the entry's {field} is not an object"))?;
    for name in removed {
        ensure!(pairs.keys().any(|own| same(own, name)), "one of the names to remove is not in the entry's {field}");
        pairs.retain(|own, _| !same(own, name));
    }
    for pair in set {
        let pair =
            pair.split_once(sign).map(|(name, value)| (name.trim(), if is_header { value.trim() } else { value }));
        let sound = |(name, value): &(&str, &str)| {
            !(name.is_empty() || name.contains(char::is_whitespace) || (is_header && value.contains(char::is_control)))
        };
        // What was typed is not quoted: it may be the secret alone.
        let (name, value) = pair.filter(sound).with_context(|| format!("write each of {field} as NAME{sign}VALUE"))?;
        let name = pairs.keys().find(|own| same(own, name)).cloned().unwrap_or_else(|| name.into());
        pairs.insert(name, value.into());
    }
    Ok(())
}

pub fn add(laptop: &Laptop, name: &str, edit: &Edit) -> Result<Change> {
    ensure!(
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)),
        "Claude Code takes only letters, digits, - and _ in a server's name"
    );
    let file = laptop.claude_json()?;
    ensure!(file.get(&[SERVERS, name])?.is_none(), "a global server called {name:?} exists; edit that one");
    file.change().set(&[SERVERS, name], Some(edit.apply(Map::new())?))
}

/// `edit` is given the entry as it now is.
pub fn edit<E: std::borrow::Borrow<Edit>>(
    laptop: &Laptop,
    name: &str,
    edit: impl FnOnce(&Value) -> Result<E>,
) -> Result<Change> {
    let file = laptop.claude_json()?;
    let Some(old) = file.get(&[SERVERS, name])? else { bail!(not_global(name)) };
    let new = edit(&old)?.borrow().apply(old.as_object().cloned().unwrap_or_default())?;
    file.change().set(&[SERVERS, name], Some(new))
}

pub fn remove(laptop: &Laptop, name: &str) -> Result<Change> {
    let file = laptop.claude_json()?;
    ensure!(file.get(&[SERVERS, name])?.is_some(), not_global(name));
    file.change().set(&[SERVERS, name], None)
}

pub(super) fn not_global(name: &str) -> String {
    format!("no global server is called {name:?}; those of projects and of claude.ai are read-only here")
}
