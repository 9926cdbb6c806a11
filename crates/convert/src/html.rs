//! Web pages, without their scripts, styles and menus.

use encoding_rs::{Encoding, UTF_8};
use htmd::HtmlToMarkdown;
use htmd::node::Node;
use text::decode;

use super::block::{self, Block, Row};
use super::document::{Document, ensure_text};

const UNREAD_TAGS: &str = "head title script style noscript template nav select datalist iframe canvas svg dialog \
    annotation annotation-xml rp rt";
const BLOCK_TAGS: &str = "p div section article main header footer aside blockquote figure figcaption dl dt dd address \
    details summary fieldset legend form center caption hr li tr td th textarea";
const MENU_ROLES: &str = "navigation menu menubar search toolbar";
/// Words in a tag, class or id that mark a menu, provided that the element is mostly links.
const MENU_WORDS: &str = "nav navbar navbox navigation menu breadcrumb breadcrumbs sidebar aside header footer toolbar \
    dropdown pagination share social skip jump editsection headerlink";
/// The names under which a `<meta>` says when a page was made.
const DATE_NAMES: &str = "date created dc.date dc.date.created dc.date.issued dcterms.created dcterms.date dcterms.issued \
    article:published_time datepublished datecreated";
/// Where browsers stop believing `colspan`.
const MAX_SPAN: usize = 1000;
/// How far into a file its first tag, and its `<meta charset>`, are looked for.
const FIRST_TAG_BYTES: usize = 512;
const CHARSET_BYTES: usize = 4096;

pub struct Page {
    pub title: String,
    pub date: String,
    pub blocks: Vec<Block>,
}

pub fn read(bytes: Vec<u8>, document: &mut Document) -> anyhow::Result<()> {
    let source = declared_encoding(&bytes).map_or_else(|| decode(&bytes), |encoding| encoding.decode(&bytes).0);
    ensure_text(&source)?;
    let page = parse(&source)?;
    document.offer_title(&page.title);
    document.offer_date(&page.date);
    document.extend(page.blocks);
    Ok(())
}

pub fn is_markup(bytes: &[u8]) -> bool {
    decode(&bytes[..bytes.len().min(FIRST_TAG_BYTES)]).trim_start().starts_with('<')
}

pub fn parse(source: &str) -> anyhow::Result<Page> {
    let tree = HtmlToMarkdown::new().html_to_tree(&close_empty_tags(source))?;
    let root = tree.root();
    let is_title = |node: &Node| {
        node.tag_name() == Some("title") && node.parent().is_some_and(|parent| parent.tag_name() != Some("svg"))
    };
    let title = root.find(is_title).map(|title| raw_text(&title)).unwrap_or_default();
    let is_date = |node: &Node| {
        let names_date = |key| node.attr(key).is_some_and(|name| lists(DATE_NAMES, &name.to_ascii_lowercase()));
        node.tag_name() == Some("meta") && ["name", "property", "itemprop"].into_iter().any(names_date)
    };
    let date = root.find(is_date).and_then(|meta| Some(meta.attr("content")?.to_string())).unwrap_or_default();
    Ok(Page { title, date, blocks: blocks(&root, 0) })
}

/// What `<meta charset>` says. It is believed only for bytes that are not UTF-8, since editors re-save without updating it.
fn declared_encoding(bytes: &[u8]) -> Option<&'static Encoding> {
    if str::from_utf8(bytes).is_ok() {
        return None;
    }
    let head = String::from_utf8_lossy(&bytes[..bytes.len().min(CHARSET_BYTES)]).to_ascii_lowercase();
    let label = head.split_once("charset=")?.1.trim_start_matches(['"', '\'']);
    let label = label.split(['"', '\'', ';', ' ', '>', '/']).next()?;
    Encoding::for_label(label.as_bytes()).filter(|encoding| encoding.output_encoding() != UTF_8)
}

/// XHTML may write `<title/>` or `<script/>`, which an HTML parser leaves open until the end of the page.
fn close_empty_tags(source: &str) -> String {
    let mut closed = String::with_capacity(source.len());
    for piece in source.split_inclusive('>') {
        closed.push_str(piece);
        if let Some((_, tag)) = piece.strip_suffix("/>").and_then(|piece| piece.rsplit_once('<'))
            && let Some(name) = tag.split_whitespace().next()
            && lists("title script style textarea iframe a", name)
        {
            // In `<a href=/docs/>` the slash ends the address.
            if tag == name || tag.ends_with(['"', '\'', ' ']) {
                closed.extend(["</", name, ">"]);
            }
        }
    }
    closed
}

fn lists(words: &str, word: &str) -> bool {
    words.split(' ').any(|listed| listed == word)
}

fn blocks(parent: &Node, depth: usize) -> Vec<Block> {
    let mut flow = Flow { blocks: Vec::new(), text: String::new(), pictures: Vec::new(), depth };
    flow.read_children(parent);
    flow.end_paragraph();
    flow.blocks
}

struct Flow {
    blocks: Vec<Block>,
    text: String,
    /// Descriptions of pictures, held back so that they do not cut a sentence.
    pictures: Vec<Block>,
    /// How many lists are open.
    depth: usize,
}

impl Flow {
    fn read_children(&mut self, parent: &Node) {
        for node in parent.children().iter() {
            if let Some(tag) = node.tag_name() {
                if !lists(UNREAD_TAGS, tag) && !is_menu(&node, tag) {
                    self.read_element(&node, tag);
                }
            } else if let Some(text) = node.text() {
                self.text.push_str(&text.replace(['\r', '\n'], " "));
            }
        }
    }

    fn read_element(&mut self, node: &Node, tag: &str) {
        match tag {
            "br" => self.text.push('\n'),
            "img" => {
                let description = node.attr("alt").filter(|text| text.trim().contains(' '));
                self.pictures.extend(description.map(|text| Block::Paragraph(text.to_string())));
            }
            "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => {
                let level = usize::from(tag.as_bytes()[1] - b'0');
                self.add([Block::Heading(level, block::flatten(&blocks(node, 0)))]);
            }
            "pre" => self.add([Block::Code(raw_text(node))]),
            "table" => self.add(table(node)),
            "ul" | "ol" | "menu" => self.read_list(node, tag == "ol"),
            "button" | "label" => {
                self.text.push(' ');
                self.read_children(node);
                self.text.push(' ');
            }
            _ if lists(BLOCK_TAGS, tag) => {
                self.end_paragraph();
                self.read_children(node);
                self.end_paragraph();
            }
            _ => self.read_children(node),
        }
    }

    fn read_list(&mut self, list: &Node, ordered: bool) {
        let mut next = number(list, "start").unwrap_or(1);
        for child in list.children().iter() {
            match child.tag_name() {
                Some("li") if !is_menu(&child, "li") => {
                    let value = number(&child, "value").unwrap_or(next);
                    next = value.saturating_add(1);
                    let mut content = blocks(&child, self.depth + 1);
                    block::mark_item(
                        &mut content,
                        self.depth,
                        if ordered { format!("{value}.") } else { String::new() },
                    );
                    self.add(content);
                }
                Some(tag) if tag == "li" || lists(UNREAD_TAGS, tag) => {}
                Some(tag) => {
                    self.depth += 1;
                    self.read_element(&child, tag);
                    self.depth -= 1;
                }
                None => self.text.extend(child.text().as_deref()),
            }
        }
        self.end_paragraph();
    }

    fn add(&mut self, blocks: impl IntoIterator<Item = Block>) {
        self.end_paragraph();
        self.blocks.extend(blocks);
    }

    fn end_paragraph(&mut self) {
        let text = std::mem::take(&mut self.text);
        if !text.trim().is_empty() {
            self.blocks.push(Block::Paragraph(text));
        }
        self.blocks.append(&mut self.pictures);
    }
}

fn table(node: &Node) -> Vec<Block> {
    let mut captions = Vec::new();
    let mut rows: Vec<Row> = Vec::new();
    // For each column, the first row that no cell from above reaches into.
    let mut free_from: Vec<usize> = Vec::new();
    for section in node.children().iter() {
        if section.tag_name() == Some("caption") {
            captions.extend(blocks(&section, 0));
            continue;
        }
        for row in section.children().iter().filter(|row| row.tag_name() == Some("tr")) {
            let (mut cells, mut column) = (Vec::new(), 0);
            for cell in row.children().iter().filter(|cell| matches!(cell.tag_name(), Some("td" | "th"))) {
                while free_from.get(column).is_some_and(|first| *first > rows.len()) {
                    column += 1;
                }
                let [width, height] =
                    ["colspan", "rowspan"].map(|span| number(&cell, span).unwrap_or(1).clamp(1, MAX_SPAN));
                free_from.resize(free_from.len().max(column + width), 0);
                free_from[column..column + width].fill(rows.len() + height);
                cells.push((column, blocks(&cell, 0)));
                column += width;
            }
            rows.push(cells);
        }
    }
    captions.extend(block::table(rows));
    captions
}

fn number(node: &Node, attribute: &str) -> Option<usize> {
    node.attr(attribute)?.trim().parse().ok()
}

fn raw_text(parent: &Node) -> String {
    let children = parent.children();
    let pieces = children.iter().map(|node| match node.tag_name() {
        Some("br") => "\n".into(),
        Some(tag) if lists(UNREAD_TAGS, tag) => String::new(),
        // Highlighters give each line of code an element of its own.
        Some(tag) if lists(BLOCK_TAGS, tag) => raw_text(&node).trim_end_matches('\n').to_owned() + "\n",
        Some(_) => raw_text(&node),
        None => node.text().map(|text| text.to_string()).unwrap_or_default(),
    });
    pieces.collect()
}

fn is_menu(node: &Node, tag: &str) -> bool {
    if node.attr("role").is_some_and(|role| lists(MENU_ROLES, &role)) {
        return true;
    }
    let names = [node.attr("class"), node.attr("id")];
    let mut words = names.iter().flatten().flat_map(|name| name.split([' ', '-', '_'])).chain([tag]);
    let is_content = |node: &Node| matches!(node.tag_name(), Some("h1" | "main" | "article" | "body"));
    let is_heading = |node: &Node| matches!(node.tag_name(), Some("h1" | "h2" | "h3" | "h4" | "h5" | "h6"));
    if !words.any(|word| lists(MENU_WORDS, word))
        || is_content(node)
        || is_heading(node)
        || node.find(is_content).is_some()
    {
        return false;
    }
    let (linked, all) = link_share(node, tag == "a");
    // A heading that links to itself is still the heading.
    let is_whole_heading =
        || node.parent().is_some_and(|parent| is_heading(&parent) && link_share(&parent, false).1 == all);
    linked * 2 >= all && !(all > 0 && is_whole_heading())
}

/// How many letters and digits are inside links, and how many in all.
fn link_share(parent: &Node, in_link: bool) -> (usize, usize) {
    let children = parent.children();
    let shares = children.iter().map(|node| match node.tag_name() {
        Some(tag) if lists(UNREAD_TAGS, tag) => (0, 0),
        Some(tag) => link_share(&node, in_link || matches!(tag, "a" | "button" | "label")),
        None => {
            let letters = node.text().map_or(0, |text| text.chars().filter(|c| c.is_alphanumeric()).count());
            (if in_link { letters } else { 0 }, letters)
        }
    });
    shares.fold((0, 0), |sum, share| (sum.0 + share.0, sum.1 + share.1))
}
