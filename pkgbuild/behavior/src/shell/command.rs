//! Simple commands: expand the words, then find the function, builtin or program.

use std::collections::BTreeMap;

use brush_parser::ast::{CommandPrefixOrSuffixItem as Item, SimpleCommand};

use super::{Machine, Run, Status, assign};
use crate::text;

impl Machine<'_> {
    pub(super) fn simple(&mut self, command: &SimpleCommand) -> Run<Status> {
        let prefix = command.prefix.as_ref().map_or(&[][..], |prefix| &prefix.0);
        let suffix = command.suffix.as_ref().map_or(&[][..], |suffix| &suffix.0);
        let redirects = prefix.iter().chain(suffix).filter_map(|item| match item {
            Item::IoRedirect(redirect) => Some(redirect),
            _ => None,
        });
        let assignments = prefix.iter().filter_map(|item| match item {
            Item::AssignmentWord(assignment, word) => Some((assignment, word)),
            _ => None,
        });
        let Some(name) = &command.word_or_name else {
            let mut status = Some(true);
            for (assignment, word) in assignments {
                self.move_to(word);
                self.assign(assignment)?;
                if word.value.contains("$(") || word.value.contains('`') {
                    status = self.last_status;
                }
            }
            return self.redirected(redirects, |_| Ok(status));
        };
        self.move_to(name);
        if text::listed("local declare typeset export readonly", &name.value)
            && !self.state.functions.contains_key(&name.value)
        {
            return self.declare(&name.value, suffix);
        }

        let line = self.line;
        let mut words = self.command_name(&name.value)?;
        for item in suffix {
            match item {
                Item::Word(word) | Item::AssignmentWord(_, word) => {
                    self.move_to(word);
                    words.extend(self.fields(&word.value)?);
                }
                Item::ProcessSubstitution(direction, command) => {
                    words.push(self.substitute(direction, &command.list)?);
                }
                Item::IoRedirect(_) => {}
            }
        }
        let mut hidden = BTreeMap::new();
        for (assignment, _) in assignments {
            let name = assign::name(assignment);
            hidden.entry(name.into()).or_insert(self.state.variables.get(name).cloned());
            self.assign(assignment)?;
            self.state.variables.entry(name.into()).or_default().exported = true;
        }
        self.line = line;
        let status = self.redirected(redirects, |machine| machine.dispatch(&words))?;
        self.state.restore(hidden);
        Ok(status)
    }

    fn dispatch(&mut self, words: &[String]) -> Run<Status> {
        let [name, arguments @ ..] = words else { return Ok(Some(true)) };
        match self.state.functions.get(name).cloned() {
            Some(Some(function)) => {
                self.calls.push(self.line);
                let status = self.call(&function, arguments.to_vec());
                self.calls.pop();
                status
            }
            Some(None) => {
                self.lost = true;
                self.opaque(arguments)
            }
            None => self.builtin_or_program(words),
        }
    }

    pub(super) fn builtin_or_program(&mut self, words: &[String]) -> Run<Status> {
        let [name, arguments @ ..] = words else { return Ok(Some(true)) };
        if let Some(mark) = text::sole_mark(name) {
            self.execute(mark);
            return Ok(Some(true));
        }
        match self.builtin(name, arguments)? {
            Some(status) => Ok(status),
            None => self.spawn(words),
        }
    }

    pub fn spawn(&mut self, words: &[String]) -> Run<Status> {
        self.nested(|machine| crate::programs::run(machine, words))
    }

    /// Runs `script` in a new shell process, which inherits only the environment.
    pub fn child_shell(
        &mut self,
        script: &str,
        arguments: &[String],
        errexit: bool,
    ) -> Run<Status> {
        self.subshell(|machine| {
            if machine.reading == super::Reading::Certain {
                machine.state.variables.retain(|_, variable| variable.exported);
                machine.state.functions.retain(|_, function| function.is_none());
            }
            machine.state.hidden.clear();
            machine.state.arguments = arguments.to_vec();
            machine.state.errexit = errexit;
            let testing = std::mem::take(&mut machine.testing);
            machine.calls.push(machine.line);
            let status = machine.script(script);
            machine.calls.pop();
            machine.testing = testing;
            status
        })
    }
}
