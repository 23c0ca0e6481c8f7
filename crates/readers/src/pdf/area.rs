//! The area that a path fills.

use hayro::hayro_interpret::FillRule;
use hayro::kurbo::{self, BezPath, Line, PathEl, Point};

/// In points: how far the straight edges may be from the curves.
const TOLERANCE: f64 = 0.2;
/// In points. A curve that reaches further is taken by its ends, as it would have too many edges.
const MAX_EXTENT: f64 = 100_000.0;

pub(super) struct Area {
    pub(super) edges: Vec<Line>,
    rule: FillRule,
}

impl Area {
    pub(super) fn new(path: &BezPath, rule: FillRule) -> Self {
        let mut edges = Vec::new();
        for part in parts(path) {
            let mut corners: Vec<Point> = Vec::new();
            let is_near = |point: &Point| point.to_vec2().length() < MAX_EXTENT;
            let is_tame = |element: &PathEl| match element {
                PathEl::QuadTo(one, end) => [one, end].into_iter().all(is_near),
                PathEl::CurveTo(one, other, end) => [one, other, end].into_iter().all(is_near),
                _ => element.end_point().iter().all(is_near),
            };
            if part.iter().all(is_tame) {
                kurbo::flatten(part.iter().copied(), TOLERANCE, |element| {
                    corners.extend(element.end_point())
                });
            } else {
                corners.extend(part.iter().filter_map(PathEl::end_point));
            }
            // Filling a path closes each of its parts.
            let ends = corners.iter().cycle().skip(1);
            edges.extend(corners.iter().zip(ends).map(|(&start, &end)| Line::new(start, end)));
        }
        Self { edges, rule }
    }

    pub(super) fn contains(&self, point: Point) -> bool {
        let mut winding = 0_i64;
        for &Line { p0: start, p1: end } in &self.edges {
            let is_downwards = end.y > point.y;
            if (start.y > point.y) != is_downwards
                && ((end - start).cross(point - start) > 0.0) == is_downwards
            {
                winding += if is_downwards { 1 } else { -1 };
            }
        }
        if self.rule == FillRule::EvenOdd { winding % 2 != 0 } else { winding != 0 }
    }
}

/// Each starts with a move.
pub(super) fn parts(path: &BezPath) -> impl Iterator<Item = &[PathEl]> {
    let all = path.elements().chunk_by(|_, next| !matches!(next, PathEl::MoveTo(_)));
    all.filter(|part| matches!(part, [PathEl::MoveTo(_), _, ..]))
}
