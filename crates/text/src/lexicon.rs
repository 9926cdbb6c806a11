//! Which words are French or English, whether or not a note holds them? `scripts/build-lexicon` makes the list, and
//! `LICENSE-WORDS` credits its sources.

use std::sync::LazyLock;

static LEXICON: LazyLock<fst::Set<&[u8]>> =
    LazyLock::new(|| fst::Set::new(&include_bytes!("lexicon.fst")[..]).expect("the lexicon is built in"));

/// In any case, with or without its accents.
pub fn is_dictionary_word(word: &str) -> bool {
    LEXICON.contains(crate::fold(word))
}
