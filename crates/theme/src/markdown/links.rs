//! Links, images and embedded notes.

use super::places::anchor_of;
use super::prose::escaped;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ReferenceKind {
    Link,
    Wikilink,
    Tag,
}

/// What is not a web address.
pub struct Reference<'a> {
    pub destination: &'a str,
    pub kind: ReferenceKind,
    pub is_embedded: bool,
}

/// Each has an address on this server, without its `#`.
#[derive(Clone)]
pub enum Target {
    Page(String),
    Image(String),
    /// A block of Logseq's, which a link is named after.
    Block {
        url: String,
        words: String,
    },
    /// What to show in place of the reference.
    Embedded {
        url: String,
        title: String,
        html: String,
    },
}

pub type Follow<'a> = dyn FnMut(&Reference) -> Option<Target> + 'a;

pub fn is_web_address(destination: &str) -> bool {
    let scheme = destination.split_once(':').map_or("", |(scheme, _)| scheme);
    ["http", "https", "mailto", "tel"].iter().any(|allowed| scheme.eq_ignore_ascii_case(allowed))
}

pub fn web_link(address: &str, class: &str) -> String {
    format!("<a{class} href=\"{}\" rel=\"noreferrer\" target=\"_blank\">", escaped(address))
}

impl Reference<'_> {
    fn href(&self, url: &str) -> String {
        let fragment = anchor_of(self.destination).filter(|_| self.kind != ReferenceKind::Tag);
        escaped(&fragment.map_or(url.to_owned(), |anchor| format!("{url}#{anchor}")))
    }

    /// The tags around its label. An image from elsewhere becomes a link to it.
    pub fn tags(&self, target: Option<&Target>) -> (String, &'static str) {
        let class = if self.is_embedded { " class=\"embed\"" } else { "" };
        match target {
            Some(Target::Page(url) | Target::Image(url) | Target::Block { url, .. } | Target::Embedded { url, .. }) => {
                (format!("<a{class} href=\"{}\">", self.href(url)), "</a>")
            }
            None if is_web_address(self.destination) => (web_link(self.destination, class), "</a>"),
            None if self.destination.starts_with('#') => (format!("<a href=\"{}\">", self.href("")), "</a>"),
            None => ("<span class=\"unresolved\">".into(), "</span>"),
        }
    }

    pub fn embedded_note(&self, url: &str, title: &str, html: &str) -> String {
        let source = format!("<a class=\"embedded-source\" href=\"{}\">{}</a>", self.href(url), escaped(title));
        format!("<div class=\"embedded\">{source}{html}</div>")
    }

    pub fn image(&self, url: &str, label: &str) -> String {
        // Obsidian writes a size after a bar: `![[plan.png|300]]`, `![Plan|300x200](plan.png)`.
        let (name, size) =
            label.rsplit_once('|').unwrap_or(("", if self.kind == ReferenceKind::Wikilink { label } else { "" }));
        let width = size.split('x').next().and_then(|width| width.parse::<u16>().ok());
        let label = if width.is_some() { name } else { label };
        let width = width.map(|width| format!(" width=\"{width}\"")).unwrap_or_default();
        format!("<img src=\"{}\" alt=\"{}\"{width} loading=\"lazy\">", escaped(url), escaped(label))
    }

    /// For a link that was given no label: `Note › Heading`.
    pub fn default_label(&self, target: Option<&Target>) -> String {
        match target {
            Some(Target::Block { words, .. }) => words.clone(),
            _ if self.kind == ReferenceKind::Link => self.destination.into(),
            _ => {
                let names = self.destination.split('#').map(|name| name.trim_start_matches('^'));
                names.filter(|name| !name.is_empty()).collect::<Vec<_>>().join(" › ")
            }
        }
    }
}
