//! CSV and TSV, whatever their separator. Values stay as typed.

use std::collections::BTreeMap;

use ::csv::{Reader, ReaderBuilder};
use text::decode;

use super::document::{Document, ensure_text};
use super::grid::Grid;

/// In rising order of preference: a comma is the likeliest to be part of a value, as in `12,50`.
const SEPARATORS: [u8; 4] = *b"|,;\t";
const SAMPLE_ROWS: usize = 200;
const SAMPLE_BYTES: usize = 256 << 10;

pub fn read(bytes: Vec<u8>, document: &mut Document) -> anyhow::Result<()> {
    let text = decode(&bytes);
    ensure_text(&text)?;
    let (separator, text) = declared_separator(&text).unwrap_or_else(|| (likeliest_separator(&text), &text));
    let mut grid = Grid::default();
    for record in reader(text, separator).records() {
        grid.push_row(record?.iter().enumerate());
        if !document.has_room_for(&grid) {
            break;
        }
    }
    document.separator = Some(separator.into());
    document.push_sheet(None, grid);
    Ok(())
}

fn reader(text: &str, separator: u8) -> Reader<&[u8]> {
    ReaderBuilder::new().has_headers(false).flexible(true).delimiter(separator).from_reader(text.as_bytes())
}

/// Excel's first line `sep=;`, and the text after it.
fn declared_separator(text: &str) -> Option<(u8, &str)> {
    let (line, rest) = text.split_once(['\r', '\n'])?;
    match line.trim_matches('"').to_ascii_lowercase().as_bytes() {
        [b's', b'e', b'p', b'=', separator, ..] => Some((*separator, rest)),
        _ => None,
    }
}

/// The separator that cuts the most rows into one same number of fields.
fn likeliest_separator(text: &str) -> u8 {
    let sample = &text[..text.floor_char_boundary(SAMPLE_BYTES)];
    let agreeing_rows = |separator: &u8| {
        let mut rows_by_width = BTreeMap::<usize, usize>::new();
        for record in reader(sample, *separator).records().take(SAMPLE_ROWS).flatten() {
            if record.len() > 1 {
                *rows_by_width.entry(record.len()).or_default() += 1;
            }
        }
        // Ragged rows still count for their separator, at half the weight.
        rows_by_width.values().sum::<usize>() + rows_by_width.values().max().unwrap_or(&0)
    };
    SEPARATORS.into_iter().max_by_key(agreeing_rows).unwrap_or(b',')
}
