//! `alexandria mcp`, on a scratch home.

use std::fs;
use std::io::{Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::process::Stdio;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::harness::{BINARY, Home, Laptop, assert_contains, files_below, said, wait_until};

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

fn backups(laptop: &Laptop) -> Vec<std::path::PathBuf> {
    files_below(&laptop.home).into_iter().filter(|file| file.parent().unwrap().ends_with("backups")).collect()
}

#[test]
fn the_list_shows_origins_and_shadows_and_no_secret() {
    let laptop = Laptop::new();
    assert_eq!(laptop.run(&words("mcp list --json")).trim(), "[]");
    let global = json!({
        "db": {"command": "npx", "args": ["pg", "postgres://me:hunter2@db/x", "--token", "hunter2"], "env": {"A": "hunter2"}},
        "web": {"url": "https://example.org/mcp?key=hunter2", "headers": {"X": "hunter2"}},
    });
    let projects = json!({
        laptop.home.to_str().unwrap(): {"mcpServers": {"db": {"type": "sse", "url": "https://example.org"}}},
        "/elsewhere/acme": {"mcpServers": {"web": {"command": "w"}}},
    });
    laptop.write(".claude.json", json!({"mcpServers": global, "projects": projects}));
    laptop.write(".mcp.json", json!({"mcpServers": {"db": {"command": "d"}}}));
    laptop.write(".claude/mcp-needs-auth-cache.json", json!({"claude.ai Mail": {"id": "mcpsrv_01", "timestamp": 1}}));
    let (listed, table) = (laptop.run(&words("mcp list --json")), laptop.run(&words("mcp list")));
    assert!(!listed.contains("hunter2") && !table.contains("hunter2"), "{listed}");
    assert!(
        table.contains("npx pg postgres://****@db/x --token ****") && table.contains("project acme (local)"),
        "{table}"
    );
    let brief = |server: &Value| {
        let shadows = server["shadows"].as_array().unwrap().len();
        json!([server["name"], server["origin"], server["transport"], shadows, server["shadowed_by"].is_string()])
    };
    let listed: Value = serde_json::from_str::<Vec<Value>>(&listed).unwrap().iter().map(brief).collect();
    let expected = json!([
        ["db", "global", "stdio", 0, true],
        ["web", "global", "http", 0, false],
        ["db", "project", "sse", 2, false],
        ["web", "project", "stdio", 1, false],
        ["db", "project", "stdio", 1, true],
        ["claude.ai Mail", "claude.ai", null, 0, false],
    ]);
    assert_eq!(listed, expected);
    laptop.write(".claude/mcp-needs-auth-cache.json", "{");
    assert!(!laptop.run(&words("mcp list")).contains("claude.ai"));
}

#[test]
fn edits_keep_unmanaged_keys_the_link_the_mode_and_every_other_byte() {
    let laptop = Laptop::new();
    let before =
        "{\n  \"n\": 1.0e2,  \"s\": \"\\u00e9\",\n  \"mcpServers\": {\n    \"a\": {\"command\": \"a\"}\n  }\n}";
    laptop.write("dotfiles/claude", before);
    fs::set_permissions(laptop.home.join("dotfiles/claude"), fs::Permissions::from_mode(0o640)).unwrap();
    std::os::unix::fs::symlink("dotfiles/claude", laptop.home.join(".claude.json")).unwrap();
    let entry_after = |line: &str| {
        let shown = laptop.run(&words(line));
        assert!(!shown.contains("hunter2") && !shown.contains("1.0e2"), "{shown}");
        laptop.json(".claude.json")["mcpServers"]["b"].take()
    };
    let env = json!({"T": "hunter2"});
    assert_eq!(
        entry_after("mcp add b --env T=hunter2 --yes -- run --yes"),
        json!({"type": "stdio", "command": "run", "args": ["--yes"], "env": env})
    );
    assert_eq!(fs::read_to_string(&backups(&laptop)[0]).unwrap(), before);
    assert_eq!(backups(&laptop)[0].metadata().unwrap().mode() & 0o777, 0o600);
    assert_eq!(
        entry_after("mcp edit b --url https://example.org --header X:hunter2 --yes"),
        json!({"type": "http", "url": "https://example.org", "headers": {"X": "hunter2"}, "env": env})
    );
    assert_eq!(entry_after("mcp edit b --transport sse --header x:new --yes")["headers"], json!({"X": "new"}));
    assert_eq!(
        entry_after("mcp edit b --yes -- go"),
        json!({"type": "stdio", "command": "go", "args": [], "env": env})
    );
    for (line, cause) in [
        ("mcp add b --yes -- x", "exists"),
        ("mcp add c --yes", "give --url"),
        ("mcp add c/d --yes -- x", "only letters"),
        ("mcp add c --url example.org --yes", "must be whole"),
        ("mcp add c --url https://example.org --header hunter2 --yes", "NAME:VALUE"),
        ("mcp edit b --transport http --yes", "needs a url"),
        ("mcp edit c --yes -- x", "no global server"),
        ("mcp remove b", "--yes skips"),
    ] {
        let refusal = laptop.fail(&words(line));
        assert!(refusal.contains(cause) && !refusal.contains("hunter2"), "{refusal}");
    }
    assert_eq!(entry_after("mcp remove b --yes"), Value::Null);
    assert_eq!(laptop.read("dotfiles/claude"), before);
    assert!(laptop.home.join(".claude.json").is_symlink());
    assert_eq!(laptop.home.join(".claude.json").metadata().unwrap().mode() & 0o777, 0o640);
}

#[test]
fn a_file_that_is_broken_or_changed_since_the_preview_is_left_alone() {
    let laptop = Laptop::new();
    laptop.write(".claude.json", "{\n  \"a\": hunter2\n}");
    let refusal = laptop.fail(&words("mcp add a --yes -- a"));
    assert!(refusal.contains("line 2 column 8") && !refusal.contains("hunter2"), "{refusal}");
    assert_eq!(laptop.read(".claude.json"), "{\n  \"a\": hunter2\n}");

    laptop.write(".claude.json", "{\"n\":1}");
    let mut command = laptop.command(&words("mcp add a -- a"));
    let mut asking = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    asking.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    laptop.write(".claude.json", "{\"n\":2}");
    asking.stdin.take().unwrap().write_all(b"y\n").unwrap();
    assert_contains(
        &String::from_utf8(asking.wait_with_output().unwrap().stderr).unwrap(),
        "changed since the preview",
    );
    assert!(laptop.read(".claude.json") == "{\"n\":2}" && backups(&laptop).is_empty());
}

#[test]
fn a_write_waits_for_the_lock_and_breaks_an_abandoned_one() {
    let laptop = Laptop::new();
    let lock = laptop.home.join(".claude.json.lock");
    laptop.write(".claude.json", "{}");
    fs::create_dir(&lock).unwrap();
    let mut command = laptop.command(&words("mcp add a --yes -- a"));
    let mut waiting = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    wait_until("the backup", || laptop.home.read_dir().unwrap().count() == 4);
    assert_eq!(laptop.read(".claude.json"), "{}");
    laptop.write(".claude.json", "{\"theirs\":1}");
    fs::File::open(&lock).unwrap().set_modified(SystemTime::now() - Duration::from_secs(11)).unwrap();
    assert!(waiting.wait().unwrap().success() && !lock.exists());
    let config = laptop.json(".claude.json");
    assert!(config["theirs"] == 1 && config["mcpServers"]["a"].is_object(), "{config}");
}

#[test]
fn approvals_change_three_keys_of_the_settings() {
    let (laptop, file) = (Laptop::new(), ".claude/settings.json");
    laptop.write(file, json!({"model": "x"}));
    assert_contains(&laptop.run(&words("mcp approvals --all on --enable a --enable b --yes")), "any folder");
    assert_eq!(laptop.json(file)["enableAllProjectMcpServers"], true);
    laptop.run(&words("mcp approvals --all off --disable a --yes"));
    assert_eq!(
        laptop.json(file),
        json!({"model": "x", "enabledMcpjsonServers": ["b"], "disabledMcpjsonServers": ["a"]})
    );
    assert_contains(&laptop.run(&words("mcp approvals")), "enableAllProjectMcpServers  off");
    laptop.run(&words("mcp approvals --reset a --reset b --yes"));
    assert_eq!(laptop.read(file), r#"{"model":"x"}"#);
}

#[test]
fn check_names_each_cause_and_starts_a_command_only_by_name() {
    let (home, stranger, laptop) = (Home::new(), Home::new(), Laptop::new());
    let (daemon, untrusted) = (home.serve(), stranger.serve());
    laptop.run(&["connect", home.run(&["pair", "laptop"]).trim(), "--yes"]);
    let url = |port: u16| format!("https://127.0.0.1:{port}/mcp");
    // Bound, so that nobody else has it, and not listening.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let (mut config, mut settings) = (laptop.json(".claude.json"), laptop.json(".claude/settings.json"));
    let added = json!({
        "down": {"type": "http", "url": url(closed.local_addr().unwrap().port()) + "?k=hunter2"},
        "foreign": {"type": "http", "url": url(untrusted.port)},
        "wrong": {"type": "http", "url": url(daemon.port), "headers": {"Authorization": "Bearer hunter2"}},
        "typo": {"type": "url", "url": url(daemon.port)},
        "untyped": {"url": url(daemon.port)},
        "twice": {"command": "true"},
        "piped": {"command": "sh", "args": ["-c", "touch started; exec \"$0\" bridge", BINARY]},
    });
    config["mcpServers"].as_object_mut().unwrap().extend(added.as_object().unwrap().clone());
    settings["mcpServers"] = json!({"lost": {"command": "true"}});
    laptop.write(".claude.json", config);
    laptop.write(".claude/settings.json", settings);
    laptop.write(".mcp.json", json!({"mcpServers": {"twice": {"command": "touch", "args": ["started"]}}}));
    laptop.write(".claude/mcp-needs-auth-cache.json", json!({"claude.ai Mail": {"id": "mcpsrv_01"}}));

    let output = laptop.command(&words("mcp check --json")).output().unwrap();
    let findings: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(
        crate::harness::strings(&findings, "verdict").join(", "),
        "ok, unreachable, certificate not trusted, key refused, invalid, invalid, not started, not started, unapproved, \
         ignored, authentication unfinished",
        "{findings:#}"
    );
    assert!(!output.status.success() && !findings.to_string().contains("hunter2"));
    assert_contains(&laptop.fail(&words("mcp check twice")), "unapproved");
    assert_contains(&laptop.fail(&words("mcp check absent")), "not configured");
    assert!(!laptop.home.join("started").exists());
    assert_contains(&laptop.run(&words("mcp check piped")), " tools");
    assert!(laptop.home.join("started").exists());
    laptop.run(&words("mcp approvals --enable twice --yes"));
    laptop.write("below/a", "");
    assert_contains(
        &said(laptop.command(&words("mcp check twice")).current_dir(laptop.home.join("below")), false),
        "shadowed",
    );
    laptop.run(&words("mcp edit untyped --transport http --yes"));
    assert_contains(&laptop.fail(&words("mcp check untyped")), "key refused");
}

#[test]
fn a_name_stays_text_in_commands_and_errors() {
    let laptop = Laptop::new();
    laptop.write(".mcp.json", json!({"mcpServers": {"a; touch b": {"command": "true"}}}));
    assert_contains(&laptop.fail(&words("mcp check")), "--enable 'a; touch b'`");
    assert_contains(&laptop.fail(&["status", "--config", "\u{1b}[2J"]), "file \u{fffd}[2J");
}
