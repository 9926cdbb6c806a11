//! Does this passage answer this question?

use std::path::Path;

use anyhow::{Context, Result};

use crate::files::{TOKENIZER, WEIGHTS};
use crate::network::roberta::Roberta;
use crate::unigram::Unigram;

const START: u32 = 0;
const SEPARATOR: u32 = 2;
/// In tokens. They bound what one judgement costs.
const LONGEST_QUESTION: usize = 48;
const LONGEST_PASSAGE: usize = 176;

/// Each call runs on the calling thread alone.
pub struct Reranker {
    tokenizer: Unigram,
    network: Roberta,
}

impl Reranker {
    /// Loads the files in a folder that `fetch` returned.
    pub fn load(folder: &Path) -> Result<Self> {
        let (tokenizer, weights) = (Unigram::load(&folder.join(TOKENIZER))?, folder.join(WEIGHTS));
        let network = Roberta::load(&weights).with_context(|| format!("cannot load {}", weights.display()))?;
        Ok(Self { tokenizer, network })
    }

    /// A logit, from about -10 for an unrelated passage to 10 for a plain answer.
    pub fn judge(&self, question: &str, passage: &str) -> Result<f32> {
        let (mut question, mut passage) = (self.tokenizer.tokens(question), self.tokenizer.tokens(passage));
        question.truncate(LONGEST_QUESTION);
        passage.truncate(LONGEST_PASSAGE);
        self.network.classify(&[&[START], &question[..], &[SEPARATOR; 2], &passage, &[SEPARATOR]].concat())
    }
}
