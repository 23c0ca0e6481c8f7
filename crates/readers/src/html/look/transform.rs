//! What `transform`, its single properties, `zoom` and SVG's `viewBox` do to a box.

use super::Styles;
use super::size::Size;
use crate::html::css::{Property, Value, number};

/// A browser keeps its scales within about this.
const MAX_SCALE: f32 = 1e6;

/// A matrix as the screen shows it, with depth left out.
#[derive(Clone, Copy)]
pub(super) struct Transform {
    /// Where a step to the right and a step down lead.
    axes: [[f32; 2]; 2],
    /// To the right and down, in pixels.
    pub(super) shift: [f32; 2],
    /// Whether the box shows its back.
    pub(super) is_turned_away: bool,
}

impl Transform {
    pub(super) const NONE: Self = Self::scale(1.0, 1.0);

    const fn scale(across: f32, down: f32) -> Self {
        Self { axes: [[across, 0.0], [0.0, down]], shift: [0.0; 2], is_turned_away: false }
    }

    pub(super) fn of(own: &Styles, size: Size) -> Self {
        let zoom = own.declared.get(Property::Zoom).and_then(number).filter(|&zoom| zoom > 0.0);
        let zoom = zoom.unwrap_or(1.0) * view_box_scale(own, size).unwrap_or(1.0);
        let mut all = Self::scale(zoom, zoom);
        if !own.layout.is_box() && !own.node.is_svg() {
            return all;
        }
        let singles = [
            ("translate", Property::Translate),
            ("rotate", Property::Rotate),
            ("scale", Property::Scale),
        ];
        let singles = singles
            .into_iter()
            .filter_map(|(name, property)| Some((name, own.declared.all(property)?)));
        let listed = own.declared.all(Property::Transform).unwrap_or_default();
        for (name, inside) in singles.chain(listed.iter().filter_map(Value::function)) {
            let Some(step) = Self::function(name, inside, own, size) else { continue };
            all = all.then(step);
        }
        all
    }

    fn function(name: &str, inside: &[Value], own: &Styles, size: Size) -> Option<Self> {
        let values: Vec<_> = inside.iter().filter(|value| **value != Value::Sign(',')).collect();
        let amount = |at: usize, whole: f32| own.units.resolve(values.get(at)?, Some(whole));
        let factor = |at| amount(at, 1.0);
        let angle = |at| factor(at).map(f32::to_radians);
        let moved = |across, down| Self { shift: [across, down], ..Self::NONE };
        let turned = |scaled: Self, cosine: f32| Self { is_turned_away: cosine < 0.0, ..scaled };
        let with_axes = |right, down| Self { axes: [right, down], ..Self::NONE };
        let lacks_unit = |value: &&Value| matches!(value, Value::Number(amount) if *amount != 0.0);
        if name.starts_with("translate") && !own.node.is_svg() && values.iter().any(lacks_unit) {
            return None;
        }
        Some(match (name, values.first()?.word()) {
            ("translate" | "translate3d", _) => {
                moved(amount(0, size.width)?, amount(1, size.likely_height).unwrap_or(0.0))
            }
            ("translatex", _) => moved(amount(0, size.width)?, 0.0),
            ("translatey", _) => moved(0.0, amount(0, size.likely_height)?),
            ("scale" | "scale3d", _) => Self::scale(factor(0)?, factor(1).or(factor(0))?),
            ("scalex", _) => Self::scale(factor(0)?, 1.0),
            ("scaley", _) => Self::scale(1.0, factor(0)?),
            ("rotatex", _) | ("rotate", Some("x")) => {
                let cosine = angle(values.len() - 1)?.cos();
                turned(Self::scale(1.0, cosine), cosine)
            }
            ("rotatey", _) | ("rotate", Some("y")) => {
                let cosine = angle(values.len() - 1)?.cos();
                turned(Self::scale(cosine, 1.0), cosine)
            }
            ("rotate" | "rotatez", _) => {
                let (sine, cosine) = angle(0)?.sin_cos();
                with_axes([cosine, sine], [-sine, cosine])
            }
            ("skew" | "skewx", _) => {
                with_axes([1.0, angle(1).unwrap_or(0.0).tan()], [angle(0)?.tan(), 1.0])
            }
            ("skewy", _) => with_axes([1.0, angle(0)?.tan()], [0.0, 1.0]),
            ("matrix", _) => moved(factor(4)?, factor(5)?)
                .then(with_axes([factor(0)?, factor(1)?], [factor(2)?, factor(3)?])),
            ("matrix3d", _) => moved(factor(12)?, factor(13)?)
                .then(with_axes([factor(0)?, factor(1)?], [factor(4)?, factor(5)?])),
            _ => return None,
        })
    }

    /// This transform around an inner one.
    pub(super) fn then(self, inner: Self) -> Self {
        let [right, down] = self.axes;
        let map = |[x, y]: [f32; 2]| {
            [0, 1].map(|at| (right[at] * x + down[at] * y).clamp(-MAX_SCALE, MAX_SCALE))
        };
        let [across, below] = map(inner.shift);
        Self {
            axes: inner.axes.map(map),
            shift: [self.shift[0] + across, self.shift[1] + below],
            is_turned_away: self.is_turned_away != inner.is_turned_away,
        }
    }

    /// Whether it does more than move or enlarge the box, and so may bring far content near.
    pub(super) fn distorts(self) -> bool {
        !matches!(self.axes, [[across, 0.0], [0.0, down]] if across >= 1.0 && down >= 1.0)
    }

    /// About how much it stretches, in the direction where it stretches most.
    pub(super) fn most(self) -> f32 {
        let [right, down] = self.axes.map(|[x, y]| x.hypot(y));
        right.max(down)
    }

    /// About how much it stretches, in the direction where it stretches least.
    pub(super) fn least(self) -> f32 {
        let [right, down] = self.axes;
        (right[0] * down[1] - right[1] * down[0]).abs() / self.most().max(f32::MIN_POSITIVE)
    }
}

/// How many pixels one unit of a drawing is.
fn view_box_scale(own: &Styles, size: Size) -> Option<f32> {
    let numbers = own.node.get("viewBox")?.split([' ', ',']).filter_map(|part| part.parse().ok());
    let [_, _, width, height]: [f32; 4] = numbers.collect::<Vec<_>>().try_into().ok()?;
    let scale = (size.width / width).min(size.height.map_or(MAX_SCALE, |own| own / height));
    (own.node.name() == "svg" && scale.is_finite()).then_some(scale)
}
