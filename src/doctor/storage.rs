//! The data folder, its disk and its databases.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use anyhow::{Result, ensure};
use foundation::shell::quote;
use library::state;

use super::{Finding, Installation};

const MIB: u64 = 1 << 20;
/// In MiB: less free space is a fault, and a warning.
const FULL_DISK: u64 = 50;
const LOW_DISK: u64 = 1024;
/// In MiB, which take about half a second.
const LARGEST_READ_WHOLE: u64 = 200;

pub(super) fn check(installation: &Installation) -> Vec<Finding> {
    let data_dir = &installation.settings.data_dir;
    let (shown, quoted) = (data_dir.display(), quote(data_dir));
    let mut findings: Vec<_> = disk(data_dir).into_iter().collect();
    let Ok(folder) = data_dir.metadata() else {
        let above = data_dir.ancestors().find(|folder| folder.exists()).unwrap_or(data_dir);
        findings.push(match rustix::fs::access(above, rustix::fs::Access::WRITE_OK) {
            Ok(()) => Finding::ok("data", format!("{shown} will be created at the first start")),
            Err(cause) => Finding::fault(
                "data",
                format!("{shown} cannot be created: {cause}"),
                format!("sudo install -d -m 700 -o \"$USER\" {quoted}"),
            ),
        });
        return findings;
    };
    let user = rustix::process::geteuid().as_raw();
    if folder.uid() != user {
        // Opening its databases could leave files there that the owner cannot use.
        let cure = format!("sudo -u '#{}' alexandria doctor --data-dir {quoted}", folder.uid());
        findings.push(Finding::fault("data", format!("{shown} belongs to another user"), cure));
        return findings;
    }
    let mut entries = data_dir.read_dir().into_iter().flatten().flatten();
    findings.push(if entries.any(|entry| entry.metadata().is_ok_and(|file| file.uid() != user)) {
        let message = format!("{shown} holds another user's files");
        Finding::fault("data", message, format!("sudo chown -R \"$USER\" {quoted}"))
    } else if folder.mode() & 0o777 != 0o700 {
        let message = format!("{shown} has mode {:o}, not 700", folder.mode() & 0o777);
        Finding::warning("data", message, format!("chmod 700 {quoted}"))
    } else {
        Finding::ok("data", format!("{shown} is private"))
    });

    let snapshots = state::snapshots(data_dir);
    findings.push(match state::check(data_dir) {
        Ok(true) => Finding::ok("databases", format!("state.db is sound, and has {} snapshots", snapshots.len())),
        Ok(false) => Finding::ok("databases", "none yet"),
        Err(error) => {
            let from_snapshot = format!("alexandria restore {}", snapshots.last().map_or("BACKUP".into(), quote));
            let cure = state::unfinished_restore::command(data_dir).unwrap_or(from_snapshot);
            Finding::fault("databases", format!("{error:#}"), cure)
        }
    });
    let index = data_dir.join("knowledge.db");
    findings.extend(index.exists().then(|| match check_index(&index, installation.status.is_some()) {
        Ok(verdict) => Finding::ok("databases", verdict),
        Err(error) => Finding::fault(
            "databases",
            format!("knowledge.db is damaged ({error:#}); it can be rebuilt from the corpus"),
            format!("rm {}* && {}", quote(&index), installation.restart()),
        ),
    }));
    findings
}

/// A daemon that answers rebuilds the index by itself when it meets damage, so a large one is then not read whole.
fn check_index(file: &Path, is_served: bool) -> Result<&'static str> {
    let (check, if_sound) = if is_served && file.metadata()?.len() > LARGEST_READ_WHOLE * MIB {
        (
            "PRAGMA quick_check(documents)",
            "the list of documents in knowledge.db is sound; stop the daemon to check it all",
        )
    } else {
        ("PRAGMA quick_check(1)", "knowledge.db is sound")
    };
    let verdict: String = index::connect(file)?.query_row(check, [], |row| row.get(0))?;
    ensure!(verdict == "ok", verdict);
    Ok(if_sound)
}

fn disk(data_dir: &Path) -> Option<Finding> {
    let (folder, disk) = data_dir.ancestors().find_map(|folder| Some((folder, rustix::fs::statvfs(folder).ok()?)))?;
    let free = disk.f_bavail * disk.f_frsize / MIB;
    let message = format!("{free} MiB free for the data folder");
    let device = |folder: &Path| folder.metadata().ok().map(|folder| folder.dev());
    let same_disk = |above: &Path| device(above) == device(folder);
    let advice = format!("only {message}; free some space, or set data_dir in the config");
    let cure = format!(
        "du -xh -d 2 {} | sort -h | tail",
        quote(folder.ancestors().take_while(|above| same_disk(above)).last()?)
    );
    Some(match free {
        ..FULL_DISK => Finding::fault("disk", advice, cure),
        FULL_DISK..LOW_DISK => Finding::warning("disk", advice, cure),
        _ => Finding::ok("disk", message),
    })
}
