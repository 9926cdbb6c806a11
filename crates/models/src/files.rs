//! The exact files that make up the model.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use data_encoding::HEXLOWER;
use sha2::{Digest, Sha256};

pub const REPOSITORY: &str = "ibm-granite/granite-embedding-97m-multilingual-r2";
pub const REVISION: &str = "d0638e6c9b1f30388df3fd3187951b547c422883";

pub const TOKENIZER: PinnedFile = PinnedFile {
    name: "tokenizer.json",
    bytes: 25_301_672,
    sha256: "4f2842d568e2724370aec203652a42ac783c7937f8347a1a2cc7506d71f1582f",
};
pub const WEIGHTS: PinnedFile = PinnedFile {
    name: "model.safetensors",
    bytes: 194_889_568,
    sha256: "f3ea88b230492811046145513710e76b4cc8c2ad49e8708da0e7247e548903be",
};
pub const FILES: [PinnedFile; 2] = [TOKENIZER, WEIGHTS];

pub struct PinnedFile {
    pub name: &'static str,
    pub bytes: u64,
    pub sha256: &'static str,
}

impl PinnedFile {
    /// Succeeds only if `path` holds this very file.
    pub fn check(&self, path: &Path) -> Result<()> {
        let file = File::open(path)?;
        let bytes = file.metadata()?.len();
        ensure!(bytes == self.bytes, "it has {bytes} bytes instead of {}", self.bytes);
        let sha256 = sha256(file)?;
        ensure!(sha256 == self.sha256, "its SHA-256 checksum is {sha256} instead of {}", self.sha256);
        Ok(())
    }
}

/// Checks a folder that the user filled. Other weights would give vectors that do not fit the stored ones.
pub fn check_folder(folder: &Path, files: &[PinnedFile]) -> Result<()> {
    files.iter().try_for_each(|file| {
        let path = folder.join(file.name);
        file.check(&path).with_context(|| {
            let url = format!("https://huggingface.co/{REPOSITORY}/resolve/{REVISION}/{}", file.name);
            format!("cannot use {} (save {url} under that name)", path.display())
        })
    })
}

fn sha256(file: File) -> io::Result<String> {
    let mut reader = BufReader::with_capacity(1 << 16, file);
    let mut hasher = Sha256::new();
    while let block @ [_, ..] = reader.fill_buf()? {
        hasher.update(block);
        let length = block.len();
        reader.consume(length);
    }
    Ok(HEXLOWER.encode(&hasher.finalize()))
}
