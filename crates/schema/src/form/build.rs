//! From a schema to its form. A keyword that is passed over can only refuse more.

use std::collections::BTreeSet;

use referencing::Draft;
use serde_json::Value;

use super::beside::Beside;
use super::choices::{self, Choice};
use super::release::canonical;
use super::strings::{Patterns, Strings};
use super::{Field, Form, Kind, Mark, Shape, letters, number};
use crate::Refused;
use crate::graph::{Graph, Key};
use crate::keywords::{DEFINITIONS, has_any, is_in, type_of, words};

pub const MARK: &str = "x-sandcastle";
pub const DERIVED: &str = "derived";
const STEPS: usize = 50_000;
const DEEPEST: usize = 64;
const FOLLOWED: &str =
    "$ref allOf anyOf oneOf properties additionalProperties items prefixItems additionalItems";

struct Builder<'a> {
    graph: &'a Graph,
    /// What is being built, from the root on.
    open: Vec<Vec<usize>>,
    steps: usize,
    patterns: Patterns,
    /// The nodes from which a mark can be reached.
    leading_to_marks: BTreeSet<usize>,
}

impl Form {
    /// A value takes the first shape that it has. No open one may come before a handle.
    pub(super) fn of(mut shapes: Vec<Shape>) -> Self {
        shapes.sort_by_key(|shape| match &shape.kind {
            Kind::Text(_, Some(Mark::Handle)) => 1,
            Kind::Text(_, Some(Mark::Quote)) => 2,
            _ => 3 * u8::from(shape.is_open()),
        });
        Self(shapes)
    }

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
        let (open, patterns) = Default::default();
        let mut builder = Builder { graph, open, steps: STEPS, patterns, leading_to_marks: marked };
        let mut form = builder.form(vec![0], &Beside::default())?;
        letters::limit(&mut form);
        Ok(form)
    }
}

impl<'a> Builder<'a> {
    fn form(&mut self, nodes: Vec<usize>, beside: &Beside) -> Result<Form, Refused> {
        let is_new = !nodes.is_empty() && !self.open.contains(&nodes) && self.open.len() < DEEPEST;
        let Some(all) = is_new.then(|| choices::of(self.graph, &nodes, &mut self.steps)).flatten()
        else {
            nodes.iter().try_for_each(|&node| self.expect_no_mark(node))?;
            return Ok(Form(vec![Shape::new(Vec::new(), Kind::Unknown)]));
        };
        let overlapping = self.overlapping(&all);
        let known = BTreeSet::from_iter(all.iter().flatten().copied());
        let mut beside = beside.with(self.graph, known.clone(), !overlapping.is_empty());
        // A branch that takes any object, or any array, leaves all of that value unchecked.
        beside.is_loose |= overlapping.iter().any(|(choice, describing)| {
            !self.schemas(choice).iter().any(|it| has_any(it, describing))
        });
        // There a value could take a shape that lacks the mark.
        let is_unclear = beside.is_loose && !overlapping.is_empty();
        for edge in known.iter().flat_map(|&node| &self.graph.nodes[node].edges) {
            let is_followed = is_in(FOLLOWED, &edge.keyword) && !(is_unclear && edge.descends());
            if !is_followed && !is_in(DEFINITIONS, &edge.keyword) {
                self.expect_no_mark(edge.to)?;
            }
        }

        self.open.push(nodes);
        let mut shapes = Vec::new();
        for choice in all {
            let kinds = self.kinds(&choice, &beside)?;
            let is_derived = choice.iter().any(|&node| self.graph.schema(node)[MARK] == DERIVED);
            let shape = |kind| Shape { is_derived, ..Shape::new(choice.clone(), kind) };
            shapes.extend(kinds.into_iter().map(shape));
        }
        self.open.pop();
        Ok(Form::of(shapes))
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

    /// The branches of an `anyOf` of which one object or array may pass two, each with the keyword
    /// that would describe it.
    fn overlapping<'c>(&self, all: &'c [Choice]) -> Vec<(&'c Choice, &'static str)> {
        let having = |name| {
            let lists_none = |it: &&Value| {
                choices::listed(it).is_some_and(|all| all.iter().all(|it| type_of(it) != name))
            };
            let has = |it: &&Choice| {
                self.types(it, false).contains(&name) && !self.schemas(it).iter().any(lists_none)
            };
            Vec::from_iter(all.iter().filter(has))
        };
        if !all.iter().flatten().any(|&node| has_any(self.graph.schema(node), "anyOf")) {
            return Vec::new();
        }
        let (objects, arrays) = (having("object"), having("array"));
        let mut pairs =
            objects.iter().enumerate().flat_map(|(n, a)| objects[..n].iter().map(move |b| (a, b)));
        let are_apart = pairs.all(|(a, b)| choices::are_apart(self.graph, a, b));
        let objects = objects.iter().filter(|_| !are_apart).map(|&it| (it, "properties"));
        objects.chain(arrays.iter().filter(|_| arrays.len() > 1).map(|&it| (it, "items"))).collect()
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
                Some(word) if word == DERIVED => continue,
                Some(word) if word == "handle" => Mark::Handle,
                Some(word) if word == "quote" => Mark::Quote,
                Some(_) => {
                    return Err(self.misplaced(node, "is \"handle\", \"quote\" or \"derived\""));
                }
            };
            if types.iter().any(|name| !["string", "null"].contains(name)) {
                return Err(self.misplaced(node, "belongs beside \"type\": \"string\""));
            } else if found.replace(mark).is_some_and(|other| other != mark) {
                return Err(self.misplaced(node, "makes one string both a handle and a quote"));
            }
        }
        Ok(found)
    }

    fn kinds(&mut self, choice: &Choice, beside: &Beside) -> Result<Vec<Kind>, Refused> {
        let (schemas, types) = (self.schemas(choice), self.types(choice, !beside.is_empty()));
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
                "string" => Kind::Text(Strings::of(&schemas, &mut self.patterns), mark),
                "object" => self.object(choice, beside)?,
                "array" => self.array(choice, beside)?,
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

    fn object(&mut self, choice: &Choice, beside: &Beside) -> Result<Kind, Refused> {
        let schemas = self.schemas(choice);
        let own = Vec::from_iter(schemas.iter().flat_map(|it| names(it)));
        let more = beside.nodes.iter().flat_map(|&node| names(self.graph.schema(node)));
        let (mut fields, mut seen) = (Vec::new(), BTreeSet::new());
        for name in
            own.iter().copied().chain(Vec::from_iter(more)).filter(|name| seen.insert(*name))
        {
            let nodes = self.for_field(choice, Some(name))?;
            let form = match nodes.is_empty() && !own.contains(&name) {
                true => self.declared_beside(name, beside)?,
                false => {
                    self.form(nodes.clone(), &beside.inside(self.graph, Some(name), &nodes))?
                }
            };
            let is_required = schemas.iter().any(|it| required(it).any(|it| it == name));
            if is_required || !form.0.is_empty() {
                fields.push(Field { name: name.into(), form, is_required });
            }
        }
        let others = self.for_field(choice, None)?;
        let is_closed = others.is_empty()
            && !beside.is_loose
            && schemas.iter().any(|it| has_any(it, "properties"));
        let within = Beside { nodes: BTreeSet::new(), ..*beside };
        let rest = (!is_closed).then(|| self.form(others, &within)).transpose()?;
        Ok(Kind::Object { fields, rest: rest.filter(|form| !form.0.is_empty()) })
    }

    /// Such a field's value passes one of the subschemas that declare it.
    fn declared_beside(&mut self, name: &str, beside: &Beside) -> Result<Form, Refused> {
        let is_only_required = |&node: &usize| {
            let schema = self.graph.schema(node);
            required(schema).any(|it| it == name) && schema["properties"].get(name).is_none()
        };
        let mut inner = beside.inside(self.graph, Some(name), &[]);
        if beside.is_loose || beside.nodes.iter().any(is_only_required) {
            return self.form(Vec::new(), beside);
        }
        inner.is_loose = beside.has_test;
        let forms = inner.nodes.iter().map(|&node| Ok(self.form(vec![node], &inner)?.0));
        Ok(Form::of(forms.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect()))
    }

    fn array(&mut self, choice: &Choice, beside: &Beside) -> Result<Kind, Refused> {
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
        let sizes =
            |word| schemas.iter().filter_map(move |it| it[word].as_u64()).map(|it| it as usize);
        let mut item = |at| self.form(for_item(at), &beside.inside(graph, None, &for_item(at)));
        let (prefix, rest) = ((0..length).map(&mut item).collect::<Result<_, _>>()?, item(length)?);
        Ok(Kind::Array {
            least: sizes("minItems").max().unwrap_or(0),
            most: sizes("maxItems").chain(rest.0.is_empty().then_some(length)).min(),
            is_set: schemas.iter().any(|it| it["uniqueItems"] == true),
            prefix,
            rest,
        })
    }
}

fn required(schema: &Value) -> impl Iterator<Item = &str> {
    schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str)
}

fn names(schema: &Value) -> impl Iterator<Item = &str> {
    let declared = schema["properties"].as_object().into_iter().flatten();
    declared.map(|(name, _)| &**name).chain(required(schema))
}
