//! A view's vectors, and the models. It needs no connection, so other threads can use it.

use anyhow::Result;
use models::{Embedder, SmallProbe, SmallVector, Vector};

use super::{Catalog, ChunkSet, Meaning};

pub struct MeaningView<'a> {
    meaning: &'a Meaning,
    catalog: &'a Catalog,
    visible: &'a ChunkSet,
}

/// A text made ready to be compared. `Embedder::probe` says what an affinity is.
#[derive(Clone)]
pub struct Probe {
    direction: Vector,
    length: f32,
}

impl Probe {
    fn as_affinities(&self, mut cosines: Vec<f32>) -> Vec<f32> {
        cosines.iter_mut().for_each(|cosine| *cosine *= self.length);
        cosines
    }

    pub fn affinities(&self, vectors: &[SmallVector]) -> Vec<f32> {
        let mut cosines = Vec::new();
        SmallProbe::new(&self.direction).similarities(vectors, &mut cosines);
        self.as_affinities(cosines)
    }
}

impl<'a> MeaningView<'a> {
    pub(super) fn new(meaning: &'a Meaning, catalog: &'a Catalog, visible: &'a ChunkSet) -> Self {
        Self { meaning, catalog, visible }
    }

    /// `None` when the model fails.
    pub fn probe(&self, text: &str) -> Option<Probe> {
        self.probe_with(|embedder| embedder.embed(text))
    }

    /// To find what says the same as a segment.
    pub fn probe_of(&self, segment: &SmallVector) -> Option<Probe> {
        let vector = segment.widened()?;
        self.probe_with(|_| Ok(vector))
    }

    fn probe_with(&self, vector: impl FnOnce(&Embedder) -> Result<Vector>) -> Option<Probe> {
        let probed = self.meaning.embedder.with(|embedder| embedder.probe(&vector(embedder)?));
        // The thread that embeds is also the one that loads the model again.
        let (direction, length) = probed.inspect_err(|_| self.meaning.wake()).ok()?;
        Some(Probe { direction, length })
    }

    /// By chunk id, its affinity as a whole; NaN when it has no vector yet, or is not `within`.
    pub fn by_chunk(&self, probe: &Probe, within: &ChunkSet) -> Vec<f32> {
        probe.as_affinities(self.meaning.vectors.read().by_window(self.catalog, &probe.direction, within))
    }

    /// The same for its best segment; NaN too when it has only one.
    pub fn by_segment(&self, probe: &Probe, within: &ChunkSet) -> Vec<f32> {
        let small = SmallProbe::new(&probe.direction);
        probe.as_affinities(self.meaning.vectors.read().by_segment(self.catalog, &small, within))
    }

    /// One for each of the chunk's segments that has a vector; none while it is not embedded.
    pub fn segment_vectors(&self, chunk: u32) -> Vec<SmallVector> {
        if self.visible.contains(chunk) {
            self.meaning.vectors.read().of_segments(self.catalog, chunk)
        } else {
            Vec::new()
        }
    }

    pub fn can_rerank(&self) -> bool {
        self.meaning.reranker.is_loaded()
    }

    /// The reranker's logit; `None` without a working one.
    pub fn judge(&self, question: &str, passage: &str) -> Option<f32> {
        self.meaning.reranker.with(|reranker| reranker.judge(question, passage)).ok()
    }
}
