//! On a Mac, will the daemon find its folders at boot, and be let in? That the doctor can read them proves neither: it
//! runs after a login, and with the terminal's grants.

use std::path::{Path, PathBuf};

use index::corpus::Corpus;

use super::folders::PRIVACY_SETTINGS;
use super::{Finding, Installation};

const AUTOMOUNT: [&str; 2] =
    ["/Library/Preferences/SystemConfiguration/autodiskmount", "AutomountDisksWithoutUserLogin"];
/// Below the home folder.
const GUARDED: [&str; 5] = ["Documents", "Desktop", "Downloads", "Library/Mobile Documents", "Library/CloudStorage"];
const NETWORK_KINDS: [&str; 4] = ["smbfs", "afpfs", "nfs", "webdav"];

#[derive(Clone, Copy, PartialEq)]
enum Volume {
    Internal,
    External,
    Network,
}

/// Gives what a command prints, or nothing if it fails.
type Ask<'a> = &'a dyn Fn(&[&str]) -> String;

pub(super) fn check(installation: &Installation, ask: Ask) -> Vec<Finding> {
    let settings = &installation.settings;
    let corpus = Corpus::new(settings);
    let folders: Vec<_> =
        corpus.roots().map(|root| &root.dir).chain([&settings.data_dir]).map(|dir| real(dir)).collect();
    obstacles(&folders, &real(&settings.home), &installation.edit_config(), ask)
}

/// Where links lead. One that is plainly on a volume is left alone, since a dead share would never answer.
fn real(folder: &Path) -> PathBuf {
    let resolved = |above: &Path| Some(above.canonicalize().ok()?.join(folder.strip_prefix(above).ok()?));
    let found = if folder.starts_with("/Volumes") { None } else { folder.ancestors().find_map(resolved) };
    found.map_or_else(|| folder.into(), |found| found.components().collect())
}

fn obstacles(folders: &[PathBuf], home: &Path, edit_config: &str, ask: Ask) -> Vec<Finding> {
    let mounted = ask(&["/sbin/mount"]);
    let mut findings = Vec::new();
    for folder in folders {
        let (shown, volume) = (folder.display(), volume_of(folder, &mounted, ask));
        let [file, key] = AUTOMOUNT;
        match volume {
            Volume::External if !matches!(ask(&["defaults", "read", file, key]).trim(), "1" | "true" | "YES") => {
                let message = format!("{shown} is on an external disk, which is mounted only at a login");
                findings.push(Finding::warning(
                    "boot",
                    message,
                    format!("sudo defaults write {file} {key} -bool true"),
                ));
            }
            Volume::Network => {
                let message = format!("{shown} is on a network share, which the Finder mounts only after a login");
                findings.push(Finding::warning("boot", message, edit_config));
            }
            Volume::External | Volume::Internal => {}
        }
        if volume != Volume::Internal || GUARDED.iter().any(|guarded| folder.starts_with(home.join(guarded))) {
            let message = format!("the service may need Full Disk Access for {shown}, and again after each upgrade");
            findings.push(Finding::warning("privacy", message, PRIVACY_SETTINGS));
        }
    }
    findings
}

/// Each line of `mounted` is `DEVICE on PLACE (KIND, OPTIONS)`.
fn volume_of(folder: &Path, mounted: &str, ask: Ask) -> Volume {
    let mounts = mounted.lines().filter_map(|line| line.split_once(" on ")?.1.rsplit_once(" ("));
    let holder =
        mounts.filter(|(place, _)| *place != "/" && folder.starts_with(place)).max_by_key(|(place, _)| place.len());
    let Some((place, kind)) = holder else {
        // A volume that is away now is not one of the Mac's own.
        return if folder.starts_with("/Volumes") { Volume::External } else { Volume::Internal };
    };
    if NETWORK_KINDS.iter().any(|network| kind.starts_with(network)) {
        return Volume::Network;
    }
    let is_internal = |line: &str| line.split_whitespace().eq(["Device", "Location:", "Internal"]);
    if ask(&["/usr/sbin/diskutil", "info", place]).lines().any(is_internal) {
        Volume::Internal
    } else {
        Volume::External
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MOUNTED: &str = "/dev/disk3s1s1 on / (apfs, sealed, local, read-only, journaled)
/dev/disk3s5 on /System/Volumes/Data (apfs, local, journaled, nobrowse)
/dev/disk3s7 on /Volumes/Second (apfs, local, journaled)
/dev/disk5s1 on /Volumes/T7 (2) (apfs, local, nodev, nosuid, journaled, noowners)
//ada@nas/notes on /Users/ada/nas (smbfs, nodev, nosuid, mounted by ada)
";

    fn cures(folder: &str, automount: &str) -> Vec<String> {
        let ask = |words: &[&str]| match words {
            ["/sbin/mount"] => MOUNTED.into(),
            [_, "info", "/Volumes/Second"] => "   Device Location:           Internal\n".into(),
            [_, "info", _] => "   Device Location:           External\n".into(),
            _ => automount.into(),
        };
        let findings = obstacles(&[folder.into()], Path::new("/Users/ada"), "edit", &ask);
        findings.iter().map(|found| found.cure.as_ref().unwrap().split(' ').next().unwrap().into()).collect()
    }

    #[test]
    fn each_kind_of_place_has_its_own_obstacles() {
        for (folder, automount, expected) in [
            ("/Users/ada/Alexandria", "", &[][..]),
            ("/Users/ada/Documents2", "", &[]),
            ("/Volumes/Second/notes", "", &[]),
            ("/Users/ada/Downloads/notes", "", &["open"]),
            ("/Users/ada/Library/Mobile Documents/iCloud~md~obsidian", "", &["open"]),
            ("/Volumes/T7 (2)/notes", "", &["sudo", "open"]),
            ("/Volumes/T7 (2)/notes", "0\n", &["sudo", "open"]),
            ("/Volumes/T7 (2)/notes", "1\n", &["open"]),
            ("/Volumes/Unplugged/notes", "", &["sudo", "open"]),
            ("/Users/ada/nas/notes", "1\n", &["edit", "open"]),
        ] {
            assert_eq!(cures(folder, automount), expected, "{folder}");
        }
    }

    #[test]
    fn a_folder_is_judged_by_where_its_link_leads_even_before_it_exists() {
        let home = tempfile::tempdir().unwrap();
        std::fs::create_dir(home.path().join("Documents")).unwrap();
        std::os::unix::fs::symlink("Documents", home.path().join("link")).unwrap();
        assert_eq!(real(&home.path().join("link/data")), real(home.path()).join("Documents/data"));
    }
}
