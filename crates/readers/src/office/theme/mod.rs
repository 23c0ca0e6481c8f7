//! A document's theme, and the colours and fills of DrawingML, which refer to it.

mod formula;
#[cfg(test)]
mod tests;

use std::rc::Rc;

use document::Fault;

use self::formula::Formula;
pub(super) use self::formula::tinted;
use super::package::{Links, Package};
use super::xml::{self, Node};
use crate::colour::Colour;
use crate::reading::Reading;

/// The colours of a scheme, in the order in which a spreadsheet counts them.
const SLOTS: [&str; 12] = [
    "lt1", "dk1", "lt2", "dk2", "accent1", "accent2", "accent3", "accent4", "accent5", "accent6",
    "hlink", "folHlink",
];
/// The names by which a colour map gives those out.
const ROLES: [&str; 12] = [
    "bg1", "tx1", "bg2", "tx2", "accent1", "accent2", "accent3", "accent4", "accent5", "accent6",
    "hlink", "folHlink",
];
/// A `fillRef` or `bgRef` counts the theme's backgrounds from here, and its other fills from 1.
const FIRST_BACKGROUND: i64 = 1001;

/// What an area is painted with.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Fill {
    None,
    /// The colour may be translucent.
    Solid(Colour),
    /// A gradient or a pattern, by the least and the most that it has of each channel.
    Varied {
        least: Colour,
        most: Colour,
    },
    /// A picture, or a colour that is not understood.
    Unknown,
}

impl Fill {
    /// The fill that has these colours.
    pub(super) fn spanning(colours: impl IntoIterator<Item = Colour>) -> Self {
        let mut colours = colours.into_iter();
        let Some(first) = colours.next() else { return Self::Unknown };
        let (mut least, mut most) = (first, first);
        for Colour(channels) in colours {
            least.0 = std::array::from_fn(|index| least.0[index].min(channels[index]));
            most.0 = std::array::from_fn(|index| most.0[index].max(channels[index]));
        }
        if least == most { Self::Solid(least) } else { Self::Varied { least, most } }
    }
}

/// A fill as it is written, before its colours are looked up.
enum Recipe {
    None,
    Colours(Vec<Formula>),
    Unknown,
}

impl Recipe {
    /// Nothing for an element that is no fill.
    fn parse(fill: &Node) -> Option<Self> {
        let formulas: Option<Vec<Formula>> = match fill.name {
            "noFill" => return Some(Self::None),
            "solidFill" => Formula::inside(fill).map(|formula| vec![formula]),
            "gradFill" => {
                fill.child("gsLst").and_then(|stops| stops.all("gs").map(Formula::inside).collect())
            }
            "pattFill" => {
                ["fgClr", "bgClr"].iter().map(|name| Formula::inside(fill.child(name)?)).collect()
            }
            "blipFill" | "grpFill" => None,
            _ => return None,
        };
        Some(formulas.map_or(Self::Unknown, Self::Colours))
    }
}

/// A colour scheme under a colour map, and the fills that shapes refer to by number.
#[derive(Clone, Default)]
pub(super) struct Theme {
    /// In the order of [`SLOTS`].
    scheme: [Option<Colour>; 12],
    /// For each of [`ROLES`], its slot if a map gives it one.
    map: [Option<usize>; 12],
    fills: Rc<[Recipe]>,
    backgrounds: Rc<[Recipe]>,
    /// The Latin fonts of headings and of other text.
    fonts: [Rc<str>; 2],
}

impl Theme {
    /// The theme that a part links to. One that is missing or damaged knows no colour.
    pub(super) fn read(
        links: &Links,
        package: &mut Package,
        reading: &mut Reading,
    ) -> Result<Self, Fault> {
        let xml = package.optional(links.by_type("theme"), reading)?;
        Ok(xml::parse(&xml).map(|root| Self::parse(&root)).unwrap_or_default())
    }

    pub(super) fn parse(root: &Node) -> Self {
        let scheme = root.find("clrScheme");
        let recipes = |list| {
            let fills = root.find(list).into_iter().flat_map(|list| &list.children);
            fills.filter_map(Recipe::parse).collect()
        };
        let font = |name| root.find(name)?.child("latin")?.get("typeface");
        let bare = Self::default();
        Self {
            scheme: SLOTS.map(|slot| bare.colour(scheme?.child(slot)?)),
            fills: recipes("fillStyleLst"),
            backgrounds: recipes("bgFillStyleLst"),
            fonts: ["majorFont", "minorFont"].map(|name| font(name).unwrap_or_default().into()),
            ..bare
        }
    }

    /// This theme under a `clrMap`, an `overrideClrMapping` or Word's `clrSchemeMapping`.
    pub(super) fn mapped(&self, map: &Node) -> Self {
        let slot_of = |role: &str| {
            let value = xml::attribute(&map.raw, |key| short(xml::local(key)) == role)?;
            SLOTS.iter().position(|slot| *slot == short(value))
        };
        Self { map: ROLES.map(slot_of), ..self.clone() }
    }

    /// A colour by DrawingML's name, such as `tx1` or `dk1`, or by Word's, such as `text1`.
    pub(super) fn by_name(&self, name: &str) -> Option<Colour> {
        let name = short(name);
        match ROLES.iter().position(|role| *role == name) {
            Some(role) => self.by_index(self.map[role].unwrap_or(role)),
            None => self.by_index(SLOTS.iter().position(|slot| *slot == name)?),
        }
    }

    /// A colour by the `theme` attribute of a spreadsheet's styles.
    pub(super) fn by_index(&self, index: usize) -> Option<Colour> {
        *self.scheme.get(index)?
    }

    /// The font that a `typeface` stands for, which may be one of the theme's.
    pub(super) fn font<'a>(&'a self, typeface: &'a str) -> &'a str {
        match typeface {
            "+mj-lt" => &self.fonts[0],
            "+mn-lt" => &self.fonts[1],
            _ => typeface,
        }
    }

    /// The colour that an element such as `solidFill` or `fontRef` holds.
    pub(super) fn colour(&self, holder: &Node) -> Option<Colour> {
        Formula::inside(holder)?.colour(self, None)
    }

    /// The fill that properties such as `spPr`, `rPr` or `tcPr` state, if they state one.
    pub(super) fn fill(&self, properties: &Node) -> Option<Fill> {
        Some(self.mix(&properties.children.iter().find_map(Recipe::parse)?, None))
    }

    /// The theme's fill that a `fillRef` or a `bgRef` names, in the colour that it gives.
    pub(super) fn referred_fill(&self, reference: &Node) -> Fill {
        let recipe = match reference.number("idx").unwrap_or(0) {
            index if index <= 0 || index == FIRST_BACKGROUND - 1 => return Fill::None,
            index @ FIRST_BACKGROUND.. => self.backgrounds.get((index - FIRST_BACKGROUND) as usize),
            index => self.fills.get(index as usize - 1),
        };
        recipe.map_or(Fill::Unknown, |recipe| self.mix(recipe, self.colour(reference)))
    }

    /// The fill of a shape with `spPr` and `style` among its children, if either states one.
    pub(super) fn shape_fill(&self, shape: &Node) -> Option<Fill> {
        let own = shape.child("spPr").and_then(|properties| self.fill(properties));
        own.or_else(|| Some(self.referred_fill(shape.child("style")?.child("fillRef")?)))
    }

    fn mix(&self, recipe: &Recipe, given: Option<Colour>) -> Fill {
        match recipe {
            Recipe::None => Fill::None,
            Recipe::Unknown => Fill::Unknown,
            Recipe::Colours(formulas) => {
                let colours: Option<Vec<Colour>> =
                    formulas.iter().map(|formula| formula.colour(self, given)).collect();
                colours.map_or(Fill::Unknown, Fill::spanning)
            }
        }
    }
}

/// DrawingML's name for one of Word's.
fn short(name: &str) -> &str {
    match name {
        "light1" => "lt1",
        "light2" => "lt2",
        "dark1" => "dk1",
        "dark2" => "dk2",
        "background1" => "bg1",
        "background2" => "bg2",
        "text1" | "t1" => "tx1",
        "text2" | "t2" => "tx2",
        "hyperlink" => "hlink",
        "followedHyperlink" => "folHlink",
        _ => name,
    }
}
