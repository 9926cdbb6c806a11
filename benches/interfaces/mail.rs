//! Messages, mailboxes and scans.

use std::io::Write;

use serde_json::json;

use crate::workload::harness::{Daemon, Home, picture};
use crate::workload::{Sample, call, measure, until_found, until_ready};

const MESSAGES: usize = 2000;
/// Of ten words each.
const LINES_A_MESSAGE: usize = 36;

/// It alone holds `mark(number)`.
fn message(number: usize, samples: &[Sample]) -> String {
    let mut random = fastrand::Rng::with_seed(number as u64);
    let lines: Vec<&str> = (0..LINES_A_MESSAGE).map(|_| random.choice(samples).unwrap().long.as_str()).collect();
    let head = format!("From: ana@example.org\nSubject: Order {number}\nDate: 12 Mar 2026 09:00 +0100");
    format!("{head}\nContent-Type: text/plain; charset=utf-8\n\n{} {}\n", lines.join(" "), mark(number))
}

fn mark(number: usize) -> String {
    format!("order{number}x{number}y")
}

pub fn mail(home: &Home, daemon: &Daemon, samples: &[Sample]) {
    let in_mailbox = |number| format!("From ana Thu Mar 12 09:00:00 2026\n{}\n", message(number, samples));
    measure("a message: saved to searchable", 20, |round| {
        let number = 2 * MESSAGES + round;
        home.write(&format!("mail/{round}.eml"), message(number, samples));
        until_found(daemon, &mark(number));
    });
    let mailbox: String = (0..MESSAGES).map(in_mailbox).collect();
    measure("2,000 messages: saved to searchable", 1, |_| {
        home.replace("mail/all.mbox", &mailbox);
        until_found(daemon, &mark(0));
    });
    until_ready(daemon);
    let mut file = std::fs::File::options().append(true).open(home.corpus.join("mail/all.mbox")).unwrap();
    measure("2,000 messages: one more, to searchable", 1, |_| {
        file.write_all(in_mailbox(MESSAGES).as_bytes()).unwrap();
        until_found(daemon, &mark(MESSAGES));
    });
    measure("2,000 messages: get_document, one", 20, |round| {
        call(daemon, "get_document", json!({"name": "mail/all.mbox", "section": format!("Order {}", round * 90)}))
    });
}

pub fn scans(home: &Home, daemon: &Daemon) {
    if !daemon.status()["index"]["ocr"]["install"].is_null() {
        return println!("OCR is not installed, and is not timed");
    }
    let animals = ["narwhal", "platypus", "armadillo"];
    let pictures = animals.map(|animal| picture(home, &format!("The {animal} was paid for in March")));
    measure("a scanned line: saved to searchable", animals.len(), |round| {
        home.write(&format!("inbox/{round}.png"), &pictures[round]);
        until_found(daemon, &format!("{} was paid for", animals[round]));
    });
}
