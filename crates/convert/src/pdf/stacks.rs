//! Piles up the lines that continue each other: a paragraph, or the text of one cell.
//!
//! Distances are multiples of the font size. The pitch is the distance from one baseline to the next.

use super::lines::Line;

/// How far letters reach above and below their baseline.
const ASCENT: f32 = 0.65;
const DESCENT: f32 = 0.1;
const SIZE_TOLERANCE: f32 = 0.12;
const LEAST_PITCH: f32 = 0.5;
const MOST_PITCH: f32 = 2.5;
/// Taken for a stack's pitch until it has two lines.
const USUAL_PITCH: f32 = 1.45;
const PITCH_TOLERANCE: f32 = 0.15;
/// A lone line with fewer words is a label, and has not wrapped.
const FEWEST_WRAPPED_WORDS: usize = 3;
/// A line that is not drawn next must follow a full one closely, from about the same margin.
const INTERLEAVED_PITCH: f32 = 1.5;
const INTERLEAVED_WORDS: usize = 6;
const INTERLEAVED_INDENT: f32 = 2.0;
/// The baselines of neighbouring cells are closer than this.
const SAME_ROW: f32 = 3.0;

/// Lines from top to bottom; never empty.
pub struct Stack {
    pub lines: Vec<Line>,
    pub left: f32,
    pub right: f32,
    /// Whether it was drawn just after text on its left, as cells are.
    follows_cell: bool,
}

impl Stack {
    pub fn first(&self) -> &Line {
        &self.lines[0]
    }

    pub fn last(&self) -> &Line {
        &self.lines[self.lines.len() - 1]
    }

    pub fn top(&self) -> f32 {
        self.first().baseline - ASCENT * self.first().size
    }

    pub fn bottom(&self) -> f32 {
        self.last().baseline + DESCENT * self.last().size
    }

    fn overlaps(&self, line: &Line) -> bool {
        line.left < self.last().right && line.right > self.last().left
    }

    fn continues_with(&self, line: &Line) -> bool {
        let last = self.last();
        let pitch = (line.baseline - last.baseline) / last.size;
        let is_drawn_next = line.rank == last.rank + 1;
        let is_alike = (line.size / last.size - 1.0).abs() < SIZE_TOLERANCE;
        let is_mid_sentence = line.starts_in_lower_case() || last.text.ends_with(['-', '\u{ad}', ',']);
        let usual_pitch = match &self.lines[..] {
            [.., before, _] => (last.baseline - before.baseline) / last.size,
            _ => USUAL_PITCH,
        };
        let wraps = match (is_drawn_next, is_mid_sentence) {
            (true, true) => pitch < MOST_PITCH,
            (true, false) => {
                pitch < usual_pitch + PITCH_TOLERANCE
                    && line.is_bold == last.is_bold
                    && (last.words() >= FEWEST_WRAPPED_WORDS || self.lines.len() > 1 || self.follows_cell)
            }
            // Some programs draw across the columns, one line of each at a time.
            (false, true) => {
                pitch < INTERLEAVED_PITCH
                    && last.words() >= INTERLEAVED_WORDS
                    && (line.left - self.left).abs() < INTERLEAVED_INDENT * last.size
            }
            (false, false) => false,
        };
        is_alike && pitch > LEAST_PITCH && wraps && !last.has_leader()
    }
}

/// Piles up lines given in the order of drawing.
pub fn pile(mut lines: Vec<Line>) -> Vec<Stack> {
    let is_beside = |pair: &[Line]| {
        pair[0].right < pair[1].left && (pair[0].baseline - pair[1].baseline).abs() < SAME_ROW * pair[1].size
    };
    let follows_cell: Vec<bool> = std::iter::once(false).chain(lines.windows(2).map(is_beside)).collect();
    lines.sort_by(|a, b| a.baseline.total_cmp(&b.baseline));
    let mut stacks: Vec<Stack> = Vec::new();
    // The stacks that nothing has been seen under yet.
    let mut open: Vec<usize> = Vec::new();
    for line in lines {
        open.retain(|index| line.baseline - stacks[*index].last().baseline < MOST_PITCH * stacks[*index].last().size);
        let above: Vec<usize> = open.extract_if(.., |index| stacks[*index].overlaps(&line)).collect();
        if let Some(index) = above.into_iter().find(|index| stacks[*index].continues_with(&line)) {
            let stack = &mut stacks[index];
            (stack.left, stack.right) = (stack.left.min(line.left), stack.right.max(line.right));
            stack.lines.push(line);
            open.push(index);
        } else {
            open.push(stacks.len());
            stacks.push(Stack {
                left: line.left,
                right: line.right,
                follows_cell: follows_cell[line.rank],
                lines: vec![line],
            });
        }
    }
    stacks
}
