//! Claude Code waits for this before each prompt, and erases the prompt if it exits with 2.

use std::io::{Read, Write};
use std::sync::mpsc;
use std::time::Instant;

use anyhow::Result;

/// In bytes.
const LONGEST_EVENT: u64 = 16 << 20;

/// Whether it is the subcommand of a command line that is otherwise not understood.
pub fn is_asked_for() -> bool {
    let mut words = std::env::args_os().skip(1).filter(|word| !word.as_encoded_bytes().starts_with(b"-"));
    words.next().is_some_and(|word| word == "hook")
}

/// It never fails, and never outlasts its limit, whatever its work waits for.
pub fn run() -> Result<()> {
    let (begun, (working, ended)) = (Instant::now(), mpsc::channel::<()>());
    let _ = std::thread::Builder::new().spawn(move || {
        let _working = working;
        if let Err(error) = work(begun) {
            let _ = writeln!(std::io::stderr(), "alexandria hook: {error:#}");
        }
    });
    let _ = ended.recv_timeout(client::hook::time_limit());
    Ok(())
}

fn work(begun: Instant) -> Result<()> {
    let mut input = Vec::new();
    std::io::stdin().take(LONGEST_EVENT).read_to_end(&mut input)?;
    client::hook::run(&input, begun, |output| drop(std::io::stdout().write_all(format!("{output}\n").as_bytes())))
}
