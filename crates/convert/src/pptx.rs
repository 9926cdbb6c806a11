//! PowerPoint presentations.

use anyhow::{Context, ensure};

use super::block::{self, Block};
use super::document::Document;
use super::drawing;
use super::package::{Links, Package};
use super::xml::{self, Element};

pub fn read(bytes: Vec<u8>, document: &mut Document) -> anyhow::Result<()> {
    let package = Package::open(&bytes)?;
    package.offer_metadata("docProps/core.xml", document);
    let main = package.main_part()?;
    let (source, links) = (package.text(&main)?, package.links(&main)?);
    let root = xml::parse(&source)?;
    ensure!(root.name() == "presentation", "it holds no presentation");
    for (index, slide) in root.children("sldIdLst").flat_map(Element::elements).enumerate() {
        let path = slide.relationship().and_then(|id| links.path(&id)).context("it is missing");
        let read = path.and_then(|path| read_slide(&package, path, index + 1, document));
        package.tolerate(read.with_context(|| format!("slide {}", index + 1)));
    }
    package.outcome()
}

fn read_slide(package: &Package, path: &str, number: usize, document: &mut Document) -> anyhow::Result<()> {
    let links = package.tolerate(package.links(path));
    let mut slide = Slide { package, links: &links, title: String::new(), blocks: Vec::new() };
    slide.read_shapes(&xml::parse(&package.text(path)?)?);
    let mut notes = package.read_optional(links.first("notesSlide"), speaker_notes);
    notes.extend(package.read_optional(links.first("comments"), comments));
    document.push_slide(number, &slide.title, slide.blocks, notes);
    Ok(())
}

fn speaker_notes(page: &Element) -> Vec<Block> {
    let shapes = page.find_all("sp").into_iter();
    let written = shapes.filter(|shape| matches!(placeholder(shape).as_deref(), None | Some("body")));
    written.flat_map(|shape| shape.children("txBody")).flat_map(|body| drawing::paragraphs(body, false)).collect()
}

fn comments(list: &Element) -> Vec<Block> {
    let comments = list.elements().map(|comment| {
        let paragraphs: Vec<String> = comment.find_all("p").into_iter().map(drawing::run_text).collect();
        let text = comment.at(&["text"]).map_or_else(|| paragraphs.join("\n"), Element::text);
        Block::Paragraph(format!("Comment: {text}"))
    });
    comments.collect()
}

struct Slide<'a> {
    package: &'a Package<'a>,
    links: &'a Links,
    title: String,
    blocks: Vec<Block>,
}

impl Slide<'_> {
    fn read_shapes(&mut self, parent: &Element) {
        for element in parent.elements() {
            match element.name() {
                "sp" => self.read_text(element),
                "tbl" => self.blocks.extend(table(element)),
                "chart" | "relIds" => self.blocks.extend(drawing::linked(element, self.package, self.links)),
                "cNvPr" => self.blocks.extend(drawing::description(element)),
                "Fallback" => {}
                _ => self.read_shapes(element),
            }
        }
    }

    fn read_text(&mut self, shape: &Element) {
        let Some(body) = shape.at(&["txBody"]) else { return };
        match placeholder(shape).as_deref() {
            Some("title" | "ctrTitle") if self.title.is_empty() => {
                self.title = body.children("p").map(drawing::run_text).collect::<Vec<_>>().join(" ");
            }
            Some("sldNum") => {}
            kind => self.blocks.extend(drawing::paragraphs(body, matches!(kind, Some("obj")))),
        }
    }
}

/// The role that the layout gives a shape.
fn placeholder(shape: &Element) -> Option<String> {
    Some(shape.at(&["nvSpPr", "nvPr", "ph"])?.attribute("type").as_deref().unwrap_or("obj").to_owned())
}

fn table(element: &Element) -> Vec<Block> {
    let cell = |cell: &Element| cell.at(&["txBody"]).map(|body| drawing::paragraphs(body, false)).unwrap_or_default();
    block::table(element.children("tr").map(|row| row.children("tc").map(cell).enumerate().collect()).collect())
}
