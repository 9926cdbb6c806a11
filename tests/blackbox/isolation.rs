//! What a limited caller may not see has no effect on what they get. Each test lives the same story in two homes, one of
//! which also has hidden notes, todos, keys and writes, and compares every byte that the caller is given.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::harness::{Browser, Client, Daemon, Home, assert_contains, strings};

const OWN: &str = "clients/acme";
const HIDDEN_FOLDERS: [&str; 4] = ["clients/acme-bis", "clients", "memory", "zoo/clients/acme"];
const MEMBER: &str = "member@example.org";
/// Forms of one word, near spellings, names and codes, so that each way from a query to a term is taken.
const WORDS: [&str; 24] = [
    "zebra",
    "zebras",
    "zebrafish",
    "budget",
    "budgie",
    "plan",
    "minutes",
    "déployée",
    "deployee",
    "déploie",
    "mangeais",
    "mangas",
    "manger",
    "note",
    "v2.4.1",
    "retryPolicy",
    "retry",
    "48000",
    "48 000",
    "the",
    "les",
    "de",
    "2026-03-12",
    "Élodie",
];

fn word(random: &mut Rng) -> &'static str {
    WORDS[random.usize(..WORDS.len())]
}

fn words(random: &mut Rng, most: usize) -> String {
    (0..random.usize(1..=most)).map(|_| word(random)).collect::<Vec<_>>().join(" ")
}

fn note(random: &mut Rng) -> String {
    let [tag, alias, title, link] = [(); 4].map(|()| word(random));
    let front = match random.u8(..5) {
        0 => format!("---\ntags: [{tag}]\naliases: [{alias}]\nstatus: {title}\n---\n"),
        1 => "---\nbroken: [\n---\n".into(),
        _ => String::new(),
    };
    let title = if random.bool() { format!("# {title}\n") } else { String::new() };
    format!("{front}{title}{} [[{link}]]\n\n## {}\n- [ ] {}\n", words(random, 12), word(random), words(random, 30))
}

fn query(random: &mut Rng) -> String {
    let (first, second) = (word(random), word(random));
    match random.u8(..8) {
        0 => format!("\"{first} {second}\""),
        1 => format!("{first} -{second}"),
        2 => format!("{}*", first.chars().take(3).collect::<String>()),
        3 => first.chars().enumerate().filter(|(at, _)| *at != 3).map(|(_, letter)| letter).collect(),
        4 => first.into(),
        _ => words(random, 6),
    }
}

/// Blanks each run of characters that fits `shape`, in which `9` is a digit and `f` a hexadecimal one.
fn blank(text: &str, shape: &str) -> String {
    let fits = |(byte, wanted): (&u8, u8)| match wanted {
        b'9' => byte.is_ascii_digit(),
        b'f' => byte.is_ascii_hexdigit(),
        _ => *byte == wanted,
    };
    let mut bytes = text.as_bytes().to_vec();
    for start in 0..(bytes.len() + 1).saturating_sub(shape.len()) {
        if bytes[start..].iter().zip(shape.bytes()).all(fits) {
            bytes[start..start + shape.len()].fill(b'_');
        }
    }
    String::from_utf8(bytes).unwrap()
}

/// One home, and all that the limited key and the limited person were given in it.
struct Story {
    daemon: Daemon,
    home: Home,
    key: Client,
    person: Browser,
    /// Makes the hidden things, in the home that has some.
    hidden: Option<Rng>,
    seen: Vec<String>,
}

impl Story {
    fn begin(files: &[(String, String)], hidden: Option<Rng>) -> Self {
        let home = Home::new();
        for (number, (path, text)) in files.iter().enumerate() {
            home.write(path, text);
            let time = std::time::UNIX_EPOCH + std::time::Duration::from_secs(1_700_000_000 + number as u64 / 3);
            std::fs::File::open(home.corpus.join(path)).unwrap().set_modified(time).unwrap();
        }
        let description = if hidden.is_some() { "We also advise a rival" } else { "" };
        home.configure(&format!("description = {description:?}\n[notes]\nwritable = [\"\"]"));
        let daemon = home.serve();
        let key = daemon.with_key(Some(&home.key("acme", &["--folder", OWN])));
        let person = home.person(&daemon, MEMBER, &["--folder", OWN]);
        Self { daemon, home, key, person, hidden, seen: Vec::new() }
    }

    /// Times, the uptime and fresh ids differ between any two homes.
    fn see(&mut self, what: &str, reply: &str) {
        let reply = reply.replace(&format!(":{}", self.daemon.port), "");
        let reply: String = reply.split_inclusive('\n').filter(|line| !line.contains("· up for")).collect();
        let fresh = [
            "9999-99-99T99:99:99Z",
            ">9999-99-99</time>",
            "tffffffffffff",
            &"f".repeat(64),
            &"f".repeat(24),
            &"f".repeat(16),
        ];
        self.seen.push(fresh.iter().fold(format!("{what}\n{reply}"), |text, shape| blank(&text, shape)));
    }

    fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let reply = self.key.attempt(tool, arguments.clone()).unwrap_or_else(|refusal| refusal);
        self.see(&format!("{tool} {arguments}"), &reply);
        serde_json::from_str(&reply).unwrap_or_default()
    }

    fn visit(&mut self, page: &str) {
        let reply = self.person.get(page);
        self.see(page, &format!("{} {}", reply.status, reply.body));
    }

    fn do_something_hidden(&mut self) {
        let Some(random) = &mut self.hidden else { return };
        for _ in 0..random.usize(..4) {
            let path = format!("{}/{}.md", random.choice(HIDDEN_FOLDERS).unwrap(), word(random));
            match random.u8(..10) {
                0 => drop(self.daemon.attempt("delete_note", json!({"path": path}))),
                1 => drop(self.home.command(&["key", "create", &format!("key{}", random.u8(..5))]).output()),
                2..=4 => drop(self.daemon.call("create_todo", json!({"title": words(random, 3)}))),
                5 => drop(self.daemon.search(&query(random))),
                _ => drop(
                    self.daemon.call("write_note", json!({"path": path, "content": note(random), "mode": "append"})),
                ),
            }
        }
    }

    fn write(&mut self, random: &mut Rng) {
        for _ in 0..25 {
            self.do_something_hidden();
            let [path, to] = [(); 2].map(|()| format!("{OWN}/memory/{}.md", WORDS[random.usize(..4)]));
            match random.u8(..8) {
                0 => self.call("delete_note", json!({"path": path})),
                1 => self.call("move_note", json!({"path": path, "to": to})),
                2 => self.call("note_history", json!({"path": path, "restore": random.u8(1..4)})),
                3 => self.call("edit_note", json!({"path": path, "old": word(random), "new": word(random)})),
                _ => self.call("write_note", json!({"path": path, "content": note(random), "mode": "append"})),
            };
            // Long enough to need a second page.
            self.call("create_todo", json!({"title": words(random, 3), "description": "long ".repeat(700)}));
            self.call("create_todo", json!({"title": "linked", "note": word(random)}));
            self.call("note_history", json!({"path": path}));
            self.visit(&format!("/history/{path}"));
        }
        let mut page = self.call("list_todos", json!({}));
        let first = strings(&page["todos"], "id").remove(0);
        assert!(page["next_cursor"].is_string());
        while page["next_cursor"].is_string() {
            page = self.call("list_todos", json!({"cursor": page["next_cursor"]}));
        }
        self.call("move_todo", json!({"todoId": first, "newStatus": "done"}));
        self.call("update_todo", json!({"todoId": first, "priority": "high"}));
        self.call("delete_todo", json!({"todoId": first}));
        for number in 0..5 {
            let reply = self.person.post("/settings/keys", &[("name", &format!("key{number}"))]);
            self.see("a new key", &reply.body);
        }
    }

    fn read(&mut self, random: &mut Rng) {
        for _ in 0..40 {
            let (query, name) = (query(random), word(random));
            self.call("search_knowledge", json!({"query": query}));
            self.call("search_knowledge", json!({"query": query, "limit": 3, "tag": word(random)}));
            self.call("get_document", json!({"name": name}));
            self.call("list_topics", json!({"tag": name}));
            let encode = |text: &str| url::form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>();
            self.visit(&format!("/results?q={}", encode(&query)));
            self.visit(&format!("/read/{OWN}/{}.md", encode(name)));
            self.visit(&format!("/suggestions?kind=folder&q={}", encode(&name[..name.ceil_char_boundary(1)])));
            // Their order follows the second in which each was written.
            let mut offered =
                strings(&self.person.get(&format!("/suggestions?kind=link&q={}", encode(name))).json(), "value");
            offered.sort();
            self.see("suggestions", &offered.join("\n"));
            let preview = self.person.post("/preview", &[("path", ""), ("text", &format!("![[{name}]] [[{name}]]"))]);
            self.see("a preview", &preview.body);
        }
        for folder in HIDDEN_FOLDERS.into_iter().chain(["", OWN, "clients/acm"]) {
            self.call("list_topics", json!({"folder": folder}));
            self.call("search_knowledge", json!({"query": "zebra", "folder": folder}));
            self.call("get_document", json!({"name": folder}));
            self.call("note_history", json!({"path": format!("{folder}/zebra.md")}));
            self.visit(&format!("/read/{folder}/zebra.md"));
            self.visit(&format!("/image/{folder}/zebra.svg"));
            for page in ["write", "original", "history"] {
                self.visit(&format!("/{page}/{folder}/zebra.md"));
            }
            self.visit(&format!("/add/file?folder={folder}&name=zebra.md"));
        }
        self.see("instructions", &self.key.instructions());
        self.see("metrics", &self.key.get("/metrics").body);
        self.daemon.settle();
        let status = self.key.status();
        self.see("status", &json!([status["faults"], status["index"], status["semantic"]]).to_string());
        let activity = ["/activity", "/activity?tab=misses", "/activity?tab=deleted"];
        for page in ["/system", "/system/figures", "/board", "/board/columns", "/settings"].into_iter().chain(activity)
        {
            self.visit(page);
        }
    }
}

fn assert_same(alone: &Story, among_others: &Story) {
    for (expected, seen) in alone.seen.iter().zip(&among_others.seen) {
        let difference = expected.lines().zip(seen.lines()).find(|(expected, seen)| expected != seen);
        assert!(expected == seen, "{}: {difference:#?}", expected.lines().next().unwrap());
    }
    assert_eq!(alone.seen.len(), among_others.seen.len());
}

#[test]
fn over_random_hidden_notes_todos_keys_and_writes_a_limited_caller_gets_the_same_bytes() {
    for seed in 0..3 {
        let mut random = Rng::with_seed(seed);
        let mut files: Vec<_> =
            (0..12).map(|_| (format!("{OWN}/{}.md", word(&mut random)), note(&mut random))).collect();
        // More ties than a shortlist holds.
        files.extend((0..160).map(|number| (format!("{OWN}/copies/{number}.md"), "budget of the plan".to_owned())));
        let image_in = |folder: &str| (format!("{folder}/zebra.svg"), "<svg/>".to_owned());
        files.push(image_in(OWN));
        let mut with_hidden = files.clone();
        with_hidden.extend(HIDDEN_FOLDERS.map(image_in));
        for _ in 0..60 {
            let path = format!("{}/{}.md", random.choice(HIDDEN_FOLDERS).unwrap(), word(&mut random));
            with_hidden.push((path, note(&mut random)));
        }
        let [alone, among_others] = [(files, None), (with_hidden, Some(random.fork()))].map(|(files, hidden)| {
            let mut story = Story::begin(&files, hidden);
            // Lists of the newest notes come first: a write's time is not the same in both homes.
            story.visit("/");
            story.call("search_knowledge", json!({"query": "", "folder": "clients"}));
            story.read(&mut random.clone());
            story.write(&mut random.clone());
            story.read(&mut random.clone());
            story
        });
        assert_same(&alone, &among_others);
    }
}

#[test]
fn a_hidden_title_does_not_displace_a_file_name() {
    let own = [("zebra.md", "# Minutes\nzebra"), ("other.md", "zebra zebra zebra zebra")];
    let own = own.map(|(name, text)| (format!("{OWN}/{name}"), text.to_owned()));
    let with_hidden = [&own[..], &[("b/x.md".into(), "# Zebra".into())]].concat();
    let [alone, among_others] = [&own[..], &with_hidden].map(|files| {
        let mut story = Story::begin(files, None);
        story.call("search_knowledge", json!({"query": "zebra"}));
        story
    });
    assert_same(&alone, &among_others);
    assert_contains(&alone.key.instructions(), "clients/acme/memory/");
    assert_eq!(alone.key.get("/metrics").status, 403);
}
