//! How large the glyphs of a run are, where their transforms mislead.

use hayro::hayro_interpret::font::{Glyph, GlyphRun, PositionedGlyph};
use hayro::kurbo::Vec2;

/// In thousandths of the font's size.
pub(super) fn width(glyph: &Glyph) -> f64 {
    let width = match glyph {
        Glyph::Outline(glyph) => glyph.advance_width(),
        Glyph::Type3(glyph) => glyph.advance_width(),
    };
    width.unwrap_or(500.0).into()
}

/// A Type 3 font has a scale of its own, which only its widths give away.
pub(super) fn em(run: &GlyphRun) -> f64 {
    if !matches!(run.glyphs().first().map(|first| &**first), Some(Glyph::Type3(_))) {
        return 1000.0;
    }
    let mean =
        run.glyphs().iter().map(|glyph| width(glyph)).sum::<f64>() / run.glyphs().len() as f64;
    if mean == 0.0 || (150.0..1500.0).contains(&mean) { 1000.0 } else { 2.0 * mean.abs() }
}

/// The stand-in for a font that is not embedded is stretched, glyph by glyph, to the widths that
/// the file gives. If so, this is the ratio of the run's width to its height without that.
pub(super) fn unstretched(run: &GlyphRun, stand_ins: &mut Vec<u128>) -> Option<f64> {
    let scales = |glyph: &PositionedGlyph| {
        let [a, b, c, d, ..] = glyph.transform().as_coeffs();
        (Vec2::new(a, b).length(), Vec2::new(c, d).length())
    };
    let first = run.glyphs().first()?;
    let (Glyph::Outline(outline), (along, up)) = (&**first, scales(first)) else { return None };
    let varies = run.glyphs().iter().any(|glyph| scales(glyph).0 != along);
    if !varies && along == up {
        return None;
    }
    let font = outline.identifier().font_key();
    if !stand_ins.contains(&font) {
        stand_ins.push(varies.then_some(font)?);
    }
    let step = |pair: &[PositionedGlyph]| {
        let distance = pair[1].transform().translation() - pair[0].transform().translation();
        distance.length() / width(&pair[0]) / up
    };
    let mut steps = Vec::from_iter(run.glyphs().windows(2).map(step));
    steps.sort_by(f64::total_cmp);
    Some(if steps.len() < 3 { 1.0 } else { steps[steps.len() / 3].min(1.05) })
}
