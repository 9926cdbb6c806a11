//! Can the corpus be read, written and watched?

use std::io::ErrorKind;
use std::path::Path;
use std::sync::mpsc::channel;
use std::time::Duration;

use super::{Finding, Installation};
use crate::corpus::{Corpus, KnownRoots, explain};
use crate::notes::MEMORY;
use crate::service::quote;

/// A dead network share, or a privacy prompt that nobody sees, never answers.
const PATIENCE: Duration = Duration::from_secs(10);

pub(super) fn check(installation: &Installation) -> Vec<Finding> {
    let (settings, mut findings, mut folders) = (&installation.settings, Vec::new(), 0);
    for root in Corpus::new(settings).roots() {
        let (dir, shown, quoted) = (root.dir.clone(), root.dir.display(), quote(&root.dir));
        let give_access = format!("sudo chown -R \"$USER\" {quoted} && chmod -R u+rwX {quoted}");
        let (sender, listed) = channel();
        std::thread::spawn(move || sender.send(dir.read_dir().map(|mut entries| entries.next().is_some())));
        findings.push(match listed.recv_timeout(PATIENCE) {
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
            Ok(Ok(_)) => {
                folders += if cfg!(target_os = "linux") { count_folders(&root.dir) } else { 0 };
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
    findings.extend(limit.and_then(|limit| limit.trim().parse().ok()).map(|limit| watches(folders, limit)));
    findings
}

const PRIVACY_SETTINGS: &str = "open 'x-apple.systempreferences:com.apple.preference.security?Privacy_AllFiles'";

fn count_folders(dir: &Path) -> usize {
    let entries = dir.read_dir().into_iter().flatten().flatten();
    let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    let watched = |name: &str| !name.starts_with('.') && name != "node_modules";
    let folders = folders.filter(|entry| watched(&entry.file_name().to_string_lossy()));
    1 + folders.map(|entry| count_folders(&entry.path())).sum::<usize>()
}

/// The limit is shared with the user's other programs, and a sync tool needs as many again.
fn watches(folders: usize, limit: usize) -> Finding {
    let message = format!("{folders} folders to watch, of the {limit} that one user may");
    if folders * 2 <= limit {
        return Finding::ok("watches", message);
    }
    let cure = format!(
        "echo fs.inotify.max_user_watches={} | sudo tee /etc/sysctl.d/60-alexandria.conf && sudo sysctl --system",
        (folders * 4).max(1 << 20)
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
