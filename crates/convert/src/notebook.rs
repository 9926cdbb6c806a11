//! Jupyter notebooks: text, code, and the start of what the code printed.

use anyhow::Context;
use serde_json::Value;

use super::block::Block;
use super::document::{Document, text_of};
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
            let error = output["ename"].as_str().map(|name| format!("{name}: {}", joined(&output["evalue"])));
            let printed = error.unwrap_or_else(|| joined(&output["text"]) + &joined(&output["data"]["text/plain"]));
            let shown = &printed[..printed.floor_char_boundary(LONGEST_OUTPUT)];
            document.push(Block::Code([shown, if shown.len() < printed.len() { "…" } else { "" }].concat()));
        }
    }
    Ok(())
}

/// A text is stored whole, or as a list of its lines.
fn joined(text: &Value) -> String {
    match text {
        Value::Array(lines) => lines.iter().filter_map(Value::as_str).collect(),
        whole => whole.as_str().unwrap_or_default().into(),
    }
}
