//! What makes a passage an answer: its lines, its names, its date, whether it still holds, and a plain "not here".

use foundation::clock;
use jiff::ToSpan;
use serde_json::{Value, json};

use crate::harness::{Daemon, Home, assert_contains, strings};

const RATES: [(&str, &str); 4] = [
    (
        "clients/tessier/2025-12-08 cadrage.md",
        "# Cadrage\n\nPrésents : Maud, Yann.\n\nTarif journalier : 950 € HT, factures à trente jours.",
    ),
    (
        "clients/tessier/2026-06-15 point.md",
        "# Point\n\nLa recette avance.\n\nOn passe à 1 200 €/jour à partir de juillet, tarif accepté par Maud.",
    ),
    ("clients/tessier/2026-09-01 point.md", "# Point\n\nMaud demande où trouver le tarif journalier dans le devis."),
    ("clients/garance/2026-10-02 cadrage.md", "# Cadrage\n\nTarif journalier : 700 € HT, factures à trente jours."),
];

fn first(daemon: &Daemon, query: &str) -> Value {
    daemon.search(query)["results"][0].take()
}

#[test]
fn a_changed_fact_comes_ahead_of_the_old_one_unless_an_earlier_time_is_named() {
    let home = Home::with(&RATES);
    for serve in [Home::serve, Home::serve_with_models] {
        let daemon = serve(&home);
        let today = daemon.find("Quel est le tarif journalier de Tessier ?");
        assert_eq!(today[0], RATES[1].0);
        assert!(today.iter().any(|path| path == RATES[0].0), "{today:?}");
        let in_march = first(&daemon, "Quel était le tarif journalier de Tessier en mars 2026 ?");
        assert_eq!((&in_march["path"], &in_march["date"]), (&json!(RATES[0].0), &json!("2025-12-08")));
        assert_eq!(daemon.find("Quel est le tarif journalier de Garance ?")[0], RATES[3].0);
        daemon.stop();
    }
}

#[test]
fn the_one_dated_note_of_a_large_folder_is_no_update_of_its_undated_articles() {
    let home = Home::with(&[
        ("wiki/parking.md", "# Parking\nLe tarif du parking est de 40 € par mois."),
        (
            "wiki/cantine.md",
            "---\ndate: 2026-03-12\n---\n# Cantine\nLe tarif de la cantine passe désormais à 90 € par mois.",
        ),
    ]);
    (0..60).for_each(|number| home.write(&format!("wiki/article {number}.md"), "Un autre sujet."));
    assert_eq!(home.serve().find("Quel est le tarif du parking ?")[0], "wiki/parking.md");
}

#[test]
fn a_passage_takes_its_date_from_a_heading_front_matter_or_a_name() {
    let notes = [
        ("2026-03-12.md", "alpha", "2026-03-12"),
        ("20260312 point.md", "bravo", "2026-03-12"),
        ("journals/2026_03_12.md", "charlie", "2026-03-12"),
        ("2026-W11.md", "delta", "2026-03-09"),
        ("CR 12 mars 2026.md", "echo", "2026-03-12"),
        ("a.md", "---\ndate: 2026-03-12\n---\nfoxtrot", "2026-03-12"),
        ("b.md", "# Meeting of March 12, 2026\n\ngolf", "2026-03-12"),
        ("c.md", "---\ndate: 2026-03-12\n---\n## Échéance au 31 décembre 2028\n\njuliett", "2026-03-12"),
        ("d.md", "---\ndate: 2026-03-12\n---\n## Step 2 may fail\n\nkilo", "2026-03-12"),
        ("journal 2026.md", "# Journal\n\n## Réunion du 12 mars avec Paul\n\nlima", "2026-03-12"),
        ("e.md", "# Rachat\n\n## Due diligence 2026-03-12\n\nmike", "2026-03-12"),
        ("log.md", "# Log\n\n## 2026-01-05\n\nnothing\n\n## 2026-03-12\n\nhotel", "2026-03-12"),
    ];
    let home = Home::with(&[("undated.md", "india")]);
    notes.iter().for_each(|(path, text, _)| home.write(path, text));
    let daemon = home.serve();
    for (path, text, date) in notes {
        let hit = first(&daemon, text.lines().last().unwrap());
        assert_eq!((&hit["path"], &hit["date"]), (&json!(path), &json!(date)));
    }
    assert_eq!(first(&daemon, "india")["date"], Value::Null);
}

#[test]
fn a_named_time_is_a_preference_and_the_filters_are_strict() {
    let yesterday = format!("journal/{}.md", clock::day_of(clock::now()) - 1.day());
    let home = Home::with(&[
        ("journal/2026-04-07.md", "Atelier chez le notaire."),
        ("journal/2025-05-20.md", "Atelier à la mairie."),
        ("journal/2024-11-02.md", "Atelier au garage."),
        ("bail.md", "Le bail a été signé le 7 avril 2026."),
        (&yesterday, "Rangement du bureau."),
    ]);
    let daemon = home.serve();
    for spelling in ["7 avril 2026", "April 7, 2026", "07/04/2026", "2026-04-07"] {
        let mut found = daemon.find(spelling);
        found.truncate(2);
        found.sort();
        assert_eq!(found, ["bail.md", "journal/2026-04-07.md"], "{spelling}");
    }
    assert_eq!(daemon.find("atelier au T2 2025")[0], "journal/2025-05-20.md");
    assert_eq!(daemon.find("atelier au T2 2025").len(), 3);
    assert_eq!(daemon.find("qu'est-ce que j'ai fait hier ?")[0], yesterday);

    let between = json!({"query": "atelier", "after": "2025-01-01", "before": "2025-12"});
    assert_eq!(daemon.find_with(between), ["journal/2025-05-20.md"]);
    let newest = daemon.call("search_knowledge", json!({"query": "atelier", "sort": "newest"}));
    assert_eq!(strings(&newest["results"], "date"), ["2026-04-07", "2025-05-20", "2024-11-02"]);
}

#[test]
fn a_name_leads_to_its_folder_and_to_the_notes_of_its_other_names() {
    let home = Home::with(&[
        ("clients/belmare/contrat.md", "# Contrat\n\nPréavis de résiliation : deux mois."),
        ("clients/belmare/fiche.md", "---\naliases: [Ostrea]\n---\n# Belmare\n\nConserverie à Lorient."),
        ("clients/tessier/contrat.md", "# Contrat\n\nRésiliation : le préavis de résiliation est de six mois."),
        ("guides/résiliation.md", "# Préavis de résiliation\n\nTout contrat doit fixer un préavis de résiliation."),
    ]);
    let daemon = home.serve();
    for name in ["Belmare", "Ostrea", "belmare"] {
        let question = format!("Quel est le préavis de résiliation du contrat {name} ?");
        assert_eq!(daemon.find(&question)[0], "clients/belmare/contrat.md", "{name}");
    }
}

#[test]
fn a_passage_is_the_lines_that_answer_and_never_a_bare_opening() {
    let filler = "Le reste de la séance porte sur le calendrier des livraisons et sur les congés.\n\n".repeat(12);
    let minutes = format!(
        "---\nclient: Belmare\n---\n# Comité Belmare\n\nPrésents : Maud, Yann.\n\n## Sujets\n\n{filler}\
         Le disque actuel sature chaque nuit.\nDécision : on migre vers le stockage objet.\n\n{filler}"
    );
    let home = Home::with(&[("belmare/comité.md", &minutes)]);
    let daemon = home.serve();
    let hit = first(&daemon, "Vers quel stockage migre Belmare ?");
    let passage = hit["passage"].as_str().unwrap();
    assert_contains(passage, "Le disque actuel sature chaque nuit.\nDécision : on migre vers le stockage objet.");
    assert!(passage.len() < minutes.len() * 3 / 4, "{passage}");
}

#[test]
fn a_tables_hit_is_the_matching_rows_under_their_head() {
    let row = |number: usize| {
        format!("F{number};{};{number}00\n", if number.is_multiple_of(2) { "Tessier" } else { "Garance" })
    };
    let rows: String = (1..=400).map(row).collect();
    let home = Home::with(&[("factures.csv", &format!("facture;client;montant\n{rows}"))]);
    let daemon = home.serve();
    assert_eq!(first(&daemon, "F317")["passage"], "facture;client;montant\nF317;Garance;31700");

    let answer = daemon.search("Tessier");
    let [hit] = &answer["results"].as_array().unwrap()[..] else { panic!("{answer}") };
    let shown: Vec<&str> = hit["passage"].as_str().unwrap().lines().skip(1).collect();
    assert!(shown.iter().all(|row| row.contains("Tessier")), "{shown:?}");
    assert_eq!(shown.len() as u64 + hit["more_rows"].as_u64().unwrap(), 200);
    assert_contains(answer["note"].as_str().unwrap(), "More rows match");
}

#[test]
fn no_matching_row_is_lost_and_none_comes_from_another_section() {
    let name = |number| match number {
        10 => "Martin",
        900 => "Durand",
        15_000 | 17_000 | 19_000 => "Dupont",
        _ => "quelqu'un d'autre, ailleurs",
    };
    let rows: String = (1..=20_000).map(|number| format!("{number};{}\n", name(number))).collect();
    let year = |year, cost| format!("## {year}-01-10\n\n| poste | coût |\n|---|---|\n| chauffage | {cost} |\n\n");
    let charges = format!("# Charges\n\n{}{}", year(2025, 100), year(2026, 200));
    let home = Home::with(&[("gens.csv", &format!("numéro;nom\n{rows}")), ("charges.md", &charges)]);
    let daemon = home.serve();
    let passages = |arguments| strings(&daemon.call("search_knowledge", arguments)["results"], "passage").concat();
    assert_eq!(passages(json!({"query": "Dupont"})), "numéro;nom\n15000;Dupont\n17000;Dupont\n19000;Dupont");
    let both = passages(json!({"query": "Martin Durand"}));
    assert!(both.contains("10;Martin") && both.contains("900;Durand"), "{both}");
    let recent = passages(json!({"query": "chauffage", "after": "2026"}));
    assert!(recent.contains("200") && !recent.contains("100"), "{recent}");
}

#[test]
fn neither_a_dated_series_nor_someone_elses_file_is_a_version() {
    let home = Home::with(&[
        ("cr/2026-01-05 comité v1.md", "Le comité valide le budget des serveurs : 9 000 €."),
        ("cr/2026-02-05 comité v1.md", "Le comité valide le budget des voyages : 800 €."),
        ("devis 2025-03-01 signé.md", "Ravalement : 900 €"),
        ("devis 2026-11-01 v2.md", "Ravalement : 1 400 €"),
        ("banque/rib.md", "IBAN de l'imprimeur : FR76 3000 6000 0112 3456 7890 189"),
        (
            "banque/rib v2.md",
            "From: a@example.org\nSubject: RIB\n\nIBAN de l'imprimeur : FR14 2004 1010 0505 0001 3M02 606",
        ),
    ]);
    let daemon = home.serve();
    assert_eq!(daemon.find("ravalement").len(), 2);
    let budget = first(&daemon, "Quel budget le comité a-t-il validé pour les serveurs ?");
    assert_eq!((&budget["path"], &budget["superseded"]), (&json!("cr/2026-01-05 comité v1.md"), &Value::Null));
    assert_eq!(daemon.find("Quel est l'IBAN de l'imprimeur ?"), ["banque/rib.md", "banque/rib v2.md"]);
}

#[test]
fn versions_count_once_but_two_clients_contracts_do_not() {
    let text = "# Proposition\n\nLa garantie couvre les pièces pendant deux ans.";
    let paths = ["a/devis-v1.md", "a/devis-v2.md", "a/devis-final.md", "b/contrat.md", "c/contrat.md"];
    let home = Home::with(&paths.map(|path| (path, text)));
    let answer = home.serve().search("garantie pièces");
    let mut found = strings(&answer["results"], "path");
    let latest = found.iter().position(|path| path == "a/devis-final.md").unwrap();
    assert_eq!(answer["results"][latest]["other_versions"], json!(["a/devis-v2.md", "a/devis-v1.md"]));
    found.sort();
    assert_eq!(found, ["a/devis-final.md", "b/contrat.md", "c/contrat.md"]);
}

#[test]
fn a_superseded_note_yields_to_its_successor_which_a_limited_key_is_not_told_of() {
    let home = Home::with(&[
        (
            "a/sauvegarde.md",
            "# Sauvegarde\n\nRemplacé par [[Restic]].\n\nLa sauvegarde du serveur se lance avec rsync.",
        ),
        ("b/restic.md", "# Restic\n\nChaque nuit, restic copie le serveur."),
    ]);
    let daemon = home.serve();
    let question = "Comment se lance la sauvegarde du serveur ?";
    let answer = daemon.search(question);
    assert_eq!(strings(&answer["results"], "path"), ["b/restic.md", "a/sauvegarde.md"]);
    assert_eq!(answer["results"][1]["superseded_by"], "b/restic.md");

    let limited = daemon.with_key(Some(&home.key("a", &["--folder", "a"]))).search(question);
    assert_eq!(limited["results"][0]["superseded"], true);
    assert!(!limited.to_string().contains("b/restic"), "{limited}");
}

#[test]
fn a_new_iban_in_a_message_is_shown_beside_the_owners_note_with_its_source() {
    let home = Home::with(&[
        ("fournisseurs/2026-01-10 imprimeur.md", "# Imprimeur\n\nIBAN : FR76 3000 6000 0112 3456 7890 189"),
        (
            "fournisseurs/2026-11-03 message.md",
            "De : compta@example.org\nObjet : Nouvel IBAN de l'imprimeur\n\n\
             Le nouvel IBAN de l'imprimeur est désormais FR14 2004 1010 0505 0001 3M02 606.",
        ),
    ]);
    for serve in [Home::serve, Home::serve_with_models] {
        let daemon = serve(&home);
        let answer = daemon.search("Quel est l'IBAN de l'imprimeur ?");
        let sources: Vec<&Value> = answer["results"].as_array().unwrap().iter().map(|hit| &hit["source"]).collect();
        assert_eq!(sources, [&Value::Null, &json!("mail")], "{answer}");
        daemon.stop();
    }
}

#[test]
fn an_absent_name_is_the_answer_and_a_real_word_is_never_corrected() {
    let home = Home::with(&RATES);
    home.write("mots.md", "bite, compte, pliability, discount, Kubernetes");
    let daemon = home.serve();
    let question = "Quel est le tarif journalier de Cdiscount ?";
    let answer = daemon.search(question);
    assert_eq!((&answer["weak"], &answer["note"]), (&json!(true), &json!("No document mentions Cdiscount.")));
    assert!(answer["results"].as_array().unwrap().len() <= 3);
    for word in ["boîte", "acompte", "liability"] {
        let answer = daemon.search(word);
        assert_eq!((&answer["corrected"], &answer["results"]), (&Value::Null, &json!([])), "{word}");
    }
    assert_eq!(daemon.search("kubernets")["corrected"], json!({"kubernets": "kubernetes"}));

    let elsewhere = json!({"query": "Quel est le tarif journalier de Garance ?", "folder": "clients/tessier"});
    let answer = daemon.call("search_knowledge", elsewhere);
    assert_eq!(answer["note"], "No document that passes the filters mentions Garance.");

    // To a limited key, a hidden client is as absent as one that never was.
    let limited = daemon.with_key(Some(&home.key("tessier", &["--folder", "clients/tessier"])));
    assert_eq!(limited.search("Quel est le tarif journalier de Garance ?")["note"], "No document mentions Garance.");

    let misses = home.run(&["activity", "--misses"]);
    assert_contains(&misses, question);
    assert!(!misses.contains("kubernets"), "{misses}");
}

#[test]
fn the_sample_corpus_shows_a_changed_fact_and_a_question_with_no_answer() {
    let mut home = Home::new();
    home.corpus = concat!(env!("CARGO_MANIFEST_DIR"), "/corpus").into();
    let daemon = home.serve_with_models();
    let answer = daemon.search("Quel est le prix d'une journée de conseil ?");
    assert_eq!(strings(&answer["results"], "path")[..2], ["briefs/2026-W51.md", "guides/tarifs.md"]);
    assert_eq!(answer["weak"], Value::Null);
    let absent = daemon.search("What did we quote Decathlon?");
    assert_eq!((&absent["weak"], &absent["note"]), (&json!(true), &json!("No document mentions Decathlon.")));
}
