//! What `alexandria hook` does with one of Claude Code's events.

pub(crate) mod calls;
pub(crate) mod key;
pub(crate) mod ledger;

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result};
use foundation::hook::{BRIEF_ROUTE, BriefRequest, Pushed, RECALL_ROUTE, RecallRequest};
use serde::Deserialize;
use serde_json::{Value, json};

use self::calls::Calls;
pub use self::calls::{SLOWNESS_VARIABLE, time_limit};
use self::ledger::{Briefing, Conversation, Ledger};
use crate::choices::Choices;
use crate::conversations::{self, secrets, transcript};
use crate::laptop::path_variable;
use crate::{Laptop, Pairing};

/// In bytes. Of a longer prompt only the two ends are sent: what lies between is mostly pasted.
const PROMPT_END: usize = 2000;

#[derive(Deserialize)]
struct Event {
    hook_event_name: Kind,
    session_id: String,
    cwd: PathBuf,
    transcript_path: Option<PathBuf>,
    source: Option<Source>,
    /// As bytes, since JavaScript may cut a character in two.
    prompt: Option<serde_bytes::ByteBuf>,
    /// Inside a subagent.
    agent_id: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
enum Kind {
    SessionStart,
    UserPromptSubmit,
    Stop,
    SessionEnd,
    #[serde(other)]
    Other,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Source {
    Resume,
    #[serde(other)]
    Other,
}

/// `print` is given the hook's JSON, if there is any, before the slower work is done.
pub fn run(input: &[u8], begun: Instant, print: impl FnOnce(Value)) -> Result<()> {
    let event: Event = serde_json::from_slice(input).ok().context("the input is not an event of Claude Code's")?;
    let laptop = Laptop::of_environment()?;
    if event.hook_event_name == Kind::Other || event.agent_id.is_some() || !laptop.paired().exists() {
        return Ok(());
    }
    let (choices, ledger) = (Choices::load(&laptop)?, Ledger::open(&laptop)?);
    let mut conversation = meet(&ledger, &event)?;
    let pairing = key::of(&laptop, &mut conversation)?;
    let prompt = event.prompt.as_ref().map(|bytes| String::from_utf8_lossy(bytes)).unwrap_or_default();
    let was_or_is_keyless = conversation.had_no_key || pairing.is_none();
    conversation.had_no_key = pairing.is_none();
    ledger.save(&conversation)?;
    if was_or_is_keyless {
        conversations::pass_over(&ledger, &conversation)?;
    }
    let is_off_the_record = conversations::asks_to_be_left_out(&prompt);
    if is_off_the_record {
        conversations::mark_left_out(&ledger, &conversation)?;
    }
    let calls = Calls::new(&ledger, begun);
    let mut pushed = Ok(());
    if let Some(pairing) = pairing.as_ref().filter(|pairing| choices.recalls(pairing.project.as_deref())) {
        let push = Push { ledger: &ledger, calls: &calls, pairing, conversation: &conversation };
        match push.for_event(&event, &prompt) {
            Ok(Some(output)) => print(output),
            nothing => pushed = nothing.map(drop),
        }
    }
    // A prompt waits for its hook.
    let has_time = event.hook_event_name != Kind::UserPromptSubmit || is_off_the_record;
    if has_time && (choices.keeps_any() || ledger.has_waiting()?) {
        conversations::catch_up(&laptop, &choices, &ledger, &calls)?;
    }
    if event.hook_event_name == Kind::SessionStart {
        ledger.drop_old()?;
    }
    ledger.shorten_log()?;
    pushed
}

/// A conversation belongs to the folder that Claude Code was started in, whatever `cd` it runs later.
fn meet(ledger: &Ledger, event: &Event) -> Result<Conversation> {
    let started_in = path_variable("CLAUDE_PROJECT_DIR").unwrap_or_else(|| event.cwd.clone());
    let mut conversation =
        ledger.find(&event.session_id)?.unwrap_or_else(|| Conversation::new(&event.session_id, &started_in));
    if event.source == Some(Source::Resume) {
        conversation.folder = started_in;
    }
    conversation.transcript = event.transcript_path.clone().or(conversation.transcript);
    Ok(conversation)
}

struct Push<'a> {
    ledger: &'a Ledger,
    calls: &'a Calls<'a>,
    pairing: &'a Pairing,
    conversation: &'a Conversation,
}

impl Push<'_> {
    fn for_event(&self, event: &Event, prompt: &str) -> Result<Option<Value>> {
        let mut parts = Vec::new();
        match (event.hook_event_name, self.conversation.briefing) {
            // The brief is still among its messages.
            (Kind::SessionStart, Briefing::Given) if event.source == Some(Source::Resume) => {}
            (Kind::SessionStart, _) => parts.extend(self.brief()?),
            (Kind::UserPromptSubmit, Briefing::Owed) => {
                parts.extend(self.brief()?);
                parts.extend(self.recall(prompt).unwrap_or_default());
            }
            (Kind::UserPromptSubmit, _) => parts.extend(self.recall(prompt)?),
            _ => {}
        }
        let joined = |field: fn(&Pushed) -> &str, separator| {
            parts.iter().map(field).filter(|text| !text.is_empty()).collect::<Vec<_>>().join(separator)
        };
        let (context, summary) = (joined(|part| &part.context, "\n"), joined(|part| &part.summary, ". "));
        let mut output = json!({"systemMessage": summary});
        if !context.is_empty() {
            let name = format!("{:?}", event.hook_event_name);
            output["hookSpecificOutput"] = json!({"hookEventName": name, "additionalContext": context});
        }
        Ok((!summary.is_empty()).then_some(output))
    }

    /// If the server is away, the first prompt after its return gets it.
    fn brief(&self) -> Result<Option<Pushed>> {
        let id = &self.conversation.id;
        self.ledger.set_briefing(id, Briefing::Owed)?;
        let request = BriefRequest { conversation: id.clone(), project: self.conversation.project_name() };
        let brief = self.ask(BRIEF_ROUTE, &request)?;
        if brief.is_some() {
            self.ledger.set_briefing(id, Briefing::Given)?;
        }
        Ok(brief)
    }

    fn recall(&self, prompt: &str) -> Result<Option<Pushed>> {
        let (id, prompt) = (&self.conversation.id, secrets::masked_ends(prompt, PROMPT_END));
        if prompt.trim().is_empty() || transcript::is_a_notice(&prompt) {
            return Ok(None);
        }
        let request = RecallRequest { conversation: id.clone(), prompt, shown: self.ledger.shown(id)? };
        self.ask(RECALL_ROUTE, &request)
    }

    fn ask(&self, route: &str, request: &impl serde::Serialize) -> Result<Option<Pushed>> {
        let pushed: Option<Pushed> = self.calls.ask(self.pairing, route, request)?;
        pushed.iter().try_for_each(|pushed| self.ledger.add_shown(&self.conversation.id, &pushed.paths))?;
        Ok(pushed)
    }
}
