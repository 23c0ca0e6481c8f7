//! The schema of one part of a long document, which may lack whatever another part has.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use crate::graph::Graph;
use crate::keywords::{DEFINITIONS, is_in};

/// Keywords that only the whole value can meet.
const OF_THE_WHOLE: &str = "minItems contains minContains maxContains uniqueItems minProperties \
    dependencies dependentRequired dependentSchemas if then else discriminator";
/// In subschemas that are written out. References that fan out further stay as they are.
const STEPS: usize = 10_000;

/// What a part's reply does about a field that the part lacks.
#[derive(Clone, Copy, PartialEq)]
pub enum Gap {
    Null,
    NullOrAbsent,
}

struct Loosener<'a> {
    graph: &'a Graph,
    gap: Gap,
    /// The subschemas that are being written, from the root on.
    open: BTreeSet<usize>,
    steps: usize,
}

/// The items of a list stay as they are, since none is cut in two.
pub fn of(graph: &Graph, gap: Gap) -> Value {
    Loosener { graph, gap, open: BTreeSet::new(), steps: 0 }.loosen(0)
}

impl Loosener<'_> {
    fn loosen(&mut self, node: usize) -> Value {
        let whole = self.graph.schema(node);
        self.steps += 1;
        let Some(keywords) = whole.as_object().filter(|_| self.steps < STEPS) else {
            return whole.clone();
        };
        if !self.open.insert(node) {
            return whole.clone();
        }
        let mut schema = Map::new();
        for (keyword, value) in keywords {
            match keyword.as_str() {
                "required" if self.gap == Gap::NullOrAbsent => {}
                _ if is_in(OF_THE_WHOLE, keyword) => {}
                "properties" => drop(schema.insert(keyword.clone(), self.fields(node, value))),
                "anyOf" | "oneOf" => drop(schema.insert("anyOf".into(), self.under(node, keyword))),
                "allOf" | "$ref" => {}
                _ => drop(schema.insert(keyword.clone(), value.clone())),
            }
        }
        self.add_joined(node, &mut schema);
        self.open.remove(&node);
        schema.into()
    }

    /// A definition may also describe a list's items, so it is loosened in a copy.
    fn add_joined(&mut self, node: usize, schema: &mut Map<String, Value>) {
        let edges = self.graph.nodes[node].edges.iter();
        let joined = edges.filter(|edge| is_in("allOf $ref", &edge.keyword));
        let mut joined = Vec::from_iter(joined.map(|edge| self.loosen(edge.to)));
        let only_describes = |word: &String| {
            is_in(DEFINITIONS, word) || is_in("$schema title description default", word)
        };
        match &mut joined[..] {
            [] => {}
            [Value::Object(only)] if schema.keys().all(only_describes) => {
                only.append(schema);
                *schema = std::mem::take(only);
            }
            _ => drop(schema.insert("allOf".into(), joined.into())),
        }
    }

    fn under(&mut self, node: usize, keyword: &str) -> Value {
        self.graph.nodes[node].under(keyword).map(|edge| self.loosen(edge.to)).collect()
    }

    fn fields(&mut self, node: usize, properties: &Value) -> Value {
        let graph = self.graph;
        let names = properties.as_object().into_iter().flat_map(Map::keys);
        let field = |(name, edge): (&String, &crate::graph::Edge)| {
            let loose = self.loosen(edge.to);
            let has_nothing = graph.passes(edge.to, &Value::Null) == Some(true)
                || loose["type"] == "array" && self.gap == Gap::Null;
            (name.clone(), if has_nothing { loose } else { or_null(loose) })
        };
        names.zip(graph.nodes[node].under("properties")).map(field).collect()
    }
}

fn or_null(mut schema: Value) -> Value {
    let description = schema.as_object_mut().and_then(|it| it.shift_remove("description"));
    let mut nullable = json!({"anyOf": [schema, {"type": "null"}]});
    if let Some(description) = description {
        nullable["description"] = description;
    }
    nullable
}
