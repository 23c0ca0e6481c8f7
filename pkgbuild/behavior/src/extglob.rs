//! Extended patterns, such as `!(src)`. makepkg reads a recipe with the option `extglob` off, and
//! calls its functions with it on. Bash reads one top-level command at a time, so a `shopt` among
//! those changes the syntax of the rest.

use brush_parser::ast::{Command, CommandPrefixOrSuffixItem as Item, CompoundListItem};

use crate::syntax;

const OPERATORS: [char; 5] = ['@', '!', '+', '?', '*'];
/// Each stretch costs its reader a process.
const MAX_STRETCHES: usize = 16;

/// Lines of a file that Bash reads under one setting.
#[derive(Debug, PartialEq)]
pub struct Stretch {
    /// After an empty line for each earlier one, so that line numbers hold.
    pub text: String,
    pub extglob: bool,
}

/// A `shopt` counts only where it is sure to run: by itself, at the top level.
pub fn stretches(file: &str) -> Vec<Stretch> {
    let commands = syntax::parse_file(file).map(|it| it.complete_commands).unwrap_or_default();
    let switches = commands.iter().flat_map(|list| &list.0).filter_map(switch);
    let lines = Vec::from_iter(file.split_inclusive('\n'));
    let (mut all, mut start, mut extglob) = (Vec::new(), 0, false);
    for (line, next) in switches.take(MAX_STRETCHES - 1).chain([(lines.len(), false)]) {
        let end = line.clamp(start, lines.len());
        all.push(Stretch { text: "\n".repeat(start) + &lines[start..end].concat(), extglob });
        (start, extglob) = (end, next);
    }
    all
}

/// The last line of a command that sets the option, and its value.
fn switch(CompoundListItem(list, separator): &CompoundListItem) -> Option<(usize, bool)> {
    let [Command::Simple(command)] = &list.first.seq[..] else { return None };
    let words = command.suffix.iter().flat_map(|suffix| &suffix.0).filter_map(|item| match item {
        Item::Word(word) => Some(word),
        _ => None,
    });
    let words = Vec::from_iter(words);
    let has = |wanted: &str| words.iter().any(|it| it.value.trim_matches(['"', '\'']) == wanted);
    let is_on = has("-s") || has("-qs") || has("-sq");
    let is_switch = command.word_or_name.as_ref()?.value == "shopt"
        && matches!(separator, brush_parser::ast::SeparatorOperator::Sequence)
        && has("extglob")
        && is_on != has("-u");
    is_switch.then_some((words.last()?.loc.as_ref()?.end.line, is_on))
}

/// Whether `text`, written after `before`, opens an extended pattern.
pub(crate) fn opens(before: &str, text: &str) -> bool {
    let mut openings = text.match_indices('(');
    openings.any(|(at, _)| if at == 0 { before } else { &text[..at] }.ends_with(OPERATORS))
}

/// A plain pattern that matches at least what `pattern` does.
pub(crate) fn widened(pattern: &str) -> String {
    let parts = pattern.split('/').map(|part| if opens("", part) { "*" } else { part });
    Vec::from_iter(parts).join("/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_shopt_that_is_sure_to_run_changes_how_later_lines_are_read() {
        let read =
            |file| Vec::from_iter(stretches(file).into_iter().map(|it| (it.text, it.extglob)));
        assert_eq!(
            read("a\nshopt -s nullglob extglob # why\nb\nshopt -u extglob\nc"),
            [
                ("a\nshopt -s nullglob extglob # why\n".into(), false),
                ("\n\nb\nshopt -u extglob\n".into(), true),
                ("\n\n\n\nc".into(), false)
            ]
        );
        for file in [
            "f() {\nshopt -s extglob\n}\nb\n",
            "false && shopt -s extglob\nb\n",
            "shopt -s extglob &\nb\n",
            "shopt -s extglob | cat\nb\n",
            "shopt -q extglob\nb\n",
            "cat <<E\nshopt -s extglob\nE\nb\n",
        ] {
            assert_eq!(read(file), [(file.into(), false)]);
        }
    }
}
