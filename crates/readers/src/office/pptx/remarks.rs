//! What stands beside a slide: its speaker's notes and its comments.

use std::collections::HashMap;

use document::{Aside, Fault, Style};

use crate::office::drawing::{self, Drawing, Placeholder};
use crate::office::package::{Links, Package};
use crate::office::xml::{self, Node};
use crate::reading::Reading;

/// The names of those who wrote comments, by id.
pub(super) struct Authors(HashMap<String, String>);

impl Authors {
    /// Old comments and modern ones each have a list of their own.
    pub(super) fn read(
        links: &Links,
        package: &mut Package,
        reading: &mut Reading,
    ) -> Result<Self, Fault> {
        let mut names = HashMap::new();
        for kind in ["commentAuthors", "authors"] {
            let xml = package.optional(links.by_type(kind), reading)?;
            let list = xml::parse(&xml).unwrap_or_default();
            names.extend(list.elements().map(|author| (author.label("id"), author.label("name"))));
        }
        Ok(Self(names))
    }
}

/// Adds the notes of the slide with these links, and the text boxes on their page.
pub(super) fn notes(
    links: &Links,
    package: &mut Package,
    reading: &mut Reading,
) -> Result<(), Fault> {
    let Some(part) = links.by_type("notesSlide") else { return Ok(()) };
    let (xml, links) = (package.optional(Some(part), reading)?, &package.links(part, reading)?);
    let page = xml::parse(&xml)?;
    let shapes = page.find("spTree").into_iter().flat_map(Node::elements);
    let around = reading.out.suspend();
    for shape in shapes.filter(|shape| shape.name != "pic") {
        if Placeholder::of(shape).is_none_or(|placeholder| placeholder.family == "body") {
            Drawing { links, package, reading }.read(shape)?;
        }
    }
    let notes = reading.out.resume(around);
    reading.out.aside(Aside::Notes, &notes);
    Ok(())
}

/// Adds the comments on the slide with these links, each followed by its replies.
pub(super) fn comments(
    links: &Links,
    authors: &Authors,
    package: &mut Package,
    reading: &mut Reading,
) -> Result<(), Fault> {
    for part in links.all_of_type("comments") {
        let xml = package.optional(Some(part), reading)?;
        for comment in xml::parse(&xml)?.below().filter(|node| matches!(node.name, "cm" | "reply"))
        {
            let around = reading.out.suspend();
            if let Some(body) = comment.child("txBody") {
                Drawing { links: &Links::default(), package, reading }.read(body)?;
            } else if let Some(text) = comment.child("text") {
                reading.out.exact(&text.text(), Style::PLAIN)?;
            }
            let text = reading.out.resume(around);
            let by = authors.0.get(&comment.label("authorId")).map(String::as_str);
            reading.out.spend(by.map_or(0, str::len))?;
            reading.out.aside(Aside::Comment { by, on: None }, &text);
        }
    }
    Ok(())
}

/// Counts the notes and comments of a hidden slide.
pub(super) fn hide(
    links: &Links,
    package: &mut Package,
    reading: &mut Reading,
) -> Result<(), Fault> {
    for part in links.all_of_type("notesSlide").chain(links.all_of_type("comments")) {
        let xml = package.optional(Some(part), reading)?;
        let root = xml::parse(&xml)?;
        drawing::hide(&root, reading);
        for text in root.below().filter(|node| node.name == "text") {
            reading.out.hide(&text.text());
        }
    }
    Ok(())
}
