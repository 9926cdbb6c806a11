//! Reads the structure of Markdown: headings, links and inline tags, each with its place in the text.

use std::borrow::Cow;
use std::ops::Range;

use percent_encoding::percent_decode_str;
use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TagEnd};
use serde::{Deserialize, Serialize};

use super::front_matter_length;
use crate::text::{clean, name_key};

const LONGEST_HEADING: usize = 300;

pub fn markdown_options() -> Options {
    Options::ENABLE_TABLES
        | Options::ENABLE_WIKILINKS
        | Options::ENABLE_FOOTNOTES
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_TASKLISTS
}

#[derive(Clone, Debug)]
pub struct Heading {
    pub level: u8,
    pub text: String,
    /// Its whole lines.
    pub place: Range<usize>,
}

/// A link to something in the corpus, as written.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Link {
    /// Without its `#heading`.
    pub target: String,
    pub wiki: bool,
}

impl Link {
    /// `None` for a web address or a link within the same note.
    pub fn read(destination: &str, wiki: bool) -> Option<Self> {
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
    length: usize,
}

impl Outline {
    pub fn read(text: &str) -> Self {
        let text = &*as_meant(text);
        let skipped = front_matter_length(text);
        let mut outline = Self { links: wikilinks(&text[..skipped]), length: text.len(), ..Self::default() };
        let mut parser = Parser::new_ext(&text[skipped..], markdown_options()).into_offset_iter();
        let (mut heading, mut in_code, mut in_link) = (None::<Heading>, false, false);
        while let Some((event, place)) = parser.next() {
            let place = place.start + skipped..place.end + skipped;
            match event {
                Event::Start(Tag::Heading { level, .. }) => {
                    // A heading may follow a list marker, as in Logseq.
                    let start = memchr::memrchr(b'\n', &text.as_bytes()[..place.start]).map_or(skipped, |at| at + 1);
                    heading = Some(Heading { level: level as u8, text: String::new(), place: start..place.end });
                }
                Event::End(TagEnd::Heading(_)) => outline.headings.extend(heading.take().and_then(finish)),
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
                        outline.tags.push(link.target.clone());
                    }
                    let definition = (!id.is_empty()).then(|| parser.reference_definitions().get(&id)).flatten();
                    let place = definition.map_or(place, |found| found.span.start + skipped..found.span.end + skipped);
                    outline.links.push((link, place));
                }
                Event::End(TagEnd::Link | TagEnd::Image) => in_link = false,
                Event::Text(ref piece) | Event::Code(ref piece) => {
                    if let Some(heading) = &mut heading {
                        heading.text.push_str(piece);
                    }
                    if !in_code && !in_link && matches!(event, Event::Text(_)) {
                        let marks = memchr::memchr_iter(b'#', &text.as_bytes()[place.clone()]);
                        outline
                            .tags
                            .extend(marks.filter_map(|at| inline_tag(text, place.start + at)).map(str::to_owned));
                    }
                }
                Event::SoftBreak | Event::HardBreak => heading.iter_mut().for_each(|heading| heading.text.push(' ')),
                _ => {}
            }
        }
        outline
    }

    /// Each heading with the headings above it, outermost first.
    pub fn trails(&self) -> impl Iterator<Item = Vec<&Heading>> {
        self.headings.iter().scan(Vec::<&Heading>::new(), |trail, heading| {
            trail.retain(|above| above.level < heading.level);
            trail.push(heading);
            Some(trail.clone())
        })
    }

    /// The one section that `name` means, with its subsections. `name` is a heading, a trail (`A > B`), or the
    /// `Slide 3` of `Slide 3: Title`; `Name (2)` picks among repeated headings.
    pub fn section(&self, name: &str) -> anyhow::Result<(&Heading, Range<usize>)> {
        let mut found = self.named(name);
        // Names match without their punctuation, but `Notes (2)` is the second `Notes` sooner than `Notes 2`.
        if !found.iter().any(|(_, trail)| trail.ends_with(')'))
            && let Some((name, rank)) = name.trim_end().strip_suffix(')').and_then(|name| name.rsplit_once('('))
            && let Some(rank) = rank.parse::<usize>().ok().and_then(|rank| rank.checked_sub(1))
            && let Some(ranked) = self.named(name).into_iter().nth(rank)
        {
            found = vec![ranked];
        }
        let listed = |trails: Vec<String>| format!("{:?}", &trails[..trails.len().min(40)]);
        match found[..] {
            [(number, _)] => {
                let heading = &self.headings[number];
                let next = self.headings[number + 1..].iter().find(|next| next.level <= heading.level);
                Ok((heading, heading.place.start..next.map_or(self.length, |next| next.place.start)))
            }
            [] => anyhow::bail!(
                "no section is called {name:?}; the headings are {}",
                listed(self.headings.iter().map(|heading| heading.text.clone()).collect())
            ),
            _ => anyhow::bail!(
                "the section {name:?} is ambiguous: it matches {}; give its trail, or its rank as in \"{name} (2)\"",
                listed(found.into_iter().map(|(_, trail)| trail).collect())
            ),
        }
    }

    fn named(&self, name: &str) -> Vec<(usize, String)> {
        let keys = |trail: &str| trail.split(" > ").map(name_key).collect::<Vec<_>>();
        let wanted = keys(name.trim_start_matches(['#', ' ']));
        let readings: [fn(&str) -> &str; 3] = [
            |text| text,
            |text| text.split_once(':').map_or(text, |(label, _)| label),
            |text| text.split_once(':').map_or(text, |(_, title)| title),
        ];
        for reading in readings {
            let matches = |trail: &[&Heading]| {
                trail.iter().flat_map(|heading| keys(reading(&heading.text))).collect::<Vec<_>>().ends_with(&wanted)
            };
            let trails = self.trails().enumerate().filter(|(_, trail)| matches(trail));
            let found: Vec<_> = trails.map(|(number, trail)| (number, join(&trail))).collect();
            if !found.is_empty() {
                return found;
            }
        }
        Vec::new()
    }
}

/// `text` with what the parser would misread replaced by as many bytes, which keeps places.
fn as_meant(text: &str) -> Cow<'_, str> {
    let mut meant = Cow::Borrowed(text);
    // A French keyboard puts a non-breaking space after `#`.
    for (typed, plain) in [("#\u{a0}", "#  "), ("#\u{202f}", "#   ")] {
        if meant.contains(typed) {
            meant = meant.replace(typed, plain).into();
        }
    }
    for at in memchr::memchr_iter(b'\r', text.as_bytes()).filter(|at| !text[at + 1..].starts_with('\n')) {
        meant.to_mut().replace_range(at..=at, "\n");
    }
    meant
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

pub(super) fn join(trail: &[&Heading]) -> String {
    trail.iter().map(|heading| heading.text.as_str()).collect::<Vec<_>>().join(" > ")
}

fn finish(mut heading: Heading) -> Option<Heading> {
    let text = clean(heading.text.trim());
    heading.text = text[..text.floor_char_boundary(LONGEST_HEADING)].to_owned();
    (!heading.text.is_empty()).then_some(heading)
}

/// The tag that starts at the `#` at `at`, unless that is part of a word or an address, a number or a colour.
fn inline_tag(text: &str, at: usize) -> Option<&str> {
    let before = text[..at].trim_end_matches(['*', '(']);
    if !(before.is_empty() || before.ends_with(char::is_whitespace)) {
        return None;
    }
    let rest = &text[at + 1..];
    let tag = rest[..rest.find(|c: char| !c.is_alphanumeric() && !"_-/".contains(c)).unwrap_or(rest.len())]
        .trim_end_matches('/');
    // `#cafe` and `#decade` are words; `#fff`, `#ffccaa` and `#1a2b3c` are colours.
    let bytes = tag.as_bytes();
    let colour = matches!(bytes.len(), 3 | 4 | 6 | 8)
        && bytes.iter().all(u8::is_ascii_hexdigit)
        && ((bytes.len() > 4 && bytes.iter().any(u8::is_ascii_digit))
            || bytes.iter().filter(|byte| byte.is_ascii_digit()).count() > 1
            || bytes.iter().all(|byte| *byte == bytes[0])
            || bytes.chunks(2).all(|pair| pair.first() == pair.last())
            || !bytes.iter().any(|byte| b"aeAE2".contains(byte)));
    (!colour && tag.contains(char::is_alphabetic) && tag.len() <= 200).then_some(tag)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_in_front_matter_starts_at_its_last_opening() {
        let text = format!("---\nsee: [[[a|b]], [[c]]]\nd: [[\ne: ]] {}f]]\n---\n", "[[".repeat(100_000));
        let links = Outline::read(&text).links;
        let found: Vec<_> = links.iter().map(|(link, place)| (link.target.as_str(), &text[place.clone()])).collect();
        assert_eq!(found, [("a", "[[a|b]]"), ("c", "[[c]]"), ("f", "[[f]]")]);
    }
}
