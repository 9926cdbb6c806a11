//! A text as it is given to the parser: without its comments, and with Logseq's syntax in Obsidian's.

use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag};
use text::markdown::{as_meant, markdown_options};

use super::{Dialect, logseq};

const COMMENT: &str = "%%";

pub struct Source<'a> {
    pub text: String,
    /// Each line as it was written, with where it starts in `text`.
    lines: Vec<(&'a str, usize)>,
}

impl<'a> Source<'a> {
    /// `left_out` are in order.
    pub fn new(written: &'a str, dialect: Dialect, left_out: Vec<Range<usize>>) -> Self {
        let (mut text, mut lines, mut end) = (String::new(), Vec::new(), 0);
        let mut outline = logseq::Outline::default();
        for line in written.split_inclusive('\n') {
            lines.push((line.trim_end_matches('\n'), text.len()));
            let kept = without(written, end..end + line.len(), &left_out);
            end += line.len();
            match dialect {
                Dialect::Logseq => text.push_str(&outline.rewrite(&kept)),
                Dialect::Standard | Dialect::Note => text.push_str(&kept),
            }
        }
        Self { text, lines }
    }

    /// Where a written line is in `text`.
    pub fn place_of_line(&self, number: usize) -> Range<usize> {
        let start = |number: usize| self.lines.get(number).map_or(self.text.len(), |(_, start)| *start);
        start(number)..start(number + 1)
    }

    /// The number and the text of the written line that this place of `text` comes from.
    pub fn line_at(&self, place: usize) -> (usize, &'a str) {
        let number = self.lines.partition_point(|(_, start)| *start <= place) - 1;
        (number, self.lines[number].0)
    }
}

/// What stands at `place`, but for what is `left_out`.
fn without(text: &str, place: Range<usize>, left_out: &[Range<usize>]) -> String {
    let (mut kept, mut from) = (String::new(), place.start);
    let later = &left_out[left_out.partition_point(|gap| gap.end <= place.start)..];
    for gap in later.iter().take_while(|gap| gap.start < place.end) {
        kept.push_str(&text[from..gap.start.max(from)]);
        from = gap.end.min(place.end);
    }
    kept + &text[from..place.end]
}

/// Obsidian's `%%comments%%`. One that starts inside a line ends with its paragraph at the latest.
pub fn comments(text: &str, dialect: Dialect) -> Vec<Range<usize>> {
    if dialect == Dialect::Standard || !text.contains(COMMENT) {
        return Vec::new();
    }
    let verbatim = verbatim_places(text);
    let is_in_prose = |at: &usize| {
        let next = verbatim.partition_point(|place| place.end <= *at);
        verbatim.get(next).is_none_or(|place| place.start > *at)
    };
    let mut marks = text.match_indices(COMMENT).map(|(at, _)| at).filter(is_in_prose).peekable();
    let mut comments = Vec::new();
    while let (Some(start), Some(&closing)) = (marks.next(), marks.peek()) {
        let before = text[..start].trim_end_matches([' ', '\t', '>', '-']);
        let starts_line = before.is_empty() || before.ends_with('\n');
        if starts_line || !text[start..closing].contains("\n\n") {
            marks.next();
            let end = closing + COMMENT.len();
            // An empty line in its place would cut a paragraph, a list or a table in two.
            let is_whole_lines = (start == 0 || text[..start].ends_with('\n')) && text[end..].starts_with('\n');
            comments.push(start..end + usize::from(is_whole_lines));
        }
    }
    comments
}

/// Of code and formulas, in order.
fn verbatim_places(text: &str) -> Vec<Range<usize>> {
    let meant = as_meant(text);
    let events = Parser::new_ext(&meant, markdown_options()).into_offset_iter();
    let is_verbatim = |event: &Event| {
        matches!(event, Event::Start(Tag::CodeBlock(_)) | Event::Code(_) | Event::InlineMath(_) | Event::DisplayMath(_))
    };
    events.filter(|(event, _)| is_verbatim(event)).map(|(_, place)| place).collect()
}
