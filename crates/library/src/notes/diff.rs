//! Compares and merges texts, line by line. No I/O.

use std::time::Duration;

use similar::{ChangeTag, MergeResolution, TextDiff, TextMerge};
use text::markdown::without_blobs;

const PATIENCE: Duration = Duration::from_millis(100);
const MOST_MERGED_LINES: usize = 20_000;
const CONTEXT_LINES: usize = 2;
/// In bytes, of a long line: what is shown before the place where it starts to differ, and of one that is only context.
const CONTEXT_IN_LINE: usize = 80;
/// Stands where a diff leaves something out.
pub const CUT: &str = "…";

pub(super) fn by_line<'a>(before: &'a str, after: &'a str) -> TextDiff<'a, 'a, str> {
    TextDiff::configure().timeout(PATIENCE).diff_lines(before, after)
}

/// In about `longest` bytes at most.
pub fn unified(before: &str, after: &str, longest: usize) -> String {
    let (before, after) = (without_blobs(before), without_blobs(after));
    let whole =
        by_line(&before, &after).unified_diff().context_radius(CONTEXT_LINES).missing_newline_hint(false).to_string();
    if whole.len() <= longest { whole } else { shortened(&whole, longest) }
}

/// What was added gets its room first, and up to three quarters of it, however much was removed above.
fn shortened(diff: &str, longest: usize) -> String {
    let lines = from_first_difference(diff);
    let added: usize = lines.iter().filter(|line| line.starts_with('+')).map(|line| line.len() + 1).sum();
    let mut room_for_added = added.min(longest * 3 / 4);
    let (mut room_for_rest, mut text) = (longest - room_for_added, String::new());
    for line in &lines {
        let room = if line.starts_with('+') { &mut room_for_added } else { &mut room_for_rest };
        if line.len() < *room {
            text.extend([line, "\n"]);
        } else if *room > 1 {
            text.extend([&line[..line.floor_char_boundary(*room)], CUT, "\n"]);
        } else if !text.ends_with(&format!("\n{CUT}\n")) {
            text.extend([CUT, "\n"]);
        }
        *room = room.saturating_sub(line.len() + 1);
    }
    text.truncate(text.floor_char_boundary(longest + CONTEXT_IN_LINE));
    text
}

/// The lines of a diff, without the long start that a changed line shares with the one that it replaces.
fn from_first_difference(diff: &str) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for line in diff.lines() {
        let mut line = line.to_owned();
        if line.starts_with(' ') && line.len() > CONTEXT_IN_LINE {
            line.replace_range(line.floor_char_boundary(CONTEXT_IN_LINE).., CUT);
        }
        if let Some(removed) = lines.last_mut().filter(|last| last.starts_with('-') && line.starts_with('+')) {
            let shared = removed.bytes().zip(line.bytes()).skip(1).take_while(|(old, new)| old == new).count();
            if shared > 2 * CONTEXT_IN_LINE {
                let end = line.floor_char_boundary(shared - CONTEXT_IN_LINE);
                removed.replace_range(1..end, CUT);
                line.replace_range(1..end, CUT);
            }
        }
        lines.push(line);
    }
    lines
}

/// Where both changed the same lines, those of both stay.
pub(super) fn merged(base: &str, mine: &str, theirs: &str) -> String {
    let ended =
        |text: &str| if text.is_empty() || text.ends_with('\n') { text.to_owned() } else { format!("{text}\n") };
    let (base, mine, theirs) = (ended(base), ended(mine), ended(theirs));
    // A merge of three cannot be given a deadline.
    let base = if [&base, &mine, &theirs].iter().any(|text| text.lines().nth(MOST_MERGED_LINES).is_some()) {
        String::new()
    } else {
        base
    };
    let merge = TextMerge::from_lines(&base, &mine, &theirs);
    let mut text = String::new();
    for region in merge.regions() {
        let mine: String = region.ours_range().filter_map(|line| merge.ours_line(line)).collect();
        let theirs: String = region.theirs_range().filter_map(|line| merge.theirs_line(line)).collect();
        match region.resolution() {
            MergeResolution::Unchanged | MergeResolution::Ours | MergeResolution::Both => text.push_str(&mine),
            MergeResolution::Theirs => text.push_str(&theirs),
            _ => text.extend(by_line(&mine, &theirs).iter_all_changes().map(|change| change.value())),
        }
    }
    text
}

/// For each line of `after`, the number of the line of `before` that it is, if it is unchanged.
pub(super) fn unchanged_lines(before: &str, after: &str) -> Vec<Option<usize>> {
    let diff = by_line(before, after);
    diff.iter_all_changes()
        .filter(|change| change.tag() != ChangeTag::Delete)
        .map(|change| change.old_index())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_diff_still_shows_what_was_added() {
        let long = "an old line\n".repeat(5000);
        let one_line = "é word ".repeat(5000);
        for (before, after) in [(&long, "The new rate\n".to_owned()), (&one_line, format!("{one_line}The new rate"))] {
            let diff = unified(before, &after, 2000);
            assert!(
                diff.len() < 2100 && diff.lines().any(|line| line.starts_with('+') && line.ends_with("The new rate")),
                "{diff}"
            );
        }
    }

    #[test]
    fn a_merge_keeps_the_changes_of_both() {
        assert_eq!(merged("a\nb\nc\nd", "A\nb\nc\nd", "a\nb\nd\ne\n"), "A\nb\nd\ne\n");
        assert_eq!(merged("Call X.\n", "Call X. Soon.\n", "Call X. 555\n"), "Call X. Soon.\nCall X. 555\n");
        assert_eq!(merged("", "a\nmine\nz\n", "a\nz\ntheirs\n"), "a\nmine\nz\ntheirs\n");
    }
}
