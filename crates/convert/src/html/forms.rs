//! What the controls of a form show.

use htmd::node::Node;

use super::{number, raw_text};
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

/// The chosen entries of a `<select>`. With none, a drop-down list shows its first, unless that only asks to choose.
pub fn chosen(select: &Node) -> Vec<String> {
    let mut entries = Vec::new();
    gather_entries(select, &mut entries);
    let drops_down = select.attr("multiple").is_none() && number(select, "size").is_none_or(|rows| rows <= 1);
    if drops_down && !entries.iter().any(|entry| entry.is_selected) {
        entries.truncate(1);
        entries.retain(|entry| !entry.is_disabled);
    } else {
        entries.retain(|entry| entry.is_selected);
    }
    entries.into_iter().map(|entry| entry.text).collect()
}

struct Entry {
    text: String,
    is_selected: bool,
    is_disabled: bool,
}

fn gather_entries(parent: &Node, entries: &mut Vec<Entry>) {
    for node in parent.children().iter() {
        let [is_selected, is_disabled] = ["selected", "disabled"].map(|name| node.attr(name).is_some());
        match node.tag_name() {
            Some("option") => {
                entries.push(Entry { text: raw_text(&node).replace('\n', " "), is_selected, is_disabled });
            }
            Some("optgroup") => gather_entries(&node, entries),
            _ => {}
        }
    }
}
