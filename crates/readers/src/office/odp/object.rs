//! What a frame embeds: a chart, a formula, a document or a file.

use document::Fault;

use super::shapes::Painter;
use super::table::members;
use crate::office::drawing::{Figure, Image, Plot};
use crate::office::xml::{self, Node};

impl<'a> Painter<'_, 'a, '_> {
    /// Says whether the frame holds something that was added. Of a drawing or a clip, only the
    /// picture is left, which is not read.
    pub(super) fn add_object(
        &mut self,
        frame: &Node,
        figure: &mut Figure<'a>,
    ) -> Result<bool, Fault> {
        let is_object = |node: &&Node| matches!(node.name, "object" | "object-ole" | "plugin");
        let Some(object) = frame.elements().find(is_object) else { return Ok(false) };
        let Figure { frame, presence, .. } = *figure;
        let part = self.slide.deck.target(object);
        let name = part.map(|folder| format!("{folder}/content.xml"));
        let xml = self.package.optional(name.as_deref(), self.reading)?;
        let root = xml::parse(&xml)?;
        let root = if xml.is_empty() { object.elements().next().unwrap_or(&root) } else { &root };
        if let Some(plot) = plot(root) {
            self.scene.add_plot(plot, frame, presence);
            return Ok(true);
        }
        let is_document = root.child("body").is_some_and(|body| body.child("drawing").is_none());
        match part {
            Some(part)
                if is_document
                    || object.name == "object-ole"
                        && self.package.holds_file(part, self.reading) =>
            {
                self.scene.add_embedded(part, frame, presence);
                return Ok(true);
            }
            None if is_document => {
                self.reading.out.skip(Some(self.slide.number), Fault::Unsupported)
            }
            _ => self.reading.out.leave_out_pictures((!presence.is_backdrop).into()),
        }
        figure.image = Some(Image::default());
        Ok(false)
    }
}

/// A formula as its author typed it, or the titles and the values of a chart.
pub(in crate::office) fn plot(root: &Node) -> Option<Plot> {
    let words = |node: &Node| node.all("p").map(Node::text).collect::<Vec<_>>().join(" ");
    if root.name == "math" {
        let formula = root.find("annotation").unwrap_or(root).text().trim().into();
        return Some(Plot { titles: vec![formula], rows: Vec::new() });
    }
    let chart = root.at(&["body", "chart"])?;
    let titles = chart.below().filter(|node| matches!(node.name, "title" | "subtitle"));
    let row = |row: &Node| row.elements().map(words).enumerate().collect();
    Some(Plot {
        titles: titles.map(words).collect(),
        rows: members(chart, "table-row").map(row).collect(),
    })
}
