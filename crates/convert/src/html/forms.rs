//! What the controls of a form show.

use htmd::node::Node;

use super::raw_text;
use crate::symbols::checkbox;

/// Of an `<input>`.
pub fn input(node: &Node) -> Option<String> {
    match node.attr("type").map(|kind| kind.to_ascii_lowercase()).as_deref() {
        // Pages also use boxes, out of sight, to open their menus.
        Some("checkbox" | "radio")
            if node.attr("hidden").is_some() || node.attr("role").as_deref() == Some("button") =>
        {
            None
        }
        Some("checkbox" | "radio") => Some(checkbox(node.attr("checked").is_some()).into()),
        Some("hidden" | "password" | "submit" | "button" | "reset" | "image" | "search" | "range" | "color") => None,
        _ => node.attr("value").map(|value| value.to_string()),
    }
}

/// The chosen entries of a `<select>`.
pub fn chosen(parent: &Node) -> Vec<String> {
    let mut entries = Vec::new();
    for node in parent.children().iter() {
        match node.tag_name() {
            Some("option") if node.attr("selected").is_some() => entries.push(raw_text(&node).replace('\n', " ")),
            Some("optgroup") => entries.extend(chosen(&node)),
            _ => {}
        }
    }
    entries
}
