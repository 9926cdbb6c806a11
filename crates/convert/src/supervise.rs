//! Runs one extraction in a child process, and says how it ended.

use std::io::{self, Read};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};

use super::format::Format;
use super::ocr::{Ocr, Scan};
use super::protocol::{Converted, Failure, Limits, MIB, ORDERS_VARIABLE, Orders, Outcome};
use super::turns::Turn;

/// At the lowest priority, a page may wait long for a processor. What it uses of one has a limit of its own.
const LONGEST_WAIT_FOR_A_SCAN: Duration = Duration::from_secs(60 * 60);
/// Room for the first line of a reply, which lists every scan.
const LONGEST_FIRST_LINE: u64 = 16 * MIB;

/// Runs `program extract EXTENSION` as the child. Each call blocks until that ends.
pub struct Converter {
    pub program: PathBuf,
    pub limits: Limits,
}

impl Converter {
    /// This very program, under the default limits.
    pub fn own() -> io::Result<Self> {
        // On Linux this link still leads to the running program after an upgrade has replaced its file.
        let program =
            if cfg!(target_os = "linux") { PathBuf::from("/proc/self/exe") } else { std::env::current_exe()? };
        Ok(Self { program, limits: Limits::default() })
    }

    /// `open` gives the file from its start, each time that it is called.
    pub fn convert<R: Read + Send>(&self, extension: &str, open: impl Fn() -> R) -> Result<Converted, Failure> {
        let _turn = Turn::wait();
        let attempt =
            |limits| run(&self.program, extension, &Orders { limits, parent: std::process::id(), scan: None }, open());
        match attempt(self.limits) {
            // One bad attachment must not cost the message.
            Err(failure @ (Failure::Hung(_) | Failure::TooMuchMemory(_) | Failure::Crashed(_)))
                if Format::of(extension).is_some_and(Format::is_mail) =>
            {
                let alone = attempt(Limits { attachment_depth: 0, ..self.limits })?;
                Ok(Converted { problem: Some(format!("its attachments were not read: {failure}")), ..alone })
            }
            outcome => outcome,
        }
    }

    /// The text of one of the scans that converting `file` gave. It takes no turn, so that no other file waits for it.
    pub fn read_scan(
        &self,
        extension: &str,
        file: impl Read + Send,
        scan: &Scan,
        ocr: &Ocr,
    ) -> Result<Converted, Failure> {
        let limits = Limits { time: LONGEST_WAIT_FOR_A_SCAN, ..self.limits };
        let orders = Orders { limits, parent: std::process::id(), scan: Some((scan.clone(), ocr.clone())) };
        run(&self.program, extension, &orders, file)
    }
}

fn run(program: &Path, extension: &str, orders: &Orders, file: impl Read + Send) -> Result<Converted, Failure> {
    let mut child = Command::new(program)
        .arg0("alexandria")
        .args(["extract", extension])
        .env_clear()
        .env(ORDERS_VARIABLE, serde_json::to_string(orders).map_err(io::Error::from)?)
        // So that its helpers can be stopped with it.
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .map_err(|error| Failure::Interrupted(format!("cannot start {}: {error}", program.display())))?;
    let reply = exchange(&mut child, file, orders.limits);
    let status = child.wait()?;
    interpret(reply?, status)
}

/// Sends the file and waits for the reply. After a failure, the child has been stopped.
fn exchange(child: &mut Child, mut file: impl Read + Send, limits: Limits) -> Result<Vec<u8>, Failure> {
    let (mut stdin, stdout) =
        child.stdin.take().zip(child.stdout.take()).ok_or_else(|| io::Error::other("no pipes"))?;
    let (sender, receiver) = mpsc::channel();
    thread::scope(|threads| {
        let sending = threads.spawn(move || io::copy(&mut file, &mut stdin));
        threads.spawn(move || {
            let mut reply = Vec::new();
            let read = stdout.take(limits.markdown_bytes as u64 + LONGEST_FIRST_LINE).read_to_end(&mut reply);
            let _ = sender.send(read.map(|_| reply));
        });
        let reply = match receiver.recv_timeout(limits.time) {
            Ok(reply) => reply.map_err(Failure::from),
            Err(RecvTimeoutError::Timeout) => Err(Failure::Hung(limits.time)),
            Err(error) => Err(Failure::Interrupted(error.to_string())),
        };
        if reply.is_err() {
            // This fails only when they have already ended.
            let _ = kill_process_group(Pid::from_child(child), Signal::KILL);
        }
        match sending.join() {
            // A child may stop reading, and then says why. A file that cannot be read would pass for a short one.
            Ok(Err(error)) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
            _ => reply,
        }
    })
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
    let converted = match serde_json::from_slice(&reply[..line_end]).map_err(|_| unanswered())? {
        Outcome::Converted(converted) => converted,
        Outcome::Failed(failure) => return Err(failure),
    };
    reply.drain(..=line_end);
    let markdown = String::from_utf8(reply).ok().filter(|_| status.success()).ok_or_else(unanswered)?;
    Ok(Converted { markdown, ..converted })
}
