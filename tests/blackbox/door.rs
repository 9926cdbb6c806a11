//! Keys, hosts, origins, certificates and folder limits.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::json;

use crate::harness::{Client, Home, assert_contains, wait_until};

const LIST: &str = r#"{"jsonrpc":"2.0","id":1,"method":"tools/list"}"#;
const JSON: (&str, &str) = ("content-type", "application/json");

#[test]
fn a_key_works_in_either_header_on_either_path_until_it_is_revoked() {
    let home = Home::new();
    let daemon = home.serve();
    let (key, nobody) = (home.key("laptop", &[]), daemon.with_key(None));
    assert!(key.starts_with("alx_") && key.len() == 68);
    assert_contains(&home.fail(&["key", "create", "laptop"]), "exists");
    assert_contains(&nobody.send("POST", "/mcp", &[JSON], LIST).body, "Authorization: Bearer");
    for attempt in 0..200 {
        assert_eq!(daemon.with_key(Some(&format!("alx_{attempt}"))).send("POST", "/mcp", &[JSON], LIST).status, 401);
    }
    assert!(home.run(&["key", "list"]).lines().nth(1).unwrap().ends_with("never"));
    for path in ["/mcp", "/api/mcp", &format!("http://localhost:{}/mcp", daemon.port)] {
        assert_eq!(nobody.send("POST", path, &[JSON, ("x-api-key", &key)], LIST).status, 200);
        assert_eq!(daemon.with_key(Some(&key)).send("POST", path, &[JSON], LIST).status, 200);
    }
    assert!(!home.run(&["key", "list"]).lines().nth(1).unwrap().ends_with("never"));
    assert_eq!((daemon.get("/mcp").status, nobody.get("/.well-known/oauth-protected-resource").status), (405, 404));
    home.run(&["key", "revoke", "laptop"]);
    let reply = daemon.with_key(Some(&key)).get("/status");
    assert_eq!(reply.status, 401);
    assert_contains(&reply.body, "revoked");
    assert_contains(reply.headers["www-authenticate"].to_str().unwrap(), "Bearer");
}

#[test]
fn the_newest_protocol_needs_no_handshake() {
    let home = Home::with(&[("a.md", "word")]);
    let daemon = home.serve();
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": {"name": "test", "version": "1"},
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let message = json!({"jsonrpc": "2.0", "id": 1, "method": "server/discover", "params": {"_meta": meta}});
    let headers = [JSON, ("mcp-protocol-version", "2026-07-28"), ("mcp-method", "server/discover")];
    let result = daemon.send("POST", "/mcp", &headers, &message.to_string()).json()["result"].take();
    assert_contains(result["instructions"].as_str().unwrap(), "search_knowledge");
    assert_eq!(result["cacheScope"], "private");
}

#[test]
fn local_names_pass_and_foreign_hosts_origins_and_forwarded_peers_do_not() {
    let home = Home::new();
    home.configure("allow_peers = [\"198.51.100.0/24\"]\n[tls]\nnames = [\"notes.example.org\"]");
    let daemon = home.serve();
    let own = format!("https://localhost:{}", daemon.port);
    for (header, status) in [
        (("host", "mini.local:3100"), 200),
        (("host", "mini.tail1234.ts.net"), 200),
        (("host", "192.168.1.20:3100"), 200),
        (("host", "notes.example.org"), 200),
        (("host", "rebound.example.com"), 403),
        (("host", "localhost.example.com"), 403),
        (("origin", &own), 200),
        (("origin", "https://localhost:1"), 403),
        (("origin", "null"), 403),
        (("x-forwarded-for", "100.101.102.103"), 200),
        (("x-forwarded-for", "198.51.100.7"), 200),
        (("x-forwarded-for", "10.0.0.1, 203.0.113.9"), 403),
        (("forwarded", "for=\"[2001:db8::1]:443\";proto=https"), 403),
        (("tailscale-funnel-request", "?1"), 403),
    ] {
        assert_eq!(daemon.send("POST", "/mcp", &[JSON, header], LIST).status, status, "{header:?}");
    }
}

#[test]
fn a_name_outside_the_constraints_is_left_out_and_the_ca_is_never_replaced() {
    let home = Home::new();
    let daemon = home.serve();
    let ca = fs::read(home.data.join("tls/ca.pem")).unwrap();
    home.configure("[tls]\nnames = [\"nas.lan\", \"notes.example.org\", \"nas\"]");
    daemon.signal(nix::sys::signal::Signal::SIGHUP);
    wait_until("the new name", || daemon.status()["tls"]["names"][0] == "nas.lan");
    let tls = Client::new(daemon.port, &home.data.join("tls/ca.pem"), daemon.key.as_deref()).status()["tls"].take();
    assert!(!tls["names"].to_string().contains("example.org"));
    assert_eq!(tls["problems"].as_array().unwrap().len(), 2);
    assert_eq!(daemon.get(&format!("https://127.0.0.1:{}/healthz", daemon.port)).status, 200);
    daemon.stop();

    fs::remove_file(home.data.join("tls/ca.key")).unwrap();
    assert_contains(&home.fail(&["serve", "--listen", "127.0.0.1:0"]), "restore it from a backup");
    assert_eq!(fs::read(home.data.join("tls/ca.pem")).unwrap(), ca);
}

#[test]
fn the_users_own_certificate_is_served_and_reloaded() {
    let home = Home::new();
    let install = |until: i32| {
        let mut params = rcgen::CertificateParams::new(["localhost".to_owned()]).unwrap();
        params.not_after = rcgen::date_time_ymd(until, 1, 1);
        let key = rcgen::KeyPair::generate().unwrap();
        fs::write(home.path().join("cert.pem"), params.self_signed(&key).unwrap().pem()).unwrap();
        fs::write(home.path().join("key.pem"), key.serialize_pem()).unwrap();
    };
    install(2100);
    home.configure("[tls]\ncert = \"cert.pem\"\nkey = \"key.pem\"");
    let daemon = home.start(home.serving(home.command(&[])));
    let connects =
        || Client::new(daemon.port, &home.path().join("cert.pem"), None).try_send("GET", "/healthz", &[], "").is_ok();
    assert!(connects());
    install(2101);
    wait_until("the new certificate", connects);
    install(2001);
    daemon.signal(nix::sys::signal::Signal::SIGHUP);
    wait_until("expiry to show", || daemon.get(&format!("http://localhost:{}/healthz", daemon.port)).status == 503);
}

#[test]
fn a_body_past_the_limit_is_refused_before_it_is_sent() {
    let home = Home::new();
    let daemon = home.serve();
    let mut stream = TcpStream::connect(("127.0.0.1", daemon.port)).unwrap();
    write!(stream, "POST /mcp HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nContent-Length: 5000000\r\n\r\n")
        .unwrap();
    let mut reply = String::new();
    stream.read_to_string(&mut reply).unwrap();
    assert_eq!(daemon.send("POST", "/mcp", &[JSON], &" ".repeat(8 << 20)).status, 413);
    assert!(reply.starts_with("HTTP/1.1 413") && reply.contains("4 MiB"), "{reply}");
}

#[test]
fn metrics_count_documents_and_requests() {
    let home = Home::with(&[("a.md", "word")]);
    let daemon = home.serve();
    daemon.search("word");
    let metrics = daemon.get("/metrics").body;
    assert_contains(&metrics, "alexandria_documents 1\n");
    assert_contains(&metrics, "alexandria_request_duration_seconds_count{route=\"/mcp\",status=\"200\"} 1\n");
}
