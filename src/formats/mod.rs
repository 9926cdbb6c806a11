//! Which title, metadata, links and chunks do these bytes hold?

pub mod convert;
mod decode;

pub use decode::decode;
