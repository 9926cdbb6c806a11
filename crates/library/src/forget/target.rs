//! What one `forget` covers: a folder, its other names, and the paths that its documents had before they came.
//!
//! A path serves many notes and clients in turn, so each of these counts only for a span of time. Whatever may be
//! someone else's is left for the owner to judge.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow::{Break, Continue};
use std::ops::RangeInclusive;

use anyhow::Result;
use foundation::paths::DocPath;
use index::View;
use rusqlite::Connection;

use super::name::Name;
use crate::activity;
use crate::notes::moves::{self, Kind, Move};
use crate::notes::revisions::{self, Stored};

/// A move is recorded a moment after it is made, and the new path may be read meanwhile.
const RECORDING_LAG_S: i64 = 5;

/// A stretch of the past, in each of the three records.
#[derive(Clone)]
pub struct Span {
    /// Their ids.
    pub revisions: RangeInclusive<i64>,
    /// Their ids.
    pub moves: RangeInclusive<i64>,
    /// Seconds since 1970, for events.
    pub times: RangeInclusive<i64>,
}

impl Span {
    /// From just after the first move, up to and with the second. An end without one is open.
    fn between(start: Option<&Move>, end: Option<&Move>) -> Self {
        Self {
            revisions: start.map_or(0, |start| start.last_revision + 1)..=end.map_or(i64::MAX, |end| end.last_revision),
            moves: start.map_or(0, |start| start.id + 1)..=end.map_or(i64::MAX, |end| end.id),
            times: start.map_or(i64::MIN, |start| start.time - RECORDING_LAG_S)..=end.map_or(i64::MAX, |end| end.time),
        }
    }
}

/// Where the folder, or a part of it, stood for a time.
struct Place {
    path: DocPath,
    span: Span,
    is_whole: bool,
    /// A folder of that name was emptied just before the span, or filled again after it: perhaps for another client.
    is_reused: bool,
}

pub struct Target {
    /// The one that was asked for comes first.
    places: Vec<Place>,
    /// Those of its places that hold other documents today, or were reused.
    taken: Vec<DocPath>,
    /// Where its documents stood before they came into it.
    earlier_paths: BTreeMap<DocPath, Vec<Span>>,
    /// The paths that its documents had after they left it.
    pub later_paths: BTreeSet<DocPath>,
    /// Folders that may be the same one, or a part of it, under another name.
    pub doubtful_folders: BTreeSet<DocPath>,
    /// Of the path that was asked for.
    name: Option<Name>,
    other_names: Vec<Name>,
}

impl Target {
    pub fn find(connection: &Connection, view: &View, path: &DocPath) -> Result<Self> {
        let moves = moves::all(connection)?;
        let renames: Vec<&Move> = moves.iter().filter(|moved| moved.kind == Kind::Folder).collect();
        let folder_moves: Vec<&Move> = moves.iter().filter(|moved| moved.kind != Kind::Document).collect();
        let mut target = Self {
            places: vec![Place {
                path: path.clone(),
                span: Span::between(None, None),
                is_whole: true,
                is_reused: false,
            }],
            taken: Vec::new(),
            earlier_paths: BTreeMap::new(),
            later_paths: BTreeSet::new(),
            doubtful_folders: BTreeSet::new(),
            name: Name::of(path, view),
            other_names: Vec::new(),
        };
        target.places.extend(later_names(connection, view, path, &folder_moves)?);
        let destinations = moves::destinations(connection, &moves)?;
        for moved in moves.iter().rev() {
            match moved.kind {
                Kind::Folder => target.trace_folder_back(moved, &folder_moves),
                Kind::Emptying => {}
                // One that only passed through is someone else's.
                Kind::Document if !target.has_place_for(destinations[&moved.id]) => {}
                Kind::Document => target.trace_document_back(connection, view, moved)?,
            }
        }
        target.trace_documents_out(&moves);
        target.trace_folders_out(&renames);
        for place in &target.places {
            if place.is_reused {
                target.doubtful_folders.insert(place.path.clone());
            }
            if place.is_reused || !view.within(&place.path).is_empty() {
                target.taken.push(place.path.clone());
            }
        }
        target.other_names = target.folder_names().skip(1).filter_map(|folder| Name::of(folder, view)).collect();
        Ok(target)
    }

    /// The one that was asked for comes first.
    pub fn folder_names(&self) -> impl Iterator<Item = &DocPath> {
        self.places.iter().filter(|place| place.is_whole).map(|place| &place.path)
    }

    fn places_at(&self, moved: &Move) -> impl Iterator<Item = &Place> {
        self.places.iter().filter(|place| place.span.moves.contains(&moved.id))
    }

    fn trace_folder_back(&mut self, rename: &Move, folder_moves: &[&Move]) {
        let mut earlier = Vec::new();
        for place in self.places_at(rename) {
            let (path, is_whole) = match rename.undo(&place.path) {
                Some(path) => (path, place.is_whole),
                None if rename.target.is_within(&place.path) => (rename.source.clone(), false),
                None => continue,
            };
            // One that only passed through is someone else's.
            if self.has_place_for(&last_name(&path, rename, folder_moves)) {
                let previous = folder_moves.iter().rfind(|other| other.id < rename.id && other.touches(&path));
                let mut span = Span::between(previous.copied(), Some(rename));
                let is_reused = previous.is_some_and(|previous| previous.kind == Kind::Emptying);
                // The rename that brought it there is traced back in its turn.
                if let Some(arrival) = previous.filter(|previous| !is_reused && path.is_within(&previous.target)) {
                    span.moves = arrival.id..=rename.id;
                }
                earlier.push(Place { path, span, is_whole, is_reused });
            }
        }
        self.places.extend(earlier);
    }

    fn trace_document_back(&mut self, connection: &Connection, view: &View, moved: &Move) -> Result<()> {
        let came_in = self.held_during(&moved.target, moved) && !self.held_during(&moved.source, moved);
        if !came_in {
            return Ok(());
        }
        self.earlier_paths.entry(moved.source.clone()).or_default().push(stay_before(connection, moved)?);
        // A rename that came with other changes is recorded only as the moves of its documents.
        let is_gone = |folder: &DocPath| !view.is_folder_on_disk(folder);
        let sources: Vec<_> = self.folder_names().filter_map(|folder| source_folder(moved, folder)).collect();
        self.doubtful_folders.extend(sources.into_iter().filter(is_gone));
        Ok(())
    }

    fn trace_documents_out(&mut self, moves: &[Move]) {
        let mut outside = BTreeSet::new();
        for moved in moves.iter().filter(|moved| moved.kind == Kind::Document) {
            let was_inside = self.places_at(moved).any(|place| moved.source.is_within(&place.path));
            let was_outside = outside.remove(&moved.source);
            if (was_inside || was_outside) && !self.has_place_for(&moved.target) {
                outside.insert(&moved.target);
                self.later_paths.insert(moved.target.clone());
            }
        }
    }

    fn trace_folders_out(&mut self, renames: &[&Move]) {
        for rename in renames {
            let renamed = self.places_at(rename).filter_map(|place| match rename.apply(&place.path) {
                Some(_) => Some(&place.path),
                None => rename.source.is_within(&place.path).then_some(&rename.source),
            });
            let names = renamed.map(|folder| last_name(folder, rename, renames));
            let outside: Vec<_> = names.filter(|name| !self.has_place_for(name)).collect();
            self.doubtful_folders.extend(outside);
        }
    }

    /// Whether `path` lies where the folder or a part of it ever stood.
    pub fn has_place_for(&self, path: &DocPath) -> bool {
        self.places.iter().any(|place| path.is_within(&place.path))
    }

    /// Whether `path` lies in the folder, under a name that nothing else has taken since.
    pub fn holds(&self, path: &DocPath) -> bool {
        path.is_within(&self.places[0].path) || (self.has_place_for(path) && !path.is_in_any(&self.taken))
    }

    /// When `path` held one of its documents.
    pub fn spans<'a>(&'a self, path: &'a DocPath) -> impl Iterator<Item = &'a Span> {
        let places = self.places.iter().filter(|place| path.is_within(&place.path));
        places.map(|place| &place.span).chain(self.earlier_paths.get(path).into_iter().flatten())
    }

    pub fn held_at(&self, path: &DocPath, time: i64) -> bool {
        self.spans(path).any(|span| span.times.contains(&time))
    }

    pub fn held_during(&self, path: &DocPath, moved: &Move) -> bool {
        self.spans(path).any(|span| span.moves.contains(&moved.id))
    }

    pub fn owns_revision(&self, path: &DocPath, id: i64) -> bool {
        self.spans(path).any(|span| span.revisions.contains(&id))
    }

    /// Enough to list `text` as a leftover.
    pub fn may_be_named_in(&self, text: &str) -> bool {
        Name::any_in(self.name.iter().chain(&self.other_names), text)
    }

    /// Enough to erase `text`: it spells the name that was asked for, which no remaining folder has. An earlier or later
    /// name may be a common word, such as `new` or `old`.
    pub fn is_named_in(&self, text: &str) -> bool {
        Name::any_in(self.name.iter().filter(|name| !name.is_shared), text)
    }
}

/// The names that `folder` took afterwards, if it is gone under the last of them too and its own was not used again.
fn later_names(connection: &Connection, view: &View, folder: &DocPath, folder_moves: &[&Move]) -> Result<Vec<Place>> {
    let mut next = folder_moves.iter().copied().rfind(|moved| moved.kind == Kind::Folder && moved.touches(folder));
    if let Some(rename) = next
        && is_used_after(connection, folder, rename)?
    {
        return Ok(Vec::new());
    }
    let (mut places, mut path) = (Vec::new(), folder.clone());
    while let Some(rename) = next
        && rename.kind == Kind::Folder
        && let Some(later) = rename.apply(&path)
    {
        path = later;
        next = folder_moves.iter().copied().find(|other| other.id > rename.id && other.touches(&path));
        let is_reused = match next {
            Some(end) if end.kind == Kind::Emptying => is_used_after(connection, &path, end)?,
            _ => false,
        };
        places.push(Place { path: path.clone(), span: Span::between(Some(rename), next), is_whole: true, is_reused });
    }
    Ok(if view.within(&path).is_empty() { places } else { Vec::new() })
}

fn is_used_after(connection: &Connection, folder: &DocPath, moved: &Move) -> Result<bool> {
    let written = revisions::paths_after(connection, moved.last_revision)?;
    let events = activity::count(connection, |event| {
        event.time.as_second() > moved.time && event.documents().iter().any(|path| path.is_within(folder))
    })?;
    Ok(events > 0 || written.iter().any(|path| path.is_within(folder)))
}

/// What `folder` is called after `first` and the later renames.
fn last_name(folder: &DocPath, first: &Move, folder_moves: &[&Move]) -> DocPath {
    let later = folder_moves.iter().filter(|moved| moved.kind == Kind::Folder && moved.id >= first.id);
    later.fold(folder.clone(), |name, rename| rename.apply(&name).unwrap_or(name))
}

/// The folder that `moved` came from, if it kept its path below `folder`.
fn source_folder(moved: &Move, folder: &DocPath) -> Option<DocPath> {
    let below = moved.target.as_str().strip_prefix(folder.as_str()).filter(|below| below.starts_with('/'))?;
    DocPath::parse(moved.source.as_str().strip_suffix(below)?).ok()
}

/// How long the document of `moved` had been at its source, where other notes may have stood before it.
fn stay_before(connection: &Connection, moved: &Move) -> Result<Span> {
    let previous = moves::last_away_from(connection, &moved.source, moved.id)?;
    let mut span = Span::between(previous.as_ref(), Some(moved));
    let mut newer: Option<Stored> = None;
    let find_start = |revision: Stored, _: &[u8]| {
        if !span.revisions.contains(&revision.id) {
            return Continue(());
        }
        let is_this_move = newer.is_none() && revision.other_path.as_ref() == Some(&moved.target);
        let is_undone = newer.as_ref().is_some_and(Stored::is_restoration);
        if revision.is_removal() && !is_this_move && !is_undone {
            return Break((revision.id + 1, revision));
        }
        if revision.is_first {
            return Break((revision.id, revision));
        }
        newer = Some(revision);
        Continue(())
    };
    if let Some((first_own, boundary)) = revisions::walk(connection, &moved.source, find_start)? {
        let arrival = moves::last_to(connection, &moved.source, moved.id)?;
        let own_arrival = arrival.filter(|arrival| arrival.last_revision >= boundary.id);
        let first_move = own_arrival.map_or(moved.id, |arrival| arrival.id);
        span = Span {
            revisions: first_own..=moved.last_revision,
            moves: first_move..=moved.id,
            times: boundary.time.as_second()..=moved.time,
        };
    }
    Ok(span)
}
