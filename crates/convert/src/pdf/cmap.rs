//! A font's own encoding, embedded as a CMap: how long each code is, and which glyph it selects.

use std::ops::RangeInclusive;

const LONGEST_CODE: usize = 4;

#[derive(Default)]
pub struct CMap {
    /// The lowest and the highest value of each byte of a code.
    spaces: Vec<(Vec<u8>, Vec<u8>)>,
    /// Codes, and the glyph of the first of them.
    glyphs: Vec<(RangeInclusive<u32>, u32)>,
}

impl CMap {
    /// `None` when it does not say how long its codes are.
    pub fn parse(source: &str) -> Option<Self> {
        let mut map = Self::default();
        for [low, high] in entries(source, "codespacerange") {
            let (low, high) = (bytes_of(low)?, bytes_of(high)?);
            map.spaces.extend((low.len() == high.len()).then_some((low, high)));
        }
        let code = |digits: &str| u32::from_str_radix(digits, 16).ok();
        let singles = entries(source, "cidchar").into_iter().map(|[code, glyph]| [code, code, glyph]);
        let ranges = entries(source, "cidrange").into_iter().chain(singles);
        map.glyphs =
            ranges.filter_map(|[low, high, glyph]| Some((code(low)?..=code(high)?, glyph.parse().ok()?))).collect();
        (!map.spaces.is_empty()).then_some(map)
    }

    /// That of the code that `bytes` start with, at least 1.
    pub fn code_length(&self, bytes: &[u8]) -> usize {
        let fits = |(low, high): &&(Vec<u8>, Vec<u8>)| {
            low.iter().zip(high).zip(bytes).all(|((low, high), byte)| (low..=high).contains(&byte))
        };
        self.spaces.iter().find(fits).or(self.spaces.first()).map_or(1, |(low, _)| low.len())
    }

    pub fn glyph(&self, code: u32) -> u32 {
        let range = self.glyphs.iter().rfind(|(codes, _)| codes.contains(&code));
        range.map_or(code, |(codes, first)| first.saturating_add(code - codes.start()))
    }
}

/// The entries of every section of one kind, each of `N` values.
fn entries<'a, const N: usize>(source: &'a str, kind: &str) -> Vec<[&'a str; N]> {
    let mut entries = Vec::new();
    for rest in source.split(&format!("begin{kind}")).skip(1) {
        let section = rest.split("end").next().unwrap_or_default();
        let values =
            section.split(|c: char| c.is_whitespace() || matches!(c, '<' | '>')).filter(|value| !value.is_empty());
        entries.extend(values.collect::<Vec<_>>().as_chunks::<N>().0);
    }
    entries
}

fn bytes_of(digits: &str) -> Option<Vec<u8>> {
    let length = Some(digits.len() / 2).filter(|length| (1..=LONGEST_CODE).contains(length))?;
    Some(u32::from_str_radix(digits, 16).ok()?.to_be_bytes()[LONGEST_CODE - length..].to_vec())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn for_any_cmap_a_code_has_a_length() {
        let pieces =
            ["begincodespacerange", "begincidrange", "begincidchar", "end", "<00>", "<FFFF>", "<ffffffff>", " 7 ", "é"];
        property::for_strings(&pieces, 3000, |source| {
            if let Some(map) = CMap::parse(source) {
                assert!((1..=LONGEST_CODE).contains(&map.code_length(source.as_bytes())));
                map.glyph(u32::MAX);
            }
        });
    }
}
