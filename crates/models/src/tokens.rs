//! Text as the embedder's tokens.

use std::path::Path;

use anyhow::{Context, Error, Result};
use tokenizers::{EncodeOptions, Override};

pub struct Tokenizer(tokenizers::Tokenizer);

impl Tokenizer {
    pub fn load(path: &Path) -> Result<Self> {
        tokenizers::from_file(path)
            .map(Self)
            .map_err(Error::from_boxed)
            .with_context(|| format!("cannot load {}", path.display()))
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
