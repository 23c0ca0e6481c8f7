//! All rules of a page, filed so that an element meets only those that could match it.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use selectors::matching::QuirksMode;
use selectors::parser::{AncestorHashes, Component, Selector};

use super::condition;
use super::property::Property;
use super::rules::{self, Block, Selectors};
use super::selector::{Browser, Part, hash};
use super::value::{self, Value};
use crate::html::Medium;
use crate::html::tree::{Id, NodeRef, Tree};

const BROWSER: &str = include_str!("browser.css");
/// Without a doctype, a table starts afresh.
const QUIRKS: &str = "table { font-size: medium; white-space: normal }";
/// What a browser shows only where scripts run, as they do not in a mail.
const SCRIPTED: &str =
    "noscript { display: none !important } canvas { content-visibility: hidden }";
/// Matching recurses once for each combinator.
const MAX_COMPONENTS: usize = 256;
/// Of layers in layers.
const MAX_LAYER_DEPTH: usize = 16;

/// Where a rule comes from.
#[derive(Clone, Copy)]
pub(super) struct Source {
    pub(super) is_author: bool,
    /// An index into the sheet's layers. The first holds what is in no layer.
    pub(super) layer: usize,
    /// The only shadow tree that the rule holds in.
    pub(super) shadow_root: Option<Id>,
}

pub(super) struct Rule {
    pub(super) selector: Selector<Browser>,
    pub(super) ancestors: AncestorHashes,
    pub(super) block: Rc<Block>,
    pub(super) source: Source,
    pub(super) order: usize,
    /// The steps that an attempt to match it counts for.
    pub(super) cost: usize,
}

#[derive(Default)]
pub(super) struct Keyframes {
    pub(super) last: Block,
    pub(super) moved: HashSet<Property>,
}

/// What the last compound of a selector asks for, with the name's hash.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Key {
    Id(u32),
    Class(u32),
    Tag(u32),
    Attribute(u32),
    Any,
}

#[derive(Default)]
pub(super) struct Sheet {
    rules: HashMap<Key, Vec<Rule>>,
    count: usize,
    /// For each layer, the indices of the layers down to it, and then the greatest number.
    /// So they sort as the cascade has them: by first mention, and each after those inside it.
    pub(super) layers: Vec<Vec<usize>>,
    layer_names: HashMap<(usize, Rc<str>), usize>,
    pub(super) keyframes: HashMap<Rc<str>, Keyframes>,
    pub(super) has_quirks: bool,
    /// Whether the page names a sheet that is not in it.
    pub(super) is_partial: bool,
    pub(super) heeds_clicks: bool,
    pub(super) heeds_pointer: bool,
    /// Whether a selector is too large to be matched.
    pub(super) is_unbearable: bool,
}

impl Sheet {
    /// Of a rule's selectors, in bytes. Nesting can double them at each level.
    pub(super) const MAX_WEIGHT: usize = 1 << 20;

    pub(super) fn of(tree: &Tree, medium: Medium) -> Self {
        let layers = vec![vec![usize::MAX]];
        let mut sheet = Self { has_quirks: tree.has_quirks, layers, ..Self::default() };
        let browser = Source { is_author: false, layer: 0, shadow_root: None };
        rules::read(BROWSER, browser, &mut sheet);
        if tree.has_quirks {
            rules::read(QUIRKS, browser, &mut sheet);
        }
        if medium == Medium::Page {
            rules::read(SCRIPTED, browser, &mut sheet);
        }
        for node in tree.document().descendants() {
            match node.name() {
                "style" => sheet.read_element(node),
                "link" if node.says("rel", "stylesheet") => {
                    sheet.is_partial |= !node.get("href").is_some_and(|url| url.contains("font"));
                }
                _ => {}
            }
        }
        // Mail programs load no sheets.
        sheet.is_partial &= medium == Medium::Page;
        sheet
    }

    fn read_element(&mut self, style: NodeRef) {
        let template = style.lineage().find(|outer| outer.name() == "template");
        let media = value::parse_text(style.get("media").unwrap_or_default());
        let is_css = !style.has("type") || style.says("type", "text/css") || style.says("type", "");
        if is_css && condition::fits_screen(&media) {
            let shadow_root = template.map(|template| template.id);
            let text: String = style.children().filter_map(NodeRef::text).collect();
            self.heeds_clicks |= text.contains(":checked") || text.contains(":target");
            self.heeds_pointer |= text.contains(":hover") || text.contains(":focus");
            let cdata =
                text.trim().strip_prefix("<![CDATA[").and_then(|rest| rest.strip_suffix("]]>"));
            let source = Source { is_author: true, layer: 0, shadow_root };
            rules::read(cdata.unwrap_or(&text), source, self);
        }
    }

    pub(super) fn quirks_mode(&self) -> QuirksMode {
        if self.has_quirks { QuirksMode::Quirks } else { QuirksMode::NoQuirks }
    }

    pub(super) fn add(&mut self, selectors: &Selectors, block: Block, source: Source) {
        if block.is_empty() {
            return;
        }
        let block = Rc::new(block);
        for selector in selectors.list.slice() {
            if selectors.weight > Self::MAX_WEIGHT || selector.len() > MAX_COMPONENTS {
                self.is_unbearable = true;
            } else if selector.pseudo_element() != Some(&Part::Other) {
                self.count += 1;
                let rule = Rule {
                    selector: selector.clone(),
                    ancestors: AncestorHashes::new(selector, self.quirks_mode()),
                    block: block.clone(),
                    source,
                    order: self.count,
                    cost: 1 + selectors.weight / selectors.list.len() / 32,
                };
                self.rules.entry(key(selector)).or_default().push(rule);
            }
        }
    }

    /// The layer with this dotted name inside of `outer`. One with no name is always new.
    pub(super) fn layer(&mut self, mut outer: usize, name: &[Value]) -> usize {
        if name.is_empty() {
            return self.new_layer(outer);
        }
        for word in name.iter().filter_map(Value::word) {
            let key = (outer, word.into());
            outer = self.layer_names.get(&key).copied().unwrap_or_else(|| self.new_layer(outer));
            self.layer_names.insert(key, outer);
        }
        outer
    }

    fn new_layer(&mut self, outer: usize) -> usize {
        let mut path = self.layers[outer].clone();
        if path.len() > MAX_LAYER_DEPTH {
            return outer;
        }
        path.insert(path.len() - 1, self.layers.len());
        self.layers.push(path);
        self.layers.len() - 1
    }

    /// The rules that could match an element or one of its parts.
    pub(super) fn candidates(&self, node: NodeRef) -> impl Iterator<Item = &Rule> {
        let mut keys = vec![Key::Any, Key::Tag(hash(node.name()))];
        keys.extend(node.get("id").map(|id| Key::Id(hash(id))));
        keys.extend(node.classes().map(|class| Key::Class(hash(class))));
        keys.extend(
            node.attributes().iter().map(|attribute| Key::Attribute(hash(&attribute.name))),
        );
        keys.sort_unstable();
        keys.dedup();
        keys.into_iter().filter_map(|key| self.rules.get(&key)).flatten()
    }
}

/// The rarest thing that a selector asks of its element.
fn key(selector: &Selector<Browser>) -> Key {
    let is_in_compound = |component: &&Component<Browser>| {
        component.as_combinator().is_none_or(|combinator| combinator.is_pseudo_element())
    };
    let compound = selector.iter_raw_match_order().take_while(is_in_compound);
    let keys = compound.map(|component| match component {
        Component::ID(id) => Key::Id(hash(&id.0)),
        Component::Class(class) => Key::Class(hash(&class.0)),
        Component::LocalName(tag) => Key::Tag(hash(&tag.name.0)),
        Component::AttributeInNoNamespaceExists { local_name, .. }
        | Component::AttributeInNoNamespace { local_name, .. } => {
            Key::Attribute(hash(&local_name.0))
        }
        Component::Is(list) | Component::Where(list) if list.len() == 1 => key(&list.slice()[0]),
        _ => Key::Any,
    });
    keys.min().unwrap_or(Key::Any)
}
