//! One of the parts of a format code that semicolons separate: a value between two fixed texts.

use std::ops::Range;

use ssfmt::DateSystem;
use ssfmt::ast::{Color, Condition, NamedColor};

use super::digits::{Digits, general};
use super::time::Time;
use super::token::Token;

pub(super) struct Section {
    pub(super) condition: Option<Condition>,
    /// An index into the workbook's palette.
    pub(super) colour: Option<usize>,
    pub(super) before: String,
    pub(super) body: Body,
    pub(super) after: String,
}

/// How the value itself is spelt.
pub(super) enum Body {
    Nothing,
    General,
    Text,
    Digits(Digits),
    Time(Time),
}

impl Section {
    pub(super) fn new(tokens: &[Token]) -> Self {
        let (body, range) = Body::find(tokens);
        let (mut before, mut after) =
            (literal(&tokens[..range.start]), literal(&tokens[range.end..]));
        if let Body::Time(time) = &body {
            time.keep_labels(&mut before, &mut after);
        }
        let mut section = Self { condition: None, colour: None, before, body, after };
        for tag in tokens.iter().filter_map(parse_tag) {
            section.condition = section.condition.or(tag.condition);
            section.colour = section.colour.or(tag.color.map(palette_index));
        }
        section
    }
}

impl Body {
    /// The body of a section, and which of its tokens that is.
    fn find(tokens: &[Token]) -> (Self, Range<usize>) {
        let position = |wanted: Token| tokens.iter().position(|token| *token == wanted);
        if let Some(at) = position(Token::Text) {
            (Self::Text, at..at + 1)
        } else if let Some(at) = position(Token::General) {
            (Self::General, at..at + 1)
        } else if let Some((time, range)) = Time::find(tokens) {
            (Self::Time(time), range)
        } else if let Some((digits, range)) = Digits::find(tokens) {
            (Self::Digits(digits), range)
        } else if !tokens.is_empty() && tokens.iter().all(|token| matches!(token, Token::Tag(_))) {
            // A colour or a condition alone leaves the number as it is.
            (Self::General, 0..0)
        } else {
            (Self::Nothing, 0..0)
        }
    }

    /// A number without its sign. `None` if this body cannot spell it.
    pub(super) fn show(&self, number: f64, dates: DateSystem) -> Option<String> {
        match self {
            Self::Nothing => Some(String::new()),
            Self::General | Self::Text => Some(general(number.abs())),
            Self::Digits(digits) => Some(digits.show(number.abs())),
            Self::Time(time) => time.show(number, dates),
        }
    }
}

/// Tokens as fixed text. A fill parts a word from the value, but no sign such as `$`.
pub(super) fn literal(tokens: &[Token]) -> String {
    let mut text = String::new();
    for token in tokens {
        match token {
            Token::Bare(letter) => text.push(*letter),
            Token::Literal(words) | Token::Exponent(words) => text += words,
            Token::Fill if text.is_empty() || text.ends_with(char::is_alphanumeric) => {
                text.push(' ');
            }
            _ => {}
        }
    }
    text
}

fn parse_tag(token: &Token) -> Option<ssfmt::Section> {
    let Token::Tag(tag) = token else { return None };
    ssfmt::NumberFormat::parse(&format!("[{tag}]0")).ok()?.sections().first().cloned()
}

/// A palette starts with the eight named colours, and `[Color1]` is the one after them.
fn palette_index(colour: Color) -> usize {
    match colour {
        Color::Named(NamedColor::Black) => 0,
        Color::Named(NamedColor::White) => 1,
        Color::Named(NamedColor::Red) => 2,
        Color::Named(NamedColor::Green) => 3,
        Color::Named(NamedColor::Blue) => 4,
        Color::Named(NamedColor::Yellow) => 5,
        Color::Named(NamedColor::Magenta) => 6,
        Color::Named(NamedColor::Cyan) => 7,
        Color::Indexed(number) => usize::from(number) + 7,
    }
}
