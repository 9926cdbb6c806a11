use crate::samples::{open_document, zip};
use crate::{markdown, problem};

#[test]
fn a_text_keeps_headings_numbers_and_notes_but_not_deletions() {
    let styles = r#"<text:list-style style:name="L"><text:list-level-style-number text:level="1" style:num-format="1" style:num-suffix="."/></text:list-style>"#;
    let body = r#"<text:tracked-changes><text:deletion><text:p>Gone</text:p></text:deletion></text:tracked-changes>
        <text:h text:outline-level="2">Suite</text:h>
        <text:p>Un<text:s/><text:span>mo</text:span>t<text:note><text:note-citation>1</text:note-citation><text:note-body><text:p>Bas</text:p></text:note-body></text:note></text:p>
        <text:list text:style-name="L"><text:list-item><text:p>a</text:p><text:list><text:list-item><text:p>b</text:p></text:list-item></text:list></text:list-item>
        <text:list-item><text:p>c</text:p></text:list-item></text:list>"#;
    assert_eq!(
        markdown("odt", open_document("text", styles, body)),
        "## Suite\n\nUn mot[1]\n\n[1] Bas\n\n1. a\n    - b\n2. c\n"
    );
}

#[test]
fn a_presentation_has_titled_slides_and_notes() {
    let frame = |class, text| {
        format!(
            r#"<draw:frame presentation:class="{class}"><draw:text-box><text:p>{text}</text:p></draw:text-box></draw:frame>"#
        )
    };
    let (outline, title, notes) = (frame("outline", "Point"), frame("title", "Plan"), frame("notes", "Sourire"));
    let body = format!("<draw:page>{outline}{title}<presentation:notes>{notes}</presentation:notes></draw:page>");
    assert_eq!(
        markdown("odp", open_document("presentation", "", &body)),
        "# Slide 1: Plan\n\nPoint\n\n## Notes\n\nSourire\n"
    );
}

#[test]
fn a_sheet_has_iso_dates_and_repeated_rows_do_not_swell() {
    let body = r#"<table:table table:name="Suivi">
        <table:table-row><table:table-cell table:number-columns-repeated="2"><text:p>x</text:p></table:table-cell></table:table-row>
        <table:table-row table:number-rows-repeated="1000000"><table:table-cell table:number-columns-repeated="16384"/></table:table-row>
        <table:table-row table:number-rows-repeated="1000000"><table:table-cell/>
        <table:table-cell office:date-value="2026-03-01T00:00:00"><text:p>01/03/26</text:p></table:table-cell></table:table-row></table:table>"#;
    let expected = "# Sheet: Suivi\n\n| x | x |\n| --- | --- |\n".to_owned() + &"| | 2026-03-01 |\n".repeat(64);
    assert_eq!(markdown("ods", open_document("spreadsheet", "", body)), expected);
}

#[test]
fn a_password_is_reported() {
    let locked = zip(&[("META-INF/manifest.xml", "<manifest><manifest:encryption-data/></manifest>")]);
    assert!(problem("odt", locked).contains("password-protected"));
}
