//! The properties of a shape, which are those of OfficeArt under names.

use std::collections::HashMap;

use kurbo::Rect;

use super::drawing::measures;
use super::group::Group;
use super::head::Head;
use crate::office::art::{self, property};
use crate::office::flow::{Anchor, Origin};
use crate::office::theme::Fill;
use crate::office::word::shape::{ALIGNMENTS, EFFECTS, NO_WRAP, ORIGINS, Placement, has_effect};
use crate::pictures::WHOLE;

/// The values of `shapeType`.
pub(super) const RECTANGLE: i32 = 1;
const LINE: i32 = 20;
pub(super) const PICTURE_FRAME: i32 = 75;
pub(super) const TEXT_BOX: i32 = 202;
/// Each of these three goes from the left to the top, the right and the bottom.
const SHAPE_CROPS: [&str; 4] = ["cropFromLeft", "cropFromTop", "cropFromRight", "cropFromBottom"];
const GROUP_BOX: [&str; 4] = ["groupLeft", "groupTop", "groupRight", "groupBottom"];
const MEMBER_BOX: [&str; 4] = ["relLeft", "relTop", "relRight", "relBottom"];
const PROPERTIES: [(&str, u16); 16] = [
    ("dxTextLeft", property::INSETS[0]),
    ("dyTextTop", property::INSETS[1]),
    ("dxTextRight", property::INSETS[2]),
    ("dyTextBottom", property::INSETS[3]),
    ("posh", ALIGNMENTS[0]),
    ("posv", ALIGNMENTS[1]),
    ("posrelh", ORIGINS[0]),
    ("posrelv", ORIGINS[1]),
    ("pictureTransparent", EFFECTS[0]),
    ("pictureContrast", EFFECTS[1]),
    ("pictureBrightness", EFFECTS[2]),
    ("fillType", property::FILL_TYPE),
    ("fillColor", property::FILL_COLOUR),
    ("fillOpacity", property::FILL_OPACITY),
    ("fillBackColor", property::FILL_BACK_COLOUR),
    ("fillBackOpacity", property::FILL_BACK_OPACITY),
];

/// A shape's properties, by name.
pub(super) struct Settings<'a> {
    pub(super) values: HashMap<String, Group<'a>>,
    head: &'a Head,
}

impl<'a> Settings<'a> {
    pub(super) fn new(shape: Group<'a>, head: &'a Head) -> Self {
        let pair = |pair: Group<'a>| {
            Some((head.text(pair.child("sn")?).trim().to_owned(), pair.child("sv")?))
        };
        Self { values: shape.all("sp").filter_map(pair).collect(), head }
    }

    pub(super) fn number(&self, name: &str) -> Option<i32> {
        let number: i64 = self.head.text(*self.values.get(name)?).trim().parse().ok()?;
        Some(number as i32)
    }

    pub(super) fn is_on(&self, name: &str) -> bool {
        self.number(name).is_some_and(|number| number != 0)
    }

    pub(super) fn fill(&self) -> Fill {
        let is_usually_filled = !matches!(self.number("shapeType"), Some(LINE | PICTURE_FRAME));
        let is_filled = self.number("fFilled").map_or(is_usually_filled, |switch| switch != 0);
        if is_filled && self.values.contains_key("fillShadeColors") {
            return Fill::Unknown;
        }
        self.properties().fill(is_filled, &[])
    }

    /// What is left of its `\pict`, in shares.
    pub(super) fn crop(&self, picture: Group) -> Rect {
        let own = self.numbered(SHAPE_CROPS.into_iter().zip(property::CROPS)).crop();
        if own == WHOLE { measures(picture).map_or(WHOLE, |(_, crop)| crop) } else { own }
    }

    /// A group's sides in the units of its members.
    pub(super) fn group_box(&self) -> Option<[i32; 4]> {
        self.sides(GROUP_BOX)
    }

    /// A member's sides in the units of its group.
    pub(super) fn member_box(&self) -> Option<[i32; 4]> {
        self.sides(MEMBER_BOX)
    }

    fn sides(&self, names: [&str; 4]) -> Option<[i32; 4]> {
        let [left, top, right, bottom] = names.map(|name| self.number(name));
        Some([left.unwrap_or(0), top.unwrap_or(0), right?, bottom?])
    }

    pub(super) fn properties(&self) -> art::Properties<'static> {
        self.numbered(PROPERTIES.into_iter())
    }

    /// Those that it states, each under the number that is paired with its name.
    fn numbered(
        &self,
        names: impl Iterator<Item = (&'static str, u16)>,
    ) -> art::Properties<'static> {
        let stated = |(name, number)| Some((number, self.number(name)? as u32));
        art::Properties::numbers(names.filter_map(stated))
    }

    pub(super) fn anchor(&self, shape: Group) -> Anchor {
        let origin = |axis: char| {
            let is_from = |origin: &str| shape.has(&format!("shpb{axis}{origin}"));
            match ["ignore", "column", "para", "page", "margin"]
                .into_iter()
                .find(|name| is_from(name))
            {
                Some("page") => Origin::Page,
                Some("margin") => Origin::Body,
                Some(_) => Origin::Paragraph,
                None => Origin::Unknown,
            }
        };
        let placement = Placement {
            corner: ["shpleft", "shptop"].map(|side| shape.points(side).unwrap_or(0.0)),
            origins: ['x', 'y'].map(origin),
            wrap: shape.number("shpwr").unwrap_or(NO_WRAP),
            is_behind: self.is_on("fBehindDocument") || shape.has("shpfblwtxt"),
            rank: shape.number("shpz").unwrap_or(0).max(0).into(),
        };
        placement.anchor(&self.properties())
    }

    /// Whether a picture fills its shape with its pixels as they are.
    pub(super) fn shows_plainly(&self, picture: Group) -> bool {
        self.crop(picture) == WHOLE && !has_effect(&self.properties())
    }
}
