//! Changes to a note's text that leave every other byte as it was. No I/O.

use std::borrow::Cow;
use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use foundation::paths::DocPath;
use foundation::refusal;
use foundation::refusal::{Kind, Refusal, Remedy};
use index::documents::{PAGE_CHARS, whole_lines};
use similar::DiffableStr;
use text::markdown::{Outline, TaskState, Trail, kanban_archive, length_before_settings, without_blobs};
use text::{decode, name_key, with_line_feeds};
use unicode_normalization::char::{decompose_canonical, is_combining_mark};

use super::diff::unchanged_lines;

pub(super) const NO_LINES: Range<usize> = 0..0;

/// Of a new section's heading: the first level is the title's.
const SECTION_LEVEL: usize = 2;
const DEEPEST_LEVEL: usize = 6;
const BOM: char = '\u{feff}';

pub fn text_of<'a>(path: &DocPath, bytes: &'a [u8]) -> Result<&'a str> {
    str::from_utf8(bytes).ok().with_context(|| {
        refusal!(Invalid, "{path} is not saved as UTF-8, so an edit could damage it; write a new note")
    })
}

/// `content` with the line ends that `text` uses.
fn in_style(text: &str, content: &str) -> String {
    let content = content.trim_start_matches(BOM).replace("\r\n", "\n");
    let crlf = text.find('\n').is_some_and(|end| text[..end].ends_with('\r'));
    if crlf { content.replace('\n', "\r\n") } else { content }
}

fn splice(text: &str, place: Range<usize>, content: &str) -> String {
    [&text[..place.start], &in_style(text, content), &text[place.end..]].concat()
}

/// `typed` in place of a note's `bytes`, in UTF-8. An editor's field has only line feeds, so each line that is unchanged
/// gets its own end back.
pub fn retyped(bytes: &[u8], typed: &str) -> String {
    let old = decode(bytes);
    let old_lines = old.tokenize_lines();
    let mut new = String::from_iter(bytes.starts_with(BOM.to_string().as_bytes()).then_some(BOM));
    let line_end = in_style(&old, "\n");
    for (line, unchanged) in typed.split_inclusive('\n').zip(unchanged_lines(&with_line_feeds(&old), typed)) {
        match unchanged {
            Some(number) => new.push_str(old_lines[number]),
            None => new.push_str(&line.replace('\n', &line_end)),
        }
    }
    new
}

/// A note's `bytes`, in whatever encoding, with the checkbox that `brackets_before` other `[` come before set to `state`.
pub fn with_box_marked(bytes: &[u8], brackets_before: usize, state: TaskState) -> Vec<u8> {
    let bracket: &[u8] = match bytes {
        [0xFF, 0xFE, ..] => b"[\0",
        [0xFE, 0xFF, ..] => b"\0[",
        _ => b"[",
    };
    let mut bytes = bytes.to_vec();
    let mut after_bracket = bytes.chunks_exact_mut(bracket.len());
    if after_bracket.by_ref().filter(|unit| *unit == bracket).nth(brackets_before).is_some() {
        let mark = if state == TaskState::Done { b'x' } else { b' ' };
        after_bracket.take(1).flatten().filter(|byte| **byte != 0).for_each(|byte| *byte = mark);
    }
    bytes
}

fn is_item(line: &str) -> bool {
    let line = line.trim_start().trim_start_matches(|c: char| c.is_ascii_digit());
    ["- ", "* ", "+ ", ". ", "|"].iter().any(|mark| line.starts_with(mark))
}

/// Just after the last line of `place` that holds anything.
fn end_of_content(text: &str, place: Range<usize>) -> usize {
    let last = place.start + text[place.clone()].trim_end().len();
    text[last..place.end].find('\n').map_or(place.end, |end| last + end + 1)
}

pub fn append(text: &str, section: Option<&str>, content: &str) -> Result<String> {
    ensure!(!content.trim().is_empty(), refusal!(Invalid, "the content to append is empty"));
    let Some(name) = section else { return Ok(add_at(text, end_of_note(text), content)) };
    let outline = Outline::read(text);
    match outline.section(name) {
        Err(error) if is_not_found(&error) => add_section(text, &outline, name, content),
        found => Ok(add_at(text, end_of_content(text, found?.1), content)),
    }
}

/// A Kanban board keeps its archive and its settings last.
fn end_of_note(text: &str) -> usize {
    let length = kanban_archive(text).unwrap_or_else(|| length_before_settings(text));
    if length == text.len() { length } else { end_of_content(text, 0..length) }
}

fn is_not_found(error: &anyhow::Error) -> bool {
    error.downcast_ref::<Refusal>().is_some_and(|refusal| refusal.kind == Kind::NotFound)
}

/// At the end of the note. Of a trail, `A > B`, the headings that exist say where the others go.
fn add_section(text: &str, outline: &Outline, name: &str, content: &str) -> Result<String> {
    let trail = Trail::from(name.trim_start_matches(['#', ' ']).trim_end().to_owned());
    let names: Vec<&str> = trail.headings().collect();
    ensure!(
        !name.contains(['\r', '\n']) && !names.is_empty(),
        refusal!(Invalid, "a section's name is one line of text")
    );
    let (mut at, mut level, mut missing) = (end_of_note(text), SECTION_LEVEL, &names[..]);
    for count in (1..names.len()).rev() {
        match outline.section(Trail::of(names[..count].iter().copied()).as_str()) {
            Err(error) if is_not_found(&error) => {}
            found => {
                let (above, place) = found?;
                (at, level, missing) = (end_of_content(text, place), usize::from(above.level) + 1, &names[count..]);
                break;
            }
        }
    }
    let content = content.trim_start_matches(['\r', '\n']);
    let opening = Outline::read(content).headings.into_iter().next().filter(|heading| heading.place.start == 0);
    if opening.is_some_and(|own| missing.last().is_some_and(|name| name_key(name) == name_key(&own.text))) {
        missing = &missing[..missing.len() - 1];
    }
    let heading = |(level, name): (usize, &&str)| format!("{} {name}\n\n", "#".repeat(level.min(DEEPEST_LEVEL)));
    Ok(add_at(text, at, &((level..).zip(missing).map(heading).collect::<String>() + content)))
}

fn add_at(text: &str, at: usize, content: &str) -> String {
    let before = text[..at].trim_start_matches(BOM);
    let last_line = before.lines().next_back().unwrap_or_default();
    let ending = if before.is_empty() || before.ends_with('\n') { "" } else { "\n" };
    // A list or a table goes on; anything else starts a paragraph.
    let joined =
        last_line.trim().is_empty() || content.starts_with(['\r', '\n']) || (is_item(last_line) && is_item(content));
    let content =
        [ending, if joined { "" } else { "\n" }, content, if content.ends_with('\n') { "" } else { "\n" }].concat();
    splice(text, at..at, &content)
}

/// Replaces the note, or what stands under one heading. Refuses to replace more than the caller can have read:
/// `known_lines`, if they read only some.
pub fn replace(text: &str, section: Option<&str>, content: &str, known_lines: Option<&Range<usize>>) -> Result<String> {
    let unread = |part: &str| {
        let part = part.replace("\r\n", "\n");
        part.chars().count() > PAGE_CHARS || matches!(without_blobs(&part), Cow::Owned(_))
    };
    let Some(name) = section else {
        ensure!(
            known_lines.is_none() && !unread(text),
            refusal!(Conflict, "only part of this note was read (one page or section, or without its embedded data), so replacing it whole \
             would lose the rest").with(Remedy::ReplaceOneSection)
        );
        return Ok(splice(text, text.len() - text.trim_start_matches(BOM).len()..text.len(), content));
    };
    let outline = Outline::read(text);
    let (heading, place) = outline.section(name)?;
    ensure!(
        !unread(&text[place.clone()]),
        refusal!(Invalid, "this section is too long to read at once, or holds embedded data").with(Remedy::EditInPlace)
    );
    let end = end_of_content(text, place.clone());
    let replaced = whole_lines(text, place.start..end);
    ensure!(
        known_lines.is_none_or(|known| known.start <= replaced.start && replaced.end <= known.end),
        refusal!(
            Conflict,
            "this version comes from a read that did not show all of that section, so replacing it would lose the rest"
        )
        .with(Remedy::ReadWholeSection)
    );
    let content = content.trim_matches(['\r', '\n']);
    // A nested Logseq heading is indented, and on its own would be read as code.
    let nested = text[heading.place.start..].starts_with([' ', '\t']);
    let brings_heading = Outline::read(if nested { content.trim_start() } else { content })
        .headings
        .first()
        .is_some_and(|own| own.place.start == 0 && own.level <= heading.level);
    if brings_heading {
        return Ok(splice(text, place.start..end, &format!("{content}\n")));
    }
    let start = end_of_content(text, heading.place.start..heading.place.end.min(end));
    let had_gap = start == end || text[start..end].starts_with(['\r', '\n']);
    let opening = [if text[..start].ends_with('\n') { "" } else { "\n" }, if had_gap { "\n" } else { "" }].concat();
    Ok(splice(text, start..end, &format!("{opening}{content}\n")))
}

/// Where the `known` lines of `before` stand in `after`, with what was written among them. None are known any more
/// after a change above them.
pub fn lines_after_change(known: Range<usize>, before: &str, after: &str) -> Range<usize> {
    let shared = before.bytes().zip(after.bytes()).take_while(|(old, new)| old == new).count();
    let first_changed = whole_lines(before, 0..before.floor_char_boundary(shared)).end;
    let count = |text: &str| whole_lines(text, 0..text.len()).end;
    if first_changed > known.end {
        known
    } else if first_changed >= known.start {
        known.start..known.end.saturating_add(count(after)).saturating_sub(count(before))
    } else {
        NO_LINES
    }
}

/// `text` without the differences that an agent cannot see, piece by piece, each with where it starts. A piece is one
/// character, or a run of ASCII as it stands.
fn as_seen(text: &str, mut piece: impl FnMut(usize, &str)) {
    let mut at = 0;
    while let Some(c) = text[at..].chars().next() {
        let rest = &text[at..];
        let plain = rest.bytes().take_while(|byte| byte.is_ascii() && *byte != b'\r').count();
        match c {
            _ if plain > 0 => piece(at, &rest[..plain]),
            '\r' if rest.starts_with("\r\n") => {
                piece(at, "\n");
                at += 1;
            }
            '\r' => piece(at, "\n"),
            '\u{a0}' | '\u{202f}' => piece(at, " "),
            _ => decompose_canonical(c, |part| piece(at, part.encode_utf8(&mut [0; 4]))),
        }
        at += plain.max(c.len_utf8());
    }
}

/// An accent, or the vowel or last consonant of a Korean syllable.
fn continues_letter(c: char) -> bool {
    is_combining_mark(c) || matches!(c, '\u{1160}'..='\u{11ff}')
}

/// Replaces the one occurrence of `old`.
pub fn substitute(text: &str, old: &str, new: &str) -> Result<String> {
    ensure!(!old.is_empty(), refusal!(Invalid, "old is empty").with(Remedy::AppendToNote));
    let [seen, wanted] = [text, old].map(|text| {
        let mut seen = String::with_capacity(text.len());
        as_seen(text, |_, piece| seen.push_str(piece));
        seen
    });
    // `cafe` is not in `café`.
    let next_from = |from: usize| {
        let mut found = seen[from..].match_indices(&wanted).map(|(at, _)| from + at);
        found.find(|at| !seen[at + wanted.len()..].starts_with(continues_letter))
    };
    let Some(start) = next_from(0) else {
        bail!(refusal!(Conflict, "old is not in the note").with(Remedy::ReadForExactText))
    };
    if next_from(seen.ceil_char_boundary(start + 1)).is_some() {
        let count = seen.matches(&wanted).count().max(2);
        bail!(refusal!(
            Invalid,
            "old matches {count} times and must match exactly once; add some of the text around it"
        ));
    }
    let (mut ends, mut length) = ([text.len(); 2], 0);
    as_seen(text, |at, piece| {
        for (end, sought) in ends.iter_mut().zip([start, start + wanted.len()]) {
            if (length..length + piece.len()).contains(&sought) {
                *end = at + sought - length;
            }
        }
        length += piece.len();
    });
    Ok(splice(text, ends[0]..ends[1], new))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_nested_heading_that_comes_back_with_its_section_is_not_doubled() {
        let text = "- ## A\n\t- ### B\n\t\t- old\n\t- ### C\n";
        assert_eq!(replace(text, Some("B"), "\t- ### B\n\t\t- new\n", None).unwrap(), text.replace("old", "new"));
    }

    #[test]
    fn appending_to_a_missing_section_creates_it_once() {
        let text = "# T\n\n## A\none\n\n## B\ntwo\n";
        let appended = |section, content| append(text, Some(section), content).unwrap();
        assert_eq!(appended("## Décisions", "- x"), format!("{text}\n## Décisions\n\n- x\n"));
        assert_eq!(appended("C", "## C\nx"), format!("{text}\n## C\nx\n"));
        assert_eq!(appended("A > C", "x"), text.replace("one\n", "one\n\n### C\n\nx\n"));
        assert!(append("## A\n## A\n", Some("A"), "x").is_err() && append(text, Some("C\nD"), "x").is_err());
    }

    #[test]
    fn a_card_goes_before_the_settings_of_its_board() {
        let board = "## Done\n\n- [x] a\n\n\n%% kanban:settings\n```\n{}\n```\n%%";
        for lane in [Some("Done"), None] {
            assert_eq!(append(board, lane, "- [ ] b").unwrap(), board.replace("a\n\n", "a\n- [ ] b\n\n"));
        }
    }

    #[test]
    fn a_card_goes_before_the_archive_of_its_board() {
        let board = "## Done\n\n- a\n\n***\n\n## Archive\n\n- z\n\n%% kanban:settings\n```\n{}\n```\n%%";
        for lane in [Some("Done"), None] {
            assert_eq!(append(board, lane, "- b").unwrap(), board.replace("- a\n", "- a\n- b\n"));
        }
        assert_eq!(replace(board, Some("Done"), "- b", None).unwrap(), board.replace("- a", "- b"));
        assert_eq!(append(board, Some("Archive"), "- b").unwrap(), board.replace("- z\n", "- z\n- b\n"));
    }

    #[test]
    fn a_section_between_two_prices_is_not_replaced_with_the_first() {
        let text = "## Resto\n\nPrix: $$\n\nBilan\n-----\n\nGarder.\nPrix: $$\n";
        assert_eq!(replace(text, Some("Resto"), "x", None).unwrap(), text.replacen("Prix: $$", "x", 1));
    }

    #[test]
    fn a_formula_does_not_end_its_section() {
        let text = "## A\n$$\nx\n=\ny\n$$\nend\n## B\n";
        assert_eq!(append(text, Some("A"), "new").unwrap(), text.replace("end\n", "end\n\nnew\n"));
    }

    #[test]
    fn a_lone_carriage_return_ends_a_line() {
        let text = "# A\rkept\r# B\rold\r";
        assert_eq!(replace(text, Some("B"), "# B\nnew", None).unwrap(), "# A\rkept\r# B\nnew\n");
        assert_eq!(substitute(text, "B\nold", "C").unwrap(), "# A\rkept\r# C\r");
    }

    #[test]
    fn a_retyped_note_keeps_its_mark_and_the_ends_of_its_lines() {
        assert_eq!(retyped("\u{feff}a\r\nb\nc\rd".as_bytes(), "a\nnew\nb\nc\nd"), "\u{feff}a\r\nnew\r\nb\nc\rd");
        assert_eq!(retyped(b"caf\xe9\n", "café\nthé"), "café\nthé");
    }

    #[test]
    fn a_tick_changes_one_byte_in_any_encoding() {
        assert_eq!(with_box_marked(b"\xcf[\xf0\n- [ ] a", 1, TaskState::Done), b"\xcf[\xf0\n- [x] a");
        assert_eq!(with_box_marked(b"\xff\xfe[[[\0x\0]\0", 0, TaskState::Open), b"\xff\xfe[[[\0 \0]\0");
    }

    #[test]
    fn only_whole_letters_are_substituted() {
        assert_eq!(substitute("café cafe\r\n!", "cafe\n", "thé").unwrap(), "café thé!");
        assert_eq!(substitute("한 하", "하", "x").unwrap(), "한 x");
    }

    #[test]
    fn for_any_section_an_edit_leaves_the_text_around_it() {
        let pieces = ["a", "é", "e\u{301}", "\n", "\r\n", "\u{a0}", "- ", "### Sub\n", "> ", " ", "|"];
        property::for_strings(&pieces, 3000, |body| {
            let (before, after) = ("\u{feff}intro\r\n\r\n## Here\r\n", "## After\r\nrest");
            let text = format!("{before}x{body}\r\n\r\n{after}");
            if Outline::read(&text).section("After").is_err() {
                return;
            }
            for changed in
                [append(&text, Some("Here"), "new"), replace(&text, Some("Here"), "new", None)].into_iter().flatten()
            {
                assert!(changed.starts_with(before) && changed.ends_with(after) && changed.contains("new\r\n"));
            }
            if let Ok(changed) = substitute(&text, &format!("x{body}"), "new") {
                assert!(changed.starts_with(&format!("{before}new")) && changed.ends_with(after));
            }
        });
    }
}
