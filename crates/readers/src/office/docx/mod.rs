//! A Word document with its changes accepted: headers, body, footers, notes and comments.

mod drawing;
mod fields;
mod formats;
mod formula;
mod numbering;
mod paint;
mod paragraph;
mod run;
mod sections;
mod styles;
mod table;
#[cfg(test)]
mod tests;
mod vml;

use std::collections::HashMap;
use std::mem;

use document::Fault;

use self::numbering::Numbering;
use self::styles::{Style, Styles};
use crate::office::flow::{self, Block, Inline, Pictures};
use crate::office::package::{Links, Package};
use crate::office::theme::Theme;
use crate::office::word::{Fields, MAX_NOTE_DEPTH, Story, TWIPS_IN_POINT};
use crate::office::xml::{self, Node, is_true};
use crate::reading::Reading;

/// Each has a part of its own, whose type is this with an `s`.
const NOTE_KINDS: [&str; 3] = ["footnote", "endnote", "comment"];

pub(super) fn read(
    root: &Node,
    links: &Links,
    package: &mut Package,
    reading: &mut Reading,
) -> Result<(), Fault> {
    let mut note_parts = Vec::new();
    for kind in NOTE_KINDS {
        if let Some(part) = links.by_type(&format!("{kind}s")) {
            let xml = package.optional(Some(part), reading)?;
            note_parts.push((kind, xml, package.links(part, reading)?));
        }
    }
    let note_roots: Vec<Node> =
        note_parts.iter().map(|(_, xml, _)| xml::parse(xml)).collect::<Result<_, _>>()?;
    let mut notes = HashMap::new();
    for ((kind, _, links), root) in note_parts.iter().zip(&note_roots) {
        notes.extend(root.all(kind).map(|node| ((*kind, node.label("id")), Note { node, links })));
    }

    let mut part = |kind| package.optional(links.by_type(kind), reading);
    let (styles, numbering, settings) = (part("styles")?, part("numbering")?, part("settings")?);
    let (styles, numbering) = (xml::parse(&styles)?, xml::parse(&numbering)?);
    let settings = xml::parse(&settings)?;
    if let Some(map) = settings.child("clrSchemeMapping") {
        package.theme = package.theme.mapped(map);
    }
    let theme = package.theme.clone();
    let styles = Styles::new(&styles, &theme);
    let mut word = Word {
        numbering: Numbering::new(&numbering),
        styles: &styles,
        theme: &theme,
        package,
        reading,
        pictures: Pictures::default(),
        notes,
        note_depth: 0,
        fields: Fields::default(),
    };
    let flow = word.document(root, &settings, links)?;
    for note in mem::take(&mut word.notes).values() {
        word.hide(note.node);
    }
    flow.read(package, reading)
}

/// Turns the parts of a document into blocks.
struct Word<'a, 'p> {
    styles: &'a Styles<'a>,
    theme: &'a Theme,
    numbering: Numbering<'a>,
    package: &'a mut Package<'p>,
    reading: &'a mut Reading,
    pictures: Pictures,
    /// By kind and id, those that no text has referred to yet.
    notes: HashMap<(&'static str, String), Note<'a>>,
    note_depth: usize,
    fields: Fields,
}

struct Note<'a> {
    node: &'a Node<'a>,
    links: &'a Links,
}

/// What the elements around a block give it.
#[derive(Clone, Copy)]
struct Context<'c> {
    /// Those of the part at hand.
    links: &'c Links,
    /// What the style of a table or of a shape says about its text.
    around: Option<&'c Style<'c>>,
}

impl<'c> Context<'c> {
    fn new(links: &'c Links) -> Self {
        Self { links, around: None }
    }
}

impl Word<'_, '_> {
    /// The blocks inside an element whose fields are its own.
    fn story(&mut self, parent: &Node, context: Context) -> Result<Vec<Block>, Fault> {
        let fields = mem::take(&mut self.fields);
        let blocks = self.blocks(parent, context);
        self.fields = fields;
        blocks
    }

    fn blocks(&mut self, parent: &Node, context: Context) -> Result<Vec<Block>, Fault> {
        let mut story = Story::default();
        for node in self.unwrapped(parent) {
            self.block(node, context, &mut story)?;
        }
        Ok(story.take())
    }

    fn block(&mut self, node: &Node, context: Context, story: &mut Story) -> Result<(), Fault> {
        match node.name {
            "p" => self.paragraph(node, context, story)?,
            "tbl" => story.push(self.table(node, context)?),
            "altChunk" => self.embed(node, context),
            _ => self.stray(node, context, story)?,
        }
        Ok(())
    }

    /// The elements in a parent, without content controls and the like around them.
    fn unwrapped<'n>(&mut self, parent: &'n Node<'n>) -> Vec<&'n Node<'n>> {
        let mut found = Vec::new();
        for node in parent.elements() {
            match node.name {
                "del" | "moveFrom" => self.hide(node),
                "sdt" | "sdtContent" | "customXml" | "ins" | "moveTo" | "smartTag" | "sect"
                | "sub-section" => found.extend(self.unwrapped(node)),
                "AlternateContent" => {
                    found.extend(choice(node).map(|form| self.unwrapped(form)).unwrap_or_default());
                }
                name if name.ends_with("Pr") && name != "sectPr" => {}
                _ => found.push(node),
            }
        }
        found
    }

    /// The note that a reference such as `footnoteReference` names.
    fn note(&mut self, reference: &Node) -> Result<Option<Inline>, Fault> {
        let is_named = |kind: &&str| reference.name.strip_suffix("Reference") == Some(kind);
        let kind =
            NOTE_KINDS.into_iter().find(is_named).filter(|_| self.note_depth < MAX_NOTE_DEPTH);
        let Some(note) = kind.and_then(|kind| self.notes.remove(&(kind, reference.label("id"))))
        else {
            return Ok(None);
        };
        self.note_depth += 1;
        let blocks = self.story(note.node, Context::new(note.links))?;
        self.note_depth -= 1;
        Ok(Some(match note.node.name {
            "comment" => Inline::Comment { by: note.node.label("author"), blocks },
            _ => Inline::Note(blocks),
        }))
    }

    fn embed(&mut self, node: &Node, context: Context) {
        self.package.embedded.extend(context.links.by_id(node.link()).map(String::from));
    }

    /// Counts all text in an element as hidden.
    fn hide(&mut self, node: &Node) {
        match node.name {
            "t" | "delText" => self.reading.out.hide(&node.text()),
            "AlternateContent" => choice(node).into_iter().for_each(|form| self.hide(form)),
            _ => node.elements().for_each(|child| self.hide(child)),
        }
    }
}

/// Of an `AlternateContent`, the form that Word shows: the first whose namespaces it knows.
fn choice<'n>(alternatives: &'n Node<'n>) -> Option<&'n Node<'n>> {
    let is_drawn_here = |form: &&Node| {
        let mut prefixes = form.get("Requires").unwrap_or_default().split_whitespace();
        prefixes.all(|prefix| {
            matches!(prefix, "wps" | "wpg" | "wpc" | "w14" | "wp14" | "a14" | "w15" | "w16se" | "v")
        })
    };
    let known = alternatives.all("Choice").find(is_drawn_here);
    known.or(alternatives.child("Fallback")).or(alternatives.child("Choice"))
}

/// A switch without a value is on.
fn is_on(switch: &Node) -> bool {
    switch.get("val").is_none_or(|value| is_true(Some(value)))
}

/// An attribute in twentieths of a point, or with a unit, in points.
fn twips(node: &Node, name: &str) -> Option<f32> {
    flow::length(node.get(name)?, 1.0 / TWIPS_IN_POINT)
}
