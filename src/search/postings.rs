//! Reads the chunks that hold any form of one clause, and where in them.

use anyhow::Result;

use super::chunk_set::ChunkSet;
use super::forms::{Form, Nearness};
use crate::index::{Place, Snapshot};

/// Nearness of words is judged on a clause's first occurrences in a chunk.
const PLACES_KEPT: u8 = 32;

/// What one chunk holds of one clause.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    /// In halves: a part of a longer name counts one, a word two.
    pub in_body: u8,
    pub in_heading: bool,
    pub in_name: bool,
    pub nearest: Option<Nearness>,
}

#[derive(Default)]
pub struct Postings {
    pub chunks: Vec<u32>,
    pub has_exact: bool,
    pub places: Vec<(u32, Place)>,
}

pub struct Reader<'a> {
    snapshot: &'a Snapshot<'a>,
    within: &'a ChunkSet,
    /// By chunk id, for the clause that was read last.
    tallies: Vec<Tally>,
}

impl<'a> Reader<'a> {
    pub fn new(snapshot: &'a Snapshot, within: &'a ChunkSet) -> Self {
        Self { snapshot, within, tallies: vec![Tally::default(); snapshot.catalog.id_limit()] }
    }

    /// Places are kept if `located`. `drain` must follow before the next call.
    pub fn read(&mut self, forms: &[Form], located: bool) -> Result<Postings> {
        let expected = forms.iter().map(|form| form.chunks as usize).sum::<usize>().min(self.within.count);
        let (mut chunks, mut places) =
            (Vec::with_capacity(expected), Vec::with_capacity(if located { expected * 3 } else { 0 }));
        if forms.is_empty() {
            return Ok(Postings::default());
        }
        let (catalog, within, tallies) = (&*self.snapshot.catalog, self.within, &mut self.tallies[..]);
        let mut has_exact = false;
        let expression = forms.iter().map(Form::phrase).collect::<Vec<_>>().join(" OR ");
        self.snapshot.for_each_match(&expression, &mut |found| {
            let (chunk, Some(form)) = (found.chunk, forms.get(found.phrase)) else { return };
            let counts = within.contains(chunk) && catalog.is_in(chunk, form.languages);
            let Some(stored) = tallies.get_mut(chunk as usize).filter(|_| counts) else { return };
            let mut tally = *stored;
            if tally.nearest.is_none() {
                chunks.push(chunk);
            }
            has_exact |= form.nearness == Nearness::Exact;
            tally.nearest = tally.nearest.max(Some(form.nearness));
            let halves = if form.nearness == Nearness::Part { 1 } else { 2 };
            found.places(|place| {
                tally.in_body = tally.in_body.saturating_add(halves * u8::from(place.column() == Place::BODY));
                tally.in_heading |= place.column() == Place::HEADING;
                tally.in_name |= place.column() > Place::HEADING;
                if located && tally.in_body <= PLACES_KEPT * 2 {
                    places.push((chunk, place));
                }
            });
            *stored = tally;
        })?;
        Ok(Postings { chunks, has_exact, places })
    }

    /// Gives each chunk's tally, once. A document's name is indexed with its first chunk only; `with_names` counts it
    /// for the others too.
    pub fn drain(&mut self, postings: &Postings, with_names: bool, mut visit: impl FnMut(u32, Tally)) {
        let catalog = &self.snapshot.catalog;
        let mut by_name_only = Vec::new();
        for &first in postings.chunks.iter().filter(|chunk| with_names && catalog.is_first(**chunk)) {
            let named = self.tallies[first as usize];
            for chunk in (first + 1..).take_while(|chunk| named.in_name && catalog.document_id(*chunk) == first) {
                let tally = &mut self.tallies[chunk as usize];
                by_name_only.extend(tally.nearest.is_none().then_some(chunk));
                (tally.in_name, tally.nearest) = (true, tally.nearest.max(named.nearest));
            }
        }
        for chunks in [&postings.chunks, &by_name_only] {
            chunks.iter().for_each(|chunk| visit(*chunk, std::mem::take(&mut self.tallies[*chunk as usize])));
        }
    }
}
