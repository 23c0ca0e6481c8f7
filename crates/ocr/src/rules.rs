//! The lines that are drawn on a picture, as between the cells of a table.

use kurbo::{Affine, Point, Rect};

use crate::picture::Picture;
use crate::recognise::Line;
use crate::rows::median;

/// In heights of a line of text: the least length of a rule, and how far aside its paper is looked at.
const MIN_LENGTH: f64 = 1.3;
const ASIDE: f64 = 0.15;
/// Of 255: how much darker than the paper on both sides a rule is.
const DARKER: u8 = 30;
/// In pixels: a rule goes on over a shorter break, and where another crosses it.
const MAX_BREAK: usize = 6;
/// A picture with more is a drawing.
const MAX_RULES: usize = 2000;
/// A strip of paper that lies askew has far larger bounds, which are not searched.
const MAX_SEARCHED: f64 = 40e6;

/// On the level picture: left, top, right and bottom.
pub(crate) fn find(picture: &Picture, skew: f64, lines: &[Line]) -> Vec<[f32; 4]> {
    let text = median(lines.iter().map(|line| line.strip.height));
    let whole = Rect::new(0.0, 0.0, picture.width as f64, picture.height as f64);
    let bounds = Affine::rotate(-skew).transform_rect_bbox(whole);
    if lines.len() < 4 || bounds.area() > MAX_SEARCHED {
        return Vec::new();
    }
    let corner = Affine::translate(bounds.origin().to_vec2());
    let mirrored = Affine::new([0.0, 1.0, 1.0, 0.0, 0.0, 0.0]);
    let mut rules = Vec::new();
    for (frame, length, tracks) in [
        (corner, bounds.width(), bounds.height()),
        (corner * mirrored, bounds.height(), bounds.width()),
    ] {
        let search = Search { picture, source: Affine::rotate(skew) * frame, text };
        let found = search.rules(length as usize, tracks as usize);
        rules.extend(found.into_iter().map(|rule| frame.transform_rect_bbox(rule)));
    }
    // The stems of large letters are as long as a short rule.
    let letters = Vec::from_iter(lines.iter().map(|line| {
        (Affine::rotate(-skew) * line.strip.frame()).transform_rect_bbox(Rect::new(
            0.0,
            0.0,
            line.strip.length,
            line.strip.height,
        ))
    }));
    rules.retain(|rule| !letters.iter().any(|line| line.contains_rect(*rule)));
    if rules.len() > MAX_RULES {
        rules.clear();
    }
    rules
        .iter()
        .map(|rule| [rule.x0, rule.y0, rule.x1, rule.y1].map(|side| side.round() as f32))
        .collect()
}

/// A search for the rules that run along the first axis of `source`.
struct Search<'a> {
    picture: &'a Picture<'a>,
    source: Affine,
    /// The height of a line of text.
    text: f64,
}

impl Search<'_> {
    fn rules(&self, length: usize, tracks: usize) -> Vec<Rect> {
        let mut rules: Vec<Rect> = Vec::new();
        for track in 0..tracks {
            for run in self.runs(track as f64, length) {
                // A thick or slanting rule lies on several tracks.
                let mut near = rules.iter_mut().rev().take(64);
                match near.find(|rule| rule.inflate(0.0, 1.0).overlaps(run)) {
                    Some(rule) => *rule = rule.union(run),
                    None => rules.push(run),
                }
            }
            if rules.len() > MAX_RULES {
                break;
            }
        }
        rules.retain(|rule| rule.height() < self.text / 2.0);
        rules
    }

    fn runs(&self, track: f64, length: usize) -> Vec<Rect> {
        let aside = (ASIDE * self.text).max(3.0);
        let is_line = |&step: &usize| {
            let grey =
                |offset| self.picture.grey(self.source * Point::new(step as f64, track + offset));
            grey(0.0).and_then(|middle| middle.checked_add(DARKER)).is_some_and(|limit| {
                [-aside, aside]
                    .into_iter()
                    .all(|offset| grey(offset).is_some_and(|paper| paper >= limit))
            })
        };
        let steps: Vec<usize> = (0..length).filter(is_line).collect();
        let runs = steps.chunk_by(|one, next| next - one <= MAX_BREAK).filter_map(|run| {
            let (first, last) = (*run.first()? as f64, *run.last()? as f64);
            let is_solid = run.len() as f64 > 0.9 * (last - first);
            (is_solid && last - first > MIN_LENGTH * self.text)
                .then(|| Rect::new(first, track, last, track + 1.0))
        });
        runs.collect()
    }
}
