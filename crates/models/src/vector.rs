//! The vector of a text as it is stored and compared.

use anyhow::{Context, Result, ensure};

use crate::network::DIMENSIONS;
use crate::network::quantize::quantize;
use crate::network::simd::vectorized;

/// A unit vector in int8. It holds no pointer, so a slice of vectors is one run of memory.
#[derive(Clone, Debug, PartialEq)]
pub struct Vector {
    pub(crate) codes: [i8; DIMENSIONS],
    /// One over the length of `codes`.
    pub(crate) scale: f32,
}

impl Vector {
    /// The direction of `values`. One channel holds half the energy of this model's vectors, so these are rotated too.
    pub(crate) fn quantize(mut values: [f32; DIMENSIONS]) -> Result<Self> {
        ensure!(
            values.iter().all(|value| value.is_finite()),
            "the model's weights are damaged: its output is not a number"
        );
        let mut codes = [0; DIMENSIONS];
        quantize(&mut values, 127, 0, &mut codes);
        Self::from_bytes(&codes).context("the model's weights are damaged: its output is zero")
    }

    /// The direction and the length of a weighted sum.
    pub fn sum<'a>(terms: impl IntoIterator<Item = (f32, &'a Self)>) -> Result<(Self, f32)> {
        let mut sum = [0f32; DIMENSIONS];
        for (weight, vector) in terms {
            sum.iter_mut().zip(vector.codes).for_each(|(sum, code)| *sum += weight * vector.scale * f32::from(code));
        }
        let largest = sum.iter().fold(0.0, |largest, value| value.abs().max(largest));
        let direction = Self::from_bytes(&sum.map(|value| ((value / largest * 127.0).round() as i8).cast_unsigned()));
        Ok((direction.context("the vectors cancel out")?, sum.iter().map(|value| value * value).sum::<f32>().sqrt()))
    }

    /// One byte for each dimension; the scale follows from them.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.codes.map(i8::cast_unsigned).to_vec()
    }

    /// `None` if the bytes are of the wrong length, or all zero.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let codes = <[u8; DIMENSIONS]>::try_from(bytes).ok()?.map(u8::cast_signed);
        let square = dot(&codes.map(i16::from), &codes);
        (square > 0).then(|| Self { codes, scale: (square as f32).sqrt().recip() })
    }

    /// The cosine of the two vectors.
    pub fn similarity(&self, other: &Self) -> f32 {
        dot(&self.codes.map(i16::from), &other.codes) as f32 * self.scale * other.scale
    }
}

/// Replaces the contents of `out` with the cosine of `query` with each vector.
pub fn similarities(query: &Vector, vectors: &[Vector], out: &mut Vec<f32>) {
    out.resize(vectors.len(), 0.0);
    let (codes, scale) = (query.codes.map(i16::from), query.scale);
    vectorized(
        #[inline(always)]
        || {
            for (cosine, vector) in out.iter_mut().zip(vectors) {
                *cosine = dot(&codes, &vector.codes) as f32 * scale * vector.scale;
            }
        },
    );
}

/// One side is widened beforehand, since processors multiply and add pairs of 16-bit values in one step.
#[inline(always)]
fn dot(wide: &[i16; DIMENSIONS], narrow: &[i8; DIMENSIONS]) -> i32 {
    let mut sum = 0;
    for (&wide, &narrow) in wide.iter().zip(narrow) {
        sum += i32::from(wide) * i32::from(narrow);
    }
    sum
}
