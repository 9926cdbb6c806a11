//! Builds the smallest files that each format allows around a given content.

use std::io::{Cursor, Write};

use zip::ZipWriter;
use zip::write::SimpleFileOptions;

pub const RELATIONSHIPS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
pub const COMPOUND_FILE: &[u8] = b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1 and the rest";

pub fn zip(parts: &[(&str, &str)]) -> Vec<u8> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (path, content) in parts {
        writer.start_file(*path, SimpleFileOptions::default()).unwrap();
        writer.write_all(content.as_bytes()).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

/// A `.rels` part, from kinds and targets. Each link has its target as id.
pub fn links(links: &[(&str, &str)]) -> String {
    let link = |(kind, target): &(&str, &str)| {
        format!(r#"<Relationship Id="{target}" Type="{RELATIONSHIPS}/{kind}" Target="{target}"/>"#)
    };
    format!("<Relationships>{}</Relationships>", links.iter().map(link).collect::<String>())
}

/// A Word file; `parts` are the kinds and contents of the parts beside the body.
pub fn docx(body: &str, parts: &[(&str, &str)]) -> Vec<u8> {
    let root = links(&[("officeDocument", "word/document.xml")]);
    let document = format!("<w:document><w:body>{body}</w:body></w:document>");
    let beside = links(&parts.iter().map(|(kind, _)| (*kind, *kind)).collect::<Vec<_>>());
    let paths: Vec<String> = parts.iter().map(|(kind, _)| format!("word/{kind}")).collect();
    let mut all =
        vec![("_rels/.rels", &*root), ("word/document.xml", &document), ("word/_rels/document.xml.rels", &beside)];
    all.extend(paths.iter().zip(parts).map(|(path, (_, content))| (&**path, *content)));
    zip(&all)
}

/// A presentation whose slides are stored in reverse order; the first one has `notes`.
pub fn pptx([first, second]: [&str; 2], notes: &str) -> Vec<u8> {
    let slide = |shapes| format!("<p:sld><p:cSld><p:spTree>{shapes}</p:spTree></p:cSld></p:sld>");
    let order =
        r#"<p:sldIdLst><p:sldId id="256" r:id="slide2.xml"/><p:sldId id="257" r:id="slide1.xml"/></p:sldIdLst>"#;
    zip(&[
        ("_rels/.rels", &links(&[("officeDocument", "/ppt/presentation.xml")])),
        ("ppt/presentation.xml", &format!("<p:presentation>{order}</p:presentation>")),
        ("ppt/_rels/presentation.xml.rels", &links(&[("slide", "slide1.xml"), ("slide", "slide2.xml")])),
        ("ppt/slide1.xml", &slide(second)),
        ("ppt/slide2.xml", &slide(first)),
        ("ppt/_rels/slide2.xml.rels", &links(&[("notesSlide", "../notes.xml")])),
        ("notes.xml", &slide(notes)),
    ])
}

/// A workbook whose styles 1 to 5 are a date, a date and time, a percentage, a duration and a padded number.
pub fn xlsx(rows: &str) -> Vec<u8> {
    let formats: String = [0, 14, 22, 10, 46, 164].map(|id| format!(r#"<xf numFmtId="{id}"></xf>"#)).concat();
    let padded = r#"<numFmts><numFmt numFmtId="164" formatCode="0.0_%"/></numFmts>"#;
    styled_xlsx(rows, &format!("{padded}<cellXfs>{formats}</cellXfs>"), "")
}

pub fn styled_xlsx(rows: &str, styles: &str, strings: &str) -> Vec<u8> {
    let sheets = r#"<sheets><sheet name="Budget" sheetId="1" r:id="worksheets/sheet1.xml"/></sheets>"#;
    zip(&[
        ("_rels/.rels", &links(&[("officeDocument", "xl/workbook.xml")])),
        ("xl/workbook.xml", &format!(r#"<workbook xmlns:r="{RELATIONSHIPS}">{sheets}</workbook>"#)),
        (
            "xl/_rels/workbook.xml.rels",
            &links(&[("worksheet", "worksheets/sheet1.xml"), ("sharedStrings", "sharedStrings.xml")]),
        ),
        ("xl/sharedStrings.xml", &format!("<sst>{strings}</sst>")),
        ("xl/styles.xml", &format!("<styleSheet>{styles}</styleSheet>")),
        ("xl/worksheets/sheet1.xml", &format!("<worksheet><sheetData>{rows}</sheetData></worksheet>")),
    ])
}

pub fn open_document(kind: &str, styles: &str, body: &str) -> Vec<u8> {
    let styles = format!("<office:automatic-styles>{styles}</office:automatic-styles>");
    let body = format!("<office:body><office:{kind}>{body}</office:{kind}></office:body>");
    zip(&[("content.xml", &format!("<office:document-content>{styles}{body}</office:document-content>"))])
}

pub fn epub(encryption: &str) -> Vec<u8> {
    let index = r#"<package><metadata><dc:title>Le Phare</dc:title></metadata>
        <manifest><item id="b" href="fin.xhtml"/><item id="a" href="text/d%C3%A9but.xhtml"/></manifest>
        <spine><itemref idref="a"/><itemref idref="b"/></spine></package>"#;
    zip(&[
        ("META-INF/container.xml", r#"<container><rootfile full-path="book/index.opf"/></container>"#),
        ("META-INF/encryption.xml", encryption),
        ("book/index.opf", index),
        ("book/fin.xhtml", "<html><body><h2>Fin</h2></body></html>"),
        ("book/text/début.xhtml", "<html><head><title/></head><body><h1>Début</h1><p>Il pleut.</p></body></html>"),
    ])
}

pub fn stream(entries: &str, data: &str) -> String {
    format!("<<{entries}/Length {}>>\nstream\n{data}\nendstream", data.len())
}

/// A PDF with these page contents. Pages may use the fonts `/F` (Courier, where byte 1 is the ligature fi) and
/// `/B` (bold), the picture `/Scan` and the form `/Stamp`.
pub fn pdf(pages: &[&str], page_entries: &str, trailer_entries: &str) -> Vec<u8> {
    let kids: String = (0..pages.len()).map(|index| format!("{} 0 R ", 8 + 2 * index)).collect();
    let mut objects = vec![
        "<</Type/Catalog/Pages 2 0 R>>".to_owned(),
        format!(
            "<</Type/Pages/Kids[{kids}]/Count {}/MediaBox[0 0 595 842]/Resources<</Font<</F 3 0 R/B 4 0 R>>/XObject<</Scan 5 0 R/Stamp 6 0 R>>>>>>",
            pages.len()
        ),
        "<</Type/Font/Subtype/Type1/BaseFont/Courier/Encoding<</BaseEncoding/WinAnsiEncoding/Differences[1/fi]>>>>"
            .into(),
        "<</Type/Font/Subtype/Type1/BaseFont/Courier-Bold/Encoding/WinAnsiEncoding>>".into(),
        stream("/Type/XObject/Subtype/Image/Width 1/Height 1/ColorSpace/DeviceGray/BitsPerComponent 8", "x"),
        stream(
            "/Type/XObject/Subtype/Form/BBox[0 0 595 842]/Matrix[1 0 0 1 0 -500]",
            "BT /F 10 Tf 50 800 Td (Approved) Tj ET /Stamp Do",
        ),
        "<</Title(Microsoft Word - doc1)/CreationDate(D:20260312090000+01'00')>>".into(),
    ];
    for content in pages {
        objects.push(format!("<</Type/Page/Parent 2 0 R/Contents {} 0 R{page_entries}>>", objects.len() + 2));
        objects.push(stream("", content));
    }
    pdf_of(&objects, trailer_entries)
}

/// The first object is the catalog, and the seventh holds the title.
pub fn pdf_of(objects: &[String], trailer_entries: &str) -> Vec<u8> {
    let (mut file, mut table) = ("%PDF-1.4\n".to_owned(), "0000000000 65535 f \n".to_owned());
    for (index, object) in objects.iter().enumerate() {
        table += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{} 0 obj\n{object}\nendobj\n", index + 1);
    }
    let (count, start) = (objects.len() + 1, file.len());
    let trailer = format!("<</Size {count}/Root 1 0 R/Info 7 0 R{trailer_entries}>>");
    format!("{file}xref\n0 {count}\n{table}trailer\n{trailer}\nstartxref\n{start}\n%%EOF\n").into_bytes()
}
