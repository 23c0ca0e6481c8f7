//! The definitions of lists and of numbered clauses.

use std::collections::HashMap;

use super::is_on;
use crate::office::word::{Counts, LEVELS, Level, List};
use crate::office::xml::Node;

pub(super) struct Numbering<'a> {
    /// Each with the id of its definition.
    lists: HashMap<&'a str, (Option<&'a str>, List<&'a Node<'a>>)>,
    /// By definition, since lists that share one go on counting.
    counts: HashMap<Option<&'a str>, Counts>,
}

/// What stands before a paragraph.
pub(super) struct Label<'a> {
    pub(super) text: String,
    pub(super) depth: usize,
    pub(super) is_bullet: bool,
    /// Its `lvl`, which may have a format.
    pub(super) level: &'a Node<'a>,
}

impl<'a> Numbering<'a> {
    pub(super) fn new(root: &'a Node<'a>) -> Self {
        let mut by_id = HashMap::new();
        let mut by_style = HashMap::new();
        for node in root.all("abstractNum") {
            let definition = Definition {
                id: node.get("abstractNumId"),
                linked_style: node.value("numStyleLink"),
                levels: by_level(node, "lvl"),
            };
            by_id.insert(definition.id, definition);
            by_style.extend(node.value("styleLink").map(|style| (style, definition)));
        }
        let lists = root.all("num").filter_map(|list| {
            let own = by_id.get(&list.value("abstractNumId"))?;
            let linked = own.linked_style.and_then(|style| by_style.get(style));
            let definition = linked.unwrap_or(own);
            Some((list.get("numId")?, (definition.id, definition.changed_by(list))))
        });
        Self { lists: lists.collect(), counts: HashMap::new() }
    }

    /// Counts a paragraph, and gives its label. Without a depth, the level is that of its style.
    pub(super) fn next(
        &mut self,
        id: &str,
        depth: Option<usize>,
        style: Option<&str>,
    ) -> Option<Label<'a>> {
        let (definition, list) = self.lists.get_mut(id)?;
        let is_linked = |level: &Option<&Node>| {
            level.is_some_and(|level| style.is_some() && level.value("pStyle") == style)
        };
        let depth = depth.or_else(|| list.levels.iter().position(is_linked)).unwrap_or(0);
        let (text, level) = list.next(depth, self.counts.entry(*definition).or_default())?;
        Some(Label { text, depth, is_bullet: level.is_bullet(), level })
    }
}

/// An `abstractNum`.
#[derive(Clone, Copy)]
struct Definition<'a> {
    id: Option<&'a str>,
    linked_style: Option<&'a str>,
    levels: [Option<&'a Node<'a>>; LEVELS],
}

impl<'a> Definition<'a> {
    fn changed_by(&self, list: &'a Node<'a>) -> List<&'a Node<'a>> {
        let changes = by_level(list, "lvlOverride");
        let changed = |depth: usize, name| changes[depth]?.child(name);
        List::new(
            std::array::from_fn(|depth| changed(depth, "lvl").or(self.levels[depth])),
            std::array::from_fn(|depth| changed(depth, "startOverride")?.number("val")),
        )
    }
}

impl Level for &Node<'_> {
    fn start(&self) -> Option<i64> {
        self.child("start")?.number("val")
    }

    fn restarts_after(&self) -> Option<usize> {
        self.value("lvlRestart")?.parse().ok()
    }

    fn series(&self) -> Option<&str> {
        series(self)
    }

    fn is_bullet(&self) -> bool {
        self.value("numFmt") == Some("bullet")
    }

    fn is_legal(&self) -> bool {
        self.child("isLgl").is_some_and(is_on)
    }

    fn pattern(&self) -> String {
        self.child("lvlText").map(|text| text.label("val")).unwrap_or_default()
    }
}

/// The children of this name, by their `ilvl`.
fn by_level<'a>(parent: &'a Node<'a>, name: &'a str) -> [Option<&'a Node<'a>>; LEVELS] {
    std::array::from_fn(|depth| {
        parent.all(name).find(|node| node.number("ilvl") == Some(depth as i64))
    })
}

fn series<'a>(level: &'a Node) -> Option<&'a str> {
    let format = level.find("numFmt");
    Some(match format.and_then(|format| format.get("val")).unwrap_or_default() {
        "none" | "bullet" => return None,
        "custom" => format?.get("format")?.split(',').next()?,
        "decimalZero" => "01",
        "lowerLetter" => "a",
        "upperLetter" => "A",
        "lowerRoman" => "i",
        "upperRoman" => "I",
        "ordinal" => "1st",
        "cardinalText" => "One",
        "ordinalText" => "First",
        "russianLower" => "а",
        "russianUpper" => "А",
        "chicago" => "*",
        "decimalEnclosedCircle" | "decimalEnclosedCircleChinese" => "①",
        "chineseCounting"
        | "chineseCountingThousand"
        | "japaneseCounting"
        | "taiwaneseCounting"
        | "taiwaneseCountingThousand" => "一",
        "ideographTraditional" => "甲",
        "ganada" => "가",
        "aiueoFullWidth" => "ア",
        _ => "1",
    })
}
