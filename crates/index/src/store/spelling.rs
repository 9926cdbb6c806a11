//! Finds the word that was meant, among the words that the caller's own documents hold.

use anyhow::Result;
use text::{PART, fold};

use super::vocabulary::Row;
use super::{Form, Variant, View};

impl View<'_> {
    /// The nearest word, then the most used. One slip is allowed from 5 letters and two from 9, or from one letter
    /// fewer for a word that is `alone`. In a sentence, a short unknown word is more often just a word that no note holds.
    pub fn correct(&self, term: &str, alone: bool) -> Result<Option<String>> {
        let typed = fold(term);
        let letters: Vec<char> = typed.chars().collect();
        let allowed = match letters.len() + usize::from(alone) {
            5..=8 => 1,
            9..=40 => 2,
            _ => return Ok(None),
        };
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
            let count = self.visible_count(&form)?;
            known.extend((count > 0).then_some((distance, std::cmp::Reverse(count), form.terms)));
        }
        Ok(known.into_iter().min().map(|(_, _, term)| term))
    }

    /// `kubernets` shares its stem with `kubernetes`, and is found by that. It is a slip all the same, and is reported.
    pub fn corrected_by_stem(&self, term: &str, forms: &[Form]) -> Result<Option<String>> {
        let is_slip = |form: &&Form| {
            let same_ending = form.terms.chars().next_back() == term.chars().next_back();
            form.variant == Variant::Stem && same_ending && strsim::osa_distance(term, &form.terms) == 1
        };
        for meant in forms.iter().filter(is_slip) {
            if self.knows_any([meant])? {
                let as_typed = self.knows_any(forms.iter().filter(|form| form.variant > Variant::Stem))?;
                return Ok((!as_typed).then(|| meant.terms.clone()));
            }
        }
        Ok(None)
    }
}
