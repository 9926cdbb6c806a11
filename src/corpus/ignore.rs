//! What is left out of the corpus: tools' own files, and what `.alexandriaignore` files name.

use std::io;
use std::path::Path;
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::Corpus;
use crate::paths::DocPath;
use crate::text::{clean, decode};

pub const IGNORE_FILE: &str = ".alexandriaignore";

pub fn is_clutter(folder: &DocPath, name: &str) -> bool {
    name.starts_with('.')
        || name.starts_with("~$")
        || matches!(name, "node_modules" | "lost+found" | "@eaDir" | "#recycle" | "$RECYCLE.BIN" | "__MACOSX")
        || name == "System Volume Information"
        || (folder.file_name() == "logseq" && matches!(name, "bak" | "version-files"))
}

/// One folder's ignore file, and those of the folders above it.
pub struct Rules {
    patterns: Gitignore,
    depth: usize,
    above: Option<Arc<Rules>>,
}

impl Rules {
    /// A pattern that cannot be read fails the whole file: it may be the one that hides a secret.
    pub fn read(dir: &Path, folder: &DocPath, above: Option<Arc<Rules>>) -> io::Result<Arc<Self>> {
        let file = dir.join(IGNORE_FILE);
        if !file.metadata()?.is_file() {
            return Err(io::Error::other(format!("{IGNORE_FILE} is not a regular file")));
        }
        let mut builder = GitignoreBuilder::new(".");
        let invalid = |error| io::Error::other(format!("{IGNORE_FILE} is invalid: {error}"));
        for line in clean(&decode(&std::fs::read(file)?)).lines() {
            builder.add_line(None, line).map_err(invalid)?;
        }
        Ok(Arc::new(Self { patterns: builder.build().map_err(invalid)?, depth: folder.components().count(), above }))
    }

    pub fn ignores(&self, path: &DocPath, is_folder: bool) -> bool {
        let below = path.components().skip(self.depth).collect::<Vec<_>>().join("/");
        match self.patterns.matched(&*clean(&below), is_folder) {
            ignore::Match::None => self.above.as_ref().is_some_and(|above| above.ignores(path, is_folder)),
            matched => matched.is_ignore(),
        }
    }
}

impl Corpus {
    /// Whether a file at `path` is left out, or would be if it existed. Rules that cannot be read leave everything out.
    pub fn ignores(&self, path: &DocPath) -> bool {
        let (mut folder, mut rules) = (self.root_of(path).name.clone(), None);
        for name in self.inside(path).1 {
            let dir = self.on_disk(&folder);
            if dir.join(IGNORE_FILE).symlink_metadata().is_ok() {
                let Ok(own) = Rules::read(&dir, &folder, rules) else { return true };
                rules = Some(own);
            }
            let child = folder.child(name);
            if is_clutter(&folder, name) || rules.as_ref().is_some_and(|rules| rules.ignores(&child, child != *path)) {
                return true;
            }
            folder = child;
        }
        false
    }
}
