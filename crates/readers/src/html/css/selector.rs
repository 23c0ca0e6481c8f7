//! The selectors that a browser knows. One that it does not know spoils its whole rule.

use std::fmt;

use cssparser::{ParseError, Parser, ToCss};
use precomputed_hash::PrecomputedHash;
use selectors::parser::{self, SelectorParseErrorKind};

use super::value::{self, Value};

const PSEUDO_CLASSES: &str = "link any-link -webkit-any-link checked target disabled enabled \
    required optional defined open read-only read-write placeholder-shown hover active focus \
    focus-within focus-visible visited valid invalid user-valid user-invalid in-range out-of-range \
    default indeterminate autofill -webkit-autofill fullscreen -webkit-full-screen modal \
    popover-open picture-in-picture";
const OTHER_PARTS: &str = "first-line first-letter selection placeholder backdrop cue target-text \
    file-selector-button details-content spelling-error grammar-error";

#[derive(Clone, Debug)]
pub(super) struct Browser;

/// A name or a string in a selector.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Name(pub(super) Box<str>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum PseudoClass {
    Plain(Name),
    /// `:lang()` or `:dir()`, as the attribute to look for and the start of its value.
    Inherited(&'static str, Name),
}

/// A pseudo-element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::html) enum Part {
    Before,
    After,
    Marker,
    Other,
}

pub(super) fn is_known(name: &str) -> bool {
    let structural = ["root", "empty", "scope", "before", "after", "marker"];
    let mut names = PSEUDO_CLASSES.split(' ').chain(OTHER_PARTS.split(' ')).chain(structural);
    names.any(|known| known == name) || name.ends_with("-child") || name.ends_with("-of-type")
}

/// The hash of a name in any case, as in FNV-1a.
pub(super) fn hash(name: &str) -> u32 {
    let step = |hash: u32, byte: u8| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
    name.bytes().map(|byte| byte.to_ascii_lowercase()).fold(0x811c_9dc5, step)
}

impl selectors::SelectorImpl for Browser {
    type ExtraMatchingData<'a> = ();
    type AttrValue = Name;
    type Identifier = Name;
    type LocalName = Name;
    type NamespaceUrl = Name;
    type NamespacePrefix = Name;
    type BorrowedNamespaceUrl = Name;
    type BorrowedLocalName = Name;
    type NonTSPseudoClass = PseudoClass;
    type PseudoElement = Part;
}

type Parsed<T> = Result<T, ParseError<SelectorParseErrorKind>>;

fn unknown<T>() -> Parsed<T> {
    Err(ParseError::custom(SelectorParseErrorKind::UnsupportedPseudoClassOrElement))
}

impl<'i> parser::Parser<'i> for Browser {
    type Impl = Self;
    type Error = SelectorParseErrorKind;

    fn parse_nth_child_of(&self) -> bool {
        true
    }

    fn parse_is_and_where(&self) -> bool {
        true
    }

    fn parse_has(&self) -> bool {
        true
    }

    fn parse_parent_selector(&self) -> bool {
        true
    }

    fn parse_host(&self) -> bool {
        true
    }

    fn is_is_alias(&self, name: &str) -> bool {
        name.eq_ignore_ascii_case("-webkit-any")
    }

    fn parse_non_ts_pseudo_class(&self, name: &str) -> Parsed<PseudoClass> {
        let known = PSEUDO_CLASSES.split(' ').find(|known| known.eq_ignore_ascii_case(name));
        known.map_or_else(unknown, |known| Ok(PseudoClass::Plain(known.into())))
    }

    fn parse_non_ts_functional_pseudo_class(
        &self,
        name: &str,
        input: &mut Parser<'i>,
        _: bool,
    ) -> Parsed<PseudoClass> {
        let attribute = ["lang", "dir"].into_iter().find(|known| known.eq_ignore_ascii_case(name));
        match (attribute, &value::parse(input)[..]) {
            (Some(attribute), [Value::Word(start)]) => {
                Ok(PseudoClass::Inherited(attribute, Name::from(&**start)))
            }
            _ => unknown(),
        }
    }

    fn parse_pseudo_element(&self, name: &str) -> Parsed<Part> {
        match &*name.to_ascii_lowercase() {
            "before" => Ok(Part::Before),
            "after" => Ok(Part::After),
            "marker" => Ok(Part::Marker),
            name if is_known(name) || name.starts_with("-webkit-") => Ok(Part::Other),
            _ => unknown(),
        }
    }

    /// The prefixes of the browser's own sheet.
    fn namespace_for_prefix(&self, prefix: &Name) -> Option<Name> {
        (&*prefix.0 == "svg").then(|| "http://www.w3.org/2000/svg".into())
    }
}

impl From<&str> for Name {
    fn from(name: &str) -> Self {
        Self(name.into())
    }
}

impl AsRef<str> for Name {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl PrecomputedHash for Name {
    fn precomputed_hash(&self) -> u32 {
        hash(&self.0)
    }
}

impl parser::NonTSPseudoClass for PseudoClass {
    fn is_active_or_hover(&self) -> bool {
        matches!(self, Self::Plain(name) if matches!(name.as_ref(), "active" | "hover"))
    }

    fn is_user_action_state(&self) -> bool {
        self.is_active_or_hover()
            || matches!(self, Self::Plain(name) if name.0.starts_with("focus"))
    }
}

impl parser::PseudoElement for Part {
    fn accepts_state_pseudo_classes(&self) -> bool {
        *self == Self::Other
    }
}

impl ToCss for Name {
    fn to_css<W: fmt::Write>(&self, out: &mut W) -> fmt::Result {
        cssparser::serialize_identifier(&self.0, out)
    }
}

impl ToCss for PseudoClass {
    fn to_css<W: fmt::Write>(&self, out: &mut W) -> fmt::Result {
        match self {
            Self::Plain(name) => write!(out, ":{}", name.0),
            Self::Inherited(attribute, start) => write!(out, ":{attribute}({})", start.0),
        }
    }
}

impl ToCss for Part {
    fn to_css<W: fmt::Write>(&self, out: &mut W) -> fmt::Result {
        write!(out, "::{self:?}")
    }
}
