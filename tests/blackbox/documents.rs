//! `get_document` and `list_topics`, and the links and tags of a vault.

use foundation::access::{Access, Caller, Scope};
use foundation::config::Settings;
use foundation::paths::DocPath;
use foundation::refusal::{Kind, Refusal};
use index::Index;
use index::documents::Documents;
use serde_json::json;

use crate::harness::{Home, assert_contains, strings, wait_until};

fn header<'a>(document: &'a str, key: &str) -> Option<&'a str> {
    document.split("\n\n").next()?.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(": "))
}

#[test]
fn a_document_is_found_by_path_name_title_alias_or_wikilink() {
    let home = Home::with(&[(
        "clients/acme/Fiche.md",
        "---\naliases: [ACME sheet]\n---\n# Société Acme\n## Prix\n12\n## Fin\nend",
    )]);
    let daemon = home.serve();
    for name in [
        "clients/acme/Fiche.md",
        "./clients/acme/fiche",
        "acme/fiche.md",
        "FICHE.MD",
        "fiche",
        "societe ACME",
        "acme sheet",
        "[[Fiche|x]]",
    ] {
        assert_eq!(header(&daemon.document(name), "path"), Some("clients/acme/Fiche.md"), "{name}");
    }
    assert!(daemon.document("[[Fiche#Prix|the price]]").ends_with("\n\n## Prix\n12\n"));
    for name in ["../config.toml", "/etc/passwd", "clients/../../config.toml"] {
        assert_contains(&daemon.refusal("get_document", json!({"name": name})), "no document");
    }
}

#[test]
fn an_ambiguous_name_lists_the_candidates_and_a_miss_suggests_near_names() {
    let home = Home::with(&[("a/budget.md", ""), ("b/budget.md", ""), ("roadmap.md", "## Dates\n## Dates")]);
    let daemon = home.serve();
    assert_contains(&daemon.refusal("get_document", json!({"name": "budget"})), r#"["a/budget.md", "b/budget.md"]"#);
    assert_contains(&daemon.refusal("get_document", json!({"name": "roadmpa"})), r#"near names: ["roadmap.md"]"#);
    assert_contains(&daemon.refusal("get_document", json!({"name": "roadmap", "section": "Costs"})), "Dates");
    assert_contains(&daemon.refusal("get_document", json!({"name": "roadmap", "section": "Dates"})), "ambiguous");
    daemon.attempt("get_document", json!({"name": "roadmap", "section": "Dates (2)"})).unwrap();
}

#[test]
fn a_name_may_hold_a_hash_before_the_one_of_its_heading() {
    let home = Home::with(&[("Issue.md", ""), ("Issue #12.md", "## Cause\nheat")]);
    assert!(home.serve().document("[[Issue #12#Cause]]").ends_with("heat"));
}

#[test]
fn the_pages_of_a_long_document_add_up_to_it() {
    let text: String = (0..9000).map(|number| format!("ligne numéro {number}\n")).collect();
    let home = Home::with(&[("long.md", &text)]);
    let daemon = home.serve();
    let (mut read, mut offset) = (String::new(), Some(0));
    while let Some(at) = offset {
        let page = daemon.attempt("get_document", json!({"name": "long", "offset": at})).unwrap();
        read += page.split_once("\n\n").unwrap().1;
        offset = header(&page, "more").map(|more| more.split(['=', ',']).nth(1).unwrap().parse::<usize>().unwrap());
    }
    assert_eq!(read, text);
    assert_contains(&daemon.refusal("get_document", json!({"name": "long", "offset": 999_999})), "past the end");
}

#[test]
fn topics_give_folders_tags_titles_and_headings() {
    let home = Home::with(&[
        (
            "clients/acme/a.md",
            "# Acme\n#client/acme and #Urgent, not `#code`, #fff, #1a2b3c, #12, http://x.org/#frag or a#b\n## Prix\n```\n#fenced\n```",
        ),
        ("journal.md", "title:: Day one\ntags:: [[deep work]], urgent\n\n- #[[two words]] #café"),
    ]);
    let daemon = home.serve();
    let topics = daemon.call("list_topics", json!({}));
    assert_eq!(strings(&topics["folders"], "name"), ["clients", "clients/acme"]);
    assert_eq!(strings(&topics["tags"], "name"), ["café", "client/acme", "deep work", "two words", "urgent"]);
    assert_eq!(topics["tags"][4]["documents"], 2);
    assert_eq!(topics["documents"][0], json!({"path": "clients/acme/a.md", "title": "Acme", "headings": ["Prix"]}));
    assert_eq!(topics["documents"][1]["title"], "Day one");
    for filter in [json!({"tag": "client"}), json!({"folder": "clients"})] {
        assert_eq!(strings(&daemon.call("list_topics", filter)["documents"], "path"), ["clients/acme/a.md"]);
    }
}

#[test]
fn links_resolve_as_in_obsidian_and_follow_their_target() {
    let source = "[[plan#Dates|the plan]] ![[Embedded]] [rel](../shared/two%20words.md) [[later]] [web](https://example.org/plan.md) `[[code]]`";
    let home = Home::with(&[
        ("a/source.md", source),
        ("a/plan.md", ""),
        ("b/plan.md", ""),
        ("x/embedded.md", ""),
        ("shared/two words.md", ""),
        ("code.md", ""),
    ]);
    let daemon = home.serve();
    assert_eq!(header(&daemon.document("source"), "links"), Some("a/plan.md, shared/two words.md, x/embedded.md"));
    assert_eq!(header(&daemon.document("a/plan"), "backlinks"), Some("a/source.md"));
    assert_eq!(header(&daemon.document("b/plan"), "backlinks"), None);

    std::fs::rename(home.corpus.join("a/plan.md"), home.corpus.join("x/Later.md")).unwrap();
    wait_until("the rename", || daemon.paths().contains(&"x/Later.md".into()) && daemon.paths().len() == 6);
    for name in ["later", "b/plan"] {
        assert_eq!(header(&daemon.document(name), "backlinks"), Some("a/source.md"), "{name}");
    }
}

#[test]
fn a_sync_conflict_copy_is_indexed_and_listed() {
    let copy = "plan.sync-conflict-20261201-101500-ABCDEFG.md";
    let home = Home::with(&[(copy, "diverged")]);
    let daemon = home.serve();
    assert_eq!(daemon.find("diverged"), [copy]);
    assert_contains(&daemon.problem(copy).unwrap(), "conflict");
}

#[test]
fn converted_documents_are_searched_and_read_like_notes() {
    let home = Home::with(&[
        (
            "page.html",
            "<title>Saved page</title><nav>menu</nav><h2>Offer</h2><p>walrus tusks</p><script>hidden()</script>",
        ),
        ("prices.csv", "item;price\nnarwhal;12,5\n"),
        ("Contrat signé.pdf", "%PDF-1.7 cut short"),
    ]);
    let daemon = home.serve();
    let hit = daemon.search("walrus")["results"][0].take();
    assert_eq!((&hit["title"], &hit["heading"]), (&json!("Saved page"), &json!("Offer")));
    assert_eq!(daemon.find("hidden menu"), [""; 0]);
    assert_contains(&daemon.document("prices"), "| narwhal | 12,5 |");
    assert_eq!(daemon.find("contrat"), ["Contrat signé.pdf"]);
    assert!(daemon.problem("Contrat signé.pdf").is_some());
    home.write("prices.csv", "item;price\nbeluga;3\n");
    daemon.wait_to_find("beluga", &["prices.csv"]);
    assert_eq!(daemon.get("/healthz").status, 200);
}

#[test]
fn hundreds_of_links_to_one_name_each_lead_to_the_nearest_of_hundreds_of_namesakes() {
    let home = Home::with(&[("home/index.md", "shallowest"), ("loose/source.md", "[[index]]")]);
    for number in 0..500 {
        home.write(&format!("topics/{number}/index.md"), "");
        home.write(&format!("topics/{number}/deep/source.md"), "[[index]]");
    }
    let daemon = home.serve();
    for number in [0, 77, 499] {
        let document = daemon.document(&format!("topics/{number}/index.md"));
        assert_eq!(header(&document, "backlinks"), Some(format!("topics/{number}/deep/source.md").as_str()));
    }
    assert_eq!(header(&daemon.document("home/index.md"), "backlinks"), Some("loose/source.md"));
}

#[test]
fn properties_are_read_as_they_are_written() {
    let home = Home::with(&[
        (
            "a.md",
            "---\nempty:\ncommit: 12e45678\nn: {v: 1.10}\ntitle: 2024.10\ntags: [no, 007]\naliases: [\"Dupont, Jean\"]\n---\n",
        ),
        ("b.md", "---\ntitle: No\naliases: one, two\n---\n"),
        ("Why%3F.md", "icon::\ntags:: [[a b]] [[c]], [[Apr 1st, 2021]] #[[d e]]\nalias:: three, [[four, five]]\n"),
    ]);
    let daemon = home.serve();
    let topics = daemon.call("list_topics", json!({}));
    assert_eq!(strings(&topics["documents"], "title"), ["Why?", "2024.10", "No"]);
    assert_eq!(strings(&topics["tags"], "name"), ["007", "a b", "apr 1st, 2021", "c", "d e", "no"]);
    for (alias, path) in
        [("Dupont, Jean", "a.md"), ("two", "b.md"), ("three", "Why%3F.md"), ("four, five", "Why%3F.md")]
    {
        assert_eq!(header(&daemon.document(alias), "path"), Some(path));
    }
    daemon.refusal("get_document", json!({"name": "Jean"}));
    let found = daemon.call("search_knowledge", json!({"properties": {"n.v": "1.10", "commit": "12e45678"}}));
    assert_eq!(strings(&found["results"], "path"), ["a.md"]);
}

#[test]
fn a_rank_picks_among_repeated_headings_unless_a_heading_is_spelt_so() {
    let home = Home::with(&[("a.md", "## Notes\na\n## Notes\nb\n## Notes 2\nc\n##\u{202f}Notes (1)\nd\n")]);
    let daemon = home.serve();
    for (section, end) in [("Notes (2)", "b\n"), ("Notes 2", "c\n"), ("Notes (1)", "d\n")] {
        assert!(daemon.attempt("get_document", json!({"name": "a", "section": section})).unwrap().ends_with(end));
    }
}

#[test]
fn topics_are_paged_through_a_stray_folder_called_tilde() {
    let home = Home::new();
    (0..300).for_each(|number| home.write(&format!("~/{number}.md"), format!("# {}", "long title ".repeat(9))));
    let daemon = home.serve();
    let first = daemon.call("list_topics", json!({}));
    let second = daemon.call("list_topics", json!({"cursor": first["next_cursor"].as_str().unwrap()}));
    assert!(second["documents"][0]["path"].as_str() > first["next_cursor"].as_str());
}

/// In this process, where nothing watches the folder.
fn unwatched_index(home: &Home) -> Index {
    let mut settings = Settings::load(Some(&home.path().join("config.toml")), Some(home.path())).unwrap();
    settings.config.corpus = Some(home.corpus.clone());
    settings.config.semantic.enabled = false;
    let index = Index::open(&settings).unwrap();
    index.settle().unwrap();
    index
}

#[test]
fn a_file_deleted_before_the_index_notices_is_not_found() {
    let home = Home::with(&[("a.md", "words")]);
    let (index, access) = (unwatched_index(&home), Access::operator());
    let documents = Documents::open(&index, &access).unwrap();
    std::fs::remove_file(home.corpus.join("a.md")).unwrap();
    let error = documents.content(documents.resolve("a.md").unwrap().0).err().unwrap();
    assert_eq!(error.downcast_ref::<Refusal>().unwrap().kind, Kind::NotFound);
}

#[test]
fn an_entry_from_a_wider_view_gives_nothing() {
    let home = Home::with(&[("a.md", "words")]);
    let (index, operator) = (unwatched_index(&home), Access::operator());
    let folders = Some(vec![DocPath::parse("acme").unwrap()]);
    let limited = Access::granted(
        Caller::Key(1),
        foundation::access::Person { id: operator.user, email: None },
        "limited".into(),
        Scope::Read,
        folders,
    );
    let (whole, part) = (Documents::open(&index, &operator).unwrap(), Documents::open(&index, &limited).unwrap());
    let (entry, _) = whole.resolve("a.md").unwrap();
    assert!(whole.content(entry).is_ok() && part.content(entry).is_err());
    assert_eq!(
        [whole.view.chunks_of(&[entry]), part.view.chunks_of(&[entry])].map(|set| set.contains(entry.id)),
        [true, false]
    );
}

#[test]
fn a_refused_section_is_a_read_since_it_shows_the_headings() {
    let home = Home::with(&[("plan.md", "# Merger\nwords")]);
    let daemon = home.serve();
    assert_contains(&daemon.refusal("get_document", json!({"name": "plan.md", "section": "Nope"})), "Merger");
    assert_contains(&home.run(&["activity"]), "plan.md");
}
