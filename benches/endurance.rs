//! The daemon with default settings: at rest, under an import, and under 64 clients while files churn. A laptop's hooks
//! run in each timed phase. A call that fails ends the benchmark; hooks fail in silence, so their results are counted.
//!
//! `cargo bench --bench endurance -- FOLDER [SECONDS]`

mod workload;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use workload::harness::{Client, Daemon, Home, Laptop};
use workload::{
    RECALLED_NOTE, RECALLING_PROMPT, Sample, call, percentile, proc_figure, processor_time, report, resident_mb, timed,
    times_during, until, until_ready,
};

const CLIENTS: usize = 64;
const IDLE: Duration = Duration::from_secs(60);
const SAMPLING: Duration = Duration::from_secs(5);
const BETWEEN_PROMPTS: Duration = Duration::from_millis(250);

fn main() {
    let (source, seconds) = workload::arguments(600);
    let home = Home::new();
    workload::copy_apart(&home, &source, "notes", 0);
    workload::copy_apart(&home, &source, "../import", 1);
    let samples = workload::samples(&source, 1000);
    let by_words = home.start(home.serving(home.command(&[])));
    until_ready(&by_words);
    by_words.stop();
    workload::vectors::make_up(&home, &source);
    home.write(RECALLED_NOTE.0, RECALLED_NOTE.1);
    let daemon = home.serve_with_models();

    let with_one_client = |name: &str, work: &dyn Fn()| {
        let search = |round: usize| {
            call(&daemon, "search_knowledge", json!({"query": samples[round % samples.len()].short}));
        };
        let mut times = times_during(|| prompting_during(&home, &daemon, name, work), search);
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
        until(|| !daemon.find_with(json!({"folder": "import", "limit": 1})).is_empty());
        until_ready(&daemon);
    });
    with_one_client("while it is embedded", &|| std::thread::sleep(SAMPLING));
    let with_import = documents();
    std::fs::rename(&inside, &outside).unwrap();
    until(|| documents() < with_import);
    until_ready(&daemon);

    let length = Duration::from_secs(seconds as u64);
    prompting_during(&home, &daemon, "in the crowd", || crowd(&home, &daemon, &samples, length));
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

/// Opens one conversation after another, and has each kept. A hook that runs out of time recalls nothing, and pauses its
/// laptop's next ones, so each phase has a laptop of its own.
fn prompting_during(home: &Home, daemon: &Daemon, name: &str, work: impl FnOnce()) {
    let kept = || {
        let topics = daemon.call("list_topics", json!({"folder": "memory/conversations"}));
        topics["total_documents"].as_u64().unwrap()
    };
    let (laptop, recalls, kept_before) = (Laptop::new(), std::sync::Mutex::new(Vec::new()), kept());
    laptop.connect(home, &[&name.replace(' ', "-")], &["--conversations"]);
    let rounds = times_during(work, |round| {
        let (talk, begun) = (laptop.talk("work"), Instant::now());
        if talk.prompt(RECALLING_PROMPT).contains(RECALLED_NOTE.0) {
            recalls.lock().unwrap().push(begun.elapsed());
        }
        talk.write("user", format!("Run the tests of step {round}"));
        talk.write("assistant", json!([{"type": "text", "text": "They pass."}]));
        talk.stop();
        std::thread::sleep(BETWEEN_PROMPTS);
    });
    let (mut times, count, kept) = (recalls.into_inner().unwrap(), rounds.len(), kept() - kept_before);
    // The server may still keep a turn that the hook gave up on, so a conversation can be in both counts.
    let waiting = laptop.run(&["conversations"]).matches(" waiting").count();
    println!("{name}: of {count} conversations, {kept} were kept and {waiting} wait on the laptop");
    println!("{name}: {} recalled their note", times.len());
    if !times.is_empty() {
        let [p50, worst] = [50, 100].map(|percent| percentile(&mut times, percent));
        println!("{name}: recall, p50 {p50:.0} ms, {worst:.0} ms at worst");
    }
}

/// One call of an agent: most often a search.
fn any_call(samples: &[Sample]) -> (&'static str, Value) {
    let Sample { short, long, path } = fastrand::choice(samples).unwrap();
    let note = format!("memory/crowd/{}.md", fastrand::usize(..200));
    match fastrand::usize(..10) {
        0 => ("write_note", json!({"path": note, "content": long, "mode": "append"})),
        1 => ("create_todo", json!({"title": short})),
        2 => ("get_document", json!({"name": format!("notes/{path}")})),
        3..=6 => ("search_knowledge", json!({"query": short})),
        _ => ("search_knowledge", json!({"query": long})),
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
    let agent = || -> Vec<(&str, Duration)> {
        let client = Client::new(port, &home.data.join("tls/ca.pem"), key);
        let calls = std::iter::repeat_with(|| any_call(samples)).take_while(|_| !done.load(Relaxed));
        calls.map(|(tool, arguments)| (tool, timed(|| call(&client, tool, arguments)))).collect()
    };
    let calls: Vec<_> = std::thread::scope(|threads| {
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
    println!("{CLIENTS} clients: {} calls, no error", calls.len());
    let mut by_tool = BTreeMap::<_, Vec<_>>::new();
    calls.into_iter().for_each(|(tool, time)| by_tool.entry(tool).or_default().push(time));
    by_tool.into_iter().for_each(|(tool, mut times)| report(tool, &mut times));
}
