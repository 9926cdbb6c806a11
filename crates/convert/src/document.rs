//! What a reader fills in: title, date, blocks and problems.

use jiff::civil::Date;
use text::{clean, decode, is_binary};

use super::block::Block;
use super::created::own_day;
use super::grid::Grid;
use super::markdown::{self, one_line};
use super::ocr::Scan;
use super::protocol::{Converted, Limits, MIB};
use super::title::is_chosen;

/// Why a sound file gives no text. A reader returns it as its error, and the file stays findable by name.
#[derive(Debug, thiserror::Error)]
pub enum NoText {
    #[error("the file is password-protected, so its text cannot be read; save a copy without the password")]
    Password,
    #[error("the book is locked by DRM, so its text cannot be read; use a copy without DRM")]
    Drm,
    #[error("the old binary .{0} format is not read; save the file as .{0}x")]
    OldFormat(&'static str),
    #[error("its pages are blank")]
    Blank,
    #[error("the message is encrypted, so its text cannot be read; save a decrypted copy")]
    EncryptedMessage,
    #[error("the archive expands to {0} MiB, far more than a document does, and was not read; export it again")]
    Swollen(u64),
}

/// Refuses binary data under the name of a text format.
pub fn ensure_text(text: &str) -> anyhow::Result<()> {
    anyhow::ensure!(!is_binary(text.as_bytes()), "it holds binary data, or UTF-16 without a byte-order mark");
    Ok(())
}

/// A file of a text format, with `\n` line ends.
pub fn text_of(bytes: &[u8]) -> anyhow::Result<String> {
    let text = decode(bytes);
    ensure_text(&text)?;
    Ok(clean(&text).into_owned())
}

pub struct Document {
    title: Option<String>,
    created: Option<Date>,
    pub separator: Option<char>,
    properties: Vec<(String, String)>,
    scans: Vec<Scan>,
    markdown: String,
    problems: Vec<String>,
    limit: usize,
    truncated: bool,
    /// The depths, as the file gives them, of the last item and of those that it is nested in.
    open_items: Vec<usize>,
    attachment_depth: usize,
    /// The messages and attachments that are being read, outermost first.
    enclosures: Vec<Enclosure>,
}

/// A file within the file.
struct Enclosure {
    rank: usize,
    /// `None` for a message of a mailbox, which is no attachment.
    name: Option<String>,
    /// Where its text starts.
    start: usize,
}

impl Document {
    pub fn new(limits: Limits) -> Self {
        Self {
            title: None,
            created: None,
            separator: None,
            markdown: String::new(),
            problems: Vec::new(),
            properties: Vec::new(),
            scans: Vec::new(),
            attachment_depth: limits.attachment_depth,
            enclosures: Vec::new(),
            limit: limits.markdown_bytes,
            truncated: false,
            open_items: Vec::new(),
        }
    }

    /// Keeps the first title offered that a person chose.
    pub fn offer_title(&mut self, title: &str) {
        if self.title.is_none() && self.attachments().next().is_none() {
            self.title = Some(one_line(title)).filter(|title| is_chosen(title));
        }
    }

    /// Keeps the first creation date offered that is no placeholder.
    pub fn offer_date(&mut self, declared: &str) {
        if self.attachments().next().is_none() {
            self.created = self.created.or_else(|| own_day(declared));
        }
    }

    pub fn offer_property(&mut self, key: &str, value: &str) {
        if self.attachments().next().is_none() && !value.trim().is_empty() {
            self.properties.push((key.into(), one_line(value)));
        }
    }

    /// The names of those that are being read.
    fn attachments(&self) -> impl Iterator<Item = &str> {
        self.enclosures.iter().filter_map(|enclosure| enclosure.name.as_deref())
    }

    pub fn may_read_attachments(&self) -> bool {
        self.attachments().count() < self.attachment_depth
    }

    /// Has `read` add the file of that rank within this one. An attachment has a name, and its headings go under it.
    pub fn enclose(&mut self, rank: usize, name: Option<&str>, read: impl FnOnce(&mut Self)) {
        let (depth, separator) = (self.enclosures.len(), self.separator);
        self.enclosures.push(Enclosure { rank, name: name.map(one_line), start: self.markdown.len() });
        read(self);
        self.enclosures.truncate(depth);
        self.separator = separator;
    }

    /// The level in the Markdown of a heading of the file that is being read. A message and its attachment take one each.
    fn level(&self, own: usize) -> usize {
        own.saturating_add(2 * self.attachments().count())
    }

    /// Marks a page or a picture for OCR, whose text will take the place of `blocks`.
    pub fn push_scan(&mut self, page: usize, label: String, is_picture: bool, blocks: Vec<Block>) {
        let start = self.markdown.len();
        if !blocks.is_empty() {
            self.push_part(label.clone(), blocks);
        }
        if !self.truncated {
            let within = self.enclosures.iter().map(|enclosure| enclosure.rank).collect();
            self.scans.push(Scan {
                within,
                page,
                is_picture,
                label,
                level: self.level(1),
                place: start..self.markdown.len(),
            });
        }
    }

    pub fn report(&mut self, problem: String) {
        let problem = self.attachments().chain([problem.as_str()]).collect::<Vec<_>>().join(": ");
        self.problems.push(problem);
    }

    pub fn push(&mut self, mut block: Block) {
        if self.truncated || block.is_blank() {
            return;
        }
        if let Block::Heading(level, _) = &mut block {
            *level = self.level(*level);
        }
        let start = self.markdown.len();
        let continues_list = matches!(block, Block::Item { .. }) && !self.open_items.is_empty();
        if let Block::Item { depth, .. } = &mut block {
            // An item indented with no parent would be read as code.
            self.open_items.retain(|outer| outer < depth);
            self.open_items.push(*depth);
            *depth = self.open_items.len() - 1;
        } else {
            self.open_items.clear();
        }
        if start > 0 && !continues_list {
            self.markdown.push('\n');
        }
        let body = self.markdown.len();
        markdown::write(&block, self.limit, &mut self.markdown);
        if self.markdown.len() == body {
            self.markdown.truncate(start);
            self.open_items.clear();
        }
        if self.markdown.len() > self.limit {
            self.markdown.truncate(self.markdown.floor_char_boundary(self.limit));
            self.truncated = true;
        }
    }

    pub fn extend(&mut self, blocks: impl IntoIterator<Item = Block>) {
        blocks.into_iter().for_each(|block| self.push(block));
    }

    /// Adds a page, slide or sheet, whose own headings go one level down.
    pub fn push_part(&mut self, heading: String, blocks: Vec<Block>) {
        self.push(Block::Heading(1, heading));
        self.extend(blocks.into_iter().map(|block| match block {
            Block::Heading(level, text) => Block::Heading(level + 1, text),
            other => other,
        }));
    }

    pub fn push_slide(&mut self, number: usize, title: &str, mut blocks: Vec<Block>, notes: Vec<Block>) {
        if notes.iter().any(|block| !block.is_blank()) {
            blocks.push(Block::Heading(1, "Notes".into()));
            blocks.extend(notes);
        }
        let separator = if title.trim().is_empty() { "" } else { ": " };
        self.push_part(format!("Slide {number}{separator}{title}"), blocks);
    }

    /// Lone cells above the first real row are titles, and not the header.
    pub fn push_sheet(&mut self, name: Option<&str>, mut grid: Grid) {
        if grid.rows().is_empty() {
            return;
        }
        let overflows = !self.has_room_for(&grid);
        if let Some(name) = name {
            self.push(Block::Heading(1, format!("Sheet: {name}")));
        }
        self.extend(grid.take_titles().map(Block::Paragraph));
        self.push(Block::Table(grid));
        if overflows {
            self.mark_truncated();
        }
    }

    /// Once it has not, reading further rows is useless.
    pub fn has_room_for(&self, grid: &Grid) -> bool {
        grid.bytes() <= self.room()
    }

    /// How many more bytes of Markdown fit.
    pub fn room(&self) -> usize {
        self.limit - self.markdown.len()
    }

    pub fn is_truncated(&self) -> bool {
        self.truncated
    }

    /// For a reader that stops early because the rest cannot fit.
    pub fn mark_truncated(&mut self) {
        self.truncated = true;
    }

    /// Whether the file that is being read has given no text yet.
    pub fn is_empty(&self) -> bool {
        self.markdown.len() == self.enclosures.last().map_or(0, |enclosure| enclosure.start)
    }

    pub fn finish(mut self) -> Converted {
        if self.truncated {
            let limit = (self.limit as u64).div_ceil(MIB);
            self.report(format!("the text was truncated at {limit} MiB; split the file to index the rest"));
        }
        let problem = (!self.problems.is_empty()).then(|| self.problems.join("; also, "));
        Converted {
            title: self.title,
            created: self.created,
            separator: self.separator,
            properties: self.properties,
            scans: self.scans,
            markdown: self.markdown,
            problem,
        }
    }
}
