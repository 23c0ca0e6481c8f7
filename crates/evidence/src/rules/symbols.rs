//! The words and signs of a rule.

use super::{Comparison, Operand, Operator};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Symbol {
    Constant(Operand),
    /// A field, a function or `within`.
    Word(String),
    /// A field's name in backticks.
    Quoted(String),
    Operator(Operator),
    Comparison(Comparison),
    Dot,
    Open,
    Close,
}

/// The longer ones first.
const SIGNS: [(&str, Symbol); 16] = [
    ("==", Symbol::Comparison(Comparison::Equal)),
    ("!=", Symbol::Comparison(Comparison::Unequal)),
    ("<>", Symbol::Comparison(Comparison::Unequal)),
    ("<=", Symbol::Comparison(Comparison::AtMost)),
    (">=", Symbol::Comparison(Comparison::AtLeast)),
    ("=", Symbol::Comparison(Comparison::Equal)),
    ("<", Symbol::Comparison(Comparison::Less)),
    (">", Symbol::Comparison(Comparison::More)),
    ("+", Symbol::Operator(Operator::Plus)),
    ("-", Symbol::Operator(Operator::Minus)),
    ("*", Symbol::Operator(Operator::Times)),
    ("×", Symbol::Operator(Operator::Times)),
    ("/", Symbol::Operator(Operator::Over)),
    (".", Symbol::Dot),
    ("(", Symbol::Open),
    (")", Symbol::Close),
];
const DATE: &str = "0000-00-00";

/// Each symbol with its own words.
pub(super) fn split(text: &str) -> Result<Vec<(Symbol, &str)>, String> {
    let (mut symbols, mut rest) = (Vec::new(), text.trim());
    while let Some(first) = rest.chars().next() {
        let (symbol, length) = symbol(first, rest)?;
        symbols.push((symbol, &rest[..length]));
        // `lines[].amount` is written as in `--fields`.
        rest = rest[length..].trim_start_matches("[]").trim_start();
    }
    Ok(symbols)
}

fn symbol(first: char, text: &str) -> Result<(Symbol, usize), String> {
    let run = |belongs: fn(char) -> bool| &text[..text.find(|c| !belongs(c)).unwrap_or(text.len())];
    let is_date = |start: &&str| start.replace(|c: char| c.is_ascii_digit(), "0") == DATE;
    if let Some(date) = text.get(..DATE.len()).filter(is_date) {
        let date = date.parse().map_err(|_| format!("has {date}, which is no day"))?;
        return Ok((Symbol::Constant(Operand::Date(date)), DATE.len()));
    }
    match first {
        '0'..='9' => {
            let digits = run(|c| c.is_ascii_digit() || c == '.');
            let number =
                crate::decimal(digits).ok_or(format!("has {digits}, which is no number"))?;
            Ok((Symbol::Constant(Operand::Number(number)), digits.len()))
        }
        '`' | '\'' | '"' => {
            let (inner, _) =
                text[1..].split_once(first).ok_or(format!("lacks a closing {first}"))?;
            let symbol = match first {
                '`' => Symbol::Quoted(inner.into()),
                _ => Symbol::Constant(Operand::Text(inner.into())),
            };
            Ok((symbol, inner.len() + 2))
        }
        _ if first.is_alphabetic() || first == '_' => {
            let word = run(|c| c.is_alphanumeric() || c == '_');
            Ok((Symbol::Word(word.into()), word.len()))
        }
        ',' => {
            Err("has a comma; write decimals with a point, and give each rule on its own".into())
        }
        _ => {
            let known = SIGNS.into_iter().find(|(sign, _)| text.starts_with(sign));
            let (sign, symbol) = known.ok_or(format!("has `{first}`, which rules do not know"))?;
            Ok((symbol, sign.len()))
        }
    }
}
