//! Layer normalisation.

use anyhow::Result;
use rten_simd::SimdOp;
use rten_vecmath::{Sum, SumSquareSub};

use super::checkpoint::Checkpoint;
use super::shape::DIMENSIONS;
use super::simd::vectorized;

const EPSILON: f32 = 1e-5;

pub struct Norm {
    gains: Vec<f32>,
    biases: Vec<f32>,
}

impl Norm {
    pub fn load(checkpoint: &Checkpoint, name: &str) -> Result<Self> {
        let gains = checkpoint.whole(&format!("{name}.weight"), &[DIMENSIONS])?;
        Ok(Self { gains, biases: checkpoint.biases(name, DIMENSIONS)? })
    }

    pub fn apply(&self, rows: &mut [f32]) {
        for row in rows.as_chunks_mut::<DIMENSIONS>().0 {
            let mean = Sum::new(row).dispatch() / DIMENSIONS as f32;
            let variance = SumSquareSub::new(row, mean).dispatch() / DIMENSIONS as f32;
            let scale = (variance + EPSILON).sqrt().recip();
            vectorized(
                #[inline(always)]
                || {
                    for ((value, gain), bias) in row.iter_mut().zip(&self.gains).zip(&self.biases) {
                        *value = (*value - mean) * scale * gain + bias;
                    }
                },
            );
        }
    }
}
