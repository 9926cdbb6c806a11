//! The pieces that every format is reduced to. Their text is plain: `markdown` cleans and escapes it.

use super::grid::Grid;

pub enum Block {
    Heading(usize, String),
    /// Line feeds in it are kept.
    Paragraph(String),
    /// A list item. `label` is its number as printed ("2.", "a)"), or empty for a bullet.
    Item {
        depth: usize,
        label: String,
        text: String,
    },
    Code(String),
    Table(Grid),
    Quote(Vec<Block>),
    /// Written as it is. It holds no heading.
    Markdown(String),
}

/// The cells of a table's row, each with its column.
pub type Row = Vec<(usize, Vec<Block>)>;

impl Block {
    pub fn is_blank(&self) -> bool {
        match self {
            Self::Heading(_, text)
            | Self::Paragraph(text)
            | Self::Item { text, .. }
            | Self::Code(text)
            | Self::Markdown(text) => text.trim().is_empty(),
            Self::Table(grid) => grid.rows().is_empty(),
            Self::Quote(blocks) => blocks.iter().all(Self::is_blank),
        }
    }
}

/// The text of `blocks` on one line, for a cell, a title or a note.
pub fn flatten(blocks: &[Block]) -> String {
    let texts = blocks.iter().filter(|block| !block.is_blank()).map(|block| match block {
        Block::Heading(_, text) | Block::Paragraph(text) | Block::Code(text) | Block::Markdown(text) => text.clone(),
        Block::Item { label, text, .. } => format!("{} {text}", if label.is_empty() { "•" } else { label }),
        Block::Table(grid) => grid.rows().iter().flatten().map(|(_, text)| text.as_str()).collect::<Vec<_>>().join(" "),
        Block::Quote(quoted) => flatten(quoted),
    });
    texts.collect::<Vec<_>>().join(" ")
}

/// A table, or its cells' blocks in order when it only serves to lay out the page.
pub fn table(rows: Vec<Row>) -> Vec<Block> {
    let mut below_header = rows.iter().skip(usize::from(rows.len() > 1)).flatten().flat_map(|(_, cell)| cell);
    let filled = rows.iter().flatten().filter(|(_, cell)| !cell.iter().all(Block::is_blank));
    let columns: Vec<usize> = filled.map(|(column, _)| *column).collect();
    let is_layout = columns.windows(2).all(|pair| pair[0] == pair[1])
        || below_header.any(|block| matches!(block, Block::Heading(..=2, _) | Block::Table(_)) && !block.is_blank());
    if is_layout {
        return rows.into_iter().flatten().flat_map(|(_, cell)| cell).collect();
    }
    let mut grid = Grid::default();
    for row in rows {
        grid.push_row(row.iter().map(|(column, cell)| (*column, flatten(cell))));
    }
    vec![Block::Table(grid)]
}

/// Turns the first paragraph of `blocks` into a list item.
pub fn mark_item(blocks: &mut [Block], depth: usize, label: String) {
    if let Some(first) = blocks.iter_mut().find(|block| !block.is_blank())
        && let Block::Paragraph(text) = first
    {
        *first = Block::Item { depth, label, text: std::mem::take(text) };
    }
}
