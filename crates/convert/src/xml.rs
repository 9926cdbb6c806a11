//! A small tree over one XML part. Names are matched without their prefix, which producers choose freely.

use std::borrow::Cow;

use anyhow::{Context, ensure};
use quick_xml::escape::resolve_predefined_entity;
use quick_xml::events::attributes::Attribute;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

const MAX_DEPTH: usize = 1000;

pub struct Element<'a> {
    tag: BytesStart<'a>,
    pub nodes: Box<[Node<'a>]>,
}

pub enum Node<'a> {
    Element(Element<'a>),
    Text(Cow<'a, str>),
}

/// The root element of `source`, which has no children when `source` is empty.
pub fn parse(source: &str) -> anyhow::Result<Element<'_>> {
    let mut reader = Reader::from_str(source);
    let mut open: Vec<(BytesStart, usize)> = Vec::new();
    let mut nodes = Vec::new();
    loop {
        let node = match reader.read_event()? {
            Event::Start(tag) => {
                ensure!(open.len() < MAX_DEPTH, "its XML nests more than {MAX_DEPTH} levels deep");
                open.push((tag, nodes.len()));
                continue;
            }
            Event::End(_) => {
                let (tag, first) = open.pop().context("its XML closes a tag that is not open")?;
                Node::Element(Element { tag, nodes: nodes.drain(first..).collect() })
            }
            Event::Empty(tag) => Node::Element(Element { tag, nodes: Box::default() }),
            Event::Text(text) => Node::Text(text.into_inner()),
            Event::CData(text) => Node::Text(text.into_inner()),
            Event::GeneralRef(name) => Node::Text(match name.resolve_char_ref() {
                Ok(Some(character)) => character.to_string().into(),
                _ => resolve_predefined_entity(&name).unwrap_or(" ").into(),
            }),
            Event::Eof => {
                ensure!(source.is_empty(), "its XML ends too early");
                return Ok(Element::default());
            }
            _ => continue,
        };
        match node {
            Node::Element(root) if open.is_empty() => return Ok(root),
            node => nodes.push(node),
        }
    }
}

impl Default for Element<'_> {
    fn default() -> Self {
        Self { tag: BytesStart::new(""), nodes: Box::default() }
    }
}

impl<'a> Element<'a> {
    pub fn name(&self) -> &str {
        self.tag.local_name().into_inner()
    }

    pub fn attribute(&self, name: &str) -> Option<Cow<'_, str>> {
        self.find_attribute(|attribute| attribute.key.local_name().into_inner() == name)
    }

    /// The `r:id` attribute, which may stand beside a plain `id`.
    pub fn relationship(&self) -> Option<Cow<'_, str>> {
        self.find_attribute(|attribute| attribute.key.into_inner().ends_with(":id"))
    }

    fn find_attribute(&self, wanted: impl FnMut(&Attribute) -> bool) -> Option<Cow<'_, str>> {
        self.tag.attributes().with_checks(false).flatten().find(wanted)?.normalized_value(XmlVersion::Explicit1_0).ok()
    }

    pub fn number(&self, attribute: &str) -> Option<usize> {
        self.attribute(attribute)?.parse().ok()
    }

    /// Whether a switch such as `<w:strike/>` or `<w:checked w:val="0"/>` is on.
    pub fn is_on(&self) -> bool {
        !matches!(self.attribute("val").as_deref(), Some("0" | "false" | "off"))
    }

    pub fn elements(&self) -> impl Iterator<Item = &Element<'a>> {
        self.nodes.iter().filter_map(|node| match node {
            Node::Element(element) => Some(element),
            Node::Text(_) => None,
        })
    }

    pub fn children(&self, name: &str) -> impl Iterator<Item = &Element<'a>> {
        self.elements().filter(move |element| element.name() == name)
    }

    /// The element reached by going down through the first child of each name.
    pub fn at(&self, path: &[&str]) -> Option<&Element<'a>> {
        path.iter().try_fold(self, |element, name| element.elements().find(|child| child.name() == *name))
    }

    /// The outermost descendants of this name, in order.
    pub fn find_all(&self, name: &str) -> Vec<&Element<'a>> {
        self.elements()
            .flat_map(|child| if child.name() == name { vec![child] } else { child.find_all(name) })
            .collect()
    }

    /// The text directly inside this element.
    pub fn text(&self) -> String {
        let pieces = self.nodes.iter().filter_map(|node| match node {
            Node::Text(text) => Some(text.as_ref()),
            Node::Element(_) => None,
        });
        pieces.collect()
    }
}
