//! Cuts a long document into parts that a browser draws at once, without parsing it.

use std::ops::Range;

/// In bytes. Past this, a part ends before the next heading, later at an empty line, and at last anywhere.
const USUAL: usize = 100_000;

#[derive(Debug, Default)]
pub struct Part<'a> {
    pub place: Range<usize>,
    /// What to put before it: the fence of a code block, or the head of a table, that it starts inside of.
    pub opening: &'a str,
}

/// At least one part; together they are the text from `start` on.
pub fn cut(text: &str, start: usize) -> Vec<Part<'_>> {
    let (mut parts, mut part) = (Vec::new(), Part { place: start..start, opening: "" });
    let (mut fence, mut table_head, mut previous) = ("", "", 0);
    for line in text[start..].split_inclusive('\n') {
        let (at, length, bare) = (part.place.end, part.place.len(), line.trim());
        if !bare.starts_with('|') {
            table_head = "";
        }
        let between_blocks = fence.is_empty() && (line.starts_with('#') || (bare.is_empty() && length > USUAL * 5 / 4));
        let opening = if fence.is_empty() { table_head } else { fence };
        if (length > USUAL && between_blocks) || length > USUAL * 3 / 2 {
            parts.push(std::mem::replace(&mut part, Part { place: at..at, opening }));
        }
        part.place.end += line.len();
        while part.place.len() > USUAL * 2 {
            let end = text.floor_char_boundary(part.place.start + USUAL * 3 / 2);
            parts.push(Part { place: part.place.start..end, opening: part.opening });
            part = Part { place: end..part.place.end, opening };
        }
        let marks = bare.bytes().take_while(|byte| matches!(byte, b'`' | b'~')).count();
        if !fence.is_empty() {
            let open = fence.trim_start();
            let closes = marks == bare.len()
                && marks >= 3
                && open.starts_with(&bare[..3])
                && !matches!(open.as_bytes().get(marks), Some(b'`' | b'~'));
            fence = if closes { "" } else { fence };
        } else if marks >= 3 && line.len() < 200 && !bare[marks..].contains('`') {
            fence = line;
        } else if table_head.is_empty() && bare.starts_with('|') && bare.bytes().all(|byte| b"|-: ".contains(&byte)) {
            table_head =
                Some(&text[at - previous..at + line.len()]).filter(|head| head.len() < USUAL / 10).unwrap_or_default();
        }
        previous = line.len();
    }
    parts.push(part);
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_are_bounded_and_lose_no_text() {
        let pieces =
            ["# Title\n", "\n", "```é\n", "````\n", "```\n", "| a |\n|---|\n", "| é |\n", "é", "words and words\n"];
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..20 {
            let mut repeated =
                |_| pieces[random.usize(..pieces.len())].repeat([1, 1, 1, 2, 1, 60_000][random.usize(..6)]);
            let text: String = (0..12).map(&mut repeated).collect();
            let parts = cut(&text, 0);
            assert!(parts.iter().all(|part| part.place.len() <= USUAL * 2));
            assert!(parts.iter().map(|part| &text[part.place.clone()]).collect::<String>() == text);
        }
    }

    #[test]
    fn a_code_block_or_a_table_goes_on_in_the_next_part() {
        for (opening, line) in [("```sh\n", "# not a heading\n"), ("| a | b |\n|---|--:|\n", "| 1 | 2 |\n")] {
            let text = opening.to_owned() + &line.repeat(30_000);
            assert_eq!(cut(&text, 0)[1].opening, opening);
        }
    }
}
