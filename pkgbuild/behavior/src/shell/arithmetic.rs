//! Enough arithmetic for counters and constant conditions.

use brush_parser::ast::{
    ArithmeticExpr as Expr, ArithmeticTarget as Target, BinaryOperator as Op,
    UnaryAssignmentOperator as Count, UnaryOperator,
};

use super::{Machine, Run};
use crate::text::unknown;

/// The parser and the evaluator recurse once for each operator.
const MAX_BYTES: usize = 80;

impl Machine<'_> {
    pub(super) fn arithmetic(&mut self, expression: &str) -> Run<Option<i64>> {
        let text = self.nested(|machine| machine.here_document(expression))?;
        let simple = text.len() <= MAX_BYTES && text.matches(['(', '[']).count() <= 4;
        let parsed = simple.then(|| brush_parser::arithmetic::parse(&text).ok()).flatten();
        let value = parsed.and_then(|parsed| self.evaluate(&parsed));
        if value.is_none() && (text.contains('=') || text.contains("++") || text.contains("--")) {
            let names = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
            for name in names.filter(|name| name.starts_with(|c: char| !c.is_ascii_digit())) {
                self.state.set(name, unknown());
            }
        }
        Ok(value)
    }

    fn number(&self, name: &str) -> Option<i64> {
        match self.state.value(name).as_str() {
            "" | "0" => Some(0),
            value => value.parse().ok().filter(|_| !value.starts_with('0')),
        }
    }

    fn evaluate(&mut self, expression: &Expr) -> Option<i64> {
        match expression {
            Expr::Literal(value) => Some(*value),
            Expr::Reference(Target::Variable(name)) => self.number(name),
            Expr::UnaryOp(UnaryOperator::LogicalNot, inner) => {
                Some(i64::from(self.evaluate(inner)? == 0))
            }
            Expr::BinaryOp(operator, left, right) => {
                let left = self.evaluate(left)?;
                apply(operator, left, self.evaluate(right)?)
            }
            Expr::Assignment(Target::Variable(name), value) => {
                let value = self.evaluate(value)?;
                self.state.set(name, value.to_string());
                Some(value)
            }
            Expr::UnaryAssignment(operator, Target::Variable(name)) => {
                let up = matches!(operator, Count::PrefixIncrement | Count::PostfixIncrement);
                let early = matches!(operator, Count::PrefixIncrement | Count::PrefixDecrement);
                let before = self.number(name)?;
                let after = before.checked_add(if up { 1 } else { -1 })?;
                self.state.set(name, after.to_string());
                Some(if early { after } else { before })
            }
            _ => None,
        }
    }
}

fn apply(operator: &Op, left: i64, right: i64) -> Option<i64> {
    match operator {
        Op::Add => left.checked_add(right),
        Op::Subtract => left.checked_sub(right),
        Op::Multiply => left.checked_mul(right),
        Op::Divide => left.checked_div(right),
        Op::Modulo => left.checked_rem(right),
        Op::LessThan => Some((left < right).into()),
        Op::LessThanOrEqualTo => Some((left <= right).into()),
        Op::GreaterThan => Some((left > right).into()),
        Op::GreaterThanOrEqualTo => Some((left >= right).into()),
        Op::Equals => Some((left == right).into()),
        Op::NotEquals => Some((left != right).into()),
        _ => None,
    }
}
