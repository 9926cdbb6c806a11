//! Messages and mailboxes in the corpus.

use serde_json::json;

use crate::changes::{assert_equals_a_fresh_index, id_of};
use crate::harness::{Home, assert_contains, strings, wait_until};

fn message(sender: &str, day: u32, subject: &str, body: &str) -> String {
    format!(
        "From: {sender}@example.org\nTo: me@example.org\nSubject: {subject}\nDate: {day} Mar 2026 09:00 +0100\n\n{body}\n"
    )
}

fn in_mailbox(message: &str) -> String {
    format!("From someone Sun Mar  1 09:00:00 2026\n{message}\n")
}

/// Ten messages, each quoting all those before it.
fn thread() -> Vec<String> {
    let mut body = "The walrus invoice is payable in sixty days.".to_owned();
    let mut messages = vec![message("ana", 1, "Terms", &body)];
    for day in 2..=10 {
        let quoted: String = body.lines().map(|line| format!("> {line}\n")).collect();
        body = format!("Reply number {day}.\n\nOn {} March, Ana wrote:\n{quoted}", day - 1);
        messages.push(message("bo", day, "Re: Terms", &body));
    }
    messages
}

#[test]
fn a_message_has_its_date_its_properties_and_its_origin() {
    let home = Home::with(&[("a.eml", &message("ana", 12, "Réunion du 2 avril 2026", "Le budget est validé."))]);
    let daemon = home.serve();
    let hit = daemon.search("budget")["results"][0].take();
    assert_eq!([&hit["title"], &hit["date"], &hit["source"]], ["Réunion du 2 avril 2026", "2026-03-12", "mail"]);
    for (key, value) in [("from", "ana@example.org"), ("to", "ME@example.org"), ("date", "2026-03-12")] {
        assert_eq!(daemon.find_with(json!({"properties": {key: value}})), ["a.eml"], "{key}");
    }
}

#[test]
fn a_quoted_sentence_is_found_once_whether_or_not_its_message_is_there() {
    let home = Home::new();
    thread().iter().enumerate().for_each(|(number, message)| home.write(&format!("files/{number}.eml"), message));
    home.write("box/all.mbox", thread().iter().map(|message| in_mailbox(message)).collect::<String>());
    let daemon = home.serve();
    let hits = |folder| {
        daemon.call("search_knowledge", json!({"query": "walrus", "folder": folder, "limit": 20}))["results"].take()
    };
    assert_eq!(strings(&hits("files"), "path"), ["files/0.eml"]);
    assert_eq!(strings(&hits("box"), "date"), ["2026-03-01"]);
    std::fs::remove_file(home.corpus.join("files/0.eml")).unwrap();
    wait_until("the quote to stand in", || strings(&hits("files"), "heading") == ["Re: Terms > Quoted messages"]);
}

#[test]
fn a_mailbox_is_searched_and_read_by_message_as_it_grows_and_leaves_no_trace() {
    // Long enough to be indexed in several batches.
    let long = "A line of the minutes, which goes on and on.\n".repeat(35_000);
    let mut mailbox = in_mailbox(&message("ana", 1, "Minutes", &long)) + &in_mailbox("Noise: only\n");
    mailbox += &in_mailbox(&message("bo", 2, "Budget", "The walrus costs 45."));
    let home = Home::with(&[("acme/Inbox.mbox/mbox", &mailbox)]);
    let daemon = home.serve();
    assert_contains(&daemon.problem("acme/Inbox.mbox/mbox").unwrap(), "message 2: the file is corrupt");

    home.write("acme/Inbox.mbox/mbox", mailbox + &in_mailbox(&message("cy", 3, "Price", "The walrus costs 50.")));
    let dates = |arguments| strings(&daemon.call("search_knowledge", arguments)["results"], "date");
    wait_until("the new message", || {
        dates(json!({"query": "walrus", "sort": "newest"})) == ["2026-03-03", "2026-03-02"]
    });
    assert_eq!(dates(json!({"query": "walrus", "properties": {"from": "bo@example.org"}})), ["2026-03-02"]);
    let section = daemon.attempt("get_document", json!({"name": "acme/Inbox.mbox/mbox", "section": "Budget"})).unwrap();
    assert!(section.ends_with("Date: 2026-03-02 09:00\n\nThe walrus costs 45.\n\n"), "{section}");
    let read = |section: &str| {
        let reply = daemon.attempt("get_document", json!({"name": "acme/Inbox.mbox/mbox", "section": section}));
        reply.unwrap().split_once("\n\n").unwrap().1.to_owned()
    };
    // The first message fills the first page of the whole.
    assert_eq!(read("Minutes"), read(""));
    assert!(read("Price").ends_with("The walrus costs 50.\n"));
    let refusal = daemon.refusal("get_document", json!({"name": "acme/Inbox.mbox/mbox", "section": "Agenda"}));
    assert_contains(&refusal, r#""2026-03-02: Budget", "2026-03-03: Price"]"#);

    std::fs::remove_dir_all(home.corpus.join("acme")).unwrap();
    home.run(&["forget", "acme"]);
    assert!(!home.data_holds("walrus") && !home.data_holds("minutes"));
}

#[test]
fn of_a_long_mailbox_that_grew_only_the_new_message_is_indexed() {
    let long = "A line of the minutes, which goes on and on.\n".repeat(8_200);
    let mailbox = in_mailbox(&message("ana", 1, "Minutes", &long));
    let home = Home::with(&[("all.mbox", &mailbox)]);
    let daemon = home.serve();
    let id = id_of(&home, "all.mbox");
    let in_another_language = message("bo", 2, "Budget", "Le prix du walrus est de 45 euros.");
    home.replace("all.mbox", mailbox + &in_mailbox(&in_another_language));
    daemon.wait_to_find("walrus", &["all.mbox"]);
    assert_eq!(id_of(&home, "all.mbox"), id);
    assert_equals_a_fresh_index(&home);
}

#[test]
fn no_file_is_skipped_in_silence_and_no_passage_is_empty() {
    let files = ["a/x.json", "a/y.JSON", "a/Makefile", "a/passport.jpg", "b/z.json"].map(|path| (path, "{}"));
    let home = Home::with(&files);
    for extension in ["pdf", "eml", "emlx", "mbox", "rtf", "vtt", "srt", "ics", "canvas", "ipynb"] {
        home.write(&format!("a/broken.{extension}"), "neither this nor that");
    }
    let daemon = home.serve();
    let index = daemon.status()["index"].take();
    assert_eq!(index["skipped"], json!({".json": 3, ".jpg": 1, "(none)": 1}));
    assert_eq!(index["problem_count"], 10);
    assert_contains(&home.run(&["status"]), "Not read  3 .json");
    assert_contains(&daemon.refusal("get_document", json!({"name": "x.json"})), "a/x.json exists, but is not read");
    assert_contains(&daemon.refusal("get_document", json!({"name": "a/passport.jpg"})), "only in inbox/");
    let passages =
        strings(&daemon.call("search_knowledge", json!({"query": "broken", "limit": 20}))["results"], "passage");
    assert!(passages.len() == 10 && passages.iter().all(|passage| passage.starts_with("[No text: ")), "{passages:?}");

    let limited = daemon.with_key(Some(&home.key("b", &["--folder", "b"])));
    assert_eq!(limited.status()["index"]["skipped"], json!({".json": 1}));
    assert_contains(&limited.refusal("get_document", json!({"name": "a/x.json"})), "no document is called");
    std::fs::remove_file(home.corpus.join("b/z.json")).unwrap();
    wait_until("the count to follow", || daemon.status()["index"]["skipped"][".json"] == 2);
}

#[test]
fn an_attachment_that_looks_like_headings_and_fences_hides_no_message_and_cuts_none_short() {
    let with_attachment = |day, subject, text: &str| {
        let head = "Content-Type: text/markdown\nContent-Disposition: attachment; filename=a.md";
        let parts = format!("Content-Type: multipart/mixed; boundary=B\n\n--B\n\nHello\n--B\n{head}\n\n{text}\n--B--");
        in_mailbox(&message("ana", day, subject, "BODY").replace("\nBODY", &parts))
    };
    let filler = "A paragraph that goes on and on.\n\n".repeat(200);
    let mailbox = with_attachment(1, "One", &format!("<!--\n# old\n-->\n\n{filler}walrus"))
        + &with_attachment(2, "Two", " ```\ncode\n```\n\nbye")
        + &with_attachment(3, "Fence", "```\nleft open")
        + &with_attachment(4, "Comment", "<!-- left open")
        + &in_mailbox(&message("bo", 5, "Last", "narwhal"));
    let home = Home::with(&[("all.mbox", &mailbox)]);
    let daemon = home.serve();
    let read = |section: &str| daemon.attempt("get_document", json!({"name": "all.mbox", "section": section})).unwrap();
    assert_contains(&read("2026-03-01: One"), "walrus");
    for section in ["2026-03-03: Fence", "2026-03-04: Comment"] {
        let text = read(section);
        assert!(text.contains("left open") && !text.contains("Last"), "{text}");
    }
    assert_contains(&read("2026-03-05: Last"), "narwhal");
}
