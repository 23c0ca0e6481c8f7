//! OpenDocument's styles, and what each inherits.

use std::collections::HashMap;

use crate::colour::Colour;
use crate::office::flow;
use crate::office::theme::Fill;
use crate::office::xml::Node;

/// Styles may be based on each other in a ring.
const MAX_CHAIN: usize = 32;

/// By family, or else the element's name, and by name.
type Table<'a> = HashMap<(&'a str, &'a str), &'a Node<'a>>;

pub(in crate::office) struct Styles<'a> {
    named: Table<'a>,
    /// The automatic styles of the body, and those of the pages with their headers and footers.
    /// The two use the same names for different styles.
    of_body: Table<'a>,
    of_pages: Table<'a>,
    pub(in crate::office) is_in_body: bool,
    /// By family.
    defaults: HashMap<&'a str, &'a Node<'a>>,
    /// The family of each font, by its name.
    fonts: HashMap<&'a str, String>,
    pub(in crate::office) outline: Option<&'a Node<'a>>,
}

impl<'a> Styles<'a> {
    pub(in crate::office) fn new(shared: &'a Node<'a>, content: &'a Node<'a>) -> Self {
        let members = |root: &'a Node<'a>, group| root.all(group).flat_map(Node::elements);
        let table = |root, group| {
            let entry = |node: &'a Node<'a>| {
                Some(((node.get("family").unwrap_or(node.name), node.get("name")?), node))
            };
            members(root, group).filter_map(entry).collect()
        };
        let defaults = members(shared, "styles").filter(|node| node.name == "default-style");
        let fonts = members(shared, "font-face-decls").chain(members(content, "font-face-decls"));
        Self {
            named: table(shared, "styles"),
            of_body: table(content, "automatic-styles"),
            of_pages: table(shared, "automatic-styles"),
            is_in_body: true,
            defaults: defaults.filter_map(|node| Some((node.get("family")?, node))).collect(),
            fonts: fonts
                .filter_map(|font| Some((font.get("name")?, font.label("font-family"))))
                .collect(),
            outline: shared.at(&["styles", "outline-style"]),
        }
    }

    fn automatic(&self) -> &Table<'a> {
        if self.is_in_body { &self.of_body } else { &self.of_pages }
    }

    pub(in crate::office) fn find(&self, family: &str, name: &str) -> Option<&'a Node<'a>> {
        self.automatic().get(&(family, name)).or_else(|| self.named.get(&(family, name))).copied()
    }

    /// The style that an element names.
    pub(in crate::office) fn of(&self, node: &Node, family: &'static str) -> Style<'a> {
        self.named(node.get("style-name"), family)
    }

    pub(in crate::office) fn named(&self, name: Option<&str>, family: &'static str) -> Style<'a> {
        let first = name.and_then(|name| self.find(family, name));
        let parent = |style: &&Node| {
            let name = style.get("parent-style-name")?;
            self.named.get(&(family, name)).copied().or_else(|| self.find(family, name))
        };
        let mut chain: Vec<&Node> = std::iter::successors(first, parent).take(MAX_CHAIN).collect();
        let has_parent = chain.len() > 1;
        chain.extend(self.defaults.get(family).filter(|_| family != "text"));
        let is_automatic = name.is_some_and(|name| self.automatic().contains_key(&(family, name)));
        Style { chain, family, is_automatic, has_parent }
    }

    pub(in crate::office) fn font_family<'n>(&'n self, name: &'n str) -> &'n str {
        self.fonts.get(name).filter(|family| !family.is_empty()).map_or(name, String::as_str)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(in crate::office) enum Rank {
    Default,
    Named,
    /// It stands for direct formatting.
    Automatic,
}

/// A style with all that it is based on.
#[derive(Clone)]
pub(in crate::office) struct Style<'a> {
    /// From the strongest.
    chain: Vec<&'a Node<'a>>,
    family: &'static str,
    is_automatic: bool,
    pub(in crate::office) has_parent: bool,
}

impl<'a> Style<'a> {
    /// An element that holds properties as a style does, and inherits none.
    pub(in crate::office) fn alone(node: &'a Node<'a>, family: &'static str) -> Self {
        Self { chain: vec![node], family, is_automatic: false, has_parent: false }
    }

    /// Only what stands for direct formatting.
    pub(in crate::office) fn direct(&self) -> Self {
        let chain = self.chain.iter().take(self.is_automatic.into()).copied().collect();
        Self { chain, has_parent: false, ..*self }
    }

    /// Its name, and those of the styles that it is based on.
    pub(in crate::office) fn names(&self) -> impl Iterator<Item = &'a str> {
        self.chain.iter().filter_map(|style| style.get("name"))
    }

    /// Elements such as `text-properties`, from the strongest, each with the rank of its style.
    pub(in crate::office) fn levels(
        &self,
        name: &str,
    ) -> impl DoubleEndedIterator<Item = (Rank, &'a Node<'a>)> {
        self.chain.iter().enumerate().filter_map(move |(index, style)| {
            let rank = match style.name {
                "default-style" => Rank::Default,
                _ if index == 0 && self.is_automatic => Rank::Automatic,
                _ => Rank::Named,
            };
            Some((rank, style.child(name)?))
        })
    }

    fn groups(&self, name: &str) -> impl Iterator<Item = &'a Node<'a>> {
        self.chain.iter().filter_map(move |style| style.child(name))
    }

    /// The properties of its own family, from the strongest.
    fn own(&self) -> impl Iterator<Item = &'a Node<'a>> {
        let is_own = |group: &&Node| group.name.strip_suffix("-properties") == Some(self.family);
        self.chain.iter().filter_map(move |style| style.elements().find(is_own))
    }

    /// An attribute of the style itself.
    pub(in crate::office) fn attribute(&self, name: &str) -> Option<&'a str> {
        self.chain.iter().find_map(|style| style.get(name))
    }

    pub(in crate::office) fn get(&self, name: &str) -> Option<&'a str> {
        self.own().find_map(|group| group.get(name))
    }

    /// In points.
    pub(in crate::office) fn length(&self, name: &str) -> Option<f32> {
        length(self.get(name)?)
    }

    pub(in crate::office) fn has_columns(&self) -> bool {
        let count = self.own().find_map(|group| group.child("columns")?.number("column-count"));
        count.is_some_and(|count| count > 1)
    }

    /// What is behind the text, if the style says so: as a drawing's fill, or as a background.
    pub(in crate::office) fn fill(&self) -> Option<Fill> {
        let property = |name| {
            self.groups("graphic-properties").chain(self.own()).find_map(|group| group.get(name))
        };
        let states_fill = |group: &&Node| {
            // In LibreOffice, only `fill` takes away the ground that a paragraph inherits.
            let is_heeded = |colour: &str| self.family != "paragraph" || colour != "transparent";
            group.get("fill").is_some()
                || group.get("background-color").is_some_and(is_heeded)
                || has_picture(group)
        };
        let levels = self.chain.iter().map(|style| {
            let groups =
                style.elements().filter(|group| self.may_fill(group.name)).filter(states_fill);
            groups.max_by_key(|group| group.get("fill").is_some_and(|fill| fill != "none"))
        });
        let group = levels.flatten().next()?;
        let (colour, opacity) = match group.get("fill") {
            _ if has_picture(group) => return Some(Fill::Unknown),
            Some("solid") => (property("fill-color"), property("opacity").and_then(share)),
            Some("none") if self.family == "graphic" => return Some(Fill::None),
            Some("none") | None => match group.get("background-color") {
                None | Some("transparent") => return Some(Fill::None),
                colour => (
                    colour,
                    property("background-transparency").and_then(share).map(|share| 1.0 - share),
                ),
            },
            Some(_) => return Some(Fill::Unknown),
        };
        let is_graded = property("opacity-name").is_some_and(|name| !name.is_empty());
        Some(match colour.and_then(Colour::from_hex).filter(|_| !is_graded) {
            Some(Colour([red, green, blue, _])) => {
                Fill::Solid(Colour([red, green, blue, opacity.unwrap_or(1.0).clamp(0.0, 1.0)]))
            }
            None => Fill::Unknown,
        })
    }

    fn may_fill(&self, group: &str) -> bool {
        let family = group.strip_suffix("-properties");
        family == Some(self.family) || family == Some("graphic")
    }
}

fn has_picture(group: &Node) -> bool {
    group
        .child("background-image")
        .is_some_and(|image| image.get("href").is_some() || image.child("binary-data").is_some())
}

/// In points.
pub(in crate::office) fn length(text: &str) -> Option<f32> {
    flow::length(text, 1.0)
}

/// A percentage as a share of 1.
pub(in crate::office) fn share(text: &str) -> Option<f32> {
    flow::length(text.strip_suffix('%')?, 0.01)
}
