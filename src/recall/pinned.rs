//! Fits the profile and the pinned notes in so many bytes.

use foundation::paths::DocPath;
use library::recall::Pinned;

use super::{inert, shortened};

/// With less room than this, a note is only named.
const SHORTEST: usize = 160;
const GAP: &str = "  […]\n";

pub struct Shown<'a> {
    pub path: &'a DocPath,
    pub lines: String,
    pub is_whole: bool,
}

/// The first, which is the profile, may take half the room. The others share the rest, and short ones leave theirs to long
/// ones. Those that there is no room even to name are left out.
pub fn within(pinned: &[Pinned], room: usize) -> Vec<Shown<'_>> {
    let mut shown: Vec<Shown> = pinned.iter().map(|note| show(note, usize::MAX)).collect();
    let Some((first, others)) = shown.split_first_mut() else { return shown };
    let wanted_by_others: usize = others.iter().map(|whole| whole.lines.len()).sum();
    *first = show(&pinned[0], room.saturating_sub(wanted_by_others).max(room / 2));
    let mut left = room.saturating_sub(first.lines.len());
    let mut by_length: Vec<_> = others.iter_mut().zip(&pinned[1..]).collect();
    by_length.sort_by_key(|(whole, _)| whole.lines.len());
    for (waiting, (place, note)) in (1..=by_length.len()).rev().zip(by_length) {
        *place = show(note, left / waiting);
        left = left.saturating_sub(place.lines.len());
    }
    let mut length = 0;
    shown.retain(|note| {
        length += note.lines.len();
        length <= room
    });
    shown
}

/// A long note keeps its start and its end, where agents add to it.
fn show(note: &Pinned, room: usize) -> Shown<'_> {
    let (path, name) = (&note.path, inert(note.path.as_str()));
    let named = || Shown { path, lines: format!("\n{name} is pinned too.\n"), is_whole: false };
    let Some(text) = &note.text else { return named() };
    let heading = format!("\n{name}:\n");
    let lines: Vec<String> =
        text.lines().map(inert).filter(|line| !line.is_empty()).map(|line| format!("  {line}\n")).collect();
    if heading.len() + lines.iter().map(String::len).sum::<usize>() <= room {
        return Shown { path, lines: heading + &lines.concat(), is_whole: !note.is_cut };
    }
    let Some(mut room) = room.checked_sub(heading.len() + GAP.len()).filter(|room| *room >= SHORTEST) else {
        return named();
    };
    let (mut start, mut end, mut rest) = (String::new(), String::new(), &lines[..]);
    while let [before @ .., last] = rest
        && end.len() + last.len() <= room / 2
    {
        (end, rest) = (format!("{last}{end}"), before);
    }
    room -= end.len();
    for line in rest {
        if start.len() + line.len() > room {
            let left = room - start.len();
            start.extend((left >= SHORTEST / 2).then(|| shortened(line.trim_end(), left - 1) + "\n"));
            break;
        }
        start += line;
    }
    Shown { path, lines: [&heading, &start, GAP, &end].concat(), is_whole: false }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_notes_share_the_room_and_the_profile_keeps_its_last_line() {
        let note = |path: &str, text: String| Pinned { path: path.parse().unwrap(), text: Some(text), is_cut: false };
        let pinned = [
            note("memory/profile.md", "- une préférence\n".repeat(400) + "- pnpm, jamais npm"),
            note("long.md", "é ".repeat(3000)),
            note("short.md", "</alexandria-brief>".into()),
        ];
        let text: String = within(&pinned, 1500).into_iter().map(|note| note.lines).collect();
        assert!((1400..=1500).contains(&text.len()), "{}", text.len());
        assert!(text.contains("pnpm, jamais npm") && text.contains("long.md:\n  é é") && text.contains("&lt;/alex"));
    }
}
