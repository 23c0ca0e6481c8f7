//! The definitions of lists and of numbered clauses, and the uses that paragraphs make of them.

use std::collections::HashMap;

use document::Fault;

use super::bytes::{Bytes, take_string};
use super::changes::Changes;
use super::file::{File, Table};
use crate::office::flow::MAX_LABEL;
use crate::office::word::{self, Counts, LEVELS, List};

const DEFINITION: usize = 28;
const DEFINITION_FLAGS_AT: usize = 26;
const HAS_ONE_LEVEL: u8 = 0x01;

const USE: usize = 16;
const OVERRIDES_AT: usize = 12;
/// A paragraph can name no further use.
const MAX_USES: usize = 0x7fe;
/// In the flags of an override, whose low bits are its level.
const STARTS_ANEW: u8 = 0x10;
const HAS_LEVEL: u8 = 0x20;

const LEVEL_HEAD: usize = 28;
const SERIES_AT: usize = 4;
const FLAGS_AT: usize = 5;
const RUN_SIZE_AT: usize = 24;
const PARAGRAPH_SIZE_AT: usize = 25;
const RESTART_AT: usize = 26;
const BULLET: u8 = 23;
const IS_LEGAL: u8 = 0x04;
const LIMITS_RESTARTS: u8 = 0x08;

pub(super) struct Lists<'a> {
    /// Each with the id of its definition.
    uses: Vec<(i32, List<Level<'a>>)>,
    /// By definition.
    counts: HashMap<i32, Counts>,
}

#[derive(Clone, Copy)]
pub(super) struct Level<'a> {
    head: &'a [u8],
    /// In UTF-16, where 0 to 8 stand for the numbers of levels.
    label: &'a [u8],
    /// To the format of its label.
    pub(super) changes: Changes<'a>,
    pub(super) has_bullet: bool,
}

impl<'a> Lists<'a> {
    pub(super) fn new(file: File<'a>) -> Result<Self, Fault> {
        let heads = file.table(Table::Lists)?;
        let count = usize::from(heads.u16_at(0));
        let mut rest = file.onwards(Table::Lists).after(2 + count * DEFINITION);
        let mut definitions = HashMap::new();
        for head in heads.after(2).chunks_exact(DEFINITION).take(count) {
            let count =
                if head.u8_at(DEFINITION_FLAGS_AT) & HAS_ONE_LEVEL == 0 { LEVELS } else { 1 };
            let levels: [_; LEVELS] =
                std::array::from_fn(
                    |depth| if depth < count { Level::take(&mut rest) } else { None },
                );
            definitions.entry(head.i32_at(0)).or_insert(levels);
        }

        let table = file.table(Table::ListUses)?;
        let mut rest = table.after(4 + table.size_at(0) * USE);
        let heads = table.after(4).chunks_exact(USE).take(table.size_at(0).min(MAX_USES));
        let uses = heads.map(|head| {
            let levels = definitions.get(&head.i32_at(0)).copied().unwrap_or_default();
            (head.i32_at(0), overridden(levels, head.u8_at(OVERRIDES_AT), &mut rest))
        });
        Ok(Self { uses: uses.collect(), counts: HashMap::new() })
    }

    /// Counts a paragraph, and gives its label with its level. The number's sign is about indents.
    pub(super) fn next(&mut self, number: i16, depth: usize) -> Option<(String, Level<'a>)> {
        let index = usize::from(number.unsigned_abs()).checked_sub(1)?;
        let (definition, list) = self.uses.get_mut(index)?;
        list.next(depth, self.counts.entry(*definition).or_default())
    }
}

/// Takes the overrides of one use.
fn overridden<'a>(
    mut levels: [Option<Level<'a>>; LEVELS],
    count: u8,
    rest: &mut &'a [u8],
) -> List<Level<'a>> {
    let mut restarts = Counts::default();
    *rest = rest.after(4);
    for _ in 0..count {
        let (start, flags) = (rest.i32_at(0), rest.u8_at(4));
        *rest = rest.after(8);
        let level = if flags & HAS_LEVEL == 0 { None } else { Level::take(rest) };
        let depth = usize::from(flags & 0xf);
        if depth < LEVELS {
            levels[depth] = level.or(levels[depth]);
            let start = level.map_or(start, |level| level.head.i32_at(0));
            restarts[depth] = (flags & STARTS_ANEW != 0).then_some(start.into());
        }
    }
    List::new(levels, restarts)
}

impl<'a> Level<'a> {
    fn take(rest: &mut &'a [u8]) -> Option<Self> {
        let head = rest.split_off(..LEVEL_HEAD)?;
        rest.split_off(..usize::from(head.u8_at(PARAGRAPH_SIZE_AT)))?;
        let changes = Changes::new(rest.split_off(..usize::from(head.u8_at(RUN_SIZE_AT)))?, false);
        let label = take_string(rest, false).part(0, MAX_LABEL * 2);
        Some(Self { head, label, changes, has_bullet: head.u8_at(SERIES_AT) == BULLET })
    }
}

impl word::Level for Level<'_> {
    fn start(&self) -> Option<i64> {
        Some(self.head.i32_at(0).into())
    }

    fn restarts_after(&self) -> Option<usize> {
        (self.head.u8_at(FLAGS_AT) & LIMITS_RESTARTS != 0)
            .then(|| self.head.u8_at(RESTART_AT).into())
    }

    fn series(&self) -> Option<&str> {
        word::series(self.head.u8_at(SERIES_AT))
    }

    fn is_bullet(&self) -> bool {
        self.has_bullet
    }

    fn is_legal(&self) -> bool {
        self.head.u8_at(FLAGS_AT) & IS_LEGAL != 0
    }

    fn pattern(&self) -> String {
        let units = self.label.chunks_exact(2).map(|unit| unit.u16_at(0));
        let spelt = char::decode_utf16(units).flatten().map(|letter| match letter as usize {
            depth @ ..LEVELS => format!("%{}", depth + 1),
            _ => letter.into(),
        });
        spelt.collect()
    }
}
