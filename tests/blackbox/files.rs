//! Files as people save them.

use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};
use unicode_normalization::UnicodeNormalization;

use crate::harness::{Home, assert_contains, strings};

#[test]
fn encodings_and_line_ends_give_the_same_hits_as_the_clean_file() {
    let clean = "---\ntags: [été]\n---\n# Réunion d’équipe\n\nIntro.\n\n## Décisions prises\n\nLe cœur du problème coûte 12 €.\n";
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{clean}").replace('\n', "\r\n").encode_utf16().flat_map(bytes).collect()
    };
    let variants: [(&str, Vec<u8>); 9] = [
        ("clean", clean.into()),
        ("crlf", clean.replace('\n', "\r\n").into()),
        ("cr", clean.replace('\n', "\r").into()),
        ("bom", format!("\u{feff}{clean}").into()),
        ("utf16le", utf16(u16::to_le_bytes)),
        ("utf16be", utf16(u16::to_be_bytes)),
        ("cp1252", encoding_rs::WINDOWS_1252.encode(clean).0.into()),
        ("nfd", clean.nfd().collect::<String>().into()),
        ("nbsp", clean.replace(' ', "\u{a0}").into()),
    ];
    let home = Home::new();
    variants.iter().for_each(|(name, bytes)| home.write(&format!("{name}/note.md"), bytes));
    let daemon = home.serve();
    for (name, _) in variants {
        let answer =
            daemon.call("search_knowledge", json!({"query": "\"coeur du probleme\"", "folder": name, "tag": "été"}));
        let hit = &answer["results"][0];
        assert_eq!(hit["title"], "Réunion d’équipe", "{name}");
        assert_eq!(hit["heading"], "Réunion d’équipe > Décisions prises", "{name}");
        assert_eq!(hit["lines"], json!([1, 10]), "{name}");
        assert_eq!(hit["passage"], clean.trim_end(), "{name}");
        let section = daemon.attempt("get_document", json!({"name": hit["path"], "section": "décisions prises"}));
        assert_contains(&section.unwrap(), "cœur");
    }
}

#[test]
fn every_name_is_indexed_and_comes_back_as_it_is_on_disk() {
    let mut names = vec![
        "NOTES.MD",
        "a.markdown",
        "a.txt",
        "two words.md",
        "🎉.md",
        "C# tips.md",
        "100%20.md",
        "[draft].md",
        "e\u{301}te\u{301}.md",
        "Plan.md",
    ];
    let home = Home::with(&[("Plan.md", "")]);
    // Unless the file system takes them for one.
    names.extend((!home.corpus.join("plan.md").exists()).then_some("plan.md"));
    names.iter().enumerate().for_each(|(number, name)| home.write(name, format!("marker{number}x{number}y")));
    let daemon = home.serve();
    for (number, name) in names.iter().enumerate() {
        assert_eq!(daemon.find(&format!("marker{number}x{number}y")), [*name]);
        let document = daemon.document(name);
        assert!(
            document.starts_with(&format!("path: {name}\n")) && document.ends_with(&format!("{number}y")),
            "{document}"
        );
    }
    assert_contains(&daemon.document("été.md"), "marker8");
}

#[test]
fn bad_front_matter_is_listed_and_the_body_is_indexed_whole() {
    let home = Home::with(&[
        ("invalid.md", "---\ntitle: [unclosed\n  x: : y\n---\nalpha"),
        ("unclosed.md", "---\ntitle: Never closed\n\nbravo\n\n## More\ncharlie"),
        ("loose.md", "---\ntags: one, Two\ntitle: 2024\n---\ndelta"),
        ("rule.md", "---\n\nA note that opens with a rule. echo\n"),
    ]);
    let daemon = home.serve();
    for (word, path) in
        [("alpha", "invalid.md"), ("bravo", "unclosed.md"), ("charlie", "unclosed.md"), ("echo", "rule.md")]
    {
        assert_eq!(daemon.find(word), [path]);
    }
    assert_contains(&daemon.problem("invalid.md").unwrap(), "front matter is invalid");
    assert_contains(&daemon.problem("unclosed.md").unwrap(), "not closed");
    assert_eq!((daemon.problem("loose.md"), daemon.problem("rule.md")), (None, None));
    assert_eq!(daemon.call("search_knowledge", json!({"query": "delta", "tag": "two"}))["results"][0]["title"], "2024");
}

#[test]
fn any_shape_of_note_gives_sensible_chunks() {
    let line = format!("first {} middle {} last", "éà ".repeat(200_000), "日本".repeat(170_000));
    let home = Home::with(&[
        ("none.md", "alpha"),
        ("h1.md", "# One\nbravo\n# Two\ncharlie"),
        ("setext.md", "Top\n===\n\nSub\n---\ndelta"),
        ("fence.md", "## Real\n```\n## fake\necho\n```"),
        ("line.md", &line),
        ("empty.md", ""),
    ]);
    let daemon = home.serve();
    let heading = |word: &str| daemon.search(word)["results"][0]["heading"].clone();
    assert_eq!(
        ["alpha", "bravo", "charlie", "delta", "echo"].map(heading),
        ["", "One", "Two", "Top > Sub", "Real"].map(Value::from)
    );
    for word in ["first", "middle", "last"] {
        let passage = strings(&daemon.search(word)["results"], "passage").remove(0);
        assert!(passage.contains(word) && passage.len() < 3000 && !passage.contains('\u{fffd}'));
    }
    assert_eq!(daemon.find("empty"), ["empty.md"]);
}

#[test]
fn blobs_inside_a_note_are_left_out_and_its_prose_is_not() {
    let blob = "iVBORw0KGgo/needle/AAAANSUhEUg+".repeat(500);
    let wrapped = "N4KAkARALgngDgUwgLgAQQQDwMYEMA2AlgCYBOuA7hADTgQBuCpAzoQPYB2KqATL/needle/\n\n".repeat(40);
    let note = format!(
        "before ![x](data:image/png;base64,{blob}) after\n\n## Drawing\n```compressed-json\n{wrapped}```\n\n## End\nclosing"
    );
    let home = Home::with(&[("a.md", &note)]);
    let daemon = home.serve();
    assert_eq!(
        [daemon.find("before"), daemon.find("after"), daemon.find("needle")].map(|paths| paths.len()),
        [1, 1, 0]
    );
    assert_eq!(daemon.search("closing")["results"][0]["lines"][1], note.lines().count());
    assert!(daemon.document("a.md").len() < 1000);
}

#[test]
fn what_cannot_be_read_is_listed_with_its_cause_and_the_rest_goes_on() {
    let home = Home::with(&[("good.md", "fine"), ("locked.md", "secret")]);
    home.write("binary.md", (0..=255u8).cycle().take(4000).collect::<Vec<_>>());
    std::fs::File::create(home.corpus.join("huge.md")).unwrap().set_len(33 << 20).unwrap();
    std::fs::set_permissions(home.corpus.join("locked.md"), std::fs::Permissions::from_mode(0o000)).unwrap();
    nix::unistd::mkfifo(&home.corpus.join("pipe.md"), nix::sys::stat::Mode::S_IRWXU).unwrap();
    std::fs::write(home.path().join("outside.md"), "secret").unwrap();
    symlink("loop.md", home.corpus.join("loop.md")).unwrap();
    symlink(".", home.corpus.join("again")).unwrap();
    symlink("../outside.md", home.corpus.join("leaves.md")).unwrap();
    let daemon = home.start(home.serving(home.unprivileged()));
    daemon.settle();
    assert_eq!(daemon.paths(), ["good.md"]);
    for (path, cause) in [
        ("binary.md", "binary data"),
        ("huge.md", "32 MiB"),
        ("locked.md", "permission denied"),
        ("pipe.md", "not a regular file"),
        ("loop.md", "loops"),
        ("again", "symbolic link"),
        ("leaves.md", "leaves the corpus"),
    ] {
        assert_contains(&daemon.problem(path).expect(path), cause);
        daemon.refusal("get_document", json!({"name": path}));
    }
    assert_eq!(daemon.get("/healthz").status, 200);
    home.write("binary.md", "now text");
    daemon.wait_to_find("now text", &["binary.md"]);
    assert_eq!(daemon.problem("binary.md"), None);
}

#[test]
fn clutter_ignored_files_and_our_own_data_folder_are_left_out() {
    let mut home = Home::with(&[
        ("kept.md", ""),
        ("drafts/keep.md", ""),
        (".alexandriaignore", "\u{feff}privé/\r\ndrafts/*\r\n!drafts/keep.md\r\n"),
    ]);
    home.data = home.corpus.join("alexandria-data");
    for path in [
        ".git/a.md",
        ".obsidian/a.md",
        ".trash/a.md",
        ".stversions/a.md",
        "x/node_modules/a.md",
        "._kept.md",
        ".kept.md.swp",
        "kept.md~",
    ] {
        home.write(path, "word");
    }
    for path in ["~$report.docx", "alexandria-data/a.md", "prive\u{301}/a.md", "drafts/a.md"] {
        home.write(path, "word");
    }
    let daemon = home.serve();
    assert_eq!(daemon.paths(), ["drafts/keep.md", "kept.md"]);
    assert_eq!(daemon.status()["index"]["problems"], json!([]));
    daemon.refusal("get_document", json!({"name": "drafts/a.md"}));

    home.write(".alexandriaignore", "kept.md\nprivé");
    daemon.wait_to_find("word", &["drafts/a.md"]);
    assert_eq!(daemon.paths(), ["drafts/a.md", "drafts/keep.md"]);
}

#[test]
fn an_ignore_file_holds_however_it_was_saved() {
    let home = Home::with(&[("société/a.md", ""), ("prix\u{a0}2027.md", ""), ("kept.md", "")]);
    home.write(".alexandriaignore", b"soci\xe9t\xe9/\r\nprix 2027.md\r\n");
    assert_eq!(home.serve().paths(), ["kept.md"]);
}

#[test]
fn one_stray_byte_affects_only_itself() {
    let home = Home::new();
    home.write("a.md", ["Le résumé d".as_bytes(), b"\x92", "Élodie".as_bytes()].concat());
    assert_eq!(home.serve().search("résumé")["results"][0]["passage"], "Le résumé d’Élodie");
}

#[test]
fn past_the_limits_on_tags_links_and_properties_the_text_is_indexed_and_status_says_so() {
    let many = |count, item: fn(usize) -> String| (0..count).map(item).collect::<String>();
    let aliases = many(4, |level| format!("k{}: &k{0} [{}]\n", level + 1, format!("*k{level},").repeat(15)));
    let notes = [
        ("tags.md", many(2001, |number| format!("#t{number} ")), "2000 tags"),
        ("links.md", many(20_001, |number| format!("[[l{number}]] ")), "20000 links"),
        ("properties.md", many(5001, |number| format!("p{number}:: x\n")), "5000 property values"),
        ("yaml.md", format!("---\nk0: &k0 {}\n{aliases}---\n", "long ".repeat(100)), "front matter"),
        ("words.md", many(150_000, |number| format!("{number} ")), "different words"),
    ];
    let home = Home::new();
    notes.iter().for_each(|(path, text, _)| home.write(path, format!("{text}\n\nwalrus")));
    let daemon = home.serve();
    assert_eq!(daemon.find("walrus").len(), notes.len());
    notes.iter().for_each(|(path, _, cause)| assert_contains(&daemon.problem(path).unwrap(), cause));
    assert_eq!(daemon.find_with(json!({"query": "walrus", "tag": "t1999"})), ["tags.md"]);
    assert_eq!(daemon.find("\"t2000\""), ["tags.md"]);
    ["tags.md", "links.md", "properties.md", "yaml.md"].iter().for_each(|path| home.write(path, ""));
    daemon.wait_to_find("walrus", &["words.md"]);
}
