//! One word or number, written in several ways.

use crate::harness::{Home, strings};

fn sentence(spelling: &str) -> String {
    format!("Voici une longue phrase qui cite {spelling} une seule fois, parmi bien des mots sans aucun rapport.")
}

#[test]
fn a_long_number_is_found_first_however_it_is_spaced() {
    let numbers = [
        (
            &["01 99 00 12 34", "0199001234", "01.99.00.12.34", "01-99-00-12-34", "+33 1 99 00 12 34", "+33199001234"]
                [..],
            "34 12 00 99 01, 01 99 00 12 35, 33",
        ),
        (&["020 7946 0123", "02079460123", "020\u{a0}7946\u{a0}0123"], "0123, 7946, 020"),
        (
            &["732 829 320 00074", "73282932000074", "732829320 00074", "732 829 320", "732829320"],
            "00074, 320, 829, 732",
        ),
        (&["FR76 3000 6000 0112 3456 7890 189", "FR7630006000011234567890189"], "FR76 3000 6000 0112 3456 7890 188"),
    ];
    let home = Home::new();
    for (kind, (spellings, groups)) in numbers.iter().enumerate() {
        for (number, spelling) in spellings.iter().enumerate() {
            home.write(&format!("n{kind}/s{number}.md"), sentence(spelling));
        }
        home.write(&format!("decoy{kind}.md"), format!("Le numéro du client : {groups}. Numéro client : {groups}."));
    }
    let daemon = home.serve();
    for (kind, (spellings, _)) in numbers.iter().enumerate() {
        for spelling in *spellings {
            for typed in [spelling.to_string(), format!("à quel client est le numéro {spelling} ?")] {
                let found = daemon.find_with(serde_json::json!({"query": typed, "limit": 10}));
                let leading = found.iter().take_while(|path| path.starts_with(&format!("n{kind}/"))).count();
                assert_eq!(leading, spellings.len(), "{typed}: {found:?}");
            }
        }
    }
}

#[test]
fn a_siret_finds_its_own_establishment_before_the_others_of_its_company() {
    let home = Home::with(&[("a.md", "732 829 320 00012"), ("b.md", &sentence("73282932000074"))]);
    assert_eq!(home.serve().find("732 829 320 00074"), ["b.md", "a.md"]);
}

#[test]
fn a_word_is_found_with_or_without_its_punctuation_and_in_either_number() {
    let pairs = [
        ["SAS", "S.A.S."],
        ["vuejs", "Vue.js"],
        ["email", "e-mail"],
        ["PostgreSQL", "postgre-sql"],
        ["travail", "travaux"],
        ["bail", "baux"],
        ["lieu", "lieux"],
        ["tuyau", "tuyaux"],
        ["œil", "yeux"],
    ];
    for (written, typed) in [(0, 1), (1, 0)] {
        let home = Home::with(&[("decoy.md", "la vue, les maux, les émaux, postgres")]);
        for (number, pair) in pairs.iter().enumerate() {
            home.write(&format!("{number}.md"), sentence(pair[written]));
        }
        let daemon = home.serve();
        for (number, pair) in pairs.iter().enumerate() {
            let reply = daemon.search(pair[typed]);
            assert_eq!(strings(&reply["results"], "path").first(), Some(&format!("{number}.md")), "{}", pair[typed]);
            assert!(reply["corrected"].is_null(), "{reply}");
        }
    }
}

#[test]
fn the_typed_spelling_comes_first_and_goes_with_its_note() {
    let home = Home::with(&[("a.md", "un e-mail"), ("b.md", "un email")]);
    let daemon = home.serve();
    assert_eq!(daemon.find("e-mail"), ["a.md", "b.md"]);
    assert_eq!(daemon.find("email"), ["b.md", "a.md"]);
    assert_eq!(daemon.find("\"un email\""), ["b.md"]);
    home.write("a.md", "une lettre");
    daemon.wait_to_find("email", &["b.md"]);
}
