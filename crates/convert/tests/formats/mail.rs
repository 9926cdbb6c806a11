use alexandria_convert::Limits;
use alexandria_convert::mail::{Messages, Repeats};
use data_encoding::BASE64_MIME;

use crate::samples::docx;
use crate::{convert, convert_under, markdown, problem};

const HEADERS: &str = "From: Ana <ana@example.org>\nSubject: Devis\nDate: Thu, 12 Mar 2026 23:30:00 -0500\n";
const OPENING: &str = "# Devis\n\nFrom: Ana <ana@example.org>\nDate: 2026-03-12 23:30\n\n";

/// What follows the headers in the Markdown of a message with these further headers and this body.
fn body(rest: impl AsRef<[u8]>) -> String {
    markdown("eml", [HEADERS.as_bytes(), rest.as_ref()].concat()).strip_prefix(OPENING).unwrap().to_owned()
}

pub fn with_attachment(name: &str, file: &[u8]) -> Vec<u8> {
    let part = format!("Content-Type: application/octet-stream; name=\"{name}\"\nContent-Transfer-Encoding: base64");
    let file = BASE64_MIME.encode(file);
    format!("{HEADERS}Content-Type: multipart/mixed; boundary=b\n\n--b\n\nCi-joint.\n--b\n{part}\n\n{file}--b--\n")
        .into()
}

#[test]
fn who_when_and_what_are_properties() {
    let message = "From: =?iso-8859-1?Q?Zo=E9?= <zoe@example.org>\r\nTo: a@example.org,\r\n b@example.org\r\n\
        Subject: =?utf-8?B?w4l0w6k=?= 2026\r\nDate: Thu, 12 Mar 2026 09:00:00 +0100\r\n\r\nOui.\r\n";
    let converted = convert("eml", message);
    let properties: Vec<String> = converted.properties.iter().map(|(key, value)| format!("{key}={value}")).collect();
    assert_eq!(
        properties.join("|"),
        "subject=Été 2026|date=2026-03-12|from=zoe@example.org|from=Zoé|from=Zoé <zoe@example.org>|to=a@example.org|to=b@example.org"
    );
    let apple = format!("{}  \n{message}<?xml version=\"1.0\"?>\n<plist><dict/></plist>\n", message.len());
    assert_eq!(convert("emlx", apple), converted);
}

#[test]
fn a_body_reads_the_same_however_it_was_sent() {
    let sent: [&[u8]; 8] = [
        "\n\x1b[1;32mL’été\x1b[0m à 5 €".as_bytes(),
        "\nL’été à 5 €".as_bytes(),
        b"\nL\x92\xe9t\xe9 \xe0 5 \x80",
        b"Content-Type: text/plain; charset=iso-8859-1\nContent-Transfer-Encoding: quoted-printable\n\nL=92=E9t=\n=E9 =E0 5 =80",
        b"Content-Type: text/plain; charset=utf-8\nContent-Transfer-Encoding: base64\n\nTOKAmcOpdMOpIMOgIDUg4oKs\n",
        "Content-Type: text/plain; format=flowed; delsp=yes\n\nL’é \nté  \nà 5 €".as_bytes(),
        b"Content-Type: text/html\n\n<style>p{}</style><h1>L&rsquo;&eacute;t&eacute; &agrave; 5&nbsp;&euro;</h1>",
        "Content-Type: multipart/alternative; boundary=b\n\n--b\n\nL’été à 5 €\n--b\nContent-Type: text/html\n\n<b>L’été</b> à 5 €\n--b--\n".as_bytes(),
    ];
    assert_eq!(sent.map(body), ["L’été à 5 €\n"; 8]);
    let struck = "Content-Type: multipart/alternative; boundary=b\n\n--b\n\n30 45\n--b\nContent-Type: text/html\n\n<s>30</s> 45\n--b--\n";
    assert_eq!(body(struck), "~~30~~ 45\n");
}

#[test]
fn quoted_messages_stand_apart_unless_they_are_answered() {
    let expected = "Oui.\n\n## Quoted messages\n\n> Le 3 mars, Bo a écrit :\n>\n> Prix ?\n>\n> Avant.\n";
    assert_eq!(body("\nOui.\n\nLe 3 mars, Bo a écrit :\n> Prix ?\n>\n>> Avant.\n"), expected);
    let html = "<div>Oui.</div><div>Le 3 mars, Bo a écrit :</div><blockquote>Prix ?<blockquote>Avant.</blockquote></blockquote>";
    assert_eq!(body(format!("Content-Type: text/html\n\n{html}")), expected);
    assert_eq!(
        body("\nOui.\nDe : Bo\nEnvoyé : lundi\nObjet : Devis\n\nPrix ?\n"),
        "Oui.\n\n## Quoted messages\n\n> De : Bo\n> Envoyé : lundi\n> Objet : Devis\n>\n> Prix ?\n"
    );
    assert_eq!(body("\n>> Avant.\n> Prix ?\n45.\n"), "> Prix ?\n\n45.\n\n## Quoted messages\n\n> Avant.\n");
}

#[test]
fn copied_headers_have_a_subject_and_may_be_paragraphs() {
    let itinerary = "De : Paris\nA : Lyon\nDate : 12 mars\n\nJe valide.\n";
    assert_eq!(body(format!("\n{itinerary}")), itinerary);
    let webmail =
        "<div>Oui.</div><hr><div><b>De :</b> Bo</div><div>Envoyé : lundi</div><div>Objet : x</div><div>Prix ?</div>";
    assert_eq!(
        body(format!("Content-Type: text/html\n\n{webmail}")),
        "Oui.\n\n## Quoted messages\n\n> De : Bo\n>\n> Envoyé : lundi\n>\n> Objet : x\n>\n> Prix ?\n"
    );
}

#[test]
fn html_mail_keeps_its_header_its_footer_its_boxes_and_its_tables() {
    let html =
        "<div class=header><a href=x>Commande 4021</a></div><nav>Suivi</nav><footer><a href=y>Payer</a></footer>";
    assert_eq!(body(format!("Content-Type: text/html\n\n{html}")), "Commande 4021\n\nSuivi\n\nPayer\n");
    let beside_plain = |html| {
        body(format!(
            "Content-Type: multipart/alternative; boundary=b\n\n--b\n\nOui A B 1 2\n--b\nContent-Type: text/html\n\n{html}\n--b--\n"
        ))
    };
    assert_eq!(beside_plain("<input type=checkbox checked> Oui"), "☒ Oui\n");
    let table = "Oui<table><tr><td>A<td>B<tr><td>1<td>2</table>";
    assert_eq!(beside_plain(table), "Oui\n\n| A | B |\n| --- | --- |\n| 1 | 2 |\n");
    assert_eq!(beside_plain(table.trim_start_matches("Oui")), "Oui A B 1 2\n");
}

fn quoting(paragraphs: &[&str]) -> String {
    format!("# B\n\nOui.\n\n## Quoted messages\n\n> {}\n", paragraphs.join("\n>\n> "))
}

#[test]
fn a_mailbox_marks_the_long_quotes_that_it_already_holds() {
    let mut repeats = Repeats::default();
    repeats.remove_from("# A\n\nLe prix de la prestation\nest de 45 euros par jour.\n");
    let reply = quoting(&["Le prix de la\n> prestation est de 45 euros par jour.", "Inédit."]);
    assert_eq!(repeats.remove_from(&reply), quoting(&["[…]", "Inédit."]));
    let lots = quoting(&["Premier lot de mars", "Validé", "Second lot de mars", "Refusé"]) + "\n## Attachment: a\n";
    assert_eq!(repeats.remove_from(&lots), lots);
    assert_eq!(repeats.remove_from(&lots), quoting(&["[…]", "Refusé"]) + "\n## Attachment: a\n");
    let whole = quoting(&["Le prix de la prestation est de 45 euros par jour."]);
    assert_eq!(repeats.remove_from(&whole), "# B\n\nOui.\n\n> […]\n");
}

#[test]
fn a_quote_that_is_short_or_differs_or_repeats_only_itself_stays() {
    let mut repeats = Repeats::default();
    let long = "Le prix de la prestation évolue cette année de -5 %";
    for message in [
        quoting(&[long, "Lot A", "Validé", "Lot B", "Refusé", "Lot C", "Validé", long]),
        quoting(&["Lot A", "Refusé", "Lot B", "Validé", "Lot C", "Refusé", "Lot A", "Validé"]),
        quoting(&[&long.replace('-', "+"), &long.replace("-5", "~~-5~~")]),
    ] {
        assert_eq!(repeats.remove_from(&message), message);
    }
}

#[test]
fn attachments_are_read_like_files_to_a_depth_of_three() {
    let word = docx("<w:p><w:r><w:t>Forfait</w:t></w:r></w:p>", &[]);
    let once = with_attachment("a.docx", &word);
    assert_eq!(markdown("eml", &once), format!("{OPENING}Ci-joint.\n\n## Attachment: a.docx\n\nForfait\n"));
    let forwarded = format!(
        "Content-Type: multipart/mixed; boundary=c\n\n--c\nContent-Type: message/rfc822\n\n{}\n--c--\n",
        String::from_utf8_lossy(&once)
    );
    assert!(body(forwarded).ends_with("Ci-joint.\n\n#### Attachment: a.docx\n\nForfait\n"));
    let thrice = with_attachment("c.eml", &with_attachment("b.eml", &once));
    assert!(markdown("eml", &thrice).contains("Forfait"));
    assert!(problem("eml", with_attachment("d.eml", &thrice)).contains("a.docx lies too deep"));
    assert!(markdown("eml", with_attachment("a.zip", b"PK")).contains("a.zip\n\nNot read"));
}

#[test]
fn a_bad_attachment_costs_no_other_text() {
    let corrupt = convert("eml", with_attachment("a.pdf", b"noise"));
    assert!(
        corrupt.markdown.contains("Ci-joint.") && corrupt.problem.unwrap().starts_with("a.pdf: the file is corrupt")
    );
    let swollen = with_attachment("a.docx", &docx(&"<w:p/>".repeat(3_000_000), &[]));
    let converted = convert_under(Limits { memory_bytes: 64 << 20, ..Limits::default() }, "eml", swollen).unwrap();
    assert!(converted.markdown.contains("Ci-joint.") && converted.problem.unwrap().contains("too much memory"));
}

#[test]
fn each_message_of_a_mailbox_is_a_section() {
    let message = |text| format!("From ana@example.org Thu Mar 12 09:00:00 2026\n{HEADERS}\n{text}\n\n");
    let mailbox = message("From now on, 45.\n>From Lyon.") + &message("Deux.");
    let opening = OPENING.replace("# Devis", "# 2026-03-12: Devis");
    assert_eq!(markdown("mbox", &mailbox), format!("{opening}From now on, 45.\nFrom Lyon.\n\n{opening}Deux.\n"));
    let places: Vec<_> = Messages::new(mailbox.as_bytes()).map(Result::unwrap).collect();
    let second = (mailbox.len() - message("Deux.").len()) as u64;
    assert_eq!(places, [0..second, second..mailbox.len() as u64]);
}

#[test]
fn a_line_of_a_body_separates_no_messages() {
    let text = "From bo@example.org\nyou get the rest.\n\nFrom 9:00 on 5 May 2026 we close.\nNote: all day.\n";
    let mailbox = format!("From - Thu Mar 12 09:00:00 2026\n{HEADERS}\n{text}");
    assert!(markdown("mbox", &mailbox).ends_with(text));
    assert_eq!(Messages::new(mailbox.as_bytes()).count(), 1);
}

#[test]
fn a_text_wrapped_in_its_signature_is_reported() {
    let signed = format!("{HEADERS}Content-Type: application/pkcs7-mime; smime-type=signed-data\n\nMIAG");
    assert!(problem("eml", signed).contains("S/MIME signature"));
}

#[test]
fn an_encrypted_message_says_so() {
    let locked = format!("{HEADERS}Content-Type: application/pkcs7-mime; smime-type=enveloped-data\n\nMIAG");
    assert!(problem("eml", locked).contains("encrypted"));
}
