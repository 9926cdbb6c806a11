//! The text of a message, from its plain form or its HTML.

use mail_parser::{Message, MessagePart, MimeHeaders, PartType};
use text::{clean, decode};

use super::parts::contents;
use crate::block::Block;
use crate::html;

/// Deeper quotes count as this deep.
const DEEPEST_QUOTE: usize = 2;

/// The plain form, unless the HTML says what that cannot, or much more.
pub fn blocks(message: &Message) -> anyhow::Result<Vec<Block>> {
    let plain = read(message, message.text_bodies())?;
    if message.text_body == message.html_body {
        return Ok(plain);
    }
    Ok(html::fuller(plain, read(message, message.html_bodies())?))
}

fn read<'a>(message: &Message, parts: impl Iterator<Item = &'a MessagePart<'a>>) -> anyhow::Result<Vec<Block>> {
    let mut blocks = Vec::new();
    for part in parts.filter(|part| part.is_text()) {
        let bytes = contents(message, part);
        let text = decode(&bytes);
        if matches!(part.body, PartType::Html(_)) {
            blocks.extend(html::fragment(&text)?);
        } else {
            let option =
                |name| part.content_type().and_then(|kind| kind.attribute(name)).unwrap_or_default().to_lowercase();
            blocks.extend(plain_text(&clean(&text), option("format") == "flowed", option("delsp") == "yes"));
        }
    }
    Ok(blocks)
}

/// In flowed text, a line that ends with a space goes on in the next. That space may have been added for the purpose.
fn plain_text(text: &str, is_flowed: bool, has_added_spaces: bool) -> Vec<Block> {
    let lines: Vec<(usize, &str)> = text.lines().map(unquoted).collect();
    let paragraphs = lines.chunk_by(|a, b| a.0 == b.0 && !a.1.trim().is_empty() && !b.1.trim().is_empty());
    let blocks = paragraphs.map(|lines| {
        let mut text = String::new();
        for (_, line) in lines {
            match line.strip_suffix(' ').filter(|_| is_flowed && *line != "-- ") {
                Some(start) => text.push_str(if has_added_spaces { start } else { line }),
                None => text.extend([line, "\n"]),
            }
        }
        (0..lines[0].0.min(DEEPEST_QUOTE)).fold(Block::Paragraph(text), |block, _| Block::Quote(vec![block]))
    });
    blocks.filter(|block| !block.is_blank()).collect()
}

/// How deep a line is quoted, and its text.
fn unquoted(line: &str) -> (usize, &str) {
    let text = if line.starts_with('>') { line.trim_start_matches(['>', ' ']) } else { line };
    (line[..line.len() - text.len()].matches('>').count(), text)
}
