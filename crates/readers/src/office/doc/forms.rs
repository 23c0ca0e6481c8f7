//! What the tick boxes and the drop-down lists of a form show.

use super::bytes::{Bytes, take_string};
use super::fonts::Fonts;
use crate::office::flow::{Look, Run};

/// Where a record of the data stream says how long its header is.
pub(super) const HEADER_SIZE_AT: usize = 4;
/// Since Word 97 the data starts with this, and its strings are in UTF-16.
const VERSION: &[u8] = &[0xff; 4];
const NAME_AT: usize = 6;
const TICK_BOX: u16 = 1;
const LIST: u16 = 2;
/// The state of a field that nobody has set.
const UNSET: u16 = 25;
/// A format, two texts of help and two macros.
const STRINGS_BEFORE_LIST: usize = 5;

/// From a record that holds an `FFData`.
pub(super) fn value(record: &[u8], look: Look, fonts: &Fonts) -> Option<Run> {
    let data = record.after(record.u16_at(HEADER_SIZE_AT).into());
    let (data, is_old) = data.strip_prefix(VERSION).map_or((data, true), |data| (data, false));
    let skip_string = |rest: &mut &[u8]| {
        take_string(rest, is_old);
        *rest = rest.after(if is_old { 1 } else { 2 });
    };
    let (kind, set) = (data.u16_at(0) & 3, data.u16_at(0) >> 2 & 0x1f);
    let mut rest = data.after(NAME_AT);
    skip_string(&mut rest);
    let state = if set == UNSET { rest.u16_at(0) } else { set };
    match kind {
        TICK_BOX => Some(Run::tick_box(state != 0, look)),
        LIST if !is_old => {
            rest = rest.after(2);
            (0..STRINGS_BEFORE_LIST).for_each(|_| skip_string(&mut rest));
            let (count, mut entries) = (rest.u16_at(2), rest.after(6));
            let chosen = (0..count)
                .map_while(|_| (!entries.is_empty()).then(|| take_string(&mut entries, false)))
                .enumerate()
                .find(|(index, _)| *index == usize::from(state));
            Some(Run::exact(fonts.string(chosen?.1), look))
        }
        _ => None,
    }
}
