//! SIGKILL, damage and failing disks.

use std::collections::BTreeMap;
use std::fs;
use std::time::Duration;

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::harness::{Client, Home, assert_contains, files_below, strings, wait_until};

/// `None` once the daemon is dead.
fn acknowledged(client: &Client, tool: &str, arguments: Value) -> Option<()> {
    let reply = client.try_rpc("tools/call", json!({"name": tool, "arguments": arguments})).ok()?;
    assert_eq!(reply.json()["result"]["isError"], false, "{}", reply.body);
    Some(())
}

/// Note name to text.
type Notes = BTreeMap<String, String>;

/// A random change, and the notes as it leaves them.
fn next_change(random: &mut fastrand::Rng, notes: &Notes) -> (&'static str, Value, Notes) {
    let [path, other] = [(); 2].map(|()| format!("memory/{}/{}.md", random.usize(..2), random.usize(..3)));
    let (line, mut after) =
        (format!("- {} {}\n", random.u64(..), "filler ".repeat(random.usize(..300))), notes.clone());
    let (tool, arguments) = match random.usize(..5) {
        0 if after.remove(&path).is_some() => ("delete_note", json!({"path": path})),
        1 if notes.contains_key(&path) && !notes.contains_key(&other) => {
            after.remove(&path).map(|text| after.insert(other.clone(), text));
            ("move_note", json!({"path": path, "to": other}))
        }
        _ => {
            after.entry(path.clone()).or_default().push_str(&line);
            ("write_note", json!({"path": path, "content": line, "mode": "append"}))
        }
    };
    (tool, arguments, after)
}

#[test]
fn two_hundred_kills_lose_no_acknowledged_write_and_leave_nothing_half_done() {
    let home = Home::with(&[("anchor.md", "")]);
    let mut random = fastrand::Rng::with_seed(8);
    let (mut notes, mut in_flight, mut todos, mut changes) = (Notes::new(), Notes::new(), Vec::new(), 0);
    for round in 0..=200 {
        let daemon = home.serve();
        let files = || {
            files_below(&home.corpus)
                .into_iter()
                .map(|file| file.strip_prefix(&home.corpus).unwrap().to_str().unwrap().to_owned())
        };
        wait_until("temporary files to go", || files().all(|file| file.ends_with(".md")));
        let on_disk: Notes =
            files().filter(|file| file != "anchor.md").map(|file| (file.clone(), home.read(&file))).collect();
        assert!(on_disk == notes || on_disk == in_flight, "round {round}");
        notes = on_disk;
        assert_eq!(daemon.paths()[1..], notes.keys().cloned().collect::<Vec<_>>(), "round {round}");
        for (path, text) in &notes {
            assert_eq!(
                daemon.find(text.lines().last().unwrap().split(' ').nth(1).unwrap()),
                [path.as_str()],
                "round {round}"
            );
        }
        let listed =
            strings(&daemon.call("list_todos", json!({"search": format!("round {} ", round - 1)}))["todos"], "title");
        assert!(todos.iter().all(|title| listed.contains(title)), "round {round}");

        let (client, lifetime): (&Client, _) = (&daemon, Duration::from_micros(random.u64(..60_000)));
        todos = std::thread::scope(|threads| {
            threads.spawn(|| {
                std::thread::sleep(lifetime);
                daemon.signal(Signal::SIGKILL);
            });
            let titles = (0..40).map(|number| format!("round {round} todo {number}"));
            let todos = threads.spawn(move || {
                titles
                    .take_while(|title| acknowledged(client, "create_todo", json!({"title": title})).is_some())
                    .collect()
            });
            loop {
                let (tool, arguments, after) = next_change(&mut random, &notes);
                in_flight = after;
                let Some(()) = acknowledged(client, tool, arguments) else { break todos.join().unwrap() };
                (notes, changes) = (in_flight.clone(), changes + 1);
            }
        });
    }
    assert!(changes > 0);
}

#[test]
fn a_deleted_or_damaged_index_is_rebuilt_running_or_not() {
    let home = Home::with(&[("a.md", "walrus")]);
    let file = home.data.join("knowledge.db");
    let garble = || fs::write(&file, vec![0x5a; 200_000]).unwrap();
    let mut daemon = home.serve();
    for (number, harm) in [&garble as &dyn Fn(), &|| fs::remove_file(&file).unwrap()].into_iter().enumerate() {
        harm();
        wait_until("the rebuild", || daemon.log().contains("rebuilding the index"));
        daemon.settle();
        assert_eq!((daemon.find("walrus").len(), daemon.get("/healthz").status), (1, 200), "{number}");
        daemon.stop();
        harm();
        daemon = home.serve();
        assert_eq!(daemon.find("walrus"), ["a.md"]);
    }
}

#[test]
fn a_damaged_index_shows_in_health_for_as_long_as_it_cannot_be_rebuilt() {
    use std::os::unix::fs::PermissionsExt;
    let home = Home::with(&[("a.md", "walrus")]);
    let daemon = home.start(home.serving(home.unprivileged()));
    daemon.settle();
    fs::set_permissions(&home.data, fs::Permissions::from_mode(0o500)).unwrap();
    fs::write(home.data.join("knowledge.db"), vec![0x5a; 200_000]).unwrap();
    wait_until("the index to stall", || daemon.status()["index"]["state"] == "stalled");
    assert_contains(&daemon.status()["faults"].to_string(), "knowledge.db");
    fs::set_permissions(&home.data, fs::Permissions::from_mode(0o700)).unwrap();
    wait_until("health to return", || daemon.get("/healthz").status == 200);
    daemon.wait_to_find("walrus", &["a.md"]);
}

#[test]
fn a_damaged_state_is_never_replaced_and_the_message_names_the_latest_snapshot() {
    let home = Home::new();
    let daemon = home.serve();
    wait_until("a snapshot", || !library::state::snapshots(&home.data).is_empty());
    daemon.stop();
    let _ = fs::remove_file(home.data.join("state.db-wal"));
    for bytes in [&[0x5a; 9000][..], &[]] {
        fs::write(home.data.join("state.db"), bytes).unwrap();
        for command in [&["serve", "--listen", "127.0.0.1:0"][..], &["key", "list"]] {
            assert_contains(&home.fail(command), &library::state::snapshots(&home.data)[0].display().to_string());
        }
        assert_eq!(fs::read(home.data.join("state.db")).unwrap(), bytes);
    }
}

#[test]
fn after_a_jump_of_the_clock_the_certificate_is_issued_again() {
    let home = Home::with(&[("a.md", "walrus")]);
    let offset = home.path().join("offset");
    fs::write(&offset, "0h").unwrap();
    let mut command = home.serving(home.command(&[]));
    command.env(foundation::clock::OFFSET_VARIABLE, &offset);
    let daemon = home.start(command);
    let status = || daemon.get(&format!("http://localhost:{}/status", daemon.port)).json();
    let days_left = |status: &Value| {
        (status["tls"]["expires"].as_str().unwrap().parse::<jiff::Timestamp>().unwrap().as_second()
            - jiff::Timestamp::now().as_second())
            / 86_400
    };
    foundation::private_file::replace(&offset, b"9600h").unwrap();
    wait_until("a certificate of the future", || {
        let status = status();
        assert!(days_left(&status) > 400 || status["faults"].to_string().contains("expired"), "{status}");
        days_left(&status) > 400
    });
    foundation::private_file::replace(&offset, b"0h").unwrap();
    wait_until("a certificate of the present", || days_left(&status()) < 400);
    home.write("b.md", "narwhal");
    daemon.wait_to_find("narwhal", &["b.md"]);
    assert_eq!(daemon.get("/healthz").status, 200);
}

#[test]
fn a_read_only_data_folder_shows_in_health_and_heals() {
    use std::os::unix::fs::PermissionsExt;
    let home = Home::new();
    let daemon = home.start(home.serving(home.unprivileged()));
    for (mode, health) in [(0o500, 503), (0o700, 200)] {
        fs::set_permissions(&home.data, fs::Permissions::from_mode(mode)).unwrap();
        assert_eq!(daemon.get("/healthz").status, health);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_data_disk_shows_in_health_and_heals() {
    let home = Home::with(&[("a.md", "walrus")]);
    home.serve().stop();
    let setup = "cp -a data saved && mount -t tmpfs -o size=16m,mode=700 none data && cp -a saved/. data";
    let daemon = home.start(home.serving(home.confined(setup)));
    daemon.settle();
    let ballast = format!("/proc/{}/root{}/ballast", daemon.pid(), home.data.display());
    fs::write(&ballast, vec![0; 17 << 20]).unwrap_err();
    home.write("b.md", "narwhal ".repeat(200_000));
    wait_until("the index to stall", || daemon.status()["index"]["state"] == "stalled");
    assert_eq!((daemon.get("/healthz").status, daemon.find("walrus").len()), (503, 1));
    assert_contains(&daemon.status()["faults"].to_string(), "full");
    assert_contains(
        &daemon.refusal("write_note", json!({"path": "memory/a.md", "content": "word ".repeat(500_000)})),
        "full",
    );
    assert!(!home.corpus.join("memory/a.md").exists());

    fs::remove_file(ballast).unwrap();
    wait_until("health to return", || daemon.get("/healthz").status == 200);
    daemon.wait_to_find("narwhal", &["b.md"]);
}
