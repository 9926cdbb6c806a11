//! Starting, stopping, and the operator's subcommands.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::harness::{BINARY, Home, Process, assert_contains, said, wait_for, wait_until};

#[test]
fn a_first_run_needs_no_set_up_and_logs_no_secret() {
    let home = Home::new();
    let mut command = home.command(&["serve", "--no-semantic", "--listen", "127.0.0.1:0"]);
    command.env("ALEXANDRIA_LOG", "trace");
    let daemon = home.start(command);
    daemon.settle();
    assert!(home.path().join("Alexandria").is_dir());
    let mode = |name: &str| home.data.join(name).metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!(["", "state.db", "knowledge.db", "tls/ca.key"].map(mode), [0o700, 0o600, 0o600, 0o600]);
    daemon.search("confidential");
    let (key, log) = (daemon.key.clone().unwrap(), daemon.log());
    assert!(!log.contains("alx_") && !log.contains("confidential"), "{log}");
    daemon.stop();
    assert!(!home.data_holds(&key[4..]));
}

#[test]
fn a_terminal_is_shown_a_first_key_once() {
    let home = Home::with(&[("a.md", "word")]);
    let on_terminal = |name: &str| {
        let terminal = nix::pty::openpty(None, None).unwrap();
        let mut command = home.serving(home.program(BINARY));
        let process =
            Process(command.stdout(terminal.slave.try_clone().unwrap()).stderr(terminal.slave).spawn().unwrap());
        let (mut screen, mut shown) = (fs::File::from(terminal.master), Vec::new());
        let text = wait_for(name, || {
            let mut block = [0; 4096];
            let length = std::io::Read::read(&mut screen, &mut block).unwrap();
            shown.extend(&block[..length]);
            Some(String::from_utf8_lossy(&shown).into_owned())
                .filter(|text| text.contains("1 documents are searchable"))
        });
        drop(process);
        text
    };
    let first = on_terminal("the first run");
    assert_contains(&first, "claude mcp add --transport http --scope user alexandria http://localhost:");
    assert!(!on_terminal("the second run").contains("alx_"));
    let key = first.split_once("Bearer ").unwrap().1.split_once('"').unwrap().0;
    assert_eq!(home.serve().with_key(Some(key)).find("word"), ["a.md"]);
}

#[test]
fn each_mistake_at_start_names_its_cause_and_cure() {
    let home = Home::new();
    assert_contains(&home.fail(&["serve", "--corpus", "nowhere"]), "nowhere does not exist; create it");
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    assert_contains(
        &home.fail(&["serve", "--listen", &taken.local_addr().unwrap().to_string()]),
        "in use by another program",
    );
    let daemon = home.serve();
    assert_contains(&home.fail(&["serve", "--listen", "127.0.0.1:0"]), "already running");
    daemon.stop();
    home.configure("corpsu = \"x\"");
    let message = home.fail(&["serve"]);
    for part in ["config.toml", "line 1", "unknown field `corpsu`", "`corpus`"] {
        assert_contains(&message, part);
    }
}

#[test]
fn flags_beat_the_environment_which_beats_the_config() {
    let home = Home::with(&[("flag.md", ""), ("../env/env.md", ""), ("../file/file.md", "")]);
    home.configure("\u{feff}corpus = \"file\"\r\nlisten = \"127.0.0.1:0\"\r\n[semantic]\r\nenabled = false\r\n");
    for (flags, variable, wanted) in
        [(&["--corpus", "notes"][..], true, "flag.md"), (&[], true, "env.md"), (&[], false, "file.md")]
    {
        let mut command = home.command(&[&["serve"], flags].concat());
        command.envs(variable.then_some(("ALEXANDRIA_CORPUS", "env")));
        let daemon = home.start(command);
        daemon.settle();
        assert_eq!(daemon.paths(), [wanted]);
    }
}

#[test]
fn subcommands_work_with_and_without_the_daemon() {
    let mut home = Home::with(&[("a.md", "# Plan\nwalrus \u{1b}[2J")]);
    home.data = home.path().join(
        "a-data-folder-whose-path-is-too-long-for-a-socket-".repeat(if cfg!(target_os = "linux") { 3 } else { 0 })
            + "d",
    );
    let daemon = home.serve();
    assert_contains(&home.run(&["status"]), "ready: 1 documents");
    assert_eq!(
        serde_json::from_str::<serde_json::Value>(&home.run(&["status", "--json"])).unwrap()["index"]["chunks"],
        1
    );
    assert_eq!(home.run(&["search", "walrus"]), "a.md:1  Plan\n    # Plan\n    walrus \u{fffd}[2J\n\n");
    daemon.stop();
    home.write("b.md", "narwhal");
    assert_contains(&home.run(&["search", "narwhal"]), "b.md:1");
    home.run(&["reindex"]);
    assert_contains(&home.run(&["search", "walrus"]), "a.md:1");
    assert_contains(&home.fail(&["status"]), "not running");
}

#[test]
fn the_instructions_carry_the_description_and_folders_and_the_tools_are_annotated() {
    let home = Home::with(&[("clients/a.md", ""), ("machines/b.md", "")]);
    home.configure("description = \"A consultancy in Nantes\"");
    let daemon = home.serve();
    for part in
        ["without being asked", "A consultancy in Nantes", "\"clients\" (1), \"machines\" (1)", "under: memory/"]
    {
        assert_contains(&daemon.instructions(), part);
    }
    let list = daemon.rpc("tools/list", serde_json::json!({}));
    assert!(list.to_string().len() < 9000, "{}", list.to_string().len());
    assert_eq!(list["tools"][0]["_meta"]["anthropic/alwaysLoad"], true);
    assert!(list["tools"].as_array().unwrap().iter().all(|tool| tool["annotations"]["readOnlyHint"].is_boolean()));
}

#[test]
fn with_no_daemon_a_corpus_that_is_set_beats_the_one_indexed_last() {
    let home = Home::with(&[("old.md", "word"), ("../file/file.md", "word"), ("../env/env.md", "word")]);
    home.serve().stop();
    home.configure("corpus = \"file\"");
    assert_contains(&home.run(&["search", "word"]), "file.md");
    assert_contains(&said(home.command(&["search", "word"]).env("ALEXANDRIA_CORPUS", "~/env"), true), "env.md");
}

#[test]
fn a_tilde_that_no_shell_expanded_is_the_home_folder() {
    let home = Home::new();
    home.run(&["key", "create", "laptop", "--data-dir=~/own", "--config=~/config.toml"]);
    assert!(home.path().join("own/state.db").exists() && !home.path().join("~").exists());
}

#[test]
fn a_reload_without_its_config_file_keeps_the_settings() {
    let home = Home::new();
    home.configure("[tls]\nnames = [\"notes.lan\"]");
    let daemon = home.serve();
    fs::remove_file(home.path().join("config.toml")).unwrap();
    // The second begins once the first is done.
    for count in [1, 2] {
        daemon.signal(nix::sys::signal::SIGHUP);
        wait_until("a reload", || daemon.log().matches("reloading").count() == count);
    }
    assert_contains(&daemon.status()["tls"]["names"].to_string(), "notes.lan");
}
