//! Text that is struck out. A PDF does not say so: it draws a line, or has a reader's annotation draw one.

use pdf_oxide::content::parser::parse_content_stream_paths_only;
use pdf_oxide::content::{Matrix, Operator};

use super::lines::Glyph;

/// A page with more drawing than this, in bytes, is a chart or a map.
const LONGEST_CONTENT: usize = 1 << 20;
/// In points: a filled rectangle this thin is a line.
const THICKEST: f32 = 2.0;
/// As multiples of the font size: how far above the baseline a strike runs, and how far from a letter it may start.
const HEIGHT: std::ops::Range<f32> = 0.15..0.55;
const OVERHANG: f32 = 0.6;

/// Level, and measured as glyphs are: `y` runs downwards.
struct Rule {
    left: f32,
    right: f32,
    y: f32,
    /// A strike starts where a letter does. The grid of a chart, which runs through its labels, does not.
    starts_at_a_glyph: bool,
}

/// From the top down.
#[derive(Default)]
pub struct Strikes(Vec<Rule>);

impl Strikes {
    /// `marked` gives the left, the right and the height on the page of the lines that annotations draw.
    pub fn find(content: &[u8], marked: impl Iterator<Item = [f32; 3]>) -> Self {
        let lines = drawn_lines(content).into_iter().chain(marked);
        let mut rules: Vec<_> =
            lines.map(|[a, b, y]| Rule { left: a.min(b), right: a.max(b), y: -y, starts_at_a_glyph: false }).collect();
        rules.sort_by(|a, b| a.y.total_cmp(&b.y));
        Self(rules)
    }

    /// Glyphs are asked about in the order of drawing.
    pub fn cross(&mut self, glyph: &Glyph) -> bool {
        let first = self.0.partition_point(|rule| rule.y < glyph.baseline - HEIGHT.end * glyph.size);
        let mut level =
            self.0[first..].iter_mut().take_while(|rule| rule.y < glyph.baseline - HEIGHT.start * glyph.size);
        level.any(|rule| {
            let covers = (rule.left..rule.right).contains(&((glyph.left + glyph.right) / 2.0));
            rule.starts_at_a_glyph |= covers && (rule.left - glyph.left).abs() < OVERHANG * glyph.size;
            covers && rule.starts_at_a_glyph
        })
    }
}

fn drawn_lines(content: &[u8]) -> Vec<[f32; 3]> {
    let operators = (content.len() <= LONGEST_CONTENT).then(|| parse_content_stream_paths_only(content).ok()).flatten();
    let (mut transform, mut saved) = (Matrix::identity(), Vec::new());
    let (mut lines, mut points) = (Vec::new(), Vec::new());
    for operator in operators.unwrap_or_default() {
        match operator {
            Operator::SaveState => saved.push(transform),
            Operator::RestoreState => transform = saved.pop().unwrap_or(transform),
            Operator::Cm { a, b, c, d, e, f } => transform = Matrix { a, b, c, d, e, f }.multiply(&transform),
            Operator::MoveTo { x, y } | Operator::LineTo { x, y } => points.push(transform.transform_point(x, y)),
            Operator::Rectangle { x, y, width, height } => {
                points.extend([transform.transform_point(x, y), transform.transform_point(x + width, y + height)]);
            }
            Operator::Stroke
            | Operator::CloseAndStroke
            | Operator::Fill
            | Operator::FillEvenOdd
            | Operator::FillStroke => {
                let extent = |values: &mut dyn Iterator<Item = f32>| {
                    values.fold((f32::MAX, f32::MIN), |(least, most), value| (least.min(value), most.max(value)))
                };
                let (left, right) = extent(&mut points.iter().map(|point| point.x));
                let (bottom, top) = extent(&mut points.drain(..).map(|point| point.y));
                if right - left > THICKEST && top - bottom <= THICKEST {
                    lines.push([left, right, (bottom + top) / 2.0]);
                }
            }
            Operator::EndPath | Operator::CloseFillStroke | Operator::FillStrokeEvenOdd => points.clear(),
            _ => {}
        }
    }
    lines
}
