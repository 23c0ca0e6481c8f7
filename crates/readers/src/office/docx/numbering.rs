//! The numbers of Word's lists and clauses, which its text does not hold.

use std::collections::HashMap;

use super::is_on;
use crate::numeral::numeral;
use crate::office::flow::MAX_LABEL;
use crate::office::xml::Node;

const LEVELS: usize = 9;

pub(super) struct Numbering<'a> {
    lists: HashMap<&'a str, List<'a>>,
    /// By definition, since lists that share one go on counting.
    counts: HashMap<Option<&'a str>, [Option<i64>; LEVELS]>,
}

struct List<'a> {
    definition: Option<&'a str>,
    levels: [Option<&'a Node<'a>>; LEVELS],
    /// Where a level starts again when the list first comes to it.
    restarts: [Option<i64>; LEVELS],
    starts: [i64; LEVELS],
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
            Some((list.get("numId")?, List::new(list, linked.unwrap_or(own))))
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
        let list = self.lists.get_mut(id)?;
        let is_linked = |level: &Option<&Node>| {
            level.is_some_and(|level| style.is_some() && level.value("pStyle") == style)
        };
        let depth = depth.or_else(|| list.levels.iter().position(is_linked)).unwrap_or(0);
        let level = (*list.levels.get(depth)?)?;
        let counts = self.counts.entry(list.definition).or_default();
        list.count(depth, counts);

        let is_legal = level.child("isLgl").is_some_and(is_on);
        let pattern = level.child("lvlText").map(|text| text.label("val")).unwrap_or_default();
        let mut text: String = pattern.chars().take(MAX_LABEL).collect();
        for (above, count) in counts.iter().enumerate() {
            let placeholder = format!("%{}", above + 1);
            if text.contains(&placeholder) {
                let number = match list.levels[above].map_or(Some("1"), series) {
                    Some(series) if is_legal && series != "01" => Some("1"),
                    series => series,
                }
                .zip(*count)
                .map(|(series, count)| numeral(count, series));
                text = text.replace(&placeholder, &number.unwrap_or_default());
            }
        }
        let is_bullet = level.value("numFmt") == Some("bullet");
        (is_bullet || !text.trim().is_empty()).then_some(Label { text, depth, is_bullet, level })
    }
}

/// An `abstractNum`.
#[derive(Clone, Copy)]
struct Definition<'a> {
    id: Option<&'a str>,
    linked_style: Option<&'a str>,
    levels: [Option<&'a Node<'a>>; LEVELS],
}

impl<'a> List<'a> {
    fn new(list: &'a Node<'a>, definition: &Definition<'a>) -> Self {
        let changes = by_level(list, "lvlOverride");
        let changed = |depth: usize, name| changes[depth]?.child(name);
        let levels =
            std::array::from_fn(|depth| changed(depth, "lvl").or(definition.levels[depth]));
        let restarts = std::array::from_fn(|depth| changed(depth, "startOverride")?.number("val"));
        let start = |depth: usize| match levels[depth] {
            Some(level) => level.child("start").and_then(|start| start.number("val")),
            None => None,
        };
        let starts = std::array::from_fn(|depth| restarts[depth].or(start(depth)).unwrap_or(1));
        Self { definition: definition.id, levels, restarts, starts }
    }

    fn count(&mut self, depth: usize, counts: &mut [Option<i64>; LEVELS]) {
        let next = counts[depth].map_or(self.starts[depth], |count| count + 1);
        counts[depth] = Some(self.restarts[depth].take().unwrap_or(next));
        for (other, count) in counts.iter_mut().enumerate() {
            if other < depth {
                count.get_or_insert(self.starts[other]);
            } else if other > depth && self.is_restarted_by(other, depth) {
                *count = None;
            }
        }
    }

    /// `lvlRestart` names the deepest level, from 1, after which a level starts again.
    fn is_restarted_by(&self, level: usize, depth: usize) -> bool {
        let deepest =
            self.levels[level].and_then(|level| level.value("lvlRestart")?.parse::<usize>().ok());
        deepest.is_none_or(|deepest| depth < deepest)
    }
}

/// The children of this name, by their `ilvl`.
fn by_level<'a>(parent: &'a Node<'a>, name: &'a str) -> [Option<&'a Node<'a>>; LEVELS] {
    std::array::from_fn(|depth| {
        parent.all(name).find(|node| node.number("ilvl") == Some(depth as i64))
    })
}

/// The first numeral of a level's series. Nothing if it shows no number.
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
