//! Typesets LaTeX as MathML.

use std::ops::Range;

use math_core::{LatexToMathML, MathDisplay};

/// In bytes. The typesetter recurses as deep as a formula nests, so it gets a stack on which the longest fits.
const LONGEST_FORMULA: usize = 4000;
const STACK: usize = 256 << 20;

pub struct Formula {
    pub latex: String,
    pub is_block: bool,
}

impl Formula {
    /// From what the parser took for one. `None` for prices and variables, as in `5$/h or 6$/h` and `$HOME/$USER`.
    pub fn at(text: &str, place: Range<usize>) -> Option<Self> {
        let written = &text[place.clone()];
        let is_block = written.starts_with("$$");
        let follows_digit = text[..place.start].ends_with(|c: char| c.is_ascii_digit());
        if !is_block && (follows_digit || text[place.end..].starts_with(|c: char| c.is_ascii_uppercase())) {
            return None;
        }
        let is_quoted =
            written.lines().skip(1).all(|line| line.trim_start().starts_with('>')) && written.contains('\n');
        let marks: &[char] = if is_quoted { &[' ', '\t', '>'] } else { &[] };
        let signs = if is_block { "$$".len() } else { "$".len() };
        let lines = written.get(signs..written.len().checked_sub(signs)?)?.split_inclusive('\n');
        Some(Self { latex: lines.map(|line| line.trim_start_matches(marks)).collect(), is_block })
    }
}

/// The MathML of each formula; `None` for one that cannot be typeset.
pub fn typeset(formulas: &[&Formula]) -> Vec<Option<String>> {
    if formulas.is_empty() {
        return Vec::new();
    }
    let work = || {
        let mut typesetter = LatexToMathML::default();
        let typeset = |formula: &&Formula| {
            let display = if formula.is_block { MathDisplay::Block } else { MathDisplay::Inline };
            let latex = Some(&formula.latex).filter(|latex| latex.len() <= LONGEST_FORMULA)?;
            Some(defused(&typesetter.convert_with_global_state(latex, display).ok()?.mathml))
        };
        formulas.iter().map(typeset).collect()
    };
    let typeset = std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(STACK).spawn_scoped(scope, work).ok()?.join().ok()
    });
    typeset.unwrap_or_default()
}

/// `\href` takes any address, and `\label` any id. The policy forbids inline styles, so the page's script sets those.
fn defused(mathml: &str) -> String {
    mathml.replace(" href=\"", " data-href=\"").replace(" id=\"", " data-id=\"").replace(" style=\"", " data-style=\"")
}
