//! Slides in their order, each with its speaker's notes.

use ipc::document::Fault;

use super::drawing::{self, Drawing};
use super::package::{Links, Package};
use super::xml::{self, Node};
use crate::document::flow::Flow;
use crate::document::reading::Reading;

pub(super) fn read(
    root: &Node,
    links: &Links,
    package: &mut Package,
    reading: &mut Reading,
) -> Result<(), Fault> {
    let flow = &mut Flow::new(reading);
    let slides = root.child("sldIdLst").into_iter().flat_map(|it| it.all("sldId"));
    for (number, id) in (1..).zip(slides) {
        if number > 1 {
            flow.reading.break_page();
        }
        let part = links.by_id(id.link()).ok_or(Fault::Damaged);
        match part.and_then(|it| slide(it, root.child("sldSz"), package, flow)) {
            Ok(has_text) => package.finish_page(Some(number), has_text, flow.reading)?,
            Err(Fault::Damaged) => {
                flow.suspend();
                flow.reading.skip(Some(number), Fault::Damaged);
            }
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
    flow: &mut Flow,
) -> Result<bool, Fault> {
    let (xml, links) = (package.xml(part, flow.reading)?, &package.links(part, flow.reading)?);
    let notes = package.optional(links.by_type("notesSlide"), flow.reading)?;
    let (slide, notes) = (xml::parse(&xml)?, xml::parse(&notes)?);
    if matches!(slide.get("show"), Some("0" | "false")) {
        [slide, notes].iter().for_each(|it| drawing::hide(it, flow));
        return Ok(false);
    }
    let mut shapes = Vec::from_iter(&slide.find("spTree").ok_or(Fault::Damaged)?.children);
    shapes.sort_by_key(|it| !drawing::is_title(it));
    for shape in shapes {
        match size.and_then(|size| is_outside(shape, size)) {
            Some(true) => drawing::hide(shape, flow),
            _ => Drawing { links, package, flow }.read(shape)?,
        }
    }
    let has_text = !flow.is_empty();
    flow.mark("Notes: ".into());
    for shape in notes.below().filter(|it| drawing::role(it) == Some("body")) {
        Drawing { links: &Links::default(), package, flow }.read(shape)?;
    }
    flow.flush().map(|()| has_text)
}

fn is_outside(shape: &Node, slide: &Node) -> Option<bool> {
    let frame = shape.find("xfrm").filter(|it| it.number("rot").unwrap_or(0) == 0)?;
    let is_outside = |start, length| {
        let start = frame.child("off")?.number(start)?;
        Some(start >= slide.number(length)? || start + frame.child("ext")?.number(length)? < 0)
    };
    Some(is_outside("x", "cx")? || is_outside("y", "cy")?)
}
