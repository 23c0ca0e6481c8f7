//! What may hold for a value beside the subschemas that must: `then`, or another branch of an `anyOf`.
//! A field that one of those declares passes too.

use std::collections::BTreeSet;

use crate::graph::{Edge, Graph, Key};
use crate::keywords::{has_any, words};

/// Through these, a schema may declare fields and types in ways that are not followed.
const LOOSENING: &str = "dependentSchemas dependentRequired dependencies patternProperties \
    contains unevaluatedItems unevaluatedProperties $dynamicRef $recursiveRef";

#[derive(Clone, Default)]
pub struct Beside {
    pub nodes: BTreeSet<usize>,
    /// One of them may be a condition, which declares fields and closes none.
    pub has_test: bool,
    /// Only what the schema forbids in so many words counts as forbidden.
    pub is_loose: bool,
}

impl Beside {
    /// For the same value, of which `known` are all the subschemas in any choice.
    pub fn with(&self, graph: &Graph, known: BTreeSet<usize>, overlaps: bool) -> Self {
        let has = |node: usize, word| graph.schema(node).get(word).is_some_and(|it| *it != false);
        let has_test =
            |nodes: &BTreeSet<usize>| nodes.iter().any(|&it| has_any(graph.schema(it), "if"));
        let nodes = match overlaps || has_test(&known) || !self.nodes.is_empty() {
            true => graph.in_place(&known | &self.nodes),
            false => BTreeSet::new(),
        };
        let is_loose =
            known.iter().chain(&nodes).any(|&it| words(LOOSENING).any(|word| has(it, word)))
                || nodes
                    .iter()
                    .any(|&it| has(it, "additionalProperties") || graph.nodes[it].leads_outside);
        Self {
            has_test: self.has_test || has_test(&nodes),
            is_loose: self.is_loose || is_loose,
            nodes,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty() && !self.is_loose
    }

    /// For a field's value, or with `None` for an item, for which `known` hold.
    pub fn inside(&self, graph: &Graph, name: Option<&str>, known: &[usize]) -> Self {
        let leads_there = |edge: &&Edge| match &edge.key {
            Key::Name(declared) => edge.keyword == "properties" && Some(&**declared) == name,
            _ => name.is_none() && edge.keyword.to_lowercase().ends_with("items"),
        };
        let edges =
            self.nodes.iter().flat_map(|&node| &graph.nodes[node].edges).filter(leads_there);
        Self {
            nodes: edges.map(|edge| edge.to).filter(|it| !known.contains(it)).collect(),
            ..*self
        }
    }
}
