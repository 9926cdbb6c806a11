//! A vector in half the room, for segments, which outnumber chunks.

use crate::Vector;
use crate::network::DIMENSIONS;
use crate::network::simd::vectorized;

const HALF: usize = DIMENSIONS / 2;
/// Codes run from 0 to 15, and stand for the levels from -7.5 to 7.5.
const TOP_CODE: f32 = 15.0;
/// In standard deviations: the step that loses least of normally distributed values, on 16 even levels.
const STEP: f32 = 0.335;

/// A unit vector in four bits a dimension. Byte `n` holds dimension `n` below dimension `n + HALF`.
#[derive(Clone, Debug, PartialEq)]
pub struct SmallVector {
    codes: [u8; HALF],
    /// Makes the product with the vector that it came from 1, so that cosines are not shrunk.
    scale: f32,
}

impl SmallVector {
    pub const BYTES: usize = HALF + size_of::<f32>();

    pub fn new(vector: &Vector) -> Self {
        let steps_per_unit = vector.scale * (DIMENSIONS as f32).sqrt() / STEP;
        let code = |at: usize| {
            (f32::from(vector.codes[at]) * steps_per_unit + TOP_CODE / 2.0).round().clamp(0.0, TOP_CODE) as u8
        };
        let unscaled = Self { codes: std::array::from_fn(|at| code(at) | code(at + HALF) << 4), scale: 1.0 };
        Self { scale: SmallProbe::new(vector).similarity(&unscaled).recip(), ..unscaled }
    }

    pub fn to_bytes(&self) -> impl Iterator<Item = u8> {
        self.codes.into_iter().chain(self.scale.to_le_bytes())
    }

    pub fn from_bytes(bytes: &[u8; Self::BYTES]) -> Self {
        let scale = f32::from_le_bytes(std::array::from_fn(|at| bytes[HALF + at]));
        Self { codes: std::array::from_fn(|at| bytes[at]), scale }
    }

    pub fn widened(&self) -> Option<Vector> {
        let code = |at: usize| if at < HALF { self.codes[at] & 0xF } else { self.codes[at - HALF] >> 4 };
        Vector::from_bytes(&std::array::from_fn::<_, DIMENSIONS, _>(|at| (2 * code(at)).wrapping_sub(TOP_CODE as u8)))
    }
}

/// A vector made ready to be compared with many small ones.
pub struct SmallProbe {
    low: [i16; HALF],
    high: [i16; HALF],
    /// What the codes' offset adds to each product.
    offset: f32,
    scale: f32,
}

impl SmallProbe {
    pub fn new(vector: &Vector) -> Self {
        Self {
            low: std::array::from_fn(|at| vector.codes[at].into()),
            high: std::array::from_fn(|at| vector.codes[at + HALF].into()),
            offset: vector.codes.iter().map(|code| f32::from(*code)).sum::<f32>() * TOP_CODE / 2.0,
            scale: vector.scale,
        }
    }

    #[inline(always)]
    fn similarity(&self, other: &SmallVector) -> f32 {
        let mut sum = 0;
        for (&own, &pair) in self.low.iter().zip(&other.codes) {
            sum += i32::from(own) * i32::from(pair & 0xF);
        }
        for (&own, &pair) in self.high.iter().zip(&other.codes) {
            sum += i32::from(own) * i32::from(pair >> 4);
        }
        (sum as f32 - self.offset) * self.scale * other.scale
    }

    /// Replaces the contents of `out` with the cosine with each vector.
    pub fn similarities(&self, vectors: &[SmallVector], out: &mut Vec<f32>) {
        out.resize(vectors.len(), 0.0);
        vectorized(
            #[inline(always)]
            || {
                for (cosine, vector) in out.iter_mut().zip(vectors) {
                    *cosine = self.similarity(vector);
                }
            },
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Roughly normal values, as a model's are.
    fn vector(seed: f32) -> Vector {
        let value = |at: usize| (1..5).map(|wave| ((at * at * wave) as f32 + seed).sin() * 30.0).sum::<f32>();
        Vector::from_bytes(&std::array::from_fn::<_, DIMENSIONS, _>(|at| value(at) as i8 as u8)).unwrap()
    }

    #[test]
    fn four_bits_keep_a_cosine_and_survive_storage() {
        let (probe, others) = (vector(0.0), [0.0, 0.3, 1.0, 3.0].map(vector));
        let small = others.each_ref().map(SmallVector::new);
        let mut cosines = Vec::new();
        SmallProbe::new(&probe).similarities(&small, &mut cosines);
        for ((other, small), cosine) in others.iter().zip(&small).zip(cosines) {
            assert!((cosine - probe.similarity(other)).abs() < 0.02, "{cosine}");
            let stored: Vec<u8> = small.to_bytes().collect();
            assert_eq!(SmallVector::from_bytes(&stored.try_into().unwrap()), *small);
        }
    }
}
