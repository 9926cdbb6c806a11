//! Reads the chunks that hold any form of one clause, and where in them.

use anyhow::Result;

use super::chunk_set::ChunkSet;
use super::forms::{Form, Nearness};
use crate::index::{Bits, Place, Snapshot};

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
    /// How many chunks hold the clause, whether or not they were tallied.
    pub holding: usize,
    pub has_exact: bool,
    pub tallied: Vec<u32>,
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

    /// Counts every chunk that holds one of `forms`, and tallies those that are `wanted`. Take each tally afterwards.
    pub fn read(&mut self, forms: &[Form], wanted: Option<&Bits>) -> Result<Postings> {
        let (catalog, mut postings) = (&self.snapshot.catalog, Postings::default());
        if forms.is_empty() {
            return Ok(postings);
        }
        let mut holding = Bits::new(catalog.id_limit());
        let expression = forms.iter().map(Form::phrase).collect::<Vec<_>>().join(" OR ");
        self.snapshot.for_each_match(&expression, &mut |found| {
            let (chunk, Some(form)) = (found.chunk, forms.get(found.phrase)) else { return };
            if !self.within.contains(chunk) || !catalog.is_in(chunk, form.languages) {
                return;
            }
            holding.insert(chunk);
            postings.has_exact |= form.nearness == Nearness::Exact;
            // A first chunk may hold the word in its document's name, which counts for the other chunks too.
            if !(wanted.is_none_or(|wanted| wanted.contains(chunk)) | catalog.is_first(chunk)) {
                return;
            }
            let Some(tally) = self.tallies.get_mut(chunk as usize) else { return };
            if tally.nearest.is_none() {
                postings.tallied.push(chunk);
            }
            tally.nearest = tally.nearest.max(Some(form.nearness));
            let halves = if form.nearness == Nearness::Part { 1 } else { 2 };
            found.places(|place| {
                match place.column() {
                    Place::BODY => tally.in_body = tally.in_body.saturating_add(halves),
                    Place::HEADING => tally.in_heading = true,
                    _ => tally.in_name = true,
                }
                if tally.in_body <= PLACES_KEPT * 2 {
                    postings.places.push((chunk, place));
                }
            });
        })?;
        postings.holding = holding.count();
        Ok(postings)
    }

    /// A document's name is indexed with its first chunk only; this gives it to the `wanted` among the others.
    pub fn spread_names(&mut self, postings: &mut Postings, wanted: Option<&Bits>) {
        let catalog = &self.snapshot.catalog;
        for number in 0..postings.tallied.len() {
            let first = postings.tallied[number];
            let named = self.tallies[first as usize];
            let others = (first + 1..).take_while(|chunk| named.in_name && catalog.document_id(*chunk) == first);
            for chunk in others.filter(|chunk| wanted.is_none_or(|wanted| wanted.contains(*chunk))) {
                let tally = &mut self.tallies[chunk as usize];
                if tally.nearest.is_none() {
                    postings.tallied.push(chunk);
                }
                (tally.in_name, tally.nearest) = (true, tally.nearest.max(named.nearest));
            }
        }
    }

    pub fn take(&mut self, chunk: u32) -> Tally {
        std::mem::take(&mut self.tallies[chunk as usize])
    }

    /// Only which chunks hold one of `forms`.
    pub fn chunks(&mut self, forms: &[Form]) -> Result<Vec<u32>> {
        let chunks = self.read(forms, None)?.tallied;
        chunks.iter().for_each(|chunk| self.tallies[*chunk as usize] = Tally::default());
        Ok(chunks)
    }
}
