//! Reads the structure of Markdown: headings, links and inline tags, each with its place in the text.

use std::ops::Range;

use percent_encoding::percent_decode_str;
use pulldown_cmark::{CodeBlockKind, Event, LinkType, Options, Parser, Tag, TagEnd};
use serde::{Deserialize, Serialize};

use super::dialects::{PRICE_SIGN, with_price_signs};
use super::html::html_links;
use super::tags::inline_tag;
use super::{Trail, as_meant, front_matter_length, kanban_archive, length_before_settings};
use crate::clean;

const LONGEST_HEADING: usize = 300;
/// Of links and of tags, repeats included.
const MOST_MARKS: usize = 200_000;
/// In a huge file, tiny sections are joined, so that its headings cannot take more memory than its text.
const MOST_SECTIONS: usize = 100_000;
/// In bytes. The parser's tree takes up to 80 times the text, so a longer text is parsed piece by piece.
const PIECE: usize = 1 << 20;

pub fn markdown_options() -> Options {
    Options::ENABLE_TABLES
        | Options::ENABLE_WIKILINKS
        | Options::ENABLE_FOOTNOTES
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_TASKLISTS
        | Options::ENABLE_MATH
}

#[derive(Clone, Debug)]
pub struct Heading {
    pub level: u8,
    pub text: String,
    /// Its whole lines.
    pub place: Range<usize>,
}

/// A link to something in the corpus, as written.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Link {
    /// Without its `#heading`.
    pub target: String,
    pub wiki: bool,
}

impl Link {
    /// `None` for a web address or a link within the same note.
    pub fn read(destination: &str, wiki: bool) -> Option<Self> {
        // Logseq labels a link as `[label]([[page]])`.
        if let Some(page) = destination.strip_prefix("[[").and_then(|rest| rest.strip_suffix("]]")).filter(|_| !wiki) {
            return Self::read(page, true);
        }
        // In a table, the `|` before a label is written `\|`.
        let target = destination.split('#').next()?.trim_end_matches('\\').trim();
        let has_scheme = target.split_once(':').is_some_and(|(scheme, _)| !scheme.contains(['/', ' ']));
        if target.is_empty() || (!wiki && (has_scheme || target.starts_with("//"))) {
            return None;
        }
        let target = if wiki { target.into() } else { percent_decode_str(target).decode_utf8_lossy() };
        Some(Self { target: target.into_owned(), wiki })
    }
}

#[derive(Debug, Default)]
pub struct Outline {
    pub headings: Vec<Heading>,
    /// Each link with the source text that holds its destination.
    pub links: Vec<(Link, Range<usize>)>,
    pub tags: Vec<String>,
    /// It has more links or tags than are listed.
    pub is_cut_short: bool,
    /// In bytes: 0, unless its headings were thinned out.
    pub(super) shortest_section: usize,
    /// Where its last section ends.
    pub(super) length: usize,
    /// Where the last lane of a Kanban board ends, if an archive follows.
    pub(super) archive: Option<usize>,
}

/// The last block of a piece, which may go on in the next.
#[derive(Default)]
struct LastBlock {
    start: usize,
    is_fenced: bool,
    /// How many headings, links and tags come before it.
    headings: usize,
    links: usize,
    tags: usize,
}

impl Outline {
    pub fn read(text: &str) -> Self {
        Self::read_keeping(text, usize::MAX)
    }

    /// For cutting chunks. Of a huge number of headings, it keeps those that are far enough apart to open one.
    pub fn read_for_chunks(text: &str) -> Self {
        Self::read_keeping(text, MOST_SECTIONS)
    }

    fn read_keeping(text: &str, most_headings: usize) -> Self {
        let mut outline = Self::read_in_pieces(&with_price_signs(&as_meant(text)), PIECE, most_headings);
        let headings = outline.headings.iter_mut().map(|heading| &mut heading.text);
        let targets = outline.links.iter_mut().map(|(link, _)| &mut link.target);
        for name in headings.chain(targets).chain(&mut outline.tags).filter(|name| name.contains(PRICE_SIGN)) {
            *name = name.replace(PRICE_SIGN, "$");
        }
        outline
    }

    fn read_in_pieces(text: &str, piece: usize, most_headings: usize) -> Self {
        let (mut start, mut length) = (front_matter_length(text), piece);
        let mut outline = Self {
            links: wikilinks(&text[..start]),
            length: length_before_settings(text),
            archive: kanban_archive(text),
            ..Self::default()
        };
        let is_whole = text.len() - start <= piece;
        loop {
            outline.thin_out(most_headings, text.len());
            let end = start + first_lines(&text[start..], length);
            let last = outline.read_piece(text, start..end, is_whole);
            outline.is_cut_short |= outline.links.len().max(outline.tags.len()) > MOST_MARKS;
            outline.links.truncate(MOST_MARKS);
            outline.tags.truncate(MOST_MARKS);
            if end == text.len() {
                outline.thin_out(most_headings, text.len());
                return outline;
            }
            let block = text[start..last.start.max(start)].rfind('\n').map_or(start, |line_end| start + line_end + 1);
            // A table, list or paragraph that fills the piece is simply cut. Code must not be: it would pass for prose.
            if block == start && !last.is_fenced {
                (start, length) = (end, piece);
                continue;
            }
            outline.headings.truncate(last.headings);
            outline.links.truncate(last.links);
            outline.tags.truncate(last.tags);
            (start, length) = (block, if block == start { length * 2 } else { piece });
        }
    }

    /// Once there are more than `most` headings, keeps about that many over `length` bytes, with those above them.
    fn thin_out(&mut self, most: usize, length: usize) {
        if self.headings.len() <= most && self.shortest_section == 0 {
            return;
        }
        self.shortest_section = length / most;
        let (mut kept, mut next_start) = (Vec::new(), 0);
        let mut trails = self.trails().peekable();
        while let Some(trail) = trails.next() {
            let start = trail.last().map_or(0, |heading| heading.place.start);
            // The last one may stand above some that are still to come.
            if start >= next_start || trails.peek().is_none() {
                let is_new = |heading: &&Heading| {
                    kept.last().is_none_or(|last: &Heading| last.place.start < heading.place.start)
                };
                let new: Vec<Heading> = trail.into_iter().filter(is_new).cloned().collect();
                kept.extend(new);
                next_start = start + self.shortest_section;
            }
        }
        drop(trails);
        self.headings = kept;
    }

    fn read_piece(&mut self, text: &str, piece: Range<usize>, is_whole: bool) -> LastBlock {
        let in_text = |place: &Range<usize>| place.start + piece.start..place.end + piece.start;
        let mut parser = Parser::new_ext(&text[piece.clone()], markdown_options()).into_offset_iter();
        // What uses a definition may be in another piece.
        for (_, definition) in parser.reference_definitions().iter().filter(|_| !is_whole) {
            self.links.extend(Link::read(&definition.dest, false).map(|link| (link, in_text(&definition.span))));
        }
        let (mut heading, mut in_code, mut in_link) = (None::<Heading>, false, false);
        let (mut last, mut depth) = (LastBlock::default(), 0);
        while let Some((event, place)) = parser.next() {
            let place = in_text(&place);
            if let (Event::Start(tag), 0) = (&event, depth) {
                let is_fenced = matches!(tag, Tag::CodeBlock(CodeBlockKind::Fenced(_)));
                let (headings, links, tags) = (self.headings.len(), self.links.len(), self.tags.len());
                last = LastBlock { start: place.start, is_fenced, headings, links, tags };
            }
            match event {
                Event::Start(_) => depth += 1,
                Event::End(_) => depth -= 1,
                _ => {}
            }
            match event {
                Event::Start(Tag::Heading { level, .. }) => {
                    // A heading may follow a list marker, as in Logseq.
                    let start =
                        memchr::memrchr(b'\n', &text.as_bytes()[..place.start]).map_or(piece.start, |at| at + 1);
                    heading = Some(Heading { level: level as u8, text: String::new(), place: start..place.end });
                }
                Event::End(TagEnd::Heading(_)) => self.headings.extend(heading.take().and_then(finish)),
                Event::Start(Tag::CodeBlock(_)) => in_code = true,
                Event::End(TagEnd::CodeBlock) => in_code = false,
                Event::Start(
                    Tag::Link { link_type, dest_url, id, .. } | Tag::Image { link_type, dest_url, id, .. },
                ) => {
                    in_link = true;
                    let wiki = matches!(link_type, LinkType::WikiLink { .. });
                    let Some(link) = Link::read(&dest_url, wiki).filter(|_| link_type != LinkType::Email) else {
                        continue;
                    };
                    if wiki && text[..place.start].ends_with('#') {
                        self.tags.push(link.target.clone());
                    }
                    let definition = (!id.is_empty()).then(|| parser.reference_definitions().get(&id)).flatten();
                    let place = definition.map_or(place, |found| in_text(&found.span));
                    self.links.push((link, place));
                }
                Event::End(TagEnd::Link | TagEnd::Image) => in_link = false,
                Event::Text(ref words) | Event::Code(ref words) => {
                    if let Some(heading) = &mut heading {
                        heading.text.push_str(words);
                    }
                    if !in_code && !in_link && matches!(event, Event::Text(_)) {
                        let marks = memchr::memchr_iter(b'#', &text.as_bytes()[place.clone()]);
                        self.tags.extend(marks.filter_map(|at| inline_tag(text, place.start + at)).map(str::to_owned));
                    }
                }
                Event::InlineMath(_) | Event::DisplayMath(_) => {
                    heading.iter_mut().for_each(|heading| heading.text.push_str(&text[place.clone()]));
                }
                Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_) => self.links.extend(html_links(text, place)),
                Event::SoftBreak | Event::HardBreak => heading.iter_mut().for_each(|heading| heading.text.push(' ')),
                _ => {}
            }
        }
        last
    }

    /// Each heading with the headings above it, outermost first.
    pub fn trails(&self) -> impl Iterator<Item = Vec<&Heading>> {
        self.headings.iter().scan(Vec::<&Heading>::new(), |trail, heading| {
            trail.retain(|above| above.level < heading.level);
            trail.push(heading);
            Some(trail.clone())
        })
    }
}

/// The length of the start of `text` that fits in `most` bytes, in whole lines where it has any.
fn first_lines(text: &str, most: usize) -> usize {
    let head = &text[..text.floor_char_boundary(most)];
    if head.len() == text.len() { head.len() } else { head.rfind('\n').map_or(head.len(), |line_end| line_end + 1) }
}

/// The `[[links]]` of front matter, where there is no other Markdown.
fn wikilinks(text: &str) -> Vec<(Link, Range<usize>)> {
    let mut end = 0;
    let links = text.split_inclusive("]]").filter_map(|piece| {
        end += piece.len();
        let (_, inside) = piece.strip_suffix("]]")?.rsplit_once("[[").filter(|(_, inside)| !inside.contains('\n'))?;
        Some((Link::read(inside.split('|').next()?, true)?, end - inside.len() - "[[]]".len()..end))
    });
    links.collect()
}

pub(super) fn trail_of(headings: &[&Heading]) -> Trail {
    Trail::of(headings.iter().map(|heading| heading.text.as_str()))
}

fn finish(mut heading: Heading) -> Option<Heading> {
    let text = clean(heading.text.trim());
    heading.text = text[..text.floor_char_boundary(LONGEST_HEADING)].to_owned();
    (!heading.text.is_empty()).then_some(heading)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_read_in_pieces_has_the_outline_of_the_whole() {
        let blocks = [
            "# Heading\n".into(),
            "Underlined\nheading\n---\n".into(),
            "A [[link]] and\na #tag.\n".into(),
            "> quoted [label](b.md)\n".into(),
            "    # indented code\n".into(),
            format!("```\n{}```\n", "# comment [[no link]]\n\n".repeat(20)),
            format!("| a | b |\n|---|---|\n{}", "| [[cell]] | é |\n".repeat(30)),
            "- item #listed\n".repeat(30) + "\nAfter.\n",
        ];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            // A paragraph between them keeps blocks from joining into one that no piece holds.
            let text: String = (0..20).map(|_| format!("{}\nThen:\n\n", random.choice(&blocks).unwrap())).collect();
            let pieces = Outline::read_in_pieces(&text, random.usize(60..400), usize::MAX);
            assert_eq!(format!("{pieces:?}"), format!("{:?}", Outline::read(&text)));
        }
        let far =
            Outline::read_in_pieces(&format!("[see][far]\n\n{}[far]: c.md\n", "words\n\n".repeat(50)), 100, usize::MAX);
        assert_eq!(far.links[0].0.target, "c.md");
    }

    #[test]
    fn headings_that_are_thinned_out_keep_their_trails() {
        let text: String = (0..3000).map(|number| format!("{} {number}\n", "#".repeat(1 + number % 7 % 3))).collect();
        let trails = |outline: Outline| outline.trails().map(|trail| trail_of(&trail)).collect::<Vec<_>>();
        let (all, few) = (trails(Outline::read(&text)), trails(Outline::read_in_pieces(&text, 1000, 50)));
        assert!((50..300).contains(&few.len()) && few.iter().all(|trail| all.contains(trail)), "{few:?}");
    }

    fn headings(text: &str) -> Vec<String> {
        Outline::read(text).headings.into_iter().map(|heading| heading.text).collect()
    }

    #[test]
    fn a_formula_is_never_emphasis_or_a_heading() {
        assert_eq!(headings("## Loi $a*(b*c)$\n"), ["Loi $a*(b*c)$"]);
        for formula in ["$$\nx\n=\ny\n$$", "Soit $$\\frac a b\n\nx\n---\ny$$", "> $$\n> x\n> =\n> $$"] {
            assert_eq!(headings(&format!("# A\n{formula}\n\nB\n=\n")), ["A", "B"], "{formula}");
        }
        assert_eq!(headings("Price: $$\n\n## Next\n\nPrice: $$\n"), ["Next"]);
        assert_eq!(headings("```\n$$\n```\nA\n=\n$$\n"), ["A"]);
    }

    #[test]
    fn a_price_opens_no_formula() {
        let outline =
            Outline::read("Prix: $$\n\nChez B\n---\n[[a]] #bon\nPrix: $$\n\n# US$5\nUS$5 [[b$1]] #deux US$10\n");
        assert!(outline.headings.iter().map(|heading| &heading.text).eq(["Chez B", "US$5"]));
        assert!(outline.links.iter().map(|(link, _)| &link.target).eq(["a", "b$1"]));
        assert_eq!(outline.tags, ["bon", "deux"]);
        assert!(Outline::read("$2 #x [[y]]$").links.is_empty());
    }

    #[test]
    fn tabbed_code_under_a_heading_stays_code() {
        let outline = Outline::read("## Code\n\n\t-rw-r--r-- root #no\n\t# comment\n");
        assert_eq!((outline.headings.len(), outline.tags.len()), (1, 0));
    }

    #[test]
    fn an_attribute_is_a_link_however_it_is_written() {
        let text = "<div>\n<img\nsrc=\"a.png\"> src=no <IMG alt=' src=no' SRC = b.png>\n<!--\n<img src=no>\n-->\n\nx <a\nhref='c.md'>";
        let places: Vec<_> = Outline::read(text).links.into_iter().map(|(_, place)| &text[place]).collect();
        assert_eq!(places, ["a.png", "b.png", "c.md"]);
    }

    #[test]
    fn tags_are_whole_and_only_digits_alone_are_none() {
        let text = "#status/🟢 #📚, #2026-01 #हिन्दी #two words# #123 #a and #b. #todo learn C# (#fff)";
        assert_eq!(Outline::read(text).tags, ["status/🟢", "📚", "2026-01", "हिन्दी", "two words", "a", "b", "todo"]);
    }

    #[test]
    fn logseq_blocks_and_html_hold_links() {
        let text = "## Plan\nid:: 1\n\t- [[a]]\n\t\t- [label]([[b]]) [label]([[c d]])\n\n<img src=\"e%20f.png\">\n";
        let links = Outline::read(text).links.into_iter().map(|(link, _)| (link.target, link.wiki));
        assert!(
            links.eq([("a", true), ("b", true), ("c d", true), ("e f.png", false)].map(|(to, wiki)| (to.into(), wiki)))
        );
    }

    #[test]
    fn a_section_is_found_as_written_or_without_its_emoji() {
        let outline = Outline::read("## <b>Idées</b>\n## Voir [[x|y]]\n## 🚀 Départ ✅\n### [Plan](p.md)\n");
        let asked = ["## <b>Idées</b>", "Voir [[x|y]]", "Voir y", "Départ", "Départ > [Plan](p.md)"];
        let found = asked.map(|name| outline.section(name).unwrap().0.text.as_str());
        assert_eq!(found, ["Idées", "Voir y", "Voir y", "🚀 Départ ✅", "Plan"]);
    }

    #[test]
    fn a_link_in_front_matter_starts_at_its_last_opening() {
        let text = format!("---\nsee: [[[a|b]], [[c]]]\nd: [[\ne: ]] {}f]]\n---\n", "[[".repeat(100_000));
        let links = Outline::read(&text).links;
        let found: Vec<_> = links.iter().map(|(link, place)| (link.target.as_str(), &text[place.clone()])).collect();
        assert_eq!(found, [("a", "[[a|b]]"), ("c", "[[c]]"), ("f", "[[f]]")]);
    }
}
