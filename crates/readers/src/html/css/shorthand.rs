//! Which properties a declaration sets, and to what.

use super::length::is_length;
use super::paint::is_colour;
use super::property::Property::{self, *};
use super::value::{Value, Values, arguments};

/// What a declaration's name stands for.
#[derive(Clone, Copy)]
pub(super) enum Target {
    Longhand(Property),
    Shorthand(&'static [Property], Splitter),
}

/// Gives a value for each of a shorthand's properties. An empty one is the initial value.
type Splitter = fn(&[Value]) -> Option<Vec<Vec<Value>>>;

impl Target {
    /// Logical names are those of text that runs from left to right.
    pub(super) fn named(name: &str) -> Option<Self> {
        let plain = name.strip_prefix("-webkit-").unwrap_or(name);
        let is_prefixed_only = ["text-fill", "text-stroke", "text-security"]
            .iter()
            .any(|start| plain.starts_with(start));
        let may_be_prefixed =
            ["anim", "appear", "back", "box-", "clip-", "filter", "flex", "mask", "opac", "transf"];
        let is_prefixed = plain != name;
        let is_either = may_be_prefixed.iter().any(|start| plain.starts_with(start));
        if is_prefixed != is_prefixed_only && !is_either {
            return None;
        }
        let (properties, splitter): (&[Property], Splitter) = match plain {
            "all" => (Property::ALL, |_| None),
            "margin" => (&[MarginTop, MarginRight, MarginBottom, MarginLeft], sides),
            "padding" => (&[PaddingTop, PaddingRight, PaddingBottom, PaddingLeft], sides),
            "inset" => (&[Top, Right, Bottom, Left], sides),
            "margin-inline" => (&[MarginLeft, MarginRight], pair),
            "margin-block" => (&[MarginTop, MarginBottom], pair),
            "padding-inline" => (&[PaddingLeft, PaddingRight], pair),
            "padding-block" => (&[PaddingTop, PaddingBottom], pair),
            "inset-inline" => (&[Left, Right], pair),
            "inset-block" => (&[Top, Bottom], pair),
            "overflow" => (&[OverflowX, OverflowY], pair),
            "font" => (&[FontSize, LineHeight, FontFamily], font),
            "background" => {
                (&[BackgroundColour, BackgroundImage, BackgroundClip, BackgroundSize], background)
            }
            "text-decoration" => (&[DecorationColour, DecorationLine], decoration),
            "text-stroke" => (&[TextStrokeColour, TextStrokeWidth], stroke),
            "list-style" => (&[ListStyle], list_style),
            "flex-flow" => (&[FlexDirection], flex_flow),
            "border" => (&[BorderLeft, BorderRight], |values| Some(vec![values.to_vec(); 2])),
            "grid-column" => (&[GridColumnStart, GridColumnEnd], |values| {
                Some(vec![grid_line(values, 0), grid_line(values, 1)])
            }),
            "grid-row" => {
                (&[GridRow, GridRowEnd], |values| Some(vec![values.to_vec(), grid_line(values, 1)]))
            }
            "grid-area" => (&[GridRow, GridColumnStart, GridRowEnd, GridColumnEnd], |values| {
                let rest = (1..4).map(|at| grid_line(values, at));
                Some([values.to_vec()].into_iter().chain(rest).collect())
            }),
            "animation" => (&[AnimationName, AnimationFill, AnimationCount], |values| {
                Some(vec![values.to_vec(); 3])
            }),
            _ => return Property::named(physical(plain)).map(Self::Longhand),
        };
        Some(Self::Shorthand(properties, splitter))
    }

    pub(super) fn properties(&self) -> &[Property] {
        match self {
            Self::Longhand(property) => std::slice::from_ref(property),
            Self::Shorthand(properties, _) => properties,
        }
    }

    /// The value of each of [`Self::properties`], unless a browser would drop the declaration.
    pub(super) fn split(&self, values: &[Value], has_quirks: bool) -> Option<Vec<Values>> {
        let keywords = ["inherit", "initial", "unset", "revert", "revert-layer"];
        if matches!(values, [only] if keywords.iter().any(|keyword| only.is(keyword))) {
            return Some(vec![values.into(); self.properties().len()]);
        }
        let parts = match (self, values) {
            (_, []) => return None,
            (Self::Longhand(Colour | BackgroundColour), [only]) if has_quirks => {
                vec![vec![with_hash(only)]]
            }
            (Self::Longhand(_), _) => vec![values.to_vec()],
            (Self::Shorthand(_, splitter), _) => splitter(values)?,
        };
        let checked = |(property, part): (&Property, Vec<Value>)| {
            if part.is_empty() {
                return Some([Value::Word("initial".into())].into());
            }
            property.takes(&part, has_quirks).then(|| part.into())
        };
        self.properties().iter().zip(parts).map(checked).collect()
    }
}

/// The property that stands in for one with another name.
fn physical(name: &str) -> &str {
    match name {
        "inline-size" => "width",
        "block-size" => "height",
        "max-inline-size" => "max-width",
        "max-block-size" => "max-height",
        "min-inline-size" => "min-width",
        "min-block-size" => "min-height",
        "inset-inline-start" => "left",
        "inset-inline-end" => "right",
        "inset-block-start" => "top",
        "inset-block-end" => "bottom",
        "margin-inline-start" => "margin-left",
        "margin-inline-end" => "margin-right",
        "margin-block-start" => "margin-top",
        "padding-inline-start" => "padding-left",
        "padding-inline-end" => "padding-right",
        "padding-block-start" => "padding-top",
        "padding-block-end" => "padding-bottom",
        "flex" | "flex-basis" => "flex-grow",
        "grid-row-start" => "grid-row",
        "border-left-width" | "border-inline-start" => "border-left",
        "border-right-width" | "border-inline-end" => "border-right",
        "mask" => "mask-image",
        "column-count" | "column-width" => "columns",
        _ => name,
    }
}

/// A page with quirks may leave out the `#` of a colour.
fn with_hash(value: &Value) -> Value {
    let digits = match value {
        Value::Word(word) => word.to_string(),
        Value::Number(number) => format!("{number:06}"),
        Value::Measure(number, unit) => format!("{:0>6}", format!("{number}{unit}")),
        _ => String::new(),
    };
    let is_hex = matches!(digits.len(), 3 | 6) && digits.bytes().all(|c| c.is_ascii_hexdigit());
    if is_hex { Value::Hash(digits.into()) } else { value.clone() }
}

fn those(values: &[Value], test: impl Fn(&Value) -> bool) -> Vec<Value> {
    values.iter().filter(|value| test(value)).cloned().collect()
}

fn sides(values: &[Value]) -> Option<Vec<Vec<Value>>> {
    let order = match values.len() {
        1 => [0, 0, 0, 0],
        2 => [0, 1, 0, 1],
        3 => [0, 1, 2, 1],
        4 => [0, 1, 2, 3],
        _ => return None,
    };
    Some(order.iter().map(|&at| vec![values[at].clone()]).collect())
}

fn pair(values: &[Value]) -> Option<Vec<Vec<Value>>> {
    sides(values).filter(|_| values.len() <= 2)
}

fn font(values: &[Value]) -> Option<Vec<Vec<Value>>> {
    let system = ["caption", "icon", "menu", "message-box", "small-caption", "status-bar"];
    if matches!(values, [only] if system.iter().any(|name| only.is(name))) {
        return Some(vec![Vec::new(); 3]);
    }
    let at = values.iter().position(|value| FontSize.takes(std::slice::from_ref(value), false))?;
    let (line, family) = match &values[at + 1..] {
        [Value::Sign('/'), line, family @ ..] => (vec![line.clone()], family),
        family => (Vec::new(), family),
    };
    (!family.is_empty()).then(|| vec![vec![values[at].clone()], line, family.to_vec()])
}

fn background(values: &[Value]) -> Option<Vec<Vec<Value>>> {
    const WORDS: &str = "none left right top bottom center repeat repeat-x repeat-y no-repeat space \
        round scroll fixed local cover contain auto border-box padding-box content-box text";
    let is_image =
        |value: &Value| value.function().is_some() && !is_colour(value) && !is_length(value, false);
    let is_known = |value: &Value| {
        matches!(value, Value::Sign('/') | Value::Function(..))
            || is_length(value, false)
            || is_colour(value)
            || WORDS.split(' ').any(|word| value.is(word))
    };
    arguments(values).flatten().all(is_known).then(|| {
        let clip = those(values, |value| value.is("text"));
        let size = those(values, |value| *value == Value::Sign('/'));
        vec![those(values, is_colour), those(values, is_image), clip, size]
    })
}

fn decoration(values: &[Value]) -> Option<Vec<Vec<Value>>> {
    let is_line = |value: &Value| DecorationLine.takes(std::slice::from_ref(value), false);
    Some(vec![those(values, is_colour), those(values, is_line)])
}

fn stroke(values: &[Value]) -> Option<Vec<Vec<Value>>> {
    Some(vec![those(values, is_colour), those(values, |value| !is_colour(value))])
}

fn list_style(values: &[Value]) -> Option<Vec<Vec<Value>>> {
    let is_type =
        |value: &Value| value.function().is_none() && !value.is("inside") && !value.is("outside");
    let mut types = those(values, is_type);
    // Beside another type, `none` is the image.
    types.sort_by_key(|value| value.is("none"));
    Some(vec![types])
}

/// One of the parts between slashes.
fn grid_line(values: &[Value], at: usize) -> Vec<Value> {
    values.split(|value| *value == Value::Sign('/')).nth(at).unwrap_or_default().to_vec()
}

fn flex_flow(values: &[Value]) -> Option<Vec<Vec<Value>>> {
    Some(vec![those(values, |value| FlexDirection.takes(std::slice::from_ref(value), false))])
}
