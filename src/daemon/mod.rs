//! What is wired to what in the running daemon.

pub mod control;
mod greeting;
mod housekeeping;
mod lock;
mod renewal;
mod supervision;

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result, bail};
use foundation::config::Settings;
use index::corpus::KnownRoots;
use library::Library;
use tokio::signal::unix::{SignalKind, signal};

use self::control::Dispatch;
pub use self::lock::DataLock;
use self::renewal::Renewal;
use crate::http;
use crate::tls::Certificates;

/// Runs until SIGTERM or SIGINT.
pub fn run(settings: Settings, dispatch: Dispatch) -> Result<()> {
    check_corpus(&settings)?;
    let _lock = take_lock(&settings.data_dir)?;
    // Tools run on the blocking pool, within their lanes, which leaves little for the async thread to do.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(serve(settings, dispatch));
    // A read that hangs must not hold up the stop.
    runtime.shutdown_background();
    outcome
}

/// Waits for a subcommand to finish, but not for another daemon.
fn take_lock(data_dir: &Path) -> Result<DataLock> {
    let begun = Instant::now();
    loop {
        if let Some(lock) = DataLock::try_take(data_dir)? {
            return Ok(lock);
        }
        if control::is_running(data_dir) || begun.elapsed() > lock::PATIENCE {
            bail!(
                "another Alexandria is already running on {}; stop it, or give this one its own --data-dir",
                data_dir.display()
            );
        }
        std::thread::sleep(lock::RETRY_PAUSE);
    }
}

async fn serve(settings: Settings, dispatch: Dispatch) -> Result<()> {
    let [mut terminate, mut interrupt, mut hangup] =
        [signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?, signal(SignalKind::hangup())?];
    let listener = http::bind(settings.config.listen)?;
    let address = listener.local_addr()?;
    let certificates = Certificates::open(&settings, address)?;
    let library = Arc::new(Library::open(settings)?);
    *library.tls.write() = certificates.status();
    library.index.follow();
    let socket = control::listen(library.clone(), dispatch)?;
    tracing::info!(%address, corpus = ?library.settings.corpus(), data = ?library.settings.data_dir, "listening");
    greeting::greet(&library, address)?;

    housekeeping::start(library.clone());
    let renewal = Renewal::start(library.clone(), certificates.clone());
    supervision::start(library.clone(), address);
    let stop = async {
        loop {
            tokio::select! {
                _ = terminate.recv() => break,
                _ = interrupt.recv() => break,
                _ = hangup.recv() => renewal.reload(),
            }
        }
        supervision::announce_stop();
        library.stop_todo_watchers();
    };
    http::serve(listener, certificates.server_config()?, http::router(library.clone(), certificates.clone()), stop)
        .await;
    drop(socket);
    library.index.stop();
    housekeeping::save(&library);
    tracing::info!("stopped");
    Ok(())
}

/// A folder that was indexed before may be on a volume that is not mounted yet; any other missing one is a mistake.
pub fn check_corpus(settings: &Settings) -> Result<()> {
    let corpus = settings.corpus();
    if corpus.is_dir() || KnownRoots::load(&settings.data_dir).was_indexed(&corpus) {
        return Ok(());
    }
    match corpus.try_exists() {
        Ok(true) => bail!("the corpus {} is a file; name the folder that holds your notes", corpus.display()),
        Ok(false) if settings.config.corpus.is_none() => {
            foundation::private_file::create_folder(&corpus).context("name another folder with --corpus")
        }
        Ok(false) => {
            bail!("the corpus folder {} does not exist; create it, or name another with --corpus", corpus.display())
        }
        Err(error) => bail!("the corpus folder {}: {}", corpus.display(), index::corpus::explain(&error)),
    }
}
