//! What each released format stored opens whole. The fixtures' keys, password and CA were made for this test alone.

use serde_json::json;

use crate::harness::{Browser, Home, PASSWORD, assert_contains, strings};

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
