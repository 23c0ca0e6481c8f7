//! The marks of fields, and the values of an old form.

use super::run::Line;
use super::{Word, is_on};
use crate::office::flow::{Inline, Look, Run};
use crate::office::word::RunFormat;
use crate::office::xml::Node;

impl Word<'_, '_> {
    /// A `fldChar` begins a field, parts its instruction from its result, or ends it.
    pub(super) fn field_mark(&mut self, mark: &Node, format: &RunFormat, line: &mut Line) {
        let look = (format.vanishes != Some(true)).then(|| format.look());
        line.inlines.extend(match mark.get("fldCharType") {
            Some("begin") => {
                let look = look.filter(|_| !self.fields.is_in_instruction());
                self.fields.begin();
                look.and_then(|look| form_value(mark, look)).map(Inline::Run)
            }
            Some("separate") => self.fields.separate(),
            _ => self.fields.end(look),
        });
    }
}

/// What an old form's tick box or drop-down list shows.
fn form_value(mark: &Node, look: Look) -> Option<Run> {
    let data = mark.child("ffData")?;
    if let Some(tick_box) = data.child("checkBox") {
        let state = tick_box.child("checked").or(tick_box.child("default"));
        return Some(Run::tick_box(state.is_some_and(is_on), look));
    }
    let list = data.child("ddList")?;
    let chosen =
        list.value("result").or(list.value("default")).and_then(|index| index.parse().ok());
    Some(Run::exact(list.all("listEntry").nth(chosen.unwrap_or(0))?.label("val"), look))
}
