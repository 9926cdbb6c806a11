//! Writes a run of text as HTML: escaped, with its searched words marked and its addresses and tags linked.

use std::collections::HashSet;
use std::ops::Range;

use askama::filters::{Html, escape};
use text::markdown::inline_tag;
use text::words;

use super::links::{Follow, Reference, ReferenceKind, Target, web_link};

pub const FOCUS: &str = "<span id=\"passage\"></span>";

/// The words that a search found.
#[derive(Default)]
pub struct Marked(HashSet<String>);

impl Marked {
    pub fn new(found: &str) -> Self {
        Self(words(found).map(|word| word.term()).collect())
    }

    /// In order.
    pub fn places<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        let searched = if self.0.is_empty() { "" } else { text };
        words(searched).filter(|word| self.0.contains(&word.term())).map(|word| word.start..word.end())
    }

    /// How many different ones `text` holds.
    pub fn count_in(&self, text: &str) -> usize {
        self.places(text).map(|place| text[place].to_lowercase()).collect::<HashSet<_>>().len()
    }
}

#[derive(Clone, Copy)]
pub struct Style<'a> {
    pub marked: Option<&'a Marked>,
    /// The page opens at this text.
    pub is_focus: bool,
}

pub fn escaped(text: &str) -> String {
    let Ok(escaped) = escape(text, Html);
    escaped.to_string()
}

fn with_marks(text: &str, marked: Option<&Marked>) -> String {
    let (mut html, mut done) = (String::new(), 0);
    for place in marked.into_iter().flat_map(|marked| marked.places(text)) {
        if place.start >= done {
            html.extend([
                &escaped(&text[done..place.start]),
                "<mark class=\"found\">",
                &escaped(&text[place.clone()]),
                "</mark>",
            ]);
            done = place.end;
        }
    }
    html + &escaped(&text[done..])
}

fn with_focus(mut html: String, style: Style) -> String {
    if style.is_focus {
        html.insert_str(html.find("<mark").unwrap_or(0), FOCUS);
    }
    html
}

pub fn unlinked(text: &str, style: Style) -> String {
    with_focus(with_marks(text, style.marked), style)
}

/// Tags are links only with `follow`.
pub fn linked(text: &str, style: Style, mut follow: Option<&mut Follow>) -> String {
    let (mut html, mut done) = (String::new(), 0);
    for (at, sign) in text.match_indices(['h', '#']) {
        let link = match sign {
            _ if at < done => None,
            "#" => follow.as_mut().and_then(|follow| tag_at(text, at, follow)),
            _ => address_at(text, at),
        };
        if let Some((end, opening)) = link {
            html.extend([
                &with_marks(&text[done..at], style.marked),
                &opening,
                &with_marks(&text[at..end], style.marked),
                "</a>",
            ]);
            done = end;
        }
    }
    with_focus(html + &with_marks(&text[done..], style.marked), style)
}

/// Where it ends, and the tag that opens its link.
fn address_at(text: &str, at: usize) -> Option<(usize, String)> {
    let rest = Some(&text[at..]).filter(|rest| rest.starts_with("https://") || rest.starts_with("http://"))?;
    let mut address = rest.split(char::is_whitespace).next()?.trim_end_matches(|c| ".,;:!?\"'»>".contains(c));
    if !address.contains('(') {
        address = address.trim_end_matches(')');
    }
    Some((at + address.len(), web_link(address, "")))
}

fn tag_at(text: &str, at: usize, follow: &mut Follow) -> Option<(usize, String)> {
    let tag = inline_tag(text, at)?;
    let Target::Page(url) = follow(&Reference { destination: tag, kind: ReferenceKind::Tag, is_embedded: false })?
    else {
        return None;
    };
    Some((at + "#".len() + tag.len(), format!("<a class=\"tag\" href=\"{}\">", escaped(&url))))
}
