//! What lies on a sheet beside its cells.

use crate::block::Block;
use crate::drawing;
use crate::package::Package;
use crate::symbols::checkbox;
use crate::xml::{self, Element, Node};

/// The text boxes, comments and boxes to tick of a sheet.
pub fn remarks(package: &Package, sheet: &str) -> Vec<Block> {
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
    // Excel itself writes this part as ill-formed XML at times, so a failure is no damage.
    let controls = package.optional_text(links.first("vmlDrawing")).unwrap_or_default().replace("<br>", " ");
    blocks.extend(xml::parse(&controls).unwrap_or_default().find_all("shape").into_iter().filter_map(box_to_tick));
    blocks.retain(|block| !block.is_blank());
    blocks
}

fn box_to_tick(shape: &Element) -> Option<Block> {
    let control = shape.at(&["ClientData"])?;
    let is_box = matches!(control.attribute("ObjectType")?.as_ref(), "Checkbox" | "Radio");
    let is_ticked = control.at(&["Checked"]).is_some_and(|state| state.text().trim() == "1");
    let label = shape.at(&["textbox"]).map(all_text).unwrap_or_default().replace(['\r', '\n'], " ");
    // The third number of its anchor is the row of its top, from 0.
    let row = control.at(&["Anchor"]).and_then(|anchor| anchor.text().split(',').nth(2)?.trim().parse::<u32>().ok());
    let place = row.map(|row| format!(" (row {})", row.saturating_add(1))).unwrap_or_default();
    is_box.then(|| Block::Paragraph(format!("{} {label}{place}", checkbox(is_ticked))))
}

fn all_text(element: &Element) -> String {
    let pieces = element.nodes.iter().map(|node| match node {
        Node::Text(text) => text.to_string(),
        Node::Element(inner) => all_text(inner),
    });
    pieces.collect()
}
