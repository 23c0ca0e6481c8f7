//! The parts of a declaration's value.

use std::rc::Rc;

use cssparser::{ParseError, Parser, Token};

pub(super) type Values = Rc<[Value]>;

#[derive(Clone, Debug, PartialEq)]
pub(in crate::html) enum Value {
    /// In lower case, unless it names a variable.
    Word(Rc<str>),
    Number(f32),
    /// A number and its unit, which may be `%`.
    Measure(f32, Rc<str>),
    Text(Rc<str>),
    Hash(Rc<str>),
    Sign(char),
    /// A name and its arguments. Bare brackets have the name `(`, `[` or `{`.
    Function(Rc<str>, Values),
}

impl Value {
    pub(in crate::html) fn word(&self) -> Option<&str> {
        if let Self::Word(word) = self { Some(word) } else { None }
    }

    pub(in crate::html) fn is(&self, word: &str) -> bool {
        self.word() == Some(word)
    }

    pub(in crate::html) fn function(&self) -> Option<(&str, &[Self])> {
        if let Self::Function(name, inside) = self { Some((name, inside)) } else { None }
    }

    /// Whether this value, or any inside of it, passes the test.
    pub(super) fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self)
            || self.function().is_some_and(|(_, inside)| inside.iter().any(|part| part.any(test)))
    }
}

/// The lists between commas.
pub(in crate::html) fn arguments(values: &[Value]) -> impl DoubleEndedIterator<Item = &[Value]> {
    values.split(|value| *value == Value::Sign(','))
}

pub(in crate::html) fn parse_text(text: &str) -> Vec<Value> {
    parse(&mut Parser::new(text))
}

/// Takes all that is left of the input.
pub(super) fn parse(input: &mut Parser) -> Vec<Value> {
    let mut values = Vec::new();
    while let Ok(token) = input.next() {
        values.push(match token.clone() {
            Token::Ident(name) if name.starts_with("--") => Value::Word((*name).into()),
            Token::Ident(word) => Value::Word(lower(&word)),
            Token::Number { value, .. } => Value::Number(value),
            Token::Percentage { unit_value, .. } => Value::Measure(unit_value * 100.0, "%".into()),
            Token::Dimension { value, unit, .. } => Value::Measure(value, lower(&unit)),
            Token::QuotedString(text) => Value::Text((*text).into()),
            Token::Hash(digits) | Token::IDHash(digits) => Value::Hash((*digits).into()),
            Token::UnquotedUrl(address) => {
                Value::Function("url".into(), [Value::Text((*address).into())].into())
            }
            Token::Function(name) => function(&name, input),
            Token::ParenthesisBlock => function("(", input),
            Token::SquareBracketBlock => function("[", input),
            Token::CurlyBracketBlock => function("{", input),
            Token::Delim(sign) => Value::Sign(sign),
            Token::Comma => Value::Sign(','),
            Token::Colon => Value::Sign(':'),
            _ => Value::Sign(char::REPLACEMENT_CHARACTER),
        });
    }
    values
}

fn function(name: &str, input: &mut Parser) -> Value {
    let inside = input.parse_nested_block(|input| Ok::<_, ParseError<()>>(parse(input)));
    Value::Function(lower(name), inside.unwrap_or_default().into())
}

fn lower(word: &str) -> Rc<str> {
    word.to_ascii_lowercase().into()
}
