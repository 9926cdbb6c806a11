//! Excel workbooks: XLSX, XLSB and XLS.

mod biff;
mod cells;
mod remarks;

use std::io::Cursor;

use anyhow::{Context, ensure};
use calamine::{Reader, Xls, XlsError, Xlsb, Xlsx};

use self::cells::{CellStyle, RichTexts, cell_text};
use self::remarks::remarks;
use super::block::Block;
use super::document::{Document, NoText};
use super::grid::Grid;
use super::package::Package;
use super::{container, csv, html, odf, xml};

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
    let strings =
        Some(package.optional_text(links.first("sharedStrings"))?).filter(|source| RichTexts::may_be_in(source));
    let rich_texts = RichTexts::new(&xml::parse(&strings.unwrap_or_default())?);
    for sheet in xml::parse(&source)?.find_all("sheet") {
        let name = sheet.attribute("name").unwrap_or_default();
        let Some(path) = sheet.relationship().and_then(|id| links.path(&id)) else { continue };
        let mut grid = Grid::default();
        if links.all("worksheet").any(|worksheet| worksheet == path) {
            let filled = fill_from_xlsx(&mut workbook, &name, &rich_texts, &mut grid, document);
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
    rich_texts: &RichTexts,
    grid: &mut Grid,
    document: &Document,
) -> anyhow::Result<()> {
    let mut cells = workbook.worksheet_cells_reader(sheet)?;
    let styles: Vec<CellStyle> = cells.styles().iter().map(CellStyle::of).collect();
    let plain = CellStyle::default();
    fill(grid, document, || {
        Ok(cells.next_cell_with_style_id()?.map(|(cell, style)| {
            (
                cell.get_position(),
                styles.get(style).unwrap_or(&plain).show(&cell.get_value().clone().into(), rich_texts),
            )
        }))
    })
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
    let (styles, plain, no_rich_texts) =
        (biff::Styles::of(bytes).unwrap_or_default(), CellStyle::default(), RichTexts::default());
    for name in workbook.sheet_names() {
        let (mut grid, cells, ranks) = (Grid::default(), workbook.worksheet_range(&name)?, styles.of_cells(&name));
        let (top, left) = cells.start().unwrap_or_default();
        for (row, values) in (top..).zip(cells.rows()) {
            let style = |column| ranks.get(&(row, column)).and_then(|rank| styles.all.get(*rank)).unwrap_or(&plain);
            grid.push_row(
                (left..).zip(values).map(|(column, value)| style(column).show(value, &no_rich_texts)).enumerate(),
            );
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
