//! The definitions of lists, from which Word works out their numbers.

use std::collections::HashMap;

use super::group::Group;
use super::head::Head;
use super::tree::Word;
use crate::office::flow::MAX_LABEL;
use crate::office::word::{self, Counts, LEVELS, List};

/// Of the control words that format a level's label. No program writes more.
const MAX_WORDS: usize = 64;
const BULLET: i32 = 23;

pub(super) struct Level<'a> {
    start: Option<i64>,
    /// How its numbers are written.
    kind: i32,
    never_restarts: bool,
    is_legal: bool,
    pattern: String,
    pub(super) words: Vec<Word<'a>>,
}

impl<'a> Level<'a> {
    fn new(group: Group<'a>, head: &Head) -> Self {
        let font = head.font(group.number("f"));
        let nodes = group.child("leveltext").unwrap_or_default().0;
        let text = String::from_iter(nodes.iter().map(|node| head.decode(node, font)));
        // Its length stands first, and a level's number has the code of its depth.
        let mut letters = text.chars();
        let length = letters.next().map_or(0, |length| length as usize);
        let spelt = |letter: char| match letter as usize {
            depth @ ..LEVELS => format!("%{}", depth + 1),
            _ => letter.into(),
        };
        Self {
            start: group.number("levelstartat").map(i64::from),
            kind: group.number("levelnfcn").or(group.number("levelnfc")).unwrap_or(0),
            never_restarts: group.has("levelnorestart"),
            is_legal: group.has("levellegal"),
            pattern: letters.take(length.min(MAX_LABEL)).map(spelt).collect(),
            words: group.words().take(MAX_WORDS).collect(),
        }
    }
}

impl word::Level for &Level<'_> {
    fn start(&self) -> Option<i64> {
        self.start
    }

    fn restarts_after(&self) -> Option<usize> {
        self.never_restarts.then_some(0)
    }

    fn series(&self) -> Option<&str> {
        word::series(u8::try_from(self.kind).unwrap_or(0))
    }

    fn is_bullet(&self) -> bool {
        self.kind == BULLET
    }

    fn is_legal(&self) -> bool {
        self.is_legal
    }

    fn pattern(&self) -> String {
        self.pattern.clone()
    }
}

/// The levels that a file defines.
pub(super) struct Definitions<'a> {
    by_id: HashMap<i32, Vec<Level<'a>>>,
    uses: Vec<Use<'a>>,
}

/// A list as paragraphs name it: a definition, and its changes to each level.
struct Use<'a> {
    number: i32,
    id: i32,
    changes: Vec<(Option<Level<'a>>, Option<i64>)>,
}

impl<'a> Definitions<'a> {
    pub(super) fn new(root: Group<'a>, head: &Head) -> Self {
        let table = |name| root.child(name).unwrap_or_default();
        let definition = |list: Group<'a>| {
            let levels = list.all("listlevel").take(LEVELS).map(|level| Level::new(level, head));
            Some((list.number("listid")?, levels.collect()))
        };
        let change = |change: Group<'a>| {
            let level = change.child("listlevel");
            let start = change.number("levelstartat").or_else(|| level?.number("levelstartat"));
            let level = level.filter(|level| level.child("leveltext").is_some());
            let start = start.filter(|_| change.has("listoverridestartat"));
            (level.map(|level| Level::new(level, head)), start.map(i64::from))
        };
        let used = |list: Group<'a>| {
            let changes = list.all("lfolevel").take(LEVELS).map(change).collect();
            Some(Use { number: list.number("ls")?, id: list.number("listid")?, changes })
        };
        Self {
            by_id: table("listtable").all("list").filter_map(definition).collect(),
            uses: table("listoverridetable").all("listoverride").filter_map(used).collect(),
        }
    }
}

pub(super) struct Lists<'a> {
    /// Each with the id of its definition.
    by_number: HashMap<i32, (i32, List<&'a Level<'a>>)>,
    counts: HashMap<i32, Counts>,
}

impl<'a> Lists<'a> {
    pub(super) fn new(definitions: &'a Definitions<'a>) -> Self {
        let lists = definitions.uses.iter().filter_map(|used| {
            let own = definitions.by_id.get(&used.id)?;
            let changed = |depth: usize| used.changes.get(depth)?.0.as_ref();
            let levels = std::array::from_fn(|depth| changed(depth).or(own.get(depth)));
            let restarts = std::array::from_fn(|depth| used.changes.get(depth)?.1);
            Some((used.number, (used.id, List::new(levels, restarts))))
        });
        Self { by_number: lists.collect(), counts: HashMap::new() }
    }

    /// Counts a paragraph, and gives its label with its level.
    pub(super) fn next(&mut self, number: i32, depth: usize) -> Option<(String, &'a Level<'a>)> {
        let (id, list) = self.by_number.get_mut(&number)?;
        list.next(depth, self.counts.entry(*id).or_default())
    }
}
