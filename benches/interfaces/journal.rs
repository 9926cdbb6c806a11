//! Searches by date, and lists of tasks, in a journal beside the corpus.

use jiff::ToSpan;
use serde_json::{Value, json};

use crate::ROUNDS;
use crate::workload::harness::{Daemon, Home};
use crate::workload::{Sample, call, measure, until_found, until_ready};

pub fn dates_and_tasks(home: &Home, daemon: &Daemon, samples: &[Sample]) {
    for (day, Sample { short, long, .. }) in jiff::civil::date(2026, 1, 1).series(1.day()).zip(samples) {
        home.write(&format!("journal/{day}.md"), format!("{long}\n\n- [ ] {short}\n- [x] journalled\n"));
    }
    until_found(daemon, "journalled");
    until_ready(daemon);
    daemon.wait_for_vectors();
    let search = |name: &str, arguments: fn(&Sample) -> Value| {
        measure(&format!("search_knowledge, {name}"), ROUNDS, |round| {
            call(daemon, "search_knowledge", arguments(&samples[round]))
        });
    };
    search("between dates", |sample| json!({"query": sample.short, "after": "2026-02", "before": "2026-04"}));
    search("sorted by date", |sample| json!({"query": sample.short, "sort": "newest"}));
    search("a month in the query", |sample| json!({"query": format!("{} in March 2026", sample.short)}));
    search("a day alone", |_| json!({"query": "12 mars 2026"}));
    search("open tasks", |_| json!({"tasks": "open"}));
    search("open tasks, with words", |sample| json!({"tasks": "open", "query": sample.short}));
    measure("get_document, a folder", ROUNDS, |_| call(daemon, "get_document", json!({"name": "journal/"})));
}
