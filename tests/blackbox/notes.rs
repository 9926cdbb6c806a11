//! Writes by an agent.

use std::fs;
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};

use crate::harness::{Client, Home, assert_contains, between, files_below, strings, wait_until};

const NOTE: &str = "memory/a.md";

fn version(client: &Client, arguments: Value) -> String {
    client.attempt("get_document", arguments).unwrap().lines().nth(1).unwrap().strip_prefix("version: ").unwrap().into()
}

#[test]
fn a_written_note_is_searchable_when_the_call_returns() {
    let home = Home::new();
    let daemon = home.serve();
    let written = daemon.call("write_note", json!({"path": "memory/deep/é.md", "content": "# Choice\nwalrus"}));
    assert_eq!(daemon.find("walrus"), ["memory/deep/é.md"]);
    assert_eq!(written["version"], version(&daemon, json!({"name": "Choice"})));
    daemon.call("delete_note", json!({"path": "memory/deep/e\u{301}.md"}));
    assert_eq!((daemon.find("walrus").len(), files_below(&home.corpus).len()), (0, 0));
}

#[test]
fn creating_over_a_note_or_replacing_a_stale_version_is_refused_with_the_current_one() {
    let home = Home::with(&[(NOTE, "first")]);
    let daemon = home.serve();
    let stale = version(&daemon, json!({"name": NOTE}));
    home.write(NOTE, "second");
    let current = version(&daemon, json!({"name": NOTE}));
    let replace = |version: Value| json!({"path": NOTE, "content": "third", "mode": "replace", "version": version});
    assert_contains(&daemon.refusal("write_note", json!({"path": NOTE, "content": "third"})), &current);
    assert_contains(&daemon.refusal("write_note", replace(stale.into())), &current);
    assert_contains(&daemon.refusal("write_note", replace(Value::Null)), "needs the version");
    assert_eq!(home.read(NOTE), "second");
    daemon.call("write_note", replace(current.into()));
    assert_eq!(home.read(NOTE), "third");
}

#[test]
fn an_edit_changes_its_own_bytes_and_no_others() {
    let text = "\u{feff}---\r\ntitle:   T # kept\r\n---\r\n## De\u{301}cisions\r\n\r\nold\r\n\r\n## Twice\r\n- a\r\n\r\n## Twice\r\nprix\u{a0}: cafe\u{301}\r\nend";
    let home = Home::with(&[(NOTE, text)]);
    fs::set_permissions(home.corpus.join(NOTE), fs::Permissions::from_mode(0o640)).unwrap();
    let daemon = home.serve();
    let read = version(&daemon, json!({"name": NOTE, "section": "décisions"}));
    let section = |name: &str, mode: &str, content: &str| json!({"path": NOTE, "section": name, "mode": mode, "content": content});
    let mut replace = section("Décisions", "replace", "new\nlines");
    replace["version"] = read.into();
    daemon.call("write_note", replace);
    let mut wanted = text.replace("old", "new\r\nlines");
    assert_eq!(home.read(NOTE), wanted);

    assert_contains(&daemon.refusal("write_note", section("Twice", "append", "- b")), "ambiguous");
    daemon.call("write_note", section("Twice (1)", "append", "- b"));
    assert_contains(&daemon.refusal("edit_note", json!({"path": NOTE, "old": "Twice", "new": "x"})), "matches 2 times");
    assert_contains(
        &daemon.refusal("edit_note", json!({"path": NOTE, "old": ": cafe", "new": "x"})),
        "not in the note",
    );
    daemon.call("edit_note", json!({"path": NOTE, "old": "prix : café\nen", "new": "tea\nan"}));
    wanted = wanted.replace("- a\r\n", "- a\r\n- b\r\n").replace("prix\u{a0}: cafe\u{301}\r\nen", "tea\r\nan");
    assert_eq!(home.read(NOTE), wanted);
    assert_eq!(home.corpus.join(NOTE).metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn only_markdown_under_memory_is_written_and_a_refusal_says_where() {
    let home = Home::with(&[
        ("owner.md", "mine"),
        (NOTE, "x"),
        ("memory/private.md", "hidden"),
        (".alexandriaignore", "private.md"),
    ]);
    symlink("..", home.corpus.join("memory/up")).unwrap();
    symlink("../owner.md", home.corpus.join("memory/link.md")).unwrap();
    let daemon = home.serve();
    let absolute = home.corpus.join("memory/b.md").display().to_string();
    let before = fs::read_dir(&home.corpus).unwrap().count();
    for path in [
        "../x.md",
        "memory/../x.md",
        &absolute,
        ".git/x.md",
        ".claude/x.md",
        "memory/.claude/x.md",
        "owner.md",
        "memory-bis/x.md",
        "memory.md",
    ] {
        assert_contains(
            &daemon.refusal("write_note", json!({"path": path, "content": "x", "mode": "append"})),
            "under memory/",
        );
        daemon.refusal("move_note", json!({"path": NOTE, "to": path}));
    }
    for path in [
        "memory/CLAUDE.md",
        "memory/x/agents.MD",
        "memory/x.sh",
        "memory/up/x.md",
        "memory/link.md",
        "memory/private.md",
    ] {
        daemon.refusal("write_note", json!({"path": path, "content": "x", "mode": "append"}));
        daemon.refusal("move_note", json!({"path": NOTE, "to": path}));
        daemon.refusal("move_note", json!({"path": path, "to": "memory/out.md"}));
    }
    daemon.refusal("delete_note", json!({"path": "owner.md"}));
    assert_eq!((home.read("owner.md").as_str(), fs::read_dir(&home.corpus).unwrap().count()), ("mine", before));

    let limited = daemon.with_key(Some(&home.key("acme", &["--folder", "clients/acme"])));
    assert_contains(
        &limited.refusal("write_note", json!({"path": "memory/b.md", "content": "x"})),
        "under clients/acme/memory/",
    );
    limited.call("write_note", json!({"path": "clients/acme/memory/b.md", "content": "x"}));
    assert_eq!(
        daemon
            .with_key(Some(&home.key("reader", &["--scope", "read"])))
            .tool_names()
            .iter()
            .filter(|name| name.contains("note"))
            .count(),
        0
    );

    daemon.stop();
    home.configure("[notes]\nwritable = [\".\"]");
    home.serve().call("edit_note", json!({"path": "owner.md", "old": "mine", "new": "ours"}));
}

#[test]
fn a_note_that_was_read_in_part_cannot_be_replaced_whole() {
    let blob = format!("![](data:image/png;base64,{})\n## Text\nprose", "Ab1/".repeat(500));
    let home = Home::with(&[
        ("memory/long.md", &"line\n".repeat(10_000)),
        ("memory/blob.md", &blob),
        (NOTE, "## One\na\n## Two\nb"),
    ]);
    let daemon = home.serve();
    for (path, section) in [("memory/long.md", None), ("memory/blob.md", None), (NOTE, Some("One"))] {
        let read = version(&daemon, json!({"name": path, "section": section}));
        let refusal =
            daemon.refusal("write_note", json!({"path": path, "content": "x", "mode": "replace", "version": read}));
        assert_contains(&refusal, "replace one section");
    }
    daemon.call("edit_note", json!({"path": "memory/blob.md", "old": "prose", "new": "verse"}));
    assert_eq!(home.read("memory/blob.md"), blob.replace("prose", "verse"));
}

#[test]
fn a_persons_save_survives_whenever_it_comes() {
    let home = Home::with(&[(NOTE, "start\n")]);
    let daemon = home.serve();
    let append = |text: &str| daemon.attempt("write_note", json!({"path": NOTE, "content": text, "mode": "append"}));

    // An editor that opened the file before the agent replaced it writes afterwards.
    let mut editor = fs::OpenOptions::new().append(true).open(home.corpus.join(NOTE)).unwrap();
    append("agent-first").unwrap();
    editor.write_all(b"person-late").unwrap();
    wait_until("the late save to be kept", || daemon.history(NOTE).to_string().contains("+person-late"));
    home.write(NOTE, "stale editor");
    assert_contains(&daemon.history(NOTE).to_string(), "+agent-first");

    for round in 0..30 {
        let (agent, person) = (format!("agent-{round}-end"), format!("person-{round}-end"));
        let acknowledged = std::thread::scope(|threads| {
            let agent = threads.spawn(|| append(&agent).is_ok());
            home.write("memory/.save", &person);
            // Spreads the save over the stages of the agent's write.
            std::thread::sleep(std::time::Duration::from_micros(round * 700));
            fs::rename(home.corpus.join("memory/.save"), home.corpus.join(NOTE)).unwrap();
            agent.join().unwrap()
        });
        let survivors = home.read(NOTE) + &daemon.history(NOTE).to_string();
        assert!(survivors.contains(&person) && (survivors.contains(&agent) || !acknowledged), "round {round}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_save_between_the_agents_read_and_its_write_is_kept_and_reported() {
    let home = Home::with(&[(NOTE, "start\n")]);
    let daemon = home.serve();
    let is_open = || {
        let files = fs::read_dir(format!("/proc/{}/fd", daemon.pid())).unwrap().flatten();
        files.filter_map(|file| fs::read_link(file.path()).ok()).any(|file| file.ends_with(NOTE))
    };
    // The agent reads the note, then waits for this lock to store its revision.
    let database = rusqlite::Connection::open(home.data.join("state.db")).unwrap();
    database.execute_batch("BEGIN IMMEDIATE").unwrap();
    let client: &Client = &daemon;
    let reply = std::thread::scope(|threads| {
        let agent = threads.spawn(|| client.append(NOTE, "agent"));
        // The index opens it too, but only for a moment.
        let mut times_seen = 0;
        wait_until("the agent to hold the note", || {
            times_seen = if is_open() { times_seen + 1 } else { 0 };
            times_seen == 20
        });
        home.write("memory/.save", "person\n");
        fs::rename(home.corpus.join("memory/.save"), home.corpus.join(NOTE)).unwrap();
        database.execute_batch("COMMIT").unwrap();
        agent.join().unwrap()
    });
    assert_contains(&reply["warnings"].to_string(), "at the same instant");
    assert_eq!(home.read(NOTE), "start\n\nagent\n");
    assert_contains(daemon.history(NOTE)[0]["diff"].as_str().unwrap(), "+person");
}

#[test]
fn a_section_is_replaced_only_with_the_version_of_a_read_that_showed_all_of_it() {
    for line_end in ["\n", "\r\n"] {
        let home = Home::with(&[(NOTE, &"# Plan\n## One\na\n## Two\nb".replace('\n', line_end))]);
        let daemon = home.serve();
        let replace = |section: Option<&str>, version: &str| {
            let arguments =
                json!({"path": NOTE, "content": "x\ny", "mode": "replace", "section": section, "version": version});
            daemon.attempt("write_note", arguments).map(|reply| between(&reply, "\"version\":\"", "\"").to_owned())
        };
        let read_one = version(&daemon, json!({"name": NOTE, "section": "One"}));
        for unread in ["Plan", "Two"] {
            assert_contains(&replace(Some(unread), &read_one).unwrap_err(), "did not show all of that section");
        }
        // What the write returns stands for the same part.
        let written = replace(Some("One"), &read_one).unwrap();
        replace(None, &written).unwrap_err();
        replace(Some("Two"), &written).unwrap_err();
        replace(Some("One"), &written).unwrap();
        replace(Some("Two"), &version(&daemon, json!({"name": NOTE, "section": "Two"}))).unwrap();
        assert_eq!(home.read(NOTE), "# Plan\n## One\nx\ny\n## Two\nx\ny\n".replace('\n', line_end));
    }
}

#[test]
fn no_reply_that_did_not_show_the_note_gives_a_version_that_replaces_it() {
    let home = Home::with(&[("memory/first.md", "# Plan\n## One\na\n## Two\nb\n")]);
    let daemon = home.serve();
    let replace = |section: Option<&str>, version: &str| {
        let arguments =
            json!({"path": NOTE, "content": "x", "mode": "replace", "section": section, "version": version});
        daemon.attempt("write_note", arguments)
    };
    let append = |version: Option<&str>| json!({"path": NOTE, "content": "c", "mode": "append", "section": "One", "version": version});
    let calls = [
        ("move_note", json!({"path": "memory/first.md", "to": NOTE})),
        ("write_note", append(None)),
        ("edit_note", json!({"path": NOTE, "old": "c", "new": "d"})),
        ("note_history", json!({"path": NOTE})),
        ("note_history", json!({"path": NOTE, "restore": 1})),
        ("write_note", json!({"path": NOTE, "content": "x"})),
        ("write_note", append(Some("stale"))),
    ];
    for (tool, arguments) in calls {
        let given = match daemon.attempt(tool, arguments) {
            Ok(reply) => between(&reply, "\"version\":\"", "\"").to_owned(),
            Err(refusal) => between(&refusal.replace("version is", "version"), "version ", ")").to_owned(),
        };
        assert_contains(&replace(Some("Plan"), &given).unwrap_err(), "did not show all of that section");
        assert_contains(&replace(None, &given).unwrap_err(), "only part of this note was read");
    }

    let whole = version(&daemon, json!({"name": NOTE}));
    daemon.call("write_note", append(Some(&format!("{whole}-0-{}-partial", usize::MAX))));
    // Who knew the whole note knows it after their own change too.
    let appended = daemon.call("write_note", append(Some(&version(&daemon, json!({"name": NOTE})))));
    replace(None, appended["version"].as_str().unwrap()).unwrap();
}

#[test]
fn a_path_that_could_not_be_backed_up_is_refused_and_one_that_exists_can_be_deleted() {
    let home = Home::with(&[(NOTE, "x")]);
    let daemon = home.serve();
    let deep = format!("memory/{}a.md", format!("{}/", "d".repeat(250)).repeat(17));
    let paths = [(deep.clone(), "700 bytes"), (format!("memory/{}a.md", "d/".repeat(20)), "20 folders")];
    for (path, cause) in paths.into_iter().chain([(format!("memory/{}.md", "é".repeat(130)), "255 bytes")]) {
        assert_contains(&daemon.refusal("write_note", json!({"path": path, "content": "x"})), cause);
        assert_contains(&daemon.refusal("move_note", json!({"path": NOTE, "to": path})), cause);
    }
    assert_eq!(fs::read_dir(home.corpus.join("memory")).unwrap().count(), 1);

    let script =
        format!("cd notes/memory; for n in $(seq 17); do mkdir {0} && cd -P {0}; done; echo x > a.md", "d".repeat(250));
    assert!(home.program("bash").args(["-c", &script]).status().unwrap().success());
    daemon.call("delete_note", json!({"path": deep}));
    assert_eq!(strings(&daemon.history(&deep), "action"), ["deleted"]);
}

#[test]
fn twenty_appends_at_once_are_all_there_and_one_of_twenty_creates_wins() {
    let home = Home::new();
    let daemon = home.serve();
    let client: &Client = &daemon;
    let created = std::thread::scope(|threads| {
        let write = |number| {
            threads.spawn(move || {
                client.call(
                    "write_note",
                    json!({"path": NOTE, "content": format!("- item {number}."), "mode": "append"}),
                );
                client.attempt("write_note", json!({"path": "memory/once.md", "content": "x"})).is_ok()
            })
        };
        (0..20)
            .map(write)
            .collect::<Vec<_>>()
            .into_iter()
            .map(|thread| thread.join().unwrap())
            .filter(|won| *won)
            .count()
    });
    let text = home.read(NOTE);
    assert!(
        (0..20).all(|number| text.contains(&format!("- item {number}.\n"))) && text.lines().count() == 20,
        "{text}"
    );
    assert_eq!(created, 1);
}

#[test]
fn moving_mends_the_links_that_it_may_and_reports_the_others() {
    let links = "---\nsee: \"[[old]]\"\n---\n[[old#Top|label]] ![[memory/old]] [md](old.md#top) [ref] [[Alias]] `[[old]]`\n\n[ref]: <old.md>\n";
    let home = Home::with(&[
        ("memory/old.md", "---\naliases: Alias\n---\n[up](a.md) ![](pic.png) [[a]]"),
        (NOTE, links),
        ("owner.md", "[[old]]"),
    ]);
    let daemon = home.serve();
    assert_contains(&daemon.refusal("move_note", json!({"path": "memory/old.md", "to": NOTE})), "never overwritten");
    let moved = daemon.call("move_note", json!({"path": "memory/old.md", "to": "memory/sub/new é.md"}));
    assert_eq!((&moved["links_updated"], &moved["links_not_updated"]), (&json!([NOTE]), &json!(["owner.md"])));
    assert_eq!(
        home.read(NOTE),
        "---\nsee: \"[[new é]]\"\n---\n[[new é#Top|label]] ![[memory/sub/new é]] [md](sub/new%20é.md#top) [ref] [[Alias]] `[[old]]`\n\n[ref]: <sub/new%20é.md>\n"
    );
    assert!(home.read("memory/sub/new é.md").ends_with("[up](../a.md) ![](../pic.png) [[a]]"));
    assert_contains(moved["version"].as_str().unwrap(), &version(&daemon, json!({"name": "new é"})));
    assert_eq!(home.read("owner.md"), "[[old]]");
}

#[test]
fn history_shows_diffs_restores_a_deleted_note_and_obeys_folder_limits() {
    let home = Home::with(&[(NOTE, "by hand\n")]);
    home.configure("[notes]\nwritable = [\"clients\"]");
    let daemon = home.serve();
    daemon.call("edit_note", json!({"path": NOTE, "old": "hand", "new": "agent"}));
    daemon.call("delete_note", json!({"path": NOTE}));
    let revisions = daemon.history(NOTE);
    assert_eq!(strings(&revisions, "action"), ["deleted", "edited", "found"]);
    assert_eq!(
        (&revisions[1]["key"], &revisions[1]["diff"]),
        (&json!("test"), &json!("@@ -1 +1 @@\n-by hand\n+by agent\n"))
    );
    daemon.call("note_history", json!({"path": NOTE, "restore": revisions[2]["id"]}));
    assert_eq!((home.read(NOTE).as_str(), daemon.find("hand").len()), ("by hand\n", 1));

    let moved = "clients/acme/memory/b.md";
    daemon.call("move_note", json!({"path": NOTE, "to": moved}));
    let limited = daemon.with_key(Some(&home.key("acme", &["--folder", "clients/acme"])));
    assert_eq!(limited.history(NOTE), json!([]));
    assert_eq!(strings(&limited.history(moved), "action"), ["moved here"]);
    assert!(!limited.history(moved).to_string().contains(NOTE));
    limited.refusal("note_history", json!({"path": moved, "restore": revisions[1]["id"]}));
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_gives_an_error_and_leaves_the_old_file_whole() {
    let home = Home::new();
    let setup = "mount -t tmpfs -o size=64k none notes && mkdir notes/memory && echo precious > notes/memory/a.md";
    let daemon = home.start(home.serving(home.confined(setup)));
    daemon.settle();
    let refusal =
        daemon.refusal("write_note", json!({"path": NOTE, "content": "word ".repeat(20_000), "mode": "append"}));
    assert_contains(&refusal, "No space left");
    assert!(daemon.document(NOTE).ends_with("\n\nprecious\n"));
    assert_eq!(files_below(format!("/proc/{}/root{}", daemon.pid(), home.corpus.display()).as_ref()).len(), 1);
    assert_eq!(strings(&daemon.history(NOTE), "action"), ["found"]);
}

#[test]
fn activity_records_who_did_what_within_its_bound_unless_switched_off() {
    let home = Home::with(&[("a.md", "walrus")]);
    home.configure("[activity]\nmax_events = 4");
    let daemon = home.serve();
    let events = |options: &[&str]| {
        serde_json::from_str::<Value>(&home.run(&[&["activity", "--json"], options].concat())).unwrap()
    };
    for query in ["forgotten", "walrus", "narwhal"] {
        daemon.search(query);
    }
    daemon.document("a");
    daemon.call("write_note", json!({"path": NOTE, "content": "x"}));
    assert_eq!(strings(&events(&[]), "action"), ["created", "read", "search", "search"]);
    assert_eq!(strings(&events(&["--misses", "--key", "test"]), "subject"), ["narwhal"]);
    daemon.stop();
    home.configure("[activity]\nenabled = false");
    home.serve().search("unrecorded");
    assert!(!home.run(&["activity"]).contains("unrecorded"));
}

#[cfg(target_os = "linux")]
#[test]
fn nothing_is_written_in_the_place_of_a_nested_volume_or_an_evicted_note() {
    let home = Home::with(&[(NOTE, "evicted")]);
    fs::create_dir(home.corpus.join("memory/disk")).unwrap();
    let setup = "mount -t tmpfs none notes/memory/disk && echo precious > notes/memory/disk/b.md";
    let daemon = home.start(home.serving(home.confined(setup)));
    daemon.settle();
    daemon.call("write_note", json!({"path": "memory/disk/c.md", "content": "x"}));
    daemon.stop();
    fs::rename(home.corpus.join(NOTE), home.corpus.join("memory/.a.md.icloud")).unwrap();
    let daemon = home.serve();
    for (path, cause) in [("memory/disk/new.md", "unavailable"), (NOTE, "evicted")] {
        assert_contains(&daemon.refusal("write_note", json!({"path": path, "content": "x", "mode": "append"})), cause);
    }
    assert_eq!(daemon.find("precious"), ["memory/disk/b.md"]);
}

#[test]
fn a_move_leaves_every_link_leading_where_it_did_or_says_so() {
    let home = Home::with(&[
        ("memory/old.md", "# Old\n![](files/p.png) ![](p.png)"),
        ("files/p.png", ""),
        ("far/plan.md", ""),
        (NOTE, "[[old]] [[plan]]"),
    ]);
    let daemon = home.serve();
    let rename = |from: &str, to: &str| {
        daemon.call("move_note", json!({"path": format!("memory/{from}.md"), "to": format!("memory/{to}.md")}))
    };
    rename("old", "sub/new");
    assert_eq!(home.read(NOTE), "[[new]] [[plan]]");
    rename("sub/new", "plan");
    assert_eq!(home.read(NOTE), "[[plan]] [[far/plan]]");
    assert_eq!(home.read("memory/plan.md"), "# Old\n![](files/p.png) ![](p.png)");

    let quoted = "---\nsee: '[[plan]]'\n---\n";
    for (path, content) in [("memory/quoted.md", quoted), ("memory/path.md", "[x](plan.md)")] {
        daemon.call("write_note", json!({"path": path, "content": content}));
    }
    assert_eq!(rename("plan", "l'audit")["links_not_updated"], json!(["memory/quoted.md"]));
    assert_eq!(rename("l'audit", "C#: x")["links_not_updated"], json!([NOTE]));
    assert_eq!([home.read("memory/quoted.md"), home.read("memory/path.md")], [quoted, "[x](C%23%3A%20x.md)"]);

    fs::set_permissions(home.corpus.join(NOTE), fs::Permissions::from_mode(0o444)).unwrap();
    assert_contains(&daemon.refusal("move_note", json!({"path": NOTE, "to": "memory/b.md"})), "read-only");
}

#[test]
fn a_section_whose_drawing_was_left_out_is_not_replaced() {
    let home = Home::with(&[(NOTE, &format!("## Drawing\r\n```compressed-json\r\n{}```\r\n", "N4Ig\r\n".repeat(100)))]);
    let daemon = home.serve();
    let read = version(&daemon, json!({"name": NOTE}));
    let replace = json!({"path": NOTE, "content": "x", "mode": "replace", "section": "Drawing", "version": read});
    assert_contains(&daemon.refusal("write_note", replace), "embedded data");
}
