//! The `extract` subcommand: a file on stdin; one line of JSON, then the Markdown, on stdout.
//!
//! One thread converts while the main one watches memory, time and the parent. Watching resident memory works on
//! macOS, which ignores `RLIMIT_AS`, and does not count address space that is reserved but never used.

use std::any::Any;
use std::io::{self, Read, Write};
use std::os::unix::process::parent_id;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use nix::sys::resource::{Resource, setrlimit};

use super::document::{Document, NoText};
use super::format::Format;
use super::protocol::{Converted, Failure, Limits, ORDERS_VARIABLE, Orders, Outcome};
use super::readers::{Reader, reader};

const WATCH_INTERVAL: Duration = Duration::from_millis(10);
/// Readers recurse as deep as a document nests.
const STACK_BYTES: usize = 64 << 20;
const MAX_CAUSE_CHARS: usize = 200;

/// The body of the `extract` subcommand. The process must exit when it returns: a reader may still be running.
pub fn serve_extraction(extension: &str) -> anyhow::Result<()> {
    let format = Format::of(extension).with_context(|| format!("cannot extract text from .{extension} files"))?;
    let orders = match std::env::var(ORDERS_VARIABLE) {
        Ok(json) => serde_json::from_str(&json).with_context(|| format!("cannot read {ORDERS_VARIABLE}"))?,
        Err(_) => Orders { limits: Limits::default(), parent: parent_id() },
    };
    // Both are precautions: no core dump holds the document, and a machine short of memory sheds this process first.
    let _ = setrlimit(Resource::RLIMIT_CORE, 0, 0);
    #[cfg(target_os = "linux")]
    let _ = std::fs::write("/proc/self/oom_score_adj", "1000");

    let mut stdout = io::stdout().lock();
    match watch(reader(format), &orders) {
        Ok(Converted { title, created, separator, markdown, problem }) => {
            writeln!(stdout, "{}", serde_json::to_string(&Outcome::Converted { title, created, separator, problem })?)?;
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

fn watch(read: Reader, &Orders { limits, parent }: &Orders) -> Result<Converted, Failure> {
    let started = Instant::now();
    let (sender, receiver) = mpsc::channel();
    let worker = thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        let _ = sender.send(extract(read, limits));
    })?;
    loop {
        match receiver.recv_timeout(WATCH_INTERVAL) {
            Ok(result) => return result,
            Err(RecvTimeoutError::Disconnected) => return Err(Failure::Crashed(panic_cause(worker.join().err()))),
            Err(RecvTimeoutError::Timeout) => {}
        }
        if parent_id() != parent {
            return Err(Failure::Interrupted("the parent process has ended".into()));
        }
        if resident_bytes()? > limits.memory_bytes {
            return Err(Failure::TooMuchMemory(limits.memory_bytes));
        }
        if started.elapsed() > limits.time {
            return Err(Failure::Hung(limits.time));
        }
    }
}

fn extract(read: Reader, limits: Limits) -> Result<Converted, Failure> {
    let mut bytes = Vec::new();
    io::stdin().take(limits.file_bytes + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limits.file_bytes {
        return Err(Failure::TooLarge(limits.file_bytes));
    }
    let mut document = Document::new(limits.markdown_bytes);
    if bytes.is_empty() {
        document.report("the file is empty; copy or download it again".into());
    } else if let Err(error) = read(bytes, &mut document) {
        let cause = shorten(&format!("{error:#}"));
        match error.downcast::<NoText>() {
            Ok(reason) => document.report(reason.to_string()),
            Err(_) if document.is_empty() => return Err(Failure::Corrupt(cause)),
            Err(_) => document.report(format!(
                "the file is partly corrupt ({cause}), so some text is missing; restore it or export it again"
            )),
        }
    }
    Ok(document.finish())
}

fn panic_cause(payload: Option<Box<dyn Any + Send>>) -> String {
    let message = payload.as_deref().and_then(|payload| {
        payload.downcast_ref::<String>().map(String::as_str).or_else(|| payload.downcast_ref::<&str>().copied())
    });
    shorten(message.unwrap_or("panic"))
}

/// Parsers quote the bytes that they choke on, at any length.
fn shorten(cause: &str) -> String {
    cause.chars().filter(|character| !character.is_control()).take(MAX_CAUSE_CHARS).collect()
}

/// `getrusage` will not do here: on Linux its peak starts from that of the parent.
#[cfg(target_os = "linux")]
fn resident_bytes() -> io::Result<u64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let fields = status.lines().filter_map(|line| line.strip_prefix("VmRSS:").or(line.strip_prefix("VmSwap:")));
    Ok(fields.filter_map(|field| field.split_whitespace().next()?.parse::<u64>().ok()).sum::<u64>() * 1024)
}

#[cfg(not(target_os = "linux"))]
fn resident_bytes() -> io::Result<u64> {
    use nix::sys::resource::{UsageWho, getrusage};
    // macOS counts this in bytes.
    Ok(getrusage(UsageWho::RUSAGE_SELF)?.max_rss().unsigned_abs())
}
