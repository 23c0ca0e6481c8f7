//! Groups, `if`, `case` and loops.

use brush_parser::ast::{
    CaseItem, CaseItemPostAction, CompoundCommand, CompoundList, ElseClause, ForClauseCommand,
};

use super::{Flow, Machine, Run, Status};
use crate::text;

const MAX_ROUNDS: usize = 32;

impl Machine<'_> {
    pub(super) fn compound(&mut self, command: &CompoundCommand) -> Run<Status> {
        match command {
            CompoundCommand::BraceGroup(group) => self.list(&group.list),
            CompoundCommand::Subshell(group) => self.subshell(|m| m.list(&group.list)),
            CompoundCommand::Arithmetic(command) => {
                Ok(self.arithmetic(&command.expr.value)?.map(|value| value != 0))
            }
            CompoundCommand::IfClause(clause) => {
                let rest = clause.elses.as_deref().unwrap_or_default();
                self.if_clause(Some(&clause.condition), &clause.then, rest)
            }
            CompoundCommand::CaseClause(clause) => {
                let subject = self.joined(&clause.value.value)?;
                self.case_clause(&subject, &clause.cases)
            }
            CompoundCommand::ForClause(clause) => self.for_clause(clause),
            CompoundCommand::WhileClause(clause) | CompoundCommand::UntilClause(clause) => {
                let wanted = matches!(command, CompoundCommand::WhileClause(_));
                self.repeat(&clause.1.list, |machine, _| {
                    let status = machine.condition(|machine| machine.list(&clause.0))?;
                    Ok(status.map(|status| status == wanted))
                })
            }
            CompoundCommand::ArithmeticForClause(clause) => {
                self.repeat(&clause.body.list, |machine, round| {
                    let step = if round == 0 { &clause.initializer } else { &clause.updater };
                    if let Some(step) = step {
                        machine.arithmetic(&step.value)?;
                    }
                    let Some(test) = &clause.condition else { return Ok(Some(true)) };
                    Ok(machine.arithmetic(&test.value)?.map(|value| value != 0))
                })
            }
            CompoundCommand::Coprocess(_) => {
                Err("starts a coprocess, which is not followed".into())
            }
        }
    }

    fn if_clause(
        &mut self,
        test: Option<&CompoundList>,
        body: &CompoundList,
        rest: &[ElseClause],
    ) -> Run<Status> {
        let Some(test) = test else { return self.list(body) };
        let status = self.condition(|machine| machine.list(test))?;
        self.branch(
            status,
            |machine| machine.list(body),
            |machine| match rest {
                [next, rest @ ..] => {
                    machine.nested(|m| m.if_clause(next.condition.as_ref(), &next.body, rest))
                }
                [] => Ok(Some(true)),
            },
        )
    }

    fn case_clause(&mut self, subject: &str, items: &[CaseItem]) -> Run<Status> {
        let [item, rest @ ..] = items else { return Ok(Some(true)) };
        let mut hit = Some(false);
        for pattern in &item.patterns {
            hit = super::conditions::either(hit, self.fits(subject, &pattern.value)?);
        }
        self.lost |= !matches!(item.post_action, CaseItemPostAction::ExitCase);
        self.branch(
            hit,
            |machine| item.cmd.as_ref().map_or(Ok(Some(true)), |body| machine.list(body)),
            |machine| machine.nested(|machine| machine.case_clause(subject, rest)),
        )
    }

    fn for_clause(&mut self, clause: &ForClauseCommand) -> Run<Status> {
        let mut values = Vec::new();
        match &clause.values {
            Some(words) => {
                for word in words {
                    self.move_to(word);
                    values.extend(self.fields(&word.value)?);
                }
            }
            None => values.clone_from(&self.state.arguments),
        }
        for value in values {
            // An unknown word may expand to no value at all.
            let present = (!value.contains(text::UNKNOWN)).then_some(true);
            self.state.set(&clause.variable_name, value);
            self.branch(present, |machine| machine.round(&clause.body.list), |_| Ok(None))?;
            if self.leaves_loop() {
                break;
            }
        }
        Ok(Some(true))
    }

    fn repeat(
        &mut self,
        body: &CompoundList,
        mut goes_on: impl FnMut(&mut Self, usize) -> Run<Status>,
    ) -> Run<Status> {
        let mut undecided = 0;
        for round in 0..MAX_ROUNDS {
            let status = goes_on(self, round)?;
            self.branch(status, |machine| machine.round(body), |_| Ok(None))?;
            undecided += usize::from(status.is_none());
            if self.leaves_loop() || status == Some(false) || undecided == 2 {
                return Ok(Some(true));
            }
        }
        self.lost = true;
        Ok(None)
    }

    fn round(&mut self, body: &CompoundList) -> Run<Status> {
        let status = self.list(body)?;
        if self.state.flow == Flow::Continue(1) {
            self.state.flow = Flow::Next;
        }
        Ok(status)
    }

    fn leaves_loop(&mut self) -> bool {
        let flow = self.state.flow;
        self.state.flow = match flow {
            Flow::Break(0 | 1) | Flow::Continue(0 | 1) => Flow::Next,
            Flow::Break(levels) => Flow::Break(levels - 1),
            Flow::Continue(levels) => Flow::Continue(levels - 1),
            other => other,
        };
        flow != Flow::Next
    }
}
