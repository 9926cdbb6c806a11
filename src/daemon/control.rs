//! How a subcommand reaches the core: through the daemon's Unix socket, or by opening the data folder when none runs.

use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use foundation::config::Settings;
use index::corpus::KnownRoots;
use library::Library;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::lock::{DataLock, PATIENCE, RETRY_PAUSE};

const SOCKET: &str = "control.sock";
/// In bytes. A socket's path is limited to about a hundred, which Linux lets us get round.
const LONG_FOLDER: usize = 80;
/// After a failure to accept, for want of file handles most likely.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

/// The part of a subcommand that needs the data folder. It runs in whichever process holds the lock.
pub trait Operation: Serialize + DeserializeOwned {
    const NAME: &str;
    type Reply: Serialize + DeserializeOwned;

    fn run(self, library: &Library) -> Result<Self::Reply>;

    /// In its place when no daemon runs, and so nothing follows the corpus.
    fn run_alone(self, library: &Library) -> Result<Self::Reply> {
        self.run(library)
    }
}

pub type Handler = (&'static str, fn(&Library, Value) -> Result<Value>);
/// The operations that the daemon offers.
pub type Dispatch = &'static [Handler];

pub const fn handler<O: Operation>() -> Handler {
    (O::NAME, |library, arguments| Ok(serde_json::to_value(serde_json::from_value::<O>(arguments)?.run(library)?)?))
}

fn with_socket_path<T>(data_dir: &Path, use_path: impl FnOnce(PathBuf) -> io::Result<T>) -> io::Result<T> {
    if !cfg!(target_os = "linux") || data_dir.as_os_str().len() < LONG_FOLDER {
        return use_path(data_dir.join(SOCKET));
    }
    let folder = std::fs::File::open(data_dir)?;
    use_path(format!("/proc/self/fd/{}/{SOCKET}", std::os::fd::AsRawFd::as_raw_fd(&folder)).into())
}

pub fn is_running(data_dir: &Path) -> bool {
    with_socket_path(data_dir, UnixStream::connect).is_ok()
}

/// Has the daemon do it; `None` when none runs.
pub fn ask<O: Operation>(data_dir: &Path, operation: &O, patience: Option<Duration>) -> Result<Option<O::Reply>> {
    let Ok(mut stream) = with_socket_path(data_dir, UnixStream::connect) else { return Ok(None) };
    stream.set_read_timeout(patience)?;
    writeln!(stream, "{}", serde_json::to_string(&(O::NAME, operation))?)?;
    let reply: Result<O::Reply, String> = serde_json::from_reader(BufReader::new(stream))
        .context("the daemon did not answer; if it was upgraded, restart it")?;
    reply.map(Some).map_err(|cause| anyhow!(cause))
}

/// For an operation that would report a false success on the empty data folder that `perform` creates.
pub fn require_data(settings: &Settings, verb: &str) -> Result<()> {
    ensure!(
        settings.data_dir.join(library::state::FILE).exists(),
        "there is nothing to {verb} in {}; run this on the server as the daemon's user, or name its folder with \
         --data-dir",
        settings.data_dir.display()
    );
    Ok(())
}

/// The data folder, opened by a subcommand because no daemon runs.
pub struct Alone {
    pub library: Library,
    _lock: DataLock,
}

impl Alone {
    /// `None` when another process holds it.
    pub fn open(settings: &Settings) -> Result<Option<Self>> {
        let Some(_lock) = DataLock::try_take(&settings.data_dir)? else { return Ok(None) };
        // With none set, the daemon may have been given its corpus by a flag.
        let mut settings = settings.clone();
        settings.config.corpus = settings.config.corpus.or(KnownRoots::load(&settings.data_dir).corpus);
        Ok(Some(Self { library: Library::open(settings)?, _lock }))
    }
}

impl Drop for Alone {
    fn drop(&mut self) {
        super::housekeeping::save(&self.library);
    }
}

pub fn perform<O: Operation>(settings: &Settings, operation: O) -> Result<O::Reply> {
    let begun = Instant::now();
    loop {
        if let Some(reply) = ask(&settings.data_dir, &operation, None)? {
            return Ok(reply);
        }
        if let Some(alone) = Alone::open(settings)? {
            return operation.run_alone(&alone.library);
        }
        ensure!(
            begun.elapsed() < PATIENCE,
            "another process holds {} and does not answer; try again",
            settings.data_dir.display()
        );
        std::thread::sleep(RETRY_PAUSE);
    }
}

/// Removes the socket when dropped.
pub(super) struct Socket(PathBuf);

impl Drop for Socket {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.0);
    }
}

/// Needs no key: only the data folder's owner can reach the socket.
pub(super) fn listen(library: Arc<Library>, dispatch: Dispatch) -> Result<Socket> {
    let data_dir = &library.settings.data_dir;
    // A daemon that crashed has left its socket.
    let _ = std::fs::remove_file(data_dir.join(SOCKET));
    let listener = with_socket_path(data_dir, UnixListener::bind).with_context(|| {
        format!("cannot create a socket in {}; choose a shorter --data-dir on a local disk", data_dir.display())
    })?;
    let socket = Socket(data_dir.join(SOCKET));
    std::fs::set_permissions(&socket.0, std::fs::Permissions::from_mode(0o600))?;
    std::thread::spawn(move || {
        for stream in listener.incoming() {
            let library = library.clone();
            match stream {
                Ok(stream) => {
                    // A failure here means that the other end has gone.
                    std::thread::spawn(move || answer(&library, dispatch, &stream));
                }
                Err(_) => std::thread::sleep(ACCEPT_PAUSE),
            }
        }
    });
    Ok(socket)
}

fn answer(library: &Library, dispatch: Dispatch, mut stream: &UnixStream) -> Result<()> {
    let mut line = String::new();
    BufReader::new(stream).read_line(&mut line)?;
    let (name, arguments): (String, Value) = serde_json::from_str(&line)?;
    let handler = dispatch
        .iter()
        .find(|(own, _)| *own == name)
        .context("the running daemon is older than this command; restart it");
    let reply = handler.and_then(|(_, run)| run(library, arguments)).map_err(|error| format!("{error:#}"));
    Ok(stream.write_all(&serde_json::to_vec(&reply)?)?)
}
