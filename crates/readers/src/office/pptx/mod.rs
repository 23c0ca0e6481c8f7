//! Slides in their order, each with its speaker's notes.

#[cfg(test)]
mod tests;

use document::Fault;

use crate::office::drawing::{self, Drawing};
use crate::office::package::{Links, Package};
use crate::office::xml::{self, Node};
use crate::reading::Reading;
use document::Aside;

pub(super) fn read(
    root: &Node,
    links: &Links,
    package: &mut Package,
    reading: &mut Reading,
) -> Result<(), Fault> {
    let slides = root.child("sldIdLst").into_iter().flat_map(|it| it.all("sldId"));
    for (number, id) in (1..).zip(slides) {
        reading.out.next_page()?;
        let part = links.by_id(id.link()).ok_or(Fault::Damaged);
        let around = reading.out.suspend();
        let outcome = part.and_then(|it| slide(it, root.child("sldSz"), package, reading));
        let text = reading.out.resume(around);
        match outcome {
            Ok(has_text) => {
                reading.out.insert(&text);
                package.finish_page(Some(number), has_text, reading)?;
            }
            Err(Fault::Damaged) => reading.out.skip(Some(number), Fault::Damaged),
            Err(fault) => return Err(fault),
        }
    }
    Ok(())
}

/// Says whether the slide itself has text.
fn slide(
    part: &str,
    size: Option<&Node>,
    package: &mut Package,
    reading: &mut Reading,
) -> Result<bool, Fault> {
    let (xml, links) = (package.xml(part, reading)?, &package.links(part, reading)?);
    let notes = package.optional(links.by_type("notesSlide"), reading)?;
    let (slide, notes) = (xml::parse(&xml)?, xml::parse(&notes)?);
    if matches!(slide.get("show"), Some("0" | "false")) {
        [slide, notes].iter().for_each(|it| drawing::hide(it, reading));
        return Ok(false);
    }
    let mut shapes = Vec::from_iter(&slide.find("spTree").ok_or(Fault::Damaged)?.children);
    let written = reading.out.written();
    shapes.sort_by_key(|it| !drawing::is_title(it));
    for shape in shapes {
        match size.and_then(|size| is_outside(shape, size)) {
            Some(true) => drawing::hide(shape, reading),
            _ => Drawing { links, package, reading }.read(shape)?,
        }
    }
    let has_text = reading.out.written() > written;
    let around = reading.out.suspend();
    for shape in notes.below().filter(|it| drawing::role(it) == Some("body")) {
        Drawing { links: &Links::default(), package, reading }.read(shape)?;
    }
    let notes = reading.out.resume(around);
    reading.out.aside(Aside::Notes, &notes);
    Ok(has_text)
}

fn is_outside(shape: &Node, slide: &Node) -> Option<bool> {
    let frame = shape.find("xfrm").filter(|it| it.number("rot").unwrap_or(0) == 0)?;
    let is_outside = |start, length| {
        let start = frame.child("off")?.number(start)?;
        Some(start >= slide.number(length)? || start + frame.child("ext")?.number(length)? < 0)
    };
    Some(is_outside("x", "cx")? || is_outside("y", "cy")?)
}
