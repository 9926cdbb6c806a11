//! The `extract` subcommand: a file on stdin; one line of JSON, then the Markdown, on stdout.
//!
//! One thread converts while the main one watches memory, time and the parent. Watching resident memory works on
//! macOS, which ignores `RLIMIT_AS`, and does not count address space that is reserved but never used.

use std::io::{self, Read, Write};
use std::os::unix::process::parent_id;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use nix::sys::resource::{Resource, setrlimit};

use super::document::Document;
use super::format::Format;
use super::protocol::{Converted, Failure, Limits, ORDERS_VARIABLE, Orders, Outcome};
use super::{ocr, readers, sandbox};

const WATCH_INTERVAL: Duration = Duration::from_millis(10);
/// Readers recurse as deep as a document nests.
const STACK_BYTES: usize = 64 << 20;
const LOWEST_PRIORITY: i32 = 19;

/// The body of the `extract` subcommand. The process must exit when it returns: a reader may still be running.
pub fn serve_extraction(extension: &str) -> anyhow::Result<()> {
    let format = Format::of(extension).with_context(|| format!("cannot extract text from .{extension} files"))?;
    let orders = match std::env::var(ORDERS_VARIABLE) {
        Ok(json) => serde_json::from_str(&json).with_context(|| format!("cannot read {ORDERS_VARIABLE}"))?,
        Err(_) => Orders { limits: Limits::default(), parent: parent_id(), scan: None },
    };
    // Both are precautions: no core dump holds the document, and a machine short of memory sheds this process first.
    let _ = setrlimit(Resource::RLIMIT_CORE, 0, 0);
    #[cfg(target_os = "linux")]
    let _ = std::fs::write("/proc/self/oom_score_adj", "1000");

    if orders.scan.is_some() {
        let _ = rustix::process::setpriority_process(None, LOWEST_PRIORITY);
    }
    let memory = MemoryGauge::open()?;
    // Before any thread starts, and before the first byte is read. Where the system refuses, `doctor` says so.
    let _ = sandbox::enter(&orders.scan.as_ref().map(|(_, ocr)| ocr.folders()).unwrap_or_default());

    let mut stdout = io::stdout().lock();
    match watch(format, orders, &memory) {
        Ok(mut converted) => {
            let markdown = std::mem::take(&mut converted.markdown);
            writeln!(stdout, "{}", serde_json::to_string(&Outcome::Converted(converted))?)?;
            stdout.write_all(markdown.as_bytes())?;
            Ok(stdout.flush()?)
        }
        Err(failure) => {
            let cause = failure.to_string();
            writeln!(stdout, "{}", serde_json::to_string(&Outcome::Failed(failure))?)?;
            bail!(cause)
        }
    }
}

fn watch(format: Format, Orders { limits, parent, scan }: Orders, memory: &MemoryGauge) -> Result<Converted, Failure> {
    let started = Instant::now();
    let (sender, receiver) = mpsc::channel();
    let worker = thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        let _ = sender.send(extract(format, limits, scan));
    })?;
    loop {
        match receiver.recv_timeout(WATCH_INTERVAL) {
            Ok(result) => return result,
            Err(RecvTimeoutError::Disconnected) => {
                return Err(Failure::Crashed(readers::panic_cause(worker.join().err())));
            }
            Err(RecvTimeoutError::Timeout) => {}
        }
        if parent_id() != parent {
            return Err(Failure::Interrupted("the parent process has ended".into()));
        }
        if memory.resident_bytes()? > limits.memory_bytes {
            return Err(Failure::TooMuchMemory(limits.memory_bytes));
        }
        if started.elapsed() > limits.time {
            return Err(Failure::Hung(limits.time));
        }
    }
}

fn extract(format: Format, limits: Limits, scan: Option<(ocr::Scan, ocr::Ocr)>) -> Result<Converted, Failure> {
    let mut bytes = Vec::new();
    io::stdin().take(limits.file_bytes + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limits.file_bytes {
        return Err(Failure::TooLarge(limits.file_bytes));
    }
    let mut document = Document::new(limits);
    match scan {
        Some((scan, ocr)) => document.extend(ocr.read(format, bytes, &scan)?),
        None => readers::read(format, bytes, &mut document)?,
    }
    Ok(document.finish())
}

/// Opened beforehand, since the sandbox lets nothing be opened.
#[cfg(target_os = "linux")]
struct MemoryGauge(std::fs::File);

#[cfg(target_os = "linux")]
impl MemoryGauge {
    fn open() -> io::Result<Self> {
        std::fs::File::open("/proc/self/status").map(Self)
    }

    /// `getrusage` will not do here: on Linux its peak starts from that of the parent.
    fn resident_bytes(&self) -> io::Result<u64> {
        io::Seek::rewind(&mut &self.0)?;
        let status = io::read_to_string(&self.0)?;
        let fields = status.lines().filter_map(|line| line.strip_prefix("VmRSS:").or(line.strip_prefix("VmSwap:")));
        Ok(fields.filter_map(|field| field.split_whitespace().next()?.parse::<u64>().ok()).sum::<u64>() * 1024)
    }
}

#[cfg(not(target_os = "linux"))]
struct MemoryGauge;

#[cfg(not(target_os = "linux"))]
impl MemoryGauge {
    fn open() -> io::Result<Self> {
        Ok(Self)
    }

    fn resident_bytes(&self) -> io::Result<u64> {
        use nix::sys::resource::{UsageWho, getrusage};
        // macOS counts this in bytes.
        Ok(getrusage(UsageWho::RUSAGE_SELF)?.max_rss().unsigned_abs())
    }
}
