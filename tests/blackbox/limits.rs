//! What is too large, too many or too slow is refused, and the daemon goes on.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use foundation::access::Access;
use foundation::config::{Places, Settings};
use serde_json::json;

use crate::harness::{Client, Home, assert_contains, wait_until};

#[cfg(target_os = "linux")]
#[test]
fn input_far_past_each_limit_is_refused_under_a_memory_cap() {
    const CAP: u64 = 256 << 20;
    let home = Home::with(&[("a.md", "word")]);
    for name in ["huge.md", "huge.pdf"] {
        std::fs::File::create(home.corpus.join(name)).unwrap().set_len(CAP * 8).unwrap();
    }
    let daemon = home.start(home.serving(home.confined(&format!("ulimit -d {}", CAP >> 10))));
    daemon.settle();
    let problems = daemon.status()["index"]["problems"].take();
    assert_contains(problems[0]["reason"].as_str().unwrap(), "32 MiB");
    assert_contains(problems[1]["reason"].as_str().unwrap(), "200 MiB");
    assert_contains(&daemon.refusal("search_knowledge", json!({"query": "word ".repeat(700_000)})), "2000 characters");
    assert_contains(&daemon.refusal("search_knowledge", json!({"query": "word", "limit": 1u64 << 40})), "1 to 50");

    // A body that does not say its length, and would not fit.
    let mut stream = TcpStream::connect(("127.0.0.1", daemon.port)).unwrap();
    let mut sender = stream.try_clone().unwrap();
    let head = format!(
        "POST /mcp HTTP/1.1\r\nhost: localhost\r\nx-api-key: {}\r\ncontent-type: application/json\r\n\
         transfer-encoding: chunked\r\n\r\n{:x}\r\n",
        daemon.key.as_ref().unwrap(),
        CAP * 2
    );
    let mut status = [0; 12];
    std::thread::scope(|threads| {
        // It ends with an error once the daemon has hung up.
        threads
            .spawn(move || std::io::copy(&mut head.as_bytes().chain(std::io::repeat(b' ').take(CAP * 2)), &mut sender));
        stream.read_exact(&mut status).unwrap();
    });
    assert_eq!(&status, b"HTTP/1.1 413");
    assert_eq!(daemon.find("word"), ["a.md"]);
}

#[test]
fn a_handshake_or_headers_that_drip_without_end_are_cut_off() {
    let home = Home::new();
    let daemon = home.serve();
    // The second announces a TLS record of 16 kB.
    let mut dripping = Vec::from([&b"GET / HTTP/1.1\r\nx-slow: "[..], &[0x16, 3, 1, 0x3f, 0xff]].map(|start| {
        let mut stream = TcpStream::connect(("127.0.0.1", daemon.port)).unwrap();
        stream.write_all(start).unwrap();
        stream
    }));
    wait_until("both connections to be closed", || {
        dripping.retain_mut(|stream| stream.write_all(b"a").is_ok());
        dripping.is_empty()
    });
}

#[test]
fn more_idle_and_dripping_connections_than_the_limit_keep_no_client_out() {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    let maximum = getrlimit(Resource::Nofile).maximum;
    setrlimit(Resource::Nofile, Rlimit { current: Some(maximum.unwrap_or(u64::MAX).min(8192)), maximum }).unwrap();
    let home = Home::with(&[("a.md", "word")]);
    let daemon = home.serve();
    let mut idle: Vec<_> = (0..1100).map(|_| TcpStream::connect(("127.0.0.1", daemon.port)).unwrap()).collect();
    idle.iter_mut().skip(600).for_each(|stream| stream.write_all(b"GET / HT").unwrap());
    assert_eq!(Client::new(daemon.port, &home.data.join("tls/ca.pem"), daemon.key.as_deref()).find("word"), ["a.md"]);
    assert_eq!(idle[0].read(&mut [0]).unwrap(), 0, "the oldest made room");
}

#[test]
fn an_error_that_quotes_its_input_stays_short() {
    let home = Home::new();
    let daemon = home.serve();
    let (long, escaped) = ("a".repeat(100_000), "\u{1}".repeat(100_000));
    let calls = [
        (long.as_str(), json!({})),
        ("tools/call", json!({"name": "list_todos", "arguments": long})),
        ("tools/call", json!({"name": "note_history", "arguments": {"path": long}})),
        ("tools/call", json!({"name": "search_knowledge", "arguments": {"query": "a", "mode": escaped}})),
    ];
    for (method, params) in calls {
        let reply = daemon.try_rpc(method, params).unwrap();
        assert!(reply.body.len() <= 40_000, "{}", reply.body.len());
        assert!(reply.json()["error"].is_object() || reply.json()["result"]["isError"] == true);
    }
}

#[test]
fn reads_and_health_are_answered_while_writes_queue() {
    let home = Home::with(&[("a.md", "word")]);
    let daemon = home.serve();
    let owner = home.owner(&daemon);
    // Each write waits up to five seconds for this lock.
    let database = rusqlite::Connection::open(home.data.join("state.db")).unwrap();
    database.execute_batch("BEGIN IMMEDIATE").unwrap();
    let write = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "write_note",
        "arguments": {"path": "memory/b.md", "content": "- x", "mode": "append"}}})
    .to_string();
    let mut queued: Vec<TcpStream> = (0..40).map(|_| TcpStream::connect(("127.0.0.1", daemon.port)).unwrap()).collect();
    for stream in &mut queued {
        let head = format!("POST /mcp HTTP/1.1\r\nhost: localhost\r\nx-api-key: {}", daemon.key.as_ref().unwrap());
        write!(stream, "{head}\r\ncontent-type: application/json\r\ncontent-length: {}\r\n\r\n{write}", write.len())
            .unwrap();
        stream.set_nonblocking(true).unwrap();
    }
    assert_eq!(daemon.find("word"), ["a.md"]);
    assert_eq!(daemon.history("a.md"), json!([]));
    assert_eq!(daemon.get("/healthz").status, 200);
    owner.page("/activity");
    let answered = queued.iter().filter(|stream| stream.peek(&mut [0]).is_ok()).count();
    assert!(answered < 20, "{answered}");

    // Those whose client has left are never run.
    drop(queued);
    daemon.find("word");
    drop(database);
    daemon.append("memory/b.md", "- last");
    assert!(home.read("memory/b.md").lines().count() < 20);
}

#[test]
fn a_phrase_of_very_common_words_is_answered() {
    let home = Home::new();
    for number in 0..60 {
        let words: String = (0..4000).map(|word| format!("a t{} ", word * 61 + number)).collect();
        home.write(&format!("{number}.md"), format!("{words}{}", "a ".repeat(if number == 7 { 998 } else { 900 })));
    }
    let daemon = home.serve();
    assert_eq!(daemon.find("\"a t7 a t68 a t129 a t190\""), ["7.md"]);
    assert_eq!(daemon.find("\"a t7 a t68 a t129 a t191\""), [""; 0]);
}

#[test]
fn past_its_budget_a_read_of_the_index_is_refused_with_the_cause() {
    let home = Home::with(&[("a.md", "word")]);
    let mut settings = Settings::load_in(&Places::under(home.path()), None, Some(home.path())).unwrap();
    settings.config.corpus = Some(home.corpus.clone());
    let (index, access) = (index::Index::open(&settings).unwrap(), Access::operator());
    index.settle().unwrap();
    let mut view = index.view(&access).unwrap();
    let chunk = view.documents()[0].id;
    view.set_budget(Some(Duration::from_millis(1)));
    // No machine reads a million times within that.
    let refusal = (0..1_000_000).find_map(|_| view.chunk(chunk).err()).unwrap();
    assert_contains(&refusal.to_string(), "too long");
    view.set_budget(None);
    assert_eq!(view.chunk(chunk).unwrap().text, "word");
    index.stop();
}

#[cfg(target_os = "linux")]
#[test]
fn reading_a_changed_document_waits_for_a_free_converter() {
    use std::fs;

    use nix::sys::signal::{Signal, kill};
    use nix::unistd::Pid;

    let home = Home::with(&[("prices.csv", "item\nnarwhal\n")]);
    let daemon = home.serve();
    let own = |what: &str| {
        fs::read_dir(format!("/proc/{}/{what}", daemon.pid())).unwrap().flatten().map(|entry| entry.path())
    };
    let converters = || -> Vec<Pid> {
        let lists = own("task").filter_map(|thread| fs::read_to_string(thread.join("children")).ok());
        lists.collect::<String>().split_whitespace().map(|id| Pid::from_raw(id.parse().unwrap())).collect()
    };
    let signal_converters = |signal| converters().into_iter().for_each(|id| _ = kill(id, signal));
    let is_stopped = |id: &Pid| fs::read_to_string(format!("/proc/{id}/stat")).is_ok_and(|stat| stat.contains(") T "));
    let mut round = 0;
    wait_until("every converter to be caught at work", || {
        round += 1;
        home.write(&format!("busy{}.csv", round % 4), format!("a,{round}\n").repeat(20_000));
        signal_converters(Signal::SIGSTOP);
        converters().into_iter().filter(is_stopped).count() == convert::MOST_AT_ONCE
    });

    home.write("prices.csv", "item\nbeluga\n");
    let client: &Client = &daemon;
    std::thread::scope(|threads| {
        let reader = threads.spawn(|| client.document("prices.csv"));
        let mut times_seen = 0;
        wait_until("the reader to wait with the file open", || {
            assert!(!reader.is_finished());
            let is_open =
                own("fd").filter_map(|file| fs::read_link(file).ok()).any(|file| file.ends_with("prices.csv"));
            times_seen += usize::from(is_open);
            times_seen == 20
        });
        assert_eq!(converters().len(), convert::MOST_AT_ONCE);
        signal_converters(Signal::SIGCONT);
        assert_contains(&reader.join().unwrap(), "beluga");
    });
}
