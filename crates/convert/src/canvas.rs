//! Obsidian's canvases: cards from the top down, each under its group, then the arrows between them.

use std::collections::HashMap;

use serde::Deserialize;

use super::block::Block;
use super::document::{Document, text_of};
use super::markup;

/// In characters, of a card where an arrow names it.
const LONGEST_NAME: usize = 60;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Canvas {
    nodes: Vec<Card>,
    edges: Vec<Arrow>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Card {
    id: String,
    r#type: String,
    #[serde(alias = "file", alias = "url", alias = "label")]
    text: String,
    x: f64,
    y: f64,
    width: f64,
    height: f64,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Arrow {
    from_node: String,
    to_node: String,
    label: Option<String>,
}

impl Card {
    fn holds(&self, card: &Self) -> bool {
        (self.x..self.x + self.width).contains(&card.x) && (self.y..self.y + self.height).contains(&card.y)
    }

    fn name(&self) -> String {
        self.text.trim_start_matches(['#', ' ', '\n']).chars().take_while(|c| *c != '\n').take(LONGEST_NAME).collect()
    }
}

pub fn read(bytes: Vec<u8>, document: &mut Document) -> anyhow::Result<()> {
    let Canvas { mut nodes, edges } = serde_json::from_str(&text_of(&bytes)?)?;
    nodes.sort_by(|a, b| a.y.total_cmp(&b.y).then(a.x.total_cmp(&b.x)));
    let (groups, cards): (Vec<&Card>, Vec<&Card>) = nodes.iter().partition(|card| card.r#type == "group");
    // The loose cards, then those of each group. Of nested groups, the inner one comes later.
    let mut sections = vec![Vec::new(); groups.len() + 1];
    for card in cards {
        sections[groups.iter().rposition(|group| group.holds(card)).map_or(0, |rank| rank + 1)].push(card);
    }
    let headings = std::iter::once("").chain(groups.iter().map(|group| group.text.as_str()));
    for (heading, cards) in headings.zip(sections) {
        document.push(Block::Heading(2, heading.into()));
        for card in cards {
            let text = if card.r#type == "file" { format!("[[{}]]", card.text) } else { card.text.clone() };
            document.extend(markup::markdown_blocks(&text, 2));
        }
    }
    if !edges.is_empty() {
        document.push(Block::Heading(2, "Arrows".into()));
    }
    let names: HashMap<&String, String> = nodes.iter().map(|card| (&card.id, card.name())).collect();
    for arrow in edges {
        let [from, to] = [&arrow.from_node, &arrow.to_node].map(|id| names.get(id).map_or("?", String::as_str));
        let label = arrow.label.map(|label| format!(": {label}")).unwrap_or_default();
        document.push(Block::Item { depth: 0, label: String::new(), text: format!("{from} → {to}{label}") });
    }
    Ok(())
}
