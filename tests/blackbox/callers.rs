//! Every tool and route, crossed with every kind of caller. A tool or route that is missing here fails a test.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::harness::{Client, Daemon, Home, between, files_below, wait_until};

const SECRET: &str = "clients/rival/memory/secret.md";
const OTHER: &str = "other@example.org";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Caller {
    Nobody,
    Revoked,
    Expired,
    Read,
    Write,
    Limited,
    OtherUser,
}
use Caller::*;

/// A corpus with a secret, and a client for each kind of caller. `Write` comes last, as its calls do change things.
fn scene() -> (Home, Daemon, Vec<(Caller, Client)>) {
    let home = Home::with(&[
        (SECRET, "# Secret\nzebrafish"),
        ("clients/acme/a.md", "ordinary"),
        ("clients/rival/logo.png", ""),
    ]);
    home.configure("[notes]\nwritable = [\"clients\"]");
    let daemon = home.serve();
    home.run(&["user", "add", OTHER]);
    let keys = [
        (Revoked, &[][..]),
        (Expired, &["--expires", "1s"]),
        (Read, &["--scope", "read"]),
        (Limited, &["--folder", "clients/acme"]),
        (OtherUser, &["--user", OTHER]),
        (Write, &[]),
    ];
    let client = |(caller, options): (Caller, &[&str])| {
        (caller, daemon.with_key(Some(&home.key(&format!("{caller:?}"), options))))
    };
    let callers: Vec<_> = [(Nobody, daemon.with_key(None))].into_iter().chain(keys.map(client)).collect();
    home.run(&["key", "revoke", "Revoked"]);
    wait_until("the key to expire", || callers[2].1.get("/status").status == 401);
    (home, daemon, callers)
}

#[test]
fn every_tool_answers_exactly_the_callers_that_it_should() {
    let (home, daemon, callers) = scene();
    let (readers, writers, owners) = (&[Read, Write, OtherUser][..], &[Write, OtherUser][..], &[Write][..]);
    // Each call concerns the secret note or the owner's todo, and these callers alone reach it.
    let table = |todo: &Value| {
        [
            ("search_knowledge", json!({"query": "zebrafish"}), readers),
            ("get_document", json!({"name": "Secret"}), readers),
            ("list_topics", json!({}), readers),
            ("write_note", json!({"path": SECRET, "content": "more", "mode": "append"}), writers),
            ("edit_note", json!({"path": SECRET, "old": "zebrafish", "new": "zebrafish!"}), writers),
            ("move_note", json!({"path": SECRET, "to": "clients/acme/memory/secret.md"}), writers),
            ("delete_note", json!({"path": SECRET}), writers),
            ("note_history", json!({"path": SECRET}), writers),
            ("list_todos", json!({}), &[Read, Write]),
            ("create_todo", json!({"title": "new zebrafish"}), &[Write, Limited, OtherUser]),
            ("move_todo", json!({"todoId": todo, "newStatus": "done"}), owners),
            ("update_todo", json!({"todoId": todo, "priority": "high"}), owners),
            ("delete_todo", json!({"todoId": todo}), owners),
        ]
    };
    let todo = daemon.call("create_todo", json!({"title": "call about zebrafish"}))["id"].take();
    let listed: BTreeSet<String> = table(&todo).iter().map(|(tool, ..)| tool.to_string()).collect();
    assert_eq!(listed, daemon.tool_names().into_iter().collect());

    for (tool, arguments, allowed) in table(&todo) {
        for (caller, client) in &callers {
            // Saved in one step, since the watcher could index a file that is being rewritten while it is empty.
            home.write(".save", "# Secret\nzebrafish");
            std::fs::rename(home.corpus.join(".save"), home.corpus.join(SECRET)).unwrap();
            let _ = std::fs::remove_dir_all(home.corpus.join("clients/acme/memory"));
            daemon.wait_to_find("zebrafish", &[SECRET]);
            let before = daemon.call("list_todos", json!({}));
            let reply = client.try_rpc("tools/call", json!({"name": tool, "arguments": arguments})).unwrap();
            assert_eq!(reply.status == 401, [Nobody, Revoked, Expired].contains(caller), "{tool} {caller:?}");
            let shows =
                reply.body.contains("zebrafish") || (tool != "note_history" && reply.body.contains("secret.md"));
            let reached = reply.json()["result"]["isError"] == false && shows;
            assert_eq!(reached, allowed.contains(caller), "{tool} {caller:?}: {}", reply.body);
            if !reached {
                assert!(!reply.body.contains("zebrafish"), "{tool} {caller:?}");
                assert_eq!(
                    (home.read(SECRET).as_str(), daemon.call("list_todos", json!({}))),
                    ("# Secret\nzebrafish", before)
                );
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Needs {
    Nothing,
    Key,
    WriteKey,
    UnlimitedKey,
    SignIn,
    Administrator,
}
use Needs::*;

const ROUTES: &[(&str, &str, Needs)] = &[
    ("POST", "/mcp", Key),
    ("POST", "/api/mcp", Key),
    ("POST", "/upload", Key),
    ("GET", "/status", Key),
    ("POST", "/brief", Key),
    ("POST", "/recall", Key),
    ("POST", "/conversations", WriteKey),
    ("GET", "/metrics", UnlimitedKey),
    ("GET", "/healthz", Nothing),
    ("POST", "/pair", Nothing),
    ("GET", "/login", Nothing),
    ("GET", "/invite/{token}", Nothing),
    ("GET", "/assets/{name}", Nothing),
    ("GET", "/theme/{name}", Nothing),
    ("GET", "/manual/{name}", Nothing),
    ("GET", "/", SignIn),
    ("GET", "/results", SignIn),
    ("GET", "/read/{*path}", SignIn),
    ("POST", "/tick/{*path}", SignIn),
    ("GET", "/image/{*path}", SignIn),
    ("GET", "/original/{*path}", SignIn),
    ("GET", "/suggestions", SignIn),
    ("GET", "/write", SignIn),
    ("POST", "/write", SignIn),
    ("GET", "/write/{*path}", SignIn),
    ("POST", "/write/{*path}", SignIn),
    ("POST", "/preview", SignIn),
    ("GET", "/add", SignIn),
    ("POST", "/add", SignIn),
    ("GET", "/add/file", SignIn),
    ("POST", "/add/file", SignIn),
    ("GET", "/session", SignIn),
    ("GET", "/board/todos/{id}/earlier", SignIn),
    ("GET", "/history/{*path}", SignIn),
    ("POST", "/history/{*path}", SignIn),
    ("GET", "/board", SignIn),
    ("GET", "/board/columns", SignIn),
    ("GET", "/board/events", SignIn),
    ("POST", "/board/todos", SignIn),
    ("POST", "/board/todos/{id}", SignIn),
    ("POST", "/board/todos/{id}/move", SignIn),
    ("POST", "/board/todos/{id}/delete", SignIn),
    ("POST", "/board/todos/{id}/restore", SignIn),
    ("GET", "/activity", SignIn),
    ("GET", "/system", SignIn),
    ("GET", "/system/figures", SignIn),
    ("GET", "/settings", SignIn),
    ("GET", "/settings/ca.pem", SignIn),
    ("POST", "/settings/keys", SignIn),
    ("POST", "/settings/keys/revoke", SignIn),
    ("POST", "/settings/password", SignIn),
    ("POST", "/settings/people", Administrator),
    ("POST", "/settings/people/access", Administrator),
    ("POST", "/settings/people/invite", Administrator),
    ("POST", "/settings/people/remove", Administrator),
    ("POST", "/logout", SignIn),
];

#[test]
fn the_table_holds_every_route_of_the_daemon() {
    let sources = ["src/http", "src/web", "crates/theme/src"]
        .into_iter()
        .flat_map(|module| files_below(format!("{}/{module}", env!("CARGO_MANIFEST_DIR")).as_ref()));
    let code: String = sources
        .filter(|file| file.extension().is_some_and(|end| end == "rs"))
        .map(|file| std::fs::read_to_string(file).unwrap())
        .collect();
    let constants = include_str!("../../crates/foundation/src/hook.rs");
    let route = |rest: &'_ str| match rest.split_once(',').unwrap().0 {
        name if name.ends_with("_ROUTE") => between(constants, &format!("{name}: &str = \""), "\"").to_owned(),
        literal => between(literal, "\"", "\"").to_owned(),
    };
    let routes: BTreeSet<String> = code.split(".route(").skip(1).map(route).collect();
    assert_eq!(routes, ROUTES.iter().map(|(_, route, _)| route.to_string()).collect());
}

#[test]
fn every_route_answers_exactly_the_callers_that_it_should() {
    let (home, daemon, callers) = scene();
    let todo = daemon.call("create_todo", json!({"title": "call about zebrafish"}));
    daemon.call("write_note", json!({"path": SECRET, "content": "more", "mode": "append"}));
    let (people, keys, note) =
        (home.run(&["user", "list"]), home.run(&["key", "list", "--json"]).matches("name").count(), home.read(SECRET));
    let member = home.person(&daemon, "member@example.org", &["--folder", "clients/acme"]);
    for (method, route, needs) in ROUTES {
        let target =
            route.replace("{*path}", SECRET).replace("{id}", todo["id"].as_str().unwrap()).replace(['{', '}'], "");
        for (caller, client) in &callers {
            let reply = client.send(
                method,
                &target,
                &[("content-type", "application/json")],
                r#"{"jsonrpc":"2.0","id":1,"method":"tools/list"}"#,
            );
            let wanted = match (needs, caller) {
                (Nothing, _) => &[200, 400, 404, 410][..],
                (SignIn | Administrator, _) => &[303],
                (_, Nobody | Revoked | Expired) => &[401],
                (UnlimitedKey, Limited) | (WriteKey, Read) => &[403],
                // It names no file. `uploads.rs` has who may send one.
                _ if *route == "/upload" => &[400],
                _ => &[200],
            };
            assert!(
                wanted.contains(&reply.status) && !reply.body.contains("zebrafish"),
                "{method} {route} {caller:?}: {}",
                reply.status
            );
        }
        // Another person, limited to another folder. The event stream never ends, and has its own test.
        if *route != "/board/events" {
            let fields = [
                ("email", OTHER),
                ("name", "Write"),
                ("title", "theirs"),
                ("status", "done"),
                ("revision", "1"),
                ("admin", "on"),
                ("folder", "clients/rival/memory"),
                ("path", SECRET),
                ("text", "![[secret]]"),
            ];
            let reply = if *method == "GET" {
                member.get(&format!("{target}?q=secret&kind=link"))
            } else {
                member.post(&target, &fields)
            };
            assert!(!reply.body.contains("zebrafish") && !reply.body.contains("/invite/alx"), "{method} {route}");
            assert!(
                reply.status >= 400 || !matches!(needs, Key | WriteKey | UnlimitedKey | Administrator),
                "{method} {route}: {}",
                reply.status
            );
        }
    }
    assert_eq!(daemon.call("list_todos", json!({}))["todos"], json!([todo]));
    assert_eq!(home.run(&["user", "list"]).lines().count(), people.lines().count() + 1);
    assert_eq!((home.run(&["key", "list", "--json"]).matches("name").count(), home.read(SECRET)), (keys, note));
}
