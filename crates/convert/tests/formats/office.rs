use crate::samples::{COMPOUND_FILE, docx, pptx};
use crate::{convert, markdown, problem};

fn paragraph(properties: &str, text: &str) -> String {
    format!("<w:p><w:pPr>{properties}</w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>")
}

fn shape(placeholder: &str, text: &str) -> String {
    let role = format!("<p:nvSpPr><p:nvPr><p:ph {placeholder}/></p:nvPr></p:nvSpPr>");
    format!("<p:sp>{role}<p:txBody><a:p><a:r><a:t>{text}</a:t></a:r></a:p></p:txBody></p:sp>")
}

#[test]
fn french_word_styles_give_headings_and_clauses_get_their_numbers() {
    let styles = r#"<w:styles><w:style w:styleId="Titre"><w:name w:val="Title"/></w:style>
        <w:style w:styleId="Titre2"><w:name w:val="heading 2"/><w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr></w:style></w:styles>"#;
    let numbering = r#"<w:numbering><w:abstractNum w:abstractNumId="0">
        <w:lvl w:ilvl="0"><w:numFmt w:val="upperRoman"/><w:lvlText w:val="Article %1"/></w:lvl>
        <w:lvl w:ilvl="1"><w:numFmt w:val="lowerLetter"/><w:lvlText w:val="%1.%2)"/></w:lvl>
        </w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num></w:numbering>"#;
    let (article, clause) =
        (r#"<w:pStyle w:val="Titre2"/>"#, r#"<w:numPr><w:ilvl w:val="1"/><w:numId w:val="1"/></w:numPr>"#);
    let body = [
        (r#"<w:pStyle w:val="Titre"/>"#, "Contrat"),
        (article, "Objet"),
        (clause, "Audit"),
        (clause, "R&amp;D"),
        (article, "Prix"),
        (clause, "Forfait"),
    ];
    let body = body.map(|(properties, text)| paragraph(properties, text)).concat();
    let converted = convert("docx", docx(&body, &[("styles", styles), ("numbering", numbering)]));
    assert_eq!(converted.title.unwrap(), "Contrat");
    assert_eq!(
        converted.markdown,
        "# Contrat\n\n## Article I Objet\n\n- I.a) Audit\n- I.b) R&D\n\n## Article II Prix\n\n- II.a) Forfait\n"
    );
}

#[test]
fn word_keeps_notes_text_boxes_and_insertions_but_not_deletions() {
    let text_box = format!("<w:txbxContent>{}</w:txbxContent>", paragraph("", "Boxed"));
    let body = format!(
        r#"<w:p><w:r><w:t>Pay in </w:t></w:r><w:del><w:r><w:delText>60</w:delText></w:r></w:del><w:ins><w:r><w:t>30</w:t></w:r></w:ins>
        <w:r><w:instrText>PAGEREF x</w:instrText><w:t> da</w:t></w:r><w:r><w:t>ys</w:t><w:footnoteReference w:id="2"/>
        <mc:AlternateContent><mc:Choice>{text_box}</mc:Choice><mc:Fallback>{text_box}</mc:Fallback></mc:AlternateContent></w:r></w:p>"#
    );
    let notes = format!(r#"<w:footnotes><w:footnote w:id="2">{}</w:footnote></w:footnotes>"#, paragraph("", "Net."));
    let footer = format!("<w:ftr>{}</w:ftr>", paragraph("", "Ref ACME-7"));
    assert_eq!(
        markdown("docx", docx(&body, &[("footnotes", &notes), ("footer", &footer)])),
        "Pay in 30 days[1]\n\n[1] Net.\n\nBoxed\n\nRef ACME-7\n"
    );
}

#[test]
fn merged_cells_keep_later_cells_in_their_column() {
    let cell =
        |span, text| format!(r#"<w:tc><w:tcPr><w:gridSpan w:val="{span}"/></w:tcPr>{}</w:tc>"#, paragraph("", text));
    let rows = [cell(1, "a|b") + &cell(1, "c") + &cell(1, "d"), cell(2, "Total") + &cell(1, "9")];
    let body = format!("<w:tbl><w:tr>{}</w:tr></w:tbl>", rows.join("</w:tr><w:tr>"));
    assert_eq!(markdown("docx", docx(&body, &[])), "| a\\|b | c | d |\n| --- | --- | --- |\n| Total | | 9 |\n");
}

#[test]
fn only_text_that_would_become_structure_is_escaped() {
    let typed =
        ["---", "# one", "```", "- # two", "&lt;!-- open", "[a]: b", "snake_case C# a/b *x* \u{fb01}n co\u{ad}op"];
    assert_eq!(
        markdown("docx", docx(&typed.map(|text| paragraph("", text)).concat(), &[])),
        "\\---\n\n\\# one\n\n\\```\n\n- \\# two\n\n\\<!-- open\n\n\\[a]: b\n\nsnake_case C# a/b *x* fin coop\n"
    );
}

#[test]
fn damage_beside_the_body_is_reported_and_costs_no_text() {
    let body = paragraph("", "Kept") + r#"<w:p><c:chart r:id="chart"/></w:p>"#;
    let mut lost_header = docx(&body, &[("footnotes", "<w:footnotes/>")]);
    let last_entry = lost_header.windows(4).rposition(|window| window == b"PK\x03\x04").unwrap();
    lost_header[last_entry] = 0;
    let broken = ["styles", "chart", "header"].map(|kind| docx(&body, &[(kind, "<open>")]));
    for file in broken.into_iter().chain([lost_header]) {
        let converted = convert("docx", file);
        assert_eq!(converted.markdown, "Kept\n");
        assert!(converted.problem.unwrap().contains("partly corrupt"));
    }
    let converted = convert("pptx", pptx([&shape(r#"type="title""#, "Kept"), ""], "<open>"));
    assert_eq!(converted.markdown, "# Slide 1: Kept\n\n# Slide 2\n");
    assert!(converted.problem.unwrap().contains("partly corrupt"));
}

#[test]
fn word_keeps_emoji_and_says_when_text_is_still_to_be_merged() {
    let emoji = r#"<mc:Choice><w16se:symEx w16se:char="2705"/></mc:Choice><mc:Fallback><w:t>✅</w:t></mc:Fallback>"#;
    assert_eq!(markdown("docx", docx(&format!("<w:p><w:r>{emoji}</w:r></w:p>"), &[])), "✅\n");
    let generated = docx(r#"<w:altChunk r:id="aFChunk"/>"#, &[("aFChunk", "<p>Text</p>")]);
    assert!(problem("docx", generated).contains("open it in Word"));
}

#[test]
fn slides_come_in_the_order_shown_with_their_titles_and_notes() {
    let first = shape(r#"idx="1""#, "Point") + &shape(r#"type="title""#, "Plan") + &shape(r#"type="sldNum""#, "1");
    let deck = pptx([&first, &shape(r#"type="subTitle""#, "Merci")], &shape(r#"type="body""#, "Speak slowly"));
    assert_eq!(
        markdown("pptx", deck),
        "# Slide 1: Plan\n\n- Point\n\n## Notes\n\nSpeak slowly\n\n# Slide 2\n\nMerci\n"
    );
}

#[test]
fn old_and_locked_office_files_say_why_they_have_no_text() {
    assert!(problem("doc", COMPOUND_FILE).contains("save the file as .docx"));
    assert!(problem("ppt", COMPOUND_FILE).contains("save the file as .pptx"));
    let mut locked = COMPOUND_FILE.to_vec();
    locked.extend("EncryptedPackage".encode_utf16().flat_map(u16::to_le_bytes));
    for extension in ["docx", "pptx", "xlsx"] {
        assert!(problem(extension, &locked).contains("password-protected"));
    }
}

#[test]
fn a_new_file_under_an_old_name_is_read() {
    assert_eq!(markdown("doc", docx(&paragraph("", "Renamed"), &[])), "Renamed\n");
}
