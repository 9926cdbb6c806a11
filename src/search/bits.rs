use std::ops::Range;

/// A set of chunk ids below a limit, small enough to stay in the processor's nearest cache.
#[derive(Clone, Debug)]
pub struct Bits(Vec<u64>);

impl Bits {
    pub fn empty(limit: usize) -> Self {
        Self(vec![0; limit.div_ceil(64)])
    }

    pub fn full(limit: usize) -> Self {
        Self(vec![u64::MAX; limit.div_ceil(64)])
    }

    pub fn iter(&self) -> impl Iterator<Item = u32> {
        (0..).step_by(64).zip(&self.0).flat_map(|(first, word)| {
            let rests = std::iter::successors(Some(*word), |rest| Some(rest & rest.wrapping_sub(1)));
            rests.take_while(|rest| *rest != 0).map(move |rest| first + rest.trailing_zeros())
        })
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    #[inline]
    pub fn insert(&mut self, chunk: u32) {
        if let Some(word) = self.0.get_mut(chunk as usize / 64) {
            *word |= 1 << (chunk % 64);
        }
    }

    pub fn insert_all(&mut self, chunks: Range<u32>) {
        let mut next = chunks.start;
        while next < chunks.end {
            let run = (chunks.end - next).min(64 - next % 64);
            self.0[next as usize / 64] |= u64::MAX >> (64 - run) << (next % 64);
            next += run;
        }
    }

    pub fn remove(&mut self, chunk: u32) {
        if let Some(word) = self.0.get_mut(chunk as usize / 64) {
            *word &= !(1 << (chunk % 64));
        }
    }

    #[inline]
    pub fn contains(&self, chunk: u32) -> bool {
        self.0.get(chunk as usize / 64).is_some_and(|word| word >> (chunk % 64) & 1 == 1)
    }
}
