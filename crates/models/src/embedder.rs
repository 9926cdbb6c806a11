//! Which vector stands for this text?

use std::path::Path;

use anyhow::{Context, Result};

use crate::files::{TOKENIZER, WEIGHTS};
use crate::network::MAX_TOKENS;
use crate::network::modern_bert::ModernBert;
use crate::tokens::Tokenizer;
use crate::vector::Vector;

/// Keys stored vectors: the model, the start of its checksum, and our arithmetic.
/// Raise the last number when a change to windows, segments or arithmetic moves vectors by more than rounding.
pub const MODEL_ID: &str = "granite-embedding-97m-multilingual-r2.f3ea88b230492811.int8-2";

const START: u32 = 179_934;
const END: u32 = 179_938;
/// What a window holds between its two markers.
const CAPACITY: usize = MAX_TOKENS - 2;
const EMPTY_QUERIES: [&str; 8] = ["", "notes", "the", "qzx", "le", "What is it?", "Qu'est-ce que c'est ?", "xkcd42"];
const NEUTRAL_SHARE: f32 = 0.5;

/// Each call runs on the calling thread alone, and so at its priority.
pub struct Embedder {
    tokenizer: Tokenizer,
    network: ModernBert,
    /// The mean direction of queries that ask for nothing.
    neutral: Vector,
}

impl Embedder {
    /// Loads the files in a folder that `fetch` returned.
    pub fn load(folder: &Path) -> Result<Self> {
        let (tokenizer, weights) = (Tokenizer::load(&folder.join(TOKENIZER))?, folder.join(WEIGHTS));
        let network = ModernBert::load(&weights).with_context(|| format!("cannot load {}", weights.display()))?;
        let embed = |text| embed_window(&network, &tokenizer.tokens(text)?);
        let empty_queries = EMPTY_QUERIES.into_iter().map(embed).collect::<Result<Vec<_>>>()?;
        let (neutral, _) = Vector::sum(empty_queries.iter().map(|vector| (1.0, vector)))?;
        Ok(Self { tokenizer, network, neutral })
    }

    /// A direction and a length. A passage's cosine with the direction, times the length, is its affinity with `vector`:
    /// their cosine less half of its cosine with a query for nothing. Bland passages are near every query, and so lose
    /// most.
    pub fn probe(&self, vector: &Vector) -> Result<(Vector, f32)> {
        Vector::sum([(1.0, vector), (-NEUTRAL_SHARE, &self.neutral)])
    }

    /// The vector of a short text. One that is longer than a window is read up to there.
    pub fn embed(&self, text: &str) -> Result<Vector> {
        embed_window(&self.network, &self.tokenizer.tokens(text)?)
    }

    /// One vector for each window of the text, and at least one, so that no part of it goes unembedded.
    pub fn embed_windows(&self, text: &str) -> Result<Vec<Vector>> {
        windows(&self.tokenizer.tokens(text)?).map(|window| embed_window(&self.network, window)).collect()
    }
}

fn embed_window(network: &ModernBert, tokens: &[u32]) -> Result<Vector> {
    Vector::quantize(network.encode(&[&[START], &tokens[..tokens.len().min(CAPACITY)], &[END]].concat())?)
}

/// The fewest windows that hold all the tokens. They are of even size, so that none is a scrap without context.
fn windows(tokens: &[u32]) -> impl Iterator<Item = &[u32]> {
    let count = tokens.len().div_ceil(CAPACITY).max(1);
    let edge = move |index| index * tokens.len() / count;
    (0..count).map(move |index| &tokens[edge(index)..edge(index + 1)])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_are_few_and_even_and_hold_every_token_once() {
        for length in (0..1100).chain([1530, 1531, 40_000]) {
            let tokens: Vec<u32> = (0..length).collect();
            let windows: Vec<_> = windows(&tokens).collect();
            assert_eq!(windows.len(), tokens.len().div_ceil(510).max(1));
            assert!(
                windows.iter().all(|window| window.len() <= CAPACITY && window.len().abs_diff(windows[0].len()) <= 1)
            );
            assert_eq!(windows.concat(), tokens);
        }
    }
}
