//! The properties that bear on what a person reads, and which values each of them takes.

use super::length::{is_length, number};
use super::paint::is_colour;
use super::value::{Value, arguments};

/// What a property takes. A browser drops a declaration with any other value.
#[derive(Clone, Copy)]
enum Grammar {
    /// Any of these words.
    Words(&'static str),
    /// A length, or one of these words.
    Offset(&'static str),
    /// A length that is not negative, or one of these words.
    Size(&'static str),
    Number,
    Colour,
    /// `none`, or functions.
    Functions,
    Any,
}

const DISPLAYS: &str = "none contents inline block inline-block flow flow-root list-item flex grid \
    inline-flex inline-grid table inline-table table-row table-cell table-caption table-row-group \
    table-header-group table-footer-group table-column table-column-group ruby ruby-text math \
    -webkit-box -webkit-inline-box -webkit-flex -webkit-inline-flex";
const FONT_SIZES: &str =
    "xx-small x-small small medium large x-large xx-large xxx-large smaller larger math";
const SIZES: &str = "auto none min-content max-content fit-content stretch -webkit-fill-available";
const OVERFLOWS: &str = "visible hidden clip scroll auto overlay";
const ALIGNMENTS: &str = "baseline sub super top text-top middle bottom text-bottom";
const TEXT_ALIGNMENTS: &str =
    "start end left right center justify -webkit-left -webkit-right -webkit-center";
const WHITE_SPACES: &str = "normal nowrap pre pre-wrap pre-line break-spaces";
const BIDI: &str = "normal embed isolate plaintext bidi-override isolate-override";

/// Each line has a property's name, its grammar and, if it is inherited, its initial value.
macro_rules! properties {
    ($($variant:ident $name:literal $grammar:expr $(=> $initial:literal)?;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(in crate::html) enum Property { $($variant),* }

        impl Property {
            pub(super) const ALL: &[Self] = &[$(Self::$variant),*];

            pub(super) fn named(name: &str) -> Option<Self> {
                match name { $($name => Some(Self::$variant),)* _ => None }
            }

            fn grammar(self) -> Grammar {
                use Grammar::*;
                match self { $(Self::$variant => $grammar),* }
            }

            /// The initial value of a property that is inherited.
            pub(super) fn inherited_initial(self) -> Option<&'static str> {
                match self { $($(Self::$variant => Some($initial),)?)* _ => None }
            }
        }
    };
}

properties! {
    AnimationName "animation-name" Any;
    AnimationFill "animation-fill-mode" Any;
    AnimationCount "animation-iteration-count" Any;
    Appearance "appearance" Any;
    AspectRatio "aspect-ratio" Any;
    Backface "backface-visibility" Words("visible hidden");
    BackgroundClip "background-clip" Any;
    BackgroundColour "background-color" Colour;
    BackgroundImage "background-image" Functions;
    BackgroundSize "background-size" Any;
    BaselineShift "baseline-shift" Offset("baseline sub super");
    Blend "mix-blend-mode" Any;
    BorderLeft "border-left" Any;
    BorderRight "border-right" Any;
    Bottom "bottom" Offset("auto");
    BoxShadow "box-shadow" Any;
    BoxSizing "box-sizing" Words("content-box border-box");
    Clear "clear" Words("none left right both");
    Clip "clip" Any;
    ClipPath "clip-path" Any;
    Colour "color" Colour => "black";
    ColourScheme "color-scheme" Any;
    Columns "columns" Any;
    Contain "contain" Any;
    Content "content" Any;
    ContentVisibility "content-visibility" Words("visible hidden auto");
    CounterIncrement "counter-increment" Any;
    CounterReset "counter-reset" Any;
    CounterSet "counter-set" Any;
    DecorationColour "text-decoration-color" Colour;
    DecorationLine "text-decoration-line" Words("none underline overline line-through blink");
    Direction "direction" Words("ltr rtl") => "ltr";
    Display "display" Words(DISPLAYS);
    Fill "fill" Any => "black";
    FillOpacity "fill-opacity" Number => "1";
    Filter "filter" Functions;
    FlexDirection "flex-direction" Words("row row-reverse column column-reverse");
    FlexGrow "flex-grow" Any;
    Float "float" Words("none left right inline-start inline-end");
    FontFamily "font-family" Any => "serif";
    FontSize "font-size" Size(FONT_SIZES) => "medium";
    FontVariantPosition "font-variant-position" Words("normal sub super");
    GridColumnEnd "grid-column-end" Any;
    GridColumnStart "grid-column-start" Any;
    GridColumns "grid-template-columns" Any;
    GridRow "grid-row" Any;
    GridRowEnd "grid-row-end" Any;
    Height "height" Size(SIZES);
    Isolation "isolation" Words("auto isolate");
    Left "left" Offset("auto");
    LetterSpacing "letter-spacing" Offset("normal");
    LineHeight "line-height" Any => "normal";
    ListStyle "list-style-type" Any => "disc";
    MarginBottom "margin-bottom" Offset("auto");
    MarginLeft "margin-left" Offset("auto");
    MarginRight "margin-right" Offset("auto");
    MarginTop "margin-top" Offset("auto");
    Mask "mask-image" Any;
    MaxHeight "max-height" Size(SIZES);
    MaxWidth "max-width" Size(SIZES);
    MinHeight "min-height" Size(SIZES);
    MinWidth "min-width" Size(SIZES);
    Opacity "opacity" Number;
    Order "order" Number;
    OverflowX "overflow-x" Words(OVERFLOWS);
    OverflowY "overflow-y" Words(OVERFLOWS);
    PaddingBottom "padding-bottom" Size("");
    PaddingLeft "padding-left" Size("");
    PaddingRight "padding-right" Size("");
    PaddingTop "padding-top" Size("");
    Position "position" Words("static relative absolute fixed sticky");
    Right "right" Offset("auto");
    Rotate "rotate" Any;
    Scale "scale" Any;
    Stroke "stroke" Any => "none";
    TextAlign "text-align" Words(TEXT_ALIGNMENTS) => "start";
    TextFill "text-fill-color" Colour => "currentcolor";
    TextIndent "text-indent" Offset("") => "0";
    TextSecurity "text-security" Words("none disc circle square") => "none";
    TextShadow "text-shadow" Any => "none";
    TextStrokeColour "text-stroke-color" Colour => "currentcolor";
    TextStrokeWidth "text-stroke-width" Size("thin medium thick") => "0";
    TextTransform "text-transform" Words("none uppercase lowercase capitalize") => "none";
    Top "top" Offset("auto");
    Transform "transform" Functions;
    Translate "translate" Any;
    UnicodeBidi "unicode-bidi" Words(BIDI);
    VerticalAlign "vertical-align" Offset(ALIGNMENTS);
    Visibility "visibility" Words("visible hidden collapse") => "visible";
    WhiteSpace "white-space" Words(WHITE_SPACES) => "normal";
    Width "width" Size(SIZES);
    ZIndex "z-index" Any;
    Zoom "zoom" Number;
}

impl Property {
    pub(super) fn takes(self, values: &[Value], has_quirks: bool) -> bool {
        let is_among = |value: &Value, words: &str| words.split(' ').any(|word| value.is(word));
        let is_negative = |value: &Value| match value {
            Value::Number(amount) | Value::Measure(amount, _) => *amount < 0.0,
            _ => false,
        };
        let is_function = |value: &Value| value.function().is_some() || value.is("none");
        match (self.grammar(), values) {
            (_, []) => false,
            (Grammar::Words(words), [only]) => is_among(only, words),
            (Grammar::Words(words), _) => {
                matches!(self, Self::Display | Self::DecorationLine)
                    && values.iter().all(|value| is_among(value, words) && !value.is("none"))
            }
            (Grammar::Offset(words), [only]) => {
                is_length(only, has_quirks) || is_among(only, words)
            }
            (Grammar::Size(words), [only]) => {
                is_length(only, has_quirks) && !is_negative(only) || is_among(only, words)
            }
            (Grammar::Number, [Value::Measure(_, unit)]) => &**unit == "%",
            (Grammar::Number, [only]) => number(only).is_some(),
            (Grammar::Colour, [only]) => is_colour(only),
            (Grammar::Functions, _) => arguments(values).flatten().all(is_function),
            (Grammar::Any, _) => true,
            _ => false,
        }
    }
}
