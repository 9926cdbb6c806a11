//! Parsed Markdown, in which the note's own text is kept apart from our markup.

use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag, TagEnd, TextMergeWithOffset};
use text::markdown::{PRICE_SIGN, as_meant, markdown_options, with_price_signs};

use super::maths::Formula;

pub enum Piece {
    /// Text that may hold tags, web addresses and Obsidian's marks.
    Prose(String),
    /// Code, and HTML that is shown as it is written.
    Verbatim(String),
    Formula(Formula),
    /// It gives its id to the block that it stands at the start of.
    BlockId(String),
    /// HTML of ours that stands within a line, or between lines.
    Inline(String),
    Block(String),
    /// Holds no text. An `InlineHtml` is a tag of the note's, which must not be written as it is.
    Structure(Event<'static>),
}

pub struct Placed {
    pub piece: Piece,
    pub place: Range<usize>,
}

pub fn parse(text: &str) -> Vec<Placed> {
    let meant = as_meant(text);
    let meant = with_price_signs(&meant);
    let own = |words: &str| words.replace(PRICE_SIGN, "$");
    let mut pieces = Vec::new();
    let (mut in_code, mut in_comment) = (false, false);
    for (event, place) in TextMergeWithOffset::new(Parser::new_ext(&meant, markdown_options()).into_offset_iter()) {
        let written = &text[place.clone()];
        let piece = match event {
            Event::Text(code) if in_code => {
                pieces.extend(lines_of_code(&own(&code), written, place.start));
                continue;
            }
            Event::Text(words) => Piece::Prose(own(&words)),
            Event::Code(code) => {
                let placed = |piece| Placed { piece, place: place.clone() };
                pieces.extend([Piece::Inline("<code>".into()), Piece::Verbatim(own(&code))].map(placed));
                Piece::Inline("</code>".into())
            }
            Event::InlineMath(_) | Event::DisplayMath(_) => match Formula::at(text, place.clone()) {
                Some(formula) => Piece::Formula(formula),
                None => Piece::Prose(written.into()),
            },
            Event::Start(Tag::CodeBlock(_)) | Event::End(TagEnd::CodeBlock) => {
                in_code = !in_code;
                // What scrolls must be within the keyboard's reach.
                Piece::Block(if in_code { "<pre tabindex=\"0\"><code>" } else { "</code></pre>" }.into())
            }
            Event::Start(Tag::HtmlBlock) => {
                let block = written.trim();
                in_comment = block.starts_with("<!--") && block.find("-->") == Some(block.len() - "-->".len());
                Piece::Block(if in_comment { "" } else { "<pre class=\"source\">" }.into())
            }
            Event::End(TagEnd::HtmlBlock) => {
                Piece::Block(if std::mem::take(&mut in_comment) { "" } else { "</pre>" }.into())
            }
            Event::Html(_) if in_comment => continue,
            Event::Html(html) => Piece::Verbatim(own(&html)),
            Event::InlineHtml(html) if html.starts_with("<!--") => continue,
            Event::InlineHtml(html) => Piece::Structure(Event::InlineHtml(own(&html).into())),
            mut structure => {
                if let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = &mut structure {
                    *dest_url = own(dest_url).into();
                }
                Piece::Structure(structure.into_static())
            }
        };
        pieces.push(Placed { piece, place });
    }
    pieces
}

/// Each with its own place, so that a hit can open at one. As `written`, they may be indented further.
fn lines_of_code(code: &str, written: &str, mut start: usize) -> Vec<Placed> {
    let mut lengths = written.split_inclusive('\n').map(str::len);
    let placed = |line: &str| {
        let place = start..start + lengths.next().unwrap_or(0);
        start = place.end;
        Placed { piece: Piece::Verbatim(line.into()), place }
    };
    code.split_inclusive('\n').map(placed).collect()
}
