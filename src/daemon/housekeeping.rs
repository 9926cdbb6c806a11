//! The daemon's periodic chores. None of them writes unless something has changed.

use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::Duration;

use anyhow::Result;

use crate::config::Settings;
use crate::library::Library;
use crate::tls::Certificates;

pub struct Housekeeping {
    reloads: Sender<()>,
}

fn chore(name: &str, outcome: Result<()>) {
    if let Err(error) = outcome {
        tracing::warn!(error = format!("{error:#}"), "cannot {name}");
    }
}

/// Calls `round` with 0 at once, then each second with the next number; with `None` when woken early.
fn every_second(mut round: impl FnMut(Option<u64>) + Send + 'static) -> Sender<()> {
    let (wake, woken) = channel();
    std::thread::spawn(move || {
        for second in 0.. {
            round(Some(second));
            match woken.recv_timeout(Duration::from_secs(1)) {
                Ok(()) => round(None),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => std::thread::sleep(Duration::from_secs(1)),
            }
        }
    });
    wake
}

impl Housekeeping {
    pub fn start(library: Arc<Library>, certificates: Arc<Certificates>) -> Self {
        let (own, mut tls_config) = (library.clone(), library.settings.config.tls.clone());
        // Certificates have their own thread, so that a disk that hangs lets none expire.
        let reloads = every_second(move |second| {
            if second.is_none() {
                tracing::info!("reloading the TLS settings");
                let file = Some(own.settings.config_file.as_path()).filter(|file| file.exists());
                chore("reload", Settings::load(file, None).map(|settings| tls_config = settings.config.tls));
            }
            if second.is_none_or(|second| second % 5 == 0) {
                chore("renew the certificate", certificates.refresh(&tls_config));
                *own.tls.write() = certificates.status();
            }
        });
        every_second(move |second| {
            let due = |period: u64, offset: u64| second.is_some_and(|second| second % period == offset);
            chore("look after notes", library.notes.look_after());
            if due(3, 2) {
                library.state.retry_after_failure();
                chore("save activity", library.activity.save());
            }
            if due(60, 59) {
                chore("save when keys were used", library.accounts.save_recent_uses());
            }
            if due(3600, 0) {
                chore("take a snapshot of state.db", library.state.snapshot_if_due());
                chore("drop old revisions", library.notes.drop_old_revisions());
            }
        });
        Self { reloads }
    }

    pub fn reload(&self) {
        // Its thread ends only with the process.
        let _ = self.reloads.send(());
    }
}

/// Saves what is held in memory, before the process ends.
pub fn save(library: &Library) {
    chore("save activity", library.activity.save());
    chore("save when keys were used", library.accounts.save_recent_uses());
}
