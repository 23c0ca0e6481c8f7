//! What pacman does with a hook: for each step, a new shell reads the file and calls one function.

use crate::analysis::Analysis;
use crate::shell::{Flow, Machine, Reading, Run};
use crate::{syntax, text};

/// Each transaction's functions, and how many versions they are given.
const TRANSACTIONS: [([&str; 2], usize); 3] = [
    (["pre_install", "post_install"], 1),
    (["pre_upgrade", "post_upgrade"], 2),
    (["pre_remove", "post_remove"], 1),
];
const LONGEST_PIECE: usize = 1023;

pub fn analyse(name: &str, hook: &str, reading: Reading) -> Run<Analysis> {
    let program = syntax::parse_file(hook)?;
    let mut machine = Machine::new(hook, reading);
    machine.state.cwd = "/".into();
    machine.state.variables.remove("CARCH");
    for name in ["startdir", "srcdir", "pkgdir"] {
        machine.state.variables.entry(name.into()).or_default().items.clear();
    }
    // A package may never be removed.
    let reached = if reading == Reading::Certain { &TRANSACTIONS[..2] } else { &TRANSACTIONS };
    for &(functions, versions) in reached {
        (machine.state.files, machine.lost) = (Default::default(), false);
        for function in functions.into_iter().filter(|function| mentions(hook, function)) {
            machine.subshell(|machine| {
                machine.program(&program)?;
                if machine.state.flow == Flow::Exit && reading == Reading::Certain {
                    return Ok(None);
                }
                machine.state.flow = Flow::Next;
                match machine.state.functions.get(function).cloned().flatten() {
                    Some(function) => machine.call(&function, vec![text::unknown(); versions]),
                    None => Ok(None),
                }
            })?;
        }
    }
    let mut analysis = Analysis::of(machine, Vec::new(), Vec::new());
    analysis.chains.iter_mut().for_each(|chain| chain.file = Some(name.into()));
    analysis.notes.iter_mut().for_each(|note| *note = format!("in `{name}`, {note}"));
    analysis.doubted = analysis.doubted.map(|doubt| (Some(name.into()), doubt.1));
    Ok(analysis)
}

/// pacman starts no shell for a step whose name it finds only after a `#`, or not at all. It
/// reads a long line in pieces, and searches each by itself.
fn mentions(hook: &str, function: &str) -> bool {
    let lines = hook.as_bytes().split(|&byte| byte == b'\n');
    let mut pieces = lines.flat_map(|line| line.chunks(LONGEST_PIECE)).map(String::from_utf8_lossy);
    pieces.any(|it| it.split('#').next().is_some_and(|code| code.contains(function)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_found_only_within_one_piece_of_a_line_and_before_its_hash() {
        for (before, spaces, is_found) in
            [("", 1011, true), ("", 1012, false), ("#", 0, false), ("#", 1022, true)]
        {
            let hook = format!("{before}{}post_install() {{ :; }}", " ".repeat(spaces));
            assert_eq!(mentions(&hook, "post_install"), is_found, "{before:?} {spaces}");
        }
    }
}
