//! How an element looks, and above all whether its text can be seen.

mod fit;
mod font;
mod ground;
mod ink;
mod layout;
mod place;
mod shape;
mod size;
mod transform;

pub(super) use self::font::{Case, Font};
pub(super) use self::ground::Ground;
use self::ink::{Ink, Surface};
pub(super) use self::layout::{Arrangement, Display, Layout, Position};
use self::place::Place;
use self::size::Size;
use self::transform::Transform;
use super::css::{Declared, Property, Units, number};
use super::tree::NodeRef;

/// Two points, in pixels. Smaller letters are dots.
const MIN_SIZE: f32 = 2.6;
/// In pixels. Letters that are squeezed thinner than this leave a grey line.
const MIN_SQUEEZED_SIZE: f32 = 1.0;

#[derive(Clone)]
pub(super) struct Look {
    pub(super) declared: Declared,
    pub(super) layout: Layout,
    pub(super) font: Font,
    pub(super) ink: Ink,
    pub(super) place: Place,
    /// The transforms of the element and of all around it.
    transform: Transform,
    /// Whether the element is hidden in a way that nothing inside can undo.
    pub(super) is_gone: bool,
    /// Whether an opaque box lies over its text.
    pub(super) is_covered: bool,
    is_invisible: bool,
    /// Whether its text sticks out of a box that is too low for it.
    pub(super) spills: bool,
    /// Whether a child with a negative `z-index` would be painted behind an opaque box.
    has_floor: bool,
    /// Whether it is inline and clipped to its own line, which no block inside of it is part of.
    is_cut_to_line: bool,
}

/// What the rest of the page adds to an element's own styles.
#[derive(Clone, Copy)]
pub(super) struct Setting {
    /// See [`Place`].
    pub(super) flow: f32,
    /// Whether a sheet that is not in the page may have a say.
    pub(super) is_partial: bool,
}

impl Look {
    pub(super) fn page() -> Self {
        Self {
            declared: Declared::default(),
            layout: Layout::PAGE,
            font: Font::page(),
            ink: Ink::page(),
            place: Place::PAGE,
            transform: Transform::NONE,
            is_gone: false,
            is_covered: false,
            is_invisible: false,
            spills: false,
            has_floor: false,
            is_cut_to_line: false,
        }
    }

    /// The look of a child with these styles.
    pub(super) fn child(&self, node: NodeRef, declared: Declared, setting: Setting) -> Self {
        let layout = self.layout.child(node, &declared);
        let is_unsure = setting.is_partial && (node.has("class") || node.has("id"));
        let mut font = self.font.child(node, &declared, layout);
        if is_unsure && declared.get(Property::FontSize).is_none() {
            font.units.em = font.units.em.max(MIN_SIZE);
        }
        let own = Styles { node, declared: &declared, layout, units: font.units };
        let size = Size::of(&own, self.place.room_for(layout));
        let transform = Transform::of(&own, size);
        let place = self.place.child(&own, size, transform, setting.flow);
        let is_invisible =
            declared.word(Property::Visibility).map_or(self.is_invisible, |word| word != "visible");
        let has_area = !is_invisible && layout.display != Display::Contents && !size.is_flat;
        let spills = layout.is_box()
            && size.height.map_or(font.has_flat_lines, |height| height < font.units.em);
        let surface = Surface { has_area, height: size.likely_height, spills, is_unsure };
        let mut ink = self.ink.child(&own, surface);
        let is_cut_away = layout.display != Display::Contents && shape::is_cut_away(&own, size);
        let is_erased = is_cut_away && !ink.keep_cutout_only(&self.ink);
        let is_on_top = layout.is_lifted()
            || layout.position != Position::Static && declared.get(Property::ZIndex).is_some();
        let level = declared.get(Property::ZIndex).and_then(number);
        let is_sunk = self.has_floor
            && layout.position == Position::Relative
            && transform.shift == [0.0; 2]
            && level.is_some_and(|level| level < 0.0);
        let stacks = [
            Property::ZIndex,
            Property::Opacity,
            Property::Transform,
            Property::Filter,
            Property::Isolation,
            Property::Blend,
            Property::ClipPath,
            Property::Mask,
        ];
        let is_floor = ink.is_opaque && !matches!(node.name(), "html" | "body");
        let has_floor =
            (self.has_floor || is_floor) && !stacks.into_iter().any(|property| own.uses(property));
        let is_cut_to_line = layout.display == Display::Inline
            && !node.is_svg()
            && (self.is_cut_to_line || own.uses(Property::ClipPath));
        let is_gone = self.is_gone
            || self.is_cut_to_line
                && !layout.is_inline()
                && !layout.is_floating
                && !layout.is_lifted()
            || layout.display == Display::None
            || layout.can_clip() && declared.has(Property::ContentVisibility, "hidden")
            || transform.is_turned_away && declared.has(Property::Backface, "hidden")
            || is_erased;
        Self {
            declared,
            layout,
            font,
            ink,
            place,
            transform: self.transform.then(transform),
            is_gone,
            is_covered: self.is_covered && !is_on_top && !spills || is_sunk,
            is_invisible,
            spills,
            has_floor,
            is_cut_to_line,
        }
    }

    /// Whether the element's box is drawn where a person can see it.
    pub(super) fn is_in_sight(&self) -> bool {
        !(self.is_gone || self.is_invisible || self.ink.is_faded() || self.transform.most() == 0.0)
            && self.place.is_in_window()
    }

    /// In pixels, the most that an `<img>` in this parent measures each way, where its styles say.
    pub(super) fn picture_size(&self, node: NodeRef, parent: &Self) -> [Option<f32>; 2] {
        if !self.is_in_sight() {
            return [Some(0.0); 2];
        }
        let layout = Layout { display: Display::InlineBox, ..self.layout };
        let own = Styles { node, declared: &self.declared, layout, units: self.font.units };
        let stated = size::of_picture(&own, parent.place.room_for(layout));
        stated.map(|side| Some(side? * self.transform.most()))
    }

    /// Whether its text could be read in the right colours.
    pub(super) fn is_legible(&self) -> bool {
        let size = self.font.drawn_size();
        self.is_in_sight()
            && !self.is_covered
            && !self.font.is_masked
            && size * self.transform.most() >= MIN_SIZE
            && size * self.transform.least() >= MIN_SQUEEZED_SIZE
            && !self.ink.is_smeared(size)
    }
}

/// An element with its styles, while its look is worked out.
struct Styles<'a> {
    node: NodeRef<'a>,
    declared: &'a Declared,
    layout: Layout,
    units: Units,
}

impl Styles<'_> {
    /// In pixels. `whole` is what a percentage refers to.
    fn length(&self, property: Property, whole: Option<f32>) -> Option<f32> {
        self.units.resolve(self.declared.get(property)?, whole)
    }

    /// Whether a property has a value other than `none` or `auto`.
    fn uses(&self, property: Property) -> bool {
        self.declared.get(property).is_some_and(|value| !value.is("none") && !value.is("auto"))
    }
}
