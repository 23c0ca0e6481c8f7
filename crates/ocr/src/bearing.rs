//! Which way a page lies: how far askew, and which of its sides is the top.

use std::f64::consts::{FRAC_PI_2, PI};

use document::Fault;

use crate::picture::Picture;
use crate::recognise::Recogniser;
use crate::strip::Strip;

/// A strip that is so many times as long as high has a direction of its own.
const LONG: f64 = 2.5;
/// One that stands across the page's lines and is less long may be a narrow letter.
const ACROSS: f64 = 1.8;
/// So many strips are spelt both ways round, each over at most so many times its height.
const TRIALS: usize = 5;
const TRIAL_LENGTH: f64 = 8.0;
/// A trial that reaches less in both directions, as an unknown script does, tells nothing.
const TELLING: f32 = 0.9;
/// Two trials with this confidence settle it.
const PLAIN: f32 = 0.97;

pub(crate) struct Bearing {
    /// The direction of most writing, in radians clockwise from the right.
    angle: f64,
    /// What is left of that beside whole quarter turns.
    pub(crate) skew: f64,
}

pub(crate) fn find(
    strips: &[Strip],
    picture: &Picture,
    recogniser: &Recogniser,
) -> Result<Bearing, Fault> {
    let mut long: Vec<Strip> =
        strips.iter().copied().filter(|strip| strip.length > LONG * strip.height).collect();
    let skew = skew(&long);
    let is_level =
        |strip: &Strip| (strip.angle - skew).cos().abs() > (strip.angle - skew).sin().abs();
    let balance: f64 =
        long.iter().map(|strip| if is_level(strip) { strip.length } else { -strip.length }).sum();
    let angle = if balance >= 0.0 { skew } else { skew + FRAC_PI_2 };

    long.retain(|strip| is_level(strip) == (balance >= 0.0));
    let (mut lead, mut plain) = (0.0, 0);
    for strip in long.iter().step_by(long.len() / TRIALS + 1) {
        let trial =
            Strip { length: strip.length.min(TRIAL_LENGTH * strip.height), ..strip.facing(angle) };
        let confidence =
            |trial| Ok(recogniser.line(trial, picture)?.map_or(0.0, |line| line.confidence));
        let upright = confidence(trial)?;
        let inverted = confidence(trial.turned(2))?;
        if upright.max(inverted) > TELLING {
            lead += upright - inverted;
        }
        plain += usize::from(upright > PLAIN);
        if plain >= 2 && lead > 0.3 {
            break;
        }
    }
    Ok(Bearing { angle: if lead >= 0.0 { angle } else { angle + PI }, skew })
}

/// The median of the strips' slants, in which each counts by its length.
fn skew(strips: &[Strip]) -> f64 {
    let mut slants: Vec<(f64, f64)> =
        strips.iter().map(|strip| (strip.facing(0.0).angle, strip.length)).collect();
    slants.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut rest = slants.iter().map(|(_, length)| length).sum::<f64>() / 2.0;
    let middle = slants.iter().find(|(_, length)| {
        rest -= length;
        rest <= 0.0
    });
    middle.map_or(0.0, |(slant, _)| *slant)
}

impl Bearing {
    /// The directions in which the strip may have been written.
    pub(crate) fn ways_to_read(&self, strip: Strip) -> Vec<Strip> {
        let along = strip.facing(self.angle);
        if along.height > ACROSS * along.length {
            vec![along.turned(1), along.turned(-1), along]
        } else if along.length > LONG * along.height {
            vec![along]
        } else {
            vec![Strip { angle: self.angle, ..along }]
        }
    }
}
