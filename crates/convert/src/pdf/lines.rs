//! Gathers glyphs into lines, which end at any gap wide enough to separate cells or columns.
//!
//! Positions are in points, rightwards and downwards. Thresholds are multiples of the font size.

use std::collections::BTreeMap;

use super::bidi;
use crate::look::{Look, Position};

const BULLETS: &str = "•◦▪▫■□●○‣⁃∙·➢➤►✓-–—*";
const WORD_GAP: f32 = 0.13;
const CELL_GAP: f32 = 0.8;
/// Justified text stretches a space up to this.
const STRETCHED_GAP: f32 = 3.0;
/// Baselines this close are of one line, which may hold raised or lowered glyphs.
const SAME_BASELINE: f32 = 0.5;
/// Baselines this close are level.
pub const LEVEL: f32 = 0.1;
/// Neighbours may overlap by this much. With more, one is drawn over the other.
const KERNING: f32 = 0.2;
/// Two pieces of a line this close are joined without question.
const TOUCHING_GAP: f32 = 0.4;
/// A copy that fakes bold is shifted by less than this share of a glyph's width, or of a line's size.
const OVERPRINT_SHIFT: f32 = 0.2;
/// How far a glyph may start before the previous one, and before its line, in writing that runs right and left.
const BACKSTEP: f32 = 0.5;
const LEFTWARD_BACKSTEP: f32 = 0.1;
/// A note mark is smaller than its line, and raised.
const NOTE_MARK_SIZE: f32 = 0.85;
const NOTE_MARK_RISE: f32 = 0.15;
/// The middle of a line of text is this far above its baseline.
const MIDDLE_HEIGHT: f32 = 0.3;
/// Between two texts, a box belongs to the one after it unless the other is much nearer.
const LABEL_AFTER_BIAS: f32 = 0.5;
/// A column's head has at most this many words.
const LONGEST_HEAD: usize = 3;
/// Within a line's first bytes, text this much smaller shows that the line began with a drop capital.
const OPENING_BYTES: usize = 8;
const AFTER_DROP_CAPITAL: f32 = 0.55;
/// Two gaps line up when they are on rows at most this far apart, and share this width.
const NEIGHBOURING_ROWS: f32 = 5.0;
const SHARED_GAP: f32 = 0.6;
const SAME_MARGIN: f32 = 0.01;
/// A row of a paragraph has this many words, and another line this close, among so many pieces on each side.
const FEWEST_PARAGRAPH_WORDS: usize = 5;
const NEXT_LINE: f32 = 1.5;
const ADJACENT: usize = 3;
/// How many gaps or pieces on each side of one are searched for another that lines up with it.
const NEARBY: usize = 40;

pub struct Glyph<'a> {
    pub text: &'a str,
    pub left: f32,
    pub right: f32,
    pub baseline: f32,
    pub size: f32,
    pub is_bold: bool,
}

pub struct Line {
    pub text: String,
    pub left: f32,
    pub right: f32,
    pub baseline: f32,
    pub size: f32,
    pub is_bold: bool,
    /// Its place in the order of drawing.
    pub rank: usize,
}

#[derive(Default)]
pub struct LineBuilder {
    directions: BTreeMap<i32, Vec<Line>>,
    follows_space: bool,
    last_left: f32,
    /// Whether the last glyph is in a raised run that a space comes before.
    is_set_apart: bool,
}

impl LineBuilder {
    pub fn add(&mut self, direction: i32, glyph: &Glyph, is_struck: bool) {
        let &Glyph { text, left, right, baseline, size, is_bold } = glyph;
        if !text.is_empty() && text.trim().is_empty() {
            self.follows_space = true;
            return;
        }
        if !(left + right + baseline + size).is_finite() || size <= 0.0 {
            return;
        }
        // The letters of a ligature come in the order of reading, and the line is in the order seen until it is finished.
        let reordered = bidi::looks_rtl(text).then(|| bidi::reorder(text));
        let text = reordered.as_deref().unwrap_or(text);
        // Letters drawn leftwards stay apart until they are sorted.
        let backstep = if reordered.is_some() { LEFTWARD_BACKSTEP } else { BACKSTEP };
        let right = right.max(left);
        let follows_space = std::mem::take(&mut self.follows_space);
        let step = left - self.last_left;
        self.last_left = left;
        let lines = self.directions.entry(direction).or_default();
        let continued = lines.last_mut().filter(|line| {
            let scale = line.size.max(size);
            (baseline - line.baseline).abs() < SAME_BASELINE * scale
                && (-scale..CELL_GAP * scale).contains(&(left - line.right))
                && (step > -backstep * scale || left > line.left)
        });
        let Some(line) = continued else {
            if !text.is_empty() {
                let text = Look { is_struck, ..Look::default() }.written(text);
                lines.push(Line { text, left, right, baseline, size, is_bold, rank: lines.len() });
            }
            return;
        };
        // Bold is sometimes faked by drawing each glyph twice.
        if step.abs() < OVERPRINT_SHIFT * (right - left) && line.text.ends_with(text) {
            return;
        }
        let is_raised = size < NOTE_MARK_SIZE * line.size && baseline < line.baseline - NOTE_MARK_RISE * line.size;
        let is_note_mark = is_raised
            && text.starts_with(|character: char| character.is_ascii_digit())
            && line.text.chars().rev().take_while(|character| character.is_alphabetic()).nth(2).is_some();
        let follows_note_mark =
            line.size < NOTE_MARK_SIZE * size && line.text.bytes().all(|byte| byte.is_ascii_digit());
        let gap = left - line.right;
        if follows_space || is_note_mark || follows_note_mark || gap > WORD_GAP * size {
            line.text.push(' ');
        }
        let is_drawn_over = gap <= -KERNING * size;
        let is_merged = is_drawn_over && add_accented(&mut line.text, text);
        if !is_merged {
            // An exponent touches its base. A note's mark has been set apart.
            self.is_set_apart = is_raised && (self.is_set_apart || line.text.ends_with(' '));
            let position = if is_raised && !self.is_set_apart { Position::Raised } else { Position::Normal };
            Look { is_struck, position, font: None }.write(text, &mut line.text);
        }
        line.right = line.right.max(right);
        line.is_bold &= is_bold || !text.starts_with(char::is_alphabetic);
        // A bullet, a note mark or a drop capital does not set the size of its line.
        if line.text.len() <= OPENING_BYTES
            && text.starts_with(char::is_alphabetic)
            && (size > line.size
                || size < AFTER_DROP_CAPITAL * line.size
                || line.text.starts_with(|first| BULLETS.contains(first)))
        {
            (line.size, line.baseline) = (size, baseline);
        }
    }

    /// Writes a form's box next to the nearest text on its row. False when there is none.
    pub fn put_beside_label(&mut self, symbol: char, corners: &[f32]) -> bool {
        let &[x1, y1, x2, y2] = corners else { return false };
        let (left, right, middle) = (x1.min(x2), x1.max(x2), -(y1 + y2) / 2.0);
        let is_after = |line: &Line| line.left + line.right > left + right;
        let distance =
            |line: &Line| if is_after(line) { (line.left - right) * LABEL_AFTER_BIAS } else { left - line.right };
        let is_near = |line: &&mut Line| {
            let is_level = (line.baseline - MIDDLE_HEIGHT * line.size - middle).abs()
                < SAME_BASELINE * line.size.max((y1 - y2).abs());
            // A box may end a row whose label starts it.
            is_level && distance(line) > -line.size && (!is_after(line) || distance(line) < STRETCHED_GAP * line.size)
        };
        let row = self.directions.get_mut(&0).into_iter().flatten().filter(is_near);
        let Some(label) = row.min_by(|a, b| distance(a).total_cmp(&distance(b))) else { return false };
        // The page may draw an empty box under the field.
        let text = label.text.trim_matches(['☐', '□', ' ']);
        label.text = if is_after(label) { format!("{symbol} {text}") } else { format!("{text} {symbol}") };
        true
    }

    /// The lines of each direction, fullest direction first, in the order of drawing.
    pub fn finish(self) -> Vec<Vec<Line>> {
        let mut directions: Vec<_> =
            self.directions.into_values().map(|lines| join_stretched(join_touching(lines))).collect();
        for line in directions.iter_mut().flatten().filter(|line| bidi::looks_rtl(&line.text)) {
            line.text = bidi::reorder(&line.text);
        }
        directions.sort_by_key(|lines| std::cmp::Reverse(lines.len()));
        directions
    }
}

/// Older TeX fonts draw an accent and its letter one over the other.
fn add_accented(line: &mut String, text: &str) -> bool {
    let combining = |accent: char| {
        let mut marks = "´`ˆ¨˜¸ˇ˚".chars().zip("\u{301}\u{300}\u{302}\u{308}\u{303}\u{327}\u{30c}\u{30a}".chars());
        marks.find(|(spacing, _)| *spacing == accent).map(|(_, mark)| mark)
    };
    let (Some(last), Some(next)) = (line.chars().next_back(), text.chars().next()) else { return false };
    let (letter, mark) = match (combining(last), combining(next)) {
        (Some(mark), None) => (next, mark),
        (None, Some(mark)) => (last, mark),
        _ => return false,
    };
    let Some(accented) = unicode_normalization::char::compose(if letter == 'ı' { 'i' } else { letter }, mark) else {
        return false;
    };
    line.pop();
    line.push(accented);
    true
}

/// Joins pieces of a line that were drawn at different times, and drops those drawn twice.
fn join_touching(mut pieces: Vec<Line>) -> Vec<Line> {
    pieces.sort_by(|a, b| a.baseline.total_cmp(&b.baseline));
    for row in pieces.chunk_by_mut(|a, b| b.baseline - a.baseline < LEVEL * a.size) {
        row.sort_by(|a, b| a.left.total_cmp(&b.left));
    }
    let is_level = |a: &Line, b: &Line| (a.baseline - b.baseline).abs() < LEVEL * a.size;
    pieces.dedup_by(|next, line| {
        is_level(line, next) && (next.left - line.left).abs() < OVERPRINT_SHIFT * line.size && next.text == line.text
    });
    pieces.dedup_by(|next, line| {
        let touches =
            is_level(line, next) && (-KERNING..TOUCHING_GAP).contains(&((next.left - line.right) / line.size));
        if touches {
            line.append(next);
        }
        touches
    });
    pieces.sort_by_key(|line| line.rank);
    pieces
}

/// Closes the gaps that are only a wide space or follow a list marker. A gap between cells lines up with another.
fn join_stretched(pieces: Vec<Line>) -> Vec<Line> {
    let gaps: Vec<(&Line, &Line, usize)> = (pieces.iter().zip(pieces.iter().skip(1)).zip(1..))
        .filter(|((a, b), _)| (a.baseline - b.baseline).abs() < SAME_BASELINE * a.size && b.left > a.right)
        .map(|((a, b), index)| (a, b, index))
        .collect();
    let mut is_joined = vec![false; pieces.len()];
    for (position, (before, after, index)) in gaps.iter().enumerate() {
        let nearby = &gaps[position.saturating_sub(NEARBY)..gaps.len().min(position + NEARBY)];
        let lines_up = nearby.iter().any(|(a, b, _)| {
            (SAME_BASELINE..NEIGHBOURING_ROWS).contains(&((a.baseline - before.baseline).abs() / before.size))
                && b.left.min(after.left) - a.right.max(before.right) > SHARED_GAP * before.size
        });
        let near = |span: usize| &pieces[index.saturating_sub(span + 1)..pieces.len().min(index + span + 1)];
        let shares_margin = near(NEARBY)
            .iter()
            .any(|line| line.rank != after.rank && (line.left - after.left).abs() < SAME_MARGIN * after.size);
        let opens_row = position == 0 || gaps[position - 1].2 + 1 != *index;
        let closes_row = gaps.get(position + 1).is_none_or(|next| next.2 != index + 1);
        let is_entry = closes_row || pieces.get(index + 1).is_some_and(Line::has_leader);
        let follows_marker = opens_row && (is_bullet(&before.text) || (is_entry && is_number(&before.text)));
        // Wide spaces of a paragraph can line up by chance, but a line next to them then runs across.
        let is_in_paragraph = before.words() + after.words() >= FEWEST_PARAGRAPH_WORDS
            && near(ADJACENT).iter().any(|line| {
                (line.baseline - before.baseline).abs() < NEXT_LINE * before.size
                    && line.left < before.right
                    && line.right > after.left
            });
        // Heads set to the left may leave no gap in line with the numbers below, which are set to the right.
        let is_between_heads = before.words().max(after.words()) <= LONGEST_HEAD
            && nearby.iter().any(|(a, b, _)| {
                (a.baseline - before.baseline).abs() < LEVEL * before.size
                    && b.left - a.right > STRETCHED_GAP * before.size
            });
        let gap = (after.left - before.right) / before.size;
        let widest = if follows_marker || before.has_leader() || after.has_leader() {
            2.0 * STRETCHED_GAP
        } else if (!lines_up && !shares_margin && !is_between_heads) || (is_in_paragraph && before.text.ends_with('.'))
        {
            STRETCHED_GAP
        } else if is_in_paragraph {
            STRETCHED_GAP / 2.0
        } else {
            0.0
        };
        is_joined[*index] = gap < widest;
    }
    let mut lines: Vec<Line> = Vec::new();
    for (piece, is_joined) in pieces.into_iter().zip(is_joined) {
        match lines.last_mut().filter(|_| is_joined) {
            Some(line) => line.append(&piece),
            None => lines.push(piece),
        }
    }
    lines.iter_mut().enumerate().for_each(|(rank, line)| line.rank = rank);
    lines
}

impl Line {
    pub fn append(&mut self, next: &Line) {
        if next.left - self.right > WORD_GAP * self.size {
            self.text.push(' ');
        }
        if next.text.len() > self.text.len() {
            (self.size, self.baseline, self.rank) = (next.size, next.baseline, next.rank);
        }
        self.is_bold = next.is_bold && (self.is_bold || !self.text.contains(char::is_alphabetic));
        self.text.push_str(&next.text);
        self.right = self.right.max(next.right);
    }

    /// Where the dots that lead to a page number start.
    pub fn leader(&self) -> Option<usize> {
        self.text.find(".....").or_else(|| self.text.find(". . . . ."))
    }

    pub fn has_leader(&self) -> bool {
        self.leader().is_some()
    }

    pub fn words(&self) -> usize {
        self.text.split(' ').count()
    }

    pub fn first_word(&self) -> &str {
        self.text.split(' ').next().unwrap_or_default()
    }

    pub fn starts_in_lower_case(&self) -> bool {
        self.text.starts_with(char::is_lowercase)
    }
}

pub fn is_bullet(word: &str) -> bool {
    word.chars().count() == 1 && word.starts_with(|character| BULLETS.contains(character))
}

/// Whether `word` numbers an item or a section: `3.`, `b)`, `(iv)`, `2.1`.
pub fn is_number(word: &str) -> bool {
    let core = word.trim_start_matches('(').trim_end_matches(['.', ')']);
    let is_digits = |part: &str| (1..3).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_digit());
    let is_letters = (1..5).contains(&core.len())
        && (core.chars().all(|letter| "ivxIVX".contains(letter)) || (core.len() == 1 && core != "M"))
        && core.chars().all(char::is_alphabetic);
    let is_closed = word.ends_with(['.', ')']);
    (core.split('.').all(is_digits) && (is_closed || core.contains('.'))) || (is_letters && is_closed)
}
