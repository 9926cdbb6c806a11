use super::convert;
use super::samples::{links, pdf, zip};

fn created(extension: &str, bytes: impl AsRef<[u8]>) -> Option<String> {
    convert(extension, bytes).created.map(|day| day.to_string())
}

fn word_file(declared: &str) -> Vec<u8> {
    let core = format!("<cp:coreProperties><dcterms:created>{declared}</dcterms:created></cp:coreProperties>");
    zip(&[
        ("_rels/.rels", &links(&[("officeDocument", "word/document.xml")])),
        ("word/document.xml", "<w:document><w:body/></w:document>"),
        ("docProps/core.xml", &core),
    ])
}

#[test]
fn each_format_gives_the_day_that_it_was_made() {
    let meta = "<office:document-meta><dc:date>2026-09-09</dc:date>\
        <meta:creation-date>2026-03-12T09:00:00</meta:creation-date></office:document-meta>";
    let content = "<office:document-content><office:body><office:text/></office:body></office:document-content>";
    let book =
        r#"<package><dc:date opf:event="modification">2026-09-09</dc:date><dc:date>2026-03-12</dc:date></package>"#;
    let container = r#"<container><rootfile full-path="index.opf"/></container>"#;
    for (extension, bytes) in [
        ("docx", word_file("2026-03-12T09:00:00Z")),
        ("odt", zip(&[("content.xml", content), ("meta.xml", meta)])),
        ("epub", zip(&[("META-INF/container.xml", container), ("index.opf", book)])),
        ("pdf", pdf(&["BT /F 10 Tf 50 800 Td (Text) Tj ET"], "", "")),
        ("html", br#"<meta name="DC.date" content="2026-03-12">"#.to_vec()),
    ] {
        assert_eq!(created(extension, bytes).as_deref(), Some("2026-03-12"), "{extension}");
    }
}

#[test]
fn a_placeholder_is_no_date() {
    for declared in ["1601-01-01T00:00:00Z", "1970-01-01T00:00:00Z", "2013-12-23T23:15:00Z", "2026-13-01", "é", ""] {
        assert_eq!(created("docx", word_file(declared)), None, "{declared}");
    }
}
