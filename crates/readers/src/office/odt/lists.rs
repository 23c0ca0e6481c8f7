//! The numbers of lists and of headings, which the text does not hold.

use std::collections::HashMap;

use document::Fault;

use super::Text;
use super::look::Appearance;
use super::styles::{Style, Styles};
use crate::numeral::numeral;
use crate::office::flow::{Block, MAX_LABEL, Run};
use crate::office::xml::{Node, is_true};
use crate::symbols;

const LEVELS: usize = 10;

/// The last number at each level.
type Counts = [Option<i64>; LEVELS];

#[derive(Default)]
pub(super) struct Lists<'a> {
    pub(super) open: Option<Open<'a>>,
    /// One for each list together with those that continue it.
    counts: Vec<Counts>,
    /// The place in `counts`, by a list's id, and by the style of the last list that had it.
    by_id: HashMap<String, usize>,
    by_style: HashMap<String, usize>,
    outline: Counts,
}

/// The innermost list around the block at hand.
#[derive(Clone, Copy)]
pub(super) struct Open<'a> {
    style: Option<&'a Node<'a>>,
    depth: usize,
    /// In [`Lists::counts`].
    counts: usize,
    /// Whether the next paragraph is the first of an item.
    awaits_label: bool,
    /// The number that the item states.
    start: Option<i64>,
}

/// What stands before a paragraph.
pub(super) struct Label<'a> {
    pub(super) depth: usize,
    text: String,
    level: Option<&'a Node<'a>>,
}

impl<'a> Label<'a> {
    /// Nothing for a plain bullet.
    pub(super) fn run(&self, paragraph: Appearance<'a>, styles: &Styles<'a>) -> Option<Run> {
        let level = self.level?;
        let appearance =
            paragraph.under(&styles.of(level, "text")).under(&Style::alone(level, "text"));
        let run = appearance.run(&self.text, styles);
        let is_tick_box = run.text.chars().any(|sign| symbols::tick_box(sign).is_some());
        (is_tick_box || level.get("bullet-char").is_none()).then_some(run)
    }
}

impl<'a> Text<'a, '_> {
    pub(super) fn list(&mut self, list: &Node, blocks: &mut Vec<Block>) -> Result<(), Fault> {
        let around = self.lists.open;
        let name = list.get("style-name");
        let style = name.and_then(|name| self.styles.find("list-style", name));
        let (depth, counts) = match around {
            Some(around) => ((around.depth + 1).min(LEVELS - 1), around.counts),
            None => (0, self.lists.start(list)),
        };
        let style = style.or(around.and_then(|around| around.style));
        for item in list.elements() {
            let own =
                item.get("style-override").and_then(|name| self.styles.find("list-style", name));
            // A header has no number, and its sublists use up none.
            if item.name == "list-header" {
                self.lists.counts[counts][depth].get_or_insert(start(style, depth) - 1);
            }
            self.lists.open = Some(Open {
                style: own.or(style),
                depth,
                counts,
                awaits_label: item.name == "list-item",
                start: item.number("start-value"),
            });
            self.blocks(item, blocks)?;
        }
        self.lists.open = around.map(|around| Open { awaits_label: false, ..around });
        Ok(())
    }

    /// An item that names its list, in the place of standing in it.
    pub(super) fn numbered_paragraph(
        &mut self,
        item: &Node,
        blocks: &mut Vec<Block>,
    ) -> Result<(), Fault> {
        let lists = &mut self.lists;
        let counts = *lists.by_id.entry(item.label("list-id")).or_insert_with(|| {
            lists.counts.push(Counts::default());
            lists.counts.len() - 1
        });
        let around = lists.open.replace(Open {
            style: item.get("style-name").and_then(|name| self.styles.find("list-style", name)),
            depth: item.number("level").unwrap_or(1).clamp(1, LEVELS as i64) as usize - 1,
            counts,
            awaits_label: true,
            start: item.number("start-value"),
        });
        self.blocks(item, blocks)?;
        self.lists.open = around;
        Ok(())
    }

    /// Counts a paragraph in its list, or a heading in the outline, and gives its label.
    pub(super) fn label(
        &mut self,
        node: &Node,
        heading: Option<usize>,
        style: &Style,
    ) -> Option<Label<'a>> {
        let list_style = style.attribute("list-style-name");
        if let Some(open) = &mut self.lists.open {
            std::mem::take(&mut open.awaits_label).then_some(())?;
            let style = open.style.or_else(|| self.styles.find("list-style", list_style?));
            return count(&mut self.lists.counts[open.counts], style, open.depth, open.start);
        }
        // A heading whose style names another list, or none, is taken out of the outline's numbers.
        let outline = self.styles.outline?;
        let is_in_outline = list_style.is_none_or(|name| Some(name) == outline.get("name"));
        if !is_in_outline || is_true(node.get("is-list-header")) {
            return None;
        }
        let depth = heading? - 1;
        if is_true(node.get("restart-numbering")) {
            self.lists.outline[depth] = None;
        }
        count(&mut self.lists.outline, Some(outline), depth, node.number("start-value"))
    }
}

impl Lists<'_> {
    /// The counts of an outermost list: its own, or those of the list that it continues.
    fn start(&mut self, list: &Node) -> usize {
        let style = list.label("style-name");
        let continued = match list.get("continue-list") {
            Some(id) => self.by_id.get(id),
            None => self.by_style.get(&style).filter(|_| is_true(list.get("continue-numbering"))),
        };
        let counts = continued.copied().unwrap_or_else(|| {
            self.counts.push(Counts::default());
            self.counts.len() - 1
        });
        self.by_id.extend(list.get("id").map(|id| (id.into(), counts)));
        self.by_style.insert(style, counts);
        counts
    }
}

/// Nothing if the level shows neither a number nor a bullet.
fn count<'a>(
    counts: &mut Counts,
    style: Option<&'a Node<'a>>,
    depth: usize,
    stated: Option<i64>,
) -> Option<Label<'a>> {
    counts[depth] = stated.or(counts[depth].map(|count| count + 1));
    counts[depth + 1..].fill(None);
    for (above, count) in counts.iter_mut().enumerate().take(depth + 1) {
        count.get_or_insert_with(|| start(style, above));
    }
    let Some(own) = level(style, depth).filter(|level| level.name != "list-level-style-image")
    else {
        return Some(Label { depth, text: String::new(), level: None });
    };
    let number = |depth: usize| {
        let series = level(style, depth)?
            .get("num-format")?
            .split(',')
            .next()
            .filter(|series| !series.is_empty())?;
        Some(numeral(counts[depth]?, series))
    };
    let short = |name| own.label(name).chars().take(MAX_LABEL).collect::<String>();
    let text = if own.get("bullet-char").is_some() {
        short("bullet-char")
    } else if own.get("num-list-format").is_some() {
        let filled = |text: String, above| {
            text.replace(&format!("%{}%", above + 1), &number(above).unwrap_or_default())
        };
        (0..LEVELS).fold(short("num-list-format"), filled)
    } else {
        let shown = own.number("display-levels").unwrap_or(1).clamp(1, depth as i64 + 1) as usize;
        let numbers: Vec<String> = (depth + 1 - shown..=depth).filter_map(number).collect();
        short("num-prefix") + &numbers.join(".") + &short("num-suffix")
    };
    (!text.trim().is_empty()).then_some(Label { depth, text, level: Some(own) })
}

fn level<'a>(style: Option<&'a Node<'a>>, depth: usize) -> Option<&'a Node<'a>> {
    style?.elements().take(LEVELS).find(|level| level.number("level") == Some(depth as i64 + 1))
}

fn start(style: Option<&Node>, depth: usize) -> i64 {
    level(style, depth).and_then(|level| level.number("start-value")).unwrap_or(1)
}
