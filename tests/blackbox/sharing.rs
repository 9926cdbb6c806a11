//! Folders that a limited key may read, and nothing more.

use serde_json::json;

use crate::harness::{Home, Laptop, assert_contains, between};

#[test]
fn a_key_reads_a_shared_folder_and_writes_only_in_its_own() {
    let home =
        Home::with(&[("acme/a.md", "walrus"), ("guides/memory/style.md", "walrus, hush"), ("globex/a.md", "walrus")]);
    home.configure("[notes]\nwritable = [\"\"]");
    let daemon = home.serve();
    let (guide, options) = ("guides/memory/style.md", ["--folder", "acme", "--read-folder", "guides"]);
    daemon.call("edit_note", json!({"path": guide, "old": ", hush", "new": ""}));
    let laptop = Laptop::new();
    laptop.connect(&home, &[&["paired"], &options[..]].concat(), &[]);
    let config = laptop.json(".claude.json").to_string();
    let owner = home.owner(&daemon);
    let page = owner.post("/settings/keys", &[("name", "page"), ("folders", "acme"), ("read_folders", "guides")]).body;
    let of = |text: &str| format!("alx_{}", &between(text, "alx_", "\"")[..64]);
    for key in [home.key("made", &options), of(&config), of(&page)] {
        let acme = daemon.with_key(Some(&key));
        let mut found = acme.find("walrus");
        found.sort();
        assert_eq!(found, ["acme/a.md", guide]);
        for (tool, arguments) in [
            ("write_note", json!({"path": guide, "content": "x", "mode": "append"})),
            ("delete_note", json!({"path": guide})),
            ("move_note", json!({"path": guide, "to": "acme/memory/style.md"})),
            ("move_note", json!({"path": "acme/a.md", "to": "guides/a.md"})),
        ] {
            assert_contains(&acme.refusal(tool, arguments), "for reading only");
        }
        assert_eq!(acme.history(guide), json!([]));
    }
    assert_eq!(home.run(&["key", "list"]).matches("guides (read only)").count(), 3);

    for command in [&["key", "create"][..], &["pair"]] {
        assert_contains(&home.fail(&[command, &["wide", "--read-folder", "guides"]].concat()), "needs --folder");
    }
    assert_eq!(owner.post("/settings/keys", &[("name", "wide"), ("read_folders", "guides")]).status, 400);
}

#[test]
fn a_shared_folder_stays_within_its_persons_own() {
    let home = Home::with(&[("acme/a.md", "walrus"), ("guides/style.md", "walrus")]);
    let daemon = home.serve();
    home.run(&["user", "add", "marie@example.org"]);
    let options = ["--user", "marie@example.org", "--folder", "acme", "--read-folder", "guides"];
    let key = daemon.with_key(Some(&home.key("marie", &options)));
    assert_eq!(key.find("walrus").len(), 2);
    home.owner(&daemon).post("/settings/people/access", &[("email", "marie@example.org"), ("folders", "acme")]);
    assert_eq!(key.find("walrus"), ["acme/a.md"]);
    assert_contains(&home.fail(&[&["key", "create", "later"], &options[..]].concat()), "outside the folders");
}
