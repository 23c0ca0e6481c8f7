//! The order in which a person reads the boxes of a slide.
//!
//! The slide is cut along its empty strips, again and again. Bands that share their gutters are read
//! column by column, so that a heading stays with its body, unless they are the rows of a table.

use std::ops::Range;

use super::geometry::Rect;

/// More boxes than these are read line by line.
const MAX_BOXES: usize = 1000;
/// Of cuts within cuts.
const MAX_DEPTH: usize = 12;
/// Boxes may overlap by their margins, which are at most so many points and this share of a side.
const MAX_MARGIN: f32 = 7.2;
const MAX_MARGIN_SHARE: f32 = 0.2;
/// A gap that is so many times the others parts one row of cards from the next.
const WIDE_GAP: f32 = 1.5;

/// A box that shows something.
#[derive(Clone, Copy)]
pub(super) struct Item<'a> {
    pub(super) index: usize,
    pub(super) bounds: Rect,
    /// Where its words stand, which tells boxes apart that overlap.
    pub(super) core: Rect,
    /// Its text, unless it holds a table or a chart.
    pub(super) text: Option<&'a str>,
    /// How much its first words stand out.
    pub(super) weight: f32,
}

/// Items by their indexes.
#[derive(Debug, PartialEq)]
pub(super) enum Block {
    One(usize),
    /// Rows of items, each after its column.
    Grid(Vec<Vec<(usize, usize)>>),
}

pub(super) fn arrange(items: Vec<Item>) -> Vec<Block> {
    let mut blocks = Vec::new();
    let depth = if items.len() > MAX_BOXES { MAX_DEPTH } else { 0 };
    read(items, depth, &mut blocks);
    blocks
}

fn read(mut items: Vec<Item>, depth: usize, blocks: &mut Vec<Block>) {
    if items.len() < 2 || depth == MAX_DEPTH {
        items.sort_by(|a, b| {
            a.bounds.top.total_cmp(&b.bounds.top).then(a.bounds.left.total_cmp(&b.bounds.left))
        });
        return blocks.extend(items.iter().map(|item| Block::One(item.index)));
    }
    let bands = split(&items, down);
    if bands.len() == 1 && split(&items, across).len() == 1 {
        let is_tight = items.iter().all(|item| item.bounds == item.core);
        let tightened = items.iter().map(|item| Item { bounds: item.core, ..*item }).collect();
        return read(tightened, if is_tight { MAX_DEPTH } else { depth + 1 }, blocks);
    }
    let mut rest = &bands[..];
    while !rest.is_empty() {
        let (section, after) = rest.split_at(section_length(rest));
        read_section(section, depth + 1, blocks);
        rest = after;
    }
}

/// How many of the first bands share their gutters. A box that stands alone starts no columns.
fn section_length(bands: &[Vec<Item>]) -> usize {
    let mut joined = bands[0].clone();
    let mut columns = split(&joined, across).len();
    let continuing = bands[1..].iter().take_while(|band| {
        joined.extend(*band);
        let before = std::mem::replace(&mut columns, split(&joined, across).len());
        before > 1 && columns >= before.max(2)
    });
    1 + continuing.count()
}

fn read_section(bands: &[Vec<Item>], depth: usize, blocks: &mut Vec<Block>) {
    let columns = split(&bands.concat(), across);
    let parts = match grid(bands, &columns) {
        Some(grid) => return blocks.push(grid),
        None => cards(bands).unwrap_or(columns),
    };
    for part in parts {
        read(part, depth, blocks);
    }
}

/// The bands as a table, if they are records, or many and alike.
fn grid(bands: &[Vec<Item>], columns: &[Vec<Item>]) -> Option<Block> {
    if bands.len() < 2 || columns.len() < 2 {
        return None;
    }
    let starts: Vec<f32> = columns.iter().map(|column| extent(column, across).start).collect();
    let mut rows = Vec::new();
    for band in bands {
        let column = |item: &Item| {
            starts.partition_point(|start| *start <= across(item).start).saturating_sub(1)
        };
        let mut row: Vec<(usize, &Item)> = band.iter().map(|item| (column(item), item)).collect();
        row.sort_by_key(|(column, _)| *column);
        if row.windows(2).any(|pair| pair[0].0 == pair[1].0)
            || band.iter().any(|item| item.text.is_none())
        {
            return None;
        }
        rows.push(row);
    }
    let records = rows.iter().filter(|row| is_record(row)).count();
    let is_full = rows.iter().all(|row| row.len() == columns.len());
    let is_terse =
        bands.iter().flatten().all(|item| item.text.is_some_and(|text| !text.contains('\n')));
    let has_headings =
        rows[1..].iter().zip(&rows).any(|(row, above)| above[0].1.weight > row[0].1.weight);
    let is_plain_table =
        rows.len() > 2 && is_full && is_terse && !has_headings && cards(bands).is_none();
    let indexes = |row: &Vec<(usize, &Item)>| {
        row.iter().map(|(column, item)| (*column, item.index)).collect()
    };
    (records * 2 > rows.len() || is_plain_table)
        .then(|| Block::Grid(rows.iter().map(indexes).collect()))
}

/// Whether a row is a label and what belongs to it, and not so many boxes of one kind.
fn is_record(row: &[(usize, &Item)]) -> bool {
    let [(_, first), rest @ ..] = row else { return false };
    let is_label = |item: &Item| item.text.is_some_and(|text| text.ends_with([':', '：']));
    let is_figure = |item: &Item| {
        let count =
            |is_kind: fn(char) -> bool| item.text.unwrap_or_default().matches(is_kind).count();
        // A currency's code or a unit may stand beside the digits.
        count(char::is_numeric) > 0 && count(char::is_alphabetic) <= count(char::is_numeric).max(3)
    };
    rest.iter()
        .any(|(_, item)| is_figure(item) != is_figure(first) || is_label(first) && !is_label(item))
        || !rest.is_empty() && rest.iter().all(|(_, item)| item.weight < first.weight)
}

/// The rows of cards, if wide gaps part the bands into sets of the same size.
fn cards<'a>(bands: &[Vec<Item<'a>>]) -> Option<Vec<Vec<Item<'a>>>> {
    let gap = |pair: &[Vec<Item>]| extent(&pair[1], down).start - extent(&pair[0], down).end;
    let gaps: Vec<f32> = bands.windows(2).map(gap).collect();
    let is_size = |size: &usize| {
        let is_between = |index: usize| (index + 1).is_multiple_of(*size);
        let within = gaps.iter().enumerate().filter(|(index, _)| !is_between(*index));
        let widest = within.map(|(_, gap)| *gap).fold(0.0, f32::max);
        bands.len().is_multiple_of(*size)
            && gaps
                .iter()
                .enumerate()
                .all(|(index, gap)| !is_between(index) || *gap > widest * WIDE_GAP)
    };
    let size = (2..=bands.len() / 2).find(is_size)?;
    Some(bands.chunks(size).map(<[_]>::concat).collect())
}

/// The sets of items that empty strips part along one axis, in their order.
fn split<'a>(items: &[Item<'a>], axis: fn(&Item) -> Range<f32>) -> Vec<Vec<Item<'a>>> {
    let mut sorted = items.to_vec();
    sorted.sort_by(|a, b| axis(a).start.total_cmp(&axis(b).start));
    let (mut sets, mut end) = (Vec::<Vec<Item>>::new(), f32::MIN);
    for item in sorted {
        match sets.last_mut() {
            Some(set) if axis(&item).start <= end => set.push(item),
            _ => sets.push(vec![item]),
        }
        end = end.max(axis(&item).end);
    }
    sets
}

fn extent(items: &[Item], axis: fn(&Item) -> Range<f32>) -> Range<f32> {
    items.iter().map(axis).reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or_default()
}

fn across(item: &Item) -> Range<f32> {
    drawn_in(item.bounds.left, item.bounds.right)
}

fn down(item: &Item) -> Range<f32> {
    drawn_in(item.bounds.top, item.bounds.bottom)
}

fn drawn_in(start: f32, end: f32) -> Range<f32> {
    let slack = ((end - start) * MAX_MARGIN_SHARE).min(MAX_MARGIN);
    start + slack..end - slack
}
