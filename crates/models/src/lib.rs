//! The two neural models. The [`Embedder`] gives a text its vector, and the [`Reranker`] judges whether a passage
//! answers a question. [`fetch`] finds or downloads their files.

mod embedder;
mod files;
mod hub;
mod network;
mod reranker;
mod small_vector;
mod tokens;
mod unigram;
mod vector;

use std::path::PathBuf;

use anyhow::Result;

pub use self::embedder::{Embedder, MODEL_ID};
pub use self::files::{EMBEDDER, PinnedModel, RERANKER};
use self::hub::Hub;
pub use self::network::DIMENSIONS;
pub use self::reranker::Reranker;
pub use self::small_vector::{SmallProbe, SmallVector};
pub use self::vector::{Vector, similarities};

/// Where a model's files come from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    /// The Hugging Face cache, filled on first use.
    Hub,
    /// A folder that holds `model.safetensors` and `tokenizer.json`.
    Folder(PathBuf),
}

/// Finds or downloads a model's files, checks them, and returns their folder. Blocks.
/// `progress` gets the bytes done and the total, and is called only while downloading.
pub fn fetch(model: &PinnedModel, source: &Source, progress: &dyn Fn(u64, u64)) -> Result<PathBuf> {
    match source {
        Source::Hub => Hub::from_environment()?.fetch(model, progress),
        Source::Folder(folder) => model.check_folder(folder).map(|()| folder.clone()),
    }
}
