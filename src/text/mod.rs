//! Which terms does this text hold? The one analyser for documents and queries; no I/O.
//!
//! The index holds each word once, in lower case with its accents. Stems and accents are bridged at query time,
//! through the vocabulary, so that phrases stay exact and the exact form can rank first.

mod decode;
mod language;
mod little_words;
mod near;
pub mod query;
mod shell;
mod words;

pub use decode::{clean, decode, is_binary};
pub use language::{Language, Languages};
pub use little_words::is_little;
pub use near::near_names;
pub use shell::quote;
pub use words::{PART, SAME_PLACE, Word, fold, name_key, push_terms, words};
