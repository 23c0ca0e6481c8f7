//! Lists, pipelines, undecided branches, functions and subshells.

use std::mem::{replace, take};
use std::rc::Rc;

use brush_parser::ast::{
    AndOr, AndOrList, Command, CompoundCommand, CompoundList, Pipeline, Program, SeparatorOperator,
};

use super::state::Function;
use super::{Flow, Machine, Reading, Run, State, Status};
use crate::site::Site;
use crate::{extglob, syntax, text};

/// Unlike a build step, a test cannot be taken to succeed.
fn is_test(pipeline: &[Command]) -> bool {
    match pipeline.last() {
        Some(Command::Simple(command)) => {
            command.word_or_name.as_ref().is_some_and(|name| text::listed("[ test", &name.value))
        }
        last => matches!(last, Some(Command::ExtendedTest(..))),
    }
}

impl Machine<'_> {
    pub fn program(&mut self, program: &Program) -> Run<Status> {
        let mut status = Some(true);
        for list in &program.complete_commands {
            if self.state.flow == Flow::Next {
                status = self.list(list)?;
            }
        }
        Ok(status)
    }

    /// Runs text as Bash in the current shell.
    pub fn script(&mut self, script: &str) -> Run<Status> {
        if let Some(mark) = text::leading_mark(script) {
            self.execute(mark);
            return Ok(Some(true));
        }
        self.spend(64 * script.len())?;
        let program = syntax::parse(script).ok().filter(|_| !script.contains(text::UNKNOWN));
        let Some(program) = program else {
            self.escape(script);
            // The parts that are spelled out may still exit, assign or define functions.
            self.branch(None, |machine| machine.fragment(script), |_| Ok(None))?;
            return self.opaque(&[]);
        };
        self.located(script, &program)
    }

    /// Runs the text of a command substitution.
    pub(super) fn fragment(&mut self, script: &str) -> Run<Status> {
        self.spend(64 * script.len())?;
        match syntax::parse(script) {
            Ok(program) => self.located(script, &program),
            Err(_) => self.opaque(&[]),
        }
    }

    fn located(&mut self, script: &str, program: &Program) -> Run<Status> {
        let lines = self.locate(script)?;
        let outer = (replace(&mut self.lines, lines), self.line);
        // Where `extglob` is off, as in a new shell, an extended pattern is a syntax error.
        let may_fail = self.reading == Reading::Certain && extglob::opens("", script);
        let run = |machine: &mut Self| machine.nested(|machine| machine.program(program));
        let status = self.branch((!may_fail).then_some(true), run, |_| Ok(None));
        (self.lines, self.line) = outer;
        status
    }

    pub(super) fn list(&mut self, list: &CompoundList) -> Run<Status> {
        let mut status = Some(true);
        for item in &list.0 {
            if self.state.flow != Flow::Next {
                break;
            }
            status = match item.1 {
                SeparatorOperator::Sequence => self.and_or(&item.0)?,
                SeparatorOperator::Async => {
                    // Later commands race with what a background job writes.
                    let before = self.snapshot()?;
                    self.subshell(|machine| machine.and_or(&item.0))?;
                    self.state.join(before, self.reading == Reading::Possible);
                    Some(true)
                }
            };
        }
        Ok(status)
    }

    fn and_or(&mut self, list: &AndOrList) -> Run<Status> {
        let mut status = self.link(&list.first, list.additional.is_empty())?;
        for (index, next) in list.additional.iter().enumerate() {
            if self.state.flow != Flow::Next {
                break;
            }
            let (wanted, pipeline) = match next {
                AndOr::And(pipeline) => (true, pipeline),
                AndOr::Or(pipeline) => (false, pipeline),
            };
            status = self.branch(
                status.map(|status| status == wanted),
                |machine| machine.link(pipeline, index + 1 == list.additional.len()),
                |_| Ok(Some(!wanted)),
            )?;
        }
        Ok(status)
    }

    fn link(&mut self, pipeline: &Pipeline, last: bool) -> Run<Status> {
        let status = if last && !pipeline.bang {
            let status = self.pipeline(&pipeline.seq)?;
            if status.is_none() && self.state.errexit && !self.testing && is_test(&pipeline.seq) {
                self.lost = true;
            }
            // A compound command that failed in a condition does not end the shell.
            if !matches!(&pipeline.seq[..], [Command::Compound(command, _)]
                if !matches!(command, CompoundCommand::Subshell(_) | CompoundCommand::Arithmetic(_)))
            {
                self.stop_if_failed(status);
            }
            status
        } else {
            self.condition(|machine| machine.pipeline(&pipeline.seq))?
        };
        self.last_status = status.map(|status| status != pipeline.bang);
        Ok(self.last_status)
    }

    pub fn stop_if_failed(&mut self, status: Status) {
        let fatal = self.state.errexit && !self.testing && self.reading == Reading::Certain;
        if fatal && status == Some(false) && self.state.flow == Flow::Next {
            self.state.flow = Flow::Exit;
        }
    }

    pub(super) fn condition(&mut self, body: impl FnOnce(&mut Self) -> Run<Status>) -> Run<Status> {
        let outer = replace(&mut self.testing, true);
        let status = body(self);
        self.testing = outer;
        status
    }

    fn pipeline(&mut self, commands: &[Command]) -> Run<Status> {
        let outer = self.sites.len();
        self.sites.extend(Site::of(commands, &self.lines));
        let status = self.piped(commands);
        self.sites.truncate(outer);
        status
    }

    fn piped(&mut self, commands: &[Command]) -> Run<Status> {
        if let [command] = commands {
            return self.command(command);
        }
        let printed = take(&mut self.state.stdout);
        let mut status = Some(true);
        let mut unread = None;
        for command in commands {
            if unread.is_some() {
                self.state.stdin = take(&mut self.state.stdout);
            }
            status = self.subshell(|machine| machine.command(command))?;
            unread.get_or_insert(self.take_stdin());
        }
        self.state.stdin = unread.unwrap_or_default();
        self.state.stdout.insert_str(0, &printed);
        Ok(status)
    }

    pub fn subshell(&mut self, body: impl FnOnce(&mut Self) -> Run<Status>) -> Run<Status> {
        let outer = self.snapshot()?;
        let status = body(self)?;
        let State { files, stdin, stdout, .. } = replace(&mut self.state, outer);
        (self.state.files, self.state.stdin, self.state.stdout) = (files, stdin, stdout);
        Ok(status)
    }

    /// Runs `body` in a subshell and returns what it printed.
    pub(super) fn capture(&mut self, body: impl FnOnce(&mut Self) -> Run<Status>) -> Run<String> {
        let (printed, line) = (take(&mut self.state.stdout), self.line);
        self.last_status = self.subshell(body)?;
        self.line = line;
        Ok(replace(&mut self.state.stdout, printed))
    }

    pub(super) fn branch(
        &mut self,
        condition: Status,
        yes: impl FnOnce(&mut Self) -> Run<Status>,
        no: impl FnOnce(&mut Self) -> Run<Status>,
    ) -> Run<Status> {
        match condition {
            _ if self.state.flow != Flow::Next => return Ok(condition),
            Some(true) => return yes(self),
            Some(false) => return no(self),
            None => {}
        }
        let outer = replace(&mut self.in_doubt, true);
        let before = self.snapshot()?;
        let first = yes(self)?;
        let other = replace(&mut self.state, before);
        let second = no(self)?;
        self.in_doubt = outer;
        if other.flow != self.state.flow {
            self.lost = true;
            self.state.flow = Flow::Next;
        }
        self.state.join(other, self.reading == Reading::Possible);
        Ok(first.filter(|_| first == second))
    }

    fn command(&mut self, command: &Command) -> Run<Status> {
        self.nested(|machine| match command {
            Command::Simple(simple) => machine.simple(simple),
            Command::Compound(compound, redirects) => {
                machine.redirected(redirects.iter().flat_map(|r| &r.0), |m| m.compound(compound))
            }
            Command::ExtendedTest(test, _) => machine.extended_test(&test.expr),
            Command::Function(definition) => {
                machine.spend(definition.to_string().len())?;
                let function =
                    Function { body: definition.body.clone(), lines: machine.lines.clone() };
                let name = definition.fname.value.clone();
                machine.state.functions.insert(name, Some(Rc::new(function)));
                Ok(Some(true))
            }
        })
    }

    pub fn call(&mut self, function: &Function, arguments: Vec<String>) -> Run<Status> {
        let arguments = replace(&mut self.state.arguments, arguments);
        let outer = (replace(&mut self.lines, function.lines.clone()), self.line);
        self.state.hidden.push(Default::default());
        let redirects = function.body.1.iter().flat_map(|redirects| &redirects.0);
        let status = self.redirected(redirects, |machine| machine.compound(&function.body.0))?;
        let hidden = self.state.hidden.pop().unwrap_or_default();
        self.state.restore(hidden);
        self.state.arguments = arguments;
        (self.lines, self.line) = outer;
        if self.state.flow != Flow::Exit {
            self.state.flow = Flow::Next;
        }
        Ok(status)
    }
}
