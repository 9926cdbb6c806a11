//! Formatting that changes what text means: struck out, raised, lowered, or set in a font of symbols.
//!
//! A reader writes each run with its `Look`, which puts it between marks that no text holds. A word may be cut into any
//! number of runs, so they are joined and spelled out only when the line is whole.

use std::borrow::Cow;

use super::symbols::SymbolFont;

/// Unicode sets these aside for a program's own use. Each pair opens and closes.
const STRUCK: [char; 2] = ['\u{fdd0}', '\u{fdd1}'];
const RAISED: [char; 2] = ['\u{fdd2}', '\u{fdd3}'];
const LOWERED: [char; 2] = ['\u{fdd4}', '\u{fdd5}'];
/// Raised, these end an ordinal or an abbreviation: `1er`, `2nd`, `Mme`.
const ENDINGS: &str =
    "e er re ère ere ème eme è es ers res èmes nd nde d de rd st th o os me mes lle lles r rs ie ies té tm";

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Position {
    #[default]
    Normal,
    Raised,
    Lowered,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Look {
    pub is_struck: bool,
    pub position: Position,
    pub font: Option<SymbolFont>,
}

impl Look {
    pub fn write(self, run: &str, text: &mut String) {
        if self == Self::default() {
            return text.push_str(run);
        }
        let position = match self.position {
            Position::Normal => None,
            Position::Raised => Some(RAISED),
            Position::Lowered => Some(LOWERED),
        };
        let marks = [self.is_struck.then_some(STRUCK), position];
        for line in run.split_inclusive('\n') {
            let words = line.trim();
            let (before, after) = line.split_once(words).filter(|_| !words.is_empty()).unwrap_or((line, ""));
            text.push_str(before);
            if !words.is_empty() {
                text.extend(marks.iter().flatten().map(|[opening, _]| opening));
                text.extend(words.chars().map(|code| self.font.and_then(|font| font.symbol(code)).unwrap_or(code)));
                text.extend(marks.iter().flatten().rev().map(|[_, closing]| closing));
            }
            text.push_str(after);
        }
    }

    pub fn written(self, run: &str) -> String {
        let mut text = String::new();
        self.write(run, &mut text);
        text
    }
}

fn is_mark(character: char) -> bool {
    (STRUCK[0]..=LOWERED[1]).contains(&character)
}

pub fn has_marks(text: &str) -> bool {
    !text.is_ascii() && text.contains(is_mark)
}

/// A line with single spaces, with `~~30~~` and `10^6` in place of its marks.
pub fn spell_out(line: &str) -> Cow<'_, str> {
    if !has_marks(line) {
        return line.into();
    }
    let mut line = line.to_owned();
    for [opening, closing] in [STRUCK, RAISED, LOWERED] {
        line = line.replace(&format!("{closing}{opening}"), "").replace(&format!("{closing} {opening}"), " ");
    }
    line = rewrite(&line, RAISED, raised);
    line = rewrite(&line, LOWERED, lowered);
    rewrite(&line, STRUCK, struck).into()
}

/// `spell` gets the text before a marked run, the run, and the text after it.
fn rewrite(line: &str, [opening, closing]: [char; 2], spell: fn(&str, &str, &str) -> String) -> String {
    let mut pieces = line.split(opening);
    let mut written = pieces.next().unwrap_or_default().replace(closing, "");
    for piece in pieces {
        let (run, after) = piece.split_once(closing).unwrap_or((piece, ""));
        written += &spell(&written, run, after);
        written += &after.replace(closing, "");
    }
    written
}

fn space_if(is_needed: bool) -> &'static str {
    if is_needed { " " } else { "" }
}

fn struck(before: &str, run: &str, after: &str) -> String {
    let touches = |neighbour: Option<char>| neighbour.is_some_and(|c| c.is_alphanumeric() || "€$£".contains(c));
    format!("{}~~{run}~~{}", space_if(touches(before.chars().next_back())), space_if(touches(after.chars().next())))
}

fn raised(before: &str, run: &str, after: &str) -> String {
    let is_ending = ENDINGS.split(' ').any(|ending| ending == run.to_lowercase()) && !is_exponent(before, run);
    // A sign such as ® or *, or a note's `[1]`, stands apart by itself.
    if is_ending || !run.contains(char::is_alphanumeric) || run.starts_with('[') {
        return run.into();
    }
    let space = space_if(after.starts_with(char::is_alphanumeric));
    if before.is_empty() { format!("{run}{space}") } else { format!("^{}{space}", super::math::grouped(run)) }
}

/// One letter above a variable or a bracket, as in `x^e`. An `o` abbreviates, as in `no`.
fn is_exponent(before: &str, run: &str) -> bool {
    let mut backwards = before.chars().rev();
    let (last, second_last) = (backwards.next(), backwards.next());
    let follows_variable = last.is_some_and(char::is_lowercase) && !second_last.is_some_and(char::is_alphabetic);
    run.len() == 1 && run != "o" && (follows_variable || last == Some(')'))
}

/// `CO2` is searched as one word. Only digits that would run into a number are kept apart.
fn lowered(before: &str, run: &str, _: &str) -> String {
    let joins_a_number =
        before.ends_with(|c: char| c.is_ascii_digit()) && run.starts_with(|c: char| c.is_ascii_digit());
    if joins_a_number { format!("_{run}") } else { run.into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn for_any_marks_none_is_left_and_no_letter_is_lost() {
        let pieces = ["é", "1", " ", "\u{fdd0}", "\u{fdd1}", "\u{fdd2}", "\u{fdd3}", "\u{fdd4}", "\u{fdd5}"];
        property::for_strings(&pieces, 5000, |line| {
            let spelled = spell_out(line);
            assert!(!has_marks(&spelled) && spelled.matches('é').count() == line.matches('é').count());
        });
    }
}
