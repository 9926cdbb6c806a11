//! Takes the daemon's port, unless another program has it on any address concerned.

use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use foundation::config::DEFAULT_PORT;
use tokio::net::TcpSocket;

use crate::tls::interface_addresses;

/// Without an address, every interface: IPv6 and IPv4 together where the system has both.
pub fn take(address: Option<SocketAddr>) -> io::Result<TcpSocket> {
    // Linux refuses what overlaps by itself, and would refuse a trial of every interface for a port that is free on ours.
    let take = |address| {
        if cfg!(target_os = "macos") { take_with(address, &interface_addresses(), bind) } else { bind(address) }
    };
    match take(address.unwrap_or((Ipv6Addr::UNSPECIFIED, DEFAULT_PORT).into())) {
        Err(error) if address.is_none() && error.kind() != ErrorKind::AddrInUse => {
            take((Ipv4Addr::UNSPECIFIED, DEFAULT_PORT).into())
        }
        outcome => outcome,
    }
}

fn bind(address: SocketAddr) -> io::Result<TcpSocket> {
    let socket = if address.is_ipv6() { TcpSocket::new_v6() } else { TcpSocket::new_v4() }?;
    // Otherwise the connections of the last run would hold the port for a minute.
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    Ok(socket)
}

/// With that option, macOS refuses only the very address that another program holds. It would let us bind beside it,
/// and send it some of our clients, with their keys. So each address that overlaps ours is tried first.
fn take_with<S>(
    address: SocketAddr,
    interfaces: &[IpAddr],
    bind: impl Fn(SocketAddr) -> io::Result<S>,
) -> io::Result<S> {
    let any_ipv4 = IpAddr::from(Ipv4Addr::UNSPECIFIED);
    let overlaps = |other: &&IpAddr| match (address.ip(), other) {
        (IpAddr::V6(own), _) => own.is_unspecified(),
        (IpAddr::V4(own), IpAddr::V4(other)) => own.is_unspecified() || other.is_unspecified(),
        (IpAddr::V4(_), IpAddr::V6(_)) => false,
    };
    for other in interfaces.iter().chain([&any_ipv4]).filter(overlaps) {
        match bind((*other, address.port()).into()) {
            Err(error) if error.kind() == ErrorKind::AddrInUse => return Err(error),
            _ => {}
        }
    }
    bind(address)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[cfg(target_os = "linux")]
    fn a_port_that_is_held_on_another_address_is_free_on_ours() {
        let theirs = std::net::TcpListener::bind("127.0.0.2:0").unwrap();
        let at = |address: [u8; 4]| take(Some((address, theirs.local_addr().unwrap().port()).into())).is_ok();
        assert_eq!([at([127, 0, 0, 1]), at([0, 0, 0, 0])], [true, false]);
    }

    #[test]
    fn a_port_is_in_use_wherever_another_program_would_get_our_clients() {
        let interfaces = ["127.0.0.1", "::1", "192.168.1.20"].map(|address| address.parse().unwrap());
        for (ours, theirs, is_free) in [
            ("[::]:3100", "0.0.0.0:3100", false),
            ("[::]:3100", "127.0.0.1:3100", false),
            ("[::]:3100", "[::1]:3100", false),
            ("0.0.0.0:3100", "192.168.1.20:3100", false),
            ("127.0.0.1:3100", "0.0.0.0:3100", false),
            ("127.0.0.1:3100", "192.168.1.20:3100", true),
            ("0.0.0.0:3100", "[::1]:3100", true),
            ("[::]:3100", "0.0.0.0:3101", true),
        ] {
            let as_on_a_mac = |address: SocketAddr| match address == theirs.parse().unwrap() {
                true => Err(ErrorKind::AddrInUse.into()),
                false => Ok(()),
            };
            let outcome = take_with(ours.parse().unwrap(), &interfaces, as_on_a_mac);
            assert_eq!(outcome.is_ok(), is_free, "{ours} beside {theirs}");
        }
    }
}
