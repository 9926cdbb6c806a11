//! The names and addresses that count as private, and those that this machine goes by.

use std::fmt;
use std::net::IpAddr;
use std::sync::LazyLock;

use ipnet::IpNet;

use super::Tailnet;

pub(super) const LOCAL_SUFFIXES: [&str; 6] = ["localhost", "local", "lan", "home.arpa", "internal", "ts.net"];

/// Loopback, private and link-local ranges, and Tailscale's (its IPv6 range is within `fc00::/7`).
pub(super) static PRIVATE_NETWORKS: LazyLock<Vec<IpNet>> = LazyLock::new(|| {
    let ranges = [
        "127.0.0.0/8",
        "10.0.0.0/8",
        "172.16.0.0/12",
        "192.168.0.0/16",
        "169.254.0.0/16",
        "100.64.0.0/10",
        "::1/128",
        "fc00::/7",
        "fe80::/10",
    ];
    ranges.iter().filter_map(|range| range.parse().ok()).collect()
});

pub fn is_private(address: IpAddr) -> bool {
    PRIVATE_NETWORKS.iter().any(|network| network.contains(&address.to_canonical()))
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Name {
    /// In lower case, with no final dot.
    Host(String),
    Address(IpAddr),
}

impl Name {
    pub fn parse(text: &str) -> Self {
        let text = text.trim().trim_start_matches('[').trim_end_matches([']', '.']);
        text.parse().map_or_else(|_| Self::Host(text.to_ascii_lowercase()), Self::Address)
    }

    /// A name that the public DNS cannot give to a stranger's page.
    pub(super) fn is_local(&self) -> bool {
        matches!(self, Self::Host(host) if LOCAL_SUFFIXES.iter().any(|suffix| is_under(host, suffix)))
    }

    /// As a name in a certificate does, wildcards included.
    pub(super) fn covers(&self, other: &Self) -> bool {
        let wildcard = |own: &str, other: &str| {
            own.strip_prefix("*.").is_some_and(|parent| other.split_once('.').is_some_and(|(_, rest)| rest == parent))
        };
        self == other || matches!((self, other), (Self::Host(own), Self::Host(other)) if wildcard(own, other))
    }

    pub fn url(&self, port: u16) -> String {
        match self {
            Self::Host(host) => format!("https://{host}:{port}"),
            Self::Address(address) => format!("https://{}", std::net::SocketAddr::new(*address, port)),
        }
    }
}

impl fmt::Display for Name {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Host(host) => host.fmt(out),
            Self::Address(address) => address.fmt(out),
        }
    }
}

pub(super) fn is_under(host: &str, suffix: &str) -> bool {
    host.strip_suffix(suffix).is_some_and(|start| start.is_empty() || start.ends_with('.'))
}

pub(super) fn address_from(bytes: &[u8]) -> Option<IpAddr> {
    <[u8; 4]>::try_from(bytes).map(IpAddr::from).or(<[u8; 16]>::try_from(bytes).map(IpAddr::from)).ok()
}

/// The addresses of this machine's interfaces. A change is the sign that Tailscale may have come or gone.
pub fn interface_addresses() -> Vec<IpAddr> {
    if_addrs::get_if_addrs().unwrap_or_default().iter().map(if_addrs::Interface::ip).collect()
}

/// Best first, as an address to give to another machine.
pub(super) fn of_this_machine(tailnet: &Tailnet, configured: &[String]) -> Vec<Name> {
    let host = nix::unistd::gethostname().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let short = host.split('.').next().unwrap_or_default();
    let interfaces = if_addrs::get_if_addrs().unwrap_or_default().into_iter();
    // Container and virtual-machine bridges reach no laptop.
    let mut interfaces: Vec<_> =
        interfaces.filter(|interface| !interface.is_link_local() && !interface.is_loopback()).collect();
    interfaces.sort_by_key(|interface| {
        let bridge = ["docker", "br-", "virbr", "bridge"].iter().any(|kind| interface.name.starts_with(kind));
        (bridge, interface.ip())
    });
    let addresses =
        interfaces.iter().map(if_addrs::Interface::ip).filter(|address| is_private(*address)).map(Name::Address);
    let local = ["local", "lan", "home.arpa", "internal"].map(|suffix| format!("{short}.{suffix}"));
    let hosts =
        local.iter().map(String::as_str).chain([&host, short]).filter(|_| !short.is_empty() && short != "localhost");
    let mut names: Vec<Name> = Vec::new();
    let all = (tailnet.name().into_iter())
        .chain(configured.iter().map(|name| Name::parse(name)))
        .chain(tailnet.addresses())
        .chain(addresses)
        .chain(hosts.chain(["localhost", "127.0.0.1", "::1"]).map(Name::parse));
    for name in all {
        names.extend((!names.contains(&name)).then_some(name));
    }
    names
}
