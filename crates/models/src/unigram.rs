//! The reranker's tokenizer: SentencePiece's unigram model. The `tokenizers` crate gives the same tokens, but holds this
//! vocabulary in 260 MB, where an automaton takes 3.

use std::path::Path;

use anyhow::{Context, Result};
use fst::raw::{Fst, Output};
use serde::Deserialize;
use spm_precompiled::Precompiled;

const UNKNOWN: u32 = 3;
/// Far below that of any piece.
const UNKNOWN_SCORE: f64 = -30.0;
const WORD_START: char = '▁';

pub struct Unigram {
    normalizer: Precompiled,
    /// From a piece to its token.
    pieces: Fst<Vec<u8>>,
    /// By token: the log of its probability.
    scores: Vec<f64>,
}

#[derive(Deserialize)]
struct File {
    normalizer: Precompiled,
    model: Model,
}

#[derive(Deserialize)]
struct Model {
    vocab: Vec<(String, f64)>,
}

/// The last token of the likeliest way to cut a word up to some place.
#[derive(Clone, Copy)]
struct Cut {
    score: f64,
    start: usize,
    token: u32,
}

impl Unigram {
    pub fn load(path: &Path) -> Result<Self> {
        let read = || -> Result<File> { Ok(serde_json::from_slice(&std::fs::read(path)?)?) };
        let File { normalizer, model } = read().with_context(|| format!("cannot load {}", path.display()))?;
        // Markers have no probability. Spelt out in a text, they are ordinary text.
        let ordinary = model.vocab.iter().zip(0..).filter(|((_, score), _)| *score < 0.0);
        let mut pieces: Vec<(&str, u64)> = ordinary.map(|((piece, _), token)| (piece.as_str(), token)).collect();
        pieces.sort_unstable();
        let scores = model.vocab.iter().map(|(_, score)| *score).collect();
        Ok(Self { normalizer, pieces: Fst::from_iter_map(pieces)?, scores })
    }

    /// Without markers.
    pub fn tokens(&self, text: &str) -> Vec<u32> {
        let text = self.normalizer.normalize_string(text);
        text.split_whitespace().flat_map(|word| self.cut(&format!("{WORD_START}{word}"))).collect()
    }

    /// By Viterbi's algorithm.
    fn cut(&self, word: &str) -> Vec<u32> {
        let mut best = vec![Cut { score: f64::MIN, start: 0, token: UNKNOWN }; word.len() + 1];
        best[0].score = 0.0;
        for (start, letter) in word.char_indices() {
            let pieces =
                self.pieces_opening(&word[start..]).map(|(length, token)| (length, token, self.scores[token as usize]));
            for (length, token, score) in pieces.chain([(letter.len_utf8(), UNKNOWN, UNKNOWN_SCORE)]) {
                let score = best[start].score + score;
                if score > best[start + length].score {
                    best[start + length] = Cut { score, start, token };
                }
            }
        }
        let ends = std::iter::successors(Some(word.len()), |end| Some(best[*end].start).filter(|start| *start > 0));
        let mut tokens: Vec<u32> = ends.map(|end| best[end].token).collect();
        tokens.dedup_by(|one, other| *one == UNKNOWN && *other == UNKNOWN);
        tokens.reverse();
        tokens
    }

    /// The length and token of each piece that `text` starts with.
    fn pieces_opening(&self, text: &str) -> impl Iterator<Item = (usize, u32)> {
        let states = text.bytes().scan((self.pieces.root(), Output::zero()), |(node, output), byte| {
            let transition = node.transition(node.find_input(byte)?);
            (*node, *output) = (self.pieces.node(transition.addr), output.cat(transition.out));
            Some(node.is_final().then(|| output.cat(node.final_output()).value() as u32))
        });
        (1..).zip(states).filter_map(|(length, token)| Some((length, token?)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::files::TOKENIZER;
    use crate::tokens::Tokenizer;
    use crate::{RERANKER, Source, fetch};

    #[test]
    fn the_tokens_are_those_of_the_tokenizers_crate() {
        let path = fetch(&RERANKER, &Source::Hub, &|_, _| ()).unwrap().join(TOKENIZER);
        let (own, reference) = (Unigram::load(&path).unwrap(), Tokenizer::load(&path).unwrap());
        let odd = "ﬁn\u{a0}de l’e\u{301}te\u{301} : 1 200 €/jour…\n東京は🦀𓀀𓀁x Ｗｉｄｅ\n ";
        let notes = [include_str!("../../../README.md"), include_str!("../../../corpus/guides/guide-de-style.md")];
        for line in [odd].into_iter().chain(notes).flat_map(str::lines) {
            assert_eq!(own.tokens(line), reference.tokens(line).unwrap(), "{line}");
        }
        assert!(own.tokens("<s></s><pad>").iter().all(|token| *token > UNKNOWN));
    }
}
