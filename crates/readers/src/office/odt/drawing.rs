//! Frames and drawn shapes, with the text, pictures and objects in them.

use std::mem;

use document::Fault;

use super::look::Appearance;
use super::styles::{Style, length};
use super::{Text, crop};
use crate::office::flow::{
    Align, Anchor, Block, Cell, Drawing, Group, Inline, Look, Offset, Origin, Paragraph, Run,
    Shape, Size,
};
use crate::office::is_open_document;
use crate::office::theme::Fill;
use crate::office::xml::{self, Node};
use crate::pictures::View;

/// In points. A narrower shape is no ground for text.
const MIN_GROUND: f32 = 2.0;

pub(in crate::office) fn is_drawing(name: &str) -> bool {
    let shapes = "frame g rect custom-shape ellipse circle polygon regular-polygon path polyline line connector caption measure control";
    shapes.split(' ').any(|shape| shape == name)
}

impl<'a> Text<'a, '_> {
    pub(super) fn drawing(&mut self, node: &Node) -> Result<Inline, Fault> {
        let style = self.styles.of(node, "graphic");
        let (mut shapes, earlier) = (Vec::new(), self.package.pictures.len());
        self.shapes(node, &mut shapes)?;
        let size = size(node).filter(|_| node.get("transform").is_none());
        if size.is_none() {
            for shape in &mut shapes {
                (shape.is_rectangle, shape.clips) = (false, false);
            }
        }
        let pictures = earlier..self.package.pictures.len();
        let drawing = Drawing { anchor: anchor(node, &style), size, shapes, pictures };
        Ok(Inline::Drawing(Box::new(drawing)))
    }

    fn shapes(&mut self, node: &Node, shapes: &mut Vec<Shape>) -> Result<(), Fault> {
        let style = self.styles.of(node, "graphic");
        match node.name {
            _ if matches!(node.get("display"), Some("none" | "printer")) => self.hide(node),
            "title" | "desc" => self.hide(node),
            "g" | "a" => node.elements().try_for_each(|member| self.shapes(member, shapes))?,
            "frame" => shapes.push(self.frame(node, &style)?),
            "control" => {
                let inlines =
                    self.declarations.control(node).into_iter().map(Inline::Run).collect();
                let blocks = vec![Block::Paragraph(Paragraph { inlines, ..Paragraph::default() })];
                shapes.push(Shape { blocks, ..Shape::filled(Fill::None) });
            }
            name if is_drawing(name) => {
                let is_line = matches!(name, "line" | "polyline" | "connector" | "measure");
                // Text reaches out of a shape that has no room for it.
                let is_speck =
                    size(node).is_some_and(|size| size.width.min(size.height) < MIN_GROUND);
                let fill = if is_line || is_speck {
                    Fill::None
                } else {
                    style.fill().unwrap_or(Fill::Unknown)
                };
                let outline =
                    node.child("enhanced-geometry").and_then(|outline| outline.get("type"));
                let is_rectangle =
                    name == "rect" || matches!(outline, Some("rectangle" | "ooxml-rect"));
                // A shape whose style has a parent holds a frame's text.
                let is_drawn = !(name == "custom-shape" && style.has_parent);
                let blocks = self.shape_text(node, &style, is_drawn)?;
                shapes.push(Shape {
                    is_rectangle,
                    spills: is_drawn,
                    blocks,
                    ..Shape::filled(fill)
                });
            }
            _ => {}
        }
        Ok(())
    }

    fn shape_text(
        &mut self,
        node: &Node,
        style: &Style<'a>,
        is_in_shape: bool,
    ) -> Result<Vec<Block>, Fault> {
        let usual = Appearance::default().under(&self.styles.named(None, "paragraph"));
        let own = is_in_shape.then(|| usual.under(style));
        let around = mem::replace(&mut self.shape, own);
        let blocks = self.story(node);
        self.shape = around;
        blocks
    }

    fn frame(&mut self, frame: &Node, style: &Style<'a>) -> Result<Shape, Fault> {
        let mut shape =
            Shape { is_rectangle: true, ..Shape::filled(style.fill().unwrap_or(Fill::None)) };
        let part = |name| Some(frame.child(name)?.label("href")).filter(|part| !part.is_empty());
        frame.all("title").chain(frame.all("desc")).for_each(|words| self.hide(words));
        if let Some(text_box) = frame.child("text-box") {
            // Without a parent style, it is a drawn shape, whose text may reach past its edges.
            shape.blocks = self.shape_text(text_box, style, !style.has_parent)?;
            let is_free = ["min-height", "min-width", "chain-next-name"]
                .iter()
                .any(|name| text_box.get(name).is_some());
            let is_turned =
                style.get("writing-mode").is_some_and(|mode| mode.starts_with(['t', 'b']));
            shape.may_show_paper = shape.fill == Fill::None;
            shape.clips = style.has_parent && !(is_free || is_turned || style.has_columns());
        } else if let Some(object) = frame.child("object") {
            let name = part("object").map(|folder| format!("{folder}/content.xml"));
            let xml = self.package.optional(name.as_deref(), self.reading)?;
            let root = xml::parse(&xml)?;
            if is_open_document(&root) {
                self.package.embedded.extend(part("object"));
            } else {
                shape.blocks = self.object(object.elements().next().unwrap_or(&root))?;
            }
        } else if let Some(part) = part("object-ole")
            && (frame.child("image").is_none() || self.package.holds_file(&part, self.reading))
        {
            self.package.embedded.push(part);
        } else if let Some(image) = frame.child("image") {
            shape.blocks = self.shape_text(image, style, true)?;
            let picture = part("image").filter(|part| self.package.has(part));
            shape.fill = match &picture {
                Some(part)
                    if frame.get("anchor-type") != Some("as-char") && is_shown_as_it_is(style) =>
                {
                    self.pictures.fill(part, self.package, self.reading)
                }
                _ => Fill::Unknown,
            };
            if let Some(part) = picture {
                let crop = crop(style, &part, self.package, self.reading);
                self.package.pictures.push((part, View::new(crop, size(frame).map(Size::into))));
            }
        } else {
            shape.blocks = self.story(frame)?;
        }
        Ok(shape)
    }

    /// A formula as its author typed it, or the titles and the values of a chart.
    fn object(&mut self, root: &Node) -> Result<Vec<Block>, Fault> {
        let line = |text: &Node| {
            let inlines = vec![Inline::Run(Run::words(text.text(), Look::default()))];
            Block::Paragraph(Paragraph { inlines, ..Paragraph::default() })
        };
        if root.name == "math" {
            return Ok(vec![line(root.find("annotation").unwrap_or(root))]);
        }
        let Some(chart) = root.at(&["body", "chart"]) else {
            self.reading.out.skip(None, Fault::Unsupported);
            return Ok(Vec::new());
        };
        let titles = chart.below().filter(|node| matches!(node.name, "title" | "subtitle"));
        let mut blocks: Vec<Block> = titles.map(line).collect();
        let cell = |(column, cell): (usize, &Node)| Cell {
            column,
            width: None,
            padding: 0.0,
            content: Group::plain(cell.all("p").map(line).collect()),
        };
        let rows = chart.below().filter(|node| node.name == "table-row");
        blocks.push(Block::Table(
            rows.map(|row| row.elements().enumerate().map(cell).collect()).collect(),
        ));
        Ok(blocks)
    }
}

/// Whether a style leaves a picture's colours and opacity as they are.
pub(in crate::office) fn is_shown_as_it_is(style: &Style) -> bool {
    let is_usual = |name, usual| style.get(name).is_none_or(|value| value == usual);
    ["luminance", "contrast", "red", "green", "blue"].into_iter().all(|name| is_usual(name, "0%"))
        && is_usual("image-opacity", "100%")
        && is_usual("color-mode", "standard")
        && is_usual("color-inversion", "false")
}

/// A frame that grows with its text states the least that it has.
fn size(node: &Node) -> Option<Size> {
    let side = |name, least| {
        let grown = node.child("text-box").and_then(|text_box| text_box.get(least));
        length(grown.or(node.get(name))?)
    };
    let is_relative = ["rel-width", "rel-height"]
        .iter()
        .any(|name| node.get(name).is_some_and(|share| share.ends_with('%')));
    let size = Size { width: side("width", "min-width")?, height: side("height", "min-height")? };
    (!is_relative).then_some(size)
}

fn anchor(node: &Node, style: &Style) -> Option<Anchor> {
    let kind = node.get("anchor-type").or(style.get("anchor-type"));
    if kind == Some("as-char") {
        return None;
    }
    let is_on_page = kind == Some("page");
    let offset = |axis: &str, coordinate| {
        let from = match style.get(&format!("{axis}-rel")) {
            Some("page") => Origin::Page,
            Some("page-content") => Origin::Body,
            _ if is_on_page => Origin::Page,
            Some("paragraph") | None => Origin::Paragraph,
            _ => Origin::Unknown,
        };
        let by = node.get(coordinate).and_then(length).unwrap_or(0.0);
        match style.get(&format!("{axis}-pos")) {
            Some("from-left" | "from-top") | None => Offset { from, align: Align::Start, by },
            Some("left" | "top") => Offset { from, align: Align::Start, by: 0.0 },
            Some("center" | "middle") => Offset { from, align: Align::Centre, by: 0.0 },
            Some("right" | "bottom") => Offset { from, align: Align::End, by: 0.0 },
            _ => Offset::UNKNOWN,
        }
    };
    let is_avoided = style.get("wrap").is_some_and(|wrap| wrap != "run-through");
    let is_behind = style.get("run-through") == Some("background");
    Some(Anchor {
        across: offset("horizontal", "x"),
        down: offset("vertical", "y"),
        order: Anchor::order(is_behind, node.number("z-index").unwrap_or(0).max(0)),
        is_avoided,
        is_kept_on_page: true,
        is_on_any_page: is_on_page
            && node.number("anchor-page-number").is_some_and(|page| page != 1),
    })
}
