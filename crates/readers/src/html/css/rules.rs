//! Reads style sheets and `style` attributes into rules and blocks.

use std::collections::HashMap;
use std::mem;
use std::rc::Rc;

use cssparser::{
    AtRuleParser, CowRcStr, DeclarationParser, ParseError, Parser, ParserState,
    QualifiedRuleParser, RuleBodyItemParser, RuleBodyParser, StyleSheetParser,
};
use selectors::SelectorList;
use selectors::parser::ParseRelative;

use super::condition;
use super::property::Property;
use super::selector::Browser;
use super::sheet::{Keyframes, Sheet, Source};
use super::shorthand::Target;
use super::value::{self, Value, Values, arguments};
use super::variables::has_variable;

/// The declarations of one rule or attribute.
#[derive(Default)]
pub(super) struct Block {
    pub(super) declarations: Vec<Declaration>,
    pub(super) variables: HashMap<Rc<str>, Variable>,
}

pub(super) struct Declaration {
    pub(super) property: Property,
    pub(super) values: Values,
    /// What to split and check the values as, once their variables are known.
    pub(super) pending: Option<Target>,
    pub(super) is_important: bool,
}

pub(super) struct Variable {
    pub(super) values: Values,
    pub(super) is_important: bool,
}

impl Block {
    /// Reads a `style` attribute.
    pub(super) fn parse(text: &str, has_quirks: bool) -> Self {
        Self::from_input(&mut Parser::new(text), has_quirks)
    }

    fn from_input(input: &mut Parser, has_quirks: bool) -> Self {
        let mut reader = Reader { block: Self::default(), has_quirks, place: None };
        RuleBodyParser::new(input, &mut reader).for_each(drop);
        reader.block
    }

    /// Adds a declaration, unless a browser would drop it.
    pub(super) fn declare(&mut self, name: &str, values: &[Value], has_quirks: bool) {
        let (values, is_important) = match values {
            [values @ .., Value::Sign('!'), last] if last.is("important") => (values, true),
            _ => (values, false),
        };
        if name.starts_with("--") {
            if is_important || self.variables.get(name).is_none_or(|old| !old.is_important) {
                self.variables
                    .insert(name.into(), Variable { values: values.into(), is_important });
            }
            return;
        }
        let Some(target) = Target::named(&name.to_ascii_lowercase()) else { return };
        // Only properties that are as old as the quirks have them.
        let is_new = ["inset", "inline", "block"].iter().any(|part| name.contains(part));
        let has_quirks = has_quirks && !is_new;
        let pending = values.iter().any(has_variable).then_some(target);
        let parts = match pending {
            Some(_) => vec![values.into(); target.properties().len()],
            None => target.split(values, has_quirks).unwrap_or_default(),
        };
        for (&property, values) in target.properties().iter().zip(parts) {
            if name == "all" && matches!(property, Property::Direction | Property::UnicodeBidi) {
                continue;
            }
            self.declarations
                .retain(|old| old.property != property || old.is_important && !is_important);
            self.declarations.push(Declaration { property, values, pending, is_important });
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.declarations.is_empty() && self.variables.is_empty()
    }
}

/// A rule's selectors.
#[derive(Clone)]
pub(super) struct Selectors {
    pub(super) list: SelectorList<Browser>,
    /// About how many bytes they would have with each `&` written out.
    pub(super) weight: usize,
}

/// Reads a style sheet into `sheet`.
pub(super) fn read(text: &str, source: Source, sheet: &mut Sheet) {
    let has_quirks = sheet.has_quirks;
    let place = Some(Place { sheet, source, selectors: None });
    let mut reader = Reader { block: Block::default(), has_quirks, place };
    StyleSheetParser::new(&mut Parser::new(text), &mut reader).for_each(drop);
}

/// Where in a sheet the declarations at hand stand.
struct Place<'a> {
    sheet: &'a mut Sheet,
    source: Source,
    selectors: Option<Selectors>,
}

struct Reader<'a> {
    block: Block,
    has_quirks: bool,
    /// An attribute or a keyframe has none, and holds no rules.
    place: Option<Place<'a>>,
}

type Parsed<T> = Result<T, ParseError<()>>;

impl Reader<'_> {
    /// Makes a rule of the declarations so far.
    fn flush(&mut self) {
        if let Some(Place { sheet, source, selectors: Some(selectors) }) = &mut self.place {
            sheet.add(selectors, mem::take(&mut self.block), *source);
        }
    }

    /// Reads a nested block. What is not given stays as it is around the block.
    fn descend(&mut self, input: &mut Parser, selectors: Option<Selectors>, layer: Option<usize>) {
        self.flush();
        let Some(around) = &mut self.place else { return };
        let place = Place {
            sheet: around.sheet,
            source: Source { layer: layer.unwrap_or(around.source.layer), ..around.source },
            selectors: selectors.or_else(|| around.selectors.clone()),
        };
        let mut inner =
            Reader { block: Block::default(), has_quirks: self.has_quirks, place: Some(place) };
        RuleBodyParser::new(input, &mut inner).for_each(drop);
        inner.flush();
    }

    fn selectors(&self, input: &mut Parser) -> Option<Selectors> {
        let outer = self.place.as_ref()?.selectors.as_ref();
        let start = input.position();
        let relative = if outer.is_some() { ParseRelative::ForNesting } else { ParseRelative::No };
        let list = SelectorList::parse(&Browser, input, relative).ok()?;
        let text = input.slice_from(start);
        let Some(outer) = outer else { return Some(Selectors { list, weight: text.len() }) };
        let copies = text.matches('&').count().max(list.len());
        let weight = outer.weight.saturating_mul(copies).saturating_add(text.len());
        let is_bearable = weight <= Sheet::MAX_WEIGHT;
        let list = if is_bearable { list.replace_parent_selector(&outer.list) } else { list };
        Some(Selectors { list, weight })
    }
}

impl<'i> DeclarationParser<'i> for Reader<'_> {
    type Declaration = ();
    type Error = ();

    fn parse_value(
        &mut self,
        name: CowRcStr<'i>,
        input: &mut Parser<'i>,
        _: &ParserState,
    ) -> Parsed<()> {
        let values = value::parse(input);
        // Such as `a:hover { … }`, which is then read again as a nested rule.
        let is_block = |value: &Value| matches!(value.function(), Some(("{", _)));
        if !name.starts_with("--") && values.iter().any(is_block) {
            return Err(ParseError::unexpected_token());
        }
        self.block.declare(&name, &values, self.has_quirks);
        Ok(())
    }
}

impl<'i> QualifiedRuleParser<'i> for Reader<'_> {
    type Prelude = Selectors;
    type QualifiedRule = ();
    type Error = ();

    fn parse_prelude(&mut self, input: &mut Parser<'i>) -> Parsed<Selectors> {
        self.selectors(input).ok_or(ParseError::unexpected_token())
    }

    fn parse_block(
        &mut self,
        selectors: Selectors,
        _: &ParserState,
        input: &mut Parser<'i>,
    ) -> Parsed<()> {
        self.descend(input, Some(selectors), None);
        Ok(())
    }
}

enum AtRule {
    /// A condition that holds.
    Group,
    Scope(Selectors),
    Layers(Vec<Value>),
    Keyframes(Rc<str>),
    Import(Vec<Value>),
}

impl<'i> AtRuleParser<'i> for Reader<'_> {
    type Prelude = AtRule;
    type AtRule = ();
    type Error = ();

    fn parse_prelude(&mut self, name: CowRcStr<'i>, input: &mut Parser<'i>) -> Parsed<AtRule> {
        let name = name.to_ascii_lowercase();
        if name == "scope" {
            input.expect_parenthesis_block()?;
            let roots =
                input.parse_nested_block(|input| QualifiedRuleParser::parse_prelude(self, input));
            return roots.map(AtRule::Scope);
        }
        let values = value::parse(input);
        match (name.trim_start_matches("-webkit-"), &values[..]) {
            ("media", _) if condition::fits_screen(&values) => Ok(AtRule::Group),
            ("container", _) if condition::fits_container(&values) => Ok(AtRule::Group),
            ("supports", _) if condition::is_supported(&values) => Ok(AtRule::Group),
            ("keyframes", [Value::Word(name)]) => Ok(AtRule::Keyframes(name.clone())),
            ("layer", _) => Ok(AtRule::Layers(values)),
            ("import", _) => Ok(AtRule::Import(values)),
            _ => Err(ParseError::unexpected_token()),
        }
    }

    fn rule_without_block(&mut self, rule: AtRule, _: &ParserState) -> Result<(), ()> {
        let Place { sheet, source, .. } = self.place.as_mut().ok_or(())?;
        match rule {
            AtRule::Layers(names) => {
                for name in arguments(&names) {
                    sheet.layer(source.layer, name);
                }
            }
            AtRule::Import(values) => {
                let is_font =
                    |part: &Value| matches!(part, Value::Text(url) if url.contains("font"));
                sheet.is_partial |= !values.iter().any(|value| value.any(&is_font));
            }
            _ => return Err(()),
        }
        Ok(())
    }

    fn parse_block(&mut self, rule: AtRule, _: &ParserState, input: &mut Parser<'i>) -> Parsed<()> {
        let Place { sheet, source, .. } =
            self.place.as_mut().ok_or(ParseError::unexpected_token())?;
        match rule {
            AtRule::Group => self.descend(input, None, None),
            AtRule::Scope(roots) => self.descend(input, Some(roots), None),
            AtRule::Layers(name) => {
                let layer = sheet.layer(source.layer, &name);
                self.descend(input, None, Some(layer));
            }
            AtRule::Keyframes(name) => {
                let mut frames = Keyframes::default();
                StyleSheetParser::new(input, &mut frames).for_each(drop);
                sheet.keyframes.insert(name, frames);
            }
            AtRule::Import(_) => {}
        }
        Ok(())
    }
}

impl RuleBodyItemParser<'_, (), ()> for Reader<'_> {
    fn parse_declarations(&self) -> bool {
        self.place.as_ref().is_none_or(|place| place.selectors.is_some())
    }

    fn parse_qualified(&self) -> bool {
        self.place.is_some()
    }
}

impl<'i> QualifiedRuleParser<'i> for Keyframes {
    /// Whether this is the last frame.
    type Prelude = bool;
    type QualifiedRule = ();
    type Error = ();

    fn parse_prelude(&mut self, input: &mut Parser<'i>) -> Parsed<bool> {
        let is_end = |time: &Value| time.is("to") || matches!(time, Value::Measure(100.0, _));
        Ok(value::parse(input).iter().any(is_end))
    }

    fn parse_block(
        &mut self,
        is_last: bool,
        _: &ParserState,
        input: &mut Parser<'i>,
    ) -> Parsed<()> {
        let block = Block::from_input(input, false);
        self.moved.extend(block.declarations.iter().map(|declaration| declaration.property));
        if is_last {
            self.last = block;
        }
        Ok(())
    }
}

impl AtRuleParser<'_> for Keyframes {
    type Prelude = ();
    type AtRule = ();
    type Error = ();
}
