//! Under which address does `tailscale serve` offer one of this machine's ports?

use serde_json::Value;
use url::{Host, Url};

#[derive(Clone, Debug)]
struct Proxy {
    /// With no port when that is 443, as a browser spells an origin.
    origin: String,
    loopback_port: u16,
}

/// Those that end TLS, and relay a whole site to loopback.
#[derive(Clone, Debug, Default)]
pub struct Proxies(Vec<Proxy>);

fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

impl Proxies {
    /// From what `tailscale serve status --json` prints. Without `--bg`, a proxy is listed under `Foreground`.
    pub(super) fn parse(printed: &[u8]) -> Self {
        let lasting: Value = serde_json::from_slice(printed).unwrap_or_default();
        let configs = [&lasting].into_iter().chain(members(&lasting["Foreground"]).map(|(_, config)| config));
        let sites =
            configs.flat_map(|config| members(&config["Web"]).map(move |(address, site)| (config, address, site)));
        Self(sites.filter_map(|(config, address, site)| proxy(&config["TCP"], address, site)).collect())
    }

    pub fn url_for(&self, loopback_port: u16) -> Option<String> {
        self.0.iter().find(|proxy| proxy.loopback_port == loopback_port).map(|proxy| proxy.origin.clone())
    }
}

fn proxy(ports: &Value, address: &str, site: &Value) -> Option<Proxy> {
    let public = Url::parse(&format!("https://{address}")).ok()?;
    let target = Url::parse(&site["Handlers"]["/"]["Proxy"].as_str()?.replacen("https+insecure:", "https:", 1)).ok()?;
    let is_loopback = match target.host()? {
        Host::Domain(name) => name == "localhost",
        Host::Ipv4(address) => address.is_loopback(),
        Host::Ipv6(address) => address.is_loopback(),
    };
    let ends_tls = ports[public.port_or_known_default()?.to_string()]["HTTPS"] == true;
    let proxy = Proxy { origin: public.origin().ascii_serialization(), loopback_port: target.port_or_known_default()? };
    (ends_tls && is_loopback && target.path() == "/").then_some(proxy)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn config(port: &str, protocol: &str, path: &str, target: &str) -> Value {
        let site = json!({"Handlers": {path: {"Proxy": target}}});
        json!({"TCP": {port: {protocol: true}}, "Web": {format!("mini.ts.net:{port}"): site}})
    }

    #[test]
    fn only_a_whole_site_over_tls_to_our_port_is_our_address() {
        let url = |config: Value| Proxies::parse(config.to_string().as_bytes()).url_for(3100);
        let ours = "http://127.0.0.1:3100";
        assert_eq!(url(config("443", "HTTPS", "/", ours)).unwrap(), "https://mini.ts.net");
        let at_a_terminal =
            json!({"Foreground": {"id": config("8443", "HTTPS", "/", "https+insecure://localhost:3100")}});
        assert_eq!(url(at_a_terminal).unwrap(), "https://mini.ts.net:8443");
        for other in [
            config("80", "HTTP", "/", ours),
            config("443", "HTTPS", "/notes", ours),
            config("443", "HTTPS", "/", "http://127.0.0.1:3100/mcp"),
            config("443", "HTTPS", "/", "http://127.0.0.1:8080"),
            config("443", "HTTPS", "/", "http://192.168.1.9:3100"),
            json!({}),
            json!(null),
        ] {
            assert_eq!(url(other), None);
        }
    }
}
