//! Mends what a CommonMark parser would misread in notes from Obsidian, Logseq and French keyboards.

use std::borrow::Cow;
use std::ops::Range;

use super::front_matter_length;
use super::tasks::fence_after;

/// In lines. A `$$` that stays open for longer opens no formula.
const LONGEST_FORMULA: usize = 200;
/// One byte that nobody types, and that means nothing to the parser.
pub const PRICE_SIGN: &str = "\u{7f}";
const KANBAN_SETTINGS: &str = "\n%% kanban:settings";

/// `text` with what the parser would misread replaced by as many bytes, which keeps places.
pub fn as_meant(text: &str) -> Cow<'_, str> {
    let mut meant = Cow::Borrowed(text);
    // A French keyboard puts a non-breaking space after `#`.
    for (typed, plain) in [("#\u{a0}", "#  "), ("#\u{202f}", "#   ")] {
        if meant.contains(typed) {
            meant = meant.replace(typed, plain).into();
        }
    }
    for at in memchr::memchr_iter(b'\r', text.as_bytes()).filter(|at| !text[at + 1..].starts_with('\n')) {
        meant.to_mut().replace_range(at..=at, "\n");
    }
    for tab in tabs_under_headings(&meant) {
        meant.to_mut().replace_range(tab..=tab, " ");
    }
    // On one line, nothing in a formula can pass for a heading or a list.
    for formula in formulas(&meant) {
        let on_one_line = meant[formula.clone()].replace(['\r', '\n'], " ");
        meant.to_mut().replace_range(formula, &on_one_line);
    }
    meant
}

/// How much of `text` comes before the settings that the Kanban plugin keeps at the end of a board.
pub fn length_before_settings(text: &str) -> usize {
    let settings = text.trim_end().ends_with("%%").then(|| text.rfind(KANBAN_SETTINGS));
    settings.flatten().map_or(text.len(), |at| at + 1)
}

/// Where the lanes of a Kanban board end, if it has an archive: at the rule above its last heading.
pub fn kanban_archive(text: &str) -> Option<usize> {
    let board = &text[..length_before_settings(text)];
    let is_board = board.len() < text.len() || text[..front_matter_length(text)].contains("\nkanban-plugin:");
    let last_heading = is_board.then(|| board.rfind("\n## "))??;
    let lanes = board[..last_heading].trim_end().strip_suffix("***")?;
    lanes.ends_with('\n').then_some(lanes.len())
}

/// `text` with `PRICE_SIGN` for each `$` that the parser would take to close a formula although a digit follows it,
/// as in `US$5 or US$10`.
pub fn with_price_signs(text: &str) -> Cow<'_, str> {
    let mut marked = Cow::Borrowed(text);
    for at in memchr::memchr_iter(b'$', text.as_bytes()) {
        let could_close = text[..at].ends_with(|c: char| !c.is_whitespace() && !matches!(c, '$' | '\\'));
        if could_close && text[at + 1..].starts_with(|c: char| c.is_ascii_digit()) {
            marked.to_mut().replace_range(at..=at, PRICE_SIGN);
        }
    }
    marked
}

/// Each line with its start, and whether it is in a fenced block of code.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str, bool)> {
    let (mut end, mut fence) = (0, "");
    text.split_inclusive('\n').map(move |line| {
        end += line.len();
        let was_in_code = !fence.is_empty();
        fence = fence_after(line, fence);
        (end - line.len(), line, was_in_code || !fence.is_empty())
    })
}

pub(super) fn is_heading(line: &str) -> bool {
    line.starts_with('#') && line.trim_start_matches('#').starts_with(' ')
}

fn is_tabbed_item(line: &str) -> bool {
    line.starts_with("\t- ") || line.trim_end() == "\t-"
}

/// Logseq indents the blocks under a bare heading, which makes them code. These are the first tabs of their lines.
fn tabs_under_headings(text: &str) -> Vec<usize> {
    let mut tabs = Vec::new();
    if !text.contains("\n\t-") {
        return tabs;
    }
    let (mut follows_heading, mut is_in_list) = (false, false);
    for (start, line, is_code) in lines(text).filter(|(_, line, _)| !line.trim().is_empty()) {
        is_in_list = line.starts_with('\t') && (is_in_list || (follows_heading && is_tabbed_item(line)));
        if is_in_list {
            tabs.push(start);
        }
        let is_property = line.contains(":: ");
        follows_heading = !is_code && (is_heading(line) || (follows_heading && is_property));
    }
    tabs
}

struct OpenFormula {
    start: usize,
    first_line: usize,
    /// Its `$$` may be no more than a price, as in `Price: $$`.
    ends_prose: bool,
}

impl OpenFormula {
    fn may_hold(&self, number: usize, line: &str) -> bool {
        let is_blank = line.chars().all(|c| c.is_whitespace() || c == '>');
        let has_left_paragraph = self.ends_prose && is_blank;
        !is_heading(line) && !has_left_paragraph && number - self.first_line <= LONGEST_FORMULA
    }
}

/// What stands between a `$$` and the next, where that runs over several lines.
fn formulas(text: &str) -> Vec<Range<usize>> {
    let mut formulas = Vec::new();
    if !text.contains("$$") {
        return formulas;
    }
    let mut open: Option<OpenFormula> = None;
    for (number, (start, line, is_code)) in lines(text).enumerate() {
        open = open.filter(|formula| !is_code && formula.may_hold(number, line));
        let mut marks = line.match_indices("$$").map(|(at, _)| at).filter(|_| !is_code);
        if let Some(formula) = &open {
            let Some(closing) = marks.next() else { continue };
            formulas.push(formula.start..start + closing);
            open = None;
        }
        let marks: Vec<usize> = marks.collect();
        if let Some(&last) = marks.last().filter(|_| marks.len() % 2 == 1) {
            // Elsewhere it is a price or a shell's variable.
            let starts_line = line[..last].trim_start_matches([' ', '\t', '>', '-', '*']).is_empty();
            let after = line[last + "$$".len()..].trim();
            let opens = !is_heading(line) && (starts_line || after.is_empty() || after.starts_with('\\'));
            let ends_prose = !starts_line && after.is_empty();
            open = opens.then_some(OpenFormula { start: start + last, first_line: number, ends_prose });
        }
    }
    formulas
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn for_any_note_places_are_kept() {
        let pieces = ["$$", "\n", "\r", "# é", "\t- ", "\t", "```", "#\u{a0}", "a:: b", "=", " "];
        property::for_strings(&pieces, 3000, |text| assert_eq!(as_meant(text).len(), text.len()));
    }
}
