//! Boxes, ticks and signs, which fonts of symbols draw under the codes of letters.

/// Office moves the codes of these fonts up to here, or leaves them as letters.
const PRIVATE_CODES: u32 = 0xF000;

pub fn checkbox(is_ticked: bool) -> char {
    if is_ticked { '☒' } else { '☐' }
}

pub fn is_checkbox(symbol: char) -> bool {
    symbol == checkbox(true) || symbol == checkbox(false)
}

/// A private code whose font was lost or replaced, as when LibreOffice prints Wingdings. Only its boxes are safe to guess.
pub fn stray_checkbox(code: char) -> Option<char> {
    SymbolFont::Wingdings.symbol(code).filter(|_| matches!(code, '\u{f06f}' | '\u{f0a8}' | '\u{f0fd}' | '\u{f0fe}'))
}

#[derive(Clone, Copy, PartialEq)]
pub enum SymbolFont {
    Wingdings,
    Wingdings2,
    Symbol,
}

impl SymbolFont {
    pub fn named(name: &str) -> Option<Self> {
        // A PDF puts a prefix before the name of a font that it holds part of.
        let name = name.rsplit('+').next()?.to_ascii_lowercase().replace([' ', '\'', '"'], "");
        match name.split([',', '-']).next()? {
            "wingdings" => Some(Self::Wingdings),
            "wingdings2" => Some(Self::Wingdings2),
            "symbol" | "symbolmt" => Some(Self::Symbol),
            _ => None,
        }
    }

    /// What it draws for a byte that is known to be set in it.
    pub fn symbol_of_byte(self, byte: u8) -> Option<char> {
        self.symbol(char::from_u32(PRIVATE_CODES + u32::from(byte))?)
    }

    pub fn symbol(self, code: char) -> Option<char> {
        let private = u32::from(code).checked_sub(PRIVATE_CODES);
        let code = u8::try_from(private.unwrap_or(code.into())).ok()?;
        Some(match (self, code) {
            (Self::Wingdings, 0x6F..=0x72 | 0xA1 | 0xA8) | (Self::Wingdings2, 0x2A | 0x99 | 0xA3) => checkbox(false),
            (Self::Wingdings, 0x78 | 0xA4 | 0xFD | 0xFE) | (Self::Wingdings2, 0x51..=0x54) => checkbox(true),
            (Self::Wingdings, 0xFC) | (Self::Wingdings2, 0x50) => '✓',
            (Self::Wingdings, 0xFB) | (Self::Wingdings2, 0x4F) => '✗',
            (Self::Wingdings, 0xE0 | 0xE8) => '→',
            // As letters, its codes are mostly ordinary text that a style has reached.
            (Self::Symbol, _) if private.is_some() => sign(code)?,
            _ => return None,
        })
    }
}

fn sign(code: u8) -> Option<char> {
    match code {
        b'a'..=b'z' => "αβχδεφγηιϕκλμνοπθρστυϖωξψζ".chars().nth(usize::from(code - b'a')),
        b'A'..=b'Z' => "ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ".chars().nth(usize::from(code - b'A')),
        b'%'..=b'&' | b'('..=b'?' => Some(code.into()),
        // A bullet, which is no part of its item's text.
        0xB7 => None,
        0xA0.. => {
            let signs = "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑";
            signs.chars().nth(usize::from(code - 0xA0))
        }
        _ => None,
    }
}
