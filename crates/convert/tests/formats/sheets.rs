use encoding_rs::WINDOWS_1252;

use crate::samples::{RELATIONSHIPS, links, xlsx, zip};
use crate::{convert, markdown};

fn text_cell(place: &str, text: &str) -> String {
    format!(r#"<c r="{place}" t="inlineStr"><is><t>{text}</t></is></c>"#)
}

#[test]
fn cells_read_as_dates_percentages_and_rounded_numbers() {
    let values = [
        ("A", 1, "46082"),
        ("B", 2, "46082.395833333336"),
        ("C", 3, "0.07"),
        ("D", 4, "1.5"),
        ("E", 0, "0.30000000000000004"),
        ("F", 5, "12.5"),
        ("G", 2, "46082.99999999999"),
    ];
    let cells = values.map(|(column, style, value)| format!(r#"<c r="{column}1" s="{style}"><v>{value}</v></c>"#));
    let sheet = markdown("xlsx", xlsx(&format!(r#"<row r="1">{}</row>"#, cells.concat())));
    assert_eq!(
        sheet.lines().nth(2).unwrap(),
        "| 2026-03-01 | 2026-03-01 09:30 | 7.00% | 36:00 | 0.3 | 12.5 | 2026-03-02 |"
    );
}

#[test]
fn a_cell_in_the_far_corner_does_not_swell_the_sheet() {
    let (top, corner) = (text_cell("A1", "a") + &text_cell("B1", "b"), text_cell("XFD1048576", "far"));
    let rows = format!(r#"<row r="1">{top}</row><row r="1048576">{corner}</row>"#);
    assert_eq!(markdown("xlsx", xlsx(&rows)), "# Sheet: Budget\n\n| a | b | |\n| --- | --- | --- |\n| | | far |\n");
}

#[test]
fn csv_reads_the_same_however_it_was_saved() {
    let expected = "| Nom | Prix, HT |\n| --- | --- |\n| Cœur | 12,50 € |\n| Été | 3,00 € |\n";
    let french = "Nom;Prix, HT\r\nCœur;12,50 €\r\n;\r\nÉté;3,00 €\r\n";
    let utf16 = format!("\u{feff}{}", french.replace(';', "\t")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let saved: [Vec<u8>; 5] = [
        "Nom,\"Prix, HT\"\nCœur,\"12,50 €\"\nÉté,\"3,00 €\"".into(),
        WINDOWS_1252.encode(french).0.into(),
        format!("\u{feff}sep=;\r\n{french}").into(),
        french.replace("\r\n", "\r").into(),
        utf16,
    ];
    for bytes in saved {
        assert_eq!(markdown("csv", bytes), expected);
    }
}

#[test]
fn title_rows_stand_above_the_table_and_ragged_rows_lose_nothing() {
    assert_eq!(
        markdown("csv", "Ventes, mars 2026\n\nNom;Ville\nZoé\nLéa;Lyon;à rappeler\n"),
        "Ventes, mars 2026\n\n| Nom | Ville | |\n| --- | --- | --- |\n| Zoé | | |\n| Léa | Lyon | à rappeler |\n"
    );
}

#[test]
fn exports_named_xls_are_read_for_what_they_are() {
    for export in ["<table><tr><td>a<td>b</table>", "a\tb\n"] {
        assert_eq!(markdown("xls", export), "| a | b |\n| --- | --- |\n");
    }
}

#[test]
fn a_damaged_sheet_is_named_and_costs_no_other() {
    let sheets = r#"<sheet name="Bad" sheetId="1" r:id="worksheets/a.xml"/><sheet name="Good" sheetId="2" r:id="worksheets/b.xml"/>"#;
    let good = format!(r#"<worksheet><sheetData><row r="1">{}</row></sheetData></worksheet>"#, text_cell("A1", "kept"));
    let workbook = zip(&[
        ("_rels/.rels", &links(&[("officeDocument", "xl/workbook.xml")])),
        ("xl/workbook.xml", &format!(r#"<workbook xmlns:r="{RELATIONSHIPS}"><sheets>{sheets}</sheets></workbook>"#)),
        ("xl/_rels/workbook.xml.rels", &links(&[("worksheet", "worksheets/a.xml"), ("worksheet", "worksheets/b.xml")])),
        ("xl/worksheets/a.xml", "<worksheet><sheetData><row"),
        ("xl/worksheets/b.xml", &good),
    ]);
    let converted = convert("xlsx", workbook);
    assert_eq!(converted.markdown, "# Sheet: Good\n\n| kept |\n| --- |\n");
    assert!(converted.problem.unwrap().contains("sheet Bad"));
}
