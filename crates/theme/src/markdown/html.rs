//! Writes the pieces of a text as HTML.

use std::collections::HashMap;

use pulldown_cmark::{Event, LinkType, Tag, TagEnd};

use super::links::{Follow, Reference, ReferenceKind, Target, is_web_address};
use super::maths::{self, Formula};
use super::pieces::{Piece, Placed};
use super::places::{anchor, block_anchor};
use super::prose::{self, FOCUS, Style, escaped};
use super::source::Source;
use super::{Dialect, Heading, Options, Rendered, Role};

/// In characters, of the name that a screen reader gives to a checkbox.
const LONGEST_TASK_NAME: usize = 80;

struct OpenLink {
    /// Where its label starts among the events.
    start: usize,
    closing: &'static str,
    /// In place of a label that only repeats the destination, or is empty.
    default_label: String,
    keeps_label: bool,
}

struct Writer<'a, 'f> {
    source: &'a Source<'a>,
    options: Options<'a>,
    follow: &'a mut Follow<'f>,
    events: Vec<Event<'static>>,
    links: Vec<OpenLink>,
    /// Where it starts among the events, and its text so far.
    open_heading: Option<(usize, String)>,
    headings: Vec<Heading>,
    repeats: HashMap<String, usize>,
}

pub fn write(pieces: Vec<Placed>, source: &Source, options: Options, follow: &mut Follow) -> Rendered {
    let formulas =
        pieces.iter().filter_map(|placed| if let Piece::Formula(own) = &placed.piece { Some(own) } else { None });
    let mut typeset = maths::typeset(&formulas.collect::<Vec<_>>()).into_iter();
    let focus = focused_piece(&pieces, source, options);
    let mut writer = Writer {
        source,
        options,
        follow,
        events: Vec::new(),
        links: Vec::new(),
        open_heading: None,
        headings: Vec::new(),
        repeats: HashMap::new(),
    };
    let mut pieces = pieces.into_iter().enumerate();
    while let Some((number, Placed { piece, place })) = pieces.next() {
        let style = Style { marked: options.marked, is_focus: focus == Some(number) };
        match piece {
            Piece::Prose(text) if writer.links.is_empty() => writer.prose(&text, style),
            Piece::Prose(text) | Piece::Verbatim(text) => writer.text(&text, prose::unlinked(&text, style)),
            Piece::Formula(formula) => writer.formula(&formula, typeset.next().flatten(), style),
            Piece::BlockId(id) if writer.has_ids() => {
                writer.markup(format!("<span id=\"{}\"></span>", block_anchor(&id)))
            }
            Piece::BlockId(_) => {}
            Piece::Inline(html) | Piece::Block(html) => writer.markup(html),
            Piece::Structure(Event::TaskListMarker(is_done)) => writer.task(is_done, place.start),
            Piece::Structure(Event::Start(tag @ (Tag::Link { .. } | Tag::Image { .. }))) => {
                // What stands for a link is written at once, so its label's formulas and focus are passed over.
                let label = pieces.by_ref().map(|(number, placed)| (focus == Some(number), placed.piece));
                writer.open_link(
                    tag,
                    label.inspect(|(_, piece)| {
                        if let Piece::Formula(_) = piece {
                            typeset.next();
                        }
                    }),
                );
            }
            Piece::Structure(event) => writer.structure(event),
        }
    }
    let mut html = String::with_capacity(source.text.len() * 3 / 2);
    pulldown_cmark::html::push_html(&mut html, writer.events.into_iter());
    // The policy forbids inline styles, and what scrolls must be within the keyboard's reach. Text holds no `<` by now.
    let html = html
        .replace("<th style=\"text-align: ", "<th class=\"align-")
        .replace("<td style=\"text-align: ", "<td class=\"align-")
        .replace("<table>", "<table tabindex=\"0\">");
    Rendered { html, headings: writer.headings }
}

/// The first text of the focused line that has a marked word, or else the first text from that line on.
fn focused_piece(pieces: &[Placed], source: &Source, options: Options) -> Option<usize> {
    let line = source.place_of_line(options.focus?);
    let texts = pieces.iter().enumerate().filter_map(|(number, Placed { piece, place })| match piece {
        Piece::Prose(text) | Piece::Verbatim(text) | Piece::Formula(Formula { latex: text, .. })
            if place.end > line.start =>
        {
            Some((number, text, place.start))
        }
        _ => None,
    });
    let is_marked = |text: &str| options.marked.is_some_and(|marked| marked.places(text).next().is_some());
    let marked = texts.clone().take_while(|(.., start)| *start < line.end).find(|(_, text, _)| is_marked(text));
    marked.or(texts.clone().next()).map(|(number, ..)| number)
}

impl Writer<'_, '_> {
    fn has_ids(&self) -> bool {
        !matches!(self.options.role, Role::Embedded { .. })
    }

    fn markup(&mut self, html: impl Into<String>) {
        self.events.push(Event::InlineHtml(html.into().into()));
    }

    fn text(&mut self, text: &str, html: String) {
        if let Some((_, heading)) = &mut self.open_heading {
            heading.push_str(text);
        }
        if !html.is_empty() {
            self.markup(html);
        }
    }

    fn prose(&mut self, text: &str, style: Style) {
        let has_tags = self.options.dialect != Dialect::Standard;
        let html = prose::linked(text, style, has_tags.then_some(&mut *self.follow));
        self.text(text, html);
    }

    fn formula(&mut self, formula: &Formula, mathml: Option<String>, style: Style) {
        let html = match mathml {
            Some(mathml) if formula.is_block => format!("<span class=\"formula\" tabindex=\"0\">{mathml}</span>"),
            Some(mathml) => mathml,
            None => format!("<code>{}</code>", escaped(&formula.latex)),
        };
        self.text(&formula.latex, [if style.is_focus { FOCUS } else { "" }, &html].concat());
    }

    fn task(&mut self, is_done: bool, place: usize) {
        let (number, line) = self.source.line_at(place);
        let name: String =
            line.split_once(']').map_or("", |(_, words)| words.trim()).chars().take(LONGEST_TASK_NAME).collect();
        let state = match self.options.role {
            Role::Tickable { first_line } => {
                format!("data-line=\"{}\" data-text=\"{}\"", first_line + number, escaped(line))
            }
            Role::Page | Role::Embedded { .. } => "disabled".into(),
        };
        let (name, checked) =
            (escaped(if name.is_empty() { "…" } else { &name }), if is_done { " checked" } else { "" });
        self.markup(format!("<input type=\"checkbox\" class=\"task\" aria-label=\"{name}\" {state}{checked}>"));
    }

    /// `rest` are the pieces that follow, each with whether it has the focus. An image or an embedded note takes its label
    /// from them.
    fn open_link(&mut self, tag: Tag, rest: impl Iterator<Item = (bool, Piece)>) {
        let is_embedded = matches!(tag, Tag::Image { .. });
        let (Tag::Link { link_type, dest_url, .. } | Tag::Image { link_type, dest_url, .. }) = tag else { return };
        let destination = if link_type == LinkType::Email { format!("mailto:{dest_url}").into() } else { dest_url };
        let kind =
            if matches!(link_type, LinkType::WikiLink { .. }) { ReferenceKind::Wikilink } else { ReferenceKind::Link };
        let reference = Reference { destination: &destination, kind, is_embedded };
        let target = if is_web_address(&destination) { None } else { (self.follow)(&reference) };
        match &target {
            Some(Target::Image(url)) if is_embedded => {
                let label = self.take_label(rest);
                self.markup(reference.image(url, &label));
            }
            Some(Target::Embedded { url, title, html }) => {
                self.take_label(rest);
                self.markup(reference.embedded_note(url, title, html));
            }
            _ => {
                let (opening, closing) = reference.tags(target.as_ref());
                self.markup(opening);
                let default_label = reference.default_label(target.as_ref());
                let keeps_label =
                    link_type != (LinkType::WikiLink { has_pothole: false }) || default_label == *destination;
                self.links.push(OpenLink { start: self.events.len(), closing, default_label, keeps_label });
            }
        }
    }

    /// Consumes the pieces up to the end of the link.
    fn take_label(&mut self, rest: impl Iterator<Item = (bool, Piece)>) -> String {
        let (mut label, mut depth) = (String::new(), 0);
        for (is_focus, piece) in rest {
            if is_focus {
                self.markup(FOCUS);
            }
            match piece {
                Piece::Structure(Event::Start(_)) => depth += 1,
                Piece::Structure(Event::End(_)) if depth == 0 => break,
                Piece::Structure(Event::End(_)) => depth -= 1,
                Piece::Prose(text) | Piece::Verbatim(text) => label.push_str(&text),
                _ => {}
            }
        }
        label
    }

    fn close_link(&mut self) {
        let Some(link) = self.links.pop() else { return };
        if !link.keeps_label || self.events.len() == link.start {
            let has_focus = |event: &Event| matches!(event, Event::InlineHtml(html) if html.contains(FOCUS));
            let is_focus = self.events.split_off(link.start).iter().any(has_focus);
            self.markup(prose::unlinked(&link.default_label, Style { marked: self.options.marked, is_focus }));
        }
        self.markup(link.closing);
    }

    fn close_heading(&mut self, level: usize) {
        let Some((start, text)) = self.open_heading.take() else { return };
        let rank = self.repeats.entry(anchor(&text)).and_modify(|rank| *rank += 1).or_insert(1);
        let id = if *rank == 1 { anchor(&text) } else { format!("{}_{rank}", anchor(&text)) };
        let opening = if self.has_ids() { format!("<h{level} id=\"{id}\">") } else { format!("<h{level}>") };
        self.events[start] = Event::InlineHtml(opening.into());
        self.headings.push(Heading { level, text, id });
        self.markup(format!("</h{level}>"));
    }

    fn footnote_id(&self, name: &str) -> String {
        match self.options.role {
            Role::Embedded { number } => format!("f{number}{}", anchor(name)),
            Role::Page | Role::Tickable { .. } => format!("f{}", anchor(name)),
        }
    }

    fn structure(&mut self, event: Event<'static>) {
        match event {
            Event::Start(Tag::Heading { .. }) => {
                self.open_heading = Some((self.events.len(), String::new()));
                self.markup("");
            }
            Event::End(TagEnd::Heading(level)) => self.close_heading(level as usize),
            Event::End(TagEnd::Link | TagEnd::Image) => self.close_link(),
            Event::FootnoteReference(name) => {
                self.events.push(Event::FootnoteReference(self.footnote_id(&name).into()))
            }
            Event::Start(Tag::FootnoteDefinition(name)) => {
                self.events.push(Event::Start(Tag::FootnoteDefinition(self.footnote_id(&name).into())));
            }
            Event::Html(html) | Event::InlineHtml(html) => self.events.push(Event::Text(html)),
            other => self.events.push(other),
        }
    }
}
