//! The chunks that hold any form of one clause, and where in them.

use anyhow::Result;

use super::filter::ChunkSet;
use super::forms::{Form, Nearness};
use crate::index::{Place, Snapshot};

/// Nearness of words is judged on a form's first occurrences in a chunk.
const PLACES_KEPT: u8 = 12;

/// One form in one chunk.
#[derive(Clone, Copy)]
pub struct Posting {
    pub chunk: u32,
    places_start: u32,
    place_count: u8,
    pub in_body: u8,
    pub in_heading: bool,
    pub in_name: bool,
    pub nearness: Nearness,
}

#[derive(Default)]
pub struct Postings {
    /// By chunk id.
    postings: Vec<Posting>,
    places: Vec<Place>,
}

impl Postings {
    pub fn read(snapshot: &Snapshot, forms: &[Form], eligible: &ChunkSet) -> Result<Self> {
        let Self { mut postings, mut places } = Self::default();
        if !forms.is_empty() {
            let expression = forms.iter().map(Form::phrase).collect::<Vec<_>>().join(" OR ");
            snapshot.for_each_match(&expression, &mut |found| {
                let (chunk, Some(form)) = (found.chunk, forms.get(found.phrase)) else { return };
                let in_language =
                    form.nearness > Nearness::Stem || snapshot.catalog.slot(chunk).languages.overlaps(form.languages);
                if !in_language || !eligible.contains(chunk) {
                    return;
                }
                let (places_start, nearness) = (places.len() as u32, form.nearness);
                let mut posting = Posting {
                    chunk,
                    places_start,
                    place_count: 0,
                    in_body: 0,
                    in_heading: false,
                    in_name: false,
                    nearness,
                };
                found.places(|place| {
                    match place.column() {
                        Place::BODY => posting.in_body = posting.in_body.saturating_add(1),
                        Place::HEADING => posting.in_heading = true,
                        _ => posting.in_name = true,
                    }
                    if posting.place_count < PLACES_KEPT {
                        posting.place_count += 1;
                        places.push(place);
                    }
                });
                postings.push(posting);
            })?;
        }
        // Each form's run is in order already, which the stable sort makes use of.
        postings.sort_by_key(|posting| posting.chunk);
        Ok(Self { postings, places })
    }

    pub fn is_empty(&self) -> bool {
        self.postings.is_empty()
    }

    /// Each chunk's postings, by chunk id.
    pub fn by_chunk(&self) -> impl Iterator<Item = &[Posting]> {
        self.postings.chunk_by(|a, b| a.chunk == b.chunk)
    }

    pub fn chunks(&self) -> impl Iterator<Item = u32> {
        self.by_chunk().map(|postings| postings[0].chunk)
    }

    pub fn places_in(&self, chunk: u32) -> impl Iterator<Item = Place> + Clone {
        let first = self.postings.partition_point(|posting| posting.chunk < chunk);
        let own = self.postings[first..].iter().take_while(move |posting| posting.chunk == chunk);
        own.flat_map(|posting| &self.places[posting.places_start as usize..][..usize::from(posting.place_count)])
            .copied()
    }
}
