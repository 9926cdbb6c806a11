//! The sizes that both networks have.

/// The length of a vector, and the width of a network.
pub const DIMENSIONS: usize = 384;
/// The most tokens that one pass takes, markers included.
pub const MAX_TOKENS: usize = 512;
pub const LAYERS: usize = 12;
pub const FEED_FORWARD_WIDTH: usize = 1536;
