//! Where a note's links lead, and what its embeds show.

use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;
use foundation::paths::DocPath;
use index::Entry;
use index::documents::{Documents, Filter};
use index::format::{Format, is_logseq_page};
use search::{Mode, Request};
use text::markdown::{Link, without_blobs};
use theme::markdown::{
    self, Dialect, Options, Reference, ReferenceKind, Rendered, Role, Target, anchor_of, block_reference,
};

use super::body;
use crate::web::links;
use crate::web::visit::Visit;

/// For one page. Past any of these, an embed is only a link.
const DEEPEST_EMBED: usize = 3;
const MOST_EMBEDS: usize = 100;
const MOST_EMBEDDED_BYTES: usize = 200_000;
/// In bytes, of the documents that are read to show parts of them.
const MOST_READ: usize = 64 << 20;
/// Of Logseq's blocks: how many are looked for, and the bytes that name one.
const MOST_BLOCKS: usize = 200;
const LONGEST_BLOCK_NAME: usize = 200;

pub fn dialect_of(path: &DocPath, text: &str) -> Dialect {
    match Format::of(path) {
        Some(Format::Markdown) if is_logseq_page(path, text) => Dialect::Logseq,
        Some(Format::Markdown) => Dialect::Note,
        _ => Dialect::Standard,
    }
}

struct Note {
    text: String,
    dialect: Dialect,
    body_start: usize,
}

pub struct Linker<'a> {
    visit: &'a Visit,
    documents: &'a Documents<'a>,
    /// A link to a place in this document stays on the page. `None` when the page shows only a part.
    whole_page: Option<&'a DocPath>,
    targets: HashMap<(DocPath, Link), Option<Arc<Entry>>>,
    blocks: HashMap<String, Option<Arc<Entry>>>,
    texts: HashMap<DocPath, Option<Rc<Note>>>,
    /// What is being embedded, outermost first, each with its heading or block.
    open: Vec<(DocPath, Option<String>)>,
    /// The documents that were embedded, with repeats.
    pub embedded: Vec<DocPath>,
    embedded_bytes: usize,
    read_bytes: usize,
}

impl<'a> Linker<'a> {
    pub fn new(visit: &'a Visit, documents: &'a Documents<'a>, whole_page: Option<&'a DocPath>) -> Self {
        Self {
            visit,
            documents,
            whole_page,
            targets: HashMap::default(),
            blocks: HashMap::default(),
            texts: HashMap::default(),
            open: Vec::new(),
            embedded: Vec::new(),
            embedded_bytes: 0,
            read_bytes: 0,
        }
    }

    pub fn render(&mut self, source: &DocPath, text: &str, options: Options) -> Rendered {
        markdown::render(text, options, |reference| self.follow(source, reference))
    }

    fn follow(&mut self, source: &DocPath, reference: &Reference) -> Option<Target> {
        let (destination, place) = (reference.destination, anchor_of(reference.destination));
        if reference.kind == ReferenceKind::Tag {
            return Some(Target::Page(links::tag(destination)));
        }
        let entry = if let Some(id) = block_reference(destination) {
            self.holding_block(id)?
        } else if destination.starts_with('#') {
            if !reference.is_embedded && self.open.is_empty() && self.whole_page == Some(source) {
                return None;
            }
            self.documents.view.at(source)?.clone()
        } else {
            let link = Link::read(destination, reference.kind == ReferenceKind::Wikilink)?;
            if Format::of(&DocPath::default().child(&link.target)) == Some(Format::Image) {
                return self.documents.follow_image(source, &link).map(|path| Target::Image(links::image(&path)));
            }
            let known = self.targets.entry((source.clone(), link));
            known.or_insert_with_key(|(_, link)| self.documents.follow(source, link).ok()?.cloned()).clone()?
        };
        let url = links::with_query(&links::reader(&entry.path), &[("at", place.as_deref().unwrap_or_default())]);
        if reference.is_embedded
            && let Some(html) = self.embed(&entry, place.clone())
        {
            return Some(Target::Embedded { url, title: entry.title.to_string(), html });
        }
        let words = block_reference(destination).and(place).and_then(|place| self.words_of_block(&entry, &place));
        Some(match words {
            Some(words) => Target::Block { url, words },
            None => Target::Page(url),
        })
    }

    fn note_of(&mut self, entry: &Entry) -> Option<Rc<Note>> {
        let read = || {
            let is_a_note = Format::of(&entry.path) == Some(Format::Markdown);
            let content = (is_a_note && self.read_bytes < MOST_READ).then(|| self.documents.content(entry).ok())??;
            self.read_bytes += content.text.len();
            let text = without_blobs(&content.text).into_owned();
            let dialect = dialect_of(&entry.path, &text);
            Some(Rc::new(Note { body_start: body::start(&text, &entry.title, dialect), text, dialect }))
        };
        self.texts.entry(entry.path.clone()).or_insert_with(read).clone()
    }

    /// What stands at `place`. Looking for it counts as reading the text again.
    fn excerpt(&mut self, text: &str, place: &str) -> Option<String> {
        self.read_bytes += text.len();
        (self.read_bytes < MOST_READ).then(|| markdown::excerpt_at(text, place))?
    }

    fn embed(&mut self, entry: &Entry, place: Option<String>) -> Option<String> {
        let embed = (entry.path.clone(), place);
        if self.open.len() == DEEPEST_EMBED || self.open.contains(&embed) || self.embedded.len() == MOST_EMBEDS {
            return None;
        }
        let note = self.note_of(entry)?;
        let excerpt = match &embed.1 {
            Some(place) => Some(self.excerpt(&note.text, place)?),
            None => None,
        };
        let text = excerpt.as_deref().unwrap_or(&note.text[note.body_start..]);
        self.embedded_bytes = Some(self.embedded_bytes + text.len()).filter(|bytes| *bytes <= MOST_EMBEDDED_BYTES)?;
        self.embedded.push(entry.path.clone());
        self.open.push(embed);
        let options = Options {
            dialect: note.dialect,
            role: Role::Embedded { number: self.embedded.len() },
            ..Options::default()
        };
        let html = self.render(&entry.path, text, options).html;
        self.open.pop();
        Some(html)
    }

    /// The note with the line `id:: ID`.
    fn holding_block(&mut self, id: &str) -> Option<Arc<Entry>> {
        if !self.blocks.contains_key(id) && self.blocks.len() < MOST_BLOCKS {
            let request = Request {
                limit: Some(1),
                mode: Mode::Keyword,
                is_tentative: true,
                ..Request::new(&format!("\"id {id}\""), Filter::default())
            };
            let hits = search::search(&self.visit.library().index, &self.visit.access, &request).ok()?.hits;
            let entry = hits.first().and_then(|hit| self.documents.view.at(&hit.path));
            self.blocks.insert(id.into(), entry.cloned());
        }
        self.blocks.get(id)?.clone()
    }

    fn words_of_block(&mut self, entry: &Entry, place: &str) -> Option<String> {
        let note = self.note_of(entry)?;
        let block = self.excerpt(&note.text, place)?;
        let words = markdown::words_of(block.lines().next()?, Dialect::Logseq);
        Some(words[..words.floor_char_boundary(LONGEST_BLOCK_NAME)].to_owned()).filter(|words| !words.is_empty())
    }
}
