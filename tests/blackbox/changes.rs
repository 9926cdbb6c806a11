//! The index follows the folder.

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::harness::{Daemon, Home, assert_contains, wait_until};

#[test]
fn every_way_of_saving_gives_the_final_text_once() {
    let home = Home::with(&[("a.md", "original")]);
    let daemon = home.serve();
    home.write(".a.md.tmp", "renamed");
    fs::rename(home.corpus.join(".a.md.tmp"), home.corpus.join("a.md")).unwrap();
    daemon.wait_to_find("renamed", &["a.md"]);

    let mut file = fs::File::create(home.corpus.join("a.md")).unwrap();
    for piece in ["slowly ", "written ", "pieces"] {
        file.write_all(piece.as_bytes()).unwrap();
        daemon.wait_to_find(piece, &["a.md"]);
    }
    assert_eq!(daemon.search("slowly written pieces")["results"].as_array().unwrap().len(), 1);

    overwrite_unnoticed(&home, "a.md", "hidden changes inside");
    daemon.wait_to_find("hidden", &["a.md"]);
    assert_eq!(daemon.find("original renamed slowly"), [""; 0]);
}

/// Keeps the size and the modification time.
fn overwrite_unnoticed(home: &Home, path: &str, text: &str) {
    let mut file = fs::OpenOptions::new().write(true).open(home.corpus.join(path)).unwrap();
    let before = file.metadata().unwrap();
    assert_eq!(before.len(), text.len() as u64);
    file.write_all(text.as_bytes()).unwrap();
    file.set_modified(before.modified().unwrap()).unwrap();
}

#[test]
fn folders_are_followed_as_they_come_move_and_go() {
    let home = Home::with(&[("keep.md", "")]);
    let daemon = home.serve();
    let rename = |from: &str, to: &str| fs::rename(home.corpus.join(from), home.corpus.join(to)).unwrap();
    home.write("new/deep/a.md", "word");
    daemon.wait_to_find("word", &["new/deep/a.md"]);
    rename("new", "New");
    daemon.wait_to_find("word", &["New/deep/a.md"]);
    rename("New/deep/a.md", "New/deep/A.md");
    daemon.wait_to_find("word", &["New/deep/A.md"]);
    rename("New", "../outside");
    daemon.wait_to_find("word", &[]);
    rename("../outside", "back");
    daemon.wait_to_find("word", &["back/deep/A.md"]);
    home.write("back/deep/A.md", "edited");
    daemon.wait_to_find("edited", &["back/deep/A.md"]);
    fs::remove_dir_all(home.corpus.join("back")).unwrap();
    wait_until("the folder to go", || daemon.paths() == ["keep.md"]);
}

fn wait_for_documents(daemon: &Daemon, count: usize) {
    wait_until("the index to equal the disk", || {
        assert_eq!(daemon.find("steady"), ["steady.md"]);
        let index = daemon.status()["index"].take();
        index["documents"] == count && index["state"] == "ready"
    });
}

#[test]
fn a_checkout_of_thousands_of_files_is_followed_while_searches_are_answered() {
    let home = Home::with(&[("steady.md", "steady")]);
    home.configure("scan_interval_s = 3600");
    let daemon = home.serve();
    std::thread::scope(|threads| {
        threads.spawn(|| {
            (0..5000)
                .for_each(|number| home.write(&format!("repo/{}/{number}.md", number % 50), format!("file {number}")))
        });
        wait_for_documents(&daemon, 5001);
    });
    assert_eq!(daemon.find("4321"), ["repo/21/4321.md"]);
    assert_eq!(daemon.paths().len(), 5001);
    assert_eq!(daemon.call("list_topics", json!({}))["folders"][0], json!({"name": "repo", "documents": 5000}));
}

#[cfg(target_os = "linux")]
#[test]
fn an_overflow_of_the_event_queue_loses_nothing() {
    use nix::sys::signal::Signal;
    let home = Home::with(&[("steady.md", "steady")]);
    home.configure("scan_interval_s = 3600");
    let daemon = home.serve();
    let capacity: usize = fs::read_to_string("/proc/sys/fs/inotify/max_queued_events").unwrap().trim().parse().unwrap();
    daemon.signal(Signal::SIGSTOP);
    (0..capacity + 1000).for_each(|number| home.write(["x.tmp", "y.tmp"][number % 2], "noise"));
    home.write("late/a.md", "unannounced");
    daemon.signal(Signal::SIGCONT);
    wait_for_documents(&daemon, 2);
    home.write("late/a.md", "watched again");
    daemon.wait_to_find("watched", &["late/a.md"]);
}

#[cfg(target_os = "linux")]
#[test]
fn past_the_watch_limit_scans_find_the_changes() {
    let home = Home::with(&[("steady.md", "steady")]);
    (0..10).for_each(|number| home.write(&format!("f{number}/deep/a.md"), ""));
    let daemon = home.start(home.serving(home.confined("echo 3 > /proc/sys/user/max_inotify_watches")));
    daemon.settle();
    assert_contains(&daemon.problem("").unwrap(), "max_user_watches");
    home.write("f9/deep/b.md", "unwatched");
    daemon.wait_to_find("unwatched", &["f9/deep/b.md"]);
    assert_eq!(daemon.get("/healthz").status, 200);
}

#[test]
fn the_periodic_scan_finds_a_change_that_sends_no_event() {
    let home = Home::with(&[("a.md", "before")]);
    home.configure("scan_interval_s = 1");
    // A write through another folder's link tells this folder nothing, as on a network share.
    fs::hard_link(home.corpus.join("a.md"), home.path().join("elsewhere")).unwrap();
    let daemon = home.serve();
    fs::write(home.path().join("elsewhere"), "afterwards").unwrap();
    daemon.wait_to_find("afterwards", &["a.md"]);
}

#[cfg(target_os = "linux")]
fn io_count(daemon: &Daemon, name: &str) -> u64 {
    let counts = fs::read_to_string(format!("/proc/{}/io", daemon.pid())).unwrap();
    counts.lines().find_map(|line| line.strip_prefix(name)).unwrap().trim().parse().unwrap()
}

#[test]
fn edits_while_stopped_are_found_without_reading_the_other_files() {
    let home = Home::with(&[("edited.md", "before"), ("gone.md", "")]);
    home.write("large.md", format!("![](data:image/png;base64,{})", "Ab1/".repeat(2 << 20)));
    home.serve().stop();
    overwrite_unnoticed(&home, "edited.md", "behind");
    fs::remove_file(home.corpus.join("gone.md")).unwrap();
    home.write("new.md", "");
    let daemon = home.serve();
    #[cfg(target_os = "linux")]
    assert!(io_count(&daemon, "rchar:") < 4 << 20);
    assert_eq!(daemon.find("behind"), ["edited.md"]);
    assert_eq!(daemon.paths(), ["edited.md", "large.md", "new.md"]);
}

#[test]
fn the_daemons_own_reads_cause_no_further_work_and_nothing_is_written_in_the_corpus() {
    let home = Home::with(&[("a.md", "text"), ("b.md", "")]);
    home.write("large.md", format!("![](data:image/png;base64,{})", "Ab1/".repeat(2 << 20)));
    let untouched = home.corpus.metadata().unwrap().modified().unwrap();
    let daemon = home.serve();
    #[cfg(target_os = "linux")]
    let before = io_count(&daemon, "rchar:");
    daemon.document("large.md");
    // Events come in order, so once this one is handled any caused by the read would have been too.
    home.write("b.md", "fence");
    daemon.wait_to_find("fence", &["b.md"]);
    #[cfg(target_os = "linux")]
    assert!(io_count(&daemon, "rchar:") - before < 12 << 20);
    assert_eq!(home.corpus.metadata().unwrap().modified().unwrap(), untouched);
}

#[test]
fn an_absent_volume_keeps_its_index_and_recovers_alone() {
    let home = Home::with(&[("a.md", "precious")]);
    let (daemon, away) = (home.serve(), home.path().join("away"));
    let wait_for_health =
        |daemon: &Daemon, code| wait_until("health to change", || daemon.get("/healthz").status == code);
    fs::rename(&home.corpus, &away).unwrap();
    wait_for_health(&daemon, 503);
    assert_eq!(daemon.get("/healthz").body, r#"{"status":"degraded"}"#);
    assert_contains(&daemon.problem("").unwrap(), "missing");
    assert_eq!(daemon.find("precious"), ["a.md"]);

    daemon.stop();
    let daemon = home.serve();
    assert_eq!((daemon.get("/healthz").status, daemon.find("precious").len()), (503, 1));
    fs::create_dir(&home.corpus).unwrap();
    wait_until("the mount point to be seen", || daemon.problem("").unwrap().contains("not mounted"));
    assert_eq!(daemon.find("precious"), ["a.md"]);
    assert_contains(&daemon.refusal("write_note", json!({"path": "memory/a.md", "content": "x"})), "unavailable");

    fs::rename(&away, &home.corpus).unwrap();
    wait_for_health(&daemon, 200);
    home.write("a.md", "watched again");
    daemon.wait_to_find("watched", &["a.md"]);

    fs::rename(&home.corpus, &away).unwrap();
    fs::create_dir(&home.corpus).unwrap();
    wait_for_health(&daemon, 503);
    home.run(&["reindex"]);
    assert_eq!((daemon.get("/healthz").status, daemon.paths().len()), (200, 0));
}

#[test]
fn deleting_every_note_empties_the_index_in_good_health() {
    let home = Home::with(&[("a.md", "word"), ("b/c.md", "word")]);
    let daemon = home.serve();
    fs::remove_file(home.corpus.join("a.md")).unwrap();
    fs::remove_dir_all(home.corpus.join("b")).unwrap();
    wait_until("an empty index", || daemon.paths().is_empty());
    assert_eq!(daemon.get("/healthz").body, r#"{"status":"ok"}"#);
}

#[test]
fn an_unreadable_subfolder_is_no_deletion() {
    let home = Home::with(&[("a.md", ""), ("sub/b.md", "precious")]);
    let daemon = home.start(home.serving(home.unprivileged()));
    daemon.settle();
    let set_mode = |mode| fs::set_permissions(home.corpus.join("sub"), fs::Permissions::from_mode(mode)).unwrap();
    set_mode(0o000);
    wait_until("the folder to be listed", || daemon.problem("sub").is_some());
    assert_eq!(daemon.find("precious"), ["sub/b.md"]);
    set_mode(0o755);
    wait_until("the problem to go", || daemon.problem("sub").is_none());
}

#[cfg(target_os = "linux")]
#[test]
fn a_vanished_nested_mount_is_no_deletion() {
    let home = Home::with(&[("a.md", "")]);
    fs::create_dir(home.corpus.join("disk")).unwrap();
    let daemon =
        home.start(home.serving(home.confined("mount -t tmpfs none notes/disk && echo precious > notes/disk/b.md")));
    daemon.settle();
    daemon.stop();
    let daemon = home.serve();
    assert_eq!(daemon.find("precious"), ["disk/b.md"]);
    assert_contains(&daemon.problem("disk").unwrap(), "not mounted");
}

#[test]
fn a_mount_appears_under_its_name_and_its_absence_leaves_the_rest_working() {
    let home = Home::with(&[("a.md", "main"), ("../archive/b.md", "mounted")]);
    home.configure("[mounts]\nold = \"~/archive\"");
    let daemon = home.serve();
    assert_eq!(daemon.paths(), ["a.md", "old/b.md"]);
    assert_contains(&daemon.document("old/b"), "mounted");
    home.write("../archive/b.md", "changed");
    daemon.wait_to_find("changed", &["old/b.md"]);
    fs::rename(home.path().join("archive"), home.path().join("away")).unwrap();
    wait_until("the mount to be missed", || daemon.problem("old").is_some());
    home.write("c.md", "changed too");
    daemon.wait_to_find("changed", &["old/b.md", "c.md"]);
    daemon.call("write_note", json!({"path": "memory/a.md", "content": "x"}));
}

/// All that `knowledge.db` says, with ids replaced by what they stand for.
fn dump(home: &Home) -> Vec<String> {
    let database = index::connect(&home.data.join("knowledge.db")).unwrap();
    let owner = "(SELECT path || '#' || (doc - id) FROM documents WHERE id <= doc ORDER BY id DESC LIMIT 1)";
    let queries = [
        "SELECT json_array(path, hash, title, tags, languages, problem, hex(chunks), metadata) FROM documents JOIN details USING (id)".into(),
        format!("SELECT json_array({owner}, context, first_line, last_line, text) FROM (SELECT id AS doc, * FROM chunks)"),
        "SELECT json_array(key, language, term, chunks) FROM words".into(),
        format!("SELECT json_array(term, {owner}, col, offset) FROM instances"),
    ];
    database.execute_batch("CREATE VIRTUAL TABLE temp.instances USING fts5vocab(main, chunks_fts, instance)").unwrap();
    let rows = |sql: String| {
        database
            .prepare(&sql)
            .unwrap()
            .query_map([], |row| row.get(0))
            .unwrap()
            .map(Result::unwrap)
            .collect::<Vec<String>>()
    };
    let mut all: Vec<String> = queries.into_iter().flat_map(rows).collect();
    all.sort();
    all
}

#[test]
fn after_random_file_operations_the_index_equals_one_built_from_nothing() {
    let words = [
        "# Title\n",
        "## Part\n",
        "chevaux ",
        "deployed ",
        "retryPolicy ",
        "#tag ",
        "[[n1]] ",
        "été ",
        "the and to ",
        "\n\n",
    ];
    for seed in 0..4 {
        let mut random = fastrand::Rng::with_seed(seed);
        let home = Home::with(&[("anchor.md", "")]);
        home.configure("scan_interval_s = 3600");
        let mut daemon = home.serve();
        for _ in 0..250 {
            let mut folder = || {
                home.corpus
                    .join((0..random.usize(..3)).map(|_| ["a/", "b/", "c/"][random.usize(..3)]).collect::<String>())
            };
            let (one, other) = (folder(), folder());
            let file = one.join(format!("n{}.md", random.usize(..4)));
            let text: String = (0..random.usize(..30)).map(|_| words[random.usize(..words.len())]).collect();
            // Many of these fail, as when the source is not there; that is part of the mix.
            let _ = match random.usize(..20) {
                0..=8 => fs::create_dir_all(&one).and_then(|()| fs::write(file, text)),
                9..=10 => fs::remove_file(file),
                11..=12 => fs::rename(file, other.join("n0.md")),
                13..=15 => fs::rename(one.join("a"), other.join(["b", "c"][random.usize(..2)])),
                16 => fs::remove_dir_all(one.join("b")),
                17 => fs::write(one.join(".alexandriaignore"), ["n2.md", "c/", ""][random.usize(..3)]),
                18 if random.usize(..4) == 0 => {
                    drop(daemon);
                    daemon = home.serve();
                    Ok(())
                }
                _ => {
                    daemon.settle();
                    Ok(())
                }
            };
        }
        home.write("anchor.md", "fence");
        daemon.wait_to_find("fence", &["anchor.md"]);
        daemon.settle();
        let mut fresh = Home::new();
        fresh.corpus = home.corpus.clone();
        let rebuilt = fresh.serve();
        assert_eq!(dump(&home), dump(&fresh), "seed {seed}");
        assert_eq!(daemon.call("list_topics", json!({})), rebuilt.call("list_topics", json!({})), "seed {seed}");
        assert_eq!(daemon.search("cheval deploy retry"), rebuilt.search("cheval deploy retry"), "seed {seed}");
    }
}

#[test]
fn a_large_note_that_keeps_changing_is_indexed_now_and_then_and_at_the_end() {
    const LINES: usize = 40;
    let home = Home::with(&[("log.md", &"a line of the log, with its words\n".repeat(30_000))]);
    let daemon = home.serve();
    let (mut log, mut versions_indexed) = (home.read("log.md"), Vec::new());
    for number in 1..=LINES {
        // At the top, it moves every other line.
        log.insert_str(0, &format!("entry{number}\n"));
        home.replace("log.md", &log);
        // Each of these shows that the daemon has had the time to see the line before.
        home.write("other.md", format!("mark{number}"));
        daemon.wait_to_find(&format!("\"mark{number}\""), &["other.md"]);
        versions_indexed.push(id_of(&home, "log.md"));
    }
    daemon.wait_to_find(&format!("\"entry{LINES}\""), &["log.md"]);
    versions_indexed.dedup();
    assert!((2..LINES * 3 / 4).contains(&versions_indexed.len()), "{versions_indexed:?}");
}

/// A document that is indexed whole again takes other ids.
pub fn id_of(home: &Home, path: &str) -> u32 {
    let database = index::connect(&home.data.join("knowledge.db")).unwrap();
    database.query_row("SELECT id FROM documents WHERE path = ?", [path], |row| row.get(0)).unwrap()
}

#[track_caller]
pub fn assert_equals_a_fresh_index(home: &Home) {
    let mut fresh = Home::new();
    fresh.corpus = home.corpus.clone();
    let _rebuilt = fresh.serve();
    assert!(dump(home) == dump(&fresh));
}

#[test]
fn a_long_note_is_changed_in_place_and_its_index_equals_one_built_from_nothing() {
    let parts = |numbers: std::ops::Range<usize>| -> String {
        numbers
            .map(|number| format!("## Part {number}\n{}\n", format!("the horses of farm{number} ").repeat(40)))
            .collect()
    };
    let mut text = format!("# Diary\n{}", parts(0..130));
    let home = Home::with(&[("diary.md", &text)]);
    let mut daemon = home.serve();
    let id = id_of(&home, "diary.md");
    let mut saves = 0;
    let mut save = |daemon: &Daemon, text: &str| {
        saves += 1;
        home.replace("diary.md", format!("{text}save{saves}\n"));
        daemon.wait_to_find(&format!("\"save{saves}\""), &["diary.md"]);
        assert_equals_a_fresh_index(&home);
        id_of(&home, "diary.md")
    };
    daemon.append("memory/next.md", "It takes no id that the diary may need.");
    text += &format!("{}- [ ] #walrus [[next]] on 2026-03-12\n", parts(130..140));
    assert_eq!(save(&daemon, &text), id);
    assert_eq!(daemon.find_with(json!({"query": "horse", "tag": "walrus", "limit": 1})), ["diary.md"]);

    daemon.stop();
    daemon = home.serve();
    text = text.replace("farm7 ", "barns ").replace("#walrus", "");
    assert_eq!(save(&daemon, &text), id);
    text.truncate(text.find("## Part 100").unwrap());
    assert_eq!(save(&daemon, &text), id);

    // Each of these needs every chunk indexed again: another language, another title, more chunks than it has ids.
    text += "Les chevaux sont dans les champs et les granges.\n";
    let in_two_languages = save(&daemon, &text);
    text = text.replace("# Diary", "# Journal");
    let renamed = save(&daemon, &text);
    text += &parts(200..215);
    let ids = [id, in_two_languages, renamed, save(&daemon, &text)];
    assert!(ids.windows(2).all(|pair| pair[0] != pair[1]), "{ids:?}");
}

#[test]
fn a_note_with_too_many_different_words_leaves_none_behind_after_it_has_grown() {
    let numbers: String = (0..170_000).map(|number| format!("{number}\n")).collect();
    let home = Home::with(&[("dump.md", &numbers), ("other.md", "walrus")]);
    let daemon = home.serve();
    let id = id_of(&home, "dump.md");
    home.replace("dump.md", numbers + "walrus narwhal\n");
    daemon.wait_to_find("narwhal", &["dump.md"]);
    assert_eq!(id_of(&home, "dump.md"), id);
    assert_contains(&daemon.problem("dump.md").unwrap(), "different words");
    fs::remove_file(home.corpus.join("dump.md")).unwrap();
    daemon.wait_to_find("walrus", &["other.md"]);
    assert_equals_a_fresh_index(&home);
}

#[test]
fn touching_the_index_does_not_rebuild_it() {
    let home = Home::with(&[("a.md", "walrus")]);
    let daemon = home.serve();
    for number in 0..3 {
        fs::File::open(home.data.join("knowledge.db")).unwrap().set_modified(std::time::SystemTime::now()).unwrap();
        daemon.append("memory/b.md", &number.to_string());
    }
    assert!(!daemon.log().contains("rebuilding"), "{}", daemon.log());
}

#[test]
fn a_language_that_comes_a_few_words_at_a_time_counts_as_in_a_fresh_index() {
    let part = |number| format!("## Part {number}\n{}\n", "The team and the client met in the office. ".repeat(25));
    let mut text: String = (0..130).map(part).collect();
    let home = Home::with(&[("log.md", &text)]);
    let daemon = home.serve();
    for number in 130..136 {
        text += &format!("{}Les chevaux{number} chevaux\n", part(number));
        home.replace("log.md", &text);
        daemon.wait_to_find(&format!("\"chevaux{number}\""), &["log.md"]);
    }
    assert_eq!(daemon.find("cheval"), ["log.md"]);
    assert_equals_a_fresh_index(&home);
}
