//! Parameter expansion.

use brush_parser::word::{
    Parameter, ParameterExpr as Expr, ParameterTestType, SpecialParameter, SubstringMatchKind,
};

use super::{Machine, Run};
use crate::text::{self, OPAQUE, UNKNOWN, unknown};

impl Machine<'_> {
    pub(super) fn parameter(&mut self, expression: &Expr) -> Run<Vec<String>> {
        Ok(self.expansion(expression)?.unwrap_or_else(|| vec![unknown()]))
    }

    fn expansion(&mut self, expression: &Expr) -> Run<Option<Vec<String>>> {
        Ok(match expression {
            Expr::Parameter { parameter, indirect: false } => Some(self.values(parameter)),
            Expr::Parameter { parameter: Parameter::Named(name), indirect: true } => {
                let target = self.state.variables.get(&self.state.value(name));
                target.and_then(|variable| variable.items.first()).map(|item| vec![item.clone()])
            }
            Expr::UseDefaultValues { parameter, indirect: false, test_type, default_value }
            | Expr::AssignDefaultValues { parameter, indirect: false, test_type, default_value } => {
                let values = match self.is_set(parameter, test_type) {
                    Some(true) => self.values(parameter),
                    Some(false) => vec![self.joined(default_value.as_deref().unwrap_or_default())?],
                    None => vec![unknown()],
                };
                if let (Expr::AssignDefaultValues { .. }, Parameter::Named(name)) =
                    (expression, parameter)
                {
                    self.store(name, values.clone());
                }
                Some(values)
            }
            Expr::UseAlternativeValue {
                parameter,
                indirect: false,
                test_type,
                alternative_value,
            } => match (self.is_set(parameter, test_type), alternative_value) {
                (Some(true), Some(word)) => Some(vec![self.joined(word)?]),
                (set, _) => set.map(|_| vec![String::new()]),
            },
            Expr::IndicateErrorIfNullOrUnset { parameter, indirect: false, test_type, .. } => {
                self.lost |= self.is_set(parameter, test_type) != Some(true);
                Some(self.values(parameter))
            }
            Expr::RemoveSmallestSuffixPattern { parameter, indirect: false, pattern } => {
                self.strip(parameter, pattern.as_deref(), false, false)?
            }
            Expr::RemoveLargestSuffixPattern { parameter, indirect: false, pattern } => {
                self.strip(parameter, pattern.as_deref(), false, true)?
            }
            Expr::RemoveSmallestPrefixPattern { parameter, indirect: false, pattern } => {
                self.strip(parameter, pattern.as_deref(), true, false)?
            }
            Expr::RemoveLargestPrefixPattern { parameter, indirect: false, pattern } => {
                self.strip(parameter, pattern.as_deref(), true, true)?
            }
            Expr::ReplaceSubstring {
                parameter,
                indirect: false,
                pattern,
                replacement,
                match_kind,
            } => {
                let count = match match_kind {
                    SubstringMatchKind::FirstOccurrence => 1,
                    SubstringMatchKind::Anywhere => usize::MAX,
                    _ => return Ok(None),
                };
                let from = self.pattern(pattern)?;
                let from =
                    from.filter(|from| !from.is_empty() && !from.contains(['*', '?', '[', '(']));
                let to = self.joined(replacement.as_deref().unwrap_or_default())?;
                self.spend(self.values(parameter).concat().len().saturating_mul(to.len()))?;
                self.edit(parameter, |value| Some(value.replacen(from.as_ref()?, &to, count)))
            }
            Expr::Substring {
                parameter: parameter @ Parameter::Named(_),
                indirect: false,
                offset,
                length,
            } => self.edit(parameter, |value| {
                let rest = value.chars().skip(
                    offset.value.trim().parse().ok().or(offset.value.is_empty().then_some(0))?,
                );
                let length = length.as_ref().map_or(Ok(usize::MAX), |n| n.value.trim().parse());
                Some(rest.take(length.ok()?).collect())
            }),
            Expr::LowercasePattern { parameter, indirect: false, pattern: None } => {
                self.edit(parameter, |value| Some(value.to_lowercase()))
            }
            Expr::UppercasePattern { parameter, indirect: false, pattern: None } => {
                self.edit(parameter, |value| Some(value.to_uppercase()))
            }
            _ => None,
        })
    }

    /// `None` for a parameter that is not set.
    fn lookup(&self, parameter: &Parameter) -> Option<Vec<String>> {
        // An unknown item may be any number of items, which moves those after it.
        let nth = |items: &[String], index: usize| {
            let shifted = items.iter().take(index).any(|item| item.contains(UNKNOWN));
            if shifted { Some(vec![unknown()]) } else { items.get(index).map(|i| vec![i.clone()]) }
        };
        let all = |items: Vec<String>, concatenate: bool| match concatenate {
            true => Some(vec![items.join(" ")]),
            false => Some(items),
        };
        match parameter {
            Parameter::Named(name) => nth(&self.state.items(name), 0),
            Parameter::Positional(n @ 1..) => nth(&self.state.arguments, *n as usize - 1),
            Parameter::NamedWithIndex { name, index } => match index.parse() {
                Ok(index) => nth(&self.state.items(name), index),
                Err(_) => Some(vec![unknown()]),
            },
            Parameter::NamedWithAllIndices { name, concatenate } => {
                all(self.state.items(name), *concatenate)
            }
            Parameter::Special(SpecialParameter::AllPositionalParameters { concatenate }) => {
                all(self.state.arguments.clone(), *concatenate)
            }
            Parameter::Special(SpecialParameter::PositionalParameterCount)
                if !self.state.arguments.iter().any(|item| item.contains(UNKNOWN)) =>
            {
                Some(vec![self.state.arguments.len().to_string()])
            }
            Parameter::Special(SpecialParameter::LastExitStatus)
                if self.last_status == Some(true) =>
            {
                Some(vec!["0".into()])
            }
            Parameter::Special(SpecialParameter::ProcessId) => Some(vec![OPAQUE.into()]),
            _ => Some(vec![unknown()]),
        }
    }

    fn values(&self, parameter: &Parameter) -> Vec<String> {
        self.lookup(parameter).unwrap_or_else(|| vec![String::new()])
    }

    fn is_set(&self, parameter: &Parameter, test: &ParameterTestType) -> Option<bool> {
        let Some(values) = self.lookup(parameter) else { return Some(false) };
        match test {
            ParameterTestType::Unset if values.concat().is_empty() => Some(!values.is_empty()),
            _ => super::conditions::has_text(&values.concat()),
        }
    }

    fn edit(
        &mut self,
        parameter: &Parameter,
        change: impl Fn(&str) -> Option<String>,
    ) -> Option<Vec<String>> {
        let values = self.values(parameter);
        values.iter().for_each(|value| self.escape(value));
        values.iter().map(|value| change(value).filter(|_| text::is_literal(value))).collect()
    }

    fn strip(
        &mut self,
        parameter: &Parameter,
        pattern: Option<&str>,
        prefix: bool,
        largest: bool,
    ) -> Run<Option<Vec<String>>> {
        let Some(pattern) = self.pattern(pattern.unwrap_or_default())? else { return Ok(None) };
        let size = self.values(parameter).concat().len();
        self.spend(size.saturating_mul(size).saturating_mul(pattern.len()))?;
        Ok(self.edit(parameter, |value| {
            let mut cuts: Vec<usize> = value.char_indices().map(|(at, _)| at).collect();
            cuts.push(value.len());
            if prefix == largest {
                cuts.reverse();
            }
            for (head, tail) in cuts.into_iter().map(|cut| value.split_at(cut)) {
                let (removed, kept) = if prefix { (head, tail) } else { (tail, head) };
                if text::matches(&pattern, removed)? {
                    return Some(kept.into());
                }
            }
            Some(value.into())
        }))
    }
}
