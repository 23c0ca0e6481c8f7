//! From the detector's map to a strip for each line, as in "Real-time Scene Text Detection with
//! Differentiable Binarization" by Liao and others: the marked bands are widened to the whole letters.

use kurbo::{Affine, Point, Rect};

use crate::strip::Strip;

/// A pixel with a higher chance belongs to a band, and a band needs the second on average.
const MARKED: f32 = 0.3;
const LIKELY: f32 = 0.5;
/// A band grows on each side by this many times its area over its perimeter.
const GROWTH: f64 = 1.6;
/// In pixels: a thinner band is a speck.
const MIN_SIDE: f64 = 3.0;

pub(crate) struct Map {
    pub(crate) width: usize,
    /// Row by row.
    pub(crate) chances: Vec<f32>,
}

pub(crate) fn strips(map: &Map) -> Vec<Strip> {
    let mut is_open: Vec<bool> = map.chances.iter().map(|&chance| chance > MARKED).collect();
    let mut strips = Vec::new();
    for start in 0..is_open.len() {
        if is_open[start] {
            let band = flood(start, map.width, &mut is_open);
            let sum: f32 = band.iter().map(|&index| map.chances[index]).sum();
            if sum >= LIKELY * band.len() as f32 {
                strips.extend(around(&band, map.width));
            }
        }
    }
    strips
}

/// Takes the open pixels that hang together with the first, corners included.
fn flood(start: usize, width: usize, is_open: &mut [bool]) -> Vec<usize> {
    let (mut band, mut next) = (vec![start], 0);
    is_open[start] = false;
    while let Some(&index) = band.get(next) {
        next += 1;
        let (x, y) = (index % width, index / width);
        for row in y.saturating_sub(1)..=y + 1 {
            for column in x.saturating_sub(1)..(x + 2).min(width) {
                let neighbour = row * width + column;
                if is_open.get_mut(neighbour).is_some_and(std::mem::take) {
                    band.push(neighbour);
                }
            }
        }
    }
    band
}

/// The grown rectangle along the band's main axis.
fn around(band: &[usize], width: usize) -> Option<Strip> {
    let points = || {
        band.iter()
            .map(|index| Point::new((index % width) as f64 + 0.5, (index / width) as f64 + 0.5))
    };
    let mean = points().map(Point::to_vec2).sum::<kurbo::Vec2>() / band.len() as f64;
    let (mut spread, mut lean) = (0.0, 0.0);
    for offset in points().map(|point| point - mean) {
        spread += offset.x * offset.x - offset.y * offset.y;
        lean += 2.0 * offset.x * offset.y;
    }
    let angle = lean.atan2(spread) / 2.0;
    let back = Affine::rotate(-angle);
    let first = back * points().next()?;
    let bounds =
        points().fold(Rect::from_points(first, first), |all, point| all.union_pt(back * point));
    let (length, height) = (bounds.width() + 1.0, bounds.height() + 1.0);
    let growth = GROWTH * length * height / (length + height);
    let centre = Affine::rotate(angle) * bounds.center();
    (length.min(height) >= MIN_SIDE).then_some(Strip {
        centre,
        angle,
        length: length + growth,
        height: height + growth,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slanted_band_gives_one_strip_and_a_speck_none() {
        let chance = |index: usize| {
            let (x, y) = ((index % 200) as f64, (index / 200) as f64);
            let is_on_band = (20.0..180.0).contains(&x) && (y - 20.0 - x * 0.1).abs() < 4.0;
            if is_on_band || index == 5 { 0.9 } else { 0.0 }
        };
        let found = strips(&Map { width: 200, chances: (0..200 * 60).map(chance).collect() });
        let [strip] = found[..] else { panic!("{found:?}") };
        assert!((strip.angle - 0.1).abs() < 0.01, "{strip:?}");
        assert!(strip.centre.distance(Point::new(100.0, 30.5)) < 1.0, "{strip:?}");
        assert!((18.0..25.0).contains(&strip.height), "{strip:?}");
    }
}
