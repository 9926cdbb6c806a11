//! The styles of the cells of an old `.xls`, which the library reads past. The file is a list of records.

use std::collections::HashMap;
use std::io::{Cursor, Read};

use super::cells::CellStyle;
use crate::look::Look;

const BEGINNING: u16 = 0x0809;
const END: u16 = 0x000A;
const FONT: u16 = 0x0031;
const NUMBER_FORMAT: u16 = 0x041E;
const STYLE: u16 = 0x00E0;
const SHEET: u16 = 0x0085;
/// A formula, a shared text, and a number in its long and its short form. Each starts with its row, column and style.
const CELLS: [u16; 4] = [0x0006, 0x00FD, 0x0203, 0x027E];
/// A row, a first column, then a style and a short number for each cell.
const RUN_OF_CELLS: u16 = 0x00BD;
const STRUCK_FLAG: u16 = 1 << 3;
/// No font has this number, so later ones are numbered one too high.
const MISSING_FONT: usize = 4;

#[derive(Default)]
pub struct Styles {
    stream: Vec<u8>,
    pub all: Vec<CellStyle>,
    /// By name, where each sheet's records start.
    sheets: HashMap<String, usize>,
}

impl Styles {
    /// `None` for a file from before Excel 97.
    pub fn of(file: &[u8]) -> Option<Self> {
        let mut stream = Vec::new();
        cfb::CompoundFile::open(Cursor::new(file)).ok()?.open_stream("Workbook").ok()?.read_to_end(&mut stream).ok()?;
        Self::of_stream(stream)
    }

    fn of_stream(stream: Vec<u8>) -> Option<Self> {
        let (mut is_struck, mut codes, mut styles) = (Vec::new(), HashMap::new(), Self::default());
        for (kind, record) in records(&stream) {
            match kind {
                FONT => is_struck.push(number(record, 2)? & STRUCK_FLAG != 0),
                NUMBER_FORMAT => codes.extend([(number(record, 0)?, text(number(record, 2)?, record.get(4..)?)?)]),
                STYLE => {
                    let (font, format) = (usize::from(number(record, 0)?), number(record, 2)?);
                    let is_struck = is_struck.get(font - usize::from(font > MISSING_FONT)) == Some(&true);
                    let code = codes.get(&format).map(String::as_str).or(ssfmt::format_code_from_id(format.into()));
                    styles.all.push(CellStyle::new(code, Look { is_struck, ..Look::default() }));
                }
                SHEET => {
                    let start = u32::from_le_bytes(*record.first_chunk()?);
                    styles.sheets.insert(text((*record.get(6)?).into(), record.get(7..)?)?, start as usize);
                }
                _ => {}
            }
        }
        Some(Self { stream, ..styles })
    }

    /// By row and column, each cell's rank in `all`.
    pub fn of_cells(&self, sheet: &str) -> HashMap<(u32, u32), usize> {
        let mut styles = HashMap::new();
        let sheet = self.sheets.get(sheet).and_then(|start| self.stream.get(*start..)).unwrap_or_default();
        for (kind, record) in records(sheet).filter(|(kind, _)| CELLS.contains(kind) || *kind == RUN_OF_CELLS) {
            let (Some(row), Some(first)) = (number(record, 0), number(record, 2)) else { continue };
            let cells = record[4..].chunks_exact(6).take(if kind == RUN_OF_CELLS { usize::MAX } else { 1 });
            let ranks = cells.filter_map(|cell| number(cell, 0).map(usize::from));
            styles.extend((u32::from(first)..).zip(ranks).map(|(column, rank)| ((row.into(), column), rank)));
        }
        styles
    }
}

/// The kind and the body of each record, up to the end of the part that the first one begins. A chart is a part within.
fn records(mut stream: &[u8]) -> impl Iterator<Item = (u16, &[u8])> {
    let mut depth = 0;
    std::iter::from_fn(move || {
        let header = stream.split_off(..4)?;
        let kind = number(header, 0)?;
        depth += i32::from(kind == BEGINNING) - i32::from(kind == END);
        stream.split_off(..usize::from(number(header, 2)?)).filter(|_| depth > 0).map(|body| (kind, body))
    })
}

fn number(record: &[u8], at: usize) -> Option<u16> {
    Some(u16::from_le_bytes(*record.get(at..)?.first_chunk()?))
}

/// Its first byte says whether each character takes two bytes or one.
fn text(length: u16, bytes: &[u8]) -> Option<String> {
    let (flags, bytes) = bytes.split_first()?;
    let units = bytes.chunks(1 + usize::from(flags & 1)).map(|unit| number(unit, 0).unwrap_or(unit[0].into()));
    Some(String::from_utf16_lossy(&units.take(length.into()).collect::<Vec<_>>()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn for_any_records_reading_ends() {
        let pieces =
            ["\u{9}\u{8}\0\0", "1\0\u{4}\0", "\u{1e}\u{4}\u{8}\0", "\u{3}\u{2}\u{e}\0", "\0\0", "\u{1}", "0.00", "é"];
        property::for_strings(&pieces, 2000, |source| {
            // Each character stands for one byte.
            let stream = source.chars().map(|character| character as u8).collect();
            if let Some(mut styles) = Styles::of_stream(stream) {
                styles.sheets.insert("first".into(), 0);
                styles.of_cells("first");
            }
        });
    }
}
