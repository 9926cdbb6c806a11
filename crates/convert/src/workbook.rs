//! Excel workbooks: XLSX, XLSB and XLS.

use std::io::Cursor;

use anyhow::{Context, ensure};
use calamine::{Data, ExcelDateTime, Reader, Xls, XlsError, Xlsb, Xlsx};

use super::block::Block;
use super::document::{Document, NoText};
use super::grid::Grid;
use super::package::Package;
use super::{container, csv, drawing, html, odf, xml};

/// A cell's row and column, and its text.
type Cell = ((u32, u32), String);

/// Goes by content, since exports named `.xls` are as often a web page, a text file or a newer workbook.
pub fn read(bytes: Vec<u8>, document: &mut Document) -> anyhow::Result<()> {
    ensure!(!container::is_encrypted_office(&bytes), NoText::Password);
    if container::is_compound(&bytes) {
        return read_xls(&bytes, document);
    }
    if !container::is_zip(&bytes) {
        return if html::is_markup(&bytes) { html::read(bytes, document) } else { csv::read(bytes, document) };
    }
    let package = Package::open(&bytes)?;
    if package.has("content.xml") {
        return odf::read(bytes, document);
    }
    package.offer_metadata("docProps/core.xml", document);
    let read = if package.has("xl/workbook.bin") { read_xlsb } else { read_xlsx };
    read(&bytes, &package, document)
}

fn read_xlsx(bytes: &[u8], package: &Package, document: &mut Document) -> anyhow::Result<()> {
    let mut workbook = Xlsx::new(Cursor::new(bytes))?;
    let main = package.main_part()?;
    let (source, links) = (package.text(&main)?, package.links(&main)?);
    for sheet in xml::parse(&source)?.find_all("sheet") {
        let name = sheet.attribute("name").unwrap_or_default();
        let Some(path) = sheet.relationship().and_then(|id| links.path(&id)) else { continue };
        let mut grid = Grid::default();
        if links.all("worksheet").any(|worksheet| worksheet == path) {
            let filled = fill_from_xlsx(&mut workbook, &name, &mut grid, document);
            package.tolerate(filled.with_context(|| format!("sheet {name}")));
        }
        let has_cells = !grid.rows().is_empty();
        document.push_sheet(Some(&name), grid);
        let remarks = remarks(package, path);
        if !has_cells && !remarks.is_empty() {
            document.push(Block::Heading(1, format!("Sheet: {name}")));
        }
        document.extend(remarks);
    }
    package.outcome()
}

fn fill_from_xlsx(
    workbook: &mut Xlsx<Cursor<&[u8]>>,
    sheet: &str,
    grid: &mut Grid,
    document: &Document,
) -> anyhow::Result<()> {
    let mut cells = workbook.worksheet_cells_reader(sheet)?;
    let is_percentage: Vec<bool> = (cells.styles().iter())
        .map(|style| style.number_format.as_ref().is_some_and(|format| is_percentage(&format.format_code)))
        .collect();
    fill(grid, document, || {
        Ok(cells.next_cell_with_style_id()?.map(|(cell, style)| {
            let text = match cell.get_value().clone().into() {
                Data::Float(value) if is_percentage.get(style) == Some(&true) => number(value * 100.0) + "%",
                value => cell_text(&value),
            };
            (cell.get_position(), text)
        }))
    })
}

/// The text boxes and cell comments of a sheet.
fn remarks(package: &Package, sheet: &str) -> Vec<Block> {
    let links = package.tolerate(package.links(sheet));
    let mut blocks = Vec::new();
    package.read_optional(links.first("drawing"), |shapes| {
        blocks.extend(shapes.find_all("txBody").into_iter().flat_map(|body| drawing::paragraphs(body, false)));
    });
    package.read_optional(links.first("comments"), |comments| {
        for comment in comments.find_all("comment") {
            let cell = comment.attribute("ref").unwrap_or_default();
            blocks.push(Block::Paragraph(format!("Comment on {cell}: {}", drawing::run_text(comment))));
        }
    });
    blocks.retain(|block| !block.is_blank());
    blocks
}

fn read_xlsb(bytes: &[u8], package: &Package, document: &mut Document) -> anyhow::Result<()> {
    let mut workbook = Xlsb::new(Cursor::new(bytes))?;
    for sheet in workbook.sheets_metadata().to_vec() {
        if sheet.typ == calamine::SheetType::WorkSheet {
            let mut grid = Grid::default();
            let filled = workbook.worksheet_cells_reader(&sheet.name).map_err(Into::into).and_then(|mut cells| {
                fill(&mut grid, document, || {
                    Ok(cells
                        .next_cell()?
                        .map(|cell| (cell.get_position(), cell_text(&cell.get_value().clone().into()))))
                })
            });
            package.tolerate(filled.with_context(|| format!("sheet {}", sheet.name)));
            document.push_sheet(Some(&sheet.name), grid);
        }
    }
    package.outcome()
}

fn read_xls(bytes: &[u8], document: &mut Document) -> anyhow::Result<()> {
    let mut workbook = match Xls::new(Cursor::new(bytes)) {
        Err(XlsError::Password) => return Err(NoText::Password.into()),
        opened => opened?,
    };
    for name in workbook.sheet_names() {
        let mut grid = Grid::default();
        for row in workbook.worksheet_range(&name)?.rows() {
            grid.push_row(row.iter().map(cell_text).enumerate());
        }
        document.push_sheet(Some(&name), grid);
    }
    Ok(())
}

/// Streams cells into rows. Asking the library for a whole sheet would allocate its full extent.
fn fill(
    grid: &mut Grid,
    document: &Document,
    mut next_cell: impl FnMut() -> anyhow::Result<Option<Cell>>,
) -> anyhow::Result<()> {
    let (mut current, mut cells) = (0, Vec::new());
    while document.has_room_for(grid)
        && let Some(((row, column), text)) = next_cell()?
    {
        if row != current {
            grid.push_row(cells.drain(..));
            current = row;
        }
        cells.push((column as usize, text));
    }
    grid.push_row(cells);
    Ok(())
}

/// A quoted or escaped `%` is only a suffix, and `_%` a space as wide: neither multiplies the value.
fn is_percentage(format: &str) -> bool {
    format.split('"').step_by(2).any(|code| code.replace("\\%", "").replace("_%", "").contains('%'))
}

fn cell_text(value: &Data) -> String {
    match value {
        Data::Float(value) => number(*value),
        Data::Bool(value) => if *value { "TRUE" } else { "FALSE" }.into(),
        Data::DateTime(moment) => date(moment),
        Data::DateTimeIso(moment) => odf::iso_date(moment),
        other => other.to_string(),
    }
}

/// Rounds to the digits that Excel shows, so that 0.1 + 0.2 reads 0.3.
fn number(value: f64) -> String {
    const DIGITS: usize = 15;
    let shortest = value.to_string();
    if shortest.len() <= DIGITS {
        return shortest;
    }
    format!("{value:.decimals$e}", decimals = DIGITS - 1).parse::<f64>().map_or(shortest, |rounded| rounded.to_string())
}

fn date(moment: &ExcelDateTime) -> String {
    const DAY: f64 = 86_400.0;
    const DAYS_UNTIL_YEAR_10000: f64 = 2_958_466.0;
    let days = moment.as_f64();
    let clock = |seconds: u64| match (seconds / 3600, seconds / 60 % 60, seconds % 60) {
        (hours, minutes, 0) => format!("{hours:02}:{minutes:02}"),
        (hours, minutes, seconds) => format!("{hours:02}:{minutes:02}:{seconds:02}"),
    };
    if !(0.0..DAYS_UNTIL_YEAR_10000).contains(&days) {
        return number(days);
    }
    if moment.is_duration() || days < 1.0 {
        return clock((days * DAY).round() as u64);
    }
    let (year, month, day, hours, minutes, seconds, _) = moment.to_ymd_hms_milli();
    match u64::from(hours) * 3600 + u64::from(minutes) * 60 + u64::from(seconds) {
        0 => format!("{year:04}-{month:02}-{day:02}"),
        seconds => format!("{year:04}-{month:02}-{day:02} {}", clock(seconds)),
    }
}
