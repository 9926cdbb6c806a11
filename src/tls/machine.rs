//! The names and addresses that this machine goes by.

use std::net::IpAddr;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rustls::pki_types::DnsName;

use super::names::{Name, is_private};
use super::tailnet::Tailnet;
use crate::service::Invocation;

/// Asking starts a program, and the names are looked at every few seconds.
const BONJOUR_NAME_KEPT: Duration = Duration::from_secs(60);

/// The addresses of this machine's interfaces. A change is the sign that Tailscale may have come or gone.
pub fn interface_addresses() -> Vec<IpAddr> {
    if_addrs::get_if_addrs().unwrap_or_default().iter().map(if_addrs::Interface::ip).collect()
}

/// Best first, as an address to give to another machine.
pub(super) fn names(tailnet: &Tailnet, configured: &[String]) -> Vec<Name> {
    let host = nix::unistd::gethostname().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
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
    let hosts = host_names(&host, bonjour_name().as_deref());
    let mut names: Vec<Name> = Vec::new();
    let all = (tailnet.name().into_iter())
        .chain(configured.iter().map(|name| Name::parse(name)))
        .chain(tailnet.addresses())
        .chain(addresses)
        .chain(hosts.iter().map(String::as_str).chain(["localhost", "127.0.0.1", "::1"]).map(Name::parse));
    for name in all {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    names
}

/// What a Mac answers to under `.local`. Its host name is often another one, which the router gave it.
fn bonjour_name() -> Option<String> {
    static KNOWN: Mutex<(Option<Instant>, Option<String>)> = Mutex::new((None, None));
    let (asked, name) = &mut *KNOWN.lock();
    if cfg!(target_os = "macos") && asked.is_none_or(|asked| asked.elapsed() > BONJOUR_NAME_KEPT) {
        *asked = Some(Instant::now());
        *name = Invocation::new(["/usr/sbin/scutil", "--get", "LocalHostName"]).output().ok().or(name.take());
    }
    name.clone()
}

fn host_names(host: &str, bonjour: Option<&str>) -> Vec<String> {
    let mut names: Vec<_> =
        bonjour.map(|name| format!("{}.local", name.trim().to_ascii_lowercase())).into_iter().collect();
    names.retain(|name| DnsName::try_from(name.as_str()).is_ok());
    let short = host.split('.').next().unwrap_or_default();
    if !short.is_empty() && short != "localhost" {
        names.extend(["local", "lan", "home.arpa", "internal"].map(|suffix| format!("{short}.{suffix}")));
        names.extend([host, short].map(String::from));
    }
    names
}

#[cfg(test)]
mod tests {
    use super::host_names;

    #[test]
    fn a_mac_s_own_local_name_comes_before_the_one_from_its_router() {
        assert_eq!(host_names("mac.home", Some("Mac-mini-de-Ada\n"))[..2], ["mac-mini-de-ada.local", "mac.local"]);
        assert_eq!(host_names("localhost", Some("Mini\n")), ["mini.local"]);
        assert_eq!(host_names("mini", Some("\n")), host_names("mini", None));
    }
}
