//! Word documents.

use std::collections::{HashMap, HashSet};
use std::iter::successors;

use anyhow::{Context, ensure};

use super::block::{self, Block};
use super::document::{Document, NoText};
use super::look::Look;
use super::numbering::{LEVELS, Numbering};
use super::package::{Links, Package};
use super::symbols::{SymbolFont, checkbox};
use super::xml::{self, Element};
use super::{container, drawing, math};

/// Styles can be based on each other in a loop.
const MAX_STYLE_ANCESTORS: usize = 16;

pub fn read(bytes: Vec<u8>, document: &mut Document) -> anyhow::Result<()> {
    ensure!(!container::is_compound(&bytes) || container::is_encrypted_office(&bytes), NoText::OldFormat("doc"));
    let package = Package::open(&bytes)?;
    let main = package.main_part()?;
    let links = package.links(&main)?;
    let sources = ["styles", "numbering", "footnotes", "endnotes", "comments"]
        .map(|kind| package.tolerate(package.optional_text(links.first(kind))));
    let [styles, numbering, footnotes, endnotes, comments] =
        sources.each_ref().map(|source| package.tolerate(xml::parse(source)));
    let mut reader = Reader {
        package: &package,
        links: &links,
        styles: by_id([&styles], "styleId").map(|(_, id, style)| (id, style)).collect(),
        notes: by_id([&footnotes, &endnotes, &comments], "id")
            .map(|(kind, id, note)| ((format!("{kind}Reference"), id), note))
            .collect(),
        numbering: Numbering::new(&numbering),
        cited: 0,
        title: None,
    };
    let source = package.text(&main)?;
    let root = xml::parse(&source)?;
    document.extend(reader.blocks(root.at(&["body"]).context("it holds no Word document")?));
    // The stored title often comes from a template or an earlier document, so the printed one goes first.
    document.offer_title(&reader.title.take().unwrap_or_default());
    package.offer_metadata("docProps/core.xml", document);

    let mut seen = HashSet::new();
    for path in links.all("header").chain(links.all("footer")) {
        let text = package.read_optional(Some(path), |margin| block::flatten(&reader.blocks(margin)));
        if text.contains(char::is_alphabetic) && seen.insert(text.clone()) {
            document.push(Block::Paragraph(text));
        }
    }
    if links.first("aFChunk").is_some() {
        document.report("some text is in a file that Word merges on opening; open it in Word and save it".into());
    }
    package.outcome()
}

/// The children of `roots`, each with its name and the value of `key`.
fn by_id<'a>(
    roots: impl IntoIterator<Item = &'a Element<'a>>,
    key: &'static str,
) -> impl Iterator<Item = (&'a str, String, &'a Element<'a>)> {
    roots
        .into_iter()
        .flat_map(Element::elements)
        .filter_map(move |child| Some((child.name(), child.attribute(key)?.into(), child)))
}

fn symbol(element: &Element) -> Option<char> {
    let code = char::from_u32(u32::from_str_radix(&element.attribute("char")?, 16).ok()?)?;
    match element.attribute("font").and_then(|name| SymbolFont::named(&name)) {
        Some(font) => font.symbol(code),
        None => Some(code),
    }
}

/// What a form's box or list shows. The file holds only its state.
fn field_value(field: &Element) -> Option<String> {
    if let Some(state) = field.at(&["checkBox"]) {
        let is_ticked = state.at(&["checked"]).or(state.at(&["default"])).is_some_and(Element::is_on);
        return Some(format!(" {} ", checkbox(is_ticked)));
    }
    let list = field.at(&["ddList"])?;
    let chosen = list.at(&["result"]).or(list.at(&["default"])).and_then(|rank| rank.number("val")).unwrap_or(0);
    Some(list.children("listEntry").nth(chosen)?.attribute("val")?.into_owned())
}

/// `look`, as changed by a run or its styles. The first of them has the last word.
fn look_of(holders: &[&Element], look: Look) -> Look {
    holders.iter().rev().filter_map(|holder| holder.at(&["rPr"])).fold(look, drawing::restyled)
}

struct Reader<'a> {
    package: &'a Package<'a>,
    links: &'a Links,
    styles: HashMap<String, &'a Element<'a>>,
    /// Notes and comments not yet cited, by the name and id of the element that cites them.
    notes: HashMap<(String, String), &'a Element<'a>>,
    numbering: Numbering,
    cited: usize,
    title: Option<String>,
}

impl<'a> Reader<'a> {
    /// The style that `reference` names, then those that it is based on.
    fn lineage(&self, reference: Option<&Element>) -> Vec<&'a Element<'a>> {
        let style = |reference: Option<&Element>| self.styles.get(reference?.attribute("val")?.as_ref()).copied();
        successors(style(reference), |child| style(child.at(&["basedOn"]))).take(MAX_STYLE_ANCESTORS).collect()
    }

    fn blocks(&mut self, parent: &Element) -> Vec<Block> {
        let mut blocks = Vec::new();
        for element in parent.elements() {
            match element.name() {
                "p" => self.paragraph(element, &mut blocks),
                "tbl" => blocks.extend(self.table(element)),
                "del" | "moveFrom" | "Fallback" => {}
                _ => blocks.extend(self.blocks(element)),
            }
        }
        blocks
    }

    fn paragraph(&mut self, paragraph: &Element, blocks: &mut Vec<Block>) {
        let (mut text, mut asides) = (String::new(), Vec::new());
        let styles = self.lineage(paragraph.at(&["pPr", "pStyle"]));
        self.runs(paragraph, look_of(&styles, Look::default()), &mut text, &mut asides);
        let inherited = |path: &[&str]| {
            std::iter::once(paragraph).chain(styles.iter().copied()).find_map(|holder| holder.at(path)?.number("val"))
        };
        // Built-in styles keep their English name in every language, unlike their id.
        let name = styles.first().and_then(|style| style.at(&["name"])?.attribute("val"));
        let name = name.unwrap_or_default().to_lowercase();
        let named_level = name.strip_prefix("heading ").and_then(|level| level.parse().ok());
        let outline_level = inherited(&["pPr", "outlineLvl"]).filter(|level| *level < LEVELS).map(|level| level + 1);
        let level = if name == "title" { Some(1) } else { named_level.or(outline_level) };
        let depth = inherited(&["pPr", "numPr", "ilvl"]).unwrap_or(0);
        let is_deleted = paragraph.at(&["pPr", "rPr", "del"]).is_some() && text.is_empty();
        let list = inherited(&["pPr", "numPr", "numId"]).filter(|_| !is_deleted);
        let label = list.and_then(|list| self.numbering.next_label(list, depth));
        if !text.trim().is_empty() {
            if name == "title" {
                self.title.get_or_insert_with(|| text.clone());
            }
            blocks.push(match (level, label) {
                (Some(level), label) => Block::Heading(level, format!("{} {text}", label.unwrap_or_default())),
                (None, Some(label)) => Block::Item { depth, label, text },
                (None, None) => Block::Paragraph(text),
            });
        }
        blocks.append(&mut asides);
    }

    /// Gathers a paragraph's text, and in `asides` the text boxes and notes that hang from it.
    fn runs(&mut self, parent: &Element, look: Look, text: &mut String, asides: &mut Vec<Block>) {
        for element in parent.elements() {
            match element.name() {
                "r" => {
                    let mut holders = self.lineage(element.at(&["rPr", "rStyle"]));
                    holders.insert(0, element);
                    self.runs(element, look_of(&holders, look), text, asides);
                }
                "t" => look.write(&element.text().replace(['\r', '\n'], " "), text),
                "oMath" => look.write(&math::office(element), text),
                "ffData" => text.extend(field_value(element)),
                "tab" | "ptab" => text.push(' '),
                "br" | "cr" => text.push('\n'),
                "noBreakHyphen" => text.push('-'),
                // Word writes an emoji as its code, with the character itself as the fallback.
                "sym" | "symEx" => text.extend(symbol(element)),
                "txbxContent" => asides.extend(self.blocks(element)),
                "chart" | "relIds" => asides.extend(drawing::linked(element, self.package, self.links)),
                "docPr" => asides.extend(drawing::description(element)),
                "footnoteReference" | "endnoteReference" | "commentReference" => self.cite(element, text, asides),
                "pPr" | "rPr" | "del" | "moveFrom" | "Fallback" | "rt" => {}
                _ => self.runs(element, look, text, asides),
            }
        }
    }

    fn cite(&mut self, reference: &Element, text: &mut String, asides: &mut Vec<Block>) {
        let key = (reference.name().to_owned(), reference.attribute("id").unwrap_or_default().into_owned());
        let Some(note) = self.notes.remove(&key) else { return };
        let label = if note.name() == "comment" {
            "Comment:".to_owned()
        } else {
            self.cited += 1;
            let mark = format!("[{}]", self.cited);
            text.push_str(&mark);
            mark
        };
        asides.push(Block::Paragraph(format!("{label} {}", block::flatten(&self.blocks(note)))));
    }

    fn table(&mut self, table: &Element) -> Vec<Block> {
        let mut rows = Vec::new();
        for row in table.find_all("tr").into_iter().filter(|row| row.at(&["trPr", "del"]).is_none()) {
            let mut column = row.at(&["trPr", "gridBefore"]).and_then(|skip| skip.number("val")).unwrap_or(0);
            let mut cells = Vec::new();
            for cell in row.find_all("tc") {
                cells.push((column, self.blocks(cell)));
                let span = cell.at(&["tcPr", "gridSpan"]).and_then(|span| span.number("val"));
                column = column.saturating_add(span.unwrap_or(1).max(1));
            }
            rows.push(cells);
        }
        block::table(rows)
    }
}
