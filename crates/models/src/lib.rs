//! Which vector stands for this text?
//!
//! [`fetch`] finds or downloads the model's files, [`Model`] cuts a text into windows of tokens, and
//! `encoder` does the arithmetic.

mod encoder;
mod files;
mod hub;
mod tokens;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use encoder::Encoder;
pub use encoder::{DIMENSIONS, Vector, similarities};
use files::{FILES, TOKENIZER, WEIGHTS};
use hub::Hub;
use tokens::Tokenizer;

/// Keys stored vectors: the model, the start of its checksum, and our arithmetic.
/// Raise the last number when a change to windows or arithmetic moves vectors by more than rounding.
pub const MODEL_ID: &str = "granite-embedding-97m-multilingual-r2.f3ea88b230492811.int8-1";

const EMPTY_QUERIES: [&str; 8] = ["", "notes", "the", "qzx", "le", "What is it?", "Qu'est-ce que c'est ?", "xkcd42"];

/// Where the model's files come from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    /// The Hugging Face cache, filled on first use.
    Hub,
    /// A folder that holds `model.safetensors` and `tokenizer.json`.
    Folder(PathBuf),
}

/// Finds or downloads the model's files, checks them, and returns their folder. Blocks.
/// `progress` gets the bytes done and the total, and is called only while downloading.
pub fn fetch(source: &Source, progress: &dyn Fn(u64, u64)) -> Result<PathBuf> {
    match source {
        Source::Hub => Hub::from_environment()?.fetch(&FILES, progress),
        Source::Folder(folder) => files::check_folder(folder, &FILES).map(|()| folder.clone()),
    }
}

/// The embedding model. Each call runs on the calling thread alone, and so at its priority.
pub struct Model {
    tokenizer: Tokenizer,
    encoder: Encoder,
    /// The mean direction of queries that ask for nothing.
    neutral: Vector,
}

impl Model {
    /// Loads the files in a folder that [`fetch`] returned.
    pub fn load(folder: &Path) -> Result<Self> {
        let (tokenizer, weights) = (folder.join(TOKENIZER.name), folder.join(WEIGHTS.name));
        let tokenizer = Tokenizer::load(&tokenizer).with_context(|| format!("cannot load {}", tokenizer.display()))?;
        let encoder = Encoder::load(&weights).with_context(|| format!("cannot load {}", weights.display()))?;
        let embed = |text| encoder.encode(&tokens::first_window(&tokenizer.tokens(text)?));
        let empty_queries = EMPTY_QUERIES.into_iter().map(embed).collect::<Result<Vec<_>>>()?;
        let (neutral, _) = Vector::sum(empty_queries.iter().map(|vector| (1.0, vector)))?;
        Ok(Self { tokenizer, encoder, neutral })
    }

    /// A direction and a length. A passage's cosine with it, times the length, is its affinity with the query: their
    /// cosine less half of its cosine with a query for nothing. Bland passages are near every query, and so lose most.
    pub fn probe(&self, query: &str) -> Result<(Vector, f32)> {
        Vector::sum([(1.0, &self.embed_query(query)?), (-0.5, &self.neutral)])
    }

    /// The vector of a query. One that is longer than a window is read up to there.
    pub fn embed_query(&self, text: &str) -> Result<Vector> {
        self.encoder.encode(&tokens::first_window(&self.tokenizer.tokens(text)?))
    }

    /// One vector for each window of the text, and at least one, so that no part of it goes unembedded.
    pub fn embed_passage(&self, text: &str) -> Result<Vec<Vector>> {
        tokens::windows(&self.tokenizer.tokens(text)?).map(|window| self.encoder.encode(&window)).collect()
    }
}
