//! `pair`, `connect` and `bridge`, over loopback.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::harness::{Home, Laptop, Process, assert_contains, files_below, said};

const CONFIG: &str = if cfg!(target_os = "macos") { "Library/Application Support" } else { ".config" };

fn link(home: &Home, arguments: &[&str]) -> String {
    home.run(&[&["pair"], arguments].concat()).trim().into()
}

fn key(laptop: &Laptop) -> String {
    let config = laptop.json(".claude.json");
    config["mcpServers"]["alexandria"]["headers"]["Authorization"].as_str().unwrap().replace("Bearer ", "")
}

#[test]
fn a_used_expired_replaced_or_altered_link_is_refused() {
    let (home, laptop) = (Home::new(), Laptop::new());
    assert_contains(&home.fail(&["pair", "laptop"]), "not running");
    let daemon = home.serve();
    assert_contains(&home.fail(&["pair", "laptop", "--host", "example.org"]), "does not cover example.org");
    let refusal = |link: &str| laptop.fail(&["connect", link, "--yes"]);

    let (replaced, good) = (link(&home, &["laptop"]), link(&home, &["laptop"]));
    let start = good.rsplit_once('/').unwrap().0;
    assert_contains(&refusal(&format!("{start}/{}", "0".repeat(64))), "does not match the link's fingerprint");
    assert_contains(&refusal(&format!("{start}/system")), "not trusted");
    assert_contains(&refusal(&replaced), "used already or has expired");
    let token = start.rsplit('/').next().unwrap();
    assert!(!home.data_holds(token));
    let padded = json!({"token": token, "padding": vec![0; 10_000]}).to_string();
    assert_eq!(daemon.with_key(None).send("POST", "/pair", &[], &padded).status, 400);
    Laptop::new().run(&["connect", &good, "--yes"]);
    assert_contains(&refusal(&good), "used already or has expired");

    let late = link(&home, &["late"]);
    let state = rusqlite::Connection::open(home.data.join("state.db")).unwrap();
    state.execute("UPDATE pairings SET expires = expires - 600", []).unwrap();
    assert_contains(&refusal(&late), "used already or has expired");

    home.run(&["user", "invite", "guest@example.org"]);
    let (of_guest, revoked) = (link(&home, &["guest", "--user", "guest@example.org"]), link(&home, &["revoked"]));
    home.run(&["user", "remove", "guest@example.org"]);
    home.run(&["key", "revoke", "revoked"]);
    assert_contains(&refusal(&of_guest), "used already or has expired");
    assert_contains(&refusal(&revoked), "used already or has expired");
    assert!(files_below(&laptop.home).is_empty());
}

#[test]
fn a_declined_connect_resumes_and_only_then_ends_the_old_key() {
    let (home, laptop) = (Home::with(&[("acme/a.md", "walrus")]), Laptop::new());
    let daemon = home.serve();
    let shown = laptop.run(&["connect", &link(&home, &["laptop", "--folder", "acme"]), "--yes"]);
    assert!(shown.contains("\"Authorization\": \"****\"") && !shown.contains("alx_"), "{shown}");
    let old = daemon.with_key(Some(&key(&laptop)));
    old.call("create_todo", json!({"title": "feed the walrus"}));

    let again = link(&home, &["laptop", "--folder", "acme"]);
    let declined = laptop.fail(&["connect", &again]);
    assert!(declined.contains("resumes") && declined.contains("+     \"Authorization\""), "{declined}");
    assert_contains(&laptop.run(&["search", "walrus"]), "acme/a.md");
    assert_eq!(old.get("/status").status, 200);

    assert_contains(&laptop.run(&["connect", &again, "--yes"]), "Resuming");
    assert_eq!(old.get("/status").status, 401);
    assert_contains(&daemon.with_key(Some(&key(&laptop))).call("list_todos", json!({})).to_string(), "feed the walrus");
    assert_eq!(home.run(&["key", "list"]).matches("laptop").count(), 1);
    assert!(files_below(&laptop.home).iter().all(|file| file.metadata().unwrap().mode() & 0o777 == 0o600));
}

#[test]
fn search_and_status_ask_the_server_with_the_folder_s_own_key() {
    let (home, laptop) = (Home::with(&[("acme/a.md", "walrus"), ("other/b.md", "walrus")]), Laptop::new());
    let daemon = home.serve();
    laptop.write("work/src/main.c", "");
    laptop.run(&["connect", &link(&home, &["acme", "--folder", "acme"]), "--project", "work", "--yes"]);
    laptop.run(&["connect", &link(&home, &["laptop"]), "--yes"]);
    assert_contains(&laptop.run(&["search", "walrus", "--modified-after", "1d"]), "other/b.md");
    let inside = said(laptop.command(&["search", "walrus"]).current_dir(laptop.home.join("work/src")), true);
    assert!(inside.contains("acme/a.md") && !inside.contains("other"), "{inside}");
    assert_contains(&laptop.run(&["status"]), "2 documents");
    assert_contains(&laptop.fail(&["search", "walrus", "--limit", "0"]), "limit must be");
    daemon.stop();
    assert_contains(&laptop.fail(&["status"]), "cannot reach Alexandria at https://");
    assert!(!laptop.home.join(".local").exists() && !laptop.home.join(CONFIG).join("alexandria").exists());
    assert_contains(&laptop.fail(&["status", "--data-dir", "own"]), "the daemon is not running");
}

#[test]
fn two_folders_of_one_repository_cannot_take_each_other_s_key() {
    let (home, laptop) = (Home::new(), Laptop::new());
    let _daemon = home.serve();
    ["work/.git/HEAD", "work/acme/a", "work/other/b"].iter().for_each(|file| laptop.write(file, ""));
    assert_contains(
        &laptop.run(&["connect", &link(&home, &["acme"]), "--project", "work/acme", "--yes"]),
        "whole git repository",
    );
    let (before, other) = (laptop.read(".claude.json"), link(&home, &["other"]));
    assert_contains(&laptop.fail(&["connect", &other, "--project", "work/other", "--yes"]), "has the key \"acme\"");
    assert_eq!(laptop.read(".claude.json"), before);
    laptop.write("work/other/.git/HEAD", "");
    laptop.run(&["connect", &other, "--project", "work/other", "--yes"]);
    assert_eq!(laptop.json(".claude.json")["projects"].as_object().unwrap().len(), 2);
}

#[test]
fn the_cas_that_claude_code_trusted_stay_trusted() {
    let (home, laptop) = (Home::new(), Laptop::new());
    let _daemon = home.serve();
    let other = || rcgen::generate_simple_self_signed(["office.lan".into()]).unwrap().cert.pem();
    let (of_settings, of_shell) = (other(), other());
    laptop.write("settings.pem", of_settings.trim_end().replace('\n', "\r\n"));
    laptop.write("shell.pem", &of_shell);
    laptop.write(
        ".claude/settings.json",
        json!({"env": {"A": "b", "NODE_EXTRA_CA_CERTS": laptop.home.join("settings.pem")}}),
    );
    said(laptop.command(&["connect", &link(&home, &["one"]), "--yes"]).env("NODE_EXTRA_CA_CERTS", "shell.pem"), true);
    laptop.run(&["connect", &link(&home, &["two"]), "--yes"]);
    let env = laptop.json(".claude/settings.json")["env"].take();
    let own = std::fs::read_to_string(home.data.join("tls/ca.pem")).unwrap();
    assert_eq!(laptop.read(env["NODE_EXTRA_CA_CERTS"].as_str().unwrap()), of_settings + &of_shell + &own);
    assert_eq!(env["A"], "b");
}

#[test]
fn other_clients_get_the_bridge_and_keep_their_comments() {
    let (home, laptop) = (Home::new(), Laptop::new());
    let _daemon = home.serve();
    for (client, file, start, end) in [
        ("claude-desktop", format!("{CONFIG}/Claude/claude_desktop_config.json"), "{\"theme\":1", "}"),
        ("cursor", ".cursor/mcp.json".into(), "// mine\n{\"mcpServers\": {", "}}\n"),
        ("vscode", format!("{CONFIG}/Code/User/mcp.json"), "{\n\t\"servers\": {\n\t\t\"a\": {}, // mine", "\n\t},\n}"),
        (
            "codex",
            ".codex/config.toml".into(),
            "# mine\r\nmodel = 'x' # too\r\n\r\n[mcp_servers.a]\r\ncommand = \"a\"\r\n",
            "",
        ),
    ] {
        laptop.write(&file, format!("{start}{end}"));
        laptop.run(&["connect", &link(&home, &[client]), "--client", client, "--yes"]);
        let text = laptop.read(&file);
        assert!(text.starts_with(start) && text.ends_with(end) && !text.contains("alx_"), "{text}");
        let parsed: Value = match client {
            "codex" => toml::from_str(&text).unwrap(),
            _ => jsonc_parser::parse_to_serde_value(&text, &Default::default()).unwrap(),
        };
        let entry =
            ["mcpServers", "servers", "mcp_servers"].iter().find_map(|block| parsed[block].get("alexandria")).unwrap();
        let mut command = laptop.own(std::process::Command::new(entry["command"].as_str().unwrap()));
        command.args(entry["args"].as_array().unwrap().iter().map(|argument| argument.as_str().unwrap()));
        laptop.write("request", json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"}));
        command.stdin(std::fs::File::open(laptop.home.join("request")).unwrap());
        assert_contains(&said(&mut command, true), "search_knowledge");
    }
    assert!(!laptop.home.join(".claude.json").exists());
}

#[test]
fn the_bridge_serves_both_generations_at_once_and_outlives_a_restart_and_a_new_key() {
    let (home, laptop) = (Home::with(&[("a.md", "walrus")]), Laptop::new());
    let daemon = home.serve();
    assert_contains(&laptop.fail(&["bridge"]), "not paired");
    let connect = || laptop.run(&["connect", &link(&home, &["cursor"]), "--client", "cursor", "--yes"]);
    connect();
    let mut bridge = Process(laptop.command(&["bridge"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap());
    let (mut input, mut output) =
        (bridge.0.stdin.take().unwrap(), BufReader::new(bridge.0.stdout.take().unwrap()).lines());
    let mut send = |line: String| writeln!(input, "{line}").unwrap();
    let mut receive = || serde_json::from_str::<Value>(&output.next().unwrap().unwrap()).unwrap();
    let search = |id: u64| {
        let mut params = json!({"name": "search_knowledge", "arguments": {"query": "walrus"}});
        if id % 2 == 1 {
            params["_meta"] = json!({
                "io.modelcontextprotocol/protocolVersion": "2026-07-28",
                "io.modelcontextprotocol/clientCapabilities": {},
                "io.modelcontextprotocol/clientInfo": {"name": "test", "version": "1"},
            });
        }
        json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params}).to_string()
    };
    let found = |reply: Value| {
        assert_eq!(reply["result"]["structuredContent"]["results"][0]["path"], "a.md", "{reply}");
        reply["id"].as_u64().unwrap()
    };
    let hello =
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
    send(json!({"jsonrpc": "2.0", "id": "a", "method": "initialize", "params": hello}).to_string());
    assert_eq!(receive()["result"]["protocolVersion"], "2025-06-18");
    send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}).to_string());
    (0..30).for_each(|id| send(search(id)));
    assert!((0..30).map(|_| found(receive())).collect::<std::collections::BTreeSet<_>>().into_iter().eq(0..30));

    let port = daemon.port;
    daemon.stop();
    // The second is answered while the first still waits for the server.
    send(search(40));
    send("{".into());
    assert_eq!(receive()["error"]["code"], -32700);
    assert_contains(receive()["error"]["message"].as_str().unwrap(), "cannot reach Alexandria");
    let mut serve = home.serving(home.command(&[]));
    serve.env("ALEXANDRIA_LISTEN", format!("127.0.0.1:{port}"));
    let daemon = home.start(serve);
    daemon.settle();
    connect();
    send(search(41));
    assert_eq!(found(receive()), 41);
}

#[test]
fn an_unpaired_laptop_is_told_to_connect_and_gets_no_data_folder() {
    let laptop = Laptop::new();
    for command in [&["status"][..], &["search", "walrus"], &["connect", "--refresh"]] {
        assert_contains(&laptop.fail(command), "alexandria connect LINK");
    }
    assert_eq!(std::fs::read_dir(&laptop.home).unwrap().count(), 0);
    laptop.write("Alexandria/a.md", "walrus");
    assert_contains(&laptop.run(&["search", "walrus"]), "a.md");
}

#[test]
fn no_project_holds_the_folder_of_the_keys() {
    let (home, laptop) = (Home::with(&[("acme/a.md", "walrus"), ("other/b.md", "walrus")]), Laptop::new());
    let _daemon = home.serve();
    [".git/HEAD", "work/a"].iter().for_each(|file| laptop.write(file, ""));
    laptop.run(&["connect", &link(&home, &["laptop"]), "--yes"]);
    let acme = link(&home, &["acme", "--folder", "acme"]);
    assert_contains(&laptop.fail(&["connect", &acme, "--project", ".", "--yes"]), "where every key is kept");
    laptop.run(&["connect", &acme, "--project", "work", "--yes"]);
    assert_contains(&laptop.run(&["search", "walrus"]), "other/b.md");
    assert!(!said(laptop.command(&["search", "walrus"]).current_dir(laptop.home.join("work")), true).contains("other"));
}
