//! Can the corpus be read, written and watched?

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use foundation::paths::DocPath;
use foundation::shell::quote;
use index::corpus::{Corpus, IGNORE_FILE, KnownRoots, explain, is_clutter};
use library::notes::MEMORY;

use super::{Finding, Installation};

/// A dead network share, or a privacy prompt that nobody sees, never answers.
const PATIENCE: Duration = Duration::from_secs(10);
/// The least limit that a cure sets.
const ADVISED_WATCHES: usize = 1 << 20;

pub(super) fn check(installation: &Installation) -> Vec<Finding> {
    let (settings, mut findings, mut folders) = (&installation.settings, Vec::new(), 0);
    let watched = installation.status.as_ref().and_then(|status| status.index.watched_folders);
    for root in Corpus::new(settings).roots() {
        let (shown, quoted) = (root.dir.display(), quote(&root.dir));
        let give_access = format!("sudo chown -R \"$USER\" {quoted} && chmod -R u+rwX {quoted}");
        findings.push(match probe(root.dir.clone(), watched.is_none() && cfg!(target_os = "linux")) {
            Err(_) => Finding::fault(
                "corpus",
                format!("reading {shown} does not return; check its network share, or on a Mac the privacy settings"),
                if cfg!(target_os = "macos") { PRIVACY_SETTINGS.into() } else { format!("findmnt --target {quoted}") },
            ),
            Ok(Err(error)) if error.kind() == ErrorKind::NotFound => {
                if KnownRoots::load(&settings.data_dir).was_indexed(&root.dir) {
                    let message = format!("{shown} has gone; mount its volume, or name its new place in the config");
                    Finding::fault(
                        "corpus",
                        message,
                        if cfg!(target_os = "macos") { "diskutil list" } else { "sudo mount -a" },
                    )
                } else if root.name.is_root() && settings.config.corpus.is_none() {
                    Finding::ok("corpus", format!("{shown} will be created at the first start"))
                } else {
                    Finding::fault("corpus", format!("{shown} does not exist"), format!("mkdir -p {quoted}"))
                }
            }
            Ok(Err(error)) => {
                let cure = match rustix::io::Errno::from_io_error(&error) {
                    Some(rustix::io::Errno::ACCESS) => give_access,
                    Some(rustix::io::Errno::PERM) if cfg!(target_os = "macos") => PRIVACY_SETTINGS.into(),
                    _ => installation.edit_config(),
                };
                Finding::fault("corpus", format!("{shown}: {}", explain(&error)), cure)
            }
            Ok(Ok(count)) => {
                folders += count;
                let memory = Some(root.dir.join(MEMORY)).filter(|memory| memory.exists()).unwrap_or(root.dir.clone());
                if root.name.is_root() && rustix::fs::access(&memory, rustix::fs::Access::WRITE_OK).is_err() {
                    Finding::warning(
                        "corpus",
                        format!("agents cannot write notes in {}", memory.display()),
                        give_access,
                    )
                } else {
                    Finding::ok("corpus", format!("{shown} can be read"))
                }
            }
        });
    }
    let limit = std::fs::read_to_string("/proc/sys/fs/inotify/max_user_watches").ok();
    findings.extend(
        limit.and_then(|limit| limit.trim().parse().ok()).map(|limit| watches(watched.unwrap_or(folders), limit)),
    );
    findings
}

pub(super) const PRIVACY_SETTINGS: &str =
    "open 'x-apple.systempreferences:com.apple.preference.security?Privacy_AllFiles'";

/// Reads `dir`, and if need be counts the folders that need a watch each. Gives up when a read does not return.
fn probe(dir: PathBuf, must_count: bool) -> Result<io::Result<usize>, RecvTimeoutError> {
    let ((sender, done), count) = (channel(), Arc::new(AtomicUsize::new(0)));
    let counted = count.clone();
    std::thread::spawn(move || {
        let read = dir.read_dir().and_then(|mut entries| entries.next().transpose());
        if read.is_ok() && must_count {
            for _ in watched_folders(&dir) {
                counted.fetch_add(1, Relaxed);
            }
        }
        sender.send(read.map(|_| counted.load(Relaxed)))
    });
    loop {
        let before = count.load(Relaxed);
        match done.recv_timeout(PATIENCE) {
            Err(RecvTimeoutError::Timeout) if count.load(Relaxed) > before => {}
            outcome => return outcome,
        }
    }
}

fn watched_folders(dir: &Path) -> impl Iterator<Item = ignore::DirEntry> {
    let is_watched = |entry: &ignore::DirEntry| {
        entry.file_type().is_some_and(|kind| kind.is_dir())
            && !is_clutter(&DocPath::default(), &entry.file_name().to_string_lossy())
    };
    let mut walk = ignore::WalkBuilder::new(dir);
    walk.standard_filters(false).add_custom_ignore_filename(IGNORE_FILE).filter_entry(is_watched).build().flatten()
}

/// The limit is shared with the user's other programs, and a sync tool needs as many again.
fn watches(folders: usize, limit: usize) -> Finding {
    let message = format!("{folders} folders to watch, of the {limit} that one user may");
    if folders * 2 <= limit {
        return Finding::ok("watches", message);
    }
    let cure = format!(
        "echo fs.inotify.max_user_watches={} | sudo tee /etc/sysctl.d/60-alexandria.conf && sudo sysctl --system",
        (folders * 4).max(ADVISED_WATCHES)
    );
    if folders > limit { Finding::fault("watches", message, cure) } else { Finding::warning("watches", message, cure) }
}

#[cfg(test)]
mod tests {
    use super::super::Level;

    #[test]
    fn the_watch_limit_is_a_warning_before_it_is_a_fault() {
        let levels = [100, 5000, 9000].map(|folders| super::watches(folders, 8192).level);
        assert_eq!(levels, [Level::Ok, Level::Warning, Level::Fault]);
    }
}
