//! Which key does the real Claude Code use in each folder? A scripted model makes it search, and repeats the result.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use serde_json::json;

use super::claude_code::{CLAUDE, on};
use super::desk::{Desk, SEARCH};
use crate::harness::{BINARY, Home, assert_contains, files_below, said};

const EVERYTHING: [&str; 3] = ["acme", "globex", "initech"];
const NOTHING: [&str; 0] = [];

fn three_clients() -> Home {
    Home::with(&[("acme/a.md", "walrus"), ("globex/a.md", "walrus"), ("initech/a.md", "walrus")])
}

impl Desk<'_> {
    /// The clients whose notes Claude Code finds when it is started in `folder`.
    #[track_caller]
    fn claude_finds(&self, folder: &str) -> Vec<&'static str> {
        let answer = self.run_in(folder, CLAUDE, &format!("-p search --allowedTools {SEARCH}"));
        assert_contains(&answer, "The tool gave");
        clients_in(&answer)
    }
}

fn clients_in(text: &str) -> Vec<&'static str> {
    EVERYTHING.into_iter().filter(|client| text.contains(&format!("{client}/a.md"))).collect()
}

#[test]
fn every_folder_of_a_project_gets_its_key() {
    let home = three_clients();
    let desk = Desk::new(&home);
    desk.repository("work/repo");
    desk.repository("library");
    desk.connect_globally();
    desk.connect_project("acme", "work/repo");
    desk.connect_project("globex", "work/plain");
    desk.connect_project("initech", "work/plain/nested");

    desk.git("clone -q library work/repo/clone");
    desk.git("-C work/repo submodule -q add ../../library module");
    desk.git("-C work/repo worktree add -q ../../branch");
    desk.git("clone -q library branch/clone");
    desk.git("-C work/repo/clone worktree add -q ../../../branch-of-clone");
    desk.git("-C library worktree add -q ../work/repo/guest");
    desk.git("-C work/repo worktree add -q ../plain/of-acme");
    fs::create_dir(desk.path("outside")).unwrap();
    symlink(desk.path("work/repo/clone"), desk.path("shortcut")).unwrap();
    symlink(desk.path("outside"), desk.path("work/repo/way-out")).unwrap();
    // A repository that appears around two projects must not give one the other's key.
    desk.repository("work/plain");

    let of_acme =
        ["", "/src", "/clone", "/clone/src", "/module", "/guest", "/way-out"].map(|end| format!("work/repo{end}"));
    let elsewhere = ["branch/src", "branch/clone", "branch-of-clone", "shortcut"];
    let mut expected: Vec<(&str, &[&str])> = vec![
        ("work/plain/sub", &["globex"]),
        ("work/plain/of-acme", &["globex"]),
        ("work/plain/nested", &["initech"]),
        ("work/plain/nested/sub", &["initech"]),
        ("work/repo-bis", &EVERYTHING),
        ("library", &EVERYTHING),
    ];
    expected.extend(of_acme.iter().map(String::as_str).chain(elsewhere).map(|folder| (folder, &["acme"][..])));
    for (folder, clients) in expected {
        assert_eq!(desk.claude_finds(folder), clients, "Claude Code in {folder}");
        assert_eq!(clients_in(&desk.run_in(folder, BINARY, "search walrus")), clients, "search in {folder}");
    }
    let holds_a_key = |file: &PathBuf| fs::read_to_string(file).is_ok_and(|text| text.contains("alx_"));
    assert!(!files_below(&desk.path("work")).iter().any(holds_a_key));

    fs::rename(desk.path("work/plain"), desk.path("larger-disk")).unwrap();
    symlink(desk.path("larger-disk"), desk.path("work/plain")).unwrap();
    assert_eq!(desk.claude_finds("larger-disk/sub"), ["globex"]);
}

#[test]
fn a_global_key_that_comes_later_stays_out_of_the_project() {
    let home = three_clients();
    let desk = Desk::new(&home);
    assert_contains(&desk.connect_project("acme", "work"), "Outside its projects Claude Code has no access");
    let cursor = desk.link(&["cursor"]);
    desk.run(BINARY, &format!("connect {cursor} --client cursor --yes"));
    assert_eq!(desk.claude_finds("work/sub"), ["acme"]);
    assert_eq!(desk.claude_finds("elsewhere"), NOTHING);
    let start = desk.run_in("elsewhere", CLAUDE, "-p search --verbose --output-format stream-json");
    assert_contains(&start, r#""name":"alexandria","status":"connected""#);
    desk.connect_globally();
    assert_eq!(desk.claude_finds("work/sub"), ["acme"]);
    assert_eq!(desk.claude_finds("elsewhere"), EVERYTHING);
}

#[test]
fn a_global_key_that_was_pasted_or_removed_by_hand_stays_as_it_was_outside_projects() {
    let home = three_clients();
    let desk = Desk::new(&home);
    desk.connect_globally();
    let paste = |place: &str, key: &str| {
        let arguments = format!("mcp add --transport http {place} http://localhost:3100/mcp --header");
        said(on(&desk.host, &desk.laptop, CLAUDE, &arguments).arg(format!("Authorization: Bearer {key}")), true);
    };
    desk.run(CLAUDE, "mcp remove --scope user alexandria");
    paste("--scope user alexandria", &home.key("pasted", &["--folder", "globex"]));
    paste("--scope user second", &home.key("second", &[]));
    assert_contains(&desk.connect_project("acme", "work"), "\"second\" holds an Alexandria key");
    assert_eq!(desk.claude_finds("work/sub"), ["acme"]);
    assert_eq!(desk.claude_finds("elsewhere"), ["globex"]);

    desk.run(CLAUDE, "mcp remove --scope user alexandria");
    desk.run(BINARY, "connect --refresh --yes");
    assert_eq!(desk.claude_finds("work/sub"), ["acme"]);
    assert_eq!(desk.claude_finds("elsewhere"), NOTHING);
}

#[test]
fn a_missing_program_or_a_damaged_pairing_gives_no_access() {
    let home = three_clients();
    let desk = Desk::new(&home);
    let copy = desk.path("alexandria");
    // By another process, so that no test's child inherits the file while it is open for writing.
    desk.run("/usr/bin/env", &format!("cp {BINARY} alexandria"));
    desk.connect_globally();
    desk.connect_project_with(copy.to_str().unwrap(), "acme", "work");
    fs::remove_file(copy).unwrap();
    assert_eq!(desk.claude_finds("work/sub"), NOTHING);
    desk.run(BINARY, "connect --refresh --yes");
    assert_eq!(desk.claude_finds("work/sub"), ["acme"]);

    let pairings = files_below(&desk.path(".config/alexandria-client/paired"));
    let of_project = pairings.iter().find(|file| !file.ends_with("claude-code.json")).unwrap();
    fs::write(of_project, "{").unwrap();
    assert_eq!(desk.claude_finds("work/sub"), NOTHING);
}

/// The files are written here as version 0.1.0 wrote them, since they hold this laptop's paths.
#[test]
fn a_laptop_paired_by_the_first_release_works_and_is_upgraded_by_one_command() {
    let home = three_clients();
    let desk = Desk::new(&home);
    desk.repository("work");
    desk.repository("work/clone");
    let (url, project) = ("https://localhost:3100", desk.path("work"));
    let ca = fs::read_to_string(home.data.join("tls/ca.pem")).unwrap();
    let pair = |file: &str, name: &str, options: &[&str], project: Option<&PathBuf>| {
        let key = home.key(name, options);
        let pairing = json!({"url": url, "name": name, "key": key, "ca": ca, "project": project});
        desk.laptop.write(&format!(".config/alexandria-client/paired/{file}.json"), pairing);
        let headers = json!({"Authorization": format!("Bearer {key}")});
        json!({"alexandria": {"type": "http", "url": format!("{url}/mcp"), "headers": headers}})
    };
    let global = pair("claude-code", "laptop", &[], None);
    let local = pair("claude-code-0123456789ab", "acme", &["--folder", "acme"], Some(&project));
    let projects = json!({project.to_str().unwrap(): {"mcpServers": local}});
    desk.laptop.write(".claude.json", json!({"mcpServers": global, "projects": projects}));
    let bundle = ".config/alexandria-client/ca-bundle.pem";
    desk.laptop.write(bundle, &ca);
    desk.laptop.write(".claude/settings.json", json!({"env": {"NODE_EXTRA_CA_CERTS": desk.path(bundle)}}));

    assert_eq!(desk.claude_finds("work"), ["acme"]);
    assert_eq!(desk.claude_finds("elsewhere"), EVERYTHING);
    assert_contains(&desk.run_in("work/clone", BINARY, "search walrus"), "connect --refresh");
    desk.run(BINARY, "connect --refresh --yes");
    assert_eq!([desk.claude_finds("work"), desk.claude_finds("work/clone")], [["acme"]; 2]);
    assert_eq!(desk.claude_finds("elsewhere"), EVERYTHING);
    assert!(!desk.run_in("work/clone", BINARY, "search walrus").contains("warning"));
    assert!(!desk.laptop.read(".claude.json").contains("alx_"));
}
