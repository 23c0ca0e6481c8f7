//! The interpreters other than Bash's kin, and how each is told its program.

use crate::text::listed;

/// What the first word that is no option is.
#[derive(Clone, Copy, PartialEq)]
pub enum Operand {
    File,
    /// A file if it has a `.` or a `/`, and otherwise a subcommand.
    Path,
    Code,
    Other,
}

/// When standard input is the program.
#[derive(Clone, Copy, PartialEq)]
pub enum Stdin {
    Never,
    Dash,
    Default,
    DashOrDefault,
}

/// Each text is a list of words.
pub struct Language {
    names: &'static str,
    /// Options whose value is the program.
    pub inline: &'static str,
    /// Options whose value is the program's file.
    pub file: &'static str,
    /// Options that leave the choice of the program as it is.
    pub neutral: &'static str,
    pub operand: Operand,
    pub stdin: Stdin,
}

const fn row(words: [&'static str; 4], operand: Operand, stdin: Stdin) -> Language {
    let [names, inline, file, neutral] = words;
    Language { names, inline, file, neutral, operand, stdin }
}

const LANGUAGES: &[Language] = {
    use Operand::{Code, File, Other, Path};
    use Stdin::{Dash, DashOrDefault, Default, Never};
    &[
        row(["python pypy", "-c", "", "-u -B -E -I -O -s -S"], File, DashOrDefault),
        row(["perl", "-e -E", "", "-w -W"], File, DashOrDefault),
        row(["raku rakudo", "-e", "", ""], File, DashOrDefault),
        row(["ruby jruby", "-e", "", "-w -W"], File, DashOrDefault),
        row(["lua luajit", "-e", "", "-W"], File, DashOrDefault),
        row(["node nodejs", "-e --eval", "", "--no-warnings"], File, DashOrDefault),
        row(["deno", "eval", "", "run -A --allow-all -q"], Path, DashOrDefault),
        row(["bun", "-e --eval", "", "run"], Path, Dash),
        row(["gjs", "-c", "", ""], File, Never),
        row(["php", "-r", "-f", "-q"], File, Default),
        row(["julia", "-e --eval", "", "-q --quiet --startup-file=no"], File, DashOrDefault),
        row(["Rscript", "-e", "", "--vanilla"], File, Dash),
        row(["R", "", "-f", "-q --vanilla --no-save --no-echo"], Other, Never),
        row(["tclsh", "", "", ""], File, DashOrDefault),
        row(["expect", "-c", "-f", ""], File, Dash),
        row(["awk gawk mawk nawk", "", "-f", ""], Code, Never),
        row(["guile", "-c", "-s", "-q --no-auto-compile"], File, Default),
        row(["racket", "-e", "-f", ""], File, Never),
        row(["sbcl", "", "--script", ""], Other, Never),
        row(["ocaml", "", "", ""], File, Never),
        row(["elixir", "-e", "", ""], File, Never),
        row(["groovy", "-e", "", ""], File, Never),
        row(["java", "", "-jar", ""], Other, Never),
        row(["pwsh", "-c -Command", "-f -File", "-NoProfile -NonInteractive"], File, Never),
        row(["fish csh tcsh", "-c", "", ""], File, Default),
    ]
};

/// A name may end in a version, as `python3.12` does.
pub fn find(name: &str) -> Option<&'static Language> {
    let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    LANGUAGES.iter().find(|language| listed(language.names, name))
}
