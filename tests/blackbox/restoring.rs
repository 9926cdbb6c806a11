//! A backup holds all that it can, and neither it nor a restore opens anything to anyone.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use serde_json::json;

use crate::backup::{back_up, restore};
use crate::harness::{Browser, Daemon, Home, PASSWORD, assert_contains, said};

const MEMBER: &str = "member@example.org";
const NEW_PASSWORD: &str = "a later password";

fn mode(path: impl AsRef<Path>) -> u32 {
    fs::metadata(path).unwrap().permissions().mode() & 0o777
}

fn set_mode(path: impl AsRef<Path>, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

/// Another machine, on which `archive` is restored.
fn moved(archive: &str) -> Home {
    let home = Home::new();
    restore(&home, &[archive, "--corpus", "notes"]);
    fs::write(home.path().join("test-key"), home.key("moved", &[])).unwrap();
    home
}

fn signs_in(daemon: &Daemon, email: &str, password: &str) -> bool {
    Browser::guest(daemon).post("/login", &[("email", email), ("password", password)]).status == 303
}

fn set_password(home: &Home, email: &str, password: &str) {
    assert!(home.feed(&["user", "passwd", email, "--password-stdin"], password));
}

#[test]
fn what_was_ignored_stays_ignored_on_a_new_machine() {
    let old = Home::with(&[
        (".alexandriaignore", "memory/private/\n"),
        ("../rules", "secret.md\n"),
        ("memory/private/a.md", "walrus"),
        ("memory/open.md", "walrus"),
        ("clients/acme/memory/secret.md", "walrus"),
    ]);
    symlink(old.path().join("rules"), old.corpus.join("clients/.alexandriaignore")).unwrap();
    assert_eq!(old.serve().find("walrus"), ["memory/open.md"]);
    let new = moved(&back_up(&old, "backup"));
    assert_eq!(new.serve().find("walrus"), ["memory/open.md"]);
    assert_eq!([new.read("memory/private/a.md"), new.read("clients/acme/memory/secret.md")], ["walrus"; 2]);
}

#[test]
fn a_restore_keeps_the_rules_of_both_sides() {
    let home = Home::with(&[
        (".alexandriaignore", "old.md\n!plan.md\n"),
        ("memory/.alexandriaignore", "# nothing yet\n"),
        ("memory/old.md", "walrus"),
        ("memory/new.md", "walrus"),
        ("plan.md", "walrus"),
        ("open.md", "walrus"),
    ]);
    home.serve().stop();
    let archive = back_up(&home, "backup");
    fs::remove_file(home.corpus.join("memory/old.md")).unwrap();
    home.write(".alexandriaignore", "plan.md");
    home.write("memory/.alexandriaignore", "new.md");
    assert_contains(&restore(&home, &[&archive]).1, "keeps its rules");
    assert_eq!(home.serve().find("walrus"), ["open.md"]);
    let merged = home.read(".alexandriaignore");
    restore(&home, &[&archive]);
    assert_eq!(home.read(".alexandriaignore"), merged);
}

#[test]
fn an_exception_that_was_deleted_since_does_not_come_back_but_on_a_new_machine() {
    let home = Home::with(&[
        (".alexandriaignore", "secret.md\n"),
        ("memory/.alexandriaignore", "!secret.md\nother.md\n"),
        ("memory/secret.md", "walrus"),
        ("memory/other.md", "walrus"),
    ]);
    home.serve().stop();
    let archive = back_up(&home, "backup");
    fs::remove_file(home.corpus.join("memory/.alexandriaignore")).unwrap();
    assert_contains(&restore(&home, &[&archive]).1, "`!` lines as comments");
    assert_eq!(home.serve().find("walrus"), [""; 0]);
    assert_eq!(moved(&archive).serve().find("walrus"), ["memory/secret.md"]);
}

#[test]
fn private_notes_and_folders_come_back_private() {
    let old = Home::with(&[("clients/acme/memory/a.md", "a"), ("clients/acme/memory/b.md", "b")]);
    set_mode(old.corpus.join("clients"), 0o750);
    set_mode(old.corpus.join("clients/acme/memory"), 0o700);
    set_mode(old.corpus.join("clients/acme/memory/a.md"), 0o600);
    old.serve().stop();
    let archive = back_up(&old, "backup");
    let new = moved(&archive);
    for path in ["clients", "clients/acme", "clients/acme/memory", "clients/acme/memory/a.md"] {
        assert_eq!(mode(new.corpus.join(path)), mode(old.corpus.join(path)), "{path}");
    }

    old.write("clients/acme/memory/b.md", "later");
    set_mode(old.corpus.join("clients/acme/memory/b.md"), 0o600);
    restore(&old, &[&archive]);
    assert_eq!(old.read("clients/acme/memory/b.md"), "b");
    assert_eq!(mode(old.corpus.join("clients/acme/memory/b.md")), 0o600);
}

#[test]
fn a_later_password_and_narrower_access_outlast_a_restore() {
    let home = Home::with(&[("acme/a.md", "walrus"), ("globex/b.md", "walrus")]);
    let daemon = home.serve();
    let owner = home.owner(&daemon);
    home.person(&daemon, MEMBER, &[]);
    home.run(&["user", "add", "admin@example.org", "--admin"]);
    ["moved", "widened"]
        .iter()
        .for_each(|name| drop(home.run(&["user", "add", &format!("{name}@x"), "--folder", "acme"])));
    let key = home.key("laptop", &["--user", MEMBER]);
    let archive = back_up(&home, "backup");
    for (email, folders) in [(MEMBER, "acme"), ("admin@example.org", ""), ("moved@x", "globex"), ("widened@x", "")] {
        assert_eq!(owner.post("/settings/people/access", &[("email", email), ("folders", folders)]).status, 200);
    }
    [MEMBER, "owner@example.org"].iter().for_each(|email| set_password(&home, email, NEW_PASSWORD));
    daemon.stop();

    let messages = restore(&home, &[&archive]).1;
    // What was kept is known from the restored database alone.
    ["set-aside", "snapshots"].iter().for_each(|copies| fs::remove_dir_all(home.data.join(copies)).unwrap());
    restore(&home, &[&archive]);
    let daemon = home.serve();
    for email in [MEMBER, "owner@example.org"] {
        assert!(signs_in(&daemon, email, NEW_PASSWORD) && !signs_in(&daemon, email, PASSWORD), "{email}");
    }
    assert_eq!(daemon.with_key(Some(&key)).find("walrus"), ["acme/a.md"]);
    let people = home.run(&["user", "list"]).split_whitespace().collect::<Vec<_>>().join(" ");
    assert_contains(&people, "admin@example.org member all moved@x member globex widened@x member acme");
    assert_contains(&messages, "member@example.org keeps their later password");
    assert_contains(&messages, "moved@x keeps their later role and folders");
}

#[test]
fn a_machine_that_is_behind_takes_the_backup_s_password() {
    let home = Home::new();
    let daemon = home.serve();
    home.person(&daemon, MEMBER, &[]);
    let standby = moved(&back_up(&home, "first"));
    set_password(&home, MEMBER, NEW_PASSWORD);
    restore(&standby, &[&back_up(&home, "second")]);
    let daemon = standby.start(standby.serving(standby.command(&[])));
    assert!(signs_in(&daemon, MEMBER, NEW_PASSWORD) && !signs_in(&daemon, MEMBER, PASSWORD));
}

#[test]
fn after_a_clean_stop_state_db_is_the_whole_database() {
    let (home, other) = (Home::new(), Home::new());
    let daemon = home.serve();
    daemon.call("create_todo", json!({"title": "Call back"}));
    home.key("late", &[]);
    daemon.stop();
    fs::create_dir(&other.data).unwrap();
    fs::copy(home.data.join("state.db"), other.data.join("state.db")).unwrap();
    assert_contains(&other.run(&["key", "list"]), "late");
    assert!(other.data_holds("Call back"));
}

#[test]
fn what_cannot_be_read_is_reported_and_the_rest_is_backed_up() {
    let home = Home::with(&[
        ("memory/good.md", "walrus"),
        ("memory/locked.md", "walrus"),
        ("memory/closed/a.md", "walrus"),
        ("acme/.alexandriaignore", "secret.md"),
        ("acme/memory/secret.md", "walrus"),
    ]);
    home.serve().stop();
    let unreadable = ["memory/locked.md", "memory/closed", "acme/.alexandriaignore"];
    unreadable.iter().for_each(|path| set_mode(home.corpus.join(path), 0));
    let report = said(home.unprivileged().args(["backup", "backup"]), false);
    for path in unreadable {
        set_mode(home.corpus.join(path), 0o700);
        assert_contains(&report, &format!("{path}: permission denied"));
    }
    let archive = home.path().join("backup");
    let new = moved(archive.to_str().unwrap());
    assert_eq!(new.serve().find("walrus"), ["memory/good.md"]);
    assert_eq!(new.read("acme/memory/secret.md"), "walrus");
    restore(&home, &[archive.to_str().unwrap()]);
    assert_eq!(home.read("acme/.alexandriaignore"), "secret.md");
}

#[test]
fn a_closed_folder_fails_a_backup_unless_it_is_ignored() {
    let home = Home::with(&[("acme/memory/a.md", "walrus")]);
    home.serve().stop();
    set_mode(home.corpus.join("acme"), 0);
    assert_contains(&said(home.unprivileged().args(["backup", "backup"]), false), "acme: permission denied");
    home.write(".alexandriaignore", "acme/");
    assert_contains(&said(home.unprivileged().args(["backup", "backup"]), true), "warning: left out acme");
    set_mode(home.corpus.join("acme"), 0o700);
}

#[test]
fn a_note_whose_path_is_too_long_for_the_system_is_backed_up_too() {
    let in_deep_folder = |home: &Home, script: &str| {
        let descend = "cd notes/memory && for _ in $(seq 17); do mkdir -p $0 && cd -P $0 || exit; done";
        said(home.program("bash").args(["-c", &format!("{descend}; {script}"), &"d".repeat(250)]), true)
    };
    let home = Home::with(&[("memory/a.md", "walrus")]);
    in_deep_folder(&home, "echo narwhal > deep.md");
    let _daemon = home.serve();
    let new = moved(&back_up(&home, "backup"));
    assert_eq!(new.read("memory/a.md"), "walrus");
    assert_contains(&in_deep_folder(&new, "cat deep.md"), "narwhal");
}

#[cfg(target_os = "linux")]
#[test]
fn a_restore_that_is_killed_at_any_step_asks_to_be_run_again_and_revives_no_key() {
    use crate::harness::copy_folder;

    let original = Home::with(&[("memory/a.md", "before")]);
    let daemon = original.serve();
    original.key("stolen", &[]);
    let archive = back_up(&original, "backup");
    original.run(&["key", "revoke", "stolen"]);
    // Killed, so that the revocation is only in the log.
    drop(daemon);
    original.write("memory/a.md", "after");

    let mut refusals = 0;
    for system_call in ["rename", "renameat", "renameat2"] {
        for nth in 1.. {
            let home = Home::new();
            copy_folder(&original.data, &home.data);
            copy_folder(&original.corpus, &home.corpus);
            let arguments = [archive.as_str(), "--corpus", "notes"];
            if home.killed_at(system_call, nth).arg("restore").args(arguments).output().unwrap().status.success() {
                break;
            }
            let is_untouched = home.corpus.join("memory").read_dir().unwrap().count() == 1
                && fs::read(home.corpus.join("memory/a.md")).is_ok_and(|text| text == b"after");
            if !is_untouched {
                let again = format!("alexandria restore {archive} --corpus {}", home.corpus.display());
                assert_contains(&home.fail(&["key", "list"]), &again);
                refusals += 1;
            }
            let (keys, messages) = restore(&home, &arguments);
            assert!(keys.contains("test") && !keys.contains("stolen"), "{system_call} {nth}: {keys}");
            assert!(!messages.contains("cannot be read"), "{messages}");
            assert_eq!(home.read("memory/a.md"), "before");
            assert_eq!(
                fs::read(home.data.join("tls/ca.key")).unwrap(),
                fs::read(original.data.join("tls/ca.key")).unwrap()
            );
            assert_contains(&home.run(&["key", "list"]), "test");
        }
    }
    assert!(refusals >= 6, "only {refusals} steps were interrupted");
}

#[test]
fn a_restore_that_the_first_release_left_between_two_moves_is_finished() {
    let home = Home::new();
    let daemon = home.serve();
    home.key("stolen", &[]);
    let archive = back_up(&home, "backup");
    home.run(&["key", "revoke", "stolen"]);
    drop(daemon);
    home.write("../data/restoring/state.db", "");
    fs::create_dir_all(home.data.join("set-aside/20270102-031500-abcd")).unwrap();
    fs::rename(home.data.join("state.db"), home.data.join("set-aside/20270102-031500-abcd/state.db")).unwrap();
    assert_contains(&said(&mut home.serving(home.command(&[])), false), "did not finish; run it again");
    assert_contains(&said(&mut home.command(&["doctor"]), false), "$ alexandria restore FILE");
    assert!(!restore(&home, &[&archive]).0.contains("stolen"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_killed_backup_leaves_no_archive_behind() {
    let home = Home::with(&[("memory/a.md", "walrus"), ("../usb/.tmpMINE00", "not ours")]);
    let _daemon = home.serve();
    let names = || {
        let entries = fs::read_dir(home.path().join("usb")).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name()).collect();
        names.sort();
        names
    };
    said(home.killed_at("fsync", 1).args(["backup", "usb/backup"]), false);
    assert_eq!(names(), [".tmpMINE00"]);

    // As on a volume that has no nameless files, and as the first release left them.
    let archive = back_up(&home, "usb/backup");
    for left in ["usb/alexandria-backup-a1B2c3.partial", "usb/.tmpa1B2c3"] {
        fs::copy(&archive, home.path().join(left)).unwrap();
    }
    back_up(&home, "usb/backup");
    assert_eq!(names(), [".tmpMINE00", "backup"]);
}
