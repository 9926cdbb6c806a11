//! Keeps `knowledge.db` and the vectors equal to the corpus, and shows each caller their own part of them.
//!
//! [`Index::view`] is the only way to read what is indexed.

pub mod corpus;
pub mod documents;
pub mod format;
mod store;

pub use store::*;
