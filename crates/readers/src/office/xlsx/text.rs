//! The text of a cell or a comment, as XML spells it.

use std::borrow::Cow;

use super::colours::Colours;
use super::styles::font;
use crate::office::workbook::text::{Text, tidy};
use crate::office::xml::Node;

/// From an `si`, an `is` or a comment's `text`. Phonetic guides, in `rPh`, only repeat it.
pub(super) fn read(node: &Node, colours: &Colours) -> Text {
    let mut text = Text::default();
    for child in node.elements() {
        match child.name {
            "t" => text.push(&unescaped(&child.text()), None),
            "r" => {
                let words: String =
                    child.all("t").map(|t| unescaped(&t.text()).into_owned()).collect();
                text.push(&words, child.child("rPr").map(|own| font(own, colours).into()));
            }
            _ => {}
        }
    }
    text
}

/// Office writes what XML cannot hold as `_x000D_`. A line ends with one line feed.
pub(super) fn unescaped(text: &str) -> Cow<'_, str> {
    if !text.contains("_x") && !text.contains('\r') {
        return text.into();
    }
    let escape = |rest: &str| {
        let digits = rest.strip_prefix("_x")?.get(..5)?.strip_suffix('_')?;
        let is_hex = digits.bytes().all(|digit| digit.is_ascii_hexdigit());
        u16::from_str_radix(digits, 16).ok().filter(|_| is_hex)
    };
    let (mut units, mut rest) = (Vec::new(), text);
    while let Some(letter) = rest.chars().next() {
        if let Some(unit) = escape(rest) {
            units.push(unit);
            rest = &rest["_x0000_".len()..];
        } else {
            units.extend_from_slice(letter.encode_utf16(&mut [0; 2]));
            rest = &rest[letter.len_utf8()..];
        }
    }
    tidy(String::from_utf16_lossy(&units)).into()
}
