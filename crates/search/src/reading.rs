//! A candidate's text, and how well each of its segments answers.

use anyhow::Result;
use index::{Probe, SmallVector, StoredChunk, View};
use text::markdown::segments::{Segment, segments};
use text::words;

use crate::candidate::{Candidate, FoundWord};

#[derive(Clone)]
pub struct Line {
    pub segment: Segment,
    pub found: Vec<FoundWord>,
    pub vector: Option<SmallVector>,
    pub affinity: Option<f32>,
}

impl Line {
    /// How much of the query's words it holds, from 0 to 1.
    pub fn share_of_words(&self) -> f32 {
        self.found.chunk_by(|a, b| a.typed_at == b.typed_at).map(|same| same[0].share).sum()
    }
}

pub struct Reading {
    pub chunk: StoredChunk,
    pub lines: Vec<Line>,
}

impl Reading {
    pub fn of(view: &View, candidate: &Candidate, subject: Option<&Probe>) -> Result<Self> {
        let chunk = view.chunk(candidate.chunk)?;
        let line = |segment| Line { segment, found: Vec::new(), vector: None, affinity: None };
        let mut lines: Vec<Line> = segments(&chunk.text).into_iter().map(line).collect();
        let last_offset = candidate.found.iter().map(|found| usize::from(found.offset) + 1).max().unwrap_or(0);
        let starts: Vec<usize> = words(&chunk.text).take(last_offset).map(|word| word.start).collect();
        for found in &candidate.found {
            let Some(start) = starts.get(usize::from(found.offset)) else { continue };
            if let Some(line) = lines.iter_mut().find(|line| line.segment.place.contains(start)) {
                line.found.push(*found);
            }
        }
        if let Some((meaning, subject)) = view.meaning().zip(subject) {
            let vectors = meaning.segment_vectors(candidate.chunk);
            let embedded = lines.iter_mut().filter(|line| line.segment.has_vector());
            for ((line, affinity), vector) in embedded.zip(subject.affinities(&vectors)).zip(vectors) {
                (line.affinity, line.vector) = (Some(affinity), Some(vector));
            }
        }
        Ok(Self { chunk, lines })
    }
}
