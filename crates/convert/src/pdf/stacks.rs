//! Piles up the lines that continue each other: a paragraph, or the text of one cell.

use super::lines::Line;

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
        self.first().baseline - 0.65 * self.first().size
    }

    pub fn bottom(&self) -> f32 {
        self.last().baseline + 0.1 * self.last().size
    }

    fn overlaps(&self, line: &Line) -> bool {
        line.left < self.last().right && line.right > self.last().left
    }

    fn continues_with(&self, line: &Line) -> bool {
        let last = self.last();
        let pitch = (line.baseline - last.baseline) / last.size;
        let is_drawn_next = line.rank == last.rank + 1;
        let is_alike = (line.size / last.size - 1.0).abs() < 0.12;
        let is_mid_sentence = line.starts_in_lower_case() || last.text.ends_with(['-', '\u{ad}', ',']);
        let usual_pitch = match &self.lines[..] {
            [.., before, _] => (last.baseline - before.baseline) / last.size,
            _ => 1.45,
        };
        let wraps = match (is_drawn_next, is_mid_sentence) {
            (true, true) => pitch < 2.5,
            (true, false) => {
                pitch < usual_pitch + 0.15
                    && line.is_bold == last.is_bold
                    && (last.words() > 2 || self.lines.len() > 1 || self.follows_cell)
            }
            // Some programs draw across the columns, one line of each at a time.
            (false, true) => pitch < 1.5 && last.words() > 5 && (line.left - self.left).abs() < 2.0 * last.size,
            (false, false) => false,
        };
        is_alike && pitch > 0.5 && wraps && !last.has_leader()
    }
}

/// Piles up lines given in the order of drawing.
pub fn pile(mut lines: Vec<Line>) -> Vec<Stack> {
    let is_beside = |pair: &[Line]| {
        pair[0].right < pair[1].left && (pair[0].baseline - pair[1].baseline).abs() < 3.0 * pair[1].size
    };
    let follows_cell: Vec<bool> = std::iter::once(false).chain(lines.windows(2).map(is_beside)).collect();
    lines.sort_by(|a, b| a.baseline.total_cmp(&b.baseline));
    let mut stacks: Vec<Stack> = Vec::new();
    // The stacks that nothing has been seen under yet.
    let mut open: Vec<usize> = Vec::new();
    for line in lines {
        open.retain(|index| line.baseline - stacks[*index].last().baseline < 2.5 * stacks[*index].last().size);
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
