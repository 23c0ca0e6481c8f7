//! Word's fields: an instruction that is not shown, and a result that is.

use super::formats::RunFormat;
use super::run::Line;
use super::{Word, is_on};
use crate::office::flow::{Inline, Look, Run};
use crate::office::xml::Node;
use crate::symbols;

/// In bytes. What an instruction says after that is not looked at.
const MAX_INSTRUCTION: usize = 4096;

pub(super) struct Field {
    instruction: String,
    has_result: bool,
    /// Whether it is itself a part of another field's instruction.
    is_in_instruction: bool,
}

impl Word<'_, '_> {
    pub(super) fn is_in_instruction(&self) -> bool {
        self.fields.last().is_some_and(|field| !field.has_result || field.is_in_instruction)
    }

    pub(super) fn instruct(&mut self, text: &str) {
        let open = self.fields.last_mut();
        if let Some(field) = open.filter(|field| field.instruction.len() < MAX_INSTRUCTION) {
            field.instruction += text;
        }
    }

    /// A `fldChar` begins a field, parts its instruction from its result, or ends it.
    pub(super) fn field_mark(&mut self, mark: &Node, format: &RunFormat, line: &mut Line) {
        let vanishes = format.vanishes == Some(true);
        match mark.get("fldCharType") {
            Some("begin") => {
                let is_in_instruction = self.is_in_instruction();
                self.fields.push(Field {
                    instruction: String::new(),
                    has_result: false,
                    is_in_instruction,
                });
                if !(vanishes || is_in_instruction) {
                    line.inlines.extend(form_value(mark, format.look()).map(Inline::Run));
                }
            }
            Some("separate") => {
                if let Some(field) = self.fields.last_mut().filter(|field| !field.has_result) {
                    field.has_result = true;
                    let is_link = !field.is_in_instruction && address(&field.instruction).is_some();
                    line.inlines.extend(is_link.then_some(Inline::LinkStart));
                }
            }
            _ => match self.fields.pop().filter(|field| !field.is_in_instruction) {
                Some(field) if field.has_result => {
                    line.inlines.extend(address(&field.instruction).map(Inline::LinkEnd));
                }
                Some(field) if !vanishes => {
                    if let Some(text) = drawn(&field.instruction) {
                        line.put(text, format.look());
                    }
                }
                _ => {}
            },
        }
    }
}

/// Where a `HYPERLINK` field leads.
pub(super) fn address(instruction: &str) -> Option<String> {
    let mut words = words(instruction);
    words.next().filter(|name| name.eq_ignore_ascii_case("HYPERLINK"))?;
    let (mut address, mut place) = (None, None);
    while let Some(word) = words.next() {
        match word {
            "\\l" => place = words.next(),
            "\\o" | "\\t" | "\\*" => drop(words.next()),
            _ if word.starts_with('\\') => {}
            _ => address = address.or(Some(word)),
        }
    }
    Some(place.map_or(address?.into(), |place| format!("{}#{place}", address.unwrap_or_default())))
}

/// What a field shows that has no result, since Word draws it from its instruction.
fn drawn(instruction: &str) -> Option<String> {
    let words: Vec<&str> = words(instruction).collect();
    let (name, arguments) = words.split_first()?;
    match name.to_ascii_uppercase().as_str() {
        "SYMBOL" => {
            let code = arguments.first()?;
            let code = match code.strip_prefix("0x") {
                Some(digits) => u32::from_str_radix(digits, 16).ok()?,
                None => code.parse().ok()?,
            };
            let font = arguments.iter().skip_while(|word| **word != "\\f").nth(1).unwrap_or(&"");
            Some(symbols::unicode(font, &char::from_u32(code)?.to_string()).into_owned())
        }
        "MACROBUTTON" | "GOTOBUTTON" => Some(arguments.get(1..)?.join(" ")),
        _ => None,
    }
}

/// The words of an instruction. What stands in quotes is one.
fn words(instruction: &str) -> impl Iterator<Item = &str> {
    instruction.split('"').enumerate().flat_map(|(index, piece)| {
        let is_quoted = index % 2 == 1;
        piece
            .split(move |letter: char| !is_quoted && letter.is_whitespace())
            .filter(|word| !word.is_empty())
    })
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
