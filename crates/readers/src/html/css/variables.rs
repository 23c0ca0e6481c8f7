//! Custom properties, and `var()`.

use std::rc::Rc;

use super::Effort;
use super::rules::Block;
use super::value::Value;

/// Of variables and functions in one another. A cycle ends here.
const MAX_NESTING: usize = 32;
/// Of values and scopes, for one declaration. Variables that double each other end here.
const MAX_VISITS: usize = 10_000;

/// The variables that one element sets. They are looked up only when a value needs them.
pub(super) struct Scope {
    /// From the weakest to the strongest.
    pub(super) blocks: Vec<Rc<Block>>,
    pub(super) outer: Option<Rc<Scope>>,
}

pub(super) fn has_variable(value: &Value) -> bool {
    value.any(&|part| matches!(part.function(), Some(("var" | "env", _))))
}

/// The values with each `var()` replaced, unless one has neither a value nor a fallback.
pub(super) fn substitute(
    values: &[Value],
    scope: Option<&Scope>,
    effort: &Effort,
) -> Option<Vec<Value>> {
    let mut search = Search { visits: 0 };
    let result = search.substitute(values, scope, 0);
    effort.spend(search.visits * 4);
    result
}

struct Search {
    visits: usize,
}

impl Search {
    fn visit(&mut self, count: usize) -> Option<()> {
        self.visits += count;
        (self.visits <= MAX_VISITS).then_some(())
    }

    fn substitute(
        &mut self,
        values: &[Value],
        scope: Option<&Scope>,
        depth: usize,
    ) -> Option<Vec<Value>> {
        self.visit(values.len()).filter(|()| depth < MAX_NESTING)?;
        let mut result = Vec::new();
        for value in values {
            match value.function() {
                Some(("var" | "env", [Value::Word(name), rest @ ..])) => {
                    let found = self.look_up(name, scope, depth + 1);
                    let fallback = || self.substitute(rest.get(1..)?, scope, depth + 1);
                    result.extend(found.or_else(fallback)?);
                }
                Some((name, inside)) => {
                    let inside = self.substitute(inside, scope, depth + 1)?;
                    result.push(Value::Function(name.into(), inside.into()));
                }
                None => result.push(value.clone()),
            }
        }
        Some(result)
    }

    fn look_up(&mut self, name: &str, scope: Option<&Scope>, depth: usize) -> Option<Vec<Value>> {
        for scope in std::iter::successors(scope, |scope| scope.outer.as_deref()) {
            self.visit(scope.blocks.len())?;
            let candidates = scope.blocks.iter().filter_map(|block| block.variables.get(name));
            match candidates
                .max_by_key(|variable| variable.is_important)
                .map(|found| &*found.values)
            {
                Some([only]) if only.is("initial") => return None,
                Some([only]) if only.is("inherit") || only.is("unset") => {}
                Some(values) => return self.substitute(values, Some(scope), depth),
                None => {}
            }
        }
        None
    }
}
