//! Runs one extraction in a child process, and says how it ended.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;

use super::protocol::{Converted, Failure, Limits, MIB, ORDERS_VARIABLE, Orders, Outcome};
use super::turns::Turn;

/// Converts the whole of `file` in a child process, under the default limits. Blocks until that ends.
pub fn convert(extension: &str, file: File) -> Result<Converted, Failure> {
    let _turn = Turn::wait();
    // On Linux this link still leads to the running program after an upgrade has replaced its file.
    let program = if cfg!(target_os = "linux") { PathBuf::from("/proc/self/exe") } else { std::env::current_exe()? };
    convert_with(&program, Limits::default(), extension, file)
}

/// Like [`convert`], with `program extract EXTENSION` as the child.
pub fn convert_with(program: &Path, limits: Limits, extension: &str, mut file: File) -> Result<Converted, Failure> {
    if file.metadata()?.len() > limits.file_bytes {
        return Err(Failure::TooLarge(limits.file_bytes));
    }
    file.rewind()?;
    let orders = serde_json::to_string(&Orders { limits, parent: std::process::id() }).map_err(io::Error::from)?;
    let mut child = Command::new(program)
        .arg0("alexandria")
        .args(["extract", extension])
        .env_clear()
        .env(ORDERS_VARIABLE, orders)
        .stdin(file)
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .map_err(|error| Failure::Interrupted(format!("cannot start {}: {error}", program.display())))?;
    let reply = await_reply(&mut child, limits);
    if reply.is_err() {
        // This fails only when the child has already ended.
        let _ = child.kill();
    }
    let status = child.wait()?;
    interpret(reply?, status)
}

fn await_reply(child: &mut Child, limits: Limits) -> Result<Vec<u8>, Failure> {
    let stdout = child.stdout.take().ok_or_else(|| io::Error::other("no pipe from the child"))?;
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new().name("extract-reply".into()).spawn(move || {
        let mut reply = Vec::new();
        let read = stdout.take(limits.markdown_bytes as u64 + MIB).read_to_end(&mut reply);
        let _ = sender.send(read.map(|_| reply));
    })?;
    match receiver.recv_timeout(limits.time) {
        Ok(reply) => Ok(reply?),
        Err(RecvTimeoutError::Timeout) => Err(Failure::Hung(limits.time)),
        Err(error) => Err(Failure::Interrupted(error.to_string())),
    }
}

fn interpret(mut reply: Vec<u8>, status: ExitStatus) -> Result<Converted, Failure> {
    match status.signal() {
        Some(libc::SIGTERM | libc::SIGINT | libc::SIGHUP) => return Err(Failure::Interrupted(status.to_string())),
        Some(libc::SIGKILL) => return Err(Failure::Crashed("killed, probably for using too much memory".into())),
        Some(_) => return Err(Failure::Crashed(status.to_string())),
        None => {}
    }
    // The child reports every fault of the file in its first line, so a reply without one is not the file's doing.
    let unanswered = || Failure::Interrupted(format!("the child gave no answer, {status}"));
    let line_end = memchr::memchr(b'\n', &reply).ok_or_else(unanswered)?;
    let (title, created, separator, problem) =
        match serde_json::from_slice(&reply[..line_end]).map_err(|_| unanswered())? {
            Outcome::Converted { title, created, separator, problem } => (title, created, separator, problem),
            Outcome::Failed(failure) => return Err(failure),
        };
    reply.drain(..=line_end);
    let markdown = String::from_utf8(reply).ok().filter(|_| status.success()).ok_or_else(unanswered)?;
    Ok(Converted { title, created, separator, markdown, problem })
}
