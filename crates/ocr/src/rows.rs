//! From spelt strips to words on baselines.
//!
//! A strip's height and middle vary with its letters, and a photo's rows bend. The layout would take
//! that for raised text or for new lines, so the strips of a row get one baseline and one size.

use std::f64::consts::FRAC_PI_2;

use document::RecognisedWord;
use kurbo::{Affine, Point, Rect};

use crate::recognise::Line;

/// A font's size, as a share of its strip's height.
const SIZE: f64 = 0.88;
/// The share of a strip's height that a word's box has.
const BOX: f64 = 0.75;
/// In sizes. A till's space is as wide as the first between the inks, and the layout is told the second.
const WIDEST_SPACE: f64 = 1.0;
const SPACE: f64 = 0.3;
/// In sizes: how far the baseline lies below a strip's middle.
const DROP: f64 = 0.3;
/// In heights of the lower strip: how far the facing ends of two in a row differ at most.
const LEVEL: f64 = 0.45;
/// A strip that is more times as high as its neighbour is not of its row.
const ALIKE: f64 = 1.8;
/// A row whose height is within this factor of the page's usual one has that height.
const USUAL: f64 = 1.25;

/// A line on the level picture, turned so that it runs to the right.
struct Placed<'a> {
    line: &'a Line,
    turns: u8,
    /// From the strip's own points.
    frame: Affine,
    /// The middles of its ends.
    start: Point,
    end: Point,
}

impl<'a> Placed<'a> {
    fn new(line: &'a Line, skew: f64) -> Self {
        let strip = line.strip;
        let turns = ((strip.angle - skew) / FRAC_PI_2).round();
        let frame = Affine::rotate(-skew - turns * FRAC_PI_2) * strip.frame();
        let [start, end] =
            [0.0, strip.length].map(|along| frame * Point::new(along, strip.height / 2.0));
        Self { line, turns: turns.rem_euclid(4.0) as u8, frame, start, end }
    }

    fn height(&self) -> f64 {
        self.line.strip.height
    }

    fn middle(&self) -> f64 {
        self.start.y.midpoint(self.end.y)
    }

    /// How far the next one's start lies above or below this one's end, if it can go on with its row.
    fn step_to(&self, next: &Self) -> Option<f64> {
        let (lower, higher) = (self.height().min(next.height()), self.height().max(next.height()));
        let step = (next.start.y - self.end.y).abs();
        let follows = self.turns == next.turns && next.start.x > self.end.x - 1.5 * higher;
        (follows && step < LEVEL * lower && higher < ALIKE * lower).then_some(step)
    }
}

pub(crate) fn arrange(lines: &[Line], skew: f64) -> Vec<RecognisedWord> {
    let mut placed: Vec<Placed> = lines.iter().map(|line| Placed::new(line, skew)).collect();
    placed.sort_by(|a, b| a.start.x.total_cmp(&b.start.x));
    let usual = median(placed.iter().map(Placed::height));
    let mut rows: Vec<Vec<Placed>> = Vec::new();
    for next in placed {
        let steps = rows.iter_mut().filter_map(|row| Some((row.last()?.step_to(&next)?, row)));
        match steps.min_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((_, row)) => row.push(next),
            None => rows.push(vec![next]),
        }
    }
    let middle = |row: &[Placed]| median(row.iter().map(Placed::middle));
    rows.sort_by(|a, b| a[0].turns.cmp(&b[0].turns).then(middle(a).total_cmp(&middle(b))));

    let mut words = Vec::new();
    for row in &rows {
        let height = median(row.iter().map(Placed::height));
        let size =
            SIZE * if (usual / USUAL..usual * USUAL).contains(&height) { usual } else { height };
        for placed in row {
            words.extend(words_of(placed, middle(row) + DROP * size, size));
        }
    }
    words
}

fn words_of(placed: &Placed, baseline: f64, size: f64) -> impl Iterator<Item = RecognisedWord> {
    let strip = placed.line.strip;
    let margin = strip.height * (1.0 - BOX) / 2.0;
    // A tenth of a pixel is exact enough, and short in JSON.
    let short = |length: f64| ((length * 10.0).round() / 10.0) as f32;
    let words = &placed.line.words;
    words.iter().enumerate().map(move |(index, word)| {
        let next = words.get(index + 1).filter(|next| next.left - word.right < WIDEST_SPACE * size);
        let right = next.map_or(word.right, |next| word.right.max(next.left - SPACE * size));
        let own = Rect::new(word.left, margin, word.right, strip.height - margin);
        let Rect { x0, y0, x1, y1 } = strip.frame().transform_rect_bbox(own);
        let edge = |along| short((placed.frame * Point::new(along, strip.height / 2.0)).x);
        RecognisedWord {
            text: word.text.clone(),
            place: [x0, y0, x1, y1].map(short),
            turns: placed.turns,
            left: edge(word.left),
            right: edge(right),
            baseline: short(baseline),
            size: short(size),
            confidence: (word.confidence * 100.0).round() / 100.0,
        }
    })
}

pub(crate) fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or_default()
}
