//! Search by meaning, with the real model.

use std::fs;
use std::path::PathBuf;

use models::{EMBEDDER, Source, fetch};
use serde_json::{Value, json};

use crate::harness::{Daemon, Home, assert_contains, wait_for};

/// Downloaded once, into the cache of whoever runs the tests.
fn model_dir() -> PathBuf {
    fetch(&EMBEDDER, &Source::Hub, &|_, _| {}).unwrap()
}

fn start(home: &Home) -> Daemon {
    let mut command = home.serving(home.command(&[]));
    command.env_remove("ALEXANDRIA_NO_SEMANTIC").env("HF_HUB_OFFLINE", "1");
    home.start(command)
}

fn wait_for_state(daemon: &Daemon, state: &str) -> Value {
    wait_for(state, || Some(daemon.status()["semantic"].take()).filter(|semantic| semantic["state"] == state))
}

fn serve(home: &Home) -> Daemon {
    home.configure(&format!("[semantic]\nmodel_dir = {:?}", model_dir()));
    let daemon = start(home);
    wait_for_state(&daemon, "ready");
    daemon
}

#[test]
fn the_sample_corpus_is_searched_by_meaning_within_every_constraint() {
    let mut home = Home::new();
    home.corpus = concat!(env!("CARGO_MANIFEST_DIR"), "/corpus").into();
    let daemon = serve(&home);
    let lucie = "clients/helvia-sante/projet-lucie.md";
    for (query, path) in [
        ("IA médicale", lucie),
        (
            "Comment surveille-t-on la température des camions frigorifiques ?",
            "clients/norvent-logistics/fleet-telemetry.md",
        ),
        ("replace a failed hard drive", "machines/cargo.md"),
        ("192.168.1.20", "machines/sextant-mini.md"),
        ("the same second and brought the gateway down", "clients/norvent-logistics/retry-policy.md"),
        ("retryPolicy", "clients/norvent-logistics/retry-policy.md"),
        ("Guide de style", "guides/guide-de-style.md"),
    ] {
        assert_eq!(daemon.find(query)[0], path, "{query}");
    }
    assert_eq!(daemon.find_with(json!({"query": "IA médicale", "mode": "keyword"})), [""; 0]);
    assert_eq!(daemon.find_with(json!({"query": "medical imaging", "mode": "semantic"}))[0], lucie);
    for query in ["zzyzzx", "les dinosaures du jurassique", "quantum chromodynamics"] {
        assert_eq!(daemon.search(query)["results"], json!([]), "{query}");
    }

    // So few chunks pass this filter that their vectors are looked up one by one.
    let best = |arguments: Value| daemon.call("search_knowledge", arguments)["results"][0].take();
    let question = json!({"query": "medical imaging", "mode": "semantic"});
    assert_eq!(best(json!({"query": question["query"], "mode": "semantic", "folder": lucie})), best(question));

    let limited = daemon.with_key(Some(&home.key("norvent", &["--folder", "clients/norvent-logistics"])));
    let excluded = [
        limited.find("medical imaging"),
        daemon.find("medical imaging -radiologie"),
        daemon.find("medical imaging \"cold chain\""),
        daemon.find_with(json!({"query": "medical imaging", "tag": "machine"})),
    ];
    assert!(excluded.iter().flatten().all(|path| path != lucie), "{excluded:?}");
    assert_eq!(limited.status()["semantic"]["total"], limited.status()["index"]["chunks"]);
}

/// A vector loses its marker when it is written again.
fn mark_vectors(home: &Home) {
    let marking = "CREATE TABLE markers AS SELECT hash, 1 AS marker FROM vectors;
                   CREATE TRIGGER unmark AFTER INSERT ON vectors BEGIN DELETE FROM markers WHERE hash = new.hash; END";
    rusqlite::Connection::open(home.data.join("vectors.db")).unwrap().execute_batch(marking).unwrap();
}

/// All of them, and those that still have their marker.
fn count_vectors(home: &Home) -> (u32, u32) {
    let vectors = rusqlite::Connection::open(home.data.join("vectors.db")).unwrap();
    let counting = "SELECT count(*), count(marker) FROM vectors LEFT JOIN markers USING (hash)";
    vectors.query_row(counting, [], |row| row.try_into()).unwrap()
}

#[test]
fn of_a_mailbox_that_grew_only_the_new_message_is_embedded() {
    let message = |day: u32, body: &str| {
        format!("From ana Sun Mar  1 09:00:00 2026\nSubject: Harbour\nDate: {day} Mar 2026 09:00 +0100\n\n{body}\n\n")
    };
    let mailbox = message(1, "The boats leave at dawn.") + &message(2, "The nets are mended.");
    let home = Home::with(&[("all.mbox", &mailbox)]);
    let daemon = serve(&home);
    mark_vectors(&home);
    assert_eq!(count_vectors(&home), (2, 2));

    home.write("all.mbox", mailbox + &message(3, "The catch is sold."));
    wait_for("the new message's vector", || (count_vectors(&home).0 > 2).then_some(()));
    wait_for_state(&daemon, "ready");
    assert_eq!(count_vectors(&home), (3, 2));
}

#[test]
fn notes_are_embedded_before_newer_conversations_and_mail() {
    const NOTES: usize = 24;
    let home = Home::new();
    serve(&home).stop();
    let vectors = rusqlite::Connection::open(home.data.join("vectors.db")).unwrap();
    let recording = "CREATE TABLE turns (hash);
                     CREATE TRIGGER record AFTER INSERT ON vectors BEGIN INSERT INTO turns VALUES (new.hash); END";
    vectors.execute_batch(recording).unwrap();
    for number in 0..NOTES {
        let path = format!("notes/{number}.md");
        home.write(&path, format!("Boat {number} leaves at dawn."));
        fs::File::open(home.corpus.join(path)).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    }
    for number in 0..NOTES / 2 {
        home.write(&format!("memory/conversations/{number}.md"), format!("When does boat {number} leave?"));
        home.write(
            &format!("{number}.eml"),
            format!("From: ana@example.org\nSubject: Boat {number}\n\nIt has left.\n"),
        );
    }
    // So that all of them wait when the model is loaded.
    home.serve().stop();
    let _daemon = serve(&home);

    let index = index::connect(&home.data.join("knowledge.db")).unwrap();
    let mut of_notes = index.prepare("SELECT chunks FROM documents WHERE path LIKE 'notes/%'").unwrap();
    let turn_of = |record: rusqlite::Result<[u8; 12]>| -> usize {
        let hash = i64::from_le_bytes(*record.unwrap().last_chunk().unwrap());
        vectors.query_row("SELECT rowid FROM turns WHERE hash = ?", [hash], |row| row.get(0)).unwrap()
    };
    let turns = of_notes.query_map([], |row| row.get(0)).unwrap().map(turn_of);
    // Each of the other workers, three at most, may be late with one.
    assert!(turns.filter(|turn| *turn <= NOTES).count() >= NOTES - 3);
}

#[test]
fn a_moved_or_unchanged_chunk_is_embedded_once_and_a_forgotten_one_is_erased() {
    let home = Home::with(&[
        ("old/a.md", "# Harbour\n## 2026-05-04\nThe boats leave at dawn.\n## 2026-05-05\nThe nets are mended."),
        ("b.md", "Bread"),
    ]);
    let daemon = serve(&home);
    mark_vectors(&home);
    fs::rename(home.corpus.join("old/a.md"), home.corpus.join("old/renamed.md")).unwrap();
    home.write("old/renamed.md", home.read("old/renamed.md").replace("mended", "dried"));
    daemon.wait_to_find("\"dried\"", &["old/renamed.md"]);
    home.run(&["reindex"]);
    wait_for_state(&daemon, "ready");
    daemon.stop();
    let daemon = serve(&home);
    assert_eq!(count_vectors(&home), (4, 3));

    fs::remove_dir_all(home.corpus.join("old")).unwrap();
    home.run(&["forget", "old"]);
    assert_eq!(count_vectors(&home), (1, 1));
    assert_eq!(wait_for_state(&daemon, "ready")["embedded"], 1);
}

#[test]
fn without_a_model_words_work_status_says_why_and_it_is_tried_again() {
    let home = Home::with(&[("a.md", "Le vétérinaire soigne les chiens et les chats.")]);
    home.configure("[semantic]\nmodel_dir = \"model\"");
    let daemon = start(&home);
    assert_contains(wait_for_state(&daemon, "unavailable")["reason"].as_str().unwrap(), "model");
    daemon.settle();
    assert_eq!((daemon.find("chien").len(), daemon.get("/healthz").status), (1, 200));
    assert_contains(
        daemon.call("search_knowledge", json!({"query": "chien", "mode": "semantic"}))["note"].as_str().unwrap(),
        "words alone",
    );
    std::os::unix::fs::symlink(model_dir(), home.path().join("model")).unwrap();
    wait_for_state(&daemon, "ready");
    // That folder holds no reranker, which questions can do without.
    assert_eq!(daemon.find("who looks after sick pets"), ["a.md"]);
}

#[test]
fn a_sentence_remembered_without_its_stop_words_beats_passages_on_its_subject() {
    let tart = "# Apple tart\n\nPeel the apples, roll the pastry and bake for forty minutes with butter and sugar. Meanwhile \
                we move a disk to a safe after a backup. Serve the tart warm with cream, cinnamon and a glass of cider.";
    let routine = "Each Friday, once the nightly copy of the server has finished and its checksums are verified, the external \
                   drive is unplugged. We carry it off site and lock it in the fireproof safe, then bring back the older \
                   disk for next week.";
    let home = Home::with(&[("tart.md", tart)]);
    (1..=6).for_each(|number| home.write(&format!("{number}.md"), format!("# Routine {number}\n\n{routine}")));
    assert_eq!(serve(&home).find("we move disk to safe after backup")[0], "tart.md");
}

#[test]
fn words_go_on_when_the_models_file_fails_and_meaning_returns_with_it() {
    let home = Home::with(&[("a.md", "The backup disk is replaced every Friday.")]);
    let (folder, original) = (home.path().join("model"), model_dir());
    fs::create_dir(&folder).unwrap();
    let copy = |name: &str| fs::copy(original.join(name), folder.join(name)).unwrap();
    copy("tokenizer.json");
    copy("model.safetensors");
    home.configure(&format!("[semantic]\nmodel_dir = {folder:?}"));
    let daemon = start(&home);
    wait_for_state(&daemon, "ready");

    fs::write(folder.join("model.safetensors"), "").unwrap();
    let answer = daemon.search("backup");
    assert_eq!(answer["results"][0]["path"], "a.md");
    assert_contains(answer["note"].as_str().unwrap(), "words alone");
    wait_for_state(&daemon, "unavailable");
    copy("model.safetensors");
    wait_for_state(&daemon, "ready");
    assert_eq!(daemon.find("quand change-t-on le disque de sauvegarde ?"), ["a.md"]);
}
