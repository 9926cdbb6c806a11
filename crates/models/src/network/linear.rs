//! A projection in int8, with a scale for each output channel and for each token.
//!
//! `rten-gemm` hands a product of more than 64 rows or 128 columns to a thread pool. Ours are cut into tiles within
//! those sizes, so they run on the calling thread, at its priority, and each result is still in cache when it is scaled.

use anyhow::Result;
use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix, QuantParams};
use rten_tensor::Matrix;

use super::checkpoint::Checkpoint;
use super::quantize::quantize;
use super::simd::vectorized;

/// The most tokens that one call takes: a multiple of every kernel's height.
pub const TILE_ROWS: usize = 48;
const TILE_COLUMNS: usize = 128;

type Gemm = GemmExecutor<u8, i8, i32>;

thread_local! {
    /// Choosing a kernel asks the processor what it is, which is slow in a virtual machine.
    static GEMM: Gemm = Gemm::new();
}

pub struct Linear {
    inputs: usize,
    tiles: Vec<Tile>,
}

/// The weights of 128 output channels.
struct Tile {
    weights: PackedBMatrix<i8>,
    scales: [f32; TILE_COLUMNS],
    biases: [f32; TILE_COLUMNS],
}

impl Linear {
    /// `outputs` and `inputs` must be multiples of 128.
    pub fn load(checkpoint: &Checkpoint, name: &str, outputs: usize, inputs: usize) -> Result<Self> {
        let tensor = checkpoint.tensor(&format!("{name}.weight"), &[outputs, inputs])?;
        let biases = checkpoint.biases(name, outputs)?;
        let gemm = Gemm::new();
        let mut values = vec![0.0; TILE_COLUMNS * inputs];
        let mut codes = vec![0; inputs];
        let mut signed = Vec::with_capacity(values.len());
        let mut tiles = Vec::new();
        for first in (0..outputs).step_by(TILE_COLUMNS) {
            checkpoint.read(&tensor, first * inputs, &mut values)?;
            let mut scales = [0.0; TILE_COLUMNS];
            signed.clear();
            for (channel, scale) in values.chunks_exact_mut(inputs).zip(&mut scales) {
                *scale = quantize(channel, 127, 0, &mut codes);
                signed.extend(codes.iter().map(|code| code.cast_signed()));
            }
            let weights = gemm.prepack_b(Matrix::from_data([TILE_COLUMNS, inputs], &signed[..]).transposed());
            tiles.push(Tile { weights, scales, biases: std::array::from_fn(|channel| biases[first + channel]) });
        }
        Ok(Self { inputs, tiles })
    }

    /// One projection whose output is that of each of these in turn. They must have the same inputs.
    pub fn side_by_side(parts: [Self; 3]) -> Self {
        Self { inputs: parts[0].inputs, tiles: parts.into_iter().flat_map(|part| part.tiles).collect() }
    }

    /// Replaces `output` with the projection of the rows of `input`.
    pub fn write(&self, input: &[f32], output: &mut [f32]) -> Result<()> {
        GEMM.with(|gemm| self.project::<false>(gemm, input, output))
    }

    /// Adds the projection of the rows of `input` to `output`.
    pub fn add(&self, input: &[f32], output: &mut [f32]) -> Result<()> {
        GEMM.with(|gemm| self.project::<true>(gemm, input, output))
    }

    fn project<const ADD: bool>(&self, gemm: &Gemm, input: &[f32], output: &mut [f32]) -> Result<()> {
        // Without VNNI, x86-64 adds pairs of products in 16 bits, which only 7-bit inputs cannot overflow.
        let (limit, zero) = if gemm.may_saturate() { (63, 64) } else { (127, 128) };
        let rows = input.len() / self.inputs;
        let mut codes = vec![0; input.len()];
        let mut rotated = vec![0.0; self.inputs];
        let mut row_scales = [0.0; TILE_ROWS];
        for (index, (row, codes)) in
            input.chunks_exact(self.inputs).zip(codes.chunks_exact_mut(self.inputs)).enumerate()
        {
            rotated.copy_from_slice(row);
            row_scales[index] = quantize(&mut rotated, limit, zero, codes);
        }
        let zeros = QuantParams { zero_point: &[zero; TILE_ROWS][..rows] };
        let packed = gemm.prepack_a_quantized(Matrix::from_data([rows, self.inputs], &codes[..]), zeros)?;

        let mut sums = [[0; TILE_COLUMNS]; TILE_ROWS];
        let sums = &mut sums[..rows];
        let output = output.as_chunks_mut::<TILE_COLUMNS>().0;
        for (column, tile) in self.tiles.iter().enumerate() {
            let (left, right) = (GemmInputA::Packed(&packed), GemmInputB::Packed(&tile.weights));
            gemm.gemm(sums.as_flattened_mut(), left, right, GemmOptions::default())?;
            vectorized(
                #[inline(always)]
                || {
                    for (row, (sums, row_scale)) in sums.iter().zip(row_scales).enumerate() {
                        let output = &mut output[row * self.tiles.len() + column];
                        for ((output, &sum), (scale, bias)) in
                            output.iter_mut().zip(sums).zip(tile.scales.iter().zip(&tile.biases))
                        {
                            let value = sum as f32 * scale * row_scale + bias;
                            *output = if ADD { *output + value } else { value };
                        }
                    }
                },
            );
        }
        Ok(())
    }
}
