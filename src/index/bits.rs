/// A set of chunk ids, small enough to stay in the processor's nearest cache.
#[derive(Clone, Debug, Default)]
pub struct Bits(Vec<u64>);

impl Bits {
    /// Empty, with room for the ids below `limit`.
    pub fn new(limit: usize) -> Self {
        Self(vec![0; limit.div_ceil(64)])
    }

    /// The ids whose item passes `test`.
    pub fn of<T>(items: &[T], test: impl Fn(&T) -> bool) -> Self {
        let word =
            |block: &[T]| block.iter().enumerate().fold(0, |word, (bit, item)| word | u64::from(test(item)) << bit);
        Self(items.chunks(64).map(word).collect())
    }

    #[inline]
    pub fn insert(&mut self, chunk: u32) {
        let number = chunk as usize / 64;
        if number >= self.0.len() {
            self.0.resize(number + 1, 0);
        }
        self.0[number] |= 1 << (chunk % 64);
    }

    pub fn insert_all(&mut self, chunks: std::ops::Range<u32>) {
        self.0.resize(self.0.len().max((chunks.end as usize).div_ceil(64)), 0);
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

    pub fn count(&self) -> usize {
        self.0.iter().filter(|word| **word != 0).map(|word| word.count_ones() as usize).sum()
    }
}
