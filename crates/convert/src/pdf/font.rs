//! Which letters the codes of a font stand for, and how wide they are.

use compact_str::CompactString;
use foldhash::HashMap;
use pdf_oxide::fonts::{Encoding, FontInfo};

/// The width of the widest glyph in a font of the usual scale, at size 1.
const USUAL_WIDEST: std::ops::Range<f32> = 0.2..2.0;

pub struct Font {
    info: FontInfo,
    codes: Codes,
    glyphs: HashMap<u16, (Option<CompactString>, f32)>,
    pub is_bold: bool,
    pub is_damaged: bool,
    /// The height of the letters at size 1, which only a Type 3 font chooses freely.
    pub scale: f32,
}

#[derive(Clone, Copy)]
enum Codes {
    OneByte,
    TwoBytes,
    /// The older East Asian encodings: ASCII in one byte, the rest in two.
    Mixed,
}

impl Font {
    pub fn new(info: FontInfo, is_damaged: bool) -> Self {
        let is_mixed = |name: &str| ["RKSJ", "EUC", "B5", "UHC"].iter().any(|family| name.contains(family));
        let codes = match &info.encoding {
            _ if info.subtype != "Type0" => Codes::OneByte,
            Encoding::Standard(name) if name.contains("OneByte") => Codes::OneByte,
            Encoding::Standard(name) if is_mixed(name) => Codes::Mixed,
            _ => Codes::TwoBytes,
        };
        let widest = info.widths.iter().flatten().copied().fold(0.0, f32::max) * info.font_matrix_a.abs();
        let scale =
            if info.subtype == "Type3" && widest > 0.0 && !USUAL_WIDEST.contains(&widest) { widest } else { 1.0 };
        // TeX names its bold fonts CMBX and SFBX.
        let is_bold = info.is_bold() || ["CMBX", "SFBX"].iter().any(|name| info.base_font.contains(name));
        Self { info, codes, glyphs: HashMap::default(), is_bold, is_damaged, scale }
    }

    /// Takes the next code off `bytes`, and says whether it is the one-byte space that word spacing widens.
    pub fn next_code(&self, bytes: &mut &[u8]) -> Option<(u16, bool)> {
        let first = *bytes.split_off_first()?;
        match self.codes {
            Codes::OneByte => Some((first.into(), first == b' ')),
            Codes::Mixed if first.is_ascii() => Some((first.into(), first == b' ')),
            _ => Some((u16::from_be_bytes([first, *bytes.split_off_first()?]), false)),
        }
    }

    /// The text of a code, if the font says, and its width at size 1.
    pub fn glyph(&mut self, code: u16) -> (Option<&str>, f32) {
        let info = &self.info;
        let (text, width) = self.glyphs.entry(code).or_insert_with(|| {
            let is_unknown =
                |character: char| character == '\u{fffd}' || (character.is_control() && !character.is_whitespace());
            let text = info.char_to_unicode(code.into()).filter(|text| !text.contains(is_unknown));
            (text.map(|text| spell_out(&text)), info.get_glyph_width(code) * info.font_matrix_a)
        });
        (text.as_deref(), *width)
    }
}

fn spell_out(text: &str) -> CompactString {
    use unicode_normalization::UnicodeNormalization;
    match text {
        // Word draws its bullets with symbol fonts, whose codes are private.
        "\u{f0b7}" | "\u{f0a7}" | "\u{f0d8}" | "\u{f0fc}" | "\u{f076}" => "•".into(),
        "\u{2010}" | "\u{2011}" => "-".into(),
        _ if text.starts_with(|character| ('\u{fb00}'..='\u{fb06}').contains(&character)) => text.nfkc().collect(),
        _ => text.into(),
    }
}
