//! Follows a page's drawing commands to learn where each glyph lands.
//!
//! The library's own text extraction is not used: it drops some hyphens at a line's end, joins neighbouring numbers
//! into one decimal, and forgets the order of drawing, which is the best clue to columns and cells.

use std::cell::RefCell;
use std::rc::Rc;

use foldhash::HashMap;
use pdf_oxide::PdfDocument;
use pdf_oxide::content::{Matrix, Operator, TextElement, parse_and_execute_text_only};
use pdf_oxide::encryption::EncryptionHandler;
use pdf_oxide::fonts::FontInfo;
use pdf_oxide::object::{Object, ObjectRef};

use super::annotations::Annotations;
use super::cmap::CMap;
use super::damage;
use super::font::Font;
use super::lines::{Glyph, Line, LineBuilder};
use super::objects::{entry, items, numbers, string};
use super::strikes::Strikes;
use crate::block::Block;

const MAX_FORM_DEPTH: usize = 16;
/// Half an A4 page, in square points.
const FULL_PICTURE_AREA: f32 = 250_000.0;
/// In bytes. More is a picture within the commands, or letters that are drawn as curves.
const LONGEST_BLANK_CONTENT: usize = 2000;
/// The angle of writing is rounded to one of so many.
const DIRECTIONS: i32 = 24;
const DEGREES_PER_DIRECTION: f32 = 360.0 / DIRECTIONS as f32;
/// Offsets between glyphs are in thousandths of the font size.
const OFFSET_UNITS: f32 = 1000.0;

#[derive(Default)]
pub struct Page {
    /// The lines of each direction of writing.
    pub lines: Vec<Vec<Line>>,
    /// Comments, and the fields of a form.
    pub remarks: Vec<Block>,
    pub unknown_glyphs: usize,
    pub has_full_picture: bool,
    /// Whether it has any picture, or enough curves to be letters.
    pub has_drawing: bool,
    pub is_damaged: bool,
}

type SharedFont = Option<Rc<RefCell<Font>>>;

pub struct Interpreter<'a> {
    pdf: &'a PdfDocument,
    /// For a file that opens without a password but restricts printing or copying.
    cipher: Option<EncryptionHandler>,
    fonts: HashMap<ObjectRef, SharedFont>,
    open_forms: Vec<ObjectRef>,
    page: Page,
    builder: LineBuilder,
    strikes: Strikes,
}

#[derive(Clone)]
struct State {
    transform: Matrix,
    font: SharedFont,
    size: f32,
    letter_spacing: f32,
    word_spacing: f32,
    stretch: f32,
    leading: f32,
    rise: f32,
}

/// One stream of commands being followed: a page, or a form that it draws.
struct Frame<'a> {
    resources: &'a Object,
    font_table: Option<Object>,
    object_table: Option<Object>,
    fonts: HashMap<String, SharedFont>,
    state: State,
    saved: Vec<State>,
    line_start: Matrix,
    cursor: Matrix,
    /// For each open mark, the text that replaces its glyphs; emptied once written.
    marks: Vec<Option<String>>,
}

impl<'a> Interpreter<'a> {
    pub fn new(pdf: &'a PdfDocument) -> Self {
        let cipher = entry(pdf, pdf.trailer(), "Encrypt").and_then(|rules| {
            let ids = entry(pdf, pdf.trailer(), "ID");
            let id = ids.as_ref().and_then(|ids| ids.as_array()?.first()?.as_string()).unwrap_or_default();
            let mut cipher = EncryptionHandler::new(&rules, id.to_vec()).ok()?;
            cipher.authenticate(b"").ok()?.then_some(cipher)
        });
        let (page, builder, strikes) = Default::default();
        Self { pdf, cipher, fonts: HashMap::default(), open_forms: Vec::new(), page, builder, strikes }
    }

    pub fn read_page(&mut self, index: usize, page: &Object) -> Page {
        let state = State {
            transform: Matrix::identity(),
            font: None,
            size: 1.0,
            letter_spacing: 0.0,
            word_spacing: 0.0,
            stretch: 1.0,
            leading: 0.0,
            rise: 0.0,
        };
        let resources = entry(self.pdf, page, "Resources").unwrap_or(Object::Null);
        let Annotations { mut blocks, checkboxes, strikes } = Annotations::of(self.pdf, page);
        if let Some(contents) = page.as_dict().and_then(|page| page.get("Contents")) {
            let content = self.inflate(contents).map_or_else(|| self.pdf.get_page_content_data(index), Ok);
            let outcome = content.and_then(|content| {
                self.strikes = Strikes::find(&content, strikes.into_iter());
                self.run(&content, &resources, state)
            });
            self.page.is_damaged |= outcome.is_err();
        }
        for checkbox in checkboxes {
            let has_label = self.builder.put_beside_label(checkbox.symbol, &checkbox.corners);
            if !has_label || checkbox.is_described {
                blocks.push(Block::Paragraph(format!("{} {}", checkbox.symbol, checkbox.name)));
            }
        }
        Page { lines: std::mem::take(&mut self.builder).finish(), remarks: blocks, ..std::mem::take(&mut self.page) }
    }

    /// A page's streams, joined. `None` when one of them is left to the library.
    fn inflate(&mut self, contents: &Object) -> Option<Vec<u8>> {
        let list = self.pdf.resolve_object(contents).ok().filter(|list| list.as_array().is_some());
        let parts = items(list.as_ref().unwrap_or(contents)).iter().map(|part| damage::inflate(self.pdf, part));
        let parts: Vec<_> = parts.collect();
        self.page.is_damaged |= parts.iter().any(Result::is_err);
        Some(parts.into_iter().map(|part| part.ok()?).collect::<Option<Vec<_>>>()?.join(&b'\n'))
    }

    fn run(&mut self, content: &[u8], resources: &Object, state: State) -> pdf_oxide::Result<()> {
        self.page.has_drawing |= content.len() > LONGEST_BLANK_CONTENT;
        let mut frame = Frame {
            resources,
            font_table: entry(self.pdf, resources, "Font"),
            object_table: entry(self.pdf, resources, "XObject"),
            fonts: HashMap::default(),
            state,
            saved: Vec::new(),
            line_start: Matrix::identity(),
            cursor: Matrix::identity(),
            marks: Vec::new(),
        };
        parse_and_execute_text_only(content, |operator| {
            self.execute(operator, &mut frame);
            Ok(())
        })
    }

    fn execute(&mut self, operator: Operator, frame: &mut Frame) {
        let state = &mut frame.state;
        match operator {
            Operator::SaveState => frame.saved.push(state.clone()),
            Operator::RestoreState => *state = frame.saved.pop().unwrap_or_else(|| state.clone()),
            Operator::Cm { a, b, c, d, e, f } => {
                state.transform = Matrix { a, b, c, d, e, f }.multiply(&state.transform)
            }
            Operator::Tc { char_space } => state.letter_spacing = char_space,
            Operator::Tw { word_space } => state.word_spacing = word_space,
            Operator::Tz { scale } => state.stretch = scale / 100.0,
            Operator::TL { leading } => state.leading = leading,
            Operator::Ts { rise } => state.rise = rise,
            Operator::Tf { font, size } => {
                let table = frame.font_table.as_ref();
                state.font = frame.fonts.entry(font).or_insert_with_key(|name| self.load_font(table?, name)).clone();
                state.size = size;
            }
            Operator::BeginText => frame.start_line(Matrix::identity()),
            Operator::Tm { a, b, c, d, e, f } => frame.start_line(Matrix { a, b, c, d, e, f }),
            Operator::Td { tx, ty } => frame.move_line(tx, ty),
            Operator::TD { tx, ty } => {
                state.leading = -ty;
                frame.move_line(tx, ty);
            }
            Operator::TStar => frame.move_line(0.0, -frame.state.leading),
            Operator::Tj { text } => self.show(&text, frame),
            Operator::Quote { text } => {
                frame.move_line(0.0, -frame.state.leading);
                self.show(&text, frame);
            }
            Operator::DoubleQuote { word_space, char_space, text } => {
                (state.word_spacing, state.letter_spacing) = (word_space, char_space);
                self.execute(Operator::Quote { text }, frame);
            }
            Operator::TJ { array } => array.into_iter().for_each(|element| match element {
                TextElement::String(text) => self.show(&text, frame),
                TextElement::Offset(offset) => frame.advance(-offset / OFFSET_UNITS * frame.state.size),
            }),
            Operator::BeginMarkedContent { .. } => frame.marks.push(None),
            Operator::BeginMarkedContentDict { properties, .. } => {
                frame.marks.push(string(self.pdf, &properties, "ActualText").filter(|text| !text.is_empty()));
            }
            Operator::EndMarkedContent => {
                frame.marks.pop();
            }
            Operator::Do { name } => {
                let object = frame.object_table.as_ref().and_then(|table| table.as_dict()?.get(&name)?.as_reference());
                if let Some(object) = object {
                    let outcome = self.draw(object, frame);
                    self.page.is_damaged |= outcome.is_err();
                }
            }
            _ => {}
        }
    }

    fn load_font(&mut self, table: &Object, name: &str) -> SharedFont {
        let (pdf, object) = (self.pdf, table.as_dict()?.get(name)?);
        let load = || {
            let font = pdf.resolve_object(object).ok()?;
            let encoding = font.as_dict()?.get("Encoding").and_then(Object::as_reference);
            let encoding = encoding.and_then(|stream| self.decode(&pdf.load_object(stream).ok()?, stream).ok());
            let cmap = encoding.and_then(|source| CMap::parse(&String::from_utf8_lossy(&source)));
            Some(Rc::new(
                Font::new(FontInfo::from_dict(&font, pdf).ok()?, cmap, damage::spoils_font(pdf, &font)).into(),
            ))
        };
        match object.as_reference() {
            Some(reference) if self.fonts.contains_key(&reference) => self.fonts[&reference].clone(),
            reference => {
                let font = load();
                self.fonts.extend(reference.map(|reference| (reference, font.clone())));
                font
            }
        }
    }

    fn decode(&self, stream: &Object, reference: ObjectRef) -> pdf_oxide::Result<Vec<u8>> {
        let Some(cipher) = &self.cipher else { return stream.decode_stream_data() };
        let (id, generation) = (reference.id, u32::from(reference.r#gen));
        let decrypt = |data: &[u8]| cipher.decrypt_stream(data, id, generation);
        stream.decode_stream_data_with_decryption(Some(&decrypt), id, generation)
    }

    fn draw(&mut self, reference: ObjectRef, frame: &Frame) -> pdf_oxide::Result<()> {
        let form = self.pdf.is_form_xobject(reference).then(|| self.pdf.load_object(reference)).transpose()?;
        self.page.is_damaged |= matches!(form, Some(Object::Null));
        let is_form =
            |form: &Object| entry(self.pdf, form, "Subtype").is_some_and(|kind| kind.as_name() == Some("Form"));
        let Some(form) = form.filter(is_form) else {
            self.page.has_drawing = true;
            self.page.has_full_picture |= frame.state.transform.determinant().abs() > FULL_PICTURE_AREA;
            return Ok(());
        };
        if self.open_forms.len() >= MAX_FORM_DEPTH || self.open_forms.contains(&reference) {
            return Ok(());
        }
        let inflated = damage::inflate(self.pdf, &form);
        self.page.is_damaged |= inflated.is_err();
        let content = inflated.ok().flatten().map_or_else(|| self.decode(&form, reference), Ok)?;
        let mut state = frame.state.clone();
        if let [a, b, c, d, e, f] = numbers(self.pdf, &form, "Matrix")[..] {
            state.transform = Matrix { a, b, c, d, e, f }.multiply(&state.transform);
        }
        self.open_forms.push(reference);
        let outcome =
            self.run(&content, entry(self.pdf, &form, "Resources").as_ref().unwrap_or(frame.resources), state);
        self.open_forms.pop();
        outcome
    }

    fn show(&mut self, mut bytes: &[u8], frame: &mut Frame) {
        let state = &frame.state;
        let Some(font) = &state.font else {
            self.page.is_damaged |= !bytes.trim_ascii().is_empty();
            return;
        };
        let mut font = font.borrow_mut();
        self.page.is_damaged |= font.is_damaged;
        let placement = frame.cursor.multiply(&state.transform);
        let unit = placement.a.hypot(placement.b);
        let size = (state.size * font.scale * placement.determinant() / unit).abs();
        // Measured along and across the writing, turned text is laid out like any other.
        let sign = (state.size * state.stretch).signum();
        let (cos, sin) = (sign * placement.a / unit, sign * placement.b / unit);
        let origin = placement.transform_point(0.0, state.rise);
        let (start, baseline) = (origin.x * cos + origin.y * sin, origin.x * sin - origin.y * cos);
        let direction = ((sin.atan2(cos).to_degrees() / DEGREES_PER_DIRECTION).round() as i32).rem_euclid(DIRECTIONS);
        let (is_bold, to_points) = (font.is_bold, sign * unit * state.stretch);
        // Spacing over a whole word is style; between two or three letters it stands for a space or a column gap.
        let is_tracked = bytes.len() > 3 && (state.letter_spacing * to_points) < size / 2.0;
        let mut advance = 0.0;
        while let Some((code, is_space)) = font.next_code(&mut bytes) {
            let (text, width) = font.glyph(code);
            let replacement = frame.marks.iter_mut().flatten().next().map(std::mem::take);
            let left = start + advance * to_points;
            let inked =
                width * state.size + if is_tracked { state.letter_spacing } else { state.letter_spacing.min(0.0) };
            match replacement.as_deref().or(text) {
                Some(text) => {
                    let right = left + inked * to_points;
                    let glyph = Glyph { text, left, right, baseline, size, is_bold };
                    self.builder.add(direction, &glyph, direction == 0 && self.strikes.cross(&glyph));
                }
                None => self.page.unknown_glyphs += 1,
            }
            advance += width * state.size + state.letter_spacing + if is_space { state.word_spacing } else { 0.0 };
        }
        drop(font);
        frame.advance(advance);
    }
}

impl Frame<'_> {
    fn start_line(&mut self, start: Matrix) {
        (self.line_start, self.cursor) = (start, start);
    }

    fn move_line(&mut self, x: f32, y: f32) {
        self.start_line(Matrix::translation(x, y).multiply(&self.line_start));
    }

    fn advance(&mut self, distance: f32) {
        self.cursor = Matrix::translation(distance * self.state.stretch, 0.0).multiply(&self.cursor);
    }
}
