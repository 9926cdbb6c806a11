//! The arithmetic of the two networks, which have the same width and depth and share their kernels.
//!
//! Projections run in int8 ([`linear`]), after a rotation that spreads outliers ([`quantize`]); the residual stream,
//! norms and attention stay in f32. The tables of token embeddings, most of each file, stay on disk.

mod attention;
mod checkpoint;
mod linear;
pub mod modern_bert;
mod norm;
pub mod quantize;
pub mod roberta;
mod shape;
pub mod simd;

pub use shape::{DIMENSIONS, MAX_TOKENS};
