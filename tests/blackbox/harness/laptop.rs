use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

use super::BINARY;

/// A scratch home with no daemon and no data folder.
pub struct Laptop {
    _folder: tempfile::TempDir,
    pub home: PathBuf,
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
        Self { home: folder.path().canonicalize().unwrap(), _folder: folder }
    }

    /// `command`, in an environment that knows only this home.
    pub fn own(&self, mut command: Command) -> Command {
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", &self.home);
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
