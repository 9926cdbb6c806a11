//! A Mac's disk opens a name in any case and with either encoding of its accents. Rules, limits and the index go by the
//! one spelling that a listing gives.

use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use foundation::paths::DocPath;
use rustix::fs::{AtFlags, Dir};
use text::fold;

use super::Corpus;

impl Corpus {
    /// `typed`, with each part that exists spelled as its folder lists it. The rest stays as it is.
    pub fn spelling(&self, typed: &DocPath) -> DocPath {
        let (mut spelled, mut names) = (DocPath::default(), typed.components());
        for name in names.by_ref() {
            let is_mount = self.mounts.iter().any(|mount| mount.name == spelled.child(name));
            let listed = if is_mount { Some(name.into()) } else { self.listed_name(&spelled, name) };
            spelled = spelled.child(listed.as_deref().unwrap_or(name));
            if listed.is_none() {
                break;
            }
        }
        names.fold(spelled, |folder, name| folder.child(name))
    }

    /// The name in `folder` of what `typed` opens, if it opens anything.
    fn listed_name(&self, folder: &DocPath, typed: &str) -> Option<String> {
        let folder = self.open_folder(folder, false).ok()?;
        let meant = identity(&folder, typed)?;
        let mut others = Vec::new();
        for entry in Dir::read_from(&folder).ok()?.map_while(Result::ok) {
            match entry.file_name().to_str() {
                Ok(name) if name == typed => return Some(typed.into()),
                Ok(name) => others.push(name.to_owned()),
                Err(_) => {}
            }
        }
        // Each file system has its own idea of equal names, so it is asked. The likely ones come first, ahead of any
        // other link to the same file.
        let folded = fold(typed);
        others.sort_by_cached_key(|name| fold(name) != folded);
        others.into_iter().find(|name| identity(&folder, name) == Some(meant))
    }
}

fn identity(folder: &OwnedFd, name: &str) -> Option<(i128, u64)> {
    let status = rustix::fs::statat(folder, name, AtFlags::SYMLINK_NOFOLLOW).ok()?;
    Some((status.st_dev.into(), status.st_ino))
}

/// Whether `dir` is blind to case, judging by its file `name`, which is in lower case.
pub(super) fn folds_case(dir: &Path, name: &str) -> bool {
    let inode = |name: &str| dir.join(name).symlink_metadata().ok().map(|file| file.ino());
    inode(name).is_some_and(|own| Some(own) == inode(&name.to_uppercase()))
}
