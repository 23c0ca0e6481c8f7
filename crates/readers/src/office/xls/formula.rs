//! The simple formulas of BIFF8, from their tokens, in which each operator follows its operands.

use document::Cell;

use super::record::{Cursor, Version};
use super::strings::Spelling;
use crate::number_format::decimal;
pub(super) use crate::office::workbook::formula::Formula;
use crate::office::workbook::formula::Reference;

/// A longer formula is not understood, which bounds a tree's depth and the work for each cell.
const MAX_TOKENS: usize = 96;
const MAX_BYTES: usize = 2048;

const REPEATS: u8 = 0x01;
const FIRST_OPERATOR: u8 = 0x03;
const OPERATORS: [&str; 12] = ["+", "-", "*", "/", "^", "&", "<", "<=", "=", ">=", ">", "<>"];
const PLUS: u8 = 0x12;
const MINUS: u8 = 0x13;
const BRACKETS: u8 = 0x15;
const TEXT: u8 = 0x17;
const ATTRIBUTE: u8 = 0x19;
const TRUTH: u8 = 0x1d;
const WHOLE_NUMBER: u8 = 0x1e;
const NUMBER: u8 = 0x1f;
/// From here on, two bits of a token say whether it gives a reference, a value or an array.
const FIRST_WITH_CLASS: u8 = 0x20;
const FIXED_CALL: u8 = 0x21;
const CALL: u8 = 0x22;
const CELL: u8 = 0x24;
const AREA: u8 = 0x25;
const NEARBY_CELL: u8 = 0x2c;
const NEARBY_AREA: u8 = 0x2d;

/// Of an attribute.
const CHOOSES: u8 = 0x04;
const SUMS: u8 = 0x10;
/// In the word of a column.
const IS_COLUMN_RELATIVE: u16 = 0x4000;
const IS_ROW_RELATIVE: u16 = 0x8000;

const HYPERLINK: u16 = 359;
/// Each with its number, and the count of its arguments where a token does not say it.
const FUNCTIONS: [(u16, &str, usize); 23] = [
    (0, "COUNT", 1),
    (1, "IF", 3),
    (3, "ISERROR", 1),
    (4, "SUM", 1),
    (5, "AVERAGE", 1),
    (6, "MIN", 1),
    (7, "MAX", 1),
    (8, "ROW", 0),
    (9, "COLUMN", 0),
    (27, "ROUND", 2),
    (32, "LEN", 1),
    (34, "TRUE", 0),
    (35, "FALSE", 0),
    (36, "AND", 1),
    (37, "OR", 1),
    (38, "NOT", 1),
    (39, "MOD", 2),
    (118, "TRIM", 1),
    (127, "ISTEXT", 1),
    (128, "ISNUMBER", 1),
    (129, "ISBLANK", 1),
    (336, "CONCATENATE", 1),
    (HYPERLINK, "HYPERLINK", 1),
];
/// What never gives a text.
const CALCULATIONS: [&str; 12] =
    ["+", "-", "*", "/", "^", "SUM", "AVERAGE", "MIN", "MAX", "COUNT", "ROUND", "MOD"];

/// The first cell of the shared formula that these tokens stand for.
pub(super) fn repeated_from(tokens: &[u8]) -> Option<Cell> {
    let mut cursor = Cursor::over(tokens.strip_prefix(&[REPEATS])?);
    Some(Cell { row: cursor.u16()?.into(), column: cursor.u16()? })
}

/// Whether it may well be a call of `HYPERLINK`.
pub(super) fn is_link(tokens: &[u8]) -> bool {
    tokens.ends_with(&HYPERLINK.to_le_bytes())
}

pub(super) fn first_argument(link: Formula) -> Option<Formula> {
    match link {
        Formula::Call(name, arguments) if name == "HYPERLINK" => arguments.into_iter().next(),
        _ => None,
    }
}

/// As it is typed, if it gives a number.
pub(super) fn calculation(formula: Formula) -> Option<String> {
    let is_one = matches!(&formula, Formula::Call(name, _) if CALCULATIONS.contains(&&**name));
    is_one.then(|| format!("={}", spelt(&formula, false)))
}

fn spelt(formula: &Formula, is_operand: bool) -> String {
    match formula {
        Formula::Number(number) => decimal(*number),
        Formula::Text(text) => format!("\"{}\"", text.replace('"', "\"\"")),
        Formula::Reference(own) => own.cell.to_string(),
        Formula::Range(from, to) => format!("{}:{}", from.cell, to.cell),
        Formula::Call(name, arguments) => {
            let is_operator = OPERATORS.contains(&&**name);
            let parts = Vec::from_iter(arguments.iter().map(|own| spelt(own, is_operator)));
            match (is_operator, is_operand) {
                (true, true) => format!("({})", parts.join(name)),
                (true, false) => parts.join(name),
                (false, _) => format!("{name}({})", parts.join(",")),
            }
        }
    }
}

/// As it would be written for the cell at `origin`. `None` if it is not understood.
pub(super) fn decode(tokens: &[u8], origin: Cell, spelling: Spelling) -> Option<Formula> {
    if spelling.version < Version::Biff8 || tokens.len() > MAX_BYTES {
        return None;
    }
    let (mut cursor, mut stack) = (Cursor::over(tokens), Vec::new());
    for _ in 0..MAX_TOKENS {
        if cursor.is_empty() {
            return stack.pop().filter(|_| stack.is_empty());
        }
        step(&mut cursor, &mut stack, origin, spelling)?;
    }
    None
}

fn step(
    cursor: &mut Cursor,
    stack: &mut Vec<Formula>,
    origin: Cell,
    spelling: Spelling,
) -> Option<()> {
    let mut call = |name: &str, count: usize| {
        Some(Formula::Call(name.into(), stack.split_off(stack.len().checked_sub(count)?)))
    };
    let function = |wanted: u16| FUNCTIONS.iter().find(|(number, ..)| *number == wanted);
    let token = cursor.u8()?;
    let token = if token < FIRST_WITH_CLASS { token } else { token & 0x1f | FIRST_WITH_CLASS };
    let origin = matches!(token, NEARBY_CELL | NEARBY_AREA).then_some(origin);
    let formula = match token {
        PLUS | BRACKETS => return Some(()),
        MINUS => Formula::Call("-".into(), vec![Formula::Number(0.0), stack.pop()?]),
        TEXT => Formula::Text(spelling.short(cursor)?),
        TRUTH => call(if cursor.u8()? == 0 { "FALSE" } else { "TRUE" }, 0)?,
        WHOLE_NUMBER => Formula::Number(cursor.u16()?.into()),
        NUMBER => Formula::Number(f64::from_le_bytes(cursor.array()?)),
        ATTRIBUTE => match cursor.array()? {
            [flags, _, _] if flags & SUMS != 0 => call("SUM", 1)?,
            [flags, _, _] => return (flags & CHOOSES == 0).then_some(()),
        },
        FIXED_CALL => function(cursor.u16()?).and_then(|(_, name, count)| call(name, *count))?,
        CALL => {
            let count = cursor.u8()?;
            call(function(cursor.u16()?)?.1, count.into())?
        }
        CELL | NEARBY_CELL => Formula::Reference(reference(cursor.u16()?, cursor.u16()?, origin)?),
        AREA | NEARBY_AREA => {
            let (top, bottom) = (cursor.u16()?, cursor.u16()?);
            let from = reference(top, cursor.u16()?, origin)?;
            Formula::Range(from, reference(bottom, cursor.u16()?, origin)?)
        }
        _ => call(OPERATORS.get(usize::from(token.checked_sub(FIRST_OPERATOR)?))?, 2)?,
    };
    stack.push(formula);
    Some(())
}

/// With an `origin`, its relative parts are distances from that.
fn reference(row: u16, column: u16, origin: Option<Cell>) -> Option<Reference> {
    let (is_row_fixed, is_column_fixed) =
        (column & IS_ROW_RELATIVE == 0, column & IS_COLUMN_RELATIVE == 0);
    let mut cell = Cell { row: row.into(), column: column & 0xff };
    if let Some(origin) = origin.filter(|_| !is_row_fixed) {
        cell.row = origin.row.checked_add_signed((row as i16).into())?;
    }
    if let Some(origin) = origin.filter(|_| !is_column_fixed) {
        cell.column = origin.column.checked_add_signed((column as i8).into())?;
    }
    Some(Reference { cell, is_row_fixed, is_column_fixed })
}
