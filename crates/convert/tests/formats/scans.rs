//! OCR, by the real Tesseract, of pages that Poppler draws.

use std::io::Write;
use std::process::{Command, Stdio};

use alexandria_convert::{Converter, Limits, Ocr};

use crate::mail::with_attachment;
use crate::samples::{pdf, pdf_of, stream};
use crate::{child_program, convert};

const FRENCH: &str = "Le prestataire s'engage à réaliser l'audit de sécurité avant la fin du trimestre. Les honoraires \
    sont réglés à réception de la facture, après validation écrite du comité de pilotage. Toute modification du périmètre \
    fait l'objet d'un avenant signé par les deux parties. Les données confiées restent la propriété du client et sont \
    détruites dès la clôture de la mission.";
const ENGLISH: &str = "The supplier shall deliver the security audit before the end of the quarter. Fees are payable on \
    receipt of the invoice, after written approval by the steering committee. Any change of scope requires an amendment \
    signed by both parties. The data remains the property of the client and is destroyed when the engagement closes.";

/// A page of `text` at 200 dpi, turned by so many degrees, in the format that `option` asks Poppler for.
fn picture(text: &str, degrees: f32, option: &str) -> Vec<u8> {
    let words: Vec<&str> = text.split_whitespace().collect();
    let octal = |line: &[&str]| line.join(" ").chars().map(|c| format!("\\{:03o}", c as u32)).collect::<String>();
    let lines: String = words.chunks(7).map(|line| format!("({}) Tj T* ", octal(line))).collect();
    let (sin, cos) = degrees.to_radians().sin_cos();
    let content = format!("{cos:.4} {sin:.4} {:.4} {cos:.4} 298 421 cm BT /B 11 Tf 16 TL -200 80 Td {lines} ET", -sin);
    let mut poppler = Command::new("pdftoppm");
    let mut poppler =
        poppler.args(["-r", "200", "-gray", option, "-"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    poppler.stdin.take().unwrap().write_all(&pdf(&[&content], "", "")).unwrap();
    poppler.wait_with_output().unwrap().stdout
}

fn scanned_pdf(text: &str, degrees: f32) -> Vec<u8> {
    let jpeg: String = picture(text, degrees, "-jpeg").iter().map(|byte| format!("{byte:02x}")).collect();
    let kind = "/Subtype/Image/Width 1653/Height 2339/ColorSpace/DeviceRGB/BitsPerComponent 8/Filter[/ASCIIHexDecode/DCTDecode]";
    let objects = [
        "<</Type/Catalog/Pages 2 0 R>>".into(),
        "<</Type/Pages/Kids[3 0 R]/Count 1/MediaBox[0 0 595 842]>>".into(),
        "<</Type/Page/Parent 2 0 R/Contents 4 0 R/Resources<</XObject<</Scan 5 0 R>>>>>>".into(),
        stream("", "595 0 0 842 0 0 cm /Scan Do"),
        stream(kind, &(jpeg + ">")),
        "null".into(),
        "<<>>".into(),
    ];
    pdf_of(&objects, "")
}

fn with_ocr(extension: &str, file: &[u8]) -> String {
    let ocr = Ocr::find().expect(Ocr::INSTALL);
    let converter = Converter { program: child_program(), limits: Limits::default() };
    let mut converted = convert(extension, file);
    let read = |scan| Some(converter.read_scan(extension, file, scan, &ocr).unwrap());
    let readings: Vec<_> = converted.scans.iter().map(read).collect();
    converted.insert_scans(readings);
    assert_eq!(converted.problem, None);
    converted.markdown
}

#[track_caller]
fn assert_mostly_read(text: &str, markdown: &str) {
    let read: Vec<String> = text::words(markdown).map(|word| word.term()).collect();
    let found = text::words(text).filter(|word| read.contains(&word.term())).count();
    assert!(found * 10 >= text::words(text).count() * 9, "{markdown}");
}

#[test]
fn a_scanned_page_is_read_even_when_skewed_or_on_its_side() {
    for (text, degrees) in [(FRENCH, -2.0), (ENGLISH, 90.0)] {
        let markdown = with_ocr("pdf", &scanned_pdf(text, degrees));
        assert!(markdown.starts_with("# Page 1: read by OCR\n\n"), "{markdown}");
        assert_mostly_read(text, &markdown);
    }
}

#[test]
fn a_picture_is_read_where_it_is_attached_and_a_blank_one_gives_nothing() {
    let markdown = with_ocr("eml", &with_attachment("photo.png", &picture(FRENCH, 270.0, "-png")));
    assert!(markdown.contains("## Attachment: photo.png\n\n### Picture: read by OCR\n\n"), "{markdown}");
    assert_mostly_read(FRENCH, &markdown);
    assert_eq!(with_ocr("png", &picture("", 0.0, "-png")), "");
}
