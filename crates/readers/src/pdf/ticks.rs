//! Tick boxes that are only drawn: a small square beside a label, with or without a mark in it.

use hayro::hayro_interpret::DrawMode;
use hayro::kurbo::{BezPath, PathEl, Point, Rect, Shape};

use super::area;
use super::scene::{Figure, Form, Glyph, Ink, Scene};
use crate::colour::Colour;
use crate::symbols;

/// In points. A smaller square is a bullet or a point of a chart, and a larger one a frame.
const SIDES: std::ops::RangeInclusive<f64> = 5.5..=20.0;
/// Of one page. More squares are a pattern or a chart. Each is compared with all else on the page.
const MAX_SQUARES: usize = 1000;
const MAX_COMPARISONS: usize = 50_000_000;
/// What people type into a box to tick it.
const MARKS: &str = "xX×✓✔✕✖✗✘☓√■●•◼🗸🗴🗶";

/// Whether a path may be a box, or the mark in one.
pub(super) fn is_small(bounds: Rect) -> bool {
    (2.0..SIDES.end() * 1.5).contains(&bounds.size().max_side())
}

/// Of a small path, in points.
pub(super) fn form(path: &BezPath, mode: &DrawMode) -> Form {
    let bounds = path.control_box();

    // A circle fills 79% of its bounds.
    let is_boxy = |part: &&[PathEl]| {
        let closed: BezPath = part.iter().copied().chain([PathEl::ClosePath]).collect();
        let own = closed.control_box().area();
        closed.area().abs() > own * 0.88 && own > bounds.area() * 0.45
    };

    match (area::parts(path).filter(is_boxy).count(), mode) {
        (1, DrawMode::Stroke(_)) | (2, _) => Form::Frame,
        (1, _) => Form::Patch,
        _ => Form::Mark,
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Filling {
    Empty,
    Ticked,
    /// Black all over, as a ticked box or as a key to a chart.
    Black,
    /// A key to a chart.
    Coloured,
    /// A cell, or a frame around a letter.
    Other,
}

struct Square {
    bounds: Rect,
    filling: Filling,
}

/// Adds a glyph for each drawn box. `figures` and the scene's glyphs are those that are seen.
pub(super) fn add(figures: &[Figure], scene: &mut Scene) {
    tick_printed_boxes(figures, scene);
    let places = squares(figures);
    let others = figures.len() + scene.glyphs.len() + scene.shapes.len();
    if places.len() > MAX_SQUARES || places.len() * others > MAX_COMPARISONS {
        return;
    }
    let square = |bounds| Square { bounds, filling: filling(bounds, figures, scene) };
    let squares: Vec<Square> = places.into_iter().map(square).collect();
    let is_labelled: Vec<bool> =
        squares.iter().map(|square| label(square.bounds, &squares, scene).is_some()).collect();
    for square in &squares {
        let bounds = square.bounds;
        let Some(is_ticked) = state(square, &squares) else { continue };
        // Where most squares of a size have no label, they are the points of a chart.
        let alike = squares
            .iter()
            .zip(&is_labelled)
            .filter(|(other, _)| (other.bounds.width() - bounds.width()).abs() < 0.05);
        let lead: i32 = alike.map(|(_, &is_labelled)| if is_labelled { 1 } else { -1 }).sum();
        let Some(label) = label(bounds, &squares, scene).filter(|_| is_ticked || lead > 0) else {
            continue;
        };
        let Glyph { origin, size, mcid, .. } = scene.glyphs[label];
        let is_beside = (origin.y - size * 0.3 - bounds.center().y).abs() < size * 0.5;
        let start = Point::new(bounds.x0, if is_beside { origin.y } else { bounds.y1 });
        let glyph = scene.stand_in(if is_ticked { "☒" } else { "☐" }, start, bounds.width(), size);
        for typed in scene.glyphs.iter_mut().filter(|glyph| bounds.contains(glyph.point(0.5, 0.5)))
        {
            typed.text = 0..0;
        }
        scene.glyphs.insert(label + usize::from(origin.x < bounds.x0), Glyph { mcid, ..glyph });
        scene.rules.retain(|rule| !bounds.inflate(1.5, 1.5).contains_rect(*rule));
    }
}

/// An empty box that is a glyph is ticked by a mark, or replaced by a field's box, on top of it.
fn tick_printed_boxes(figures: &[Figure], scene: &mut Scene) {
    let is_box = |glyph: &Glyph| matches!(scene.text(glyph), "☐" | "□" | "❏" | "❑" | "◻");
    let boxes: Vec<usize> =
        (0..scene.glyphs.len()).filter(|&index| is_box(&scene.glyphs[index])).collect();
    if boxes.len() * (scene.glyphs.len() + figures.len()) > MAX_COMPARISONS {
        return;
    }
    for index in boxes {
        let body = scene.glyphs[index].body();
        let is_on_top = |(other, glyph): &(usize, &Glyph)| {
            let text = scene.text(glyph);
            *other != index
                && body.contains(glyph.point(0.5, 0.5))
                && (is_mark(text) || is_tick_box(text))
        };
        let typed = scene.glyphs.iter().enumerate().find(is_on_top).map(|(other, _)| other);
        let Glyph { depth, is_painted, .. } = scene.glyphs[index];
        let is_drawn = |figure: &Figure| {
            is_painted
                && figure.form == Form::Mark
                && figure.depth >= depth
                && is_in(figure.bounds, body)
        };
        if scene.is_blank(&scene.glyphs[index]) || typed.is_none() && !figures.iter().any(is_drawn)
        {
            continue;
        }
        let is_ticked = typed.is_none_or(|other| scene.text(&scene.glyphs[other]) != "☐");
        scene.glyphs[index].text = scene.spell(if is_ticked { "☒" } else { "☐" });
        if let Some(other) = typed {
            scene.glyphs[other].text = 0..0;
        }
    }
}

fn is_mark(text: &str) -> bool {
    text.trim().parse().is_ok_and(|sign: char| MARKS.contains(sign))
}

fn is_tick_box(text: &str) -> bool {
    text.parse().ok().and_then(symbols::tick_box).is_some()
}

/// Whether a mark is the size of one that ticks this box, and has its middle there.
fn is_in(mark: Rect, square: Rect) -> bool {
    let ratio = mark.size().max_side() / square.size().max_side();
    square.inset(-square.width() * 0.1).contains(mark.center()) && (0.3..2.0).contains(&ratio)
}

fn is_square(bounds: Rect) -> bool {
    SIDES.contains(&bounds.width()) && bounds.size().max_side() < bounds.size().min_side() * 1.2
}

/// Outlines, four lines that make one, and patches with a mark drawn on them.
fn squares(figures: &[Figure]) -> Vec<Rect> {
    let mut squares: Vec<Rect> = Vec::new();
    for (index, figure) in figures.iter().enumerate() {
        let next = &figures[index..figures.len().min(index + 4)];
        let is_marked = |mark: &Figure| {
            mark.form == Form::Mark
                && mark.ink != figure.ink
                && figure.bounds.contains_rect(mark.bounds)
        };
        let bounds = match figure.form {
            Form::Frame => Some(figure.bounds),
            Form::Patch => next.get(1).is_some_and(is_marked).then_some(figure.bounds),
            Form::Line => enclosed(next),
            Form::Mark => None,
        };
        if let Some(bounds) =
            bounds.filter(|&bounds| is_square(bounds) && squares.len() <= MAX_SQUARES)
            && !squares.iter().any(|known| known.center().distance(bounds.center()) < 2.0)
        {
            squares.push(bounds);
        }
    }
    squares
}

fn enclosed(lines: &[Figure]) -> Option<Rect> {
    let bounds = lines.iter().map(|line| line.bounds).reduce(|all, line| all.union(line))?;
    let Point { x, y } = bounds.center();
    let has_side = |middle: (f64, f64)| {
        lines.iter().any(|line| {
            line.form == Form::Line && line.bounds.center().distance(middle.into()) < 1.5
        })
    };
    [(x, bounds.y0), (x, bounds.y1), (bounds.x0, y), (bounds.x1, y)]
        .into_iter()
        .all(has_side)
        .then_some(bounds)
}

fn filling(bounds: Rect, figures: &[Figure], scene: &Scene) -> Filling {
    let inner = bounds.inset(-bounds.width() * 0.15);
    let is_long = |rule: &&Rect| rule.size().max_side() > bounds.width() * 1.6;
    let touching =
        scene.rules.iter().filter(is_long).filter(|rule| rule.overlaps(bounds.inflate(0.3, 0.3)));
    let is_crossed = touching.clone().any(|rule| rule.overlaps(inner));
    let typed: Vec<&str> = scene
        .glyphs
        .iter()
        .filter(|glyph| bounds.contains(glyph.point(0.5, 0.5)) && !scene.is_blank(glyph))
        .map(|glyph| scene.text(glyph))
        .collect();
    let has_picture =
        scene.shapes.iter().any(|shape| shape.ink == Ink::Picture && is_in(shape.bounds, bounds));
    if is_crossed || touching.count() > 1 || has_picture || !typed.iter().all(|text| is_mark(text))
    {
        return Filling::Other;
    }
    let inside = || figures.iter().filter(|figure| is_in(figure.bounds, bounds));
    let is_whole = |figure: &Figure| {
        figure.form == Form::Patch && figure.bounds.width() > bounds.width() * 0.85
    };
    let ground = inside()
        .rfind(|figure| is_whole(figure))
        .map_or(Ink::Plain(Colour::WHITE.0), |patch| patch.ink);
    let Some(ground) = ground.colour().map(|colour| colour.over(Colour::WHITE)) else {
        return Filling::Coloured;
    };
    let is_tick = |figure: &&Figure| {
        matches!(figure.form, Form::Mark | Form::Patch)
            && !is_whole(figure)
            && figure.ink.shows_on(ground)
    };
    let ticks = inside().filter(is_tick).count();
    let channels = &ground.0[..3];
    match ticks {
        // Hatching.
        5.. => Filling::Coloured,
        _ if ticks > 0 || !typed.is_empty() => Filling::Ticked,
        _ if channels.iter().all(|&channel| channel > 0.85) => Filling::Empty,
        _ if channels.iter().all(|&channel| channel < 0.2) => Filling::Black,
        _ => Filling::Coloured,
    }
}

/// Whether the square is ticked, or `None` if it and its neighbours show that it is no tick box.
fn state(square: &Square, squares: &[Square]) -> Option<bool> {
    let (bounds, side) = (square.bounds, square.bounds.width());
    let alike = || {
        squares.iter().filter(|other| {
            other.bounds != bounds && (other.bounds.width() - side).abs() < side * 0.15
        })
    };
    // The cells of a comb stand side by side, and those of a grid touch.
    let is_cell = alike().any(|other| other.bounds.overlaps(bounds.inflate(side * 0.5, 0.2)));
    let is_key = alike().any(|other| {
        other.filling == Filling::Coloured
            && other.bounds.center().distance(bounds.center()) < side * 20.0
    });
    match square.filling {
        _ if is_cell => None,
        Filling::Ticked => Some(true),
        Filling::Empty if !is_key => Some(false),
        Filling::Black if !is_key && alike().any(|other| other.filling == Filling::Empty) => {
            Some(true)
        }
        _ => None,
    }
}

/// The nearest glyph on the box's line. It may be far only if the box is one of a column.
fn label(bounds: Rect, squares: &[Square], scene: &Scene) -> Option<usize> {
    let gap = |glyph: &Glyph| {
        (glyph.origin.x - bounds.x1).max((bounds.x0 - glyph.point(1.0, 0.0).x) * 1.5)
    };
    let is_level = |glyph: &Glyph| {
        let middle = glyph.point(0.5, 0.5);
        glyph.direction.x > 0.99
            && (middle.y - bounds.center().y).abs() < bounds.height() * 0.8
            && !bounds.contains(middle)
    };
    let level = scene
        .glyphs
        .iter()
        .enumerate()
        .filter(|(_, glyph)| is_level(glyph) && !scene.is_blank(glyph));
    let (index, nearest) = level.min_by(|one, other| gap(one.1).total_cmp(&gap(other.1)))?;
    let is_in_column = squares
        .iter()
        .any(|other| other.bounds != bounds && (other.bounds.x0 - bounds.x0).abs() < 0.2);
    let is_near = gap(nearest) < bounds.width() * 4.0 || is_in_column && bounds.width() >= 7.0;
    (is_near && bounds.width() > nearest.size * 0.55).then_some(index)
}
