//! The clients that reach the server through the bridge: where each keeps its entry, and what that must say.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use serde_json::{Value, json};

use super::Laptop;
use super::config::{Change, ConfigFile, Syntax};
use super::entry::SERVERS;
use super::laptop::path_variable;
use super::program::{NAME, path_text, program};
use super::value_text::strings;

const REPLY_BYTES: &str = "--reply-bytes";
/// With a model that it does not know, Codex cuts the middle out of a result of 12,000 bytes, its own heading included.
const CODEX_REPLY_BYTES: &str = "11500";
/// What an entry says of a remote server. Beside a command, clients refuse or prefer these.
const REMOTE_KEYS: [&str; 11] = [
    "type",
    "url",
    "headers",
    "auth",
    "oauth",
    "oauth_resource",
    "http_headers",
    "http_headers_helper",
    "env_http_headers",
    "bearer_token",
    "bearer_token_env_var",
];

/// A client's file, and the block there that lists servers.
pub(super) struct Place {
    pub file: PathBuf,
    pub syntax: Syntax,
    pub block: &'static str,
    /// Whether the entry must say that it is of the stdio type.
    is_typed: bool,
    reply_bytes: Option<&'static str>,
}

impl Place {
    fn json(file: PathBuf, block: &'static str) -> Self {
        Self { file, syntax: Syntax::Jsonc, block, is_typed: false, reply_bytes: None }
    }

    /// Points the entry at the bridge. The user's own settings in it stay, and so does their size of replies.
    pub fn plan(&self, pairing_file: &Path) -> Result<Change> {
        let file = ConfigFile::read(&self.file, self.syntax)?;
        let old = file.get(&[self.block, NAME])?.unwrap_or_default();
        let mut arguments = vec!["bridge", "--pairing", path_text(pairing_file)?];
        let chosen = chosen_reply_bytes(&old);
        if let Some(bytes) = chosen.as_deref().or(self.reply_bytes) {
            arguments.extend([REPLY_BYTES, bytes]);
        }
        let mut ours = json!({"command": path_text(&program()?)?, "args": arguments});
        if self.is_typed || old["type"] == "stdio" {
            ours["type"] = "stdio".into();
        }
        if !old.is_object() {
            return file.change().set(&[self.block, NAME], Some(ours));
        }
        let was_another_program = old.get("command").is_some() && old["args"][0] != "bridge";
        let of_that_program = ["cwd", "env"].into_iter().filter(|_| was_another_program);
        let mut keys = ["command", "args"].into_iter().chain(REMOTE_KEYS).chain(of_that_program);
        keys.try_fold(file.change(), |change, key| change.set(&[self.block, NAME, key], ours.get(key).cloned()))
    }

    pub fn is_switched_off(&self) -> Result<bool> {
        Ok(ConfigFile::read(&self.file, self.syntax)?.get(&[self.block, NAME, "enabled"])? == Some(false.into()))
    }
}

fn chosen_reply_bytes(entry: &Value) -> Option<String> {
    let arguments = strings(&entry["args"]);
    let mut words = arguments.iter().flat_map(|argument| argument.split('='));
    words.find(|word| *word == REPLY_BYTES).and(words.next()).map(Into::into)
}

pub(super) fn claude_desktop(laptop: &Laptop) -> Place {
    Place::json(laptop.config_home.join("Claude/claude_desktop_config.json"), SERVERS)
}

/// The name is matched whole and in this case, so Claude Code's `claude` is not meant.
pub(super) fn claude_desktop_is_running() -> bool {
    let user = nix::unistd::geteuid().to_string();
    Command::new("pgrep").args(["-x", "-U", &user, "Claude"]).output().is_ok_and(|found| found.status.success())
}

pub(super) fn cursor(laptop: &Laptop) -> Place {
    Place::json(laptop.home.join(".cursor/mcp.json"), SERVERS)
}

/// VS Code is moving from its profile's file to Copilot's, and a given version may read only one of them.
pub(super) fn vscode(laptop: &Laptop) -> [Place; 2] {
    let copilot = path_variable("COPILOT_HOME").unwrap_or_else(|| laptop.home.join(".copilot"));
    [(copilot.join("mcp-config.json"), SERVERS), (laptop.config_home.join("Code/User/mcp.json"), "servers")]
        .map(|(file, block)| Place { is_typed: true, ..Place::json(file, block) })
}

pub(super) fn codex(laptop: &Laptop) -> Place {
    let file = path_variable("CODEX_HOME").unwrap_or_else(|| laptop.home.join(".codex")).join("config.toml");
    Place { file, syntax: Syntax::Toml, block: "mcp_servers", is_typed: false, reply_bytes: Some(CODEX_REPLY_BYTES) }
}
