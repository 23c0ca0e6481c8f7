//! What letters stand on.

use std::rc::Rc;

use crate::colour::Colour;

/// A ground with more colours than this is as good as a picture.
const MAX_COLOURS: usize = 12;

/// The colours that may be found in an area.
#[derive(Clone)]
pub(in crate::html) enum Ground {
    Colours(Rc<[Colour]>),
    /// A picture, or a colour that cannot be worked out.
    Unknown,
}

impl Ground {
    pub(in crate::html) fn none() -> Self {
        Self::Colours(Rc::default())
    }

    pub(super) fn plain(colour: Option<Colour>) -> Self {
        colour.map_or(Self::Unknown, |colour| Self::Colours([colour].into()))
    }

    pub(super) fn of(colours: impl Iterator<Item = Colour>) -> Self {
        let mut distinct = Vec::new();
        for colour in colours {
            if distinct.len() == MAX_COLOURS {
                return Self::Unknown;
            } else if !distinct.contains(&colour) {
                distinct.push(colour);
            }
        }
        Self::Colours(distinct.into())
    }

    pub(in crate::html) fn or(&self, other: &Self) -> Self {
        let (Self::Colours(own), Self::Colours(other)) = (self, other) else {
            return Self::Unknown;
        };
        Self::of(own.iter().chain(other.iter()).copied())
    }

    /// These colours painted over another ground.
    pub(super) fn over(&self, below: &Self) -> Self {
        match (self, below) {
            _ if self.is_opaque() => self.clone(),
            (Self::Colours(paints), Self::Colours(below)) => Self::of(
                paints.iter().flat_map(|paint| below.iter().map(|&ground| paint.over(ground))),
            ),
            _ => Self::Unknown,
        }
    }

    pub(super) fn is_opaque(&self) -> bool {
        matches!(self, Self::Colours(colours) if colours.iter().all(|colour| colour.0[3] >= 1.0))
    }
}
