//! DrawingML, which Office formats share: text in shapes, charts and SmartArt.

use std::collections::BTreeMap;

use super::block::Block;
use super::grid::Grid;
use super::look::{Look, Position};
use super::math;
use super::numbering::LEVELS;
use super::package::{Links, Package};
use super::symbols::SymbolFont;
use super::xml::Element;

/// The paragraphs of a shape. `bulleted` is what they are when they do not say.
pub fn paragraphs(body: &Element, bulleted: bool) -> Vec<Block> {
    let mut counts: Vec<usize> = Vec::new();
    let blocks = body.children("p").map(|paragraph| {
        let text = run_text(paragraph);
        let depth = paragraph.at(&["pPr"]).and_then(|properties| properties.number("lvl")).unwrap_or(0).min(LEVELS - 1);
        let has = |name| paragraph.at(&["pPr", name]).is_some();
        counts.resize(depth + 1, 0);
        if let Some(numbering) = paragraph.at(&["pPr", "buAutoNum"]).filter(|_| !text.trim().is_empty()) {
            let value = numbering.number("startAt").unwrap_or(1).saturating_add(counts[depth]);
            counts[depth] += 1;
            Block::Item { depth, label: format!("{value}."), text }
        } else if has("buChar") || (bulleted && !has("buNone")) {
            Block::Item { depth, label: String::new(), text }
        } else {
            Block::Paragraph(text)
        }
    });
    blocks.collect()
}

/// `look`, as changed by the properties of a run (`rPr`). Word and Excel write them as elements, PowerPoint as attributes.
pub fn restyled(mut look: Look, properties: &Element) -> Look {
    if let Some(strike) = properties.attribute("strike") {
        look.is_struck = strike != "noStrike";
    }
    match properties.attribute("baseline").and_then(|rise| rise.trim_end_matches('%').parse::<i32>().ok()) {
        Some(1..) => look.position = Position::Raised,
        Some(0) => look.position = Position::Normal,
        Some(_) => look.position = Position::Lowered,
        None => {}
    }
    let strikes = || properties.elements().filter(|property| matches!(property.name(), "strike" | "dstrike"));
    if strikes().next().is_some() {
        look.is_struck = strikes().any(Element::is_on);
    }
    for property in properties.elements() {
        let font = |attribute| property.attribute(attribute).map(|name| SymbolFont::named(&name));
        match (property.name(), property.attribute("val").as_deref()) {
            ("vertAlign", Some("superscript")) => look.position = Position::Raised,
            ("vertAlign", Some("subscript")) => look.position = Position::Lowered,
            ("vertAlign", _) => look.position = Position::Normal,
            ("rFonts", _) => look.font = font("ascii").unwrap_or(look.font),
            ("rFont", _) => look.font = font("val").flatten(),
            ("latin", _) => look.font = font("typeface").flatten(),
            _ => {}
        }
    }
    look
}

pub fn run_text(element: &Element) -> String {
    let properties = element.at(&["rPr"]);
    let look = properties.map_or(Look::default(), |properties| restyled(Look::default(), properties));
    // PowerPoint names a second font, for the private codes alone.
    let symbols = properties.and_then(|properties| SymbolFont::named(&properties.at(&["sym"])?.attribute("typeface")?));
    let symbol = |code: char| symbols.filter(|_| code > '\u{ff}').and_then(|font| font.symbol(code)).unwrap_or(code);
    let pieces = element.elements().map(|child| match child.name() {
        "t" => look.written(&child.text().chars().map(symbol).collect::<String>()),
        "oMath" => math::office(child),
        "br" => "\n".into(),
        "Fallback" | "rPh" => String::new(),
        _ => run_text(child),
    });
    pieces.collect()
}

/// The description that the author gave a picture, without those that Office writes itself.
pub fn description(properties: &Element) -> Option<Block> {
    let text = properties.attribute("descr")?;
    let is_generated = ["automatically generated", "générée automatiquement", "AI-generated", "généré par l’IA"]
        .iter()
        .any(|mark| text.contains(mark));
    // A single word is a file name or an address.
    (text.contains(' ') && !text.contains('\\') && !is_generated).then(|| Block::Paragraph(text.into_owned()))
}

/// The content of the chart (`chart`) or SmartArt (`relIds`) that `reference` points to.
pub fn linked(reference: &Element, package: &Package, links: &Links) -> Vec<Block> {
    let id = reference.attribute("dm").or_else(|| reference.relationship());
    package.read_optional(id.and_then(|id| links.path(&id)), |root| {
        let texts = root.find_all("p").into_iter().map(|text| Block::Paragraph(run_text(text)));
        texts.chain([Block::Table(chart_data(root))]).collect()
    })
}

/// One row per category, one column per series.
fn chart_data(chart: &Element) -> Grid {
    let mut rows = BTreeMap::<Option<usize>, BTreeMap<usize, String>>::new();
    for (index, series) in chart.find_all("ser").into_iter().enumerate() {
        if let Some(name) = series.at(&["tx"]).and_then(|name| name.find_all("v").pop()) {
            rows.entry(None).or_default().insert(index + 1, name.text());
        }
        for (axis, column) in [("cat", 0), ("xVal", 0), ("val", index + 1), ("yVal", index + 1)] {
            for point in series.children(axis).flat_map(|values| values.find_all("pt")) {
                let value = point.at(&["v"]).map(Element::text).unwrap_or_default();
                rows.entry(point.number("idx")).or_default().entry(column).or_insert(value);
            }
        }
    }
    let mut grid = Grid::default();
    for row in rows.into_values() {
        grid.push_row(row);
    }
    grid
}
