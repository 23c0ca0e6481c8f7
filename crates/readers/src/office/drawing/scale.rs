//! How large shapes are on a page or a sheet, whose anchor overrules what the outermost one states.

use kurbo::Size;

use super::geometry::length;
use crate::office::xml::Node;
use crate::pictures::member_size;

#[derive(Clone, Copy)]
pub(in crate::office) enum Scale {
    /// The outermost shape has this size, in points.
    Anchor(Size),
    /// A group measures `whole` in the units of its members, and is shown at this `size`.
    Group { whole: Size, size: Size },
}

impl Scale {
    /// For shapes that are as large as they say.
    pub(in crate::office) const PLAIN: Self =
        Self::Group { whole: Size::new(1.0, 1.0), size: Size::new(1.0, 1.0) };

    /// That of a shape with these properties.
    pub(super) fn size(self, properties: &Node) -> Option<Size> {
        let transform = properties.child("xfrm");
        let own = transform.and_then(|transform| extent(transform.child("ext")?));
        let is_turned = transform.is_some_and(|own| own.number("rot").unwrap_or(0) != 0);
        let is_wide = |size: Size| size.width > size.height;
        match self {
            // A sheet anchors a shape that lies on its side as it lies.
            Self::Anchor(size) if is_turned && own.map(is_wide) == Some(!is_wide(size)) => {
                Some(Size::new(size.height, size.width))
            }
            Self::Anchor(size) => Some(size),
            Self::Group { whole, size } => member_size(own?, whole, size),
        }
    }

    /// That for the members of a group with this `grpSpPr`.
    pub(in crate::office) fn inside(self, properties: &Node) -> Self {
        let whole = properties.at(&["xfrm", "chExt"]).and_then(extent);
        match (whole.filter(|whole| whole.min_side() > 0.0), self.size(properties), self) {
            (Some(whole), Some(size), _) => Self::Group { whole, size },
            (.., Self::Anchor(_)) => Self::PLAIN,
            _ => self,
        }
    }
}

fn extent(node: &Node) -> Option<Size> {
    Some(Size::new(length(node, "cx")?.into(), length(node, "cy")?.into()))
}
