//! Which folders of a limit do not exist? Such a limit is kept, since the folder may come, but it is usually a slip.

use std::fmt;

use foundation::access::Access;
use foundation::paths::DocPath;
use rustix::fs::{AtFlags, Dir, FileType};
use text::near_names;

use crate::corpus::Corpus;

/// How far below a missing folder's own depth a near name is looked for, as `clients/acme` for `acme`.
const EXTRA_DEPTH: usize = 2;

pub struct MissingFolder {
    pub folder: DocPath,
    pub near: Vec<String>,
}

impl fmt::Display for MissingFolder {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "the limit {:?} matches no folder of the corpus", self.folder.as_str())?;
        if !self.near.is_empty() {
            write!(out, "; did you mean {}?", self.near.join(" or "))?;
        }
        Ok(())
    }
}

/// Goes by the disk, since an empty folder is in no index, and a key may be made before the first run.
pub fn missing_folders(corpus: &Corpus, access: &Access, limit: &[DocPath]) -> Vec<MissingFolder> {
    // Without the corpus, nothing can be said of its folders.
    if corpus.open_folder(&DocPath::default(), false).is_err() {
        return Vec::new();
    }
    let mut missing = Vec::new();
    for folder in limit {
        let on_the_way = walk(corpus, |found| folder.is_within(found));
        if on_the_way.iter().any(|found| found.is_within(folder)) {
            continue;
        }
        let deepest = folder.components().count() + EXTRA_DEPTH;
        let nearby = walk(corpus, |found| found.components().count() <= deepest && !access.parts_of(found).is_empty());
        let visible = nearby.iter().filter(|found| access.sees(found)).map(DocPath::as_str);
        let near = near_names(folder.as_str(), visible).into_iter().map(String::from).collect();
        missing.push(MissingFolder { folder: folder.clone(), near });
    }
    missing
}

/// The folders that `is_wanted` accepts, entering no other, and none that is ignored.
fn walk(corpus: &Corpus, is_wanted: impl Fn(&DocPath) -> bool) -> Vec<DocPath> {
    let mut waiting = subfolders(corpus, &DocPath::default());
    let mounts: Vec<_> = corpus.roots().map(|root| root.name.clone()).filter(|name| !name.is_root()).collect();
    waiting.retain(|folder| !mounts.contains(folder));
    waiting.extend(mounts);
    let mut found = Vec::new();
    while let Some(folder) = waiting.pop() {
        if is_wanted(&folder) && !corpus.ignoring().covers(&folder.child("note.md")) {
            waiting.extend(subfolders(corpus, &folder));
            found.push(folder);
        }
    }
    found
}

/// Spelled as on the disk: a Mac would open a name in any case, but a limit matches only one.
fn subfolders(corpus: &Corpus, folder: &DocPath) -> Vec<DocPath> {
    let Ok(opened) = corpus.open_folder(folder, false) else { return Vec::new() };
    let is_folder = |name: &str| {
        let status = rustix::fs::statat(&opened, name, AtFlags::SYMLINK_NOFOLLOW);
        status.is_ok_and(|status| FileType::from_raw_mode(status.st_mode).is_dir())
    };
    let entries = Dir::read_from(&opened).into_iter().flatten().map_while(Result::ok);
    let names = entries.filter_map(|entry| entry.file_name().to_str().ok().map(String::from));
    names.filter(|name| !name.starts_with('.') && is_folder(name)).map(|name| folder.child(&name)).collect()
}
