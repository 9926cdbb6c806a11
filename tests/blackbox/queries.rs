//! What people type.

use serde_json::json;

use crate::harness::{Home, assert_contains, strings};

#[test]
fn a_name_with_punctuation_finds_its_note_ahead_of_notes_with_its_parts() {
    let cases = [
        ("l'audit d’Élodie", "Élodie a un audit. Audit, Élodie, audit."),
        ("pre-commit", "pre commit pre commit"),
        ("a/b", "a b a b b"),
        ("nom@example.org", "nom example org, nom example org"),
        ("why?", "why why why"),
        ("C++", "C C C"),
        ("C#", "C and C"),
        (".env", "env env env"),
        ("v2.4.1", "v2 4 1 v2.4.10"),
        ("10.0.0.7:3100", "10.0.0.7 3100 10 0 0 7 3100"),
        ("--dry-run", "dry run, dry-run, dry run"),
    ];
    let home = Home::new();
    for (number, (typed, parts)) in cases.iter().enumerate() {
        home.write(
            &format!("w{number}.md"),
            format!("Some longer sentence mentions {typed} once among many other plain words."),
        );
        home.write(&format!("p{number}.md"), parts);
    }
    let daemon = home.serve();
    for (number, (typed, _)) in cases.iter().enumerate() {
        assert_eq!(daemon.find(typed)[0], format!("w{number}.md"), "{typed}");
    }
}

#[test]
fn nothing_typed_is_a_syntax_error() {
    let home = Home::with(&[("a.md", "the title is near and dear 🙂")]);
    let daemon = home.serve();
    for typed in [
        "\"dear",
        "dear *",
        "( dear",
        "NEAR",
        "AND",
        "title:",
        "🙂",
        "dear OR",
        "^dear",
        "dear\0",
        "{a}: dear",
        "NEAR(dear title)",
    ] {
        assert_eq!(daemon.find(typed), ["a.md"], "{typed:?}");
    }
    for typed in ["\"", "*", "(", "-", "\"\"", "« »", "\\"] {
        assert_eq!(daemon.find(typed), [""; 0], "{typed:?}");
    }
}

#[test]
fn an_empty_or_endless_query_and_a_bad_limit_say_what_to_send() {
    let home = Home::new();
    (0..8).for_each(|number| home.write(&format!("{number}.md"), "word"));
    let daemon = home.serve();
    for query in ["", "  \n"] {
        assert_contains(&daemon.refusal("search_knowledge", json!({"query": query})), "send words or a question");
    }
    assert_contains(&daemon.refusal("search_knowledge", json!({"query": "é".repeat(2001)})), "2000 characters");
    for limit in [0, -1, 10000] {
        assert_contains(&daemon.refusal("search_knowledge", json!({"query": "word", "limit": limit})), "limit");
    }
    assert_eq!(daemon.find_with(json!({"query": "word", "limit": "5"})).len(), 5);
    assert_contains(
        &daemon.refusal("search_knowledge", json!({"query": "word", "foldr": "x"})),
        "unknown field `foldr`",
    );
}

#[test]
fn a_whole_question_finds_the_notes_with_its_most_telling_words() {
    let home = Home::with(&[
        ("disk.md", "The backup disk is replaced every three years."),
        ("chatter.md", "What is it that we do when we do what we should? How often we do!"),
        ("other.md", "The disk is loud."),
    ]);
    assert_eq!(
        home.serve().find("How often should we swap out the backup disk, xylophonically?")[..2],
        ["disk.md", "chatter.md"]
    );
}

#[test]
fn only_stop_words_still_find_the_note() {
    let home = Home::with(&[
        ("hamlet.md", "He asks: to be, or not to be, and goes on for a while."),
        ("other.md", "Not to go, or to be to be."),
    ]);
    assert_eq!(home.serve().find("to be or not to be")[0], "hamlet.md");
}

#[test]
fn phrases_exclusions_and_prefixes_work() {
    let home = Home::with(&[
        ("a.md", "the exact phrase, une phrase exacte, the budget"),
        ("b.md", "a phrase, not exact; exacte phrase\n\n## Later\nbudget\n\n## Last\ndrafts"),
        ("c.md", "Kubernetes, déploiement"),
    ]);
    let daemon = home.serve();
    for typed in ["\"exact phrase\"", "« phrase exacte »", "“exact phrase”", "budget -draft", "budget -\"not exact\""]
    {
        assert_eq!(daemon.find(typed), ["a.md"], "{typed}");
    }
    assert_eq!(daemon.find("\"not exact\" -drafts"), [""; 0]);
    for typed in ["kube*", "deplo*", "\"kubernetes deploiement\""] {
        assert_eq!(daemon.find(typed), ["c.md"], "{typed}");
    }
    home.write("d.md", "openssl req -newkey rsa");
    daemon.wait_to_find("openssl req -newkey rsa", &["d.md"]);
    assert_eq!(daemon.find("\"exact phrases\" budget"), [""; 0]);
}

#[test]
fn each_form_of_a_word_finds_the_other_and_the_exact_one_ranks_first() {
    let pairs = [("resume", "résumé"), ("coeur", "cœur"), ("cheval", "chevaux"), ("deploy", "deploying")];
    let home = Home::new();
    for (number, (one, other)) in pairs.iter().enumerate() {
        home.write(&format!("a{number}.md"), format!("{one} with some more text to make this longer"));
        home.write(&format!("b{number}.md"), other);
    }
    let daemon = home.serve();
    for (number, (one, other)) in pairs.iter().enumerate() {
        let (a, b) = (format!("a{number}.md"), format!("b{number}.md"));
        assert_eq!(daemon.find(one), [&*a, &b]);
        assert_eq!(daemon.find(&other.to_uppercase()), [b, a]);
    }
}

#[test]
fn words_are_stemmed_by_their_documents_language() {
    let home = Home::with(&[
        ("fr.md", "Les factures sont déployées dans une archive et avec soin pour les clients."),
        ("en.md", &"The invoices are filed with care, and that is the data for the clients. ".repeat(3)),
        ("de.md", "Die Häuser stehen seit vielen Jahren leer, weil niemand dort wohnen möchte."),
        ("es.md", "Los niños estaban cantando canciones mientras sus padres preparaban la comida."),
    ]);
    let daemon = home.serve();
    for (typed, path) in
        [("deployee", "fr.md"), ("déployer", "fr.md"), ("invoicing", "en.md"), ("Haus", "de.md"), ("cantar", "es.md")]
    {
        let answer = daemon.search(typed);
        assert_eq!(strings(&answer["results"], "path"), [path], "{typed}");
        assert!(answer["corrected"].is_null() || typed == "deployee", "{answer}");
    }
    // French would cut `datas` and `data` to one stem with `dater`.
    assert_eq!(daemon.find("daterions"), [""; 0]);
}

#[test]
fn only_a_word_that_matches_nothing_is_corrected() {
    let home = Home::with(&[("k.md", "Kubernetes runs it"), ("a/form.md", "a form"), ("b/farm.md", "a farm")]);
    let daemon = home.serve();
    for typo in ["kubernets", "kuberentes", "jubernetes", "ubernetes"] {
        let answer = daemon.search(typo);
        assert_eq!((&answer["results"][0]["path"], &answer["corrected"][typo]), (&json!("k.md"), &json!("kubernetes")));
    }
    assert_eq!(daemon.find("form"), ["a/form.md"]);
    assert_eq!(daemon.find_with(json!({"query": "form", "folder": "b"})), [""; 0]);
    assert_contains(daemon.search("zzyzzx")["note"].as_str().unwrap(), "Nothing relevant");
}

#[test]
fn identifiers_and_unspaced_scripts_are_found_by_their_parts() {
    let home = Home::with(&[
        ("a.md", "set retryPolicy"),
        ("b.md", "set retry_policy"),
        ("c.md", "明日は東京に行きます"),
        ("d.md", "京都の東"),
    ]);
    let daemon = home.serve();
    assert_eq!(daemon.find("retry policy"), ["b.md", "a.md"]);
    assert_eq!(daemon.find("retryPolicy"), ["a.md", "b.md"]);
    assert_eq!(daemon.find("retry_policy"), ["b.md", "a.md"]);
    assert_eq!(daemon.find("東京"), ["c.md"]);
}

#[test]
fn a_number_is_found_with_or_without_its_thousands_set_apart() {
    let home = Home::with(&[("fr.md", "48\u{202f}000 €"), ("en.md", "€48,000"), ("plain.md", "48000")]);
    let daemon = home.serve();
    assert_eq!([daemon.find("48000").len(), daemon.find("48 000").len()], [3, 3]);
}

#[test]
fn a_notes_own_title_finds_it_first_and_near_words_beat_far_ones() {
    let home = Home::with(&[
        ("a.md", "# The plan\nNothing else."),
        ("b.md", "# Planning\nThe plan, the plan, the plan."),
        ("far.md", "cold one two three four five six seven chain"),
        ("near.md", "one two three four five six seven cold chain"),
    ]);
    let daemon = home.serve();
    assert_eq!(daemon.find("the plan"), ["a.md", "b.md"]);
    assert_eq!(daemon.find("cold chain"), ["near.md", "far.md"]);
}

#[test]
fn one_long_document_does_not_fill_the_list_and_fifty_results_fit_one_reply() {
    let home = Home::with(&[("long.md", &"## Part\nwidget widget widget\n".repeat(500))]);
    (0..60)
        .for_each(|number| home.write(&format!("{number}.md"), format!("{} widget", "filler \"text\" ".repeat(180))));
    let answer = home.serve().call("search_knowledge", json!({"query": "widget", "limit": 50}));
    let paths = strings(&answer["results"], "path");
    assert_eq!(paths.len(), 50);
    assert!(paths.iter().filter(|path| *path == "long.md").count() <= 3);
    assert!(strings(&answer["results"], "passage").iter().all(|passage| passage.contains("widget")));
}

#[test]
fn filters_apply_before_the_limit_and_alone_list_the_newest() {
    let home = Home::with(&[
        ("clients/Société/old.md", "---\ntags: [client/acme]\nstatus: Active\nyear: 2026\n---\nbudget and more words"),
        ("clients/Société/new.md", "+++\nstatus = \"done\"\ndue = 2027-03-01\n+++\nbudget and more words #client/acme"),
    ]);
    (0..30).for_each(|number| home.write(&format!("other/{number}.md"), "budget budget"));
    let old = std::fs::File::open(home.corpus.join("clients/Société/old.md")).unwrap();
    old.set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(1_600_000_000)).unwrap();
    let daemon = home.serve();
    let (new, old) = ("clients/Société/new.md", "clients/Société/old.md");
    for (filter, wanted) in [
        (json!({"folder": "clients/societe/"}), &[new, old][..]),
        (json!({"tag": "#Client"}), &[new, old]),
        (json!({"tag": "client/acme", "modified_after": "2021-01-01"}), &[new]),
        (json!({"folder": "clients", "modified_after": "7d"}), &[new]),
        (json!({"properties": {"status": "active", "year": 2026}}), &[old]),
        (json!({"properties": {"due": "2027-03-01"}}), &[new]),
        (json!({"folder": "client"}), &[]),
    ] {
        assert_eq!(daemon.find_with(filter.clone()), wanted, "{filter}");
        let mut arguments = filter.clone();
        (arguments["query"], arguments["limit"]) = ("budget".into(), 2.into());
        let mut found = daemon.find_with(arguments);
        found.sort();
        assert_eq!(found, wanted, "{filter}");
    }
    assert_contains(&daemon.refusal("search_knowledge", json!({"modified_after": "01/02/2027"})), "2027-01-31");
}

#[test]
fn pruning_the_chunks_with_only_common_words_changes_no_list() {
    let home = Home::new();
    let mut random = fastrand::Rng::with_seed(1);
    let shares = [("alpha", 0.5), ("bravo", 0.45), ("charlie", 0.03), ("delta", 0.02), ("echo", 0.000_5)];
    for number in 0..500 {
        // A title counts for every chunk, though only the first is indexed with it.
        let mut text = format!("# {}\n\n", if number % 3 == 0 { "Alpha" } else { "Log" });
        for _ in 0..20 {
            text += &format!("## Part\n\n{}", "filler ".repeat(random.usize(1..30)));
            for (word, share) in shares {
                let times = if random.f32() < share { random.usize(1..4) } else { 0 };
                text += &format!("{word} ").repeat(times);
            }
            text += "\n\n";
        }
        home.write(&format!("all/{number}.md"), text);
    }
    let daemon = home.serve();
    for query in ["charlie alpha", "alpha bravo charlie delta", "bravo echo", "echo alpha bravo", "delta alpha zulu"] {
        // With a filter, every match is scored.
        let in_full = daemon.call("search_knowledge", json!({"query": query, "folder": "all", "limit": 10}));
        assert_eq!(in_full["results"].as_array().unwrap().len(), 10);
        assert_eq!(daemon.call("search_knowledge", json!({"query": query, "limit": 10})), in_full, "{query}");
    }
}
