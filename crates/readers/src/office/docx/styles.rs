//! What Word's styles say about a paragraph or a run.

use std::collections::HashMap;

use crate::office::xml::{Node, is_true};

pub(super) struct Styles<'a> {
    by_id: HashMap<&'a str, &'a Node<'a>>,
    usual: Option<&'a str>,
    defaults: Option<&'a Node<'a>>,
}

/// What the formats so far make of a run.
#[derive(Clone, Copy, Default)]
pub(super) struct Look {
    pub(super) vanishes: bool,
    is_tiny: bool,
    is_white: bool,
    /// Something other than white paper may be behind it.
    pub(super) has_ground: bool,
    pub(super) is_raised: bool,
}

impl Look {
    pub(super) fn is_seen(self) -> bool {
        !(self.vanishes || self.is_tiny || self.is_white && !self.has_ground)
    }

    /// Applies an `rPr`, or the shading of other properties.
    pub(super) fn with(mut self, format: Option<&Node>) -> Self {
        for it in format.iter().flat_map(|it| &it.children) {
            match it.name {
                "vanish" => self.vanishes = is_on(it),
                "sz" => {
                    self.is_tiny = it.number("val").is_some_and(|halves| (1..4).contains(&halves))
                }
                "color" => self.is_white = is_white(it.get("val")),
                "vertAlign" => self.is_raised = it.get("val") == Some("superscript"),
                "highlight" => self.has_ground |= !matches!(it.get("val"), Some("none" | "white")),
                "shd" => {
                    let is_clear = matches!(it.get("val"), None | Some("clear" | "nil"));
                    let is_blank =
                        is_white(it.get("fill")) || matches!(it.get("fill"), None | Some("auto"));
                    self.has_ground |= !(is_clear && is_blank);
                }
                _ => {}
            }
        }
        self
    }
}

pub(super) fn is_on(switch: &Node) -> bool {
    switch.get("val").is_none() || is_true(switch.get("val"))
}

fn is_white(color: Option<&str>) -> bool {
    let number = color.and_then(|it| u32::from_str_radix(it, 16).ok());
    number.is_some_and(|it| it & 0xf8f8f8 == 0xf8f8f8)
}

impl<'a> Styles<'a> {
    pub(super) fn new(root: &'a Node<'a>) -> Self {
        let by_id = root.all("style").filter_map(|it| Some((it.get("styleId")?, it))).collect();
        let is_usual =
            |it: &&Node| it.get("type") == Some("paragraph") && is_true(it.get("default"));
        let usual = root.all("style").find(is_usual).and_then(|it| it.get("styleId"));
        Self { by_id, usual, defaults: root.child("docDefaults").and_then(|it| it.find("rPr")) }
    }

    pub(super) fn base(&self) -> Look {
        Look::default().with(self.defaults)
    }

    /// A style and those that it is based on. They may form a ring.
    pub(super) fn chain(&self, id: Option<&str>) -> Vec<&'a Node<'a>> {
        let style = |id: Option<&str>| self.by_id.get(id?).copied();
        std::iter::successors(style(id), |it| style(it.value("basedOn"))).take(32).collect()
    }

    pub(super) fn of_paragraph(&self, format: Option<&Node>) -> Vec<&'a Node<'a>> {
        let named = format.and_then(|it| it.value("pStyle"));
        self.chain(named.filter(|it| self.by_id.contains_key(it)).or(self.usual))
    }
}

pub(super) fn apply(chain: &[&Node], look: Look) -> Look {
    chain.iter().rev().fold(look, |look, it| look.with(it.child("pPr")).with(it.child("rPr")))
}
