//! Plain-text markups. Their headings, code and struck text become Markdown's, and the rest stays as typed.

pub mod asciidoc;
pub mod org;
pub mod rst;

use text::markdown::Outline;

use super::block::Block;
use super::document::{Document, text_of};
use super::look::Look;

pub fn read_note(bytes: Vec<u8>, document: &mut Document) -> anyhow::Result<()> {
    document.extend(markdown_blocks(&text_of(&bytes)?, 0));
    Ok(())
}

/// Markdown as it is, with its headings so many levels down.
pub fn markdown_blocks(text: &str, levels_down: usize) -> Vec<Block> {
    let mut headings = Outline::read(&format!("{text}\n\n# What follows")).headings;
    let is_closed = headings.pop_if(|heading| heading.place.start > text.len()).is_some();
    let (mut blocks, mut done) = (Vec::new(), 0);
    for heading in headings {
        blocks.push(Block::Markdown(text[done..heading.place.start].into()));
        blocks.push(Block::Heading(usize::from(heading.level) + levels_down, heading.text));
        done = heading.place.end.min(text.len());
    }
    // A fence or a comment that is left open would swallow the next cell, attachment or message.
    let rest = text[done..].into();
    blocks.push(if is_closed { Block::Markdown(rest) } else { Block::Code(rest) });
    blocks
}

/// Gathers lines into paragraphs, between the blocks that a reader recognises.
struct Prose<'a> {
    document: &'a mut Document,
    paragraph: String,
}

impl<'a> Prose<'a> {
    fn new(document: &'a mut Document) -> Self {
        Self { document, paragraph: String::new() }
    }

    fn line(&mut self, line: &str) {
        if line.trim().is_empty() {
            self.end_paragraph();
        } else {
            self.paragraph.extend([line, "\n"]);
        }
    }

    fn block(&mut self, block: Block) {
        self.end_paragraph();
        self.document.push(block);
    }

    fn code<'l>(&mut self, lines: impl Iterator<Item = &'l str>) {
        self.block(Block::Code(lines.collect::<Vec<_>>().join("\n")));
    }

    fn end_paragraph(&mut self) {
        self.document.push(Block::Paragraph(std::mem::take(&mut self.paragraph)));
    }
}

fn struck(words: &str) -> String {
    Look { is_struck: true, ..Look::default() }.written(words)
}

/// The level and the text of a line such as `** Title`.
fn marked_heading(line: &str, mark: char) -> Option<(usize, &str)> {
    let rest = line.trim_start_matches(mark);
    Some((line.len() - rest.len(), rest.strip_prefix([' ', '\t'])?)).filter(|(level, _)| *level > 0)
}
