//! A note that is moved into an ignored folder takes its history out of sight with it.

use std::fs::Metadata;

use anyhow::Result;
use foldhash::HashSet;
use foundation::paths::DocPath;
use index::corpus;
use index::corpus::FileId;
use index::format::Format;

use super::{Notes, moves, revisions};

/// Whether `text` has most of the lines of `earlier`.
fn resembles(text: &[u8], earlier: &[u8]) -> bool {
    fn lines(text: &[u8]) -> HashSet<&[u8]> {
        text.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.is_empty()).collect()
    }
    let earlier = lines(earlier);
    lines(text).intersection(&earlier).count() * 2 >= earlier.len().max(1)
}

impl Notes {
    fn resembles_on_disk(&self, path: &DocPath, earlier: &[u8]) -> bool {
        let opened = self.index.corpus().open(path);
        let bytes =
            opened.and_then(|(file, metadata)| corpus::read_within(&file, &metadata, Format::Markdown.size_limit()));
        bytes.is_ok_and(|bytes| resembles(&bytes, earlier))
    }

    /// Looks among the ignored files for notes that have revisions and vanished without a known move or deletion, and
    /// records where they are. Each comes with its file's id, if the index still knew it.
    pub fn look_for_vanished(&self, vanished: &[(&DocPath, Option<FileId>)]) -> Result<()> {
        let mut ignoring = self.index.corpus().ignoring();
        let mut ignored_files = None;
        for &(path, file) in vanished {
            let Some((latest, bytes)) = self.state.read(|connection| revisions::latest(connection, path))? else {
                continue;
            };
            let moves = self.state.read(|connection| moves::away_from(connection, path))?;
            let has_moved = moves.iter().any(|known| known.last_revision >= latest.id);
            if latest.is_removal() || has_moved || ignoring.covers(path) {
                continue;
            }
            let is_the_note = |(other, metadata): &&(DocPath, Metadata)| {
                let may_be = other.file_name() == path.file_name() || metadata.len() == bytes.len() as u64;
                file == Some(FileId::of(metadata)) || (may_be && self.resembles_on_disk(other, &bytes))
            };
            if let Some((target, _)) = ignored_files.get_or_insert_with(|| ignoring.files()).iter().find(is_the_note) {
                self.state.write(|transaction| moves::record(transaction, path, target))?;
            }
        }
        Ok(())
    }

    /// The revisions of `path` up to this id are of a note that is now ignored.
    pub(super) fn last_hidden_revision(&self, path: &DocPath) -> Result<i64> {
        let is_indexed = self.is_indexed(path)?;
        if !is_indexed {
            self.look_for_vanished(&[(path, None)])?;
        }
        let (corpus, mut ignoring) = (self.index.corpus(), self.index.corpus().ignoring());
        self.state.read(|connection| {
            for moved in moves::away_from(connection, path)?.iter().rev() {
                let destination = moves::destination(connection, moved)?;
                if !ignoring.covers(&destination) {
                    continue;
                }
                let last = revisions::find(connection, path, |revision| revision.id <= moved.last_revision)?;
                let is_back = is_indexed
                    && corpus.open(&destination).is_err()
                    && last.is_some_and(|(_, bytes)| self.resembles_on_disk(path, &bytes));
                if !is_back {
                    return Ok(moved.last_revision);
                }
            }
            Ok(0)
        })
    }
}
