//! Transcripts, calendars, canvases, notebooks, Rich Text and plain-text markups.

use crate::{convert, markdown, problem};

#[test]
fn a_transcript_has_its_speakers_and_times() {
    let expected = "00:00:01 Zoé Martin: R&D coûte 45 euros.\n\n01:02:03 Bo: 2 < 3\n";
    let teams = "WEBVTT\n\nNOTE made by\na program\n\nid/1-0\n00:01.000 --> 00:02.000 align:start\n<v Zoé Martin>R&amp;D\ncoûte</v>\n\n\
        00:02.000 --> 00:03.000\n<v.loud Zoé Martin><i>45</i> euros.\n\n01:02:03.000 --> 01:02:04.000\n<v Bo>2 &lt; 3\n";
    let zoom = "1\r\n00:00:01,000 --> 00:00:02,000\r\nZoé Martin: R&D coûte\r\n45 euros.\r\n2\r\n01:02:03,000 --> 01:02:04,000\r\n{\\an8}Bo: 2 < 3\r\n";
    assert_eq!([markdown("vtt", teams), markdown("srt", zoom)], [expected; 2]);
}

#[test]
fn each_event_is_a_dated_section() {
    let calendar = b"BEGIN:VCALENDAR\r\nBEGIN:VEVENT\r\nSUMMARY:Comit\xc3\r\n \xa9\\, bilan\r\nDTSTART;TZID=Europe/Paris:20260312T093000\r\n\
        ATTENDEE;CN=\"Martin: Zo\xc3\xa9\";PARTSTAT=DECLINED:mailto:z@example.org\r\nSTATUS:CANCELLED\r\nDESCRIPTION:Un\\ndeux\r\n\
        BEGIN:VALARM\r\nDESCRIPTION:Rappel\r\nEND:VALARM\r\nEND:VEVENT\r\n\
        BEGIN:VEVENT\r\nDTSTART;VALUE=DATE:20260401\r\nDTEND;VALUE=DATE:20260403\r\nSUMMARY:Salon\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n";
    assert_eq!(
        markdown("ics", calendar),
        "## 2026-03-12: Comité, bilan\n\nStart: 2026-03-12 09:30 Europe/Paris\nAttendee: Martin: Zoé <z@example.org> (declined)\n\
         Status: cancelled\n\nUn\ndeux\n\n## 2026-04-01: Salon\n\nStart: 2026-04-01\nLast day: 2026-04-02\n"
    );
    assert!(problem("ics", &calendar[..calendar.len() - 30]).contains("ends too early"));
}

#[test]
fn a_canvas_has_its_groups_cards_and_arrows() {
    let canvas = r##"{"nodes":[{"id":"a","type":"text","text":"# Idée\n**forte**","x":10,"y":10},
        {"id":"g","type":"group","label":"Plan","x":0,"y":0,"width":99,"height":99},{"id":"b","type":"file","file":"b.md","x":500,"y":0}],
        "edges":[{"fromNode":"a","toNode":"b","label":"mène à"}]}"##;
    assert_eq!(
        markdown("canvas", canvas),
        "[[b.md]]\n\n## Plan\n\n### Idée\n\n**forte**\n\n## Arrows\n\n- Idée → b.md: mène à\n"
    );
}

#[test]
fn a_notebook_has_its_text_code_and_output_but_no_pictures() {
    let notebook = r##"{"cells":[{"cell_type":"markdown","source":["# Ventes\n","Mars."]},{"cell_type":"code","source":"# total\n2+2",
        "outputs":[{"data":{"text/plain":["4"],"image/png":"AAAA"}}]}]}"##;
    assert_eq!(markdown("ipynb", notebook), "# Ventes\n\nMars.\n\n```\n# total\n2+2\n```\n\n```\n4\n```\n");
}

#[test]
fn a_cell_may_end_on_a_heading() {
    for source in ["# Ventes", "# Ventes\n", "# Ventes\r", "# Ventes ", "Ventes\n==="] {
        let notebook = format!(r#"{{"cells":[{{"cell_type":"markdown","source":{source:?}}}]}}"#);
        assert_eq!(markdown("ipynb", &notebook), "# Ventes\n", "{source:?}");
    }
}

#[test]
fn markups_keep_their_headings_and_their_code() {
    let expected = "# Plan\n\n## Été\n\nTexte::\n\n```\n  * = x\n```\n\n### Suite\n";
    let sources = [
        ("org", "#+TITLE: Plan\n* Été\nTexte::\n#+begin_src sh\n  * = x\n#+end_src\n** Suite\n"),
        ("rst", "====\nPlan\n====\n\nÉté\n===\nTexte::\n\n  * = x\n\nSuite\n~~~~~\n"),
        ("adoc", "= Plan\n\n== Été\nTexte::\n----\n  * = x\n----\n=== Suite\n"),
    ];
    for (extension, source) in sources {
        assert_eq!(markdown(extension, source), expected, "{extension}");
    }
    assert_eq!(markdown("org", "| a | b |\n|---+---|\n| 1 | 2 |\n"), "| a | b |\n| --- | --- |\n| 1 | 2 |\n");
}

#[test]
fn rich_text_keeps_its_letters_its_looks_and_its_tables() {
    let source = r"{\rtf1\ansi\ansicpg1252{\fonttbl{\f0 Arial;}{\f1\fcharset204 Arial;}{\f2\fcharset2 Wingdings;}}{\*\generator X;}
{\info{\title Offre}{\author Bo}}\pard\outlinelevel0 Caf\'e9 {\f1\'e4\'e0} \u-10179?\u-8704?\par
\pard{\strike 30}45{\deleted 60} 10{\super 6}{\footnote Net.} {\f2\'fe} l\rquote an
{\field{\*\fldinst FORMCHECKBOX{\*\formfield{\fftype1\ffres25\ffdefres0}}}{\fldrslt}}{\pict\bin2 }{}\par
\trowd\pard\intbl a\cell b\cell\row\pard\intbl 1\cell 2\cell\row\pard Fin}";
    let converted = convert("rtf", source);
    assert_eq!((converted.title.as_deref(), converted.problem), (Some("Offre"), None));
    assert_eq!(
        converted.markdown,
        "# Café да 😀\n\n~~30~~ 45 10^6 ☒ l’an ☐\n\nNet.\n\n| a | b |\n| --- | --- |\n| 1 | 2 |\n\nFin\n"
    );
    assert_eq!(markdown("doc", source), converted.markdown);
    assert_eq!(markdown("rtf", r"{\rtf1{\stylesheet{\s2\b Heading 2;}}\pard\s2 Prix\par\pard 45}"), "## Prix\n\n45\n");
}

#[test]
fn rich_text_obeys_its_fonts_of_symbols_its_shifts_and_its_code_page() {
    let fonts = r"{\fonttbl{\f0 Arial;}{\f1\fcharset2 Wingdings;}{\f2\fcharset2 Symbol;}}";
    for (text, expected) in [
        (r"10{\up6 6} 11\dn4 2\up0  fin", "10^6 11_2 fin"),
        (r"{\f2 \'b3 5 m}g {\f2\'a5\'d6\'e5}", "≥ 5 μg ∞√∑"),
        (r#"{\field{\*\fldinst SYMBOL 254 \\f "Wingdings" \\s 12}{\fldrslt\f1}} oui"#, "☒ oui"),
        (r#"{\field{\*\fldinst {SYMBOL 179 \\f "Symbol"}}{\fldrslt\f2\'b3}} 5"#, "≥ 5"),
        (r#"{\field{\*\fldinst HYPERLINK "a"}{\fldrslt lien}}"#, "lien"),
        (r"CAF\'c9\'bb", "CAFÉ»"),
        (r"été 😀 \'e9", "été 😀 é"),
    ] {
        assert_eq!(markdown("rtf", format!(r"{{\rtf1\ansi\ansicpg1252{fonts}{text}}}")).trim_end(), expected);
    }
    assert_eq!(markdown("rtf", r"{\rtf1\mac caf\'8e}"), "café\n");
}

#[test]
fn a_turn_ends_with_its_speaker_or_a_silence() {
    let names = ["Ann", "Speaker 1", "Anne de Villiers", "marie.martin", "Paul (Acme)", "Jean Dupont "];
    let cues = names.map(|name| format!("00:01.000 --> 00:02.000\n{name}: oui\n\n"));
    let turns = names.map(|name| format!("00:00:01 {}: oui\n", name.trim()));
    assert_eq!(markdown("srt", cues.concat()), turns.join("\n"));
    let voices = "WEBVTT\n\n00:01.000 --> 00:02.000\n<v Ann>yes</v> <v Bob>no</v>\n\n\
        30:00.000 --> 30:02.000\n<v Bob>R&D l&#39;an caf&eacute;\nNote: {a <b\n";
    assert_eq!(
        markdown("vtt", voices),
        "00:00:01 Ann: yes\n\n00:00:01 Bob: no\n\n00:30:00 Bob: R&D l'an café Note: {a <b\n"
    );
}

#[test]
fn an_event_keeps_its_cancellation_its_other_days_and_its_html() {
    let event = |method: &str, fields: &str| {
        let calendar =
            format!("BEGIN:VCALENDAR\n{method}BEGIN:VEVENT\nSUMMARY:A\n{fields}\nEND:VEVENT\nEND:VCALENDAR\n");
        markdown("ics", calendar).strip_prefix("## A\n\n").unwrap().to_owned()
    };
    assert_eq!(event("METHOD:CANCEL\n", "STATUS:CONFIRMED"), "Status: cancelled\n");
    for (fields, expected) in [
        ("RECURRENCE-ID:20260311T100000Z\nRDATE:20260501", "Occurrence of: 2026-03-11 10:00 UTC\nAlso: 2026-05-01\n"),
        ("DESCRIPTION:<b>Prix</b> <s>30</s>45<br>fin", "Prix ~~30~~ 45\nfin\n"),
        ("DESCRIPTION:Voir <https://example.org/a>", "Voir <https://example.org/a>\n"),
        ("X-ALT-DESC;FMTTYPE=text/html:<p>seul</p>", "seul\n"),
        ("DESCRIPTION:un\n  deux\nX-ALT-DESC:<p>un deux</p>", "un deux\n"),
    ] {
        assert_eq!(event("", fields), expected);
    }
}

#[test]
fn a_notebook_shows_markdown_output_and_no_colour_codes() {
    let notebook = r#"{"cells":[{"cell_type":"code","source":"","outputs":[
        {"data":{"text/markdown":"**Total 45**","text/plain":"<Markdown object>"}},{"text":"\u001b[1;31mfailed\u001b[0m"}]}]}"#;
    assert_eq!(markdown("ipynb", notebook), "**Total 45**\n\n```\nfailed\n```\n");
}

#[test]
fn a_block_of_markup_ends_where_it_should() {
    assert_eq!(markdown("adoc", "Titre\n-----\n\ntexte\n\n== Suite\n"), "## Titre\n\ntexte\n\n## Suite\n");
    let nested = "#+begin_src org\n#+end_quote\n* x\n#+END_SRC\n#+begin_comment\nbrouillon\n#+end_comment\n";
    assert_eq!(markdown("org", nested), "```\n#+end_quote\n* x\n```\n");
    let unclosed = "#+begin_src sh\necho\n* Suite\n#+begin_src sh\nls\n#+end_src\n";
    assert_eq!(markdown("org", unclosed), "echo\n\n## Suite\n\n```\nls\n```\n");
}

#[test]
fn struck_text_in_org_and_asciidoc_reads_as_struck() {
    let org = "* Prix +30+ 45\nSoit +30 €+, puis 45.\n| a | b |\n| +30+ | 45 |\n";
    let table = "| a | b |\n| --- | --- |\n| ~~30~~ | 45 |\n";
    assert_eq!(markdown("org", org), format!("## Prix ~~30~~ 45\n\nSoit ~~30 €~~, puis 45.\n\n{table}"));
    for kept in ["Tél. +33 6 12, en C++ ou a+b+ c.\n", "Soit 1 + 2 + 3, à +5 ou +6.\n"] {
        assert_eq!(markdown("org", kept), kept);
    }
    let asciidoc = "Prix [.line-through]#30# 45, [line-through]##6##7.\n";
    assert_eq!(markdown("adoc", asciidoc), "Prix ~~30~~ 45, ~~6~~ 7.\n");
}

#[test]
fn what_looks_like_markup_changes_no_word() {
    let event = |fields: &str| format!("BEGIN:VCALENDAR\nBEGIN:VEVENT\n{fields}\nEND:VEVENT\nEND:VCALENDAR\n");
    let layout = "<table><tr><td>Acme<td>Pay<tr><td>Help<td>Leave</table>";
    let fonts = r"{\rtf1\deff1{\fonttbl{\f0\fcharset2 Wingdings;}{\f1 Arial;}}";
    let message = |subject: &str| format!("From a@b Jan 5 09:00:00 2026\nFrom: a@b\nSubject: {subject}\n\nText\n\n");
    for (extension, source, kept) in [
        ("ics", event("DESCRIPTION:<b>Join</b> <https://example.org/a>"), "https://example.org/a"),
        ("ics", event("DESCRIPTION:A </div> in the <title> costs 45"), "costs 45"),
        ("ics", event(&format!("DESCRIPTION:Pay 450 by March\nX-ALT-DESC:{layout}")), "Pay 450 by March"),
        ("rtf", format!(r"{fonts}\f0\'fe\plain  Done on Monday}}"), "☒ Done on Monday"),
        ("rtf", r"{\rtf1{\*\fldinst SYMBOL 65} and the rest}".into(), "A and the rest"),
        ("html", "<p>Yes? <select><option disabled>Choose<option>Yes</select> No.".into(), "Yes? No."),
        ("html", "<style>p.a{text-decoration:line-through}</style>At <b class=a>45</b>".into(), "At 45"),
        ("adoc", "Text\n\n====\nNever\n====\n".into(), "Text\n\nNever\n"),
        ("mbox", message("One") + &message("Two"), "# Two"),
    ] {
        let read = markdown(extension, &source);
        assert!(read.contains(kept), "{source}: {read}");
    }
}
