//! What a viewer draws by itself: ticks, and values that have no appearance or a stale one.

use std::collections::HashMap;

use hayro::hayro_syntax::content::TypedIter;
use hayro::hayro_syntax::content::ops::TypedInstruction;
use hayro::hayro_syntax::object::{self, Array, Dict, Name, Object};
use hayro::kurbo::{Point, Rect};

use super::annotations::Annotation;
use super::scene::{Glyph, Ink, Scene};
use super::{claims, file, script, xfa};

/// Flags of a field.
const PASSWORD: u32 = 1 << 13;
const PUSH_BUTTON: u32 = 1 << 16;
/// In points: the size of a value whose field leaves that open, and the largest that is used.
const SIZE: f64 = 10.0;

pub(super) enum Value {
    Tick(bool),
    Text(String),
}

/// A field's widget, or a box of free text.
pub(super) struct Field<'a> {
    entries: Dict<'a>,
    /// The document's form, which has the defaults.
    form: Dict<'a>,
    pub(super) value: Value,
}

impl<'a> Field<'a> {
    pub(super) fn of(note: &Annotation<'a>, form: &Dict<'a>) -> Option<Self> {
        let mut field =
            Self { entries: note.entries.clone(), form: form.clone(), value: Value::Tick(false) };
        let flags = field.holder("Ff").get::<u32>("Ff").unwrap_or(0);
        field.value = match (
            note.kind.as_str(),
            field.holder("FT").get::<Name>("FT").as_ref().map(Name::as_str),
        ) {
            ("Widget", Some("Btn")) if flags & PUSH_BUTTON == 0 => Value::Tick(field.is_on()),
            ("Widget", Some("Tx" | "Ch")) if flags & PASSWORD == 0 => Value::Text(field.text()),
            ("FreeText", _) if !note.entries.contains_key("AP") => {
                let rich = || xfa::plain_text(&file::text(&note.entries, "RC")?);
                Value::Text(file::text(&note.entries, "Contents").or_else(rich)?)
            }
            _ => return None,
        };
        Some(field)
    }

    /// Whether a viewer draws the value anew, and so not an appearance that reads `drawn`.
    pub(super) fn is_stale(&self, drawn: impl FnOnce() -> String) -> bool {
        let Value::Text(value) = &self.value else { return false };
        if self.form.get("NeedAppearances") != Some(true) {
            return false;
        }
        let drawn = drawn();
        let digits = |text: &str| text.replace(|letter: char| !letter.is_ascii_digit(), "");
        // A script may show 0.065 as 6.50%, but 900 is not shown as 9.00.
        let is_formatted =
            self.holder("AA").get::<Dict>("AA").is_some_and(|actions| actions.contains_key("F"))
                && value.trim().parse::<f64>().is_ok_and(|number| {
                    let number = number.abs() * if drawn.contains('%') { 100.0 } else { 1.0 };
                    let decimals =
                        drawn.rsplit_once(['.', ',']).map_or(0, |(_, last)| digits(last).len());
                    [0, decimals.min(9)]
                        .iter()
                        .any(|&places| digits(&format!("{number:.places$}")) == digits(&drawn))
                });
        !is_formatted && !claims::agree(value, &drawn)
    }

    /// The whole value as one glyph, as small as it must be to fit its place on the page.
    pub(super) fn glyph(&self, place: Rect, scene: &mut Scene) -> Option<Glyph> {
        let (text, length) = match &self.value {
            Value::Tick(is_on) => (String::from(if *is_on { "☒" } else { "☐" }), 2.0),
            Value::Text(text) if text.trim().is_empty() => return None,
            Value::Text(text) => (format!(" {} ", text.trim()), text.chars().count() as f64),
        };
        let (ink, wanted) =
            if let Value::Text(_) = self.value { self.style() } else { (Ink::Mixed, SIZE) };
        let size = (2.0 * place.area() / length).sqrt().min(place.height()).min(wanted);
        let origin =
            Point::new(place.x0, (place.center().y + size * 0.3).min(place.y0 + size * 1.5));
        Some(Glyph {
            ink,
            is_painted: ink != Ink::Mixed,
            ..scene.stand_in(&text, origin, place.width().min(length * size / 2.0), size)
        })
    }

    /// The field itself, or the nearest of its ancestors that has this key.
    fn holder(&self, key: &str) -> Dict<'a> {
        let lineage =
            std::iter::successors(Some(self.entries.clone()), |field| field.get("Parent"));
        lineage.take(32).find(|field| field.contains_key(key)).unwrap_or_default()
    }

    fn is_on(&self) -> bool {
        let states = self.entries.get::<Dict>("AP").and_then(|looks| looks.get::<Dict>("N"));
        // The buttons of a group share one value, which names a state of the one that is on.
        let shared = || self.holder("V").get::<Name>("V").filter(|_| states.is_some());
        let state =
            self.entries.get::<Name>("AS").or_else(|| self.entries.get("V")).or_else(shared);
        state.is_some_and(|state| {
            !matches!(state.as_str(), "Off" | "")
                && states.is_none_or(|states| states.contains_key(state))
        })
    }

    fn text(&self) -> String {
        let decode = |text: object::String| script::decode(text.as_bytes());
        let values = match self.holder("V").get("V") {
            Some(Object::String(text)) => vec![decode(text)],
            Some(Object::Array(all)) => all.iter().map(decode).collect(),
            Some(Object::Stream(stream)) => {
                stream.decoded_data().iter().map(|bytes| script::decode(bytes)).collect()
            }
            _ => Vec::new(),
        };
        // A choice may be stored as a code, and shown by a name.
        let options = self.holder("Opt").get::<Array>("Opt").unwrap_or_default();
        let pair = |option: Array| {
            let mut parts = option.iter().map(decode);
            parts.next().zip(parts.next())
        };
        let names: HashMap<String, String> = options.filter_iter().filter_map(pair).collect();
        values
            .iter()
            .map(|value| names.get(value).unwrap_or(value).as_str())
            .collect::<Vec<_>>()
            .join(", ")
    }

    /// The ink and the size that the field asks for.
    fn style(&self) -> (Ink, f64) {
        let own = self.holder("DA").get::<object::String>("DA").or_else(|| self.form.get("DA"));
        let mut instructions = TypedIter::new(own.as_ref().map_or(&[], |text| text.as_bytes()));
        let (mut colour, mut size) = ([0.0; 3], SIZE);
        while let Some(instruction) = instructions.next() {
            match instruction {
                TypedInstruction::NonStrokeColorDeviceGray(grey) => colour = [grey.0.as_f32(); 3],
                TypedInstruction::NonStrokeColorDeviceRgb(rgb) => {
                    colour = [rgb.0, rgb.1, rgb.2].map(|part| part.as_f32())
                }
                TypedInstruction::NonStrokeColorCmyk(cmyk) => {
                    colour = [cmyk.0, cmyk.1, cmyk.2]
                        .map(|part| (1.0 - part.as_f32()) * (1.0 - cmyk.3.as_f32()));
                }
                TypedInstruction::TextFont(font) if font.1.as_f64() != 0.0 => {
                    size = font.1.as_f64().abs().min(SIZE)
                }
                _ => {}
            }
        }
        let [red, green, blue] = colour;
        (Ink::Plain([red, green, blue, 1.0]), size)
    }
}
