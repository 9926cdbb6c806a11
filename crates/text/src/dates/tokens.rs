//! The words and numbers that dates are made of.

use std::ops::Range;

use crate::fold;

const MONTHS: [&str; 12] = [
    "janvier janv january jan",
    "fevrier fevr fev february feb",
    "mars march mar",
    "avril avr april apr",
    "mai may",
    "juin june jun",
    "juillet juil july jul",
    "aout august aug",
    "septembre september sept sep",
    "octobre october oct",
    "novembre november nov",
    "decembre december dec",
];
const YEARS: std::ops::RangeInclusive<u32> = 1971..=2099;

/// A run of letters, or of digits: `T2` is two tokens, and so is `1er`.
#[derive(Debug)]
pub struct Token<'a> {
    /// Folded.
    pub text: String,
    pub place: Range<usize>,
    /// What stands between it and the token before.
    pub joint: &'a str,
}

pub fn tokens(text: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut end) = (Vec::new(), 0);
    while let Some(start) = text[end..].find(char::is_alphanumeric).map(|at| end + at) {
        let is_number = text.as_bytes()[start].is_ascii_digit();
        let joint = &text[end..start];
        let ends_run = |c: char| !c.is_alphanumeric() || c.is_ascii_digit() != is_number;
        end = text[start..].find(ends_run).map_or(text.len(), |length| start + length);
        tokens.push(Token { text: fold(&text[start..end]), place: start..end, joint });
    }
    tokens
}

impl Token<'_> {
    /// `words` are separated by spaces.
    pub fn is(&self, words: &str) -> bool {
        words.split_ascii_whitespace().any(|word| word == self.text)
    }

    /// The place, from 1, of the list that holds it.
    pub fn rank_in(&self, lists: &[&str]) -> Option<i8> {
        lists.iter().position(|words| self.is(words)).map(|number| number as i8 + 1)
    }

    /// A number of one or two digits.
    pub fn small_number(&self) -> Option<i8> {
        self.text.parse().ok().filter(|_| self.text.len() <= 2)
    }

    pub fn year(&self) -> Option<i16> {
        let number: u32 = self.text.parse().ok().filter(|_| self.text.len() == 4)?;
        YEARS.contains(&number).then_some(number as i16)
    }

    pub fn month(&self) -> Option<i8> {
        self.rank_in(&MONTHS)
    }

    /// Whether it goes on from the token before as part of one phrase.
    pub fn follows_closely(&self) -> bool {
        matches!(self.joint, "" | " " | ", " | ". " | "-" | "_" | "." | "'" | "’")
    }
}
