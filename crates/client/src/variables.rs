//! The environment that Claude Code runs in: the shell's, under the `env` of its own files.

use serde_json::{Map, Value};
use url::Url;

use super::value_text::string;

/// The first that is set serves every URL, whatever its scheme.
const PROXY_NAMES: [&str; 6] = ["https_proxy", "HTTPS_PROXY", "http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"];
const NO_PROXY_NAMES: [&str; 2] = ["no_proxy", "NO_PROXY"];

#[derive(Clone, Default)]
pub struct Variables(Map<String, Value>);

impl Variables {
    /// `env` beats what was set before.
    pub fn set(&mut self, env: &Value) {
        self.0.extend(env.as_object().cloned().unwrap_or_default());
    }

    /// Those that a command must be given, since it inherits the shell's.
    pub fn of_files(&self) -> impl Iterator<Item = (&String, String)> {
        self.0.iter().map(|(name, value)| (name, string(value)))
    }

    pub fn get(&self, name: &str) -> Option<String> {
        self.0.get(name).map(string).or_else(|| std::env::var(name).ok())
    }

    /// Fills in `${NAME}` and `${NAME:-default}`. One that is not set stays as it is written.
    pub fn expand(&self, text: &str) -> String {
        let mut pieces = text.split("${");
        let first = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(first, |done, piece| {
            let filled = piece.split_once('}').and_then(|(inside, rest)| {
                let (name, default) = inside.split_once(":-").map_or((inside, None), |(name, or)| (name, Some(or)));
                Some(self.get(name).or(default.map(Into::into))? + rest)
            });
            done + &filled.unwrap_or_else(|| format!("${{{piece}"))
        })
    }

    /// The name and value of the variable whose proxy carries requests for `url`. Loopback is no exception.
    pub fn proxy_for(&self, url: &Url) -> Option<(&'static str, String)> {
        let first_set = |names: &[&'static str]| {
            names.iter().find_map(|name| Some((*name, self.get(name).filter(|value| !value.is_empty())?)))
        };
        let (_, exceptions) = first_set(&NO_PROXY_NAMES).unwrap_or_default();
        let is_excepted = exceptions.split([',', ' ']).any(|exception| covers(&exception.to_lowercase(), url));
        first_set(&PROXY_NAMES).filter(|_| !is_excepted)
    }
}

/// An entry of `NO_PROXY` is `*`, a `host:port`, a domain with all below it, or a network.
fn covers(exception: &str, url: &Url) -> bool {
    let (Some(host), Some(port)) = (url.host_str(), url.port_or_known_default()) else { return false };
    let bare_host = host.trim_matches(['[', ']']);
    if let (Ok(network), Ok(address)) = (exception.parse::<ipnet::IpNet>(), bare_host.parse::<std::net::IpAddr>()) {
        return network.contains(&address);
    }
    let domain = exception.trim_start_matches(['*', '.']);
    exception == "*"
        || exception == format!("{host}:{port}")
        || [host, bare_host].contains(&domain)
        || (!domain.is_empty() && host.ends_with(&format!(".{domain}")))
}
