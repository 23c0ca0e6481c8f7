//! An XFA form, whose pages only ask for another viewer: its labels, each with what was filled in.

use std::collections::{HashMap, HashSet};
use std::ptr;

use document::{Builder, Fault, Style};
use hayro::hayro_syntax::Pdf;
use hayro::hayro_syntax::object::{Dict, Object, Stream};

use super::file;
use crate::office::xml::{self, Node};

/// The parts of a template that are visited, repeats included, and the data that they look through.
const MAX_STEPS: usize = 20_000_000;

/// The form's XML, if a viewer is to show that in place of the pages.
pub(super) fn source(pdf: &Pdf) -> Result<Option<String>, Fault> {
    let catalog = file::catalog(pdf);
    if catalog.get("NeedsRendering") != Some(true) {
        return Ok(None);
    }
    let streams = match catalog.get::<Dict>("AcroForm").and_then(|form| form.get("XFA")) {
        Some(Object::Stream(stream)) => vec![stream],
        Some(Object::Array(packets)) => packets.filter_iter::<Stream>().collect(),
        _ => return Ok(None),
    };
    let (mut bytes, mut room) = (Vec::new(), file::MAX_UNPACKED);
    for stream in streams {
        let packet = file::unpack(&stream, &mut room);
        bytes.extend(packet.ok_or(if room == 0 { Fault::TooLarge } else { Fault::Damaged })?);
    }
    Ok(Some(encoding_rs::UTF_8.decode(&bytes).0.into_owned()))
}

pub(super) fn write(source: &str, out: &mut Builder) -> Result<(), Fault> {
    // Some files list their packets without the element around them.
    let wrapped = format!("<packets>{source}</packets>");
    let mended = with_ampersands_escaped(&wrapped);
    let packets = xml::parse(&wrapped).or_else(|_| xml::parse(&mended))?;
    let root = packets.child("xdp").unwrap_or(&packets);
    let template = root.child("template").ok_or(Fault::Damaged)?;
    let data = root.child("datasets").and_then(|sets| sets.child("data"));
    let switched = switched(template);
    let mut form = Form { out, data, switched, bound: HashSet::new(), steps: 0 };
    form.parts(template, Scope { data, saved: root.child("form"), is_shown: true })?;
    form.unbound(template)
}

/// The names that stand before `.presence` in the template's scripts.
fn switched(template: &Node) -> HashSet<String> {
    let mut names = HashSet::new();
    for script in template.below().filter(|node| node.name == "script").map(Node::text) {
        for before in script.rsplit(".presence").skip(1) {
            let mut words =
                before.rsplit(|letter: char| !letter.is_alphanumeric() && letter != '_');
            names.extend(words.find(|word| word.contains(char::is_alphabetic)).map(String::from));
        }
    }
    names
}

/// Some programs save a form's data with bare ampersands.
fn with_ampersands_escaped(xml: &str) -> String {
    let mut parts = xml.split('&');
    let mut escaped = String::from(parts.next().unwrap_or_default());
    for part in parts {
        let is_reference =
            ["#", "amp;", "lt;", "gt;", "quot;", "apos;"].iter().any(|name| part.starts_with(name));
        escaped.extend([if is_reference { "&" } else { "&amp;" }, part]);
    }
    escaped
}

/// The words of rich text, which is XHTML.
pub(super) fn plain_text(rich: &str) -> Option<String> {
    Some(words(&xml::parse(rich).ok()?)).filter(|text| !text.is_empty())
}

fn words(node: &Node) -> String {
    let mut text = String::new();
    for part in node.below() {
        match part.name {
            "" => text += &part.raw,
            "p" | "br" | "li" | "div" => text.push('\n'),
            _ => {}
        }
    }
    text.trim().into()
}

fn elements<'n>(node: &'n Node<'n>) -> impl Iterator<Item = &'n Node<'n>> {
    node.children.iter().filter(|child| !child.name.is_empty())
}

/// The text that the template gives a part or a caption.
fn own_value(part: &Node) -> String {
    let value = part.child("value").filter(|value| value.child("image").is_none());
    value.map(words).unwrap_or_default()
}

fn label(field: &Node) -> String {
    let caption = field.child("caption").map(own_value).filter(|text| !text.is_empty());
    caption.unwrap_or_else(|| field.label("name"))
}

/// What a part of the template stands for.
#[derive(Clone, Copy)]
struct Scope<'n> {
    data: Option<&'n Node<'n>>,
    /// Its state when the form was saved, which has the values that are bound to no data.
    saved: Option<&'n Node<'n>>,
    is_shown: bool,
}

impl<'n> Scope<'n> {
    /// The saved state of each instance of a part.
    fn states(self, part: &'n Node<'n>) -> impl Iterator<Item = &'n Node<'n>> {
        let alike = self.saved.into_iter().flat_map(|saved| saved.all(part.name));
        alike.filter(|state| state.get("name") == part.get("name"))
    }
}

struct Form<'f, 'n> {
    out: &'f mut Builder,
    data: Option<&'n Node<'n>>,
    /// The names of the parts that scripts show and hide. None is run, so these count as shown.
    switched: HashSet<String>,
    /// The data that parts have taken.
    bound: HashSet<*const Node<'n>>,
    steps: usize,
}

impl<'n> Form<'_, 'n> {
    /// Writes what is in a part of the template.
    fn parts(&mut self, parent: &'n Node<'n>, outer: Scope<'n>) -> Result<(), Fault> {
        for part in elements(parent) {
            self.steps += 1 + outer.saved.map_or(0, |saved| saved.children.len());
            if self.steps > MAX_STEPS {
                return Err(Fault::TooLarge);
            }
            let saved = outer.states(part).next();
            let is_shown = outer.is_shown
                && (self.is_present(part)
                    || saved.is_some_and(|saved| saved.get("presence") == Some("visible")));
            match part.name {
                "subform" => self.subform(part, Scope { is_shown, ..outer })?,
                "subformSet" | "area" | "pageSet" | "pageArea" => {
                    self.parts(part, Scope { saved, is_shown, ..outer })?
                }
                "draw" => self.line(&own_value(part), is_shown)?,
                "field" | "exclGroup" => {
                    let datum = self.free_data(part, outer.data).into_iter().next();
                    self.bound.extend(datum.map(ptr::from_ref));
                    let holder =
                        saved.filter(|saved| saved.child("value").is_some()).unwrap_or(part);
                    let value = datum.map_or_else(|| own_value(holder), words);
                    if part.name == "field" {
                        self.field(part, &value, is_shown)?;
                    }
                    for button in part.all("field") {
                        self.field(button, &value, is_shown)?;
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn is_present(&self, part: &Node) -> bool {
        // A script may reach a subform by a variable, and a whole section is too much to lose.
        let is_switched = part.name == "subform" && !self.switched.is_empty()
            || part.get("name").is_some_and(|name| self.switched.contains(name));
        is_switched || !matches!(part.get("presence"), Some("hidden" | "invisible" | "inactive"))
    }

    /// A subform that may repeat is written once for each of its data.
    fn subform(&mut self, part: &'n Node<'n>, outer: Scope<'n>) -> Result<(), Fault> {
        let most = part.child("occur").and_then(|occur| occur.number("max")).unwrap_or(1);
        let mut groups = match outer.data.zip(self.data) {
            // The outermost subform takes the record, whatever its name.
            Some((data, root)) if ptr::eq(data, root) => elements(root).collect(),
            _ => self.free_data(part, outer.data),
        };
        groups.truncate(usize::try_from(most).unwrap_or(usize::MAX));
        let mut states = outer.states(part);
        if groups.is_empty() {
            return self.parts(part, Scope { saved: states.next(), ..outer });
        }
        for group in groups {
            self.bound.insert(group);
            self.parts(part, Scope { data: Some(group), saved: states.next(), ..outer })?;
            self.out.end_paragraph();
        }
        Ok(())
    }

    /// The data that a part may take: those of its name that are left, or those that it refers to.
    fn free_data(&mut self, part: &Node, scope: Option<&'n Node<'n>>) -> Vec<&'n Node<'n>> {
        let (bind, name) = (part.child("bind"), part.get("name").unwrap_or_default());
        let record = self.data.and_then(|data| elements(data).next());
        let mut found: Vec<&Node> = scope.into_iter().collect();
        let (path, is_shared) = match bind.and_then(|bind| bind.get("match")) {
            Some("none") => return Vec::new(),
            Some("global") => {
                let mut all = record.into_iter().flat_map(Node::below).inspect(|_| self.steps += 1);
                return all
                    .find(|datum| datum.name == name && !name.is_empty())
                    .into_iter()
                    .collect();
            }
            Some("dataRef") => {
                let path = bind.and_then(|bind| bind.get("ref")).unwrap_or_default();
                (path, !path.ends_with("[*]"))
            }
            _ => (name, false),
        };
        for step in path.split('.') {
            let (name, index) = step.trim_end_matches(']').split_once('[').unwrap_or((step, ""));
            self.steps += found.iter().map(|group| group.children.len()).sum::<usize>();
            found = match name {
                "$" => found,
                "$record" => record.into_iter().collect(),
                "$data" | "!data" => self.data.into_iter().collect(),
                _ => {
                    let named =
                        found.into_iter().flat_map(elements).filter(|datum| datum.name == name);
                    named.skip(index.parse().unwrap_or(0)).collect()
                }
            };
        }
        found.retain(|&datum| is_shared || !self.bound.contains(&ptr::from_ref(datum)));
        found
    }

    fn field(&mut self, field: &Node, value: &str, is_shown: bool) -> Result<(), Fault> {
        let has_widget = |name| field.child("ui").is_some_and(|ui| ui.child(name).is_some());
        let lists: Vec<Vec<String>> =
            field.all("items").map(|list| elements(list).map(words).collect()).collect();
        self.steps += lists.iter().map(Vec::len).sum::<usize>();
        if ["button", "imageEdit", "passwordEdit", "signature"].into_iter().any(has_widget) {
            return Ok(());
        } else if has_widget("checkButton") {
            let on = lists.first().and_then(|states| states.first()).map_or("1", String::as_str);
            if is_shown {
                self.out.tick_box(value == on)?;
            }
            return self.line(&label(field), is_shown);
        }
        // Of two lists, one has the codes that are saved, and the other the names that are shown.
        let saved = field.all("items").position(|list| list.get("save") == Some("1"));
        let name = saved.filter(|_| lists.len() == 2).and_then(|saved| {
            lists[1 - saved].get(lists[saved].iter().position(|code| code == value)?)
        });
        let value = name.map_or(value, String::as_str);
        if value.is_empty() && field.child("caption").is_none() {
            return Ok(());
        }
        self.line(&format!("{}: {value}", label(field).trim_end_matches(':')), is_shown)
    }

    /// Data that no part took are hidden, unless a field has their name: then it may show them by
    /// a rule of binding that is not known here.
    fn unbound(&mut self, template: &'n Node<'n>) -> Result<(), Fault> {
        let fields = template.below().filter(|part| matches!(part.name, "field" | "exclGroup"));
        let named = |field: &'n Node<'n>| {
            let path = field.child("bind").and_then(|bind| bind.get("ref")).or(field.get("name"))?;
            Some((path.rsplit('.').next()?.split('[').next()?, field))
        };
        let fields: HashMap<&str, &Node> = fields.filter_map(named).collect();
        let mut open: Vec<&Node> = self.data.into_iter().collect();
        while let Some(datum) = open.pop() {
            let is_rich = datum.child("body").is_some();
            if elements(datum).next().is_some() && !is_rich {
                open.extend(datum.children.iter().rev().filter(|child| !child.name.is_empty()));
            } else if !self.bound.contains(&ptr::from_ref(datum)) {
                let value = words(datum);
                match fields.get(datum.name) {
                    Some(field) if !value.is_empty() => {
                        self.field(field, &value, self.is_present(field))?;
                    }
                    _ if fields.is_empty() => {
                        self.line(&format!("{}: {value}", datum.name), true)?
                    }
                    _ => self.out.hide(&value),
                }
            }
        }
        Ok(())
    }

    fn line(&mut self, text: &str, is_shown: bool) -> Result<(), Fault> {
        self.steps += text.len() / 16;
        if is_shown {
            self.out.words(text, Style::PLAIN)?;
            self.out.end_line();
        } else {
            self.out.hide(text);
        }
        Ok(())
    }
}
