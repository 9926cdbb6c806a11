//! A table that holds only its filled cells, so that its size follows its text and not its extent.

use compact_str::CompactString;

pub type Cell = (usize, CompactString);

#[derive(Default)]
pub struct Grid {
    rows: Vec<Box<[Cell]>>,
    bytes: usize,
}

impl Grid {
    /// Adds cells, given with their columns in rising order. Returns false for a blank row, which is left out.
    pub fn push_row(&mut self, cells: impl IntoIterator<Item = (usize, impl AsRef<str>)>) -> bool {
        let filled = cells.into_iter().filter(|(_, text)| !text.as_ref().trim().is_empty());
        let row: Box<[Cell]> = filled.map(|(column, text)| (column, text.as_ref().trim().into())).collect();
        if row.is_empty() {
            return false;
        }
        self.bytes += row.iter().map(|(_, text)| text.len() + " | ".len()).sum::<usize>();
        self.rows.push(row);
        true
    }

    pub fn rows(&self) -> &[Box<[Cell]>] {
        &self.rows
    }

    /// About what its rows take as Markdown.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Removes the lone cells above the first row that has several.
    pub fn take_titles(&mut self) -> impl Iterator<Item = String> {
        let titles = self.rows.iter().position(|row| row.len() > 1).unwrap_or(0);
        self.rows.drain(..titles).flatten().map(|(_, text)| text.into())
    }
}
