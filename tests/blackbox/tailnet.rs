//! Tailscale, played by a stand-in, and peers on other networks. Every host is a network namespace with no route out.

mod agreement;
mod claude_code;
mod desk;
mod memory;
mod projects;

use std::fs;
use std::process::Command;

use nix::sys::signal::Signal;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use serde_json::{Value, json};

use crate::harness::{BINARY, Daemon, Home, Process, assert_contains, wait_for, wait_until};

const NAME: &str = "mini.tail1234.ts.net";
const ADDRESS: &str = "100.101.102.103";
const PRIVATE_CA: &str = "data/tls/ca.pem";
const PUBLIC_CA: &str = "public-ca.pem";

struct Host<'a> {
    home: &'a Home,
    holder: Process,
}

impl<'a> Host<'a> {
    fn new(home: &'a Home) -> Self {
        Self::held_by(home, home.program("unshare").args(["--map-root-user", "--net", "sleep", "600"]))
    }

    /// Another host, which may be cabled to this one.
    fn neighbour(&self) -> Self {
        Self::held_by(self.home, self.program("unshare").args(["--net", "sleep", "600"]))
    }

    fn held_by(home: &'a Home, command: &mut Command) -> Self {
        let host = Self { home, holder: Process(command.spawn().unwrap()) };
        let name = format!("/proc/{}/comm", host.holder.0.id());
        wait_until("a network namespace", || fs::read_to_string(&name).unwrap() == "sleep\n");
        host.ip("link set lo up");
        host
    }

    fn program(&self, program: &str) -> Command {
        let mut command = self.home.program("nsenter");
        command.args([
            "--target",
            &self.holder.0.id().to_string(),
            "--user",
            "--net",
            "--preserve-credentials",
            program,
        ]);
        command
    }

    #[track_caller]
    fn ip(&self, arguments: &str) {
        let path = format!("{}:/usr/sbin:/sbin", std::env::var("PATH").unwrap());
        assert!(self.program("ip").env("PATH", path).args(arguments.split(' ')).status().unwrap().success());
    }

    /// With the default address: every interface, port 3100.
    fn serve(&self) -> Daemon {
        let mut command = self.home.serving(self.program(BINARY));
        command.env_remove("ALEXANDRIA_LISTEN");
        self.home.start(command)
    }

    /// The reply's body and status, or curl's complaint.
    fn curl(&self, arguments: &[&str]) -> String {
        let mut command = self.program("curl");
        command.args([
            "-sS",
            "--max-time",
            "30",
            "-w",
            " %{http_code}",
            "--resolve",
            &format!("{NAME}:3100:127.0.0.1"),
        ]);
        let output = command.args(arguments).output().unwrap();
        String::from_utf8(if output.status.success() { output.stdout } else { output.stderr }).unwrap()
    }

    fn trusts(&self, ca: &str, host: &str) -> bool {
        self.curl(&["--cacert", ca, &format!("https://{host}:3100/healthz")]).ends_with("} 200")
    }
}

struct StandIn<'a> {
    home: &'a Home,
    ca: CertifiedIssuer<'static, KeyPair>,
}

impl<'a> StandIn<'a> {
    /// Installed, with its daemon not running.
    fn new(home: &'a Home) -> Self {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/blackbox/tailscale-stand-in");
        std::os::unix::fs::symlink(script, home.path().join("tailscale")).unwrap();
        let mut params = CertificateParams::default();
        params.distinguished_name.push(DnType::CommonName, "A public CA");
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        let ca = CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap();
        fs::write(home.path().join(PUBLIC_CA), ca.pem()).unwrap();
        Self { home, ca }
    }

    fn set(&self, file: &str, text: &str) {
        fs::write(self.home.path().join("partial"), text).unwrap();
        fs::rename(self.home.path().join("partial"), self.home.path().join(format!("tailscale.{file}"))).unwrap();
    }

    fn running(&self, https: bool, magic_dns: bool) {
        let addresses = json!([ADDRESS, "fd7a:115c:a1e0::1234:5678"]);
        let status = json!({
            "Version": "1.88.1", "TUN": true, "BackendState": "Running", "AuthURL": "", "TailscaleIPs": addresses,
            "Self": {
                "HostName": "Mini", "DNSName": format!("{NAME}."), "TailscaleIPs": addresses, "Online": true,
                "KeyExpiry": "2100-06-01T08:00:00Z",
            },
            "Health": [], "MagicDNSSuffix": "tail1234.ts.net", "Peer": null,
            "CurrentTailnet": {"Name": "example.org", "MagicDNSSuffix": "tail1234.ts.net", "MagicDNSEnabled": magic_dns},
            "CertDomains": https.then_some([NAME]),
        });
        self.set("json", &status.to_string());
    }

    fn logged_out(&self) {
        let status = json!({
            "BackendState": "NeedsLogin", "TailscaleIPs": null, "Self": {"DNSName": "", "TailscaleIPs": null},
            "CurrentTailnet": null, "CertDomains": null,
        });
        self.set("json", &status.to_string());
    }

    /// A 90-day certificate, as `tailscale cert` prints it.
    fn issue(&self, name: &str, days_left: i64) -> String {
        let mut params = CertificateParams::new([name.to_owned()]).unwrap();
        params.not_after = time::OffsetDateTime::now_utc() + time::Duration::days(days_left);
        params.not_before = params.not_after - time::Duration::days(90);
        let key = KeyPair::generate().unwrap();
        params.signed_by(&key, &self.ca).unwrap().pem() + &self.ca.pem() + &key.serialize_pem()
    }

    fn calls(&self) -> String {
        fs::read_to_string(self.home.path().join("tailscale.calls")).unwrap_or_default()
    }
}

#[track_caller]
fn tls_once(home: &Home, what: &str, holds: impl Fn(&Value) -> bool) -> Value {
    let read = || serde_json::from_str::<Value>(&home.run(&["status", "--json"])).unwrap()["tls"].take();
    wait_for(what, || Some(read()).filter(&holds))
}

#[track_caller]
fn wait_for_problem(home: &Home, part: &str) -> Value {
    tls_once(home, part, |tls| tls["problems"].to_string().contains(part))
}

#[test]
fn lan_and_tailnet_peers_are_answered_and_a_public_one_is_not() {
    let home = Home::with(&[("a.md", "walrus")]);
    let server = Host::new(&home);
    let client = server.neighbour();
    server.ip(&format!("link add cable type veth peer name cable netns {}", client.holder.0.id()));
    for (host, last) in [(&server, 1), (&client, 2)] {
        for network in ["192.168.77", "100.100.77", "203.0.113"] {
            host.ip(&format!("address add {network}.{last}/24 dev cable"));
        }
        host.ip(&format!("address add fd7a:115c:a1e0::{last}/64 dev cable nodad"));
        host.ip("link set cable up");
    }
    let daemon = server.serve();
    let key = format!("Authorization: Bearer {}", daemon.key.as_ref().unwrap());
    let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call",
        "params": {"name": "search_knowledge", "arguments": {"query": "walrus"}}});
    let search = |from: &str, to: &str| {
        let url = format!("https://{to}:3100/mcp");
        client.curl(&["--cacert", PRIVATE_CA, "--interface", from, "-H", &key, "--json", &call.to_string(), &url])
    };
    wait_until("a search from the LAN", || search("192.168.77.2", "192.168.77.1").contains("a.md"));
    assert_contains(&search("100.100.77.2", "100.100.77.1"), "a.md");
    assert_contains(&search("fd7a:115c:a1e0::2", "[fd7a:115c:a1e0::1]"), "a.md");
    let refusal = search("203.0.113.2", "192.168.77.1");
    assert!(refusal.ends_with(" 403") && refusal.contains("allow_peers"), "{refusal}");
    assert_contains(&client.curl(&["http://192.168.77.1:3100/mcp"]), "use https://192.168.77.1:3100/mcp");
}

#[test]
fn a_tailnet_that_comes_up_late_enters_the_certificate_and_the_best_url() {
    let home = Home::new();
    let (host, tailscale) = (Host::new(&home), StandIn::new(&home));
    host.ip("address add 192.168.77.1/32 dev lo");
    let daemon = host.serve();
    assert_eq!(tls_once(&home, "an answer", |tls| tls["tailscale"] == "down")["problems"], json!([]));
    assert!(!host.trusts(PRIVATE_CA, NAME));

    tailscale.running(true, true);
    host.ip(&format!("address add {ADDRESS}/32 dev lo"));
    let tls = tls_once(&home, "the tailnet", |tls| tls["tailscale"] == "up");
    assert_eq!(tls["urls"][0], format!("https://{NAME}:3100"));
    assert_eq!((&tls["source"], &tls["needs_ca"]), (&json!("private-ca"), &json!(true)));
    assert!(host.trusts(PRIVATE_CA, NAME) && host.trusts(PRIVATE_CA, ADDRESS));
    assert!(!tailscale.calls().contains("cert"), "asking for a certificate publishes the name");
    assert_contains(&home.run(&["doctor"]), "leaves the tailnet on 2100-06-01");

    tailscale.logged_out();
    daemon.signal(Signal::SIGHUP);
    let tls = tls_once(&home, "the log-out", |tls| tls["tailscale"] == "down");
    assert!(!tls["urls"][0].as_str().unwrap().contains(NAME) && host.trusts(PRIVATE_CA, NAME));
    assert_contains(&home.run(&["doctor"]), "sudo tailscale up");

    tailscale.running(false, false);
    daemon.signal(Signal::SIGHUP);
    assert_eq!(
        tls_once(&home, "no MagicDNS", |tls| tls["tailscale"] == "up")["urls"][0],
        format!("https://{ADDRESS}:3100")
    );
}

#[test]
fn tailscales_certificate_is_chosen_by_name_and_outlives_failed_renewals() {
    let home = Home::new();
    home.configure("[tls]\ntailscale = true");
    let (host, tailscale) = (Host::new(&home), StandIn::new(&home));
    tailscale.running(false, true);
    let daemon = host.serve();
    assert_eq!(wait_for_problem(&home, "turn on MagicDNS and HTTPS")["needs_ca"], true);

    tailscale.running(true, true);
    tailscale.set("error", "Access denied: cert access denied\n\nUse 'sudo tailscale cert'.\n");
    daemon.signal(Signal::SIGHUP);
    wait_for_problem(&home, "TS_PERMIT_CERT_UID=");
    assert!(host.trusts(PRIVATE_CA, NAME));
    let findings = home.command(&["doctor"]).output().unwrap();
    assert!(!findings.status.success());
    assert_contains(&String::from_utf8(findings.stdout).unwrap(), "$ echo TS_PERMIT_CERT_UID=");

    tailscale.set("cached", &tailscale.issue(NAME, 20));
    let progress = format!("Fetching TLS certificate via ACME for: {NAME}");
    tailscale.set("error", &format!("{progress}\n500 Internal Server Error: acme: rate limited\n"));
    daemon.signal(Signal::SIGHUP);
    let old = wait_for_problem(&home, "cannot be renewed: `tailscale cert` failed: 500 Internal Server Error");
    assert_eq!((&old["source"], &old["needs_ca"]), (&json!("tailscale"), &json!(false)));
    assert!(host.trusts(PUBLIC_CA, NAME) && !host.trusts(PRIVATE_CA, NAME));
    assert!(host.trusts(PRIVATE_CA, "localhost") && host.trusts(PRIVATE_CA, "127.0.0.1"));
    assert_contains(&tailscale.calls(), "--min-validity 720h");
    for (answer, problem) in [
        ("not PEM".to_owned(), "no usable certificate"),
        (tailscale.issue("other.tail1234.ts.net", 90), "another name"),
        (tailscale.issue(NAME, -1), "expired"),
    ] {
        tailscale.set("renewed", &answer);
        daemon.signal(Signal::SIGHUP);
        assert_eq!(wait_for_problem(&home, problem)["expires"], old["expires"]);
        assert!(host.trusts(PUBLIC_CA, NAME));
    }

    daemon.stop();
    tailscale.set("hangs", "");
    let daemon = host.serve();
    assert!(host.trusts(PUBLIC_CA, NAME), "a restart does not wait for Tailscale");
    tls_once(&home, "no answer yet", |tls| tls["tailscale"] == "unknown");
    daemon.stop();

    fs::remove_file(home.path().join("tailscale.hangs")).unwrap();
    tailscale.set("renewed", &tailscale.issue(NAME, 89));
    let _daemon = host.serve();
    let new = tls_once(&home, "the renewal", |tls| tls["expires"] != old["expires"]);
    assert!(new["problems"] == json!([]) && host.trusts(PUBLIC_CA, NAME));
}

#[test]
fn a_tailscale_that_hangs_is_given_up_on() {
    let home = Home::new();
    home.configure("[tls]\ntailscale = true");
    let (host, tailscale) = (Host::new(&home), StandIn::new(&home));
    tailscale.set("hangs", "");
    let _daemon = host.serve();
    assert!(host.trusts(PRIVATE_CA, "localhost"));
    wait_for_problem(&home, "gave no answer");
}

#[test]
fn links_name_the_address_of_tailscale_serve_as_soon_as_it_is_set_up() {
    let home = Home::new();
    let tailscale = StandIn::new(&home);
    tailscale.running(true, true);
    let daemon = home.serve();
    tls_once(&home, "the tailnet", |tls| tls["tailscale"] == "up");
    assert_contains(&home.run(&["pair", "before"]), "localhost");

    let site = json!({"Handlers": {"/": {"Proxy": format!("http://127.0.0.1:{}", daemon.port)}}});
    tailscale.set("serve", &json!({"TCP": {"443": {"HTTPS": true}}, "Web": {format!("{NAME}:443"): site}}).to_string());
    let link = client::link::Link::parse(&home.run(&["pair", "laptop"])).unwrap();
    assert_eq!((link.url, link.fingerprint), (format!("https://{NAME}:443"), None));
    assert_contains(&home.run(&["user", "invite", "a@example.org"]), &format!("https://{NAME}/invite/"));
    let direct = client::link::Link::parse(&home.run(&["pair", "direct", "--host", NAME])).unwrap();
    assert!(direct.url.ends_with(&format!(":{}", daemon.port)) && direct.fingerprint.is_some());

    daemon.signal(Signal::SIGHUP);
    tls_once(&home, "the proxy", |tls| tls["proxy_url"] == format!("https://{NAME}"));
    assert_contains(&home.run(&["status"]), "through tailscale serve");
}

/// `tailscale serve` ends TLS, connects from loopback, keeps the Host and adds these headers.
#[test]
fn it_works_behind_tailscale_serve_but_not_behind_funnel() {
    let home = Home::with(&[("a.md", "walrus")]);
    let daemon = home.serve();
    let origin = format!("https://{NAME}");
    let relay = |path: &str, body: &str, extra: &[(&str, &str)]| {
        let usual = [("host", NAME), ("x-forwarded-host", NAME), ("x-forwarded-proto", "https"), ("origin", &origin)];
        let url = format!("http://127.0.0.1:{}{path}", daemon.port);
        daemon.send(if body.is_empty() { "GET" } else { "POST" }, &url, &[&usual[..], extra].concat(), body)
    };
    let (json, list) = (("content-type", "application/json"), r#"{"jsonrpc":"2.0","id":1,"method":"tools/list"}"#);
    let member = [json, ("x-forwarded-for", "100.64.0.7"), ("tailscale-user-login", "someone@example.org")];
    assert_contains(&relay("/mcp", list, &member).body, "search_knowledge");
    assert_eq!(relay("/login", "", &member).status, 200);
    let url = format!("http://127.0.0.1:{}/mcp", daemon.port);
    assert_eq!(daemon.with_key(None).send("POST", &url, &member, list).status, 401, "a tailnet identity is no key");
    let visitor = [json, ("x-forwarded-for", "203.0.113.9"), ("tailscale-funnel-request", "?1")];
    for (path, body) in [("/mcp", list), ("/login", ""), ("/healthz", "")] {
        assert_eq!(relay(path, body, &visitor).status, 403);
    }
}
