//! Word's fields: an instruction that is not shown, and a result that is.

use super::equation;
use crate::office::flow::{Inline, Look, Run};
use crate::symbols;

/// In bytes. What an instruction says after that is not looked at.
const MAX_INSTRUCTION: usize = 4096;

/// The open fields, from the outermost.
#[derive(Default)]
pub(in crate::office) struct Fields(Vec<Field>);

struct Field {
    instruction: String,
    has_result: bool,
    /// Whether it is itself a part of another field's instruction.
    is_in_instruction: bool,
}

impl Fields {
    pub(in crate::office) fn is_in_instruction(&self) -> bool {
        self.0.last().is_some_and(|field| !field.has_result || field.is_in_instruction)
    }

    /// Whether the innermost field is of this type.
    pub(in crate::office) fn is_named(&self, name: &str) -> bool {
        let first = self.0.last().and_then(|field| field.instruction.get(..name.len()));
        first.is_some_and(|first| first.eq_ignore_ascii_case(name))
    }

    /// Whether Word draws words of the innermost field's instruction.
    pub(in crate::office) fn is_drawn(&self) -> bool {
        ["MACROBUTTON", "GOTOBUTTON", "EQ"].iter().any(|name| self.is_named(name))
    }

    pub(in crate::office) fn begin(&mut self) {
        let is_in_instruction = self.is_in_instruction();
        self.0.push(Field { instruction: String::new(), has_result: false, is_in_instruction });
    }

    pub(in crate::office) fn instruct(&mut self, text: &str) {
        let open = self.0.last_mut();
        if let Some(field) = open.filter(|field| field.instruction.len() < MAX_INSTRUCTION) {
            field.instruction +=
                if field.instruction.is_empty() { text.trim_start() } else { text };
        }
    }

    /// Parts the instruction from the result. Gives the start of a link.
    pub(in crate::office) fn separate(&mut self) -> Option<Inline> {
        let field = self.0.last_mut().filter(|field| !field.has_result)?;
        field.has_result = true;
        let is_link = !field.is_in_instruction && address(&field.instruction).is_some();
        is_link.then_some(Inline::LinkStart)
    }

    /// Gives the end of a link, or what Word draws in this look. A hidden field has no look.
    pub(in crate::office) fn end(&mut self, look: Option<Look>) -> Option<Inline> {
        let field = self.0.pop().filter(|field| !field.is_in_instruction)?;
        if field.has_result {
            address(&field.instruction).map(Inline::LinkEnd)
        } else {
            Some(Inline::Run(Run::exact(drawn(&field.instruction)?, look?)))
        }
    }
}

/// Where a `HYPERLINK` field leads.
pub(in crate::office) fn address(instruction: &str) -> Option<String> {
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
        "EQ" => instruction.trim_start().get(name.len()..).map(equation::spelt),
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
