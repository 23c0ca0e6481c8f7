//! Finds an element's rules, and lets the strongest declaration of each property win.

use std::collections::HashMap;
use std::rc::Rc;

use document::Fault;
use selectors::bloom::BloomFilter;
use selectors::matching::{
    MatchingContext, MatchingForInvalidation, MatchingMode, NeedsSelectorFlags, SelectorCaches,
    matches_selector,
};

use super::Effort;
use super::element::{Clicks, Element};
use super::hints::hints;
use super::property::Property;
use super::rules::{Block, Declaration};
use super::selector::{Part, hash};
use super::sheet::{Rule, Sheet};
use super::value::{self, Value, Values};
use super::variables::{Scope, substitute};
use crate::html::Medium;
use crate::html::tree::{Id, NodeRef, Tree};

/// Mails repeat a few `style` attributes many times. So many are kept in their parsed form.
const MAX_REMEMBERED: usize = 1024;

/// The values that won on one element. A property without one is inherited, or else initial.
#[derive(Clone, Default)]
pub(in crate::html) struct Declared {
    /// Either empty, or with a place for each property.
    values: Vec<Option<Values>>,
    variables: Option<Rc<Scope>>,
    shadow_root: Option<Id>,
    /// Whether these are the values of a pseudo-element.
    pub(in crate::html) is_part: bool,
    /// The pseudo-elements that have rules of their own.
    pub(in crate::html) parts: Vec<Part>,
}

impl Declared {
    pub(in crate::html) fn all(&self, property: Property) -> Option<&[Value]> {
        self.values.get(property as usize)?.as_deref()
    }

    pub(in crate::html) fn get(&self, property: Property) -> Option<&Value> {
        self.all(property)?.first()
    }

    pub(in crate::html) fn word(&self, property: Property) -> Option<&str> {
        self.get(property)?.word()
    }

    pub(in crate::html) fn has(&self, property: Property, word: &str) -> bool {
        self.all(property).is_some_and(|values| values.iter().any(|value| value.is(word)))
    }

    pub(in crate::html) fn unset(&mut self, property: Property) {
        self.set(property, None);
    }

    pub(in crate::html) fn set_word(&mut self, property: Property, word: &str) {
        self.set(property, Some([Value::Word(word.into())].into()));
    }

    fn set(&mut self, property: Property, values: Option<Values>) {
        self.values.resize(Property::ALL.len(), None);
        self.values[property as usize] = values;
    }
}

/// When an element is styled.
#[derive(Clone, Copy)]
pub(in crate::html) enum Occasion<'a> {
    /// While its ancestors are entered, and no others.
    InTurn,
    OutOfTurn,
    /// In turn, and as it would be after these clicks. Only the pointer moves from time to time.
    After(&'a Clicks),
}

/// A block that applies to an element. The fields are in the order of their weight.
struct Match<'a> {
    is_author: bool,
    is_attribute: bool,
    layer: &'a [usize],
    specificity: u32,
    order: usize,
    block: Rc<Block>,
}

pub(in crate::html) struct Cascade<'a> {
    sheet: Rc<Sheet>,
    pub(in crate::html) effort: Effort,
    /// The names of the elements that are open, which rule out most descendant selectors at once.
    ancestors: Box<BloomFilter>,
    caches: SelectorCaches,
    caches_after_clicks: SelectorCaches,
    attributes: HashMap<&'a str, Rc<Block>>,
}

impl<'a> Cascade<'a> {
    pub(in crate::html) fn new(tree: &'a Tree, medium: Medium) -> Result<Self, Fault> {
        let sheet = Sheet::of(tree, medium);
        if sheet.is_unbearable {
            return Err(Fault::TooLarge);
        }
        Ok(Self {
            sheet: Rc::new(sheet),
            effort: Effort::default(),
            ancestors: Box::default(),
            caches: SelectorCaches::default(),
            caches_after_clicks: SelectorCaches::default(),
            attributes: HashMap::new(),
        })
    }

    /// Whether the page names a sheet that is not in it.
    pub(in crate::html) fn is_partial(&self) -> bool {
        self.sheet.is_partial
    }

    /// Whether a click could change a style with no script.
    pub(in crate::html) fn heeds_clicks(&self) -> bool {
        self.sheet.heeds_clicks
    }

    /// Whether the pointer or the focus could change a style.
    pub(in crate::html) fn heeds_pointer(&self) -> bool {
        self.sheet.heeds_pointer
    }

    /// Notes that the elements which are styled in turn from now on are inside of this one.
    pub(in crate::html) fn enter(&mut self, node: NodeRef) {
        hashes(node).for_each(|hash| self.ancestors.insert_hash(hash));
    }

    pub(in crate::html) fn leave(&mut self, node: NodeRef) {
        hashes(node).for_each(|hash| self.ancestors.remove_hash(hash));
    }

    /// Styles an element, or one of its parts, whose parent is then the element.
    pub(in crate::html) fn style(
        &mut self,
        node: NodeRef<'a>,
        part: Option<Part>,
        parent: &Declared,
        occasion: Occasion,
    ) -> Declared {
        let sheet = self.sheet.clone();
        let shadow_root = if node.is_shadow_root() { Some(node.id) } else { parent.shadow_root };
        let mut declared = Declared { shadow_root, is_part: part.is_some(), ..Declared::default() };
        let mut matches = Vec::new();
        for rule in self.matching(&sheet, node, shadow_root, occasion) {
            match rule.selector.pseudo_element().copied() {
                own if own == part => matches.push(Match {
                    is_author: rule.source.is_author,
                    is_attribute: false,
                    layer: &sheet.layers[rule.source.layer],
                    specificity: rule.selector.specificity(),
                    order: rule.order,
                    block: rule.block.clone(),
                }),
                Some(other) if !declared.parts.contains(&other) => declared.parts.push(other),
                _ => {}
            }
        }
        if part.is_none() {
            matches.extend(self.attribute_blocks(node));
        }
        matches.sort_by_key(|found| {
            (found.is_author, found.is_attribute, found.layer, found.specificity, found.order)
        });

        let blocks = matches.iter().map(|found| &found.block);
        let blocks: Vec<_> = blocks.filter(|block| !block.variables.is_empty()).cloned().collect();
        let outer = parent.variables.clone();
        declared.variables =
            if blocks.is_empty() { outer } else { Some(Rc::new(Scope { blocks, outer })) };

        let mut winners = Winners { cascade: self, declared, parent, matches: &matches };
        winners.apply(false, matches.iter());
        // Among important declarations, layers and origins count the other way round.
        let mut important: Vec<_> = matches.iter().collect();
        important.sort_by_key(|found| {
            (!found.is_author, found.is_attribute, std::cmp::Reverse(found.layer))
        });
        winners.apply(true, important.iter().copied());
        if let Some(names) = winners.declared.all(Property::AnimationName).map(<[Value]>::to_vec) {
            winners.animate(&names);
            // What is important outranks an animation, and may also have started it.
            winners.apply(true, important.into_iter());
        }
        winners.declared
    }

    fn matching<'s>(
        &mut self,
        sheet: &'s Sheet,
        node: NodeRef,
        shadow_root: Option<Id>,
        occasion: Occasion,
    ) -> Vec<&'s Rule> {
        let clicks = if let Occasion::After(clicks) = occasion { Some(clicks) } else { None };
        let mut context = MatchingContext::new(
            MatchingMode::Normal,
            (!matches!(occasion, Occasion::OutOfTurn)).then_some(&*self.ancestors),
            if clicks.is_some() { &mut self.caches_after_clicks } else { &mut self.caches },
            sheet.quirks_mode(),
            NeedsSelectorFlags::No,
            MatchingForInvalidation::No,
        );
        let element = Element { node, clicks, effort: &self.effort };
        let is_match = |rule: &&Rule| {
            // A part's selector is matched from past the compound that names the part.
            let mut components = rule.selector.iter_raw_match_order();
            let start = match rule.selector.pseudo_element() {
                Some(_) => components.position(|part| part.is_combinator()).map_or(0, |at| at + 1),
                None => 0,
            };
            element.effort.spend(rule.cost)
                && (!rule.source.is_author || rule.source.shadow_root == shadow_root)
                && matches_selector(
                    &rule.selector,
                    start,
                    Some(&rule.ancestors),
                    element,
                    &mut context,
                )
        };
        sheet.candidates(node).filter(is_match).collect()
    }

    /// The blocks of an element's `style` and of its other attributes.
    fn attribute_blocks<'s>(
        &mut self,
        node: NodeRef<'a>,
    ) -> impl Iterator<Item = Match<'s>> + use<'s> {
        if self.attributes.len() == MAX_REMEMBERED {
            self.attributes.clear();
        }
        let style = node.get("style").map(|text| {
            let parse = || Rc::new(Block::parse(text, self.sheet.has_quirks));
            self.attributes.entry(text).or_insert_with(parse).clone()
        });
        let hints = Some(hints(node)).filter(|block| !block.is_empty()).map(Rc::new);
        [(hints, false), (style, true)].into_iter().filter_map(|(block, is_attribute)| {
            Some(Match {
                is_author: true,
                is_attribute,
                layer: &[],
                specificity: 0,
                order: 0,
                block: block?,
            })
        })
    }
}

fn hashes(node: NodeRef) -> impl Iterator<Item = u32> {
    let namespace = node.is_svg().then_some("http://www.w3.org/2000/svg");
    node.classes().chain(node.get("id")).chain([node.name()]).chain(namespace).map(hash)
}

/// An element's values while ever stronger declarations replace them.
struct Winners<'a> {
    cascade: &'a Cascade<'a>,
    declared: Declared,
    parent: &'a Declared,
    matches: &'a [Match<'a>],
}

impl<'a> Winners<'a> {
    fn apply(&mut self, is_important: bool, matches: impl Iterator<Item = &'a Match<'a>>) {
        for declaration in matches.flat_map(|found| &found.block.declarations) {
            if declaration.is_important == is_important {
                self.declare(declaration);
            }
        }
    }

    fn declare(&mut self, declaration: &Declaration) {
        if !self.cascade.effort.spend(1 + declaration.values.len()) {
            return;
        }
        let property = declaration.property;
        let values = self.resolve(declaration).and_then(|values| match values.first()?.word() {
            Some("unset") => None,
            Some("inherit") if property.inherited_initial().is_some() => None,
            Some("inherit") => self.parent.values.get(property as usize)?.clone(),
            Some("initial") => Some(value::parse_text(property.inherited_initial()?).into()),
            Some("revert" | "revert-layer") => self.browsers_value(property),
            _ => Some(values),
        });
        self.declared.set(property, values);
    }

    /// A declaration's values with its variables put in. If they do not fit, the property is unset.
    fn resolve(&self, declaration: &Declaration) -> Option<Values> {
        let Some(target) = declaration.pending else { return Some(declaration.values.clone()) };
        let scope = self.declared.variables.as_deref();
        let values = substitute(&declaration.values, scope, &self.cascade.effort)?;
        let at = target.properties().iter().position(|&own| own == declaration.property)?;
        target.split(&values, false)?.into_iter().nth(at)
    }

    fn browsers_value(&self, property: Property) -> Option<Values> {
        let browsers = self.matches.iter().take_while(|found| !found.is_author);
        let declarations = browsers.flat_map(|found| &found.block.declarations);
        let last = declarations.filter(|declaration| declaration.property == property).last();
        last.map(|declaration| declaration.values.clone())
    }

    /// Brings animations to their end. What moves for ever is taken to be in sight at some time.
    fn animate(&mut self, names: &[Value]) {
        let sheet = &self.cascade.sheet;
        let is_endless = self.declared.has(Property::AnimationCount, "infinite");
        let is_held = ["forwards", "both"]
            .iter()
            .any(|mode| self.declared.has(Property::AnimationFill, mode));
        if sheet.is_partial && !self.declared.has(Property::AnimationName, "none") {
            self.declared.unset(Property::Opacity);
        }
        for frames in names.iter().filter_map(|name| sheet.keyframes.get(name.word()?)) {
            if is_endless {
                frames.moved.iter().for_each(|&property| self.declared.unset(property));
            } else if is_held {
                frames.last.declarations.iter().for_each(|declaration| self.declare(declaration));
            }
        }
    }
}
