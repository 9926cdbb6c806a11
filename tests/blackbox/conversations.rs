//! Conversations that a laptop keeps on the server.

use std::fs;

use serde_json::json;

use crate::harness::{Client, Daemon, Home, Laptop, assert_contains, files_below, strings, wait_until};

const DECISION: &str = "We decided to keep the sessions of Norvent in Valkey, since Redis changed its licence.";
const ASKED: &str = "where do we keep the sessions of Norvent?";

fn keeping(home: &Home, name: &str) -> Laptop {
    let laptop = Laptop::new();
    laptop.connect(home, &[name], &["--conversations"]);
    laptop
}

/// Each one's path in the corpus, with what was said in it.
fn kept(home: &Home) -> Vec<(String, Vec<String>)> {
    let mut notes = Vec::new();
    for file in files_below(&home.corpus) {
        let path = file.strip_prefix(&home.corpus).unwrap().to_str().unwrap().to_owned();
        if path.contains("memory/conversations/") {
            let said = |line: &str| Some(line.strip_prefix("**")?.split_once(":** ")?.1.to_owned());
            notes.push((path, fs::read_to_string(file).unwrap().lines().filter_map(said).collect::<Vec<_>>()));
        }
    }
    notes.sort_by(|one, other| one.1.cmp(&other.1));
    notes
}

fn said(home: &Home) -> Vec<String> {
    kept(home).into_iter().map(|(_, said)| said.join(" ")).collect()
}

fn restart(home: &Home, port: u16) -> Daemon {
    let mut command = home.serving(home.command(&[]));
    command.env("ALEXANDRIA_LISTEN", format!("127.0.0.1:{port}"));
    home.start(command)
}

#[test]
fn a_decision_is_recalled_on_another_laptop_and_never_into_its_own_conversation() {
    let home = Home::with(&[("a.md", "walrus")]);
    let daemon = home.serve();
    let (first, second) = (keeping(&home, "first"), Laptop::new());
    second.connect(&home, &["second"], &[]);
    let talk = first.talk("norvent");
    talk.turn(
        "run the tests in the billing module again",
        "I ran the tests in the billing module again, and all pass.",
    );
    talk.write("assistant", json!([{"type": "tool_use", "input": {"command": "tool-input"}}]));
    talk.write("user", json!([{"type": "tool_result", "content": "tool-output"}]));
    talk.turn("Which cache? The database is postgres://app:hunter2@db/shop", DECISION);

    let [(path, _)] = &kept(&home)[..] else { panic!("{:?}", kept(&home)) };
    assert!(path.starts_with("memory/conversations/20"), "{path}");
    let text = home.read(path);
    assert!(
        text.contains("postgres://app:****@db/shop") && !text.contains("tool-") && !home.data_holds("hunter2"),
        "{text}"
    );
    assert_eq!(talk.prompt(ASKED), "");
    let other = second.talk("norvent");
    assert_contains(&other.start("startup"), path);
    assert_contains(&other.turn(ASKED, "In Valkey."), "Valkey, since Redis");
    assert_eq!(second.talk("").prompt("run the tests in the billing module again"), "");
    assert_eq!((kept(&home).len(), daemon.history(path)), (1, json!([])));

    assert_eq!(daemon.search("Norvent sessions")["results"][0]["source"], "conversation");
    daemon.append("memory/cache.md", DECISION);
    assert_eq!(daemon.find(ASKED), ["memory/cache.md", path]);
    assert_eq!(daemon.find("Valkey Redis licence"), ["memory/cache.md", path]);
}

#[test]
fn nothing_is_lost_or_doubled_by_an_absent_server_a_lost_ledger_a_fork_or_hooks_at_once() {
    let home = Home::new();
    let daemon = home.serve();
    let (laptop, port) = (keeping(&home, "laptop"), daemon.port);
    let (talk, crashed) = (laptop.talk(""), laptop.talk(""));
    talk.turn("a1", "a2");
    daemon.stop();
    talk.turn("a3", "a4");
    assert_contains(&laptop.run(&["conversations"]), "2 waiting");
    crashed.prompt("b1");
    crashed.write("user", "b1");
    let whole = fs::read(&talk.transcript).unwrap();
    fs::remove_file(&talk.transcript).unwrap();
    let _daemon = restart(&home, port);
    laptop.set_clock_ahead("2m");
    laptop.talk("").start("startup");
    assert_eq!(said(&home), ["a1 a2 a3 a4", "b1"]);

    fs::write(&talk.transcript, &whole).unwrap();
    files_below(&laptop.home)
        .iter()
        .filter(|file| file.to_str().unwrap().contains("hook.db"))
        .for_each(|file| fs::remove_file(file).unwrap());
    let fork = laptop.talk("");
    fs::write(&fork.transcript, &whole).unwrap();
    fork.turn("c1", "c2");
    talk.write("user", "a5");
    std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(|| talk.stop()))));
    assert_eq!(said(&home), ["a1 a2 a3 a4 a5", "b1", "c1 c2"]);
}

#[test]
fn what_was_said_before_the_opt_in_is_sent_only_by_import_and_under_its_projects_key() {
    let home = Home::with(&[("acme/a.md", "walrus")]);
    let _daemon = home.serve();
    let laptop = Laptop::new();
    let (global, project, gone) = (laptop.talk("elsewhere"), laptop.talk("work/acme/src"), laptop.talk("worktree"));
    [(&global, "g1"), (&project, "p1"), (&gone, "w1")].iter().for_each(|(talk, text)| talk.write("user", *text));
    fs::remove_dir(&gone.cwd).unwrap();
    laptop.connect(&home, &["laptop"], &[]);
    global.turn("g2", "g3");
    assert_contains(&laptop.fail(&["conversations", "import", "--yes"]), "--conversations");

    laptop.connect(&home, &["acme", "--folder", "acme"], &["--project", "work/acme", "--conversations"]);
    global.turn("g4", "g5");
    project.turn("p2", "p3");
    assert_eq!(said(&home), ["p2 p3"]);
    laptop.run(&["connect", "--conversations", "--yes"]);
    global.turn("g6", "g7");
    let shown = laptop.fail(&["conversations", "import"]);
    let rows: Vec<String> = shown.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    for row in ["1 memory/conversations/ laptop", "1 acme/memory/conversations/ acme"] {
        assert!(rows.contains(&row.to_owned()), "{shown}");
    }
    assert_contains(&shown, "1 stay here: their folder is gone");
    assert_eq!(said(&home), ["g6 g7", "p2 p3"]);
    for _ in 0..2 {
        laptop.run(&["conversations", "import", "--yes"]);
        assert_eq!(said(&home), ["g1 g2 g3 g4 g5 g6 g7", "p1 p2 p3"]);
    }
    assert!(kept(&home)[1].0.starts_with("acme/memory/conversations/"));

    // Without its project's key, it does not fall back on the global one.
    let is_the_projects = |file: &std::path::PathBuf| file.to_str().unwrap().contains("paired/claude-code-");
    files_below(&laptop.home).into_iter().filter(is_the_projects).for_each(|file| fs::remove_file(file).unwrap());
    project.turn("p4", "p5");
    laptop.run(&["conversations", "import", "--yes"]);
    assert!(!said(&home).concat().contains("p4"));
}

#[test]
fn one_that_is_deleted_or_left_out_does_not_come_back_and_a_renamed_one_goes_on() {
    let home = Home::new();
    let daemon = home.serve();
    let laptop = keeping(&home, "laptop");
    let [deleted, marked, named, renamed] = [(); 4].map(|()| laptop.talk(""));
    [(&deleted, "a"), (&marked, "b"), (&named, "c"), (&renamed, "d")]
        .iter()
        .for_each(|(talk, text)| drop(talk.turn(text, "ok")));
    let notes = kept(&home);
    fs::remove_file(home.corpus.join(&notes[0].0)).unwrap();
    daemon.call("move_note", json!({"path": notes[3].0, "to": "memory/conversations/call @ Acme.md"}));
    marked.turn("#off-the-record what about my salary?", "ok");
    laptop.run(&["conversations", "leave-out", &named.id[..8]]);
    let mut private = laptop.talk("private/below");
    laptop.run(&["conversations", "leave-out", "--folder", "private"]);
    [&deleted, &marked, &named, &renamed, &private].iter().for_each(|talk| drop(talk.turn("more", "ok")));
    private.cwd = laptop.home.clone();
    private.turn("after a cd", "ok");
    let fork = laptop.talk("");
    fs::copy(&marked.transcript, &fork.transcript).unwrap();
    fork.turn("forked", "ok");
    let (unsent, its_fork) = (laptop.talk(""), laptop.talk(""));
    unsent.write("user", "private matter");
    laptop.run(&["conversations", "leave-out", &unsent.id]);
    fs::copy(&unsent.transcript, &its_fork.transcript).unwrap();
    its_fork.turn("forked", "ok");
    laptop.run(&["conversations", "import", "--yes"]);
    assert_eq!(
        kept(&home),
        [("memory/conversations/call @ Acme.md".into(), ["d", "ok", "more", "ok"].map(String::from).into())]
    );

    laptop.run(&["connect", "--no-conversations", "--yes"]);
    renamed.turn("unkept", "ok");
    assert_eq!(said(&home), ["d ok more ok"]);
    renamed.prompt("that was #off-the-record");
    assert_eq!((said(&home).len(), daemon.history("memory/conversations/call @ Acme.md")), (0, json!([])));
}

#[test]
fn nothing_is_kept_while_the_entry_is_disabled_in_a_project_that_opted_out_or_under_a_later_key() {
    let home = Home::new();
    let _daemon = home.serve();
    let laptop = keeping(&home, "laptop");
    let (talk, enabled) = (laptop.talk("work"), laptop.read(".claude.json"));
    talk.turn("a1", "a2");
    let mut config = laptop.json(".claude.json");
    config["projects"][talk.cwd.to_str().unwrap()] = json!({"disabledMcpServers": ["alexandria"]});
    laptop.write(".claude.json", config);
    talk.prompt("interrupted");
    talk.write("user", "interrupted");
    laptop.talk("").start("startup");
    laptop.write(".claude.json", enabled);
    talk.turn("a3", "a4");
    assert_eq!(said(&home), ["a1 a2 a3 a4"]);

    laptop.connect(&home, &["acme", "--folder", "acme"], &["--project", "work"]);
    talk.turn("begun with the global key", "ok");
    laptop.run(&["connect", "--no-conversations", "--project", "work", "--yes"]);
    ["--no-conversations", "--conversations"].iter().for_each(|wish| drop(laptop.run(&["connect", wish, "--yes"])));
    laptop.talk("work").turn("opted out", "ok");
    assert_eq!(said(&home), ["a1 a2 a3 a4"]);
}

#[test]
fn a_note_that_was_away_is_completed_by_an_import_and_a_damaged_ledger_is_replaced() {
    let home = Home::new();
    let _daemon = home.serve();
    let laptop = keeping(&home, "laptop");
    let (talk, memory, away) = (laptop.talk(""), home.corpus.join("memory"), home.path().join("away"));
    talk.turn("a1", "a2");
    fs::rename(&memory, &away).unwrap();
    talk.turn("a3", "a4");
    fs::rename(&away, &memory).unwrap();
    laptop.run(&["conversations", "import", "--yes"]);
    assert_eq!(said(&home), ["a1 a2 a3 a4"]);
    let ledger = files_below(&laptop.home).into_iter().filter(|file| file.to_str().unwrap().contains("hook.db"));
    ledger.for_each(|file| fs::write(file, "damaged".repeat(1000)).unwrap());
    talk.turn("a5", "a6");
    assert_eq!(said(&home), ["a1 a2 a3 a4 a5 a6"]);
}

#[test]
fn of_a_keys_several_folders_only_the_one_that_it_is_named_after_takes_conversations() {
    let home = Home::new();
    let daemon = home.serve();
    let key = |name| daemon.with_key(Some(&home.key(name, &["--folder", "guides", "--folder", "projets/acme"])));
    assert_contains(&key("laptop").send("POST", "/conversations", &[], "{}").body, "--read-folder");
    keep(&key("Acme"), "1", "walrus");
    assert!(kept(&home)[0].0.starts_with("projets/acme/memory/conversations/"));
}

fn keep(client: &Client, id: &str, text: &str) {
    let message = json!({"id": id, "time": "2027-01-04T10:00:00Z", "speaker": "user", "text": text});
    let reply =
        client.send("POST", "/conversations", &[], &json!({"conversation": id, "messages": [message]}).to_string());
    assert_eq!(reply.status, 200, "{}", reply.body);
}

#[test]
fn a_persons_conversations_are_hidden_from_every_other_person_and_from_a_shared_folder() {
    let home = Home::with(&[("acme/a.md", "ordinary walrus"), ("memory/shared.md", "shared walrus")]);
    home.configure("[notes]\nwritable = [\"\"]");
    let daemon = home.serve();
    let (owners_pages, maries_pages) = (home.owner(&daemon), home.person(&daemon, "marie@example.org", &["--admin"]));
    let marie = daemon.with_key(Some(&home.key("marie", &["--user", "marie@example.org"])));
    let acme = daemon.with_key(Some(&home.key("acme", &["--folder", "acme", "--read-folder", "memory"])));
    let seen = |client: &Client| {
        let searches = ["walrus", "zebrafish", "zebrafis", "zebra*"].map(|query| client.search(query));
        let (status, topics) =
            (client.status()["index"].take(), client.call("list_topics", json!({"folder": "memory"})));
        json!([searches, topics, client.instructions(), status["documents"], status["chunks"]])
    };
    let before = [seen(&marie), seen(&acme)];
    keep(&daemon, "1", "walrus zebrafish");
    assert_eq!([seen(&marie), seen(&acme)], before);
    let before = seen(&daemon);
    keep(&marie, "2", "zebrafish walrus narwhal");
    assert_eq!(seen(&daemon), before);

    let notes = kept(&home);
    assert!(notes[1].0.starts_with("memory/conversations/marie@example.org/"));
    assert_eq!(marie.find("zebrafish"), [notes[1].0.clone()]);
    for (client, pages, (path, _)) in [(&marie, &maries_pages, &notes[0]), (&*daemon, &owners_pages, &notes[1])] {
        assert!(!client.refusal("get_document", json!({"name": path})).contains("zebrafish"));
        client.refusal("delete_note", json!({"path": path}));
        client.refusal("move_note", json!({"path": path, "to": "memory/stolen.md"}));
        client.refusal("write_note", json!({"path": path.replace(".md", "-forged.md"), "content": "x"}));
        assert_eq!(pages.get(&format!("/read/{path}")).status, 404);
        assert!(!pages.page("/activity").contains(path.rsplit('/').next().unwrap()));
    }
    assert_eq!(kept(&home), notes);
}

#[test]
fn forgetting_a_client_lists_the_conversations_that_name_it_and_a_backup_holds_the_rest() {
    let home = Home::with(&[("clients/acme/a.md", "walrus")]);
    let daemon = home.serve();
    let acme = daemon.with_key(Some(&home.key("project", &["--folder", "clients/acme"])));
    keep(&acme, "1", "zebrafish");
    keep(&daemon, "2", "what does Acme owe us?");
    keep(&daemon, "3", "unrelated");
    fs::remove_dir_all(home.corpus.join("clients")).unwrap();
    wait_until("the removal", || daemon.find("zebrafish").is_empty());
    let told = crate::harness::said(&mut home.command(&["forget", "clients/acme"]), true);
    let notes = kept(&home);
    assert!(told.contains(&notes[1].0) && !told.contains(&notes[0].0), "{told}");
    keep(&acme, "1", "zebrafish");
    assert_eq!(strings(&daemon.search("zebrafish")["results"], "path"), [""; 0]);

    home.run(&["backup", "all.backup"]);
    let restored = Home::new();
    restored.configure("");
    restored.run(&[
        "restore",
        home.path().join("all.backup").to_str().unwrap(),
        "--corpus",
        restored.corpus.to_str().unwrap(),
    ]);
    assert_eq!(kept(&restored), notes);
}

#[test]
fn a_turn_that_is_kept_too_slowly_says_why_spares_the_brief_and_is_sent_later() {
    use nix::sys::signal::Signal;
    let home = Home::with(&[("memory/profile.md", "pnpm, jamais npm")]);
    let daemon = home.serve();
    let laptop = keeping(&home, "laptop");
    let talk = laptop.talk("");
    talk.write("user", "a1");
    daemon.signal(Signal::SIGSTOP);
    talk.stop();
    daemon.signal(Signal::SIGCONT);
    assert_contains(&laptop.talk("").start("startup"), "pnpm, jamais npm");

    laptop.talk("").turn("b1", "b2");
    let during_the_pause = laptop.run(&["conversations"]);
    assert_contains(&during_the_pause, "1 waiting: cannot reach Alexandria");
    assert_contains(&during_the_pause, "2 waiting: the hook ran out of time, or the server had just failed to answer");

    laptop.set_clock_ahead("2m");
    laptop.talk("").start("startup");
    assert_eq!(said(&home), ["a1", "b1 b2"]);
    assert!(!laptop.run(&["conversations"]).contains(" waiting"));
}

#[test]
fn a_removal_that_fails_is_listed_with_its_cause() {
    let home = Home::new();
    let daemon = home.serve();
    let laptop = keeping(&home, "laptop");
    let talk = laptop.talk("");
    talk.turn("a1", "a2");
    daemon.stop();
    let told = laptop.fail(&["conversations", "leave-out", &talk.id]);
    assert_contains(&told, "not deleted yet");
    assert_contains(&laptop.run(&["conversations"]), "1 waiting: cannot reach Alexandria");
}
