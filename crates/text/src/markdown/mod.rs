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
pub use dialects::{as_meant, kanban_archive, length_before_settings};
pub use gist::gist;
pub use outline::{Heading, Link, Outline, display_options};
pub use properties::{front_matter_length, has_valid_properties};
pub use reading::{as_read, decode_entities};
pub use tasks::{TaskLine, TaskState, fence_after, tasks_in};
pub use trail::Trail;
