//! Finds the word that was meant, among the words that the caller's own documents hold.

use anyhow::Result;
use text::{PART, fold, is_dictionary_word};

use super::vocabulary::Row;
use super::{Form, Variant, View};

/// In letters.
const LONGEST_WORD: usize = 40;

/// How likely it is that an unknown word is a slip.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Leniency {
    /// It is the whole query.
    Alone,
    AmongKeyWords,
    /// More often, it is just a word that no note holds.
    InSentence,
    /// It has a capital, so its absence may be the answer.
    Name,
}

impl Leniency {
    fn slips_in(self, letters: usize) -> usize {
        match (self, letters) {
            (_, LONGEST_WORD..) => 0,
            (Self::Alone, 8..) | (Self::AmongKeyWords, 9..) => 2,
            (Self::Alone, 4..) | (Self::AmongKeyWords | Self::InSentence, 5..) | (Self::Name, 7..) => 1,
            _ => 0,
        }
    }
}

impl View<'_> {
    /// The nearest word, then the most used. A word of the dictionary is no slip, even if no note holds it.
    pub fn correct(&self, term: &str, leniency: Leniency) -> Result<Option<String>> {
        let typed = fold(term);
        let letters: Vec<char> = typed.chars().collect();
        let allowed = leniency.slips_in(letters.len());
        if allowed == 0 || is_dictionary_word(term) {
            return Ok(None);
        }
        // Which letters a word holds: each slip changes at most two of these bits, so most words need no closer look.
        let letter_set = |word: &str| word.chars().fold(0u32, |set, c| set | 1 << (c as u32 % 32));
        let typed_set = letter_set(&typed);
        let mut near = Vec::new();
        let mut consider = |row: Row| {
            if !row.is_stem()
                && row.key.chars().count().abs_diff(letters.len()) <= allowed
                && (letter_set(&row.key) ^ typed_set).count_ones() as usize <= allowed * 2
                && !row.term.starts_with(PART)
                && row.key.chars().all(char::is_alphabetic)
            {
                let distance = strsim::osa_distance(&typed, &row.key);
                near.extend((1..=allowed).contains(&distance).then(|| (distance, Form::of_row(&row, Variant::Exact))));
            }
        };
        // Words that start with the same two letters are read; a slip in those two is looked up, and must be the only one.
        self.snapshot.words_from(&String::from_iter(&letters[..2]), &mut consider)?;
        let mut variants = Vec::new();
        for at in 0..2 {
            let spliced = |removed: usize, added: &[char]| {
                String::from_iter([&letters[..at], added, &letters[at + removed..]].concat())
            };
            variants.extend([spliced(1, &[]), spliced(2, &[letters[at + 1], letters[at]])]);
            variants.extend(('a'..='z').flat_map(|letter| [spliced(0, &[letter]), spliced(1, &[letter])]));
        }
        for variant in variants {
            self.snapshot.words_at(&variant)?.into_iter().for_each(&mut consider);
        }

        let mut known = Vec::new();
        for (distance, form) in near {
            // `Cdiscount` is a name, and no slip for `discount`.
            let keeps_start = fold(&form.terms).starts_with(letters[0]);
            if (leniency == Leniency::Name || !keeps_start) && is_dictionary_word(&form.terms) {
                continue;
            }
            let count = self.visible_count(&form)?;
            known.extend((count > 0).then_some((distance, std::cmp::Reverse(count), form.terms)));
        }
        Ok(known.into_iter().min().map(|(_, _, term)| term))
    }

    /// `kubernets` shares its stem with `kubernetes`, and is found by that. It is a slip all the same, and is reported.
    pub fn corrected_by_stem(&self, term: &str, forms: &[Form]) -> Result<Option<String>> {
        let is_slip = |form: &&Form| {
            let same_ending = form.terms.chars().next_back() == term.chars().next_back();
            // An ending that is added or dropped is grammar, as in `Whitlocks`.
            let is_inflection = !same_ending && form.terms.chars().count() != term.chars().count();
            form.variant == Variant::Stem && !is_inflection && strsim::osa_distance(term, &form.terms) == 1
        };
        for meant in forms.iter().filter(is_slip).filter(|_| !is_dictionary_word(term)) {
            if self.knows_any([meant])? {
                let as_typed = self.knows_any(forms.iter().filter(|form| form.variant > Variant::Stem))?;
                return Ok((!as_typed).then(|| meant.terms.clone()));
            }
        }
        Ok(None)
    }
}
