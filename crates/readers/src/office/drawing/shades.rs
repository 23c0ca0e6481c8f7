//! All the colours that an ink or an area may have. What is not known may have any.

use crate::colour::Colour;
use crate::office::theme::Fill;

/// The least and the most of red, green, blue and opacity.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::office) struct Shades {
    pub(super) least: Colour,
    pub(super) most: Colour,
}

impl Shades {
    pub(in crate::office) const CLEAR: Self =
        Self { least: Colour([0.0; 4]), most: Colour([0.0; 4]) };
    pub(in crate::office) const UNKNOWN: Self =
        Self { least: Colour([0.0; 4]), most: Colour::WHITE };
    pub(in crate::office) const OPAQUE: Self =
        Self { least: Colour([0.0, 0.0, 0.0, 1.0]), most: Colour::WHITE };

    pub(super) fn is_clear(self) -> bool {
        self.most.0[3] <= 0.0
    }

    pub(super) fn least_opacity(self) -> f32 {
        self.least.0[3]
    }

    /// The shades of something that is in part this and in part the other.
    pub(in crate::office) fn or(self, other: Self) -> Self {
        Self {
            least: Colour(std::array::from_fn(|at| self.least.0[at].min(other.least.0[at]))),
            most: Colour(std::array::from_fn(|at| self.most.0[at].max(other.most.0[at]))),
        }
    }

    pub(in crate::office) fn faded(mut self, opacity: f32) -> Self {
        self.least.0[3] *= opacity;
        self.most.0[3] *= opacity;
        self
    }

    /// The same, but perhaps not there at all.
    pub(in crate::office) fn in_places(mut self) -> Self {
        self.least.0[3] = 0.0;
        self
    }

    /// The same colours, through which nothing shows.
    pub(super) fn opaque(mut self) -> Self {
        (self.least.0[3], self.most.0[3]) = (1.0, 1.0);
        self
    }

    /// Any colour, with this opacity.
    pub(super) fn recoloured(self) -> Self {
        Self {
            least: with_opacity(Self::UNKNOWN.least, self.least),
            most: with_opacity(Self::UNKNOWN.most, self.most),
        }
    }

    /// These shades painted over an opaque ground.
    pub(super) fn over(self, ground: Self) -> Self {
        let [thinnest, thickest] = [self.least, self.most].map(|opacity| Self {
            least: with_opacity(self.least, opacity).over(ground.least),
            most: with_opacity(self.most, opacity).over(ground.most),
        });
        thinnest.or(thickest)
    }

    /// Whether ink of these shades may show anywhere on an opaque ground.
    pub(super) fn stands_out_on(self, ground: Self) -> bool {
        self.most.stands_out_on(ground.least)
            || with_opacity(self.least, self.most).stands_out_on(ground.most)
    }
}

impl From<Colour> for Shades {
    fn from(colour: Colour) -> Self {
        Self { least: colour, most: colour }
    }
}

impl From<Fill> for Shades {
    fn from(fill: Fill) -> Self {
        match fill {
            Fill::None => Self::CLEAR,
            Fill::Solid(colour) => colour.into(),
            Fill::Varied { least, most } => Self { least, most },
            Fill::Unknown => Self::UNKNOWN,
        }
    }
}

fn with_opacity(Colour([red, green, blue, _]): Colour, Colour([.., opacity]): Colour) -> Colour {
    Colour([red, green, blue, opacity])
}
