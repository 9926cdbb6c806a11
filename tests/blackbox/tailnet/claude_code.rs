//! A laptop on a network of its own, with the real Claude Code.

use std::process::Command;

use nix::sys::signal::Signal;

use super::{Host, NAME, PUBLIC_CA, StandIn, tls_once};
use crate::harness::{BINARY, Home, Laptop, assert_contains, said};

pub const CLAUDE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/target/claude-code/node_modules/.bin/claude");

/// `program` on the laptop, where the server's tailnet name resolves and the public CA is the system's only root.
pub fn on(host: &Host, laptop: &Laptop, program: &str, arguments: &str) -> Command {
    assert!(std::fs::exists(program).unwrap(), "{program} is missing; scripts/test fetches it");
    let hosts = laptop.home.join("hosts");
    if !hosts.exists() {
        laptop.write("hosts", format!("192.168.77.1 {NAME}\n"));
    }
    let mut command = laptop.own(host.program("unshare"));
    command.args(["--mount", "sh", "-c", "mount --bind \"$0\" /etc/hosts && exec \"$@\""]).arg(hosts).arg(program);
    command.args(arguments.split_whitespace()).env("SSL_CERT_FILE", host.home.path().join(PUBLIC_CA));
    command.env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
    command
}

#[track_caller]
fn assert_connected(listing: &str, name: &str, target: &str) {
    let line = listing.lines().find(|line| line.starts_with(&format!("{name}:")));
    assert!(line.is_some_and(|line| line.contains(target) && line.contains("Connected")), "{listing}");
}

#[test]
fn a_laptop_pairs_across_the_network_and_stays_connected_when_tailscale_certifies_the_server() {
    let (home, laptop) = (Home::with(&[("acme/a.md", "walrus")]), Laptop::new());
    home.configure("[tls]\ntailscale = true");
    let (server, tailscale) = (Host::new(&home), StandIn::new(&home));
    let client = server.neighbour();
    server.ip(&format!("link add cable type veth peer name cable netns {}", client.holder.0.id()));
    for (host, last) in [(&server, 1), (&client, 2)] {
        host.ip(&format!("address add 192.168.77.{last}/24 dev cable"));
        host.ip("link set cable up");
    }
    tailscale.running(false, true);
    let daemon = server.serve();
    tls_once(&home, "the tailnet", |tls| tls["tailscale"] == "up" && tls["names"].to_string().contains("192.168.77.1"));
    let run = |program, arguments: &str| said(&mut on(&client, &laptop, program, arguments), true);

    run(BINARY, &format!("connect {} --yes", home.run(&["pair", "laptop"])));
    run(BINARY, &format!("mcp add bridged --yes -- {BINARY} bridge"));
    let listing = run(CLAUDE, "mcp list");
    assert_connected(&listing, "alexandria", NAME);
    assert_connected(&listing, "bridged", "bridge");

    tailscale.running(true, true);
    ["cached", "renewed"].iter().for_each(|file| tailscale.set(file, &tailscale.issue(NAME, 80)));
    daemon.signal(Signal::SIGHUP);
    tls_once(&home, "Tailscale's certificate", |tls| tls["source"] == "tailscale");
    assert_contains(&run(BINARY, "search walrus"), "acme/a.md");
    assert_connected(&run(CLAUDE, "mcp list"), "alexandria", NAME);

    let (second, link) = (Laptop::new(), home.run(&["pair", "second"]));
    assert!(link.ends_with("/system\n"), "{link}");
    said(&mut on(&client, &second, BINARY, &format!("connect {link} --yes")), true);
    home.configure("");
    daemon.stop();
    let _daemon = server.serve();
    tls_once(&home, "the private CA again", |tls| tls["source"] == "private-ca" && tls["tailscale"] == "up");
    assert_contains(&said(&mut on(&client, &second, BINARY, "status"), true), "private-ca");
}

#[test]
fn edits_racing_claude_code_lose_neither_side() {
    const THEIRS: usize = 6;
    let (home, laptop) = (Home::new(), Laptop::new());
    let host = Host::new(&home);
    let run = |program, arguments: &str| said(&mut on(&host, &laptop, program, arguments), true);
    run(BINARY, "mcp add ours0 --yes -- true");
    let mut ours = 1;
    std::thread::scope(|scope| {
        let claude =
            scope.spawn(|| (0..THEIRS).for_each(|n| drop(run(CLAUDE, &format!("mcp add -s user theirs{n} -- true")))));
        while !claude.is_finished() {
            run(BINARY, &format!("mcp add ours{ours} --yes -- true"));
            ours += 1;
        }
    });
    let servers = laptop.json(".claude.json")["mcpServers"].take();
    let names = (0..ours).map(|n| format!("ours{n}")).chain((0..THEIRS).map(|n| format!("theirs{n}")));
    assert_eq!(names.filter(|name| servers.get(name).is_none()).collect::<Vec<_>>(), [""; 0]);
    assert!(ours > THEIRS, "there was no race");
}
