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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::{Merged, Schema};

    /// As pydantic writes it: the seller and each line's party share a definition.
    fn invoice() -> Schema {
        let party = json!({"type": "object", "required": ["name", "city"],
            "properties": {"name": {"type": "string"}, "city": {"type": "string"}}});
        let fields = json!({
            "seller": {"$ref": "#/$defs/Party", "description": "Who sells"},
            "total": {"type": "number"},
            "note": {"type": "string"},
            "lines": {"type": "array", "minItems": 2, "items": {"$ref": "#/$defs/Party"}},
            "tags": {"type": "array", "uniqueItems": true, "items": {"type": "integer"}},
        });
        let required = ["seller", "total", "lines", "tags"];
        Schema::compile(
            &json!({"$defs": {"Party": party}, "properties": fields, "required": required}),
        )
        .unwrap()
    }

    #[test]
    fn a_part_may_lack_any_field_but_no_field_of_an_item() {
        let part = invoice().partial(Gap::NullOrAbsent).unwrap();
        for (value, fits) in [
            (json!({}), true),
            (json!({"seller": {"name": "A", "city": null}, "total": null, "lines": []}), true),
            (json!({"seller": null, "lines": null}), true),
            (json!({"lines": [{"name": "A"}]}), false),
            (json!({"total": "many"}), false),
            (json!({"other": 1}), false),
        ] {
            assert_eq!(part.is_valid(&value), fits, "{value}");
        }
    }

    #[test]
    fn an_object_that_no_part_has_found_is_null() {
        let party = json!({"type": "object", "required": ["name"], "properties": {"name": {"type": "string"}}});
        let fields = json!({"guarantor": {"anyOf": [party, {"type": "null"}]}, "witness": party});
        let schema =
            Schema::compile(&json!({"properties": fields, "required": ["guarantor"]})).unwrap();
        let part = json!({"guarantor": {"name": null}, "witness": {"name": null}});
        assert_eq!(schema.merge(&[part.clone(), part], &|_| 0).value, json!({"guarantor": null}));
    }

    #[test]
    fn what_fields_gives_is_asked_of_a_part_unchanged() {
        let whole =
            crate::from_fields("a, b:number:derived, c:quote, lines[].d:date, e:text[]").unwrap();
        assert_eq!(of(&Graph::new(&whole).unwrap(), Gap::Null), whole);
    }

    #[test]
    fn parts_fill_each_others_gaps_and_only_a_real_difference_is_a_conflict() {
        let (schema, line) = (invoice(), json!({"name": "B", "city": "C"}));
        let parts = [
            json!({"seller": {"name": "Acme  Ltd", "city": ""}, "total": 1, "note": null, "lines": [line], "tags": [1]}),
            json!({"seller": {"name": "ACME Ltd", "city": "Ulm"}, "total": 2.5, "lines": null}),
            json!({"total": "2.50".parse::<serde_json::Number>().unwrap(), "lines": [line], "tags": [2, 1]}),
        ];
        let Merged { value, conflicts } = schema.merge(&parts, &|_| 0);
        let seller = json!({"name": "Acme  Ltd", "city": "Ulm"});
        assert_eq!(
            value,
            json!({"seller": seller, "total": 2.5, "lines": [line, line], "tags": [1, 2]})
        );
        assert_eq!(conflicts, [("/total".into(), vec![json!(2.5), json!(1)])]);
        assert!(
            schema.is_valid(&value) && !schema.is_valid(&schema.merge(&parts[1..], &|_| 0).value)
        );
    }
}
