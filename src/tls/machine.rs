//! The names and addresses that this machine goes by.

use std::net::IpAddr;

use super::names::{Name, is_private};
use super::tailnet::Tailnet;

/// The addresses of this machine's interfaces. A change is the sign that Tailscale may have come or gone.
pub fn interface_addresses() -> Vec<IpAddr> {
    if_addrs::get_if_addrs().unwrap_or_default().iter().map(if_addrs::Interface::ip).collect()
}

/// Best first, as an address to give to another machine.
pub(super) fn names(tailnet: &Tailnet, configured: &[String]) -> Vec<Name> {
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
        if !names.contains(&name) {
            names.push(name);
        }
    }
    names
}
