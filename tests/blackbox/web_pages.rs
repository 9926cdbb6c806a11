//! What the pages hold. `tests/browser` has what needs a real browser.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::harness::{Home, assert_contains, between};

#[test]
fn a_limited_person_learns_nothing_of_other_folders_from_any_page() {
    let home = Home::with(&[
        ("acme/plan.md", "# Plan\nbudget [[merger]] ![[chart.png]] ![](logo.png)"),
        ("acme/logo.png", "png"),
        ("acme/.hidden/x.png", "png"),
        ("zorblax/merger.md", "# Zorblax\nbudget [[plan]] #zorblax"),
        ("zorblax/chart.png", "png"),
        ("zorblax/broken.md", "\0\0\0\0"),
    ]);
    let daemon = home.serve();
    daemon.call("write_note", json!({"path": "memory/zorblax.md", "content": "zorblax"}));
    daemon.call("delete_note", json!({"path": "memory/zorblax.md"}));
    let (owner, member) = (home.owner(&daemon), home.person(&daemon, "member@example.org", &["--folder", "acme"]));
    for page in
        ["/", "/?q=budget", "/results?q=zorb", "/read/acme/plan.md", "/system", "/activity", "/activity?tab=deleted"]
    {
        assert_contains(&owner.page(page), "zorblax");
        assert!(!member.page(page).to_lowercase().contains("zorblax"), "{page}");
    }
    let missing = member.get("/read/acme/none.md");
    for page in ["/read/zorblax/merger.md", "/image/zorblax/chart.png", "/history/memory/zorblax.md"] {
        assert_eq!(
            (owner.get(page).status, member.get(page).status, member.get(page).body),
            (200, 404, missing.body.clone())
        );
    }
    assert_eq!(member.post("/history/memory/zorblax.md", &[("revision", "1")]).status, 404);
    assert_eq!(member.get("/image/acme/logo.png").headers["content-type"], "image/png");
    for page in
        ["/image/acme/.hidden/x.png", "/image/acme/plan.md", "/image/..%2Fdata/tls/ca.pem", "/read/..%2Fconfig.toml"]
    {
        assert_eq!(owner.get(page).status, 404, "{page}");
    }
}

#[test]
fn any_file_name_opens_from_the_list() {
    let names = ["a b#c?d%20e.md", "[x] & \"y\" <z>.md", "e\u{301}te\u{301} 🙂/東京.txt", "back\\slash+plus.md"];
    let home = Home::with(&names.map(|name| (name, "some words")));
    let daemon = home.serve();
    let owner = home.owner(&daemon);
    let list = owner.page("/");
    let links: Vec<_> = list.split("class=\"hit\" href=\"").skip(1).map(|rest| between(rest, "", "\"")).collect();
    assert_eq!(links.len(), names.len());
    links.iter().for_each(|link| assert_contains(&owner.page(link), "some words"));
}

#[test]
fn a_long_note_comes_in_parts_and_links_lead_to_the_right_one() {
    let section = |number| format!("## Section {number}\n\n{}\n\n", "Plain words here. ".repeat(50));
    let long = (0..600).map(section).collect::<String>() + "## Été\n\nThe zeppelin.\n";
    let home = Home::with(&[("long.md", &long), ("from.md", "[[long#Été]]")]);
    let daemon = home.serve();
    let owner = home.owner(&daemon);
    let first = owner.page("/read/long.md");
    assert!(first.len() < 200_000 && first.contains("Part 1 of 6") && !first.contains("zeppelin"));
    assert_contains(between(&first, "id=\"backlinks\"", "</nav>"), "/read/from.md");
    let hit = owner.page(between(&owner.page("/?q=zeppelin"), "class=\"hit\" href=\"", "#"));
    assert_contains(&hit, "<span id=\"passage\"></span>Été");
    assert_contains(&owner.page(between(&owner.page("/read/from.md"), "<p><a href=\"", "#")), "id=\"h-ete\"");
    assert_contains(&owner.page("/read/long.md?part=99"), "zeppelin");
}

#[test]
fn the_manual_is_built_in_and_every_screen_has_its_section() {
    let home = Home::with(&[("a.md", "a")]);
    let daemon = home.serve();
    let owner = home.owner(&daemon);
    for page in ["/", "/read/a.md", "/history/a.md", "/board", "/activity", "/system", "/settings"] {
        let reply = owner.get(page);
        assert_contains(reply.headers["content-security-policy"].to_str().unwrap(), "default-src 'none'");
        assert_eq!(reply.headers["cache-control"], "no-store");
        let (manual, section) = between(&reply.body, "id=\"help\" href=\"", "\"").split_once('#').unwrap();
        assert_contains(&daemon.with_key(None).get(manual).body, &format!("id=\"{section}\""));
    }
    assert!(!owner.page("/manual/web").contains("class=\"unresolved\""), "a page that it links to is not built in");
    let missing = daemon.send("GET", "/nowhere", &[("accept", "text/html"), ("accept-language", "fr-FR")], "");
    assert!(missing.status == 404 && missing.body.contains("Introuvable"));
}

#[test]
fn a_status_tells_a_bad_request_from_a_failure() {
    let home = Home::with(&[("a.md", "a"), ("locked.png", "png")]);
    std::fs::set_permissions(home.corpus.join("locked.png"), PermissionsExt::from_mode(0o000)).unwrap();
    let daemon = home.start(home.serving(home.unprivileged()));
    daemon.settle();
    let owner = home.owner(&daemon);
    let reply = owner.post("/settings/keys", &[("name", "k"), ("expires", "9999y")]);
    assert_eq!(reply.status, 400);
    assert_contains(&reply.body, "is too long");
    assert_eq!(["/image/locked.png", "/image/none.png"].map(|image| owner.get(image).status), [500, 404]);
}

#[test]
fn each_cause_that_has_a_translation_is_still_worded_so() {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    let files = ["src", "crates"].into_iter().flat_map(|folder| crate::harness::files_below(&root.join(folder)));
    let sources = files.filter(|file| file.extension().is_some_and(|end| end == "rs"));
    let code: String = sources.map(|file| std::fs::read_to_string(file).unwrap()).collect();
    let code = code.split("\\\n").map(str::trim_start).collect::<String>().replace("\\\"", "\"");
    let lines = include_str!("../../crates/theme/src/causes.fr.txt").lines();
    let english = lines.filter(|line| !line.is_empty() && !line.starts_with('#')).step_by(2);
    let stale: Vec<_> = english.filter(|cause| !cause.split("{}").all(|words| code.contains(words))).collect();
    assert_eq!(stale, [""; 0]);
}

#[test]
fn without_scripts_a_refused_or_outdated_note_comes_back_with_its_text() {
    let home = Home::with(&[("a.md", "theirs\n")]);
    let daemon = home.serve();
    let owner = home.owner(&daemon);
    let long = "a long line of mine\n".repeat(300_000);
    for (page, fields) in
        [("/write", [("name", "CLAUDE")]), ("/write/a.md", [("version", "0")]), ("/add", [("folder", "..")])]
    {
        let reply = owner.post(page, &[&fields[..], &[("text", &long)]].concat());
        assert!([400, 409].contains(&reply.status) && reply.body.contains(&long), "{page}: {}", reply.status);
    }
    assert_eq!(home.read("a.md"), "theirs\n");
}

#[test]
fn a_form_that_comes_twice_at_once_acts_once_and_both_get_its_reply() {
    let home = Home::new();
    let daemon = home.serve();
    let owner = home.owner(&daemon);
    let create = |once| owner.post("/settings/keys", &[("name", "tablet"), ("once", once)]);
    let [first, second] =
        std::thread::scope(|scope| [(); 2].map(|()| scope.spawn(|| create("a"))).map(|sent| sent.join().unwrap()));
    assert!(first.status == 200 && first.body.contains("alx_") && first.body == second.body);
    assert_eq!(create("b").status, 409);
}
