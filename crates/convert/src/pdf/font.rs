//! Which letters the codes of a font stand for, and how wide they are.

use compact_str::CompactString;
use foldhash::HashMap;
use pdf_oxide::fonts::{Encoding, FontInfo};

use super::cmap::CMap;
use crate::symbols::{SymbolFont, checkbox};

/// The width of the widest glyph in a font of the usual scale, at size 1.
const USUAL_WIDEST: std::ops::Range<f32> = 0.2..2.0;

pub struct Font {
    info: FontInfo,
    codes: Codes,
    glyphs: HashMap<u32, (Option<CompactString>, f32)>,
    pub is_bold: bool,
    pub is_damaged: bool,
    /// The height of the letters at size 1, which only a Type 3 font chooses freely.
    pub scale: f32,
}

enum Codes {
    OneByte,
    TwoBytes,
    /// The older East Asian encodings: ASCII in one byte, the rest in two.
    Mixed,
    Embedded(CMap),
}

impl Font {
    pub fn new(info: FontInfo, cmap: Option<CMap>, is_damaged: bool) -> Self {
        let is_mixed = |name: &str| ["RKSJ", "EUC", "B5", "UHC"].iter().any(|family| name.contains(family));
        let by_name = match &info.encoding {
            _ if info.subtype != "Type0" => Codes::OneByte,
            Encoding::Standard(name) if name.contains("OneByte") => Codes::OneByte,
            Encoding::Standard(name) if is_mixed(name) => Codes::Mixed,
            _ => Codes::TwoBytes,
        };
        let codes = cmap.filter(|_| info.subtype == "Type0").map_or(by_name, Codes::Embedded);
        let widest = info.widths.iter().flatten().copied().fold(0.0, f32::max) * info.font_matrix_a.abs();
        let scale =
            if info.subtype == "Type3" && widest > 0.0 && !USUAL_WIDEST.contains(&widest) { widest } else { 1.0 };
        // TeX names its bold fonts CMBX and SFBX.
        let is_bold = info.is_bold() || ["CMBX", "SFBX"].iter().any(|name| info.base_font.contains(name));
        Self { info, codes, glyphs: HashMap::default(), is_bold, is_damaged, scale }
    }

    /// Takes the next code off `bytes`, and says whether it is the one-byte space that word spacing widens.
    pub fn next_code(&self, bytes: &mut &[u8]) -> Option<(u32, bool)> {
        let length = match &self.codes {
            Codes::OneByte => 1,
            Codes::Mixed if bytes.first()?.is_ascii() => 1,
            Codes::Mixed | Codes::TwoBytes => 2,
            Codes::Embedded(map) => map.code_length(bytes),
        };
        let code = bytes.split_off(..length)?;
        Some((code.iter().fold(0, |value, byte| value << 8 | u32::from(*byte)), code == b" "))
    }

    /// The text of a code, if the font says, and its width at size 1.
    pub fn glyph(&mut self, code: u32) -> (Option<&str>, f32) {
        let (info, codes) = (&self.info, &self.codes);
        let (text, width) = self.glyphs.entry(code).or_insert_with(|| {
            let is_unknown =
                |character: char| character == '\u{fffd}' || (character.is_control() && !character.is_whitespace());
            let glyph = if let Codes::Embedded(map) = codes { map.glyph(code) } else { code };
            let text = info.char_to_unicode(if info.to_unicode.is_some() { code } else { glyph });
            let text = symbol_in(info, code, text.as_deref()).map(String::from).or(text);
            let width = info.get_glyph_width(u16::try_from(glyph).unwrap_or_default()) * info.font_matrix_a;
            (text.filter(|text| !text.contains(is_unknown)).map(|text| spell_out(&text)), width)
        });
        (text.as_deref(), *width)
    }
}

/// What a font of symbols draws, where the file gives a letter or a private code for it. A tick is left as a bullet.
fn symbol_in(info: &FontInfo, code: u32, text: Option<&str>) -> Option<char> {
    let character = text.and_then(|text| text.chars().next()).or(char::from_u32(code))?;
    let symbol = SymbolFont::named(&info.base_font)?.symbol(character);
    if character == '☑' { Some(checkbox(true)) } else { symbol.filter(|symbol| *symbol != '✓') }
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
