//! Refuses the fields and types that a schema passes only because it does not mention them.
//!
//! This runs after the standard validator and can only refuse more. Writing `additionalProperties`
//! into the schema instead would break `allOf`, and turn failures under `not`, `if` and `oneOf`
//! into passes.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value};

use crate::graph::{Graph, Key, Node};
use crate::keywords::{TYPING, has_any, type_of};
use crate::misfit::{Breach, UNDECLARED};

/// A subschema that holds for a value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rule {
    node: usize,
    /// Under `if` and `contains` a subschema picks values out. It declares fields but closes nothing.
    is_test: bool,
}

pub fn check(graph: &Graph, value: &Value) -> Result<(), Breach> {
    let schemas = (0..graph.nodes.len()).map(|node| graph.schema(node)).collect();
    Walk { graph, schemas }.value(value, [Rule { node: 0, is_test: false }].into())
}

struct Walk<'a> {
    graph: &'a Graph,
    schemas: Vec<&'a Value>,
}

impl Walk<'_> {
    fn value(&self, value: &Value, starts: BTreeSet<Rule>) -> Result<(), Breach> {
        let (mut rules, mut is_described) = (BTreeMap::new(), false);
        for rule in starts {
            is_described |= self.gather(rule, value, &mut rules)?;
        }
        if !is_described {
            return Ok(());
        }
        let rules: Vec<_> = rules.into_keys().collect();
        self.check_type(value, &rules)?;
        match value {
            Value::Object(fields) => self.fields(fields, &rules),
            Value::Array(items) => self.items(items, &rules),
            _ => Ok(()),
        }
    }

    /// Adds `rule` and what holds through it for the same value. Says whether they describe the
    /// value, which a choice does not if a branch takes it as it comes, like `{"type": "object"}`.
    fn gather(
        &self,
        rule: Rule,
        value: &Value,
        rules: &mut BTreeMap<Rule, bool>,
    ) -> Result<bool, Breach> {
        if let Some(&describes) = rules.get(&rule) {
            return Ok(describes);
        }
        let (node, schema) = (self.node(&rule), self.schemas[rule.node]);
        let mut describes = match value {
            _ if !has_any(schema, TYPING) => !node.implied_types.is_empty(),
            Value::Object(_) | Value::Array(_) => node.implied_types.contains(&type_of(value)),
            _ => false,
        };
        let condition = node.under("if").next().map(|it| self.passes(it.to, value)).transpose()?;
        let mut choice = None;
        for edge in &node.edges {
            let holds = match (edge.keyword.as_str(), &edge.key) {
                ("$ref" | "$dynamicRef" | "$recursiveRef" | "allOf", _) => true,
                ("anyOf" | "oneOf", _) => self.passes(edge.to, value)?,
                ("if" | "then", _) => condition == Some(true),
                ("else", _) => condition == Some(false),
                ("dependentSchemas" | "dependencies", Key::Name(name)) => value.get(name).is_some(),
                _ => false,
            };
            if holds {
                let is_test = rule.is_test || edge.keyword == "if";
                let inner = self.gather(Rule { node: edge.to, is_test }, value, rules)?;
                match edge.keyword.as_str() {
                    "anyOf" => *choice.get_or_insert(true) &= inner,
                    _ => describes |= inner,
                }
            }
        }
        let describes = !rule.is_test && (describes || choice == Some(true));
        rules.insert(rule, describes);
        Ok(describes)
    }

    /// Where nothing names a type, `properties` means an object, `items` an array, and so on.
    fn check_type(&self, value: &Value, rules: &[Rule]) -> Result<(), Breach> {
        let binding = || rules.iter().filter(|rule| !rule.is_test);
        let allows = |rule: &Rule| {
            has_any(self.schemas[rule.node], TYPING)
                || self.node(rule).implied_types.contains(&type_of(value))
        };
        match binding().find_map(|rule| self.node(rule).implied_types.first()) {
            Some(name) if !binding().any(allows) => {
                Err(Breach::new(format!("has the wrong type: its keywords imply `{name}`")))
            }
            _ => Ok(()),
        }
    }

    fn fields(&self, fields: &Map<String, Value>, rules: &[Rule]) -> Result<(), Breach> {
        let is_closed = rules.iter().any(|rule| {
            !rule.is_test && has_any(self.schemas[rule.node], "properties patternProperties")
        });
        for (name, value) in fields {
            let is_named = |key: &Key| match key {
                Key::Name(declared) => declared == name,
                Key::Pattern(pattern) => pattern.is_valid(&name.as_str().into()),
                Key::Only | Key::Index(_) => false,
            };
            let inner = self.field(rules, is_named);
            let is_declared = !inner.is_empty()
                || rules.iter().any(|rule| {
                    self.node(rule).leads_outside || demands(self.schemas[rule.node], name)
                });
            if is_closed && !is_declared {
                return Err(Breach::new(UNDECLARED));
            }
            self.value(value, inner).map_err(|breach| breach.inside(name))?;
        }
        Ok(())
    }

    fn items(&self, items: &[Value], rules: &[Rule]) -> Result<(), Breach> {
        for (index, item) in items.iter().enumerate() {
            let mut inner = BTreeSet::new();
            for rule in rules {
                let node = self.node(rule);
                let listed = || node.under("prefixItems").chain(node.under("items"));
                let edge = listed()
                    .find(|edge| matches!(edge.key, Key::Index(at) if at == index))
                    .or_else(|| listed().find(|edge| matches!(edge.key, Key::Only)))
                    .or_else(|| {
                        node.under("items").next().and(node.under("additionalItems").next())
                    });
                inner.extend(edge.map(|edge| Rule { node: edge.to, ..*rule }));
                for edge in node.under("contains") {
                    if self.passes(edge.to, item)? {
                        inner.insert(Rule { node: edge.to, is_test: true });
                    }
                }
            }
            let inner = self.or_unevaluated(inner, rules, "unevaluatedItems");
            self.value(item, inner).map_err(|breach| breach.inside(index))?;
        }
        Ok(())
    }

    /// The rules for the value of the field that `is_named` picks.
    fn field(&self, rules: &[Rule], is_named: impl Fn(&Key) -> bool) -> BTreeSet<Rule> {
        let mut inner = BTreeSet::new();
        for rule in rules {
            let node = self.node(rule);
            let declared = node.under("properties").chain(node.under("patternProperties"));
            let mut edges: Vec<_> = declared.filter(|edge| is_named(&edge.key)).collect();
            if edges.is_empty() {
                edges.extend(node.under("additionalProperties"));
            }
            inner.extend(edges.into_iter().map(|edge| Rule { node: edge.to, ..*rule }));
        }
        self.or_unevaluated(inner, rules, "unevaluatedProperties")
    }

    fn or_unevaluated(
        &self,
        inner: BTreeSet<Rule>,
        rules: &[Rule],
        keyword: &str,
    ) -> BTreeSet<Rule> {
        if !inner.is_empty() {
            return inner;
        }
        let rest = rules.iter().flat_map(|rule| {
            self.node(rule).under(keyword).map(|edge| Rule { node: edge.to, ..*rule })
        });
        rest.filter(|rule| *self.schemas[rule.node] != false).collect()
    }

    fn node(&self, rule: &Rule) -> &Node {
        &self.graph.nodes[rule.node]
    }

    fn passes(&self, node: usize, value: &Value) -> Result<bool, Breach> {
        let unknown = || Breach::new("has a branch that cannot be checked on its own");
        self.graph.passes(node, value).ok_or_else(unknown)
    }
}

/// Whether `schema` asks for the field by name, which declares it as well.
fn demands(schema: &Value, name: &str) -> bool {
    let lists = |names: &Value| names.as_array().is_some_and(|all| all.iter().any(|it| it == name));
    let dependent =
        ["dependentRequired", "dependencies"].map(|keyword| schema[keyword].as_object());
    lists(&schema["required"]) || dependent.into_iter().flatten().flat_map(Map::values).any(lists)
}
