//! Which headings, properties, links and chunks does this Markdown hold?
//!
//! Every format becomes Markdown first, so that there is one reader and one chunker.

mod blobs;
pub mod chunks;
mod dialects;
mod gist;
mod html;
mod outline;
pub mod properties;
mod reading;
mod sections;
pub mod segments;
pub mod table;
mod tags;
mod tasks;
mod trail;

pub use blobs::without_blobs;
pub use chunks::{Chunk, Context};
pub use dialects::{PRICE_SIGN, as_meant, kanban_archive, length_before_settings, with_price_signs};
pub use gist::gist;
pub use outline::{Heading, Link, Outline, markdown_options};
pub use properties::{front_matter_length, has_valid_properties};
pub use reading::{as_read, decode_entities};
pub use tags::inline_tag;
pub use tasks::{TaskLine, TaskState, fence_after, tasks_in, with_box};
pub use trail::Trail;
