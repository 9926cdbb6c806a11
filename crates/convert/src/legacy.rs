//! Office's old binary container: `.doc`, `.ppt`, and any newer file once it has a password.

use anyhow::ensure;

use super::document::{Document, NoText};
use super::{docx, html, package, pptx};

pub fn read_doc(bytes: Vec<u8>, document: &mut Document) -> anyhow::Result<()> {
    // Business software often exports a web page under this name.
    if html::is_markup(&bytes) {
        return html::read(bytes, document);
    }
    ensure!(package::is_zip(&bytes), NoText::OldFormat("doc"));
    docx::read(bytes, document)
}

pub fn read_ppt(bytes: Vec<u8>, document: &mut Document) -> anyhow::Result<()> {
    ensure!(package::is_zip(&bytes), NoText::OldFormat("ppt"));
    pptx::read(bytes, document)
}

pub fn is_compound(bytes: &[u8]) -> bool {
    bytes.starts_with(b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1")
}

pub fn is_encrypted_office(bytes: &[u8]) -> bool {
    let stream_name: Vec<u8> = "EncryptedPackage".encode_utf16().flat_map(u16::to_le_bytes).collect();
    is_compound(bytes) && memchr::memmem::find(bytes, &stream_name).is_some()
}
