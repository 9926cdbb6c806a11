//! Rows of floats as bytes, with little loss.
//!
//! A few channels of this model are far larger than the rest, and a scale that fits them leaves the rest only a few
//! levels. So each row is first turned by a Hadamard rotation, which shares every channel among 128. Both sides of a
//! dot product are turned alike, which leaves the product as it was.

use super::simd::vectorized;

const BLOCK: usize = 128;
/// Adding 1.5 × 2²³ leaves the nearest integer in a float's low bits; unlike a cast, it vectorises.
const ROUNDER: f32 = 12_582_912.0;

/// Rotates `row` in place and writes it to `codes` as `zero - limit ..= zero + limit`, modulo 256.
/// Returns what one step is worth. The row's length must be a multiple of 128.
pub fn quantize(row: &mut [f32], limit: u8, zero: u8, codes: &mut [u8]) -> f32 {
    vectorized(
        #[inline(always)]
        || {
            for block in row.as_chunks_mut().0 {
                hadamard(block);
            }
            // Magnitudes order like their bits, and an integer maximum vectorises.
            let mut largest = 0;
            for value in &*row {
                largest = largest.max(value.abs().to_bits());
            }
            let step = f32::from_bits(largest).max(1e-20) / f32::from(limit);
            let (steps_per_unit, offset) = (step.recip(), ROUNDER + f32::from(zero));
            for (code, value) in codes.iter_mut().zip(&*row) {
                *code = (value * steps_per_unit + offset).to_bits() as u8;
            }
            step / (BLOCK as f32).sqrt()
        },
    )
}

/// The Walsh-Hadamard transform, which lengthens the block by √128. Every round has the same shape, to vectorise.
#[inline(always)]
fn hadamard(block: &mut [f32; BLOCK]) {
    for _ in 0..BLOCK.ilog2() {
        let before = *block;
        for index in 0..BLOCK / 2 {
            block[index] = before[2 * index] + before[2 * index + 1];
            block[index + BLOCK / 2] = before[2 * index] - before[2 * index + 1];
        }
    }
}
