//! Turns untrusted Markdown into HTML in which nothing runs and nothing is fetched from elsewhere.
//!
//! HTML in the text is shown as text, and every address is either a web link or one that the caller made. The text is
//! rewritten where it is not CommonMark (`source`), parsed into `pieces`, given Obsidian's `syntax`, and written as `html`.

mod html;
mod links;
mod logseq;
mod maths;
mod pieces;
mod places;
mod prose;
mod source;
mod syntax;
#[cfg(test)]
mod tests;

use pulldown_cmark::{Event, Tag, TagEnd};

pub use self::links::{Reference, ReferenceKind, Target};
pub use self::logseq::{block_reference, property};
use self::pieces::{Piece, Placed};
pub use self::places::{anchor, anchor_of, excerpt_at, place_of};
pub use self::prose::Marked;
use self::source::Source;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Dialect {
    /// CommonMark with tables, footnotes and formulas: the manual, and converted documents.
    #[default]
    Standard,
    /// A note, read as Obsidian does.
    Note,
    /// A note that also has Logseq's blocks, properties and macros.
    Logseq,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Role {
    #[default]
    Page,
    /// A page whose tasks can be ticked. Its text starts at this line of its note, counted from 0.
    Tickable { first_line: usize },
    /// Shown inside another text, whose ids it must leave alone. The number sets its footnotes apart.
    Embedded { number: usize },
}

#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    pub dialect: Dialect,
    pub role: Role,
    pub marked: Option<&'a Marked>,
    /// The line, counted from 0, that gets the id `passage`: at its first marked word, or else at its start.
    pub focus: Option<usize>,
}

pub struct Heading {
    pub level: usize,
    pub text: String,
    pub id: String,
}

pub struct Rendered {
    pub html: String,
    pub headings: Vec<Heading>,
}

pub fn render(text: &str, options: Options, mut follow: impl FnMut(&Reference) -> Option<Target>) -> Rendered {
    let source = Source::new(text, options.dialect, source::comments(text, options.dialect));
    html::write(parse(&source, options.dialect), &source, options, &mut follow)
}

fn parse(source: &Source, dialect: Dialect) -> Vec<Placed> {
    syntax::apply(pieces::parse(&source.text), dialect)
}

/// Text that is not Markdown, with its web addresses and marked words.
pub fn render_plain(text: &str, options: Options) -> String {
    let lines = text.split_inclusive('\n').enumerate();
    let line = |(number, line)| {
        let style = prose::Style { marked: options.marked, is_focus: options.focus == Some(number) };
        prose::linked(line, style, None)
    };
    lines.map(line).collect()
}

/// A passage's words on one line, without its markup or the headings that it opens with. Its comments stay, since they
/// may be what was found.
pub fn words_of(passage: &str, dialect: Dialect) -> String {
    let source = Source::new(passage, dialect, Vec::new());
    let mut pieces = parse(&source, dialect).into_iter().map(|placed| placed.piece).peekable();
    while let Some(Piece::Structure(Event::Start(Tag::Heading { .. }))) = pieces.peek() {
        pieces.find(|piece| matches!(piece, Piece::Structure(Event::End(TagEnd::Heading(_)))));
    }
    let mut text = String::new();
    for piece in pieces {
        match piece {
            Piece::Prose(words) | Piece::Verbatim(words) => text.push_str(&words),
            Piece::Formula(formula) => text.extend(["$", &formula.latex, "$"]),
            // Without its marks, a struck price would pass for one that holds.
            Piece::Structure(Event::Start(Tag::Strikethrough) | Event::End(TagEnd::Strikethrough)) => {
                text.push_str("~~")
            }
            Piece::Structure(Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link)) => {}
            Piece::Structure(Event::End(_) | Event::SoftBreak | Event::HardBreak) | Piece::Block(_) => text.push(' '),
            Piece::Structure(_) | Piece::Inline(_) | Piece::BlockId(_) => {}
        }
    }
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
