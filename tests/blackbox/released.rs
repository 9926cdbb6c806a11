//! What each released format stored opens whole. The fixtures' keys, password and CA were made for this test alone.

use std::path::Path;

use serde_json::json;

use crate::harness::{Browser, Home, PASSWORD, assert_contains, copy_folder, strings};

#[test]
fn a_backup_of_format_1_opens_whole() {
    const KEPT: &str = "alx_a4ec4aaf57f9d082c1f07f9adb7d6e8f46717d74e1b7441bd932d9bd9674224c";
    const REVOKED: &str = "alx_9ec2be92f52dbc98636d8cc4bc9211a81744725b8fcc409aa9c356f43f59ff09";
    let home = Home::new();
    home.run(&["restore", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-1.backup")]);
    let daemon = home.start({
        let mut command = home.command(&["serve", "--no-semantic"]);
        command.env("ALEXANDRIA_LISTEN", "127.0.0.1:0");
        command
    });
    daemon.settle();
    let kept = daemon.with_key(Some(KEPT));
    assert_eq!(daemon.with_key(Some(REVOKED)).get("/status").status, 401);
    assert_contains(&kept.instructions(), "Format 1");
    assert!(kept.document("memory/été.md").ends_with("second"));
    assert_eq!(
        strings(&kept.call("note_history", json!({"path": "memory/été.md"}))["revisions"], "action"),
        ["edited", "created"]
    );
    let todo = kept.call("list_todos", json!({}))["todos"][0].take();
    assert_eq!(["title", "priority", "due"].map(|field| &todo[field]), ["Relancer", "high", "2027-02-01"]);
    assert_contains(&home.run(&["activity"]), "edited");
    assert_contains(&home.run(&["user", "list"]), "clients/acme");
    Browser::signed_in(&daemon, "member@example.org", PASSWORD).page("/board");
}

/// A home in which version 0.1.0 ran and was stopped cleanly. Its index is left out, since that is derived.
fn home_of_format_1() -> Home {
    let home = Home::new();
    copy_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-1-home"), home.path());
    std::fs::write(home.path().join("test-key"), OF_OWNER).unwrap();
    home
}

const OF_OWNER: &str = "alx_fd69ebc2849cc5c5f4d90456df11c95a3c350af1e3c81237103aeb5c5d6f7c17";
const OF_ACME: &str = "alx_5e8a24a2a8be9c46b0eb507dc362bf9ab9b0c7b7be58c031251d24159c16f486";
const READ_ONLY: &str = "alx_d61d4c0d3cc47e3c6f45254359284e55f853ff51ad75f77242738d8af8d5812a";
const STOLEN: &str = "alx_fe87f95572999243c9a0c74ed28dc72d0d6b7217dc70b9cf7adbeffaae2537ce";
/// Made on the Settings page by a person who was limited to `clients/acme`.
const OF_MEMBER: &str = "alx_6dfc496abc8b9a496ab14677051b53243df8d142f6b9e202f05081eb340cf932";

#[test]
fn a_data_folder_of_format_1_keeps_its_people_and_widens_no_key() {
    let home = home_of_format_1();
    let ca = std::fs::read(home.data.join("tls/ca.pem")).unwrap();
    let daemon = home.serve();
    assert_eq!(std::fs::read(home.data.join("tls/ca.pem")).unwrap(), ca);
    assert_contains(&daemon.instructions(), "Format 1");
    let with = |key| daemon.with_key(Some(key));
    assert_contains(&with(STOLEN).get("/status").body, "revoked");
    assert_eq!(daemon.find("walrus").len(), 2);
    assert_eq!(with(OF_ACME).find("walrus"), ["clients/acme/contract.md"]);
    assert_eq!(with(READ_ONLY).find("walrus"), ["clients/globex/invoice.md"]);
    assert!(!with(READ_ONLY).tool_names().contains(&"write_note".into()));

    let titles = |key| strings(&with(key).call("list_todos", json!({}))["todos"], "title");
    assert_eq!(titles(OF_OWNER), ["Send the contract", "Relancer"]);
    assert_eq!([titles(OF_ACME), titles(OF_MEMBER)], [["Send the contract"], ["Read the contract"]]);
    let todo = daemon.call("list_todos", json!({"search": "relancer"}))["todos"][0].take();
    assert_eq!(["priority", "due", "note"].map(|field| &todo[field]), ["high", "2027-02-01", "memory/plan.md"]);
    assert_contains(&home.run(&["activity", "--misses"]), "narwhal");

    let brief = daemon.send("POST", "/brief", &[], r#"{"project": "acme"}"#).body;
    assert!(brief.contains("call.md (saved") && brief.matches("not quoted").count() == 1, "{brief}");

    let member = Browser::signed_in(&daemon, "member@example.org", PASSWORD);
    assert_eq!(member.get("/read/clients/globex/invoice.md").status, 404);
    let owner = Browser::signed_in(&daemon, "owner@example.org", PASSWORD);
    assert_eq!(owner.post("/settings/people/access", &[("email", "member@example.org")]).status, 200);
    assert_eq!(member.get("/read/clients/globex/invoice.md").status, 200);
    assert_eq!(with(OF_MEMBER).find("walrus"), ["clients/acme/contract.md"]);
}

#[test]
fn a_data_folder_of_format_1_keeps_every_revision() {
    let home = home_of_format_1();
    let daemon = home.serve();
    let revisions = |path: &str| daemon.call("note_history", json!({"path": path}))["revisions"].take();
    assert_eq!(strings(&revisions("memory/journal.md"), "action"), ["edited", "appended", "appended", "created"]);
    assert_eq!(strings(&revisions("memory/journal.md"), "key"), ["laptop"; 4]);
    assert_eq!(strings(&revisions("memory/draft.md"), "action"), ["moved away", "created"]);
    assert_eq!(strings(&revisions("memory/plan.md"), "other_path"), ["memory/draft.md"]);
    assert_eq!(strings(&revisions("memory/gone.md"), "action"), ["deleted", "created"]);
    assert_eq!(strings(&revisions("clients/acme/memory/call.md"), "key"), ["acme"]);

    let restore_each = |path: &str| {
        let restore = |revision: &serde_json::Value| {
            daemon.call("note_history", json!({"path": path, "restore": revision["id"]}));
            home.read(path)
        };
        revisions(path).as_array().unwrap().iter().map(restore).collect::<Vec<_>>()
    };
    let ends = ["\nMardi : thé.\n\nMercredi : cidre.\n", "\nMardi : thé.\n\nMercredi : eau.\n", "\nMardi : thé.\n", ""];
    assert_eq!(restore_each("memory/journal.md"), ends.map(|end| format!("# Journal\n\nLundi : café.\n{end}")));
    assert_eq!(restore_each("memory/gone.md"), ["A note that is deleted.\n"; 2]);
}

/// Format 1 does not record when a password was set.
#[test]
fn a_password_set_under_format_1_outlasts_a_restore() {
    let home = home_of_format_1();
    let database = rusqlite::Connection::open(home.data.join("state.db")).unwrap();
    database.execute("VACUUM INTO ?", [home.path().join("earlier.db").to_str()]).unwrap();
    drop(database);
    let earlier = rusqlite::Connection::open(home.path().join("earlier.db")).unwrap();
    earlier.execute("UPDATE users SET password_hash = 'an earlier one', folders = NULL", []).unwrap();
    home.run(&["restore", "earlier.db"]);
    let daemon = home.serve();
    let member = Browser::signed_in(&daemon, "member@example.org", PASSWORD);
    assert_eq!(member.get("/read/clients/globex/invoice.md").status, 404);
}
