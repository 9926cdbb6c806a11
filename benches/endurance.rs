//! The daemon at rest, under an import, under 64 clients while files churn, and while it embeds. Searches are by words.
//!
//! `cargo bench --bench endurance -- FOLDER [SECONDS]`

mod workload;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use models::{EMBEDDER, Source, fetch};
use serde_json::json;

use workload::harness::{Client, Daemon, Home};
use workload::{Sample, percentile, proc_figure, processor_time, resident_mb, timed, until, until_ready};

const CLIENTS: usize = 64;
const IDLE: Duration = Duration::from_secs(60);
const SAMPLING: Duration = Duration::from_secs(3);

fn main() {
    let (source, seconds) = workload::arguments(600);
    let home = Home::new();
    home.copy_in(&source, "notes");
    home.copy_in(&source, "../import");
    let samples = workload::samples(&source, 1000);
    let daemon = home.start(home.serving(home.command(&[])));
    until_ready(&daemon);

    // The last use of a key is saved within a minute.
    std::thread::sleep(IDLE + Duration::from_secs(5));
    let (processor, written) = (processor_time(&daemon), proc_figure(&daemon, "io", "write_bytes:"));
    std::thread::sleep(IDLE);
    let share = (processor_time(&daemon) - processor).as_secs_f64() / IDLE.as_secs_f64() * 100.0;
    println!("idle: {share:.3}% of a core, {} bytes written", proc_figure(&daemon, "io", "write_bytes:") - written);

    searching_during(&daemon, &samples, "quiet", || std::thread::sleep(SAMPLING));
    searching_during(&daemon, &samples, "during an import", || {
        std::fs::rename(home.path().join("import"), home.corpus.join("import")).unwrap();
        std::thread::sleep(Duration::from_millis(100));
        until_ready(&daemon);
    });
    std::fs::rename(home.corpus.join("import"), home.path().join("import")).unwrap();
    std::thread::sleep(Duration::from_millis(100));
    until_ready(&daemon);
    crowd(&home, &daemon, &samples, Duration::from_secs(seconds as u64));
    daemon.stop();

    let model = fetch(&EMBEDDER, &Source::Hub, &|_, _| {}).unwrap();
    home.configure(&format!("[semantic]\nmodel_dir = {model:?}"));
    let mut command = home.serving(home.command(&[]));
    command.env_remove("ALEXANDRIA_NO_SEMANTIC");
    let daemon = home.start(command);
    until(|| daemon.status()["semantic"]["embedded"] != 0);
    searching_during(&daemon, &samples, "while chunks are embedded", || std::thread::sleep(SAMPLING));
    println!("embedding by then: {}", daemon.status()["semantic"]);
}

fn searching_during(client: &Client, samples: &[Sample], name: &str, work: impl FnOnce()) {
    let done = AtomicBool::new(false);
    let mut times = std::thread::scope(|threads| {
        let searcher = threads.spawn(|| search_until(client, samples, &done));
        work();
        done.store(true, Relaxed);
        searcher.join().unwrap()
    });
    let [p50, p95] = [50, 95].map(|percent| percentile(&mut times, percent));
    println!("one client, {name}: p50 {p50:.2} ms, p95 {p95:.2} ms");
}

/// Any error ends the benchmark.
fn search_until(client: &Client, samples: &[Sample], done: &AtomicBool) -> Vec<Duration> {
    let search = |sample: &Sample| {
        let reply = client
            .try_rpc(
                "tools/call",
                json!({"name": "search_knowledge", "arguments": {"query": sample.long, "mode": "keyword"}}),
            )
            .unwrap();
        assert!(reply.body.contains("\"isError\":false"), "{}", reply.body);
    };
    let queries = samples.iter().cycle().skip(fastrand::usize(..samples.len()));
    queries.take_while(|_| !done.load(Relaxed)).map(|sample| timed(|| search(sample))).collect()
}

fn crowd(home: &Home, daemon: &Daemon, samples: &[Sample], length: Duration) {
    let (done, client): (_, &Client) = (AtomicBool::new(false), daemon);
    let own_connection = || Client::new(client.port, &home.data.join("tls/ca.pem"), client.key.as_deref());
    let mut times: Vec<Duration> = std::thread::scope(|threads| {
        let clients: Vec<_> =
            (0..CLIENTS).map(|_| threads.spawn(|| search_until(&own_connection(), samples, &done))).collect();
        let (begun, mut reports, mut longest_log, mut changes) = (Instant::now(), 0, 0, 0);
        while begun.elapsed() < length {
            let path = format!("churn/{}/{}.md", fastrand::usize(..20), fastrand::usize(..25));
            if fastrand::usize(..4) > 0 || std::fs::remove_file(home.corpus.join(&path)).is_err() {
                let section = |_| format!("## Part\n{}\n", samples[fastrand::usize(..samples.len())].long.repeat(10));
                home.write(&path, (0..fastrand::usize(1..10)).map(section).collect::<String>());
            }
            changes += 1;
            std::thread::sleep(Duration::from_millis(50));
            longest_log = longest_log.max(home.data.join("knowledge.db-wal").metadata().unwrap().len());
            if begun.elapsed() > length / 10 * (reports + 1) - Duration::from_millis(200) {
                reports += 1;
                let handles = std::fs::read_dir(format!("/proc/{}/fd", daemon.pid())).unwrap().count();
                let (resident, log) = (resident_mb(daemon), std::mem::take(&mut longest_log) / 1_000_000);
                println!(
                    "{:>4} s: {resident} MB, {handles} handles, log up to {log} MB, {changes} changes",
                    begun.elapsed().as_secs()
                );
            }
        }
        done.store(true, Relaxed);
        clients.into_iter().flat_map(|client| client.join().unwrap()).collect()
    });
    let [p50, p99] = [50, 99].map(|percent| percentile(&mut times, percent));
    println!("{CLIENTS} clients: {} searches, no error, p50 {p50:.0} ms, p99 {p99:.0} ms", times.len());
    assert!(!daemon.log().contains("ERROR") && !daemon.log().contains("WARN"), "{}", daemon.log());
}
