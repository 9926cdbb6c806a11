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
    fs::remove_dir_all(home.corpus.join("clients/acme")).unwrap();
    for typed in ["acme", "clients/Acme", "clients/acmee"] {
        assert_contains(&home.fail(&["forget", typed]), "near names: clients/acme");
    }
    assert_contains(&forget(&home, "clients/acme"), "Erased 1 revisions, 2 events");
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

    assert_contains(&forget(&home, "clients/third"), "former name clients/zorblax");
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
