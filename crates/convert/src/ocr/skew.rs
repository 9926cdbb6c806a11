//! Straightens a page. Left to itself, Tesseract loses most lines of a dense page that leans two degrees to the right.

use image::GrayImage;

/// Angles are tried in steps of so many degrees, so many on each side. A page within a few steps is left as it is.
const STEP: f32 = 0.1;
const MOST_STEPS: i16 = 60;
const HARMLESS_STEPS: i16 = 3;
/// Edges of letters are looked for this many pixels apart, as a change of grey of this much.
const SPACING: u32 = 3;
const EDGE_CONTRAST: u8 = 80;
const MOST_EDGES: usize = 30_000;
const WHITE: u8 = 255;

/// The picture, turned, as a PGM file. `None` when it is straight, or of a kind that only Tesseract opens.
pub fn straightened(file: &[u8]) -> Option<Vec<u8>> {
    let page = from_pgm(file).or_else(|| Some(image::load_from_memory(file).ok()?.into_luma8()))?;
    let edges = edges(&page);
    // Of equals, the last wins: a page with no lines stays as it is.
    let steps = (-MOST_STEPS..=MOST_STEPS).chain([0]).max_by_key(|steps| sharpness(&edges, &page, radians(*steps)))?;
    (steps.abs() > HARMLESS_STEPS).then(|| turned(&page, radians(steps)))
}

fn radians(steps: i16) -> f32 {
    (f32::from(steps) * STEP).to_radians()
}

/// As Poppler writes it: three lines, then a byte for each pixel.
fn from_pgm(file: &[u8]) -> Option<GrayImage> {
    let [b"P5", size, b"255", pixels] = file.splitn(4, |byte| *byte == b'\n').collect::<Vec<_>>()[..] else {
        return None;
    };
    let (width, height) = str::from_utf8(size).ok()?.split_once(' ')?;
    GrayImage::from_raw(width.parse().ok()?, height.parse().ok()?, pixels.to_vec())
}

fn edges(page: &GrayImage) -> Vec<(f32, f32)> {
    let grey = |x, y| page.get_pixel(x, y).0[0];
    let mut edges = Vec::new();
    for y in (SPACING..page.height()).step_by(SPACING as usize) {
        let row = (SPACING..page.width()).step_by(SPACING as usize);
        let on_edges = row.filter(|x| grey(*x, y).abs_diff(grey(x - SPACING, y - SPACING)) > EDGE_CONTRAST);
        edges.extend(on_edges.map(|x| (x as f32, y as f32)));
    }
    edges.iter().copied().step_by(edges.len() / MOST_EDGES + 1).collect()
}

/// How well the edges fall into lines at this angle, across the page or, if it is on its side, down it.
fn sharpness(edges: &[(f32, f32)], page: &GrayImage, angle: f32) -> u64 {
    let (slope, extent) = (angle.tan(), page.width() + page.height());
    let line_of = |offset: f32| ((offset + extent as f32) / SPACING as f32) as usize;
    let mut across = vec![0u64; line_of(extent as f32) + 1];
    let mut down = across.clone();
    for (x, y) in edges {
        across[line_of(y - slope * x)] += 1;
        down[line_of(x + slope * y)] += 1;
    }
    let contrast = |counts: &[u64]| counts.windows(3).map(|near| near[0].abs_diff(near[2]).pow(2)).sum::<u64>();
    contrast(&across).max(contrast(&down))
}

/// On a page large enough to keep the corners.
fn turned(page: &GrayImage, angle: f32) -> Vec<u8> {
    let (sin, cos) = angle.sin_cos();
    let (old_width, old_height) = (page.width() as f32, page.height() as f32);
    let (width, height) = (old_width + old_height * sin.abs(), old_height + old_width * sin.abs());
    let (pixels, stride) = (page.as_raw(), page.width() as usize);
    let grey_at = |x: f32, y: f32| {
        if x < 0.0 || y < 0.0 || x >= old_width - 1.0 || y >= old_height - 1.0 {
            return WHITE;
        }
        let (at, rightwards, downwards) = (y as usize * stride + x as usize, x.fract(), y.fract());
        let blend = |at: usize| f32::from(pixels[at]) * (1.0 - rightwards) + f32::from(pixels[at + 1]) * rightwards;
        (blend(at) * (1.0 - downwards) + blend(at + stride) * downwards + 0.5) as u8
    };
    let mut file = format!("P5\n{} {}\n{WHITE}\n", width as u32, height as u32).into_bytes();
    for row in 0..height as u32 {
        for column in 0..width as u32 {
            let (x, y) = (column as f32 - width / 2.0, row as f32 - height / 2.0);
            file.push(grey_at(old_width / 2.0 + cos * x - sin * y, old_height / 2.0 + sin * x + cos * y));
        }
    }
    file
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_come_out_level_whichever_way_they_lean_or_run() {
        for (degrees, is_on_its_side) in [(2.0, false), (-2.0, false), (-2.0, true)] {
            let is_ink = |x, y| (if is_on_its_side { x } else { y }) % 30 < 10 && x > 20 && y > 20;
            let level = GrayImage::from_fn(400, 400, |x, y| [if is_ink(x, y) { 0 } else { WHITE }].into());
            let mended = straightened(&turned(&level, f32::to_radians(degrees))).unwrap();
            assert_eq!(straightened(&mended), None);
        }
    }
}
