//! Optional content: the layers that are off when the file is opened.

use std::collections::HashSet;
use std::sync::LazyLock;

use hayro::hayro_interpret::font::GlyphRun;
use hayro::hayro_interpret::{
    BlendMode, ClipPath, Device, DrawMode, DrawProps, Image, ImageDrawProps, SoftMask,
};
use hayro::hayro_syntax::Pdf;
use hayro::hayro_syntax::object::{Array, Dict, Name, Object, ObjectIdentifier};
use hayro::kurbo::BezPath;

use super::drawing::Drawing;
use super::{file, fonts};

/// Of the terms of an expression, which may refer to itself.
const MAX_TERMS: usize = 64;

/// The interpreter leaves out most of what is off. It does not know annotations' layers,
/// expressions, or layers that are only for print.
pub(super) struct Layers {
    off: HashSet<ObjectIdentifier>,
}

impl Layers {
    pub(super) fn of(pdf: &Pdf) -> Self {
        let properties = file::catalog(pdf).get::<Dict>("OCProperties").unwrap_or_default();
        let settings = properties.get::<Dict>("D").unwrap_or_default();
        let mut off: HashSet<_> = ids(&settings, "OFF").collect();
        if file::name(&settings, "BaseState") == "OFF" {
            let on: HashSet<_> = ids(&settings, "ON").collect();
            off.extend(ids(&properties, "OCGs").filter(|id| !on.contains(id)));
        }
        let is_unviewed = |id: &ObjectIdentifier| {
            let view = pdf
                .xref()
                .get::<Dict>(*id)
                .and_then(|layer| layer.get::<Dict>("Usage")?.get("View"));
            view.is_some_and(|view| file::name(&view, "ViewState") == "OFF")
        };
        for usage in settings.get::<Array>("AS").unwrap_or_default().filter_iter::<Dict>() {
            if file::name(&usage, "Event") == "View" {
                off.extend(ids(&usage, "OCGs").filter(is_unviewed));
            }
        }
        Self { off }
    }

    pub(super) fn hides_content(&self, tag: &[u8], properties: Option<&Dict>) -> bool {
        tag == b"OC" && properties.is_some_and(|layer| !self.shows(layer))
    }

    /// Takes a layer, or a rule about several.
    pub(super) fn shows(&self, layer: &Dict) -> bool {
        if file::name(layer, "Type") != "OCMD" {
            return self.is_on(layer);
        } else if let Some(expression) = layer.get("VE") {
            return self.holds(expression, &mut { MAX_TERMS });
        }
        let members = layer.get::<Array>("OCGs").unwrap_or_default();
        let members = members.filter_iter::<Dict>().chain(layer.get::<Dict>("OCGs"));
        let states: Vec<bool> = members.map(|member| self.is_on(&member)).collect();
        match file::name(layer, "P").as_str() {
            _ if states.is_empty() => true,
            "AllOn" => !states.contains(&false),
            "AnyOff" => states.contains(&false),
            "AllOff" => !states.contains(&true),
            _ => states.contains(&true),
        }
    }

    /// As many letters as the page has in the layers that the interpreter leaves out.
    pub(super) fn unplayed(&self, drawing: &Drawing) -> String {
        static WITHOUT_LAYERS: LazyLock<Option<Pdf>> = LazyLock::new(|| {
            let file = "%PDF-1.7\n1 0 obj << /Type /Catalog /Pages 2 0 R >> endobj\n\
                2 0 obj << /Type /Pages /Kids [3 0 R] >> endobj\n\
                3 0 obj << /Type /Page >> endobj\ntrailer << /Root 1 0 R >>";
            Pdf::new(Vec::from(file)).ok()
        });
        let Some(plain) = (!self.off.is_empty()).then(|| WITHOUT_LAYERS.as_ref()).flatten() else {
            return String::new();
        };
        let (mut played, mut all) = (Letters::default(), Letters::default());
        drawing.play(&mut played);
        drawing.play_with_layers_of(plain.xref(), &mut all);
        all.0.chars().skip(played.0.chars().count()).collect()
    }

    fn is_on(&self, layer: &Dict) -> bool {
        layer.obj_id().is_none_or(|id| !self.off.contains(&id))
    }

    fn holds(&self, term: Object, room: &mut usize) -> bool {
        *room = room.saturating_sub(1);
        match term {
            Object::Dict(layer) => self.is_on(&layer),
            Object::Array(parts) if *room > 0 => {
                let operator = parts.iter::<Name>().next();
                let operands = parts.iter::<Object>().skip(1).take(MAX_TERMS);
                let values: Vec<bool> = operands.map(|operand| self.holds(operand, room)).collect();
                match operator.as_ref().map(Name::as_str) {
                    Some("Not") => !values.contains(&true),
                    Some("And") => !values.contains(&false),
                    _ => values.contains(&true),
                }
            }
            _ => true,
        }
    }
}

fn ids(entries: &Dict, key: &str) -> impl Iterator<Item = ObjectIdentifier> {
    let all = entries.get::<Array>(key).unwrap_or_default();
    all.raw_iter().filter_map(|entry| entry.as_obj_ref()).map(ObjectIdentifier::from)
}

/// A device that keeps the first letter of each glyph that is not white space.
#[derive(Default)]
struct Letters(String);

impl<'a> Device<'a> for Letters {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, _: DrawProps<'a>, _: &DrawMode) {
        let claims = run.glyphs().iter().filter_map(|glyph| glyph.as_unicode()).map(fonts::string);
        self.0.extend(claims.filter_map(|claim| claim.trim().chars().next()));
    }

    fn draw_path(&mut self, _: &BezPath, _: DrawProps<'a>, _: &DrawMode) {}

    fn draw_image(&mut self, _: Image<'a, '_>, _: ImageDrawProps<'a>) {}

    fn push_clip_path(&mut self, _: &ClipPath) {}

    fn pop_clip(&mut self) {}

    fn push_transparency_group(
        &mut self,
        _: f32,
        _: Option<SoftMask<'a>>,
        _: BlendMode,
        _: bool,
        _: bool,
    ) {
    }

    fn pop_transparency_group(&mut self) {}
}
