//! The embedder's network: ModernBERT with a SiLU gate, read at its first token.

use std::path::Path;

use anyhow::{Result, ensure};
use rten_simd::SimdUnaryOp;
use rten_vecmath::Silu;

use super::attention::Attention;
use super::checkpoint::{Checkpoint, Tensor};
use super::linear::{Linear, TILE_ROWS};
use super::norm::Norm;
use super::shape::{DIMENSIONS, FEED_FORWARD_WIDTH, LAYERS, MAX_TOKENS};
use super::simd::vectorized;

const VOCABULARY: usize = 180_000;

pub struct ModernBert {
    checkpoint: Checkpoint,
    token_table: Tensor,
    first_norm: Norm,
    layers: Vec<Layer>,
    last_norm: Norm,
    global: Attention,
    local: Attention,
}

impl ModernBert {
    /// Reads and quantises the weights in a safetensors file.
    pub fn load(path: &Path) -> Result<Self> {
        let checkpoint = Checkpoint::open(path)?;
        Ok(Self {
            token_table: checkpoint.tensor("embeddings.tok_embeddings.weight", &[VOCABULARY, DIMENSIONS])?,
            first_norm: Norm::load(&checkpoint, "embeddings.norm")?,
            layers: (0..LAYERS).map(|depth| Layer::load(&checkpoint, depth)).collect::<Result<_>>()?,
            last_norm: Norm::load(&checkpoint, "final_norm")?,
            global: Attention::rotary(150_000.0, MAX_TOKENS),
            local: Attention::rotary(160_000.0, 64),
            checkpoint,
        })
    }

    /// The vector of 1 to [`MAX_TOKENS`] tokens, computed on the calling thread.
    pub fn encode(&self, tokens: &[u32]) -> Result<[f32; DIMENSIONS]> {
        ensure!((1..=MAX_TOKENS).contains(&tokens.len()), "one pass takes 1 to {MAX_TOKENS} tokens");
        let mut stream = vec![0.0; tokens.len() * DIMENSIONS];
        for (&token, row) in tokens.iter().zip(stream.chunks_exact_mut(DIMENSIONS)) {
            self.checkpoint.read(&self.token_table, token as usize * DIMENSIONS, row)?;
        }
        self.first_norm.apply(&mut stream);

        let mut scratch = Scratch::new(tokens.len());
        for (depth, layer) in self.layers.iter().enumerate() {
            // Only the first token is read in the end, so rows too far away to reach it are dropped.
            let reach: usize = (depth + 1..LAYERS).map(|later| self.attention(later).reach()).sum();
            layer.apply(self.attention(depth), &mut stream, tokens.len().min(1 + reach), &mut scratch)?;
        }
        self.last_norm.apply(&mut stream);
        Ok(std::array::from_fn(|index| stream[index]))
    }

    fn attention(&self, depth: usize) -> &Attention {
        if depth.is_multiple_of(3) { &self.global } else { &self.local }
    }
}

struct Layer {
    /// The first layer has none: its input has just been normalised.
    attention_norm: Option<Norm>,
    attention_in: Linear,
    attention_out: Linear,
    gate_norm: Norm,
    gate_in: Linear,
    gate_out: Linear,
}

impl Layer {
    fn load(checkpoint: &Checkpoint, depth: usize) -> Result<Self> {
        let norm = |name| Norm::load(checkpoint, &format!("layers.{depth}.{name}"));
        let linear =
            |name, outputs, inputs| Linear::load(checkpoint, &format!("layers.{depth}.{name}"), outputs, inputs);
        Ok(Self {
            attention_norm: (depth > 0).then(|| norm("attn_norm")).transpose()?,
            attention_in: linear("attn.Wqkv", 3 * DIMENSIONS, DIMENSIONS)?,
            attention_out: linear("attn.Wo", DIMENSIONS, DIMENSIONS)?,
            gate_norm: norm("mlp_norm")?,
            gate_in: linear("mlp.Wi", 2 * FEED_FORWARD_WIDTH, DIMENSIONS)?,
            gate_out: linear("mlp.Wo", DIMENSIONS, FEED_FORWARD_WIDTH)?,
        })
    }

    /// Updates the first `kept` rows of the residual stream, and drops the others.
    fn apply(&self, attention: &Attention, stream: &mut Vec<f32>, kept: usize, scratch: &mut Scratch) -> Result<()> {
        const TILE: usize = TILE_ROWS * DIMENSIONS;
        let projected = &mut scratch.projected[..3 * stream.len()];
        for (rows, projected) in stream.chunks(TILE).zip(projected.chunks_mut(3 * TILE)) {
            let normed = &mut scratch.normed[..rows.len()];
            normed.copy_from_slice(rows);
            if let Some(norm) = &self.attention_norm {
                norm.apply(normed);
            }
            self.attention_in.write(normed, projected)?;
        }

        stream.truncate(kept * DIMENSIONS);
        let attended = &mut scratch.attended[..stream.len()];
        attention.apply(projected, attended);

        for (rows, attended) in stream.chunks_mut(TILE).zip(attended.chunks(TILE)) {
            self.attention_out.add(attended, rows)?;
            let normed = &mut scratch.normed[..rows.len()];
            normed.copy_from_slice(rows);
            self.gate_norm.apply(normed);
            let count = rows.len() / DIMENSIONS;
            let (widened, gated) = (
                &mut scratch.widened[..count * 2 * FEED_FORWARD_WIDTH],
                &mut scratch.gated[..count * FEED_FORWARD_WIDTH],
            );
            self.gate_in.write(normed, widened)?;
            gate(widened, gated);
            self.gate_out.add(gated, rows)?;
        }
        Ok(())
    }
}

/// The buffers that the layers of one pass share.
struct Scratch {
    projected: Vec<f32>,
    attended: Vec<f32>,
    normed: Vec<f32>,
    widened: Vec<f32>,
    gated: Vec<f32>,
}

impl Scratch {
    fn new(tokens: usize) -> Self {
        let tile = tokens.min(TILE_ROWS);
        Self {
            projected: vec![0.0; tokens * 3 * DIMENSIONS],
            attended: vec![0.0; tokens * DIMENSIONS],
            normed: vec![0.0; tile * DIMENSIONS],
            widened: vec![0.0; tile * 2 * FEED_FORWARD_WIDTH],
            gated: vec![0.0; tile * FEED_FORWARD_WIDTH],
        }
    }
}

/// Multiplies the SiLU of each row's first half by its second half.
fn gate(widened: &mut [f32], gated: &mut [f32]) {
    for (row, gated) in widened.chunks_exact_mut(2 * FEED_FORWARD_WIDTH).zip(gated.chunks_exact_mut(FEED_FORWARD_WIDTH))
    {
        let (first, second) = row.split_at_mut(FEED_FORWARD_WIDTH);
        Silu {}.map_mut(first);
        vectorized(
            #[inline(always)]
            || {
                for ((gated, first), second) in gated.iter_mut().zip(&*first).zip(&*second) {
                    *gated = first * second;
                }
            },
        );
    }
}
