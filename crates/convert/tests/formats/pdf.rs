use std::io::Read;

use flate2::Compression;
use flate2::read::ZlibEncoder;

use crate::samples::pdf;
use crate::{convert, markdown, problem};

const SCAN: &str = "q 595 0 0 842 0 0 cm /Scan Do Q";

/// Lines of 10-point text, 12 points apart.
fn lines(x: u32, y: u32, lines: &[&str]) -> String {
    let shown: String = lines.iter().map(|line| format!("({line}) Tj T* ")).collect();
    format!("BT /F 10 Tf 12 TL {x} {y} Td {shown} ET\n")
}

fn page(content: &str) -> String {
    markdown("pdf", pdf(&[content], "", "")).strip_prefix("# Page 1\n\n").unwrap().to_owned()
}

#[test]
fn pages_and_headings_are_named_and_a_placeholder_title_is_not() {
    let first = "BT /F 18 Tf 50 800 Td (Contract) Tj ET BT /B 10 Tf 50 770 Td (1. Scope) Tj ET ".to_owned()
        + &lines(50, 750, &["The supplier audits the platform."]);
    let converted = convert("pdf", pdf(&[&first, "", &lines(50, 800, &["# of seats: 12"])], "", ""));
    assert_eq!(
        converted.markdown,
        "# Page 1\n\n## Contract\n\n### 1. Scope\n\nThe supplier audits the platform.\n\n# Page 3\n\n\\# of seats: 12\n"
    );
    assert_eq!((converted.title, converted.problem), (None, None));
}

#[test]
fn ligatures_and_broken_words_become_ordinary_words_and_compounds_keep_their_hyphen() {
    let text =
        ["Le \\001chier est trans-", "mis hier par le sous-", "traitant pour Saint-", "Malo, bon de 2023-", "0379."];
    assert_eq!(
        page(&lines(50, 800, &text)),
        "Le fichier est transmis hier par le sous-traitant pour Saint-Malo, bon de 2023-0379.\n"
    );
}

#[test]
fn a_hyphen_drawn_on_its_own_still_joins_a_word() {
    let content = lines(50, 800, &["il faut sug"]) + &lines(116, 800, &["-"]) + &lines(50, 788, &["g\\351rer cela"]);
    assert_eq!(page(&content), "il faut suggérer cela\n");
}

#[test]
fn columns_are_read_in_turn_whatever_the_order_of_drawing() {
    let left =
        ["One of the two long columns starts", "here and it then goes on for a bit", "until it comes to its end."];
    let right = ["Next to it stands a second column,", "which is read only after the first", "one has come to an end."];
    let expected = format!("{}\n\n{}\n", left.join(" "), right.join(" "));
    assert_eq!(page(&(lines(50, 800, &left) + &lines(300, 800, &right))), expected);
    let across = (0..3).map(|row| {
        let y = 800 - 12 * row as u32;
        lines(50, y, &[left[row]]) + &lines(300, y, &[right[row]])
    });
    assert_eq!(page(&across.collect::<String>()), expected);
}

#[test]
fn a_table_keeps_its_rows_its_wrapped_cells_and_its_numbers_apart() {
    let cells: [(u32, u32, &[&str]); 9] = [
        (50, 800, &["Task"]),
        (200, 800, &["Days"]),
        (250, 800, &["Staff"]),
        (50, 780, &["Audit of the whole", "billing platform"]),
        (200, 780, &["1234567"]),
        (252, 780, &["12"]),
        (50, 748, &["Training"]),
        (200, 748, &["3"]),
        (250, 748, &["1"]),
    ];
    assert_eq!(
        page(&cells.map(|(x, y, text)| lines(x, y, text)).concat()),
        "| Task | Days | Staff |\n| --- | --- | --- |\n| Audit of the whole billing platform | 1234567 | 12 |\n| Training | 3 | 1 |\n"
    );
}

#[test]
fn turned_text_forms_comments_and_filled_fields_are_read() {
    let content = lines(50, 800, &["Order"]) + "/Stamp Do BT /F 10 Tf 0 1 -1 0 30 400 Tm [(Draft)-600(copy)] TJ ET";
    let annotations = "/Annots[<</Subtype/Text/Contents(Check the price)>><</Subtype/Widget/T(Name)/V(Zo\\351)>>]";
    assert_eq!(
        markdown("pdf", pdf(&[&content], annotations, "")),
        "# Page 1\n\nOrder\n\nApproved\n\nDraft copy\n\nComment: Check the price\n\nName: Zoé\n"
    );
}

#[test]
fn only_pages_without_text_are_marked_for_ocr() {
    let scanned = convert("pdf", pdf(&[SCAN], "", ""));
    assert_eq!((scanned.markdown.as_str(), scanned.scans.len(), scanned.problem), ("", 1, None));
    let mixed = convert("pdf", pdf(&[&lines(50, 800, &["Cover"]), "", SCAN], "", ""));
    assert_eq!((mixed.markdown.as_str(), mixed.scans.len()), ("# Page 1\n\nCover\n", 1));
    assert!(problem("pdf", pdf(&[""], "", "")).contains("blank"));
}

#[test]
fn a_password_is_reported() {
    let hash = "ab".repeat(32);
    let lock = format!("/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{hash}>/U<{hash}>>>");
    assert!(problem("pdf", pdf(&["secret"], "", &lock)).contains("password-protected"));
}

#[test]
fn a_file_that_lost_its_end_gives_its_text_and_says_so() {
    let whole = pdf(&[&lines(50, 800, &["Still here"])], "", "");
    let converted = convert("pdf", &whole[..whole.len() - 30]);
    assert_eq!(converted.markdown, "# Page 1\n\nStill here\n");
    assert!(converted.problem.unwrap().contains("ends too early"));
}

#[test]
fn a_damaged_page_is_named() {
    let sound = String::from_utf8(pdf(&[&lines(50, 800, &["Fine"]), "not deflated data at all"], "", "")).unwrap();
    let damaged = sound
        .replace("/Length 24>>\nstream\nnot deflated data at all", "/Filter/FlateDecode/Length 5>>\nstream\nnoise ");
    let converted = convert("pdf", damaged);
    assert_eq!(converted.markdown, "# Page 1\n\nFine\n");
    assert!(converted.problem.unwrap().contains("page 2 cannot be read"));
}

#[test]
fn a_page_that_lost_a_part_is_named() {
    let second = lines(50, 800, &["Long enough to outweigh the rest"]) + "BT /B 10 Tf 50 700 Td (Bold) Tj ET /Stamp Do";
    let sound = String::from_utf8(pdf(&[&lines(50, 800, &["Fine"]), &second], "", "")).unwrap();
    let losses = [
        ("/Contents 11 0 R", "/Contents 99 0 R"),
        ("/B 4 0 R", "/B 0 0 R"),
        ("/Stamp 6 0 R", "/Stamp 0 0 R"),
        ("/Encoding/WinAnsiEncoding>>", "/ToUnicode 99 0 R        >>"),
    ];
    for (whole, lost) in losses {
        let converted = convert("pdf", sound.replace(whole, lost));
        assert!(converted.markdown.starts_with("# Page 1\n\nFine\n"));
        assert!(converted.problem.unwrap_or_default().contains("page 2 cannot be read"), "{lost}");
    }
}

#[test]
fn a_stream_may_lack_its_checksum_but_not_its_end() {
    let content = lines(50, 800, &["Deflated"]);
    let mut deflated = Vec::new();
    ZlibEncoder::new(content.as_bytes(), Compression::none()).read_to_end(&mut deflated).unwrap();
    let cut = |missing: usize| {
        let (blank, data) = (" ".repeat(99), &deflated[..deflated.len() - missing]);
        let sound = String::from_utf8(pdf(&[&lines(50, 800, &["Fine"]), &blank], "", "")).unwrap();
        let (before, after) = sound.split_once(&format!("/Length 99>>\nstream\n{blank}")).unwrap();
        let header = format!("/Filter/FlateDecode/Length {}>>\nstream\n", data.len());
        convert("pdf", [before.as_bytes(), header.as_bytes(), data, after.as_bytes()].concat())
    };
    assert!(cut(4).markdown.ends_with("Deflated\n") && cut(4).problem.is_none());
    assert!(cut(30).problem.unwrap().contains("page 2 cannot be read"));
}

#[test]
fn right_to_left_text_is_in_the_order_of_reading() {
    let glyph = |(column, text): (usize, &str)| {
        let code: String = text.encode_utf16().map(|unit| format!("{unit:04X}")).collect();
        format!("BT /F 10 Tf {} 800 Td /Span<</ActualText<FEFF{code}>>>BDC (x) Tj EMC ET\n", 50 + 6 * column)
    };
    let seen = ["A", "B", " ", "1", "2", " ", "م", "لا", "س"];
    assert_eq!(page(&seen.into_iter().enumerate().map(glyph).collect::<String>()), "سلام AB 12\n");
    let drawn_leftwards = ["ם", "ו", "ל", "ש"].into_iter().enumerate().rev();
    assert_eq!(page(&drawn_leftwards.map(glyph).collect::<String>()), "שלום\n");
}

#[test]
fn no_layout_loses_or_repeats_a_word() {
    let mut random = fastrand::Rng::with_seed(7);
    let mut count = 0;
    let mut scatter = |_| {
        let (mut content, mut x, mut y) = (String::new(), 50, 800);
        for _ in 0..random.usize(1..80) {
            let words: Vec<String> = (count..count + random.usize(1..7)).map(|word| format!("w{word}w")).collect();
            count += words.len();
            let (text, size) = (words.join(" "), [7, 10, 10, 10, 16][random.usize(..5)]);
            content += &format!("BT /F {size} Tf {x} {y} Td ({text}) Tj ET\n");
            (x, y) = match random.u8(..3) {
                0 => (x + text.len() * size * 6 / 10 + random.usize(..40), y),
                1 => (x, y - 12),
                _ => (50 * random.usize(..10), 12 * random.i32(0..66)),
            };
        }
        content
    };
    let pages: Vec<String> = (0..100).map(&mut scatter).collect();
    let text = markdown("pdf", pdf(&pages.iter().map(String::as_str).collect::<Vec<_>>(), "", ""));
    let mut found: Vec<usize> = text.split('w').skip(1).step_by(2).map(|word| word.parse().unwrap()).collect();
    found.sort_unstable();
    assert!(found.into_iter().eq(0..count));
}
