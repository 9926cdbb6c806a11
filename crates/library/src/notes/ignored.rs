//! A note that is moved into an ignored folder takes its history out of sight with it.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;

use anyhow::Result;
use foldhash::HashSet;
use foundation::paths::DocPath;
use index::corpus;
use index::corpus::FileId;
use index::format::Format;
use rusqlite::Connection;

use super::Notes;
use super::moves::{self, Kind};
use super::revisions::{self, RELINKED, Stored};

/// A file's time may lag the clock: on FAT by this much.
const FILE_TIME_LAG_S: i64 = 2;

/// Whether `text` has most of the lines of `earlier`.
fn resembles(text: &[u8], earlier: &[u8]) -> bool {
    fn lines(text: &[u8]) -> HashSet<&[u8]> {
        text.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.is_empty()).collect()
    }
    let earlier = lines(earlier);
    lines(text).intersection(&earlier).count() * 2 >= earlier.len().max(1)
}

/// The latest revision of the note that should be at `path`, under that path or one that it was moved from. `None` when
/// it has none, or is known to have left.
fn last_known(connection: &Connection, path: &DocPath) -> Result<Option<(Stored, Vec<u8>)>> {
    let (mut path, mut until_move, mut until_revision) = (path.clone(), i64::MAX, i64::MAX);
    loop {
        let departure = moves::last_away_from(connection, &path, until_move)?;
        let arrival = moves::last_to(connection, &path, until_move)?;
        let last_move = departure.into_iter().chain(arrival).max_by_key(|moved| moved.id);
        let after = last_move.as_ref().map_or(0, |moved| moved.last_revision);
        let latest = revisions::find(connection, &path, |revision| revision.id <= until_revision)?;
        // An agent's move may mend the note's own links, just before the move is recorded.
        let has_arrived = last_move.as_ref().is_some_and(|moved| moved.target == path);
        let is_current = |revision: &Stored| revision.id > after || (has_arrived && revision.action == RELINKED);
        if let Some((revision, bytes)) = latest.filter(|(revision, _)| is_current(revision)) {
            // At an earlier path, a removal is the move that was followed there.
            let has_left = revision.is_removal() && until_move == i64::MAX;
            return Ok((!has_left).then_some((revision, bytes)));
        }
        let Some(arrival) = last_move.filter(|_| has_arrived) else { return Ok(None) };
        (path, until_move, until_revision) = (arrival.source, arrival.id, arrival.last_revision);
    }
}

impl Notes {
    fn bytes_on_disk(&self, path: &DocPath) -> Option<Vec<u8>> {
        let (file, metadata) = self.index.corpus().open(path).ok()?;
        corpus::read_within(&file, &metadata, Format::Markdown.size_limit()).ok()
    }

    /// Looks among the ignored files for notes that have revisions and vanished without a known move or deletion, and
    /// records where they are. Each comes with its file's id, if the index still knew it.
    pub fn look_for_vanished(&self, vanished: &[(&DocPath, Option<FileId>)]) -> Result<()> {
        let mut ignoring = self.index.corpus().ignoring();
        let mut ignored_files = None;
        for &(path, file) in vanished {
            let Some((latest, bytes)) = self.state.read(|connection| last_known(connection, path))? else { continue };
            if ignoring.covers(path) {
                continue;
            }
            let is_the_file = |(_, metadata): &&(DocPath, Metadata)| file == Some(FileId::of(metadata));
            // A likeness proves nothing, since notes share templates. Nor does a copy that is older than the note.
            let is_a_later_copy = |(other, metadata): &&(DocPath, Metadata)| {
                !bytes.is_empty()
                    && metadata.len() == bytes.len() as u64
                    && metadata.ctime() + FILE_TIME_LAG_S >= latest.time.as_second()
                    && self.bytes_on_disk(other).is_some_and(|own| own == bytes)
            };
            let files = ignored_files.get_or_insert_with(|| ignoring.files());
            if let Some((target, _)) = files.iter().find(is_the_file).or_else(|| files.iter().find(is_a_later_copy)) {
                self.state.write(|transaction| moves::record(transaction, Kind::Document, path, target))?;
            }
        }
        Ok(())
    }

    /// Each move away from `path`, newest first, with where its note is now.
    pub(super) fn departures_from(&self, path: &DocPath) -> Result<Vec<(moves::Move, DocPath)>> {
        let onward = self.state.read(|connection| moves::onward_from(connection, path))?;
        let destinations = self.state.read(|connection| moves::destinations(connection, &onward))?;
        let away = onward.iter().rev().filter(|moved| moved.source == *path);
        Ok(away.map(|moved| (moved.clone(), destinations[&moved.id].clone())).collect())
    }

    /// The revisions of `path` up to this id are of a note that is now ignored.
    pub(super) fn last_hidden_revision(&self, path: &DocPath) -> Result<i64> {
        // A rebuilt index has seen nothing leave.
        let mut places: HashSet<DocPath> = self.departures_from(path)?.into_iter().map(|(_, place)| place).collect();
        places.insert(path.clone());
        let mut vanished = Vec::new();
        for place in &places {
            if !self.is_indexed(place)? {
                vanished.push((place, None));
            }
        }
        self.look_for_vanished(&vanished)?;

        let (corpus, mut ignoring) = (self.index.corpus(), self.index.corpus().ignoring());
        for (moved, destination) in self.departures_from(path)? {
            if !ignoring.covers(&destination) {
                continue;
            }
            let is_last = |revision: &Stored| revision.id <= moved.last_revision;
            let last = self.state.read(|connection| revisions::find(connection, path, is_last))?;
            let is_back = self.is_indexed(path)?
                && corpus.open(&destination).is_err()
                && last.zip(self.bytes_on_disk(path)).is_some_and(|((_, earlier), text)| resembles(&text, &earlier));
            if !is_back {
                return Ok(moved.last_revision);
            }
        }
        Ok(0)
    }
}
