//! The reranker's network: XLM-RoBERTa with a classifier on its first token.

use std::path::Path;

use anyhow::{Result, ensure};
use rten_simd::SimdUnaryOp;
use rten_vecmath::Gelu;

use super::attention::Attention;
use super::checkpoint::{Checkpoint, Tensor};
use super::linear::{Linear, TILE_ROWS};
use super::norm::Norm;
use super::shape::{DIMENSIONS, FEED_FORWARD_WIDTH, LAYERS, MAX_TOKENS};

const VOCABULARY: usize = 250_002;
/// The rows of the position table before this one are for padding.
const FIRST_POSITION: usize = 2;
const TILE: usize = TILE_ROWS * DIMENSIONS;

pub struct Roberta {
    checkpoint: Checkpoint,
    token_table: Tensor,
    /// With the one token type added in.
    positions: Vec<f32>,
    first_norm: Norm,
    layers: Vec<Layer>,
    pooler: Linear,
    classifier: Vec<f32>,
    classifier_bias: f32,
}

impl Roberta {
    /// Reads and quantises the weights in a safetensors file.
    pub fn load(path: &Path) -> Result<Self> {
        let checkpoint = Checkpoint::open(path)?;
        let table = |name: &str| format!("roberta.embeddings.{name}_embeddings.weight");
        let mut positions = checkpoint.whole(&table("position"), &[FIRST_POSITION + MAX_TOKENS, DIMENSIONS])?;
        positions.drain(..FIRST_POSITION * DIMENSIONS);
        let token_type = checkpoint.whole(&table("token_type"), &[1, DIMENSIONS])?;
        positions.iter_mut().zip(token_type.iter().cycle()).for_each(|(value, more)| *value += more);
        Ok(Self {
            token_table: checkpoint.tensor(&table("word"), &[VOCABULARY, DIMENSIONS])?,
            positions,
            first_norm: Norm::load(&checkpoint, "roberta.embeddings.LayerNorm")?,
            layers: (0..LAYERS).map(|depth| Layer::load(&checkpoint, depth)).collect::<Result<_>>()?,
            pooler: Linear::load(&checkpoint, "classifier.dense", DIMENSIONS, DIMENSIONS)?,
            classifier: checkpoint.whole("classifier.out_proj.weight", &[1, DIMENSIONS])?,
            classifier_bias: checkpoint.biases("classifier.out_proj", 1)?[0],
            checkpoint,
        })
    }

    /// The logit for 1 to [`MAX_TOKENS`] tokens, computed on the calling thread.
    pub fn classify(&self, tokens: &[u32]) -> Result<f32> {
        ensure!((1..=MAX_TOKENS).contains(&tokens.len()), "one pass takes 1 to {MAX_TOKENS} tokens");
        let mut stream = vec![0.0; tokens.len() * DIMENSIONS];
        for (&token, row) in tokens.iter().zip(stream.chunks_exact_mut(DIMENSIONS)) {
            self.checkpoint.read(&self.token_table, token as usize * DIMENSIONS, row)?;
        }
        stream.iter_mut().zip(&self.positions).for_each(|(value, position)| *value += position);
        self.first_norm.apply(&mut stream);

        let mut scratch = Scratch {
            projected: vec![0.0; 3 * stream.len()],
            attended: vec![0.0; stream.len()],
            widened: vec![0.0; TILE_ROWS * FEED_FORWARD_WIDTH],
        };
        for (depth, layer) in self.layers.iter().enumerate() {
            // Only the first token is read in the end.
            let kept = if depth + 1 == LAYERS { 1 } else { tokens.len() };
            layer.apply(&mut stream, kept, &mut scratch)?;
        }
        let mut pooled = [0.0; DIMENSIONS];
        self.pooler.write(&stream, &mut pooled)?;
        let logit: f32 = pooled.iter().zip(&self.classifier).map(|(value, weight)| value.tanh() * weight).sum();
        ensure!(logit.is_finite(), "the model's weights are damaged: its output is not a number");
        Ok(logit + self.classifier_bias)
    }
}

/// The buffers that the layers of one pass share.
struct Scratch {
    projected: Vec<f32>,
    attended: Vec<f32>,
    widened: Vec<f32>,
}

struct Layer {
    attention_in: Linear,
    attention_out: Linear,
    attention_norm: Norm,
    widen: Linear,
    narrow: Linear,
    last_norm: Norm,
}

impl Layer {
    fn load(checkpoint: &Checkpoint, depth: usize) -> Result<Self> {
        let module = |name: &str| format!("roberta.encoder.layer.{depth}.{name}");
        let square = |name: &str| Linear::load(checkpoint, &module(name), DIMENSIONS, DIMENSIONS);
        let projections =
            [square("attention.self.query")?, square("attention.self.key")?, square("attention.self.value")?];
        Ok(Self {
            attention_in: Linear::side_by_side(projections),
            attention_out: square("attention.output.dense")?,
            attention_norm: Norm::load(checkpoint, &module("attention.output.LayerNorm"))?,
            widen: Linear::load(checkpoint, &module("intermediate.dense"), FEED_FORWARD_WIDTH, DIMENSIONS)?,
            narrow: Linear::load(checkpoint, &module("output.dense"), DIMENSIONS, FEED_FORWARD_WIDTH)?,
            last_norm: Norm::load(checkpoint, &module("output.LayerNorm"))?,
        })
    }

    /// Updates the first `kept` rows of the residual stream, and drops the others.
    fn apply(&self, stream: &mut Vec<f32>, kept: usize, scratch: &mut Scratch) -> Result<()> {
        for (rows, projected) in stream.chunks(TILE).zip(scratch.projected.chunks_mut(3 * TILE)) {
            self.attention_in.write(rows, projected)?;
        }
        stream.truncate(kept * DIMENSIONS);
        let attended = &mut scratch.attended[..stream.len()];
        Attention::plain().apply(&scratch.projected, attended);

        for (rows, attended) in stream.chunks_mut(TILE).zip(attended.chunks(TILE)) {
            self.attention_out.add(attended, rows)?;
            self.attention_norm.apply(rows);
            let widened = &mut scratch.widened[..rows.len() / DIMENSIONS * FEED_FORWARD_WIDTH];
            self.widen.write(rows, widened)?;
            Gelu {}.map_mut(widened);
            self.narrow.add(widened, rows)?;
            self.last_norm.apply(rows);
        }
        Ok(())
    }
}
