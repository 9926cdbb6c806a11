//! What keeps an agent's memory tidy.

use serde_json::{Value, json};

use crate::harness::{Home, assert_contains, strings};

#[test]
fn a_write_that_repeats_a_line_or_an_open_todo_succeeds_and_names_it() {
    let line = "- Utiliser pnpm, jamais npm, pour les projets Node";
    let home = Home::with(&[("memory/tools.md", &format!("# Outils\n\n{line}\n- Tabs in Makefiles\n"))]);
    let daemon = home.serve();
    let repeated = json!([{"path": "memory/tools.md", "text": line}]);
    let reply = daemon.append("memory/profile.md", "Pour un projet Node : utiliser pnpm et jamais npm.");
    assert_eq!((&reply["repeats"], home.read("memory/profile.md").contains("pnpm")), (&repeated, true));
    assert_eq!(daemon.append("memory/profile.md", "# Outils\nUtiliser uv pour Python")["repeats"], Value::Null);
    let edit = json!({"path": "memory/tools.md", "old": "Tabs in Makefiles", "new": "Tabs in all Makefiles"});
    assert_eq!(daemon.call("edit_note", edit)["repeats"], Value::Null);
    let acme = daemon.with_key(Some(&home.key("acme", &["--folder", "acme"])));
    assert_eq!(acme.append("acme/memory/a.md", line)["repeats"], Value::Null);

    let first = daemon.call("create_todo", json!({"title": "Send the invoice to Globex"}));
    let again = daemon.call("create_todo", json!({"title": "send Globex invoice", "status": "done"}));
    assert_eq!(again["repeats"], json!([{"todo": first["id"], "title": first["title"]}]));
    assert_eq!(daemon.append("memory/next.md", "- [ ] Send the Globex invoice")["repeats"], again["repeats"]);
    assert_eq!(daemon.call("create_todo", json!({"title": "Send the invoice to Initech"}))["repeats"], Value::Null);
}

#[test]
fn appending_creates_a_missing_section_and_a_refusal_says_how_to_open_a_folder() {
    let home = Home::with(&[("clients/acme/a.md", "walrus")]);
    let daemon = home.serve();
    for (section, content) in [("Décisions", "- one"), ("Contacts", "- two"), ("decisions", "- three")] {
        daemon.call(
            "write_note",
            json!({"path": "memory/a.md", "mode": "append", "section": section, "content": content}),
        );
    }
    assert_eq!(home.read("memory/a.md"), "## Décisions\n\n- one\n- three\n\n## Contacts\n\n- two\n");
    let refusal = daemon.refusal("edit_note", json!({"path": "clients/acme/a.md", "old": "walrus", "new": "seal"}));
    assert_contains(&refusal, "adding \"clients/acme\" to `writable` under `[notes]`");
}

#[test]
fn todos_are_filtered_by_due_date_and_found_by_their_note() {
    let home = Home::with(&[("clients/acme/a.md", "# Kickoff\nThe walrus is late."), ("guides/a.md", "")]);
    let daemon = home.serve();
    daemon.call("create_todo", json!({"title": "march", "due": "2027-03-31", "note": "clients/acme/a.md"}));
    daemon.call("create_todo", json!({"title": "april", "due": "2027-04-01"}));
    daemon.call("create_todo", json!({"title": "some day"}));
    let titles = |arguments| strings(&daemon.call("list_todos", arguments)["todos"], "title");
    assert_eq!(titles(json!({"due_before": "2027-03"})), ["march"]);
    assert_eq!(titles(json!({"due_after": "2027-04-01", "due_before": ""})), ["april"]);
    assert_contains(&daemon.refusal("list_todos", json!({"due_before": "soon"})), "is not a date");
    for search in ["ACME", "kickoff", "walrus"] {
        assert_eq!(titles(json!({"search": search})), ["march"]);
    }
}
