//! Where a running pipeline is written.

use std::rc::Rc;

use brush_parser::ast::{Command, CommandPrefixOrSuffixItem as Item, SourceLocation};

/// The nested script that is running; `None` in the recipe itself.
pub type Lines = Option<Rc<Script>>;

#[derive(Debug)]
pub struct Script {
    pub text: String,
    /// The recipe's line for each of its lines.
    pub lines: Vec<usize>,
}

/// The syntax tree gives no position to redirections, so this holds a token at each end of the
/// pipeline, by character index, and not its whole extent.
#[derive(Clone, Debug)]
pub struct Site {
    pub script: Lines,
    pub start: usize,
    pub end: usize,
    /// Whether the last command is a simple one, which further words belong to.
    pub takes_words: bool,
    /// In the file, also for a nested script.
    pub line: usize,
}

impl Site {
    pub fn of(pipeline: &[Command], script: &Lines) -> Option<Self> {
        let anchor = |command: &Command| match command {
            Command::Simple(simple) => {
                let mut prefix = simple.prefix.iter().flat_map(|prefix| &prefix.0);
                let assigned = prefix.find_map(|item| match item {
                    Item::AssignmentWord(_, word) => Some(word),
                    _ => None,
                });
                assigned.or(simple.word_or_name.as_ref())?.location()
            }
            Command::Compound(compound, _) => compound.location(),
            other => other.location(),
        };
        let (first, last) = (anchor(pipeline.first()?)?, pipeline.last()?);
        let line = match script {
            Some(script) => *script.lines.get(first.start.line.saturating_sub(1))?,
            None => first.start.line,
        };
        Some(Self {
            script: script.clone(),
            start: first.start.index,
            end: anchor(last)?.end.index,
            takes_words: matches!(last, Command::Simple(_)),
            line,
        })
    }
}
