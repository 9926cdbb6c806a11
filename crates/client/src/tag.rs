//! Short names for what cannot stand in a file's name.

use sha2::{Digest, Sha256};

const TAG_BYTES: usize = 6;

/// A few characters that stand for `bytes` in a file's name.
pub(super) fn tag(bytes: impl AsRef<[u8]>) -> String {
    data_encoding::HEXLOWER.encode(&Sha256::digest(bytes)[..TAG_BYTES])
}
