//! Reads the dictionaries and lists of a PDF, through their references.

use pdf_oxide::PdfDocument;
use pdf_oxide::object::Object;
use pdf_oxide::optional_content::decode_pdf_text_string;

pub fn entry(pdf: &PdfDocument, dictionary: &Object, key: &str) -> Option<Object> {
    pdf.resolve_object(dictionary.as_dict()?.get(key)?).ok()
}

pub fn string(pdf: &PdfDocument, dictionary: &Object, key: &str) -> Option<String> {
    entry(pdf, dictionary, key)?.as_string().map(decode_pdf_text_string)
}

/// Where a list is expected, a lone object stands for a list of one.
pub fn items(object: &Object) -> &[Object] {
    object.as_array().map_or(std::slice::from_ref(object), Vec::as_slice)
}

/// Empty unless the entry is a list of numbers.
pub fn numbers(pdf: &PdfDocument, dictionary: &Object, key: &str) -> Vec<f32> {
    let real = |number: &Object| number.as_real().or(number.as_integer().map(|whole| whole as f64));
    items(&entry(pdf, dictionary, key).unwrap_or(Object::Null))
        .iter()
        .filter_map(real)
        .map(|number| number as f32)
        .collect()
}
