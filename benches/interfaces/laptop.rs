//! What a paired laptop does. Each time is that of a whole process, with its TLS handshake.

use serde_json::json;

use crate::workload::harness::{Daemon, Home, Laptop, assert_contains};
use crate::workload::{RECALLED_NOTE, RECALLING_PROMPT, Sample, call, measure, report, timed, until_found};

const ROUNDS: usize = 50;
const CONVERSATIONS: usize = 200;

pub fn hooks(home: &Home, daemon: &Daemon, samples: &[Sample]) {
    let (laptop, (path, text)) = (Laptop::new(), RECALLED_NOTE);
    laptop.connect(home, &["hooks"], &["--conversations"]);
    call(daemon, "write_note", json!({"path": "memory/profile.md", "content": "Answer in French."}));
    home.write(path, text);
    until_found(daemon, "quillfeather");

    let mut times = Vec::new();
    for (asked, answered) in samples.iter().zip(samples.iter().rev()).take(CONVERSATIONS) {
        let talk = laptop.talk("quillfeather");
        talk.write("user", asked.long.as_str());
        talk.write("assistant", json!([{"type": "text", "text": answered.long}]));
        times.push(timed(|| talk.stop()));
    }
    report("hook: a turn is kept", &mut times);
    daemon.wait_for_vectors();
    let kept = daemon.call("list_topics", json!({"folder": "memory/conversations"}))["total_documents"].take();
    println!("conversations kept: {kept} of {CONVERSATIONS}");

    measure("hook: the brief", ROUNDS, |_| assert_contains(&laptop.talk("quillfeather").start("startup"), "French"));
    let talk = laptop.talk("quillfeather");
    measure("hook: any prompt", ROUNDS, |round| talk.prompt(&samples[round].long));
    measure("hook: a prompt that recalls a note", ROUNDS, |_| {
        assert_contains(&laptop.talk("quillfeather").prompt(RECALLING_PROMPT), path)
    });
    measure("search_knowledge, long, with conversations", ROUNDS, |round| {
        call(daemon, "search_knowledge", json!({"query": samples[round].long}))
    });
}

pub fn adding(home: &Home, daemon: &Daemon, samples: &[Sample]) {
    let laptop = Laptop::new();
    laptop.connect(home, &["adding"], &[]);
    measure("upload, a note", ROUNDS, |round| {
        let reply = daemon.send("POST", &format!("/upload?name={round}.md"), &[], &samples[round].long);
        assert_contains(&reply.body, r#""searchable":"yes""#);
    });
    measure("alexandria add, a web page", ROUNDS, |round| {
        let name = format!("{round}.html");
        laptop.write(&name, format!("<p>{}</p>", samples[round].long));
        assert_contains(&laptop.run(&["add", &name]), "(searchable)");
    });
    for (number, sample) in samples.iter().enumerate().take(100) {
        laptop.write(&format!("case/{number}.md"), &sample.short);
    }
    measure("alexandria add, a folder of 100 notes", 1, |_| laptop.run(&["add", "case"]));
    laptop.write("large.bin", "x".repeat(100_000_000));
    measure("alexandria add, 100 MB that are not read", 1, |_| laptop.run(&["add", "large.bin"]));
    daemon.wait_for_vectors();
}
