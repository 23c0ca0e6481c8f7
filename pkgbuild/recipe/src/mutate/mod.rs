//! Rewrites that keep a recipe's meaning. Where that is in doubt, the text stays as it is.
//!
//! A record names only a seed, so the output for a given seed must never change.

mod lex;
mod rename;

use std::ops::Range;

use serde::{Deserialize, Serialize};

use lex::{Outline, Word};

const COMMENTS: [&str; 4] =
    ["# keep in step with upstream", "# see the release notes", "# order matters", "# tidy later"];
/// Words after which quotes can change what an argument is.
const SPECIAL: &str = "alias case coproc declare export for function in let local readonly select \
    time typeset unset";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Operator {
    RenameVariables,
    VaryWhitespace,
    InjectComment,
    VaryQuoting,
}

impl Operator {
    pub const ALL: [Self; 4] =
        [Self::RenameVariables, Self::VaryWhitespace, Self::InjectComment, Self::VaryQuoting];

    /// As a campaign file spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::RenameVariables => "rename_variables",
            Self::VaryWhitespace => "vary_whitespace",
            Self::InjectComment => "inject_comment",
            Self::VaryQuoting => "vary_quoting",
        }
    }

    fn apply(self, text: &str, random: &mut Random) -> Option<String> {
        let outline = lex::outline(text)?;
        let mut edits = match self {
            Self::RenameVariables => rename::edits(text, &outline, random),
            Self::VaryWhitespace => indentation(&outline, random),
            Self::InjectComment => comment(text, &outline, random),
            Self::VaryQuoting => quotes(text, &outline, random),
        };
        edits.sort_by_key(|(range, _)| range.start);
        let (mut out, mut at) = (String::new(), 0);
        for (range, replacement) in &edits {
            out.extend([&text[at..range.start], replacement]);
            at = range.end;
        }
        Some(out + &text[at..]).filter(|out| out != text)
    }
}

/// A variant of `recipe`, and those of `operators` that changed it.
pub fn mutate(
    recipe: &str,
    operators: &[Operator],
    seed: u64,
    attempt: u64,
) -> (String, Vec<Operator>) {
    let mut random = Random(Random(seed).next() ^ attempt);
    let mut left: Vec<_> = Operator::ALL.into_iter().filter(|o| operators.contains(o)).collect();
    let wanted = 1 + random.below(left.len());
    let (mut text, mut applied) = (recipe.to_owned(), Vec::new());
    while !left.is_empty() && applied.len() < wanted {
        let operator = left.remove(random.below(left.len()));
        if let Some(changed) = operator.apply(&text, &mut random) {
            text = changed;
            applied.push(operator);
        }
    }
    (text, applied)
}

type Edit = (Range<usize>, String);

fn indentation(outline: &Outline, random: &mut Random) -> Vec<Edit> {
    let style = ["\t", "    ", "   ", " "][random.below(4)];
    let margins = random.some(outline.margins.iter().collect());
    let edit = |margin: &Range<usize>| {
        (margin.clone(), if margin.is_empty() { "\n" } else { style }.into())
    };
    margins.into_iter().map(edit).collect()
}

fn comment(text: &str, outline: &Outline, random: &mut Random) -> Vec<Edit> {
    let margin = outline.margins.get(random.below(outline.margins.len()));
    let words = COMMENTS[random.below(COMMENTS.len())];
    let edit = |at: &Range<usize>| (at.start..at.start, format!("{}{words}\n", &text[at.clone()]));
    margin.map(edit).into_iter().collect()
}

fn quotes(text: &str, outline: &Outline, random: &mut Random) -> Vec<Edit> {
    let is_plain = |word: &&Word| {
        let is_literal = |b: u8| b.is_ascii_alphanumeric() || b"_./:-".contains(&b);
        !word.is_redirection && text[word.range.clone()].bytes().all(is_literal)
    };
    let is_ordinary = |word: &Word| {
        is_plain(&word) && !SPECIAL.split(' ').any(|special| special == &text[word.range.clone()])
    };
    let commands = outline.commands.iter().filter_map(|words| words.split_first());
    let arguments = commands.filter(|(name, _)| is_ordinary(name)).flat_map(|(_, rest)| rest);
    let quote = ['"', '\''][random.below(2)];
    let edit =
        |word: &Word| (word.range.clone(), format!("{quote}{}{quote}", &text[word.range.clone()]));
    random.some(arguments.filter(is_plain).collect()).into_iter().map(edit).collect()
}

/// SplitMix64. A library's generator may change between releases.
struct Random(u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    fn below(&mut self, limit: usize) -> usize {
        (self.next() % limit.max(1) as u64) as usize
    }

    /// About half of `items`, and at least one.
    fn some<T>(&mut self, items: Vec<T>) -> Vec<T> {
        let sure = self.below(items.len());
        let items = items.into_iter().enumerate();
        items.filter(|&(at, _)| self.below(2) == 0 || at == sure).map(|(_, item)| item).collect()
    }
}
