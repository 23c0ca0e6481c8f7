//! The pieces of a format code.
//!
//! ssfmt's own lexer takes every `d`, `e`, `h`, `m`, `s` and `y` for a part of a date, also in
//! `0.00 USD` and in padding such as `_D_M`. Here a letter's meaning is left to its section.

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token {
    /// `0`, `#` or `?`.
    Place(char),
    /// Anything else that is neither quoted nor escaped.
    Bare(char),
    /// Quoted or escaped text, padding as a space, or the sign of a currency tag.
    Literal(String),
    /// `E+`, `e-` and the like.
    Exponent(String),
    /// What stands between square brackets: a colour, a condition, elapsed time or a locale.
    Tag(String),
    /// A character that is repeated to fill the cell.
    Fill,
    General,
    Text,
    NextSection,
}

/// `None` if a quote or a bracket is not closed.
pub(super) fn split(mut code: &str) -> Option<Vec<Token>> {
    let mut tokens = Vec::new();
    while let Some(first) = take(&mut code) {
        tokens.push(match first {
            '0' | '#' | '?' => Token::Place(first),
            ';' => Token::NextSection,
            '@' => Token::Text,
            '"' => Token::Literal(take_until(&mut code, '"')?.into()),
            '\\' => Token::Literal(take(&mut code).into_iter().collect()),
            '[' => tag(take_until(&mut code, ']')?),
            '_' => {
                take(&mut code);
                Token::Literal(" ".into())
            }
            '*' => {
                take(&mut code);
                Token::Fill
            }
            'E' | 'e' if code.starts_with(['+', '-']) => {
                Token::Exponent(format!("{first}{}", take(&mut code)?))
            }
            'G' | 'g' if take_word(&mut code, "eneral") => Token::General,
            _ => Token::Bare(first),
        });
    }
    Some(tokens)
}

/// `[$€-407]` is a currency's sign and a locale, of which either may be missing.
fn tag(content: &str) -> Token {
    match content.strip_prefix('$').and_then(|rest| rest.split('-').next()) {
        Some(sign) if !sign.is_empty() => Token::Literal(sign.into()),
        _ => Token::Tag(content.into()),
    }
}

fn take(code: &mut &str) -> Option<char> {
    let first = code.chars().next()?;
    *code = &code[first.len_utf8()..];
    Some(first)
}

fn take_until<'a>(code: &mut &'a str, end: char) -> Option<&'a str> {
    let (taken, rest) = code.split_once(end)?;
    *code = rest;
    Some(taken)
}

fn take_word(code: &mut &str, word: &str) -> bool {
    let is_next = code.get(..word.len()).is_some_and(|next| next.eq_ignore_ascii_case(word));
    if is_next {
        *code = &code[word.len()..];
    }
    is_next
}
