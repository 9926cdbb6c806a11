//! Makes paragraphs of Tesseract's table of words, and leaves out what it saw in the grain of a photo.

use crate::block::Block;

/// Out of 100. Print gets over 85, and what is no text at all under 40.
const LEAST_CONFIDENCE: f32 = 50.0;
/// A page needs one word this long and this sure, or nothing on it is believed.
const SURE_WORD: (usize, f32) = (3, 80.0);

struct Word<'a> {
    /// The numbers of its block and of its paragraph.
    paragraph: [&'a str; 2],
    line: &'a str,
    confidence: f32,
    text: &'a str,
}

impl<'a> Word<'a> {
    fn parse(row: &'a str) -> Option<Self> {
        let [_, _, block, paragraph, line, _, _, _, _, _, confidence, text] = row.split('\t').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let word =
            Self { paragraph: [block, paragraph], line, confidence: confidence.parse().ok()?, text: text.trim() };
        (!word.text.is_empty()).then_some(word)
    }

    fn is_sure(&self) -> bool {
        self.text.chars().filter(|c| c.is_alphanumeric()).count() >= SURE_WORD.0 && self.confidence >= SURE_WORD.1
    }
}

pub fn paragraphs(table: &str) -> Vec<Block> {
    let words: Vec<Word> = table.lines().filter_map(Word::parse).collect();
    if !words.iter().any(Word::is_sure) {
        return Vec::new();
    }
    let is_believed = |line: &&[Word]| {
        line.iter().any(Word::is_sure)
            || line.iter().map(|word| word.confidence).sum::<f32>() >= LEAST_CONFIDENCE * line.len() as f32
    };
    let paragraphs = words.chunk_by(|a, b| a.paragraph == b.paragraph).map(|paragraph| {
        let mut text = String::new();
        for line in paragraph.chunk_by(|a, b| a.line == b.line).filter(is_believed) {
            append(&mut text, &line.iter().map(|word| word.text).collect::<Vec<_>>().join(" "));
        }
        Block::Paragraph(text)
    });
    paragraphs.collect()
}

/// Adds a line, mending a word that was broken between the two.
fn append(text: &mut String, line: &str) {
    let is_separator = |c: char| !c.is_alphabetic();
    match text.strip_suffix('-').filter(|start| start.ends_with(char::is_alphabetic)) {
        Some(before) => {
            let halves =
                [before.rsplit(is_separator).next(), line.split(is_separator).next()].map(Option::unwrap_or_default);
            let is_word = text::is_dictionary_word;
            let is_compound = !line.starts_with(char::is_lowercase)
                || (halves.into_iter().all(is_word) && !is_word(&halves.concat()));
            if !is_compound {
                text.pop();
            }
        }
        None => text.push(if line.starts_with(char::is_lowercase) { ' ' } else { '\n' }),
    }
    text.push_str(line);
}
