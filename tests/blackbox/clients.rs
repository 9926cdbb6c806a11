//! What particular clients need of the server and of `connect`. `scripts/interop/run` has the real ones.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::harness::{Client, Home, Laptop, Reply, assert_contains, said, strings};

fn post(client: &Client, headers: &[(&str, &str)], body: &Value) -> Reply {
    client.send("POST", "/mcp", &[headers, &[("content-type", "application/json")]].concat(), &body.to_string())
}

fn calling(id: usize, tool: &str, arguments: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": {"name": tool, "arguments": arguments}})
}

/// The text of a call that must succeed within `limit` bytes.
#[track_caller]
fn within(client: &Client, limit: usize, tool: &str, arguments: Value) -> String {
    let reply = post(client, &[("alexandria-reply-bytes", &limit.to_string())], &calling(1, tool, arguments)).json();
    let text = reply["result"]["content"][0]["text"].as_str().unwrap();
    assert!(reply["result"]["isError"] != true && text.len() <= limit, "{tool} gave {} bytes: {text}", text.len());
    text.into()
}

/// The items of every page of a list.
fn paged(client: &Client, tool: &str, mut arguments: Value, list: &str, [argument, field]: [&str; 2]) -> Vec<Value> {
    let mut items = Vec::new();
    loop {
        let mut page: Value = serde_json::from_str(&within(client, 8000, tool, arguments.clone())).unwrap();
        items.append(page[list].as_array_mut().unwrap());
        if page[field].is_null() {
            return items;
        }
        arguments[argument] = page[field].take();
    }
}

fn connect(home: &Home, laptop: &Laptop, client: &str) -> std::process::Command {
    laptop.command(&["connect", home.run(&["pair", client]).trim(), "--client", client, "--yes"])
}

#[test]
fn a_long_page_in_any_script_comes_whole_through_replies_of_the_size_asked_for() {
    let text: String = (0..3000).map(|line| format!("строка 番号 {line} 🦭\n")).collect();
    let home = Home::with(&[("long.md", &text)]);
    let daemon = home.serve();
    assert!(daemon.document("long.md").len() > 30_000);
    for limit in [8000, 11_500, 40_000] {
        let (mut read, mut offset) = (String::new(), Some("0".to_owned()));
        while offset.is_some() {
            let reply = within(&daemon, limit, "get_document", json!({"name": "long.md", "offset": offset}));
            let (header, page) = reply.split_once("\n\n").unwrap();
            assert_contains(header, "-partial");
            read += page;
            offset = header.split_once("offset=").map(|(_, rest)| rest.split(',').next().unwrap().into());
        }
        assert!(read == text, "at {limit} bytes");
    }
    let refusal = post(&daemon, &[("alexandria-reply-bytes", "100")], &calling(1, "list_topics", json!({})));
    assert_contains(&refusal.body, "from 8000 to 40000");
}

#[test]
fn every_list_fits_a_short_reply_and_loses_nothing_between_pages() {
    let (home, words) = (Home::with(&[("memory/a.md", "a")]), "длинная строка ".repeat(40));
    for number in 0..60 {
        let name = format!("папка/{number} {}.md", "имя".repeat(20));
        home.write(&name, format!("# {words}\n\n[a](../memory/a.md) #метка{number}\n\n- [ ] морж {words}\n"));
    }
    let daemon = home.serve();
    for _ in 0..22 {
        daemon.call("create_todo", json!({"title": "морж", "description": words}));
        daemon.append("memory/log.md", &words);
    }
    let cursor = ["cursor", "next_cursor"];
    assert_eq!(paged(&daemon, "list_topics", json!({"folder": "папка"}), "documents", cursor).len(), 60);
    assert_eq!(paged(&daemon, "search_knowledge", json!({"tasks": "open"}), "results", cursor).len(), 60);
    assert_eq!(paged(&daemon, "list_todos", json!({}), "todos", cursor).len(), 22);
    let history =
        paged(&daemon, "note_history", json!({"path": "memory/log.md"}), "revisions", ["before", "next_before"]);
    assert_eq!(history.len(), 22);
    assert_contains(&within(&daemon, 8000, "search_knowledge", json!({"query": "морж", "limit": 50})), "морж");
    assert_contains(&within(&daemon, 8000, "get_document", json!({"name": "папка/"})), "call again with offset=");
    let names: Vec<_> = (0..49).map(|number| format!("{words}{number}")).chain(["memory/a.md".into()]).collect();
    assert_contains(&within(&daemon, 8000, "get_document", json!({"names": names})), "documents: 1 of 1");
    let moved = within(&daemon, 8000, "move_note", json!({"path": "memory/a.md", "to": "memory/b.md"}));
    assert_contains(&moved, "a list of 60 notes is cut");
}

#[test]
fn codex_is_told_to_search_and_needs_approval_only_for_what_it_cannot_undo_by_itself() {
    let home = Home::new();
    let daemon = home.serve();
    assert_contains(&daemon.instructions()[..240], "call search_knowledge, without being asked");
    let mut tools = daemon.rpc("tools/list", json!({}))["tools"].take();
    tools.as_array_mut().unwrap().retain(|tool| tool["annotations"]["destructiveHint"] == true);
    assert_eq!(strings(&tools, "name"), ["delete_note", "update_todo", "delete_todo"]);
}

#[test]
fn an_empty_string_leaves_any_optional_argument_out() {
    let home = Home::with(&[("memory/a.md", "walrus")]);
    let daemon = home.serve();
    let todo = daemon.call("create_todo", json!({"title": "a"}))["id"].take();
    let tools = daemon.rpc("tools/list", json!({}))["tools"].take();
    for (name, meant) in [
        ("search_knowledge", json!({"query": "walrus"})),
        ("get_document", json!({"name": "a"})),
        ("list_topics", json!({})),
        ("write_note", json!({"path": "memory/b.md", "content": "b"})),
        ("note_history", json!({"path": "memory/b.md"})),
        ("create_todo", json!({"title": "b"})),
        ("update_todo", json!({"todoId": todo, "title": "c"})),
        ("list_todos", json!({})),
    ] {
        let tool = tools.as_array().unwrap().iter().find(|tool| tool["name"] == name).unwrap();
        let every = tool["inputSchema"]["properties"].as_object().unwrap().keys();
        let arguments = every.map(|key| (key, meant.get(key).cloned().unwrap_or("".into()))).collect();
        assert_eq!(daemon.attempt(name, arguments).err(), None, "{name}");
    }
    assert_contains(&daemon.refusal("move_todo", json!({"todoId": todo, "newStatus": ""})), "newStatus");
    daemon.call("edit_note", json!({"path": "memory/a.md", "old": "rus", "new": ""}));
    assert_eq!(home.read("memory/a.md"), "wal");
}

#[test]
fn properties_are_pairs_in_the_schema_and_may_still_be_an_object() {
    let note = |status| format!("---\nstatus: {status}\nrule: a=b\n---\nwalrus");
    let home = Home::with(&[("a.md", &note("active")), ("b.md", &note("done")), ("c.md", &note("idle"))]);
    let daemon = home.serve();
    for tool in daemon.rpc("tools/list", json!({}))["tools"].as_array().unwrap() {
        for (name, schema) in tool["inputSchema"]["properties"].as_object().unwrap() {
            let is_plain = ["string", "integer", "boolean"].iter().any(|kind| schema["type"] == *kind);
            assert!(is_plain || schema["items"]["type"] == "string", "Gemini may refuse {name}: {schema}");
        }
    }
    let found = |properties| {
        let mut paths = daemon.find_with(json!({"query": "walrus", "properties": properties, "limit": 10}));
        paths.sort();
        paths
    };
    assert_eq!(found(json!(["status=active", "status = done", "rule=a=b"])), ["a.md", "b.md"]);
    assert_eq!(found(json!({"status": ["active", "done"]})), ["a.md", "b.md"]);
    assert_eq!(found(json!("status=idle")), ["c.md"]);
    for pair in ["status", "status!=done", "size>=3", "=a"] {
        assert_contains(
            &daemon.refusal("search_knowledge", json!({"query": "a", "properties": [pair]})),
            "not supported",
        );
    }
}

#[test]
fn a_batch_is_answered_in_order_under_the_revision_that_has_them() {
    let home = Home::new();
    let daemon = home.serve();
    let notification = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
    let write = calling(1, "write_note", json!({"path": "memory/a.md", "content": "walrus", "mode": "append"}));
    let batch = json!([notification, write, calling(2, "get_document", json!({"name": "a"})), {"id": 3}, 4]);
    for headers in [&[("mcp-protocol-version", "2025-03-26")][..], &[]] {
        let replies = post(&daemon, headers, &batch).json();
        let ids: Value = replies.as_array().unwrap().iter().map(|reply| reply["id"].clone()).collect();
        assert_eq!(ids, json!([1, 2, 3, null]), "{replies}");
        assert_contains(&replies[1]["result"].to_string(), "walrus");
        assert!(replies[2]["error"]["code"] == -32600 && replies[3]["error"]["code"] == -32600, "{replies}");
    }
    let reader = daemon.with_key(Some(&home.key("reader", &["--scope", "read"])));
    assert_eq!(post(&reader, &[], &json!([write])).json()[0]["result"]["isError"], true);
    assert_eq!(post(&daemon, &[], &json!([notification])).status, 202);
    for refused in [json!([]), json!(vec![write; 101])] {
        assert_contains(&post(&daemon, &[], &refused).body, "1 to 100 messages");
    }
    assert!(post(&daemon, &[("mcp-protocol-version", "2025-11-25")], &batch).status >= 400);
    assert_eq!(home.read("memory/a.md").matches("walrus").count(), 2);
}

#[test]
fn pairing_codex_again_keeps_the_user_s_settings_and_its_bridge_asks_for_short_replies() {
    let (home, laptop) = (Home::with(&[("long.md", &"строка\n".repeat(9000))]), Laptop::new());
    let (_daemon, file) = (home.serve(), ".codex/config.toml");
    let own =
        "tool_timeout_sec = 90 # mine\n\n[mcp_servers.alexandria.tools.delete_note]\napproval_mode = \"approve\"\n";
    laptop.write(file, format!("[mcp_servers.alexandria]\nurl = \"https://old\"\nbearer_token_env_var = \"K\"\n{own}"));
    let longest_reply = || {
        said(&mut connect(&home, &laptop, "codex"), true);
        let text = laptop.read(file);
        assert!(
            own.lines().all(|line| text.contains(line)) && !text.contains("url") && !text.contains("bearer"),
            "{text}"
        );
        let entry = toml::from_str::<Value>(&text).unwrap()["mcp_servers"]["alexandria"].take();
        let arguments: Vec<_> = entry["args"].as_array().unwrap().iter().filter_map(Value::as_str).collect();
        laptop.write("request", calling(1, "get_document", json!({"name": "long"})));
        let reply = said(laptop.command(&arguments).stdin(fs::File::open(laptop.home.join("request")).unwrap()), true);
        serde_json::from_str::<Value>(&reply).unwrap()["result"]["content"][0]["text"].as_str().unwrap().len()
    };
    assert!((9000..=11_500).contains(&longest_reply()));
    laptop.write(file, laptop.read(file).replace("\"11500\"", "\"30000\""));
    assert!((20_000..=30_000).contains(&longest_reply()));

    laptop.write(file, "[mcp_servers.alexandria]\ncommand = \"npx\"\ncwd = \"/gone\"\nenabled = false\n");
    assert_contains(&said(&mut connect(&home, &laptop, "codex"), true), "is switched off");
    assert!(!laptop.read(file).contains("gone"));
}

#[test]
fn vs_code_gets_its_entry_in_copilot_s_file_too() {
    let (home, laptop) = (Home::new(), Laptop::new());
    let _daemon = home.serve();
    laptop.write(
        "moved/mcp-config.json",
        json!({"mcpServers": {"alexandria": {"type": "http", "url": "u", "tools": ["a"]}}}),
    );
    said(connect(&home, &laptop, "vscode").env("COPILOT_HOME", laptop.home.join("moved")), true);
    let entry = laptop.json("moved/mcp-config.json")["mcpServers"]["alexandria"].take();
    assert!(entry["type"] == "stdio" && entry["url"].is_null() && entry["tools"] == json!(["a"]), "{entry}");
    laptop.run(&["connect", "--refresh", "--client", "vscode", "--yes"]);
    assert_eq!(laptop.json(".copilot/mcp-config.json")["mcpServers"]["alexandria"]["args"], entry["args"]);
    laptop.run(&["disconnect", "--yes"]);
    assert!(!laptop.read(".copilot/mcp-config.json").contains("alexandria"));
}

#[test]
fn claude_desktop_must_be_quit_and_the_same_command_then_resumes() {
    let (home, laptop) = (Home::new(), Laptop::new());
    let _daemon = home.serve();
    laptop.write("bin/pgrep", "#!/bin/sh\n[ \"$4\" = Claude ] && [ -e running ]\n");
    fs::set_permissions(laptop.home.join("bin/pgrep"), fs::Permissions::from_mode(0o755)).unwrap();
    laptop.write("running", "");
    let mut command = connect(&home, &laptop, "claude-desktop");
    command.env("PATH", laptop.home.join("bin"));
    assert_contains(&said(&mut command, false), "quit Claude Desktop first");
    fs::remove_file(laptop.home.join("running")).unwrap();
    assert_contains(&said(&mut command, true), "claude_desktop_config.json");
}
