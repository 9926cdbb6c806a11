//! The links of the HTML that a note holds.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::Link;

/// A comment, or an opening tag up to its `>`.
const MARKUP: &str = r#"(?s)<!--.*?(?:-->|\z)|<[a-zA-Z](?:"[^"]*"|'[^']*'|[^<>"'])*"#;
/// A name, and its value in either kind of quotes or in none.
const ATTRIBUTE: &str = r#"([a-zA-Z:_-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"']+))"#;

/// The `src` and `href` of the HTML at `place`, each with the place of its value.
pub fn html_links(text: &str, place: Range<usize>) -> Vec<(Link, Range<usize>)> {
    static PATTERNS: LazyLock<[Regex; 2]> =
        LazyLock::new(|| [MARKUP, ATTRIBUTE].map(|pattern| Regex::new(pattern).expect("the pattern is valid")));
    let [markup, attribute] = &*PATTERNS;
    let mut links = Vec::new();
    for tag in markup.find_iter(&text[place.clone()]).filter(|tag| !tag.as_str().starts_with("<!--")) {
        for parts in attribute.captures_iter(tag.as_str()) {
            let is_address = ["src", "href"].iter().any(|name| parts[1].eq_ignore_ascii_case(name));
            let Some(value) = parts.iter().flatten().last().filter(|_| is_address) else { continue };
            let start = place.start + tag.start() + value.start();
            links.extend(Link::read(value.as_str(), false).map(|link| (link, start..start + value.len())));
        }
    }
    links
}
