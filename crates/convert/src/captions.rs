//! Transcripts of calls and subtitles: WebVTT and SubRip. Each turn of a speaker is a paragraph that starts with its time.

use anyhow::ensure;

use super::block::Block;
use super::document::{Document, text_of};

/// In bytes. A longer turn is cut at its next cue, and gets the time again.
const LONGEST_TURN: usize = 500;
/// In words, of the name before a colon.
const LONGEST_NAME: usize = 4;

struct Turn {
    time: String,
    speaker: Option<String>,
    words: String,
}

pub fn read(bytes: Vec<u8>, document: &mut Document) -> anyhow::Result<()> {
    let source = text_of(&bytes)?;
    let lines: Vec<&str> = source.lines().map(str::trim).collect();
    // Automatic captions show each line again as the next one comes.
    let is_rolling = source.contains("><c>");
    let (mut turns, mut time) = (Vec::<Turn>::new(), None);
    let (mut is_in_remark, mut previous) = (false, String::new());
    for (number, line) in lines.iter().enumerate().filter(|(_, line)| !line.is_empty()) {
        let follows_blank = number == 0 || lines[number - 1].is_empty();
        if let Some(start) = start_time(line) {
            (time, is_in_remark) = (Some(start), false);
            continue;
        }
        is_in_remark |= follows_blank && matches!(line.split(' ').next(), Some("NOTE" | "STYLE" | "REGION"));
        let precedes_cue = lines.get(number + 1).is_some_and(|next| start_time(next).is_some());
        let is_cue_name = precedes_cue && (follows_blank || line.parse::<u32>().is_ok());
        let Some(time) = time.as_ref().filter(|_| !is_in_remark && !is_cue_name) else { continue };
        let (speaker, words) = spoken(line);
        if words.is_empty() || (is_rolling && words == previous) {
            continue;
        }
        previous.clone_from(&words);
        let speaker =
            speaker.or_else(|| turns.last()?.speaker.clone().filter(|_| start_time(lines[number - 1]).is_none()));
        match turns.last_mut().filter(|turn| turn.speaker == speaker && turn.words.len() < LONGEST_TURN) {
            Some(turn) => turn.words.extend([" ", &words]),
            None => turns.push(Turn { time: time.clone(), speaker, words }),
        }
    }
    ensure!(time.is_some() || source.trim() == "WEBVTT", "it has no line of times, such as 00:01.000 --> 00:04.000");
    document.extend(turns.into_iter().map(|Turn { time, speaker, words }| {
        Block::Paragraph(format!("{time} {}{words}", speaker.map(|name| name + ": ").unwrap_or_default()))
    }));
    Ok(())
}

/// `00:01:02`, of `01:02.500 --> 01:04.000`.
fn start_time(line: &str) -> Option<String> {
    let start = line.split_once("-->")?.0.trim().split(['.', ',']).next()?;
    match start.split(':').map(|part| part.parse::<u32>().ok()).collect::<Option<Vec<_>>>()?[..] {
        [minutes, seconds] => Some(format!("00:{minutes:02}:{seconds:02}")),
        [hours, minutes, seconds] => Some(format!("{hours:02}:{minutes:02}:{seconds:02}")),
        _ => None,
    }
}

/// Who speaks a line, by its `<v Name>` or its `Name:`, and its words without markup.
fn spoken(line: &str) -> (Option<String>, String) {
    let (mut speaker, mut words, mut rest) = (None, String::new(), line);
    while let Some(start) = rest.find(['<', '{']) {
        let closing = if rest[start..].starts_with('<') { '>' } else { '}' };
        let tag = rest[start + 1..].split_once(closing).filter(|(tag, _)| is_tag(tag));
        words.push_str(&rest[..start + usize::from(tag.is_none())]);
        rest = tag.map_or(&rest[start + 1..], |(_, after)| after);
        if let Some((kind, name)) = tag.and_then(|(tag, _)| tag.split_once(' '))
            && kind.split('.').next() == Some("v")
        {
            speaker = Some(unescaped(name.trim()));
        }
    }
    let words = unescaped((words + rest).trim());
    let named = words.split_once(": ").filter(|(name, _)| {
        speaker.is_none()
            && name.split(' ').count() <= LONGEST_NAME
            && name.split(' ').all(|word| word.starts_with(char::is_uppercase))
    });
    named.map_or((speaker, words.clone()), |(name, said)| (Some(name.into()), said.into()))
}

fn is_tag(inside: &str) -> bool {
    let name = inside.trim_start_matches('/').split([' ', '.']).next().unwrap_or_default();
    let is_time = name.contains(':') && name.starts_with(|c: char| c.is_ascii_digit());
    is_time || name.starts_with('\\') || ["v", "c", "b", "i", "u", "font", "lang", "ruby", "rt"].contains(&name)
}

fn unescaped(text: &str) -> String {
    let text = text.replace("&nbsp;", " ");
    quick_xml::escape::unescape(&text).map_or(text.clone(), Into::into)
}
