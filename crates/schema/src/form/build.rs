//! From a schema to its form. A keyword that is passed over can only refuse more.

use std::collections::BTreeSet;

use referencing::Draft;
use serde_json::Value;

use super::choices::{self, Choice};
use super::release::canonical;
use super::strings::Strings;
use super::{Field, Form, Kind, Mark, Shape, number};
use crate::Refused;
use crate::graph::{Graph, Key};
use crate::keywords::{DEFINITIONS, has_any, is_in, words};

pub const MARK: &str = "x-sandcastle";
const STEPS: usize = 50_000;
const DEEPEST: usize = 64;
const FOLLOWED: &str =
    "$ref allOf anyOf oneOf properties additionalProperties items prefixItems additionalItems";
/// Through these, a schema may declare more fields and types than the form sees.
const LOOSENING: &str = "if dependentSchemas dependentRequired dependencies patternProperties \
    contains unevaluatedItems unevaluatedProperties";

struct Builder<'a> {
    graph: &'a Graph,
    /// What is being built, from the root on.
    open: Vec<Vec<usize>>,
    steps: usize,
    /// The nodes from which a mark can be reached.
    leading_to_marks: BTreeSet<usize>,
}

impl Form {
    pub fn new(graph: &Graph) -> Result<Self, Refused> {
        let all = || 0..graph.nodes.len();
        let mut marked = BTreeSet::from_iter(all().filter(|&it| has_any(graph.schema(it), MARK)));
        let leads_to = |marked: &BTreeSet<usize>, node: usize| {
            let mut edges = graph.nodes[node].edges.iter();
            edges.any(|edge| marked.contains(&edge.to) && !is_in(DEFINITIONS, &edge.keyword))
        };
        while let Some(node) = all().rfind(|&it| !marked.contains(&it) && leads_to(&marked, it)) {
            marked.insert(node);
        }
        Builder { graph, open: Vec::new(), steps: STEPS, leading_to_marks: marked }
            .form(vec![0], false)
    }
}

impl<'a> Builder<'a> {
    /// With `is_loose`, only what the schema forbids in so many words counts as forbidden.
    fn form(&mut self, nodes: Vec<usize>, is_loose: bool) -> Result<Form, Refused> {
        let is_new = !nodes.is_empty() && !self.open.contains(&nodes) && self.open.len() < DEEPEST;
        let Some(all) = is_new.then(|| choices::of(self.graph, &nodes, &mut self.steps)).flatten()
        else {
            nodes.iter().try_for_each(|&node| self.expect_no_mark(node))?;
            return Ok(Form(vec![Shape { nodes: Vec::new(), kind: Kind::Unknown }]));
        };
        let mut is_loose = is_loose;
        for &node in all.iter().flatten() {
            let loosens = |word| self.graph.schema(node).get(word).is_some_and(|it| *it != false);
            is_loose |= words(LOOSENING).any(loosens) || has_any(self.graph.schema(node), "if");
            let edges = self.graph.nodes[node].edges.iter();
            edges
                .filter(|it| !is_in(FOLLOWED, &it.keyword) && !is_in(DEFINITIONS, &it.keyword))
                .try_for_each(|edge| self.expect_no_mark(edge.to))?;
        }
        is_loose |= self.overlap(&all);

        self.open.push(nodes);
        let mut shapes = Vec::new();
        for choice in all {
            let kinds = self.kinds(&choice, is_loose)?;
            shapes.extend(kinds.into_iter().map(|kind| Shape { nodes: choice.clone(), kind }));
        }
        self.open.pop();
        // A value takes the first shape that it has. No open one may come before a handle.
        shapes.sort_by_key(|shape| match &shape.kind {
            Kind::Text(_, Some(Mark::Handle)) => 1,
            Kind::Text(_, Some(Mark::Quote)) => 2,
            kind => 3 * u8::from(kind.is_open()),
        });
        Ok(Form(shapes))
    }

    fn expect_no_mark(&self, node: usize) -> Result<(), Refused> {
        match self.leading_to_marks.contains(&node) {
            false => Ok(()),
            true => Err(self.misplaced(node, "would be passed over at or below this place; it works in `properties`, `items`, `anyOf`, `oneOf` and `allOf`, in a schema that does not hold itself")),
        }
    }

    fn misplaced(&self, node: usize, why: &str) -> Refused {
        Refused(format!("#{}: `{MARK}` {why}", untrusted::line(&self.graph.nodes[node].pointer)))
    }

    /// An object that passes two branches of an `anyOf` may have the fields of both.
    fn overlap(&self, all: &[Choice]) -> bool {
        let having = |name| all.iter().filter(move |it| self.types(it, false).contains(&name));
        let objects = Vec::from_iter(having("object"));
        let mut pairs =
            objects.iter().enumerate().flat_map(|(n, a)| objects[..n].iter().map(move |b| (a, b)));
        all.iter().flatten().any(|&node| has_any(self.graph.schema(node), "anyOf"))
            && (having("array").count() > 1
                || pairs.any(|(a, b)| !choices::are_apart(self.graph, a, b)))
    }

    /// Older drafts skip what stands beside `$ref`.
    fn schemas(&self, choice: &Choice) -> Vec<&'a Value> {
        let graph = self.graph;
        let counts = |&&node: &&usize| {
            graph.nodes[node].draft > Draft::Draft7 || !has_any(graph.schema(node), "$ref")
        };
        choice.iter().filter(counts).map(|&node| graph.schema(node)).collect()
    }

    fn types(&self, choice: &Choice, is_loose: bool) -> Vec<&'static str> {
        let schemas = self.schemas(choice);
        let named = Vec::from_iter(schemas.iter().filter_map(|schema| schema.get("type")));
        let implied = choice.iter().flat_map(|&node| &self.graph.nodes[node].implied_types);
        let implied = Vec::from_iter(implied.filter(|_| named.is_empty() && !is_loose));
        let allows = |name: &str| {
            let fits = |it: &Value| it == name || name == "integer" && it == "number";
            named.iter().all(|it| fits(it) || it.as_array().is_some_and(|it| it.iter().any(fits)))
                && (implied.is_empty() || implied.contains(&&name))
        };
        let all = words("null boolean number integer string object array");
        all.filter(|&name| allows(name) && !(name == "integer" && allows("number"))).collect()
    }

    fn mark(&self, choice: &Choice, types: &[&str]) -> Result<Option<Mark>, Refused> {
        let mut found = None;
        for &node in choice {
            let mark = match self.graph.schema(node).get(MARK) {
                None => continue,
                Some(word) if word == "handle" => Mark::Handle,
                Some(word) if word == "quote" => Mark::Quote,
                Some(_) => return Err(self.misplaced(node, "is \"handle\" or \"quote\"")),
            };
            if types.iter().any(|name| !["string", "null"].contains(name)) {
                return Err(self.misplaced(node, "belongs beside \"type\": \"string\""));
            } else if found.replace(mark).is_some_and(|other| other != mark) {
                return Err(self.misplaced(node, "makes one string both a handle and a quote"));
            }
        }
        Ok(found)
    }

    fn kinds(&mut self, choice: &Choice, is_loose: bool) -> Result<Vec<Kind>, Refused> {
        let (schemas, types) = (self.schemas(choice), self.types(choice, is_loose));
        let mark = self.mark(choice, &types)?;
        let listed = schemas.iter().filter_map(|it| choices::listed(it)).min_by_key(|it| it.len());
        if let Some(values) = listed.filter(|_| mark.is_none()) {
            let edges = choice.iter().flat_map(|&node| &self.graph.nodes[node].edges);
            edges.filter(|it| it.descends()).try_for_each(|it| self.expect_no_mark(it.to))?;
            return Ok(vec![Kind::Listed(values.iter().map(canonical).collect())]);
        }
        let kind = |name| {
            Ok(match name {
                "null" => Kind::Listed(vec![Value::Null]),
                "boolean" => Kind::Listed(vec![false.into(), true.into()]),
                "string" => Kind::Text(Strings::of(&schemas), mark),
                "object" => self.object(choice, is_loose)?,
                "array" => self.array(choice, is_loose)?,
                _ => {
                    let is_whole = name == "integer";
                    Kind::Number { is_whole, grid: number::Grid::of(&schemas, is_whole) }
                }
            })
        };
        types.into_iter().map(kind).collect()
    }

    /// The subschemas for a field's value. `None` stands for any name that is not declared.
    fn for_field(&self, choice: &Choice, name: Option<&str>) -> Result<Vec<usize>, Refused> {
        let mut nodes = Vec::new();
        for node in choice.iter().map(|&node| &self.graph.nodes[node]) {
            let is_named = |key: &Key| matches!(key, Key::Name(known) if Some(&**known) == name);
            let declared = node.under("properties").find(|edge| is_named(&edge.key));
            match (declared, node.under("additionalProperties").next()) {
                (None, Some(edge)) if node.under("patternProperties").next().is_some() => {
                    self.expect_no_mark(edge.to)?;
                }
                (declared, other) => nodes.extend(declared.or(other).map(|edge| edge.to)),
            }
        }
        Ok(nodes)
    }

    fn object(&mut self, choice: &Choice, is_loose: bool) -> Result<Kind, Refused> {
        let schemas = self.schemas(choice);
        let declared = schemas.iter().filter_map(|it| it["properties"].as_object()).flatten();
        let required = schemas.iter().filter_map(|it| it["required"].as_array()).flatten();
        let required = Vec::from_iter(required.filter_map(Value::as_str));
        let (mut fields, mut seen) = (Vec::new(), BTreeSet::new());
        let names = declared.map(|(name, _)| &**name).chain(required.iter().copied());
        for name in names.filter(|name| seen.insert(*name)) {
            let form = self.form(self.for_field(choice, Some(name))?, is_loose)?;
            fields.push(Field { name: name.into(), form, is_required: required.contains(&name) });
        }
        let others = self.for_field(choice, None)?;
        let is_closed =
            others.is_empty() && !is_loose && schemas.iter().any(|it| has_any(it, "properties"));
        let rest = (!is_closed).then(|| self.form(others, is_loose)).transpose()?;
        Ok(Kind::Object { fields, rest: rest.filter(|form| !form.0.is_empty()) })
    }

    fn array(&mut self, choice: &Choice, is_loose: bool) -> Result<Kind, Refused> {
        let (graph, schemas) = (self.graph, self.schemas(choice));
        let listed = |node: usize| {
            graph.nodes[node].under("prefixItems").chain(graph.nodes[node].under("items"))
        };
        let for_item = |index: usize| {
            let of_node = |&node: &usize| {
                let after_list =
                    listed(node).next().and(graph.nodes[node].under("additionalItems").next());
                (listed(node).find(|edge| matches!(edge.key, Key::Index(at) if at == index)))
                    .or(listed(node).find(|edge| matches!(edge.key, Key::Only)))
                    .or(after_list)
            };
            Vec::from_iter(choice.iter().filter_map(of_node).map(|edge| edge.to))
        };
        let places = |&node: &usize| listed(node).filter(|it| !matches!(it.key, Key::Only)).count();
        let length = choice.iter().map(places).max().unwrap_or(0);
        let prefix = (0..length).map(|index| self.form(for_item(index), is_loose));
        let prefix = prefix.collect::<Result<_, _>>()?;
        let rest = self.form(for_item(length), is_loose)?;
        let sizes =
            |word| schemas.iter().filter_map(move |it| it[word].as_u64()).map(|it| it as usize);
        Ok(Kind::Array {
            least: sizes("minItems").max().unwrap_or(0),
            most: sizes("maxItems").chain(rest.0.is_empty().then_some(length)).min(),
            is_set: schemas.iter().any(|it| it["uniqueItems"] == true),
            prefix,
            rest,
        })
    }
}
