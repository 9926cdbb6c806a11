//! Which servers do `deniedMcpServers` and `allowedMcpServers` let Claude Code load?

use std::path::PathBuf;

use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;
use url::{Position, Url};

use super::config::ConfigFile;
use super::entry::transport;
use super::value_text::{string, strings};
use super::variables::Variables;

const DENIED: &str = "deniedMcpServers";
const ALLOWED: &str = "allowedMcpServers";

#[derive(Deserialize)]
enum Rule {
    #[serde(rename = "serverName")]
    Name(String),
    /// With every argument.
    #[serde(rename = "serverCommand")]
    Command(Vec<String>),
    /// In which `*` stands for any text.
    #[serde(rename = "serverUrl")]
    Url(String),
}

/// Where an entry leads, with its variables filled in.
enum Target {
    Command(Vec<String>),
    Url(String),
}

impl Rule {
    fn matches(&self, name: &str, target: &Target) -> bool {
        match (self, target) {
            (Self::Name(own), _) => own == name,
            (Self::Command(own), Target::Command(words)) => own == words,
            (Self::Url(pattern), Target::Url(url)) => url_matches(pattern, url),
            _ => false,
        }
    }

    fn is_of_same_kind(&self, target: &Target) -> bool {
        matches!((self, target), (Self::Command(_), Target::Command(_)) | (Self::Url(_), Target::Url(_)))
    }
}

struct List {
    file: PathBuf,
    rules: Vec<Rule>,
}

impl List {
    /// Claude Code passes over a rule that it does not understand.
    fn read(settings: &ConfigFile, key: &str) -> Result<Option<Self>> {
        let Some(Value::Array(rules)) = settings.get(&[key])? else { return Ok(None) };
        let rules = rules.into_iter().filter_map(|rule| serde_json::from_value(rule).ok()).collect();
        Ok(Some(Self { file: settings.path.clone(), rules }))
    }
}

/// The lists of every settings file, which add up.
pub struct Policy {
    denied: Vec<List>,
    allowed: Vec<List>,
    /// An administrator's `managed-mcp.json`, beside which no other server is loaded.
    exclusive_file: Option<PathBuf>,
}

impl Policy {
    pub fn new(exclusive_file: Option<PathBuf>) -> Self {
        Self { denied: Vec::new(), allowed: Vec::new(), exclusive_file }
    }

    pub fn include(&mut self, settings: &ConfigFile) -> Result<()> {
        self.denied.extend(List::read(settings, DENIED)?);
        self.allowed.extend(List::read(settings, ALLOWED)?);
        Ok(())
    }

    /// Why this server is not loaded, if it is not.
    pub fn objection(&self, name: &str, entry: &Value, variables: &Variables) -> Option<String> {
        if let Some(file) = &self.exclusive_file {
            return Some(format!("Claude Code loads only the servers of {}", file.display()));
        }
        let target = if transport(entry) == Some("stdio") {
            let words = [string(&entry["command"])].into_iter().chain(strings(&entry["args"]));
            Target::Command(words.map(|word| variables.expand(&word)).collect())
        } else {
            Target::Url(variables.expand(&string(&entry["url"])))
        };
        if let Some(list) = self.denied.iter().find(|list| list.rules.iter().any(|rule| rule.matches(name, &target))) {
            return Some(format!("{DENIED} in {} names it", list.file.display()));
        }
        let allowing = || self.allowed.iter().flat_map(|list| &list.rules);
        // Once any command or URL is listed, a name no longer lets a server of that kind in.
        let names_count = !allowing().any(|rule| rule.is_of_same_kind(&target));
        let mut counted = allowing().filter(|rule| names_count || rule.is_of_same_kind(&target));
        let list = self.allowed.first().filter(|_| !counted.any(|rule| rule.matches(name, &target)))?;
        Some(format!("{ALLOWED} in {} leaves it out", list.file.display()))
    }
}

/// Scheme, host and path are matched each by itself. A pattern with no path takes any.
fn url_matches(pattern: &str, url: &str) -> bool {
    let (Some((scheme, rest)), Ok(url)) = (pattern.split_once("://"), Url::parse(url)) else { return pattern == "*" };
    let (host, path) = rest.find('/').map_or((rest, "*"), |slash| rest.split_at(slash));
    let with_port = format!("{}:{}", url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or(0));
    let hosts = [&url[Position::BeforeHost..Position::AfterPort], &with_port];
    let paths = [url.path(), &url[Position::BeforePath..Position::AfterQuery]];
    wildcard_matches(&scheme.to_lowercase(), url.scheme())
        && hosts.iter().any(|own| wildcard_matches(&host.to_lowercase(), own))
        && paths.iter().any(|own| wildcard_matches(path, own))
}

fn wildcard_matches(pattern: &str, text: &str) -> bool {
    let Some((start, pattern)) = pattern.split_once('*') else { return pattern == text };
    let (middle, end) = pattern.rsplit_once('*').unwrap_or(("", pattern));
    let between = text.strip_prefix(start).and_then(|rest| rest.strip_suffix(end));
    between.and_then(|text| middle.split('*').try_fold(text, |rest, piece| Some(rest.split_once(piece)?.1))).is_some()
}
