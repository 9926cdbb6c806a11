//! A change to the machine, as a list of steps that can be shown or carried out.

use std::fmt;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use foundation::shell::quote;

/// For `Step::WaitWhile`. Longer than a service manager gives the daemon to stop.
const PATIENCE: Duration = Duration::from_secs(40);
/// For `Step::Insist`.
const INSISTENCE: Duration = Duration::from_secs(3);
const RETRY_PAUSE: Duration = Duration::from_millis(100);

pub enum Step {
    Write(PathBuf, String),
    Remove(PathBuf),
    Run(Invocation),
    /// A command whose failure is no loss, such as stopping what is not running.
    Try(Invocation),
    /// A command that may fail for a moment, and is tried again.
    Insist(Invocation),
    /// Waits for as long as this succeeds.
    WaitWhile(Invocation),
}

#[derive(Clone)]
pub struct Invocation(Vec<String>);

impl Invocation {
    pub fn new<'a>(words: impl IntoIterator<Item = &'a str>) -> Self {
        Self(words.into_iter().map(str::to_owned).collect())
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.0[0]);
        command.args(&self.0[1..]);
        command
    }

    /// What it prints, if it succeeds.
    pub fn output(&self) -> Result<String> {
        let Output { status, stdout, stderr } =
            self.command().stdin(Stdio::null()).output().with_context(|| format!("cannot run {}", self.0[0]))?;
        if !status.success() {
            bail!("`{self}` failed: {}", String::from_utf8_lossy(&stderr).trim());
        }
        Ok(String::from_utf8_lossy(&stdout).into_owned())
    }
}

impl fmt::Display for Invocation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0.iter().map(quote).collect::<Vec<_>>().join(" "))
    }
}

impl Step {
    pub fn carry_out(&self) -> Result<()> {
        match self {
            Self::Write(file, text) => {
                if let Some(folder) = file.parent() {
                    std::fs::create_dir_all(folder).with_context(|| format!("cannot write {}", file.display()))?;
                }
                foundation::private_file::replace(file, text.as_bytes())?;
                Ok(std::fs::set_permissions(file, std::fs::Permissions::from_mode(0o644))?)
            }
            Self::Remove(file) if file.symlink_metadata().is_err() => Ok(()),
            Self::Remove(file) => {
                std::fs::remove_file(file).with_context(|| format!("cannot remove {}", file.display()))?;
                // A drop-in's folder goes with it, unless the user has put something there.
                if let Some(folder) = file.parent().filter(|folder| folder.extension().is_some_and(|end| end == "d")) {
                    let _ = std::fs::remove_dir(folder);
                }
                Ok(())
            }
            Self::Run(invocation) => invocation.output().map(drop),
            Self::Try(invocation) => {
                let _ = invocation.output();
                Ok(())
            }
            Self::Insist(invocation) => {
                let begun = Instant::now();
                loop {
                    match invocation.output() {
                        Err(_) if begun.elapsed() < INSISTENCE => std::thread::sleep(RETRY_PAUSE),
                        outcome => return outcome.map(drop),
                    }
                }
            }
            Self::WaitWhile(invocation) => {
                let begun = Instant::now();
                while invocation.output().is_ok() {
                    ensure!(begun.elapsed() < PATIENCE, "`{invocation}` still finds it after {PATIENCE:?}");
                    std::thread::sleep(RETRY_PAUSE);
                }
                Ok(())
            }
        }
    }
}

impl fmt::Display for Step {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Write(file, text) => writeln!(out, "==> write {}\n{}", file.display(), text.trim_end()),
            Self::Remove(file) => write!(out, "==> remove {}", file.display()),
            Self::Run(invocation) | Self::Insist(invocation) | Self::Try(invocation) => {
                write!(out, "==> run {invocation}")
            }
            Self::WaitWhile(invocation) => write!(out, "==> wait until {invocation} fails"),
        }
    }
}
