//! Clips and masks that leave nothing of a box.

use super::Styles;
use super::size::Size;
use crate::colour::Colour;
use crate::html::css::{Property, Value, arguments, colour, is_colour};

/// In pixels. No letter can be made out through a slit that is narrower.
pub(super) const MIN_SLIT: f32 = 2.5;

pub(super) fn is_cut_away(own: &Styles, size: Size) -> bool {
    let function = |property| own.declared.all(property)?.iter().find_map(Value::function);
    let outline = Outline { own, width: size.width, height: size.likely_height };
    let clip =
        function(Property::Clip).filter(|(name, _)| *name == "rect" && own.layout.is_lifted());
    let mut shapes = clip.into_iter().chain(function(Property::ClipPath));
    shapes.any(|(name, inside)| outline.opening(name, inside).is_some_and(|slit| slit < MIN_SLIT))
        || own.declared.all(Property::Mask).is_some_and(is_clear_mask)
}

fn is_clear_mask(layers: &[Value]) -> bool {
    let is_clear = |(name, inside): (&str, &[Value])| {
        let mut stops = inside.iter().filter(|stop| is_colour(stop));
        name.ends_with("gradient")
            && stops.all(|stop| {
                colour(stop, None).is_some_and(|stop| {
                    !Colour([0.0, 0.0, 0.0, stop.0[3]]).stands_out_on(Colour::WHITE)
                })
            })
    };
    let mut images = layers.iter().filter_map(Value::function).peekable();
    images.peek().is_some() && images.all(is_clear)
}

/// The box that a shape's percentages refer to.
struct Outline<'a> {
    own: &'a Styles<'a>,
    width: f32,
    height: f32,
}

impl Outline<'_> {
    /// The lesser of the width and the height that a shape leaves open.
    fn opening(&self, name: &str, inside: &[Value]) -> Option<f32> {
        let Self { width, height, .. } = *self;
        let lengths = inside.iter().take_while(|value| !value.is("round") && !value.is("at"));
        let lengths: Vec<_> = lengths.filter(|value| **value != Value::Sign(',')).collect();
        let length = |at: usize, whole: f32| self.own.units.resolve(lengths.get(at)?, Some(whole));
        match name {
            "rect" if lengths.len() == 4 => {
                let across =
                    length(1, width).unwrap_or(width) - length(3, width).unwrap_or(0.0).max(0.0);
                let down =
                    length(2, height).unwrap_or(height) - length(0, height).unwrap_or(0.0).max(0.0);
                Some(across.min(down))
            }
            "inset" => {
                let top = length(0, height)?;
                let right = length(1, width).or(length(0, width))?;
                let across = width - right - length(3, width).unwrap_or(right);
                Some(across.min(height - top - length(2, height).unwrap_or(top)))
            }
            "circle" => Some(length(0, width)? * 2.0),
            "ellipse" => Some(length(0, width)?.min(length(1, height)?) * 2.0),
            "xywh" => Some(length(2, width)?.min(length(3, height)?)),
            "polygon" => {
                let corners = || arguments(inside).filter(|corner| corner.len() == 2);
                let spread = |axis: usize, whole: f32| {
                    let places =
                        corners().map(|corner| self.own.units.resolve(&corner[axis], Some(whole)));
                    let places: Vec<f32> = places.collect::<Option<_>>()?;
                    Some(
                        places.iter().copied().reduce(f32::max)?
                            - places.into_iter().reduce(f32::min)?,
                    )
                };
                if corners().count() < 3 {
                    Some(0.0)
                } else {
                    Some(spread(0, width)?.min(spread(1, height)?))
                }
            }
            _ => None,
        }
    }
}
