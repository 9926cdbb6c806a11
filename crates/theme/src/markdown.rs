//! Turns untrusted Markdown into HTML in which nothing runs and nothing is fetched from elsewhere.
//!
//! HTML in the text is shown as text, and every address is either a web link or one that the caller made.

use std::collections::HashMap;

use askama::filters::{Html, escape};
use percent_encoding::percent_decode_str;
use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TagEnd, TextMergeWithOffset};

/// Tags that carry no attribute and end with their paragraph at the latest.
const HARMLESS: [&str; 11] =
    ["<br>", "<br/>", "<br />", "<kbd>", "</kbd>", "<sub>", "</sub>", "<sup>", "</sup>", "<mark>", "</mark>"];

/// A link or an embed that is not a web address.
pub struct Reference<'a> {
    pub destination: &'a str,
    pub wiki: bool,
    pub embedded: bool,
}

/// An address on this server.
#[derive(Clone)]
pub enum Target {
    Page(String),
    Image(String),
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

/// The id of a heading. Its prefix keeps a note from taking the id of a part of the page.
pub fn anchor(heading: &str) -> String {
    let lower = text::fold(heading);
    let words: Vec<_> = lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    format!("h-{}", words.join("-"))
}

/// The id of the heading that a link names after its `#`.
pub fn anchor_of(destination: &str) -> Option<String> {
    let (_, heading) = destination.rsplit_once('#').filter(|(_, heading)| !heading.starts_with('^'))?;
    Some(anchor(&percent_decode_str(heading).decode_utf8_lossy()))
}

fn escaped(text: &str) -> String {
    let Ok(escaped) = escape(text, Html);
    escaped.to_string()
}

fn markup(html: impl Into<String>) -> Event<'static> {
    Event::InlineHtml(html.into().into())
}

fn is_web_address(destination: &str) -> bool {
    let scheme = destination.split_once(':').map_or("", |(scheme, _)| scheme);
    ["http", "https", "mailto", "tel"].iter().any(|allowed| scheme.eq_ignore_ascii_case(allowed))
}

/// The tags around the label of a link. An image from elsewhere becomes a link to it.
fn link_tags(reference: &Reference, target: Option<Target>) -> (String, &'static str) {
    let destination = reference.destination;
    let class = if reference.embedded { " class=\"embed\"" } else { "" };
    let fragment = anchor_of(destination).map(|anchor| format!("#{anchor}")).unwrap_or_default();
    match target {
        Some(Target::Page(url) | Target::Image(url)) => {
            (format!("<a{class} href=\"{}\">", escaped(&(url + &fragment))), "</a>")
        }
        None if is_web_address(destination) => {
            (format!("<a{class} href=\"{}\" rel=\"noreferrer\" target=\"_blank\">", escaped(destination)), "</a>")
        }
        None if destination.starts_with('#') => (format!("<a href=\"{}\">", escaped(&fragment)), "</a>"),
        None => ("<span class=\"unresolved\">".into(), "</span>"),
    }
}

/// Text in which the bare web addresses are links.
fn with_links(text: &str) -> String {
    let linked = |word: &str| {
        let start = word.find("https://").or(word.find("http://"))?;
        let mut destination = word[start..].trim_end_matches(|c: char| c.is_whitespace() || ".,;:!?\"'»>".contains(c));
        if !destination.contains('(') {
            destination = destination.trim_end_matches(')');
        }
        let (opening, closing) = link_tags(&Reference { destination, wiki: false, embedded: false }, None);
        let [before, label, after] = [&word[..start], destination, &word[start + destination.len()..]].map(escaped);
        Some(format!("{before}{opening}{label}{closing}{after}"))
    };
    text.split_inclusive(char::is_whitespace).map(|word| linked(word).unwrap_or_else(|| escaped(word))).collect()
}

/// Consumes an image's label.
fn image_tag<'a>(url: &str, wiki: bool, events: impl Iterator<Item = Event<'a>>) -> String {
    let (mut label, mut depth) = (String::new(), 0);
    for event in events {
        match event {
            Event::Start(_) => depth += 1,
            Event::End(_) if depth == 0 => break,
            Event::End(_) => depth -= 1,
            Event::Text(text) | Event::Code(text) => label.push_str(&text),
            _ => {}
        }
    }
    // Obsidian writes a size after a bar: `![[plan.png|300]]`, `![Plan|300x200](plan.png)`.
    let (name, size) = label.rsplit_once('|').unwrap_or(("", if wiki { &label } else { "" }));
    let width = size.split('x').next().and_then(|width| width.parse::<u16>().ok());
    let label = if width.is_some() { name } else { &label };
    let width = width.map(|width| format!(" width=\"{width}\"")).unwrap_or_default();
    format!("<img src=\"{}\" alt=\"{}\"{width} loading=\"lazy\">", escaped(url), escaped(label))
}

/// The first text at or after the byte `focus` gets the id `passage`.
pub fn render(
    text: &str,
    options: Options,
    mut focus: Option<usize>,
    mut follow: impl FnMut(&Reference) -> Option<Target>,
) -> Rendered {
    let mut parser = TextMergeWithOffset::new(Parser::new_ext(text, options).into_offset_iter());
    let (mut events, mut headings) = (Vec::new(), Vec::new());
    let (mut in_code, mut in_comment) = (false, false);
    // For each open link: where it starts among the events, its closing tag, and its destination.
    let mut closing_tags = Vec::new();
    // Where the heading starts among the events, and its text so far.
    let mut open_heading: Option<(usize, String)> = None;
    let mut repeats = HashMap::<String, usize>::new();
    while let Some((mut event, place)) = parser.next() {
        // A formula is shown as it is written.
        if matches!(event, Event::InlineMath(_) | Event::DisplayMath(_)) {
            event = Event::Text(text[place.clone()].into());
        }
        if let Event::Text(piece) | Event::Code(piece) = &event {
            if focus.is_some_and(|focus| focus < place.end) {
                focus = None;
                events.push(markup("<span id=\"passage\"></span>"));
            }
            if let Some((_, heading)) = &mut open_heading {
                heading.push_str(piece);
            }
        }
        let embedded = matches!(event, Event::Start(Tag::Image { .. }));
        let safe = match event {
            Event::Start(Tag::Heading { .. }) => {
                open_heading = Some((events.len(), String::new()));
                markup("")
            }
            Event::End(TagEnd::Heading(level)) => {
                let Some((start, text)) = open_heading.take() else { continue };
                let rank = repeats.entry(anchor(&text)).and_modify(|rank| *rank += 1).or_insert(1);
                let id = if *rank == 1 { anchor(&text) } else { format!("{}_{rank}", anchor(&text)) };
                events[start] = markup(format!("<{level} id=\"{id}\">"));
                headings.push(Heading { level: level as usize, text, id });
                markup(format!("</{level}>"))
            }
            Event::Start(Tag::Link { link_type, dest_url, .. } | Tag::Image { link_type, dest_url, .. }) => {
                let destination =
                    if link_type == LinkType::Email { format!("mailto:{dest_url}").into() } else { dest_url };
                let wiki = matches!(link_type, LinkType::WikiLink { .. });
                let reference = Reference { destination: &destination, wiki, embedded };
                let target = if is_web_address(&destination) { None } else { follow(&reference) };
                match target {
                    Some(Target::Image(url)) if embedded => {
                        markup(image_tag(&url, wiki, parser.by_ref().map(|(event, _)| event)))
                    }
                    target => {
                        let (opening, closing) = link_tags(&reference, target);
                        closing_tags.push((events.len(), closing, destination));
                        markup(opening)
                    }
                }
            }
            Event::End(TagEnd::Link | TagEnd::Image) => {
                let Some((start, closing, destination)) = closing_tags.pop() else { continue };
                let has_label = events.len() > start + 1;
                if !has_label {
                    events.push(Event::Text(destination));
                }
                markup(closing)
            }
            Event::Start(Tag::HtmlBlock) => {
                let block = text[place].trim();
                in_comment = block.starts_with("<!--") && block.find("-->") == Some(block.len() - "-->".len());
                markup(if in_comment { "" } else { "<pre class=\"source\">" })
            }
            Event::End(TagEnd::HtmlBlock) => markup(if std::mem::take(&mut in_comment) { "" } else { "</pre>" }),
            Event::Html(_) if in_comment => continue,
            Event::InlineHtml(html) if html.starts_with("<!--") => continue,
            Event::InlineHtml(html) if HARMLESS.contains(&&*html) => Event::InlineHtml(html),
            Event::Html(html) | Event::InlineHtml(html) => Event::Text(html),
            Event::Start(Tag::CodeBlock(_)) | Event::End(TagEnd::CodeBlock) => {
                in_code = !in_code;
                markup(if in_code { "<pre><code>" } else { "</code></pre>" })
            }
            Event::Text(text) if !in_code && closing_tags.is_empty() && text.contains("://") => {
                markup(with_links(&text))
            }
            Event::FootnoteReference(name) => Event::FootnoteReference(format!("f{}", anchor(&name)).into()),
            Event::Start(Tag::FootnoteDefinition(name)) => {
                Event::Start(Tag::FootnoteDefinition(format!("f{}", anchor(&name)).into()))
            }
            Event::TaskListMarker(true) => markup("<span class=\"task done\" role=\"img\" aria-label=\"☑\"></span>"),
            Event::TaskListMarker(false) => markup("<span class=\"task\" role=\"img\" aria-label=\"☐\"></span>"),
            other => other,
        };
        events.push(safe);
    }
    let mut html = String::with_capacity(text.len() * 3 / 2);
    pulldown_cmark::html::push_html(&mut html, events.into_iter());
    // The policy forbids inline styles, and what scrolls must be within the keyboard's reach. Text holds no `<` by now.
    let html = html
        .replace("<th style=\"text-align: ", "<th class=\"align-")
        .replace("<td style=\"text-align: ", "<td class=\"align-")
        .replace("<table>", "<table tabindex=\"0\">")
        .replace("<pre>", "<pre tabindex=\"0\">");
    Rendered { html, headings }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn html(text: &str) -> String {
        let follow = |reference: &Reference| match reference.destination.split('#').next() {
            Some("plan") => Some(Target::Page("/read/plan.md".into())),
            Some("a.png") => Some(Target::Image("/image/a.png".into())),
            _ => None,
        };
        render(text, text::markdown::display_options(text), None, follow).html
    }

    #[test]
    fn links_lead_to_headings_and_images_keep_their_width() {
        assert!(html("[[plan#Été 2027|see]]").contains("<a href=\"/read/plan.md#h-ete-2027\">see</a>"));
        assert!(html("![[a.png|300]]").contains("<img src=\"/image/a.png\" alt=\"\" width=\"300\""));
        assert!(!html("![3](a.png)").contains("width"));
        assert!(html("(see https://example.org/a_b_c?d=1&e).").contains(">https://example.org/a_b_c?d=1&#38;e</a>)."));
        assert!(!html("`https://example.org`\n\n    https://example.org").contains("<a"));
        assert!(html("# A\n# A").contains("<h1 id=\"h-a_2\">"));
        assert!(html("![](https://example.org/x.png)").contains(">https://example.org/x.png</a>"));
    }

    #[test]
    fn no_mixture_of_markup_yields_a_script_or_a_foreign_image() {
        let pieces = [
            "<script>",
            "<img src=x onerror=y>",
            "<!--",
            "-->",
            "[",
            "]",
            "](",
            ")",
            "![",
            "[[",
            "]]",
            "|",
            "\n",
            "\n\n",
            "\"",
            "javascript:x",
            "https://x/\"onclick=\"y",
            "//x",
            "a.png",
            "plan",
            "# ",
            "```",
            "[^",
            "]: ",
            "<",
            ">",
            "|:-:|",
            " ",
        ];
        let mut random = fastrand::Rng::with_seed(6);
        for _ in 0..20_000 {
            let text: String = (0..random.usize(..12)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            for tag in html(&text).split('<').skip(1).filter_map(|rest| rest.split('>').next()) {
                let names: String = tag.split('"').step_by(2).collect();
                assert!(!["script", " on", "style"].iter().any(|bad| names.contains(bad)), "{text:?}: {tag}");
                let after = |name| tag.split_once(name).map(|(_, value)| value);
                assert!(after(" src=\"").is_none_or(|url| url.starts_with("/image/")), "{text:?}: {tag}");
                let allowed = |url: &str| {
                    ["#", "\"", "/read/", "/image/", "https:", "mailto:"].iter().any(|start| url.starts_with(start))
                };
                assert!(after(" href=\"").is_none_or(allowed), "{text:?}: {tag}");
            }
        }
    }
}
