//! What `connect` sets up besides an entry, and how that is mended and taken back.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::json;

use crate::harness::{Home, Laptop, assert_contains, files_below, said};

const HOOKS: &str = ".claude/skills/alexandria/hooks/hooks.json";

fn events(laptop: &Laptop) -> Vec<String> {
    laptop.json(HOOKS)["hooks"].as_object().unwrap().keys().cloned().collect()
}

fn contents(laptop: &Laptop) -> BTreeMap<PathBuf, String> {
    let read = |file: PathBuf| (file.clone(), String::from_utf8_lossy(&std::fs::read(file).unwrap()).into());
    files_below(&laptop.home).into_iter().map(read).collect()
}

#[test]
fn the_plugin_has_only_the_hooks_that_were_asked_for_and_only_reading_is_allowed() {
    let (home, laptop) = (Home::new(), Laptop::new());
    let _daemon = home.serve();
    laptop.connect(&home, &["laptop"], &["--no-recall"]);
    assert!(!laptop.home.join(".claude/skills").exists());
    let tools = ["search_knowledge", "get_document", "list_topics", "list_todos"]
        .map(|tool| format!("mcp__alexandria__{tool}"));
    assert_eq!(laptop.json(".claude/settings.json")["permissions"]["allow"], json!(tools));

    assert_contains(&laptop.fail(&["connect", "--recall"]), "hook || true");
    laptop.run(&["connect", "--recall", "--yes"]);
    assert_eq!(events(&laptop), ["SessionStart", "UserPromptSubmit"]);
    assert_contains(&laptop.run(&["connect", "--conversations", "--yes"]), "go to memory/conversations/");
    laptop.connect(&home, &["laptop"], &[]);
    assert_eq!(events(&laptop), ["SessionStart", "UserPromptSubmit", "Stop", "SessionEnd"]);
    laptop.run(&["connect", "--no-recall", "--no-conversations", "--yes"]);
    assert!(!laptop.home.join(".claude/skills").exists());

    laptop.connect(&home, &["laptop", "--scope", "read"], &[]);
    assert_contains(&laptop.fail(&["connect", "--conversations", "--yes"]), "needs the write scope");
    assert_contains(&laptop.fail(&["connect", "--conversations", "--client", "cursor"]), "Claude Code only");
}

#[test]
fn disconnect_leaves_the_home_as_it_was() {
    let (home, laptop) = (Home::new(), Laptop::new());
    let _daemon = home.serve();
    laptop.write("office.pem", rcgen::generate_simple_self_signed(["office.lan".into()]).unwrap().cert.pem());
    let settings =
        json!({"env": {"NODE_EXTRA_CA_CERTS": laptop.home.join("office.pem")}, "permissions": {"allow": ["Read"]}});
    laptop.write(".claude/settings.json", format!("{settings:#}"));
    laptop
        .write(".claude.json", format!("{:#}", json!({"theme": "dark", "mcpServers": {"wiki": {"command": "wiki"}}})));
    laptop.write(".claude/skills/alexandria/SKILL.md", "the user's own");
    laptop.write(".cursor/mcp.json", "// mine\n{\n  \"a\": 1\n}\n");
    laptop.write("work/a.c", "");
    let before = contents(&laptop);

    laptop.connect(&home, &["laptop"], &["--conversations"]);
    laptop.connect(&home, &["acme", "--folder", "acme"], &["--project", "work"]);
    laptop.connect(&home, &["cursor"], &["--client", "cursor"]);
    laptop.talk("work").start("startup");
    let connected = contents(&laptop);
    assert_contains(&laptop.fail(&["disconnect"]), "nothing was changed");
    assert!(contents(&laptop).keys().eq(connected.keys()));
    assert_contains(&laptop.run(&["disconnect", "--yes"]), "alexandria key revoke acme");
    assert_eq!(contents(&laptop), before);
    assert_contains(&laptop.run(&["disconnect"]), "nothing to change");
}

#[test]
fn one_command_follows_the_server_to_a_new_address_and_no_key_goes_to_another() {
    let (home, stranger, laptop) = (Home::with(&[("acme/a.md", "walrus")]), Home::new(), Laptop::new());
    let (daemon, other) = (home.serve(), stranger.serve());
    laptop.connect(&home, &["laptop"], &[]);
    laptop.connect(&home, &["cursor"], &["--client", "cursor"]);
    daemon.stop();
    let daemon = home.serve();
    let follow = |port: u16, succeeds| {
        said(&mut laptop.command(&["connect", "--host", &format!("localhost:{port}"), "--yes"]), succeeds)
    };
    let before = contents(&laptop);
    assert_contains(&follow(other.port, false), "not trusted");
    assert_eq!(contents(&laptop), before);

    follow(daemon.port, true);
    let url = format!("https://localhost:{}", daemon.port);
    assert_eq!(laptop.json(".claude.json")["mcpServers"]["alexandria"]["url"], format!("{url}/mcp"));
    let pairings = contents(&laptop).into_iter().filter(|(file, _)| file.parent().unwrap().ends_with("paired"));
    assert_eq!(pairings.filter(|(_, text)| text.contains(&url)).count(), 2);
    assert_contains(&laptop.run(&["search", "walrus"]), "acme/a.md");
}

#[test]
fn claude_code_on_the_server_connects_with_no_link() {
    let (home, laptop) = (Home::with(&[("memory/profile.md", "pnpm, jamais npm")]), Laptop::new());
    let connect = |succeeds| said(home.command(&["connect", "--local", "--yes"]).env("HOME", &laptop.home), succeeds);
    assert_contains(&connect(false), "not running");
    let daemon = home.serve();
    assert_contains(&connect(true), &format!("https://localhost:{}", daemon.port));
    assert_contains(&laptop.talk("").start("startup"), "pnpm, jamais npm");
}

#[test]
fn each_profile_of_claude_code_is_disconnected_by_itself() {
    let (home, laptop) = (Home::new(), Laptop::new());
    let _daemon = home.serve();
    let settings = json!({"env": {"NODE_EXTRA_CA_CERTS": laptop.home.join("office.pem")}});
    laptop.write("second/settings.json", &settings);
    let in_second = |arguments: &[&str]| said(laptop.command(arguments).env("CLAUDE_CONFIG_DIR", "second"), true);
    laptop.connect(&home, &["first"], &[]);
    in_second(&["connect", home.run(&["pair", "second"]).trim(), "--yes"]);
    assert_contains(&laptop.run(&["disconnect", "--yes"]), "still connected");
    assert_contains(&in_second(&["status"]), "ready");
    in_second(&["disconnect", "--yes"]);
    assert_eq!(laptop.json("second/settings.json"), settings);
    assert!(contents(&laptop).values().all(|text| !text.contains("alx_")));
}
