//! The `EQ` field, with which Word draws a fraction, a sign in a ring, or a reading above a name.

use std::iter::Peekable;
use std::str::Chars;

/// Of brackets in brackets. Deeper ones stay as they are written.
const MAX_DEPTH: usize = 16;

type Letters<'a> = Peekable<Chars<'a>>;

/// What follows the field's name, in one line.
pub(super) fn spelt(instruction: &str) -> String {
    let text = elements(&mut instruction.chars().peekable(), 0).concat();
    // The digits of a fraction must not join those beside it.
    let gap = if text.contains('/') { " " } else { "" };
    format!("{gap}{}{gap}", text.trim())
}

/// The arguments of a switch, up to their closing bracket. At depth 0, all that there is.
fn elements(letters: &mut Letters, depth: usize) -> Vec<String> {
    let (mut done, mut text) = (Vec::new(), String::new());
    while let Some(letter) = letters.next() {
        match letter {
            ')' if depth > 0 => break,
            ',' | ';' if depth > 0 => done.push(std::mem::take(&mut text)),
            '\\' if letters.next_if_eq(&'*').is_some() => skip_format(letters),
            '\\' if depth < MAX_DEPTH => match letters.next() {
                Some(name) if name.is_ascii_alphabetic() => text += &switch(name, letters, depth),
                escaped => text.extend(escaped),
            },
            _ => text.push(letter),
        }
    }
    done.push(text);
    done
}

/// What follows `\*`: a word, or something in quotes.
fn skip_format(letters: &mut Letters) {
    while letters.next_if_eq(&' ').is_some() {}
    let end = letters.next_if_eq(&'"').unwrap_or(' ');
    letters.find(|letter| *letter == end);
}

fn switch(name: char, letters: &mut Letters, depth: usize) -> String {
    let options = String::from_iter(letters.take_while(|letter| *letter != '(')).to_lowercase();
    let elements = elements(letters, depth + 1);
    let grouped = |text: &str| match text.trim() {
        text if text.chars().all(char::is_alphanumeric) => text.into(),
        text => format!("({text})"),
    };
    match (name.to_ascii_lowercase(), &elements[..]) {
        ('f', [above, below]) => format!(" {}/{}", grouped(above), grouped(below)),
        ('r', [under]) => format!("√{}", grouped(under)),
        ('r', [degree, under]) => format!("^{}√{}", degree.trim(), grouped(under)),
        ('s', [moved]) if options.contains("\\up") => format!("^({moved})"),
        ('s', [moved]) => format!("_({moved})"),
        ('o', [reading, base]) if reading.starts_with("^(") => format!("{base}{}", &reading[1..]),
        ('b', _) => format!("({})", elements.join(" ")),
        _ => elements.join(" "),
    }
}
