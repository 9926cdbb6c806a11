//! A scratch home, a daemon in it, and a client of that daemon.

mod browser;
mod client;
mod labelled;
mod laptop;
mod pictures;
mod talk;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use serde_json::Value;

pub use self::browser::{Browser, PASSWORD, between};
pub use self::client::{Client, Reply, strings};
pub use self::labelled::{Question, Scores};
pub use self::laptop::{Laptop, said};
pub use self::pictures::picture;

pub const BINARY: &str = env!("CARGO_BIN_EXE_alexandria");

/// Polls until `condition` gives something. The limit only ends a test that would hang.
#[track_caller]
pub fn wait_for<T>(what: &str, mut condition: impl FnMut() -> Option<T>) -> T {
    let begun = Instant::now();
    loop {
        if let Some(found) = condition() {
            return found;
        }
        assert!(begun.elapsed() < Duration::from_secs(60), "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    wait_for(what, || condition().then_some(()));
}

#[track_caller]
pub fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in {text:?}");
}

/// Hidden ones too.
pub fn files_below(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_below(&path) } else { vec![path] }).collect()
}

/// Copies what `from` holds into `to`.
pub fn copy_folder(from: &Path, to: &Path) {
    for file in files_below(from).iter().filter(|file| file.is_file()) {
        let copy = to.join(file.strip_prefix(from).unwrap());
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        fs::copy(file, copy).unwrap();
    }
}

/// A home folder with a corpus, a data folder and a config file, all removed at the end.
pub struct Home {
    folder: tempfile::TempDir,
    pub corpus: PathBuf,
    pub data: PathBuf,
}

impl Home {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let (corpus, data) = (folder.path().join("notes"), folder.path().join("data"));
        fs::create_dir(&corpus).unwrap();
        fs::write(folder.path().join("config.toml"), "").unwrap();
        Self { folder, corpus, data }
    }

    pub fn with(files: &[(&str, &str)]) -> Self {
        let home = Self::new();
        files.iter().for_each(|(path, text)| home.write(path, text));
        home
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        let file = self.corpus.join(path);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, bytes).unwrap();
    }

    /// In one step, so that the daemon never sees it empty or half written.
    pub fn replace(&self, path: &str, bytes: impl AsRef<[u8]>) {
        let staged = self.path().join("staged");
        fs::write(&staged, bytes).unwrap();
        fs::rename(staged, self.corpus.join(path)).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.corpus.join(path)).unwrap()
    }

    pub fn configure(&self, toml: &str) {
        fs::write(self.path().join("config.toml"), toml).unwrap();
    }

    /// `program`, in an environment that knows only this home.
    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("HOME", self.path())
            .current_dir(self.path());
        command.env("ALEXANDRIA_DATA_DIR", &self.data).env("ALEXANDRIA_CONFIG", self.path().join("config.toml"));
        // Never the real one. A test that wants Tailscale puts a stand-in here.
        command.env("ALEXANDRIA_TAILSCALE", self.path().join("tailscale")).stdin(Stdio::null());
        command
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(BINARY);
        command.args(arguments);
        command
    }

    /// The binary, without root's power to ignore permissions.
    pub fn unprivileged(&self) -> Command {
        if !nix::unistd::geteuid().is_root() {
            return self.command(&[]);
        }
        let mut command = self.program("setpriv");
        command.args(["--bounding-set=-dac_override,-dac_read_search", BINARY]);
        command
    }

    /// The binary, with mounts and limits of its own, which the shell commands in `setup` arrange.
    #[cfg(target_os = "linux")]
    pub fn confined(&self, setup: &str) -> Command {
        let mut command = self.program("unshare");
        command.args(["--map-root-user", "--mount", "sh", "-c", &format!("{setup} && exec \"$@\""), "sh", BINARY]);
        command
    }

    /// The binary, killed as it enters its `nth` call of `system_call`.
    #[cfg(target_os = "linux")]
    pub fn killed_at(&self, system_call: &str, nth: usize) -> Command {
        let mut command = self.program("strace");
        // With `?`, a call that this processor lacks is no error.
        command.args(["-o", "/dev/null", "-e", &format!("inject=?{system_call}:signal=KILL:when={nth}"), BINARY]);
        command
    }

    /// Whether any file in the data folder holds these bytes.
    pub fn data_holds(&self, text: &str) -> bool {
        let holds =
            |file: &PathBuf| fs::read(file).is_ok_and(|bytes| memchr::memmem::find(&bytes, text.as_bytes()).is_some());
        files_below(&self.data).iter().any(holds)
    }

    /// The stdout of a subcommand that must succeed.
    #[track_caller]
    pub fn run(&self, arguments: &[&str]) -> String {
        let Output { status, stdout, stderr } = self.command(arguments).output().unwrap();
        assert!(status.success(), "{arguments:?}: {}", String::from_utf8_lossy(&stderr));
        String::from_utf8(stdout).unwrap()
    }

    /// The stderr of a subcommand that must fail.
    #[track_caller]
    pub fn fail(&self, arguments: &[&str]) -> String {
        let Output { status, stderr, .. } = self.command(arguments).output().unwrap();
        assert!(!status.success(), "{arguments:?} succeeded");
        String::from_utf8(stderr).unwrap()
    }

    /// A new key; `options` are those of `key create`.
    pub fn key(&self, name: &str, options: &[&str]) -> String {
        self.run(&[&["key", "create", name], options].concat()).trim().to_owned()
    }

    /// Adds the arguments of `serve` to `command`: words only, on a free loopback port, unless its environment differs.
    pub fn serving(&self, mut command: Command) -> Command {
        command.args(["serve", "--corpus"]).arg(&self.corpus);
        command.env("ALEXANDRIA_LISTEN", "127.0.0.1:0").env("ALEXANDRIA_NO_SEMANTIC", "1");
        command
    }

    /// Starts the daemon and waits for its index.
    pub fn serve(&self) -> Daemon {
        let daemon = self.start(self.serving(self.command(&[])));
        daemon.settle();
        daemon
    }

    /// `serve` with its default search, on the models in the cache of whoever runs the tests. They are downloaded once.
    pub fn serving_with_models(&self) -> Command {
        let mut command = self.serving(self.command(&[]));
        let [cache, _] = [models::EMBEDDER, models::RERANKER]
            .map(|model| models::fetch(&model, &models::Source::Hub, &|_, _| {}).unwrap());
        command.env_remove("ALEXANDRIA_NO_SEMANTIC").env("HF_HUB_OFFLINE", "1");
        // The cache holds a folder for each model, which holds `snapshots/REVISION`.
        command.env("HF_HUB_CACHE", cache.ancestors().nth(3).unwrap());
        command
    }

    /// Starts that daemon, and waits as long as embedding takes.
    pub fn serve_with_models(&self) -> Daemon {
        let daemon = self.start(self.serving_with_models());
        daemon.wait_for_vectors();
        assert_ne!(daemon.status()["semantic"]["state"], "off");
        daemon
    }

    /// Starts `command` and waits until it listens.
    pub fn start(&self, mut command: Command) -> Daemon {
        let key_file = self.path().join("test-key");
        if !key_file.exists() {
            fs::write(&key_file, self.key("test", &[])).unwrap();
        }
        let log = tempfile::NamedTempFile::new_in(self.path()).unwrap();
        let mut process = Process(command.stdout(log.reopen().unwrap()).stderr(log.reopen().unwrap()).spawn().unwrap());
        let port = wait_for("the daemon to listen", || {
            let exited = process.0.try_wait().unwrap();
            let text = fs::read_to_string(log.path()).unwrap();
            assert!(exited.is_none(), "the daemon stopped: {text}");
            text.split_once("listening address=")?.1.split_once(' ')?.0.rsplit(':').next()?.parse().ok()
        });
        let client = Client::new(port, &self.data.join("tls/ca.pem"), Some(&fs::read_to_string(key_file).unwrap()));
        Daemon { process, log, client }
    }
}

/// Killed when dropped.
pub struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Also a client, with a `write` key called "test".
pub struct Daemon {
    process: Process,
    log: tempfile::NamedTempFile,
    client: Client,
}

impl std::ops::Deref for Daemon {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl Daemon {
    pub fn pid(&self) -> u32 {
        self.process.0.id()
    }

    pub fn signal(&self, signal: Signal) {
        kill(nix::unistd::Pid::from_raw(self.pid() as i32), signal).unwrap();
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.log.path()).unwrap()
    }

    /// Waits until no known work is left, and returns the status.
    pub fn settle(&self) -> Value {
        wait_for("the index to be ready", || Some(self.status()).filter(|status| status["index"]["state"] == "ready"))
    }

    /// Waits, without a limit, until every chunk has its vectors, if it is to have any.
    pub fn wait_for_vectors(&self) {
        loop {
            let semantic = self.status()["semantic"].take();
            assert_ne!(semantic["state"], "unavailable", "{semantic}");
            if semantic["state"] == "ready" || semantic["state"] == "off" {
                return;
            }
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    /// Waits until a search gives exactly these paths.
    #[track_caller]
    pub fn wait_to_find(&self, query: &str, paths: &[&str]) {
        wait_until(&format!("{query:?} to find {paths:?}"), || self.find(query) == paths);
    }

    /// Stops it with SIGTERM, which must end it cleanly.
    pub fn stop(mut self) {
        self.signal(Signal::SIGTERM);
        assert!(self.process.0.wait().unwrap().success(), "{}", self.log());
    }
}
