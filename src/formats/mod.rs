//! Which title, metadata, links and chunks do these bytes hold?
//!
//! Every format becomes Markdown first (`convert`), so that there is one reader and one chunker.

mod blobs;
mod chunks;
pub mod convert;
mod document;
mod gist;
mod markdown;
mod properties;
mod sections;

pub use blobs::without_blobs;
pub use chunks::Chunk;
pub use document::{Document, Format, Metadata};
pub use gist::gist;
pub use markdown::{Heading, Link, Outline, markdown_options};
pub use properties::{front_matter_length, has_valid_properties};
