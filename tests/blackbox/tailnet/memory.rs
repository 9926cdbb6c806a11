//! What the model is sent by the real Claude Code, once the plugin is installed.

use super::claude_code::CLAUDE;
use super::desk::Desk;
use crate::harness::{BINARY, Home, assert_contains, files_below};

const FEEDING: &str = "what is the feeding schedule of the walrus at the aquarium?";
const TOKEN: &str = "ghp_Zx9Qm2Lk7Vb4Nc8Rt5Yw1Hs6Jd3Fg0PaEuIo";

impl Desk<'_> {
    /// What Claude Code prints for a prompt, and the messages of its last request to the model.
    #[track_caller]
    fn ask(&self, folder: &str, options: &str, prompt: &str) -> (String, String) {
        self.requests.lock().clear();
        let answer = crate::harness::said(self.command_in(folder, CLAUDE, options).args(["-p", prompt]), true);
        let requests = self.requests.lock();
        (answer, requests.iter().rfind(|request| request["tools"][0].is_object()).unwrap()["messages"].to_string())
    }
}

#[test]
fn the_model_gets_the_brief_and_a_recalled_note_of_its_own_client_and_answers_while_the_server_is_down() {
    let home = Home::with(&[
        ("memory/profile.md", "pnpm, jamais npm"),
        ("acme/a.md", "The feeding schedule of the walrus at the aquarium: noon."),
        ("globex/a.md", "The feeding schedule of the walrus at the aquarium: dusk."),
    ]);
    let mut desk = Desk::new(&home);
    desk.connect_globally();
    assert_contains(&desk.run(CLAUDE, "plugin validate .claude/skills/alexandria"), "passed");
    let (answer, messages) = desk.ask("", "", "continue");
    assert!(messages.contains("pnpm, jamais npm") && !messages.contains("<alexandria-recall>"), "{messages}");
    // Nobody is there to allow the search.
    assert_contains(&answer, "globex/a.md");

    desk.connect_project("acme", "work/acme");
    let (_, messages) = desk.ask("work/acme/src", "", FEEDING);
    assert_contains(
        messages.split_once("<alexandria-recall>").unwrap().1.split_once("</alexandria-recall>").unwrap().0,
        "noon",
    );
    assert!(["globex", "dusk", "pnpm"].iter().all(|part| !messages.contains(part)), "{messages}");

    desk.daemon.take().unwrap().stop();
    let (answer, messages) = desk.ask("", "", FEEDING);
    assert!(answer.contains("The tool gave") && !messages.contains("<alexandria-"), "{messages}");
    assert!(!home.corpus.join("memory/conversations").exists());
}

#[test]
fn a_decision_on_one_laptop_is_recalled_on_another_and_a_token_stays_behind() {
    let home = Home::with(&[("memory/profile.md", "pnpm, jamais npm")]);
    let mut desk = Desk::new(&home);
    desk.run(BINARY, &format!("connect {} --yes --conversations", desk.link(&["first"])));
    desk.ask("shop", "", &format!("We decided to keep the sessions of Norvent in Valkey. Push with {TOKEN}"));
    desk.ask("shop", "--continue", "second prompt");
    desk.ask("shop", "--continue --fork-session", "third prompt");
    let notes = files_below(&home.corpus.join("memory/conversations"));
    let text: String = notes.iter().map(|file| std::fs::read_to_string(file).unwrap()).collect();
    let counts = ["**User:** We decided", "**User:** second", "**User:** third", "**Claude:**", "pnpm", "**User:**"];
    assert_eq!(counts.map(|part| text.matches(part).count()), [1, 1, 1, 3, 0, 3], "{text}");
    assert!(!text.contains(&TOKEN[4..]) && !home.data_holds(&TOKEN[4..]));

    desk.laptop = Desk::another_laptop(&desk.requests);
    desk.connect_globally();
    let (_, messages) = desk.ask("", "", "where do we keep the sessions of Norvent?");
    assert_contains(messages.split_once("<alexandria-recall>").unwrap().1, "Norvent in Valkey");
}
