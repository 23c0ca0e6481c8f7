//! The parser, behind limits: it recurses, and backtracks on nested constructs.

use brush_parser::{Parser, ParserOptions, ast::Program};

use crate::text::{is_literal, listed};

const MAX_BYTES: usize = 256 * 1024;
const MAX_BRACKETS: usize = 12;
const MAX_BLOCKS: usize = 16;
const MAX_TEST_OPERATORS: usize = 64;

/// Unlike a nested script, a file cannot hold the characters that stand for fetched bytes.
pub fn parse_file(text: &str) -> Result<Program, String> {
    if !is_literal(text) {
        return Err("holds characters of Unicode plane 16, which the validator reserves".into());
    }
    parse(text)
}

pub fn parse(text: &str) -> Result<Program, String> {
    if text.len() > MAX_BYTES {
        return Err(format!("is longer than {MAX_BYTES} bytes"));
    }
    if nests_too_deeply(text) || has_long_test(text) {
        return Err("nests too deeply".into());
    }
    Parser::new(text.as_bytes(), &ParserOptions::default())
        .parse_program()
        .map_err(|error| format!("does not parse as Bash ({error})"))
}

/// An estimate that ignores quoting, since it has to come before the tokenizer.
fn nests_too_deeply(text: &str) -> bool {
    let (mut brackets, mut blocks) = (0usize, 0usize);
    for line in text.lines().filter(|line| !line.trim_start().starts_with('#')) {
        for c in line.chars() {
            match c {
                '(' | '{' | '[' => brackets += 1,
                ')' | '}' | ']' => brackets = brackets.saturating_sub(1),
                _ => {}
            }
            if brackets > MAX_BRACKETS {
                return true;
            }
        }
        for command in line.split([';', '&', '|', '(', ')']) {
            let mut starts_command = true;
            for word in command.split_whitespace() {
                match word {
                    "if" | "for" | "while" | "until" | "case" | "coproc" if starts_command => {
                        blocks += 1
                    }
                    "fi" | "done" | "esac" => blocks = blocks.saturating_sub(1),
                    _ => {}
                }
                starts_command &= listed("if while until coproc then do else elif time ! {", word);
                if blocks > MAX_BLOCKS {
                    return true;
                }
            }
        }
    }
    false
}

/// Each operator of a `[[ … ]]` adds a level to its tree.
fn has_long_test(text: &str) -> bool {
    text.split("[[").skip(1).any(|rest| {
        let test = rest.split(" ]]").next().unwrap_or_default();
        test.matches(['!', '&', '|']).count() > MAX_TEST_OPERATORS
    })
}
