//! Times every tool, and the main pages and subcommands, as users call them: by default or by words only.
//!
//! `cargo bench --bench interfaces -- FOLDER [COPIES] [--words]`

mod editor;
mod journal;
mod laptop;
mod mail;
#[path = "../workload/mod.rs"]
mod workload;

use std::io::Write;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use workload::harness::{Client, Daemon, Home};
use workload::{Sample, call, measure, percentile, resident_mb, timed, times_during, until, until_found, until_ready};

const ROUNDS: usize = 200;

fn main() {
    let (source, copies) = workload::arguments(1);
    let home = Home::new();
    (0..copies).for_each(|copy| workload::copy_apart(&home, &source, &format!("copy{copy}"), copy));
    let samples = workload::samples(&source, ROUNDS);
    let daemon = starting(&home, &source);
    reading(&home, &daemon, &samples);
    writing(&home, &daemon, &samples);
    todos(&daemon);
    pages(&home, &daemon, &samples);
    journal::dates_and_tasks(&home, &daemon, &samples);
    laptop::hooks(&home, &daemon, &samples);
    laptop::adding(&home, &daemon, &samples);
    mail::scans(&home, &daemon);
    forgetting(&home, &daemon);
    // With default settings, the rest runs beside the embedding of these two.
    mail::mail(&home, &daemon, &samples);
    large_note(&home, &daemon, &samples);
    println!("resident after all this: {} MB", resident_mb(&daemon));
    subcommands(&home, &samples);
}

/// The first index and the restart's scan are of words, whatever the settings.
fn starting(home: &Home, source: &Path) -> Daemon {
    home.key("warm", &[]);
    let by_words = || home.serving(home.command(&[]));
    start(home, "first index", by_words()).stop();
    let daemon = start(home, "restart", by_words());
    if std::env::args().any(|argument| argument == "--words") {
        return daemon;
    }
    daemon.stop();
    workload::vectors::make_up(home, source);
    let daemon = start(home, "restart with the models", home.serving_with_models());
    assert_ne!(daemon.status()["semantic"]["state"], "off");
    daemon
}

fn start(home: &Home, name: &str, command: Command) -> Daemon {
    let begun = Instant::now();
    let daemon = home.start(command);
    daemon.search("anything");
    let answering = begun.elapsed();
    until_ready(&daemon);
    daemon.wait_for_vectors();
    let (ready, index) = (begun.elapsed(), daemon.status()["index"].take());
    let (documents, chunks, resident) = (&index["documents"], &index["chunks"], resident_mb(&daemon));
    println!(
        "{name}: answering in {answering:.0?}, ready in {ready:.2?}; {documents} documents, {chunks} chunks, {resident} MB"
    );
    // Lets it merge its segments and empty its log.
    until(|| {
        let used = workload::processor_time(&daemon);
        std::thread::sleep(Duration::from_millis(1500));
        workload::processor_time(&daemon) - used < Duration::from_millis(30)
    });
    daemon
}

fn reading(home: &Home, daemon: &Daemon, samples: &[Sample]) {
    let path = |round: usize| format!("copy0/{}", samples[round].path);
    let folder = path(0).split('/').take(2).collect::<Vec<_>>().join("/");
    let limited = daemon.with_key(Some(&home.key("limited", &["--folder", &folder])));
    let word = |round: usize| samples[round].short.split(' ').next().unwrap();
    let typo = |round| {
        word(round)
            .chars()
            .enumerate()
            .flat_map(|(at, c)| [Some(c), (at == 2).then_some('q')])
            .flatten()
            .collect::<String>()
    };
    let search = |name: &str, client: &Client, arguments: &dyn Fn(usize) -> Value| {
        measure(&format!("search_knowledge, {name}"), ROUNDS, |round| {
            call(client, "search_knowledge", arguments(round))
        });
    };
    search("short", daemon, &|round| json!({"query": samples[round].short}));
    search("long", daemon, &|round| json!({"query": samples[round].long}));
    search("long, limit 50", daemon, &|round| json!({"query": samples[round].long, "limit": 50}));
    search("phrase", daemon, &|round| json!({"query": format!("\"{}\"", samples[round].long)}));
    search("prefix", daemon, &|round| json!({"query": word(round).chars().take(4).chain(['*']).collect::<String>()}));
    search("typo", daemon, &|round| json!({"query": typo(round)}));
    search("name with punctuation", daemon, &|round| json!({"query": format!(".{}", word(round))}));
    search(
        "exclusion",
        daemon,
        &|round| json!({"query": format!("{} -{}", samples[round].long, word((round + 1) % ROUNDS))}),
    );
    search("long, folder", daemon, &|round| json!({"query": samples[round].long, "folder": folder}));
    search("long, since a date", daemon, &|round| json!({"query": samples[round].long, "modified_after": "1d"}));
    search("newest", daemon, &|_| json!({"modified_after": "1d"}));
    search("long, limited key", &limited, &|round| json!({"query": samples[round].long}));
    search("typo, limited key", &limited, &|round| json!({"query": typo(round)}));
    measure("get_document", ROUNDS, |round| call(daemon, "get_document", json!({"name": path(round)})));
    measure("get_document, a miss", ROUNDS, |round| daemon.attempt("get_document", json!({"name": typo(round)})));
    measure("list_topics", ROUNDS, |_| call(daemon, "list_topics", json!({})));
    measure("initialize", ROUNDS, |_| daemon.instructions());
    for route in ["/healthz", "/status", "/metrics"] {
        measure(route, ROUNDS, |_| daemon.get(route));
    }
}

fn writing(home: &Home, daemon: &Daemon, samples: &[Sample]) {
    measure("saved to searchable", 30, |round| {
        home.write("saved.md", format!("marker{round}x{round}y"));
        until_found(daemon, &format!("marker{round}x{round}y"));
    });
    let note = |name: &str, round: usize| format!("memory/{name}{round}.md");
    // Each line is searched for, to tell the agent what it repeats.
    let line = |number: usize| &samples[number].long;
    measure("write_note, three lines", 20, |round| {
        let content = format!("# Note\n{}\n{}\n{}\nTO-EDIT", line(round), line(round + 20), line(round + 40));
        call(daemon, "write_note", json!({"path": note("a", round), "content": content}))
    });
    measure("edit_note, one line", 20, |round| {
        call(daemon, "edit_note", json!({"path": note("a", round), "old": "TO-EDIT", "new": line(round + 60)}))
    });
    measure("move_note", 20, |round| {
        call(daemon, "move_note", json!({"path": note("a", round), "to": note("b", round)}))
    });
    measure("note_history", 20, |round| call(daemon, "note_history", json!({"path": note("a", round)})));
    measure("delete_note", 10, |round| call(daemon, "delete_note", json!({"path": note("b", round)})));
}

fn todos(daemon: &Daemon) {
    let create = |title: String| daemon.call("create_todo", json!({"title": title}))["id"].take();
    // A title that opens like a heading is not checked for repeats, so the board fills in seconds.
    let ids: Vec<Value> = (0..10_000).map(|number| create(format!("#{number} Tâche numéro"))).collect();
    measure("create_todo, among 10,000", ROUNDS, |round| create(format!("Autre tâche {round}")));
    measure("list_todos", ROUNDS, |_| call(daemon, "list_todos", json!({})));
    measure("list_todos, search", ROUNDS, |round| {
        call(daemon, "list_todos", json!({"search": format!("numero {round}7")}))
    });
    measure("move_todo", ROUNDS, |round| call(daemon, "move_todo", json!({"todoId": ids[round], "newStatus": "done"})));
    measure("update_todo", ROUNDS, |round| {
        call(daemon, "update_todo", json!({"todoId": ids[round], "priority": "high"}))
    });
    measure("delete_todo", ROUNDS, |round| call(daemon, "delete_todo", json!({"todoId": ids[round]})));
}

fn pages(home: &Home, daemon: &Daemon, samples: &[Sample]) {
    let owner = home.owner(daemon);
    let encoded = |text: &str| {
        url::form_urlencoded::byte_serialize(text.as_bytes())
            .collect::<String>()
            .replace('+', "%20")
            .replace("%2F", "/")
    };
    measure("page /results", ROUNDS, |round| owner.page(&format!("/results?q={}", encoded(&samples[round].short))));
    measure("page /read", ROUNDS, |round| owner.page(&format!("/read/copy0/{}", encoded(&samples[round].path))));
    for page in ["/", "/board", "/history/memory/a0.md", "/activity", "/system", "/settings", "/manual/web"] {
        measure(&format!("page {page}"), ROUNDS, |_| owner.page(page));
    }
    editor::editing(&owner, samples);
    measure("sign in", 5, |_| {
        workload::harness::Browser::signed_in(daemon, "owner@example.org", workload::harness::PASSWORD)
    });
}

fn large_note(home: &Home, daemon: &Daemon, samples: &[Sample]) {
    let mut text = String::new();
    for (number, sample) in samples.iter().cycle().enumerate().take_while(|(number, _)| *number < 36_000) {
        text += &format!("## Part {number}\n\n{:.820}\n\n", format!("{} ", sample.long).repeat(30));
    }
    let saved = timed(|| {
        home.write("memory/large.md", format!("{text}lastword"));
        until_found(daemon, "lastword");
    });
    println!("a note of {} MB: saved to searchable in {saved:.2?}", text.len() / 1_000_000);
    let mut file = std::fs::File::options().append(true).open(home.corpus.join("memory/large.md")).unwrap();
    until_ready(daemon);
    measure("30 MB: a line appended, to searchable", 5, |round| {
        file.write_all(format!("\nappended{round}x{round}y").as_bytes()).unwrap();
        until_found(daemon, &format!("appended{round}x{round}y"));
    });
    measure("30 MB: get_document, last page", 5, |_| {
        call(daemon, "get_document", json!({"name": "large", "offset": 28_000_000}))
    });
    measure("30 MB: get_document, one section", 5, |_| {
        call(daemon, "get_document", json!({"name": "large", "section": "Part 30000"}))
    });
    let owner = workload::harness::Browser::signed_in(daemon, "owner@example.org", workload::harness::PASSWORD);
    measure("30 MB: page /read", 5, |_| owner.page("/read/memory/large.md"));
    measure("30 MB: edit_note", 1, |_| {
        call(daemon, "edit_note", json!({"path": "memory/large.md", "old": "lastword", "new": "end"}))
    });
}

fn forgetting(home: &Home, daemon: &Daemon) {
    (0..20).for_each(|number| home.write(&format!("acme/{number}.md"), format!("forgettable {number}")));
    until_found(daemon, "forgettable");
    until_ready(daemon);
    daemon.document("acme/0.md");
    std::fs::remove_dir_all(home.corpus.join("acme")).unwrap();
    let forget = || measure("alexandria forget", 1, |_| home.run(&["forget", "acme"]));
    let mut times = times_during(forget, |round| {
        call(daemon, "create_todo", json!({"title": format!("Meanwhile {round}")}));
        call(
            daemon,
            "write_note",
            json!({"path": "memory/meanwhile.md", "content": round.to_string(), "mode": "append"}),
        );
        call(daemon, "search_knowledge", json!({"query": "meanwhile", "mode": "keyword"}));
    });
    let [p50, worst] = [50, 100].map(|percent| percentile(&mut times, percent));
    println!("meanwhile, a todo, a note and a search: p50 {p50:.0} ms, {worst:.0} ms at worst");
}

fn subcommands(home: &Home, samples: &[Sample]) {
    // A `#` stands for the round's number.
    let run = |arguments: &[&str], rounds| {
        let name: Vec<&str> = arguments.iter().copied().take_while(|word| !word.contains(['-', '#'])).collect();
        measure(&format!("alexandria {}", name.join(" ")), rounds, |round| {
            let arguments = arguments.iter().map(|argument| argument.replace('#', &round.to_string()));
            let output = home.command(&[]).args(arguments).output().unwrap();
            // It says by its status what it found.
            let may_fail = name[0] == "doctor";
            assert!(output.status.success() || may_fail, "{}", String::from_utf8_lossy(&output.stderr));
        })
    };
    run(&["search", "--", &samples[0].short], 20);
    for arguments in [
        &["status"][..],
        &["activity"],
        &["key", "create", "k#"],
        &["key", "list"],
        &["key", "revoke", "k#"],
        &["user", "list"],
    ] {
        run(arguments, 20);
    }
    for arguments in [&["pair", "p#"][..], &["mcp", "list"], &["doctor"], &["service", "install", "--dry-run"]] {
        run(arguments, 5);
    }
    for arguments in [&["backup", "backup#"][..], &["reindex"]] {
        run(arguments, 1);
    }
}
