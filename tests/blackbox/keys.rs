//! Keys' names, and how their limits follow their user's.

use serde_json::{Value, json};

use crate::harness::{Browser, Home, Laptop, assert_contains, between, said};

const MEMBER: &str = "member@example.org";

fn two_clients() -> Home {
    Home::with(&[("clients/acme/a.md", "walrus"), ("clients/globex/b.md", "walrus")])
}

#[track_caller]
fn create(browser: &Browser, name: &str, folders: &str) -> String {
    let page = browser.post("/settings/keys", &[("name", name), ("folders", folders)]).body;
    between(&page, "id=\"key\">", "<").into()
}

/// Each key's row on the Settings page.
fn rows(browser: &Browser) -> Vec<String> {
    between(&browser.page("/settings"), "id=\"keys\">", "</ul>").split("<li>").skip(1).map(Into::into).collect()
}

/// Presses the Revoke button of a row, and gives the reply's status.
fn revoke(browser: &Browser, row: &str) -> u16 {
    let button = between(row, "<button", "</button>");
    browser
        .post("/settings/keys/revoke", &[(between(button, "name=\"", "\""), between(button, "value=\"", "\""))])
        .status
}

fn listed(home: &Home, name: &str) -> Value {
    let keys: Vec<Value> = serde_json::from_str(&home.run(&["key", "list", "--json"])).unwrap();
    keys.into_iter().find(|key| key["name"] == name).unwrap()
}

#[test]
fn names_are_per_person_and_revoke_ends_the_key_that_was_shown() {
    let home = two_clients();
    let daemon = home.serve();
    let works = |key: &str| daemon.with_key(Some(key)).get("/status").status == 200;
    let (owner, member) = (home.owner(&daemon), home.person(&daemon, MEMBER, &["--folder", "clients/acme"]));
    let (of_owner, of_member) = (home.key("laptop", &[]), create(&member, "laptop", ""));
    assert_eq!(member.post("/settings/keys", &[("name", "laptop")]).status, 409);
    assert_contains(&home.fail(&["key", "create", "laptop"]), "exists");

    let shown = rows(&owner);
    let (owner_s_row, member_s_row) = (&shown[0], &shown[1]);
    assert_contains(member_s_row, MEMBER);
    assert_eq!(revoke(&member, owner_s_row), 400);
    assert_eq!(revoke(&owner, member_s_row), 200);
    assert!(works(&of_owner) && !works(&of_member));

    let successor = create(&member, "laptop", "");
    assert_eq!(revoke(&owner, member_s_row), 400, "a page that was left open");
    assert!(works(&successor));
    create(&member, "phone", "");
    create(&owner, "phone", "");
}

#[test]
fn an_ambiguous_name_revokes_nothing_and_lists_the_commands() {
    let home = two_clients();
    let daemon = home.serve();
    let works = |key: &str| daemon.with_key(Some(key)).get("/status").status == 200;
    home.run(&["user", "add", MEMBER]);
    let (of_owner, of_member) = (home.key("laptop", &[]), home.key("laptop", &["--user", MEMBER]));
    let refusal = home.fail(&["key", "revoke", "laptop"]);
    let commands: Vec<_> = refusal.lines().skip(1).map(|line| shlex::split(line).unwrap().join(" ")).collect();
    assert_eq!(commands, ["owner", MEMBER].map(|user| format!("alexandria key revoke laptop --user {user}")));
    assert!(works(&of_owner) && works(&of_member));
    home.run(&["key", "revoke", "laptop", "--user", "owner"]);
    assert!(!works(&of_owner) && works(&of_member));
    assert_contains(&home.fail(&["key", "revoke", "laptop", "--user", "owner"]), "has no key called");
    home.run(&["key", "revoke", "laptop"]);
    assert!(!works(&of_member));
}

#[test]
fn two_people_pair_under_one_name_and_neither_replaces_the_other() {
    let home = two_clients();
    let _daemon = home.serve();
    home.run(&["user", "add", MEMBER, "--folder", "clients/acme"]);
    let links = [home.run(&["pair", "laptop"]), home.run(&["pair", "laptop", "--user", MEMBER])];
    let laptops = [Laptop::new(), Laptop::new()];
    for (laptop, link) in laptops.iter().zip(&links) {
        laptop.run(&["connect", link, "--yes"]);
    }
    assert_eq!(laptops.map(|laptop| laptop.run(&["search", "walrus"]).contains("globex")), [true, false]);
}

#[test]
fn a_limited_person_s_settings_do_not_depend_on_other_people_s_keys() {
    let settings_beside = |others: &[&str]| {
        let home = two_clients();
        let daemon = home.serve();
        others.iter().for_each(|name| drop(home.key(name, &[])));
        let member = home.person(&daemon, MEMBER, &["--folder", "clients/acme"]);
        create(&member, "laptop", "");
        let page = member.page("/settings").replace(&member.token, "");
        let own = between(between(&rows(&member)[0], "<button", "</button>"), "value=\"", "\"").to_owned();
        assert!(own.len() >= 24, "{own} could be counted");
        page.replace(&own, "")
    };
    assert_eq!(settings_beside(&[]), settings_beside(&["laptop", "globex", "phone"]));
}

#[test]
fn keys_follow_their_person_and_are_listed_with_their_real_access() {
    let home = two_clients();
    let daemon = home.serve();
    let (owner, member) = (home.owner(&daemon), home.person(&daemon, MEMBER, &["--folder", "clients/acme"]));
    let following = daemon.with_key(Some(&create(&member, "following", "")));
    let fixed = daemon.with_key(Some(&create(&member, "fixed", "clients/acme")));
    let set_access = |folders| owner.post("/settings/people/access", &[("email", MEMBER), ("folders", folders)]).body;

    let page = set_access("");
    assert!(between(&page, "role=\"status\">", "</p>").ends_with(": fixed"), "{page}");
    assert_eq!([following.paths().len(), fixed.paths().len()], [2, 1]);
    assert_eq!(listed(&home, "following")["folders"], Value::Null);

    set_access("clients/globex");
    assert_eq!(following.paths(), ["clients/globex/b.md"]);
    assert!(fixed.paths().is_empty());
    assert_eq!(listed(&home, "following")["folders"], json!(["clients/globex"]));
    assert_eq!(listed(&home, "fixed")["folders"], json!([]));
    assert_contains(between(&home.run(&["key", "list"]), "fixed", "\n"), "none");
    let shown = rows(&member);
    assert_contains(&shown[0], "Sees no folder");
    assert_contains(&shown[1], "clients/globex");

    home.run(&["user", "add", "admin@example.org", "--admin"]);
    home.key("demoted", &["--user", "admin@example.org", "--scope", "admin"]);
    owner.post("/settings/people/access", &[("email", "admin@example.org")]);
    assert_eq!(listed(&home, "demoted")["scope"], "write");
}

#[test]
fn a_limit_that_matches_no_folder_is_pointed_out_with_near_names() {
    let home = two_clients();
    std::fs::create_dir_all(home.corpus.join("clients/acme/socie\u{301}te\u{301}")).unwrap();
    let daemon = home.serve();
    for command in [&["key", "create", "one"][..], &["pair", "two"], &["user", "add", "three@example.org"]] {
        let output = said(home.command(command).args(["--folder", "clients/Acme"]), true);
        assert_contains(&output, "\"clients/Acme\" matches no folder of the corpus; did you mean clients/acme");
    }
    let empty_folder = ["key", "create", "four", "--folder", "clients/acme/société"];
    assert!(!said(&mut home.command(&empty_folder), true).contains("warning"));

    let (owner, member) = (home.owner(&daemon), home.person(&daemon, MEMBER, &["--folder", "clients/acme"]));
    for (form, field) in [
        ("/settings/keys", ("name", "five")),
        ("/settings/people", ("email", "six@example.org")),
        ("/settings/people/access", ("email", "six@example.org")),
    ] {
        let page = owner.post(form, &[field, ("folders", "clients/acne\nclients/globex")]).body;
        assert_contains(&page, "matches no folder: clients/acne. Near names: clients/acme");
        assert_eq!(page.matches("matches no folder").count(), 1);
    }
    home.write("clients/acmf/x/hidden.md", "");
    let page = member.post("/settings/keys", &[("name", "seven"), ("folders", "clients/acme/x")]).body;
    assert!(page.contains("matches no folder") && !page.contains("acmf"), "{page}");
}
