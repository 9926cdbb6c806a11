//! Markdown as it reads, so that a phrase is found through the markup that it runs across.

use std::borrow::Cow;
use std::ops::Range;

use foundation::bits::positions;
use pulldown_cmark::{Event, Parser};

use super::outline::markdown_options;

/// In bytes, of an address or a tag, and of an entity.
const LONGEST_MARKUP: usize = 500;
const LONGEST_ENTITY: usize = 12;
const INLINE_TAGS: [&str; 10] = ["a", "b", "i", "u", "em", "strong", "mark", "span", "font", "small"];

/// The words of `text` as a reader sees them. What that sets aside follows at the end, since addresses and code are
/// searched too.
pub fn as_read(text: &str) -> Cow<'_, str> {
    let (mut read, mut aside, mut done) = (String::new(), String::new(), 0);
    let may_start_markup = |byte| matches!(byte, b']' | b'[' | b'<' | b'&' | b'*' | b'=');
    for at in positions(text.as_bytes(), may_start_markup) {
        let found = match text.as_bytes()[at] {
            _ if at < done => None,
            b']' => address(text, at).map(|place| (place, " ".into())),
            b'[' => labelled_target(text, at).map(|place| (place, " ".into())),
            b'<' => inline_tag(text, at).map(|place| (place, String::new())),
            b'&' => entity(text, at),
            b'*' | b'=' => word_with_emphasis(text, at, done),
            _ => None,
        };
        if let Some((place, seen)) = found {
            read.extend([&text[done..place.start], &seen]);
            aside.extend(["\n", &text[place.clone()]]);
            done = place.end;
        }
    }
    if done == 0 { text.into() } else { [&read, &text[done..], &aside].concat().into() }
}

/// At most `longest` bytes from `at`.
fn ahead(text: &str, at: usize, longest: usize) -> &str {
    &text[at..text.floor_char_boundary(at + longest)]
}

/// The `](address)` of a link.
fn address(text: &str, at: usize) -> Option<Range<usize>> {
    let rest = ahead(text, at, LONGEST_MARKUP).strip_prefix("](")?;
    let mut depth = 1;
    let (length, _) = rest.match_indices(['(', ')']).find(|(_, bracket)| {
        depth += if *bracket == "(" { 1 } else { -1 };
        depth == 0
    })?;
    (!rest[..length].contains('\n')).then_some(at..at + "](".len() + length + 1)
}

/// The `[[target|` of a wikilink that has a label.
fn labelled_target(text: &str, at: usize) -> Option<Range<usize>> {
    let rest = ahead(text, at, LONGEST_MARKUP).strip_prefix("[[")?;
    let end = rest.find(['|', ']', '\n'])?;
    rest[end..].starts_with('|').then_some(at..at + "[[".len() + end + 1)
}

fn inline_tag(text: &str, at: usize) -> Option<Range<usize>> {
    let (tag, _) = ahead(text, at + 1, LONGEST_MARKUP).split_once('>')?;
    let name = tag.trim_start_matches('/').split(' ').next()?;
    // `Vec<u>` and `a<b c>d` are no markup: a tag has its other half.
    let is_paired = || tag.starts_with('/') || ahead(text, at, 2 * LONGEST_MARKUP).contains(&format!("</{name}>"));
    (INLINE_TAGS.contains(&name) && is_paired()).then_some(at..at + tag.len() + "<>".len())
}

/// `text` with `é` for `&eacute;` or `&#233;`. Any other `&` stays.
pub fn decode_entities(text: &str) -> String {
    let (mut decoded, mut done) = (String::new(), 0);
    for (place, seen) in text.match_indices('&').filter_map(|(at, _)| entity(text, at)) {
        decoded.extend([&text[done..place.start], &seen]);
        done = place.end;
    }
    decoded + &text[done..]
}

fn entity(text: &str, at: usize) -> Option<(Range<usize>, String)> {
    let (name, _) = ahead(text, at + 1, LONGEST_ENTITY).split_once(';')?;
    let place = at..at + name.len() + "&;".len();
    let is_name = name.trim_start_matches('#').bytes().all(|byte| byte.is_ascii_alphanumeric());
    let seen = is_name.then(|| rendered(&text[place.clone()]))?;
    (seen != text[place.clone()]).then_some((place, seen))
}

/// `**bo**ld` or `==mar==ked`, given a mark between two letters. It starts at `earliest` or later.
fn word_with_emphasis(text: &str, at: usize, earliest: usize) -> Option<(Range<usize>, String)> {
    let is_mark = |c: char| c == '*' || c == '=';
    if !text[..at].ends_with(char::is_alphabetic)
        || !text[at..].trim_start_matches(is_mark).starts_with(char::is_alphabetic)
    {
        return None;
    }
    let is_in_word = |c: char| c.is_alphanumeric() || is_mark(c);
    let before = &text[earliest.max(text.ceil_char_boundary(at.saturating_sub(LONGEST_MARKUP)))..at];
    let after = ahead(text, at, LONGEST_MARKUP);
    let start = at - (before.len() - before.trim_end_matches(is_in_word).len());
    let end = at + (after.len() - after.trim_start_matches(is_in_word).len());
    let word = &text[start..end];
    // A lone `*` between two letters multiplies, and a lone `=` assigns.
    let seen = rendered(word).replace("**", "").replace(if word.matches("==").count() > 1 { "==" } else { "**" }, "");
    (seen != word).then_some((start..end, seen))
}

fn rendered(markdown: &str) -> String {
    let pieces = Parser::new_ext(markdown, markdown_options());
    pieces.filter_map(|event| if let Event::Text(piece) = event { Some(piece.into_string()) } else { None }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::name_key;

    #[test]
    fn a_phrase_runs_through_links_entities_and_emphasis() {
        for written in [
            "un caf&eacute; tr&#232;s fort",
            "un [café très](https://example.org/a_(b) \"titre\") fort",
            "un [[notes/x|café très]] fort",
            "un **ca**fé t*r*ès ==fo==rt",
            "un <b>café</b> <span class=\"x\">très</span> fort",
        ] {
            assert!(name_key(&as_read(written)).starts_with("un cafe tres fort"), "{written}");
        }
    }

    #[test]
    fn addresses_and_code_stay_searchable() {
        assert_eq!(name_key(&as_read("see [it](docs/plan.md) now")), "see it now docs plan md");
        for code in ["a*b", "if x==y", "Vec<u> &mut a; b", "key=value"] {
            assert_eq!(as_read(code), code);
        }
    }

    #[test]
    fn for_any_text_no_letter_is_lost() {
        let pieces = ["é", "a", "*", "**", "==", "](", ")", "[[", "|", "&", "amp;", "<b>", "</b>", " ", "\n"];
        property::for_strings(&pieces, 5000, |text| {
            assert!(as_read(text).matches('é').count() >= text.matches('é').count());
        });
    }
}
