//! SmartArt, as the outline that it is drawn from.

use std::collections::{HashMap, HashSet};

use document::{Fault, Role};

use super::hide;
use super::pen::Pen;
use super::shades::Shades;
use super::text::{Context, Text};
use crate::office::xml::{self, Node};

pub(super) fn write(part: &str, context: Context, pen: &mut Pen) -> Result<(), Fault> {
    let xml = pen.package.optional(Some(part), pen.reading)?;
    let model = xml::parse(&xml)?;
    if !pen.is_in_view() {
        hide(&model, pen.reading);
        return Ok(());
    }
    let links = &pen.package.links(part, pen.reading)?;
    let points: Vec<&Node> =
        model.child("ptLst").into_iter().flat_map(|list| list.all("pt")).collect();
    let places = outline(&model, &points);
    let mut points: Vec<_> =
        points.iter().map(|point| (places.get(&point.get("modelId")), point)).collect();
    points.sort_by_key(|(place, _)| place.map(|place| place.order));
    for (place, point) in points {
        let Some(body) = point.child("t") else { continue };
        if place.is_none() && !places.is_empty() {
            body.all("p").for_each(|paragraph| hide(paragraph, pen.reading));
            continue;
        }

        let mut text = Text::parse(body, &[], Context { links, ..context });
        let fill = context.theme.shape_fill(point).map_or(Shades::UNKNOWN, Shades::from);
        // The diagram's own style colours its boxes.
        text.backing = vec![Shades::UNKNOWN, fill];
        pen.one_line(&text, Role::Item { depth: place.map_or(0, |place| place.depth), label: "" })?;
    }
    Ok(())
}

struct Place {
    order: usize,
    depth: usize,
}

/// The places of the points that hang from the root, by id. None if the model has no connections.
fn outline<'a>(model: &'a Node, points: &[&'a Node]) -> HashMap<Option<&'a str>, Place> {
    let connections = model.child("cxnLst").into_iter().flat_map(|list| list.all("cxn"));
    let mut children: HashMap<Option<&str>, Vec<&Node>> = HashMap::new();
    for connection in
        connections.filter(|connection| matches!(connection.get("type"), None | Some("parOf")))
    {
        children.entry(connection.get("srcId")).or_default().push(connection);
    }
    let root = points.iter().find(|point| point.get("type") == Some("doc"));
    let mut waiting = Vec::from_iter(root.map(|root| (root.get("modelId"), 0_usize)));
    let (mut places, mut seen) = (HashMap::new(), HashSet::new());
    while let Some((id, generation)) = waiting.pop() {
        if !seen.insert(id) {
            continue;
        }
        if let Some(depth) = generation.checked_sub(1) {
            places.insert(id, Place { order: places.len(), depth });
        }
        let mut below = children.remove(&id).unwrap_or_default();
        below.sort_by_cached_key(|connection| connection.number("srcOrd"));
        // The line to a point and the arrow after it may have words of their own.
        let ends = below.iter().flat_map(|connection| {
            ["parTransId", "destId", "sibTransId"].map(|end| connection.get(end))
        });
        waiting.extend(ends.rev().filter(Option::is_some).map(|id| (id, generation + 1)));
    }
    places
}
