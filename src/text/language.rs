//! Which languages a document is written in, and what a word's stem is in each.

use frostem::{Algorithm, Stemmer};
use whatlang::Lang;

use super::fold;

/// The order is part of the index format.
const KNOWN: [(Lang, Algorithm); 28] = [
    (Lang::Eng, Algorithm::English),
    (Lang::Fra, Algorithm::French),
    (Lang::Ara, Algorithm::Arabic),
    (Lang::Hye, Algorithm::Armenian),
    (Lang::Cat, Algorithm::Catalan),
    (Lang::Ces, Algorithm::Czech),
    (Lang::Dan, Algorithm::Danish),
    (Lang::Nld, Algorithm::Dutch),
    (Lang::Est, Algorithm::Estonian),
    (Lang::Fin, Algorithm::Finnish),
    (Lang::Deu, Algorithm::German),
    (Lang::Ell, Algorithm::Greek),
    (Lang::Hin, Algorithm::Hindi),
    (Lang::Hun, Algorithm::Hungarian),
    (Lang::Ind, Algorithm::Indonesian),
    (Lang::Ita, Algorithm::Italian),
    (Lang::Lit, Algorithm::Lithuanian),
    (Lang::Nep, Algorithm::Nepali),
    (Lang::Nob, Algorithm::Norwegian),
    (Lang::Pol, Algorithm::Polish),
    (Lang::Por, Algorithm::Portuguese),
    (Lang::Ron, Algorithm::Romanian),
    (Lang::Rus, Algorithm::Russian),
    (Lang::Srp, Algorithm::Serbian),
    (Lang::Spa, Algorithm::Spanish),
    (Lang::Swe, Algorithm::Swedish),
    (Lang::Tam, Algorithm::Tamil),
    (Lang::Tur, Algorithm::Turkish),
];

/// Frequent in one of the two languages, and rare in its neighbours.
const ENGLISH_MARKS: [&str; 12] = ["the", "and", "to", "that", "with", "this", "are", "for", "you", "from", "it", "by"];
const FRENCH_MARKS: [&str; 12] =
    ["les", "et", "est", "une", "dans", "pour", "avec", "sur", "pas", "au", "sont", "cette"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Language(u8);

impl Language {
    /// From 1: the vocabulary keeps 0 for unstemmed words.
    pub fn number(self) -> u8 {
        self.0 + 1
    }

    /// The stem of a term, folded.
    pub fn stem(self, term: &str) -> String {
        fold(&Stemmer::new(KNOWN[usize::from(self.0)].1).stem(term))
    }
}

/// A set of languages.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Languages(pub u32);

impl Languages {
    pub const ALL: Self = Self(u32::MAX);
    const ENGLISH_AND_FRENCH: Self = Self(0b11);

    /// A note that mixes French and English, or is too short to tell, counts as both.
    pub fn detect(text: &str, word_count: usize, occurrences: impl Fn(&str) -> usize) -> Self {
        let [english, french] =
            [ENGLISH_MARKS, FRENCH_MARKS].map(|marks| marks.into_iter().map(&occurrences).sum::<usize>());
        let present = |own: usize, other: usize| own * 16 >= other || own >= 4;
        let mut found = Self(u32::from(present(english, french)) | u32::from(present(french, english)) << 1);
        if english + french < 3 || word_count < 30 {
            found = Self::ENGLISH_AND_FRENCH;
        }
        // The general detector is slow, and is only asked where the marks are scarce.
        if word_count >= 4 && (english + french) * 100 < word_count {
            let guess =
                whatlang::detect(&text[..text.floor_char_boundary(1000)]).filter(|guess| guess.confidence() > 0.3);
            if let Some(number) = guess.and_then(|guess| KNOWN.iter().position(|(lang, _)| *lang == guess.lang())) {
                found.0 |= 1 << number;
            }
        }
        found
    }

    pub fn add(&mut self, language: Language) {
        self.0 |= 1 << language.0;
    }

    pub fn is_all(self) -> bool {
        self == Self::ALL
    }

    #[inline]
    pub fn iter(self) -> impl Iterator<Item = Language> {
        let rests =
            std::iter::successors(Some(self.0 & ((1 << KNOWN.len()) - 1)), |rest| Some(rest & rest.wrapping_sub(1)));
        rests.take_while(|rest| *rest != 0).map(|rest| Language(rest.trailing_zeros() as u8))
    }
}
