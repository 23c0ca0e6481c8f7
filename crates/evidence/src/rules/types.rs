//! Terms that make sense for a schema. Each error continues "the rule …".

use schema::Type;

use super::{Comparison, Operand, Operator, Path, Step, Term};

pub(super) struct Typed {
    pub(super) term: Term,
    /// Never a list.
    kind: Type,
    /// The items for each of which it has a value. Empty if it has just one.
    items: Path,
    /// For messages.
    words: String,
}

impl Typed {
    fn can_be(&self, kind: &Type) -> bool {
        self.kind == *kind || self.kind == Type::Any
    }

    fn describe(&self) -> String {
        let kind = match self.kind {
            Type::Number => "a number",
            Type::Date => "a date",
            Type::Text => "text",
            Type::Bool => "true or false",
            Type::Record(_) | Type::List(_) => "an object",
            Type::Any => "a value",
        };
        format!("`{}`, which is {kind}", self.words)
    }

    fn expect_number(&self) -> Result<(), String> {
        if self.can_be(&Type::Number) {
            return Ok(());
        }
        Err(format!("computes with {}{}", self.describe(), self.advice()))
    }

    fn advice(&self) -> &'static str {
        match (&self.term, &self.kind) {
            (Term::Field { .. }, Type::Text) => "; give that field the type number or date",
            _ => "",
        }
    }
}

pub(super) fn constant(constant: Operand, words: &str) -> Typed {
    let kind = match constant {
        Operand::Number(_) => Type::Number,
        Operand::Date(_) => Type::Date,
        Operand::Bool(_) => Type::Bool,
        Operand::Null => Type::Any,
        _ => Type::Text,
    };
    Typed { term: Term::Constant(constant), kind, items: Path::new(), words: words.into() }
}

pub(super) fn field(result: &Type, names: &[&str]) -> Result<Typed, String> {
    let (mut path, mut items) = (Path::new(), Path::new());
    let mut enter_lists = |mut kind: Type, path: &mut Path| {
        while let Type::List(item) = kind {
            path.push(Step::Item);
            (kind, items) = (*item, path.clone());
        }
        kind
    };
    let mut kind = enter_lists(result.clone(), &mut path);
    for (depth, &name) in names.iter().enumerate() {
        let parent = if depth == 0 {
            "the result".into()
        } else {
            format!("`{}`", names[..depth].join("."))
        };
        let inner = match &kind {
            Type::Any => Type::Any,
            Type::Record(fields) => {
                let found = fields.iter().find(|(known, _)| known == name);
                found.map(|(_, inner)| inner.clone()).ok_or_else(|| {
                    let known = Vec::from_iter(fields.iter().map(|(known, _)| spelt(known)));
                    format!("names `{name}`, but {parent} has only {}", known.join(", "))
                })?
            }
            _ => return Err(format!("names `{name}`, but {parent} has no fields")),
        };
        path.push(Step::Field(name.into()));
        kind = enter_lists(inner, &mut path);
    }
    Ok(Typed {
        term: Term::Field { path, is_text: kind == Type::Text },
        kind,
        items,
        words: names.join("."),
    })
}

/// A field's name as a rule writes it.
fn spelt(name: &str) -> String {
    let is_word = name.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
    if is_word && !name.starts_with(char::is_numeric) { name.into() } else { format!("`{name}`") }
}

pub(super) fn arithmetic(left: Typed, operator: Operator, right: Typed) -> Result<Typed, String> {
    let kind = match (&left.kind, operator, &right.kind) {
        (Type::Date, Operator::Minus, Type::Date) => Type::Number,
        (Type::Date, Operator::Plus | Operator::Minus, Type::Number)
        | (Type::Number, Operator::Plus, Type::Date) => Type::Date,
        (Type::Any, Operator::Plus | Operator::Minus, Type::Date | Type::Number | Type::Any)
        | (Type::Date | Type::Number, Operator::Plus | Operator::Minus, Type::Any) => Type::Any,
        _ => left.expect_number().and(right.expect_number()).map(|()| Type::Number)?,
    };
    let (items, words) =
        (shared_items(&left, &right)?, format!("{} … {}", left.words, right.words));
    let term = Term::Arithmetic(left.term.into(), operator, right.term.into());
    Ok(Typed { term, kind, items, words })
}

pub(super) fn call(function: &str, inner: Typed) -> Result<Typed, String> {
    let words = format!("{function}({})", inner.words);
    let over = match &*function.to_lowercase() {
        "abs" => {
            inner.expect_number()?;
            return Ok(Typed { term: Term::Abs(inner.term.into()), words, ..inner });
        }
        "sum" => inner.expect_number().map(|()| Term::Sum as fn(_, _) -> _)?,
        "count" => Term::Count,
        _ => return Err(format!("calls `{function}`, but there are only sum, count and abs")),
    };
    let Some((_, list)) = inner.items.split_last() else {
        return Err(format!("has `{words}`, but `{}` is in no list", inner.words));
    };
    let outer = list.iter().rposition(|step| *step == Step::Item).map_or(0, |at| at + 1);
    let items = list[..outer].to_vec();
    Ok(Typed { term: over(inner.term.into(), inner.items), kind: Type::Number, items, words })
}

/// Gives the items that the rule is about.
pub(super) fn compare(left: &Typed, comparison: Comparison, right: &Typed) -> Result<Path, String> {
    let is_order = !matches!(comparison, Comparison::Equal | Comparison::Unequal);
    let kinds = [Type::Number, Type::Date, Type::Text, Type::Bool];
    let comparable = if is_order { &kinds[..2] } else { &kinds };
    let asks_for_null = matches!(right.term, Term::Constant(Operand::Null));
    if asks_for_null && is_order {
        return Err("compares with null, which takes = or !=".into());
    } else if !asks_for_null
        && !comparable.iter().any(|kind| left.can_be(kind) && right.can_be(kind))
    {
        let advice = if left.advice().is_empty() { right.advice() } else { left.advice() };
        return Err(format!("compares {}, with {}{advice}", left.describe(), right.describe()));
    }
    shared_items(left, right)
}

fn shared_items(left: &Typed, right: &Typed) -> Result<Path, String> {
    if left.items.starts_with(&right.items) {
        Ok(left.items.clone())
    } else if right.items.starts_with(&left.items) {
        Ok(right.items.clone())
    } else {
        Err(format!(
            "pairs `{}` with `{}` of another list; use sum or count",
            left.words, right.words
        ))
    }
}
