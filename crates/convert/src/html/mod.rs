//! Web pages, without their scripts, styles and menus.

mod forms;
mod fragments;
mod menus;
mod styles;

use encoding_rs::{Encoding, UTF_8};
use htmd::HtmlToMarkdown;
use htmd::node::Node;
use text::decode;

pub use self::fragments::{fragment, fuller};
use self::menus::Menus;
use self::styles::StyleSheet;
use super::block::{self, Block, Row};
use super::document::{Document, ensure_text};
use super::look::{self, Look};
use super::math;

const UNREAD_TAGS: &str = "head title script style noscript template datalist iframe canvas svg dialog \
    annotation annotation-xml rp rt";
const BLOCK_TAGS: &str = "p div section article main header footer aside figure figcaption dl dt dd address \
    details summary fieldset legend form center caption hr li tr td th textarea";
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
    parse_with(source, Menus::LeftOut)
}

fn parse_with(source: &str, menus: Menus) -> anyhow::Result<Page> {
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
    Ok(Page { title, date, blocks: Flow::new(&StyleSheet::new(source), menus, Look::default(), 0).read(&root) })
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

struct Flow<'a> {
    sheet: &'a StyleSheet,
    menus: Menus,
    look: Look,
    blocks: Vec<Block>,
    text: String,
    /// Descriptions of pictures, held back so that they do not cut a sentence.
    pictures: Vec<Block>,
    /// How many lists are open.
    depth: usize,
}

impl<'a> Flow<'a> {
    fn new(sheet: &'a StyleSheet, menus: Menus, look: Look, depth: usize) -> Self {
        Self { sheet, menus, look, blocks: Vec::new(), text: String::new(), pictures: Vec::new(), depth }
    }

    fn read(mut self, parent: &Node) -> Vec<Block> {
        self.read_children(parent);
        self.end_paragraph();
        self.blocks
    }

    /// What an element holds, apart from the text around it.
    fn blocks_of(&self, node: &Node, depth: usize) -> Vec<Block> {
        let look = self.sheet.apply(node, node.tag_name().unwrap_or_default(), self.look);
        Self::new(self.sheet, self.menus, look, depth).read(node)
    }

    fn read_children(&mut self, parent: &Node) {
        for node in parent.children().iter() {
            if let Some(tag) = node.tag_name() {
                if !lists(UNREAD_TAGS, tag) && !self.menus.hides(&node, tag) {
                    self.read_element(&node, tag);
                }
            } else if let Some(text) = node.text() {
                self.look.write(&text.replace(['\r', '\n'], " "), &mut self.text);
            }
        }
    }

    fn read_element(&mut self, node: &Node, tag: &str) {
        let outer_look = self.look;
        self.look = self.sheet.apply(node, tag, outer_look);
        match tag {
            "input" => self.text.extend(forms::input(node).map(|shown| format!(" {shown} "))),
            "select" => self.text.extend([" ", &self.look.written(&forms::chosen(node).join(", ")), " "]),
            "math" => self.look.write(&formula(node), &mut self.text),
            "blockquote" => self.add([Block::Quote(self.blocks_of(node, 0))]),
            "br" => self.text.push('\n'),
            "img" => {
                let description = node.attr("alt").filter(|text| text.trim().contains(' '));
                self.pictures.extend(description.map(|text| Block::Paragraph(text.to_string())));
            }
            "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => {
                let level = usize::from(tag.as_bytes()[1] - b'0');
                self.add([Block::Heading(level, block::flatten(&self.blocks_of(node, 0)))]);
            }
            "pre" => {
                let text = styled_text(node, self.sheet, self.look);
                self.add([Block::Code(text.split_inclusive('\n').map(look::spell_out).collect())]);
            }
            "table" => self.add(table(self, node)),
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
        self.look = outer_look;
    }

    fn read_list(&mut self, list: &Node, ordered: bool) {
        let mut next = number(list, "start").unwrap_or(1);
        for child in list.children().iter() {
            match child.tag_name() {
                Some("li") if !self.menus.hides(&child, "li") => {
                    let value = number(&child, "value").unwrap_or(next);
                    next = value.saturating_add(1);
                    let mut content = self.blocks_of(&child, self.depth + 1);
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

fn table(flow: &Flow, node: &Node) -> Vec<Block> {
    let mut captions = Vec::new();
    let mut rows: Vec<Row> = Vec::new();
    // For each column, the first row that no cell from above reaches into.
    let mut free_from: Vec<usize> = Vec::new();
    for section in node.children().iter() {
        if section.tag_name() == Some("caption") {
            captions.extend(flow.blocks_of(&section, 0));
            continue;
        }
        let section_look = flow.sheet.apply(&section, "tbody", flow.look);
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
                let look = flow.sheet.apply(&cell, "td", flow.sheet.apply(&row, "tr", section_look));
                cells.push((column, Flow::new(flow.sheet, flow.menus, look, 0).read(&cell)));
                column += width;
            }
            rows.push(cells);
        }
    }
    captions.extend(block::table(rows));
    captions
}

fn formula(node: &Node) -> String {
    let children = node.children();
    let parts = children.iter().filter_map(|child| match child.tag_name() {
        Some(_) => Some(formula(&child)),
        None => child.text().map(|text| text.trim().to_owned()).filter(|text| !text.is_empty()),
    });
    math::mathml(node.tag_name().unwrap_or_default(), parts.collect())
}

fn number(node: &Node, attribute: &str) -> Option<usize> {
    node.attr(attribute)?.trim().parse().ok()
}

/// Of an element that holds nothing but text.
fn raw_text(parent: &Node) -> String {
    styled_text(parent, &StyleSheet::default(), Look::default())
}

/// With its spaces and lines as they are.
fn styled_text(parent: &Node, sheet: &StyleSheet, look: Look) -> String {
    let children = parent.children();
    let pieces = children.iter().map(|node| match node.tag_name() {
        Some("br") => "\n".into(),
        Some(tag) if lists(UNREAD_TAGS, tag) => String::new(),
        Some(tag) => {
            let text = styled_text(&node, sheet, sheet.apply(&node, tag, look));
            // Highlighters give each line of code an element of its own.
            if lists(BLOCK_TAGS, tag) { text.trim_end_matches('\n').to_owned() + "\n" } else { text }
        }
        None => node.text().map(|text| look.written(&text)).unwrap_or_default(),
    });
    pieces.collect()
}
