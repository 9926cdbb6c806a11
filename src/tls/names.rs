//! Host names and addresses, and which of them count as private.

use std::fmt;
use std::net::IpAddr;
use std::sync::LazyLock;

use ipnet::IpNet;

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
