//! Keeps conversations: reads what is new in each transcript, masks it, and sends it when the server can be reached.

pub mod earlier;
pub(crate) mod secrets;
pub(crate) mod transcript;

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, anyhow, bail};
use foundation::clock;
use foundation::hook::{CONVERSATIONS_ROUTE, Excerpt, Kept, Speaker};
use jiff::Timestamp;

use self::transcript::Transcript;
use crate::choices::Choices;
use crate::hook::calls::Calls;
use crate::hook::key;
use crate::hook::ledger::{Conversation, Ledger};
use crate::{Laptop, Pairing, Server};

/// A prompt that starts or ends with it leaves its conversation out.
pub const OFF_THE_RECORD: &str = "#off-the-record";
/// In bytes: about what the server saves within the hook's time.
const BATCH: usize = 200_000;
/// In seconds. After so long with no event, nothing more is expected in a transcript.
const OPEN_FOR: i64 = 86_400;
/// In bytes. Of a longer message, such as a pasted log, only the two ends are kept.
const MESSAGE_END: usize = 50_000;
const NO_KEY: &str = "Claude Code's entry is disabled in its folder, or no longer has the key that it had";
const PUT_OFF: &str = "the hook ran out of time, or the server had just failed to answer";

pub(crate) fn asks_to_be_left_out(prompt: &str) -> bool {
    let mut words = prompt.split_whitespace().map(|word| word.trim_end_matches(|c: char| c.is_ascii_punctuation()));
    [words.next(), words.next_back()].into_iter().flatten().any(|word| word.eq_ignore_ascii_case(OFF_THE_RECORD))
}

fn last_event(conversation: &Conversation) -> Timestamp {
    clock::at(conversation.last_event.unwrap_or_default() / 1000)
}

pub(crate) fn mark_left_out(ledger: &Ledger, conversation: &Conversation) -> Result<()> {
    let first_message =
        || Transcript::open(conversation.transcript.as_ref()?).ok()?.find(|line| Some(line.message()?.id)).ok()?;
    ledger.leave_out(&conversation.id, first_message().as_deref())
}

fn length_of_transcript(conversation: &Conversation) -> Option<u64> {
    Some(conversation.transcript.as_ref()?.metadata().ok()?.len())
}

/// What is said while a conversation has no key is not sent once it has one.
pub(crate) fn pass_over(ledger: &Ledger, conversation: &Conversation) -> Result<()> {
    length_of_transcript(conversation).map_or(Ok(()), |length| ledger.queue(&conversation.id, &[], length))
}

/// Brings the server up to date with every conversation that is open, as far as the hook's time allows.
pub(crate) fn catch_up(laptop: &Laptop, choices: &Choices, ledger: &Ledger, calls: &Calls) -> Result<()> {
    for mut conversation in ledger.open_conversations()? {
        let length = length_of_transcript(&conversation);
        let has_unread = length.is_some() && length != conversation.read_to && !conversation.is_left_out;
        if calls.is_late() {
            break;
        } else if has_unread || ledger.waiting(&conversation.id)? > 0 {
            let outcome = bring_up_to_date(laptop, choices, ledger, calls, &mut conversation);
            record_outcome(ledger, &conversation, &outcome)?;
        } else if clock::now().as_second() - last_event(&conversation).as_second() > OPEN_FOR {
            ledger.close(&conversation)?;
        }
    }
    Ok(())
}

fn record_outcome(ledger: &Ledger, conversation: &Conversation, outcome: &Result<()>) -> Result<()> {
    match outcome {
        Err(error) => ledger.set_problem(&conversation.id, Some(&format!("{error:#}"))),
        Ok(()) if ledger.waiting(&conversation.id)? == 0 => ledger.set_problem(&conversation.id, None),
        // Sending was put off, so the last failure still says why.
        Ok(()) => Ok(()),
    }
}

fn bring_up_to_date(
    laptop: &Laptop,
    choices: &Choices,
    ledger: &Ledger,
    calls: &Calls,
    conversation: &mut Conversation,
) -> Result<()> {
    let pairing = key::of(laptop, conversation)?;
    match choices.keeps_since(conversation.project.as_deref()).filter(|_| !choices.leaves_out(&conversation.folder)) {
        Some(_) if conversation.had_no_key => pass_over(ledger, conversation)?,
        Some(since) => collect(choices, ledger, conversation, Reach::Since(since, calls.end_of_reading()))?,
        None => {
            ledger.drop_waiting_messages(&conversation.id)?;
            pass_over(ledger, conversation)?;
        }
    }
    let Some(pairing) = pairing else {
        return if ledger.waiting(&conversation.id)? > 0 { bail!(NO_KEY) } else { Ok(()) };
    };
    send(ledger, conversation, |excerpt| calls.ask(&pairing, CONVERSATIONS_ROUTE, excerpt))
}

/// How much of a transcript is read.
enum Reach {
    /// What is new and no earlier than this, until that instant.
    Since(Timestamp, Instant),
    Everything,
}

/// Moves messages from the transcript to the outbox.
fn collect(choices: &Choices, ledger: &Ledger, conversation: &Conversation, reach: Reach) -> Result<()> {
    let Some(file) = conversation.transcript.as_ref().filter(|file| file.exists() && !conversation.is_left_out) else {
        return Ok(());
    };
    let mut transcript = Transcript::open(file)?;
    let (since, until) = match reach {
        Reach::Since(since, until) => {
            transcript.resume(conversation.read_to, since)?;
            (since, Some(until))
        }
        Reach::Everything => (Timestamp::MIN, None),
    };
    let (mut messages, left_out) = (Vec::new(), ledger.first_messages_left_out()?);
    while let Some(line) = transcript.next_line()? {
        if let Some(mut message) = line.message() {
            if left_out.contains(&message.id)
                || (message.speaker == Speaker::User && asks_to_be_left_out(&message.text))
            {
                return mark_left_out(ledger, conversation);
            }
            if message.time >= since && !line.cwd.as_ref().is_some_and(|cwd| choices.leaves_out(cwd)) {
                message.text = secrets::masked_ends(&message.text, MESSAGE_END);
                messages.push(message);
            }
        }
        if until.is_some_and(|until| Instant::now() > until) {
            break;
        }
    }
    ledger.queue(&conversation.id, &messages, transcript.position)
}

/// `post` gives `None` when it has sent nothing.
fn send(ledger: &Ledger, conversation: &Conversation, post: impl Fn(&Excerpt) -> Result<Option<Kept>>) -> Result<()> {
    while let Some(batch) = ledger.next_batch(conversation, BATCH)?
        && post(&batch.excerpt)?.is_some()
    {
        ledger.confirm(&batch)?;
    }
    Ok(())
}

/// For a command, which may wait.
fn send_patiently(ledger: &Ledger, conversation: &Conversation, pairing: Option<Pairing>) -> Result<()> {
    let outcome = match pairing.map(Server::new) {
        Some(server) => send(ledger, conversation, |excerpt| server.ask(CONVERSATIONS_ROUTE, excerpt).map(Some)),
        None => Err(anyhow!(NO_KEY)),
    };
    record_outcome(ledger, conversation, &outcome)?;
    outcome
}

/// A conversation that the hook has met.
pub struct Summary {
    pub id: String,
    pub folder: PathBuf,
    pub last_event: Timestamp,
    pub standing: Standing,
}

pub enum Standing {
    NotKept,
    LeftOut,
    Sent,
    /// So many messages, and why.
    Waiting(usize, String),
}

/// The latest first.
pub fn summaries(laptop: &Laptop, choices: &Choices) -> Result<Vec<Summary>> {
    if !Ledger::file(laptop).exists() {
        return Ok(Vec::new());
    }
    let ledger = Ledger::open(laptop)?;
    let summary = |conversation: Conversation| {
        let last_event = last_event(&conversation);
        let standing = match ledger.waiting(&conversation.id)? {
            0 if conversation.is_left_out || choices.leaves_out(&conversation.folder) => Standing::LeftOut,
            0 if choices.keeps_since(conversation.project.as_deref()).is_none() => Standing::NotKept,
            0 => Standing::Sent,
            count => Standing::Waiting(count, conversation.problem.unwrap_or_else(|| PUT_OFF.into())),
        };
        Ok(Summary { id: conversation.id, folder: conversation.folder, last_event, standing })
    };
    ledger.all_conversations()?.into_iter().map(summary).collect()
}

/// The conversation whose id starts so is no longer kept, and its note is deleted.
pub fn leave_out(laptop: &Laptop, start_of_id: &str) -> Result<()> {
    let ledger = Ledger::open(laptop)?;
    let mut matching = earlier::all_conversations(laptop, &ledger)?;
    matching.retain(|conversation| !start_of_id.is_empty() && conversation.id.starts_with(start_of_id));
    let conversation = match &mut matching[..] {
        [only] => only,
        [] => bail!("no conversation's id starts with {start_of_id:?}; `alexandria conversations` lists them"),
        several => bail!("{} ids start with {start_of_id:?}; give more of it", several.len()),
    };
    let pairing = key::of(laptop, conversation)?;
    ledger.save(conversation)?;
    mark_left_out(&ledger, conversation)?;
    let sent = send_patiently(&ledger, conversation, pairing);
    sent.map_err(|cause| cause.context("no more of it will be sent, but its note, if it has one, is not deleted yet"))
}
