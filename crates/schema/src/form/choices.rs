//! A schema's references, `allOf`, `anyOf` and `oneOf`, multiplied out.

use serde_json::Value;

use crate::graph::{Graph, Key};

const MOST: usize = 1024;
const DEEPEST: usize = 64;

/// Subschemas that all hold for one value.
pub type Choice = Vec<usize>;

/// A value that passes all of `nodes` passes all of one choice. `None` if that is not understood.
pub fn of(graph: &Graph, nodes: &[usize], steps: &mut usize) -> Option<Vec<Choice>> {
    let mut all = nodes.iter();
    all.try_fold(vec![Vec::new()], |all, &node| both(&all, &of_one(graph, node, 0, steps)?))
}

fn of_one(graph: &Graph, node: usize, depth: usize, steps: &mut usize) -> Option<Vec<Choice>> {
    *steps = steps.checked_sub(1)?;
    let here = &graph.nodes[node];
    let is_dynamic = here.under("$dynamicRef").chain(here.under("$recursiveRef")).next().is_some();
    if here.leads_outside || is_dynamic || depth > DEEPEST {
        return None;
    } else if *graph.schema(node) == false {
        return Some(Vec::new());
    }
    let mut all = vec![vec![node]];
    for edge in here.under("$ref").chain(here.under("allOf")) {
        all = both(&all, &of_one(graph, edge.to, depth + 1, steps)?)?;
    }
    for keyword in ["anyOf", "oneOf"].into_iter().filter(|it| here.under(it).next().is_some()) {
        let branches = here.under(keyword).map(|edge| of_one(graph, edge.to, depth + 1, steps));
        all = both(&all, &branches.collect::<Option<Vec<_>>>()?.concat())?;
    }
    Some(all)
}

fn both(these: &[Choice], those: &[Choice]) -> Option<Vec<Choice>> {
    let pairs = these.iter().flat_map(|a| those.iter().map(move |b| [&a[..], b].concat()));
    (these.len() * those.len() <= MOST).then(|| pairs.collect())
}

/// Whether no object passes both, because a field that one requires tells them apart.
pub fn are_apart(graph: &Graph, a: &Choice, b: &Choice) -> bool {
    let required = a.iter().chain(b).filter_map(|&node| graph.schema(node)["required"].as_array());
    required.flatten().filter_map(Value::as_str).any(|name| {
        let tags = tags(graph, a, name).zip(tags(graph, b, name));
        tags.is_some_and(|(a, b)| a.iter().all(|tag| tag.is_string() && !b.contains(tag)))
    })
}

fn tags<'a>(graph: &'a Graph, choice: &Choice, name: &str) -> Option<&'a [Value]> {
    let mut fields = choice.iter().flat_map(|&node| graph.nodes[node].under("properties"));
    fields.find_map(|edge| match &edge.key {
        Key::Name(known) if known == name => listed(graph.schema(edge.to)),
        _ => None,
    })
}

pub fn listed(schema: &Value) -> Option<&[Value]> {
    schema.get("const").map(std::slice::from_ref).or(schema["enum"].as_array().map(Vec::as_slice))
}
