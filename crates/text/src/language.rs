//! Which languages a document is written in, and what a word's stem is in each.

use foundation::bits::set_bits;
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

/// With fewer of either, a text is too short to tell.
const FEWEST_MARKS: usize = 3;
const FEWEST_WORDS: usize = 30;
/// A language counts when it has one mark for so many of the other's.
const MINORITY_SHARE: usize = 16;

/// The French plurals that the stemmer misses: by their ending, and the few nouns that follow no rule.
const PLURAL_ENDINGS: [[&str; 2]; 3] = [["travail", "travaux"], ["eu", "eux"], ["au", "aux"]];
const IRREGULAR_PLURALS: &str = "bail/baux corail/coraux émail/émaux soupirail/soupiraux vantail/vantaux \
    vitrail/vitraux mal/maux ciel/cieux œil/yeux oeil/yeux aïeul/aïeux bijou/bijoux caillou/cailloux chou/choux \
    genou/genoux hibou/hiboux joujou/joujoux pou/poux";

/// What the plural of a French singular, or the singular of a plural, may be when their stems differ.
pub fn other_french_numbers(term: &str) -> impl Iterator<Item = String> {
    let both_ways = |[one, other]: [&'static str; 2]| [(one, other), (other, one)];
    let by_ending = PLURAL_ENDINGS.into_iter().flat_map(both_ways);
    let irregular = IRREGULAR_PLURALS.split(' ').filter_map(|pair| pair.split_once('/'));
    let irregular = irregular.flat_map(move |pair| both_ways(pair.into())).filter(move |(own, _)| *own == term);
    by_ending.chain(irregular).filter_map(move |(own, other)| Some([term.strip_suffix(own)?, other].concat()))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Language(u8);

impl Language {
    pub const ENGLISH: Self = Self(0);
    pub const FRENCH: Self = Self(1);

    /// From 1: the vocabulary keeps 0 for unstemmed words.
    pub fn number(self) -> u8 {
        self.0 + 1
    }

    /// The stem of a term, folded.
    pub fn stem(self, term: &str) -> String {
        fold(&Stemmer::new(KNOWN[usize::from(self.0)].1).stem(term))
    }
}

/// Those of English, and those of French.
fn count_marks(occurrences: impl Fn(&str) -> usize) -> [usize; 2] {
    [ENGLISH_MARKS, FRENCH_MARKS].map(|marks| marks.into_iter().map(&occurrences).sum())
}

/// A set of languages.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Languages(pub u32);

impl Languages {
    pub const ALL: Self = Self(u32::MAX);
    pub const ENGLISH_AND_FRENCH: Self = Self(1 << Language::ENGLISH.0 | 1 << Language::FRENCH.0);

    /// A note that mixes French and English, or is too short to tell, counts as both.
    pub fn detect(text: &str, word_count: usize, occurrences: impl Fn(&str) -> usize) -> Self {
        let [english, french] = count_marks(occurrences);
        let is_too_short = english + french < FEWEST_MARKS || word_count < FEWEST_WORDS;
        let is_present = |own: usize, other: usize| own * MINORITY_SHARE >= other || own > FEWEST_MARKS;
        let mut found = Self::default();
        if is_too_short || is_present(english, french) {
            found.add(Language::ENGLISH);
        }
        if is_too_short || is_present(french, english) {
            found.add(Language::FRENCH);
        }
        // The general detector is slow, and is only asked where the marks are scarce.
        if word_count >= 4 && (english + french) * 100 < word_count {
            let guess =
                whatlang::detect(&text[..text.floor_char_boundary(1000)]).filter(|guess| guess.confidence() > 0.3);
            if let Some(number) = guess.and_then(|guess| KNOWN.iter().position(|(lang, _)| *lang == guess.lang())) {
                found.add(Language(number as u8));
            }
        }
        found
    }

    /// How many of a text's words are marks of English or of French, whichever is not among these.
    pub fn marks_of_others(self, occurrences: impl Fn(&str) -> usize) -> usize {
        let counts = [Language::ENGLISH, Language::FRENCH].into_iter().zip(count_marks(occurrences));
        counts.filter(|(language, _)| !self.iter().any(|own| own == *language)).map(|(_, marks)| marks).sum()
    }

    pub fn add(&mut self, language: Language) {
        self.0 |= 1 << language.0;
    }

    pub fn add_all(&mut self, others: Self) {
        self.0 |= others.0;
    }

    #[inline]
    pub fn overlaps(self, others: Self) -> bool {
        self.0 & others.0 != 0
    }

    #[inline]
    pub fn is_all(self) -> bool {
        self == Self::ALL
    }

    #[inline]
    pub fn iter(self) -> impl Iterator<Item = Language> {
        set_bits(self.0.into()).take_while(|number| *number < KNOWN.len()).map(|number| Language(number as u8))
    }
}
