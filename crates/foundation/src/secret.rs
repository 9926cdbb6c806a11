//! Keys, sessions and one-time links.

use anyhow::Result;
use sha2::{Digest, Sha256};

/// 256 random bits behind a prefix that says what they open. Shown once, stored as a hash, and never logged:
/// it has neither `Debug` nor `Display`.
pub struct Secret(String);

impl Secret {
    pub fn generate(prefix: &str) -> Result<Self> {
        let mut bytes = [0; 32];
        getrandom::fill(&mut bytes)?;
        Ok(Self(format!("{prefix}{}", data_encoding::HEXLOWER.encode(&bytes))))
    }

    pub fn hash_of(presented: &str) -> [u8; 32] {
        Sha256::digest(presented).into()
    }

    pub fn hash(&self) -> [u8; 32] {
        Self::hash_of(&self.0)
    }

    pub fn reveal(self) -> String {
        self.0
    }
}
