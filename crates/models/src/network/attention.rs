//! Self-attention, in f32.
//!
//! Each SIMD lane holds one query, so that the softmax needs no step across lanes.

use rten_simd::ops::{BitOps, FloatOps, NumOps};
use rten_simd::{Isa, Simd, SimdOp, SimdUnaryOp};
use rten_vecmath::Exp;

use super::shape::{DIMENSIONS, MAX_TOKENS};

const HEAD_WIDTH: usize = 32;
const HEADS: usize = DIMENSIONS / HEAD_WIDTH;
const PAIRS: usize = HEAD_WIDTH / 2;
/// How many sums are carried at once: enough to hide the latency of a multiply-add.
const GROUP: usize = 8;
const MAX_LANES: usize = 16;
/// Weights below e⁻⁴⁰ change nothing, and smaller ones would become subnormal, which is slow.
const LOWEST_EXPONENT: f32 = -40.0;

type Head = [f32; HEAD_WIDTH];

pub struct Attention {
    /// For each position, the cosines and then the sines of its angles. Empty when positions are not rotary.
    turns: Vec<Head>,
    reach: usize,
}

impl Attention {
    /// Attention to every token, for a network that has added positions to its embeddings.
    pub fn plain() -> Self {
        Self { turns: Vec::new(), reach: MAX_TOKENS }
    }

    /// Attention to tokens at most `reach` places away, with rotary positions of base `theta`.
    pub fn rotary(theta: f64, reach: usize) -> Self {
        let turn = |position: usize| {
            std::array::from_fn(|index| {
                let angle = position as f64 * theta.powf(-((index % PAIRS) as f64) / PAIRS as f64);
                (if index < PAIRS { angle.cos() } else { angle.sin() }) as f32
            })
        };
        Self { turns: (0..MAX_TOKENS).map(turn).collect(), reach }
    }

    pub fn reach(&self) -> usize {
        self.reach
    }

    /// Each row of `projected` is a token's query, key and value. Fills `output`, which may have fewer rows.
    pub fn apply(&self, projected: &[f32], output: &mut [f32]) {
        Pass { attention: self, projected: projected.as_chunks().0, output: output.as_chunks_mut().0 }.dispatch();
    }

    #[inline(always)]
    fn turned(&self, head: &Head, position: usize) -> Head {
        let Some(turn) = self.turns.get(position) else { return *head };
        let mut turned = [0.0; HEAD_WIDTH];
        for low in 0..PAIRS {
            let high = low + PAIRS;
            turned[low] = head[low] * turn[low] - head[high] * turn[high];
            turned[high] = head[high] * turn[low] + head[low] * turn[high];
        }
        turned
    }
}

struct Pass<'a> {
    attention: &'a Attention,
    projected: &'a [Head],
    output: &'a mut [Head],
}

impl SimdOp for Pass<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let Self { attention, projected, output } = self;
        let ops = isa.f32();
        let (tokens, rows) = (projected.len() / (3 * HEADS), output.len() / HEADS);
        let mut keys = vec![[0.0; HEAD_WIDTH]; tokens + GROUP];
        let mut values = vec![[0.0; HEAD_WIDTH]; tokens];
        let mut scores = vec![ops.zero(); tokens + GROUP];

        for head in 0..HEADS {
            for (position, token) in projected.chunks_exact(3 * HEADS).enumerate() {
                keys[position] = attention.turned(&token[HEADS + head], position);
                values[position] = token[2 * HEADS + head];
            }
            for first in (0..rows).step_by(ops.len()) {
                let lanes = ops.len().min(rows - first);
                let mut queries = [[0.0; MAX_LANES]; HEAD_WIDTH];
                for (lane, position) in (first..first + lanes).enumerate() {
                    let query = attention.turned(&projected[position * 3 * HEADS + head], position);
                    for (channel, value) in queries.iter_mut().zip(query) {
                        channel[lane] = value;
                    }
                }
                let seen = first.saturating_sub(attention.reach)..tokens.min(first + lanes + attention.reach);
                score(isa, &queries, &keys[seen.start..][..seen.len().next_multiple_of(GROUP)], &mut scores);
                let weights = &mut scores[..seen.len()];
                let total = exponentiate(isa, weights, first - seen.start, attention.reach);
                for (channel, sums) in blend(isa, weights, &values[seen]).into_iter().enumerate() {
                    let means = ops.div(sums, total).to_array();
                    for lane in 0..lanes {
                        output[(first + lane) * HEADS + head][channel] = means[lane];
                    }
                }
            }
        }
    }
}

/// The scaled dot product of each key with each lane's query.
#[inline(always)]
fn score<I: Isa>(isa: I, queries: &[[f32; MAX_LANES]; HEAD_WIDTH], keys: &[Head], scores: &mut [I::F32]) {
    let ops = isa.f32();
    let scale = ops.splat((HEAD_WIDTH as f32).sqrt().recip());
    for (keys, scores) in keys.as_chunks::<GROUP>().0.iter().zip(scores.as_chunks_mut::<GROUP>().0) {
        let mut sums = [ops.zero(); GROUP];
        for (channel, queries) in queries.iter().enumerate() {
            let queries = ops.load(queries);
            for (sum, key) in sums.iter_mut().zip(keys) {
                *sum = ops.mul_add(queries, ops.splat(key[channel]), *sum);
            }
        }
        for (score, sum) in scores.iter_mut().zip(sums) {
            *score = ops.mul(sum, scale);
        }
    }
}

/// Turns scores into softmax weights, still to be divided by the total that is returned.
/// The first lane's query stands `offset` places after the first key.
#[inline(always)]
fn exponentiate<I: Isa>(isa: I, scores: &mut [I::F32], offset: usize, reach: usize) -> I::F32 {
    let ops = isa.f32();
    let (hidden, reach) = (ops.splat(f32::MIN), ops.splat(reach as f32));
    let mut distance = ops.load(&std::array::from_fn::<_, MAX_LANES, _>(|lane| (offset + lane) as f32));
    let mut highest = hidden;
    for score in scores.iter_mut() {
        *score = ops.select(*score, hidden, ops.le(ops.abs(distance), reach));
        highest = ops.max(highest, *score);
        distance = ops.sub(distance, ops.one());
    }
    let mut total = ops.zero();
    for score in scores {
        *score = Exp::apply(isa, ops.max(ops.sub(*score, highest), ops.splat(LOWEST_EXPONENT)));
        total = ops.add(total, *score);
    }
    total
}

/// The weighted sum of the values, channel by channel.
#[inline(always)]
fn blend<I: Isa>(isa: I, weights: &[I::F32], values: &[Head]) -> [I::F32; HEAD_WIDTH] {
    let ops = isa.f32();
    let mut blended = [ops.zero(); HEAD_WIDTH];
    for (group, blended) in blended.as_chunks_mut::<GROUP>().0.iter_mut().enumerate() {
        let mut sums = [ops.zero(); GROUP];
        for (&weight, value) in weights.iter().zip(values) {
            for (sum, &channel) in sums.iter_mut().zip(&value.as_chunks::<GROUP>().0[group]) {
                *sum = ops.mul_add(weight, ops.splat(channel), *sum);
            }
        }
        *blended = sums;
    }
    blended
}
