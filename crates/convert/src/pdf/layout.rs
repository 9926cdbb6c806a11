//! Puts stacks in reading order, telling columns of prose from tables.
//!
//! A page is cut into bands at each blank strip across it. Neighbouring bands that share a blank strip down the page
//! are either columns, read one after the other, or a table, read row by row.

use super::lines::{LEVEL, is_bullet};
use super::stacks::Stack;

/// Text this much larger than the row above is a heading, and ends the table.
const HEADING_RATIO: f32 = 1.2;
/// As a multiple of the font size: the least gap between two pieces of one line.
const PIECE_GAP: f32 = 0.3;
/// The least that a paragraph has.
const PARAGRAPH_LINES: usize = 3;
const PARAGRAPH_WORDS_PER_LINE: usize = 4;
/// A page's header and footer may each send the drawing back to an earlier column.
const MARGIN_STACKS: usize = 2;

/// In letters, as in `EUR HT` or `jours`.
const LONGEST_UNIT: usize = 6;

pub enum Region {
    Text(Stack),
    /// Rows of stacks, each with its column, from left to right.
    Table(Vec<Vec<(usize, Stack)>>),
}

/// Stacks that stand side by side.
type Band = Vec<Stack>;

/// The stretches of the page's width that hold text, from left to right.
#[derive(Default)]
struct Columns(Vec<(f32, f32)>);

impl Columns {
    fn of<'a>(stacks: impl IntoIterator<Item = &'a Stack>) -> Self {
        Self::default().with(stacks)
    }

    fn with<'a>(&self, stacks: impl IntoIterator<Item = &'a Stack>) -> Self {
        let mut stretches = self.0.clone();
        stretches.extend(stacks.into_iter().map(|stack| (stack.left, stack.right)));
        stretches.sort_by(|a, b| a.0.total_cmp(&b.0));
        stretches.dedup_by(|next, kept| {
            let overlaps = next.0 <= kept.1;
            if overlaps {
                kept.1 = kept.1.max(next.1);
            }
            overlaps
        });
        Self(stretches)
    }

    fn count(&self) -> usize {
        self.0.len()
    }

    fn index(&self, stack: &Stack) -> usize {
        self.0.partition_point(|stretch| stretch.0 <= stack.left).saturating_sub(1)
    }
}

pub fn arrange(stacks: Vec<Stack>) -> Vec<Region> {
    // A page number that sits in the gutter is not a column.
    let shares_gutter = |before, own, joined| joined > 1 && (own > 1 || joined <= before);
    let groups = drawn_together(bands(stacks)).into_iter().flat_map(|section| runs(section, shares_gutter));
    let (mut regions, mut rows) = (Vec::new(), Vec::new());
    // A footer that is drawn first ties the whole page together, so each group is cut again without it.
    for section in groups.flat_map(|(group, _)| drawn_together(group)) {
        let columns = Columns::of(section.iter().flatten());
        if section.len() > 1 && columns.count() > 1 && is_prose(&section, &columns) {
            regions.extend(tables(std::mem::take(&mut rows)));
            regions.extend(by_column(section, &columns));
            continue;
        }
        for band in section {
            if rows.last().is_some_and(|above| is_heading(&band, above)) {
                regions.extend(tables(std::mem::take(&mut rows)));
            }
            rows.push(band);
        }
    }
    regions.extend(tables(rows));
    regions
}

fn is_heading(band: &Band, above: &Band) -> bool {
    matches!(&band[..], [only] if above.iter().all(|stack| only.first().size > HEADING_RATIO * stack.first().size))
}

/// Cuts wherever all that is above was drawn before all that is below, which never happens halfway down columns.
fn drawn_together(bands: Vec<Band>) -> Vec<Vec<Band>> {
    let mut sections: Vec<(usize, Vec<Band>)> = Vec::new();
    for band in bands {
        let ranks = || band.iter().map(|stack| stack.first().rank);
        let (first, mut last) = (ranks().min().unwrap_or(0), ranks().max().unwrap_or(0));
        let mut joined = Vec::new();
        for (section_last, section) in sections.split_off(sections.partition_point(|(last, _)| *last < first)) {
            last = last.max(section_last);
            if joined.is_empty() { joined = section } else { joined.extend(section) }
        }
        joined.push(band);
        sections.push((last, joined));
    }
    sections.into_iter().map(|(_, section)| section).collect()
}

/// A table lasts as long as no row runs across two of its columns.
fn tables(rows: Vec<Band>) -> impl Iterator<Item = Region> {
    let tables = runs(rows, |before, own, joined| joined >= before.max(own));
    tables.into_iter().flat_map(|(rows, columns)| by_row(rows, &columns))
}

fn bands(mut stacks: Vec<Stack>) -> Vec<Band> {
    stacks.sort_by(|a, b| a.top().total_cmp(&b.top()));
    let mut bands: Vec<Band> = Vec::new();
    let mut bottom = f32::MIN;
    for stack in stacks {
        let is_beside = stack.top() < bottom;
        bottom = bottom.max(stack.bottom());
        match bands.last_mut().filter(|_| is_beside) {
            Some(band) => band.push(stack),
            None => bands.push(vec![stack]),
        }
    }
    bands
}

/// Groups bands while `fits` accepts the number of columns: of the group, of the next band, and of both together.
fn runs(bands: Vec<Band>, fits: impl Fn(usize, usize, usize) -> bool) -> Vec<(Vec<Band>, Columns)> {
    let mut runs: Vec<(Vec<Band>, Columns)> = Vec::new();
    for band in bands {
        let own = Columns::of(&band);
        if let Some((run, columns)) = runs.last_mut().filter(|(_, columns)| columns.count() > 1) {
            let joined = columns.with(&band);
            if fits(columns.count(), own.count(), joined.count()) {
                *columns = joined;
                run.push(band);
                continue;
            }
        }
        runs.push((vec![band], own));
    }
    runs
}

/// Columns of prose hold paragraphs or bullets, and are drawn one after the other where a table is drawn by rows.
fn is_prose(group: &[Band], columns: &Columns) -> bool {
    let is_paragraph = |stack: &&Stack| {
        let words: usize = stack.lines.iter().map(|line| line.words()).sum();
        (stack.lines.len() >= PARAGRAPH_LINES && words >= PARAGRAPH_WORDS_PER_LINE * stack.lines.len())
            || (words > 1 && is_bullet(stack.first().first_word()))
    };
    let mut drawn: Vec<_> = group.iter().flatten().map(|stack| (stack.first().rank, columns.index(stack))).collect();
    drawn.sort_unstable();
    let returns = drawn.windows(2).filter(|pair| pair[1].1 < pair[0].1).count();
    let shared_bands = group.iter().filter(|band| band.len() > 1).count();
    let is_drawn_by_column =
        returns == 0 || (returns <= MARGIN_STACKS && drawn.len() > shared_bands * columns.count() + MARGIN_STACKS);
    is_drawn_by_column && group.iter().flatten().any(|stack| is_paragraph(&stack))
}

fn by_column(group: Vec<Band>, columns: &Columns) -> Vec<Region> {
    let mut split: Vec<Vec<Stack>> = columns.0.iter().map(|_| Vec::new()).collect();
    for stack in group.into_iter().flatten() {
        split[columns.index(&stack)].push(stack);
    }
    split.into_iter().flat_map(arrange).collect()
}

fn by_row(bands: Vec<Band>, columns: &Columns) -> Vec<Region> {
    let mut rows: Vec<Band> = Vec::new();
    for band in bands {
        match rows.last_mut().filter(|row| is_overflow(&band, row)) {
            Some(row) => row.extend(band),
            None => rows.push(band),
        }
    }
    let is_shared = |row: &Band| Columns::of(row).count() > 1;
    let after = rows.split_off(rows.iter().rposition(is_shared).map_or(0, |last| last + 1));
    let mut regions = Vec::new();
    if rows.iter().filter(|row| is_shared(row)).count() > 1 {
        let cells = rows.into_iter().map(|row| {
            let mut cells: Vec<_> = row.into_iter().map(|stack| (columns.index(&stack), stack)).collect();
            cells.sort_by_key(|(column, _)| *column);
            cells
        });
        regions.push(Region::Table(under_their_heads(cells.collect(), columns.count())));
    } else {
        for row in rows.into_iter().map(join_if_one_line) {
            let columns = Columns::of(&row);
            regions.extend(if columns.count() > 1 { by_column(vec![row], &columns) } else { as_drawn(row) });
        }
    }
    regions.extend(after.into_iter().flat_map(as_drawn));
    regions
}

/// Numbers set to the right of a column may not reach its head, set to the left. Those two are one column.
fn under_their_heads(mut rows: Vec<Vec<(usize, Stack)>>, columns: usize) -> Vec<Vec<(usize, Stack)>> {
    let is_amount = |stack: &Stack| {
        let count = |kind: fn(char) -> bool| stack.first().text.chars().filter(|character| kind(*character)).count();
        count(char::is_alphabetic) <= LONGEST_UNIT && (count(char::is_numeric) > 0 || count(char::is_alphabetic) == 0)
    };
    // For each column, the rows that fill it, and whether with an amount.
    let mut filled = vec![Vec::new(); columns];
    for (number, row) in rows.iter().enumerate() {
        row.iter().for_each(|(column, stack)| filled[*column].push((number, is_amount(stack))));
    }
    let joins_previous = |column: usize| {
        let (heads, amounts) = (&filled[column - 1], &filled[column]);
        let shares_a_row = amounts.iter().any(|(row, _)| heads.binary_search_by_key(row, |(row, _)| *row).is_ok());
        let has_head = heads.first().zip(amounts.first()).is_some_and(|(head, first)| !head.1 && head.0 < first.0);
        has_head && !shares_a_row && amounts.iter().all(|(_, is_amount)| *is_amount)
    };
    let joins: Vec<bool> = (0..columns).map(|column| column > 0 && joins_previous(column)).collect();
    rows.iter_mut().flatten().for_each(|(column, _)| *column -= usize::from(joins[*column]));
    rows
}

/// Outside a table, pieces on one baseline are one line: a number and its heading, or a header and its page number.
fn join_if_one_line(mut band: Band) -> Band {
    band.sort_by(|a, b| a.left.total_cmp(&b.left));
    band.dedup_by(|next, kept| {
        let ([line], [piece]) = (&mut kept.lines[..], &next.lines[..]) else { return false };
        let is_level = (line.baseline - piece.baseline).abs() < LEVEL * line.size
            && piece.left > line.right + PIECE_GAP * line.size;
        if is_level {
            line.append(piece);
            kept.right = line.right;
        }
        is_level
    });
    band
}

/// Whether a band is the lower part of some cells of `row`, and so was drawn amid them.
fn is_overflow(band: &Band, row: &Band) -> bool {
    let ranks = || row.iter().map(|stack| stack.first().rank);
    let (Some(first), Some(last)) = (ranks().min(), ranks().max()) else { return false };
    let lines: usize = row.iter().chain(band).map(|stack| stack.lines.len()).sum();
    last - first < 2 * lines
        && band.len() < row.len()
        && band.iter().all(|stack| (first..last).contains(&stack.first().rank))
}

/// Where no blank strip separates stacks, the order of drawing is the best guess.
fn as_drawn(mut band: Band) -> Vec<Region> {
    band.sort_by_key(|stack| stack.first().rank);
    band.into_iter().map(Region::Text).collect()
}
