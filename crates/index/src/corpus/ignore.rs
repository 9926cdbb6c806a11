//! What is left out of the corpus: tools' own files, and what `.alexandriaignore` files name.

use std::fs::Metadata;
use std::io;
use std::path::Path;
use std::sync::Arc;

use foldhash::HashMap;
use foundation::paths::{DocPath, without_case};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use text::{clean, decode, is_binary};

use super::spelling::folds_case;
use super::{Corpus, check_size, explain, listing};

pub const IGNORE_FILE: &str = ".alexandriaignore";
/// What iCloud leaves in its place.
const EVICTED_IGNORE_FILE: &str = "..alexandriaignore.icloud";
const LONGEST_IGNORE_FILE: u64 = 1 << 20;
/// With a time after it, the folder in which a restore leaves the notes that it replaces.
pub const SET_ASIDE_PREFIX: &str = ".before-restore-";
/// In bytes: the cause quotes the line.
const LONGEST_CAUSE: usize = 200;

/// In some case, which may or may not count on this disk.
pub(super) fn may_be_ignore_file(name: &std::ffi::OsStr) -> bool {
    name.eq_ignore_ascii_case(IGNORE_FILE) || name.eq_ignore_ascii_case(EVICTED_IGNORE_FILE)
}

pub(super) fn has_ignore_file(dir: &Path) -> bool {
    [IGNORE_FILE, EVICTED_IGNORE_FILE].iter().any(|name| dir.join(name).symlink_metadata().is_ok())
}

/// Where a system or a program keeps deleted notes and old copies.
fn is_bin(folder: &DocPath, name: &str) -> bool {
    matches!(name, ".git" | ".trash" | ".Trash" | ".Trashes" | ".stversions" | "#recycle" | "$RECYCLE.BIN")
        || name.starts_with(".Trash-")
        || name.starts_with(SET_ASIDE_PREFIX)
        || (folder.file_name() == "logseq" && matches!(name, "bak" | "version-files"))
}

pub fn is_clutter(folder: &DocPath, name: &str) -> bool {
    name.starts_with('.')
        || name.starts_with("~$")
        || matches!(name, "node_modules" | "lost+found" | "@eaDir" | "__MACOSX" | "System Volume Information")
        || is_bin(folder, name)
}

/// One folder's ignore file, and those of the folders above it.
pub struct Rules {
    /// `None` when the file cannot be read. It may name anything, so it hides its whole folder.
    patterns: Option<Gitignore>,
    /// As in git: where `Private` and `private` are one folder, a rule names it in either way.
    folds_case: bool,
    depth: usize,
    above: Option<Arc<Rules>>,
    pub problem: Option<String>,
}

impl Rules {
    pub fn read(dir: &Path, folder: &DocPath, above: Option<Arc<Rules>>) -> Arc<Self> {
        let folds_case = folds_case(dir, IGNORE_FILE);
        let (patterns, problem) = match read_patterns(dir, folds_case) {
            Ok((patterns, problem)) => (Some(patterns), problem),
            Err(error) => (None, Some(format!("{}. Until then its whole folder is hidden", explain(&error)))),
        };
        Arc::new(Self { patterns, folds_case, depth: folder.components().count(), above, problem })
    }

    pub fn ignores(&self, path: &DocPath, is_folder: bool) -> bool {
        let Some(patterns) = &self.patterns else { return true };
        let below = path.components().skip(self.depth).collect::<Vec<_>>().join("/");
        match patterns.matched(comparable(&below, self.folds_case), is_folder) {
            ignore::Match::None => self.above.as_ref().is_some_and(|above| above.ignores(path, is_folder)),
            matched => matched.is_ignore(),
        }
    }
}

/// The patterns' own option for case leaves accented letters out.
fn comparable(text: &str, folds_case: bool) -> String {
    if folds_case { without_case(&clean(text)) } else { clean(text).into_owned() }
}

/// The valid patterns, and what is wrong with the others.
fn read_patterns(dir: &Path, folds_case: bool) -> io::Result<(Gitignore, Option<String>)> {
    let file = dir.join(IGNORE_FILE);
    if dir.join(EVICTED_IGNORE_FILE).exists() && !file.exists() {
        return Err(io::Error::other(listing::EVICTED));
    }
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file; replace it with one"));
    }
    check_size(metadata.len(), LONGEST_IGNORE_FILE)?;
    let bytes = std::fs::read(file)?;
    let text = decode(&bytes);
    if is_binary(text.as_bytes()) {
        return Err(io::Error::other("it is not text; save it as UTF-8"));
    }
    let mut builder = GitignoreBuilder::new(".");
    let mut bad_lines = Vec::new();
    for (number, line) in (1..).zip(comparable(&text, folds_case).lines()) {
        if let Err(error) = builder.add_line(None, line) {
            let cause = error.to_string();
            let cause = &cause[..cause.floor_char_boundary(LONGEST_CAUSE)];
            bad_lines.push(format!("line {number} is not applied ({cause})"));
        }
    }
    let problem = bad_lines.first().map(|first| match bad_lines.len() - 1 {
        0 => format!("{first}; the other lines are"),
        more => format!("{first}, nor are {more} more; the other lines are"),
    });
    Ok((builder.build().map_err(io::Error::other)?, problem))
}

/// Tells what is left out, and reads each ignore file once for that.
pub struct Ignoring<'a> {
    corpus: &'a Corpus,
    /// By folder, the rules that hold in it.
    rules: HashMap<DocPath, Option<Arc<Rules>>>,
}

impl Corpus {
    pub fn ignoring(&self) -> Ignoring<'_> {
        Ignoring { corpus: self, rules: HashMap::default() }
    }
}

impl Ignoring<'_> {
    /// Whether a file at `path` is left out, or would be if it existed.
    pub fn covers(&mut self, path: &DocPath) -> bool {
        let mut folder = self.corpus.root_of(path).name.clone();
        for name in self.corpus.inside(path).1 {
            let child = folder.child(name);
            if self.leaves_out(&folder, &child, child != *path) {
                return true;
            }
            folder = child;
        }
        false
    }

    /// Whether an ignore file stands in `folder` or above it.
    pub fn has_rules_in(&mut self, folder: &DocPath) -> bool {
        self.rules_in(folder).is_some()
    }

    /// Every file that is left out, but for those in a bin.
    pub fn files(&mut self) -> Vec<(DocPath, Metadata)> {
        let mut files = Vec::new();
        let mut folders: Vec<(DocPath, bool)> = self.corpus.roots().map(|root| (root.name.clone(), false)).collect();
        while let Some((folder, is_left_out)) = folders.pop() {
            for entry in self.corpus.on_disk(&folder).read_dir().into_iter().flatten().flatten() {
                let (Ok(name), Ok(kind)) = (entry.file_name().into_string(), entry.file_type()) else { continue };
                let path = folder.child(&name);
                let is_left_out = is_left_out || self.leaves_out(&folder, &path, kind.is_dir());
                if kind.is_dir() && !is_bin(&folder, &name) && name != "node_modules" {
                    folders.push((path, is_left_out));
                } else if kind.is_file() && is_left_out {
                    files.extend(entry.metadata().ok().map(|metadata| (path, metadata)));
                }
            }
        }
        files
    }

    fn leaves_out(&mut self, folder: &DocPath, child: &DocPath, is_folder: bool) -> bool {
        is_clutter(folder, child.file_name())
            || self.rules_in(folder).is_some_and(|rules| rules.ignores(child, is_folder))
    }

    fn rules_in(&mut self, folder: &DocPath) -> Option<Arc<Rules>> {
        if let Some(known) = self.rules.get(folder) {
            return known.clone();
        }
        let is_root = self.corpus.root_of(folder).name == *folder;
        let above = if is_root { None } else { self.rules_in(&folder.parent()) };
        let dir = self.corpus.on_disk(folder);
        let rules = if has_ignore_file(&dir) { Some(Rules::read(&dir, folder, above)) } else { above };
        self.rules.insert(folder.clone(), rules.clone());
        rules
    }
}
