//! The colours of an element's letters, and those of what they stand on.

use std::rc::Rc;

use super::Styles;
use super::ground::Ground;
use super::layout::Display;
use crate::colour::Colour;
use crate::html::css::{BLACK, CLEAR, Property, Value, arguments, colour, is_colour, number};

/// More of them add nothing to what the first ones show.
const MAX_SHADOWS: usize = 8;
/// In ems. A blur with this radius leaves nothing of a word's shape.
const MAX_BLUR: f32 = 0.4;
/// In pixels. A thinner inner shadow is a border, however low its box seems.
const MIN_FILLING_SPREAD: f32 = 50.0;
/// The page of a browser in its dark scheme.
const DARK_CANVAS: Colour = Colour([0.07, 0.07, 0.07, 1.0]);
const SVG_SHAPES: [&str; 6] = ["rect", "circle", "ellipse", "path", "polygon", "polyline"];

#[derive(Clone, Copy)]
enum Paint {
    /// Whatever `color` is on the text.
    Current,
    /// `None` where it cannot be worked out.
    Own(Option<Colour>),
}

impl Paint {
    const NONE: Self = Self::Own(Some(CLEAR));

    fn of(value: &Value, current: Option<Colour>) -> Self {
        match value.word() {
            Some("currentcolor") => Self::Current,
            Some("none") => Self::NONE,
            _ => Self::Own(colour(value, current)),
        }
    }

    /// The paint of a shadow, among its lengths.
    fn of_shadow(shadow: &[Value], current: Option<Colour>) -> Self {
        let paint = shadow.iter().find(|value| is_colour(value) || value.is("none"));
        paint.map_or(Self::Current, |paint| Self::of(paint, current))
    }
}

/// What filters do to each of red, green and blue.
#[derive(Clone, Copy)]
struct Tint {
    gain: f32,
    offset: f32,
}

impl Tint {
    fn apply(self, Colour([red, green, blue, opacity]): Colour) -> Colour {
        let tinted = |channel: f32| (channel * self.gain + self.offset).clamp(0.0, 1.0);
        Colour([tinted(red), tinted(green), tinted(blue), opacity])
    }

    /// The colours of a picture, which are known only if the filters make all colours one.
    fn picture(self) -> Ground {
        Ground::plain((self.gain == 0.0).then(|| self.apply(BLACK)))
    }
}

/// What is known of the box that a background is painted on.
#[derive(Clone, Copy)]
pub(super) struct Surface {
    /// Whether a background would show.
    pub(super) has_area: bool,
    /// A guess, in pixels.
    pub(super) height: f32,
    /// Whether the text sticks out of it.
    pub(super) spills: bool,
    /// Whether it may have any background.
    pub(super) is_unsure: bool,
}

#[derive(Clone)]
pub(in crate::html) struct Ink {
    colour: Option<Colour>,
    /// The colour that a table starts with in a page with quirks.
    body_colour: Option<Colour>,
    fill: Paint,
    outline: Paint,
    has_outline: bool,
    shadows: Rc<[Paint]>,
    /// The shadow of a filter, which outlines the letters only where they have no background.
    drop_shadow: Option<Paint>,
    svg_fill: Paint,
    svg_fill_opacity: f32,
    svg_stroke: Paint,
    is_svg: bool,
    /// A background that is painted only where the letters are.
    cutout: Option<Ground>,
    /// The cutout of the nearest box.
    box_cutout: Option<Ground>,
    /// Whether the letters are clipped away, and only an outer element's cutout has their shape.
    is_cutout_only: bool,
    /// The uppermost layer of the element's own background.
    veil: Option<Ground>,
    /// All backgrounds up to this element's, painted over one another.
    pub(in crate::html) ground: Ground,
    /// The ground of the nearest box. An inline element paints nothing behind the blocks in it.
    box_ground: Ground,
    /// Whether there is no background but the screen, which nothing blends with.
    is_bare: bool,
    /// Whether the element paints anything itself.
    pub(in crate::html) has_background: bool,
    /// Whether nothing shines through the element.
    pub(in crate::html) is_opaque: bool,
    opacity: f32,
    tint: Tint,
    /// In pixels.
    blur: f32,
}

impl Ink {
    pub(super) fn page() -> Self {
        Self {
            colour: Some(BLACK),
            body_colour: Some(BLACK),
            fill: Paint::Current,
            outline: Paint::Current,
            has_outline: false,
            shadows: Rc::default(),
            svg_fill: Paint::Own(Some(BLACK)),
            svg_fill_opacity: 1.0,
            svg_stroke: Paint::NONE,
            is_svg: false,
            cutout: None,
            box_cutout: None,
            is_cutout_only: false,
            veil: None,
            drop_shadow: None,
            is_bare: true,
            ground: Ground::plain(Some(Colour::WHITE)),
            box_ground: Ground::plain(Some(Colour::WHITE)),
            has_background: false,
            is_opaque: false,
            opacity: 1.0,
            tint: Tint { gain: 1.0, offset: 0.0 },
            blur: 0.0,
        }
    }

    pub(super) fn child(&self, own: &Styles, surface: Surface) -> Self {
        let Surface { has_area, is_unsure, .. } = surface;
        let mut ink = Self { has_background: false, is_opaque: false, veil: None, ..self.clone() };
        if !own.layout.is_inline() && !own.layout.is_floating {
            ink.ground = self.box_ground.clone();
            ink.cutout = self.box_cutout.clone();
        }
        if own.layout.is_lifted() {
            ink.cutout = None;
        }
        let is_in_scheme = |scheme| own.declared.has(Property::ColourScheme, scheme);
        if own.node.name() == "html" && is_in_scheme("dark") && !is_in_scheme("light") {
            ink.colour = Some(Colour::WHITE);
            ink.ground = Ground::plain(Some(DARK_CANVAS));
        }
        if is_unsure {
            ink.colour = None;
            ink.ground = Ground::Unknown;
        }
        ink.choose_paints(own);
        if own.layout.display != Display::Contents {
            ink.apply_effects(own);
        }
        if has_area {
            ink.paint_background(own, surface);
        }
        if own.layout.is_box() || own.node.is_svg() || is_unsure {
            ink.box_ground = ink.ground.clone();
            ink.box_cutout = ink.cutout.clone();
        }
        ink
    }

    fn choose_paints(&mut self, own: &Styles) {
        let declared = own.declared;
        if let Some(value) = declared.get(Property::Colour) {
            self.colour = colour(value, self.colour);
        } else if own.node.name() == "table" && own.node.tree.has_quirks {
            self.colour = self.body_colour;
        }
        if own.node.name() == "body" {
            self.body_colour = self.colour;
        }
        let current = self.colour;
        let paint = |property| declared.get(property).map(|value| Paint::of(value, current));
        self.fill = paint(Property::TextFill).unwrap_or(self.fill);
        self.outline = paint(Property::TextStrokeColour).unwrap_or(self.outline);
        self.svg_fill = paint(Property::Fill).unwrap_or(self.svg_fill);
        self.svg_stroke = paint(Property::Stroke).unwrap_or(self.svg_stroke);
        self.is_svg = own.node.is_svg() && own.node.name() != "foreignObject";
        if let Some(opacity) = declared.get(Property::FillOpacity).and_then(number) {
            self.svg_fill_opacity = opacity.clamp(0.0, 1.0);
        }
        if let Some(width) = declared.get(Property::TextStrokeWidth) {
            self.has_outline = number(width) != Some(0.0);
        }
        if let Some(shadows) = declared.all(Property::TextShadow) {
            let shadows = arguments(shadows).take(MAX_SHADOWS);
            self.shadows = shadows.map(|shadow| Paint::of_shadow(shadow, current)).collect();
        }
    }

    fn apply_effects(&mut self, own: &Styles) {
        let opacity = own.declared.get(Property::Opacity).and_then(number);
        self.opacity *= opacity.unwrap_or(1.0).clamp(0.0, 1.0);
        // The last filter works on what the others made, as an outer element's does.
        let filters = own.declared.all(Property::Filter).unwrap_or_default();
        for (name, inside) in filters.iter().rev().filter_map(Value::function) {
            let amount = inside.first().and_then(|first| own.units.resolve(first, Some(1.0)));
            let amount = amount.unwrap_or(1.0).abs();
            let share = amount.min(1.0);
            match name {
                "opacity" => self.opacity *= share,
                // An outer element's cutout stays sharp.
                "blur" if self.cutout.is_none() => self.blur += amount,
                "brightness" => self.tint_by(amount, 0.0),
                "contrast" => self.tint_by(amount, 0.5 - amount / 2.0),
                "invert" => self.tint_by(1.0 - 2.0 * share, share),
                "drop-shadow" => self.drop_shadow = Some(Paint::of_shadow(inside, self.colour)),
                "url" => self.ground = Ground::Unknown,
                _ => {}
            }
        }
        let is_plain = |mode| matches!(mode, "normal" | "multiply" | "darken");
        if !self.is_bare && !own.declared.word(Property::Blend).is_none_or(is_plain) {
            self.ground = Ground::Unknown;
        }
    }

    fn tint_by(&mut self, gain: f32, offset: f32) {
        self.tint.offset += self.tint.gain * offset;
        self.tint.gain *= gain;
    }

    fn paint_background(&mut self, own: &Styles, surface: Surface) {
        let declared = own.declared;
        let mut layers = Vec::new();
        if let Some(value) = declared.get(Property::BackgroundColour) {
            let paint = colour(value, self.colour).map(|paint| self.tint.apply(paint));
            if paint.is_none_or(|paint| paint.0[3] > 0.0) {
                layers.push(Ground::plain(paint));
            }
        }
        let images = declared.all(Property::BackgroundImage).unwrap_or_default();
        for (name, inside) in images.iter().rev().filter_map(Value::function) {
            let layer =
                if name.ends_with("gradient") { self.stops(inside) } else { self.tint.picture() };
            // An image with a size of its own may leave some of the box bare.
            let is_sized = own.uses(Property::BackgroundSize);
            layers.push(if is_sized { layer.or(&Ground::plain(Some(CLEAR))) } else { layer });
        }
        let has_inset = declared.has(Property::BoxShadow, "inset");
        if has_inset {
            let shadows = declared.all(Property::BoxShadow).unwrap_or_default();
            let spread = shadows.iter().filter_map(|value| own.units.resolve(value, None)).nth(3);
            let fills = arguments(shadows).count() == 1
                && spread.is_some_and(|spread| spread >= MIN_FILLING_SPREAD.max(surface.height));
            let layer = self.stops(shadows);
            layers.push(if fills { layer } else { layer.or(&Ground::plain(Some(CLEAR))) });
        }
        if own.node.is_svg() && SVG_SHAPES.contains(&own.node.name()) {
            layers.push(Ground::plain(self.resolve(self.svg_fill)));
        } else if ["img", "image", "video", "canvas", "use"].contains(&own.node.name())
            || own.node.name() == "object" && own.node.has("data")
        {
            layers.push(Ground::Unknown);
        }
        if layers.is_empty() {
            return;
        }
        let painted = layers.iter().fold(self.ground.clone(), |below, layer| layer.over(&below));
        if declared.has(Property::BackgroundClip, "text") && !has_inset {
            self.cutout = Some(painted);
        } else {
            let is_solid = !surface.spills && layers.iter().any(Ground::is_opaque);
            self.ground = if surface.spills { painted.or(&self.ground) } else { painted };
            self.cutout = None;
            self.drop_shadow = self.drop_shadow.filter(|_| !is_solid);
            self.veil = layers.pop().filter(|_| !surface.spills);
            self.has_background = true;
            self.is_bare = false;
            self.is_opaque = self.opacity >= 1.0 && is_solid;
        }
    }

    /// The colours among a gradient's arguments.
    fn stops(&self, values: &[Value]) -> Ground {
        let stops = values.iter().filter(|value| is_colour(value));
        let stops: Option<Vec<_>> = stops.map(|stop| colour(stop, self.colour)).collect();
        match stops {
            Some(stops) if !stops.is_empty() => {
                Ground::of(stops.into_iter().map(|stop| self.tint.apply(stop)))
            }
            _ => Ground::Unknown,
        }
    }

    fn resolve(&self, paint: Paint) -> Option<Colour> {
        let colour = if let Paint::Own(colour) = paint { colour } else { self.colour };
        colour.map(|colour| self.tint.apply(colour))
    }

    /// Takes the ground of an outer element, unless nothing is known of this one's.
    pub(in crate::html) fn stand_on(&mut self, outer: &Self) {
        if !matches!(self.ground, Ground::Unknown) {
            self.ground = outer.box_ground.clone();
            self.box_ground = outer.box_ground.clone();
        }
    }

    /// Clips the letters away, and says whether the cutout of the parent still draws them.
    pub(super) fn keep_cutout_only(&mut self, parent: &Self) -> bool {
        self.is_cutout_only = true;
        self.cutout.is_some() && parent.cutout.is_some()
    }

    /// Whether so little of the element shows that even black on white is lost.
    pub(super) fn is_faded(&self) -> bool {
        !self.shows(Some(BLACK), 1.0, &Ground::Unknown)
    }

    pub(super) fn is_smeared(&self, font_size: f32) -> bool {
        self.blur > font_size * MAX_BLUR
    }

    /// Whether the letters can be told from what lies behind the element's own background.
    pub(in crate::html) fn stands_out_before(&self, backdrop: &Ground) -> bool {
        match &self.veil {
            Some(veil) => self.stands_out_on(&veil.over(backdrop)),
            None => self.stands_out_on(backdrop),
        }
    }

    /// Whether the letters can be told from some colour of this ground.
    pub(in crate::html) fn stands_out_on(&self, ground: &Ground) -> bool {
        let shows =
            |paint: Paint| !self.is_cutout_only && self.shows(self.resolve(paint), 1.0, ground);
        if self.shadows.iter().chain(&self.drop_shadow).any(|&shadow| shows(shadow)) {
            return true;
        } else if self.is_svg {
            return self.shows(self.resolve(self.svg_fill), self.svg_fill_opacity, ground)
                || shows(self.svg_stroke);
        }
        let fill = if self.is_cutout_only { Some(CLEAR) } else { self.resolve(self.fill) };
        let is_filled = match (&self.cutout, fill) {
            (Some(Ground::Colours(cutout)), Some(fill)) => {
                // The cutout shows at the soft edges of even an opaque fill.
                let mut paints = cutout.iter().flat_map(|&below| [fill.over(below), below]);
                paints.any(|paint| self.shows(Some(paint), 1.0, ground))
            }
            (Some(_), _) => true,
            (None, _) => shows(self.fill),
        };
        is_filled || self.has_outline && shows(self.outline)
    }

    fn shows(&self, paint: Option<Colour>, opacity: f32, ground: &Ground) -> bool {
        let Colour([red, green, blue, own_opacity]) = paint.unwrap_or(BLACK);
        let opacity = own_opacity * opacity * self.opacity;
        match ground {
            Ground::Colours(colours) if paint.is_some() => colours
                .iter()
                .any(|&ground| Colour([red, green, blue, opacity]).stands_out_on(ground)),
            _ => Colour([0.0, 0.0, 0.0, opacity]).stands_out_on(Colour::WHITE),
        }
    }
}
