//! Which container is this? A zip archive, or the compound file of old Office and of any Office file with a password.

const ZIP_SIGNATURE: &[u8] = b"PK";
const COMPOUND_SIGNATURE: &[u8] = b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1";

pub fn is_zip(bytes: &[u8]) -> bool {
    bytes.starts_with(ZIP_SIGNATURE)
}

pub fn is_compound(bytes: &[u8]) -> bool {
    bytes.starts_with(COMPOUND_SIGNATURE)
}

pub fn is_encrypted_office(bytes: &[u8]) -> bool {
    let stream_name: Vec<u8> = "EncryptedPackage".encode_utf16().flat_map(u16::to_le_bytes).collect();
    is_compound(bytes) && memchr::memmem::find(bytes, &stream_name).is_some()
}
