//! Notices damage that the library passes over: it reads a lost object as null, and gives what it can of a broken stream.

use std::io::{self, ErrorKind, Read};

use flate2::bufread::{DeflateDecoder, ZlibDecoder};
use pdf_oxide::PdfDocument;
use pdf_oxide::object::Object;

use super::objects::{entry, items};

const ZLIB_HEADER_BYTES: usize = 2;
const FLUSH_MARK: &[u8] = b"\0\0\xff\xff";

pub struct Damaged;

/// The bytes of a stream in the usual, deflated form. `None` for anything else, which is left to the library.
pub fn inflate(pdf: &PdfDocument, object: &Object) -> Result<Option<Vec<u8>>, Damaged> {
    let (dict, data) = match pdf.resolve_object(object) {
        Ok(Object::Stream { dict, data }) => (dict, data),
        Ok(Object::Null) | Err(_) if object.as_reference().is_some() => return Err(Damaged),
        _ => return Ok(None),
    };
    let is_deflated = matches!(dict.get("Filter").map(items), Some([only]) if only.as_name() == Some("FlateDecode"));
    if !is_deflated || dict.contains_key("DecodeParms") || pdf.is_encrypted() || data.is_empty() {
        return Ok(None);
    }
    // Some programs leave out the final checksum, or only flush the stream.
    let lacks_only_its_end = || {
        let mut blocks = DeflateDecoder::new(data.get(ZLIB_HEADER_BYTES..).unwrap_or_default());
        data.ends_with(FLUSH_MARK) || io::copy(&mut blocks, &mut io::sink()).is_ok()
    };
    let mut content = Vec::new();
    match ZlibDecoder::new(&data[..]).read_to_end(&mut content) {
        Ok(_) => Ok(Some(content)),
        Err(error) if error.kind() == ErrorKind::UnexpectedEof && lacks_only_its_end() => Ok(None),
        Err(_) => Err(Damaged),
    }
}

/// Whether a part that tells a font's letters or their widths is lost or broken.
pub fn spoils_font(pdf: &PdfDocument, font: &Object) -> bool {
    let is_broken = |holder: &Object, key: &str| {
        let parts = holder.as_dict().and_then(|holder| holder.get(key)).map(items).unwrap_or_default();
        parts.iter().any(|part| inflate(pdf, part).is_err())
    };
    // Failing both of these, the letters are named by the font's own program.
    let is_mapped = ["ToUnicode", "Encoding"].iter().any(|key| entry(pdf, font, key).is_some());
    let descriptor = entry(pdf, font, "FontDescriptor").filter(|_| !is_mapped).unwrap_or(Object::Null);
    ["ToUnicode", "Encoding", "Widths", "DescendantFonts"].iter().any(|key| is_broken(font, key))
        || ["FontFile", "FontFile2", "FontFile3"].iter().any(|key| is_broken(&descriptor, key))
}

/// Without its list of pages, the library makes do with those that it comes across.
pub fn has_page_list(pdf: &PdfDocument) -> bool {
    pdf.catalog().ok().and_then(|catalog| entry(pdf, &entry(pdf, &catalog, "Pages")?, "Kids")).is_some()
}
