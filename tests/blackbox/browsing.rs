//! Several documents at once, the overview, filters and tasks.

use serde_json::{Value, json};

use crate::harness::{Client, Home, assert_contains, strings, wait_until};

fn values<'a>(reply: &'a str, key: &str) -> Vec<&'a str> {
    reply.lines().filter_map(|line| line.strip_prefix(key)?.strip_prefix(": ")).collect()
}

fn read(client: &Client, arguments: Value) -> String {
    let reply = client.attempt("get_document", arguments).unwrap();
    assert!(reply.chars().count() <= 40_000);
    reply
}

fn passages(client: &Client, arguments: Value) -> Vec<String> {
    strings(&client.call("search_knowledge", arguments)["results"], "passage")
}

#[test]
fn several_names_come_in_one_reply_and_a_bad_one_loses_none() {
    let long = "une ligne de plus\n".repeat(5000);
    let home = Home::with(&[("long.md", &long), ("plan.md", "## A\nalpha\n## B\nbeta"), ("short.md", "gamma")]);
    let daemon = home.serve();
    let reply = read(&daemon, json!({"names": ["long", "shrot", "[[plan#B]]", "short", "short.md"]}));
    assert_eq!(values(&reply, "path"), ["long.md", "plan.md", "short.md"]);
    assert_contains(values(&reply, "error")[0], r#"near names: ["short.md"]"#);
    assert!(reply.contains("beta") && !reply.contains("alpha") && reply.ends_with("gamma\n"));
    let is_partial = values(&reply, "version").into_iter().map(|version| version.ends_with("-partial"));
    assert!(is_partial.eq([true, true, false]));
    wait_until("the record", || {
        let record = home.run(&["activity"]);
        ["long.md", "plan.md", "short.md"].iter().all(|path| record.contains(path))
    });
    assert_contains(&daemon.refusal("get_document", json!({"names": ["x", "y"]})), "no document");
    assert_contains(&daemon.refusal("get_document", json!({"names": []})), "empty");
}

#[test]
fn a_folder_is_read_newest_first_with_its_sheet_and_in_pages() {
    let home = Home::with(&[
        ("clients/acme/fiche.md", "Le contact est au siège."),
        ("clients/acme/journal.md", "## 2026-01-05\nun\n## 2026-05-02\ndeux"),
        ("acme.md", "namesake"),
    ]);
    for day in 1..=28 {
        home.write(&format!("clients/acme/cr/2026-02-{day:02}.md"), "Rien de neuf ce jour.\n".repeat(150));
    }
    let daemon = home.serve();
    assert!(daemon.document("acme").ends_with("namesake"));
    let first = daemon.document("ACME/");
    assert_eq!(first, daemon.document("clients/acme"));
    assert_eq!(values(&first, "date")[..3], ["2026-05-02", "2026-02-28", "2026-02-27"]);
    assert_eq!(values(&first, "path").last(), Some(&"clients/acme/fiche.md"));
    assert_contains(values(&first, "left out")[0], "clients/acme/cr/2026-02-01.md");

    let (mut paths, mut offset) = (Vec::new(), Some(0));
    while let Some(at) = offset {
        let page = read(&daemon, json!({"name": "acme/", "offset": at}));
        paths.extend(values(&page, "path").into_iter().map(String::from));
        let more = values(&page, "more").into_iter().find_map(|more| more.strip_prefix("call again with offset="));
        offset = more.map(|more| more.split(',').next().unwrap().parse::<usize>().unwrap());
    }
    paths.sort();
    assert_eq!(paths, daemon.paths()[1..]);
    assert_contains(&daemon.refusal("get_document", json!({"name": "acmee/"})), r#"near folders: ["clients/acme"]"#);
}

#[test]
fn the_overview_is_short_and_its_cursor_reaches_every_document() {
    let home = Home::new();
    for number in 0..400 {
        let text = format!("# Une \"note\" {number}\n#sujet{number}\n## Premier titre\ntexte");
        home.write(&format!("dossier {}/\"{number}\"/note.md", number % 7), text);
    }
    let daemon = home.serve();
    let overview = daemon.attempt("list_topics", json!({})).unwrap();
    assert!(overview.len() <= 6000, "{}", overview.len());
    assert!((0..7).all(|number| overview.contains(&format!(r#""name":"dossier {number}""#))));
    assert_eq!(daemon.paths().len(), 400);
}

#[test]
fn an_overview_with_no_room_for_a_document_still_leads_to_it() {
    let path = format!("{}note.md", format!("{}/", "\u{1}".repeat(200)).repeat(3));
    let home = Home::with(&[(&path, "")]);
    let daemon = home.serve();
    assert!(daemon.attempt("list_topics", json!({})).unwrap().len() <= 6000);
    assert_eq!(daemon.paths(), [path]);
}

#[test]
fn a_filter_that_passes_nothing_suggests_what_the_caller_has() {
    let home = Home::with(&[
        ("clients/acme/a.md", "---\nstatus: active\ntags: [urgent]\n---\n"),
        ("clients/acne/b.md", "---\nstatus: archived\nstatue: x\ntags: [urgence]\n---\n"),
    ]);
    let key = home.key("acme", &["--folder", "clients/acme"]);
    let daemon = home.serve();
    let limited = daemon.with_key(Some(&key));
    let note = |tool, arguments| limited.call(tool, arguments)["note"].as_str().unwrap().to_owned();
    assert_contains(&note("list_topics", json!({"folder": "acme"})), r#"(near folders: "clients/acme")"#);
    assert_contains(&note("list_topics", json!({"tag": "urgen"})), r#"(near tags: "urgent")"#);
    for (properties, wanted) in [
        (json!({"statut": "active"}), r#"(near properties: "status")"#),
        (json!({"status": "archived"}), r#"(values in use: "active")"#),
    ] {
        assert_contains(&note("search_knowledge", json!({"tasks": "open", "properties": properties})), wanted);
    }
}

#[test]
fn a_filter_of_an_unsupported_form_is_an_error_unless_it_is_a_real_name() {
    let home = Home::with(&[("what?/a.md", "---\nsize: \">9\"\nn: 3\ntags: [a, b, \"c d\"]\n---\ntext")]);
    let daemon = home.serve();
    for value in [json!({"gte": 3}), json!(null), json!([]), json!([[3]]), json!(">3"), json!("1..5")] {
        assert_contains(&daemon.refusal("search_knowledge", json!({"properties": {"n": value}})), "not supported");
    }
    for filter in [json!({"folder": "what*"}), json!({"tag": "a,b"}), json!({"tag": "a b"}), json!({"tag": "#a #x"})] {
        for tool in ["search_knowledge", "list_topics"] {
            assert_contains(&daemon.refusal(tool, filter.clone()), "not supported");
        }
    }
    let real = json!({"folder": "what?", "tag": "c d", "properties": {"size": ">9", "n": [2, 3]}});
    assert_eq!(daemon.find_with(real), ["what?/a.md"]);
}

#[test]
fn tasks_are_listed_newest_first_with_their_place() {
    let code = format!("~~~\n{}~~~\n- [ ] after code", "- [ ] sample\n\n".repeat(600));
    let home = Home::with(&[
        ("code.md", &code),
        (
            "acme/2026-03-12.md",
            "# Point\n## Suite\n- [ ] Relancer Élodie\n  * [x] devis\n> 1. [ ] cité\n- [x](a)\n- [ ]",
        ),
        ("journals/2026_04_01.md", "- TODO call\n\t- DOING write\n- DONE pay\n- ```\n  - TODO no\n  ```\nTODO prose"),
    ]);
    let daemon = home.serve();
    let open = daemon.call("search_knowledge", json!({"tasks": "open"}));
    let all = ["- TODO call", "- DOING write", "- [ ] Relancer Élodie", "> 1. [ ] cité", "- [ ] after code"];
    assert_eq!(strings(&open["results"], "passage"), all);
    let third = &open["results"][2];
    assert_eq!(
        json!([open["total"], third["path"], third["title"], third["heading"], third["lines"], third["date"]]),
        json!([5, "acme/2026-03-12.md", "Point", "Point > Suite", [3, 3], "2026-03-12"])
    );
    assert_eq!(passages(&daemon, json!({"tasks": "done"})), ["- DONE pay", "* [x] devis"]);
    assert_eq!(passages(&daemon, json!({"tasks": "open", "query": "ACME elodie"})), all[2..3]);
    assert_contains(&daemon.refusal("search_knowledge", json!({"tasks": "open", "query": "acme -elodie"})), "exclude");
    assert_eq!(passages(&daemon, json!({"tasks": "open", "folder": "journals"})), all[..2]);

    for (after, before, wanted) in [
        ("2026-03-12", "2026-03-12", &all[2..4]),
        ("2026-03", "2026-03", &all[2..4]),
        ("mars 2026", "March 2026", &all[2..4]),
        ("2026-03-13", "T2 2026", &all[..2]),
        ("", "2025", &[]),
        ("7d", "", &all[4..]),
        ("3m", "today", &all[4..]),
        ("last week", "", &all[4..]),
    ] {
        assert_eq!(passages(&daemon, json!({"tasks": "open", "after": after, "before": before})), wanted, "{after}");
    }
    for (arguments, cause) in [
        (json!({"tasks": "open", "after": "2026-02-30"}), "not a date"),
        (json!({"tasks": "open", "after": "2026", "before": "2025"}), "later than"),
        (json!({"tasks": "open", "cursor": "7"}), "not a cursor"),
    ] {
        assert_contains(&daemon.refusal("search_knowledge", arguments), cause);
    }
}

#[test]
fn the_pages_of_tasks_hold_each_of_the_callers_once() {
    let tasks: Vec<String> = (0..700).map(|number| format!("- [ ] \"tâche\" {number}")).collect();
    let home = Home::with(&[
        ("own/2026-01-01.md", &tasks[..400].join("\n")),
        ("own/undated.md", &tasks[400..].join("\n")),
        ("hidden/2026-02-02.md", "- [ ] secret"),
    ]);
    let key = home.key("own", &["--folder", "own"]);
    let daemon = home.serve();
    let (limited, mut listed, mut cursor) = (daemon.with_key(Some(&key)), Vec::new(), Value::Null);
    loop {
        let mut page = limited.call("search_knowledge", json!({"tasks": "open", "cursor": cursor}));
        assert!(page["total"] == 700 && page.to_string().chars().count() <= 40_000);
        listed.extend(strings(&page["results"], "passage"));
        cursor = page["next_cursor"].take();
        if cursor.is_null() {
            break;
        }
    }
    assert_eq!(listed, tasks);
    assert_eq!(passages(&limited, json!({"tasks": "open", "limit": 2})), tasks[..2]);
}

#[test]
fn a_converted_document_has_the_date_that_it_declares_unless_its_name_has_one() {
    let page = r#"<meta property="article:published_time" content="2025-06-07T08:00:00Z"><p>text</p>"#;
    let home = Home::with(&[("page.html", page), ("2026-01-02.html", page)]);
    let reply = read(&home.serve(), json!({"names": ["page", "2026-01-02"]}));
    assert_eq!(values(&reply, "date"), ["2025-06-07", "2026-01-02"]);
}
