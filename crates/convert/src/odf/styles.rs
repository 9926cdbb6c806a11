//! What a named style does to the look of text.

use std::collections::HashMap;
use std::iter::successors;

use crate::look::{Look, Position};
use crate::symbols::SymbolFont;
use crate::xml::Element;

/// Styles can be each other's parents.
const MAX_ANCESTORS: usize = 16;

pub struct Styles<'a>(HashMap<String, &'a Element<'a>>);

impl<'a> Styles<'a> {
    pub fn new(sections: impl Iterator<Item = &'a Element<'a>>) -> Self {
        let styles = sections.flat_map(|section| section.children("style"));
        Self(styles.filter_map(|style| Some((style.attribute("name")?.into(), style))).collect())
    }

    /// `look`, as changed by the style of `element`.
    pub fn apply(&self, element: &Element, look: Look) -> Look {
        let named = |holder: &Element, attribute| self.0.get(holder.attribute(attribute)?.as_ref()).copied();
        let lineage = successors(named(element, "style-name"), |style| named(style, "parent-style-name"));
        let lineage: Vec<_> = lineage.take(MAX_ANCESTORS).filter_map(|style| style.at(&["text-properties"])).collect();
        lineage.into_iter().rev().fold(look, restyled)
    }
}

fn restyled(mut look: Look, properties: &Element) -> Look {
    if let Some(line) = properties.attribute("text-line-through-style") {
        look.is_struck = line != "none";
    }
    if let Some(font) = properties.attribute("font-name") {
        look.font = SymbolFont::named(&font);
    }
    // `super 58%`, `sub 58%`, `33% 58%` or `-33% 58%`.
    if let Some(position) = properties.attribute("text-position") {
        look.position = match position.split([' ', '%']).next().unwrap_or_default() {
            "0" | "" => Position::Normal,
            rise if rise == "sub" || rise.starts_with('-') => Position::Lowered,
            _ => Position::Raised,
        };
    }
    look
}
