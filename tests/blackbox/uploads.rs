//! `alexandria add`, and the route that it sends to.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use crate::harness::{Daemon, Home, Laptop, assert_contains, files_below, said, wait_until};

fn paired(home: &Home, options: &[&str]) -> Laptop {
    let laptop = Laptop::new();
    laptop.run(&["connect", home.run(&[&["pair", "laptop"], options].concat()).trim(), "--yes"]);
    laptop
}

fn paths(home: &Home) -> Vec<String> {
    let files = files_below(&home.corpus).into_iter();
    let mut paths: Vec<_> = files.map(|file| file.strip_prefix(&home.corpus).unwrap().display().to_string()).collect();
    paths.sort();
    paths
}

/// A request whose body is still to be sent.
fn begin(home: &Home, daemon: &Daemon, length: usize) -> TcpStream {
    let key = fs::read_to_string(home.path().join("test-key")).unwrap();
    let mut stream = TcpStream::connect(("127.0.0.1", daemon.port)).unwrap();
    let head = format!("POST /upload?name=a/b.txt HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {key}\r\n");
    write!(stream, "{head}Content-Length: {length}\r\n\r\n").unwrap();
    stream
}

#[test]
fn a_laptop_adds_files_folders_and_its_input_and_never_overwrites() {
    let home = Home::new();
    let daemon = home.serve();
    let laptop = paired(&home, &[]);
    laptop.write("Devis été #1.html", "<p>walrus</p>");
    laptop.write("case/data.bin", "x".repeat(5 << 20));
    laptop.write("case/sub/note.md", "narwhal");
    laptop.write("case/.env", "secret");
    let output = laptop.run(&["add", "Devis été #1.html", "case"]);
    assert_contains(&output, "Added inbox/Devis été #1.html (searchable)");
    assert_contains(&output, "data.bin (not searchable: .bin is not a kind");
    assert_contains(&output, "3 added, 0 already there; 2 searchable now, 0 soon, 1 not.");
    assert_contains(&output, "Left out case/.env");
    assert_eq!(daemon.search("walrus")["results"][0]["source"], "inbox");

    laptop.write("case/sub/note.md", "changed");
    for expected in ["Added inbox/case/sub/note-2.md", "Skipped, already there: inbox/case/sub/note-2.md"] {
        assert_contains(&laptop.run(&["add", "case"]), expected);
    }
    let input = Stdio::from(fs::File::open(laptop.home.join("case/sub/note.md")).unwrap());
    said(laptop.command(&["add", "-", "--name", "piped.md", "--to", "memory"]).stdin(input), true);
    let expected = ["Devis été #1.html", "case/data.bin", "case/sub/note-2.md", "case/sub/note.md"]
        .map(|name| format!("inbox/{name}"));
    assert_eq!(paths(&home), [&expected[..], &["memory/piped.md".into()]].concat());
    assert_eq!([home.read("inbox/case/sub/note.md"), home.read("memory/piped.md")], ["narwhal", "changed"]);
}

#[test]
fn a_key_adds_only_where_it_may_write() {
    let home = Home::with(&[("acme/a.md", "a"), ("guides/g.md", "g"), ("acme/.alexandriaignore", "*.key")]);
    let daemon = home.serve();
    let laptop = paired(&home, &["--folder", "acme", "--read-folder", "guides"]);
    for name in ["x.md", "CLAUDE.md", ".hidden.md", "a.key"] {
        laptop.write(name, "x".repeat(5 << 20));
    }
    std::os::unix::fs::symlink(home.path(), home.corpus.join("acme/memory")).unwrap();
    let refused = [
        (&["x.md", "--to", "inbox"][..], "outside the folders"),
        (&["x.md", "--to", "guides/inbox"], "outside the folders"),
        (&["x.md", "--to", "acme"], "outside the folders"),
        (&["x.md", "--to", "acme/memory"], "symbolic link"),
        (&["x.md", "--to", "acme/inbox/.claude"], "hidden"),
        (&["x.md", "--to", "acme/inbox/memory/conversations"], "for conversations"),
        (&["CLAUDE.md"], "instructions"),
        (&[".hidden.md"], "hidden"),
        (&["a.key"], "ignore rules"),
        (&["missing.md"], "cannot read missing.md"),
    ];
    for (arguments, cause) in refused {
        assert_contains(&laptop.fail(&[&["add"], arguments].concat()), cause);
    }
    fs::remove_file(home.corpus.join("acme/memory")).unwrap();
    assert_eq!(daemon.send("POST", "/upload?name=../x.md", &[], "x").status, 400);
    let reader = daemon.with_key(Some(&home.key("reader", &["--scope", "read"])));
    assert_eq!(reader.send("POST", "/upload?name=x.md", &[], "x").status, 403);
    laptop.write("x.md", "x");
    laptop.run(&["add", "x.md"]);
    assert_eq!(paths(&home), ["acme/.alexandriaignore", "acme/a.md", "acme/inbox/x.md", "guides/g.md"]);
}

#[test]
fn a_key_with_several_folders_adds_to_no_shared_one_unasked() {
    let home = Home::new();
    let daemon = home.serve();
    let upload = |name| {
        let key = home.key(name, &["--folder", "zeta", "--folder", "common"]);
        daemon.with_key(Some(&key)).send("POST", "/upload?name=contract.md", &[], "walrus")
    };
    assert_contains(&upload("laptop").body, "--to");
    assert_eq!((upload("zeta").status, paths(&home)), (200, vec!["zeta/inbox/contract.md".to_owned()]));
    assert_eq!(fs::metadata(home.corpus.join("zeta/inbox/contract.md")).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_run_of_refused_files_stops_no_other_and_empty_input_is_an_error() {
    let home = Home::new();
    let _daemon = home.serve();
    let laptop = paired(&home, &[]);
    (0..12).for_each(|number| laptop.write(&format!("work/{number}/CLAUDE.md"), "x"));
    laptop.write("work/z.md", "walrus");
    assert_contains(&laptop.fail(&["add", "work"]), "Added inbox/work/z.md");
    assert_contains(&laptop.fail(&["add", "-"]), "is empty");
}

#[test]
fn a_note_that_a_limited_key_uploads_does_not_pass_for_the_owners() {
    let pinned = |text: &str| format!("---\npinned: true\n---\n{text}");
    let home = Home::with(&[("acme/memory/own.md", &pinned("walrus"))]);
    let daemon = home.serve();
    let limited = daemon.with_key(Some(&home.key("acme", &["--folder", "acme"])));
    assert_eq!(limited.send("POST", "/upload?name=pin.md&to=acme/memory", &[], &pinned("narwhal")).status, 200);
    let brief = daemon.send("POST", "/brief", &[], "{}").body;
    assert!(brief.contains("walrus") && !brief.contains("narwhal"), "{brief}");
}

#[test]
fn the_server_adds_with_or_without_its_daemon_and_backs_the_inbox_up() {
    let home = Home::with(&[("a.md", "a")]);
    let large = "x".repeat(33 << 20);
    for (name, text) in [("one.md", "walrus"), ("two.md", "narwhal"), ("large.bin", &large)] {
        fs::write(home.path().join(name), text).unwrap();
    }
    let daemon = home.serve();
    assert_contains(&home.run(&["add", "one.md"]), "Added inbox/one.md (searchable)");
    daemon.stop();
    assert_contains(&home.run(&["add", "two.md", "large.bin"]), "Added inbox/two.md (searchable)");
    assert_contains(&home.run(&["activity"]), "uploaded");

    home.run(&["backup", "backup.tar.gz"]);
    fs::remove_dir_all(home.corpus.join("inbox")).unwrap();
    home.run(&["restore", "backup.tar.gz"]);
    assert!(home.read("inbox/one.md") == "walrus" && home.read("inbox/large.bin") == large);
}

#[test]
fn an_upload_that_is_cut_short_leaves_nothing() {
    let home = Home::new();
    let daemon = home.serve();
    let mut stream = begin(&home, &daemon, 2 << 20);
    stream.write_all(&vec![b'x'; 1 << 20]).unwrap();
    stream.shutdown(std::net::Shutdown::Write).unwrap();
    let _ = stream.read_to_end(&mut Vec::new());
    wait_until("nothing to be left", || paths(&home).is_empty());
    assert!(!home.corpus.join("inbox").exists());

    let mut reply = String::new();
    begin(&home, &daemon, 1 << 60).take(12).read_to_string(&mut reply).unwrap();
    assert_eq!(reply, "HTTP/1.1 503");
}

#[cfg(target_os = "linux")]
#[test]
fn endless_input_is_refused_before_the_disk_fills() {
    let home = Home::new();
    home.configure(&format!("corpus = {:?}", home.corpus));
    let mut command = home.confined(&format!("mount -t tmpfs -o size=8m none {}", home.corpus.display()));
    command.args(["add", "-", "--name", "zeros.bin"]).stdin(fs::File::open("/dev/zero").unwrap());
    assert_contains(&said(&mut command, false), "would fill the server's disk");
}
