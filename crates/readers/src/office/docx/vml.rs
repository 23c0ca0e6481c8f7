//! Shapes and embedded objects in VML, which Word wrote before DrawingML and still reads.

use document::Fault;

use super::drawing::alignment;
use super::run::Line;
use super::{Context, Word, paint};
use crate::colour::Colour;
use crate::office::flow::{
    self, Anchor, Block, Drawing, Inline, Look, Offset, Origin, Paragraph, Run, Shape, Size,
};
use crate::office::theme::Fill;
use crate::office::xml::Node;
use crate::pictures::{self, View};
use crate::units::POINTS_IN_PIXEL;

/// Word writes the order of a shape behind the text as its `relativeHeight` less this.
const BEHIND_INDEX: i64 = 503_316_480;
/// A share that ends in `f` is in these parts.
const FIXED_ONE: f32 = 65_536.0;
/// The width and the height of a group in the units of its members, unless it states them.
const USUAL_UNITS: &str = "1000,1000";
const CROPS: [&str; 4] = ["cropleft", "croptop", "cropright", "cropbottom"];

impl Word<'_, '_> {
    /// What a `w:pict` or a `w:object` holds.
    pub(super) fn vml(&mut self, parent: &Node, line: &mut Line) -> Result<(), Fault> {
        let earlier = self.package.pictures.len();
        for node in parent.elements() {
            match node.name {
                "OLEObject" | "objectEmbed" => self.object(node, line.context, earlier),
                "drawing" => self.drawings(node, line)?,
                "shapetype" | "control" => {}
                _ => {
                    let (mut shapes, first) = (Vec::new(), self.package.pictures.len());
                    let frame = stated_size(node, POINTS_IN_PIXEL).map(Size::into);
                    self.vml_shapes(node, size(node), frame, line.context, &mut shapes)?;
                    let pictures = first..self.package.pictures.len();
                    let drawing =
                        Drawing { anchor: anchor(node), size: size(node), shapes, pictures };
                    line.inlines.push(Inline::Drawing(Box::new(drawing)));
                }
            }
        }
        Ok(())
    }

    /// An object is read either as a file or by its preview, which follows the `earlier` pictures.
    fn object(&mut self, node: &Node, context: Context, earlier: usize) {
        let Some(part) = context.links.by_id(node.link()) else { return };
        if self.package.pictures.len() == earlier || self.package.holds_file(part, self.reading) {
            self.package
                .pictures
                .iter_mut()
                .skip(earlier)
                .for_each(|(_, view)| view.is_preview = true);
            self.embed(node, context);
        }
    }

    /// `size` is nothing for the members of a group, whose units are the group's own. `frame` is
    /// the size at which a picture in it is drawn, be it turned or a member.
    fn vml_shapes(
        &mut self,
        node: &Node,
        size: Option<Size>,
        frame: Option<kurbo::Size>,
        context: Context,
        shapes: &mut Vec<Shape>,
    ) -> Result<(), Fault> {
        if property(node, "visibility") == Some("hidden") {
            self.hide(node);
            return Ok(());
        }
        if node.name == "group" {
            let mut members = node
                .elements()
                .filter(|member| member.name != "shapetype" && member.get("style").is_some());
            let units = group_units(node);
            return members.try_for_each(|member| {
                let frame = frame.and_then(|frame| {
                    pictures::member_size(stated_size(member, 1.0)?.into(), units?.into(), frame)
                });
                self.vml_shapes(member, None, frame, context, shapes)
            });
        }
        let is_box = node.name == "rect" || node.get("type") == Some("#_x0000_t202");
        let mut shape =
            Shape { is_rectangle: is_box && size.is_some(), ..Shape::filled(fill(node)) };
        for part in node.elements() {
            match part.name {
                "imagedata" => {
                    let margins = CROPS.map(|side| part.get(side).and_then(share).unwrap_or(0.0));
                    let view = View::new(pictures::crop(margins, [1.0; 2]), frame);
                    let picture = context.links.by_id(part.link());
                    shape.fill = picture.map_or(shape.fill, |_| Fill::Unknown);
                    self.package.pictures.extend(picture.map(|picture| (picture.into(), view)));
                }
                // The fill of such a shape is the ink of its words.
                "textpath" => {
                    let inlines = vec![Inline::Run(Run::words(
                        part.label("string"),
                        Look { has_edges: true, ..Look::default() },
                    ))];
                    shape
                        .blocks
                        .push(Block::Paragraph(Paragraph { inlines, ..Paragraph::default() }));
                    shape.fill = Fill::None;
                }
                "textbox" | "txbxContent" => {
                    let content = part.find("txbxContent").unwrap_or(part);
                    shape.blocks.extend(self.story(content, Context::new(context.links))?);
                    let freedoms = ["mso-fit-shape-to-text", "mso-next-textbox", "layout-flow"];
                    shape.clips = size.is_some()
                        && freedoms.iter().all(|name| property(part, name).is_none());
                }
                _ => {}
            }
        }
        shapes.push(shape);
        Ok(())
    }
}

/// From an element's `style`, which is written as CSS is.
fn property<'n>(node: &'n Node, name: &str) -> Option<&'n str> {
    let declarations =
        node.get("style")?.split(';').filter_map(|declaration| declaration.split_once(':'));
    declarations.filter(|(key, _)| key.trim() == name).map(|(_, value)| value.trim()).next_back()
}

fn length(node: &Node, name: &str) -> Option<f32> {
    flow::length(property(node, name)?, POINTS_IN_PIXEL)
}

/// Nothing for a shape that is turned, or whose size is a share of something.
fn size(node: &Node) -> Option<Size> {
    let is_set = |name| property(node, name).is_some_and(|value| value != "0");
    if ["rotation", "mso-width-percent", "mso-height-percent"].into_iter().any(is_set) {
        return None;
    }
    stated_size(node, POINTS_IN_PIXEL)
}

/// `unit` is that of a bare number.
fn stated_size(node: &Node, unit: f32) -> Option<Size> {
    let side = |name| flow::length(property(node, name)?, unit);
    Some(Size { width: side("width")?, height: side("height")? })
}

/// A group's size in the units of its members.
fn group_units(group: &Node) -> Option<Size> {
    let (width, height) = group.get("coordsize").unwrap_or(USUAL_UNITS).split_once(',')?;
    Some(Size { width: flow::length(width, 1.0)?, height: flow::length(height, 1.0)? })
}

/// Written as `0.5`, `50%` or `32768f`.
fn share(text: &str) -> Option<f32> {
    let in_parts = |(sign, parts)| Some((text.strip_suffix(sign)?, parts));
    let parts = [('f', FIXED_ONE), ('%', 100.0)].into_iter().find_map(in_parts);
    let (number, parts) = parts.unwrap_or((text, 1.0));
    Some(number.parse::<f32>().ok()? / parts)
}

fn anchor(node: &Node) -> Option<Anchor> {
    property(node, "position").filter(|position| *position == "absolute")?;
    let offset = |axis: &str, side: &str| {
        let from = match property(node, &format!("mso-position-{axis}-relative")) {
            _ if property(node, &format!("mso-{side}-percent")).is_some() => Origin::Unknown,
            Some("page") => Origin::Page,
            Some("margin") => Origin::Body,
            Some("text") | None => Origin::Paragraph,
            _ => Origin::Unknown,
        };
        let by = [side, &format!("margin-{side}")]
            .into_iter()
            .filter_map(|name| length(node, name))
            .sum();
        Offset {
            from,
            by,
            align: alignment(property(node, &format!("mso-position-{axis}")).unwrap_or("absolute")),
        }
    };
    let index =
        property(node, "z-index").and_then(|index| index.parse::<i32>().ok()).map_or(0, i64::from);
    let is_avoided =
        node.child("wrap").and_then(|wrap| wrap.get("type")).is_some_and(|kind| kind != "none");
    Some(Anchor {
        across: offset("horizontal", "left"),
        down: offset("vertical", "top"),
        order: Anchor::order(index < 0, index.rem_euclid(BEHIND_INDEX)),
        is_avoided,
        is_kept_on_page: false,
        is_on_any_page: false,
    })
}

/// A shape is white unless it says otherwise.
fn fill(node: &Node) -> Fill {
    let details = node.child("fill");
    let detail = |name| details.and_then(|details| details.get(name));
    let is_off = |switch| matches!(switch, Some("f" | "false"));
    if is_off(node.get("filled")) || is_off(detail("on")) || node.name == "line" {
        return Fill::None;
    }
    let name = detail("color").or(node.get("fillcolor")).unwrap_or("white");
    let colour = name.split_whitespace().next().and_then(paint::named);
    let opacity = detail("opacity").map_or(Some(1.0), share);
    match (colour, opacity.filter(|opacity| (0.0..=1.0).contains(opacity))) {
        (Some(Colour([red, green, blue, _])), Some(opacity))
            if detail("type").is_none_or(|kind| kind == "solid") =>
        {
            Fill::Solid(Colour([red, green, blue, opacity]))
        }
        _ => Fill::Unknown,
    }
}
