//! OpenDocument texts, presentations and spreadsheets, which share one vocabulary.

mod forms;
mod styles;

use std::collections::{HashMap, HashSet};

use anyhow::{Context, ensure};

use self::styles::Styles;
use super::block::{self, Block, Row};
use super::document::{Document, NoText};
use super::grid::Grid;
use super::look::Look;
use super::math;
use super::numbering::{LEVELS, spell};
use super::package::{Package, resolve};
use super::xml::{self, Element, Node};

/// A filled row or cell is written at most this often: more copies say nothing new, and a file may ask for millions.
const MAX_REPEATS: usize = 64;

pub fn read(bytes: Vec<u8>, document: &mut Document) -> anyhow::Result<()> {
    let package = Package::open(&bytes)?;
    let manifest = package.text("META-INF/manifest.xml").unwrap_or_default();
    ensure!(!manifest.contains("encryption-data"), NoText::Password);
    package.offer_metadata("meta.xml", document);
    let source = package.text("content.xml")?;
    let content = xml::parse(&source)?;
    let body = content.at(&["body"]).and_then(|body| body.elements().next()).context("it has no content")?;
    let styles_source = package.tolerate(package.optional_text(Some("styles.xml")));
    let styles = package.tolerate(xml::parse(&styles_source));
    let mut reader = Reader::new(&package, &content, &styles);
    match body.name() {
        "spreadsheet" => body.children("table").for_each(|sheet| reader.sheet(sheet, document)),
        "presentation" | "drawing" => {
            body.children("page").enumerate().for_each(|(index, page)| reader.slide(index + 1, page, document));
        }
        _ => {
            document.extend(reader.blocks(body));
            let mut seen = HashSet::new();
            let margins = styles.find_all("master-page").into_iter().flat_map(Element::elements);
            let texts = margins.map(|margin| block::flatten(&reader.blocks(margin)));
            let texts = texts.filter(|text| text.contains(char::is_alphabetic) && seen.insert(text.clone()));
            document.extend(texts.map(Block::Paragraph));
        }
    }
    package.outcome()
}

/// `2026-03-01T00:00:00` as `2026-03-01`, and `2026-03-01T09:30:00` as `2026-03-01 09:30`.
pub fn iso_date(moment: &str) -> String {
    let Some((day, time)) = moment.split_once('T') else { return moment.into() };
    let time = time.split(['.', 'Z']).next().unwrap_or(time);
    match time.strip_suffix(":00").filter(|minutes| minutes.len() == "09:30".len()).unwrap_or(time) {
        "00:00" => day.into(),
        time => format!("{day} {time}"),
    }
}

struct Reader<'a> {
    package: &'a Package<'a>,
    styles: Styles<'a>,
    controls: HashMap<String, String>,
    /// That of the cell being read.
    cell_look: Look,
    list_styles: HashMap<String, &'a Element<'a>>,
    outline_style: Option<&'a Element<'a>>,
    /// The style of the innermost open list, and how many lists are open.
    list_style: Option<&'a Element<'a>>,
    depth: usize,
    item_counts: [usize; LEVELS],
    heading_counts: [usize; LEVELS],
}

impl<'a> Reader<'a> {
    fn new(package: &'a Package<'a>, content: &'a Element<'a>, styles: &'a Element<'a>) -> Self {
        let sections = || styles.children("styles").chain(content.children("automatic-styles"));
        let list_styles = sections().flat_map(|section| section.children("list-style"));
        Self {
            package,
            styles: Styles::new(sections()),
            controls: content.at(&["body"]).map(forms::controls).unwrap_or_default(),
            cell_look: Look::default(),
            list_styles: list_styles.filter_map(|style| Some((style.attribute("name")?.into(), style))).collect(),
            outline_style: styles.at(&["styles", "outline-style"]),
            list_style: None,
            depth: 0,
            item_counts: [0; LEVELS],
            heading_counts: [0; LEVELS],
        }
    }

    fn sheet(&mut self, sheet: &Element, document: &mut Document) {
        let mut grid = Grid::default();
        for row in sheet.find_all("table-row") {
            let cells: Vec<_> = self.row(row).iter().map(|(column, cell)| (*column, block::flatten(cell))).collect();
            for _ in 0..row.number("number-rows-repeated").unwrap_or(1).clamp(1, MAX_REPEATS) {
                if !document.has_room_for(&grid) || !grid.push_row(cells.iter().map(|(column, text)| (*column, text))) {
                    break;
                }
            }
        }
        document.push_sheet(sheet.attribute("name").as_deref(), grid);
        document.extend(sheet.children("shapes").flat_map(|shapes| self.blocks(shapes)));
    }

    fn slide(&mut self, number: usize, page: &Element, document: &mut Document) {
        let (mut title, mut blocks, mut notes) = (String::new(), Vec::new(), Vec::new());
        for shape in page.elements() {
            match (shape.name(), shape.attribute("class").as_deref()) {
                ("notes", _) => notes = self.blocks(shape),
                (_, Some("title")) if title.is_empty() => title = block::flatten(&self.blocks(shape)),
                _ => self.block(shape, &mut blocks),
            }
        }
        document.push_slide(number, &title, blocks, notes);
    }

    fn blocks(&mut self, parent: &Element) -> Vec<Block> {
        let mut blocks = Vec::new();
        parent.elements().for_each(|element| self.block(element, &mut blocks));
        blocks
    }

    fn block(&mut self, element: &Element, blocks: &mut Vec<Block>) {
        match element.name() {
            "p" | "h" => self.paragraph(element, blocks),
            "list" => self.list(element, blocks),
            "table" => {
                blocks.extend(block::table(element.find_all("table-row").iter().map(|row| self.row(row)).collect()));
            }
            "annotation" => {
                blocks.push(Block::Paragraph(format!("Comment: {}", block::flatten(&self.blocks(element)))))
            }
            "title" | "desc" => blocks.push(Block::Paragraph(element.text())),
            "frame" if element.attribute("class").as_deref() == Some("page-number") => {}
            "control" => blocks.extend(self.control(element).map(Block::Paragraph)),
            "object" => blocks.extend(self.formula(element).map(Block::Paragraph)),
            "tracked-changes" | "forms" => {}
            _ => blocks.extend(self.blocks(element)),
        }
    }

    fn paragraph(&mut self, element: &Element, blocks: &mut Vec<Block>) {
        let (mut text, mut asides) = (String::new(), Vec::new());
        self.spans(element, self.cell_look, &mut text, &mut asides);
        if element.name() == "h" && !text.trim().is_empty() {
            let level = element.number("outline-level").unwrap_or(1).clamp(1, LEVELS);
            let is_counted = self.depth == 0 && element.attribute("is-list-header").as_deref() != Some("true");
            let number = is_counted.then(|| next_label(self.outline_style, &mut self.heading_counts, level - 1));
            blocks.push(Block::Heading(level, format!("{} {text}", number.unwrap_or_default())));
        } else {
            blocks.push(Block::Paragraph(text));
        }
        blocks.append(&mut asides);
    }

    /// Gathers a paragraph's text, and in `asides` the frames and notes that hang from it.
    fn spans(&mut self, parent: &Element, look: Look, text: &mut String, asides: &mut Vec<Block>) {
        let look = self.styles.apply(parent, look);
        for node in &parent.nodes {
            match node {
                Node::Text(piece) => look.write(&piece.replace(['\r', '\n'], " "), text),
                Node::Element(element) => match element.name() {
                    "s" | "tab" => text.push(' '),
                    "line-break" => text.push('\n'),
                    "note" => {
                        let mark = element.at(&["note-citation"]).map(Element::text).unwrap_or_default();
                        text.extend(["[", &mark, "]"]);
                        asides.push(Block::Paragraph(format!("[{mark}] {}", block::flatten(&self.blocks(element)))));
                    }
                    "control" => text.extend(self.control(element).map(|shown| format!(" {shown} "))),
                    "fieldmark" | "fieldmark-start" => {
                        text.extend(forms::word_field(element).map(|shown| format!(" {shown} ")))
                    }
                    "frame" => match element.at(&["object"]).and_then(|object| self.formula(object)) {
                        Some(formula) => look.write(&formula, text),
                        None => self.block(element, asides),
                    },
                    "annotation" | "custom-shape" | "g" | "p" | "list" => self.block(element, asides),
                    "ruby-text" | "binary-data" => {}
                    _ => self.spans(element, look, text, asides),
                },
            }
        }
    }

    fn control(&self, reference: &Element) -> Option<String> {
        self.controls.get(reference.attribute("control")?.as_ref()).cloned()
    }

    /// An embedded object, if it is an equation.
    fn formula(&self, object: &Element) -> Option<String> {
        let path = resolve("", &format!("{}/content.xml", object.attribute("href")?));
        self.package.read_optional(Some(&path), |root| (root.name() == "math").then(|| math::mathml_of(root)))
    }

    fn list(&mut self, list: &Element, blocks: &mut Vec<Block>) {
        let (outer_style, depth) = (self.list_style, self.depth.min(LEVELS - 1));
        let style = list.attribute("style-name").and_then(|name| self.list_styles.get(name.as_ref()).copied());
        self.list_style = style.or(outer_style);
        let continues = list.attribute("continue-numbering").as_deref() == Some("true");
        if depth == 0 && !continues && list.attribute("continue-list").is_none() {
            self.item_counts = [0; LEVELS];
        }
        self.depth += 1;
        for item in list.elements() {
            // An item that opens with a list only indents it.
            let is_labelled =
                item.name() == "list-item" && item.elements().next().is_some_and(|first| first.name() != "list");
            let label = is_labelled.then(|| next_label(self.list_style, &mut self.item_counts, depth));
            let mut content = self.blocks(item);
            match (label, content.first_mut()) {
                (Some(label), Some(Block::Heading(_, text))) => text.insert_str(0, &label),
                (Some(label), _) => block::mark_item(&mut content, depth, label),
                (None, _) => {}
            }
            blocks.extend(content);
        }
        self.depth -= 1;
        self.list_style = outer_style;
    }

    fn row(&mut self, row: &Element) -> Row {
        let (mut cells, mut column) = (Vec::new(), 0usize);
        for cell in row.elements() {
            let repeats = cell.number("number-columns-repeated").unwrap_or(1).max(1);
            let date = cell.attribute("date-value").map(|date| iso_date(&date));
            let outer_look = self.cell_look;
            self.cell_look = self.styles.apply(cell, outer_look);
            let mut content = self.blocks(cell);
            self.cell_look = outer_look;
            // The shown text is kept, except for a date, whose order of day and month depends on the language.
            match (date, content.last_mut()) {
                (Some(date), Some(Block::Paragraph(shown))) => *shown = date,
                (date, None) => content.extend(date.or(cell.attribute("value").map(Into::into)).map(Block::Paragraph)),
                _ => {}
            }
            let copy = (repeats > 1 && !content.is_empty()).then(|| block::flatten(&content));
            cells.push((column, content));
            if let Some(copy) = copy {
                let columns = (1..repeats.min(MAX_REPEATS)).map(|offset| column.saturating_add(offset));
                cells.extend(columns.map(|column| (column, vec![Block::Paragraph(copy.clone())])));
            }
            column = column.saturating_add(repeats);
        }
        cells
    }
}

/// Counts one item or heading, and gives its number as `style` prints it; empty for a bullet.
fn next_label(style: Option<&Element>, counts: &mut [usize; LEVELS], depth: usize) -> String {
    counts[depth] += 1;
    counts[depth + 1..].fill(0);
    let rule = |depth: usize| style?.elements().find(|rule| rule.number("level") == Some(depth + 1));
    let number = |depth: usize| {
        let rule = rule(depth)?;
        let format = rule.attribute("num-format").filter(|format| !format.is_empty())?;
        Some(spell(rule.number("start-value").unwrap_or(1).saturating_add(counts[depth].max(1) - 1), &format))
    };
    let Some(own) = rule(depth).filter(|_| number(depth).is_some()) else { return String::new() };
    let outermost = (depth + 1).saturating_sub(own.number("display-levels").unwrap_or(1));
    let numbers: Vec<String> = (outermost..=depth).filter_map(number).collect();
    let [prefix, suffix] = ["num-prefix", "num-suffix"].map(|name| own.attribute(name).unwrap_or_default());
    format!("{prefix}{}{suffix}", numbers.join("."))
}
