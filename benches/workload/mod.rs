//! What the benchmarks share: their arguments, a corpus to work on, queries drawn from it, and measuring.
#![allow(dead_code, reason = "each benchmark uses its own part of this and of the harness")]

#[path = "../../tests/blackbox/harness/mod.rs"]
#[allow(unused_imports)]
pub mod harness;
pub mod vectors;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use self::harness::{Client, Daemon, Home, files_below};

/// `FOLDER [NUMBER]`, among flags such as Cargo's own `--bench`.
pub fn arguments(default: usize) -> (PathBuf, usize) {
    let mut given = std::env::args().skip(1).filter(|argument| !argument.starts_with("--"));
    (
        given.next().unwrap_or_else(|| "corpus".into()).into(),
        given.next().map_or(default, |number| number.parse().unwrap()),
    )
}

/// Puts one copy of `source` at `target`, within the corpus. Its headings end in as many spaces as its `number`, since
/// equal chunks would share their vectors.
pub fn copy_apart(home: &Home, source: &Path, target: &str, number: usize) {
    for file in files_below(source) {
        let path = format!("{target}/{}", file.strip_prefix(source).unwrap().display());
        let Ok(text) = fs::read_to_string(&file) else { continue };
        let padded = |line: &str| {
            let spaces = if line.starts_with('#') { number } else { 0 };
            format!("{line}{:spaces$}\n", "")
        };
        home.write(&path, text.lines().map(padded).collect::<String>());
    }
}

/// Without the checks of the test client, which would be timed too.
pub fn call(client: &Client, tool: &str, arguments: Value) {
    let reply = client.try_rpc("tools/call", json!({"name": tool, "arguments": arguments})).unwrap();
    assert!(reply.body.contains("\"isError\":false"), "{tool}: {}", reply.body);
}

/// A note, and a prompt that recalls it.
pub const RECALLED_NOTE: (&str, &str) = (
    "clients/quillfeather/contract.md",
    "# Quillfeather contract\n\nThe day rate agreed with Quillfeather is 950 euros, payable within thirty days.\n",
);
pub const RECALLING_PROMPT: &str = "Draft the invoice for Quillfeather, at the day rate that we agreed in the contract";

pub struct Sample {
    /// Two or three of a line's longer words.
    pub short: String,
    /// Ten words in a row.
    pub long: String,
    /// Relative to the folder that it was drawn from.
    pub path: String,
}

pub fn samples(folder: &Path, count: usize) -> Vec<Sample> {
    let mut files = files_below(folder);
    files.retain(|file| file.extension().is_some_and(|extension| extension == "md"));
    files.sort();
    let mut random = fastrand::Rng::with_seed(std::env::var("SEED").map_or(1, |seed| seed.parse().unwrap()));
    let draw = || {
        let file = random.choice(&files)?;
        let text = fs::read_to_string(file).ok()?.to_lowercase();
        let line =
            random.choice(text.lines().filter(|line| line.len() > 80 && !line.contains('/')).collect::<Vec<_>>())?;
        let words: Vec<&str> = line.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).collect();
        let long = random.choice(words.windows(10))?.join(" ");
        let wanted = random.usize(2..=3);
        let short = random.choose_multiple(words.iter().copied().filter(|word| word.len() > 4), wanted);
        let path = file.strip_prefix(folder).ok()?.to_str()?.into();
        (short.len() == wanted).then(|| Sample { short: short.join(" "), long, path })
    };
    std::iter::repeat_with(draw).flatten().take(count).collect()
}

pub fn timed<T>(work: impl FnOnce() -> T) -> Duration {
    let begun = Instant::now();
    std::hint::black_box(work());
    begun.elapsed()
}

/// In milliseconds.
pub fn percentile(times: &mut [Duration], percent: usize) -> f64 {
    times.sort();
    times[(times.len() * percent / 100).min(times.len() - 1)].as_secs_f64() * 1000.0
}

/// Prints the median and p95 of `rounds` calls. After three seconds it stops at twenty, on which a later step may build.
pub fn measure<T>(name: &str, rounds: usize, mut work: impl FnMut(usize) -> T) {
    let begun = Instant::now();
    let rounds = (0..rounds).take_while(|round| *round < 20 || begun.elapsed().as_secs() < 3);
    let mut times: Vec<_> = rounds.map(|round| timed(|| work(round))).collect();
    report(name, &mut times);
}

pub fn report(name: &str, times: &mut [Duration]) {
    println!("{name:<44} p50 {:>9.2} ms   p95 {:>9.2} ms", percentile(times, 50), percentile(times, 95));
}

/// Times `call` over and over on another thread, for as long as `work` lasts.
pub fn times_during(work: impl FnOnce(), call: impl Fn(usize) + Sync) -> Vec<Duration> {
    let done = AtomicBool::new(false);
    std::thread::scope(|threads| {
        let caller = threads.spawn(|| {
            let rounds = (0..).take_while(|round| *round == 0 || !done.load(Relaxed));
            rounds.map(|round| timed(|| call(round))).collect()
        });
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
        done.store(true, Relaxed);
        outcome.unwrap();
        caller.join().unwrap()
    })
}

/// A number from one of the daemon's files in `/proc`, which makes these benchmarks Linux's only.
pub fn proc_figure(daemon: &Daemon, file: &str, name: &str) -> u64 {
    let text = fs::read_to_string(format!("/proc/{}/{file}", daemon.pid())).unwrap();
    text.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next()?.parse().ok()).unwrap()
}

pub fn resident_mb(daemon: &Daemon) -> u64 {
    proc_figure(daemon, "status", "VmRSS:") * 1024 / 1_000_000
}

/// Over all its threads, those that have ended too.
pub fn processor_time(daemon: &Daemon) -> Duration {
    let stat = fs::read_to_string(format!("/proc/{}/stat", daemon.pid())).unwrap();
    let ticks: u64 =
        stat.rsplit(") ").next().unwrap().split(' ').skip(11).take(2).map(|ticks| ticks.parse::<u64>().unwrap()).sum();
    Duration::from_millis(ticks * 10)
}

/// Unlike a test's wait, it has no limit, and looks often.
pub fn until(mut condition: impl FnMut() -> bool) {
    while !condition() {
        std::thread::sleep(Duration::from_millis(2));
    }
}

/// Until a search for exactly this phrase finds it.
pub fn until_found(client: &Client, phrase: &str) {
    until(|| !client.find_with(json!({"query": format!("\"{phrase}\""), "mode": "keyword"})).is_empty());
}

pub fn until_ready(daemon: &Daemon) {
    while daemon.status()["index"]["state"] != "ready" {
        std::thread::sleep(Duration::from_millis(20));
    }
}
