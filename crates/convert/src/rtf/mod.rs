//! Rich Text, as Word, WordPad, TextEdit and LibreOffice write it.

mod tokens;

use std::collections::HashMap;

use anyhow::ensure;
use encoding_rs::{Encoding, MACINTOSH, WINDOWS_1252};

use self::tokens::{Token, Tokens};
use super::block::{self, Block, Row};
use super::document::Document;
use super::look::{Look, Position};
use super::symbols::{SymbolFont, checkbox};

/// Groups that hold no text to read, besides those that `\*` marks.
const UNREAD: [&str; 8] = ["colortbl", "info", "pict", "objdata", "listtable", "revtbl", "nonesttables", "xe"];
/// The result of a form's field that is left at its default.
const DEFAULT_RESULT: i32 = 25;

/// Where the text of a group goes.
#[derive(Clone, Copy, Default, PartialEq)]
enum Destination {
    #[default]
    Body,
    /// A note, a comment or a margin, which follows its paragraph.
    Aside,
    FontTable,
    StyleSheet,
    Title,
    ListEntry,
    /// What a field is to show.
    Instruction,
    Nowhere,
}

/// It holds until its group ends.
#[derive(Clone, Copy, Default)]
struct State {
    destination: Destination,
    look: Look,
    /// Off the baseline, without being a superscript or a subscript.
    shift: Position,
    font: i32,
    is_hidden: bool,
    /// How many characters stand in for a `\u`, for older readers.
    stand_ins: i32,
    is_in_table: bool,
    is_in_field: bool,
    style: i32,
    heading_level: Option<usize>,
    opens_field: bool,
}

#[derive(Default)]
struct Font {
    name: String,
    encoding: Option<&'static Encoding>,
}

impl Font {
    fn symbols(&self) -> Option<SymbolFont> {
        SymbolFont::named(self.name.trim_end_matches(';'))
    }
}

#[derive(Default)]
struct Field {
    kind: i32,
    result: Option<i32>,
    default: i32,
    entries: Vec<String>,
}

#[derive(Default)]
struct Reader {
    default_font: i32,
    state: State,
    outer_states: Vec<State>,
    encoding: Option<&'static Encoding>,
    fonts: HashMap<i32, Font>,
    style_names: HashMap<i32, String>,
    field: Field,
    /// Not decoded yet: a character may take several of either.
    bytes: Vec<u8>,
    units: Vec<u16>,
    stand_ins_left: i32,
    title: String,
    instruction: String,
    text: String,
    aside: String,
    cell: Vec<Block>,
    row: Row,
    rows: Vec<Row>,
    blocks: Vec<Block>,
}

pub fn is_rich_text(bytes: &[u8]) -> bool {
    bytes.trim_ascii_start().starts_with(br"{\rtf")
}

pub fn read(mut bytes: Vec<u8>, document: &mut Document) -> anyhow::Result<()> {
    if Encoding::for_bom(&bytes).is_some() {
        bytes = text::decode(&bytes).into_owned().into();
    }
    ensure!(is_rich_text(&bytes), "it does not start as RTF does");
    if let Some(text) = str::from_utf8(&bytes).ok().filter(|text| !text.is_ascii()) {
        bytes = escaped(text).into();
    }
    let mut reader = Reader { state: State { stand_ins: 1, ..State::default() }, ..Reader::default() };
    Tokens(&bytes).for_each(|token| reader.take(token));
    reader.decode();
    reader.state.is_in_table = false;
    reader.end_paragraph();
    document.offer_title(&reader.title);
    document.extend(reader.blocks);
    ensure!(reader.outer_states.is_empty(), "it ends too early");
    Ok(())
}

/// A file that a script or an editor saved as UTF-8, in ASCII as it should be. Its `\'e9` keep their code page.
fn escaped(text: &str) -> String {
    let mut ascii = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_ascii() {
            ascii.push(character);
        } else {
            let units: String = character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!(r"\u{unit}")).collect();
            ascii.extend([r"{\uc0", &units, "}"]);
        }
    }
    ascii
}

impl Reader {
    fn take(&mut self, token: Token) {
        match token {
            Token::Byte(_) if self.stand_ins_left > 0 => self.stand_ins_left -= 1,
            Token::Byte(byte) => {
                if !self.units.is_empty() {
                    self.decode();
                }
                self.bytes.push(byte);
            }
            Token::Word("u", Some(unit)) => {
                if !self.bytes.is_empty() {
                    self.decode();
                }
                // It is written as a signed number.
                self.units.push(unit as u16);
                self.stand_ins_left = self.state.stand_ins;
            }
            Token::Word("uc", count) => self.state.stand_ins = count.unwrap_or(1),
            Token::Word(name, value) => {
                self.decode();
                self.obey(name, value);
            }
            Token::Open => {
                self.decode();
                self.outer_states.push(self.state);
                self.state.opens_field = false;
            }
            Token::Close => {
                self.decode();
                let inner = self.state;
                self.state = self.outer_states.pop().unwrap_or(inner);
                if inner.opens_field {
                    self.end_field();
                }
                if inner.destination == Destination::Instruction && self.state.destination != Destination::Instruction {
                    self.end_instruction();
                }
            }
        }
    }

    fn decode(&mut self) {
        let font = self.fonts.get(&self.state.font);
        let is_shown = matches!(self.state.destination, Destination::Body | Destination::Aside);
        let bytes = std::mem::take(&mut self.bytes);
        let text: String = match font.and_then(Font::symbols).filter(|_| is_shown) {
            Some(symbols) => {
                bytes.iter().map(|byte| symbols.symbol_of_byte(*byte).unwrap_or(char::from(*byte))).collect()
            }
            None => {
                let encoding = font.and_then(|font| font.encoding).or(self.encoding).unwrap_or(WINDOWS_1252);
                encoding.decode_without_bom_handling(&bytes).0.into_owned()
            }
        };
        let units = String::from_utf16_lossy(&std::mem::take(&mut self.units));
        self.write(&(text + &units));
        self.stand_ins_left = 0;
    }

    fn write(&mut self, text: &str) {
        let font = self.fonts.entry(self.state.font).or_default();
        let mut look = Look { font: font.symbols(), ..self.state.look };
        if look.position == Position::Normal {
            look.position = self.state.shift;
        }
        match self.state.destination {
            _ if self.state.is_hidden => {}
            Destination::Body => look.write(text, &mut self.text),
            Destination::Aside => look.write(text, &mut self.aside),
            Destination::FontTable => font.name.push_str(text),
            Destination::StyleSheet => self.style_names.entry(self.state.style).or_default().push_str(text),
            Destination::Title => self.title.push_str(text),
            Destination::ListEntry => self.field.entries.last_mut().into_iter().for_each(|entry| entry.push_str(text)),
            Destination::Instruction => self.instruction.push_str(text),
            Destination::Nowhere => {}
        }
    }

    fn obey(&mut self, name: &str, value: Option<i32>) {
        let (state, is_on, number) = (&mut self.state, value != Some(0), value.unwrap_or(0));
        let is_in_body = state.destination == Destination::Body;
        match name {
            "mac" => self.encoding = Some(MACINTOSH),
            "ansicpg" => self.encoding = code_page(number),
            "fcharset" => self.fonts.entry(state.font).or_default().encoding = code_page(page_of_charset(number)),
            "deff" => (self.default_font, state.font) = (number, number),
            "f" => state.font = number,

            "fonttbl" => state.destination = Destination::FontTable,
            "stylesheet" => state.destination = Destination::StyleSheet,
            "field" => state.is_in_field = true,
            "fldinst" => state.destination = Destination::Instruction,
            "title" => state.destination = Destination::Title,
            "footnote" | "annotation" | "shptxt" | "header" | "headerr" | "headerf" | "footer" | "footerr"
            | "footerf" => {
                state.destination = Destination::Aside;
                self.aside.push('\n');
            }
            _ if name == "*" || UNREAD.contains(&name) => state.destination = Destination::Nowhere,

            "plain" => {
                (state.look, state.shift, state.is_hidden) = (Look::default(), Position::Normal, false);
                state.font = self.default_font;
            }
            "strike" | "striked" => state.look.is_struck = is_on,
            "super" => state.look.position = Position::Raised,
            "sub" => state.look.position = Position::Lowered,
            "nosupersub" => state.look.position = Position::Normal,
            "up" | "dn" if !is_on => state.shift = Position::Normal,
            "up" => state.shift = Position::Raised,
            "dn" => state.shift = Position::Lowered,
            "deleted" | "v" => state.is_hidden = is_on,

            "formfield" => (state.opens_field, self.field) = (true, Field::default()),
            "fftype" => self.field.kind = number,
            "ffres" => self.field.result = value.filter(|result| *result != DEFAULT_RESULT),
            "ffdefres" => self.field.default = number,
            "ffl" => {
                state.destination = Destination::ListEntry;
                self.field.entries.push(String::new());
            }

            "pard" => (state.is_in_table, state.style, state.heading_level) = (false, 0, None),
            "s" => state.style = number,
            "intbl" => state.is_in_table = true,
            "outlinelevel" => {
                state.heading_level = usize::try_from(number).ok().filter(|level| *level < 9).map(|level| level + 1)
            }
            "par" | "sect" | "page" if is_in_body => self.end_paragraph(),
            "cell" if is_in_body => {
                state.is_in_table = true;
                self.end_paragraph();
                self.row.push((self.row.len(), std::mem::take(&mut self.cell)));
            }
            "row" if is_in_body => self.rows.push(std::mem::take(&mut self.row)),
            _ => self.write(sign(name)),
        }
    }

    fn end_instruction(&mut self) {
        if let Some(symbol) = symbol_of_field(&std::mem::take(&mut self.instruction)) {
            self.write(&symbol.to_string());
            // The field's result, if it has one, is the same symbol.
            if self.state.is_in_field {
                self.state.destination = Destination::Nowhere;
            }
        }
    }

    fn end_field(&mut self) {
        let result = self.field.result.unwrap_or(self.field.default);
        match self.field.kind {
            1 => self.text.extend([' ', checkbox(result != 0), ' ']),
            2 => self.text.extend(self.field.entries.get(result.unsigned_abs() as usize).map(String::as_str)),
            _ => {}
        }
    }

    fn end_paragraph(&mut self) {
        let text = std::mem::take(&mut self.text);
        let style = self.style_names.get(&self.state.style).map(|name| name.to_lowercase()).unwrap_or_default();
        let named_level =
            style.trim().strip_prefix("heading ").and_then(|level| level.trim_end_matches(';').parse().ok());
        let own = match self.state.heading_level.or(named_level) {
            Some(level) => Block::Heading(level, text),
            None => Block::Paragraph(text),
        };
        let blocks = [own, Block::Paragraph(std::mem::take(&mut self.aside))];
        if self.state.is_in_table {
            return self.cell.extend(blocks);
        }
        self.rows.push(std::mem::take(&mut self.row));
        self.blocks.extend(block::table(std::mem::take(&mut self.rows)));
        self.blocks.append(&mut self.cell);
        self.blocks.extend(blocks);
    }
}

/// What `SYMBOL 254 \f "Wingdings" \s 12` shows.
fn symbol_of_field(instruction: &str) -> Option<char> {
    let mut switches = instruction.trim_start().strip_prefix("SYMBOL ")?.split('\\');
    let code = switches.next()?.trim();
    let code = code.strip_prefix("0x").map_or_else(|| code.parse(), |digits| u32::from_str_radix(digits, 16)).ok()?;
    let font = switches.find_map(|switch| SymbolFont::named(switch.strip_prefix('f')?));
    match (font, u8::try_from(code)) {
        (Some(font), Ok(byte)) => font.symbol_of_byte(byte),
        _ => char::from_u32(code),
    }
}

/// The text that a control word stands for, if any.
fn sign(name: &str) -> &'static str {
    match name {
        "line" | "par" | "nestrow" => "\n",
        "tab" | "cell" | "nestcell" | "emspace" | "enspace" => " ",
        "lquote" => "‘",
        "rquote" => "’",
        "ldblquote" => "“",
        "rdblquote" => "”",
        "endash" => "–",
        "emdash" => "—",
        "bullet" => "•",
        _ => "",
    }
}

fn code_page(number: i32) -> Option<&'static Encoding> {
    let label = match number {
        932 => "shift_jis",
        936 => "gbk",
        949 => "euc-kr",
        950 => "big5",
        10000 => "macintosh",
        65001 => "utf-8",
        _ => &format!("windows-{number}"),
    };
    Encoding::for_label(label.as_bytes())
}

/// 0 for the document's own.
fn page_of_charset(charset: i32) -> i32 {
    let pages = [
        (77, 10000),
        (128, 932),
        (129, 949),
        (134, 936),
        (136, 950),
        (161, 1253),
        (162, 1254),
        (177, 1255),
        (178, 1256),
        (186, 1257),
        (204, 1251),
        (238, 1250),
    ];
    pages.into_iter().find(|(own, _)| *own == charset).map_or(0, |(_, page)| page)
}
