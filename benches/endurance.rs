//! The daemon with default settings: at rest, under an import, and under 64 clients while files churn. A laptop's hooks
//! run all the while. Any error ends the benchmark.
//!
//! `cargo bench --bench endurance -- FOLDER [SECONDS]`

mod workload;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use serde_json::json;

use workload::harness::{Client, Daemon, Home, Laptop};
use workload::{
    RECALLED_NOTE, RECALLING_PROMPT, Sample, call, percentile, proc_figure, processor_time, resident_mb, timed,
    times_during, until, until_ready,
};

const CLIENTS: usize = 64;
const IDLE: Duration = Duration::from_secs(60);
const SAMPLING: Duration = Duration::from_secs(5);
const BETWEEN_PROMPTS: Duration = Duration::from_millis(250);

fn main() {
    let (source, seconds) = workload::arguments(600);
    let (home, laptop) = (Home::new(), Laptop::new());
    workload::copy_apart(&home, &source, "notes", 0);
    workload::copy_apart(&home, &source, "../import", 1);
    let samples = workload::samples(&source, 1000);
    let by_words = home.start(home.serving(home.command(&[])));
    until_ready(&by_words);
    by_words.stop();
    workload::vectors::make_up(&home, &source);
    home.write(RECALLED_NOTE.0, RECALLED_NOTE.1);
    let daemon = home.serve_with_models();
    laptop.connect(&home, &["laptop"], &["--conversations"]);

    let with_one_client = |name: &str, work: &dyn Fn()| {
        let search = |round: usize| {
            call(&daemon, "search_knowledge", json!({"query": samples[round % samples.len()].short}));
        };
        let mut times = times_during(|| prompting_during(&laptop, name, work), search);
        let [p50, p95] = [50, 95].map(|percent| percentile(&mut times, percent));
        println!("{name}: one client's short queries, p50 {p50:.1} ms, p95 {p95:.1} ms");
    };
    with_one_client("quiet", &|| std::thread::sleep(SAMPLING));
    daemon.wait_for_vectors();
    idle(&daemon);

    let documents = || daemon.status()["index"]["documents"].as_u64().unwrap();
    let (outside, inside) = (home.path().join("import"), home.corpus.join("import"));
    with_one_client("during an import", &|| {
        std::fs::rename(&outside, &inside).unwrap();
        until(|| daemon.status()["index"]["state"] != "ready");
        until_ready(&daemon);
    });
    with_one_client("while it is embedded", &|| std::thread::sleep(SAMPLING));
    let with_import = documents();
    std::fs::rename(&inside, &outside).unwrap();
    until(|| documents() < with_import);
    until_ready(&daemon);

    prompting_during(&laptop, "in the crowd", || crowd(&home, &daemon, &samples, Duration::from_secs(seconds as u64)));
    assert!(!daemon.log().contains("ERROR") && !daemon.log().contains("WARN"), "{}", daemon.log());
}

fn idle(daemon: &Daemon) {
    // The last use of a key is saved within a minute.
    std::thread::sleep(IDLE + Duration::from_secs(5));
    let (processor, written) = (processor_time(daemon), proc_figure(daemon, "io", "write_bytes:"));
    std::thread::sleep(IDLE);
    let share = (processor_time(daemon) - processor).as_secs_f64() / IDLE.as_secs_f64() * 100.0;
    println!("idle: {share:.3}% of a core, {} bytes written", proc_figure(daemon, "io", "write_bytes:") - written);
}

/// Opens one conversation after another, and has each kept. A hook that runs out of time recalls nothing.
fn prompting_during(laptop: &Laptop, name: &str, work: impl FnOnce()) {
    let prompts = std::sync::Mutex::new(Vec::new());
    times_during(work, |round| {
        let (talk, begun) = (laptop.talk("work"), Instant::now());
        let is_recalled = talk.prompt(RECALLING_PROMPT).contains(RECALLED_NOTE.0);
        prompts.lock().unwrap().push((begun.elapsed(), is_recalled));
        talk.write("user", format!("Run the tests of step {round}"));
        talk.write("assistant", json!([{"type": "text", "text": "They pass."}]));
        talk.stop();
        std::thread::sleep(BETWEEN_PROMPTS);
    });
    let (mut times, recalls): (Vec<_>, Vec<bool>) = prompts.into_inner().unwrap().into_iter().unzip();
    let [p50, worst] = [50, 100].map(|percent| percentile(&mut times, percent));
    let recalled = recalls.iter().filter(|is_recalled| **is_recalled).count();
    println!(
        "{name}: {recalled} of {} prompts recalled their note, p50 {p50:.0} ms, {worst:.0} ms at worst",
        times.len()
    );
}

/// One call of an agent: most often a search.
fn act(client: &Client, samples: &[Sample]) {
    let Sample { short, long, path } = fastrand::choice(samples).unwrap();
    let note = format!("memory/crowd/{}.md", fastrand::usize(..200));
    match fastrand::usize(..10) {
        0 => call(client, "write_note", json!({"path": note, "content": long, "mode": "append"})),
        1 => call(client, "create_todo", json!({"title": short})),
        2 => call(client, "get_document", json!({"name": format!("notes/{path}")})),
        3..=6 => call(client, "search_knowledge", json!({"query": short})),
        _ => call(client, "search_knowledge", json!({"query": long})),
    }
}

/// Writes or removes one of 500 files.
fn churn(home: &Home, samples: &[Sample]) {
    let path = format!("churn/{}/{}.md", fastrand::usize(..20), fastrand::usize(..25));
    if fastrand::usize(..4) > 0 || std::fs::remove_file(home.corpus.join(&path)).is_err() {
        let section = |_| format!("## Part\n{}\n", fastrand::choice(samples).unwrap().long.repeat(10));
        home.write(&path, (0..fastrand::usize(1..10)).map(section).collect::<String>());
    }
}

fn crowd(home: &Home, daemon: &Daemon, samples: &[Sample], length: Duration) {
    let (done, port, key) = (AtomicBool::new(false), daemon.port, daemon.key.as_deref());
    let agent = || -> Vec<Duration> {
        let client = Client::new(port, &home.data.join("tls/ca.pem"), key);
        (0..).take_while(|_| !done.load(Relaxed)).map(|_| timed(|| act(&client, samples))).collect()
    };
    let mut times: Vec<Duration> = std::thread::scope(|threads| {
        let agents: Vec<_> = (0..CLIENTS).map(|_| threads.spawn(agent)).collect();
        let (begun, mut changes) = (Instant::now(), 0);
        for tenth in 1..=10 {
            let mut longest_log = 0;
            while begun.elapsed() < length / 10 * tenth {
                churn(home, samples);
                changes += 1;
                std::thread::sleep(Duration::from_millis(50));
                longest_log = longest_log.max(home.data.join("knowledge.db-wal").metadata().unwrap().len());
            }
            let handles = std::fs::read_dir(format!("/proc/{}/fd", daemon.pid())).unwrap().count();
            let (seconds, resident, log) = (begun.elapsed().as_secs(), resident_mb(daemon), longest_log / 1_000_000);
            println!("{seconds:>4} s: {resident} MB, {handles} handles, log up to {log} MB, {changes} changes");
        }
        done.store(true, Relaxed);
        agents.into_iter().flat_map(|agent| agent.join().unwrap()).collect()
    });
    let [p50, p99] = [50, 99].map(|percent| percentile(&mut times, percent));
    println!("{CLIENTS} clients: {} calls, no error, p50 {p50:.0} ms, p99 {p99:.0} ms", times.len());
}
