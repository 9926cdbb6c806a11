//! Text as windows of the model's tokens.

use std::path::Path;

use anyhow::{Error, Result};
use tokenizers::{EncodeOptions, Override};

use crate::encoder::MAX_TOKENS;

const START: u32 = 179_934;
const END: u32 = 179_938;
/// What a window holds between its two markers.
const CAPACITY: usize = MAX_TOKENS - 2;

pub struct Tokenizer(tokenizers::Tokenizer);

impl Tokenizer {
    pub fn load(path: &Path) -> Result<Self> {
        tokenizers::from_file(path).map(Self).map_err(Error::from_boxed)
    }

    /// All the tokens of `text`, without markers. A marker spelt out in the text is ordinary text.
    pub fn tokens(&self, text: &str) -> Result<Vec<u32>> {
        let mut options = EncodeOptions::no_specials();
        options.encode_special_tokens = true;
        (options.padding, options.truncation) = (Override::Off, Override::Off);
        let mut tokens = Vec::new();
        // Unlike `encode`, this never moves to a thread pool.
        self.0.encode_into(text, &options, &mut tokens).map_err(Error::from_boxed)?;
        Ok(tokens.into_iter().map(|token| token.id()).collect())
    }
}

/// The fewest windows that hold all the tokens. They are of even size, so that none is a scrap without context.
pub fn windows(tokens: &[u32]) -> impl Iterator<Item = Vec<u32>> {
    let count = tokens.len().div_ceil(CAPACITY).max(1);
    let edge = move |index| index * tokens.len() / count;
    (0..count).map(move |index| marked(&tokens[edge(index)..edge(index + 1)]))
}

/// As many of the first tokens as one window holds.
pub fn first_window(tokens: &[u32]) -> Vec<u32> {
    marked(&tokens[..tokens.len().min(CAPACITY)])
}

fn marked(tokens: &[u32]) -> Vec<u32> {
    [&[START], tokens, &[END]].concat()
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
            for window in &windows {
                assert!(window.len() <= MAX_TOKENS && window.len().abs_diff(windows[0].len()) <= 1);
                assert_eq!((window[0], window[window.len() - 1]), (START, END));
            }
            assert!(windows.iter().flat_map(|window| &window[1..window.len() - 1]).eq(&tokens));
        }
    }
}
