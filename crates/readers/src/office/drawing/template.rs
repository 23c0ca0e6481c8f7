//! What a slide's shapes inherit from its layout, its master and the presentation.

use crate::office::xml::Node;

/// The `ph` of a shape that is a placeholder.
#[derive(Clone, Copy)]
pub(in crate::office) struct Placeholder<'a> {
    /// The type of the master's placeholder that it descends from.
    pub(in crate::office) family: &'a str,
    index: &'a str,
}

impl<'a> Placeholder<'a> {
    pub(in crate::office) fn of(shape: &'a Node) -> Option<Self> {
        let placeholder = super::identity(shape)?.at(&["nvPr", "ph"])?;
        let family = match placeholder.get("type") {
            Some("title" | "ctrTitle") => "title",
            Some(kind @ ("dt" | "ftr" | "hdr" | "sldNum" | "sldImg")) => kind,
            _ => "body",
        };
        Some(Self { family, index: placeholder.get("idx").unwrap_or("0") })
    }
}

#[derive(Default)]
pub(in crate::office) struct Templates<'a> {
    layout: Vec<(Placeholder<'a>, &'a Node<'a>)>,
    master: Vec<(Placeholder<'a>, &'a Node<'a>)>,
    /// The master's `txStyles`.
    text_styles: Option<&'a Node<'a>>,
    /// The presentation's `defaultTextStyle`.
    default_style: Option<&'a Node<'a>>,
    pub(super) table_styles: Option<&'a Node<'a>>,
}

impl<'a> Templates<'a> {
    /// From the roots of these parts.
    pub(in crate::office) fn new(
        layout: Option<&'a Node>,
        master: Option<&'a Node>,
        presentation: &'a Node,
        table_styles: &'a Node,
    ) -> Self {
        /// More than any layout has. Each is tried for each shape of a slide.
        const MAX_PLACEHOLDERS: usize = 500;
        let placeholders = |root: Option<&'a Node>| {
            let shapes = root
                .and_then(|root| root.at(&["cSld", "spTree"]))
                .into_iter()
                .flat_map(Node::elements);
            shapes
                .filter_map(|shape| Some((Placeholder::of(shape)?, shape)))
                .take(MAX_PLACEHOLDERS)
                .collect()
        };
        Self {
            layout: placeholders(layout),
            master: placeholders(master),
            text_styles: master.and_then(|master| master.child("txStyles")),
            default_style: presentation.child("defaultTextStyle"),
            table_styles: Some(table_styles),
        }
    }

    /// A shape, and then those that it inherits from.
    pub(super) fn lineage(&self, shape: &'a Node<'a>) -> Vec<&'a Node<'a>> {
        let Some(own) = Placeholder::of(shape) else { return vec![shape] };
        let likeness = |other: &Placeholder| (other.family == own.family, other.index == own.index);
        let in_layout = self.layout.iter().rev().max_by_key(|(other, _)| likeness(other));
        let in_layout = in_layout.filter(|(other, _)| likeness(other) != (false, false));
        let in_master = self.master.iter().find(|(other, _)| other.family == own.family);
        let inherited = in_layout.into_iter().chain(in_master).map(|(_, shape)| *shape);
        std::iter::once(shape).chain(inherited).collect()
    }

    /// The list style that a shape's text starts from.
    pub(super) fn base_style(&self, shape: &Node) -> Option<&'a Node<'a>> {
        let of_master = |name| self.text_styles?.child(name);
        match Placeholder::of(shape).map(|placeholder| placeholder.family) {
            Some("title") => of_master("titleStyle"),
            Some("body") if shape.name == "sp" => of_master("bodyStyle"),
            _ if shape.name == "graphicFrame" => of_master("otherStyle"),
            _ => self.default_style,
        }
    }
}
