//! A result's fields as the columns of a table.

use std::collections::BTreeSet;

use crate::graph::{Graph, Key};
use crate::keywords::{REFERENCES, has_any, is_in};

/// Beyond this, an object stays one column of JSON.
const DEEPEST: usize = 8;
const MOST: usize = 1000;

/// The path of each column. An object is opened only if the schema names every field that it can have.
pub fn of(graph: &Graph) -> Vec<Vec<String>> {
    let mut columns = Vec::new();
    add(graph, BTreeSet::from([0]), &mut Vec::new(), &mut columns);
    columns
}

pub fn of_items(graph: &Graph, path: &[String]) -> Option<Vec<Vec<String>>> {
    let under = |nodes: &BTreeSet<usize>, keyword: &'static str| {
        let all = graph.in_place(nodes.clone()).into_iter();
        all.flat_map(move |node| graph.nodes[node].under(keyword))
    };
    let list = path.iter().fold(BTreeSet::from([0]), |nodes, name| {
        let named = under(&nodes, "properties")
            .filter(|edge| matches!(&edge.key, Key::Name(known) if known == name));
        named.map(|edge| edge.to).collect()
    });
    let items = under(&list, "items").chain(under(&list, "prefixItems")).map(|edge| edge.to);
    let (items, mut columns) = (BTreeSet::from_iter(items), Vec::new());
    (!items.is_empty()).then(|| {
        add(graph, items, &mut Vec::new(), &mut columns);
        columns
    })
}

fn add(graph: &Graph, nodes: BTreeSet<usize>, path: &mut Vec<String>, all: &mut Vec<Vec<String>>) {
    let is_record = nodes.iter().all(|&node| is_record(graph, node, 0));
    let mut fields: Vec<(&String, BTreeSet<usize>)> = Vec::new();
    for edge in graph.in_place(nodes).into_iter().flat_map(|it| graph.nodes[it].under("properties"))
    {
        let Key::Name(name) = &edge.key else { continue };
        match fields.iter_mut().find(|(known, _)| *known == name) {
            Some((_, nodes)) => drop(nodes.insert(edge.to)),
            None => fields.push((name, BTreeSet::from([edge.to]))),
        }
    }
    let is_recursive = BTreeSet::from_iter(path.iter()).len() < path.len();
    if !is_record || is_recursive || fields.is_empty() || path.len() == DEEPEST || all.len() > MOST
    {
        return all.push(path.clone());
    }
    for (name, nodes) in fields {
        path.push(name.clone());
        add(graph, nodes, path, all);
        path.pop();
    }
}

/// Whether every value is null, or an object of declared fields.
fn is_record(graph: &Graph, node: usize, depth: usize) -> bool {
    let (schema, here) = (graph.schema(node), &graph.nodes[node]);
    let types =
        schema["type"].as_array().map_or(std::slice::from_ref(&schema["type"]), Vec::as_slice);
    let is_open = |keyword| schema.get(keyword).is_some_and(|it| *it != false);
    let declares = |name: &serde_json::Value| {
        name.as_str().is_some_and(|name| schema["properties"].get(name).is_some())
    };
    let parts = here.edges.iter().filter(|edge| {
        is_in(REFERENCES, &edge.keyword) || is_in("allOf anyOf oneOf", &edge.keyword)
    });
    let parts = Vec::from_iter(parts.map(|edge| edge.to));
    schema["type"] == "null"
        || types.iter().all(|name| name.is_null() || name == "object" || name == "null")
            && !["additionalProperties", "unevaluatedProperties"].into_iter().any(is_open)
            && !has_any(
                schema,
                "patternProperties if enum const dependentRequired dependentSchemas dependencies",
            )
            && schema["required"].as_array().into_iter().flatten().all(declares)
            && (schema.get("properties").is_some() || !parts.is_empty())
            && depth < DEEPEST
            && parts.into_iter().all(|part| is_record(graph, part, depth + 1))
}
