//! Backups, and going back to one.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::harness::{Client, Home, assert_contains, files_below, wait_for};

pub fn back_up(home: &Home, name: &str) -> String {
    home.run(&["backup", name]);
    home.path().join(name).to_str().unwrap().into()
}

/// What it prints: the keys, then the messages.
pub fn restore(home: &Home, arguments: &[&str]) -> (String, String) {
    let output = home.command(&[&["restore"], arguments].concat()).output().unwrap();
    let messages = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{messages}");
    (String::from_utf8(output.stdout).unwrap(), messages)
}

fn relative_files(folder: &Path) -> Vec<String> {
    let relative = |file: &PathBuf| file.strip_prefix(folder).unwrap().to_str().unwrap().to_owned();
    let mut files: Vec<_> = files_below(folder).iter().map(relative).collect();
    files.sort();
    files
}

#[test]
fn keys_and_the_pinned_ca_work_on_another_machine() {
    let long = format!("clients/Élodie & fils/memory/{}.md", "long name ".repeat(20));
    let old = Home::with(&[
        ("plan.md", "mine"),
        ("memory.md", "mine"),
        ("memory/.git/config", "theirs"),
        ("../nas/memory/far.md", "narwhal"),
        (&long, "orca"),
    ]);
    old.configure("# mine\ndescription = \"Nantes\"\n[mounts]\nnas = \"nas\"\n");
    std::os::unix::fs::symlink(old.path().join("config.toml"), old.corpus.join("memory/link.md")).unwrap();
    let daemon = old.serve();
    daemon.call("write_note", json!({"path": "memory/fact.md", "content": "walrus"}));
    daemon.call("create_todo", json!({"title": "Call back"}));
    let messages = old.command(&["backup", "first.tar.gz"]).output().unwrap().stderr;
    assert_contains(&String::from_utf8(messages).unwrap(), "other notes are not in it");
    let archive = back_up(&old, "first.tar.gz");
    assert_eq!(fs::metadata(&archive).unwrap().permissions().mode() & 0o777, 0o600);
    assert!(!relative_files(&old.data).concat().contains("backup"));

    let new = Home::new();
    assert_contains(&new.fail(&["restore", &archive]), "set mounts.nas");
    assert!(!new.data.join("state.db").exists() && relative_files(&new.corpus).is_empty());
    fs::create_dir(new.path().join("nas")).unwrap();
    assert_contains(&restore(&new, &[&archive]).0, "test");
    assert_eq!(relative_files(&new.corpus), [&long, "memory/fact.md"]);
    assert_contains(&fs::read_to_string(new.path().join("config.toml")).unwrap(), "# mine");

    fs::copy(old.path().join("test-key"), new.path().join("test-key")).unwrap();
    let moved = new.start(new.command(&["serve", "--no-semantic", "--listen", "127.0.0.1:0"]));
    moved.settle();
    let laptop = Client::new(moved.port, &old.data.join("tls/ca.pem"), daemon.key.as_deref());
    assert_eq!([laptop.find("walrus"), laptop.find("narwhal")], [["memory/fact.md"], ["nas/memory/far.md"]]);
    assert_eq!(laptop.call("list_todos", json!({}))["todos"][0]["title"], "Call back");
    assert_contains(&laptop.instructions(), "Nantes");
}

#[test]
fn going_back_lets_nobody_back_in_and_loses_nothing() {
    let home = Home::with(&[("memory/same.md", "same"), ("memory/changed.md", "before"), ("memory/gone.md", "gone")]);
    let daemon = home.serve();
    let stolen = home.key("stolen", &[]);
    fs::write(home.path().join("password"), "a long enough password\n").unwrap();
    let mut add = home.command(&["user", "add", "left@example.org", "--password-stdin"]);
    assert!(add.stdin(fs::File::open(home.path().join("password")).unwrap()).output().unwrap().status.success());
    home.run(&["user", "invite", "new@example.org"]);
    let database = || rusqlite::Connection::open(home.data.join("state.db")).unwrap();
    database().execute("INSERT INTO sessions (hash, user, expires) VALUES (x'00', 1, 9999999999)", []).unwrap();
    let first = back_up(&home, "first");
    let later = home.key("later", &[]);
    let second = back_up(&home, "second");
    ["stolen", "later"].iter().for_each(|name| drop(home.run(&["key", "revoke", name])));
    home.run(&["user", "remove", "left@example.org"]);
    home.write("memory/changed.md", "after");
    home.write("memory/new.md", "new");
    fs::remove_file(home.corpus.join("memory/gone.md")).unwrap();
    home.configure("description = \"later\"");
    assert_contains(&home.fail(&["restore", &first]), "stop it first");
    daemon.stop();

    let (keys, messages) = restore(&home, &[&first]);
    assert!(keys.contains("test") && !keys.contains("stolen"), "{keys}");
    assert_contains(&messages, "left@example.org had been removed");
    let aside = messages.split_once("set aside as ").unwrap().1.lines().next().unwrap().trim_end_matches('.');
    let read = ["memory/changed.md", "memory/gone.md", "memory/new.md", aside].map(|path| home.read(path));
    assert_eq!(read, ["before", "gone", "new", "after"]);
    assert_eq!(relative_files(&home.corpus).len(), 5);
    let former = relative_files(&home.data.join("set-aside")).concat();
    ["config.toml", "state.db", "tls/ca.key"].iter().for_each(|name| assert_contains(&former, name));
    let left =
        "SELECT (SELECT count(*) FROM sessions) + (SELECT count(*) FROM invitations) + count(password_hash) FROM users";
    assert_eq!(database().query_row(left, [], |row| row.get::<_, i64>(0)).unwrap(), 0);

    fs::remove_dir_all(home.data.join("set-aside")).unwrap();
    restore(&home, &[&second]);
    let daemon = home.serve();
    for key in [stolen, later] {
        assert_contains(&daemon.with_key(Some(&key)).get("/status").body, "revoked");
    }
    assert!(daemon.find("after").is_empty());
}

#[test]
fn a_snapshot_replaces_a_database_that_cannot_be_opened() {
    let mut home = Home::with(&[("a.md", "word")]);
    home.data = home.path().join("Application Support");
    let daemon = home.serve();
    wait_for("a snapshot", || relative_files(&home.data).into_iter().find(|file| file.ends_with("daily.db")));
    daemon.stop();
    let _ = fs::remove_file(home.data.join("state.db-wal"));
    fs::write(home.data.join("state.db"), "not a database, but someone may want it".repeat(99)).unwrap();
    let complaint = home.fail(&["key", "list"]);
    let cure = complaint.split_once("`alexandria restore ").unwrap().1.split_once('`').unwrap().0;
    let snapshot = &shlex::split(cure).unwrap()[0];
    assert_contains(&restore(&home, &[snapshot]).1, "valid again");
    assert!(home.data_holds("someone may want it") && Path::new(snapshot).exists());
    assert_eq!(home.serve().find("word"), ["a.md"]);
    assert_contains(&home.fail(&["forget", "gone"]), "delete that file");
}

#[test]
fn forgetting_reaches_what_a_restore_set_aside() {
    let home = Home::new();
    let daemon = home.serve();
    let archive = back_up(&home, "backup");
    daemon.call("write_note", json!({"path": "memory/acme/a.md", "content": "zebrafish"}));
    daemon.stop();
    restore(&home, &[&archive]);
    fs::remove_dir_all(home.corpus.join("memory/acme")).unwrap();
    assert!(home.data_holds("zebrafish"));
    home.write("../data/restoring/left-by-an-interrupted-restore", "zebrafish");
    home.write("../data/snapshots/partial", "zebrafish");
    home.run(&["forget", "memory/acme"]);
    assert!(!home.data_holds("zebrafish"));
}

#[test]
fn a_backup_that_would_leak_mislead_or_overwrite_is_refused() {
    let home = Home::with(&[("memory/a.md", "word"), ("../thesis.md", "years of work")]);
    assert_contains(&home.fail(&["backup", "b"]), "nothing to back up");
    home.key("before the first start", &[]);
    home.run(&["restore", &back_up(&home, "early")]);
    let _daemon = home.serve();
    std::os::unix::fs::symlink(home.corpus.join("memory"), home.path().join("link")).unwrap();
    for file in ["notes/b", "notes/memory/../b", "link/b"] {
        assert_contains(&home.fail(&["backup", file]), "inside the corpus");
    }
    assert_contains(&home.fail(&["backup", "thesis.md"]), "not an earlier backup");
    assert_contains(&home.fail(&["backup", "."]), "is a folder");
    assert_contains(&home.fail(&["backup", "nowhere/b"]), "nowhere");
    fs::rename(&home.corpus, home.path().join("unmounted")).unwrap();
    fs::create_dir(&home.corpus).unwrap();
    assert_contains(&home.fail(&["backup", "b"]), "would be missing");
    assert!(!home.path().join("b").exists() && !relative_files(&home.data).concat().contains("backup"));
}

#[test]
fn a_damaged_or_foreign_file_changes_nothing() {
    let home = Home::with(&[("memory/a.md", "before")]);
    home.serve().stop();
    let sound = fs::read(back_up(&home, "sound")).unwrap();
    home.write("memory/a.md", "after");
    home.key("later", &[]);
    let mut flipped = sound.clone();
    flipped[sound.len() - 6] ^= 1;
    let with_entry = |name: &str| {
        let mut archive = tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), Default::default()));
        for entry in tar::Archive::new(flate2::read::GzDecoder::new(&sound[..])).entries().unwrap() {
            let entry = entry.unwrap();
            archive.append(&entry.header().clone(), entry).unwrap();
        }
        let mut header = tar::Header::new_gnu();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_size(0);
        header.set_cksum();
        archive.append(&header, std::io::empty()).unwrap();
        archive.into_inner().unwrap().finish().unwrap()
    };
    for (bytes, cause) in [
        (sound[..sound.len() / 2].to_vec(), "damaged"),
        (flipped, "damaged"),
        (Vec::new(), "neither"),
        (b"# A note".to_vec(), "neither"),
        (fs::read(home.data.join("knowledge.db")).unwrap(), "not Alexandria's state.db"),
        (with_entry("notes/memory/../../outside.md"), "which no backup does"),
        (with_entry("notes/plan.md"), "which no backup does"),
    ] {
        fs::write(home.path().join("bad"), bytes).unwrap();
        assert_contains(&home.fail(&["restore", "bad"]), cause);
    }
    assert_eq!(home.read("memory/a.md"), "after");
    assert!(home.run(&["key", "list"]).contains("later") && !home.data.join("set-aside").exists());
}

#[cfg(target_os = "linux")]
#[test]
fn a_backup_is_refused_while_a_nested_volume_with_notes_is_absent() {
    let home = Home::with(&[("a.md", "word")]);
    fs::create_dir(home.corpus.join("disk")).unwrap();
    let mounted = "mount -t tmpfs none notes/disk && mkdir notes/disk/memory && echo word > notes/disk/memory/b.md";
    home.start(home.serving(home.confined(mounted))).settle();
    assert_contains(&home.fail(&["backup", "b"]), "disk/memory/b.md would be missing");
    fs::remove_file(home.data.join("knowledge.db")).unwrap();
    assert_contains(
        &String::from_utf8_lossy(&home.command(&["backup", "b"]).output().unwrap().stderr),
        "any notes in disk",
    );
    home.run(&["reindex"]);
    back_up(&home, "b");
}
