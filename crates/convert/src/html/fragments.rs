//! HTML that is the text of something else, such as a message or an event, and often comes with a plain form.

use std::collections::HashSet;

use super::{Menus, parse_with};
use crate::block::{Block, flatten};
use crate::look;
use crate::symbols::is_checkbox;

/// It has no menus to leave out, and opens no section.
pub fn fragment(source: &str) -> anyhow::Result<Vec<Block>> {
    let blocks = parse_with(source, Menus::Kept)?.blocks.into_iter().map(|block| match block {
        Block::Heading(_, text) => Block::Paragraph(text),
        other => other,
    });
    Ok(blocks.collect())
}

/// The plain form, unless the rich one says what that cannot, or much more.
pub fn fuller(plain: Vec<Block>, rich: Vec<Block>) -> Vec<Block> {
    let (plain_text, rich_text) = (flatten(&plain), flatten(&rich));
    let has_formatting = look::has_marks(&rich_text) || rich_text.contains(is_checkbox);
    // A table often only lays a message out, so it is not worth the loss of a word.
    let adds_table = rich.iter().any(has_table) && words(&plain_text).is_subset(&words(&rich_text));
    if has_formatting || adds_table || rich_text.len() > 2 * plain_text.len() { rich } else { plain }
}

fn words(text: &str) -> HashSet<&str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect()
}

/// A single row only sets things side by side, as in a signature.
fn has_table(block: &Block) -> bool {
    match block {
        Block::Table(grid) => grid.rows().len() > 1,
        Block::Quote(quoted) => quoted.iter().any(has_table),
        _ => false,
    }
}
