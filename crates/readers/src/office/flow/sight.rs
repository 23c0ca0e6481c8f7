//! Whether a run's ink shows among the shapes that lie under and over it.

use super::Look;
use super::area::{Area, Station};
use crate::colour::Colour;
use crate::office::theme::Fill;

/// With more shapes near a run, none is looked at, and the ground is unknown.
pub(super) const MAX_NEAR_LAYERS: usize = 256;
/// Less than this shows of what lies under a fill that covers it.
const MAX_SHINE_THROUGH: f32 = 0.02;
/// The shadow, the relief or the white inside of clearer ink cannot be seen.
const MIN_OPACITY: f32 = 0.04;
/// On a ground with less brightness, from 0 to 1, the automatic colour may be white.
const DARK: f32 = 0.62;
/// With less, it is white in every program.
const VERY_DARK: f32 = 0.22;
/// The rim of a run's area at each side, and at its top and foot, in the size of its font.
const RIM_ACROSS: f32 = 0.5;
const RIM_DOWN: f32 = 0.15;

/// A run in its place.
pub(super) struct Writing<'f> {
    pub(super) is_hidden: &'f mut bool,
    pub(super) look: &'f Look,
    pub(super) area: Area,
    /// The fill of its paragraph, cell or text box.
    pub(super) fill: Fill,
    /// That of its text box, or 0.
    pub(super) order: i64,
    pub(super) may_show_paper: bool,
    /// Whether shapes behind the text are painted over `fill`.
    pub(super) is_fill_lowest: bool,
}

/// A shape or a picture in its place.
#[derive(Clone, Copy)]
pub(super) struct Layer {
    pub(super) fill: Fill,
    pub(super) area: Area,
    /// Whether it fills its area, and does not only lie somewhere in it.
    pub(super) is_exact: bool,
    pub(super) order: i64,
    /// Whether the body's text goes round it.
    pub(super) is_avoided: bool,
}

/// The runs and the shapes of a section's body, or of a header or a footer.
#[derive(Default)]
pub(super) struct Scene<'f> {
    pub(super) writings: Vec<Writing<'f>>,
    pub(super) layers: Vec<Layer>,
}

impl Scene<'_> {
    /// Marks the runs that cannot be seen. The `backdrop` may be on any of the pages.
    pub(super) fn judge(&mut self, paper: Fill, page_height: f32, backdrop: &[Layer]) {
        self.layers.sort_by(|one, other| {
            let (one, other) = (one.area.station, other.area.station);
            one.breaks.cmp(&other.breaks).then(one.depth.total_cmp(&other.depth))
        });
        for writing in &mut self.writings {
            let here = writing.area.station;
            let index_at = |shift| {
                let station = Station { depth: here.depth + shift, ..here };
                self.layers.partition_point(|layer| layer.area.station < station)
            };
            let near = self.layers.get(index_at(-page_height)..index_at(page_height));
            let near = near.unwrap_or_default();
            let is_seen = if near.len() + backdrop.len() > MAX_NEAR_LAYERS {
                writing.shows_on(over(writing.fill, Fill::Unknown), paper)
            } else {
                writing.shows_among(near, backdrop, paper)
            };
            *writing.is_hidden |= !is_seen;
        }
    }
}

impl Writing<'_> {
    /// Its area without the rim, which alone shows no letter.
    fn core(&self) -> Area {
        let Area { left, right, top, bottom, .. } = self.area;
        let across = (self.look.size * RIM_ACROSS).min((right - left) / 4.0);
        let down = self.look.size * RIM_DOWN;
        Area {
            left: left + across,
            right: right - across,
            top: top + down,
            bottom: bottom + -down,
            ..self.area
        }
    }

    fn shows_among(&self, near: &[Layer], backdrop: &[Layer], paper: Fill) -> bool {
        let mut ground = if self.is_fill_lowest { over(self.fill, paper) } else { paper };
        for layer in backdrop.iter().filter(|layer| layer.area.may_overlap(&self.area)) {
            ground = either(ground, over(layer.fill, ground));
        }
        let meets = |layer: &&Layer| {
            !(layer.is_avoided && self.order == 0) && layer.area.may_overlap(&self.area)
        };
        let mut layers: Vec<&Layer> = near.iter().filter(meets).collect();
        layers.sort_by_key(|layer| layer.order);
        for layer in layers {
            let is_certain = layer.is_exact && layer.area.surely_holds(&self.core());
            if layer.order < self.order {
                let painted = over(layer.fill, ground);
                ground = if is_certain { painted } else { either(ground, painted) };
            } else if layer.order > self.order && is_certain && is_opaque(layer.fill) {
                return false;
            }
        }
        if self.may_show_paper {
            ground = either(ground, paper);
        }
        self.shows_on(if self.is_fill_lowest { ground } else { over(self.fill, ground) }, paper)
    }

    fn shows_on(&self, ground: Fill, paper: Fill) -> bool {
        let shaded = |ground| over(self.look.shading, ground);
        let mut ink = self.look.ink.unwrap_or_else(|| {
            let is_sure = self.look.highlight.is_some() || self.is_fill_lowest;
            automatic_ink(shaded(over(self.fill, paper)), is_sure)
        });
        let is_faded =
            extremes(ink).is_some_and(|[_, Colour([.., opacity])]| opacity < MIN_OPACITY);
        if self.look.is_outlined && !is_faded {
            ink = either(ink, Fill::Solid(Colour::WHITE));
        }
        let ground = self.look.highlight.map_or_else(|| shaded(ground), Fill::Solid);
        let Some([least, most]) = extremes(ink) else {
            return self.look.has_edges || ink == Fill::Unknown;
        };
        let stands_out = |grounds: [Colour; 2]| {
            grounds.iter().any(|&ground| least.stands_out_on(ground) || most.stands_out_on(ground))
        };
        self.look.has_edges
            || self.look.has_relief && !is_faded
            || stands_out(extremes(ground).unwrap_or([Colour::BLACK, Colour::WHITE]))
    }
}

/// Programs differ in where the automatic colour turns white, so on a dark ground it may be either.
/// `is_sure` says that the program is known to go by this very ground.
fn automatic_ink(ground: Fill, is_sure: bool) -> Fill {
    let brightness = |Colour([red, green, blue, _])| 0.3 * red + 0.59 * green + 0.11 * blue;
    match extremes(ground) {
        Some([least, _]) if brightness(least) > DARK => Fill::Solid(Colour::BLACK),
        Some([_, most]) if is_sure && brightness(most) < VERY_DARK => Fill::Solid(Colour::WHITE),
        _ => Fill::Unknown,
    }
}

/// A fill painted over another, which may itself let something through.
pub(in crate::office) fn over(upper: Fill, lower: Fill) -> Fill {
    if lower == Fill::None || is_opaque(upper) {
        return upper;
    }
    match (extremes(upper), extremes(lower)) {
        _ if upper == Fill::None => lower,
        (Some([least, most]), Some(grounds)) if is_opaque(lower) => {
            let swapped = |Colour([red, green, blue, _]), Colour([.., opacity]): Colour| {
                Colour([red, green, blue, opacity])
            };
            let paints = [least, most, swapped(least, most), swapped(most, least)];
            Fill::spanning(paints.iter().flat_map(|paint| grounds.map(|ground| paint.over(ground))))
        }
        _ => Fill::Unknown,
    }
}

/// A fill that covers only some of its area.
pub(in crate::office) fn in_places(fill: Fill) -> Fill {
    let Some([Colour([red, green, blue, _]), most]) = extremes(fill) else { return fill };
    Fill::Varied { least: Colour([red, green, blue, 0.0]), most }
}

fn either(one: Fill, other: Fill) -> Fill {
    match (extremes(one), extremes(other)) {
        (Some(one), Some(other)) => Fill::spanning(one.into_iter().chain(other)),
        _ => Fill::Unknown,
    }
}

fn is_opaque(fill: Fill) -> bool {
    extremes(fill).is_some_and(|[Colour([.., opacity]), _]| 1.0 - opacity < MAX_SHINE_THROUGH)
}

/// The least and the most of each channel, if a fill has colours that are known.
fn extremes(fill: Fill) -> Option<[Colour; 2]> {
    match fill {
        Fill::Solid(colour) => Some([colour; 2]),
        Fill::Varied { least, most } => Some([least, most]),
        Fill::None | Fill::Unknown => None,
    }
}
