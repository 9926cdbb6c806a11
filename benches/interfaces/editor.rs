//! Writing a note of a hundred lines in the pages.

use crate::ROUNDS;
use crate::workload::harness::{Browser, between};
use crate::workload::{Sample, measure};

pub fn editing(owner: &Browser, samples: &[Sample]) {
    let lines: String =
        samples.iter().take(100).map(|sample| format!("{} [[{}]]\n", sample.long, sample.path)).collect();
    let text = |round: usize| format!("- [ ] Task\n\n{lines}\nDraft {round}\n");
    let send = |target: &str, fields: &[(&str, &str)]| {
        let reply = owner.post(target, fields);
        assert!(reply.status < 400, "{target}: {}", reply.status);
        reply.body
    };
    let version = |name: &str| {
        between(&owner.page(&format!("/write/memory/{name}.md")), r#"name="version" value=""#, "\"").to_owned()
    };

    measure("page /preview", ROUNDS, |round| send("/preview", &[("path", ""), ("text", &text(round))]));
    measure("page /suggestions, for a link", ROUNDS, |round| {
        let letters: String = samples[round].short.chars().filter(char::is_ascii_alphabetic).take(4).collect();
        owner.page(&format!("/suggestions?kind=link&q={letters}"))
    });
    measure("page /write, a new note", 20, |round| {
        send("/write", &[("folder", "memory"), ("name", &format!("draft{round}")), ("text", &text(round))])
    });
    measure("page /write, opened and saved", 20, |round| {
        send("/write/memory/draft0.md", &[("version", &version("draft0")), ("text", &text(round + 1))])
    });
    let versions: Vec<String> = (0..20).map(|round| version(&format!("draft{round}"))).collect();
    measure("page /tick", versions.len(), |round| {
        let fields = [("line", "0"), ("text", "- [ ] Task"), ("version", &versions[round]), ("done", "true")];
        send(&format!("/tick/memory/draft{round}.md"), &fields)
    });
}
