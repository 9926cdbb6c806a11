//! What revisions keep, and how much room they take.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::harness::{Home, assert_contains, strings};

const NOTE: &str = "memory/a.md";

#[test]
fn appends_take_room_in_proportion_and_each_can_be_restored() {
    let home = Home::new();
    let daemon = home.serve();
    let mut texts = Vec::new();
    for number in 0..300 {
        daemon.append(NOTE, &format!("- {number:0197}"));
        texts.push(home.read(NOTE));
    }
    let (mut ids, mut before) = (Vec::new(), Value::Null);
    while ids.is_empty() || !before.is_null() {
        let mut page = daemon.call("note_history", json!({"path": NOTE, "before": before}));
        ids.extend(page["revisions"].as_array().unwrap().iter().map(|revision| revision["id"].as_u64().unwrap()));
        before = page["next_before"].take();
    }
    assert_eq!(ids, (1..=300).rev().collect::<Vec<_>>());
    for id in [1, 299, 150] {
        daemon.call("note_history", json!({"path": NOTE, "restore": id}));
        assert_eq!(home.read(NOTE), texts[id - 1]);
    }
    daemon.stop();
    // Whole, they would take 9 MB.
    let database = rusqlite::Connection::open(home.data.join("state.db")).unwrap();
    let pages: u32 = database.pragma_query_value(None, "page_count", |row| row.get(0)).unwrap();
    assert!(pages * 4096 < 800_000, "{pages} pages");
}

#[test]
fn past_its_bound_a_keys_writes_are_refused_and_nothing_is_dropped() {
    let home = Home::new();
    home.configure("[notes]\nhistory_mib_per_key = 1");
    let daemon = home.serve();
    for name in ["a", "b", "c"] {
        daemon.append(&format!("memory/{name}.md"), &"word ".repeat(80_000));
    }
    let refusal = daemon.refusal("write_note", json!({"path": "memory/d.md", "content": "x"}));
    assert_contains(&refusal, "notes.history_mib_per_key");
    assert_eq!(strings(&daemon.history(NOTE), "action"), ["appended"]);
    daemon.with_key(Some(&home.key("other", &[]))).append("memory/d.md", "x");

    fs::remove_file(home.corpus.join(NOTE)).unwrap();
    home.run(&["forget", NOTE]);
    daemon.append("memory/d.md", "y");
}

#[test]
fn a_deleted_note_comes_back_with_its_mode_or_else_private() {
    let home = Home::new();
    let daemon = home.serve();
    let file = home.corpus.join(NOTE);
    let restored_mode = || {
        daemon.call("note_history", json!({"path": NOTE, "restore": 1}));
        file.metadata().unwrap().permissions().mode() & 0o777
    };
    daemon.append(NOTE, "secret");
    for mode in [0o600, 0o640] {
        fs::set_permissions(&file, fs::Permissions::from_mode(mode)).unwrap();
        daemon.call("delete_note", json!({"path": NOTE}));
        assert_eq!(restored_mode(), mode);
    }
    fs::remove_file(&file).unwrap();
    assert_eq!(restored_mode(), 0o600);
}

#[test]
fn old_revisions_go_and_the_later_ones_stay_readable() {
    let home = Home::new();
    let daemon = home.serve();
    (1..=30).for_each(|number| drop(daemon.append(NOTE, &format!("- {number}"))));
    daemon.stop();
    // The fifth looks old too, as after a jump of the clock, but the fourth needs it.
    let database = rusqlite::Connection::open(home.data.join("state.db")).unwrap();
    database.execute("UPDATE revisions SET displaced = 0 WHERE id IN (1, 2, 3, 5)", []).unwrap();
    drop(database);
    let daemon = home.serve();
    let oldest = || daemon.call("note_history", json!({"path": NOTE, "before": 6}))["revisions"].take();
    crate::harness::wait_until("the oldest to go", || oldest().as_array().unwrap().len() == 2);
    daemon.call("note_history", json!({"path": NOTE, "restore": 4}));
    assert_eq!(home.read(NOTE), "- 1\n- 2\n- 3\n- 4\n");
}
