use std::fs;
use std::path::PathBuf;
use std::process::Command;

use ::client::hook::SLOWNESS_VARIABLE;
use serde_json::Value;

use super::{BINARY, Home};

/// A scratch home with no daemon and no data folder.
pub struct Laptop {
    _folder: tempfile::TempDir,
    pub home: PathBuf,
    /// How many times its usual limit a hook may take. A debug build on a busy machine needs far more than that.
    pub slowness: u32,
}

/// Both outputs of a command that must succeed, or must fail.
#[track_caller]
pub fn said(command: &mut Command, succeeds: bool) -> String {
    let output = command.output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.success(), succeeds, "{command:?}: {text}");
    text
}

impl Laptop {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { home: folder.path().canonicalize().unwrap(), _folder: folder, slowness: 100 }
    }

    /// `command`, in an environment that knows only this home.
    pub fn own(&self, mut command: Command) -> Command {
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", &self.home);
        command.env(SLOWNESS_VARIABLE, self.slowness.to_string());
        command.current_dir(&self.home).stdin(std::process::Stdio::null());
        command
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.own(Command::new(BINARY));
        command.args(arguments);
        command
    }

    #[track_caller]
    pub fn run(&self, arguments: &[&str]) -> String {
        said(&mut self.command(arguments), true)
    }

    #[track_caller]
    pub fn fail(&self, arguments: &[&str]) -> String {
        said(&mut self.command(arguments), false)
    }

    /// Pairs it with the daemon of `home`. `key` and `options` are the arguments of `pair` and of `connect`.
    #[track_caller]
    pub fn connect(&self, home: &Home, key: &[&str], options: &[&str]) -> String {
        self.run(&[&["connect", home.run(&[&["pair"], key].concat()).trim(), "--yes"], options].concat())
    }

    /// Moves the clock of its hooks, as a debug build allows.
    pub fn set_clock_ahead(&self, offset: &str) {
        self.write("clock", offset);
    }

    pub fn write(&self, path: &str, text: impl ToString) {
        let file = self.home.join(path);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text.to_string()).unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.home.join(path)).unwrap()
    }

    #[track_caller]
    pub fn json(&self, path: &str) -> Value {
        serde_json::from_str(&self.read(path)).unwrap()
    }
}
