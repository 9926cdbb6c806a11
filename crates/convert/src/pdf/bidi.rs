//! Hebrew and Arabic are drawn as they are seen, and must be stored as they are read.

pub use pdf_oxide::text::bidi::looks_rtl;
use pdf_oxide::text::bidi::reorder_visual_to_logical;
use pdf_oxide::text::rtl_detector::is_rtl_text;

const LEFT_TO_RIGHT_MARK: char = '\u{200e}';
const RIGHT_TO_LEFT_MARK: char = '\u{200f}';

/// Turns the order seen from left to right into the order of reading, or back.
pub fn reorder(text: &str) -> String {
    let letters = || text.chars().filter(|character| character.is_alphabetic());
    let leftwards = letters().filter(|letter| is_rtl_text(u32::from(*letter))).count();
    // A line's first letter is at either end, so most letters decide its direction, and a mark imposes that.
    let mark = if 2 * leftwards >= letters().count() { RIGHT_TO_LEFT_MARK } else { LEFT_TO_RIGHT_MARK };
    reorder_visual_to_logical(&format!("{mark}{text}")).replace(mark, "")
}
