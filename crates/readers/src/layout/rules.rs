//! The lines that part a page's text: drawn rules, typed ones, and the edges of shaded areas.

use kurbo::{Affine, Rect};

use super::lines::{Line, Phrase};
use super::{Area, Page, turn};

/// In points: rules that lie closer side by side are one.
const THICKNESS: f64 = 1.2;
/// In points: rules that lie closer end to end are one.
const JOINT: f64 = 2.0;
/// In points: a thinner area is a rule itself.
const MIN_AREA: f64 = 3.0;
/// Of 255: an area whose colours are all lighter does not show on paper.
const WHITE: u8 = 251;
/// In points: a narrower gap between two areas does not show.
const SEAM: f64 = 0.2;
/// How many other areas one is compared with.
const AREA_SEARCH: usize = 32;
/// Of each direction. A page with more has a drawing, and only the longest are kept.
const MAX_RULES: usize = 1000;
/// So many dashes in a row are a typewriter's rule.
const TYPED_RULE: usize = 12;
/// In font sizes: how far an underline lies below its words, and reaches beyond them, at most.
const UNDERLINE: f64 = 0.25;

/// A level rule lies `at` a height and runs from left to right. An upright one is the reverse.
#[derive(Clone, Copy)]
pub(super) struct Rule {
    pub(super) at: f64,
    pub(super) from: f64,
    pub(super) to: f64,
}

impl Rule {
    pub(super) fn passes(&self, place: f64) -> bool {
        self.from < place && place < self.to
    }
}

/// Both lists are sorted by `at`.
pub(super) struct Rules {
    level: Vec<Rule>,
    upright: Vec<Rule>,
}

impl Rules {
    /// The rules for words at this angle. Typed rules are taken out of the lines.
    pub(super) fn new(page: &Page, angle: i32, lines: &mut Vec<Line>) -> Self {
        let (mut level, mut upright) = (Vec::new(), Vec::new());
        if angle % 90 == 0 {
            let turn = turn(angle);
            for rule in page.rules.iter().map(|rule| turn.transform_rect_bbox(*rule)) {
                if rule.width() > rule.height() {
                    level.push(Rule { at: rule.center().y, from: rule.x0, to: rule.x1 });
                } else {
                    upright.push(Rule { at: rule.center().x, from: rule.y0, to: rule.y1 });
                }
            }
            let areas = shaded(&page.areas, turn);
            level.extend(level_edges(&areas));
            for Area { bounds: Rect { x0, y0, x1, y1 }, .. } in areas {
                upright.extend([x0, x1].map(|at| Rule { at, from: y0, to: y1 }));
            }
        }
        let mut level = joined(level);
        level.retain(|rule| !is_underline(rule, lines));
        lines.retain(|line| {
            let is_rule = line.phrases.iter().all(is_dashes)
                && line.phrases.iter().flat_map(Phrase::letters).count() >= TYPED_RULE;
            if is_rule {
                level.push(Rule { at: line.middle(), from: line.left(), to: line.right() });
            }
            !is_rule
        });
        level.sort_by(|a, b| a.at.total_cmp(&b.at));
        Self { level, upright: joined(upright) }
    }

    pub(super) fn level_between(&self, top: f64, bottom: f64) -> &[Rule] {
        between(&self.level, top, bottom)
    }

    /// The level rules between two lines.
    pub(super) fn parting(&self, above: &Line, below: &Line) -> &[Rule] {
        self.level_between(above.middle(), below.middle())
    }

    pub(super) fn upright(&self) -> &[Rule] {
        &self.upright
    }

    pub(super) fn upright_between(&self, left: f64, right: f64) -> &[Rule] {
        between(&self.upright, left, right)
    }
}

fn between(rules: &[Rule], low: f64, high: f64) -> &[Rule] {
    let rest = &rules[rules.partition_point(|rule| rule.at < low)..];
    &rest[..rest.partition_point(|rule| rule.at <= high)]
}

fn is_dashes(phrase: &Phrase) -> bool {
    phrase.letters().all(|letter| matches!(letter, '-' | '=' | '─' | '═'))
        && phrase.letters().nth(3).is_some()
}

/// The turned areas that show. Word processors shade a cell, and then each of its lines again.
fn shaded(areas: &[Area], turn: Affine) -> Vec<Area> {
    let mut shaded: Vec<Area> = Vec::new();
    for area in areas {
        if area.bounds.size().min_side() < MIN_AREA || area.colour.iter().all(|&part| part > WHITE)
        {
            continue;
        }
        let area = Area { bounds: turn.transform_rect_bbox(area.bounds), ..*area };
        let is_around = |other: &Area| {
            other.colour == area.colour
                && other.bounds.inflate(THICKNESS, THICKNESS).contains_rect(area.bounds)
        };
        if !shaded.iter().rev().take(AREA_SEARCH).any(is_around) {
            shaded.push(area);
        }
    }
    shaded
}

/// The tops and bottoms of areas, but for those where the same colour goes on.
fn level_edges(areas: &[Area]) -> Vec<Rule> {
    let sorted_by = |edge: fn(&Rect) -> f64| {
        let rule = |bounds: &Rect| Rule { at: edge(bounds), from: bounds.x0, to: bounds.x1 };
        let mut edges: Vec<_> =
            areas.iter().map(|area| (rule(&area.bounds), area.colour)).collect();
        edges.sort_by(|a, b| a.0.at.total_cmp(&b.0.at));
        edges
    };
    let (tops, bottoms) = (sorted_by(|bounds| bounds.y0), sorted_by(|bounds| bounds.y1));
    let mut shown = Vec::new();
    for (edges, opposite) in [(&tops, &bottoms), (&bottoms, &tops)] {
        for (edge, colour) in edges {
            let first = opposite.partition_point(|(other, _)| other.at < edge.at - SEAM);
            let near = opposite[first..].iter().take(AREA_SEARCH);
            let goes_on =
                near.take_while(|(other, _)| other.at < edge.at + SEAM).any(|(other, beyond)| {
                    beyond == colour && other.passes(edge.from.midpoint(edge.to))
                });
            if !goes_on {
                shown.push(*edge);
            }
        }
    }
    shown
}

/// Makes one rule of the pieces that it was drawn in.
fn joined(mut pieces: Vec<Rule>) -> Vec<Rule> {
    pieces.retain(|piece| piece.at.is_finite());
    pieces.sort_by(|a, b| a.at.total_cmp(&b.at));
    let mut rules: Vec<Rule> = Vec::new();
    let mut rest = &mut pieces[..];
    while let Some(&Rule { at, .. }) = rest.first() {
        let (track, after) =
            rest.split_at_mut(rest.partition_point(|next| next.at <= at + THICKNESS));
        track.sort_by(|a, b| a.from.total_cmp(&b.from));
        let first = rules.len();
        for piece in track {
            match rules[first..].last_mut() {
                Some(rule) if piece.from <= rule.to + JOINT => rule.to = rule.to.max(piece.to),
                _ => rules.push(*piece),
            }
        }
        rest = after;
    }
    if rules.len() > MAX_RULES {
        rules.sort_by(|a, b| (b.to - b.from).total_cmp(&(a.to - a.from)));
        rules.truncate(MAX_RULES);
    }
    rules.sort_by(|a, b| a.at.total_cmp(&b.at));
    rules
}

fn is_underline(rule: &Rule, lines: &[Line]) -> bool {
    let above = &lines[..lines.partition_point(|line| line.middle() < rule.at)];
    above.iter().rev().take(2).flat_map(|line| line.between(rule.from, rule.to).first()).any(
        |phrase| {
            let reach = UNDERLINE * phrase.size;
            rule.at < phrase.baseline + reach
                && rule.from > phrase.left - reach
                && rule.to < phrase.right + 2.0 * reach
        },
    )
}
