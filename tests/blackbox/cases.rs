//! Names that differ only by case or by the encoding of accents, on any disk. `scripts/test-case` has those that need
//! a disk which is blind to case.

use std::fs;

use serde_json::json;

use crate::harness::{Home, assert_contains, strings};

#[test]
fn a_memory_folder_in_another_case_is_backed_up_and_restored() {
    let home = Home::with(&[("Memory/a.md", "walrus"), ("acme/MEMORY/b.md", "narwhal")]);
    home.serve().stop();
    home.run(&["backup", "backup.tar.gz"]);
    ["Memory", "acme"].iter().for_each(|folder| fs::remove_dir_all(home.corpus.join(folder)).unwrap());
    home.configure("corpus = \"notes\"");
    home.run(&["restore", "backup.tar.gz"]);
    assert_eq!([home.read("Memory/a.md"), home.read("acme/MEMORY/b.md")], ["walrus", "narwhal"]);
}

#[test]
fn a_note_can_be_renamed_to_another_spelling_and_keeps_both_histories() {
    for (old, new) in [("memory/plan.md", "memory/Plan.md"), ("memory/e\u{301}te\u{301}.md", "memory/été.md")] {
        let home = Home::new();
        let daemon = home.serve();
        daemon.append(old, "walrus");
        assert_eq!(daemon.call("move_note", json!({"path": old, "to": new}))["path"], new);
        assert_eq!(daemon.paths(), [new]);
        assert_eq!(strings(&daemon.history(new), "action"), ["moved here"]);
        assert_eq!(strings(&daemon.history(old), "action"), ["moved away", "appended"]);
        assert_contains(&daemon.refusal("move_note", json!({"path": new, "to": new})), "exists");
    }
}

/// A write through a link that lies outside the corpus sends no event of its own.
#[cfg(target_os = "linux")]
#[test]
fn an_event_under_another_spelling_has_the_indexed_one_looked_at() {
    let home =
        Home::with(&[("a b.md", "seal"), ("Été/deep/a.md", "walrus"), ("Été/b.md", "orca"), ("Zed.md", "beluga")]);
    home.configure("scan_interval_s = 3600");
    let daemon = home.serve();
    for (indexed, spelled, word) in [("Été/deep/a.md", "e\u{301}te\u{301}", "narwhal"), ("Zed.md", "zed.md", "dugong")]
    {
        let outside = home.path().join(word);
        fs::hard_link(home.corpus.join(indexed), &outside).unwrap();
        fs::write(outside, word).unwrap();
        fs::create_dir(home.corpus.join(spelled)).unwrap();
        daemon.wait_to_find(word, &[indexed]);
    }
}
