//! Which title, metadata and chunks does this file hold?

mod dating;
mod logseq;
mod opening;
mod origin;
mod standing;
mod succession;
mod title;
mod versions;

use std::borrow::Cow;
use std::collections::BTreeSet;

use convert::Converted;
pub use convert::OCR_MARK;
pub use convert::mail::QUOTED;
use foundation::conversations::is_conversation;
use foundation::paths::DocPath;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use text::dates::year_in;
use text::markdown::chunks::Setting;
use text::markdown::properties::{self, Properties};
use text::markdown::{Chunk, Link, Outline, chunks, without_blobs};
use text::{clean, decode, is_binary};

pub use self::logseq::is_page as is_logseq_page;
use self::opening::Opening;
pub use self::origin::Outsider;
pub use self::standing::Standing;
use self::succession::Succession;
pub use self::versions::Edition;

/// In one document, each counted once. Past these, the text is still indexed.
const MOST_TAGS: usize = 2000;
const MOST_LINKS: usize = 20_000;
const MOST_PROPERTIES: usize = 5000;
/// In bytes. No path is longer.
const LONGEST_LINK: usize = 4096;
/// In bytes, of a title, an alias or a tag.
const LONGEST_NAME: usize = 300;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Markdown,
    Text,
    /// Read through `convert`.
    Converted,
    /// Shown inside notes. Its text is read only in some folders.
    Image,
}

impl Format {
    pub fn of(path: &DocPath) -> Option<Self> {
        match extension_of(path).as_str() {
            "md" | "markdown" | "mdown" | "mkd" | "mdx" => Some(Self::Markdown),
            "txt" | "text" => Some(Self::Text),
            "png" | "jpg" | "jpeg" | "gif" | "webp" | "avif" | "svg" => Some(Self::Image),
            other => convert::handles(other).then_some(Self::Converted),
        }
    }

    /// Whether its text, if it is indexed, comes from `convert`.
    pub fn is_converted(self) -> bool {
        matches!(self, Self::Converted | Self::Image)
    }

    /// In bytes. In a mailbox, it holds for each message.
    pub fn size_limit(self) -> u64 {
        if self == Self::Converted { 200 << 20 } else { 32 << 20 }
    }
}

/// In lower case. Apple Mail exports a mailbox as a folder that holds a file called `mbox`.
pub fn extension_of(path: &DocPath) -> String {
    if path.file_name() == "mbox" { "mbox".into() } else { path.extension() }
}

pub fn is_mailbox(path: &DocPath) -> bool {
    convert::Format::of(&extension_of(path)) == Some(convert::Format::Mailbox)
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Metadata {
    pub aliases: Vec<String>,
    pub properties: Properties,
    pub links: Vec<Link>,
    /// Of a CSV file, whose passages are shown as it has them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub separator: Option<char>,
}

#[derive(Debug)]
pub struct Document {
    pub title: String,
    /// Whether the title comes from the content, rather than from the file's name.
    pub has_own_title: bool,
    /// In lower case.
    pub tags: Vec<String>,
    pub metadata: Metadata,
    pub standing: Standing,
    /// Cleaned, and without its blobs.
    pub text: String,
    pub chunks: Vec<Chunk>,
    pub problem: Option<String>,
}

impl Document {
    /// Reads a Markdown or text file. Fails with the cause when it is not text.
    pub fn from_bytes(path: &DocPath, bytes: &[u8]) -> Result<Self, String> {
        let text = decode(bytes);
        if is_binary(text.as_bytes()) {
            return Err("it holds binary data, not text; give it its real extension, or save it as UTF-8".into());
        }
        Ok(Self::from_markdown(path, &text, None))
    }

    pub fn from_converted(path: &DocPath, converted: &Converted) -> Self {
        let mut document = Self::from_markdown(path, &converted.markdown, Some(converted));
        document.metadata.separator = converted.separator;
        document.problem = converted.problem.clone().or(document.problem);
        document
    }

    /// `source` is what a converted file declares of itself. Its properties and tags come from there alone: what looks
    /// like front matter, a `#tag` or a link in its text is only text.
    fn from_markdown(path: &DocPath, text: &str, source: Option<&Converted>) -> Self {
        let text = clean(text);
        let text = match without_blobs(&text) {
            Cow::Owned(shortened) => shortened,
            Cow::Borrowed(_) => text.into_owned(),
        };
        let outline = Outline::read_for_chunks(&text);
        let (mut properties, mut problem) =
            match source.map_or_else(|| properties::read(&text), |source| Ok(source.properties.clone())) {
                Ok(properties) => (properties, None),
                Err(problem) => (properties::salvage(&text), Some(problem)),
            };
        if properties.len() > MOST_PROPERTIES {
            properties.truncate(MOST_PROPERTIES);
            problem = Some(too_many("property values", MOST_PROPERTIES));
        }
        let values = |keys: &'static [&str]| {
            properties.iter().filter(|(key, _)| keys.contains(&key.as_str())).map(|(_, value)| value)
        };

        let converted = source.is_some();
        let opens_part = if converted { is_part } else { |_: &str| false };
        let first_heading =
            title::opening_heading(path, &text, &outline, &properties).filter(|heading| !opens_part(heading));
        let title = (values(&["title"]).find(|title| !title.is_empty()).cloned())
            .or_else(|| source?.title.clone())
            .or_else(|| first_heading.map(str::to_owned));
        let has_own_title = title.is_some();
        let title = title.unwrap_or_else(|| title::from_name(path));

        let opening = Opening::new(&text, &properties);
        let (family, edition) = versions::family_of(path);
        let standing = Standing {
            date: dating::date_of(path, &title, &opening).or_else(|| source?.created),
            outsider: Outsider::of(path, &opening, source),
            family,
            edition,
            succession: Succession::read(&properties, &opening).map(Box::new),
            unread_scans: 0,
        };
        let year = standing.date.map(Date::year).or_else(|| year_in(path.as_str()));
        let chunks = chunks::cut(&text, &outline, Setting { date: standing.date, year, opens_part });

        let declared =
            values(&["tags", "tag"]).flat_map(|tags| properties::items(tags)).flat_map(|tags| tags.split(" #"));
        let declared = declared.map(bare).filter(|tag| !tag.is_empty());
        let inline = outline.tags.iter().map(String::as_str).filter(|_| !converted && !is_conversation(path));
        let (tags, has_more_tags) =
            first_distinct(declared.chain(inline).map(|tag| one_line(&tag.to_lowercase())), MOST_TAGS);
        let tagged_pages = if !tags.is_empty() && logseq::is_page(path, &text) { &tags[..] } else { &[] };
        let tagged_pages = tagged_pages.iter().map(|tag| Link { target: tag.clone(), wiki: true });
        let links = outline.links.into_iter().map(|(link, _)| link).chain(tagged_pages);
        let (links, has_more_links) =
            first_distinct(links.filter(|link| !converted && link.target.len() <= LONGEST_LINK), MOST_LINKS);
        if has_more_tags {
            problem = Some(too_many("tags", MOST_TAGS));
        } else if has_more_links {
            problem = Some(too_many("links", MOST_LINKS));
        } else if outline.is_cut_short && !converted {
            problem = Some("it has too many links or tags; the last ones are searched as text only".into());
        }

        let aliases =
            values(&properties::ALIASES).map(|alias| one_line(bare(alias))).filter(|alias| !alias.is_empty()).collect();
        Self {
            title: one_line(&title),
            has_own_title,
            tags,
            metadata: Metadata { aliases, properties, links, separator: None },
            standing,
            text,
            chunks,
            problem,
        }
    }
}

/// Whether conversion made this heading, for a page, a slide or the like. It is no title.
fn is_part(heading: &str) -> bool {
    let labels = ["Page ", "Slide ", "Sheet: ", convert::mail::ATTACHMENT, QUOTED];
    labels.iter().any(|label| heading.starts_with(label)) || heading.ends_with(OCR_MARK)
}

/// The first `most` different items, sorted, and whether there are others.
fn first_distinct<T: Ord>(items: impl Iterator<Item = T>, most: usize) -> (Vec<T>, bool) {
    let mut distinct = BTreeSet::new();
    for item in items {
        if distinct.len() == most && !distinct.contains(&item) {
            return (distinct.into_iter().collect(), true);
        }
        distinct.insert(item);
    }
    (distinct.into_iter().collect(), false)
}

fn too_many(things: &str, most: usize) -> String {
    format!("it has more than {most} {things}; the others are searched as text only")
}

/// A tag or alias without the marks that people put around it.
fn bare(item: &str) -> &str {
    item.trim().trim_start_matches('#').trim_start_matches("[[").trim_end_matches("]]")
}

fn one_line(text: &str) -> String {
    text[..text.floor_char_boundary(LONGEST_NAME)].split_whitespace().collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn note(text: &str) -> Document {
        Document::from_markdown(&DocPath::default().child("Name.md"), text, None)
    }

    #[test]
    fn a_field_may_stand_above_the_only_title_but_no_embed_above_a_section() {
        assert_eq!(note("Date: 2026-01-05\n\n# Réunion\n").title, "Réunion");
        assert_eq!(note("![[banner.png]]\n\n# Réunion\n").title, "Réunion");
        assert_eq!(note("![[autre]]\n\n# Propriétés\n\n# Autre\n").title, "Name");
    }

    #[test]
    fn a_deadline_in_a_title_is_not_the_date() {
        assert_eq!(note("# Que faire avant le 25 mai 2018 ?\n").standing.date, None);
        assert_eq!(note("# Réunion du 25 mai 2018\n").standing.date, Some(jiff::civil::date(2018, 5, 25)));
    }

    #[test]
    fn for_any_note_the_body_is_kept_and_the_title_is_one_line() {
        let pieces =
            ["---\n", "title: ", "title:: ", "tags: ", "aliases: ", "\n", "\r", "# ", "[[é]]", "|\n", "  ", "#t"];
        property::for_strings(&pieces, 2000, |start| {
            if let Ok(document) = Document::from_bytes(&DocPath::default(), format!("{start}\n\nbody").as_bytes()) {
                assert!(document.text.ends_with("body") && !document.title.contains('\n'));
            }
        });
    }
}
