//! The numbers of Word's lists and clauses, which its text does not hold.

use std::collections::HashMap;

use crate::office::xml::Node;

const LEVELS: usize = 9;

pub(super) struct Numbering<'a> {
    /// Each list with its definition, and whether it was used yet.
    lists: HashMap<&'a str, (&'a Node<'a>, &'a Node<'a>, bool)>,
    /// By definition, since lists that share one go on counting.
    counts: HashMap<Option<&'a str>, [Option<i64>; LEVELS]>,
}

impl<'a> Numbering<'a> {
    pub(super) fn new(root: &'a Node<'a>) -> Self {
        let all = || root.all("abstractNum");
        let by_id: HashMap<_, _> = all().map(|it| (it.get("abstractNumId"), it)).collect();
        let by_style: HashMap<_, _> =
            all().filter_map(|it| Some((it.value("styleLink")?, it))).collect();
        let lists = root.all("num").filter_map(|list| {
            let own = *by_id.get(&list.value("abstractNumId"))?;
            let linked = own.value("numStyleLink").and_then(|it| by_style.get(it).copied());
            Some((list.get("numId")?, (list, linked.unwrap_or(own), false)))
        });
        Self { lists: lists.collect(), counts: HashMap::new() }
    }

    /// Counts a paragraph, and gives its label.
    pub(super) fn next(&mut self, list: &str, depth: usize) -> Option<String> {
        let (list, definition, is_used) = self.lists.get_mut(list).filter(|_| depth < LEVELS)?;
        let (list, definition) = (*list, *definition);
        let at = |parent: &'a Node<'a>, name: &'a str, depth: usize| {
            parent.all(name).find(|it| it.number("ilvl") == Some(depth as i64))
        };
        let change = |depth, name| at(list, "lvlOverride", depth)?.child(name);
        let level = |depth| change(depth, "lvl").or_else(|| at(definition, "lvl", depth));
        let start = |depth| {
            let start = change(depth, "startOverride").or_else(|| level(depth)?.child("start"));
            start.and_then(|it| it.number("val")).unwrap_or(1)
        };
        let counts = self.counts.entry(definition.get("abstractNumId")).or_default();
        if !std::mem::replace(is_used, true) {
            (0..LEVELS)
                .filter(|&it| change(it, "startOverride").is_some())
                .for_each(|it| counts[it] = None);
        }
        counts[depth] = Some(counts[depth].map_or_else(|| start(depth), |it| it + 1));
        counts[depth + 1..].fill(None);
        if level(depth)?.value("numFmt") == Some("bullet") {
            return Some("-".into());
        }
        let mut label =
            String::from_iter(level(depth)?.child("lvlText")?.label("val").chars().take(64));
        for (above, count) in counts.iter_mut().enumerate().take(depth + 1) {
            let style = match level(above).and_then(|it| it.value("numFmt")) {
                _ if level(depth)?.child("isLgl").is_some() => "1",
                Some("lowerLetter") => "a",
                Some("upperLetter") => "A",
                Some("lowerRoman") => "i",
                Some("upperRoman") => "I",
                _ => "1",
            };
            let number = crate::numeral::numeral(*count.get_or_insert_with(|| start(above)), style);
            label = label.replace(&format!("%{}", above + 1), &number);
        }
        Some(label).filter(|it| !it.trim().is_empty())
    }
}
