//! Typesets LaTeX as MathML.

use std::ops::Range;

use math_core::{LatexToMathML, MathDisplay};
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};
use quick_xml::name::QName;

use super::prose::escaped;

/// In bytes. The typesetter recurses as deep as a formula nests, so it gets a stack on which the longest fits.
const LONGEST_FORMULA: usize = 4000;
const STACK: usize = 256 << 20;

const ELEMENTS: &str = "math mi mn mo mtext mspace mrow mfrac msqrt mroot mstyle mpadded mphantom menclose msub msup msubsup \
    munder mover munderover mmultiscripts mprescripts mtable mtr mtd span b i code s u";
const ATTRIBUTES: &str = "display displaystyle scriptlevel mathvariant form stretchy symmetric largeop movablelimits lspace rspace \
    minsize maxsize accent accentunder linethickness width height depth voffset columnspan notation";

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
        let is_plainly_maths = is_block || written[1..].starts_with(['_', '^', '\\']);
        if !is_plainly_maths && (follows_digit || text[place.end..].starts_with(|c: char| c.is_ascii_uppercase())) {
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
            vetted(&typesetter.convert_with_global_state(latex, display).ok()?.mathml)
        };
        formulas.iter().map(typeset).collect()
    };
    let typeset = std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(STACK).spawn_scoped(scope, work).ok()?.join().ok()
    });
    typeset.unwrap_or_default()
}

/// The typesetter lets any address through in `\href`, and any markup in `\operatorname`. So its output is written again,
/// with only what is known to be harmless. `None` if it is not well-formed, or has another element.
fn vetted(mathml: &str) -> Option<String> {
    let (mut reader, mut html) = (Reader::from_str(mathml), String::new());
    loop {
        match reader.read_event().ok()? {
            Event::Start(tag) => html.push_str(&opening(&tag)?),
            Event::Empty(tag) => html.push_str(&format!("{}</{}>", opening(&tag)?, element(tag.name())?)),
            Event::End(tag) => html.push_str(&format!("</{}>", element(tag.name())?)),
            Event::Text(text) => html.push_str(&escaped(&text)),
            Event::GeneralRef(name) => html.push_str(&format!("&{};", escaped(&name))),
            Event::Eof => return Some(html),
            _ => return None,
        }
    }
}

fn element(name: QName<'_>) -> Option<&'static str> {
    if name.as_ref() == "a" { Some("span") } else { ELEMENTS.split(' ').find(|known| *known == name.as_ref()) }
}

fn opening(tag: &BytesStart) -> Option<String> {
    let mut html = format!("<{}", element(tag.name())?);
    for attribute in tag.attributes() {
        let attribute = attribute.ok()?;
        match attribute.key.as_ref() {
            // The policy forbids inline styles, so the page's script sets them.
            "style" => html.push_str(&format!(" data-style=\"{}\"", escaped(&attribute.value))),
            name if ATTRIBUTES.split(' ').any(|known| known == name) => {
                html.push_str(&format!(" {name}=\"{}\"", escaped(&attribute.value)))
            }
            _ => {}
        }
    }
    Some(html + ">")
}
