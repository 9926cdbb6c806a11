//! Which terms does this text hold? The one analyser for documents and queries, and the one reader of Markdown; no I/O.
//!
//! The index holds each word once, in lower case with its accents. Stems and accents are bridged at query time,
//! through the vocabulary, so that phrases stay exact and the exact form can rank first.

pub mod dates;
mod decode;
pub mod groups;
mod language;
mod lexicon;
mod lines;
pub mod markdown;
pub mod near;
pub mod query;
mod stop_words;
mod terms;
pub mod wording;
mod words;

pub use decode::{clean, decode, is_binary, with_line_feeds};
pub use language::{Language, Languages, other_french_numbers};
pub use lexicon::is_dictionary_word;
pub use near::near_names;
pub use stop_words::is_stop_word;
pub use terms::{JOINED, PART, SAME_PLACE, push_terms};
pub use words::{Word, fold, name_key, words};
