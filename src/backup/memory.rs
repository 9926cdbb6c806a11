//! The files in the agents' `memory/` folders.

use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result};

use crate::corpus::{Corpus, IGNORE_FILE, Root, explain};
use crate::notes::MEMORY;
use crate::paths::DocPath;

fn is_skipped(name: &str) -> bool {
    (name.starts_with('.') && name != IGNORE_FILE) || matches!(name, "node_modules" | "lost+found")
}

fn is_in_memory(folder: &DocPath) -> bool {
    folder.components().any(|name| name == MEMORY)
}

/// Whether a backup may hold this file.
pub fn holds(path: &DocPath) -> bool {
    is_in_memory(&path.parent()) && !path.components().any(is_skipped)
}

#[derive(Default)]
pub struct Listing {
    pub files: Vec<DocPath>,
    /// Other folders, which may hold a `memory/` folder but cannot be read.
    pub unread: Vec<String>,
}

/// Goes by the disk, not the index: a note that is ignored or not indexed yet is as precious. Follows no link.
pub fn list(corpus: &Corpus) -> Result<Listing> {
    let mut listing = Listing::default();
    corpus.roots().try_for_each(|root| visit(corpus, root, &root.name, &root.dir, &mut listing))?;
    listing.files.sort();
    Ok(listing)
}

fn visit(corpus: &Corpus, root: &Root, folder: &DocPath, dir: &Path, listing: &mut Listing) -> Result<()> {
    let entries = match dir.read_dir().and_then(Iterator::collect::<Result<Vec<_>, _>>) {
        Ok(entries) => entries,
        Err(error) if error.kind() != ErrorKind::NotFound && (is_in_memory(folder) || *folder == root.name) => {
            anyhow::bail!("{}: {}", dir.display(), explain(&error))
        }
        Err(error) => {
            listing.unread.push(format!("{}: {}", dir.display(), explain(&error)));
            return Ok(());
        }
    };
    for entry in entries {
        let kind = entry.file_type().with_context(|| format!("cannot read {}", entry.path().display()))?;
        let name = entry.file_name();
        let Some(name) = name.to_str() else {
            let matters = kind.is_dir() || is_in_memory(folder);
            listing.unread.extend(matters.then(|| format!("{}: its name is not valid UTF-8", entry.path().display())));
            continue;
        };
        let path = folder.child(name);
        // A mount hides the corpus's own folder of that name.
        if is_skipped(name) || corpus.root_of(&path).name != root.name {
            continue;
        }
        if kind.is_dir() {
            visit(corpus, root, &path, &entry.path(), listing)?;
        } else if kind.is_file() && holds(&path) {
            listing.files.push(path);
        }
    }
    Ok(())
}
