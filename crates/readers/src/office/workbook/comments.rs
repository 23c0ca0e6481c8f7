//! The comments on cells, each marked with its cell and its author.

use document::{Aside, Builder, Cell, Fault};

use super::shapes::write_text;
use super::sheet::Sheet;
use super::text::Text;

pub(in crate::office) struct Comment {
    pub(in crate::office) on: Cell,
    pub(in crate::office) by: String,
    pub(in crate::office) text: Text,
}

pub(in crate::office) fn write(
    sheet: &Sheet,
    on: Option<Cell>,
    by: Option<&str>,
    text: &Text,
    out: &mut Builder,
) -> Result<(), Fault> {
    if !on.is_some_and(|cell| sheet.shows(&sheet.bounds(sheet.area(cell)))) {
        out.hide(&text.whole);
        return Ok(());
    }
    let around = out.suspend();
    write_text(text, |_| true, Builder::space, out)?;
    let text = out.resume(around);
    out.spend(by.map_or(0, str::len))?;
    out.aside(Aside::Comment { by, on }, &text);
    Ok(())
}
