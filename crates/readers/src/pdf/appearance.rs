//! What an annotation draws: its own instructions, or those that a viewer makes up for it.

use std::borrow::Cow;

use hayro::hayro_interpret::RectExt;
use hayro::hayro_syntax::object::{self, Array, Dict, Name, Object, Stream};
use hayro::hayro_syntax::page::Resources;
use hayro::kurbo::{Affine, Rect};

use super::file;

enum Source<'a> {
    Stored(Stream<'a>),
    MadeUp(String),
}

pub(super) struct Appearance<'a> {
    source: Source<'a>,
    pub(super) resources: Option<Resources<'a>>,
    /// To the page's own space, which the clip is in too.
    pub(super) transform: Affine,
    pub(super) clip: Rect,
    pub(super) opacity: f32,
}

impl<'a> Appearance<'a> {
    pub(super) fn stored(note: &Dict<'a>) -> Option<Self> {
        let stream = match note.get::<Dict>("AP")?.get("N")? {
            Object::Stream(stream) => stream,
            Object::Dict(states) => note
                .get::<Name>("AS")
                .and_then(|state| states.get(state))
                .or_else(|| states.get("Off"))?,
            _ => return None,
        };
        let matrix = stream.dict().get("Matrix").map_or(Affine::IDENTITY, Affine::new);
        let own = matrix.transform_rect_bbox(stream.dict().get::<object::Rect>("BBox")?.to_kurbo());
        let clip = place(note).filter(|_| own.area() > 0.0)?;
        let fit = Affine::translate(-own.origin().to_vec2())
            .then_scale_non_uniform(clip.width() / own.width(), clip.height() / own.height())
            .then_translate(clip.origin().to_vec2());
        let resources = stream.dict().get("Resources").map(Resources::new);
        Some(Self {
            source: Source::Stored(stream),
            resources,
            transform: fit * matrix,
            clip,
            opacity: 1.0,
        })
    }

    /// The area that a viewer fills for an annotation which has no instructions.
    pub(super) fn made_up(note: &Dict) -> Option<Self> {
        let clip = place(note)?;
        let corners =
            || vec![(clip.x0, clip.y0), (clip.x1, clip.y0), (clip.x1, clip.y1), (clip.x0, clip.y1)];
        let (colour, corners) = match file::name(note, "Subtype").as_str() {
            "Square" => (numbers(note, "IC"), corners()),
            "FreeText" => (numbers(note, "C"), corners()),
            "Widget" => (numbers(&note.get("MK")?, "BG"), corners()),
            "Circle" => (numbers(note, "IC"), oval(clip)),
            "Polygon" => {
                let vertices = numbers(note, "Vertices");
                (
                    numbers(note, "IC"),
                    vertices.chunks_exact(2).map(|pair| (pair[0], pair[1])).collect(),
                )
            }
            _ => return None,
        };
        let mut instructions = match colour[..] {
            [grey] => format!("{grey} g"),
            [red, green, blue] => format!("{red} {green} {blue} rg"),
            [cyan, magenta, yellow, black] => format!("{cyan} {magenta} {yellow} {black} k"),
            _ => return None,
        };
        for (index, (x, y)) in corners.into_iter().enumerate() {
            instructions += &format!(" {x} {y} {}", if index == 0 { 'm' } else { 'l' });
        }
        let (source, opacity) =
            (Source::MadeUp(instructions + " h f"), note.get("CA").unwrap_or(1.0));
        Some(Self { source, resources: None, transform: Affine::IDENTITY, clip, opacity })
    }

    /// The same instructions, clipped away, so that their text counts as hidden.
    pub(super) fn unshown(self) -> Self {
        Self { clip: Rect::ZERO, ..self }
    }

    pub(super) fn instructions(&self) -> Option<Cow<'_, [u8]>> {
        match &self.source {
            Source::Stored(stream) => stream.decoded_data().ok(),
            Source::MadeUp(instructions) => Some(instructions.as_bytes().into()),
        }
    }
}

/// An annotation's rectangle, in the page's own space.
pub(super) fn place(note: &Dict) -> Option<Rect> {
    Some(note.get::<object::Rect>("Rect")?.to_kurbo().abs())
}

pub(super) fn numbers(entries: &Dict, key: &str) -> Vec<f64> {
    entries.get::<Array>(key).unwrap_or_default().iter().collect()
}

fn oval(bounds: Rect) -> Vec<(f64, f64)> {
    const CORNERS: u8 = 32;
    let corner = |index: u8| {
        let (sine, cosine) =
            (f64::from(index) / f64::from(CORNERS) * std::f64::consts::TAU).sin_cos();
        (
            bounds.center().x + cosine * bounds.width() / 2.0,
            bounds.center().y + sine * bounds.height() / 2.0,
        )
    };
    (0..CORNERS).map(corner).collect()
}
