//! `alexandria forget`.

use std::fs;

use serde_json::json;

use crate::harness::{Daemon, Home, assert_contains, between, said, strings, wait_until};

const NOTE: &str = "memory/a.md";

fn serve(home: &Home) -> Daemon {
    home.configure("[notes]\nwritable = [\"\"]");
    home.serve()
}

fn forget(home: &Home, path: &str) -> String {
    said(&mut home.command(&["forget", path]), true)
}

/// Renames a file or folder by hand, and waits until the index has followed.
fn rename(home: &Home, daemon: &Daemon, from: &str, to: &str) {
    fs::rename(home.corpus.join(from), home.corpus.join(to)).unwrap();
    // Not `list_topics`, which would put both names on the record.
    let index = rusqlite::Connection::open(home.data.join("knowledge.db")).unwrap();
    let is_indexed = |path: &str| {
        let sql = "SELECT 1 FROM documents WHERE path = ?1 OR path LIKE ?1 || '/%'";
        index.prepare(sql).unwrap().exists([path]).unwrap()
    };
    wait_until("the rename", || is_indexed(to) && !is_indexed(from));
    daemon.settle();
}

fn remove(home: &Home, folder: &str) {
    fs::remove_dir_all(home.corpus.join(folder)).unwrap();
}

fn delete(daemon: &Daemon, path: &str) {
    daemon.call("delete_note", json!({"path": path}));
}

fn move_note(daemon: &Daemon, path: &str, to: &str) {
    daemon.call("move_note", json!({"path": path, "to": to}));
}

#[test]
fn forgetting_leaves_no_trace_in_the_data_folder() {
    let home = Home::with(&[("clients/zorblax/a.md", "# Zorblax\nquixotic merger"), ("~/a.md", "ordinary")]);
    home.configure("[notes]\nwritable = [\"clients\"]");
    let daemon = home.serve();
    // A stray folder called `~` must not make the record of activity unreadable.
    daemon.search("ordinary");
    daemon.search("quixotic");
    daemon.search("zorblax unheardof -merger");
    daemon.call("write_note", json!({"path": "clients/zorblax/memory/m.md", "content": "quixotic terms"}));
    daemon.call("write_note", json!({"path": NOTE, "content": "unrelated"}));
    daemon.stop();
    fs::remove_dir_all(home.data.join("snapshots")).unwrap();
    let daemon = home.serve();
    wait_until("a snapshot", || !library::state::snapshots(&home.data).is_empty());

    assert_contains(&home.fail(&["forget", "clients/zorblax"]), "still indexed");
    fs::remove_dir_all(home.corpus.join("clients/zorblax")).unwrap();
    assert!(home.data_holds("quixotic"));
    let output = home.command(&["forget", "clients/zorblax"]).output().unwrap();
    assert_contains(&String::from_utf8_lossy(&output.stderr), "Backups made earlier still hold it");
    for trace in ["quixot", "orblax", "unheardof"] {
        assert!(!home.data_holds(trace), "{trace}");
    }
    assert_eq!((daemon.find("ordinary").len(), strings(&daemon.history(NOTE), "action").len()), (1, 1));
}

#[test]
fn a_name_that_matches_no_record_fails_with_near_names_and_erases_nothing() {
    let home = Home::with(&[("clients/other/a.md", "quixotic")]);
    let daemon = serve(&home);
    daemon.append("clients/acme/memory/m.md", "secret");
    daemon.search("acme unheardof");
    // None of these shows that anything was ever at `acme`.
    daemon.search("acme");
    daemon.history("acme");
    let todo = daemon.call("create_todo", json!({"title": "Invoice Acme"}));
    daemon.call("delete_todo", json!({"todoId": todo["id"]}));
    fs::remove_dir_all(home.corpus.join("clients/acme")).unwrap();
    for typed in ["acme", "clients/Acme", "clients/acmee"] {
        assert_contains(&home.fail(&["forget", typed]), "near names: clients/acme");
    }
    assert_contains(
        &forget(&home, "clients/acme"),
        "Erased 1 revisions, 4 events, 0 moves, 0 todos' links and 1 todos",
    );
    assert_eq!(daemon.history("clients/acme/memory/m.md"), json!([]));

    // One that was only indexed has no record, and is scrubbed all the same.
    fs::remove_dir_all(home.corpus.join("clients/other")).unwrap();
    assert_contains(&home.fail(&["forget", "clients/other"]), "scrubbed");
    assert!(!home.data_holds("quixot"));
}

#[test]
fn forgetting_follows_renames_made_in_the_folder_or_by_an_agent() {
    let home = Home::with(&[("clients/zorblax/read.md", "only read")]);
    let daemon = serve(&home);
    daemon.document("read");
    for path in ["clients/zorblax/memory/kept.md", "clients/zorblax/memory/deleted.md", "inbox/filed.md"] {
        daemon.append(path, &format!("quixotic {path}"));
    }
    daemon.append("inbox/unrelated.md", "ordinary");
    for path in ["clients/zorblax/memory/deleted.md", "inbox/unrelated.md"] {
        daemon.call("delete_note", json!({"path": path}));
    }
    daemon.call("move_note", json!({"path": "inbox/filed.md", "to": "clients/zorblax/filed.md"}));
    fs::rename(home.corpus.join("clients/zorblax"), home.corpus.join("clients/second")).unwrap();
    wait_until("the rename", || daemon.paths().iter().all(|path| path.starts_with("clients/second")));
    daemon.stop();
    fs::rename(home.corpus.join("clients/second"), home.corpus.join("clients/third")).unwrap();
    let daemon = serve(&home);
    fs::remove_dir_all(home.corpus.join("clients/third")).unwrap();

    assert_contains(&forget(&home, "clients/third"), "called clients/zorblax");
    assert!(!home.data_holds("quixot") && !home.data_holds("orblax"));
    assert_eq!(strings(&daemon.history("inbox/unrelated.md"), "action"), ["deleted", "appended"]);
}

#[test]
fn forgetting_a_part_or_a_file_leaves_the_events_that_only_share_its_name() {
    let home = Home::with(&[("clients/kept/plan.md", "plan")]);
    let daemon = serve(&home);
    let paths = ["clients/gone/memory/a.md", "clients/gone/drafts/b.md", "clients/kept/invoices/c.md", "budget.md"];
    paths.iter().for_each(|path| drop(daemon.append(path, "x")));
    paths.iter().for_each(|path| fs::remove_file(home.corpus.join(path)).unwrap());
    let query = "memory drafts invoices budget";
    daemon.wait_to_find("x", &[]);
    daemon.search(query);
    for path in ["clients/gone/memory", "clients/gone/drafts", "clients/kept/invoices", "budget.md"] {
        forget(&home, path);
        assert_contains(&home.run(&["activity"]), query);
    }
}

#[test]
fn what_still_concerns_the_client_is_listed_with_commands_that_remove_it() {
    let home = Home::with(&[("clients/zorblax/a.md", "terms")]);
    let daemon = serve(&home);
    let limited = daemon.with_key(Some(&home.key("their-agent", &["--folder", "clients/zorblax"])));
    limited.call("create_todo", json!({"title": "quixotic errand"}));
    daemon.call("create_todo", json!({"title": "Invoice Zorblax"}));
    daemon.call("create_todo", json!({"title": "ordinary"}));
    daemon.append("memory/it's here.md", "Zorblax pays late, quixotic");
    daemon.append("memory/gone.md", "Zorblax again, quixotic");
    daemon.call("delete_note", json!({"path": "memory/gone.md"}));
    daemon.append(NOTE, "unrelated");
    daemon.document("clients/zorblax/a.md");
    fs::remove_dir_all(home.corpus.join("clients/zorblax")).unwrap();

    let report = forget(&home, "clients/zorblax");
    let listed = between(&(report.clone() + "\n\n"), "still concern it:\n", "\n\n").to_owned();
    for name in
        ["their-agent", "quixotic errand", "Invoice Zorblax", "memory/it's here.md", "history of memory/gone.md"]
    {
        assert_contains(&listed, name);
    }
    assert_eq!(listed.lines().count(), 10, "{listed}");
    for command in listed.lines().skip(1).step_by(2) {
        let script = format!("alexandria() {{ '{}' \"$@\"; }}; {command}", crate::harness::BINARY);
        said(home.program("sh").args(["-c", &script]), true);
    }
    assert!(!home.data_holds("quixot") && !home.data_holds("Zorblax"));
    assert_eq!(strings(&daemon.call("list_todos", json!({}))["todos"], "title"), ["ordinary"]);
    assert_eq!(limited.get("/status").status, 401);
}

#[test]
fn a_misfiled_document_does_not_make_two_clients_one() {
    for is_seen_at_once in [false, true] {
        let home = Home::with(&[("clients/globex/misfiled.md", "astray"), ("clients/acme/a.md", "terms")]);
        let mut daemon = serve(&home);
        daemon.append("clients/globex/memory/g.md", "only copy");
        delete(&daemon, "clients/globex/memory/g.md");
        daemon.append("clients/acme/memory/m.md", "quixotic");
        if is_seen_at_once {
            daemon.stop();
            fs::rename(home.corpus.join("clients/globex/misfiled.md"), home.corpus.join("clients/acme/misfiled.md"))
                .unwrap();
            remove(&home, "clients/globex");
            daemon = serve(&home);
        } else {
            rename(&home, &daemon, "clients/globex/misfiled.md", "clients/acme/misfiled.md");
            remove(&home, "clients/globex");
        }
        remove(&home, "clients/acme");
        assert_contains(&forget(&home, "clients/acme"), "the folder clients/globex, if it was the same client's");
        assert_eq!(strings(&daemon.history("clients/globex/memory/g.md"), "action"), ["deleted", "appended"]);
        assert!(!home.data_holds("quixot"));
    }
}

#[test]
fn what_only_passed_through_keeps_its_history() {
    let home = Home::with(&[("clients/acme/a.md", "terms")]);
    let daemon = serve(&home);
    let (in_folder, alone) = ("clients/globex/memory/g.md", "inbox/alone.md");
    daemon.append(in_folder, "of globex");
    daemon.append(alone, "quixotic");
    rename(&home, &daemon, "clients/globex", "clients/acme/globex");
    rename(&home, &daemon, "clients/acme/globex", "clients/globex");
    rename(&home, &daemon, alone, "clients/acme/alone.md");
    rename(&home, &daemon, "clients/acme/alone.md", "filed.md");
    remove(&home, "clients/acme");
    assert_contains(&forget(&home, "clients/acme"), "the note filed.md");
    assert_eq!([in_folder, alone].map(|path| strings(&daemon.history(path), "action")), [["appended"]; 2]);

    fs::remove_file(home.corpus.join("filed.md")).unwrap();
    forget(&home, "filed.md");
    assert!(!home.data_holds("quixot"));
}

#[test]
fn a_renamed_folder_is_forgotten_whole_under_any_of_its_names() {
    for typed in ["clients/acme", "clients/zeta", "clients/eta"] {
        let home = Home::new();
        let daemon = serve(&home);
        for name in ["kept", "deleted"] {
            daemon.append(&format!("clients/acme/memory/{name}.md"), &format!("quixotic {name}"));
        }
        daemon.append("clients/acme/memory/tip.md", "a general tip");
        delete(&daemon, "clients/acme/memory/deleted.md");
        move_note(&daemon, "clients/acme/memory/tip.md", "memory/tip.md");
        rename(&home, &daemon, "clients/acme", "clients/zeta");
        daemon.append("clients/zeta/memory/later.md", "quixotic later");
        rename(&home, &daemon, "clients/zeta", "clients/eta");
        daemon.append("clients/eta/memory/last.md", "quixotic last");
        remove(&home, "clients/eta");
        assert_contains(&forget(&home, typed), "the note memory/tip.md");
        assert!(!home.data_holds("quixot"), "{typed}");
    }
}

#[test]
fn a_name_that_another_client_took_is_forgotten_only_for_its_own_time() {
    for (typed, erased, kept) in [("clients/acme", "quixot", "byzantin"), ("clients/new", "byzantin", "later terms")] {
        let home = Home::new();
        let daemon = serve(&home);
        daemon.append("clients/new/memory/a.md", "quixotic");
        rename(&home, &daemon, "clients/new", "clients/acme");
        daemon.append("clients/acme/memory/b.md", "later terms");
        daemon.append("clients/new/memory/a.md", "byzantine");
        remove(&home, "clients");
        daemon.wait_to_find("terms", &[]);
        forget(&home, typed);
        let left = ["clients/new/memory/a.md", "clients/acme/memory/b.md"].map(|path| daemon.history(path).to_string());
        assert_contains(&left.concat(), kept);
        assert!(!home.data_holds(erased), "{typed}");
    }
}

#[test]
fn a_folder_that_lives_on_under_another_name_is_listed_and_left() {
    let home = Home::new();
    let daemon = serve(&home);
    daemon.append("clients/acme/memory/a.md", "first");
    rename(&home, &daemon, "clients/acme", "clients/zeta");
    daemon.append("clients/zeta/memory/b.md", "second");
    assert_contains(&forget(&home, "clients/acme"), "the folder clients/zeta");
    assert_eq!(strings(&daemon.history("clients/zeta/memory/b.md"), "action"), ["appended"]);
}

#[test]
fn other_notes_that_had_the_same_path_keep_their_history() {
    const DRAFT: &str = "memory/draft.md";
    for is_removed_by_hand in [false, true] {
        let home = Home::new();
        let daemon = serve(&home);
        for path in [DRAFT, NOTE] {
            daemon.append(path, "an earlier note");
            if is_removed_by_hand {
                fs::remove_file(home.corpus.join(path)).unwrap();
            } else {
                delete(&daemon, path);
            }
        }
        daemon.append(DRAFT, "a quixotic note");
        delete(&daemon, DRAFT);
        let deleted = daemon.history(DRAFT)[0]["id"].take();
        daemon.call("note_history", json!({"path": DRAFT, "restore": deleted}));
        move_note(&daemon, DRAFT, "clients/acme/memory/x.md");
        daemon.append(DRAFT, "and a later note, of another length");
        daemon.append("clients/acme/memory/out.md", "moved out");
        move_note(&daemon, "clients/acme/memory/out.md", NOTE);
        delete(&daemon, NOTE);
        remove(&home, "clients/acme");

        assert_contains(&forget(&home, "clients/acme"), "the history of memory/a.md");
        assert!(!home.data_holds("quixot"));
        assert_contains(&daemon.history(DRAFT).to_string(), "a later note");
        for path in [DRAFT, NOTE] {
            daemon.call("note_history", json!({"path": path, "restore": 1}));
            assert_eq!(home.read(path), "an earlier note");
        }
    }
}

#[test]
fn when_another_folder_has_the_name_leftovers_are_listed_and_kept_searches_counted() {
    let home = Home::new();
    let daemon = serve(&home);
    daemon.append("clients/acme/memory/m.md", "secret");
    daemon.call("create_todo", json!({"title": "Invoice Acme"}));
    daemon.search("\"acme lawsuit\"");
    home.write("memory/acme/rates.md", "pays 900");
    daemon.wait_to_find("pays", &["memory/acme/rates.md"]);
    remove(&home, "clients/acme");
    let report = forget(&home, "clients/acme");
    for part in ["the note memory/acme/rates.md", "Invoice Acme", "Kept 1 searches"] {
        assert_contains(&report, part);
    }
    assert_contains(&home.run(&["activity"]), "acme lawsuit");
}

#[test]
fn an_earlier_or_later_name_erases_nothing_that_only_spells_it() {
    let home = Home::new();
    let daemon = serve(&home);
    daemon.append("clients/new/memory/a.md", "quixotic terms");
    rename(&home, &daemon, "clients/new", "clients/acme");
    rename(&home, &daemon, "clients/acme", "clients/old");
    remove(&home, "clients/old");
    daemon.wait_to_find("terms", &[]);
    daemon.append("clients/globex/memory/new-laptop.md", "needed");
    for query in ["new laptop", "old printer", "acme unheardof"] {
        daemon.search(query);
    }
    let todo = daemon.call("create_todo", json!({"title": "Order a new byzantine laptop"}));
    daemon.call("delete_todo", json!({"todoId": todo["id"]}));
    assert_contains(&forget(&home, "clients/acme"), "Kept 3 searches");
    let activity = home.run(&["activity"]);
    for kept in ["new laptop", "old printer", "new-laptop.md"] {
        assert_contains(&activity, kept);
    }
    assert!(home.data_holds("byzantine") && !home.data_holds("quixot") && !home.data_holds("unheardof"));
}

#[test]
fn an_earlier_name_is_forgotten_only_since_it_was_last_emptied() {
    for is_seen_at_once in [false, true] {
        let home = Home::new();
        let mut daemon = serve(&home);
        let (removed, deleted) = ("clients/prospect/memory/g.md", "clients/prospect/memory/deleted.md");
        daemon.append(removed, "only copy");
        daemon.append(deleted, "only copy");
        delete(&daemon, deleted);
        if is_seen_at_once {
            daemon.stop();
            remove(&home, "clients/prospect");
            home.write("clients/prospect/terms.md", "terms");
            daemon = serve(&home);
        } else {
            remove(&home, "clients/prospect");
            daemon.wait_to_find("copy", &[]);
        }
        daemon.append("clients/prospect/memory/a.md", "quixotic");
        rename(&home, &daemon, "clients/prospect", "clients/acme");
        remove(&home, "clients/acme");
        assert_contains(&forget(&home, "clients/acme"), "the folder clients/prospect");
        assert_eq!([removed, deleted].map(|path| strings(&daemon.history(path), "action").len()), [1, 2]);
        assert!(!home.data_holds("quixot"));
    }
}

#[test]
fn a_later_name_is_forgotten_only_until_it_was_emptied() {
    let home = Home::new();
    let daemon = serve(&home);
    daemon.append("clients/acme/memory/a.md", "quixotic");
    rename(&home, &daemon, "clients/acme", "clients/closing");
    daemon.append("clients/closing/memory/b.md", "quixotic later");
    remove(&home, "clients/closing");
    daemon.wait_to_find("later", &[]);
    daemon.append("clients/closing/memory/g.md", "only copy");
    remove(&home, "clients/closing");
    daemon.wait_to_find("copy", &[]);
    assert_contains(&forget(&home, "clients/acme"), "the folder clients/closing");
    assert_eq!(strings(&daemon.history("clients/closing/memory/g.md"), "action"), ["appended"]);
    assert!(!home.data_holds("quixot"));
}

#[test]
fn a_note_that_was_deleted_inside_did_not_leave_with_the_next_one_at_its_path() {
    const INSIDE: &str = "clients/acme/memory/notes.md";
    for is_restored in [false, true] {
        let home = Home::new();
        let daemon = serve(&home);
        daemon.append("memory/draft.md", "quixotic");
        move_note(&daemon, "memory/draft.md", INSIDE);
        delete(&daemon, INSIDE);
        if is_restored {
            daemon.call("note_history", json!({"path": INSIDE, "restore": 1}));
        } else {
            daemon.append(INSIDE, "a general tip");
        }
        move_note(&daemon, INSIDE, "memory/tip.md");
        assert_contains(&forget(&home, "clients/acme"), "the note memory/tip.md");
        assert_eq!(daemon.history("memory/draft.md") != json!([]), is_restored);
        assert_eq!(home.data_holds("quixot"), is_restored);
    }
}

#[test]
fn what_a_todo_used_to_say_of_a_client_is_erased() {
    let home = Home::with(&[("clients/zorblax/a.md", "text")]);
    let daemon = serve(&home);
    let owner = home.owner(&daemon);
    let id = daemon.call("create_todo", json!({"title": "Call Zorblax", "description": "By noon"}))["id"].take();
    daemon.call("update_todo", json!({"todoId": id, "title": "Call them", "description": ""}));
    let earlier = || owner.page(&format!("/board/todos/{}/earlier", id.as_str().unwrap()));
    assert_contains(&earlier(), "Call Zorblax");
    fs::remove_dir_all(home.corpus.join("clients")).unwrap();
    forget(&home, "clients/zorblax");
    assert!(!earlier().contains("Zorblax") && earlier().contains("By noon"));
}

#[test]
fn what_changes_while_the_index_is_scrubbed_is_kept_and_no_search_fails() {
    let home = Home::with(&[("acme/a.md", "walrus"), ("steady.md", "steady")]);
    // So that copying the index takes long enough for several writes.
    home.write("long.md", (0..100_000).map(|number| format!("line {number}\n")).collect::<String>());
    let daemon = home.serve();
    std::fs::remove_dir_all(home.corpus.join("acme")).unwrap();
    std::thread::scope(|threads| {
        let forgetting =
            threads.spawn(|| (0..3).for_each(|_| assert_contains(&home.fail(&["forget", "acme"]), "were scrubbed")));
        for number in (0..).take_while(|_| !forgetting.is_finished()) {
            let path = format!("memory/{}.md", number % 5);
            daemon.append(&path, &format!("mark{number}"));
            assert_eq!(daemon.find(&format!("\"mark{number}\"")), [path.as_str()]);
            assert_eq!(daemon.find("steady"), ["steady.md"]);
            if number % 3 == 0 {
                daemon.call("delete_note", json!({"path": path}));
            }
        }
    });
    assert!(!home.data_holds("walrus") && !daemon.log().contains("rebuilding"), "{}", daemon.log());
    crate::changes::assert_equals_a_fresh_index(&home);
}

#[test]
fn damage_that_scrubbing_meets_has_the_index_rebuilt() {
    use std::os::unix::fs::FileExt;
    let home = Home::with(&[("acme/a.md", "walrus"), ("steady.md", "steady")]);
    home.serve().stop();
    let file = home.data.join("knowledge.db");
    let database = index::connect(&file).unwrap();
    assert!(foundation::sqlite::empty_log(&database).unwrap());
    let place = "SELECT (rootpage - 1) * page_size FROM sqlite_master, pragma_page_size WHERE name = 'chunks'";
    let place: u32 = database.query_row(place, [], |row| row.get(0)).unwrap();
    drop(database);
    fs::File::options().write(true).open(&file).unwrap().write_all_at(&[0xff; 200], place.into()).unwrap();
    let daemon = home.serve();
    assert_contains(&home.fail(&["forget", "gone"]), "try again");
    crate::harness::wait_until("the rebuild", || daemon.log().contains("rebuilding the index"));
    daemon.settle();
    assert_contains(&home.fail(&["forget", "gone"]), "were scrubbed");
    assert_eq!(daemon.find("steady"), ["steady.md"]);
}
