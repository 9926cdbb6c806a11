//! Notes as Obsidian, Logseq and Bear write them.

use serde_json::json;

use crate::harness::{Home, assert_contains};

fn header(text: &str, key: &str) -> String {
    text.lines().find_map(|line| line.strip_prefix(&format!("{key}: "))).unwrap_or_default().to_owned()
}

#[test]
fn only_a_heading_that_opens_a_note_is_its_title() {
    let notes = [
        ("Groupe.md", "Un groupe est un ensemble.\n\n# Propriétés\n", "Groupe"),
        ("Dune.md", "Lu en mai.\ntitle:: Autre\n", "Dune"),
        ("Plan.md", "---\nexcalidraw-plugin: parsed\n---\n# Text Elements\n", "Plan"),
        ("a.md", "#projet\n![](banner.png)\n\n# Vrai titre\n", "Vrai titre"),
        ("b.md", "---\ntitle: Point: budget\n---\n", "Point: budget"),
    ];
    let home = Home::with(&notes.map(|(path, text, _)| (path, text)));
    let daemon = home.serve();
    for (path, _, title) in notes {
        assert_eq!(header(&daemon.attempt("get_document", json!({"name": path})).unwrap(), "title"), title);
    }
}

#[test]
fn phrases_and_properties_are_found_as_they_read() {
    let home = Home::with(&[
        ("a.md", "---\nup: [[Target]]\ncreated: 2026-01-05T09:00\n---\n# A\nstatus:: read\ndone_at:: monday\n"),
        ("b.md", "Un caf&eacute; [très](https://example.org/x) **se**rré et [[x|bien chaud]] ici."),
    ]);
    let daemon = home.serve();
    assert_eq!(daemon.find("\"un café très serré et bien chaud ici\""), ["b.md"]);
    for (key, value) in
        [("up", "[[Target]]"), ("up", "Target"), ("created", "2026-01-05"), ("status", "read"), ("done-at", "monday")]
    {
        assert_eq!(daemon.find_with(json!({"properties": {key: value}})), ["a.md"], "{key}");
    }
}

#[test]
fn links_lead_where_the_app_would_take_them() {
    let home = Home::with(&[
        ("g/pages/source.md", "tags:: topic\n\n- #other on [[Mar 1st, 2026]]\n"),
        ("g/pages/topic.md", "- t"),
        ("g/pages/other.md", "- o"),
        ("g/journals/2026_03_01.md", "- j"),
        ("vault/.obsidian/app.json", "{}"),
        ("vault/deep/from.md", "[[p/Note]]"),
        ("vault/deep/p/Note.md", "near"),
        ("vault/p/Note.md", "meant"),
        ("p/Note.md", "outside"),
    ]);
    let daemon = home.serve();
    let read = |name: &str| daemon.attempt("get_document", json!({"name": name})).unwrap();
    for page in ["g/pages/topic.md", "g/pages/other.md", "g/journals/2026_03_01.md"] {
        assert_eq!(header(&read(page), "backlinks"), "g/pages/source.md", "{page}");
    }
    assert_eq!(header(&read("vault/deep/from.md"), "links"), "vault/p/Note.md");
}

#[test]
fn an_html_image_follows_its_note() {
    let home = Home::with(&[("memory/a.md", "See <img src=\"img/a.png\" width=9>."), ("memory/img/a.png", "")]);
    home.serve().call("move_note", json!({"path": "memory/a.md", "to": "memory/sub/a.md"}));
    assert_contains(&home.read("memory/sub/a.md"), "<img src=\"../img/a.png\" width=9>");
}
