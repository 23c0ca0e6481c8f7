//! The commands that Bash runs itself.

use std::mem::{replace, take};

use super::{Flow, Machine, Reading, Run, Status};
use crate::programs;
use crate::text::{self, UNKNOWN, listed, unknown};
use crate::trail::Route;

impl Machine<'_> {
    /// `None` when `name` is no builtin.
    pub(super) fn builtin(&mut self, name: &str, arguments: &[String]) -> Run<Option<Status>> {
        let words: Vec<&str> = arguments.iter().map(String::as_str).collect();
        let count = || words.first().map_or(Some(1), |word| word.parse::<usize>().ok());
        match (name, &words[..]) {
            (":" | "true" | "wait" | "umask" | "ulimit" | "alias", _) => {}
            ("false", _) => return Ok(Some(Some(false))),
            ("test", words) | ("[", [words @ .., "]"]) => return Ok(Some(self.test(words))),
            ("echo", _) => self.print(&echo(&words))?,
            ("printf", ["-v", variable, format, values @ ..]) => {
                let value = self.printf(format, values)?;
                self.store(variable, vec![value]);
            }
            ("printf", ["--", format, values @ ..] | [format, values @ ..]) => {
                let value = self.printf(format, values)?;
                self.print(&value)?;
            }
            ("pwd", _) => self.print(&format!("{}\n", self.state.cwd))?,
            ("cd" | "pushd", _) => self.change_directory(name, &words),
            ("popd", _) => self.state.cwd = self.state.pushed.pop().unwrap_or_else(unknown),
            ("exit" | "return", _) => {
                self.state.flow = if name == "exit" { Flow::Exit } else { Flow::Return };
                let code = words.first().map(|code| code.parse::<u8>().ok());
                return Ok(Some(code.map_or(self.last_status, |code| code.map(|code| code == 0))));
            }
            ("break", _) => self.state.flow = Flow::Break(count().unwrap_or(usize::MAX)),
            ("continue", _) => self.state.flow = Flow::Continue(count().unwrap_or(usize::MAX)),
            ("shift", _) => {
                let rest = count().and_then(|count| self.state.arguments.get(count..));
                let rest = rest.filter(|_| !self.state.arguments.concat().contains(UNKNOWN));
                self.state.arguments = rest.map_or_else(|| vec![unknown()], <[_]>::to_vec);
            }
            ("set", _) => self.set_options(arguments)?,
            ("unset", _) => self.unset(&words),
            ("read" | "mapfile" | "readarray", _) => {
                return self.read_input(name, &words).map(Some);
            }
            ("eval", _) => return self.script(&words.join(" ")).map(Some),
            ("source" | ".", [file, ..]) => return self.source(file, &arguments[1..]).map(Some),
            ("command", ["-v" | "-V", program]) | ("type" | "which", [program]) => {
                let known = programs::is_installed(program);
                self.print(&if known { format!("/usr/bin/{program}\n") } else { unknown() })?;
                return Ok(Some(known.then_some(true)));
            }
            ("command" | "builtin", [first, ..]) if name == "command" || is_builtin(first) => {
                let rest = &arguments[usize::from(listed("-p --", first))..];
                return self.nested(|machine| machine.builtin_or_program(rest)).map(Some);
            }
            ("exec", [_, ..]) => {
                let status = self.spawn(arguments)?;
                self.state.flow = Flow::Exit;
                return Ok(Some(status));
            }
            ("shopt", _) if !words.iter().any(|w| listed("expand_aliases -o -so lastpipe", w)) => {}
            ("trap", [action, ..]) => {
                if self.reading == Reading::Possible {
                    self.subshell(|machine| machine.script(action))?;
                }
                self.lost |= words.contains(&"DEBUG");
            }
            // These change what later names, descriptors or variables mean, or end the shell.
            _ if listed("exec shopt enable hash let getopts kill logout suspend", name)
                || listed("local declare typeset export readonly", name) =>
            {
                self.lost = true;
            }
            _ => return Ok(None),
        }
        Ok(Some(Some(true)))
    }

    fn change_directory(&mut self, name: &str, words: &[&str]) {
        let target = match words {
            [] if name == "cd" => self.state.value("HOME"),
            [target] | ["--" | "-P" | "-L", target] if !target.starts_with(['-', '+']) => {
                self.path(target)
            }
            _ => unknown(),
        };
        let left = replace(&mut self.state.cwd, target);
        if name == "pushd" {
            self.state.pushed.push(left);
            self.state.stdout.push(UNKNOWN);
        }
    }

    fn set_options(&mut self, mut words: &[String]) -> Run<()> {
        while let [word, rest @ ..] = words {
            if word == "--" || !word.starts_with(['-', '+']) {
                let values = if word == "--" { rest } else { words };
                let carried = values.iter().map(|value| self.carry(value, Route::Pipe));
                self.state.arguments = carried.collect::<Run<_>>()?;
                break;
            }
            let long = rest.first().filter(|_| word.ends_with('o')).map_or("", String::as_str);
            if word.contains('e') || long == "errexit" {
                self.state.errexit = word.starts_with('-');
            }
            self.lost |= !word.chars().all(|flag| "-+euxvo".contains(flag))
                || !long.is_empty() && !listed("errexit nounset pipefail xtrace verbose", long);
            words = &rest[usize::from(!long.is_empty())..];
        }
        Ok(())
    }

    fn unset(&mut self, words: &[&str]) {
        for name in words.iter().filter(|word| !word.starts_with('-')) {
            if words.contains(&"-f") || !self.state.variables.contains_key(*name) {
                self.state.functions.remove(*name);
            }
            match name.split_once('[') {
                _ if words.contains(&"-f") => {}
                Some((array, _)) => self.store(array, vec![unknown()]),
                None => self.store(name, Vec::new()),
            }
            self.lost |= !text::is_literal(name);
        }
    }

    fn read_input(&mut self, name: &str, words: &[&str]) -> Run<Status> {
        let input = self.take_stdin();
        let (flags, variable) = match words {
            ["-r" | "-t", variable]
            | [variable]
            | ["-r", "-d", "", variable]
            | ["-rd", "", variable]
                if !variable.starts_with('-') =>
            {
                (&words[..words.len() - 1], *variable)
            }
            _ => {
                self.escape(&input);
                for variable in words.iter().chain(&["REPLY", "MAPFILE"]) {
                    self.state.set(variable, unknown());
                }
                self.state.stdin = unknown();
                return Ok(None);
            }
        };
        if input.contains(UNKNOWN) {
            self.store(variable, vec![unknown()]);
            self.state.stdin = unknown();
            return Ok(None);
        }
        let input = self.carry(&input, Route::Pipe)?;
        if name != "read" {
            self.store(variable, input.lines().map(Into::into).collect());
            return Ok(Some(true));
        }
        if flags.contains(&"") {
            self.store(variable, vec![input]);
            return Ok(Some(false));
        }
        let (line, rest) = input.split_once('\n').unwrap_or((&input, ""));
        self.store(variable, vec![line.trim().into()]);
        self.state.stdin = rest.into();
        Ok(Some(input.contains(|c| c == '\n' || text::is_mark(c))))
    }

    fn source(&mut self, file: &str, arguments: &[String]) -> Run<Status> {
        let script = self.read_script(file)?;
        let outer = take(&mut self.state.arguments);
        self.state.arguments = if arguments.is_empty() { &outer } else { arguments }.to_vec();
        let status = self.script(&script)?;
        self.state.arguments = outer;
        if self.state.flow == Flow::Return {
            self.state.flow = Flow::Next;
        }
        Ok(status)
    }

    fn printf(&mut self, format: &str, values: &[&str]) -> Run<String> {
        self.spend(format.len().saturating_mul(1 + values.len()))?;
        let format = text::unescape(format);
        let mut values = values.iter().peekable();
        let mut printed = String::new();
        loop {
            let left = values.len();
            let mut chars = format.chars();
            while let Some(c) = chars.next() {
                match (c == '%').then(|| chars.next()) {
                    None => printed.push(c),
                    Some(Some('%')) => printed.push('%'),
                    Some(Some('s')) => printed.push_str(values.next().unwrap_or(&"")),
                    Some(Some('b')) => printed += &text::unescape(values.next().unwrap_or(&"")),
                    Some(_) => return Ok(unknown()),
                }
            }
            if values.peek().is_none() || values.len() == left {
                return Ok(printed);
            }
        }
    }
}

fn is_builtin(name: &str) -> bool {
    listed("eval source . echo printf cd exit return exec command set read", name)
}

fn echo(words: &[&str]) -> String {
    let is_flag = |word: &&&str| {
        word.strip_prefix('-')
            .is_some_and(|f| !f.is_empty() && f.chars().all(|c| "neE".contains(c)))
    };
    let (flags, rest) = words.split_at(words.iter().take_while(is_flag).count());
    let (flags, line) = (flags.concat(), rest.join(" "));
    let line = if flags.contains('e') { text::unescape(&line) } else { line };
    if flags.contains('n') { line } else { line + "\n" }
}
