//! A table that holds only its filled cells, so that its size follows its text and not its extent.

use compact_str::CompactString;

use super::block::Block;
use super::document::Document;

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

    /// Whether reading further rows is useless.
    pub fn overflows(&self, document: &Document) -> bool {
        self.bytes > document.room()
    }

    /// Adds the grid as a sheet, where lone cells above the first real row are titles and not the header.
    pub fn finish_sheet(mut self, name: Option<&str>, document: &mut Document) {
        if self.rows.is_empty() {
            return;
        }
        let overflows = self.overflows(document);
        document.extend(name.map(|name| Block::Heading(1, format!("Sheet: {name}"))));
        let titles = self.rows.iter().position(|row| row.len() > 1).unwrap_or(0);
        document.extend(self.rows.drain(..titles).flatten().map(|(_, text)| Block::Paragraph(text.into())));
        document.push(Block::Table(self));
        if overflows {
            document.mark_truncated();
        }
    }
}
