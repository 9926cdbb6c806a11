//! Formatting that changes what a document says.

use crate::samples::{docx, open_document, pdf, pdf_of, pptx, stream, styled_xlsx, zip};
use crate::{convert, markdown};

fn word(runs: &[(&str, &str)]) -> String {
    let run = |(properties, text): &(&str, &str)| format!("<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>");
    word_paragraph(&runs.iter().map(run).collect::<String>())
}

fn word_paragraph(content: &str) -> String {
    markdown("docx", docx(&format!("<w:p>{content}</w:p>"), &[]))
}

fn slide(paragraph: &str) -> String {
    let deck = markdown("pptx", pptx([&format!("<p:sp><p:txBody><a:p>{paragraph}</a:p></p:txBody></p:sp>"), ""], ""));
    deck.lines().nth(2).unwrap().to_owned() + "\n"
}

fn writer(properties: &str, paragraph: &str) -> String {
    let style = format!(r#"<style:style style:name="T"><style:text-properties {properties}/></style:style>"#);
    markdown("odt", open_document("text", &style, &format!("<text:p>{paragraph}</text:p>")))
}

fn page(content: &str, entries: &str) -> String {
    markdown("pdf", pdf(&[content], entries, "")).strip_prefix("# Page 1\n\n").unwrap().to_owned()
}

/// The one row of a sheet, from each cell's attributes and value.
fn row(cells: &[(&str, &str)], styles: &str, strings: &str) -> String {
    let cells =
        ('A'..).zip(cells).map(|(column, (kind, value))| format!(r#"<c r="{column}1" {kind}><v>{value}</v></c>"#));
    let sheet = styled_xlsx(&format!(r#"<row r="1">{}</row>"#, cells.collect::<String>()), styles, strings);
    markdown("xlsx", sheet).lines().nth(2).unwrap().to_owned()
}

#[test]
fn a_struck_price_stays_struck_in_every_format() {
    let prices = "BT /F 10 Tf 50 800 Td (30 45) Tj ET ";
    let read = [
        word(&[("<w:strike/>", "3"), ("<w:dstrike/>", "0"), (r#"<w:strike w:val="0"/>"#, "45")]),
        slide(r#"<a:r><a:rPr strike="sngStrike"/><a:t>30 </a:t></a:r><a:r><a:t>45</a:t></a:r>"#),
        writer(r#"style:text-line-through-style="solid""#, r#"<text:span text:style-name="T">30</text:span>45"#),
        markdown("html", "<del>30</del><ins>45</ins>"),
        markdown("html", "<style>.c1{text-decoration:line-through}</style><span class='c0 c1'><b>3</b>0</span> 45"),
        page(&format!("{prices} 50 802.5 12 0.5 re f"), ""),
        page(&format!("{prices} q 1 0 0 1 50 803 cm 0 0 m 12 0 l S Q"), ""),
        page(prices, "/Annots[<</Subtype/StrikeOut/QuadPoints[50 808 62 808 50 798 62 798]>>]"),
    ];
    assert_eq!(read, ["~~30~~ 45\n"; 8]);
    // An underline, and the grid of a chart.
    assert_eq!(page(&format!("{prices} 50 799 m 62 799 l S 10 803 m 500 803 l S"), ""), "30 45\n");

    let styles = r#"<fonts><font></font><font><strike/></font></fonts>
        <cellXfs><xf fontId="0"></xf><xf fontId="1" applyFont="1"></xf></cellXfs>"#;
    let strings = "<si><r><rPr><strike/></rPr><t>30</t></r><r><t>45</t></r></si>";
    assert_eq!(row(&[(r#"s="1""#, "30"), (r#"t="s""#, "0")], styles, strings), "| ~~30~~ | ~~30~~ 45 |");
}

#[test]
fn an_exponent_stays_apart_and_an_ordinal_stays_whole() {
    let raised = r#"<w:vertAlign w:val="superscript"/>"#;
    let read = [
        word(&[("", "10"), (raised, "6")]),
        slide(r#"<a:r><a:t>10</a:t></a:r><a:r><a:rPr baseline="30000"/><a:t>6</a:t></a:r>"#),
        writer(r#"style:text-position="super 58%""#, r#"10<text:span text:style-name="T">6</text:span>"#),
        markdown("html", "10<sup>6</sup>"),
        page("BT /F 10 Tf 50 800 Td (10) Tj /F 6 Tf 4 Ts (6) Tj ET", ""),
    ];
    assert_eq!(read, ["10^6\n"; 5]);
    let mixed = "1<sup>er</sup> CO<sub>2</sub> 10<sup>-3</sup> 2<sup>n+1</sup> 11<sub>2</sub> X<sup>®</sup>";
    assert_eq!(markdown("html", mixed), "1er CO2 10^-3 2^(n+1) 11_2 X®\n");
}

#[test]
fn an_equation_reads_as_it_would_be_typed() {
    let run = |text| format!("<m:r><m:t>{text}</m:t></m:r>");
    let half = format!("<m:f><m:num>{}</m:num><m:den>{}</m:den></m:f>", run("1"), run("2"));
    let office = format!(
        "<m:oMath>{half}{}<m:sSup><m:e>{}</m:e><m:sup>{}</m:sup></m:sSup></m:oMath>",
        run("+"),
        run("x"),
        run("3")
    );
    let mathml = "<math><semantics><mrow><mfrac><mn>1</mn> <mn>2</mn></mfrac><mo>+</mo><msup><mi>x</mi><mn>3</mn></msup>\
        </mrow><annotation>1 over 2</annotation></semantics></math>";
    let frame = r#"<text:p><draw:frame><draw:object xlink:href="./Object 1"/></draw:frame></text:p>"#;
    let content = format!("<document><office:body><office:text>{frame}</office:text></office:body></document>");
    let writer = markdown("odt", zip(&[("content.xml", &content), ("Object 1/content.xml", mathml)]));
    assert_eq!([word_paragraph(&office), slide(&office), markdown("html", mathml), writer], ["1/2+x^3\n"; 4]);
    assert_eq!(word_paragraph(&format!("<m:oMath>{}{half}</m:oMath>", run("1"))), "1 1/2\n");
}

#[test]
fn boxes_show_whether_they_are_ticked_and_lists_what_was_chosen() {
    let field = |state: &str, label| {
        format!("<w:r><w:fldChar><w:ffData>{state}</w:ffData></w:fldChar><w:t>{label}</w:t></w:r>")
    };
    let list = r#"<w:ddList><w:result w:val="1"/><w:listEntry w:val="Paris"/><w:listEntry w:val="Lyon"/></w:ddList>"#;
    let fields = field(r#"<w:checkBox><w:default w:val="0"/><w:checked/></w:checkBox>"#, "Oui")
        + &field(r#"<w:checkBox><w:default w:val="0"/></w:checkBox>"#, "Non ")
        + &field(list, "");
    let wingdings = r#"<w:r><w:sym w:font="Wingdings" w:char="F0FE"/><w:t> Oui </w:t></w:r>
        <w:r><w:rPr><w:rFonts w:ascii="Wingdings"/></w:rPr><w:t>o</w:t></w:r><w:r><w:t> Non Lyon</w:t></w:r>"#;
    let web = "<input type=radio checked>Oui<label><input type=checkbox>Non</label>\
        <select><option>Paris<option selected>Lyon</select><input type=hidden value=secret>";
    let controls = r#"<office:forms><form:form><form:checkbox form:id="a" form:label="Oui" form:current-state="checked"/>
        <form:radio form:id="b" form:label="Non"/><form:listbox form:id="c"><form:option form:label="Paris"/>
        <form:option form:label="Lyon" form:current-selected="true"/></form:listbox></form:form></office:forms>
        <text:p><draw:control draw:control="a"/><draw:control draw:control="b"/><draw:control draw:control="c"/></text:p>"#;
    let read = [
        word_paragraph(&fields),
        word_paragraph(wingdings),
        markdown("html", web),
        markdown("odt", open_document("text", "", controls)),
    ];
    assert_eq!(read, ["☒ Oui ☐ Non Lyon\n"; 4]);
    assert_eq!(markdown("html", "\u{f0fe} Oui \u{f0a8} Non"), "☒ Oui ☐ Non\n");

    let group = "/Parent<</FT/Btn/T(accord)/V/oui>>";
    let widgets = format!(
        "/Annots[<</Subtype/Widget{group}/AS/oui/Rect[50 798 60 808]>><</Subtype/Widget{group}/AS/Off/Rect[100 798 110 808]>>\
         <</Subtype/Widget/FT/Ch/T(Ville)/V(69)/Opt[[(75)(Paris)][(69)(Lyon)]]>>\
         <</Subtype/Widget/FT/Btn/T(Lu)/V/Yes/Rect[50 98 60 108]>>]"
    );
    let labels = "BT /F 10 Tf 64 800 Td (Oui) Tj 50 0 Td (Non) Tj ET";
    assert_eq!(page(labels, &widgets), "☒ Oui ☐ Non\n\nVille: Lyon\n\n☒ Lu\n");
}

#[test]
fn cells_read_as_excel_shows_them() {
    let codes = ["00000", "&quot;FA-&quot;0000", r"0#\ ##\ ##\ ##\ ##", r"#,##0.00\ [$€-40C]", "0.0&quot; j&quot;;(0)"];
    let declared = (164..).zip(codes).map(|(id, code)| format!(r#"<numFmt numFmtId="{id}" formatCode="{code}"/>"#));
    let used = (164..169).map(|id| format!(r#"<xf numFmtId="{id}"></xf>"#));
    let styles =
        format!("<numFmts>{}</numFmts><cellXfs>{}</cellXfs>", declared.collect::<String>(), used.collect::<String>());
    let cells = [
        (r#"s="0""#, "1000"),
        (r#"s="1""#, "42"),
        (r#"s="2""#, "199001234"),
        (r#"s="3""#, "1234.5"),
        (r#"s="4""#, "-3"),
    ];
    assert_eq!(row(&cells, &styles, ""), "| 01000 | FA-0042 | 01 99 00 12 34 | 1,234.50 € | (3) |");
}

#[test]
fn an_old_workbook_has_its_formats_too() {
    let record = |kind: u16, body: &[u8]| [&kind.to_le_bytes(), &(body.len() as u16).to_le_bytes()[..], body].concat();
    let beginning = |kind: u8| record(0x0809, &[&[0, 6, kind, 0][..], &[0; 12]].concat());
    let style = |font: u8, format: u8| record(0x00E0, &[&[font, 0, format, 0][..], &[0; 16]].concat());
    let cell = |column: u8, value: f64| {
        record(0x0203, &[&[2, 0, column + 1, 0, column, 0][..], &value.to_le_bytes()].concat())
    };
    let globals = |sheet_start: u32| {
        let fonts = [0, 8].map(|flags| record(0x0031, &[&[200, 0, flags, 0][..], &[0; 12]].concat())).concat();
        let sheet = record(0x0085, &[&sheet_start.to_le_bytes()[..], b"\0\0\x01\0A"].concat());
        let format = record(0x041E, b"\xA4\0\x05\0\x0000000");
        [beginning(5), fonts, format, style(0, 164), style(1, 9), sheet, record(0x000A, &[])].concat()
    };
    let stream =
        [globals(globals(0).len() as u32), beginning(0x10), cell(0, 1000.0), cell(1, 0.07), record(0x000A, &[])];
    let mut file = cfb::CompoundFile::create(std::io::Cursor::new(Vec::new())).unwrap();
    std::io::Write::write_all(&mut file.create_stream("Workbook").unwrap(), &stream.concat()).unwrap();
    assert_eq!(markdown("xls", file.into_inner().into_inner()).lines().nth(2).unwrap(), "| 01000 | ~~7%~~ |");
}

#[test]
fn a_font_with_an_embedded_cmap_is_read() {
    let spaces = "2 begincodespacerange <00> <7F> <8000> <FFFF> endcodespacerange";
    let objects = [
        "<</Type/Catalog/Pages 2 0 R>>".into(),
        "<</Type/Pages/Kids[3 0 R]/Count 1/MediaBox[0 0 595 842]>>".into(),
        "<</Type/Page/Parent 2 0 R/Contents 4 0 R/Resources<</Font<</F 5 0 R>>>>>>".into(),
        stream("", "BT /F 10 Tf 50 800 Td <8001018001> Tj ET"),
        "<</Type/Font/Subtype/Type0/BaseFont/X/Encoding 6 0 R/ToUnicode 8 0 R/DescendantFonts[9 0 R]>>".into(),
        stream("/Type/CMap/CMapName/Own", &format!("{spaces} 2 begincidchar <01> 5 <8001> 6 endcidchar")),
        "<</Title(\\(anonymous\\))>>".into(),
        stream("", &format!("{spaces}\n2 beginbfchar\n<01> <0074>\n<8001> <00E9>\nendbfchar")),
        "<</Type/Font/Subtype/CIDFontType2/BaseFont/X/DW 500/CIDSystemInfo<</Registry(Adobe)/Ordering(Identity)/Supplement 0>>>>".into(),
    ];
    let converted = convert("pdf", pdf_of(&objects, ""));
    assert_eq!((converted.markdown.as_str(), converted.title, converted.problem), ("# Page 1\n\nété\n", None, None));
}

#[test]
fn numbers_set_to_the_right_stand_under_heads_set_to_the_left() {
    let rows =
        [["Item", "Qty", "Unit price", "Total"], ["Audit", "2", "950,00", "1 900,00"], ["Fees", "", "", "35,00"]];
    let mut content = String::new();
    for (number, row) in rows.iter().enumerate() {
        for (text, (left, right)) in row.iter().zip([(50, 0), (250, 325), (330, 400), (402, 540)]) {
            let x = if number == 0 || right == 0 { left } else { right - 6 * text.len() };
            content += &format!("BT /F 10 Tf {x} {} Td ({text}) Tj ET\n", 800 - 18 * number);
        }
    }
    assert_eq!(
        page(&content, ""),
        "| Item | Qty | Unit price | Total |\n| --- | --- | --- | --- |\n| Audit | 2 | 950,00 | 1 900,00 |\n| Fees | | | 35,00 |\n"
    );
}

#[test]
fn a_line_break_in_a_title_is_a_space() {
    let content = "<document><office:body><office:text/></office:body></document>";
    for line_break in ["\n", "&#10;", "<text:line-break/>"] {
        let meta = format!("<meta><dc:title>Rapport{line_break}annuel</dc:title></meta>");
        assert_eq!(
            convert("odt", zip(&[("content.xml", content), ("meta.xml", &meta)])).title.unwrap(),
            "Rapport annuel"
        );
    }
}
