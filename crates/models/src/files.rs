//! The exact files that make up each model.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use data_encoding::HEXLOWER;
use sha2::{Digest, Sha256};

pub const TOKENIZER: &str = "tokenizer.json";
pub const WEIGHTS: &str = "model.safetensors";

pub const EMBEDDER: PinnedModel = PinnedModel {
    repository: "ibm-granite/granite-embedding-97m-multilingual-r2",
    revision: "835ad14087e140460703cf0fae09f97d469d65c2",
    files: &[
        PinnedFile {
            name: TOKENIZER,
            bytes: 25_301_672,
            sha256: "4f2842d568e2724370aec203652a42ac783c7937f8347a1a2cc7506d71f1582f",
        },
        PinnedFile {
            name: WEIGHTS,
            bytes: 194_889_568,
            sha256: "f3ea88b230492811046145513710e76b4cc8c2ad49e8708da0e7247e548903be",
        },
    ],
};

pub const RERANKER: PinnedModel = PinnedModel {
    repository: "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1",
    revision: "1427fd652930e4ba29e8149678df786c240d8825",
    files: &[
        PinnedFile {
            name: TOKENIZER,
            bytes: 17_082_660,
            sha256: "62c24cdc13d4c9952d63718d6c9fa4c287974249e16b7ade6d5a85e7bbb75626",
        },
        PinnedFile {
            name: WEIGHTS,
            bytes: 470_592_698,
            sha256: "5daeca2481a76b5976a2bdc32f0a78532b6716da4f8cd3ff59460ef8d2f359b4",
        },
    ],
};

pub struct PinnedModel {
    pub(crate) repository: &'static str,
    pub(crate) revision: &'static str,
    pub(crate) files: &'static [PinnedFile],
}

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

impl PinnedModel {
    /// Checks a folder that the user filled. Other weights would give vectors that do not fit the stored ones.
    pub(crate) fn check_folder(&self, folder: &Path) -> Result<()> {
        self.files.iter().try_for_each(|file| {
            let path = folder.join(file.name);
            file.check(&path).with_context(|| {
                let url = format!("https://huggingface.co/{}/resolve/{}/{}", self.repository, self.revision, file.name);
                format!("cannot use {} (save {url} under that name)", path.display())
            })
        })
    }

    /// As the Hugging Face cache names its folder.
    pub(crate) fn cache_name(&self) -> String {
        format!("models--{}", self.repository.replace('/', "--"))
    }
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
