//! Transcripts of calls and subtitles: WebVTT and SubRip. Each turn of a speaker is a paragraph that starts with its time.

use anyhow::ensure;
use text::markdown::decode_entities;

use super::block::Block;
use super::document::{Document, text_of};

/// In bytes. A longer turn is cut at its next cue, and gets the time again.
const LONGEST_TURN: usize = 500;
/// In seconds. A longer silence ends a turn.
const LONGEST_PAUSE: u64 = 5;
/// In words, of the name before a colon.
const LONGEST_NAME: usize = 6;
/// In bytes.
const LONGEST_TAG: usize = 250;

/// In seconds.
#[derive(Clone, Copy)]
struct Times {
    start: u64,
    end: u64,
}

struct Cue<'a> {
    times: Times,
    lines: Vec<&'a str>,
}

struct Turn {
    times: Times,
    speaker: Option<String>,
    words: String,
}

pub fn read(bytes: Vec<u8>, document: &mut Document) -> anyhow::Result<()> {
    let source = text_of(&bytes)?;
    let cues = cues(&source);
    ensure!(!cues.is_empty() || source.trim() == "WEBVTT", "it has no line of times, such as 00:01.000 --> 00:04.000");
    // Automatic captions show each line again as the next one comes.
    let is_rolling = source.contains("><c>");
    let (mut turns, mut previous) = (Vec::<Turn>::new(), String::new());
    for next in cues.iter().flat_map(Cue::turns) {
        if is_rolling && next.words == previous {
            continue;
        }
        previous.clone_from(&next.words);
        match turns.last_mut().filter(|turn| turn.goes_on_with(&next)) {
            Some(turn) => {
                turn.words.extend([" ", &next.words]);
                turn.times.end = next.times.end;
            }
            None => turns.push(next),
        }
    }
    document.extend(turns.into_iter().map(Turn::into_block));
    Ok(())
}

fn cues(source: &str) -> Vec<Cue<'_>> {
    let lines: Vec<&str> = source.lines().map(str::trim).collect();
    let (mut cues, mut is_in_remark) = (Vec::new(), false);
    for (number, line) in lines.iter().enumerate().filter(|(_, line)| !line.is_empty()) {
        if let Some(times) = Times::parse(line) {
            cues.push(Cue { times, lines: Vec::new() });
            is_in_remark = false;
            continue;
        }
        let follows_blank = number == 0 || lines[number - 1].is_empty();
        is_in_remark |= follows_blank && matches!(line.split(' ').next(), Some("NOTE" | "STYLE" | "REGION"));
        let precedes_cue = lines.get(number + 1).is_some_and(|next| Times::parse(next).is_some());
        let is_cue_name = precedes_cue && (follows_blank || line.parse::<u32>().is_ok());
        if let Some(cue) = cues.last_mut().filter(|_| !is_in_remark && !is_cue_name) {
            cue.lines.push(line);
        }
    }
    cues
}

impl Times {
    /// `01:02.500 --> 01:04.000`
    fn parse(line: &str) -> Option<Self> {
        let (start, end) = line.split_once("-->")?;
        let start = seconds(start)?;
        Some(Self { start, end: seconds(end).unwrap_or(start) })
    }
}

fn seconds(time: &str) -> Option<u64> {
    let parts = time.trim().split(['.', ',']).next()?.split(':');
    match parts.map(|part| part.parse::<u32>().ok().map(u64::from)).collect::<Option<Vec<_>>>()?[..] {
        [minutes, seconds] => Some(minutes * 60 + seconds),
        [hours, minutes, seconds] => Some(hours * 3600 + minutes * 60 + seconds),
        _ => None,
    }
}

impl Cue<'_> {
    /// One for each line, and for each voice in a line. A speaker is given by `<v Name>`, or else by `Name:`.
    fn turns(&self) -> Vec<Turn> {
        let (mut turns, mut speaker, mut has_voices) = (Vec::new(), None, false);
        for (voice, mut words) in self.lines.iter().flat_map(|line| voices(line)) {
            words = decode_entities(&words).trim().into();
            if voice.is_some() {
                (speaker, has_voices) = (voice, true);
            } else if let Some((name, said)) = words.split_once(": ")
                && !has_voices
                && is_name(name, turns.is_empty())
            {
                speaker = Some(name.trim().into());
                words = said.into();
            }
            if !words.is_empty() {
                turns.push(Turn { times: self.times, speaker: speaker.clone(), words });
            }
        }
        turns
    }
}

/// People call themselves anything in a call. Further down in a cue, a colon more often belongs to the sentence.
fn is_name(text: &str, opens_cue: bool) -> bool {
    let words: Vec<&str> = text.split_whitespace().collect();
    let (Some(first), Some(last)) = (words.first(), words.last()) else { return false };
    let is_capitalised = !first.starts_with(char::is_lowercase) && !last.starts_with(char::is_lowercase);
    words.len() <= LONGEST_NAME && text.len() <= LONGEST_TAG && (opens_cue || is_capitalised)
}

impl Turn {
    fn goes_on_with(&self, next: &Self) -> bool {
        let is_prompt = next.times.start <= self.times.end + LONGEST_PAUSE;
        self.speaker == next.speaker && is_prompt && self.words.len() < LONGEST_TURN
    }

    fn into_block(self) -> Block {
        let (hours, minutes, seconds) = (self.times.start / 3600, self.times.start / 60 % 60, self.times.start % 60);
        let speaker = self.speaker.map(|name| name + ": ").unwrap_or_default();
        Block::Paragraph(format!("{hours:02}:{minutes:02}:{seconds:02} {speaker}{}", self.words))
    }
}

/// A line without its markup, cut at each `<v Name>`: the name, and the words that follow it.
fn voices(line: &str) -> Vec<(Option<String>, String)> {
    let (mut voices, mut voice, mut words, mut rest) = (Vec::new(), None, String::new(), line);
    while let Some(start) = rest.find(['<', '{']) {
        words.push_str(&rest[..start]);
        let (opening, after) = rest[start..].split_at(1);
        let closing = if opening == "<" { '>' } else { '}' };
        let near = &after[..after.floor_char_boundary(LONGEST_TAG)];
        let Some((tag, _)) = near.split_once(closing).filter(|(tag, _)| is_tag(tag)) else {
            words.push_str(opening);
            rest = after;
            continue;
        };
        rest = &after[tag.len() + 1..];
        if let Some((kind, name)) = tag.split_once(' ')
            && kind.split('.').next() == Some("v")
        {
            let earlier = voice.replace(decode_entities(name.trim()));
            voices.push((earlier, std::mem::take(&mut words)));
        }
    }
    voices.push((voice, words + rest));
    voices
}

fn is_tag(inside: &str) -> bool {
    let name = inside.trim_start_matches('/').split([' ', '.']).next().unwrap_or_default();
    let is_time = name.contains(':') && name.starts_with(|c: char| c.is_ascii_digit());
    is_time || name.starts_with('\\') || ["v", "c", "b", "i", "u", "font", "lang", "ruby", "rt"].contains(&name)
}
