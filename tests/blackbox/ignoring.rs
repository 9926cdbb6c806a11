//! `.alexandriaignore` never fails open.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::harness::{Home, assert_contains, strings, wait_until};

const NOTE: &str = "memory/a.md";

#[test]
fn what_is_ignored_has_no_history_and_cannot_be_written() {
    let home = Home::with(&[(NOTE, "x")]);
    let daemon = home.serve();
    let (kept, deleted) = ("memory/private/kept.md", "memory/private/deleted.md");
    for path in [kept, deleted] {
        daemon.call("write_note", json!({"path": path, "content": "secret"}));
    }
    daemon.call("delete_note", json!({"path": deleted}));
    home.write(".alexandriaignore", "private/");
    for path in [kept, deleted] {
        assert_eq!(daemon.history(path), json!([]));
        assert_contains(&daemon.refusal("write_note", json!({"path": path, "content": "x"})), "ignore rules");
        assert_contains(&daemon.refusal("move_note", json!({"path": NOTE, "to": path})), "ignore rules");
    }
    home.write(".alexandriaignore", "");
    assert_contains(&daemon.history(deleted).to_string(), "secret");
}

#[test]
fn the_good_lines_apply_and_status_names_the_bad_one() {
    for folder in ["", "sub/"] {
        let home = Home::with(&[(&format!("{folder}private/a.md"), "word"), ("kept.md", "word")]);
        let daemon = home.serve();
        home.write(&format!("{folder}.alexandriaignore"), "private/\n*.{tmp\n");
        daemon.wait_to_find("word", &["kept.md"]);
        daemon.refusal("get_document", json!({"name": "a"}));
        let problem = daemon.problem(&format!("{folder}.alexandriaignore")).unwrap();
        assert!(problem.contains("line 2") && problem.contains("*.{tmp"), "{problem}");
        daemon.append(NOTE, "written");
        assert_eq!((daemon.find("written").len(), daemon.get("/healthz").status), (1, 200));
        home.write(&format!("{folder}.alexandriaignore"), "private/\n");
        wait_until("the problem to go", || daemon.status()["index"]["problem_count"] == 0);
    }
}

#[test]
fn an_ignore_file_that_cannot_be_read_hides_its_folder() {
    let home = Home::with(&[("sub/a.md", "word"), ("kept.md", "word")]);
    let daemon = home.start(home.serving(home.unprivileged()));
    let file = home.corpus.join("sub/.alexandriaignore");
    let unreadable = || {
        fs::write(&file, "").unwrap();
        fs::set_permissions(&file, fs::Permissions::from_mode(0o000)).unwrap();
    };
    let dangling = || std::os::unix::fs::symlink("nowhere", &file).unwrap();
    let unmarked_utf_16 = || fs::write(&file, b"a\0.\0m\0d\0").unwrap();
    for harm in [&unreadable as &dyn Fn(), &dangling, &unmarked_utf_16] {
        daemon.wait_to_find("word", &["kept.md", "sub/a.md"]);
        harm();
        daemon.wait_to_find("word", &["kept.md"]);
        assert_contains(&daemon.problem("sub/.alexandriaignore").unwrap(), "folder is hidden");
        fs::remove_file(&file).unwrap();
    }
}

#[test]
fn a_new_rule_reaches_into_a_folder_that_cannot_be_listed() {
    let home = Home::with(&[("sub/secret.md", "word"), ("sub/kept.md", "word")]);
    let daemon = home.start(home.serving(home.unprivileged()));
    daemon.settle();
    fs::set_permissions(home.corpus.join("sub"), fs::Permissions::from_mode(0o000)).unwrap();
    home.write(".alexandriaignore", "secret.md");
    daemon.wait_to_find("word", &["sub/kept.md"]);
    fs::set_permissions(home.corpus.join("sub"), fs::Permissions::from_mode(0o700)).unwrap();
}

#[test]
fn a_note_moved_into_an_ignored_folder_takes_its_history_with_it() {
    let home = Home::with(&[(".alexandriaignore", "private/"), ("private/other.md", "other")]);
    let daemon = home.serve();
    let [renamed, offline, by_agent, removed] = ["renamed", "offline", "moved", "removed"].map(|name| {
        let path = format!("memory/{name}.md");
        daemon.append(&path, &format!("secret of {name}"));
        path
    });
    let rename = |from: &str, to: &str| fs::rename(home.corpus.join(from), home.corpus.join(to)).unwrap();
    home.write(&renamed, "rewritten by hand");
    daemon.wait_to_find("rewritten", &[&renamed]);
    rename(&renamed, "private/new name.md");
    daemon.wait_to_find("rewritten", &[]);
    daemon.call("move_note", json!({"path": by_agent, "to": "memory/later/moved.md"}));
    home.write(".alexandriaignore", "private/\nlater/");
    fs::remove_file(home.corpus.join(&removed)).unwrap();
    daemon.stop();
    rename(&offline, "private/offline.md");
    fs::remove_file(home.data.join("knowledge.db")).unwrap();

    let daemon = home.serve();
    let owner = home.owner(&daemon);
    for path in [&renamed, &offline, &by_agent] {
        assert_eq!(daemon.history(path), json!([]), "{path}");
        assert_eq!(owner.get(&format!("/history/{path}")).status, 404);
        daemon.refusal("note_history", json!({"path": path, "restore": 1}));
    }
    daemon.append(&renamed, "a new note");
    assert_eq!(strings(&daemon.history(&renamed), "diff"), ["@@ -0,0 +1 @@\n+a new note\n"]);
    assert_contains(&daemon.history(&removed).to_string(), "secret of removed");
    rename("private/offline.md", &offline);
    wait_until("its history to come back", || daemon.history(&offline).to_string().contains("secret of offline"));
}

#[test]
fn a_note_that_is_renamed_and_then_ignored_takes_its_history_too() {
    for is_index_lost in [false, true] {
        let home = Home::with(&[(".alexandriaignore", "private/"), ("private/other.md", "other")]);
        let mut daemon = home.serve();
        let rename = |from: &str, to: &str| fs::rename(home.corpus.join(from), home.corpus.join(to)).unwrap();
        daemon.append(NOTE, "secret");
        rename(NOTE, "memory/b.md");
        daemon.wait_to_find("secret", &["memory/b.md"]);
        if is_index_lost {
            daemon.stop();
            rename("memory/b.md", "private/b.md");
            fs::remove_file(home.data.join("knowledge.db")).unwrap();
            daemon = home.serve();
        } else {
            rename("memory/b.md", "private/b.md");
            daemon.wait_to_find("secret", &[]);
        }
        assert_eq!(daemon.history(NOTE), json!([]));
    }
}

#[test]
fn neither_a_bin_nor_a_like_note_among_the_ignored_hides_a_deleted_one() {
    let meeting = |client: &str| format!("# Meeting\n## Notes\n{client}\n## Actions\n");
    let home = Home::with(&[(".alexandriaignore", "private/"), ("private/a.md", &meeting("zeta"))]);
    let daemon = home.serve();
    let assert_restored = |text: &str| {
        daemon.wait_to_find("meeting", &[]);
        daemon.call("note_history", json!({"path": NOTE, "restore": 1}));
        assert_eq!(home.read(NOTE), text);
    };
    daemon.append(NOTE, &meeting("acme"));
    fs::remove_file(home.corpus.join(NOTE)).unwrap();
    assert_restored(&meeting("acme"));
    for bin in [".Trash-1000/files", "#recycle", "$RECYCLE.BIN", "logseq/bak", "memory/.before-restore-1"] {
        fs::create_dir_all(home.corpus.join(bin)).unwrap();
        fs::rename(home.corpus.join(NOTE), home.corpus.join(bin).join("a.md")).unwrap();
        assert_restored(&meeting("acme"));
    }
}

#[test]
fn an_ignored_file_that_had_the_same_text_first_hides_nothing() {
    let home = Home::with(&[(".alexandriaignore", "private/"), ("private/a.md", "template")]);
    let daemon = home.serve();
    daemon.append(NOTE, "template");
    // As if the note had been written a minute later.
    let database = rusqlite::Connection::open(home.data.join("state.db")).unwrap();
    database.execute("UPDATE revisions SET time = time + 60", []).unwrap();
    fs::remove_file(home.corpus.join(NOTE)).unwrap();
    daemon.wait_to_find("template", &[]);
    assert_eq!(strings(&daemon.history(NOTE), "action"), ["appended"]);
}
