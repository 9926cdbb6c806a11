//! What tags, inline styles and simple rules for classes do to the look of text.

use std::collections::HashMap;

use htmd::node::Node;

use crate::look::{Look, Position};
use crate::symbols::SymbolFont;

/// By selector, `.class` or `tag.class`, its style. Exports from word processors style all their text so.
#[derive(Default)]
pub struct StyleSheet(HashMap<String, Style>);

impl StyleSheet {
    pub fn new(source: &str) -> Self {
        let mut classes = HashMap::<String, Style>::new();
        for (selectors, declarations) in
            sheets(source).into_iter().flat_map(|sheet| sheet.split('}')).filter_map(|rule| rule.split_once('{'))
        {
            let style = Style::parse(declarations);
            let after_comments = selectors.rsplit("*/").next().unwrap_or_default();
            let selectors = after_comments.trim_start().trim_start_matches("<!--");
            // A selector that depends on an ancestor or a state is not followed.
            let simple =
                selectors.split(',').map(str::trim).filter(|selector| !selector.contains([' ', ':', '>', '[']));
            for (tag, class) in simple.filter_map(|selector| selector.split_once('.')) {
                let tag = tag.trim_start_matches('*').to_ascii_lowercase();
                classes.entry(format!("{tag}.{class}")).or_default().override_with(style);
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
            look = ["", node.tag_name().unwrap_or_default()]
                .into_iter()
                .flat_map(|tag| classes.split_whitespace().map(move |class| format!("{tag}.{class}")))
                .filter_map(|selector| self.0.get(&selector))
                .fold(look, |look, style| style.applied_to(look));
        }
        node.attr("style").map_or(look, |style| Style::parse(&style).applied_to(look))
    }
}

/// What the `<style>` elements of a page hold.
fn sheets(source: &str) -> Vec<&str> {
    let lower_case = source.to_ascii_lowercase();
    let (mut sheets, mut start) = (Vec::new(), 0);
    for piece in lower_case.split("</style") {
        if let Some(tag) = piece.find("<style") {
            sheets.extend(source[start + tag..start + piece.len()].split_once('>').map(|(_, sheet)| sheet));
        }
        start += piece.len() + "</style".len();
    }
    sheets
}

/// Each is `None` unless it is declared.
#[derive(Clone, Copy, Default)]
struct Style {
    is_struck: Option<bool>,
    position: Option<Position>,
    font: Option<Option<SymbolFont>>,
}

impl Style {
    fn parse(declarations: &str) -> Self {
        let (mut style, declarations) = (Self::default(), declarations.to_ascii_lowercase());
        for (property, value) in declarations.split(';').filter_map(|declaration| declaration.split_once(':')) {
            match (property.trim(), value.trim().trim_end_matches("!important").trim_end()) {
                ("text-decoration" | "text-decoration-line", value) => {
                    style.is_struck = Some(value.contains("line-through"));
                }
                ("vertical-align", "super") => style.position = Some(Position::Raised),
                ("vertical-align", "sub") => style.position = Some(Position::Lowered),
                ("font-family", family) => style.font = Some(SymbolFont::named(family)),
                _ => {}
            }
        }
        style
    }

    fn override_with(&mut self, later: Self) {
        self.is_struck = later.is_struck.or(self.is_struck);
        self.position = later.position.or(self.position);
        self.font = later.font.or(self.font);
    }

    /// The line through an element also runs through all that it holds.
    fn applied_to(self, outer: Look) -> Look {
        Look {
            is_struck: outer.is_struck || self.is_struck == Some(true),
            position: self.position.unwrap_or(outer.position),
            font: self.font.unwrap_or(outer.font),
        }
    }
}
