//! Jupyter notebooks: text, code, and the start of what the code printed.

use anyhow::Context;
use serde_json::Value;

use super::block::Block;
use super::document::{Document, text_of};
use super::markdown::after_colour_code;
use super::markup;

/// In bytes, of one output. The rest is a log or a dump.
const LONGEST_OUTPUT: usize = 4000;

pub fn read(bytes: Vec<u8>, document: &mut Document) -> anyhow::Result<()> {
    let notebook: Value = serde_json::from_str(&text_of(&bytes)?)?;
    document.offer_title(notebook["metadata"]["title"].as_str().unwrap_or_default());
    for cell in notebook["cells"].as_array().context("it has no cells, or is older than format 4")? {
        let source = joined(&cell["source"]);
        if cell["cell_type"] == "markdown" {
            document.extend(markup::markdown_blocks(&source, 0));
        } else {
            document.push(Block::Code(source));
        }
        for output in cell["outputs"].as_array().into_iter().flatten() {
            document.extend(shown(output));
        }
    }
    Ok(())
}

fn shown(output: &Value) -> Vec<Block> {
    let markdown = joined(&output["data"]["text/markdown"]);
    let printed = match output["ename"].as_str() {
        Some(name) => format!("{name}: {}", joined(&output["evalue"])),
        None if markdown.is_empty() => joined(&output["text"]) + &joined(&output["data"]["text/plain"]),
        None if markdown.len() <= LONGEST_OUTPUT => return markup::markdown_blocks(&markdown, 0),
        // Cut short, it could leave a block of code open.
        None => markdown,
    };
    let mut pieces = printed.split('\u{1b}');
    let printed: String = pieces.next().into_iter().chain(pieces.map(after_colour_code)).collect();
    let start = &printed[..printed.floor_char_boundary(LONGEST_OUTPUT)];
    vec![Block::Code([start, if start.len() < printed.len() { "…" } else { "" }].concat())]
}

/// A text is stored whole, or as a list of its lines.
fn joined(text: &Value) -> String {
    match text {
        Value::Array(lines) => lines.iter().filter_map(Value::as_str).collect(),
        whole => whole.as_str().unwrap_or_default().into(),
    }
}
