//! What tags, inline styles and simple rules for classes do to the look of text.

use std::collections::HashMap;

use htmd::node::Node;

use crate::look::{Look, Position};
use crate::symbols::SymbolFont;

/// By class, its declarations. Exports from word processors style all their text so.
#[derive(Default)]
pub struct StyleSheet(HashMap<String, String>);

impl StyleSheet {
    pub fn new(source: &str) -> Self {
        let sheets = source.split("<style").skip(1).filter_map(|rest| rest.split_once('>')?.1.split("</style").next());
        let mut classes = HashMap::<String, String>::new();
        for (selectors, declarations) in
            sheets.flat_map(|sheet| sheet.split('}')).filter_map(|rule| rule.split_once('{'))
        {
            // A selector that depends on an ancestor or a state is not followed.
            let simple =
                selectors.split(',').map(str::trim).filter(|selector| !selector.contains([' ', ':', '>', '[']));
            for (_, class) in simple.filter_map(|selector| selector.split_once('.')) {
                classes.insert(class.into(), declarations.into());
            }
        }
        Self(classes)
    }

    /// `look`, as changed by an element.
    pub fn apply(&self, node: &Node, tag: &str, mut look: Look) -> Look {
        match tag {
            "del" | "s" | "strike" => look.is_struck = true,
            "sup" => look.position = Position::Raised,
            "sub" => look.position = Position::Lowered,
            "font" => look.font = node.attr("face").map_or(look.font, |face| SymbolFont::named(&face)),
            _ => {}
        }
        if let Some(classes) = node.attr("class") {
            look =
                classes.split(' ').filter_map(|class| self.0.get(class)).fold(look, |look, rule| restyled(look, rule));
        }
        node.attr("style").map_or(look, |style| restyled(look, &style))
    }
}

fn restyled(mut look: Look, declarations: &str) -> Look {
    for (property, value) in declarations.split(';').filter_map(|declaration| declaration.split_once(':')) {
        match (property.trim(), value.trim()) {
            ("text-decoration" | "text-decoration-line", value) => look.is_struck |= value.contains("line-through"),
            ("vertical-align", "super") => look.position = Position::Raised,
            ("vertical-align", "sub") => look.position = Position::Lowered,
            ("font-family", family) => look.font = SymbolFont::named(family),
            _ => {}
        }
    }
    look
}
